//! A static package's rules, written in a manifest.

use serde_json::json;

use crate::support::{Stack, tools};
use crate::{stack, unzip};

const MANIFEST: &str = r#"
name = "sdk"
version = "1.0.0"
ignored_settings = ["greeting"]
provider = [{ source = "./bin/terraform-provider-sdk" }]

[resource.sdk_thing]
id = ["key", "site"]
id_separator = "__"
fields.key.auto_name = { prefix = "pen_", suffix = ".big", suffix_if = "enabled", random_length = 3, letters = true }
fields.zone.auto_name = { random_length = 0 }
fields.label.json = true
fields.colour.shown_as = "boolean"

[resource.sdk_blocks.fields]
gate.fields.side.auto_name = true

[resource.old_blocks]
terraform_type = "sdk_blocks"
token = "sdk:index/oldBlocks:OldBlocks"
fields.roof.flatten = false

[resource.sdk_shared.fields]
label.archive = "zip"
"#;

fn with_manifest(text: &str) -> Stack {
    let stack = stack();
    stack.link("bin/terraform-provider-sdk", &tools::fixture("sdk"));
    stack.write("tfbridge.toml", text);
    stack
}

#[test]
fn each_rule_holds_without_adoption() {
    let stack = with_manifest(MANIFEST);
    stack.add_package(&["tfbridge.toml"]);
    stack.config("sdk:greeting", &json!("hello"));
    stack.write("code/main.py", "print(1)");
    let program = |old_type: &str, old: serde_json::Value, aliases: &[&str]| {
        stack.program(json!({"resources": {
            "it": {"type": "sdk:Thing", "properties": {"site": "north", "enabled": true, "colour": true, "label": {"a": [1]}}},
            "yard": {"type": "sdk:Blocks", "properties": {"key": "yard", "gates": [{"hinge": "left"}]}},
            "old": {"type": old_type, "properties": old, "options": {"aliases": aliases}},
            "code": {"type": "sdk:Shared", "properties": {"label": {"fn::fileArchive": "code"}}},
        }}));
    };
    program("sdk:OldBlocks", json!({"roofs": [{"material": "slate"}]}), &[]);
    stack.preview_and_up(&[]).1.success();
    stack.preview().unchanged();

    let it = stack.resource("it").unwrap();
    let key = it["outputs"]["key"].as_str().unwrap();
    let letters = key.strip_prefix("pen_it-").and_then(|rest| rest.strip_suffix(".big")).unwrap();
    assert!(letters.len() == 3 && letters.chars().all(char::is_alphabetic), "{key}");
    assert_eq!(it["id"], format!("{key}__north"));
    assert_eq!(
        ["zone", "label", "colour"].map(|name| &it["outputs"][name]),
        [&json!("it"), &json!(r#"{"a":[1]}"#), &json!(true)]
    );
    assert!(it["inputs"]["__defaults"].is_null());
    assert!(
        stack.resource("yard").unwrap()["outputs"]["gates"][0]["side"].as_str().unwrap().starts_with("yard-")
    );
    let packed = || {
        unzip(&stack.project().join(stack.store().get("shared", "main").unwrap()["label"].as_str().unwrap()))
    };
    assert_eq!(packed(), [("main.py".to_owned(), "print(1)".to_owned())]);

    stack.write("code/main.py", "print(2)");
    program(
        "sdk:Blocks",
        json!({"roof": {"material": "slate"}}),
        &["urn:pulumi:test::test::sdk:index/oldBlocks:OldBlocks::old"],
    );
    stack.up().changed(&[("code", "update"), ("old", "update")]);
    assert_eq!(packed()[0].1, "print(2)");
    assert_eq!(stack.resource("old").unwrap()["outputs"]["roof"]["material"], "slate");
    stack.preview().unchanged();
}

#[test]
fn a_rule_that_does_not_fit_is_named() {
    for (from, to, expected) in [
        ("terraform_type = \"sdk_blocks\"", "terraform_type = \"sdk_block\"", "did you mean sdk_blocks?"),
        ("token = \"sdk:index/oldBlocks:OldBlocks\"", "", "a second token needs a `token`"),
        ("suffix_if = \"enabled\"", "suffix_if = \"site\"", "a boolean beside this attribute"),
        ("fields.label.json", "fields.width.json", "only an input of strings can take an object"),
        ("fields.colour.shown_as", "fields.ratio.shown_as", "holds no strings"),
        ("gate.fields.side.auto_name", "gate.fields.serial.auto_name", "serial must be a string input"),
        ("id = [\"key\", \"site\"]", "", "give those too"),
        ("id_separator = \"__\"", "unique_by = [\"key\"]", "it needs `static = true`"),
        (
            "label.archive = \"zip\"",
            "label = { archive = \"zip\", asset = \"text\" }",
            "an archive is no text",
        ),
    ] {
        assert!(MANIFEST.contains(from), "{from}");
        with_manifest(&MANIFEST.replace(from, to)).tfbridge(&["schema", "tfbridge.toml"]).failure(expected);
    }
}
