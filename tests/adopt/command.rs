//! What the command reports, and when it refuses.

use std::io::Write;

use serde_json::{Value, json};

use crate::support::{Plugin, Stack, tools};
use crate::{adopt, edit, files, read, static_plugin, static_stack};

fn mapping(stack: &Stack) -> Value {
    stack.run(static_plugin(), &["-get-provider-info"]).json()
}

#[test]
fn check_names_what_falls_short_and_changes_nothing() {
    let stack = static_stack();
    let before = files(&stack);
    insta::assert_snapshot!(adopt(&stack, &["--check"]).success().stdout);
    assert!(files(&stack) == before);
}

#[test]
fn the_switch_does_not_depend_on_a_reader_of_the_report() {
    let (stack, (reader, writer)) = (static_stack(), std::io::pipe().unwrap());
    drop(reader);
    let mut command = stack.command(env!("CARGO_BIN_EXE_tfbridge"));
    assert!(
        command
            .args(["adopt", "sdk", "--provider", "./bin/terraform-provider-sdk"])
            .stdout(writer)
            .status()
            .unwrap()
            .success()
    );
    assert!(read(&stack, "Pulumi.yaml").contains("path: ./.tfbridge/sdk"));
}

#[test]
fn each_resource_that_would_go_is_named_and_nothing_changes() {
    let stack = static_stack();
    stack.up().success();
    edit(&stack, "Pulumi.yaml", "site: gatehouse", "site: lodge");
    edit(&stack, "Pulumi.yaml", "  given:\n", "  renamed:\n");
    let (before, state) = (files(&stack), stack.state_text());
    for flags in [&[][..], &["--check"]] {
        let refused =
            adopt(&stack, flags).failure("login (sdk:vault/login:Login) would be replaced, because of site");
        refused.failure("given (sdk:zoo/named:Named) would be deleted").failure("nothing was changed");
        assert!(files(&stack) == before && stack.state_text() == state);
    }
}

#[test]
fn every_stack_counts_and_one_that_uses_what_is_not_served_refuses() {
    let stack = static_stack();
    stack.up().success();
    let mut export = stack.export();
    let resources = export["deployment"]["resources"].as_array_mut().unwrap();
    let mut keeper = resources.iter().find(|it| it["type"] == "sdk:zoo/pen:Pen").unwrap().clone();
    (keeper["type"], keeper["urn"]) =
        (json!("sdk:zoo/keeper:Keeper"), json!("urn:pulumi:test::test::sdk:zoo/keeper:Keeper::anna"));
    resources.push(keeper);
    let file = stack.write(
        stack.path("other.json"),
        export
            .to_string()
            .replace("urn:pulumi:test::", "urn:pulumi:other::")
            .replace("::test-test", "::test-other"),
    );
    stack.write("Pulumi.other.yaml", read(&stack, "Pulumi.test.yaml"));
    stack.pulumi(&["stack", "init", "other", "--no-select"]).success();
    stack.pulumi(&["stack", "import", "--stack", "other", "--file", file.to_str().unwrap()]).success();

    let refused =
        adopt(&stack, &[]).failure("anna (sdk:zoo/keeper:Keeper) is not served: it is native to the package");
    assert!(
        refused.mentions("Stack test can switch") && refused.mentions("Stack other cannot switch"),
        "{}",
        refused.text()
    );
    adopt(&stack, &["--stack", "test"]).success();
    edit(&stack, "Pulumi.yaml", "  pen:\n", "  anna:\n    type: sdk:zoo/keeper:Keeper\n  pen:\n");
    stack.preview().failure("sdk:zoo/keeper:Keeper is not served");
}

#[test]
fn a_release_that_does_not_fit_is_reported_type_by_type() {
    let stack = static_stack();
    stack.up().success();
    let mut mapping = mapping(&stack);
    let built_from = &mut mapping["provider"]["resources"];
    built_from["sdk_blocks"]["gate"]["element"]["resource"]["night_lock"] =
        json!({"type": 7, "optional": true});
    built_from["sdk_thing"]["items"]["type"] = json!(4);
    built_from["sdk_script"].as_object_mut().unwrap().remove("body");
    let tagged = mapping["resources"].as_object_mut().unwrap().remove("sdk_tagged").unwrap();
    mapping["resources"]["sdk_labelled"] = tagged;
    stack.write(stack.path("mapping.json"), mapping.to_string());

    let mut refused = adopt(&stack, &["--mapping", "../mapping.json"]);
    for expected in [
        "sdk:zoo/blocks:Blocks: gates.nightLocks is not served",
        "sdk:zoo/thing:Thing: item",
        "is a list, not a string",
        "sdk:code/script:Script: body is new, and required",
        "tagged (sdk:zoo/tagged:Tagged) is not served: the provider has no resource sdk_labelled",
    ] {
        refused = refused.failure(expected);
    }
}

