//! Values on their way to the provider and back: unknowns, nulls, numbers, dynamic values, IDs and limits.

use pulumi_tfbridge::tfbridge::pulumi::property::SIGNATURE;
use serde_json::{Value, json};

use crate::client::{Client, Resource};
use crate::program::Program;
use crate::support::Sandbox;
use crate::{SDKS, assert_has, assert_lacks};

const CHIP: &str = "9007199254740993";

#[test]
fn a_set_of_three_unknown_ids_has_three_elements() {
    let mut program = Program::new(&SDKS);
    for name in ["a", "b", "c"] {
        program.add(name, "fw:Thing", json!({}));
    }
    for sdk in SDKS {
        program.add(sdk, &format!("{sdk}:Thing"), json!({"keepers": ["${a.id}", "${b.id}", "${c.id}"]}));
    }
    program.preview().success();
    program.up().success();
    for sdk in SDKS {
        assert_eq!(program.store().get("thing", sdk).unwrap()["keepers"].as_array().unwrap().len(), 3);
    }
    let client = Client::start(&program, "fw");
    let planned = client.preview(&client.declare("Thing"), &json!({"keepers": ["?", "?", "?"]})).unwrap();
    assert_eq!(planned["keepers"], json!(["?", "?", "?"]));
}

#[test]
fn an_unknown_stays_unknown_and_its_siblings_known() {
    for sdk in SDKS {
        let sandbox = Sandbox::new();
        let client = Client::start(&sandbox, sdk);
        let known =
            json!({"label": "a", "gates": [{"side": "n"}], "feeds": [{"food": "hay"}], "roof": {"pitch": 1}});
        let blocks = client.create("Blocks", &known).unwrap();
        let thing = client.create("Thing", &json!({"label": "a", "notes": {"a": "1", "b": "2"}})).unwrap();
        for (old, name, value, diff) in [
            (&blocks, "gates", json!("?"), "~gates"),
            (&blocks, "gates", json!([{"side": "n"}, "?"]), "+gates[1]"),
            (&blocks, "roof", json!("?"), "~roof"),
            (&blocks, "feeds", json!([{"food": "?"}]), "~feeds[0]"),
            (&thing, "notes", json!({"a": "1", "b": "?"}), "~notes"),
        ] {
            let mut inputs = old.inputs.clone();
            inputs[name] = value;
            assert_eq!(client.check(old, &inputs).unwrap(), inputs);
            assert_has(&client.diff(old, &inputs), diff);
            for old in [old, &Resource { urn: old.urn.clone(), ..Resource::default() }] {
                // An unknown gate may have another hinge, and an update cannot be previewed then.
                if old.id.is_empty() || !client.diff(old, &inputs).contains('!') {
                    let outputs = client.preview(old, &inputs).unwrap();
                    assert_has(&outputs[name].to_string(), "?");
                    assert_eq!(outputs["label"], "a");
                }
            }
        }
    }
}

#[test]
fn null_and_empty_reach_the_provider_as_given() {
    let sandbox = Sandbox::new();
    let (client, store) = (Client::start(&sandbox, "fw"), sandbox.store());
    let unset = client.create("Thing", &json!({})).unwrap();
    assert_eq!(client.diff(&unset, &json!({"notes": {}})), "+notes");
    client.apply(&unset, &json!({"notes": {}})).unwrap();
    Client::start(&sandbox, "raw").create("Shapes", &json!({})).unwrap();
    let creates = store.calls("create");
    assert_eq!(creates[0]["received"]["notes"], Value::Null);
    assert_eq!(store.calls("update")[0]["received"]["notes"], json!({}));
    assert_eq!(creates[1]["received"]["gate"], json!([]));
}

#[test]
fn numbers_keep_their_digits_through_stored_state() {
    for sdk in SDKS {
        let sandbox = Sandbox::new();
        let (client, store) = (Client::start(&sandbox, sdk), sandbox.store());
        let made = client.create("Thing", &json!({"ratio": 0.1})).unwrap();
        assert_has(&client.messages(), "chip: has more digits");
        assert_eq!(client.diff(&made, &json!({"ratio": 0.1})), "");
        assert_eq!(client.diff(&made, &json!({"ratio": 0.1, "chip": CHIP})), "");
        assert_eq!(client.diff(&made, &json!({"ratio": 0.1, "chip": "9007199254740992"})), "~chip");
        let updated = client.apply(&made, &json!({"label": "b"})).unwrap();
        client.delete(&client.refresh(&updated)).unwrap();
        for call in ["update", "read", "delete"] {
            assert_eq!(store.calls(call)[0]["received"]["chip"].to_string(), CHIP, "{sdk} {call}");
        }
    }
}

#[test]
fn a_dynamic_value_keeps_its_keys_and_types() {
    let sandbox = Sandbox::new();
    let client = Client::start(&sandbox, "fw");
    let inputs = json!({"extra": {"snake_key": [1, "two", {"camelKey": true}], "none": null, "empty": []}});
    let refreshed = client.refresh(&client.create("Dynamic", &inputs).unwrap());
    assert_eq!(refreshed.outputs["extra"], inputs["extra"]);
    assert_eq!(client.diff(&refreshed, &inputs), "");
    assert_eq!(client.diff(&refreshed, &json!({"extra": "text"})), "~extra");
    assert_eq!(client.apply(&refreshed, &json!({"extra": "text"})).unwrap().outputs["extra"], "text");
}

