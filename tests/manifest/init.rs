//! `tfbridge init`.

use serde_json::{Value, json};

use crate::keys;
use crate::support::{Sandbox, Stack, tools};

#[test]
fn a_starting_manifest_describes_the_same_package_pinned_or_not() {
    let mut sandbox = Sandbox::new();
    sandbox.env("FIXTURE_AWKWARD", "1");
    let members = |source: &str| {
        let schema = sandbox.tfbridge(&["schema", source]).json();
        ["name", "version", "config", "resources", "functions", "types"].map(|key| schema[key].clone())
    };
    let local = ["sdk", "fw", "raw"].map(|name| {
        sandbox.link(format!("bin/terraform-provider-{name}"), &tools::fixture(name));
        format!("./bin/terraform-provider-{name}")
    });
    for (position, source) in
        local.iter().map(String::as_str).chain(["registry.terraform.io/hashicorp/tls"]).enumerate()
    {
        let (plain, pinned) = (format!("{position}.toml"), format!("deep/er/{position}.toml"));
        sandbox.tfbridge(&["init", source, "--out", &plain]).success();
        sandbox.tfbridge(&["init", source, "--pin", "--out", &pinned]).success();
        let expected = members(source);
        assert!(members(&plain) == expected && members(&pinned) == expected, "{source}");
    }
    let written: Value = toml::from_slice(&fs_err::read(sandbox.project().join("3.toml")).unwrap()).unwrap();
    assert_eq!(
        written["provider"],
        json!([{"source": "registry.terraform.io/hashicorp/tls", "version": "4.3.0"}])
    );
    sandbox.tfbridge(&["init", &local[0], "--out", "3.toml"]).failure("3.toml exists");
}

#[test]
fn pins_keep_names_and_shapes_through_a_provider_upgrade() {
    let mut stack = Stack::new();
    let source = stack.link_provider("sdk", &tools::fixture("sdk"));
    let source = source.to_str().unwrap();
    stack.tfbridge(&["init", source, "--pin"]).success();
    stack.add_package(&["--manifest", "tfbridge.toml"]);
    stack.program(json!({
        "resources": {"a": {"type": "sdk:Versioned", "properties": {"roof": {"material": "tin"}, "doors": [{"side": "n"}]}}},
        "outputs": {"both": "${a.roof.material} ${a.doors[0].side}"},
    }));
    stack.up().changed(&[("a", "create")]);

    stack.env("FIXTURE_VERSION", "2");
    let inputs = |source| {
        let schema = stack.tfbridge(&["schema", source]).json();
        keys(&schema["resources"]["sdk:index/versioned:Versioned"]["inputProperties"]).join(" ")
    };
    assert_eq!(inputs(source), "door key label roofs size versionedId");
    assert_eq!(inputs("tfbridge.toml"), "doors key label roof size versionedId");
    stack.operate("up", &["--refresh"]).success();
    assert_eq!(stack.outputs()["both"], "tin n");
    assert_eq!(["create", "update"].map(|call| stack.store().calls(call).len()), [1, 0]);
}
