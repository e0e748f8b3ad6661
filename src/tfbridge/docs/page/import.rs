//! A page's section on import, for `pulumi import`.

use super::markdown::{Block, Code, Inline, render};
use crate::tfbridge::schema::snippets::{ImportCommand, is_hcl, without_announcement};

pub fn is_heading(heading: &str) -> bool {
    heading.get(..6).is_some_and(|start| start.eq_ignore_ascii_case("import"))
}

/// The section's own words where it has a command. Failing that, the commands from anywhere on the page.
pub fn section(
    sections: &[(&str, &[Block])],
    token: &str,
    is_other: &dyn Fn(&str) -> bool,
) -> Option<String> {
    let own = sections.iter().find(|(heading, _)| is_heading(heading)).map_or(&[][..], |(_, blocks)| blocks);
    let (mut kept, mut has_command) = (Vec::new(), false);
    for block in own {
        let Block::Code(code) = block else {
            kept.push(block.clone());
            continue;
        };
        if let Some(script) = script(&code.text, token, is_other) {
            kept.push(shell(script));
            has_command = true;
        } else if is_hcl(&code.language, &code.text) || code.text.contains("terraform import") {
            drop_announcement(&mut kept);
        } else {
            kept.push(block.clone());
        }
    }
    if !has_command {
        let blocks = sections.iter().flat_map(|(_, blocks)| blocks.iter());
        let codes: Vec<&str> = blocks
            .filter_map(|it| if let Block::Code(code) = it { Some(&*code.text) } else { None })
            .collect();
        let found = codes.iter().find_map(|code| script(code, token, is_other));
        kept.extend(
            found.or_else(|| codes.iter().find_map(|code| of_import_block(code, token, is_other))).map(shell),
        );
    }
    Some(render(&kept)).filter(|text| !text.is_empty())
}

fn shell(text: String) -> Block {
    Block::Code(Code { language: "sh".to_owned(), text, line: 0 })
}

/// A paragraph that introduces one of Terraform's blocks is about nothing else.
fn drop_announcement(kept: &mut [Block]) {
    if let Some(Block::Paragraph(Inline { text, .. })) = kept.last_mut() {
        let rest = without_announcement(text);
        let is_whole = rest.len() + 1 == text.len() || text.contains("` block");
        *text = if is_whole { String::new() } else { rest.to_owned() };
    }
}

/// The commands and comments of a block that has a command for this type.
fn script(code: &str, token: &str, is_other: &dyn Fn(&str) -> bool) -> Option<String> {
    let (mut lines, mut has_command) = (Vec::new(), false);
    for line in code.replace("\\\n", " ").lines().map(str::trim) {
        if line.starts_with('#') {
            lines.extend((!line.starts_with("#!")).then(|| line.to_owned()));
        } else if let Some(command) = ImportCommand::parse(line).filter(|command| !is_other(command.tf_name))
        {
            lines.push(format!("$ {}", command.for_pulumi(token)));
            has_command = true;
        }
    }
    has_command.then(|| lines.join("\n"))
}

fn of_import_block(code: &str, token: &str, is_other: &dyn Fn(&str) -> bool) -> Option<String> {
    let body = code.contains("import").then(|| hcl::edit::parser::parse_body(code).ok())??;
    body.get_blocks("import").find_map(|block| {
        let value = |name| block.body.get_attribute(name).map(|attribute| &attribute.value);
        let id = shlex::try_quote(value("id")?.as_str()?).ok()?;
        script(&format!("terraform import {} {id}", value("to")?.to_string().trim()), token, is_other)
    })
}

#[cfg(test)]
mod tests {
    use crate::tfbridge::docs::page::Page;

    #[test]
    fn commands_are_rewritten_wherever_they_stand() {
        let block = "In 1.5, use an `import` block. Thus:\n```tf\nimport {\n  to = zoo_pen.a\n  id = \"x y\"\n}\n```\n";
        for (page, want) in [
            (
                "## Import\nBy name:\n```\n% terraform import zoo_pen.a \\\n  owls\n```",
                "By name:\n\n```sh\n$ pulumi import T a owls\n```",
            ),
            (
                "## Import\n```shell\n#!/bin/sh\n# By name\nterraform import zoo_pne.a 'x'\n```",
                "```sh\n# By name\n$ pulumi import T a 'x'\n```",
            ),
            (
                "## Import\nCages:\n```\nterraform import zoo_cage.a 1\n```\nPens:\n```\nterraform import zoo_pen.b 2\n```",
                "Pens:\n\n```sh\n$ pulumi import T b 2\n```",
            ),
            (
                &format!("## Import\n{block}```\nterraform import zoo_pen.b 2\n```"),
                "```sh\n$ pulumi import T b 2\n```",
            ),
            (&format!("## Import\n{block}"), "```sh\n$ pulumi import T a 'x y'\n```"),
            ("## Adoption\n```\nterraform import zoo_pen.b 2\n```", "```sh\n$ pulumi import T b 2\n```"),
            ("## Import\nIt cannot be imported.", "It cannot be imported."),
        ] {
            assert_eq!(Page::parse(page).unwrap().import("T", &|name| name == "zoo_cage").unwrap(), want);
        }
        assert_eq!(Page::parse("# zoo_pen").unwrap().import("T", &|_| false), None);
    }
}
