//! What must hold after a run, and the few exemptions. docs/model-test.md gives the reason for each.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::oracle::{self, Fate};
use crate::program::{Field, Key, Program, Resource, Slot, join, word};
use crate::pulumi::{Entry, Phase};
use crate::tally::Tally;
use crate::world::{Cause, Event, Object};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    /// After a success, a resource has no object.
    Lost,
    /// After a success, an object lacks the program's values.
    Untrue,
    /// After a success, the preview shows a change.
    Unsettled,
    /// An object is not in the stack, or has outlived its resource.
    Leaked,
    /// An object went that the preview did not name.
    Unannounced,
    /// An object was deleted that Terraform keeps.
    Needless,
    /// A run failed for no cause that the case set up, gave no advice, or kept failing.
    Stuck,
}

impl Rule {
    pub const ALL: [Self; 7] = [
        Self::Lost,
        Self::Untrue,
        Self::Unsettled,
        Self::Leaked,
        Self::Unannounced,
        Self::Needless,
        Self::Stuck,
    ];
}

#[derive(Clone, Debug)]
pub struct Violation {
    pub rule: Rule,
    pub key: Option<Key>,
    pub detail: String,
}

impl Violation {
    pub fn new(rule: Rule, key: Key, detail: impl Into<String>) -> Self {
        Self { rule, key: Some(key), detail: detail.into() }
    }
}

/// The store and the stack at one moment.
#[derive(Default)]
pub struct Snapshot {
    pub objects: Vec<Object>,
    pub entries: Vec<Entry>,
}

impl Snapshot {
    pub fn entry(&self, key: Key) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.key == key && !entry.superseded)
    }

    /// The object that the stack takes for the resource's present one.
    pub fn object(&self, key: Key) -> Option<&Object> {
        let entry = self.entry(key)?;
        self.objects.iter().find(|object| entry.finds(object))
    }

    fn current(&self) -> BTreeMap<Key, Object> {
        self.entries.iter().filter_map(|entry| Some((entry.key, self.object(entry.key)?.clone()))).collect()
    }

    pub fn strays(&self) -> impl Iterator<Item = &Object> {
        self.objects.iter().filter(|object| !self.entries.iter().any(|entry| entry.finds(object)))
    }
}

/// What the checks must remember from earlier runs.
#[derive(Default)]
pub struct History {
    /// The resources whose object was changed or removed behind the stack's back, until a refresh.
    pub drifted: BTreeSet<Key>,
    /// The resources of which an object has vanished with its parent, since the last success.
    pub vanished: BTreeSet<Key>,
    /// The serials of objects whose create failed half-way.
    pub tainted: BTreeSet<String>,
    /// Each program since the last success. The stack may hold a resource as any of them declared it.
    pub programs: Vec<Program>,
}

impl History {
    fn declarations(&self, key: Key) -> impl Iterator<Item = &Resource> {
        self.programs.iter().filter_map(move |program| program.0.get(&key))
    }
}

/// One run, with all that it is judged by.
pub struct Trial<'a> {
    /// What the run was to bring about: for a destroy, the program without its targets.
    pub program: &'a Program,
    /// The resources named by `--replace` or `--target-replace`.
    pub named: &'a BTreeSet<Key>,
    pub history: &'a History,
    pub before: &'a Snapshot,
    pub after: &'a Snapshot,
    pub preview: &'a Phase,
    /// The run had `--target-replace`.
    pub is_targeted: bool,
    pub events: &'a [(Key, Event)],
}

