//! One stack under the static plugin and under the bridge in turn.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Stack, reveal};
use crate::{adopt, edit, read, static_stack, unzip};

const EDITED: [(&str, &str); 4] =
    [("perch", "update"), ("script", "update"), ("greeting", "update"), ("bundle", "update")];

fn undo(stack: &Stack) {
    stack.tfbridge(&["adopt", "sdk", "--undo"]).success();
}

fn publish(stack: &Stack, edition: &str) {
    stack.config("test:edition", &json!(edition));
    stack.preview().changed(&EDITED);
    stack.up().changed(&EDITED);
    stack.preview().unchanged();
    let path = |kind, key| stack.store().get(kind, key).unwrap()["label"].as_str().unwrap().to_owned();
    assert_eq!(
        fs_err::read_to_string(path("shared", "greeting")).unwrap(),
        format!("Welcome to edition {edition}.")
    );
    let page = read(stack, "site/index.html");
    let expected =
        [("edition.txt".to_owned(), format!("edition {edition}")), ("site/index.html".to_owned(), page)];
    assert_eq!(unzip(Path::new(&path("tiered", "bundle"))), expected);
}

/// Inputs and outputs of each resource, less what only a bridge reads, and less nulls.
fn stored(stack: &Stack) -> Vec<Value> {
    fn lean(value: &Value) -> Value {
        let counts = |(key, member): &(&String, &Value)| {
            !member.is_null() && (!key.starts_with("__") || *key == "__defaults")
        };
        match value {
            Value::Object(members) => {
                members.iter().filter(counts).map(|(key, it)| (key, lean(it))).collect()
            }
            Value::Array(items) => items.iter().map(lean).collect(),
            other => other.clone(),
        }
    }
    let mut all: Vec<Value> = stack
        .resources()
        .iter()
        .filter(|it| it["custom"] == true)
        .map(|it| json!([it["urn"], it["id"], lean(&reveal(&it["inputs"])), lean(&reveal(&it["outputs"]))]))
        .collect();
    all.sort_by_key(|resource| resource[0].to_string());
    all
}

#[test]
fn a_stack_goes_to_the_bridge_and_back_with_an_update_on_each_side() {
    let stack = static_stack();
    stack.up().success();
    let (project, before) = (read(&stack, "Pulumi.yaml"), stored(&stack));

    let report = adopt(&stack, &[]).success();
    assert!(report.mentions("Stack test can switch: its preview shows no change."), "{}", report.text());
    assert!(read(&stack, "Pulumi.yaml").starts_with(&project));
    stack.store().clear_log();
    stack.up().unchanged();
    assert_eq!(
        stack
            .store()
            .log()
            .iter()
            .filter(|call| ["create", "update", "delete"].map(Value::from).contains(&call["call"]))
            .count(),
        0
    );
    assert_eq!(stored(&stack), before);
    publish(&stack, "2");
    assert!(
        stack.resource("perch").unwrap()["outputs"]["__meta"].to_string().contains("terraform_type"),
        "the bridge did not run"
    );
    stack.refresh().unchanged();
    stack.preview().unchanged();

    undo(&stack);
    assert_eq!(read(&stack, "Pulumi.yaml"), project);
    assert!(!stack.project().join(".tfbridge").exists());
    stack.preview().unchanged();
    stack.refresh().unchanged();
    publish(&stack, "3");

    adopt(&stack, &[]).success();
    stack.preview().unchanged();
    stack.destroy().success();
    assert_eq!(stack.store().keys("thing"), [""; 0]);
}

#[test]
fn what_the_bridge_has_created_is_as_the_static_plugin_wants_it() {
    let stack = static_stack();
    stack.write(".tfbridge/sdk/supplement.toml", "[names]\n\"sdk_thing.key\" = { max_length = 20, lowercase = true }\n[defaults]\n\"sdk_thing.width\" = 4\n\"sdk_thing.site\" = \"north\"");
    edit(&stack, "Pulumi.yaml", "      width: 2\n", "      width: 2\n      site: south\n");
    adopt(&stack, &[]).success();
    stack.preview_and_up(&[]).1.success();

    let (outputs, barn) = (stack.outputs(), stack.resource("Barn").unwrap());
    for (output, start) in [("barnKey", "barn-"), ("generatedName", "generated-"), ("gateSide", "aviary-")] {
        let name = outputs[output].as_str().unwrap();
        assert!(name.starts_with(start) && name.len() == start.len() + 7, "{name}");
    }
    assert_eq!(outputs["size"], 12);
    assert_eq!(
        outputs["document"],
        r#"{"Statement":[{"Action":["feed","clean"],"Effect":"Allow"}],"Version":"edition 1"}"#
    );
    assert_eq!(barn["inputs"]["__defaults"], json!(["key", "label", "site", "width", "zone"]));
    assert_eq!(
        [&barn["outputs"]["label"], &barn["outputs"]["zone"], &barn["outputs"]["id"]],
        [&json!("Managed by Pulumi"), &json!("meadow"), &outputs["barnKey"]]
    );
    assert_eq!(stack.resource("notice").unwrap()["outputs"]["source"]["path"], "notice.txt");

    undo(&stack);
    assert!(stack.project().join(".tfbridge/sdk/supplement.toml").exists());
    stack.preview().unchanged();
    publish(&stack, "2");
}

