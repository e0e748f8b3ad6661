//! Each override, in the schema and at run time, in a package that carries its manifest.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::{Sandbox, Stack, is_secret, reveal, tools};
use crate::{find, keys, write_manifest};

pub const RULES: &str = r#"
[about]
description = "Animals."
plugin_download_url = "https://example.test/zoo"

[[module]]
name = "keys"
match = ["sdk_named", "sdk_secret"]

[settings]
region = { name = "area", default = { env = ["ZOO_AREA"], value = "north" } }
port = { integer = true, default.value = 8080 }
token.default.env = ["ZOO_TOKEN"]

[resource.sdk_thing]
token = "zoo:pens/pen:Pen"
description = "Holds animals."
id = ["serial", "width"]
refresh_before_plan = true
auto_name = { field = "label", separator = "_", random_length = 3, lowercase = true }

[resource.sdk_thing.fields]
width = { name = "span", integer = true, description = "In metres." }
chip.as_string = true
items = { flatten = true, name = "item" }
zone.secret = true
colour.default = { env = ["ZOO_UNSET", "ZOO_COLOUR"], value = "red" }
ratio = { omit = true, default.value = 0.5 }
serial.omit = true

[resource.sdk_blocks.fields]
roof.flatten = false
gate.fields.side = { name = "facing", default.value = "east" }

[resource.sdk_script.fields]
body.asset = "path"
label.asset = "base64"

[resource.sdk_named]
auto_name = false

[resource.sdk_faulty]
id = ["value"]
replace = "create-first"

[resource.sdk_tank]
omit = true

[data.sdk_secret.fields]
plain.name = "open"
key.default.value = "fixed"
"#;

fn parameter(schema: &Value) -> String {
    let stored = schema["parameterization"]["parameter"].as_str().unwrap();
    String::from_utf8(BASE64_STANDARD.decode(stored).unwrap()).unwrap()
}

#[test]
fn the_schema_follows_the_manifest() {
    let sandbox = Sandbox::new();
    write_manifest(&sandbox, "sdk", RULES);
    let schema = sandbox.tfbridge(&["schema", "--manifest", "pkg/tfbridge.toml"]).json();
    let (resources, pen) = (&schema["resources"], &schema["resources"]["zoo:pens/pen:Pen"]);
    let inputs = &pen["inputProperties"];
    assert_eq!(pen["description"].as_str().unwrap().trim(), "Holds animals.");
    assert_eq!(inputs["span"]["description"].as_str().unwrap().trim(), "In metres.");
    assert_eq!(["span", "chip", "item"].map(|name| &inputs[name]["type"]), ["integer", "string", "string"]);
    assert_eq!((&inputs["zone"]["secret"], &inputs["colour"]["default"]), (&json!(true), &json!("red")));
    assert!(inputs.get("ratio").is_none() && pen["properties"].get("serial").is_none());
    assert_eq!(resources["zoo:index/blocks:Blocks"]["inputProperties"]["roofs"]["type"], "array");
    assert_eq!(resources["zoo:keys/named:Named"]["requiredInputs"], json!(["name"]));
    assert!(!keys(resources).contains(&"zoo:index/tank:Tank"));
    assert_eq!(schema["config"]["variables"]["area"]["defaultInfo"]["environment"], json!(["ZOO_AREA"]));
    // The author's address has the named plugin, and this schema asks for tfbridge.
    assert_eq!((&schema["description"], schema.get("pluginDownloadURL")), (&json!("Animals."), None));
}

