//! Manifests, named plugins and muxed providers, through the real `pulumi` and real providers.
#![allow(clippy::unwrap_used, reason = "a failed set-up should fail the test")]

#[path = "../support/mod.rs"]
mod support;

mod hooks;
mod init;
mod mistakes;
mod mux;
mod named;
mod official;
mod overrides;
mod published;

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::Value;
use support::{Plugin, Sandbox, Stack, tools};

/// Writes `pkg/tfbridge.toml`, for the package `zoo` on one fixture that lies beside it.
fn write_manifest(sandbox: &Sandbox, fixture: &str, rules: &str) {
    sandbox.link(format!("pkg/bin/terraform-provider-{fixture}"), &tools::fixture(fixture));
    let provider = format!("[[provider]]\nsource = \"./bin/terraform-provider-{fixture}\"");
    sandbox.write("pkg/tfbridge.toml", format!("name = \"zoo\"\nversion = \"1.0.0\"\n{provider}\n{rules}"));
}

/// Writes a script that runs `program` under the script's own path. It is quicker to pack than a debug build.
fn stand_in(sandbox: &Sandbox, file: &str, program: &Path) -> PathBuf {
    let script = sandbox.write(file, format!("#!/bin/bash\nexec -a \"$0\" '{}' \"$@\"\n", program.display()));
    fs_err::set_permissions(&script, std::fs::Permissions::from_mode(0o755)).unwrap();
    script
}

/// Runs `tfbridge package`, and installs the archive. With `quick`, a stand-in is packed for the program.
#[track_caller]
fn install_packaged(stack: &Stack, name: &str, version: &str, arguments: &[&str], quick: bool) {
    stand_in(stack, "stand-in", &Plugin::bridge().binary);
    let binary: &[&str] = if quick { &["--binary", "stand-in"] } else { &[] };
    let out = format!("dist-{name}");
    let archive = stack.tfbridge(&[&["package", "--out", &out], arguments, binary].concat()).success().stdout;
    assert!(archive.starts_with(&format!("{out}/pulumi-resource-{name}-v{version}-")), "{archive}");
    stack.pulumi(&["plugin", "install", "resource", name, version, "--file", archive.trim()]).success();
}

fn keys(object: &Value) -> Vec<&str> {
    let mut keys: Vec<_> = object.as_object().unwrap().keys().map(String::as_str).collect();
    keys.sort_unstable();
    keys
}

/// The state of the resource with this name, among those of a stack.
#[track_caller]
fn find<'a>(resources: &'a [Value], name: &str) -> &'a Value {
    let has_name = |resource: &&Value| resource["urn"].as_str().unwrap().ends_with(&format!("::{name}"));
    resources.iter().find(has_name).unwrap()
}

/// Rewrites each resource of a stack as a statically bridged provider would have stored it: `__defaults`
/// in the inputs, no delta, and in `__meta` only the schema version. `more` may add to that.
fn store_as_static_bridge(stack: &Stack, more: impl Fn(&mut Value)) {
    let mut export = stack.export();
    let resources = export["deployment"]["resources"].as_array_mut().unwrap();
    for resource in
        resources.iter_mut().filter(|resource| !resource["type"].as_str().unwrap().starts_with("pulumi:"))
    {
        let outputs = resource["outputs"].as_object_mut().unwrap();
        outputs.remove("__pulumi_raw_state_delta").unwrap();
        let meta = support::reveal(&outputs.remove("__meta").unwrap());
        let meta: Value = serde_json::from_str(meta.as_str().unwrap()).unwrap();
        if let Some(version) = meta.get("schema_version") {
            outputs.insert("__meta".into(), format!(r#"{{"schema_version":{version}}}"#).into());
        }
        resource["inputs"]["__defaults"] = Value::Array(Vec::new());
        more(resource);
    }
    stack.import_state(&export).success();
}
