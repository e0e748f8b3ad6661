//! The objects that must outlive this run's deletes.
//!
//! Under `--replace`, `replacementTrigger`, `replaceWith` and `deletedWith` the engine does not ask for the
//! order, and creates first. Where the create overwrites, the old and the new resource are one object, and the
//! delete that follows would remove it.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::notes::{Notes, digest};
use super::recipes::Place;
use crate::shim::provider::Instance;
use crate::tfbridge::pulumi::property::urn;

/// An object, as one entry of the stack stands for it.
pub(super) struct StackEntry<'a> {
    pub urn: &'a str,
    pub id: &'a str,
    pub instance: &'a Instance,
    pub incarnation: Option<&'a str>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Claim {
    incarnation: u64,
    identity: Option<u64>,
    name: u64,
}

/// Twins are entries of a stack with the same ID or identity.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Twins {
    None,
    NamedOtherwise,
    Alike,
}

#[derive(Default)]
pub(super) struct Survivors {
    claims: HashMap<u64, Claim>,
    /// The incarnation of each object that this run has created, and where its recipe is.
    created: HashMap<u64, (u64, Place)>,
}

impl StackEntry<'_> {
    fn claim(&self) -> Claim {
        let Instance { state, identity, .. } = self.instance;
        let identity = identity.children().any(|member| !member.is_null()).then(|| digest(identity));
        Claim { incarnation: digest(self.incarnation), identity, name: digest(state.get("name").as_str()) }
    }

    fn by_urn(&self) -> u64 {
        digest((self.urn, self.id))
    }

    /// Weak evidence by itself: an ID may be unique only within a region or a bucket.
    fn by_type(&self) -> u64 {
        digest((urn::token(self.urn), self.id))
    }

    fn by_identity(&self) -> Option<u64> {
        Some(digest((urn::token(self.urn), self.claim().identity?)))
    }
}

impl Claim {
    /// Whether the two are different entries for what may be one object. Identities outweigh IDs.
    fn is_twin_of(self, other: Self) -> bool {
        self.incarnation != other.incarnation
            && self.identity.zip(other.identity).is_none_or(|(ours, theirs)| ours == theirs)
    }
}

impl Survivors {
    /// The program has this resource. Its predecessor may still be in the stack, if a run stopped early.
    pub(super) fn add_existing(&mut self, entry: &StackEntry<'_>) {
        self.claims
            .extend([entry.by_urn()].into_iter().chain(entry.by_identity()).map(|key| (key, entry.claim())));
    }

    /// `replaces` if it is known to have a predecessor, which an alias may have put under another URN.
    pub(super) fn add_created(&mut self, entry: &StackEntry<'_>, replaces: bool, notes: &mut Notes) {
        self.add_existing(entry);
        self.claims.extend(replaces.then(|| (entry.by_type(), entry.claim())));
        // After an upgrade of the package, the old object is deleted by the old package's process.
        notes.put(entry.by_urn(), serde_json::json!(entry.claim()).to_string());
    }

    pub(super) fn add_recipe(&mut self, entry: &StackEntry<'_>, place: Place) {
        self.created.extend(
            [digest(entry.urn), entry.by_type()].map(|key| (key, (digest(entry.incarnation), place))),
        );
    }

    /// The entries that the stack keeps, and whose object a delete of this one's might take.
    pub(super) fn twins(&self, old: &StackEntry<'_>, notes: &Notes) -> Twins {
        let (own, keys) = (old.claim(), [old.by_urn(), old.by_type()].into_iter().chain(old.by_identity()));
        let of_other_process = notes.get(old.by_urn()).and_then(|text| serde_json::from_str(&text).ok());
        let claims = keys.filter_map(|key| self.claims.get(&key).copied()).chain(of_other_process);
        let likeness = |twin: Claim| if twin.name == own.name { Twins::Alike } else { Twins::NamedOtherwise };
        claims.filter(|claim| claim.is_twin_of(own)).map(likeness).max().unwrap_or(Twins::None)
    }

    /// The recipe of what this run has created in the entry's place.
    pub(super) fn successor(&self, old: &StackEntry<'_>) -> Option<Place> {
        let mut found = [digest(old.urn), old.by_type()].into_iter().filter_map(|key| self.created.get(&key));
        let (_, place) = found.find(|(incarnation, _)| *incarnation != digest(old.incarnation))?;
        Some(*place)
    }

    /// The entry's object has been deleted.
    pub(super) fn remove(&mut self, entry: &StackEntry<'_>) {
        for key in [entry.by_urn(), entry.by_type()].into_iter().chain(entry.by_identity()) {
            self.claims.remove(&key);
        }
        for key in [digest(entry.urn), entry.by_type()] {
            if self
                .created
                .get(&key)
                .is_some_and(|(incarnation, _)| *incarnation == digest(entry.incarnation))
            {
                self.created.remove(&key);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shim::value::Value;

    /// In an upgrade of the plugin, the old release reads the new one's note. Other digits would have it delete a twin.
    #[test]
    #[cfg(all(target_pointer_width = "64", target_endian = "little"))]
    fn a_note_is_the_same_in_every_release() {
        let identity = Value::map([("port".into(), 443.into()), ("zone".into(), "a".into())]);
        let instance =
            Instance { identity, state: Value::map([("name".into(), "pen".into())]), ..Instance::default() };
        let entry = StackEntry {
            urn: "urn:pulumi:dev::zoo::zoo:index/pen:Pen::pen",
            id: "1",
            instance: &instance,
            incarnation: Some("a"),
        };
        assert_eq!(
            format!("{} {}", entry.by_urn(), serde_json::json!(entry.claim())),
            r#"10364575109907222904 {"incarnation":9263968507118638105,"identity":9982849940675635912,"name":14055260452681029680}"#
        );
    }

    #[test]
    fn a_twin_is_another_entry_with_the_same_id_or_identity() {
        let instance = |region: &str| {
            let region = if region.is_empty() { Value::Null } else { region.into() };
            Instance { identity: Value::map([("region".into(), region)]), ..Instance::default() }
        };
        let urn = |name: &str| format!("urn:pulumi:dev::zoo::zoo:index/pen:Pen::{name}");
        // The new resource is `a`, with the ID `1`, in the region `east`.
        for (name, id, region, incarnation, replaces, is_twin) in [
            ("a", "1", "", Some("old"), false, true),
            ("a", "1", "", None, false, true),
            ("a", "1", "east", Some("new"), true, false),
            ("a", "2", "", Some("old"), true, false),
            ("a", "1", "west", Some("old"), true, false),
            ("b", "2", "east", Some("old"), false, true),
            ("b", "1", "", Some("old"), true, true),
            ("b", "1", "", Some("old"), false, false),
        ] {
            let (mut survivors, mut notes) = (Survivors::default(), Notes::default());
            let new =
                StackEntry { urn: &urn("a"), id: "1", instance: &instance("east"), incarnation: Some("new") };
            survivors.add_created(&new, replaces, &mut notes);
            let old = StackEntry { urn: &urn(name), id, instance: &instance(region), incarnation };
            assert_eq!(
                survivors.twins(&old, &notes) != Twins::None,
                is_twin,
                "{name} {id} {region} {replaces}"
            );
        }
    }
}
