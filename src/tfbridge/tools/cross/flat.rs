//! Reading a flat step: Terraform JSON with one provider and no expressions but references.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;

use super::template::{self, Piece};
use crate::shim::schema::Kind;
use crate::shim::value::{Path, Step};

/// Terraform's own resource, whose output is its input. It stands for a value that no plan can know.
pub(super) const LATE: &str = "terraform_data";

/// The top-level blocks that declare something, and what an address of that kind starts with.
pub(super) const DECLARATIONS: [(&str, Kind, &str); 4] = [
    ("resource", Kind::Resource, ""),
    ("data", Kind::DataSource, "data."),
    ("ephemeral", Kind::Ephemeral, "ephemeral."),
    ("action", Kind::Action, "action."),
];

pub(super) struct Declaration<'a> {
    pub kind: Kind,
    pub tf_name: &'a str,
    pub address: String,
    pub body: &'a Json,
}

/// Wherever Terraform's JSON has a block, it may have a list of them.
pub(super) fn each(json: &Json) -> &[Json] {
    match json {
        Json::Array(items) => items,
        Json::Null => &[],
        one => std::slice::from_ref(one),
    }
}

/// Adds to a list that may not be there yet.
pub(super) fn push(list: &mut Json, item: impl Into<Json>) {
    match list {
        Json::Array(items) => items.push(item.into()),
        other => *other = vec![item.into()].into(),
    }
}

pub(super) fn labelled(json: &Json) -> impl Iterator<Item = (&String, &Json)> {
    each(json).iter().filter_map(Json::as_object).flatten().filter(|(label, _)| *label != "//")
}

/// What a body has under a name, in all the parts that it may be written in.
pub(super) fn members<'a>(body: &'a Json, name: &'a str) -> impl Iterator<Item = &'a Json> {
    each(body).iter().flat_map(move |part| each(&part[name]))
}

/// The entries of a rule in a resource's `lifecycle` block.
pub(super) fn rule<'a>(body: &'a Json, name: &'a str) -> impl Iterator<Item = &'a Json> {
    members(body, "lifecycle").flat_map(move |lifecycle| each(&lifecycle[name]))
}

/// A reference where Terraform wants one without `${}`, which some generators add all the same.
pub(super) fn bare(reference: &Json) -> &str {
    reference.as_str().unwrap_or_default().trim_start_matches("${").trim_end_matches('}')
}

pub(super) fn declarations(config: &Json) -> impl Iterator<Item = Declaration<'_>> {
    DECLARATIONS.into_iter().flat_map(move |(block, kind, prefix)| {
        labelled(&config[block]).flat_map(move |(tf_name, named)| {
            labelled(named).map(move |(label, body)| Declaration {
                kind,
                tf_name,
                address: format!("{prefix}{tf_name}.{label}"),
                body,
            })
        })
    })
}

/// The kind and the type in an address such as `data.local_file.a`.
pub(super) fn split(address: &str) -> (Kind, &str) {
    let prefixed =
        DECLARATIONS.iter().rev().find_map(|(_, kind, it)| Some((*kind, address.strip_prefix(it)?)));
    let (kind, rest) = prefixed.unwrap_or((Kind::Resource, address));
    (kind, rest.split('.').next().unwrap_or(rest))
}

/// The address that a reference starts with, and the path inside it.
pub(super) fn target(path: &[Step]) -> Option<(String, &[Step])> {
    let is_first = |prefix: &&str| path.first() == Some(&prefix.trim_end_matches('.').into());
    let prefix = DECLARATIONS.into_iter().map(|(.., prefix)| prefix).find(is_first).unwrap_or_default();
    let [Step::Key(tf_name), Step::Key(label), inside @ ..] = &path[usize::from(!prefix.is_empty())..] else {
        return None;
    };
    Some((format!("{prefix}{tf_name}.{label}"), inside))
}

fn references(json: &Json) -> Vec<Path> {
    match json {
        Json::String(text) if text.contains("${") => {
            let reference = |piece| if let Piece::Reference(path) = piece { Some(path) } else { None };
            template::pieces(text).into_iter().flatten().filter_map(reference).collect()
        }
        Json::Array(items) => items.iter().flat_map(references).collect(),
        Json::Object(members) => members.values().flat_map(references).collect(),
        _ => Vec::new(),
    }
}

/// By address, what each declaration refers to or names in `depends_on`.
pub(super) struct Graph(BTreeMap<String, BTreeSet<String>>);

impl Graph {
    pub(super) fn of(config: &Json) -> Self {
        let direct = |Declaration { address, body, .. }| {
            let named = members(body, "depends_on").map(bare).filter_map(template::path);
            (address, named.chain(references(body)).filter_map(|path| Some(target(&path)?.0)).collect())
        };
        Self(declarations(config).map(direct).collect())
    }

    /// The provider's resources that something needs, directly or through what is no such resource.
    pub(super) fn parents(&self, address: &str) -> BTreeSet<&str> {
        let mut reached = self.reach([address], |it| !is_managed(it));
        reached.retain(|it| is_managed(it));
        reached
    }

    /// All that these need, at any distance.
    pub(super) fn ancestors<'a>(&self, addresses: impl IntoIterator<Item = &'a str>) -> BTreeSet<&str> {
        self.reach(addresses, |_| true)
    }

    fn reach<'a>(&self, from: impl IntoIterator<Item = &'a str>, passes: fn(&str) -> bool) -> BTreeSet<&str> {
        let (mut reached, mut pending) = (BTreeSet::new(), Vec::new());
        pending.extend(from.into_iter().filter_map(|address| self.0.get(address)).flatten());
        while let Some(address) = pending.pop() {
            if let Some(further) = self.0.get(address)
                && reached.insert(address.as_str())
                && passes(address)
            {
                pending.extend(further);
            }
        }
        reached
    }

    /// Each resource's address with that of a parent.
    pub(super) fn dependencies(&self) -> BTreeSet<(String, String)> {
        let pairs = |it: &String| {
            self.parents(it).into_iter().map(|parent| (it.clone(), parent.into())).collect::<Vec<_>>()
        };
        self.0.keys().filter(|address| is_managed(address)).flat_map(pairs).collect()
    }
}

/// Whether this is a resource of the provider under test.
pub(super) fn is_managed(address: &str) -> bool {
    matches!(split(address), (Kind::Resource, tf_name) if tf_name != LATE)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_dependency_passes_through_what_is_no_resource_even_in_a_circle() {
        let graph = Graph::of(&json!({
            "resource": {
                "zoo_pen": { "a": {}, "b": { "gate": [{ "to": "at ${data.zoo_map.m.id} $${zoo_pen.c.id}" }] }, "c": { "depends_on": ["zoo_pen.b"] } },
                "terraform_data": { "t": { "input": ["${zoo_pen.a.id}", "${data.zoo_map.m.id}"] } },
            },
            "data": { "zoo_map": { "m": { "key": "${terraform_data.t.output[0]}" } } },
        }));
        let pairs: Vec<_> =
            graph.dependencies().into_iter().map(|(it, parent)| format!("{it} {parent}")).collect();
        assert_eq!(pairs, ["zoo_pen.b zoo_pen.a", "zoo_pen.c zoo_pen.b"]);
        assert!(graph.ancestors(["zoo_pen.c"]).contains("zoo_pen.a"));
    }
}
