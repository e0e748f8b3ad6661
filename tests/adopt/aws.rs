//! The official pulumi-aws SDKs on moto, with the programs of testdata/aws.

use serde_json::json;

use crate::support::{Moto, Stack, tools};
use crate::{adopt_aws, edit, stack, testdata};

fn life_of(language: &str, mut stack: Stack) {
    let moto = Moto::start();
    stack.envs(moto.env());
    stack.copy_in(&testdata(&format!("aws/{language}")));
    stack.config("aws:region", &json!("us-east-1"));
    stack.config("aws:defaultTags", &json!({"tags": {"team": "owls"}}));
    for setting in ["s3UsePathStyle", "skipCredentialsValidation", "skipRequestingAccountId"] {
        stack.config(&format!("aws:{setting}"), &json!(true));
    }
    let report = adopt_aws(&stack);
    assert!(
        report.mentions("1671 resources and 664 functions") && !report.mentions("Computed defaults"),
        "{}",
        report.text()
    );

    let (_, up) = stack.preview_and_up(&[]);
    assert!(up.success().changes().len() >= 30);
    // moto drops the tags that come with a new bucket, under Terraform too.
    stack.up().changed(&["Site", "archive", "replica"].map(|name| (name, "update")));
    stack.preview().unchanged();
    let first = stack.outputs();
    let text = |name: &str| first[name].as_str().unwrap();
    assert!(
        text("siteBucket").starts_with("site-") && text("archiveBucket").starts_with("archive-"),
        "{first}"
    );
    assert!(
        text("topicName").split('.').next_back() == Some("fifo")
            && text("aliasName").starts_with("alias/orders-key-"),
        "{first}"
    );
    assert_eq!(
        ["pageKey", "groupDescription", "replicaRegion"].map(text),
        ["index.html", "Managed by Pulumi", "us-west-2"]
    );
    assert!(text("alertsArn").contains(":eu-west-1:"));
    assert_eq!(
        [&first["siteTags"]["team"], &first["replicaTags"]["coast"], &first["deregistrationDelay"]],
        [&json!("owls"), &json!("west"), &json!(30)]
    );
    let note = || moto.get("s3", &format!("/{}/notes/edition.txt", text("archiveBucket")));
    assert_eq!(note(), "edition 1");

    stack.config("test:edition", &json!(2));
    let edited = ["Site", "note", "reading", "assembled", "folder", "logs", "targets", "edition"]
        .map(|name| (name, "update"));
    stack.up().changed(&edited);
    assert_eq!(note(), "edition 2");
    assert_ne!(stack.outputs()["assembledHash"], first["assembledHash"]);
    assert_eq!(stack.outputs()["folderHash"], first["folderHash"]);
    stack.write("handler/added.txt", "more code");
    edit(&stack, "Pulumi.test.yaml", "owls", "bats");
    stack.up().success();
    assert_ne!(stack.outputs()["folderHash"], first["folderHash"]);
    assert_eq!(stack.outputs()["siteTags"]["team"], "bats");

    stack.refresh().success();
    moto.put("s3", "/made-before");
    stack.config("test:imported", &json!("made-before"));
    assert_eq!(stack.up().success().ops("imported")[0], "import");
    stack.preview().unchanged();
    stack.destroy().success();
    assert!(!moto.get("s3", "/").contains("<Name>"));
}

#[test]
#[ignore = "needs ../shared"]
fn shared_python_program_from_up_to_destroy() {
    let mut stack = stack();
    stack.env("PULUMI_PYTHON_CMD", tools::installed("envs/aws-python/bin/python"));
    life_of("python", stack);
}

#[test]
#[ignore = "needs ../shared"]
fn shared_typescript_program_from_up_to_destroy() {
    let mut stack = stack();
    stack.env("PULUMI_NODEJS_TRANSPILE_ONLY", "true");
    stack.link("node_modules", &tools::installed("envs/aws-typescript/node_modules"));
    life_of("typescript", stack);
}
