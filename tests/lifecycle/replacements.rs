//! When a resource is replaced, and in which order.

use serde_json::json;

use crate::client::Client;
use crate::diffs::printed;
use crate::program::Program;
use crate::support::Sandbox;
use crate::{SDKS, assert_has};

const DELETE_FIRST: [&str; 3] = ["delete-replaced", "replace", "create-replacement"];
const CREATE_FIRST: [&str; 3] = ["create-replacement", "replace", "delete-replaced"];

#[test]
fn the_old_object_goes_first_unless_the_new_one_gets_a_fresh_name() {
    let mut program = Program::new(&["sdk"]);
    program
        .add("fixed", "sdk:Named", json!({"name": "one", "site": "a"}))
        .add("generated", "sdk:Named", json!({"site": "a"}))
        .add("chosen", "sdk:Named", json!({"name": "first"}))
        .options("chosen", json!({"deleteBeforeReplace": false}))
        .add("dependent", "sdk:Thing", json!({"site": "${fixed.site}"}))
        .add("renamed", "sdk:Named", json!({"site": "a"}))
        .options("renamed", json!({"deleteBeforeReplace": true}))
        .add("namesake", "sdk:Thing", json!({"site": "${renamed.name}"}))
        .add("bystander", "sdk:Thing", json!({"label": "${fixed.site}"}))
        // The engine asks about this one with all of `gates` unknown, the hinge included.
        .add("in-a-block", "sdk:Blocks", json!({"gates": [{"side": "${fixed.site}", "hinge": "left"}]}));
    program.up().success();
    let names = program.store().keys("named");

    program.set("fixed", json!({"site": "b"})).set("generated", json!({"site": "b"}));
    program.set("chosen", json!({"name": "second"})).set("renamed", json!({"site": "b"}));
    let run = program.up().success();
    assert_eq!(run.ops("fixed"), DELETE_FIRST);
    assert_eq!(run.ops("dependent"), DELETE_FIRST);
    // The dependent must go before the object that it names.
    let deletes: Vec<_> =
        program.store().calls("delete").into_iter().map(|call| call["key"].clone()).collect();
    let position = |key: &str| deletes.iter().position(|deleted| deleted.as_str().unwrap().starts_with(key));
    assert!(position("namesake").unwrap() < position("renamed").unwrap(), "{deletes:?}");
    assert_eq!(run.ops("bystander"), ["update"]);
    assert_eq!(run.ops("in-a-block"), ["update"]);
    assert_eq!(run.ops("generated"), CREATE_FIRST);
    assert_eq!(run.ops("chosen"), CREATE_FIRST);
    let now = program.store().keys("named");
    assert!(now[0].starts_with("generated-") && !names.contains(&now[0]), "{names:?} {now:?}");
    assert_eq!(now[1..], ["one", &now[2], "second"]);
    assert!(now[2].starts_with("renamed-"), "{now:?}");
}

#[test]
fn a_verbatim_name_is_not_a_fresh_one() {
    let mut program = Program::new(&["fw"]);
    program.config("pulumi:autonaming", &json!({"mode": "verbatim"}));
    program.add("pen", "fw:Named", json!({"site": "a"})).up().success();
    assert_eq!(program.set("pen", json!({"site": "b"})).up().success().ops("pen"), DELETE_FIRST);
    assert_eq!(program.store().get("named", "pen").unwrap()["site"], "b");
}

#[test]
fn the_preview_shows_the_order_of_a_replacement() {
    let mut program = Program::in_order(&["fw"]);
    program.add("fixed", "fw:Named", json!({"name": "one", "site": "a"}));
    program.add("generated", "fw:Named", json!({"site": "a"})).up().success();
    program.set("fixed", json!({"site": "b"})).set("generated", json!({"site": "b"}));
    let without_digits = |text: String| {
        let mut parts = text.split("generated-");
        let head = parts.next().unwrap().to_owned();
        parts.fold(head, |text, part| format!("{text}generated-DIGITS{}", &part[7..]))
    };
    insta::assert_snapshot!(without_digits(printed(&program.preview().success())));
}

#[test]
fn a_local_file_survives_a_change_of_its_content() {
    let mut program = Program::new(&[]);
    program.add_released("local");
    program.add("file", "local:File", json!({"filename": "note.txt", "content": "one"})).up().success();
    program.set("file", json!({"content": "two"})).up().changed(&[("file", "replace")]);
    assert_eq!(fs_err::read_to_string(program.project().join("note.txt")).unwrap(), "two");
}

#[test]
fn a_listed_path_that_did_not_change_forces_nothing() {
    let sandbox = Sandbox::new();
    let client = Client::start(&sandbox, "raw");
    let old = client.create("Faulty", &json!({"site": "a", "label": "a"})).unwrap();
    assert_eq!(client.diff(&old, &json!({"site": "a", "label": "b"})), "~label");
    assert_eq!(client.diff(&old, &json!({"site": "b", "label": "b"})), "~label ~site!");
}

#[test]
fn a_replacement_that_no_input_explains_is_checked_by_a_read() {
    for sdk in SDKS {
        let mut sandbox = Sandbox::new();
        let old = Client::start(&sandbox, sdk).create("Tiered", &json!({"label": "a"})).unwrap();
        sandbox.env("FIXTURE_VERSION", "2");
        let client = Client::start(&sandbox, sdk);
        assert_eq!(client.diff(&old, &json!({"label": "a"})), "");
        assert_eq!(client.diff(&old, &json!({"label": "b"})), "~label");
        assert_eq!(client.apply(&old, &json!({"label": "b"})).unwrap().outputs["tier"], "basic");
        assert_eq!(client.diff(&old, &json!({"label": "a", "tier": "gold"})), "~tier!");
    }
}

#[test]
fn a_replacement_that_was_not_announced_is_not_applied() {
    let sandbox = Sandbox::new();
    let client = Client::start(&sandbox, "raw");
    let inputs = |label| json!({"fault": "plan-replace-late", "label": label});
    let old = client.create("Faulty", &inputs("a")).unwrap();
    assert_eq!(client.diff(&old, &inputs("b")), "~label");
    assert_has(&client.apply(&old, &inputs("b")).unwrap_err().message, "now demands a replacement (label)");
    assert_eq!(sandbox.store().get("faulty", "main").unwrap()["label"], "a");
}

#[test]
fn the_successor_is_planned_before_the_old_object_is_deleted() {
    let mut program = Program::world();
    program.add("jobs", "world:Queue", json!({"name": "jobs.fifo"})).up().success();
    // The engine alone decides on this replacement, so no Diff plans it.
    program.options("jobs", json!({"replacementTrigger": "1", "deleteBeforeReplace": true})).up().success();
    program.set("jobs", json!({"name": "jobs"})).options("jobs", json!({"replacementTrigger": "2"}));
    program.up().failure("jobs");
    assert_eq!(program.store().keys("queue"), ["jobs.fifo"]);
}

#[test]
fn a_generated_name_that_the_plan_refuses_is_left_out() {
    let mut program = Program::world();
    program.add("a", "world:Queue", json!({})).add("b", "worldfw:Queue", json!({}));
    program.preview_and_up(&[]).1.success();
    assert_eq!(program.store().keys("queue").len(), 2);
    program.preview().unchanged();
}
