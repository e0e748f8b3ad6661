//! Text as a string of HCL.

use std::fmt::Write;

use unicode_normalization::char::is_combining_mark;

/// A template that gives this text.
pub fn escape(text: &str) -> String {
    text.replace("${", "$${").replace("%{", "%%{")
}

/// Letter for letter as Terraform writes a key in an address.
pub fn quoted(text: &str) -> String {
    in_quotes(&escape(text), |_, _| false)
}

/// So that what is between the quotes may also stand beside an interpolation, which a last `$` would turn into text.
pub fn quoted_piece(text: &str) -> String {
    in_quotes(text, |letter, next| "$%".contains(letter) && next.is_none_or(|next| "{$%".contains(next)))
}

/// `needs_code` gets each letter with the next.
fn in_quotes(text: &str, needs_code: fn(char, Option<char>) -> bool) -> String {
    let (mut written, mut letters) = (String::from('"'), text.chars().peekable());
    while let Some(letter) = letters.next() {
        let is_printable = letter == '\'' || is_combining_mark(letter) || letter.escape_debug().len() == 1;
        let _ = match (letter, u32::from(letter)) {
            ('\n' | '\r' | '\t' | '"' | '\\', _) => write!(written, "{}", letter.escape_default()),
            _ if is_printable && !needs_code(letter, letters.peek().copied()) => written.write_char(letter),
            (_, code @ ..=0xffff) => write!(written, "\\u{code:04x}"),
            (_, code) => write!(written, "\\U{code:08x}"),
        };
    }
    written + "\""
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::shim::value::strategies::seeded;

    #[test]
    fn a_key_is_spelled_as_in_terraforms_addresses() {
        assert_eq!(
            quoted("it's ${a} 5$ \"é\"\t\u{a0}\u{e0001}"),
            r#""it's $${a} 5$ \"é\"\t\u00a0\U000e0001""#
        );
    }

    proptest! {
        #![proptest_config(seeded())]
        #[test]
        fn any_piece_is_read_back_as_it_was(text in "[$%{}\"'\\\\\n\r\t~a é\u{0}\u{a0}\u{e0001}]{0,12}") {
            let read = hcl::edit::parser::parse_expr(&quoted_piece(&text)).unwrap();
            prop_assert_eq!(read.as_str(), Some(&*text));
        }
    }
}