#[test]
fn shapes_that_no_sdk_declares_make_the_round_trip() {
    let sandbox = Sandbox::new();
    let client = Client::start(&sandbox, "raw");
    let full = json!({
        "pair": ["a", 1], "limits": {"maxWeight": 2}, "pen": {"a_b": {"animalName": "owl"}}, "roof": {"material": "tin"},
        "gates": [{"side": "n"}], "steps": [{"value": 1}, {"value": ["two"]}],
    });
    let made = client.create("Shapes", &full).unwrap();
    for (name, value) in full.as_object().unwrap() {
        assert_eq!(&made.outputs[name], value);
    }
    assert_eq!(client.diff(&made, &full), "");
    let emptied = client.apply(&made, &json!({})).unwrap();
    assert_eq!(client.diff(&client.refresh(&emptied), &json!({})), "");
}

#[test]
fn every_resource_gets_a_stable_id_that_shows_no_secret() {
    let mut program = Program::new(&["fw"]);
    program
        .add("numeric", "fw:NumericId", json!({}))
        .add("given", "fw:GivenId", json!({"givenIdId": "mine"}))
        .add("none", "fw:NoId", json!({}))
        .add("another", "fw:NoId", json!({}))
        .add("sensitive", "fw:SecretId", json!({}));
    program.up().success();
    let ids = || {
        let stored = program.stored();
        ["numeric", "given", "none", "another", "sensitive"].map(|name| stored[name]["id"].clone())
    };
    let made = ids();
    assert_eq!(made[..2], ["71", "mine"]);
    assert_ne!(made[2], made[3]);
    program.refresh_and("up").unchanged();
    assert_eq!(ids(), made);
    assert_lacks(&program.state_text(), "hidden-");
    program.destroy().success();
    assert_eq!(program.store().calls("delete").len(), 5);
}

#[test]
fn an_id_that_an_update_changes_is_stored_by_the_next_refresh() {
    let (mut program, [before, after]) =
        (Program::new(&[]), ["2020-01-01T00:00:00Z", "2021-01-01T00:00:00Z"]);
    program.add_released("time");
    program.add("day", "time:Offset", json!({"baseRfc3339": before, "offsetDays": 1})).up().success();
    let run = program.set("day", json!({"baseRfc3339": after})).up().changed(&[("day", "update")]);
    assert_has(&run.text(), "the provider changed this resource's ID");
    program.refresh().success();
    assert_eq!(program.stored()["day"]["id"], after);
}

#[test]
fn an_asset_stands_for_a_string() {
    let sandbox = Sandbox::new();
    let client = Client::start(&sandbox, "fw");
    let inputs = json!({"label": {SIGNATURE: "c44067f5952c0a294b673a41bacd8c17", "path": "note.txt"}});
    sandbox.write("note.txt", "from a file");
    let made = client.create("Thing", &inputs).unwrap();
    assert_eq!(sandbox.store().get("thing", "main").unwrap()["label"], "from a file");
    assert_eq!(client.diff(&made, &inputs), "");
    sandbox.write("note.txt", "changed");
    assert_eq!(client.diff(&made, &inputs), "~label");
}

#[test]
fn a_value_past_a_limit_gets_a_clear_error_and_one_below_it_works() {
    let on_a_large_stack = std::thread::Builder::new().stack_size(256 << 20).spawn(|| {
        let sandbox = Sandbox::new();
        let client = Client::start(&sandbox, "fw");
        let nested = |depth| {
            let wrap = |inner, _| Value::Object([("a".to_owned(), inner)].into_iter().collect());
            Value::Object([("extra".to_owned(), (0..depth).fold(json!(1), wrap))].into_iter().collect())
        };
        let deep = client.create("Dynamic", &nested(190)).unwrap();
        assert_eq!(client.diff(&client.refresh(&deep), &nested(190)), "");
        for depth in [201, 3000] {
            let message = client.create("Dynamic", &nested(depth)).unwrap_err().message;
            assert!(message.contains("200") && message.len() < 200, "{message}");
        }

        client.create("Thing", &json!({"key": "large", "ratio": "1e300"})).unwrap();
        for huge in ["1e999999999999", "1e-99999", &"9".repeat(100_000)] {
            let message = client.create("Thing", &json!({"ratio": huge})).unwrap_err().message;
            assert!(message.contains("4096") && message.len() < 200, "{message}");
        }

        // Above gRPC's usual limit of 4 MiB.
        let long = json!({"label": "x".repeat(5 << 20)});
        assert_eq!(client.create("Thing", &long).unwrap().outputs["label"], long["label"]);
        let refused = client.create("Thing", &json!({"label": "x".repeat(257 << 20)})).unwrap_err();
        assert_has(&refused.message, "past the limit of 256 MiB");
    });
    on_a_large_stack.unwrap().join().unwrap();
}
