//! Moving state between a Terraform state file and a Pulumi stack. docs/migrating.md describes it.
//!
//! No object is read or changed here. A provider gives its schema, validates, and upgrades state of an older
//! version. Only for a program is it configured, and asked for plans.

mod chosen;
mod config;
mod current;
mod declared;
mod displaced;
mod export;
mod import;
mod links;
mod names;
mod notes;
mod order;
mod packages;
mod program;
mod project;
mod providers;
mod secrets;
mod sensitive;
mod settings;
mod stack;
mod translate;
mod undo;
mod written;

pub use chosen::ChosenNames;
pub use displaced::free_name;
pub use export::{Exporting, export};
pub use import::{Importing, ProgramOptions, import};
pub use project::{Project, write_file};

use crate::shim::install::InstallError;
use crate::shim::schema::SchemaError;
use crate::tfbridge::package::LoadError;

/// Part of Terraform's own program, so there is no binary to run.
const BUILT_IN: &str = "terraform.io/builtin/terraform";

#[derive(Debug, thiserror::Error)]
pub enum MigrateError {
    /// With the cause and the next step.
    #[error("{0}")]
    Refused(String),
    #[error("`pulumi {command}` failed: {printed}")]
    Pulumi { command: String, printed: String },
    #[error(
        "{0}\nThe stack could not be read again, so it may or may not have the resources. The files are written. Run \
         this command again before any update."
    )]
    Undecided(Box<MigrateError>),
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Install(#[from] InstallError),
    #[error(transparent)]
    Schema(#[from] SchemaError),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

type Migrated<T> = Result<T, MigrateError>;

fn refuse<T>(message: impl Into<String>) -> Migrated<T> {
    Err(MigrateError::Refused(message.into()))
}
