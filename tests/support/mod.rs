//! Drivers for the real `pulumi`, `terraform`, providers and servers, shared by the test binaries.
//!
//! Each driver owns a temporary folder and a clean environment, and panics when its set-up fails.
//! A test binary includes this module with `#[path = "../support/mod.rs"] mod support;`.
#![allow(dead_code, unused_imports, reason = "each test binary uses a different part")]
#![allow(clippy::unwrap_used, reason = "a failed set-up should fail the test")]

pub mod echoes;
mod events;
mod languages;
mod process;
mod sandbox;
mod servers;
mod stack;
mod store;
mod terraform;
pub mod tools;

pub use events::Step;
pub use process::{Run, Running, wait_until};
pub use sandbox::Sandbox;
pub use servers::{Moto, Postgres, WebServer};
pub use stack::{Plugin, Stack, is_secret, reveal};
pub use store::Store;
pub use terraform::Terraform;
