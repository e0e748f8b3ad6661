//! Where Pulumi YAML or its engine cannot say what Terraform does, the program makes up for it, or a known
//! difference names it.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::case::{Case, sent};
use crate::support::{Sandbox, tools};

#[test]
fn a_data_source_waits_for_what_it_depends_on() {
    let config = |content: &str| {
        json!({
            "local_file.a": { "filename": "a.txt", "content": content },
            "data.local_file.by_reference": { "filename": "${local_file.a.filename}" },
            "data.local_file.by_name": { "filename": "a.txt", "depends_on": ["local_file.a"] },
            "local_file.b": {
                "filename": "${data.local_file.by_name.filename}.copy",
                "content": "${data.local_file.by_reference.content} ${data.local_file.by_name.content}",
            },
        })
    };
    let report = Case::released("local")
        .apply(config("one"), "a create, b create")
        .apply(config("two"), "a delete create, b delete create")
        .agrees();
    assert_eq!(*report.steps[1].pulumi.states["local_file.b"].get("content"), "two two".into());
    assert_eq!(report.steps[1].verdict.allowed["a data source that waits"].len(), 2);
}

#[test]
fn awkward_text_numbers_in_text_and_null_entries() {
    let texts = [
        "\tone\ntwo\n",
        "\n\tone",
        " \tone\ntwo",
        "  one\ntwo",
        "\n\n one\n",
        "one\n\ttwo\n\n",
        "one\r\ntwo\r\n",
        "one \n ",
        "a\u{85}b\nc",
        "a\u{2028}b\nc",
        "a\u{feff}\nb",
        "\u{1}\n",
        "\n",
        "\t",
        "$$${a}\n",
    ];
    let config = |keepers| {
        json!({
            "random_integer.a": { "min": 1_581_489_373, "max": 1_581_489_373 },
            "random_shuffle.b": { "input": texts, "keepers": { "text": "at ${random_integer.a.result}" } },
            "random_pet.c": { "keepers": keepers },
        })
    };
    let report = Case::released("random")
        .apply(config(json!({})), "a create, b create, c create")
        .apply(config(json!({ "gone": null })), "c update")
        .agrees();
    assert!(sent(&report, 0, "ApplyResourceChange", "config").concat().contains("at 1581489373"));
    assert!(report.steps[1].verdict.allowed["an update for a null entry"].contains("random_pet.c"));
}

#[test]
fn create_before_destroy_passes_on_and_a_refresh_forgets_a_refused_step() {
    let config = |key: &str| {
        json!({
            "random_pet.a": { "keepers": { "k": key } },
            "random_pet.b": { "keepers": { "a": "${random_pet.a.id}" }, "lifecycle": { "create_before_destroy": true } },
        })
    };
    Case::released("random")
        .apply(config("1"), "a create, b create")
        .apply(config("2"), "a create delete, b create delete")
        .apply(json!({ "random_string.c": { "length": 0 } }), "fails")
        .refresh()
        .agrees();
}

#[test]
fn a_change_that_no_plan_showed_is_named() {
    let sandbox = Sandbox::new();
    let schemas = sandbox.write("schemas.json", json!({"SDK": true, "Resources": {"gen_thing": [{"Name": "members", "Type": ["set", "string"], "Optional": true, "Computed": true, "Replace": true}], "gen_source": [{"Name": "found", "Type": ["set", "string"], "Computed": true}]}}).to_string());
    let script = format!(
        "#!/bin/sh\nGENERATED_SCHEMAS={} exec {}\n",
        json!(schemas),
        json!(tools::fixture("generated"))
    );
    let provider = sandbox.write("provider", script);
    fs_err::set_permissions(&provider, PermissionsExt::from_mode(0o700)).unwrap();
    let report = Case::new("gen", provider)
        .apply(json!({ "gen_thing.a": { "members": ["x"] } }), "a create")
        .apply(
            json!({ "gen_source.s": {}, "gen_thing.a": { "members": "${gen_source.s.found}" } }),
            "s create",
        )
        .agrees();
    assert_eq!(report.steps[1].pulumi.actions["gen_thing.a"], ["delete", "create"]);
    assert!(report.steps[1].verdict.allowed["a change that no plan showed"].contains("gen_thing.a"));
}
