//! A plugin that is one package. Its manifest lies beside its binary, as `pulumi-resource-NAME.toml` or compiled,
//! or is built into it.

use std::io;
use std::path::{Path, PathBuf};

use semver::Version;

use super::source::{Report, pulumi_home};
use super::{CompiledPackage, LoadError, LoadedPackage, Parameter, UnresolvedManifest};
use crate::shim::install::Environment;
use crate::shim::redact::Redactor;
use crate::shim::variables;
use crate::tfbridge::mapping::hooks::Hooks;
use crate::tfbridge::pulumi::project_file::ProjectFile;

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
        Self::first_in(
            variables::get_os(STAGING_VARIABLE).map(PathBuf::from).into_iter().chain(program_folders()),
            name,
        )
    }

    /// The package of the plugin that the engine would run for a project, if that plugin has a manifest.
    pub fn find(project: &ProjectFile, name: &str, version: Option<&str>) -> Result<Option<Self>, LoadError> {
        let program = format!("pulumi-resource-{name}");
        let own =
            project.provider_plugins().find(|(it, _)| *it == name).map(|(_, path)| project.folder.join(path));
        let ambient = || {
            let is_ignored =
                variables::get("PULUMI_IGNORE_AMBIENT_PLUGINS").is_some_and(|it| ["1", "true"].contains(&it));
            which::which(&program).ok().filter(|_| !is_ignored)?.parent().map(Path::to_owned)
        };
        let installed = || {
            let (plugins, prefix) = (
                pulumi_home(&Environment::of_process().ok()?)?.join("plugins"),
                format!("resource-{name}-v"),
            );
            let folders = fs_err::read_dir(plugins).ok()?.flatten().filter_map(|entry| {
                let found: Version = entry.file_name().to_str()?.strip_prefix(&prefix)?.parse().ok()?;
                entry
                    .path()
                    .is_dir()
                    .then(|| (Some(found.to_string().as_str()) == version, found, entry.path()))
            });
            folders.max().map(|(_, _, folder)| folder)
        };
        let Some(folder) = own.or_else(ambient).or_else(installed) else { return Ok(None) };
        let behind_link =
            fs_err::canonicalize(folder.join(&program)).ok().and_then(|it| it.parent().map(Path::to_owned));
        Self::first_in(std::iter::once(folder).chain(behind_link), name)
    }

    fn first_in(folders: impl Iterator<Item = PathBuf>, name: &str) -> Result<Option<Self>, LoadError> {
        for folder in folders {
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
                let sources = unresolved.resolve(None, &report).await?;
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
