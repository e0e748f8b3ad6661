//! A plugin that is one package. Its manifest lies beside its binary, as `pulumi-resource-NAME.toml` or compiled,
//! or is built into it.

use std::io;
use std::path::{Path, PathBuf};

use super::source::Report;
use super::{CompiledPackage, LoadError, LoadedPackage, Parameter, UnresolvedManifest};
use crate::shim::redact::Redactor;
use crate::shim::variables;
use crate::tfbridge::mapping::hooks::Hooks;

/// Names a folder that is searched first, so that `tfbridge adopt` can preview what it has not put in place yet.
pub const STAGING_VARIABLE: &str = "PULUMI_TFBRIDGE_STAGED_PLUGIN";

pub enum NamedPlugin {
    Written(UnresolvedManifest, Hooks),
    Compiled(Box<CompiledPackage>),
}

impl NamedPlugin {
    pub fn manifest_file(name: &str) -> String {
        format!("pulumi-resource-{name}.toml")
    }

    /// The package whose manifest is beside this program, if there is one.
    pub fn installed(name: &str) -> Result<Option<Self>, LoadError> {
        for folder in
            variables::get_os(STAGING_VARIABLE).map(PathBuf::from).into_iter().chain(program_folders())
        {
            let file = folder.join(Self::manifest_file(name));
            match CompiledPackage::read(&folder, name)? {
                Some(compiled) if compiled.stands_for(&file) => {
                    return Ok(Some(Self::Compiled(compiled.into())));
                }
                _ if file.exists() => {
                    return Ok(Some(Self::Written(UnresolvedManifest::read(&file)?, Hooks::default())));
                }
                _ => {}
            }
        }
        Ok(None)
    }

    /// An installed manifest comes first, because packaging has pinned or bundled its providers. It is read as it
    /// was written, since the hooks are checked with it.
    pub fn embedded(text: &str, hooks: Hooks) -> Result<Self, LoadError> {
        let folder = program_folders().next().unwrap_or_default();
        let built_in = UnresolvedManifest::parse("the built-in manifest", text.as_bytes(), &folder)?;
        let name = Self::manifest_file(&built_in.document.manifest.name);
        let installed = program_folders().map(|folder| folder.join(&name)).find(|file| file.exists());
        Ok(Self::Written(installed.map_or(Ok(built_in), |file| UnresolvedManifest::read(&file))?, hooks))
    }

    pub fn name_and_version(&self) -> (&str, &str) {
        match self {
            Self::Written(written, _) => {
                (&written.document.manifest.name, &written.document.manifest.version)
            }
            Self::Compiled(compiled) => (&compiled.manifest.name, &compiled.manifest.version),
        }
    }

    pub async fn load(&self, report: Report, redactor: &Redactor) -> Result<LoadedPackage, LoadError> {
        match self {
            Self::Written(unresolved, hooks) => {
                let sources = unresolved.resolve(false, &report).await?;
                let parameter = Parameter::default().with_manifest(unresolved, &sources);
                LoadedPackage::load_with(parameter, hooks.clone(), report, redactor).await
            }
            Self::Compiled(compiled) => compiled.load(report, redactor).await,
        }
    }

    /// Writes the schema that came with the package, if one did.
    pub fn saved_schema(&self) -> Option<impl FnOnce(&mut Vec<u8>) -> io::Result<()> + use<>> {
        if let Self::Compiled(compiled) = self { compiled.saved_schema() } else { None }
    }
}

/// The folder that the program was started from, then that of its file, which differs behind a link.
fn program_folders() -> impl Iterator<Item = PathBuf> {
    let started = std::env::args_os().next().map(PathBuf::from).filter(|path| path.components().count() > 1);
    let programs = started.into_iter().chain(std::env::current_exe().and_then(fs_err::canonicalize));
    programs.filter_map(|program| program.parent().map(Path::to_owned))
}
