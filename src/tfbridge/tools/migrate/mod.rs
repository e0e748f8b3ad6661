//! Moving state between a Terraform state file and a Pulumi stack. docs/migrating.md describes it.
//!
//! No provider is configured here, and none is asked to read or to plan: it only gives its schema, validates,
//! and upgrades state of an older version.

mod declared;
mod export;
mod import;
mod imported;
mod names;
mod order;
mod packages;
mod program;
mod project;
mod secrets;
mod sensitive;
mod stack;

pub use export::{Exporting, export};
pub use import::{Importing, import};
pub use project::{Project, write_file};

use crate::shim::install::InstallError;
use crate::shim::schema::SchemaError;
use crate::tfbridge::package::LoadError;

#[derive(Debug, thiserror::Error)]
pub enum MigrateError {
    /// With the cause and the next step.
    #[error("{0}")]
    Refused(String),
    #[error("`pulumi {command}` failed: {printed}")]
    Pulumi { command: String, printed: String },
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
