//! Cross-tests: Terraform and Pulumi with the bridge must send a provider the same. See docs/cross-testing.md.
#![allow(clippy::unwrap_used, reason = "a failed set-up should fail the test")]

#[path = "../support/mod.rs"]
mod support;

mod case;
mod command;
mod engine;
mod generated;
mod lifecycle;
mod protocol;
mod released;
mod secrets;
mod shapes;
