//! Private bytes, unknowns, replacement, refresh, import and failure.

use serde_json::{Value as Json, json};

use crate::case::{Case, sent};

#[test]
fn a_state_func_gets_its_raw_text_through_the_private_bytes() {
    let script = |body: &str| json!({ "sdk_script.a": { "body": body }, "sdk_faulty.b": { "timeouts": { "delete": "3m" } } });
    let report = Case::fixture("sdk")
        .apply(script("echo one"), "a create, b create")
        .again("")
        .apply(script("echo two"), "a update")
        .agrees();
    assert!(sent(&report, 2, "ApplyResourceChange", "private")[0].contains("echo two"));
    assert!(sent(&report, 3, "ApplyResourceChange", "private").concat().contains("180000000000"));
}

#[test]
fn dropping_the_planned_private_bytes_is_noticed() {
    let mut case = Case::fixture("sdk").apply(json!({ "sdk_script.a": { "body": "echo one" } }), "a create");
    case.setup.drop_planned_private = true;
    let report = case.run();
    assert!(!report.agrees());
    assert!(report.render(true).contains("_new_extra_shim"));
    insta::assert_snapshot!(report.render(false));
}

#[test]
fn the_frameworks_private_state_returns_on_every_call() {
    Case::fixture("fw")
        .apply(json!({ "fw_private.a": { "label": "one" } }), "a create")
        .refresh()
        .apply(json!({ "fw_private.a": { "label": "two" } }), "a update")
        .apply(json!({ "fw_private.a": { "label": "two", "site": "east" } }), "a delete create")
        .agrees();
}

#[test]
fn three_unknown_ids_stay_three_elements() {
    for provider in ["sdk", "fw"] {
        let id = |key| format!("${{{provider}_cage.{key}.id}}");
        let mut config =
            json!({ format!("{provider}_thing.all"): { "keepers": [id("x"), id("y"), id("z")] } });
        for key in ["x", "y", "z"] {
            config[format!("{provider}_cage.{key}")] = json!({ "key": key });
        }
        let report =
            Case::fixture(provider).apply(config, "all create, x create, y create, z create").agrees();
        assert!(
            sent(&report, 0, "PlanResourceChange", "config").concat().contains("[Unknown, Unknown, Unknown]")
        );
        assert_eq!(
            report.steps[0].pulumi.states[&format!("{provider}_thing.all")].get("keepers").items().len(),
            3
        );
    }
}

#[test]
fn a_dependent_on_an_id_that_repeats_a_name_is_kept_as_a_known_difference() {
    let config = |site: &str| {
        json!({
            "sdk_named.db": { "name": "orders", "site": site },
            "sdk_cage.attached": { "key": "${sdk_named.db.id}" },
            "sdk_tank.namesake": { "key": "${sdk_named.db.name}-logs" },
            "sdk_thing.pen": { "key": site, "site": site },
            "sdk_shared.by_default": { "key": "${sdk_thing.pen.depth}" },
        })
    };
    let report = Case::fixture("sdk")
        .apply(config("east"), "attached create, by_default create, db create, namesake create, pen create")
        .apply(config("west"), "attached delete create, db delete create, pen delete create")
        .agrees();
    assert_eq!(report.steps[1].pulumi.actions.keys().collect::<Vec<_>>(), ["sdk_named.db", "sdk_thing.pen"]);
    assert!(report.steps[1].verdict.allowed.contains_key("a dependent that one tool replaces"));
}

#[test]
fn a_dependent_that_leaves_the_program_goes_late_as_a_known_difference() {
    let dependent = json!({ "key": "b", "label": "${sdk_named.a.name}" });
    let report = Case::fixture("sdk")
        .apply(json!({ "sdk_named.a": { "name": "owl" }, "sdk_thing.b": dependent }), "a create, b create")
        .apply(json!({ "sdk_named.a": { "name": "owl", "site": "west" } }), "a delete create, b delete")
        .agrees();
    assert!(report.steps[1].verdict.allowed.contains_key("a dependent that goes late"));
}

