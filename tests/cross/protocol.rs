//! Write-only attributes, identities, ephemeral resources, actions and listings.

use pulumi_tfbridge::tfbridge::cross::compare::Comparison;
use pulumi_tfbridge::tfbridge::cross::terraform::Terraform;
use pulumi_tfbridge::tfbridge::cross::{Observation, Step, Workspace};
use pulumi_tfbridge::tfbridge::server::rpc;
use serde_json::{Value as Json, json};

use crate::case::{Case, block_on, sent, setup};
use crate::engine::{Engine, encode};
use crate::support::{Sandbox, tools};

#[test]
fn a_write_only_value_travels_in_the_configuration_alone() {
    for provider in ["sdk", "fw"] {
        let login = |pin: &str, version: u8| json!({ format!("{provider}_login.a"): { "pin": pin, "pin_version": version } });
        let report = Case::fixture(provider)
            .apply(login("pin-one", 1), "a create")
            .apply(login("pin-two", 1), "")
            .apply(login("pin-two", 2), "a update")
            .refresh()
            .agrees();
        assert!(sent(&report, 2, "ApplyResourceChange", "config")[0].contains("pin-two"));
    }
}

#[test]
fn an_identity_goes_with_every_call_and_imports() {
    for provider in ["sdk", "fw"] {
        let (a, b) = (format!("{provider}_identified.a"), format!("{provider}_identified.b"));
        let import = json!({ "to": b, "identity": { "key": "old" } });
        let report = Case::fixture(provider)
            .meddle(|store, _| store.put("identified", "old", &json!({ "id": "old", "key": "old" })))
            .apply(json!({ &a: { "key": "new" }, &b: { "key": "old" }, "import": import }), "a create")
            .refresh()
            .apply(
                json!({ &a: { "key": "newer" }, &b: { "key": "old", "label": "x" } }),
                "a delete create, b update",
            )
            .agrees();
        assert!(sent(&report, 1, "ReadResource", "identity").concat().contains("new"));
    }
}

#[test]
fn an_ephemeral_resource_feeds_a_write_only_attribute() {
    let config = json!({ "ephemeral.fw_lease.l": { "key": "k" }, "fw_login.a": { "pin": "${ephemeral.fw_lease.l.token}" } });
    let report = Case::fixture("fw").apply(config, "a create").agrees();
    assert!(sent(&report, 0, "ApplyResourceChange", "config")[0].contains("lease-token-k"));
    assert_eq!(
        sent(&report, 0, "CloseEphemeralResource", "private").len(),
        2,
        "once for the preview, once for the update"
    );
}

#[test]
fn an_action_runs_when_its_resource_is_created_or_updated() {
    let trigger = json!({ "events": ["after_create", "after_update"], "actions": ["action.fw_notify.n"] });
    let config = |animal: &str| {
        json!({
            "action.fw_notify.n": { "config": { "value": "moved", "step_count": 2 } },
            "fw_cage.a": { "animal": animal, "lifecycle": { "action_trigger": trigger } },
        })
    };
    let report = Case::fixture("fw")
        .apply(config("owl"), "a create")
        .again("")
        .apply(config("bat"), "a update")
        .agrees();
    assert_eq!([0, 1, 2, 3].map(|step| sent(&report, step, "InvokeAction", "config").len()), [1, 0, 1, 0]);
}

/// A listing is no part of a program, so the bridge is asked directly.
#[test]
fn a_listing_asks_the_same_and_finds_the_same_identities() {
    let sandbox = Sandbox::new();
    for key in ["owl-1", "owl-2", "bat-1"] {
        sandbox.store().put("identified", key, &json!({ "id": key, "key": key }));
    }
    block_on(async {
        let workspace = Workspace::new(setup(&sandbox, "fw", tools::fixture("fw"))).await.unwrap();
        let terraform = Terraform::new(&workspace).unwrap();
        terraform.configure(&json!({})).unwrap();
        let query = "list \"fw_identified\" \"all\" {\nprovider = fw\nconfig {\nkey_prefix = \"owl\"\n}\n}\n";
        workspace.write("project/main.tfquery.hcl", query).unwrap();
        let (events, error) = terraform.run(&["query"]).await.unwrap();
        assert_eq!(error, None);
        let expected = Observation { calls: workspace.take_calls().unwrap(), ..Observation::default() };

        let engine = Engine::start(&workspace).await;
        let (token, query) =
            ("fw:index/identified:Identified".to_owned(), encode(&json!({ "keyPrefix": "owl" })));
        let request = rpc::ListRequest { token, query, limit: 100, ..Default::default() };
        let (mut results, mut ids) = (engine.client().list(request).await.unwrap().into_inner(), Vec::new());
        while let Some(rpc::list_response::Response::Result(found)) =
            results.message().await.unwrap().and_then(|it| it.response)
        {
            ids.push(found.id.parse::<Json>().unwrap());
        }
        engine.stop().await;
        let found = Observation { calls: workspace.take_calls().unwrap(), ..Observation::default() };

        let verdict =
            Comparison::new(&workspace.package.schema).step(&Step::Plan(Json::Null), &expected, &found);
        assert_eq!(verdict.mismatches.first().map(|mismatch| mismatch.render(true)), None);
        let identities: Vec<_> =
            events.iter().filter_map(|event| event["list_resource_found"].get("identity")).cloned().collect();
        assert_eq!((ids.len(), &ids), (2, &identities));
    });
}
