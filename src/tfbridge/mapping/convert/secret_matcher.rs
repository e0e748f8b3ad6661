//! Secrets that a provider has copied into other values, as AWS copies `tags` into `tags_all`.
//!
//! A matcher is made for one resource, from that resource's own secrets and the provider's settings. So what
//! it marks never depends on which other resources the process has seen.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::secrets::{Part, parts};
use crate::shim::redact::{DISTINCTIVE, Finder, Haystack, SHORTEST_WORD, find, is_plain_name};
use crate::shim::value::Text;
use crate::tfbridge::mapping::Shape;
use crate::tfbridge::pulumi::property::Property;

/// How likely the values that are searched are to repeat a secret, and so how faint a likeness counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SecretScope {
    /// The same resource, or its provider's settings.
    Own,
    /// Any resource of a whole state file.
    Foreign,
    /// The same resource's stored outputs, in which a mark may have spread over values that are no secrets.
    Stored,
}

#[derive(Default)]
pub struct SecretMatcher {
    /// Knows further secrets, which many resources share.
    shared: Option<Arc<SecretMatcher>>,
    secrets: Finder,
    /// The keys of secret maps.
    keys: BTreeSet<Text>,
    /// Secrets of one character, each with the key that it stands under.
    characters: BTreeSet<(Text, Text)>,
    /// The clear inputs that happen to hold a secret's text, and those of `keys` and `characters` that one has.
    clear: Option<Box<SecretMatcher>>,
}

impl SecretMatcher {
    pub fn sharing(shared: Arc<Self>) -> Self {
        Self { shared: Some(shared), ..Self::default() }
    }

    /// Learns what is marked as secret in the members of an object.
    pub fn add(&mut self, shape: &Shape, property: &Property, scope: SecretScope) {
        for (name, member) in property.members() {
            self.add_member(shape, name, member, scope);
        }
    }

    /// The same for one member of an object of this shape.
    pub fn add_member(&mut self, shape: &Shape, name: &str, member: &Property, scope: SecretScope) {
        parts(shape.of_member(name).0, name, member, true, &mut |part| {
            let counts = match (scope, part) {
                (SecretScope::Own, _) => true,
                (SecretScope::Foreign, Part::Key(key)) => key.len() >= SHORTEST_WORD && !is_plain_name(key),
                (SecretScope::Foreign, Part::Scalar { text, .. }) => text.len() >= SHORTEST_WORD,
                (SecretScope::Stored, Part::Key(_)) => false,
                (SecretScope::Stored, Part::Scalar { text, .. }) => text.len() >= DISTINCTIVE,
            };
            if counts {
                self.add_part(part);
            }
        });
    }

    fn add_part(&mut self, part: Part<'_>) {
        match part {
            Part::Key(key) => {
                self.keys.insert(key.into());
                self.secrets.add_key(key, Haystack::Values);
            }
            Part::Scalar { key, text } if text.trim().len() == 1 => {
                self.characters.insert((key.into(), text.trim().into()));
            }
            Part::Scalar { text, .. } => self.secrets.add_secret(text, Haystack::Values),
        }
    }

    /// What the inputs have in the clear is no copy of a secret, wherever it is repeated. Comes after `add`.
    pub fn allow_clear(&mut self, shape: &Shape, inputs: &Property) {
        let mut clear = Self::default();
        if !self.is_empty() {
            parts(shape, "", inputs, false, &mut |part| {
                if self.matches(part) {
                    clear.add_part(part);
                    // A key that is too short to be looked for can still hold a secret.
                    if let Part::Key(key) = part {
                        clear.secrets.add_secret(key, Haystack::Values);
                    }
                }
            });
        }
        self.clear = Some(clear.into());
    }

