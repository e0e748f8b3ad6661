//! OpenTofu's `oci_mirror`: providers kept as artifacts in an OCI registry.

mod challenge;
mod logins;
mod mirror;
mod repository;
mod session;

pub(super) use logins::Logins;
pub(super) use mirror::{look_up, versions};
pub(super) use repository::{Repository, Template};
pub(super) use session::Session;