#[test]
fn files_may_be_gzipped_and_a_schema_is_generated_if_none_is_given() {
    let stack = static_stack();
    stack.up().success();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(format!("\u{feff}{:#}", mapping(&stack)).replace('\n', "\r\n").as_bytes()).unwrap();
    stack.write(stack.path("mapping"), gzip.finish().unwrap());
    fs_err::remove_dir_all(stack.path("pulumi-home/plugins")).unwrap();
    let served = || stack.pulumi(&["package", "get-schema", "./.tfbridge/sdk/pulumi-resource-sdk"]).json();

    let schema = crate::testdata("static/schema.json");
    adopt(&stack, &["--mapping", "../mapping", "--schema", schema.to_str().unwrap()]).success();
    assert!(served()["resources"]["sdk:zoo/keeper:Keeper"].is_object());

    // Only the package's schema tells of its extra setting.
    adopt(&stack, &["--mapping", "../mapping"]).failure("skipGreeting");
    stack.write(".tfbridge/sdk/supplement.toml", "ignored_settings = [\"skipGreeting\"]");
    assert!(adopt(&stack, &["--mapping", "../mapping"]).success().mentions("its preview shows no change"));
    let resources = &served()["resources"];
    assert!(resources["sdk:zoo/keeper:Keeper"].is_null());
    assert_eq!(resources["sdk:zoo/thing:Thing"]["inputProperties"]["width"]["type"], "integer");
    assert_eq!(resources["sdk:zoo/pen:Pen"]["aliases"], json!([{"type": "sdk:zoo/cage:Cage"}]));
    assert_eq!(read(&stack, "Pulumi.yaml").matches("name: sdk").count(), 1);
}

#[test]
fn the_version_is_the_programs_and_a_missing_plugin_is_named() {
    let stack = static_stack();
    stack.install(&Plugin::new("sdk", static_plugin()), "1.4.0");
    stack
        .program(json!({"resources": {"pen": {"type": "sdk:zoo/pen:Pen", "options": {"version": "1.2.0"}}}}));
    assert!(adopt(&stack, &[]).success().stdout.starts_with("sdk 1.2.0 on"));
    edit(&stack, "Pulumi.yaml", "1.2.0", "1.3.0");
    assert!(adopt(&stack, &["--check"]).success().mentions("Run `pulumi plugin install resource sdk 1.3.0`"));
}

#[test]
fn a_packaged_plugin_in_the_project_is_not_taken_for_an_adopted_one() {
    let stack = static_stack();
    for file in ["pulumi-resource-sdk", "pulumi-resource-sdk.json", "pulumi-resource-sdk.toml"] {
        stack.write(format!("plugin/{file}"), "theirs");
    }
    stack.program(json!({"plugins": {"providers": [{"name": "sdk", "path": "./plugin"}]}}));
    let before = files(&stack);
    stack.tfbridge(&["install"]).failure("lists a provider");
    stack.tfbridge(&["adopt", "sdk", "--undo"]).failure("did not make");
    assert!(files(&stack) == before);
}

#[test]
fn each_mistake_gets_its_cause_and_a_next_step() {
    let stack = static_stack();
    stack.write("other.json", json!({"resources": {"zoo_pen": {"tok": "zoo:index/pen:Pen"}}}).to_string());
    stack.link("bin/terraform-provider-random", &tools::provider("random"));
    let before = files(&stack);
    for (words, expected) in [
        ("sdk", "nothing tells which provider sdk 1.2.0 wraps; name it"),
        ("../sdk", "is no package's name"),
        ("zoo", "Run `pulumi plugin install resource zoo VERSION`, or give --mapping FILE"),
        ("sdk --undo", "sdk is not adopted"),
        ("sdk --mapping other.json", "its tokens are another package's, such as zoo:index/pen:Pen"),
        ("sdk --mapping Pulumi.yaml", "-get-provider-info"),
        ("sdk --mapping absent.json", "absent.json"),
        ("sdk --schema other.json", "it is no Pulumi schema"),
        (
            "sdk --provider ./bin/terraform-provider-random",
            "the provider random has none of the package's types",
        ),
        ("sdk --stack absent", "cannot read the stack absent"),
    ] {
        stack.tfbridge(&[vec!["adopt"], words.split(' ').collect()].concat()).failure(expected);
    }
    assert!(files(&stack) == before);

    for (supplement, expected) in [
        ("delete_first = [\"sdk_logon\"]", "the provider has no resource sdk_logon"),
        ("names.\"sdk_thing.color\" = {}", "sdk_thing has no attribute color"),
        ("deleteFirst = []", "unknown field `deleteFirst`"),
    ] {
        stack.write(".tfbridge/sdk/supplement.toml", supplement);
        adopt(&stack, &[]).failure(expected);
    }
    edit(&stack, "Pulumi.yaml", "config:", "plugins:\n  providers:\n    - {name: sdk, path: ./bin}\nconfig:");
    adopt(&stack, &[]).failure("takes the plugin sdk from ./bin");
    stack.tfbridge(&["adopt", "sdk", "--undo"]).failure("takes the plugin sdk from ./bin");
}
