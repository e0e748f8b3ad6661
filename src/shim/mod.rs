//! The work of Terraform's core toward a provider. Nothing here knows of the other side.

pub mod install;
