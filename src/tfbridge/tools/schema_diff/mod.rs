//! What changes for a program when one Pulumi schema takes the place of another.

mod document;

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::fmt;

pub use document::PackageSchema;
use document::{Member, Members, Use};
use serde::Serialize;

use crate::tfbridge::mapping::inflect::singular;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    /// A program that uses it may stop compiling or running.
    Breaking,
    /// Programs go on working, but their authors should know.
    Notice,
    Addition,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Change {
    pub effect: Effect,
    pub token: String,
    /// Empty for the resource or function as a whole.
    pub path: String,
    pub what: String,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let gap = if self.path.is_empty() { "" } else { " " };
        write!(f, "{}{gap}{}: {}", self.token, self.path, self.what)
    }
}

/// The changes, by effect and then by token. A type that occurs several times in a resource is reported once.
pub fn compare(old: &PackageSchema, new: &PackageSchema) -> Vec<Change> {
    let mut walk = Walk { old, new, token: String::new(), changes: Vec::new() };
    walk.token = format!("pulumi:providers:{}", old.name);
    if old.name != new.name {
        walk.report(Effect::Breaking, "", format!("the package is now called {}", new.name));
    }
    walk.properties(old.provider.members(), new.provider.members());

    let successor = |token: &str| {
        let mut resources = new.resources.iter();
        let found = resources.find(|(_, new)| new.aliases.iter().any(|alias| alias.token() == Some(token)));
        found.map(|(token, _)| token.as_str())
    };
    walk.tokens(&old.resources, &new.resources, successor, |walk, old, new| {
        walk.deprecation("", old.deprecation_message.as_deref(), new.deprecation_message.as_deref());
        walk.properties(old.members(), new.members());
    });
    walk.tokens(
        &old.functions,
        &new.functions,
        |_| None,
        |walk, old, new| {
            walk.deprecation("", old.deprecation_message.as_deref(), new.deprecation_message.as_deref());
            if !new.multi_argument_inputs.starts_with(&old.multi_argument_inputs) {
                let order = new.multi_argument_inputs.join(", ");
                walk.report(Effect::Breaking, "", format!("its arguments are now ({order})"));
            }
            walk.properties(old.members(), new.members());
        },
    );
    walk.changes.sort();
    walk.changes
}

struct Walk<'a> {
    old: &'a PackageSchema,
    new: &'a PackageSchema,
    token: String,
    changes: Vec<Change>,
}

impl<'a> Walk<'a> {
    fn report(&mut self, effect: Effect, path: &str, what: impl Into<String>) {
        self.changes.push(Change {
            effect,
            token: self.token.clone(),
            path: path.to_owned(),
            what: what.into(),
        });
    }

