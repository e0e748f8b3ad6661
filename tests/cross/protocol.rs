//! Write-only attributes, identities, ephemeral resources, moves, actions, listings and functions.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use pulumi_tfbridge::shim::record::Call;
use pulumi_tfbridge::tfbridge::pulumi::property::{Property, wire};
use pulumi_tfbridge::tfbridge::runtime::server::rpc;
use pulumi_tfbridge::tfbridge::tools::cross::compare::Comparison;
use pulumi_tfbridge::tfbridge::tools::cross::terraform::Terraform;
use pulumi_tfbridge::tfbridge::tools::cross::{Observation, Step, Workspace};
use serde_json::{Value as Json, json};

use crate::case::{Case, block_on, config, sent, setup};
use crate::engine::{Engine, Stored, encode};
use crate::support::{Sandbox, Store, tools};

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

/// Holds up the next create until a lease has been renewed twice during it.
fn outlast_two_renewals(folder: &Path) {
    let store = Store::at(folder);
    store.clear_log();
    store.set_faults("create-slow");
    fs_err::remove_file(folder.join("release")).ok();
    std::thread::spawn(move || {
        let renewals = || {
            let during = store.log().into_iter().skip_while(|line| line["call"] != "waiting");
            during.filter(|line| line["call"] == "renew").count()
        };
        // A tool that never renews is let go too, and then fails the comparison.
        let mut patience = 500;
        while renewals() < 2 && patience > 0 {
            patience -= store.calls("waiting").len().min(1);
            std::thread::sleep(Duration::from_millis(20));
        }
        store.release();
    });
}

#[test]
fn an_ephemeral_resource_is_renewed_while_it_feeds_a_write_only_attribute() {
    let config = json!({
        "ephemeral.fw_lease.l": { "key": "k", "renew_after_ms": 100 },
        "fw_login.a": { "pin": "${ephemeral.fw_lease.l.token}" },
    });
    let case = Case::fixture("fw");
    let folder = PathBuf::from(&case.setup.env[OsStr::new("FIXTURE_STORE")]);
    let report = case.meddle(move |_, _| outlast_two_renewals(&folder)).apply(config, "a create").agrees();
    assert!(sent(&report, 0, "ApplyResourceChange", "config")[0].contains("lease-token-k"));
    assert_eq!(
        sent(&report, 0, "CloseEphemeralResource", "private").len(),
        2,
        "once for the preview, once for the update"
    );
    // The private bytes count the renewals, so these show that each one starts from the last.
    let [by_terraform, by_pulumi] = [&report.steps[0].terraform, &report.steps[0].pulumi].map(|seen| {
        let renewals = seen.calls.iter().filter(|call| call.name == "RenewEphemeralResource");
        renewals.map(|call| call.part("private")).collect::<HashSet<_>>()
    });
    assert!(by_terraform.intersection(&by_pulumi).count() >= 2, "{by_terraform:?} and {by_pulumi:?}");
}

