//! Pulumi's own formats: values, project files and exported stacks.

pub mod deployment;
pub mod project_file;
pub mod property;
pub mod yaml;
