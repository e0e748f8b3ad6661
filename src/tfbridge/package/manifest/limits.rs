//! Refusing a text that cannot be a manifest before it is parsed, which takes over 100 bytes for each token.

use std::collections::HashSet;

use toml_parser::Source;
use toml_parser::lexer::TokenKind;

/// Words, marks, spaces and line ends. A list of all the types of aws has about 10,000.
const MOST_TOKENS_IN_A_TABLE: usize = 200_000;
/// Names make up most of a manifest, which so has three or more. Checked only in a long text.
const LEAST_BYTES_PER_TOKEN: usize = 2;
const MOST_ARRAY_TABLES: usize = 10_000;
/// A manifest has about a dozen kinds of table.
const MOST_KINDS: usize = 100;

/// Where the text passes a limit, and which.
pub(super) fn excess(text: &str) -> Option<(usize, String)> {
    let (mut table, mut tokens, mut array_tables, mut kinds) = (0, 0, 0, HashSet::new());
    let (mut depth, mut begins_line, mut awaits_kind) = (0_usize, true, false);
    for (count, token) in Source::new(text).lex().enumerate() {
        let (start, end) = (token.span().start(), token.span().end());
        tokens += 1;
        match token.kind() {
            TokenKind::Whitespace | TokenKind::Newline | TokenKind::Comment => {}
            TokenKind::LeftSquareBracket if begins_line && depth == 0 => {
                (table, tokens, depth, awaits_kind) = (start, 0, 1, true);
            }
            TokenKind::LeftSquareBracket | TokenKind::LeftCurlyBracket => {
                depth += 1;
                array_tables += usize::from(awaits_kind);
            }
            TokenKind::RightSquareBracket | TokenKind::RightCurlyBracket => depth = depth.saturating_sub(1),
            _ => kinds.extend(std::mem::take(&mut awaits_kind).then(|| &text[start..end])),
        }
        begins_line =
            token.kind() == TokenKind::Newline || (begins_line && token.kind() == TokenKind::Whitespace);
        let fault = match () {
            () if tokens > MOST_TOKENS_IN_A_TABLE => format!(
                "the table that starts here is past the limit of {MOST_TOKENS_IN_A_TABLE} words, marks and spaces; \
                 give each type a [table] of its own, and use globs in lists"
            ),
            () if count > 2 * MOST_TOKENS_IN_A_TABLE && end < count * LEAST_BYTES_PER_TOKEN => {
                "so far the file is mostly marks, blanks or single letters; check that it is a manifest"
                    .to_owned()
            }
            () if array_tables > MOST_ARRAY_TABLES => {
                format!("there are more than {MOST_ARRAY_TABLES} [[tables]]; use globs in `match`")
            }
            () if kinds.len() > MOST_KINDS => {
                format!(
                    "there are more than {MOST_KINDS} kinds of [table]; check that this file is a manifest"
                )
            }
            () => continue,
        };
        return Some((table, fault));
    }
    None
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    use super::excess;

    #[test]
    fn only_a_shape_that_no_manifest_has_is_refused() {
        let numbered = |count: usize, before: &str, after: &str| {
            (0..count).fold(String::new(), |mut text, number| {
                write!(text, "{before}{number}{after}").unwrap();
                text
            })
        };
        for (text, want) in [
            (format!("include = [{}]", "1,".repeat(200_000)), "the table that starts here"),
            (format!("include = [\n{}]", "[1],\n".repeat(100_000)), "the table that starts here"),
            (numbered(100_000, "a", " = 1\n"), "the table that starts here"),
            ("\n".repeat(300_000), "the table that starts here"),
            (numbered(9, "[resource.a", &format!("]{}", "\n".repeat(190_000))), "so far the file is mostly"),
            (
                numbered(9, "[resource.a", &format!("]\nb = [{}]\n", "1,".repeat(90_000))),
                "so far the file is mostly",
            ),
            ("[[module]]\n".repeat(20_000), "there are more than 10000 [[tables]]"),
            (numbered(200, " [a", "]\n"), "there are more than 100 kinds"),
        ] {
            assert!(excess(&text).is_some_and(|(_, fault)| fault.starts_with(want)), "{text:.20}");
        }
        assert_eq!(excess(&numbered(30_000, "[resource.a", ".fields.b]\nname = \"c\"\n")), None);
        assert_eq!(excess(&format!("description = \"{}\"", "[, ".repeat(200_000))), None);
    }
}
