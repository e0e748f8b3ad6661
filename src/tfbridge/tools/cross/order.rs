//! The order of applies between a resource and one that it depends on.

use std::collections::{BTreeSet, HashMap};

/// A resource's address, and what was done to it.
pub type Apply = (String, String);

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
    let seen: HashMap<_, _> = pulumi.iter().enumerate().rev().map(|(at, apply)| (apply, at)).collect();
    let mut shared = HashMap::<&str, Vec<_>>::new();
    for (at, apply) in terraform.iter().enumerate() {
        shared.entry(&apply.0).or_default().extend(seen.get(apply).map(|&seen| (apply, at, seen)));
    }
    let of = |address: &str| shared.get(address).cloned().unwrap_or_default();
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

    use super::super::flat::Graph;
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
            let found = inversions(&Graph::of(&config).dependencies(), &expected, &deletes(pulumi));
            found.iter().map(|it| format!("{} {}", it.dependent.0, it.parent.0)).collect::<Vec<_>>()
        };
        assert_eq!(inverted("cbad"), [""; 0]);
        assert_eq!(inverted("abcd"), ["zoo_pen.b zoo_pen.a", "zoo_pen.c zoo_pen.b"]);
        assert_eq!(inverted("ac"), [""; 0]);
    }
}
