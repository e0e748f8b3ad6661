//! `customTimeouts` reach the provider through its own mechanism.

use serde_json::json;

use crate::client::{Client, Resource};
use crate::program::Program;
use crate::support::Sandbox;
use crate::{SDKS, assert_has};

#[test]
fn custom_timeouts_reach_each_operation_and_cause_no_diff() {
    let mut program = Program::new(&SDKS);
    let store = program.store();
    let kinds =
        [("sdk", "sdk:Faulty"), ("fw", "fw:Faulty"), ("attribute", "fw:Timed"), ("none", "sdk:Thing")];
    for (name, kind) in kinds {
        let timeouts = json!({"create": "2m", "update": "3m", "delete": "4m"});
        program.add(name, kind, json!({})).options(name, json!({"customTimeouts": timeouts}));
    }
    assert_eq!(program.up().success().count("customTimeouts.create has no effect"), 1);
    program.refresh_and("preview").unchanged();
    program.set("sdk", json!({"value": "b"})).set("fw", json!({"value": "b"})).up().success();
    program.preview().unchanged();
    program.destroy().success();

    let seconds = |call, key: &str| {
        store.calls(call).into_iter().find(|call| call["key"] == key).unwrap()["timeout_seconds"].clone()
    };
    for sdk in SDKS {
        assert_eq!(["create", "update", "delete"].map(|call| seconds(call, sdk)), [120, 180, 240]);
    }
    assert_eq!(["create", "delete"].map(|call| seconds(call, "attribute")), [120, 240]);
}

#[test]
fn the_resources_own_timeouts_win_and_the_provider_keeps_the_deadline() {
    for sdk in SDKS {
        let sandbox = Sandbox::new();
        let client = Client::start(&sandbox, sdk);
        let hurried = Resource { timeout: 0.2, ..client.declare("Faulty") };
        client.apply(&hurried, &json!({"key": "own", "timeouts": {"create": "3m"}})).unwrap();
        assert_eq!(sandbox.store().calls("create")[0]["timeout_seconds"], 180);

        let failure = client.apply(&hurried, &json!({"fault": "create-slow"})).unwrap_err();
        assert_has(&failure.message, "deadline exceeded");
        assert!(failure.kept.is_some());
    }
}
