//! The short cuts that make the bridge quick must never show: the schema cache, and calls that share a process.
#![allow(clippy::unwrap_used, reason = "a failed set-up should fail the test")]

mod binaries;
mod concurrency;
#[path = "../../benches/bridge/engine.rs"]
mod engine;
#[cfg(target_os = "linux")]
mod footprint;
mod settings;
mod storage;
#[path = "../support/mod.rs"]
mod support;

use std::path::{Path, PathBuf};
use std::process::Output;

use engine::Session;
use support::{Plugin, Sandbox};

/// A sandbox that logs the bridge's calls, with a cache in `cache`.
fn sandbox() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.env("TF_LOG_CORE", "debug");
    sandbox.env("TFBRIDGE_SCHEMA_CACHE", sandbox.path("cache"));
    sandbox
}

/// All but the cache's indexes of variables.
fn files(folder: &Path) -> Vec<PathBuf> {
    let all = fs_err::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    all.filter(|file| !file.to_string_lossy().ends_with(".index.tfschema")).collect()
}

/// A package's schema, and whether the provider was asked for its own.
struct Loaded {
    schema: String,
    asked: bool,
}

impl Loaded {
    #[track_caller]
    fn from_output(output: Output) -> Self {
        let log = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{log}");
        Self { schema: String::from_utf8(output.stdout).unwrap(), asked: log.contains("GetProviderSchema") }
    }

    #[track_caller]
    fn fresh(self) -> String {
        assert!(self.asked, "the schema came from the cache");
        self.schema
    }

    #[track_caller]
    fn cached(self) -> String {
        assert!(!self.asked, "the provider was asked for its schema");
        self.schema
    }
}

#[track_caller]
fn load(sandbox: &Sandbox, source: impl AsRef<Path>) -> Loaded {
    let mut command = sandbox.command(env!("CARGO_BIN_EXE_tfbridge"));
    Loaded::from_output(command.arg("schema").arg(source.as_ref()).output().unwrap())
}

async fn plugin(sandbox: &Sandbox, provider: &Path) -> Session {
    Session::start(sandbox.command(Plugin::bridge().binary), provider.to_str().unwrap()).await
}
