//! Diffs name exactly what changed. They are judged by what the CLI prints.

use serde_json::json;

use crate::client::{Client, secret};
use crate::program::Program;
use crate::support::{Run, Sandbox};
use crate::{SDKS, assert_has};

/// What the CLI printed, without the lines that are the same for every resource or differ in every run.
pub fn printed(run: &Run) -> String {
    let is_noise = |line: &str| {
        ["[urn=", "[provider=", "@ ", "Duration:", "warning: chip"].iter().any(|part| line.contains(part))
    };
    let text = run.text();
    let lines = text.lines().filter(|line| !is_noise(line) && !line.trim().is_empty());
    lines.map(str::trim_end).collect::<Vec<_>>().join("\n")
}

fn shows_exactly_what_changed(sdk: &str) -> String {
    let (thing, blocks) = (format!("{sdk}:Thing"), format!("{sdk}:Blocks"));
    let (hay, oats) = (json!({"food": "hay", "grams": 1}), json!({"food": "oats", "grams": 2}));
    let (north, south) = (json!({"side": "north"}), json!({"side": "south"}));
    let mut program = Program::in_order(&[sdk]);
    program
        .add("reordered", &thing, json!({"keepers": ["mo", "al"], "colour": "red"}))
        .add("set-gains-one", &thing, json!({"keepers": ["mo", "al"]}))
        .add("set-loses-one", &thing, json!({"keepers": ["CREATE", "USAGE"]}))
        .add("set-swaps-one", &thing, json!({"keepers": ["mo", "al"]}))
        .add("list-gains-one", &thing, json!({"items": ["b", "c"]}))
        .add("map-and-default", &thing, json!({"notes": {"a.b": "1", "c": "2", "d": "3"}, "depth": 9}))
        .add("secret", &thing, json!({"password": "hunter2"}))
        .add("nested", &blocks, json!({"gates": [north, south], "roof": {"material": "tin"}}))
        .add("block-set-gains-one", &blocks, json!({"feeds": [oats, hay]}))
        .add("block-set-member", &blocks, json!({"feeds": [oats, hay]}))
        .add("block-list-loses-one", &blocks, json!({"gates": [north, south]}))
        .add("forced", &blocks, json!({"label": "a", "gates": [{"side": "north", "hinge": "left"}]}));
    program.up().success();
    program.preview().unchanged();

    program
        .set("reordered", json!({"keepers": ["al", "mo"], "colour": "RED"}))
        .set("set-gains-one", json!({"keepers": ["bo", "mo", "al"]}))
        .set("set-loses-one", json!({"keepers": ["USAGE"]}))
        .set("set-swaps-one", json!({"keepers": ["mo", "zed"]}))
        .set("list-gains-one", json!({"items": ["a", "b", "c"]}))
        .set("map-and-default", json!({"notes": {"a.b": "one", "d": "3", "e": "4"}, "depth": null}))
        .set("secret", json!({"password": "hunter3"}))
        .set("nested", json!({"gates": [{"side": "east"}, south], "roof": {"material": "slate"}}))
        .set("block-set-gains-one", json!({"feeds": [{"food": "bran", "grams": 3}, oats, hay]}))
        .set("block-set-member", json!({"feeds": [{"food": "oats", "grams": 5}, hay]}))
        .set("block-list-loses-one", json!({"gates": [south]}))
        .set("forced", json!({"label": "b", "gates": [{"side": "north", "hinge": "right"}]}));
    let shown = printed(&program.preview().success());
    program.up().success();
    program.refresh_and("preview").unchanged();
    shown
}

#[test]
fn the_preview_shows_exactly_what_changed_on_sdkv2() {
    insta::assert_snapshot!(shows_exactly_what_changed("sdk"));
}

#[test]
fn the_preview_shows_exactly_what_changed_on_the_framework() {
    insta::assert_snapshot!(shows_exactly_what_changed("fw"));
}

