//! Java reads `\u` as an escape even in a comment, and its generator leaves that as it is.

/// A backslash takes its full-width form where it would begin an escape that is malformed, as in `C:\users`, or that
/// could end the comment.
pub fn without_java_escapes(text: String) -> String {
    if !text.contains("\\u") {
        return text;
    }
    let (mut safe, mut is_escaped) = (String::with_capacity(text.len()), false);
    for (at, letter) in text.char_indices() {
        let begins_escape = letter == '\\' && !is_escaped;
        let acts = begins_escape && text[at + 1..].strip_prefix('u').is_some_and(|rest| !is_harmless(rest));
        safe.push(if acts { '＼' } else { letter });
        is_escaped = begins_escape && !acts;
    }
    safe
}

fn is_harmless(after_u: &str) -> bool {
    let digits = after_u.get(..4).filter(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()));
    digits.is_some_and(|digits| !["002a", "002f", "005c"].iter().any(|it| digits.eq_ignore_ascii_case(it)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_escape_that_would_act_is_changed() {
        for (given, expected) in [
            (r"[\u0020-\u00FF] C:\\users \n", r"[\u0020-\u00FF] C:\\users \n"),
            (r"C:\users \u12 \\\u", r"C:＼users ＼u12 \\＼u"),
            (r"\u002A\uu002f", "＼u002A＼uu002f"),
        ] {
            assert_eq!(without_java_escapes(given.to_owned()), expected);
        }
    }
}
