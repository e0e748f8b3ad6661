//! Finding the mistakes in a manifest: what is malformed, matches nothing, or does not fit the provider.

mod entities;
mod fields;
mod names;

pub(super) use names::{idle_pattern, offered};

use super::assemble::Server;
use super::manifest::{Manifest, ManifestIssue, section};
use crate::shim::install::Constraint;
use crate::tfbridge::mapping::hooks::Hooks;
use crate::tfbridge::mapping::names::closest;
use crate::tfbridge::mapping::{Package, RESERVED_BY_PROVIDERS};

/// The mistakes so far, and the table that is being looked at.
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
        self.under(keys, |validate| {
            validate.issues.push(ManifestIssue { path: validate.path.clone(), message: message.into() });
        });
    }

    fn refuse_if(&mut self, wrong: bool, key: &str, message: &str) {
        if wrong {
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
    let mut validate = Validator::default();
    let name = &manifest.name;
    let is_name = is_identifier(&name.replace('-', "_")) && *name == name.to_lowercase() && name != "pulumi";
    validate.refuse_if(!is_name, "name", "use lower-case letters, digits and hyphens, as in \"my-cloud\"");
    let is_version = semver::Version::parse(&manifest.version).is_ok();
    validate.refuse_if(!is_version, "version", "write three numbers, as in \"1.0.0\"");
    validate.refuse_if(manifest.providers.is_empty(), "provider", "add a [[provider]] table with a `source`");
    for (position, entry) in manifest.providers.iter().enumerate() {
        validate.under(&["provider", &position.to_string()], |validate| {
            let is_constraint = entry.version.as_ref().is_none_or(|text| text.parse::<Constraint>().is_ok());
            validate.refuse_if(
                !is_constraint,
                "version",
                "write it as in Terraform, such as \"3.6.0\" or \"~> 3.6\"",
            );
            let are_hashes =
                entry.hashes.iter().all(|hash| hash.starts_with("h1:") || hash.starts_with("zh:"));
            validate.refuse_if(
                !are_hashes,
                "hashes",
                "each starts with h1: or zh:, as in .terraform.lock.hcl",
            );
            let is_loose = !entry.hashes.is_empty() && entry.version.is_none();
            validate.refuse_if(
                is_loose,
                "hashes",
                "they pin one version from a registry or mirror; give `version` too",
            );
        });
    }
    for (position, module) in manifest.modules.iter().enumerate() {
        validate.under(&["module", &position.to_string()], |validate| {
            let is_module = module.name.split('/').all(is_identifier) && module.name != "config";
            validate.refuse_if(
                !is_module,
                "name",
                "use letters and digits, as in \"s3\", but not \"config\"",
            );
            validate.refuse_if(
                module.patterns.is_empty(),
                "match",
                "it is empty; [\"*\"] matches everything",
            );
        });
    }
    validate.all_patterns(manifest, None);
    if let Some(both) = manifest.include.iter().find(|name| manifest.exclude.contains(name)) {
        validate.refuse(&["exclude"], format!("{both} is in `include` too; remove it from one"));
    }
    validate.issues
}

/// The picks that do not name exactly one of the servers that have the type.
pub(super) fn picks(manifest: &Manifest, servers: &[Server]) -> Vec<ManifestIssue> {
    let mut validate = Validator::default();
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
        validate.refuse(&[section(kind), name, "provider"], message);
    }
    validate.issues
}

/// What does not fit the providers. `package` is what the manifest and the hooks make of them.
pub(super) fn against_schema(manifest: &Manifest, hooks: &Hooks, package: &Package) -> Vec<ManifestIssue> {
    let mut validate = Validator::default();
    let names = offered(package);
    validate.all_patterns(manifest, Some(&names));
    validate.strips(manifest, &names);
    validate.under(&["settings"], |validate| {
        validate.fields(&manifest.settings, package.settings.object(), &RESERVED_BY_PROVIDERS);
    });
    for (kind, name, rules) in manifest.entities() {
        validate.under(&[section(kind), name], |validate| validate.entity(package, kind, name, rules));
    }
    validate.hooks(hooks, package);
    validate.shared_tokens(manifest, package);
    validate.issues
}
