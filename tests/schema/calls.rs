//! The plugin's answers about mappings, functions and its own settings, as Pulumi's gRPC client sees them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::support::{Plugin, Sandbox, is_secret, tools};

/// The replies of the `fw` package, once configured, to a list of method names and requests.
fn replies(settings: &Value, calls: &Value) -> Vec<Value> {
    let mut all = vec![
        json!(["Parameterize", {"args": {"args": [tools::fixture("fw")]}}]),
        json!(["Configure", {"args": settings, "acceptSecrets": true, "acceptResources": true}]),
    ];
    all.extend(calls.as_array().unwrap().iter().cloned());
    let client = concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/sdk-programs/client.py");
    let (plugin, all) = (Plugin::bridge().binary, json!(all).to_string());
    let replies =
        Sandbox::new().run(tools::program("python"), &[client, plugin.to_str().unwrap(), &all]).json();
    replies.as_array().unwrap()[2..].to_vec()
}

#[test]
fn mappings_are_offered_for_terraform_alone() {
    let calls = json!([
        ["GetMappings", {"key": "terraform"}], ["GetMappings", {"key": "other"}], ["GetMapping", {"key": "other"}],
        ["GetMapping", {"key": "tf"}], ["GetMapping", {"key": "terraform", "provider": "fw"}],
    ]);
    let replies = replies(&json!({}), &calls);
    assert_eq!(json!(replies[..3]), json!([{"providers": ["fw"]}, {}, {}]));
    assert_eq!((&replies[3], &replies[4]["provider"]), (&replies[4], &json!("fw")));
    let mapping: Value =
        serde_json::from_slice(&STANDARD.decode(replies[3]["data"].as_str().unwrap()).unwrap()).unwrap();
    let given_id = json!({"tok": "fw:index/givenId:GivenId", "fields": {"id": {"name": "givenIdId"}}});
    assert_eq!(mapping["resources"]["fw_given_id"], given_id);
    assert_eq!(mapping["functions"]["join_words"]["tok"], "fw:index/joinWords:joinWords");
    assert_eq!(mapping["provider"]["functions"]["join_words"]["variadicParameter"]["name"], "words");
}

#[test]
fn functions_take_named_arguments_and_blame_the_right_one() {
    let invoke =
        |name: &str, args: Value| json!(["Invoke", {"tok": format!("fw:index/{name}:{name}"), "args": args}]);
    let mixed = json!({"snake_key": ["one", {"camelKey": true}]});
    let calls = json!([
        invoke("joinWords", json!({"separator": "-"})),
        invoke("echo", json!({"value": mixed})),
        invoke("splitPair", json!({"separator": "=", "pairText": "a=b"})),
        invoke("splitPair", json!({"separator": "=", "pairText": "ab"})),
        invoke("splitPair", json!({"pairText": "ab"})),
    ]);
    let replies = replies(&json!({}), &calls);
    let results = json!([{"result": ""}, {"result": mixed}, {"leftPart": "a", "rightPart": "b"}]);
    assert_eq!(replies[..3].iter().map(|reply| reply["return"].clone()).collect::<Value>(), results);
    for (reply, property) in replies[3..].iter().zip(["pairText", "separator"]) {
        assert!(reply["failures"][0].to_string().contains(&format!("\"{property}")), "{reply}");
    }
}

#[test]
fn terraform_config_has_every_setting_as_a_secret_under_its_terraform_name() {
    let settings = json!({"region": "north", "defaultTags": r#"{"tags":{"a_b":"c"}}"#});
    let replies = replies(&settings, &json!([["Call", {"tok": "pulumi:providers:fw/terraformConfig"}]]));
    let result = replies[0]["return"]["result"].as_object().unwrap();
    assert!(result.values().all(is_secret), "{result:?}");
    let seen = json!(["region", "default_tags", "token"].map(|name| &result[name]["value"]));
    assert_eq!(seen, json!(["north", {"tags": {"a_b": "c"}}, null]));
}
