//! The folder that `plugins.providers` points at: the derived files, and this program as the plugin.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::shim::install::temp_file_beside;
use crate::tfbridge::package::{CompiledPackage, NamedPlugin};
use crate::tfbridge::pulumi::project_file::ProjectFile;

pub(super) struct Folder<'a> {
    pub package: &'a str,
    pub path: PathBuf,
}

/// From the project's folder, as `Pulumi.yaml` has it.
pub(super) fn usual_path(package: &str) -> String {
    format!("./.tfbridge/{package}")
}

/// Puts this program into the folder of each package that the project has adopted, and gives their names.
pub fn install_plugins(project: &ProjectFile) -> io::Result<Vec<&str>> {
    let folders =
        project.provider_plugins().map(|(package, path)| Folder { package, path: project.folder.join(path) });
    folders.filter(Folder::is_ours).map(|folder| folder.install_plugin().map(|()| folder.package)).collect()
}

/// Readers see the old content or the new. Behind a link, the file that it leads to is replaced.
pub(super) fn replace_file(path: &Path, content: &[u8]) -> io::Result<()> {
    let path = fs_err::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let mut draft = temp_file_beside(&path, false)?;
    draft.write_all(content)?;
    if let Ok(old) = path.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    fs_err::rename(draft.into_temp_path().keep()?, path)
}

impl Folder<'_> {
    fn manifest(&self) -> PathBuf {
        self.path.join(CompiledPackage::file_name(self.package))
    }

    fn binary(&self) -> PathBuf {
        self.path.join(format!("pulumi-resource-{}{}", self.package, std::env::consts::EXE_SUFFIX))
    }

    /// `tfbridge package` also compiles a manifest, but keeps it beside the result.
    pub fn is_ours(&self) -> bool {
        self.manifest().is_file() && !self.path.join(NamedPlugin::manifest_file(self.package)).exists()
    }

    pub fn has_plugin(&self) -> bool {
        self.binary().is_file()
    }

    pub fn write(&self, manifest: &str, gzipped_schema: Option<&[u8]>) -> io::Result<()> {
        let (package, schema) = (self.package, self.path.join(CompiledPackage::SCHEMA_FILE));
        let ignored = format!(
            "# `tfbridge install` puts the plugin here.\n/pulumi-resource-{package}\n/pulumi-resource-{package}.exe\n"
        );
        replace_file(&self.path.join(".gitignore"), ignored.as_bytes())?;
        gzipped_schema.map_or_else(|| remove_if_present(&schema), |bytes| replace_file(&schema, bytes))?;
        replace_file(&self.manifest(), manifest.as_bytes())?;
        self.install_plugin()
    }

    /// A copy, which goes on working when `tfbridge` itself moves.
    pub fn install_plugin(&self) -> io::Result<()> {
        let draft = temp_file_beside(&self.binary(), false)?.into_temp_path();
        fs_err::copy(std::env::current_exe()?, &draft)?;
        fs_err::rename(draft.keep()?, self.binary())
    }

    /// What the user has put there stays, and with it the folder.
    pub fn remove(&self) -> io::Result<()> {
        let others = [CompiledPackage::SCHEMA_FILE, ".gitignore"].map(|name| self.path.join(name));
        others
            .into_iter()
            .chain([self.binary(), self.manifest()])
            .try_for_each(|file| remove_if_present(&file))?;
        let around = self.path.parent().filter(|parent| parent.ends_with(".tfbridge"));
        let _ = [&*self.path].into_iter().chain(around).try_for_each(fs_err::remove_dir);
        Ok(())
    }
}

fn remove_if_present(file: &Path) -> io::Result<()> {
    if file.exists() { fs_err::remove_file(file) } else { Ok(()) }
}
