//! State from an earlier release of a provider, or of another type.

use serde_json::json;

use crate::client::{Client, Resource, secret};
use crate::program::Program;
use crate::support::{Sandbox, tools};
use crate::{SDKS, assert_has};

#[test]
fn the_upgrader_gets_the_old_json_across_changes_of_shape() {
    for sdk in SDKS {
        let mut sandbox = Sandbox::new();
        let store = sandbox.store();
        let first = json!({"size": "7", "roof": {"material": secret("tin")}, "doors": [{"side": "n"}]});
        let second = json!({"size": 7, "roofs": [{"material": secret("tin")}], "door": {"side": "n"}});
        let earlier = Client::start(&sandbox, sdk);
        let old = earlier.create("Versioned", &first).unwrap();
        sandbox.env("FIXTURE_VERSION", "2");
        let client = Client::start(&sandbox, sdk);

        assert_eq!(client.diff(&old, &second), "~", "{sdk}");
        assert_eq!(client.apply(&old, &second).unwrap().outputs["door"], second["door"]);
        assert!(store.calls("update").is_empty());
        let received = &store.calls("upgrade")[0]["received"];
        assert_eq!((&received["size"], &received["door"]), (&json!("7"), &json!([{"side": "n"}])));

        // A refresh comes with the inputs in their old shape, and diffs against them.
        let refreshed = client.refresh(&old);
        assert_eq!(refreshed.outputs["roofs"], secret(json!([{"material": "tin"}])));
        assert_eq!(client.diff_unchecked(&refreshed, &old.inputs).unwrap(), "", "{sdk}");
        assert_eq!(client.diff(&refreshed, &second), "");
        assert_has(
            &earlier.read(&refreshed).unwrap_err().message,
            "A newer release of the provider wrote it",
        );
        client.delete(&old).unwrap();
        assert!(store.keys("versioned").is_empty());
    }
}

fn carries_on_from_random(version: &str) {
    let mut program = Program::new(&[]);
    program.add_provider("random", &tools::old_provider("random", version), &[]);
    program
        .add("password", "random:Password", json!({"length": 12}))
        .add("string", "random:String", json!({"length": 8, "special": false}))
        .add("pet", "random:Pet", json!({"keepers": {"a": "1"}}))
        .add("integer", "random:Integer", json!({"min": 1, "max": 1000}))
        .add("id", "random:Id", json!({"byteLength": 4}))
        .add("shuffle", "random:Shuffle", json!({"inputs": ["a", "b", "c"]}))
        .declare(
            "outputs",
            "all",
            json!(["${password.result}", "${string.result}", "${pet.id}", "${id.hex}"]),
        );
    program.up().success();
    let outputs = program.outputs();

    program.add_released("random");
    program.preview().unchanged();
    program.refresh().unchanged();
    program.up().unchanged();
    assert_eq!(program.outputs(), outputs);
    program.destroy().success();
}

#[test]
fn a_stack_made_with_random_2_carries_on() {
    carries_on_from_random("2.3.0");
}

#[test]
fn a_stack_made_with_random_3_1_carries_on() {
    carries_on_from_random("3.1.0");
}

#[test]
fn an_alias_moves_the_state_to_another_type() {
    let mut program = Program::new(&SDKS);
    let store = program.store();
    for sdk in SDKS {
        program.add(sdk, &format!("{sdk}:Cage"), json!({"animal": "owl"}));
    }
    program.up().success();
    program.retype("fw", "fw:Pen").retype("sdk", "fw:Pen");
    let run = program.up().success();
    assert_eq!(run.ops("fw"), ["update"]);
    assert_eq!(run.ops("sdk"), ["update"], "{}", run.text());
    let stored = program.stored();
    for sdk in SDKS {
        assert_eq!(stored[sdk]["outputs"]["movedFrom"], format!("{sdk}_cage"));
    }
    assert!(store.calls("update").is_empty() && store.calls("delete").is_empty());
    store.clear_log();
    program.preview().unchanged();
    assert!(store.calls("move").is_empty());
}

#[test]
fn a_move_that_the_provider_cannot_make_is_refused() {
    for sdk in SDKS {
        let sandbox = Sandbox::new();
        let client = Client::start(&sandbox, sdk);
        let cage = client.create("Cage", &json!({})).unwrap();
        let aliased = Resource { urn: client.declare("Thing").urn, ..cage };
        assert_has(&client.diff_unchecked(&aliased, &json!({})).unwrap_err().message.to_lowercase(), "move");
    }
}
