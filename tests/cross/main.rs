//! Cross-tests: Terraform and Pulumi with the bridge must send a provider the same. See docs/cross-testing.md.
#![allow(clippy::unwrap_used, reason = "a failed set-up should fail the test")]

#[path = "../support/mod.rs"]
mod support;

mod case;
mod command;
mod engine;
mod excuses;
mod folders;
mod generated;
mod lifecycle;
mod protocol;
mod released;
mod secrets;
mod shapes;
mod translation;

use pulumi_tfbridge::tfbridge::tools::cross::differences::{DIFFERENCES, Difference};

#[test]
fn the_manual_lists_the_known_differences() {
    let row = |known: &Difference| format!("| {} | {} |\n", known.name, known.reason);
    let table =
        "| Difference | Reason |\n|---|---|\n".to_owned() + &DIFFERENCES.iter().map(row).collect::<String>();
    let page = include_str!("../../docs/cross-testing.md");
    assert!(page.contains(&format!("{table}\n")), "docs/cross-testing.md needs this table:\n{table}");
}
