//! The Pulumi project around the working directory: its files, and its stack through the `pulumi` program.

use std::io::{self, Write};
use std::path::Path;

use serde_json::Value as Json;

use super::{MigrateError, Migrated, refuse};
use crate::shim::install::temp_file_beside;
use crate::shim::redact::Redactor;
use crate::shim::value::json;
use crate::tfbridge::pulumi::command;
use crate::tfbridge::pulumi::project_file::ProjectFile;

pub struct Project {
    pub(super) file: ProjectFile,
    /// `None` for the selected stack.
    stack: Option<String>,
    /// Knows the secrets of the state that is moved, which the CLI and the providers may quote.
    pub(super) redactor: Redactor,
}

impl Project {
    pub fn find(stack: Option<String>) -> Migrated<Self> {
        let Some(file) = ProjectFile::find()? else {
            return refuse(
                "there is no Pulumi.yaml here or above; run this in a Pulumi project (see `pulumi new`)",
            );
        };
        Ok(Self { file, stack, redactor: Redactor::default() })
    }

    pub fn root(&self) -> &Path {
        &self.file.folder
    }

    pub(super) fn name(&self) -> &str {
        self.file.settings["name"].as_str().unwrap_or_default()
    }

    pub(super) fn is_yaml(&self) -> bool {
        let runtime = &self.file.settings["runtime"];
        *runtime == "yaml" || runtime["name"] == "yaml"
    }

    /// Without its organization and project, as in a URN.
    pub(super) fn stack_name(&self) -> Migrated<String> {
        let printed = self.pulumi(&["stack", "--show-name"], "")?;
        Ok(String::from_utf8_lossy(&printed).trim().rsplit('/').next().unwrap_or_default().to_owned())
    }

    pub(super) fn pulumi_json(&self, arguments: &[&str]) -> Migrated<Json> {
        json::parse(&self.pulumi(arguments, "")?).map_err(|error| MigrateError::Pulumi {
            command: arguments.join(" "),
            printed: error.to_string(),
        })
    }

    pub(super) fn pulumi(&self, arguments: &[&str], input: &str) -> Migrated<Vec<u8>> {
        let failed = |printed| MigrateError::Pulumi { command: arguments.join(" "), printed };
        let ended = command::run(&mut command::pulumi(self.root(), self.stack.as_deref(), arguments), input);
        let ended = ended.map_err(|error| failed(error.to_string()))?;
        if !ended.status.success() {
            return Err(failed(self.redactor.redact(&command::complaint(&ended))));
        }
        Ok(ended.stdout)
    }
}

/// Writes all of the file or nothing, readable only by its owner if it is `private`.
pub fn write_file(path: &Path, contents: &str, private: bool, overwrite: bool) -> io::Result<()> {
    let mut draft = temp_file_beside(path, private)?;
    draft.write_all(contents.as_bytes())?;
    draft.as_file().sync_all()?;
    let placed = if overwrite { draft.persist(path) } else { draft.persist_noclobber(path) };
    placed.map(drop).map_err(|failure| {
        io::Error::new(failure.error.kind(), format!("cannot write {}: {}", path.display(), failure.error))
    })
}
