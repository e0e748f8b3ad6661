//! The providers that a project's packages ask for, and whether an SDK still agrees with them and the lock file.

use super::source::{Source, project_locks};
use super::{Arguments, CompiledPackage, PLUGIN_NAMES, UnresolvedManifest};
use crate::shim::install::{Address, Constraint, Hashes, LOCK_FILE, Locked, ProviderName, parse_version};
use crate::tfbridge::pulumi::project_file::{Listed, ProjectFile};

/// A provider from a registry or a mirror.
pub struct Requirement {
    pub package: String,
    pub source: String,
    pub constraint: Constraint,
}

/// An entry that cannot be read asks for nothing here: `pulumi install` tells what is wrong with it.
pub fn requirements(project: &ProjectFile) -> Vec<Requirement> {
    let ours =
        project.packages().filter(|listed| PLUGIN_NAMES.iter().any(|plugin| listed.source.ends_with(plugin)));
    let listed = ours.map(|listed| (listed.name, asked_by(&listed, project).unwrap_or_default()));
    let adopted = project.provider_plugins().filter_map(|(name, path)| {
        match CompiledPackage::read(&project.folder.join(path), name).ok()??.source()? {
            Source::Remote { url, version, .. } => Some((name, vec![(url, Some(version))])),
            Source::Local { .. } => None,
        }
    });
    let all = listed
        .chain(adopted)
        .flat_map(|(package, asked)| asked.into_iter().map(move |asked| (package, asked)));
    all.filter(|(_, (source, _))| !Source::is_path(source))
        .filter_map(|(package, (source, constraint))| {
            Some(Requirement {
                package: package.to_owned(),
                source,
                constraint: constraint.unwrap_or_default().parse().ok()?,
            })
        })
        .collect()
}

/// Each source with its constraint. A manifest's provider that has hashes is pinned without the lock file.
fn asked_by(listed: &Listed<'_>, project: &ProjectFile) -> Option<Vec<(String, Option<String>)>> {
    let arguments = Arguments::parse(&listed.parameters).ok()?;
    let Some(file) = arguments.manifest_file() else {
        return Some(vec![(arguments.source, arguments.constraint)]);
    };
    let unresolved = UnresolvedManifest::read(&project.folder.join(file)).ok()?;
    let loose = unresolved.document.manifest.providers.iter().filter(|entry| entry.hashes.is_empty());
    Some(loose.map(|entry| (entry.source.clone(), entry.version.clone())).collect())
}

/// What to tell the user if the package's SDK was generated from other pins than the lock file has now.
pub fn stale_sdk(package: &str, sources: &[Source]) -> Option<String> {
    // One without hashes comes from the peer, which knows no lock file.
    let mut pinned = sources
        .iter()
        .filter_map(|source| match source {
            Source::Remote { url, version, hashes } if !hashes.is_empty() => {
                let sdk = Locked {
                    version: parse_version(version)?,
                    constraint: Constraint::default(),
                    hashes: hashes.iter().collect::<Hashes>(),
                };
                Some((url.parse::<Address>().ok()?, sdk))
            }
            _ => None,
        })
        .peekable();
    pinned.peek()?;
    let locks = project_locks().ok()?;
    pinned.find_map(|(address, sdk)| {
        let locked = locks.get(&address).filter(|locked| locked.version != sdk.version || !locked.hashes.accept(&sdk.hashes))?;
        let is_its = |it: &Requirement| it.package == package && it.source.parse::<ProviderName>().is_ok_and(|name| name.fits(&address));
        let requirement = requirements(&ProjectFile::find().ok()??).into_iter().find(is_its)?;
        let pin = if locked.version == sdk.version { "other hashes for it".to_owned() } else { locked.version.to_string() };
        is_stale(&sdk, locked, &requirement.constraint).then(|| {
            format!(
                "the SDK of {package} was generated for {address} {}, but {LOCK_FILE} pins {pin}; run `pulumi install` to generate it again",
                sdk.version
            )
        })
    })
}

/// The lock file holds one version of a provider, so a package that asks for another has its pins in its SDK alone.
fn is_stale(sdk: &Locked, locked: &Locked, asked: &Constraint) -> bool {
    locked.meets(asked) || !sdk.meets(asked)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_package_that_asks_for_another_version_may_differ_from_the_lock() {
        let pin = |version| Locked {
            version: parse_version(version).unwrap(),
            constraint: Constraint::default(),
            hashes: Hashes::default(),
        };
        for (asked, expected) in [
            ("~> 3.9", true),
            ("~> 3.1", true),
            ("", true),
            ("4.0.0", true),
            ("3.1.0", false),
            ("< 3.5", false),
        ] {
            assert_eq!(is_stale(&pin("3.1.0"), &pin("3.9.0"), &asked.parse().unwrap()), expected, "{asked}");
        }
    }
}
