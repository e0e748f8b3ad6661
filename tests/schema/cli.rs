//! `tfbridge schema`, `explain` and `schema-diff`.

use serde_json::json;

use crate::support::{Sandbox, Stack, tools};

const SDK: &str = "./bin/terraform-provider-sdk";

fn with_sdk() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.link(SDK, &tools::fixture("sdk"));
    sandbox
}

#[test]
fn schema_takes_an_address_filters_and_a_name() {
    let sandbox = Sandbox::new();
    let words = "schema hashicorp/random 3.9.0 --include random_p*,random_idd --exclude random_password --provider-name luck";
    let run = sandbox.tfbridge(&words.split(' ').collect::<Vec<_>>());
    assert!(
        run.stderr.contains("random_idd matches nothing that the provider offers; did you mean random_id?")
    );
    let schema = run.json();
    assert_eq!(schema["resources"].as_object().unwrap().keys().collect::<Vec<_>>(), ["luck:index/pet:Pet"]);
    assert_eq!((&schema["version"], &schema["publisher"]), (&json!("3.9.0"), &json!("hashicorp")));
    assert!(schema["language"]["go"]["importBasePath"].as_str().unwrap().ends_with("/luck/v3/luck"));
    assert!(!sandbox.project().join(".terraform.lock.hcl").exists());

    sandbox
        .tfbridge(&["schema", "hashicorp/random", "--out", "no/such/folder.json"])
        .failure("no/such/folder.json");
    assert_eq!(sandbox.tfbridge(&["schema"]).failure("Usage:").status.code(), Some(2));
    assert!(sandbox.tfbridge(&["completions", "bash"]).success().mentions("schema-diff"));
}

#[test]
fn explain_sets_names_side_by_side() {
    let sandbox = with_sdk();
    let explain = |words: &[&str]| sandbox.tfbridge(&[&["explain", SDK], words].concat());
    let page = explain(&["sdk_blocks", "--depth", "2"]).success().stdout;
    insta::assert_snapshot!(page);
    for spelling in ["sdk:index/blocks:Blocks", "sdk:Blocks", "blocks"] {
        assert_eq!(explain(&[spelling, "--depth", "2"]).success().stdout, page);
    }
    assert!(explain(&[]).success().mentions("sdk_secret sdk:index/getSecret:getSecret data source"));
    assert!(explain(&["provider"]).success().mentions("default_tags defaultTags object optional"));
    explain(&["sdk_blokcs"]).failure("did you mean sdk_blocks?");
}

#[test]
fn the_examples_of_explain_are_programs() {
    let stack = Stack::new();
    let binary = tools::provider("random");
    stack.add_released("random");
    let page = stack.tfbridge(&["explain", binary.to_str().unwrap(), "random_shuffle"]).success().stdout;
    let example = page.split_once("In Pulumi YAML:").unwrap().1;
    stack.write("Pulumi.yaml", format!("name: test\nruntime: yaml{example}"));
    stack.preview().changed(&[("example", "create")]);
}

#[test]
fn schema_diff_tells_what_an_upgrade_breaks() {
    let mut sandbox = with_sdk();
    sandbox.tfbridge(&["schema", SDK, "--out", "old.json"]).success();
    let same = sandbox.tfbridge(&["schema-diff", "old.json", SDK]).success();
    assert_eq!(same.stdout, "breaking: 0, notices: 0, additions: 0\n");

    // As PowerShell would have saved it.
    let text = format!("\u{feff}{}", fs_err::read_to_string(sandbox.project().join("old.json")).unwrap());
    sandbox.write("saved", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    sandbox.env("FIXTURE_VERSION", "2");
    let run = sandbox.tfbridge(&["schema-diff", "saved", SDK, "--all"]);
    assert_eq!(run.status.code(), Some(1));
    insta::assert_snapshot!(run.stdout);

    let old = tools::old_provider("random", "3.1.0");
    let run = sandbox.tfbridge(&["schema-diff", old.to_str().unwrap(), "hashicorp/random@3.9.0", "--json"]);
    let changes: Vec<serde_json::Value> = serde_json::from_str(&run.stdout).unwrap();
    let added =
        json!({"effect": "addition", "token": "random:index/bytes:Bytes", "path": "", "what": "added"});
    assert!(changes.contains(&added), "{}", run.text());

    sandbox.write("other.json", r#"{"format_version": "1.0"}"#);
    let run = sandbox
        .tfbridge(&["schema-diff", "old.json", "other.json"])
        .failure("other.json is not a Pulumi schema");
    assert_eq!(run.status.code(), Some(2));
}