#[test]
fn replacements_in_both_orders_and_their_dependents() {
    for provider in ["sdk", "fw"] {
        let config = |site: &str| {
            json!({
                format!("{provider}_thing.a"): { "key": site, "site": site },
                format!("{provider}_named.b"): { "name": site, "lifecycle": { "create_before_destroy": true } },
                format!("{provider}_blocks.c"): { "gate": { "side": "n", "hinge": format!("${{{provider}_thing.a.serial}}") } },
                format!("{provider}_cage.d"): { "animal": format!("near ${{{provider}_thing.a.serial}}") },
            })
        };
        Case::fixture(provider)
            .apply(config("east"), "a create, b create, c create, d create")
            .apply(config("west"), "a delete create, b create delete, c delete create, d update")
            .agrees();
    }
}

#[test]
fn an_unchanged_path_in_requires_replace_forces_nothing() {
    Case::fixture("raw")
        .apply(json!({ "raw_faulty.a": { "site": "east", "label": "one" } }), "a create")
        .apply(json!({ "raw_faulty.a": { "site": "east", "label": "two" } }), "a update")
        .apply(json!({ "raw_faulty.a": { "site": "west", "label": "two" } }), "a delete create")
        .agrees();
}

#[test]
fn ignored_changes_keep_the_prior_value() {
    for provider in ["sdk", "fw"] {
        let lifecycle = json!({ "ignore_changes": ["width", "notes[\"a\"]"] });
        let thing = |width, depth, note| json!({ format!("{provider}_thing.a"): { "width": width, "depth": depth, "notes": { "a": note }, "lifecycle": lifecycle } });
        Case::fixture(provider)
            .apply(thing(2, 5, "x"), "a create")
            .apply(thing(3, 6, "y"), "a update")
            .agrees();
    }
}

#[test]
fn a_refresh_finds_drift_and_what_is_gone() {
    for provider in ["sdk", "fw"] {
        Case::fixture(provider)
            .apply(json!({ format!("{provider}_thing.a"): { "label": "owls" }, format!("{provider}_cage.b"): {} }), "a create, b create")
            .meddle(|store, _| store.drift("thing", "main", "label", json!("bats")))
            .meddle(|store, _| store.remove("pen", "main"))
            .refresh()
            .again("a update, b create")
            .agrees();
    }
}

#[test]
fn a_read_with_no_state_at_all_means_gone() {
    let report = Case::fixture("raw")
        .apply(json!({ "raw_faulty.a": { "fault": "read-absent" } }), "a create")
        .refresh()
        .meddle(|store, _| store.remove("faulty", "main"))
        .agrees();
    assert!(report.steps[1].pulumi.states.is_empty());
}

#[test]
fn imports_as_they_are_with_a_change_and_of_nothing() {
    for provider in ["sdk", "fw"] {
        let import = |key: &str| json!({ "to": format!("{provider}_cage.{key}"), "id": key });
        let cages = |imports: Json, keys: &[&str]| -> Json {
            let cages = keys
                .iter()
                .map(|key| (format!("{provider}_cage.{key}"), json!({ "key": key, "animal": "owl" })));
            cages.chain([("import".to_owned(), imports)]).collect()
        };
        Case::fixture(provider)
            .meddle(|store, _| store.put("pen", "a", &json!({ "id": "a", "key": "a", "animal": "owl" })))
            .meddle(|store, _| store.put("pen", "b", &json!({ "id": "b", "key": "b", "animal": "bat" })))
            .apply(cages(json!([import("a"), import("b")]), &["a", "b"]), "b update")
            .apply(cages(json!([import("c")]), &["a", "b", "c"]), "fails")
            .agrees();
    }
}

#[test]
fn a_half_made_resource_is_kept_and_then_replaced() {
    for provider in ["sdk", "fw"] {
        let faulty = |fault: &str, value: &str| json!({ format!("{provider}_faulty.a"): { "fault": fault, "value": value } });
        Case::fixture(provider)
            .apply(faulty("create-partial", "one"), "a create, fails")
            .apply(faulty("", "one"), "a delete create")
            .apply(faulty("update-partial", "two"), "a update, fails")
            .apply(faulty("", "two"), "a update")
            .agrees();
    }
}
