//! Editing `plugins.providers` in the text of a project file, so that its comments and its layout stay.
//!
//! The edit goes by lines, and counts only if the result reads as it should. `name` and `path` need no quotes.

use std::ops::Range;

use serde_json::{Value as Json, json};

/// `None` if the file is written in a way that cannot be edited without loss.
pub fn add_provider(text: &str, name: &str, path: &str) -> Option<String> {
    let mut expected = parse(text).filter(Json::is_object)?;
    expected["plugins"].as_object().map(drop).or(expected["plugins"].as_null())?;
    let providers = &mut expected["plugins"]["providers"];
    let mut entries = providers.as_array().cloned().or(providers.is_null().then(Vec::new))?;
    entries.insert(0, json!({"name": name, "path": path}));
    *providers = entries.into();

    edit(text, &expected, |lines| {
        let entry = |indent: usize| {
            [format!("{:indent$}- name: {name}", ""), format!("{:indent$}  path: {path}", "")]
        };
        let plugins = find_or_add(lines, 0..lines.len(), 0, "plugins");
        let inside = below(lines, plugins);
        let indent = first_indent(lines, inside.clone()).unwrap_or(indent_of(&lines[plugins]) + 2);
        let providers = find_or_add(lines, inside, indent, "providers");
        let entry = entry(first_indent(lines, below(lines, providers)).unwrap_or(indent + 2));
        let first = providers + 1;
        lines.splice(first..first, entry);
        Some(())
    })
}

/// Takes `providers` and `plugins` away too, once they are empty.
pub fn remove_provider(text: &str, name: &str) -> Option<String> {
    let mut expected = parse(text)?;
    let plugins = expected.get_mut("plugins")?.as_object_mut()?;
    let entries = plugins.get_mut("providers")?.as_array_mut()?;
    let position = entries.iter().position(|entry| entry["name"] == name)?;
    entries.remove(position);
    let is_last_provider = entries.is_empty();
    plugins.retain(|key, _| !(is_last_provider && key == "providers"));
    let is_last_plugin = plugins.is_empty();
    expected.as_object_mut()?.retain(|key, _| !(is_last_plugin && key == "plugins"));

    edit(text, &expected, |lines| {
        let plugins = find(lines, 0..lines.len(), "plugins")?;
        let providers = find(lines, below(lines, plugins), "providers")?;
        let inside = below(lines, providers);
        let indent = first_indent(lines, inside.clone())?;
        let mut starts = inside
            .clone()
            .filter(|&at| has_content(&lines[at]) && indent_of(&lines[at]) == indent)
            .skip(position);
        let entry = starts.next()?..starts.next().unwrap_or(inside.end);
        let emptied = [is_last_plugin.then_some(plugins), is_last_provider.then_some(providers)];
        for at in emptied.into_iter().flatten().chain(entry).rev() {
            let (content, comment) = split_comment(&lines[at]);
            match comment {
                _ if content.trim().is_empty() => {}
                Some(comment) => lines[at] = format!("{:indent$}{comment}", "", indent = indent_of(content)),
                None => drop(lines.remove(at)),
            }
        }
        Some(())
    })
}

fn parse(text: &str) -> Option<Json> {
    serde_norway::from_str(text.trim_start_matches('\u{feff}')).ok()
}