#[test]
fn a_change_that_the_program_did_not_make_shows_its_reason() {
    let mut program = Program::in_order(&["fw"]);
    program.config("fw:defaultTags", &json!({"tags": {"stage": "test", "old": "yes"}}));
    program
        .add("tagged", "fw:Tagged", json!({"tags": {"own": "1"}}))
        .add("moved", "fw:Cage", json!({"animal": "owl"}))
        .add("hidden", "fw:Thing", json!({"label": "classified"}))
        .add("half-made", "fw:Faulty", json!({"value": "v", "fault": "create-partial"}));
    program.up().failure("half-way");

    program.config("fw:defaultTags", &json!({"tags": {"stage": "live", "team": "birds"}}));
    program.set("half-made", json!({"fault": null}));
    program.retype("moved", "fw:Pen").set("hidden", json!({"label": secret("classified")}));
    insta::assert_snapshot!("reasons_in_the_diff", printed(&program.preview().success()));
    let table = program.pulumi(&["preview", "--non-interactive"]).success();
    // The rest of a row is the latest message, which depends on timing.
    let rows = table.stdout.lines().filter_map(|row| Some(format!("{}]", row.split_once(']')?.0.trim())));
    insta::assert_snapshot!("reasons_in_the_table", rows.collect::<Vec<_>>().join("\n"));
}

#[test]
fn ignored_changes_stay_out_of_the_diff_and_the_apply() {
    let mut program = Program::new(&SDKS);
    let store = program.store();
    for sdk in SDKS {
        let (thing, gates) = (format!("{sdk}-thing"), format!("{sdk}-gates"));
        program
            .add(&thing, &format!("{sdk}:Thing"), json!({"width": 2, "depth": 5, "notes": {"a": "1"}}))
            .options(&thing, json!({"ignoreChanges": ["width", "notes.a"]}))
            .add(&gates, &format!("{sdk}:Blocks"), json!({"gates": [{"side": "n", "swingAngle": 1}]}))
            .options(&gates, json!({"ignoreChanges": ["gates[*].swingAngle"]}));
    }
    program.up().success();
    for sdk in SDKS {
        store.drift("thing", &format!("{sdk}-thing"), "notes", json!({"a": "drifted"}));
        program
            .set(&format!("{sdk}-thing"), json!({"width": 3, "depth": 6}))
            .set(&format!("{sdk}-gates"), json!({"gates": [{"side": "s", "swingAngle": 2}]}));
    }
    let run = program.refresh_and("up").success();
    for sdk in SDKS {
        let (thing, gates) = (format!("{sdk}-thing"), format!("{sdk}-gates"));
        assert_eq!(run.diff(&gates), [("gates[0].side", "update")]);
        let thing = store.get("thing", &thing).unwrap();
        assert_eq!(json!([thing["width"], thing["depth"], thing["notes"]]), json!([2, 6, {"a": "drifted"}]));
        let gate = &store.get("blocks", &gates).unwrap()["gate"][0];
        assert_eq!(json!([gate["side"], gate["swing_angle"]]), json!(["s", 1]));
    }
}

#[test]
fn an_ignored_member_of_a_set_never_moves_to_another_element() {
    let mut program = Program::new(&SDKS);
    let feeds = |first, second| json!({"feeds": [first, second]});
    let feed = |food, grams| json!({"food": food, "grams": grams});
    for sdk in SDKS {
        program.add(sdk, &format!("{sdk}:Blocks"), feeds(feed("hay", 1), feed("oats", 2)));
        program.options(sdk, json!({"ignoreChanges": ["feeds[*].grams"]}));
    }
    program.up().success();
    for sdk in SDKS {
        program.set(sdk, feeds(feed("oats", 2), feed("hay", 9)));
    }
    assert_eq!(program.up().unchanged().count("inside a set"), 2);
}

#[test]
fn nested_attributes_of_every_mode_are_diffed_to_the_member() {
    let sandbox = Sandbox::new();
    let client = Client::start(&sandbox, "fw");
    let inputs = |word: &str, number: u8| {
        json!({
            "roof": {"material": word}, "gates": [{"side": "n"}, {"side": word}], "feeds": [{"food": "hay", "grams": number}],
            "pens": {"a b": {"animalName": word}}, "position": {"eastWest": number, "northSouth": 1}, "grids": [[1, number]],
        })
    };
    let nested = client.create("Nested", &inputs("a", 1)).unwrap();
    assert_eq!(client.diff(&nested, &inputs("a", 1)), "");
    assert_eq!(
        client.diff(&nested, &inputs("b", 2)),
        r#"~feeds[0].grams ~gates[1].side ~grids[0][1] ~pens["a b"].animalName ~position.eastWest ~roof.material"#
    );
}

#[test]
fn a_misspelt_ignored_path_gets_a_warning() {
    let sandbox = Sandbox::new();
    let client = Client::start(&sandbox, "sdk");
    let mut thing = client.create("Thing", &json!({"width": 1})).unwrap();
    thing.ignore_changes = vec!["widht".to_owned()];
    assert_eq!(client.diff(&thing, &json!({"width": 2})), "~width");
    assert_has(&client.messages(), "widht, which is no property");
}
