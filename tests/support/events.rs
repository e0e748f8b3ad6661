//! Reads what a Pulumi operation did, or would do, from the engine's events.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Run;

/// One step of the engine on a resource.
#[derive(Debug)]
pub struct Step<'a> {
    pub name: &'a str,
    /// Such as "same", "create", "create-replacement", "replace" or "delete-replaced".
    pub op: &'a str,
    /// The event's `metadata`, with `old`, `new`, `diffs`, `keys` and `detailedDiff`.
    pub details: &'a Value,
}

pub(super) fn name_in(urn: &Value) -> &str {
    urn.as_str().unwrap().splitn(4, "::").last().unwrap()
}

impl Run {
    /// The steps in the order they began, without those of the stack and of default providers.
    /// A refresh is given by its result: "same", "update" or "delete".
    pub fn steps(&self) -> Vec<Step<'_>> {
        let of = |kind: &'static str| self.events.iter().filter_map(move |event| event[kind].get("metadata"));
        let step = |begun| {
            let begun: &Value = begun;
            let result = || of("resOutputsEvent").find(|ended| ended["urn"] == begun["urn"]);
            let details = (begun["op"] == "refresh").then(result).flatten().unwrap_or(begun);
            let (name, kind) = (name_in(&details["urn"]), details["type"].as_str().unwrap());
            let implicit = kind == "pulumi:pulumi:Stack"
                || (kind.starts_with("pulumi:providers:") && name.starts_with("default"));
            (!implicit).then(|| Step { name, op: details["op"].as_str().unwrap(), details })
        };
        of("resourcePreEvent").filter_map(step).collect()
    }

    /// The ops on one resource, in order, which shows the order of a replacement.
    pub fn ops(&self, name: &str) -> Vec<&str> {
        self.steps().into_iter().filter(|step| step.name == name).map(|step| step.op).collect()
    }

    /// By name, each resource that is not left alone, with one op. A replacement is "replace".
    pub fn changes(&self) -> Vec<(&str, &str)> {
        let mut changes = BTreeMap::new();
        for Step { name, op, .. } in self.steps().into_iter().filter(|step| step.op != "same") {
            changes.insert(name, if op.contains("replace") { "replace" } else { op });
        }
        changes.into_iter().collect()
    }

    /// The property paths that change on a resource, each with its kind, such as "update-replace".
    pub fn diff(&self, name: &str) -> Vec<(&str, &str)> {
        let steps = self.steps().into_iter().filter(|step| step.name == name);
        let paths = steps.filter_map(|step| step.details["detailedDiff"].as_object()).flatten();
        let kinds: BTreeMap<_, _> =
            paths.map(|(path, change)| (path.as_str(), change["diffKind"].as_str().unwrap())).collect();
        kinds.into_iter().collect()
    }

    /// Asserts that the operation succeeded with exactly these changes, in any order.
    #[track_caller]
    pub fn changed(self, expected: &[(&str, &str)]) -> Self {
        let run = self.success();
        assert!(!run.events.is_empty(), "`{}` logged no events", run.command);
        let mut expected = expected.to_vec();
        expected.sort_unstable();
        assert_eq!(run.changes(), expected, "`{}` printed:\n{}", run.command, run.text());
        run
    }

    /// Asserts that the operation succeeded and left every resource alone.
    #[track_caller]
    pub fn unchanged(self) -> Self {
        self.changed(&[])
    }
}
