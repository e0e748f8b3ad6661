//! Pulumi's own formats: values, project files and exported stacks, and its protocol and command line.

pub mod command;
pub mod deployment;
pub mod language_host;
pub mod project_file;
pub mod project_plugins;
pub mod property;
pub mod rpc;
pub mod yaml;