#[test]
fn replacements_go_in_the_static_plugins_order() {
    let stack = static_stack();
    stack.up().success();
    stack.write(".tfbridge/sdk/supplement.toml", "\u{feff}delete_first = [\"sdk_login\"]\r\n");
    adopt(&stack, &[]).success();
    for (from, to) in [
        ("site: gatehouse", "site: lodge"),
        ("name: given-name", "name: given-name\n      site: moved"),
        ("label: ${Barn.serial}", "label: ${Barn.serial}\n      site: moved"),
        ("key: cage", "key: larger-cage"),
    ] {
        edit(&stack, "Pulumi.yaml", from, to);
    }
    let first_steps = |stack: &Stack| {
        let preview = stack.preview().success();
        ["login", "given", "generated", "cage"].map(|name| preview.ops(name)[0].to_owned())
    };
    let ours = first_steps(&stack);
    assert_eq!(ours, ["delete-replaced", "delete-replaced", "create-replacement", "create-replacement"]);
    undo(&stack);
    assert_eq!(first_steps(&stack), ours);
}

#[test]
fn a_replacement_takes_over_a_default_that_only_go_could_compute() {
    let stack = static_stack();
    stack.up().success();
    adopt(&stack, &[]).success();
    edit(&stack, "Pulumi.yaml", "      color: Brown", "      key: stable\n      color: Brown");
    edit(
        &stack,
        "Pulumi.yaml",
        "  pen:\n",
        "  hut: {type: sdk:zoo/thing:Thing, properties: {key: hut, site: west}}\n  pen:\n",
    );
    let up = stack.up().success();
    let stable = stack.store().get("thing", "stable").unwrap();
    assert_eq!([&stable["site"], &stable["width"]], [&json!("north"), &json!(4)]);
    assert_eq!((up.count("width: is left unset"), up.count("site: is left unset")), (1, 0), "{}", up.text());
}

#[test]
fn an_ignored_asset_leaves_no_new_content_under_its_old_hash() {
    let stack = static_stack();
    edit(
        &stack,
        "Pulumi.yaml",
        "        fn::fileAsset: notice.txt\n",
        "        fn::fileAsset: notice.txt\n    options: {ignoreChanges: [source]}\n",
    );
    stack.up().success();
    let (file, old) = (
        stack.store().get("shared", "notice").unwrap()["label"].as_str().unwrap().to_owned(),
        read(&stack, "notice.txt"),
    );
    stack.write("notice.txt", "edited");
    adopt(&stack, &[]).success();
    assert_eq!(fs_err::read_to_string(&file).unwrap(), old);
    fs_err::remove_file(&file).unwrap();
    stack.preview().unchanged();
    assert!(!Path::new(&file).exists());
}

#[test]
fn a_default_that_has_drifted_is_taken_back() {
    let stack = static_stack();
    stack.up().success();
    adopt(&stack, &[]).success();
    stack.store().drift("thing", "perch", "depth", json!(9));
    stack.refresh().changed(&[("perch", "update")]);
    stack.up().changed(&[("perch", "update")]);
    assert_eq!(stack.store().get("thing", "perch").unwrap()["depth"], 5);
}

#[test]
fn a_fresh_clone_elsewhere_needs_only_tfbridge_install() {
    let mut stack = static_stack();
    stack.up().success();
    adopt(&stack, &[]).success();
    stack.run("git", &["init", "--quiet"]).success();
    stack.run("git", &["add", "."]).success();
    stack
        .run("git", &["-c", "user.name=test", "-c", "user.email=", "commit", "--quiet", "-m", "Adopt"])
        .success();
    assert!(
        !read(&stack, ".tfbridge/sdk/pulumi-resource-sdk.json").contains(stack.project().to_str().unwrap())
    );

    fs_err::rename(stack.project(), stack.path("origin")).unwrap();
    fs_err::create_dir(stack.project()).unwrap();
    stack.run("git", &["clone", "--quiet", "../origin", "."]).success();
    fs_err::remove_dir_all(stack.path("origin")).unwrap();
    fs_err::remove_dir_all(stack.path("pulumi-home")).unwrap();
    let other_folder = stack.path("home");
    stack.env("TMPDIR", other_folder);
    assert!(!stack.project().join(".tfbridge/sdk/pulumi-resource-sdk").exists());

    stack.tfbridge(&["install"]).success();
    stack.preview().unchanged();
    assert!(stack.tfbridge(&["adopt", "sdk", "--check"]).success().mentions("Stack test can switch"));
    stack.refresh().unchanged();
    stack.write(".tfbridge/sdk/supplement.toml", "delete_first = [\"sdk_thing\"]");
    stack.tfbridge(&["adopt", "sdk"]).failure("there is no mapping to derive from");
}
