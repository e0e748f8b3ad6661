//! Inputs for the engine's question whether a dependent must be deleted before a replacement.
//!
//! The engine asks with a Diff in which each top-level input that depends on the replaced resource is
//! wholly unknown. Terraform makes unknown only the values that will change. Taken at its word, the
//! question would destroy resources that Terraform leaves alone, and old SDKs fail on an unknown block.

use std::collections::BTreeSet;
use std::ops::Bound;

use crate::tfbridge::property::Property;

/// A shorter value is part of other text by chance. That destroys a dependent if the value changes.
const SHORTEST_CHANGING_PART: usize = 4;
/// If it stays, a dependent that changes after all is only replaced later.
const SHORTEST_STAYING_PART: usize = 2;

/// The values of the resources that are being replaced, as text.
#[derive(Default)]
pub struct Replaced {
    changing: BTreeSet<String>,
    staying: BTreeSet<String>,
}

impl Replaced {
    /// What is known of the successor will stay; the provider may choose all else anew.
    ///
    /// `chosen_id` is the old ID if the provider chooses it. It often repeats a name that stays, and nothing tells
    /// which of the two a dependent refers to. One that has just this value is taken to be attached to the object
    /// and to go with it, and one that has it in longer text to be merely named after it.
    pub fn add(&mut self, chosen_id: Option<&str>, old_outputs: &Property, successor: &Property) {
        let mut staying = BTreeSet::new();
        each_scalar(successor, &mut |text| _ = staying.insert(text));
        each_scalar(old_outputs, &mut |text| {
            if !staying.contains(&text) {
                self.changing.insert(text);
            }
        });
        self.changing.extend(chosen_id.map(str::to_owned));
        self.staying.extend(staying);
    }

    fn changes(&self, text: &str) -> bool {
        // `prod` is in `prod-db`, which stays all the same.
        let kept = parts_of(text, &self.staying, SHORTEST_CHANGING_PART);
        let counts = |part: &&str| !kept.iter().any(|kept| kept.contains(part));
        self.changing.contains(text)
            || parts_of(text, &self.changing, SHORTEST_CHANGING_PART).iter().any(counts)
    }

    fn is_traced(&self, text: &str) -> bool {
        self.changes(text)
            || self.staying.contains(text)
            || !parts_of(text, &self.staying, SHORTEST_STAYING_PART).is_empty()
    }

    /// Each unknown input as it was before, less the values that will change. Where nothing in it can be
    /// traced to a replaced resource, any string in it may change, or failing that all of it.
    pub fn narrow(&self, inputs: &Property, old_inputs: &Property) -> Property {
        let narrow = |(key, input): (&String, &Property)| {
            let old = old_inputs.get(key);
            let has = |test: &dyn Fn(&str) -> bool| old.any(&|part| part.as_str().is_some_and(test));
            let stays = |text: String| self.staying.contains(&text) && !self.changing.contains(&text);
            let narrowed = match input.plain() {
                Property::Unknown if has(&|text| self.is_traced(text)) => {
                    blur(old, &|text| self.changes(text))
                }
                Property::Unknown if has(&|_| true) => blur(old, &|_| true),
                // A flag cannot be traced, but neither does it attach one object to another.
                Property::Unknown if matches!(old.plain(), Property::Bool(_)) => old.clone(),
                Property::Unknown if text_of(old).is_some_and(stays) => old.clone(),
                _ => input.clone(),
            };
            (key.clone(), narrowed)
        };
        Property::object(inputs.members().iter().map(narrow))
    }
}

/// Those of `known` that are part of the text. They are looked up, since a run may replace thousands of resources.
fn parts_of<'a>(text: &str, known: &'a BTreeSet<String>, shortest: usize) -> BTreeSet<&'a str> {
    let mut parts = BTreeSet::new();
    for (start, _) in text.char_indices() {
        // Whatever `rest` starts with sorts before it, and is a head of all that sorts in between.
        let mut rest = &text[start..];
        while rest.len() >= shortest
            && let Some(before) = known.range::<str, _>((Bound::Unbounded, Bound::Included(rest))).next_back()
        {
            let shared = rest.chars().zip(before.chars()).take_while(|(ours, theirs)| ours == theirs);
            let is_head = rest.starts_with(before.as_str());
            rest = &rest[..shared.map(|(letter, _)| letter.len_utf8()).sum()];
            if is_head && rest.len() >= shortest {
                parts.insert(before.as_str());
                rest = &rest[..rest.char_indices().next_back().map_or(0, |(last, _)| last)];
            }
        }
    }
    parts
}

fn text_of(scalar: &Property) -> Option<String> {
    match scalar.plain() {
        Property::String(text) if !text.is_empty() => Some(text.clone()),
        Property::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

fn each_scalar(property: &Property, look: &mut impl FnMut(String)) {
    text_of(property).into_iter().for_each(&mut *look);
    for child in property.items().iter().chain(property.members().values()) {
        each_scalar(child, look);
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
        let (outputs, successor) =
            (json!({"name": "web", "port": 80}), json!({"name": "web", "port": 80, "id": "?"}));
        replaced.add(Some("sg-1234"), &property(&outputs), &property(&successor));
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
            let searched = known.iter().filter(|part| part.len() >= 3 && text.contains(*part));
            prop_assert_eq!(parts_of(&text, &known, 3), searched.map(String::as_str).collect::<BTreeSet<_>>());
        }
    }

    #[test]
    fn only_the_reference_in_a_block_is_unknown() {
        check(&json!([{"group": "arn:sg-1234", "zone": "a"}]), &json!([{"group": "?", "zone": "a"}]));
    }

    #[test]
    fn a_reference_to_what_stays_is_known() {
        for staying in [json!("web"), json!("web-logs"), json!(80), json!(true)] {
            check(&staying, &staying);
        }
    }

    #[test]
    fn an_id_that_repeats_a_name_changes_unless_it_is_part_of_another_name() {
        let (mut replaced, bucket) = (Replaced::default(), property(&json!({"bucket": "data"})));
        replaced.add(Some("data"), &bucket, &bucket);
        let old = property(&json!({"attached": "data", "named": "data-logs"}));
        let narrowed = replaced.narrow(&property(&json!({"attached": "?", "named": "?"})), &old);
        assert_eq!(narrowed, property(&json!({"attached": "?", "named": "data-logs"})));
    }

    #[test]
    fn a_changing_value_inside_one_that_stays_changes_nothing() {
        let mut replaced = Replaced::default();
        replaced.add(
            None,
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
