//! The Pulumi project around the working directory: its files, and its stack through the `pulumi` program.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value as Json;

use super::{MigrateError, Migrated, refuse};
use crate::shim::install::temp_file_beside;
use crate::shim::redact::Redactor;
use crate::shim::value::json;
use crate::tfbridge::pulumi::command;
use crate::tfbridge::pulumi::project_file::ProjectFile;

const CONFIG_EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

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

    /// Where the stack's configuration is, or will be.
    pub(super) fn config_files(&self, stack: &str) -> [PathBuf; 3] {
        CONFIG_EXTENSIONS.map(|extension| self.config_folder().join(format!("Pulumi.{stack}.{extension}")))
    }

    fn config_folder(&self) -> PathBuf {
        self.root().join(self.file.settings["stackConfigDir"].as_str().unwrap_or_default())
    }

    /// Those that have a file of configuration.
    pub(super) fn other_stacks(&self, stack: &str) -> Vec<String> {
        let other = |entry: fs_err::DirEntry| {
            let file = entry.file_name();
            let (name, extension) = file.to_str()?.strip_prefix("Pulumi.")?.rsplit_once('.')?;
            (name != stack && CONFIG_EXTENSIONS.contains(&extension)).then(|| name.to_owned())
        };
        let mut names: Vec<_> = fs_err::read_dir(self.config_folder())
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(other)
            .collect();
        names.sort();
        names
    }

    /// Without its organization and project, as in a URN.
    pub(super) fn stack_name(&self) -> Migrated<String> {
        let printed = self.pulumi(&["stack", "--show-name"], b"")?;
        Ok(String::from_utf8_lossy(&printed).trim().rsplit('/').next().unwrap_or_default().to_owned())
    }

    pub(super) fn pulumi_json(&self, arguments: &[&str]) -> Migrated<Json> {
        json::parse(&self.pulumi(arguments, b"")?).map_err(|error| MigrateError::Pulumi {
            command: arguments.join(" "),
            printed: error.to_string(),
        })
    }

    pub(super) fn pulumi(&self, arguments: &[&str], input: &[u8]) -> Migrated<Vec<u8>> {
        self.run(&mut self.command(arguments), input)
    }

    pub(super) fn command(&self, arguments: &[&str]) -> Command {
        command::pulumi(self.root(), self.stack.as_deref(), arguments)
    }

    pub(super) fn run(&self, command: &mut Command, input: &[u8]) -> Migrated<Vec<u8>> {
        let words = command
            .get_args()
            .map(|word| word.to_string_lossy())
            .take_while(|word| word != "--non-interactive");
        let words = words.collect::<Vec<_>>().join(" ");
        let failed = |printed| MigrateError::Pulumi { command: words.clone(), printed };
        let ended = command::run(command, input);
        let ended = ended.map_err(|error| failed(error.to_string()))?;
        if !ended.status.success() {
            return Err(failed(self.redactor.redact(&command::complaint(&ended))));
        }
        Ok(ended.stdout)
    }
}

/// Writes all of the file or nothing, readable only by its owner if it is `private`.
pub fn write_file(path: &Path, contents: &[u8], private: bool, overwrite: bool) -> io::Result<()> {
    let mut draft = temp_file_beside(path, private)?;
    draft.write_all(contents)?;
    draft.as_file().sync_all()?;
    let placed = if overwrite { draft.persist(path) } else { draft.persist_noclobber(path) };
    placed.map(drop).map_err(|failure| {
        io::Error::new(failure.error.kind(), format!("cannot write {}: {}", path.display(), failure.error))
    })
}
