//! A known difference excuses one instance. These take a run that agrees, and spoil its recording.

use pulumi_tfbridge::shim::record::Call;
use pulumi_tfbridge::shim::value::Value;
use pulumi_tfbridge::tfbridge::tools::cross::compare::Comparison;
use pulumi_tfbridge::tfbridge::tools::cross::{Observation, Workspace};
use serde_json::json;

use crate::case::{Case, block_on, setup};
use crate::support::{Sandbox, tools};

#[test]
fn what_one_instance_may_do_another_of_its_type_may_not() {
    let config = |site: &str, width: u8| {
        json!({
            "sdk_thing.replaced": { "key": "replaced", "site": site },
            "sdk_thing.ignoring": { "key": "ignoring", "label": site, "width": width, "lifecycle": { "ignore_changes": ["width"] } },
            "sdk_thing.plain": { "key": "plain", "width": width },
        })
    };
    let report = Case::fixture("sdk")
        .apply(config("east", 1), "ignoring create, plain create, replaced create")
        .apply(config("west", 2), "ignoring update, plain update, replaced delete create")
        .agrees();
    let sandbox = Sandbox::new();
    let workspace = block_on(Workspace::new(setup(&sandbox, "sdk", tools::fixture("sdk")))).unwrap();
    let mismatches = |spoil: &dyn Fn(&mut Observation, &mut Observation)| -> Vec<String> {
        let (mut comparison, [first, second, _]) =
            (Comparison::new(&workspace.package.schema), &report.steps[..])
        else {
            panic!("two steps and a destroy");
        };
        comparison.step(&first.step, &first.terraform, &first.pulumi);
        let (mut terraform, mut pulumi) = (second.terraform.clone(), second.pulumi.clone());
        spoil(&mut terraform, &mut pulumi);
        let found = comparison.step(&second.step, &terraform, &pulumi).mismatches.into_iter();
        found.map(|it| format!("{} {}", it.call.name, it.call.owners.first().unwrap())).collect()
    };
    let is = |call: &Call, name: &str, key: &str| {
        call.name == name && ["prior", "config"].iter().any(|part| *call.part(part).get("key") == key.into())
    };

    for (key, expected) in [("replaced", None), ("plain", Some("ReadResource sdk_thing.plain"))] {
        let found = mismatches(&|_, pulumi| {
            let state =
                report.steps[0].pulumi.calls.iter().find(|it| is(it, "ApplyResourceChange", key)).unwrap();
            let sent = [("state", state.answer[0].clone())].into();
            pulumi.calls.push(Call { name: "ReadResource", sent, ..state.clone() });
        });
        assert_eq!(found, Vec::from_iter(expected), "an extra read");
    }
    for (key, count) in [("ignoring", 0), ("plain", 1)] {
        let found = mismatches(&|_, pulumi| {
            let plan = pulumi.calls.iter().find(|it| is(it, "PlanResourceChange", key)).unwrap().clone();
            let config = plan.part("config").with(&["width".into()], &9.into());
            let calls = pulumi.calls.iter_mut().filter(|it| is(it, "ApplyResourceChange", key));
            calls.for_each(|apply| drop(apply.sent.insert("config", config.clone())));
        });
        assert_eq!(found, vec![format!("ApplyResourceChange sdk_thing.{key}"); count], "another width");
    }
    // A module's values are excused, but not another way of sending none.
    for (meta, count) in [(Value::map([("agent".into(), "zoo".into())]), 0), (Value::Null, 1)] {
        let found = mismatches(&|terraform, _| {
            let apply = terraform.calls.iter_mut().find(|it| is(it, "ApplyResourceChange", "plain")).unwrap();
            apply.sent.insert("meta", meta.clone());
        });
        assert_eq!(found, vec!["ApplyResourceChange sdk_thing.plain"; count]);
    }
}

#[test]
fn a_provider_that_fails_on_the_same_request_gives_no_verdict_unless_a_request_differs() {
    for spoils_private_bytes in [false, true] {
        let turns = std::cell::Cell::new(0);
        let mut case = Case::fixture("sdk")
            .meddle(move |store, _| store.set_faults(if turns.replace(1) == 0 { "" } else { "create-error" }))
            .apply(json!({ "sdk_script.a": { "body": "one" }, "sdk_cage.b": { "animal": "${sdk_script.a.id}" } }), "");
        case.setup.drop_planned_private = spoils_private_bytes;
        let report = case.run();
        assert_eq!(report.agrees(), !spoils_private_bytes, "{}", report.render(true));
        assert_eq!(
            report.doubt().is_some_and(|it| it.contains("for sdk_script.a the provider failed")),
            !spoils_private_bytes
        );
    }
}
