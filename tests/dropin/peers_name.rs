//! SDKs that are generated while the bridge runs under the peer's name.

use serde_json::{Value, json};

use crate::link_in_bin;
use crate::support::{Plugin, Stack, tools};

const PEERS_VERSION: &str = "1.1.1";

#[track_caller]
fn asks_for_the_peers_version(schema: &Value) {
    let base = json!({ "name": "terraform-provider", "version": PEERS_VERSION });
    assert_eq!(schema["parameterization"]["baseProvider"], base);
}

fn project_made_with_the_peer() -> (Stack, String) {
    let stack = Stack::with_plugin(Plugin::drop_in());
    let provider = link_in_bin(&stack, "sdk", &tools::fixture("sdk"));
    let package =
        json!({ "source": "terraform-provider", "version": PEERS_VERSION, "parameters": [provider] });
    let pen = json!({ "type": "sdk:Thing", "properties": { "label": "owls" } });
    stack.program(json!({ "packages": { "sdk": package }, "resources": { "pen": pen } }));
    (stack, provider)
}

#[track_caller]
fn deploys_under_the_peers_version(stack: &Stack) {
    let up = stack.up().changed(&[("pen", "create")]);
    assert!(!up.mentions("expected to have version"), "{}", up.text());
    let state = stack.export();
    let provider = state["deployment"]["resources"]
        .as_array()
        .unwrap()
        .iter()
        .find(|resource| resource["type"] == "pulumi:providers:sdk");
    assert_eq!(provider.unwrap()["inputs"]["__internal"]["version"], PEERS_VERSION);
}

#[test]
fn installed_in_the_peers_place_it_keeps_the_peers_version() {
    let (stack, provider) = project_made_with_the_peer();
    stack.install(&Plugin::drop_in(), PEERS_VERSION);
    let (plugin, program) = (
        format!("terraform-provider@{PEERS_VERSION}"),
        fs_err::read(stack.project().join("Pulumi.yaml")).unwrap(),
    );
    // The folder alone tells.
    stack.program(json!({}));
    asks_for_the_peers_version(&stack.pulumi(&["package", "get-schema", &plugin, &provider]).json());
    stack.write("Pulumi.yaml", program);
    stack.pulumi(&["install"]).success();
    deploys_under_the_peers_version(&stack);
}

#[test]
fn linked_on_the_path_it_keeps_the_version_that_the_project_lists() {
    let (mut stack, provider) = project_made_with_the_peer();
    asks_for_the_peers_version(&stack.add_package(&[&provider]));
    // The peer stays installed. This one would fail if it ran.
    stack.install(&Plugin::new("terraform-provider", "/bin/false"), PEERS_VERSION);
    let path = [stack.plugin_path().parent().unwrap().to_owned(), tools::root().join("bin")];
    stack.env("PATH", std::env::join_paths(path).unwrap());
    deploys_under_the_peers_version(&stack);
}
