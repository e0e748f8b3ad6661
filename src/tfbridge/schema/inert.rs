//! An author's text, in forms that no generator can make into code.
//!
//! The generators put it unescaped into string literals, into Groovy, and into XML that the C# build
//! evaluates. No escape suits them all, so what would act there gives way to a character that looks alike.

use std::fmt::Write;

use super::prose::comment;

/// Text for a package's metadata.
pub fn text(given: &str) -> String {
    let plain: String = given.chars().filter(|letter| !matches!(letter, '\u{fffe}' | '\u{ffff}')).collect();
    let plain = comment(&plain);
    let (mut safe, mut letters) = (String::new(), plain.chars().peekable());
    while let Some(letter) = letters.next() {
        safe.push(match (letter, letters.peek()) {
            ('\\', _) => '＼',
            ('&', _) => '＆',
            ('<', _) => '＜',
            ('>', _) if safe.ends_with("]]") => '＞',
            ('$', _) => '＄',
            ('@', Some('(')) => '＠',
            ('%', Some(next)) if *next == '(' || next.is_ascii_hexdigit() => '％',
            _ => letter,
        });
    }
    safe
}

/// The same address, with percent escapes. `kept` are placeholders that the engine fills in.
pub fn url(text: &str, kept: &[&str]) -> String {
    let (mut safe, mut rest) = (String::new(), text.trim());
    while let Some(letter) = rest.chars().next() {
        let placeholder = kept.iter().find(|word| rest.starts_with(**word));
        let (part, after) = rest.split_at(placeholder.map_or(letter.len_utf8(), |word| word.len()));
        if placeholder.is_some() || letter.is_ascii_alphanumeric() || "-._~:/?#[]@!&+,;=%".contains(letter) {
            safe += part;
        } else {
            for byte in part.bytes() {
                let _ = write!(safe, "%{byte:02X}");
            }
        }
        rest = after;
    }
    safe
}

/// Whether a string means the same between the quotes of every SDK. Python's generator escapes nothing, and the
/// others use Go's escapes, which their languages do not all share.
pub fn is_literal(text: &str) -> bool {
    text.chars().all(|letter| !matches!(letter, '\'' | '\\' | '\u{10000}'..) && !letter.is_control())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::shim::value::strategies::seeded;

    #[test]
    fn ordinary_text_is_left_alone() {
        for given in
            ["A zoo (100% tame), for Müller; see https://zoo.test/a#b.", "MIT OR Apache-2.0", "me@zoo.test"]
        {
            assert_eq!(text(given), given);
        }
        assert!(is_literal("Müller, \"東京\" ${x}"));
        let address = "https://zoo.test/v${VERSION}/a%20b?x=1&y=2";
        assert_eq!(url(address, &["${VERSION}"]), address);
    }

    #[test]
    fn what_would_act_gives_way() {
        assert_eq!(text(" R&D's \"best\"\r\n<b>$(Home) C:\\x */"), "R＆D's \"best\"\n＜b>＄(Home) C:＼x */");
        assert_eq!(
            url("https://zoo.test/\"a b\"/${x}é", &[]),
            "https://zoo.test/%22a%20b%22/%24%7Bx%7D%C3%A9"
        );
        assert!(!["it's", "C:\\new", "a\nb", "\u{7}", "\u{e0001}"].into_iter().any(is_literal));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn nothing_that_acts_is_left(given in "(\\PC|[\"'\\\\&<$@%({\\r\\x00]){0,24}") {
            let (text, url) = (text(&given), url(&given, &[]));
            for part in ["\\", "<", "$", "@(", "%(", "\r", "\0", "{{%"] {
                prop_assert!(!text.contains(part) && !url.contains(part), "{text} {url}");
            }
            prop_assert!(!text.contains('&') && !url.contains(['"', '\'', ' ']));
        }
    }
}
