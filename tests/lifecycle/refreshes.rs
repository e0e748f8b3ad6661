//! Stored state: private bytes, drift, resources that are gone, and state that cannot be read.

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::client::Client;
use crate::diffs::printed;
use crate::program::Program;
use crate::support::{Sandbox, is_secret, tools};
use crate::{SDKS, assert_has, assert_lacks};

#[test]
fn private_bytes_return_on_every_call_and_a_state_function_runs_once() {
    let mut program = Program::new(&["sdk", "fw", "raw"]);
    let store = program.store();
    program.add("script", "sdk:Script", json!({"body": "first text"}));
    program.add("private", "fw:Private", json!({"label": "a"})).add(
        "strict",
        "raw:Faulty",
        json!({"label": "a"}),
    );
    program.up().success();
    assert_eq!(store.get("script", "script").unwrap()["body"], "first text");

    program.set("script", json!({"body": "second text"}));
    program.set("private", json!({"label": "b"})).set("strict", json!({"label": "b"}));
    program.up().changed(&[("script", "update"), ("private", "update"), ("strict", "update")]);
    assert_eq!(store.get("script", "script").unwrap()["body"], "second text");
    program.refresh_and("up").unchanged();

    let resources = program.resources();
    let outputs =
        |key: &str| &resources.iter().find(|resource| resource["inputs"]["key"] == key).unwrap()["outputs"];
    assert_eq!(outputs("script")["body"], hex::encode(Sha256::digest("second text")));
    assert_has(outputs("script")["__meta"].as_str().unwrap(), r#""terraform_type":"sdk_script""#);
    assert!(is_secret(&outputs("private")["__meta"]) && is_secret(&outputs("strict")["__meta"]));
    program.destroy().success();
    assert_eq!(store.calls("delete").len(), 3);
}

#[test]
fn a_refresh_shows_drift_drops_what_is_gone_and_takes_empty_for_null() {
    let mut program = Program::in_order(&["sdk", "fw", "raw"]);
    let store = program.store();
    program
        .add("unset-map", "sdk:Thing", json!({"keepers": ["mo", "al"]}))
        .add("drifted", "fw:Thing", json!({"width": 1, "keepers": ["mo", "al"]}))
        .add("gone-sdk", "sdk:Thing", json!({}))
        .add("gone-fw", "fw:Thing", json!({}))
        .add("no-answer", "raw:Faulty", json!({"fault": "read-absent"}));
    program.up().success();
    store.drift("thing", "drifted", "width", json!(7));
    store.drift("thing", "drifted", "keepers", json!(["zed", "mo", "al"]));
    store.remove("thing", "gone-sdk");
    store.remove("thing", "gone-fw");
    let gone = [("gone-sdk", "delete"), ("gone-fw", "delete"), ("no-answer", "delete")];
    let run = program
        .operate("refresh", &["--parallel=1"])
        .changed(&[&gone[..], &[("drifted", "update")]].concat());
    let shown = printed(&run);
    let drift = shown.lines().skip_while(|line| !line.contains("(update)"));
    let drift: Vec<_> =
        drift.take_while(|line| !line.contains("(delete)") && !line.starts_with("Resources")).collect();
    insta::assert_snapshot!(drift.join("\n"));

    store.remove("faulty", "no-answer");
    let made = gone.map(|(name, _)| (name, "create"));
    program.up().changed(&[&made[..], &[("drifted", "update")]].concat());
    assert_eq!(store.get("thing", "drifted").unwrap()["width"], 1);
}

#[test]
fn a_read_that_fails_leaves_the_stack_as_it_was() {
    let mut program = Program::new(&["raw"]);
    for fault in ["read-undecodable", "read-garbage", "read-unknown", "read-grpc"] {
        program.add(fault, "raw:Faulty", json!({"fault": fault, "label": "a-value"}));
    }
    program.up().success();
    let before = program.stored();
    let run = program.refresh().failure("the line went dead during read").failure("is unknown");
    let errors: String =
        run.events.iter().filter_map(|event| event["diagnosticEvent"]["message"].as_str()).collect();
    assert_has(&errors, "expected a string, found");
    assert_lacks(&errors, "a-value");
    assert_eq!(program.stored(), before);
}

#[test]
fn one_flag_refreshes_before_each_plan() {
    let mut program = Program::new(&["fw"]);
    let store = program.store();
    program.add("old", "fw:Thing", json!({"width": 1})).up().success();
    program.add_provider("fw", &tools::fixture("fw"), &["--refresh-before-plan"]);
    program.add("new", "fw:Thing", json!({"width": 1})).up().changed(&[("new", "create")]);
    let drift_and_deploy = || {
        for key in ["old", "new"] {
            store.drift("thing", key, "width", json!(2));
        }
        program.up().success();
        ["old", "new"].map(|key| store.get("thing", key).unwrap()["width"].clone())
    };
    // The engine learns the setting from a result, so an existing resource takes it at its next refresh.
    assert_eq!(drift_and_deploy(), [2, 1]);
    program.refresh().success();
    assert_eq!(drift_and_deploy(), [1, 1]);
}

#[test]
fn state_that_was_edited_by_hand_still_refreshes_and_deletes() {
    for sdk in SDKS {
        let sandbox = Sandbox::new();
        let client = Client::start(&sandbox, sdk);
        let mut timed = client.create("Faulty", &json!({"timeouts": {"create": "3m"}})).unwrap();
        timed.outputs["timeouts"] = json!({"delete": "4m"});
        let mut thing = client.create("Thing", &json!({"items": ["a", "b"]})).unwrap();
        thing.outputs["notes"] = json!({"added": "by hand"});
        thing.outputs.as_object_mut().unwrap().remove("items");
        thing.outputs["stranger"] = json!({"a": 1});
        assert_eq!(client.refresh(&thing).outputs["items"], json!(["a", "b"]));
        assert_has(&client.messages(), "had been edited");
        for edited in [&timed, &thing] {
            client.delete(&client.refresh(edited)).unwrap();
        }
        assert_eq!(sandbox.store().calls("delete").len(), 2);

        thing.outputs["__meta"] = json!("{broken");
        assert_has(&client.read(&thing).unwrap_err().message, "__meta: is not a string of JSON");
    }
}
