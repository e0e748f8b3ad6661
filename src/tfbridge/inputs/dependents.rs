//! Inputs for the engine's question whether a dependent must be deleted before a replacement.
//!
//! The engine asks with a Diff in which each top-level input that depends on the replaced resource is
//! wholly unknown. Terraform makes unknown only the values that will change. Taken at its word, the
//! question would destroy resources that Terraform leaves alone, and old SDKs fail on an unknown block.

use std::collections::BTreeSet;
use std::ops::Bound;

use crate::tfbridge::property::Property;

/// A shorter value is part of other text by chance.
const SHORTEST_PART: usize = 4;

/// The strings of the resources that are being replaced.
#[derive(Default)]
pub struct Replaced {
    changing: BTreeSet<String>,
    staying: BTreeSet<String>,
}

impl Replaced {
    /// What the new inputs repeat will stay; the provider may choose all else anew.
    pub fn add(&mut self, old_outputs: &Property, inputs: &Property) {
        let mut staying = BTreeSet::new();
        each_string(inputs, &mut |text| _ = staying.insert(text.to_owned()));
        each_string(old_outputs, &mut |text| {
            if !staying.contains(text) {
                self.changing.insert(text.to_owned());
            }
        });
        self.staying.extend(staying);
    }

    fn changes(&self, text: &str) -> bool {
        // `prod` is in `prod-db`, which stays all the same.
        let kept = parts_of(text, &self.staying);
        let counts = |part: &&str| !kept.iter().any(|kept| kept.contains(part));
        self.changing.contains(text) || parts_of(text, &self.changing).iter().any(counts)
    }

    /// Each unknown input as it was before, less the values that will change. Where nothing in it can be
    /// traced to a replaced resource, any string in it may change, or failing that all of it.
    pub fn narrow(&self, inputs: &Property, old_inputs: &Property) -> Property {
        let narrow = |(key, input): (&String, &Property)| {
            let old = old_inputs.get(key);
            let has = |test: &dyn Fn(&str) -> bool| old.any(&|part| part.as_str().is_some_and(test));
            let narrowed = match input.plain() {
                Property::Unknown if has(&|text| self.changes(text) || self.staying.contains(text)) => {
                    blur(old, &|text| self.changes(text))
                }
                Property::Unknown if has(&|_| true) => blur(old, &|_| true),
                _ => input.clone(),
            };
            (key.clone(), narrowed)
        };
        Property::object(inputs.members().iter().map(narrow))
    }
}

/// Those of `known` that are part of the text. They are looked up, since a run may replace thousands of resources.
fn parts_of<'a>(text: &str, known: &'a BTreeSet<String>) -> BTreeSet<&'a str> {
    let mut parts = BTreeSet::new();
    for (start, _) in text.char_indices() {
        // Whatever `rest` starts with sorts before it, and is a head of all that sorts in between.
        let mut rest = &text[start..];
        while rest.len() >= SHORTEST_PART
            && let Some(before) = known.range::<str, _>((Bound::Unbounded, Bound::Included(rest))).next_back()
        {
            let shared = rest.chars().zip(before.chars()).take_while(|(ours, theirs)| ours == theirs);
            let is_head = rest.starts_with(before.as_str());
            rest = &rest[..shared.map(|(letter, _)| letter.len_utf8()).sum()];
            if is_head && rest.len() >= SHORTEST_PART {
                parts.insert(before.as_str());
                rest = &rest[..rest.char_indices().next_back().map_or(0, |(last, _)| last)];
            }
        }
    }
    parts
}

fn each_string(property: &Property, look: &mut impl FnMut(&str)) {
    if let Some(text) = property.as_str().filter(|text| !text.is_empty()) {
        look(text);
    }
    for child in property.items().iter().chain(property.members().values()) {
        each_string(child, look);
    }
}

fn blur(property: &Property, changes: &impl Fn(&str) -> bool) -> Property {
    match property {
        Property::String(text) if changes(text) => Property::Unknown,
        Property::Secret(inner) => blur(inner, changes).secret(),
        Property::Array(items) => Property::Array(items.iter().map(|item| blur(item, changes)).collect()),
        Property::Object(members) => {
            Property::object(members.iter().map(|(key, member)| (key.clone(), blur(member, changes))))
        }
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::shim::value::strategies::seeded;
    use crate::tfbridge::convert::tests::property;

    #[track_caller]
    fn check(old: &Json, want: &Json) {
        let mut replaced = Replaced::default();
        replaced.add(&property(&json!({"id": "sg-1234", "name": "web"})), &property(&json!({"name": "web"})));
        let narrowed = replaced.narrow(&property(&json!({"input": "?"})), &property(&json!({"input": old})));
        assert_eq!(narrowed, property(&json!({"input": want})));
    }

    proptest! {
        #![proptest_config(seeded())]
        #[test]
        fn parts_are_found_as_a_plain_search_finds_them(
            text in prop::collection::vec(prop::sample::select(vec!['a', 'b', 'é']), 0..30),
            known in prop::collection::vec(prop::collection::vec(prop::sample::select(vec!['a', 'b', 'é']), 1..7), 0..40),
        ) {
            let (text, known): (String, BTreeSet<String>) =
                (text.into_iter().collect(), known.into_iter().map(String::from_iter).collect());
            let searched = known.iter().filter(|part| part.len() >= SHORTEST_PART && text.contains(*part));
            prop_assert_eq!(parts_of(&text, &known), searched.map(String::as_str).collect::<BTreeSet<_>>());
        }
    }

    #[test]
    fn only_the_reference_in_a_block_is_unknown() {
        check(&json!([{"group": "arn:sg-1234", "zone": "a"}]), &json!([{"group": "?", "zone": "a"}]));
    }

    #[test]
    fn a_reference_to_what_stays_is_known() {
        check(&json!("web"), &json!("web"));
    }

    #[test]
    fn a_changing_value_inside_one_that_stays_changes_nothing() {
        let mut replaced = Replaced::default();
        replaced.add(
            &property(&json!({"name": "prod-db", "env": "prod"})),
            &property(&json!({"name": "prod-db"})),
        );
        let old = property(&json!({"input": ["prod-db", "prod-db-logs", "prod-web"]}));
        let narrowed = replaced.narrow(&property(&json!({"input": "?"})), &old);
        assert_eq!(narrowed, property(&json!({"input": ["prod-db", "prod-db-logs", "?"]})));
    }

    #[test]
    fn an_input_that_cannot_be_traced_keeps_only_its_outline() {
        check(&json!([{"group": "other", "port": 1}]), &json!([{"group": "?", "port": 1}]));
        check(&json!(7), &json!("?"));
    }
}