impl Trial<'_> {
    /// After a success, the resource exists with the program's values.
    pub fn fulfils(&self, key: Key, tally: &mut Tally) -> Option<Violation> {
        let resource = &self.program.0[&key];
        let violation = |rule, detail: String| Some(Violation::new(rule, key, detail));
        let mut sources = Slot::ALL.into_iter().flat_map(|slot| resource.references(slot)).chain([key]);
        let found = match self.after.object(key) {
            None => violation(Rule::Lost, "the run succeeded, and the object is not there".into()),
            Some(object) if resource.name.is_some() && resource.name != object.output(Field::Name) => {
                violation(Rule::Untrue, format!("its name is {:?}", object.output(Field::Name)))
            }
            Some(object) => Slot::ALL.into_iter().find_map(|slot| {
                let output = |of, field| self.after.object(of)?.output(field);
                let wanted = match resource.inputs.get(&slot) {
                    // A parent that is not there is reported by itself.
                    Some(parts) => Some(join(parts, output)?),
                    None => None,
                };
                let actual = object.input(slot);
                (actual != wanted).then(|| {
                    violation(Rule::Untrue, format!("{} is {actual:?}, not {wanted:?}", word(slot)))
                })?
            }),
        }?;
        let drifted = |key| self.history.drifted.contains(&key);
        if drifted(key) || (found.rule == Rule::Untrue && sources.any(drifted)) {
            tally.count("exemption", "unrefreshed-drift");
            return None;
        }
        Some(found)
    }

    /// Each object is in the stack. Once a whole run has succeeded, each is a resource's present one.
    pub fn leaks(&self, complete: bool, tally: &mut Tally) -> Vec<Violation> {
        let leak = |object: &Object, how| {
            Violation::new(Rule::Leaked, object.key, format!("{} {how}", object.address()))
        };
        let mut found = Vec::new();
        for object in self.after.strays() {
            if !complete && self.awaits_its_holder(object) {
                tally.count("exemption", "deleted-with-pending");
            } else {
                found.push(leak(object, "exists, and is not in the stack"));
            }
        }
        let wanted = |object: &Object| {
            self.program.0.contains_key(&object.key)
                && self.after.object(object.key).is_some_and(|present| present.serial() == object.serial())
        };
        if complete && found.is_empty() {
            found.extend(
                self.after
                    .objects
                    .iter()
                    .filter(|object| !wanted(object))
                    .map(|object| leak(object, "is left over")),
            );
        }
        found
    }

    /// The engine drops a `deletedWith` resource from the stack before it deletes the holder.
    fn awaits_its_holder(&self, object: &Object) -> bool {
        let mut holders = self.history.declarations(object.key).filter_map(|resource| resource.deleted_with);
        holders.any(|holder| {
            self.after.objects.iter().any(|other| other.key == holder && object.hangs_on(other))
        })
    }

    /// No object went that the preview did not name, and none was deleted that Terraform keeps.
    pub fn deletions(&self, tally: &mut Tally) -> Vec<Violation> {
        let (current, forced) = (self.before.current(), self.forced());
        let strict = oracle::plan(self.program, &current, &forced);
        let lenient = self.with_stored_declarations(&current, forced.clone());
        let vanished: BTreeSet<_> =
            self.ends().filter(|end| end.2 == Cause::Vanished).map(|end| end.0).collect();
        let after_vanishing = self.with_stored_declarations(&current, &forced | &vanished);
        let doomed = self.preview.doomed();
        let missing =
            self.before.entries.iter().map(|entry| entry.key).filter(|key| !current.contains_key(key));
        let remade: BTreeSet<_> = missing.filter(|key| doomed.contains(key)).collect();
        let after_remaking = self.with_stored_declarations(&current, &(&forced | &vanished) | &remade);

        let mut found = Vec::new();
        for (key, serial, cause) in self.ends() {
            let is_present = current.get(&key).is_some_and(|object| object.serial() == serial);
            let keeps = |plan: &BTreeMap<Key, Fate>| is_present && plan.get(&key) == Some(&Fate::Keep);
            let follows_vanished = cause != Cause::Vanished && keeps(&lenient) && !keeps(&after_vanishing);
            let remarked = cause == Cause::Vanished && self.preview.remarks.iter().any(|(on, _)| *on == key);
            let detail = format!("{serial} {}", word(cause));
            // What vanishes is lost to Terraform too. The delete that took it along is judged by itself.
            if cause != Cause::Vanished && keeps(&strict) {
                if keeps(&after_remaking) {
                    found.push(Violation::new(
                        Rule::Needless,
                        key,
                        format!("{detail}, which Terraform keeps"),
                    ));
                    continue;
                }
                let why = match () {
                    () if keeps(&after_vanishing) => "replaced-with-remade",
                    () if follows_vanished => "follows-vanished",
                    () => "stored-declaration",
                };
                tally.count("exemption", why);
            }
            if self.untargeted_losses().any(|lost| lost == key) {
                tally.count("exemption", "untargeted");
            } else if cause == Cause::Vanished && self.before.strays().any(|stray| stray.serial() == serial) {
                tally.count("exemption", "deleted-with-pending");
            } else if !doomed.contains(&key) && !remarked && !follows_vanished {
                found.push(Violation::new(
                    Rule::Unannounced,
                    key,
                    format!("{detail}, and the preview did not name it"),
                ));
            }
        }
        found
    }

    /// What vanished with a target, while the engine made no call about it.
    pub fn untargeted_losses(&self) -> impl Iterator<Item = Key> {
        let is_unseen = |key: Key| {
            self.is_targeted
                && !self.preview.steps.iter().chain(&self.preview.remarks).any(|(on, _)| *on == key)
        };
        self.ends().filter(move |end| end.2 == Cause::Vanished && is_unseen(end.0)).map(|end| end.0)
    }

    fn ends(&self) -> impl Iterator<Item = (Key, &str, Cause)> {
        self.events.iter().filter_map(|(key, event)| match event {
            Event::Ended { serial, cause, .. } => Some((*key, serial.as_str(), *cause)),
            Event::Began { .. } | Event::Failed { .. } => None,
        })
    }

    /// The resources that are replaced whatever their inputs say.
    fn forced(&self) -> BTreeSet<Key> {
        let is_forced = |key: Key, resource: &Resource| {
            let unfinished = |entry: &Entry| {
                entry.awaits_replacement
                    || entry.trigger.zip(resource.trigger).is_some_and(|(old, new)| old != new)
            };
            self.named.contains(&key)
                || self.before.entry(key).is_some_and(unfinished)
                || self
                    .before
                    .object(key)
                    .is_some_and(|object| self.history.tainted.contains(object.serial()))
        };
        self.program
            .0
            .iter()
            .filter(|(key, resource)| is_forced(**key, resource))
            .map(|(key, _)| *key)
            .collect()
    }

    /// The plan if a dependent also goes for a reference or option that the edit takes away. The engine
    /// picks dependents before it has seen their new declarations.
    fn with_stored_declarations(
        &self,
        current: &BTreeMap<Key, Object>,
        mut forced: BTreeSet<Key>,
    ) -> BTreeMap<Key, Fate> {
        let ties = |resource: &Resource| -> BTreeSet<(Option<Slot>, Key)> {
            let slots = Slot::ALL.into_iter().filter(|slot| resource.is_replaced_by(*slot));
            let references = slots.flat_map(|slot| resource.references(slot).map(move |to| (Some(slot), to)));
            let leaders = resource.replace_with.iter().chain(&resource.deleted_with);
            references.chain(leaders.map(|leader| (None, *leader))).collect()
        };
        let mut plan = oracle::plan(self.program, current, &forced);
        for (key, resource) in &self.program.0 {
            let mut dropped = self.history.declarations(*key).flat_map(|old| &ties(old) - &ties(resource));
            if dropped.any(|(_, to)| plan.get(&to) == Some(&Fate::Replace)) {
                forced.insert(*key);
                plan = oracle::plan(self.program, current, &forced);
            }
        }
        plan
    }
}
