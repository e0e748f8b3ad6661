//! The Pulumi schemas that the bridge writes: against the peer's, Pulumi's binder and its SDK generators.
#![allow(clippy::unwrap_used, reason = "a failed set-up should fail the test")]

mod binder;
mod calls;
mod cli;
mod hazards;
mod invented;
mod java_dotnet;
mod modules;
mod names;
mod odd;
mod peer;
mod sdks;
#[path = "../support/mod.rs"]
mod support;

use std::path::{Path, PathBuf};

use serde_json::Value;
use support::{Sandbox, tools};

/// What `tfbridge schema` prints for a binary that is linked as `./bin/terraform-provider-NAME`.
fn schema_of(sandbox: &Sandbox, name: &str, binary: &Path, flags: &[&str]) -> Value {
    let path = format!("./bin/terraform-provider-{name}");
    sandbox.link(&path, binary);
    sandbox.tfbridge(&[&["schema", &path], flags].concat()).json()
}

/// The binary of a fixture, or of a released provider in either mirror.
fn any_provider(name: &str) -> PathBuf {
    if ["sdk", "fw", "raw"].contains(&name) {
        tools::fixture(name)
    } else if tools::mirror().join("registry.terraform.io/hashicorp").join(name).exists() {
        tools::provider(name)
    } else {
        tools::large_provider(name)
    }
}

/// Asserts that Pulumi's binder accepts the schema.
#[track_caller]
fn bind(sandbox: &Sandbox, schema: &Value) {
    let file = sandbox.write("bound.json", schema.to_string());
    let run = sandbox.run(tools::program("pulumi-codegen"), &["bind", file.to_str().unwrap()]).success();
    // It frowns at `sslMode` beside `sslmode`, but programs already use both.
    assert!(run.stderr.lines().all(|warning| warning.contains("both reduce to")), "{}", run.stderr);
}
