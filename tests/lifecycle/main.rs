//! Resources from their creation to their end, failures included, with real providers.
//!
//! A test drives the real `pulumi` where the engine has a part in the behaviour, and otherwise calls the
//! plugin over gRPC, which is many times quicker.
#![allow(clippy::unwrap_used, reason = "a failed step should fail the test")]

#[path = "../support/mod.rs"]
mod support;

mod client;
mod program;

mod actions;
mod dependents;
mod diffs;
mod echoes;
mod ephemeral;
mod failures;
mod forced;
mod identity;
mod imports;
mod messages;
mod processes;
mod refreshes;
mod replacements;
mod secrets;
mod services;
mod stale;
mod timeouts;
mod upgrades;
mod values;
mod write_only;

/// The fixtures that are built on an SDK.
const SDKS: [&str; 2] = ["sdk", "fw"];

/// Asserts that a text has a part.
#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

#[track_caller]
fn assert_lacks(text: &str, part: &str) {
    let lines: Vec<_> = text.lines().filter(|line| line.contains(part)).collect();
    assert!(lines.is_empty(), "{part:?} is in:\n{}", lines.join("\n"));
}
