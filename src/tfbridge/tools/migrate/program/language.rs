//! The languages that a program can be written in.

use std::fmt::Write;

use crate::tfbridge::schema::Language;

/// Each with the file that its host runs. YAML's reads this one in place of the program in Pulumi.yaml.
const FILES: [(Language, &str); 4] = [
    (Language::Yaml, "Main.yaml"),
    (Language::Python, "__main__.py"),
    (Language::Nodejs, "index.ts"),
    (Language::Go, "main.go"),
];

/// From the runtime in Pulumi.yaml.
pub(in super::super) fn language_of(runtime: &str) -> Option<Language> {
    FILES.into_iter().map(|(language, _)| language).find(|language| language.runtime() == runtime)
}

pub(in super::super) fn main_file(language: Language) -> &'static str {
    FILES.into_iter().find(|it| it.0 == language).map_or("", |(_, file)| file)
}

/// The text as it stands between double quotes. The three languages share these escapes.
pub(super) fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for letter in text.chars() {
        // Some cannot stand in source text, and others would not be seen there.
        let is_hidden = matches!(letter, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}');
        match letter {
            '"' | '\\' => escaped.extend(['\\', letter]),
            '\n' => escaped.push_str("\\n"),
            '\t' => escaped.push_str("\\t"),
            _ if letter.is_control() || is_hidden => {
                let _ = write!(escaped, "\\u{:04x}", u32::from(letter));
            }
            _ => escaped.push(letter),
        }
    }
    escaped
}

/// The same for a text beside references: in an f-string, a template literal, or the format of `Sprintf`.
pub(super) fn escaped_in_template(language: Language, text: &str) -> String {
    let escaped = escaped(text);
    match language {
        Language::Python => escaped.replace('{', "{{").replace('}', "}}"),
        Language::Nodejs => escaped.replace("\\\"", "\"").replace('`', "\\`").replace('$', "\\$"),
        _ => escaped.replace('%', "%%"),
    }
}
