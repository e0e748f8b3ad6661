use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::json;

use super::*;
use crate::shim::schema::test_schema::{block, object};

fn redact(secret: &str, text: &str) -> String {
    let redactor = Redactor::default();
    redactor.register_secret(secret);
    redactor.redact(text)
}

#[test]
fn each_form_of_a_secret_is_redacted_and_nothing_else() {
    let cases = [
        ("swordfish\"<1>", r#"swordfish\"<1>"#),
        ("swordfish\"<1>", r#"swordfish\"\u003c1\u003e"#),
        ("swordfish\"<1>", r#"swordfish\\\"\\u003c1\\u003e"#),
        ("swordfish\"<1>", "swordfish&#34;&lt;1&#x3E;"),
        ("back\\new%41", r"back\\new%41"),
        ("back\\new%41", "back%5Cnew%2541"),
        ("a b+c/d", "a+b%2Bc%2Fd"),
        ("a b+c/d", "a%20b+c%2fd"),
        ("bell\x07\x7f\u{a0}x", r"bell\a\x7f\u00a0x"),
        ("hunter2\u{a0}\0x", r"hunter2\u{a0}\0x"),
        ("fox\u{1f98a}é", r"fox\U0001f98a\u00e9"),
        ("fox\u{1f98a}é", r"fox\ud83e\udd8a\303\251"),
        ("cafe\u{301} noir", "caf\u{e9} noir"),
        ("caf\u{e9} noir", r"cafe\u0301 noir"),
        (" short\n", "short"),
        ("one\r\n  two-2\n}", "two-2"),
        ("o'clock", "o''clock"),
        ("hunter2", "68756E74657232"),
        ("hunter2", "aHVudGVyMg=="),
        ("hunter2", "aHVudGVyMg%3D%3D"),
        ("ab", "YWI="),
        ("12345678", "1.2345678e+07"),
        ("123456789012", "1.23456789e+11"),
    ];
    for (secret, form) in cases {
        assert_eq!(redact(secret, &format!("a bad ({form}) given")), "a bad ([secret]) given", "{form}");
    }
}

#[test]
fn base64_is_read_at_each_alignment_in_both_alphabets_and_across_lines() {
    let secret = "why?>>~ not?>>~ ".repeat(5);
    for (before, glued) in [("", ""), ("a", "id-"), ("ab", "/"), ("abc", "v1")] {
        let json = json!({ before: format!("{secret}\"") }).to_string();
        for plain in [format!("{before}{secret}\"!"), json] {
            let standard = BASE64_STANDARD.encode(&plain);
            let wrapped = format!("{}\r\n{}", &standard[..64], &standard[64..]);
            for encoded in [standard, wrapped, BASE64_URL_SAFE_NO_PAD.encode(&plain)] {
                let redacted = redact(&format!("{secret}\""), &format!("{glued}{encoded}"));
                assert!(redacted.contains(REDACTED) && redacted.len() < 30, "{encoded}: {redacted}");
            }
        }
    }
}

#[test]
fn overlapping_secrets_are_redacted_as_one() {
    let redactor = Redactor::default();
    redactor.register_secret("swordfish");
    redactor.register_secret("fish-and-chips");
    assert_eq!(redactor.redact("swordfish-and-chips!"), "[secret]!");
}

#[test]
fn a_long_secret_is_redacted_to_its_end_and_when_it_is_cut_short() {
    let secret = (0..20_000).map(|count| count.to_string()).collect::<Vec<_>>().join("\"");
    assert_eq!(redact(&secret, &format!("bad {secret:?} given")), r#"bad "[secret]" given"#);
    assert_eq!(redact(&secret, &format!("bad {}...", &secret[..64])), "bad [secret]...");
}

#[test]
fn a_short_secret_is_redacted_as_a_word_only() {
    assert_eq!(redact("4711", r"pin 4711,\n4711, port 47110"), r"pin [secret],\n[secret], port 47110");
}

#[test]
fn what_every_document_has_is_no_secret() {
    let text = "expected -----BEGIN CERTIFICATE----- or }, found ---";
    assert_eq!(redact("---\n-----BEGIN CERTIFICATE-----\nMIIE\n},\n", text), text);
    assert_eq!(redact(" \n", "a \n b"), "a \n b");
}

#[test]
fn redacting_twice_does_not_tell_that_the_secret_is_the_word_secret() {
    assert_eq!(redact("secret", "[secret] secret [secret]"), "[secret] [secret] [secret]");
}

#[test]
fn the_keys_of_a_sensitive_map_are_secret_and_the_names_of_an_object_are_not() {
    let schema = block(&json!({
        "users sensitive": ["map", "number"], "login sensitive": ["object", {"user": "string"}], "note": "string",
    }));
    let value = json!({"users": {"ann": 4711}, "login": {"user": "bob"}, "note": "open"});
    let redactor = Redactor::default();
    redactor.register_sensitive(&schema, &object(&schema, &value));
    assert_eq!(
        redactor.redact("ann 4711 user bob open annual"),
        "[secret] [secret] user [secret] open annual"
    );
}

proptest::proptest! {
    #[test]
    fn any_text_can_be_redacted(
        secret in "\\PC{0,8}",
        parts in proptest::collection::vec(r"\\[ux{0-9a-f]{0,5}|%[0-9a-f]{0,2}|&#?[0-9]{0,3};|[\w=\n]{0,50}|\PC", 0..8),
    ) {
        let redacted = redact(&secret, &parts.join(&format!(" {secret} ")));
        proptest::prop_assert!(parts.len() < 2 || secret.trim().is_empty() || redacted.contains(REDACTED));
    }
}
