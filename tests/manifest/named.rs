//! The archives of `tfbridge package`.

use serde_json::{Value, json};

use crate::support::{Plugin, Sandbox, Stack, tools};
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

#[test]
fn an_archive_pins_or_bundles_a_released_provider_and_is_the_same_each_time() {
    let sandbox = Sandbox::new();
    // A mirror whose builds are scripts.
    let release = "mirror/example.test/acme/sdk/1.2.3";
    let here = pulumi_tfbridge::shim::install::Platform::current().to_string();
    stand_in(&sandbox, &format!("{release}/{here}/terraform-provider-sdk_v1.2.3"), &tools::fixture("sdk"));
    sandbox.write(format!("{release}/{here}/LICENSE"), "terms");
    let mirror = json!(sandbox.project().join("mirror"));
    let settings = format!("provider_installation {{\nfilesystem_mirror {{ path = {mirror} }}\n}}\n");
    sandbox.write(sandbox.path("terraformrc"), settings);
    stand_in(&sandbox, "stand-in", &Plugin::bridge().binary);
    let provider = r#"{ source = "example.test/acme/sdk", version = "~> 1.0" }"#;
    sandbox.write("tfbridge.toml", format!("name = \"zoo\"\nversion = \"2.1.0\"\nprovider = [{provider}]"));

    let package = |flags: &[&str]| sandbox.tfbridge(&[&["package", "--binary", "stand-in"], flags].concat());
    let contents = |flags: &[&str]| {
        let archive = package(flags).success().stdout.trim().to_owned();
        let manifest = sandbox.run("tar", &["-xzOf", &archive, "pulumi-resource-zoo.toml"]).success().stdout;
        let files = sandbox.run("tar", &["-tzf", &archive]).success().stdout;
        let bytes = fs_err::read(sandbox.project().join(&archive)).unwrap();
        (archive, toml::from_str::<Value>(&manifest).unwrap()["provider"][0].take(), files, bytes)
    };
    let (_, pinned, files, bytes) = contents(&[]);
    assert_eq!((&pinned["version"], pinned["hashes"].as_array().unwrap().len()), (&json!("1.2.3"), 1));
    assert_eq!(files, "pulumi-resource-zoo.toml\npulumi-resource-zoo.json\npulumi-resource-zoo\n");
    assert!(contents(&[]).3 == bytes);

    stand_in(
        &sandbox,
        &format!("{release}/windows_arm64/terraform-provider-sdk_v1.2.3.exe"),
        "other".as_ref(),
    );
    let (archive, pinned, files, _) = contents(&["--platform", "windows_arm64"]);
    assert_eq!(archive, "./pulumi-resource-zoo-v2.1.0-windows-arm64.tar.gz");
    assert_eq!(pinned["hashes"].as_array().unwrap().len(), 2);
    assert!(files.ends_with("pulumi-resource-zoo.exe\n"), "{files}");
    package(&["--platform", "windows_arm64", "--bundle"]).failure("run this command on windows_arm64");

    let (_, bundled, files, _) = contents(&["--bundle"]);
    let folder = format!("providers/0/example.test/acme/sdk/1.2.3/{here}");
    assert_eq!(bundled, json!({"source": format!("./{folder}/terraform-provider-sdk_v1.2.3")}));
    assert!(
        files.contains(&format!("{folder}/LICENSE\n{folder}/terraform-provider-sdk_v1.2.3\n")),
        "{files}"
    );
}
