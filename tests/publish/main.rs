//! What users do with generated SDKs, and what an author does to publish one: through `pulumi`, pip and npm.
#![allow(clippy::unwrap_used, reason = "a failed set-up should fail the test")]

#[path = "../support/mod.rs"]
mod support;

mod flows;
