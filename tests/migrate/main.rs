//! `tfbridge state import` and `export`, between the real `terraform` and the real `pulumi`.
#![allow(clippy::unwrap_used, reason = "a failed set-up should fail the test")]

#[path = "../support/mod.rs"]
mod support;

mod estate;
mod failures;
mod kinds;
mod languages;
mod packages;
mod programs;
mod refusals;
mod scale;
mod scenarios;
mod secrets;

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::Value;
use support::{Run, Sandbox, Stack, Terraform, tools};

fn checkout(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// Copies a file of testdata/migrate/FOLDER into Terraform's working directory.
fn copy(terraform: &Terraform, folder: &str, file: &str) {
    let source = checkout("testdata/migrate").join(folder).join(file);
    terraform.write(file, fs_err::read(source).unwrap());
}

/// A stack with the plugin installed and no package.
fn empty_stack() -> Stack {
    let stack = Stack::new();
    stack.install(&support::Plugin::bridge(), env!("CARGO_PKG_VERSION"));
    stack
}

fn import(stack: &Stack, terraform: &Terraform, flags: &[&str]) -> Run {
    stack.tfbridge(&[&["state", "import", terraform.state_file().to_str().unwrap()], flags].concat())
}

fn read(stack: &Stack, file: &str) -> String {
    fs_err::read_to_string(stack.project().join(file)).unwrap()
}

/// The flag that names Terraform's folder.
fn config_flag(terraform: &Terraform) -> String {
    format!("--config={}", terraform.project().display())
}

#[track_caller]
fn edit(sandbox: &Sandbox, file: &str, from: &str, to: &str) {
    let text = fs_err::read_to_string(sandbox.project().join(file)).unwrap();
    assert!(text.contains(from), "{file} has no {from}:\n{text}");
    sandbox.write(file, text.replace(from, to));
}

/// Has `pulumi` run these shell commands first, with the real program in `$REAL`.
fn wrap_pulumi(stack: &mut Stack, commands: &str) {
    let script = format!(
        "#!/bin/sh\nREAL='{}'\n{commands}\nexec \"$REAL\" \"$@\"\n",
        tools::program("pulumi").display()
    );
    let file = stack.write(stack.path("wrapper/pulumi"), script);
    fs_err::set_permissions(file, std::fs::Permissions::from_mode(0o755)).unwrap();
    let path = [stack.path("wrapper"), tools::root().join("bin"), "/usr/bin".into(), "/bin".into()];
    stack.env("PATH", std::env::join_paths(path).unwrap());
}

/// Puts an export in the place of Terraform's state, which is removed first so that nothing can come from it.
#[track_caller]
fn export(stack: &Stack, terraform: &Terraform) -> Run {
    let file = terraform.state_file();
    fs_err::remove_file(&file).ok();
    let run = stack.tfbridge(&["state", "export", file.to_str().unwrap()]).success();
    assert_eq!(fs_err::metadata(file).unwrap().permissions().mode() & 0o777, 0o600);
    run
}

#[track_caller]
fn assert_empty_plan(terraform: &Terraform, flags: &[&str]) {
    terraform.terraform(&[&["plan", "-detailed-exitcode"], flags].concat()).success();
}

/// Asserts that no secret is in the clear in the stack's files or in what the import printed.
#[track_caller]
fn assert_hidden(stack: &Stack, import: &Run, secrets: &[&str]) {
    let mut programs = ["Main.yaml", "__main__.py", "index.ts", "main.go"].into_iter();
    let program = programs.rfind(|file| stack.project().join(file).exists()).unwrap();
    for text in [stack.state_text(), read(stack, program), read(stack, "Pulumi.test.yaml"), import.text()] {
        for secret in secrets {
            assert!(!text.contains(secret), "{secret} shows in:\n{text}");
        }
    }
}

/// Each managed object of a state, with its place and with all that its provider gets back.
fn objects(state: &Value) -> Vec<Value> {
    let managed =
        state["resources"].as_array().unwrap().iter().filter(|resource| resource["mode"] == "managed");
    let mut objects: Vec<Value> = Vec::new();
    for resource in managed {
        for instance in resource["instances"].as_array().unwrap() {
            let place = ["module", "type", "name", "provider"].map(|key| (key, resource[key].clone()));
            let kept = ["index_key", "status", "schema_version", "private", "identity", "attributes"];
            objects.push(place.into_iter().chain(kept.map(|key| (key, instance[key].clone()))).collect());
        }
    }
    objects.sort_by_key(|object| ["module", "type", "name", "index_key"].map(|key| object[key].to_string()));
    objects
}
