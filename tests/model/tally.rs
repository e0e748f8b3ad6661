//! Counts what a sample covered.

use std::collections::BTreeMap;
use std::fmt;

/// What a long run must come across. Anything else that is counted may be rare or absent.
const EXPECTED: [(&str, &str); 6] = [
    (
        "action",
        "add remove name set secret alias replaceOnChanges replacementTrigger replaceWith deletedWith \
         deleteBeforeReplace dependsOn replace drift fault",
    ),
    ("command", "up upOnce upRefresh refresh targetReplace upgrade destroy"),
    ("input", "id name arn serial zone copy within-text across-providers"),
    (
        "fault",
        "create-error create-partial create-dropped update-error update-partial update-wishful delete-error \
         delete-partial",
    ),
    ("object", "deleted vanished overwritten created-first deleted-first kept-while-parent-replaced"),
    ("failure", "collision in-use"),
];

#[derive(Default)]
pub struct Tally {
    pub steps: usize,
    pub runs: usize,
    counts: BTreeMap<&'static str, BTreeMap<String, usize>>,
}

impl Tally {
    pub fn count(&mut self, group: &'static str, what: impl Into<String>) {
        *self.counts.entry(group).or_default().entry(what.into()).or_default() += 1;
    }

    pub fn missing(&self) -> Vec<String> {
        let expected =
            EXPECTED.iter().flat_map(|(group, all)| all.split(' ').map(move |what| (*group, what)));
        expected
            .filter(|(group, what)| !self.counts.get(group).is_some_and(|seen| seen.contains_key(*what)))
            .map(|(group, what)| format!("{group} {what}"))
            .collect()
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{} steps in {} runs of pulumi", self.steps, self.runs)?;
        self.counts.iter().try_for_each(|(group, seen)| {
            let counts: Vec<_> = seen.iter().map(|(what, count)| format!("{what} {count}")).collect();
            writeln!(out, "{group:>10}: {}", counts.join(", "))
        })
    }
}
