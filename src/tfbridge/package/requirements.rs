//! The providers that a project's packages ask for.

use super::source::{Source, project_locks};
use super::{Arguments, CompiledPackage, LoadError, PLUGIN_NAMES, UnresolvedManifest};
use crate::shim::install::{Address, Constraint, LOCK_FILE, Progress, ProviderName, Report};
use crate::tfbridge::pulumi::project_file::{Listed, ProjectFile};

/// A provider from a registry or a mirror.
pub struct Requirement {
    pub package: String,
    pub source: String,
    pub constraint: Constraint,
}

impl Requirement {
    pub(super) fn is_for(&self, address: &Address) -> bool {
        self.source.parse::<ProviderName>().is_ok_and(|name| name.fits(address))
    }
}

/// Each requirement, or a sentence on a package whose entry cannot be read.
pub fn requirements(project: &ProjectFile) -> Vec<Result<Requirement, String>> {
    let ours =
        project.packages().filter(|listed| PLUGIN_NAMES.iter().any(|plugin| listed.source.ends_with(plugin)));
    let listed = ours.map(|listed| (listed.name, asked_by(&listed, project)));
    let adopted = project.provider_plugins().filter_map(|(name, path)| {
        let compiled = CompiledPackage::read(&project.folder.join(path), name).transpose()?;
        let asked = compiled.map(|compiled| match compiled.source() {
            Some(Source::Remote { url, version, .. }) => vec![(url, Some(version))],
            _ => Vec::new(),
        });
        Some((name, asked))
    });
    let mut all = Vec::new();
    for (package, asked) in listed.chain(adopted) {
        let fault = |error: &dyn ToString| {
            format!("{}: the package {package}: {}", project.file.display(), error.to_string())
        };
        let asked = asked.inspect_err(|error| all.push(Err(fault(error)))).unwrap_or_default();
        for (source, constraint) in asked.into_iter().filter(|(source, _)| !Source::is_path(source)) {
            let constraint = constraint.unwrap_or_default().parse().map_err(|error| fault(&error));
            all.push(constraint.map(|constraint| Requirement {
                package: package.into(),
                source,
                constraint,
            }));
        }
    }
    all
}

/// Each source with its constraint. A manifest's provider that has hashes is pinned without the lock file.
fn asked_by(listed: &Listed<'_>, project: &ProjectFile) -> Result<Vec<(String, Option<String>)>, LoadError> {
    let arguments = Arguments::parse(&listed.parameters)?;
    let Some(file) = arguments.manifest_file() else {
        return Ok(vec![(arguments.source, arguments.constraint)]);
    };
    let unresolved = UnresolvedManifest::read(&project.folder.join(file))?;
    let loose = unresolved.document.manifest.providers.iter().filter(|entry| entry.hashes.is_empty());
    Ok(loose.map(|entry| (entry.source.clone(), entry.version.clone())).collect())
}

/// Whether the lock file may record the version that `package` gets. It holds one version of a provider, so a
/// pin that another package uses stays. What cannot be read here is reported by the installation that follows.
pub fn may_lock(package: &str, source: &str, constraint: Option<&str>, report: &Report) -> bool {
    let user = || {
        let (locks, name) = (project_locks().ok()?, source.parse::<ProviderName>().ok()?);
        let constraint = constraint.unwrap_or_default().parse().ok()?;
        let (address, locked) =
            locks.entries().find(|(address, locked)| name.fits(address) && !locked.meets(&constraint))?;
        let mut others = requirements(&ProjectFile::find().ok()??).into_iter().flatten();
        let user =
            others.find(|it| it.package != package && it.is_for(address) && locked.meets(&it.constraint))?;
        Some(format!(
            "{LOCK_FILE} keeps {address} at {} for the package {}, so only its SDK pins the version of {package}",
            locked.version, user.package
        ))
    };
    user().map(|note| report(&Progress::Note(note))).is_none()
}
