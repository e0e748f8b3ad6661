//! The languages that a program can be written in.

use std::fmt::Write;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in super::super) enum Language {
    Yaml,
    Python,
    TypeScript,
    Go,
}

impl Language {
    const ALL: [Self; 4] = [Self::Yaml, Self::Python, Self::TypeScript, Self::Go];

    pub(in super::super) fn of_runtime(runtime: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|language| language.runtime() == runtime)
    }

    /// As in Pulumi.yaml.
    pub(super) fn runtime(self) -> &'static str {
        match self {
            Self::Yaml => "yaml",
            Self::Python => "python",
            Self::TypeScript => "nodejs",
            Self::Go => "go",
        }
    }

    /// What the host runs. YAML's reads this file in place of the program in Pulumi.yaml.
    pub(in super::super) fn file(self) -> &'static str {
        match self {
            Self::Yaml => "Main.yaml",
            Self::Python => "__main__.py",
            Self::TypeScript => "index.ts",
            Self::Go => "main.go",
        }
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
    pub(super) fn escaped_in_template(self, text: &str) -> String {
        let escaped = Self::escaped(text);
        match self {
            Self::Python => escaped.replace('{', "{{").replace('}', "}}"),
            Self::TypeScript => escaped.replace("\\\"", "\"").replace('`', "\\`").replace('$', "\\$"),
            Self::Go | Self::Yaml => escaped.replace('%', "%%"),
        }
    }
}
