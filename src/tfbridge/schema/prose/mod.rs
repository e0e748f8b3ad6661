//! A provider's documentation, in Pulumi's spelling and safe to put into generated code.

mod mentions;
pub mod snippets;

use std::cell::OnceCell;
use std::collections::HashMap;

use self::mentions::Outline;
use super::java::without_java_escapes;
use super::spec::Docs;
use crate::shim::schema::Kind;
use crate::tfbridge::mapping::{Entity, Entry, Field, Object, Package, names, tokens};

const WRITE_ONLY: &str = "Write-only: the provider gets this value and does not return it.";
/// Terraform's arguments that are resource options in Pulumi.
const OPTIONS: [&str; 2] = ["depends_on", "ignore_changes"];
/// How many of the other types that one text names are searched for the attributes that it names.
const OTHER_TYPES: usize = 2;

/// Rewrites the texts of one entity.
pub struct Prose<'a> {
    package: &'a Package,
    entity: &'a Entity,
    names: OnceCell<HashMap<&'a str, &'a str>>,
}

impl<'a> Prose<'a> {
    pub fn new(package: &'a Package, entity: &'a Entity) -> Self {
        Self { package, entity, names: OnceCell::new() }
    }

    pub(super) fn of_entity(&self) -> Docs {
        let entity = self.entity;
        self.docs(entity.description(), entity.schema.block.deprecation.as_deref(), &[entity.object()])
    }

    pub(super) fn of_field(&self, field: &Field, siblings: &Object) -> Docs {
        let near = [siblings, field.shape.object().unwrap_or(siblings)];
        let mut docs = self.docs(&field.description, field.deprecation.as_deref(), &near);
        if field.write_only {
            let gap = if docs.description.is_empty() { "" } else { "\n\n" };
            docs.description.extend([gap, WRITE_ONLY]);
        }
        docs
    }

    /// A field's description as the schema has it.
    pub fn field(&self, field: &Field, siblings: &Object) -> String {
        self.of_field(field, siblings).description
    }

    /// Markdown about the entity as a whole.
    pub fn text(&self, text: &str) -> String {
        comment(&self.respell(text, &[self.entity.object()]))
    }

    fn docs(&self, description: &str, deprecation: Option<&str>, near: &[&Object]) -> Docs {
        Docs {
            description: comment(&self.respell(description, near)),
            deprecation_message: deprecation.map(|advice| literal(&self.respell(advice, near))),
        }
    }

    /// `near` are the objects in which a name is looked for first.
    fn respell(&self, text: &str, near: &[&Object]) -> String {
        if !text.contains(['_', '`', '"', '\'', '>', '{']) && !text.contains("erraform ") {
            return text.to_owned();
        }
        let text = &snippets::for_pulumi(text, &|name| {
            self.package.by_name(Kind::Resource, name).map(|entry| entry.token.as_str())
        });
        let outline = Outline::of(text);
        let others = OnceCell::new();
        let other_types = || {
            let named = outline.words().filter_map(|word| self.type_named(word, ""));
            let named = named.filter(|entry| entry.token != self.entity.token).take(OTHER_TYPES);
            named.filter_map(|entry| self.package.entity_once(entry).ok()).collect::<Vec<_>>()
        };
        outline.respell(|word, after| {
            self.attribute(word, near)
                .or_else(|| OPTIONS.contains(&word).then(|| names::camel_case(word)))
                .or_else(|| self.type_named(word, after).map(|entry| tokens::dotted(&entry.token)))
                .or_else(|| {
                    word.contains('_').then_some(())?;
                    others.get_or_init(other_types).iter().find_map(|other| path_in(other.object(), word))
                })
        })
    }

    /// An attribute's name or path.
    fn attribute(&self, word: &str, near: &[&Object]) -> Option<String> {
        // Too common a word, which often means the resource's own.
        if word == "id" {
            return Some(word.to_owned());
        }
        let mut objects = near.iter().copied().chain([self.entity.object()]);
        objects.find_map(|object| path_in(object, word)).or_else(|| {
            let names = self.names.get_or_init(|| self.entity.shape.names());
            let steps: Option<Vec<&str>> = word.split('.').map(|step| names.get(step).copied()).collect();
            Some(steps?.join("."))
        })
    }

    /// A resource and a data source often share a name, and then the words `after` it tell which is meant.
    fn type_named(&self, word: &str, after: &str) -> Option<&'a Entry> {
        word.contains('_').then_some(())?;
        let after = after.trim_start().get(..4).unwrap_or_default().to_ascii_lowercase();
        let meant = match after.as_str() {
            "data" => Kind::DataSource,
            "ephe" => Kind::Ephemeral,
            _ if word == self.entity.tf_name && after != "reso" => self.entity.kind,
            _ => Kind::Resource,
        };
        let kinds = [meant, Kind::Resource, Kind::DataSource, Kind::Ephemeral, Kind::Action];
        kinds.into_iter().find_map(|kind| self.package.by_name(kind, word))
    }
}