fn edit(text: &str, expected: &Json, change: impl FnOnce(&mut Vec<String>) -> Option<()>) -> Option<String> {
    let body = text.trim_start_matches('\u{feff}');
    let (mark, newline) =
        (&text[..text.len() - body.len()], if text.contains("\r\n") { "\r\n" } else { "\n" });
    let mut lines: Vec<String> = body.lines().map(str::to_owned).collect();
    // JSON has no comments to lose.
    if serde_json::from_str::<Json>(body).is_ok() {
        lines = format!("{expected:#}").lines().map(str::to_owned).collect();
    } else {
        change(&mut lines)?;
    }
    let end = if body.ends_with('\n') { newline } else { "" };
    Some(format!("{mark}{}{end}", lines.join(newline)))
        .filter(|edited| parse(edited).as_ref() == Some(expected))
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn split_comment(line: &str) -> (&str, Option<&str>) {
    let start = line.match_indices('#').find(|(at, _)| *at == 0 || line[..*at].ends_with([' ', '\t']));
    start.map_or((line, None), |(at, _)| (&line[..at], Some(&line[at..])))
}

fn has_content(line: &str) -> bool {
    !["", "---", "..."].contains(&split_comment(line).0.trim())
}

fn first_indent(lines: &[String], range: Range<usize>) -> Option<usize> {
    lines[range].iter().find(|line| has_content(line)).map(|line| indent_of(line))
}

/// The lines of a key's value, up to its last one with content. A list may stand as far left as its key.
fn below(lines: &[String], key: usize) -> Range<usize> {
    let indent = indent_of(&lines[key]);
    let is_inside = |line: &str| {
        indent_of(line) > indent || (indent_of(line) == indent && line.trim_start().starts_with('-'))
    };
    let inside =
        (key + 1..lines.len()).filter(|&at| has_content(&lines[at])).take_while(|&at| is_inside(&lines[at]));
    key + 1..inside.last().unwrap_or(key) + 1
}

fn find(lines: &[String], mut range: Range<usize>, key: &str) -> Option<usize> {
    let indent = first_indent(lines, range.clone())?;
    let is_key = |line: &str| {
        line.split_once(':').is_some_and(|(word, _)| word.trim().trim_matches(['"', '\'']) == key)
    };
    range.find(|&at| indent_of(&lines[at]) == indent && is_key(&lines[at]))
}

/// The key's line, with nothing after the colon but a comment.
fn find_or_add(lines: &mut Vec<String>, range: Range<usize>, indent: usize, key: &str) -> usize {
    let Some(at) = find(lines, range.clone(), key) else {
        // A text that ends the file would gain the line's end, so the key goes before all others then.
        let ends_in_text =
            range.end == lines.len() && lines.iter().any(|line| line.trim_end().ends_with(['|', '>']));
        let at = if ends_in_text {
            range.clone().find(|&at| has_content(&lines[at]))
        } else {
            range.clone().find(|&at| lines[at] == "...")
        };
        let at = at.unwrap_or(range.end);
        lines.insert(at, format!("{:indent$}{key}:", ""));
        return at;
    };
    let (content, comment) = split_comment(&lines[at]);
    if let Some((key, "[]" | "{}" | "null" | "~")) =
        content.split_once(':').map(|(key, value)| (key, value.trim()))
    {
        lines[at] = comment.map_or_else(|| format!("{key}:"), |comment| format!("{key}: {comment}"));
    }
    at
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_comes_and_goes_and_leaves_the_file_as_it_was() {
        for text in [
            "# Ours\nname: shop # short\nruntime: python\n",
            "\u{feff}name: shop\r\nruntime: python\r\n\r\n# The end\r\n",
            "---\nname: shop\nruntime: python\n...\n",
            "name: shop\ndescription: |\n  plugins:\n  # no comment",
            "plugins: # local\n    languages:\n    - name: x\n      path: y\n\n# Next\nname: shop\n",
            "plugins:\n  providers:\n  # Built here\n  - name: x\n    path: y # there\nname: shop\n",
            "\"plugins\":\n  providers:\n      - {name: x, path: y}\nconfig:\n  plugins: 1\n",
            "{\n  \"name\": \"shop\"\n}\n",
        ] {
            let added = add_provider(text, "aws", ".tfbridge/aws").unwrap_or_else(|| panic!("{text}"));
            assert_eq!(
                parse(&added).unwrap()["plugins"]["providers"][0],
                json!({"name": "aws", "path": ".tfbridge/aws"})
            );
            assert_eq!(remove_provider(&added, "aws").as_deref(), Some(text), "{added}");
        }
    }

    #[test]
    fn comments_outlive_an_empty_list_and_a_removed_entry() {
        let added = add_provider("plugins:\n  providers: [] # none yet\n", "aws", "x").unwrap();
        assert_eq!(added, "plugins:\n  providers: # none yet\n    - name: aws\n      path: x\n");
        let noted = format!("name: shop\n{}", added.replace("path: x", "path: x # ours"));
        assert_eq!(remove_provider(&noted, "aws").unwrap(), "name: shop\n  # none yet\n      # ours\n");
    }

    #[test]
    fn what_cannot_be_edited_by_lines_is_refused() {
        for text in ["plugins: {providers: [{name: x, path: y}]} # flow\n", "plugins: 3\n", "- a\n"] {
            assert_eq!(add_provider(text, "aws", "x"), None, "{text}");
        }
    }
}
