//! What a plan cannot know, taken out of a flat step before it becomes a program.
//!
//! Terraform leaves the output of a new `terraform_data` unknown, and so the result of a data source that it
//! puts off. Pulumi YAML has neither. So the preview gets a step with unknowns in those places, and the update
//! one with the values.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Value as Json, json};

use super::flat::{self, LATE};
use super::template::{self, Piece};
use crate::shim::tfconfig::escape;
use crate::shim::value::Step;

/// The one reference that a resolved step has beyond Terraform's.
pub(super) const UNKNOWN: &str = "${unknown}";

/// How many values may be defined by one another. It ends a circle.
const DEPTH: usize = 16;

/// The `terraform_data` of a step that the one before has not left as they are.
pub(super) fn changed(config: &Json, before: &Json) -> BTreeSet<String> {
    let old: HashMap<_, _> = flat::declarations(before).map(|it| (it.address, it.body)).collect();
    let late = flat::declarations(config).filter(|it| it.tf_name == LATE);
    late.filter(|it| old.get(&it.address) != Some(&it.body)).map(|it| it.address).collect()
}

pub(super) struct Resolver<'a> {
    bodies: HashMap<String, &'a Json>,
    unknown: &'a BTreeSet<String>,
}

impl<'a> Resolver<'a> {
    /// `unknown` has the addresses whose results are not there yet.
    pub(super) fn new(config: &'a Json, unknown: &'a BTreeSet<String>) -> Self {
        Self { bodies: flat::declarations(config).map(|it| (it.address, it.body)).collect(), unknown }
    }

    pub(super) fn resolve(&self, json: &Json) -> Json {
        self.walk(json, DEPTH)
    }

    /// That of a `terraform_data`.
    pub(super) fn input(&self, address: &str) -> Option<&'a Json> {
        let body = self.bodies.get(address).filter(|_| flat::split(address).1 == LATE)?;
        Some(&flat::each(body).first()?["input"])
    }

    fn walk(&self, json: &Json, depth: usize) -> Json {
        match json {
            Json::String(text) if text.contains("${") => {
                self.text(text, depth).unwrap_or_else(|| json.clone())
            }
            Json::Array(items) => items.iter().map(|item| self.walk(item, depth)).collect(),
            Json::Object(members) => {
                let mut resolved: Json =
                    members.iter().map(|(key, it)| (key, self.walk(it, depth))).collect();
                if let Some(unknown) = unknown_blocks(&resolved["dynamic"]) {
                    resolved.as_object_mut().map(|members| members.shift_remove("dynamic"));
                    for name in unknown {
                        resolved[name] = UNKNOWN.into();
                    }
                }
                resolved
            }
            _ => json.clone(),
        }
    }

    /// `None` if the template stays as it is.
    fn text(&self, text: &str, depth: usize) -> Option<Json> {
        let pieces = template::pieces(text)?;
        let value = |piece: &Piece| match piece {
            Piece::Reference(path) => self.reference(path, depth.checked_sub(1)?),
            Piece::Text(_) => None,
        };
        let mut values: Vec<_> = pieces.iter().map(value).collect();
        if values.len() == 1 || values.iter().all(Option::is_none) {
            return values.pop()?;
        }
        let mut joined = String::new();
        for (piece, value) in pieces.iter().zip(values) {
            let part = match (piece, value) {
                (_, Some(value)) if value == UNKNOWN => return Some(value),
                (_, Some(Json::String(text))) => text,
                (_, Some(value)) => value.to_string(),
                (Piece::Text(text), None) => escape(text),
                (Piece::Reference(path), None) => format!("${{{}}}", template::write_path(path)),
            };
            joined.push_str(&part);
        }
        Some(joined.into())
    }

    fn reference(&self, path: &[Step], depth: usize) -> Option<Json> {
        let (address, inside) = flat::target(path)?;
        let is_unknown = self.unknown.contains(&address);
        let given = match (self.input(&address), inside.split_first()) {
            (Some(_), _) if is_unknown => None,
            (Some(input), Some((first, rest))) if *first == "output".into() => Some(at(input, rest)?),
            // A data source's own arguments are known before it is read.
            (None, Some(_)) if is_unknown => at(self.bodies.get(&address)?, inside),
            _ => return None,
        };
        Some(given.map_or(UNKNOWN.into(), |given| self.walk(given, depth)))
    }
}

fn at<'a>(json: &'a Json, path: &[Step]) -> Option<&'a Json> {
    path.iter().try_fold(json, |json, step| match step {
        Step::Key(key) => json.get(&**key),
        Step::Index(index) => json.get(index),
    })
}

/// A `dynamic` block over a late, empty list adds no block, but makes all of its name unknown until the apply.
/// Gives the names that are unknown, if these are all such blocks.
fn unknown_blocks(dynamic: &Json) -> Option<Vec<String>> {
    let blocks = dynamic.as_object().filter(|blocks| !blocks.is_empty())?;
    let is_late = |block: &Json| block["for_each"] == UNKNOWN || block["for_each"] == json!([]);
    let unknown = blocks.iter().filter(|(_, block)| block["for_each"] == UNKNOWN);
    blocks.values().all(is_late).then(|| unknown.map(|(name, _)| name.clone()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_late_value_is_unknown_first_and_then_its_input() {
        let config = json!({
            "resource": { "terraform_data": {
                "t": { "input": [["${zoo_pen.a.id}"], 7, []] }, "circle": { "input": "${terraform_data.circle.output}" },
            } },
            "data": { "zoo_map": { "m": { "key": "k" } } },
        });
        let unknown = changed(&config, &Json::Null).into_iter().chain(["data.zoo_map.m".into()]).collect();
        let none = BTreeSet::new();
        let blocks =
            json!({ "gate": [{}], "dynamic": { "gate": { "for_each": "${terraform_data.t.output[2]}" } } });
        for (given, early, known) in [
            (json!("${terraform_data.t.output[0]}"), json!(UNKNOWN), json!(["${zoo_pen.a.id}"])),
            (
                json!("$${a} ${terraform_data.t.output[1]} ${b.c[\"d e\"]}"),
                json!(UNKNOWN),
                json!("$${a} 7 ${b.c[\"d e\"]}"),
            ),
            (json!("${data.zoo_map.m.key}"), json!("k"), json!("${data.zoo_map.m.key}")),
            (json!("${data.zoo_map.m.id}"), json!(UNKNOWN), json!("${data.zoo_map.m.id}")),
            (
                json!("${terraform_data.circle.output}"),
                json!(UNKNOWN),
                json!("${terraform_data.circle.output}"),
            ),
            (blocks, json!({ "gate": UNKNOWN }), json!({ "gate": [{}] })),
        ] {
            assert_eq!(
                [&unknown, &none].map(|it| Resolver::new(&config, it).resolve(&given)),
                [early, known]
            );
        }
        assert_eq!(changed(&config, &config), none);
    }
}