/// A path such as `roof.0.top_tile` or `rule[0].port`, if each step of it exists.
fn path_in(object: &Object, path: &str) -> Option<String> {
    let (mut inside, mut is_flattened, mut spelled) = (Some(object), false, String::new());
    for step in path.split(['.', '[']) {
        let index = step.strip_suffix(']').unwrap_or(step);
        if !spelled.is_empty() && (index == "*" || index.parse::<usize>().is_ok()) {
            if !is_flattened {
                spelled.extend(["[", index, "]"]);
            }
            continue;
        }
        let field = inside?.by_terraform_name(step)?;
        spelled.extend([if spelled.is_empty() { "" } else { "." }, &field.name]);
        (inside, is_flattened) = (field.shape.object(), field.shape.is_flattened());
    }
    Some(spelled)
}

/// Generators escape what would end a comment, but not characters that a compiler refuses or takes for a
/// line break. They also act on `{{% ... %}}`.
pub fn comment(text: &str) -> String {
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
    use serde_json::json;

    use super::*;
    use crate::tfbridge::mapping::tests::zoo;

    #[test]
    fn text_cannot_leave_a_comment_or_a_string() {
        assert_eq!(comment("a\r\nb\u{2028}c\0d {{% ref x %}}\n"), "a\nb\nc d {{ % ref x %}}");
        assert_eq!(literal("Use \"\"\"b\"\"\"\n  */ now"), "Use '''b''' * / now");
        assert_eq!(literal(" "), "Deprecated");
    }

    fn respelled(text: &str) -> String {
        let pen = json!({
            "min_size": "number", "max_size": "number", "mode": "string", "night_watch list block max1": {"on_call": "bool"},
            "rule list block": {"from_port": "number"},
        });
        let package =
            zoo(&json!({"zoo_pen": pen, "zoo_sea_lion": {"fish_count": "number"}, "data zoo_pen": {}}));
        let entity = package.entity(package.by_name(Kind::Resource, "zoo_pen").unwrap()).unwrap();
        Prose::new(&package, &entity).text(text)
    }

    #[test]
    fn names_take_pulumis_spelling() {
        for (text, want) in [
            ("A rule needs min_size; see `rule`.", "A rule needs minSize; see `rules`."),
            (
                "Exactly one of `min_size` or `max_size` must be set.",
                "Exactly one of `minSize` or `maxSize` must be set.",
            ),
            ("Either 'min_size' or 'max_size' is needed.", "Either 'minSize' or 'maxSize' is needed."),
            ("If `mode` is `open`, `min_size` must be set.", "If `mode` is `open`, `minSize` must be set."),
            (
                "When `true`, `min_size` and `max_size` are needed.",
                "When `true`, `minSize` and `maxSize` are needed.",
            ),
            ("This is `night_watch` block's twin.", "This is `nightWatch` block's twin."),
            ("The required fields are `min_size`, `mode`.", "The required fields are `minSize`, `mode`."),
            (
                "See `night_watch.0.on_call`, `rule[0].from_port`.",
                "See `nightWatch.onCall`, `rules[0].fromPort`.",
            ),
            (
                "`mode` is `7` and `min_size` is less or equal to `max_size`.",
                "`mode` is `7` and `minSize` is less or equal to `maxSize`.",
            ),
            ("Use `depends_on`.", "Use `dependsOn`."),
            ("Needs `on_call`.", "Needs `onCall`."),
            ("The `fish_count` of a `zoo_sea_lion`.", "The `fishCount` of a `zoo.SeaLion`."),
            ("A zoo_pen, or the `zoo_pen` data source.", "A zoo.Pen, or the `zoo.getPen` data source."),
            ("[`min_size`](https://x.test/a#min_size)", "[`minSize`](https://x.test/a#min_size)"),
        ] {
            assert_eq!(respelled(text), want);
        }
    }

    #[test]
    fn values_and_code_stay() {
        for text in [
            "Can be one of: `always`, `night_watch`.",
            "night_watch means by night. Can be one of: `always`, `night_watch`.",
            "Valid values are `min_size` and `max_size`.",
            "Valid values: always, night_watch.",
            "Must be one of `min_size` (small) or `max_size` (large).",
            "One of `min_size`, `max_size`.",
            "Possible values: [\"min_size\", \"max_size\"]",
            "Defaults to `night_watch`.",
            "Allowed: `min_size` or `max_size`.",
            "Only if `mode` is set to `night_watch`.",
            "Only when `mode` is \"night_watch\".",
            "The events: `push`, `night_watch`.",
            "Possible values:\n\n* `min_size`: the least.\n* `max_size`: the most.",
            "Write `min_size = 3` or `zoo_pen.main.min_size`.",
            "See https://x.test/min_size, <https://x.test/?a=b&min_size> and {{min_size}}/<max_size>.",
            "As in:\n\n```json\n{\"min_size\": 1, \"a\": \"max_size\"}\n```",
        ] {
            assert_eq!(respelled(text), text);
        }
    }
}
