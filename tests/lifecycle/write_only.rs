//! Write-only values reach the provider and are stored nowhere.

use serde_json::json;

use crate::client::Client;
use crate::program::Program;
use crate::support::Sandbox;
use crate::{SDKS, assert_has, assert_lacks};

#[test]
fn a_write_only_value_is_applied_but_never_stored_or_diffed() {
    let mut program = Program::new(&SDKS);
    let store = program.store();
    let pins = || SDKS.map(|sdk| store.get("login", sdk).unwrap()["pin"].clone());
    program.add("base", "fw:Thing", json!({"site": "a"}));
    for sdk in SDKS {
        program.add(
            sdk,
            &format!("{sdk}:Login"),
            json!({"pin": "pin-one", "pinVersion": 1, "site": "${base.site}"}),
        );
    }
    program.set("fw", json!({"backup": {"user": "u", "pin": "pin-nested"}})).up().success();
    assert_eq!(pins(), ["pin-one"; 2]);

    for sdk in SDKS {
        program.set(sdk, json!({"pin": "pin-two"}));
    }
    program.refresh_and("up").unchanged();
    assert_eq!(pins(), ["pin-one"; 2]);

    for sdk in SDKS {
        program.set(sdk, json!({"pinVersion": 2}));
    }
    let run = program.up().success();
    assert_eq!(SDKS.map(|sdk| run.diff(sdk)), [[("pinVersion", "update")]; 2]);
    assert_eq!(pins(), ["pin-two"; 2]);

    // The engine diffs the dependents of a replacement without a Check.
    let run = program.set("base", json!({"site": "b"})).up();
    let run = run.changed(&[("base", "replace"), ("sdk", "replace"), ("fw", "replace")]);
    assert_eq!(pins(), ["pin-two"; 2]);
    assert_lacks(&format!("{}{:#}", run.text(), program.export()), "pin-");
}

#[test]
fn an_apply_without_the_value_fails_and_sends_nothing() {
    for sdk in SDKS {
        let sandbox = Sandbox::new();
        let old = Client::start(&sandbox, sdk).create("Login", &json!({"pin": "1234"})).unwrap();
        let client = Client::start(&sandbox, sdk);
        assert_eq!(client.diff_unchecked(&old, &old.inputs).unwrap(), "");
        // As with `ignoreChanges`, which puts the stored input in the place of the program's.
        let mut inputs = old.inputs.clone();
        inputs["pinVersion"] = json!(2);
        assert_has(&client.apply(&old, &inputs).unwrap_err().message, "pin is write-only");
        assert!(sandbox.store().calls("update").is_empty());
    }
}
