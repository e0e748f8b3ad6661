//! examples/hooks.rs, built and then run by the engine.

use std::process::Command;

use serde_json::{Value, json};

use crate::find;
use crate::support::{Running, Stack, reveal};

fn build_example() -> String {
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["build", "--example", "hooks", "--message-format=json"])
        .current_dir(env!("CARGO_MANIFEST_DIR"));
    // Cargo has set these for the test, and build scripts that watch them would run again.
    let is_for_the_test = |name: &String| {
        ["CARGO_PKG_", "CARGO_MANIFEST_", "OUT_DIR"].iter().any(|start| name.starts_with(start))
    };
    for name in std::env::vars().map(|(name, _)| name).filter(is_for_the_test) {
        cargo.env_remove(name);
    }
    let messages = Running::start(&mut cargo).wait().success().stdout;
    let executable =
        |line| Some(serde_json::from_str::<Value>(line).ok()?["executable"].as_str()?.to_owned());
    messages.lines().find_map(executable).unwrap()
}

#[test]
fn the_example_computes_an_id_and_a_default_and_adjusts_settings() {
    let stack = Stack::new();
    stack.pulumi(&["plugin", "install", "resource", "pki", "1.0.0", "--file", &build_example()]).success();
    let certificate = |hours: Value| {
        json!({"type": "pki:SelfSignedCert", "properties": {
            "privateKeyPem": "${key.privateKeyPem}", "allowedUses": ["server_auth"], "validityPeriodHours": hours,
        }})
    };
    let mut own = certificate(90.into());
    own["properties"]["earlyRenewalHours"] = 1.into();
    stack.program(json!({"resources": {
        "key": {"type": "pki:PrivateKey", "properties": {"algorithm": "ED25519"}},
        "plain": certificate(90.into()),
        "hidden": certificate(json!({"fn::secret": 60})),
        "own": own,
    }}));
    // The provider refuses a proxy without a scheme. Nothing here connects to it.
    stack.config("pki:proxy", &json!({"url": "localhost:1"}));
    stack.up().success();

    let resources = stack.resources();
    let key = find(&resources, "key");
    assert_eq!(key["id"], format!("ED25519/{}", key["outputs"]["publicKeyFingerprintMd5"].as_str().unwrap()));
    let hours = |name| &find(&resources, name)["outputs"]["earlyRenewalHours"];
    assert_eq!((hours("plain"), hours("own")), (&json!(30), &json!(1)));
    assert!(hours("hidden").is_object() && reveal(hours("hidden")) == 20);
    stack.refresh().unchanged();
    stack.preview().unchanged();

    stack.config("pki:proxy", &json!({"url": "localhost:1", "username": "u", "password": "p"}));
    stack.preview().failure("a proxy with a password needs a URL with its scheme");

    // A manifest beside the binary takes over, and here it has nothing for the hooks.
    let other =
        "name = 'pki'\nversion = '1.0.0'\nprovider = [{ source = 'registry.terraform.io/hashicorp/random' }]";
    stack.write(stack.path("pulumi-home/plugins/resource-pki-v1.0.0/pulumi-resource-pki.toml"), other);
    stack.destroy().failure("compute_id.tls_private_key: the provider has no such resource");
}
