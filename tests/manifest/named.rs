//! The archives of `tfbridge package`.

use serde_json::json;

use crate::support::{Stack, tools};
use crate::{install_packaged, stand_in, store_as_static_bridge};

const LOCAL: &str = r#"
name = "zoo"
version = "2.1.0"
provider = [{ source = "./terraform-provider-sdk" }]
"#;

#[test]
fn a_named_plugin_needs_no_parameter_and_takes_over_a_static_bridges_state() {
    let stack = Stack::new();
    stand_in(&stack, "pkg/terraform-provider-sdk", &tools::fixture("sdk"));
    stack.write("pkg/tfbridge.toml", LOCAL);
    install_packaged(&stack, "zoo", "2.1.0", &["pkg/tfbridge.toml"], true);
    fs_err::remove_dir_all(stack.project().join("pkg")).unwrap();

    let plugin = stack.path("pulumi-home/plugins/resource-zoo-v2.1.0/pulumi-resource-zoo");
    assert_eq!(stack.run(&plugin, &["--version"]).success().stdout, "2.1.0\n");
    let get_schema = ["package", "get-schema", plugin.to_str().unwrap()];
    let schema = stack.pulumi(&get_schema).json();
    assert_eq!((&schema["version"], schema.get("parameterization")), (&json!("2.1.0"), None));
    stack
        .pulumi(&[&get_schema[..], &["hashicorp/random"]].concat())
        .failure("the plugin zoo takes no parameters");

    let program = |label: &str| {
        stack.program(json!({"resources": {
            "thing": {"type": "zoo:Thing", "properties": {"label": label, "notes": {"a_b": "c"}}},
            "blocks": {"type": "zoo:Blocks", "properties": {"roof": {"material": "tin"}, "gates": [{"side": "n"}]}},
            "slow": {"type": "zoo:Faulty", "properties": {"value": "v"}},
        }}));
    };
    program("first");
    stack.up().changed(&[("thing", "create"), ("blocks", "create"), ("slow", "create")]);
    store_as_static_bridge(&stack, |resource| match resource["type"].as_str().unwrap() {
        // SDKv2's own defaults stand among the inputs.
        "zoo:index/thing:Thing" => {
            resource["inputs"]["depth"] = 5.into();
            resource["inputs"]["__defaults"] = json!(["depth"]);
            resource["inputs"]["notes"]["__defaults"] = json!([]);
        }
        "zoo:index/blocks:Blocks" => {
            resource["inputs"]["roof"] = json!({"material": "tin", "pitch": 30, "__defaults": ["pitch"]});
            resource["inputs"]["gates"][0]["__defaults"] = json!([]);
        }
        _ => {
            let timeouts = json!({"e2bfb730-ecaa-11e6-8f88-34363bc7c4c0": {"delete": 180_000_000_000_u64}});
            resource["outputs"]["__meta"] = timeouts.to_string().into();
        }
    });
    stack.preview().unchanged();
    stack.operate("refresh", &["--preview-only"]).unchanged();
    program("second");
    assert_eq!(stack.up().changed(&[("thing", "update")]).diff("thing"), [("label", "update")]);
    stack.destroy().success();
    let deletes = stack.store().calls("delete");
    assert_eq!(deletes.len(), 3);
    assert_eq!(deletes.iter().find(|call| call["kind"] == "faulty").unwrap()["timeout_seconds"], 180);
}
