//! Stacks that this build did not write: the peer's, those of earlier releases, and edited ones.
#![allow(clippy::unwrap_used, reason = "a failed set-up should fail the test")]

mod edited;
mod features;
#[expect(dead_code, reason = "only packages are needed here")]
#[path = "../schema/invented.rs"]
mod invented;
mod peer;
mod peers_name;
mod recorded;
mod releases;
#[path = "../support/mod.rs"]
mod support;

use std::path::Path;

use serde_json::Value;
use support::Stack;

fn read_json(file: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&fs_err::read(file.as_ref()).unwrap()).unwrap()
}

/// Copies `Pulumi.yaml` and `sdks/` into the project.
fn copy_program(folder: &Path, stack: &Stack) {
    stack.write("Pulumi.yaml", fs_err::read(folder.join("Pulumi.yaml")).unwrap());
    for package in fs_err::read_dir(folder.join("sdks")).into_iter().flatten() {
        for file in fs_err::read_dir(package.unwrap().path()).unwrap().map(|file| file.unwrap().path()) {
            stack.write(file.strip_prefix(folder).unwrap(), fs_err::read(&file).unwrap());
        }
    }
}

#[track_caller]
fn edit_program(stack: &Stack, from: &str, to: &str) {
    let program = fs_err::read_to_string(stack.project().join("Pulumi.yaml")).unwrap();
    assert!(program.contains(from), "the program has no {from}");
    stack.write("Pulumi.yaml", program.replace(from, to));
}

/// Links a provider where the stored parameters look for it, and returns that path.
fn link_in_bin(stack: &Stack, name: &str, binary: &Path) -> String {
    let path = format!("./bin/terraform-provider-{name}");
    stack.link(&path, binary);
    path
}

fn resources_of(export: &mut Value) -> &mut Vec<Value> {
    export["deployment"]["resources"].as_array_mut().unwrap()
}

fn resource_in<'a>(export: &'a mut Value, name: &str) -> &'a mut Value {
    let suffix = format!("::{name}");
    resources_of(export)
        .iter_mut()
        .find(|resource| resource["urn"].as_str().unwrap().ends_with(&suffix))
        .unwrap()
}
