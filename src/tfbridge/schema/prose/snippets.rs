//! What a text has for Terraform's users alone: HCL, which goes, and commands, which become Pulumi's.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

const IMPORT: &str = "terraform import";
const COMMANDS: [(&str, &str); 7] = [
    ("imported into Terraform ", "imported "),
    (IMPORT, "pulumi import"),
    ("Terraform import", "Pulumi import"),
    ("terraform apply", "pulumi up"),
    ("terraform plan", "pulumi preview"),
    ("terraform destroy", "pulumi destroy"),
    ("terraform refresh", "pulumi refresh"),
];
/// The marks that make a paragraph a note on Terraform's site.
pub const CALLOUTS: [&str; 3] = ["~>", "->", "!>"];

/// Whether a code block is HCL. Without a language, the first line that is no comment decides.
pub fn is_hcl(language: &str, code: &str) -> bool {
    let mut lines =
        code.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(['#', '/']));
    let Some(first) = lines.next() else { return false };
    let word_ends =
        first.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap_or(first.len());
    let (word, rest) = first.split_at(word_ends);
    let is_block = first.ends_with(['{', '}']) && rest.trim_start().starts_with(['"', '{']);
    let is_tagged = ["hcl", "tf", "terraform", "hcl-terraform"].contains(&language);
    let is_typed = ["resource", "data"].contains(&word) && is_block;
    // A fence that was never closed takes in the next block.
    let has_swallowed = ["```hcl", "```tf", "```terraform"].iter().any(|fence| code.contains(fence));
    has_swallowed
        || !first.contains(IMPORT)
            && (is_tagged
                || is_typed
                || (language.is_empty()
                    && !word.is_empty()
                    && (is_block || rest.starts_with(' ') && rest.trim_start().starts_with('='))))
}

/// `terraform import TYPE.NAME ID`, taken apart.
#[derive(Debug, PartialEq)]
pub struct ImportCommand<'t> {
    pub tf_name: &'t str,
    pub name: &'t str,
    /// As the shell takes it, with any quotes.
    pub id: &'t str,
}

impl<'t> ImportCommand<'t> {
    pub fn parse(line: &'t str) -> Option<Self> {
        let mut after =
            line.match_indices("terraform").map(|(at, word)| line[at + word.len()..].trim_start());
        let mut rest = after.find_map(|rest| rest.strip_prefix("import "))?.trim_start();
        while rest.starts_with('-') {
            rest = rest.split_once(' ')?.1.trim_start();
        }
        // A key may have spaces.
        let key_ends =
            rest.find('[').filter(|&at| !rest[..at].contains(' ')).and_then(|_| rest.find(']')).unwrap_or(0);
        let (address, id) = rest.split_at(key_ends + rest[key_ends..].find([' ', '\t'])?);
        let mut steps = address.trim_matches(['"', '\'']).split('[').next()?.rsplit('.');
        let (last, before) = (steps.next()?, steps.next());
        let is_plain = !last.is_empty() && last.chars().all(|it| it.is_alphanumeric() || "_-".contains(it));
        let name = if is_plain && before.is_some() { last } else { "example" };
        Some(Self { tf_name: before.unwrap_or(last), name, id: id.trim() })
    }

    pub fn for_pulumi(&self, token: &str) -> String {
        format!("pulumi import {token} {} {}", self.name, self.id)
    }
}

/// `token_of` gives the token of a resource type.
pub fn for_pulumi<'p>(text: &str, token_of: &dyn Fn(&str) -> Option<&'p str>) -> String {
    let text = without_hcl(text);
    let mut rewritten = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let callout =
            CALLOUTS.iter().find_map(|mark| line.strip_prefix(mark)).filter(|it| it.starts_with([' ', '*']));
        let line = callout.inspect(|_| rewritten.push('>')).unwrap_or(line);
        // A command ends with its line or its code span.
        for part in line.split_inclusive('`') {
            let command = part.trim_end_matches(['`', '\n']);
            let import =
                ImportCommand::parse(command).and_then(|it| Some(it.for_pulumi(token_of(it.tf_name)?)));
            match import.zip(command.find("terraform")) {
                Some((import, start)) => rewritten.extend([&part[..start], &import, &part[command.len()..]]),
                None => rewritten.push_str(part),
            }
        }
    }
    if !rewritten.contains("erraform ") {
        return rewritten;
    }
    COMMANDS.iter().fold(rewritten, |text, (theirs, ours)| text.replace(theirs, ours))
}

/// The sentence that announces a block goes with it.
fn without_hcl(text: &str) -> String {
    if !["```", "~~~", "    ", "\t"].iter().any(|mark| text.contains(mark)) {
        return text.to_owned();
    }
    let (mut kept, mut copied, mut block) = (String::new(), 0, None);
    for (event, range) in Parser::new(text).into_offset_iter() {
        match (event, &mut block) {
            (Event::Start(Tag::CodeBlock(kind)), _) => block = Some((language_of(&kind), String::new())),
            (Event::Text(line), Some((_, code))) => code.push_str(&line),
            (Event::End(TagEnd::CodeBlock), Some((language, code))) if is_hcl(language, code) => {
                kept.push_str(without_announcement(&text[copied..range.start]));
                copied = range.end;
            }
            _ => {}
        }
    }
    kept + &text[copied..]
}

pub fn language_of(kind: &CodeBlockKind<'_>) -> String {
    let CodeBlockKind::Fenced(info) = kind else { return String::new() };
    info.split_whitespace().next().unwrap_or_default().to_lowercase()
}

/// Without a last sentence that ends in a colon, unless that is all.
pub fn without_announcement(text: &str) -> &str {
    let text = text.trim_end();
    let Some(announced) = text.strip_suffix(':') else { return text };
    let end = announced.rfind(". ").into_iter().chain(announced.rfind(".\n")).max().map(|stop| stop + 1);
    end.max(announced.rfind("\n\n")).map_or(announced, |end| &text[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hcl_is_told_by_its_language_or_its_first_line() {
        for (language, code, want) in [
            ("hcl", "size = 1", true),
            ("", "# a pen\nresource \"zoo_pen\" \"a\" {\n}", true),
            ("json", "data \"zoo_pen\" \"a\" {}", true),
            ("", "roof {\n}", true),
            ("", "size = 1", true),
            ("", "{\n\"a\": 1}", false),
            ("python", "size = 1", false),
            ("", "export A=1", false),
            ("", "{{name}}\n\n```tf\nimport {}", true),
            ("terraform", "$ terraform import zoo_pen.a 1", false),
        ] {
            assert_eq!(is_hcl(language, code), want, "{code}");
        }
    }

    #[test]
    fn hcl_goes_and_commands_become_pulumis() {
        for (text, want) in [
            ("A size. Like so:\n\n```hcl\nsize = 1\n```\n\nMore.", "A size.\n\nMore."),
            ("The size, as in:\n```\nsize = 1\n```", "The size, as in"),
            ("terraform  import 'zoo_pen.a[\"my key\"]' 7", "pulumi import zoo:Pen a 7"),
            ("Run `terraform import zoo_pen.a \"x y\"` now.", "Run `pulumi import zoo:Pen a \"x y\"` now."),
            ("$ terraform import -lock=false 'module.m.zoo_pen.a[0]' 7\n", "$ pulumi import zoo:Pen a 7\n"),
            (
                "~> After `terraform import`, terraform apply; terraform is",
                "> After `pulumi import`, pulumi up; terraform is",
            ),
        ] {
            assert_eq!(for_pulumi(text, &|name| (name == "zoo_pen").then_some("zoo:Pen")), want);
        }
    }
}
