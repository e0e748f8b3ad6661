//! The Pulumi provider: it translates the engine's calls into the work of [`crate::shim`].

pub mod bridge;
pub mod cli;
pub mod convert;
pub mod cross;
pub mod diff;
pub mod inputs;
pub mod manifest;
pub mod mapping;
pub mod migrate;
pub mod package;
pub mod property;
pub mod replacement;
pub mod schemagen;
pub mod server;
pub mod source;
pub mod state;
