//! What becomes of the resources that depend on one which is replaced.

use serde_json::{Value, json};

use crate::assert_has;
use crate::program::{Program, urn};

fn serial(program: &Program, kind: &str, name: &str) -> Value {
    program.store().get(kind, name).unwrap_or_else(|| panic!("there is no {kind} {name}"))["serial"].clone()
}

#[test]
fn a_dependent_goes_first_only_if_its_input_certainly_changes() {
    let mut program = Program::world();
    program.add("network", "world:Network", json!({"name": "net", "zone": "east"}));
    program.add("subnet", "world:Network", json!({"name": "subnet", "parent": "${network.id}"}));
    program.add(
        "host",
        "world:Database",
        json!({"name": "host", "parents": {"in": "${subnet.id}", "too": "${network.id}"}}),
    );
    // Its ID is its name, as with a key pair.
    program.add("key", "world:Bucket", json!({"name": "operations", "zone": "east"}));
    program.add("server", "world:Database", json!({"name": "server", "zone": "${key.name}"}));
    program.add("abroad", "worldfw:Database", json!({"name": "abroad", "zone": "${key.id}"}));
    program.add("literal", "world:Database", json!({"name": "literal", "zone": "east-${key.name}"}));
    program.up().success();

    program.set("network", json!({"zone": "west"})).set("key", json!({"zone": "west"}));
    let (preview, run) = program.preview_and_up(&[]);
    assert_has(
        &preview.text(),
        "subnet: deleted before network is replaced, because its parent changes with network.",
    );
    assert_has(&preview.text(), "server: kept while key is replaced");
    run.changed(&[("network", "replace"), ("subnet", "replace"), ("host", "replace"), ("key", "replace")]);
    program.preview().unchanged();
}

#[test]
fn a_dependent_that_vanishes_with_its_parent_is_made_again() {
    let mut program = Program::world();
    program.add("bucket", "world:Bucket", json!({"name": "data", "zone": "east"}));
    program.add("policy", "world:Bucket", json!({"name": "policy", "parent": "${bucket.id}"}));
    program.add("rule", "worldfw:Entry", json!({"name": "rule", "parent": "${policy.name}"}));
    program.add("unlinked", "world:Entry", json!({"name": "unlinked", "parent": "data"}));
    program.options("unlinked", json!({"dependsOn": ["${bucket}"]})).up().success();
    let assert_whole = |program: &Program| {
        assert_eq!(program.store().keys("bucket"), ["data", "policy"]);
        assert_eq!(program.store().keys("entry"), ["rule", "unlinked"]);
    };

    let run = program.set("bucket", json!({"zone": "west"})).preview_and_up(&[]).1.success();
    assert_has(&run.text(), "policy: made again, because it no longer exists");
    assert_whole(&program);

    // A run that stops between the two leaves the rest to the next.
    program.write(program.path("store/fault-data"), "create-error");
    program.set("bucket", json!({"zone": "north"})).up().failure("create refused");
    program.write(program.path("store/fault-data"), "");
    program.preview_and_up(&[]).1.success();
    assert_whole(&program);
    program.store().clear_log();
    program.preview().unchanged();
    assert!(program.store().calls("read").is_empty());
}

#[test]
fn a_kept_dependent_that_blocks_its_parent_loses_nothing_and_the_advice_works() {
    let mut program = Program::world();
    program.add("role", "world:Role", json!({"name": "reader", "zone": "east"}));
    program.add("grant", "world:Entry", json!({"name": "grant", "parent": "${role.name}"})).up().success();
    let before = [serial(&program, "role", "reader"), serial(&program, "entry", "grant")];

    let grant = urn("world:Entry", "grant");
    program.set("role", json!({"zone": "west"})).up().failure("pulumi destroy --target").failure(&grant);
    assert_eq!([serial(&program, "role", "reader"), serial(&program, "entry", "grant")], before);
    program.operate("destroy", &["--target", &grant, "--target-dependents"]).success();
    program.up().changed(&[("role", "replace"), ("grant", "create")]);
}

#[test]
fn a_reference_to_a_null_output_previews_as_unchanged() {
    let mut program = Program::world();
    program.add("a", "world:Server", json!({})).add("b", "world:Server", json!({"zone": "${a.label}"}));
    program.up().success();
    program.preview().unchanged();
}
