//! State in the peer's forms, and state that someone has edited.

use serde_json::{Value, json};

use crate::resource_in;
use crate::support::{Stack, reveal};

const DELTA: &str = "__pulumi_raw_state_delta";

fn deployed(resources: &Value) -> (Stack, Value) {
    let stack = Stack::new();
    stack.add_fixture("fw");
    stack.add_fixture("sdk");
    stack.program(json!({ "resources": resources }));
    stack.up().success();
    let export = stack.export();
    (stack, export)
}

/// A resource's outputs, without `__meta` and without secret marks in the delta.
fn outputs_of<'a>(export: &'a mut Value, name: &str) -> &'a mut Value {
    let outputs = &mut resource_in(export, name)["outputs"];
    outputs[DELTA] = reveal(&outputs[DELTA]);
    outputs.as_object_mut().unwrap().remove("__meta");
    outputs
}

#[test]
fn what_the_peer_stores_unlike_terraform_is_no_change() {
    let mut resources = json!({
        "blocks": {"type": "fw:Blocks"},
        "dynamic": {"type": "fw:Dynamic", "properties": {"extra": {"same": [1, 2]}}},
        "noId": {"type": "fw:NoId"},
        "computed": {"type": "fw:Thing", "properties": {"key": "computed"}},
        "given": {"type": "fw:Thing", "properties": {"key": "given", "chip": "${digits.extra}"}},
        // YAML lets a string stand for a number only where it does not know the type.
        "digits": {"type": "fw:Dynamic", "properties": {"key": "digits", "extra": "9007199254740995"}},
    });
    let (stack, mut export) = deployed(&resources);
    let replace = |raw: Value| json!({"replace": {"raw": raw}});

    let blocks = outputs_of(&mut export, "blocks");
    for name in ["gates", "feeds"] {
        blocks.as_object_mut().unwrap().remove(name);
        blocks[DELTA]["obj"]["ps"][name] = replace(Value::Null);
    }
    let as_list = json!({"type": ["object", {"same": ["list", "number"]}], "value": {"same": [1, 2]}});
    outputs_of(&mut export, "dynamic")[DELTA]["obj"]["ps"]["extra"] = replace(as_list);
    outputs_of(&mut export, "noId");
    resource_in(&mut export, "noId")["id"] = json!("missing ID");
    for (name, rounded) in [("computed", 9_007_199_254_740_992_u64), ("given", 9_007_199_254_740_996)] {
        let outputs = outputs_of(&mut export, name);
        (outputs["chip"], outputs[DELTA]["obj"]["ps"]["chip"]) = (json!(rounded), replace(json!(rounded)));
    }
    stack.import_state(&export).success();

    let preview = stack.preview().unchanged();
    assert!(!preview.mentions("warning"), "{}", preview.text());
    stack.refresh().unchanged();
    // From the peer's forms again, since the refresh has rewritten them.
    stack.import_state(&export).success();
    for resource in resources.as_object_mut().unwrap().values_mut() {
        resource["properties"]["label"] = json!("new");
    }
    stack.program(json!({ "resources": resources }));
    stack
        .up()
        .changed(&["blocks", "computed", "digits", "dynamic", "given", "noId"].map(|name| (name, "update")));
    assert_eq!(stack.store().get("thing", "given").unwrap()["chip"].to_string(), "9007199254740995");
}

#[test]
fn outputs_that_no_longer_fit_the_delta_are_recovered_with_a_warning() {
    let gates = json!([{"side": "east"}, {"side": "west"}]);
    let thing = |key: &str| json!({"type": "sdk:Thing", "properties": {"key": key, "items": ["a"]}});
    let (stack, mut export) = deployed(&json!({
        "shortened": {"type": "sdk:Blocks", "properties": {"gates": gates, "roof": {"material": "tin"}}},
        "filled": thing("filled"),
        "garbled": thing("garbled"),
        "bare": thing("bare"),
    }));
    outputs_of(&mut export, "shortened")["gates"].as_array_mut().unwrap().pop();
    outputs_of(&mut export, "filled")["notes"] = json!({"by": "hand"});
    outputs_of(&mut export, "garbled")[DELTA] =
        json!({"obj": {"ps": {"items": {"obj": {}}}, "renamed": {"thingId": "id"}}});
    outputs_of(&mut export, "bare").as_object_mut().unwrap().remove(DELTA);
    stack.import_state(&export).success();

    // No release is on record, so each object is read before a change, and that undoes the edits.
    let preview = stack.preview().unchanged();
    let warned = |name: &str, property: &str| {
        preview.events.iter().map(|event| &event["diagnosticEvent"]).any(|event| {
            let has = |key: &str, text: &str| event[key].as_str().is_some_and(|found| found.contains(text));
            event["severity"] == "warning" && has("urn", name) && has("message", property)
        })
    };
    for (name, property) in [("shortened", "gates"), ("filled", "notes"), ("garbled", "items")] {
        assert!(warned(name, property), "{name}:\n{}", preview.text());
    }
    stack.refresh().success();
    let preview = stack.preview().unchanged();
    assert!(!preview.mentions("warning"), "{}", preview.text());

    stack.import_state(&export).success();
    stack.destroy().success();
    assert!(stack.store().keys("thing").is_empty() && stack.store().keys("blocks").is_empty());
}
