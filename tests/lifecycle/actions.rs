//! Actions, which are resources that run.

use serde_json::json;

use crate::program::Program;

#[test]
fn an_action_runs_on_create_and_when_its_triggers_change_but_never_in_a_preview() {
    let mut program = Program::new(&["fw"]);
    let store = program.store();
    let runs = || store.calls("invoke").len();
    program.add("thing", "fw:Thing", json!({"label": "a"}));
    program.add(
        "ping",
        "fw:NotifyAction",
        json!({"value": "hello", "stepCount": 2, "triggers": ["${thing.revision}"]}),
    );
    program.preview().success();
    assert_eq!(runs(), 0);
    let run = program.up().success();
    assert!(run.mentions("step 1 of 2: hello") && run.mentions("step 2 of 2: hello"), "{}", run.text());

    program.set("ping", json!({"value": "again"})).refresh_and("up").changed(&[("ping", "update")]);
    program.set("thing", json!({"label": "b"})).preview().changed(&[("thing", "update"), ("ping", "update")]);
    assert_eq!(runs(), 1);

    store.set_faults("invoke-error");
    program.up().failure("invoke refused");
    store.set_faults("");
    assert!(program.up().changed(&[("ping", "update")]).mentions("step 2 of 2: again"));
    program.destroy().success();
    assert_eq!(runs(), 3);
}