    fn with_shared(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |matcher| matcher.shared.as_deref())
    }

    pub fn is_empty(&self) -> bool {
        self.with_shared().all(|it| it.secrets.is_empty() && it.keys.is_empty() && it.characters.is_empty())
    }

    /// Whether the text holds a secret, other than as a part of a clear input.
    pub fn is_in(&self, text: &str) -> bool {
        let found = find(&self.with_shared().map(|matcher| &matcher.secrets).collect::<Vec<_>>(), text);
        let Some(clear) = self.clear.as_ref().filter(|_| !found.is_empty()) else { return !found.is_empty() };
        let allowed = find(&[&clear.secrets], text);
        found.iter().any(|span| {
            let around = allowed.get(allowed.partition_point(|around| around.end < span.end));
            around.is_none_or(|around| around.start > span.start)
        })
    }

    fn is_listed(&self, part: Part<'_>) -> bool {
        self.with_shared().any(|matcher| match part {
            Part::Key(key) => matcher.keys.contains(&Text::from(key)),
            Part::Scalar { key, text } => {
                text.trim().len() == 1 && matcher.characters.contains(&(key.into(), text.trim().into()))
            }
        })
    }

    pub fn matches(&self, part: Part<'_>) -> bool {
        let (Part::Key(text) | Part::Scalar { text, .. }) = part;
        (self.is_listed(part) && !self.clear.as_ref().is_some_and(|clear| clear.is_listed(part)))
            || self.is_in(text)
    }

    /// Marks each copy of a secret, and tells whether there was one. A secret key makes its whole map secret.
    pub fn mark(&self, shape: &Shape, property: &mut Property) -> bool {
        self.mark_member(shape, "", property)
    }

    /// The same for what stands under a key.
    pub fn mark_member(&self, shape: &Shape, key: &str, property: &mut Property) -> bool {
        if self.is_empty() {
            return false;
        }
        let mut inside = false;
        let is_copy = match property {
            Property::String(text) => self.matches(Part::Scalar { key, text }),
            Property::Number(number) => self.matches(Part::Scalar { key, text: &number.to_string() }),
            Property::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    inside |= self.mark_member(shape.of_item(index), key, item);
                }
                false
            }
            Property::Object(members) => {
                let has_secret_key =
                    members.keys().any(|key| shape.of_member(key).1 && self.matches(Part::Key(key)));
                for (key, member) in members.iter_mut().filter(|_| !has_secret_key) {
                    inside |= self.mark_member(shape.of_member(key).0, key, member);
                }
                has_secret_key
            }
            _ => false,
        };
        *property = std::mem::take(property).secret_if(is_copy);
        is_copy || inside
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::tfbridge::mapping::convert::tests::property;
    use crate::tfbridge::mapping::tests::resource;

    /// Whether a resource with these inputs has a secret in its output `copy`.
    fn is_copy(inputs: &Json, scope: SecretScope, copy: &Json) -> bool {
        let shape =
            resource(&json!({"given": "dynamic", "open": "dynamic", "login single": {"username": "string"}}));
        let (shape, inputs, mut matcher) = (&shape.shape, property(inputs), SecretMatcher::default());
        matcher.add(shape, &inputs, scope);
        matcher.allow_clear(shape, &inputs);
        let mut outputs = property(&json!({ "copy": copy }));
        let found = matcher.mark(shape, &mut outputs);
        assert_eq!(found, outputs.has_secret());
        found
    }

    #[test]
    fn a_copy_of_a_secret_is_secret_and_a_chance_likeness_is_not() {
        let line = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC";
        let key = format!("-----BEGIN KEY-----\n{line}\n-----END KEY-----\n");
        let cases = [
            (json!("hunter2"), json!("db://postgres:hunter2@host"), true),
            (json!("hunter&2"), json!(r#"{"p":"hunter\u00262"}"#), true),
            (json!("cafe\u{301}s"), json!(["caf\u{e9}s"]), true),
            (json!("hunter2\n"), json!("Basic dTpodW50ZXIy"), true),
            (json!(key), json!(format!("  {line}")), true),
            (json!(key), json!(format!("ssh-rsa AAAA{line}BKcw")), false),
            (json!(key), json!("-----BEGIN KEY-----\nother\n-----END KEY-----\n"), false),
            (json!(4711), json!("pin=4711"), true),
            (json!("4711"), json!(4711), true),
            (json!(4711), json!(47110), false),
            (json!("tcp"), json!("tcp"), true),
            (json!("aws"), json!("arn:aws:s3"), false),
            (json!("true"), json!(r#"{"on":true}"#), false),
            (json!({"k": "1"}), json!({"k": "2"}), true),
            (json!({"ann@example.com": "x"}), json!("users: ann@example.com"), true),
            (json!({"password": "x"}), json!("passwordless"), false),
            (json!(1), json!(1), false),
        ];
        for (secret, copy, want) in cases {
            let inputs = json!({"given": {"secret": secret}});
            assert_eq!(is_copy(&inputs, SecretScope::Own, &copy), want, "{secret} in {copy}");
        }
    }

    #[test]
    fn one_character_is_a_copy_only_under_its_key() {
        let inputs = json!({"given": {"level": {"secret": 7}}});
        assert!(is_copy(&inputs, SecretScope::Own, &json!({"level": "7"})));
        assert!(!is_copy(&inputs, SecretScope::Own, &json!({"version": "7"})));
    }

    #[test]
    fn the_names_in_a_secret_block_are_the_schemas() {
        let inputs = json!({"login": {"secret": {"username": "ann"}}});
        assert!(!is_copy(&inputs, SecretScope::Own, &json!({"username": "a username"})));
    }

    #[test]
    fn a_clear_input_stays_clear_wherever_it_is_repeated() {
        let cases = [
            (json!("postgres"), json!("db://postgres:postgres@host"), false),
            (json!("postgres&co"), json!("postgres&co"), false),
            (json!("postgres&co"), json!(r#"{"arn":"db:postgres\u0026co"}"#), false),
            (json!("postgres&co"), json!("db://u:postgres@postgres&co"), true),
            (json!({"postgres": 1}), json!({"postgres": 2}), false),
        ];
        for (open, copy, want) in cases {
            let inputs = json!({"given": {"secret": "postgres"}, "open": open});
            assert_eq!(is_copy(&inputs, SecretScope::Own, &copy), want, "{open} in {copy}");
        }
    }

    #[test]
    fn a_faint_likeness_counts_only_near_its_source() {
        let inputs =
            json!({"given": {"secret": {"password": "tcp", "ann@example.com": "4711", "b": "hunter2"}}});
        let copies = ["hunter2", "4711", "ann@example.com", "tcp", "a password"];
        for (scope, found) in [(SecretScope::Stored, 1), (SecretScope::Foreign, 3), (SecretScope::Own, 5)] {
            let hits: Vec<_> =
                copies.into_iter().filter(|copy| is_copy(&inputs, scope, &json!(copy))).collect();
            assert_eq!(hits, copies[..found], "{scope:?}");
        }
    }
}
