//! The Pulumi side. It has three jobs: to run as a provider ([`runtime`]), to make packages ([`package`],
//! [`schema`], [`docs`]), and to offer one-off commands ([`tools`]). docs/architecture.md has the map.

pub mod cli;
pub mod docs;
pub mod importer;
pub mod mapping;
pub mod package;
pub mod pulumi;
pub mod resource;
pub mod runtime;
pub mod schema;
pub mod tools;
