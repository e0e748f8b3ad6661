//! What one stack goes through, in the form that is drawn, played, shrunk and kept.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::program::{Field, Key, Kind, Package, Part, Program, Resource, Slot, program_of, word};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Action {
    Add(Kind, Package),
    Remove,
    Name(Option<String>),
    /// No parts unset the input.
    Set(Slot, Vec<Part>),
    /// Marks the input as secret, or takes the mark off.
    Secret(Slot),
    Alias,
    ReplaceOnChanges(Option<String>),
    ReplacementTrigger(u32),
    ReplaceWith(Option<Key>),
    DeletedWith(Option<Key>),
    DeleteBeforeReplace(Option<bool>),
    DependsOn(Option<Key>),
    /// `--replace`, or `--target-replace` in a targeted round.
    Replace,
    /// Changes an input in the store, or with None removes the object.
    Drift(Option<Slot>),
    /// A fault word of the fixture. It strikes once.
    Fault(String),
}

impl Action {
    /// The name under which it is counted.
    pub fn feature(&self) -> String {
        match serde_json::to_value(self).unwrap() {
            serde_json::Value::Object(tagged) => tagged.keys().next().unwrap().clone(),
            _ => word(self),
        }
    }

    /// Makes the edit, if this is one. `current` gives an output's value in the store.
    pub fn edit(&self, program: &mut Program, key: Key, current: impl Fn(Key, Field) -> Option<String>) {
        match (self, program.0.get_mut(&key)) {
            (Self::Add(kind, package), None) => drop(program.0.insert(key, Resource::new(*kind, *package))),
            (Self::Remove, _) => drop(program.0.remove(&key)),
            (_, None) | (Self::Add(..) | Self::Replace | Self::Drift(_) | Self::Fault(_), _) => {}
            (Self::Name(name), Some(resource)) => resource.name.clone_from(name),
            (Self::Set(slot, parts), Some(resource)) => {
                let settle = |part: &Part| match part {
                    Part::Copy(of, field) => {
                        Part::Word(current(*of, *field).unwrap_or_else(|| "none".into()))
                    }
                    Part::Word(_) | Part::Ref(..) => part.clone(),
                };
                resource.inputs.insert(*slot, parts.iter().map(settle).collect());
            }
            (Self::Secret(slot), Some(resource)) => resource.secrets = &resource.secrets ^ &[*slot].into(),
            (Self::Alias, Some(resource)) => resource.renames += 1,
            (Self::ReplaceOnChanges(path), Some(resource)) => resource.replace_on_changes.clone_from(path),
            (Self::ReplacementTrigger(value), Some(resource)) => resource.trigger = Some(*value),
            (Self::ReplaceWith(other), Some(resource)) => resource.replace_with = *other,
            (Self::DeletedWith(other), Some(resource)) => resource.deleted_with = *other,
            (Self::DeleteBeforeReplace(first), Some(resource)) => resource.delete_before_replace = *first,
            (Self::DependsOn(other), Some(resource)) => resource.depends_on = *other,
        }
        program.tidy();
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Command {
    Up,
    /// An `up` that is not run again after an injected failure, so the next round meets what it left.
    UpOnce,
    UpRefresh,
    /// `refresh`, then `up`.
    Refresh,
    /// `up --target-replace`, then a whole `up`.
    TargetReplace,
    /// Moves to the second release of the provider, then `up`.
    Upgrade,
    Destroy,
}

/// One step of each program that it has actions for, carried out by the same runs of `pulumi`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Round {
    pub command: Command,
    pub actions: Vec<(Key, Action)>,
}

impl Round {
    pub fn steps(&self) -> usize {
        self.actions.iter().map(|(key, _)| program_of(*key)).collect::<BTreeSet<_>>().len().max(1)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// For a kept case, what it once showed.
    pub about: String,
    pub rounds: Vec<Round>,
}

/// JSON with one action on a line.
impl fmt::Display for Case {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let round = |round: &Round| {
            let line = |action| format!("\n      {}", serde_json::to_string(action).unwrap());
            let actions: Vec<_> = round.actions.iter().map(line).collect();
            format!(
                "    {{\"command\": \"{}\", \"actions\": [{}\n    ]}}",
                word(round.command),
                actions.join(",")
            )
        };
        let rounds: Vec<_> = self.rounds.iter().map(round).collect();
        let about = serde_json::json!(self.about);
        writeln!(out, "{{\n  \"about\": {about},\n  \"rounds\": [\n{}\n  ]\n}}", rounds.join(",\n"))
    }
}
