//! The order of applies between a resource and one that it depends on.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::program::labelled;
use super::template::{self, Piece};
use crate::shim::value::Step;

/// A resource's address, and what was done to it.
pub type Apply = (String, String);

/// Each dependent's address with that of a resource which it refers to, or names in `depends_on`.
pub(super) fn dependencies(config: &Json) -> BTreeSet<(String, String)> {
    let mut pairs = BTreeSet::new();
    for (tf_name, named) in labelled(&config["resource"]) {
        for (label, body) in labelled(named) {
            let named = body["depends_on"].as_array().into_iter().flatten().filter_map(Json::as_str);
            let paths = named.filter_map(template::path).chain(references(body));
            pairs.extend(paths.filter_map(|path| match path.as_slice() {
                [Step::Key(kind), Step::Key(name), ..] => {
                    Some((format!("{tf_name}.{label}"), format!("{kind}.{name}")))
                }
                _ => None,
            }));
        }
    }
    pairs
}

fn references(json: &Json) -> Vec<Vec<Step>> {
    match json {
        Json::String(text) => {
            let reference = |piece| if let Piece::Reference(path) = piece { Some(path) } else { None };
            template::pieces(text).into_iter().flatten().filter_map(reference).collect()
        }
        Json::Array(items) => items.iter().flat_map(references).collect(),
        Json::Object(members) => members.values().flat_map(references).collect(),
        _ => Vec::new(),
    }
}

/// Two applies that both tools made, in opposite orders.
#[derive(Debug, PartialEq)]
pub(super) struct Inversion<'a> {
    pub dependent: &'a Apply,
    pub parent: &'a Apply,
    /// Whether it is Pulumi that took the dependent's second.
    pub is_late: bool,
}

pub(super) fn inversions<'a>(
    dependencies: &BTreeSet<(String, String)>,
    terraform: &'a [Apply],
    pulumi: &[Apply],
) -> Vec<Inversion<'a>> {
    let of = |address: &str| -> Vec<_> {
        let applies = terraform.iter().enumerate().filter(|(_, apply)| apply.0 == address);
        applies
            .filter_map(|(at, apply)| Some((apply, at, pulumi.iter().position(|it| it == apply)?)))
            .collect()
    };
    let mut found = Vec::new();
    for (dependents, parents) in dependencies.iter().map(|(dependent, parent)| (of(dependent), of(parent))) {
        for &(dependent, expected, seen) in &dependents {
            let inverted = parents.iter().filter(|parent| (expected > parent.1) != (seen > parent.2));
            found.extend(inverted.map(|&(parent, _, at)| Inversion {
                dependent,
                parent,
                is_late: seen > at,
            }));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_order_between_dependent_resources_counts() {
        let config = json!({"resource": {"zoo_pen": {
            "a": {}, "b": {"gate": [{"to": "at ${zoo_pen.a.id}"}]}, "c": {"depends_on": ["zoo_pen.b"]}, "d": {},
        }}});
        let deletes = |names: &str| -> Vec<Apply> {
            names.chars().map(|name| (format!("zoo_pen.{name}"), "delete".to_owned())).collect()
        };
        let inverted = |pulumi| {
            let expected = deletes("dcba");
            let found = inversions(&dependencies(&config), &expected, &deletes(pulumi));
            found.iter().map(|it| format!("{} {}", it.dependent.0, it.parent.0)).collect::<Vec<_>>()
        };
        assert_eq!(inverted("cbad"), [""; 0]);
        assert_eq!(inverted("abcd"), ["zoo_pen.b zoo_pen.a", "zoo_pen.c zoo_pen.b"]);
        assert_eq!(inverted("ac"), [""; 0]);
    }
}