#[test]
fn the_runtime_follows_the_manifest_and_needs_no_file() {
    let mut stack = Stack::new();
    stack.envs([("ZOO_COLOUR", "teal"), ("ZOO_TOKEN", "token-from-env")]);
    write_manifest(&stack, "sdk", RULES);
    stack.add_package(&["--manifest", "pkg/tfbridge.toml"]);
    fs_err::remove_file(stack.project().join("pkg/tfbridge.toml")).unwrap();
    stack.write("run.sh", "echo hi");
    let program = |key: &str| {
        stack.program(json!({
            "resources": {
                "Big": {"type": "zoo:pens:Pen", "properties": {"span": 3, "item": "hay", "zone": "hidden-zone"}},
                "blocks": {"type": "zoo:Blocks", "properties": {"roofs": [{"material": "tin"}], "gates": [{"hinge": "x"}]}},
                "script": {"type": "zoo:Script", "properties": {
                    "body": {"fn::fileAsset": "run.sh"}, "label": {"fn::stringAsset": "hi"},
                }},
                "swap": {"type": "zoo:Faulty", "properties": {"key": key, "value": {"fn::secret": "hidden-value"}}},
            },
            "outputs": {"chip": "${Big.chip}", "open": {"fn::invoke": {"function": "zoo:keys:getSecret", "return": "open"}}},
        }));
    };
    program("one");
    stack.up().success();

    let store = stack.store();
    let settings = &store.calls("configure")[0]["received"];
    assert_eq!(
        [&settings["region"], &settings["port"], &settings["token"]],
        [&json!("north"), &json!(8080), &json!("token-from-env")]
    );
    let thing = store.get("thing", "main").unwrap();
    let label = thing["label"].as_str().unwrap();
    assert!(label.starts_with("big_") && label.len() == 7, "{label}");
    let received = ["width", "items", "colour", "ratio"].map(|name| thing[name].clone());
    assert_eq!(received, [json!(3), json!(["hay"]), json!("teal"), json!(0.5)]);
    assert_eq!(store.get("blocks", "main").unwrap()["gate"][0]["side"], "east");
    let script = store.get("script", "main").unwrap();
    assert_eq!(script["label"], "aGk=");
    assert_eq!(fs_err::read(stack.project().join(script["body"].as_str().unwrap())).unwrap(), b"echo hi");

    let resources = stack.resources();
    let pen = find(&resources, "Big");
    assert_eq!((&pen["id"], pen["outputs"].get("serial")), (&json!("serial-main:3"), None));
    assert!(is_secret(&pen["inputs"]["zone"]) && is_secret(&pen["outputs"]["zone"]));
    for secret in ["hidden-zone", "hidden-value", "token-from-env"] {
        assert!(!stack.state_text().contains(secret), "{secret}");
    }
    let outputs = reveal(&find(&resources, "test-test")["outputs"]);
    assert_eq!(outputs, json!({"chip": "9007199254740993", "open": "plain-fixed"}));
    stack.preview().changed(&[("Big", "refresh")]);

    // Only a refresh before the plan can see this.
    store.drift("thing", "main", "width", 9.into());
    program("two");
    let run = stack.up().success();
    assert_eq!(run.ops("swap"), ["create-replacement", "replace", "delete-replaced"]);
    let thing = store.get("thing", "main").unwrap();
    assert_eq!(
        (&thing["width"], &thing["label"], &thing["serial"]),
        (&json!(3), &json!(label), &json!("serial-main"))
    );
    stack.destroy().success();
    assert_eq!(store.calls("delete").len(), 5);
}

#[test]
fn a_resource_keeps_its_state_when_a_new_version_renames_it_and_its_properties() {
    let stack = Stack::new();
    write_manifest(&stack, "fw", "");
    stack.add_package(&["pkg/tfbridge.toml"]);
    stack.program(
        json!({"resources": {"a": {"type": "zoo:Thing", "properties": {"label": "x", "items": ["hay"]}}}}),
    );
    stack.up().changed(&[("a", "create")]);

    let rules = r#"
        [resource.fw_thing]
        token = "zoo:pens/pen:Pen"
        aliases = ["zoo:index/thing:Thing"]
        fields = { label.name = "title", items.flatten = true, chip.as_string = true }
    "#;
    write_manifest(&stack, "fw", rules);
    let file = stack.project().join("pkg/tfbridge.toml");
    stack.write(&file, fs_err::read_to_string(&file).unwrap().replace("1.0.0", "2.0.0"));
    stack.add_package(&["pkg/tfbridge.toml"]);
    stack.program(json!({
        "resources": {"a": {"type": "zoo:pens:Pen", "properties": {"title": "x", "items": "hay"}}},
        "outputs": {"title": "${a.title}", "items": "${a.items}"},
    }));
    stack.up().success();
    assert_eq!(stack.outputs(), json!({"title": "x", "items": "hay"}));
    stack.preview().unchanged();
    assert_eq!(["create", "update", "delete"].map(|call| stack.store().calls(call).len()), [1, 0, 0]);
}

