//! Keeping secrets out of text. Providers quote values in their diagnostics, logs and panics.
//!
//! The list of secrets belongs to the process, since one call's log can quote another call's value.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use aho_corasick::AhoCorasick;
use base64::prelude::{BASE64_STANDARD, Engine};

use super::schema::Block;
use super::value::Value;

const MASK: &str = "[secret]";

/// A shorter secret is masked only as a whole word: `1` or `on` are part of much innocent text.
const DISTINCTIVE: usize = 6;

/// Of a longer secret only the head is listed, which keeps the list small. All of it is sought in longer text.
const LONGEST: usize = 16 * 1024;

#[derive(Default)]
struct Secrets {
    known: HashSet<String>,
    /// Built when text is next masked, which most runs never do.
    finder: Option<Arc<AhoCorasick>>,
}

static SECRETS: LazyLock<Mutex<Secrets>> = LazyLock::new(Mutex::default);

/// From now on, [`mask`] hides this text.
pub fn conceal(secret: &str) {
    let mut secrets = SECRETS.lock().unwrap_or_else(PoisonError::into_inner);
    if !secret.trim().is_empty() && !secrets.known.contains(secret) {
        secrets.known.insert(secret.to_owned());
        secrets.finder = None;
    }
}

/// Conceals every string and number in a value.
pub fn conceal_value(value: &Value) {
    match value.inner() {
        Value::String(text) => conceal(text),
        Value::Number(number) => conceal(&number.to_string()),
        other => other.children().for_each(conceal_value),
    }
}

/// Conceals what the schema marks as sensitive or write-only.
pub fn conceal_sensitive(block: &Block, object: &Value) {
    block.visit(object, &mut |field, value| {
        if field.sensitive || field.write_only {
            conceal_value(value);
        }
    });
}

/// The forms in which a secret turns up in text: as it is, quoted once or twice, encoded, or line by line.
fn spellings(secret: &str) -> Vec<String> {
    let quoted = |text: &str| {
        let json = serde_json::Value::from(text).to_string();
        json[1..json.len() - 1].to_owned()
    };
    // Go's JSON encoder escapes these three as well.
    let go_json = quoted(secret).replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
    let mut forms =
        vec![secret.to_owned(), quoted(secret), quoted(&quoted(secret)), quoted(&go_json), go_json];
    if secret.len() >= DISTINCTIVE {
        forms.push(BASE64_STANDARD.encode(secret));
        forms.push(url::form_urlencoded::byte_serialize(secret.as_bytes()).collect());
    }
    forms.extend(
        secret.lines().map(str::trim).filter(|line| line.len() >= 2 * DISTINCTIVE).map(str::to_owned),
    );
    forms
}

fn head(secret: &str) -> &str {
    &secret[..(0..=LONGEST.min(secret.len())).rfind(|&end| secret.is_char_boundary(end)).unwrap_or(0)]
}

/// The text with every known secret replaced.
pub fn mask(text: &str) -> String {
    let mut long_spans = Vec::new();
    let finder = {
        let mut secrets = SECRETS.lock().unwrap_or_else(PoisonError::into_inner);
        if secrets.finder.is_none() {
            let forms: HashSet<String> =
                secrets.known.iter().flat_map(|secret| spellings(head(secret))).collect();
            secrets.finder = AhoCorasick::new(forms).ok().map(Arc::new);
        }
        if text.len() > LONGEST {
            let long = secrets.known.iter().filter(|secret| (LONGEST..=text.len()).contains(&secret.len()));
            for form in long.flat_map(|secret| spellings(secret)).filter(|form| form.len() > LONGEST) {
                long_spans.extend(text.match_indices(&form).map(|(start, _)| start..start + form.len()));
            }
        }
        secrets.finder.clone()
    };
    let Some(finder) = finder else { return MASK.to_owned() };

    let is_word = |letter: Option<char>| letter.is_some_and(char::is_alphanumeric);
    let mut spans: Vec<_> = finder
        .find_overlapping_iter(text)
        .map(|found| found.range())
        .filter(|span| {
            span.len() >= DISTINCTIVE
                || !(is_word(text[..span.start].chars().next_back())
                    || is_word(text[span.end..].chars().next()))
        })
        .chain(long_spans)
        .collect();
    spans.sort_by_key(|span| span.start);

    let (mut masked, mut copied) = (String::new(), 0);
    for span in spans {
        if span.start > copied || masked.is_empty() {
            masked.push_str(&text[copied..span.start]);
            masked.push_str(MASK);
        }
        copied = copied.max(span.end);
    }
    masked + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_encoded_and_overlapping_secrets_are_masked() {
        conceal("swordfish\"<1>");
        conceal("fish\"<1>-and-chips");
        assert_eq!(mask(r#"bad "swordfish\"<1>" given"#), r#"bad "[secret]" given"#);
        assert_eq!(mask(r#"{"p":"swordfish\"\u003c1\u003e"}"#), r#"{"p":"[secret]"}"#);
        assert_eq!(mask("p=swordfish%22%3C1%3E"), "p=[secret]");
        assert_eq!(mask("swordfish\"<1>-and-chips!"), "[secret]!");
    }

    #[test]
    fn one_line_of_a_key_is_masked() {
        conceal("MIIEvQIBADANBgkqhkiG9w0\nBAQEFAASCBKcwggSjAgEAAo\n");
        assert_eq!(mask("near BAQEFAASCBKcwggSjAgEAAo."), "near [secret].");
    }

    #[test]
    fn a_very_long_secret_is_masked_to_its_end() {
        let secret = (0..LONGEST).map(|count| count.to_string()).collect::<Vec<_>>().join("\"");
        conceal(&secret);
        assert_eq!(mask(&format!("bad {secret:?} given")), r#"bad "[secret]" given"#);
    }

    #[test]
    fn a_short_secret_is_masked_as_a_word_only() {
        conceal("4711");
        assert_eq!(mask("pin 4711, port 47110"), "pin [secret], port 47110");
    }
}
