//! Our schemas beside those of pulumi-terraform-bridge's dynamic provider.

use std::collections::BTreeSet;

use pulumi_tfbridge::tfbridge::mapping::overrides::Overrides;
use serde_json::{Value, json};

use crate::invented::{self, members};
use crate::schema_of;
use crate::support::{Plugin, Sandbox, Stack, tools};

const RELEASED: [&str; 11] = [
    "archive",
    "cloudinit",
    "external",
    "http",
    "kubernetes",
    "local",
    "null",
    "postgresql",
    "random",
    "time",
    "tls",
];

fn recorded(file: &str) -> Value {
    let file = fs_err::File::open(tools::shared(&format!("peer-data/{file}.json.gz"))).unwrap();
    serde_json::from_reader(std::io::BufReader::new(flate2::read::GzDecoder::new(file))).unwrap()
}

/// Each place where the schemas differ, other than in the ways that docs/switching.md lists.
fn differences(ours: &Value, theirs: &Value) -> Vec<String> {
    let mut found = Vec::new();
    compare(&mut Vec::new(), ours, theirs, &mut found);
    found
}

fn compare<'a>(path: &mut Vec<&'a str>, ours: &'a Value, theirs: &'a Value, found: &mut Vec<String>) {
    if is_deliberate(path, ours, theirs) {
        return;
    }
    if ours.is_object() && theirs.is_object() {
        let keys: BTreeSet<&String> = members(ours).chain(members(theirs)).map(|(key, _)| key).collect();
        for key in keys {
            path.push(key);
            compare(path, &ours[key], &theirs[key], found);
            path.pop();
        }
        return;
    }
    let in_any_order = |list: &Value| {
        Some(list.as_array()?.iter().map(Value::to_string).collect::<BTreeSet<_>>())
            .filter(|_| path.last() != Some(&"multiArgumentInputs"))
    };
    if ours != theirs && in_any_order(ours).is_none_or(|names| Some(names) != in_any_order(theirs)) {
        found.push(format!(
            "{}: ours {:.200}, theirs {:.200}",
            path.join(" "),
            ours.to_string(),
            theirs.to_string()
        ));
    }
}

fn is_deliberate(path: &[&str], ours: &Value, theirs: &Value) -> bool {
    let is_text = |value: &Value| value.is_string() || value.is_null();
    match path {
        [.., "description" | "readme" | "attribution" | "packageDescription"] => {
            is_text(ours) && is_text(theirs)
        }
        // Ours has the provider's own advice, and also marks whole resources.
        [.., "deprecationMessage"] => ours.is_string() && (theirs.is_string() || path.len() == 3),
        ["parameterization", "baseProvider", "version"] => true,
        ["parameterization"] => ours.is_null(),
        ["config" | "types" | "resources"] => *ours == json!({}) && theirs.is_null(),
        [.., "$ref"] => ours.as_str().is_some_and(|ours| ours.replace("Variant", "") == *theirs),
        [.., "language"] if ours.get("csharp").is_some_and(|csharp| csharp["name"].is_string()) => {
            theirs.is_null()
        }
        ["resources", _, "listInputs"] => theirs.is_null(),
        ["functions", token, "inputs", "type"] => token.ends_with("/terraformConfig") && ours == "object",
        // What the peer lacks: ephemeral resources, actions, queries, and the second of two clashing types.
        ["resources" | "functions" | "types", token] if theirs.is_null() => {
            token.contains("/open") || ["Action", "List", "Variant"].iter().any(|part| token.contains(part))
        }
        _ => false,
    }
}

#[track_caller]
fn assert_same(name: &str, ours: &Value, theirs: &Value) {
    let found = differences(ours, theirs);
    assert!(
        found.is_empty(),
        "{name} has {} differences:\n{}",
        found.len(),
        found[..found.len().min(60)].join("\n")
    );
}

#[test]
#[ignore = "needs ../shared"]
fn shared_schemas_of_released_providers_equal_the_peers() {
    let sandbox = Sandbox::new();
    for name in RELEASED {
        let ours = schema_of(&sandbox, name, &tools::provider(name), &["--plugin", "terraform-provider"]);
        assert_same(name, &ours, &recorded(&format!("{name}.schema")));
    }
}

#[test]
#[ignore = "needs ../shared"]
fn shared_schema_of_awkward_names_equals_the_peers() {
    let package = invented::package("fake", &recorded("fake.terraform-schema"), Overrides::default());
    assert_same("fake", &invented::pulumi_schema(&package, false), &recorded("fake.schema"));
}

#[test]
#[ignore = "needs ../shared"]
fn shared_names_of_list_blocks_equal_the_peers() {
    let table = fs_err::read_to_string(tools::shared("peer-data/list-names.tsv")).unwrap();
    let mut wrong = Vec::new();
    for line in table.lines().skip(1) {
        let [tf_name, name, suffix] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line:?}") };
        // The peer drops this property.
        let (name, suffix) = if name.is_empty() { ("hive", "Hive") } else { (name, suffix) };
        let block = json!({"block_types": {tf_name: {"nesting_mode": "list"}}});
        let provider = json!({"resource_schemas": {"x_a": {"block": block}}});
        let schema = invented::pulumi_schema(&invented::package("x", &provider, Overrides::default()), false);
        let ours = &schema["resources"]["x:index/a:A"]["inputProperties"];
        if ours[name]["items"]["$ref"] != format!("#/types/x:index/A{suffix}:A{suffix}") {
            wrong.push(format!("{line}: {ours}"));
        }
    }
    assert!(table.lines().count() > 700 && wrong.is_empty(), "{}", wrong.join("\n"));
}

/// `TFBRIDGE_PROVIDERS` may name other released providers, with commas between them.
#[test]
#[ignore = "needs TFBRIDGE_PEER"]
fn peer_binary_gives_the_same_schemas() {
    let stack = Stack::with_plugin(Plugin::peer());
    let names = std::env::var("TFBRIDGE_PROVIDERS").unwrap_or_else(|_| "sdk,fw,dns,restapi".into());
    for name in names.split(',') {
        let ours = schema_of(&stack, name, &crate::any_provider(name), &["--plugin", "terraform-provider"]);
        assert_same(name, &ours, &stack.get_schema(&[&format!("./bin/terraform-provider-{name}")]).json());
    }
}
