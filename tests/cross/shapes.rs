//! Each kind of value, block and nested attribute.

use serde_json::{Value as Json, json};

use crate::case::Case;

#[test]
fn attributes_with_defaults_suppression_and_exact_numbers() {
    for provider in ["sdk", "fw"] {
        let thing = |body: Json| json!({ format!("{provider}_thing.a"): body });
        let label = "cafe\u{301} costs $5, $$ or $${x}";
        Case::fixture(provider)
            .apply(thing(json!({ "label": label, "ratio": 0.1, "colour": "red", "keepers": ["mo", "al"], "password": "tiger-1" })), "a create")
            .apply(thing(json!({ "label": label, "ratio": 0.1, "colour": "RED", "keepers": ["al", "mo", "al"], "password": "tiger-1", "depth": 5 })), "")
            .apply(thing(json!({ "width": "7", "enabled": false, "items": ["b", "", "a"], "notes": { "snake_key": "x" }, "zone": "z" })), "a update")
            .apply(thing(json!({ "items": [], "keepers": [], "notes": {} })), "a update")
            .agrees();
    }
}

#[test]
fn blocks_of_each_mode() {
    for provider in ["sdk", "fw"] {
        let blocks = |body: Json| json!({ format!("{provider}_blocks.a"): body });
        let gates = json!([{ "side": "n", "hinge": "l", "latch": { "keys": ["k"] } }, { "side": "s", "diet": "hay" }]);
        let feeds = json!([{ "food": "oats", "recipe": "secret-1" }, { "food": "hay", "grams": 10 }]);
        Case::fixture(provider)
            .apply(blocks(json!({ "roof": { "material": "tin", "code": "secret-2" }, "gate": gates, "feed": feeds })), "a create")
            .again("")
            .apply(blocks(json!({ "gate": gates[0], "feed": [feeds[1], { "food": "figs" }] })), "a update")
            .apply(blocks(json!({ "roof": { "material": "tin" }, "gate": { "side": "n", "hinge": "r" } })), "a delete create")
            .agrees();
    }
}

#[test]
fn a_set_of_one_block_and_attributes_as_blocks() {
    Case::fixture("sdk")
        .apply(json!({ "sdk_blocks.a": { "floor": { "material": "sand" }, "rule": [{ "port": 22, "note": null }] } }), "a create")
        .apply(json!({ "sdk_blocks.a": { "rule": [] } }), "a update")
        .agrees();
}

#[test]
fn nested_attributes_of_each_mode() {
    let (gate, feed) = (json!({ "side": "n", "hinge": "l" }), json!({ "food": "oats" }));
    let full = json!({
        "roof": { "material": "tin" }, "gates": [gate, { "side": "s" }], "feeds": [feed, { "food": "hay", "grams": 1 }],
        "pens": { "north_pen": { "animal_name": "owl", "code": "secret-3" } }, "floor": { "material": "sand" },
        "position": { "east_west": 1, "north_south": -2 }, "grid": [[1], []],
    });
    Case::fixture("fw")
        .apply(json!({ "fw_nested.a": full }), "a create")
        .again("")
        .apply(json!({ "fw_nested.a": { "gates": [gate], "feeds": [feed], "pens": {} } }), "a update")
        .agrees();
}

#[test]
fn dynamic_values() {
    let mixed = json!({ "snake_key": [1, "two", { "camelKey": true }], "same": [1, 2], "none": [] });
    Case::fixture("fw")
        .apply(json!({ "fw_dynamic.a": { "extra": mixed } }), "a create")
        .refresh()
        .again("")
        .apply(json!({ "fw_dynamic.a": { "extra": "text" }, "fw_dynamic.b": { "key": "b", "extra": ["${fw_thing.c.serial}"] }, "fw_thing.c": {} }), "a update, b create, c create")
        .agrees();
}

#[test]
fn tuples_and_group_map_and_dynamic_blocks() {
    let full = json!({
        "pair": ["a", 1], "limits": { "max_weight": 3 }, "pen": { "north": { "animal_name": "owl" } },
        "roof": { "material": "tin" }, "gate": [{ "side": "n" }], "step": [{ "value": 1 }, { "value": { "a": "b" } }, {}],
    });
    Case::fixture("raw")
        .apply(json!({ "raw_shapes.a": full }), "a create")
        .apply(json!({ "raw_shapes.a": {} }), "a update")
        .agrees();
}

#[test]
fn provider_settings_and_data_sources() {
    for provider in ["sdk", "fw"] {
        let config = |team: &str| {
            json!({
                format!("provider.{provider}"): {
                    "region": "007", "port": 443, "token": "secret-4", "zones": ["a"], "retry": { "count": 4, "jitter": true },
                    "default_tags": { "tags": { "team": team } },
                },
                format!("data.{provider}_secret.s"): { "value": "secret-5" },
                format!("{provider}_tagged.a"): { "tags": { "from": format!("is ${{data.{provider}_secret.s.plain}}") } },
            })
        };
        Case::fixture(provider).apply(config("owls"), "a create").apply(config("bats"), "a update").agrees();
    }
}
