//! Installing providers from an HTTPS registry and mirrors on loopback, compared with the real `terraform`.
//!
//! Linux only: elsewhere the system's trust store cannot be pointed at a test's own CA.
#![cfg(target_os = "linux")]
#![expect(clippy::unwrap_used, reason = "a failure in a test's set-up should stop the test")]

#[path = "../support/mod.rs"]
mod support;

mod agreement;
mod cache;
mod catalog;
mod locked;
mod messages;
mod network;
mod oci;
mod pulumi;
mod server;
mod sources;
mod trust;
mod world;