#[test]
fn a_moved_block_is_an_alias() {
    let moved = |from: &str, to: &str| json!({ "from": from, "to": to });
    let cage = |key: &str, animal: &str| json!({ "key": key, "animal": animal });
    let report = Case::fixture("fw")
        .apply(
            json!({ "fw_cage.a": cage("a", "owl"), "fw_cage.b": cage("b", "owl"), "fw_cage.c": cage("c", "owl") }),
            "a create, b create, c create",
        )
        .apply(
            json!({
                "fw_pen.a": cage("a", "owl"), "fw_pen.b": cage("b", "bat"), "fw_cage.renamed": cage("c", "owl"),
                "moved": [moved("fw_cage.a", "fw_pen.a"), moved("fw_cage.b", "fw_pen.b"), moved("fw_cage.c", "fw_cage.renamed")],
            }),
            "b update",
        )
        .agrees();
    assert_eq!(*report.steps[1].pulumi.states["fw_pen.a"].get("moved_from"), "fw_cage".into());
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

async fn workspace(sandbox: &Sandbox) -> Workspace {
    Workspace::new(setup(sandbox, "fw", tools::fixture("fw"))).await.unwrap()
}

/// Asserts that the two sides made the same calls, and `count` different ones of this name.
#[track_caller]
fn assert_same(workspace: &Workspace, [expected, found]: [Vec<Call>; 2], name: &str, count: usize) {
    let named = found.iter().filter(|call| call.name == name);
    assert_eq!(named.map(|call| &call.sent).collect::<HashSet<_>>().len(), count);
    let [expected, found] = [expected, found].map(|calls| Observation { calls, ..Observation::default() });
    // The only instance of its type owns all calls about it.
    let step = Step::Plan(config(&json!({ "fw_identified.a": {} })));
    let verdict = Comparison::new(&workspace.package.schema).step(&step, &expected, &found);
    assert_eq!(verdict.mismatches.first().map(|mismatch| mismatch.render(None)), None);
}

/// A case has one release of its provider, so this drives both tools itself.
#[test]
fn an_identity_of_an_older_release_is_upgraded() {
    let mut sandbox = Sandbox::new();
    let urn = "urn:pulumi:cross::cross::fw:index/identified:Identified::a".to_owned();
    let (mut stored, mut state) = (Stored { urn, ..Stored::default() }, Vec::new());
    block_on(async {
        for (release, upgrades) in [("1", 0), ("2", 1)] {
            sandbox.env("FIXTURE_VERSION", release);
            let mut workspace = workspace(&sandbox).await;
            let body = json!({ "label": release });
            let file = workspace.write("project/terraform.tfstate", &state).unwrap();
            let step = Step::Apply(config(&json!({ "fw_identified.a": body })));
            let expected = Terraform::new(&workspace).unwrap().step(&step).await.unwrap();
            assert_eq!(expected.error, None);
            state = fs_err::read(file).unwrap();

            workspace.setup.env.insert("FIXTURE_STORE".into(), sandbox.path("other-store").into());
            let engine = Engine::start(&workspace).await;
            engine.up(&mut stored, [encode(&body), encode(&body)]).await.unwrap();
            engine.stop().await;
            let calls = [expected.calls, workspace.take_calls().unwrap()];
            assert_same(&workspace, calls, "UpgradeResourceIdentity", upgrades);
        }
    });
}

/// A step's templates hold no calls, so the bridge is asked directly.
#[test]
fn functions_get_the_same_bytes_and_give_the_same_results() {
    let mixed = json!({ "snake_key": [1.5, "two", { "camelKey": true }], "same": [1, 2], "none": [] });
    let calls = [
        (
            "joinWords",
            r#"join_words("-", "a", "b")"#.to_owned(),
            json!({ "separator": "-", "words": ["a", "b"] }),
        ),
        ("joinWords", r#"join_words("")"#.to_owned(), json!({ "separator": "" })),
        ("splitPair", r#"split_pair("=", "k=v")"#.to_owned(), json!({ "separator": "=", "pairText": "k=v" })),
        ("echo", format!("echo({mixed})"), json!({ "value": mixed })),
        ("echo", "echo(null)".to_owned(), json!({})),
    ];
    let sandbox = Sandbox::new();
    block_on(async {
        let workspace = workspace(&sandbox).await;
        let terraform = Terraform::new(&workspace).unwrap();
        let values: Vec<_> = calls.iter().map(|(_, call, _)| format!("${{provider::fw::{call}}}")).collect();
        terraform.configure(&json!({ "output": { "all": { "value": values } } })).unwrap();
        let (events, error) = terraform.run(&["apply", "-auto-approve"]).await.unwrap();
        assert_eq!(error, None);
        let expected = workspace.take_calls().unwrap();

        let (engine, mut results) = (Engine::start(&workspace).await, Vec::new());
        for (name, _, arguments) in &calls {
            let request =
                rpc::InvokeRequest { tok: format!("fw:index/{name}:{name}"), args: encode(arguments) };
            let returned = engine.client().invoke(request).await.unwrap().into_inner().r#return;
            results
                .push(Property::Object(wire::decode(&returned.unwrap_or_default()).unwrap()).to_plain_json());
        }
        engine.stop().await;
        let mut found = workspace.take_calls().unwrap();
        // Terraform configures no provider for its functions alone.
        found.retain(|call| !call.subject.is_empty());
        assert_same(&workspace, [expected, found], "CallFunction", calls.len());

        let outputs =
            &events.iter().rfind(|event| event["type"] == "outputs").unwrap()["outputs"]["all"]["value"];
        for plain in [0, 1, 3, 4] {
            assert_eq!(results[plain]["result"], outputs[plain]);
        }
        assert_eq!(
            results[2],
            json!({ "leftPart": outputs[2]["left_part"], "rightPart": outputs[2]["right_part"] })
        );
    });
}

/// A listing is no part of a program, so the bridge is asked directly.
#[test]
fn a_listing_asks_the_same_and_finds_the_same_identities() {
    let sandbox = Sandbox::new();
    for key in ["owl-1", "owl-2", "bat-1"] {
        sandbox.store().put("identified", key, &json!({ "id": key, "key": key }));
    }
    block_on(async {
        let workspace = workspace(&sandbox).await;
        let terraform = Terraform::new(&workspace).unwrap();
        terraform.configure(&json!({})).unwrap();
        let query = "list \"fw_identified\" \"all\" {\nprovider = fw\nconfig {\nkey_prefix = \"owl\"\n}\n}\n";
        workspace.write("project/main.tfquery.hcl", query).unwrap();
        let (events, error) = terraform.run(&["query"]).await.unwrap();
        assert_eq!(error, None);
        let expected = workspace.take_calls().unwrap();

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
        assert_same(&workspace, [expected, workspace.take_calls().unwrap()], "ListResource", 1);
        let identities: Vec<_> =
            events.iter().filter_map(|event| event["list_resource_found"].get("identity")).cloned().collect();
        assert_eq!((ids.len(), &ids), (2, &identities));
    });
}
