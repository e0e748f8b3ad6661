//! Where an adopted package would fall short of the static one.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

#[derive(Default)]
pub struct Findings {
    /// By token, what the provider's release has otherwise than the package.
    pub misfits: BTreeMap<String, BTreeSet<String>>,
    /// By token, why it is not served at all.
    pub unserved: BTreeMap<String, String>,
    /// By token, the properties whose default the package computes, and which nothing covers.
    pub uncovered_defaults: BTreeMap<String, BTreeSet<String>>,
    /// The resources that have no `id`, and no rule for one.
    pub without_id: Vec<String>,
    /// How many of the provider's resources and data sources the package has no token for.
    pub surplus: usize,
    pub caveats: Vec<String>,
}

impl Findings {
    pub(super) fn misfit(&mut self, token: &str, what: String) {
        self.misfits.entry(token.to_owned()).or_default().insert(what);
    }

    pub(super) fn lacks(&mut self, token: &str, property: &str) {
        self.misfit(token, format!("{property} is not served"));
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joined = |all: &BTreeMap<String, BTreeSet<String>>, separator| -> Vec<String> {
            all.iter()
                .map(|(token, parts)| format!("{token}: {}", Vec::from_iter(parts.clone()).join(separator)))
                .collect()
        };
        let mut notes = self.caveats.clone();
        if let Some(example) = self.without_id.first() {
            let count = self.without_id.len();
            notes.push(format!("Resource types without an `id` or a rule for one: {count}, such as {example}. A new one gets a random ID."));
        }
        if self.surplus > 0 {
            notes.push(format!(
                "Types of the provider that the package has no token for, and that are left out: {}.",
                self.surplus
            ));
        }
        for (heading, lines) in [
            (
                "Not served:",
                self.unserved.iter().map(|(token, reason)| format!("{token}: {reason}")).collect(),
            ),
            (
                "Where this release of the provider does not fit the package, which may have patched its own:",
                joined(&self.misfits, "; "),
            ),
            (
                "Computed defaults that nothing covers. A resource that exists keeps its value; a new one needs it from the program:",
                joined(&self.uncovered_defaults, ", "),
            ),
            ("Notes:", notes),
        ] {
            if !lines.is_empty() {
                writeln!(f, "\n{heading}")?;
                lines.iter().try_for_each(|line| writeln!(f, "  {line}"))?;
            }
        }
        Ok(())
    }
}
