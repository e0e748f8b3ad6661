//! Whether an SDK still agrees with `Pulumi.yaml` and the lock file.

use super::requirements::{Requirement, requirements};
use super::source::{Source, is_locked, project_locks};
use super::{LoadedPackage, OWN_NAME, VERSION, base_plugin};
use crate::shim::diagnostics::Diagnostic;
use crate::shim::install::{Address, Constraint, Environment, LOCK_FILE, Locked, parse_version};
use crate::tfbridge::pulumi::project_file::ProjectFile;

/// What to tell the user of a program that uses the package.
pub fn check_sdk(loaded: &LoadedPackage) -> Vec<Diagnostic> {
    let mut found =
        disagreements(loaded).unwrap_or_else(|error| vec![Diagnostic::error(format!("{error:#}"))]);
    found.extend(missing_address(&loaded.package.name));
    found
}

fn disagreements(loaded: &LoadedPackage) -> anyhow::Result<Vec<Diagnostic>> {
    let (package, mut found) = (&loaded.package.name, Vec::new());
    for (address, sdk) in loaded.sources.iter().filter_map(pins) {
        let (locks, is_locked) = (project_locks()?, is_locked(&Environment::of_process()?));
        let locked = locks.get(&address);
        let agrees = |locked: &Locked| locked.version == sdk.version && locked.hashes.accept(&sdk.hashes);
        if locked.map_or(!is_locked, agrees) {
            continue;
        }
        let asked = ProjectFile::find()?.iter().flat_map(requirements).flatten().collect::<Vec<_>>();
        let (own, others): (Vec<&Requirement>, _) =
            asked.iter().filter(|it| it.is_for(&address)).partition(|it| it.package == *package);
        let (own, others) = (
            own.first().map(|it| &it.constraint),
            others.iter().map(|it| &it.constraint).collect::<Vec<_>>(),
        );
        // A manifest may bring its own hashes, and then owes nothing to the lock file.
        if own.is_none() && (locked.is_none() || loaded.parameter.manifest.is_some()) {
            continue;
        }
        let pin = match locked {
            None => "nothing for it".to_owned(),
            Some(locked) if locked.version == sdk.version => "other hashes for it".to_owned(),
            Some(locked) => locked.version.to_string(),
        };
        let command = if own.is_some() { "`pulumi install`" } else { "`pulumi package add`" };
        let message = format!(
            "the SDK of {package} was generated for {address} {}, but {LOCK_FILE} pins {pin}; run {command} to generate it again",
            sdk.version
        );
        match locked.map_or(Verdict::Stale, |locked| judge(&sdk, locked, own, &others)) {
            Verdict::Apart => {}
            Verdict::Doubtful if !is_locked => found.push(Diagnostic::warning(message)),
            Verdict::Doubtful | Verdict::Stale => found.push(Diagnostic::error(message)),
        }
    }
    Ok(found)
}

/// A source without hashes comes from the peer, which knows no lock file.
fn pins(source: &Source) -> Option<(Address, Locked)> {
    let Source::Remote { url, version, hashes } = source else { return None };
    let (version, constraint) = (parse_version(version)?, Constraint::default());
    let sdk = Locked { version, constraint, hashes: hashes.iter().collect() };
    Some((url.parse().ok()?, sdk)).filter(|_| !hashes.is_empty())
}

#[derive(Debug, PartialEq)]
enum Verdict {
    /// The lock file's one version of the provider is not meant for this package.
    Apart,
    /// It may not be.
    Doubtful,
    Stale,
}

/// For an SDK that differs from the lock file, by the constraints in `Pulumi.yaml`.
fn judge(sdk: &Locked, locked: &Locked, own: Option<&Constraint>, others: &[&Constraint]) -> Verdict {
    let is_held = others.iter().any(|other| locked.meets(other) && !sdk.meets(other));
    match own {
        Some(own) if !sdk.meets(own) => Verdict::Stale,
        Some(own) if !locked.meets(own) => Verdict::Apart,
        None if is_held => Verdict::Apart,
        Some(_) if !is_held => Verdict::Stale,
        _ => Verdict::Doubtful,
    }
}

/// On this machine the plugin is there already, so nothing else would show that a clone cannot get it.
fn missing_address(package: &str) -> Option<Diagnostic> {
    let (url, project) = (base_plugin::download_url()?, ProjectFile::find().ok()??);
    let listed = project.packages().find(|it| it.name == package && it.source == OWN_NAME)?;
    (listed.download_url.is_none() && listed.plugin_version.is_none_or(|it| it == VERSION)).then(|| {
        Diagnostic::warning(format!(
            "in a fresh clone, `pulumi install` will not find the plugin for {package}; add \
             `pluginDownloadURL: {url}` to that package in Pulumi.yaml"
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::Verdict::{Apart, Doubtful, Stale};
    use super::*;

    #[test]
    fn an_sdk_may_differ_from_a_pin_that_is_meant_for_another_package() {
        let pin = |version| Locked {
            version: parse_version(version).unwrap(),
            constraint: Constraint::default(),
            hashes: crate::shim::install::Hashes::default(),
        };
        for (own, other, expected) in [
            (Some("~> 3.9"), None, Stale),
            (Some("~> 3.1"), None, Stale),
            (Some(""), None, Stale),
            (Some("4.0.0"), Some("3.9.0"), Stale),
            (Some("~> 3.1"), Some("~> 3.0"), Stale),
            (Some("~> 3.1"), Some("3.9.0"), Doubtful),
            (Some("3.1.0"), None, Apart),
            (Some("< 3.5"), None, Apart),
            (None, None, Doubtful),
            (None, Some("3.9.0"), Apart),
        ] {
            let [own, other] = [own, other].map(|text| text.map(|text| text.parse::<Constraint>().unwrap()));
            let verdict = judge(&pin("3.1.0"), &pin("3.9.0"), own.as_ref(), other.as_ref().as_slice());
            assert_eq!(verdict, expected, "{own:?} {other:?}");
        }
    }
}