#[test]
fn the_stored_form_pins_providers_and_does_not_depend_on_how_the_file_is_saved() {
    let sandbox = Sandbox::new();
    sandbox.link("bin/terraform-provider-sdk", &tools::fixture("sdk"));
    let stored = |file: &str, bytes: &[u8]| {
        sandbox.write(file, bytes);
        parameter(&sandbox.tfbridge(&["schema", "--manifest", file]).json())
    };
    let text = "version = '1.0.0'\nname = 'zoo'\ninclude = ['sdk_thing', 'random_*']\n\
        [[provider]]\nsource = '../bin/terraform-provider-sdk'\n\
        [[provider]]\nsource = 'registry.terraform.io/hashicorp/random'\nversion = '~> 3.6'\n\
        [resource.sdk_thing]\ndescription = '''\nTwo\nlinés'''\n";
    let clean = stored("pkg/tfbridge.toml", text.as_bytes());
    let parsed: Value = serde_json::from_str(&clean).unwrap();
    let hash = parsed["manifest"]["provider"][1]["hashes"][0].as_str().unwrap();
    let expected = concat!(
        r#"{"manifest":{"name":"zoo","provider":[{"source":"./pkg/../bin/terraform-provider-sdk"},"#,
        r#"{"hashes":["HASH"],"source":"registry.terraform.io/hashicorp/random","version":"3.9.0"}],"#,
        r#""resource":{"sdk_thing":{"description":"Two\nlinés"}},"version":"1.0.0"},"#,
        r#""includes":["sdk_thing","random_*"]}"#,
    );
    assert_eq!(clean.replace(hash, "HASH"), expected);

    let windows =
        format!("\u{feff}# Saved on Windows\n{}", text.replace("../bin/", r"..\bin\")).replace('\n', "\r\n");
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(stored("pkg/tfbridge.toml", windows.as_bytes()), clean);
    assert_eq!(stored("pkg/tfbridge.toml", &utf16), clean);
    assert_eq!(stored(sandbox.project().join("pkg/other.toml").to_str().unwrap(), text.as_bytes()), clean);

    let wrong = format!("version = '3.9.0'\nhashes = ['h1:{}=']", "A".repeat(43));
    sandbox.write("pkg/tfbridge.toml", text.replace("version = '~> 3.6'", &wrong));
    sandbox.tfbridge(&["schema", "pkg/tfbridge.toml"]).failure("Nothing was installed");
}

#[test]
fn a_stack_can_be_destroyed_after_its_overrides_have_stopped_matching() {
    let mut stack = Stack::new();
    stack.env("FIXTURE_VERSION", "2");
    write_manifest(&stack, "fw", "[resource.fw_tiered.fields]\ntier.name = 'rank'");
    stack.add_package(&["pkg/tfbridge.toml"]);
    stack.program(json!({"resources": {"a": {"type": "zoo:Thing", "properties": {"label": "x"}}}}));
    stack.up().changed(&[("a", "create")]);
    stack.remove_env("FIXTURE_VERSION");
    stack.get_schema(&["pkg/tfbridge.toml"]).failure("tfbridge.toml:6: resource.fw_tiered.fields.tier");
    stack.destroy().changed(&[("a", "delete")]);
}
