//! The work of Terraform's core toward a provider. Nothing here knows who asks for it.

pub mod diagnostics;
pub mod encoding;
#[cfg(test)]
pub mod fake;
pub mod install;
pub mod lifecycle;
pub mod mux;
pub mod plan;
pub mod plugin;
pub mod provider;
pub mod record;
pub mod redact;
pub mod schema;
pub mod tfconfig;
pub mod tfstate;
pub mod threads;
pub mod value;
pub mod variables;

/// The release whose behaviour the cross-tests compare with. Providers and registries tailor their answers to it.
pub const TERRAFORM_VERSION: &str = "1.15.5";
