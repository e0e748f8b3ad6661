//! A plugin that is one package. Its manifest lies beside its binary as `pulumi-resource-NAME.toml`, or is
//! built into it.

use std::path::{Path, PathBuf};

use super::manifest::Manifest;
use super::source::Report;
use super::{LoadError, LoadedPackage, Parameter, UnresolvedManifest};
use crate::shim::redact::Redactor;
use crate::tfbridge::mapping::hooks::Hooks;

pub struct NamedPlugin {
    unresolved: UnresolvedManifest,
    hooks: Hooks,
}

impl NamedPlugin {
    pub fn manifest_file(name: &str) -> String {
        format!("pulumi-resource-{name}.toml")
    }

    /// The package whose manifest is beside this program, if there is one.
    pub fn installed(name: &str) -> Result<Option<Self>, LoadError> {
        let mut files = program_folders().map(|folder| folder.join(Self::manifest_file(name)));
        let unresolved =
            files.find(|file| file.exists()).map(|file| UnresolvedManifest::read(&file)).transpose()?;
        Ok(unresolved.map(|unresolved| Self { unresolved, hooks: Hooks::default() }))
    }

    /// An installed manifest comes first, because packaging has pinned or bundled its providers.
    pub fn embedded(text: &str, hooks: Hooks) -> Result<Self, LoadError> {
        let folder = program_folders().next().unwrap_or_default();
        let built_in = UnresolvedManifest::parse("the built-in manifest", text.as_bytes(), &folder)?;
        let installed = Self::installed(&built_in.document.manifest.name)?;
        Ok(Self { unresolved: installed.map_or(built_in, |named| named.unresolved), hooks })
    }

    pub fn manifest(&self) -> &Manifest {
        &self.unresolved.document.manifest
    }

    pub async fn load(&self, report: Report, redactor: &Redactor) -> Result<LoadedPackage, LoadError> {
        let sources = self.unresolved.resolve(false, &report).await?;
        let parameter = Parameter::default().with_manifest(&self.unresolved, &sources);
        LoadedPackage::load_with(parameter, self.hooks.clone(), report, redactor).await
    }
}

/// The folder that the program was started from, then that of its file, which differs behind a link.
fn program_folders() -> impl Iterator<Item = PathBuf> {
    let started = std::env::args_os().next().map(PathBuf::from).filter(|path| path.components().count() > 1);
    let programs = started.into_iter().chain(std::env::current_exe().and_then(fs_err::canonicalize));
    programs.filter_map(|program| program.parent().map(Path::to_owned))
}
