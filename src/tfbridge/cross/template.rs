//! The part of Terraform's string templates that Pulumi YAML has too: text, and references to attributes.

use crate::shim::tfstate::address::{is_name, is_name_letter};
use crate::shim::value::{Path, Step};

#[derive(Debug, PartialEq)]
pub(super) enum Piece<'a> {
    Text(&'a str),
    Reference(Path),
}

/// `None` if the template has a directive, or any other expression than a reference.
pub(super) fn pieces(template: &str) -> Option<Vec<Piece<'_>>> {
    let (mut pieces, mut rest) = (Vec::new(), template);
    while let Some(at) = rest.find(['$', '%']) {
        pieces.push(Piece::Text(&rest[..at]));
        rest = &rest[at..];
        if rest.starts_with("$${") || rest.starts_with("%%{") {
            pieces.push(Piece::Text(&rest[1..3]));
            rest = &rest[3..];
        } else if let Some(inside) = rest.strip_prefix("${") {
            let (path, after) = leading_path(inside.trim_start())?;
            pieces.push(Piece::Reference(path));
            rest = after.trim_start().strip_prefix('}')?;
        } else if rest.starts_with("%{") {
            return None;
        } else {
            pieces.push(Piece::Text(&rest[..1]));
            rest = &rest[1..];
        }
    }
    pieces.push(Piece::Text(rest));
    Some(pieces)
}

/// Such as `gate[0].notes["a"]`, if that is all the text is.
pub(super) fn path(text: &str) -> Option<Path> {
    leading_path(text.trim()).and_then(|(path, rest)| rest.is_empty().then_some(path))
}

/// The path that the text starts with, and what follows it.
fn leading_path(text: &str) -> Option<(Path, &str)> {
    let (first, mut rest) = leading_word(text);
    let mut path: Path = vec![is_name(first).then(|| first.into())?];
    loop {
        let word;
        if let Some(after) = rest.strip_prefix('.') {
            (word, rest) = leading_word(after);
            path.push(if is_name(word) { word.into() } else { Step::Index(word.parse().ok()?) });
        } else if let Some(after) = rest.strip_prefix('[').map(str::trim_start) {
            if after.starts_with('"') {
                let mut strings = serde_json::Deserializer::from_str(after).into_iter::<String>();
                let key = strings.next()?.ok().filter(|key| !key.contains("${") && !key.contains("%{"))?;
                path.push(key.as_str().into());
                rest = &after[strings.byte_offset()..];
            } else {
                (word, rest) = leading_word(after);
                path.push(Step::Index(word.parse().ok()?));
            }
            rest = rest.trim_start().strip_prefix(']')?;
        } else {
            return Some((path, rest));
        }
    }
}

fn leading_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|letter| !is_name_letter(letter)).unwrap_or(text.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_and_references_are_told_apart() {
        let shown = |piece| match piece {
            Piece::Text(text) => text.to_owned(),
            Piece::Reference(path) => format!("<{}>", path.len()),
        };
        let found = pieces(r#"é $5, $$ 9% $${a} %%{b} ${ a.b-c[0]["}\""].1 }${d}$"#).unwrap();
        assert_eq!(found.into_iter().map(shown).collect::<String>(), "é $5, $$ 9% ${a} %{b} <5><1>$");
        assert_eq!(path(r#"a[2]["b.c"].0"#), Some(vec!["a".into(), 2.into(), "b.c".into(), 0.into()]));
    }

    #[test]
    fn any_other_expression_is_refused() {
        for text in [
            "${f(a)}",
            "${a.b + 1}",
            "${a[*].b}",
            "${a[b]}",
            "${1}",
            "${a.}",
            "${a",
            "%{ if a }",
            r#"${a["${b}"]}"#,
        ] {
            assert_eq!(pieces(text), None, "{text}");
        }
    }
}
