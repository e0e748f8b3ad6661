//! Finding the mistakes in a manifest: what is malformed, matches nothing, or does not fit the provider.

mod entities;
mod fields;
mod names;
mod sdk_names;

pub(super) use names::{idle_pattern, offered};

use super::assemble::Server;
use super::manifest::{Manifest, ManifestIssue, section};
use crate::shim::install::Constraint;
use crate::tfbridge::mapping::hooks::Hooks;
use crate::tfbridge::mapping::names::closest;
use crate::tfbridge::mapping::{Package, RESERVED_BY_PROVIDERS};

/// The issues so far, and the table that is being looked at.
#[derive(Default)]
struct Validator {
    issues: Vec<ManifestIssue>,
    path: Vec<String>,
}

impl Validator {
    fn under(&mut self, keys: &[&str], look: impl FnOnce(&mut Self)) {
        let depth = self.path.len();
        self.path.extend(keys.iter().map(|&key| key.to_owned()));
        look(self);
        self.path.truncate(depth);
    }

    fn refuse(&mut self, keys: &[&str], message: impl Into<String>) {
        self.under(keys, |validator| {
            validator.issues.push(ManifestIssue { path: validator.path.clone(), message: message.into() });
        });
    }

    fn refuse_if(&mut self, wrong: bool, key: &str, message: &str) {
        self.refuse_each(&[(wrong, key, message)]);
    }

    /// Each rule is whether it is broken, its key, and what to do.
    fn refuse_each(&mut self, rules: &[(bool, &str, &str)]) {
        for &(_, key, message) in rules.iter().filter(|(is_broken, ..)| *is_broken) {
            self.refuse(&[key], message);
        }
    }
}

fn hint(typed: &str, known: &[&str]) -> String {
    closest(typed, known.iter().copied()).map(|near| format!("; did you mean {near}?")).unwrap_or_default()
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

/// What is wrong whatever the providers offer.
pub(super) fn syntax(manifest: &Manifest) -> Vec<ManifestIssue> {
    let mut validator = Validator::default();
    let name = &manifest.name;
    let is_name = is_identifier(&name.replace('-', "_")) && *name == name.to_lowercase() && name != "pulumi";
    validator.refuse_if(!is_name, "name", "use lower-case letters, digits and hyphens, as in \"my-cloud\"");
    let is_version = semver::Version::parse(&manifest.version).is_ok();
    validator.refuse_if(!is_version, "version", "write three numbers, as in \"1.0.0\"");
    validator.refuse_if(
        manifest.providers.is_empty(),
        "provider",
        "add a [[provider]] table with a `source`",
    );
    for (position, entry) in manifest.providers.iter().enumerate() {
        validator.under(&["provider", &position.to_string()], |validator| {
            let is_constraint = entry.version.as_ref().is_none_or(|text| text.parse::<Constraint>().is_ok());
            let are_hashes = entry.hashes.iter().all(|it| it.starts_with("h1:") || it.starts_with("zh:"));
            let is_loose = !entry.hashes.is_empty() && entry.version.is_none();
            validator.refuse_each(&[
                (!is_constraint, "version", "write it as in Terraform, such as \"3.6.0\" or \"~> 3.6\""),
                (!are_hashes, "hashes", "each starts with h1: or zh:, as in .terraform.lock.hcl"),
                (is_loose, "hashes", "they pin one version from a registry or mirror; give `version` too"),
            ]);
        });
    }
    for (position, module) in manifest.module_rules.iter().enumerate() {
        validator.under(&["module", &position.to_string()], |validator| {
            let is_module = module.name.split('/').all(is_identifier) && module.name != "config";
            validator.refuse_each(&[
                (!is_module, "name", "use letters and digits, as in \"s3\", but not \"config\""),
                (module.patterns.is_empty(), "match", "it is empty; [\"*\"] matches everything"),
            ]);
        });
    }
    validator.sdk_names(manifest);
    validator.all_patterns(manifest, None);
    if let Some(both) = manifest.include.iter().find(|name| manifest.exclude.contains(name)) {
        validator.refuse(&["exclude"], format!("{both} is in `include` too; remove it from one"));
    }
    validator.issues
}

/// The picks that do not name exactly one of the servers that have the type.
pub(super) fn picks(manifest: &Manifest, servers: &[Server]) -> Vec<ManifestIssue> {
    let mut validator = Validator::default();
    for (kind, name, rules) in manifest.entities() {
        let Some(picked) = &rules.provider else { continue };
        let declaring = servers.iter().filter(|server| server.provider.schema().declares(kind, name));
        let names: Vec<&str> = declaring.map(|server| server.name.as_str()).collect();
        let message = match names.iter().filter(|name| *name == picked).count() {
            0 if !names.is_empty() => {
                format!("no provider named {picked} has it; choose {}", names.join(" or "))
            }
            0 | 1 => continue,
            _ => format!("several providers are called {picked}; give each a `name` of its own"),
        };
        validator.refuse(&[section(kind), name, "provider"], message);
    }
    validator.issues
}

/// What does not fit the providers. `package` is what the manifest and the hooks make of them.
pub(super) fn against_schema(manifest: &Manifest, hooks: &Hooks, package: &Package) -> Vec<ManifestIssue> {
    let mut validator = Validator::default();
    let names = offered(package);
    validator.all_patterns(manifest, Some(&names));
    validator.strips(manifest, &names);
    validator.under(&["settings"], |validator| {
        validator.fields(&manifest.settings, package.settings.object(), &RESERVED_BY_PROVIDERS);
    });
    for (kind, name, rules) in manifest.entities() {
        validator.under(&[section(kind), name], |validator| validator.entity(package, kind, name, rules));
    }
    validator.hooks(hooks, package);
    validator.shared_tokens(manifest, package);
    validator.issues
}
