//! A provider's documentation, in Pulumi's spelling and safe to put into generated code.

use std::cell::OnceCell;
use std::collections::HashMap;

use super::java::without_java_escapes;
use super::spec::Docs;
use crate::tfbridge::mapping::{Entity, Field, Object, rename_in_text};

const WRITE_ONLY: &str = "Write-only: the provider gets this value and does not return it.";

/// Rewrites the texts of one entity.
pub struct Prose<'a> {
    entity: &'a Entity,
    renames: OnceCell<HashMap<&'a str, &'a str>>,
}

impl<'a> Prose<'a> {
    pub fn new(entity: &'a Entity) -> Self {
        Self { entity, renames: OnceCell::new() }
    }

    pub fn of_entity(&self) -> Docs {
        let entity = self.entity;
        self.docs(entity.description(), entity.schema.block.deprecation.as_deref(), entity.object())
    }

    pub fn of_field(&self, field: &Field, siblings: &'a Object) -> Docs {
        let mut docs = self.docs(&field.description, field.deprecation.as_deref(), siblings);
        if field.write_only {
            let gap = if docs.description.is_empty() { "" } else { "\n\n" };
            docs.description.extend([gap, WRITE_ONLY]);
        }
        docs
    }

    fn docs(&self, description: &str, deprecation: Option<&str>, near: &'a Object) -> Docs {
        let rename = |text: &str| {
            rename_in_text(text, |word| match near.by_terraform_name(word) {
                Some(field) if word != "id" => Some(&field.name),
                _ => self.renames.get_or_init(|| self.entity.shape.renames()).get(word).copied(),
            })
        };
        Docs {
            description: comment(&rename(description)),
            deprecation_message: deprecation.map(|advice| literal(&rename(advice))),
        }
    }
}

/// Generators escape what would end a comment, but not characters that a compiler refuses or takes for a
/// line break. They also act on `{{% ... %}}`.
pub(super) fn comment(text: &str) -> String {
    let plain = text.trim().chars().filter_map(|letter| match letter {
        '\n' | '\u{85}' | '\u{2028}' | '\u{2029}' => Some('\n'),
        '\r' | '\u{feff}' => None,
        _ if letter.is_control() && letter != '\t' => Some(' '),
        _ => Some(letter),
    });
    let plain = without_java_escapes(plain.collect());
    if plain.contains("{{%") { plain.replace("{{%", "{{ %") } else { plain }
}

/// Generators put a deprecation message into comments and string literals, not always with escapes.
fn literal(advice: &str) -> String {
    let line = comment(advice).split_whitespace().collect::<Vec<_>>().join(" ");
    if line.is_empty() {
        return "Deprecated".to_owned();
    }
    line.replace('"', "'").replace('\\', "\u{ff3c}").replace("*/", "* /")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_leave_a_comment_or_a_string() {
        assert_eq!(comment("a\r\nb\u{2028}c\0d {{% ref x %}}\n"), "a\nb\nc d {{ % ref x %}}");
        assert_eq!(literal("Use \"\"\"b\"\"\"\n  */ now"), "Use '''b''' * / now");
        assert_eq!(literal(" "), "Deprecated");
    }
}