    fn tokens<T>(
        &mut self,
        old: &'a BTreeMap<String, T>,
        new: &'a BTreeMap<String, T>,
        successor: impl Fn(&str) -> Option<&'a str>,
        compare: impl Fn(&mut Self, &'a T, &'a T),
    ) {
        // The package's name is left out, so that a new one is a single change.
        let local = |token: &'a str| match token.strip_prefix("pulumi:providers:") {
            Some(method) => method.split_once('/').map_or(token, |(_, name)| name),
            None => token.split_once(':').map_or(token, |(_, rest)| rest),
        };
        let mut unmatched: BTreeMap<_, _> = new.iter().map(|entry| (local(entry.0), entry)).collect();
        for (token, before) in old {
            self.token.clone_from(token);
            if let Some((_, after)) = unmatched.remove(local(token)) {
                compare(self, before, after);
            } else if let Some(renamed) = successor(token) {
                let what = format!("renamed to {renamed}; existing resources are kept");
                self.report(Effect::Breaking, "", what);
                compare(self, before, &new[renamed]);
            } else {
                self.report(Effect::Breaking, "", "removed");
            }
        }
        for (token, _) in unmatched.into_values() {
            self.token.clone_from(token);
            self.report(Effect::Addition, "", "added");
        }
    }

    /// Breadth first, so that a shared type is reported under its shortest path.
    fn properties(&mut self, old: Members<'a>, new: Members<'a>) {
        let (mut queue, mut seen) = (VecDeque::from([(String::new(), old, new)]), HashSet::new());
        while let Some((parent, old, new)) = queue.pop_front() {
            for (path, before, after) in self.pair_up(&parent, old, new) {
                let (Some((was, _)), Some((is, steps))) = (before.property.object(), after.property.object())
                else {
                    continue;
                };
                let is_first = seen.insert((was, is, before.input == Use::Never));
                if let (true, Some(was_type), Some(is_type)) =
                    (is_first, self.old.types.get(was), self.new.types.get(is))
                {
                    let [was, is] = [was, is].map(|token| token.rsplit(':').next().unwrap_or(token));
                    if was != is {
                        self.report(Effect::Breaking, &path, format!("its type {was} is now called {is}"));
                    }
                    let members = (was_type.members_within(before), is_type.members_within(before));
                    queue.push_back((format!("{path}{steps}."), members.0, members.1));
                }
            }
        }
    }

    /// Reports on the members of one object, and returns those that both schemas have.
    fn pair_up(
        &mut self,
        parent: &str,
        old: Members<'a>,
        mut new: Members<'a>,
    ) -> Vec<(String, Member<'a>, Member<'a>)> {
        let (kept, lost): (Vec<_>, Vec<_>) = old.into_iter().partition(|(name, _)| new.contains_key(name));
        let mut pairs = Vec::new();
        for (name, before) in kept.into_iter().chain(lost) {
            let path = format!("{parent}{name}");
            // A block that may now occur more often, or less, changes its number.
            let renumbered = || new.keys().find(|other| singular(other) == singular(name)).copied();
            let new_name = if new.contains_key(name) { Some(name) } else { renumbered() };
            match new_name.and_then(|name| new.remove_entry(name)) {
                Some((new_name, after)) => {
                    self.member(&path, (new_name != name).then_some(new_name), before, after);
                    pairs.push((path, before, after));
                }
                None => self.report(Effect::Breaking, &path, "removed"),
            }
        }
        for (name, added) in new {
            match added.input {
                Use::Required => {
                    self.report(Effect::Breaking, &format!("{parent}{name}"), "added, and required");
                }
                _ => self.report(Effect::Addition, &format!("{parent}{name}"), "added"),
            }
        }
        pairs
    }

    fn member(&mut self, path: &str, new_name: Option<&str>, before: Member<'_>, after: Member<'_>) {
        let (was, is) = (before.property.describe(), after.property.describe());
        match (new_name, was == is) {
            (None, true) => {}
            (None, false) => self.report(Effect::Breaking, path, format!("was {was}, is now {is}")),
            (Some(name), true) => self.report(Effect::Breaking, path, format!("renamed to {name}")),
            (Some(name), false) => {
                self.report(Effect::Breaking, path, format!("was {was}, is now {name}, {is}"));
            }
        }
        match (before.input, after.input) {
            (Use::Optional | Use::Required, Use::Never) => {
                self.report(Effect::Breaking, path, "can no longer be set");
            }
            (Use::Optional | Use::Never, Use::Required) => {
                self.report(Effect::Breaking, path, "is now required");
            }
            (Use::Never, Use::Optional) => self.report(Effect::Addition, path, "can now be set"),
            _ => {}
        }
        match (before.output, after.output) {
            (Use::Optional | Use::Required, Use::Never) => {
                self.report(Effect::Breaking, path, "is no longer an output");
            }
            (Use::Required, Use::Optional) => {
                self.report(Effect::Breaking, path, "may now be absent from outputs");
            }
            // Go's SDKs give an optional output a pointer.
            (Use::Optional, Use::Required) => {
                self.report(Effect::Notice, path, "is now always set, which changes its type in Go");
            }
            _ => {}
        }
        match (before.property.secret, after.property.secret) {
            (false, true) => self.report(Effect::Notice, path, "is now a secret"),
            (true, false) => self.report(Effect::Notice, path, "is no longer a secret"),
            _ => {}
        }
        let advice = [before, after].map(|member| member.property.deprecation_message.as_deref());
        self.deprecation(path, advice[0], advice[1]);
    }

    fn deprecation(&mut self, path: &str, before: Option<&str>, after: Option<&str>) {
        match (before, after) {
            (None, Some("Deprecated")) => self.report(Effect::Notice, path, "deprecated"),
            (None, Some(advice)) => self.report(Effect::Notice, path, format!("deprecated: {advice}")),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;

    fn changes(old: Json, new: Json) -> String {
        let [old, new] = [old, new].map(|schema| serde_json::from_value(schema).unwrap());
        compare(&old, &new)
            .iter()
            .map(|change| format!("{:?} {change}", change.effect))
            .collect::<Vec<_>>()
            .join("\n")
    }

    #[test]
    fn each_kind_of_change_has_its_effect() {
        let (text, rule) = (json!({"type": "string"}), json!({"$ref": "#/types/z:index/Rule:Rule"}));
        let old = json!({"name": "z",
            "types": {"z:index/Rule:Rule": {"properties": {"port": text, "next": rule}}},
            "resources": {"z:index/cage:Cage": {}, "z:index/gone:Gone": {}, "z:index/pen:Pen": {
                "inputProperties": {"fixed": text, "lost": text, "needed": text, "rule": rule},
                "properties": {"fixed": text, "serial": text}, "required": ["serial"]}},
            "functions": {"z:index/f:f": {"multiArgumentInputs": ["a", "b"], "outputs": text}}});
        let new = json!({"name": "z",
            "types": {"z:index/Rule:Rule": {"properties": {"port": {"type": "number"}, "next": rule}}},
            "resources": {"z:index/run:Run": {"aliases": [{"type": "z:index/cage:Cage"}]}, "z:index/pen:Pen": {
                "inputProperties": {"extra": text, "needed": text, "rules": {"type": "array", "items": rule}, "size": text},
                "requiredInputs": ["needed", "size"], "deprecationMessage": "Use Run.",
                "properties": {"fixed": text, "serial": {"type": "string", "secret": true}}}},
            "functions": {"z:index/f:f": {"multiArgumentInputs": ["b", "a"], "outputs": {"type": "boolean"}}}});
        assert_eq!(changes(old.clone(), old.clone()), "");
        insta::assert_snapshot!(changes(old, new), @"
        Breaking z:index/cage:Cage: renamed to z:index/run:Run; existing resources are kept
        Breaking z:index/f:f: its arguments are now (b, a)
        Breaking z:index/f:f (result): was string, is now boolean
        Breaking z:index/gone:Gone: removed
        Breaking z:index/pen:Pen fixed: can no longer be set
        Breaking z:index/pen:Pen lost: removed
        Breaking z:index/pen:Pen needed: is now required
        Breaking z:index/pen:Pen rule: was object, is now rules, list of object
        Breaking z:index/pen:Pen rule[*].port: was string, is now number
        Breaking z:index/pen:Pen serial: may now be absent from outputs
        Breaking z:index/pen:Pen size: added, and required
        Notice z:index/pen:Pen: deprecated: Use Run.
        Notice z:index/pen:Pen serial: is now a secret
        Addition z:index/pen:Pen extra: added
        Addition z:index/run:Run: added
        ");
    }

    #[test]
    fn a_new_package_name_is_one_change() {
        let schema = |name: &str| {
            json!({"name": name, "resources": {format!("{name}:index/a:A"): {}},
                "functions": {format!("pulumi:providers:{name}/terraformConfig"): {}}})
        };
        assert_eq!(
            changes(schema("x"), schema("y")),
            "Breaking pulumi:providers:x: the package is now called y"
        );
    }
}
