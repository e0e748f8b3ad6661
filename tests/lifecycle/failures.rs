//! What is kept when a provider fails half-way, or breaks the protocol.

use serde_json::json;

use crate::client::Client;
use crate::program::Program;
use crate::support::Sandbox;
use crate::{SDKS, assert_has, assert_lacks};

const CARRY_ON: &[&str] = &["--continue-on-error"];

#[test]
fn what_a_failed_call_leaves_is_recorded_and_mended() {
    let mut program = Program::new(&SDKS);
    let store = program.store();
    let names = |role: &'static str| SDKS.map(|sdk| format!("{sdk}-{role}"));
    for sdk in SDKS {
        for (role, fault) in [("half", "create-partial"), ("none", "create-error"), ("updated", "")] {
            program.add(
                &format!("{sdk}-{role}"),
                &format!("{sdk}:Faulty"),
                json!({"fault": fault, "value": "1"}),
            );
        }
    }
    let run = program.operate("up", CARRY_ON).failure("create failed half-way").failure("create refused");
    let stored = program.stored();
    for (half, none) in names("half").iter().zip(names("none")) {
        assert_eq!(stored[half]["id"], **half, "{}", run.text());
        assert!(stored[none].is_null());
    }

    // A refresh clears the engine's own record of the failure, but not the mark.
    program.refresh().success();
    for name in names("half").iter().chain(&names("none")) {
        program.set(name, json!({"fault": ""}));
    }
    for name in names("updated") {
        program.set(&name, json!({"fault": "update-partial", "value": "2"}));
    }
    let run = program.operate("up", CARRY_ON).failure("update failed half-way");
    let stored = program.stored();
    for (half, updated) in names("half").iter().zip(names("updated")) {
        assert_eq!(run.ops(half), ["delete-replaced", "replace", "create-replacement"]);
        assert_eq!(stored[updated]["outputs"]["value"], "2");
    }
    program.up().changed(&[("sdk-updated", "update"), ("fw-updated", "update")]);
    program.preview().unchanged();

    store.set_faults("delete-error");
    program.operate("destroy", CARRY_ON).failure("delete refused");
    let stored = program.stored();
    assert!(
        store.keys("faulty").iter().all(|key| stored[key]["id"] == **key) && store.keys("faulty").len() == 6
    );
    store.set_faults("");
    program.destroy().success();
    assert!(store.keys("faulty").is_empty());
}

#[test]
fn a_refused_update_leaves_the_old_values_to_be_read_again() {
    for sdk in SDKS {
        let sandbox = Sandbox::new();
        let client = Client::start(&sandbox, sdk);
        let old = client.create("Faulty", &json!({"value": "1"})).unwrap();
        let failure = client.apply(&old, &json!({"value": "2", "fault": "update-error"})).unwrap_err();
        assert_has(&failure.message, "update refused");
        let kept = failure.kept.unwrap();
        assert_eq!(
            (&kept.outputs["value"], &kept.meta()["needs_read"]),
            (&json!("1"), &json!(true)),
            "{sdk}"
        );
    }
}

#[test]
fn a_half_made_object_too_large_for_a_header_is_stored_in_part() {
    let mut program = Program::new(&["fw"]);
    program.write("big.txt", "x".repeat(13_000_000));
    program.add(
        "half",
        "fw:Faulty",
        json!({"fault": "create-partial", "site": {"fn::readFile": "./big.txt"}}),
    );
    let run = program.pulumi(&["up", "--yes", "--skip-preview", "--non-interactive"]);
    assert!(run.failure("create failed half-way").mentions("too large"));
    program.store().set_faults("");
    program.pulumi(&["destroy", "--yes", "--skip-preview", "--non-interactive"]).success();
    assert_eq!(program.store().calls("delete").len(), 1);
    assert!(program.store().keys("faulty").is_empty());
}

#[test]
fn a_result_that_fails_our_checks_is_kept_and_replaced() {
    let sandbox = Sandbox::new();
    let client = Client::start(&sandbox, "raw");
    for (fault, message) in [
        ("apply-inconsistent", "label: invalid result"),
        ("apply-inconsistent-secret", "secret: invalid result"),
        ("apply-unknown", "serial: invalid result: is still unknown"),
        ("apply-undecodable", "label: "),
    ] {
        let inputs = json!({"key": fault, "fault": fault, "label": "mine", "secret": "hunter2"});
        let failure = client.create("Faulty", &inputs).unwrap_err();
        assert_has(&failure.message, message);
        assert_lacks(&failure.message, "hunter2");
        assert_lacks(&failure.message, "another secret");
        let kept = failure.kept.expect(fault);
        assert_has(&client.diff(&kept, &inputs), "!");
        client.delete(&kept).unwrap();
    }
    assert!(sandbox.store().keys("faulty").is_empty());
}

#[test]
fn a_bad_plan_is_not_applied_and_a_lost_answer_records_nothing() {
    let sandbox = Sandbox::new();
    let client = Client::start(&sandbox, "raw");
    let create = |fault| client.create("Faulty", &json!({"key": fault, "fault": fault, "label": "mine"}));
    for (fault, message) in [
        ("plan-invalid", "label: invalid plan"),
        ("plan-deferred", "deferred"),
        ("plan-grpc", "the line went dead during plan"),
        ("apply-grpc", "the line went dead during apply"),
    ] {
        let failure = create(fault).unwrap_err();
        assert_has(&failure.message, message);
        assert!(failure.kept.is_none() && sandbox.store().keys("faulty").is_empty());
    }
    assert_has(&create("apply-null").unwrap_err().message, "invalid result: is null");
    let old = create("plan-replace-nowhere").unwrap();
    assert_has(&client.diff_unchecked(&old, &old.inputs).unwrap_err().message, "nowhere");
}

#[test]
fn the_legacy_type_system_is_excused() {
    let sandbox = Sandbox::new();
    let inputs = json!({"fault": "legacy plan-invalid apply-inconsistent", "label": "mine"});
    let made = Client::start(&sandbox, "raw").create("Faulty", &inputs).unwrap();
    assert_eq!(made.outputs["label"], "not what was planned");
}

#[test]
fn a_delete_that_did_not_happen_is_a_failure() {
    let sandbox = Sandbox::new();
    let client = Client::start(&sandbox, "raw");
    let old = client.create("Faulty", &json!({})).unwrap();
    for (fault, message) in [("delete-kept", "still has the deleted"), ("delete-grpc", "the line went dead")]
    {
        sandbox.store().set_faults(fault);
        assert_has(&client.delete(&old).unwrap_err().message, message);
    }
}
