//! The rules that choose a package's types and give them tokens.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::{Validator, hint};
use crate::shim::schema::Kind;
use crate::tfbridge::mapping::overrides::EntityRules;
use crate::tfbridge::mapping::{Filter, Package};
use crate::tfbridge::package::manifest::{Manifest, section};

/// The Terraform names of all that the providers have, whether the package takes it or not.
pub fn offered(package: &Package) -> Vec<&str> {
    Kind::ALL.iter().flat_map(|&kind| package.schema.names(kind)).collect()
}

/// The complaint about a name or glob that matches none of the `offered` names.
pub fn idle_pattern(pattern: &String, offered: &[&str]) -> Option<String> {
    let filter = Filter::new(std::slice::from_ref(pattern), &[]).ok()?;
    let is_idle = !offered.iter().any(|name| filter.takes(name));
    is_idle.then(|| format!("{pattern} matches nothing that the provider offers{}", hint(pattern, offered)))
}

impl Validator {
    /// Each pattern must be a glob and, if the provider's `names` are known, match one.
    fn patterns(&mut self, key: &str, patterns: &[String], names: Option<&[&str]>) {
        for (position, pattern) in patterns.iter().enumerate() {
            let complaint = if Filter::new(std::slice::from_ref(pattern), &[]).is_err() {
                Some(format!("{pattern:?} is neither a Terraform name nor a glob such as aws_s3_*"))
            } else {
                names.and_then(|names| idle_pattern(pattern, names))
            };
            if let Some(complaint) = complaint {
                self.refuse(&[key, &position.to_string()], complaint);
            }
        }
    }

    pub(super) fn all_patterns(&mut self, manifest: &Manifest, names: Option<&[&str]>) {
        self.patterns("include", &manifest.include, names);
        self.patterns("exclude", &manifest.exclude, names);
        for (position, module) in manifest.module_rules.iter().enumerate() {
            self.under(&["module", &position.to_string()], |validator| {
                validator.patterns("match", &module.patterns, names);
            });
        }
    }

    /// A module's `strip` must apply to one of its names.
    pub(super) fn strips(&mut self, manifest: &Manifest, names: &[&str]) {
        for (position, module) in manifest.module_rules.iter().enumerate() {
            let (Some(strip), Ok(filter)) = (&module.strip, Filter::new(&module.patterns, &[])) else {
                continue;
            };
            let mut matched = names.iter().filter(|name| filter.takes(name)).peekable();
            if let Some(&&example) = matched.peek()
                && !matched.any(|name| name.starts_with(strip))
            {
                let message = format!("none of the matched names, such as {example}, starts with {strip}");
                self.refuse(&["module", &position.to_string(), "strip"], message);
            }
        }
    }

    /// Tokens that differ only in case would be one file in an SDK.
    pub(super) fn shared_tokens(&mut self, manifest: &Manifest, package: &Package) {
        let mut owners = HashMap::new();
        for entry in package.entries() {
            let first = match owners.entry(entry.token.to_lowercase()) {
                Entry::Occupied(taken) => *taken.get(),
                Entry::Vacant(free) => {
                    free.insert(entry);
                    continue;
                }
            };
            let is_written = |(kind, name, rules): (Kind, &String, &EntityRules)| {
                (kind, name.as_str()) == (first.kind, first.name()) && rules.token.is_some()
            };
            let (blamed, other) =
                if manifest.entities().any(is_written) { (first, entry) } else { (entry, first) };
            let message = format!(
                "{} is also the token of {}; give one of them another `token`",
                blamed.token, other.tf_name
            );
            self.refuse(&[section(blamed.kind), blamed.name(), "token"], message);
        }
    }
}
