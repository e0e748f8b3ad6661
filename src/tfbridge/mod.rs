//! The Pulumi provider: it translates the engine's calls into the work of [`crate::shim`].

pub mod cli;
pub mod manifest;
pub mod mapping;
pub mod package;
pub mod property;
pub mod schemagen;
pub mod source;
