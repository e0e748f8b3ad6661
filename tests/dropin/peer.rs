//! One stack, handed back and forth between the bridge and the binary in `TFBRIDGE_PEER`.

use serde_json::{Value, json};

use crate::support::{Plugin, Stack};

/// Each turn gives every resource a new label.
fn program(label: &str) -> Value {
    let blocks = json!({
        "roof": {"material": "slate", "code": "in-a-block"},
        "gates": [{"side": "east", "latch": {"keys": ["k"]}}, {"side": "west"}],
        "feeds": [{"food": "oats", "recipe": "in-a-set"}, {"food": "hay"}],
    });
    let thing = json!({"ratio": 0.1, "items": ["b", "a"], "keepers": ["mo", "al"], "password": "by-schema",
        "notes": {"snake_key": "plain", "camelKey": {"fn::secret": "in-a-map"}}});
    let resources = [
        ("sdk:Thing", thing.clone()),
        ("fw:Thing", thing),
        ("sdk:Blocks", blocks.clone()),
        ("fw:Blocks", blocks),
        ("sdk:Blocks", json!({})),
        ("fw:Blocks", json!({})),
        ("fw:Nested", json!({"pens": {"big_one": {"animalName": "owl"}}, "grids": [[1], [2, 3]]})),
        ("fw:Dynamic", json!({"extra": {"snake_key": [1, "two", {"camelKey": true}], "same": [1, 2]}})),
        ("fw:Dynamic", json!({})),
        ("sdk:Script", json!({"body": "text"})),
        ("sdk:Versioned", json!({"size": "3", "roof": {"material": "tin"}})),
        ("fw:NoId", json!({})),
        ("fw:NumericId", json!({})),
    ];
    let mut resources: Value = (resources.into_iter().enumerate())
        .map(|(position, (token, mut properties))| {
            let name = format!("{}-{position}", token.replace(':', "-"));
            (properties["key"], properties["label"]) = (json!(name), json!(label));
            (name, json!({"type": token, "properties": properties}))
        })
        .collect();
    let settings = json!({"token": "provider-token", "port": 8080, "zones": ["a"], "retry": {"count": 2}});
    resources["north"] = json!({"type": "pulumi:providers:sdk", "properties": settings});
    resources["named"] =
        json!({"type": "sdk:Named", "properties": {"label": label}, "options": {"provider": "${north}"}});
    json!({ "resources": resources })
}

fn take_turns(first: &Plugin, second: &Plugin) {
    let mut stack = Stack::with_plugin(first.clone());
    stack.add_fixture("sdk");
    stack.add_fixture("fw");
    stack.config("fw:zones", &json!(["a", "b"]));
    stack.program(program("first"));
    let created = stack.up().success().changes().len();

    for (plugin, label) in [(second, "second"), (first, "third")] {
        stack.switch_plugin(plugin.clone());
        stack.preview().unchanged();
        stack.refresh().success();
        stack.preview().unchanged();
        stack.program(program(label));
        let up = stack.up().success();
        let updates = up.changes().into_iter().filter(|(_, op)| *op == "update").count();
        assert_eq!((updates, up.changes().len()), (created - 1, created - 1), "{}", up.text());
    }
    stack.switch_plugin(second.clone());
    stack.preview().unchanged();
    stack.destroy().success();
    assert_eq!(stack.store().calls("delete").len(), created - 1);
}

#[test]
#[ignore = "needs TFBRIDGE_PEER"]
fn peer_deploys_and_the_bridge_carries_on() {
    take_turns(&Plugin::peer(), &Plugin::drop_in());
}

#[test]
#[ignore = "needs TFBRIDGE_PEER"]
fn peer_carries_on_what_the_bridge_deploys() {
    take_turns(&Plugin::drop_in(), &Plugin::peer());
}
