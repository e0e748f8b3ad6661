//! The whole way on moto, with testdata/migrate/estate: apply, import, preview, edit, export and plan.

use serde_json::json;

use super::support::{Moto, Plugin, Stack, Terraform, tools};
use super::{assert_empty_plan, assert_hidden, checkout, config_flag, edit, export, import, objects, read};

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn applied(moto: &Moto) -> Terraform {
    let mut terraform = Terraform::new();
    terraform.envs(moto.env());
    terraform.copy_in(&checkout("testdata/migrate/estate"));
    terraform.terraform(&["init"]).success();
    terraform.apply().success();
    // Now the groups, roles and route tables show what the standalone resources have done to them.
    terraform.refresh().success();
    assert!(objects(&terraform.state()).len() >= 40);
    terraform
}

/// `file` is the program, in which `retention` sets the days of the log group.
fn there_and_back(stack: &Stack, terraform: &Terraform, file: &str, retention: [&str; 2]) {
    let places = || {
        objects(&terraform.state())
            .into_iter()
            .map(|it| ["module", "type", "name", "index_key", "provider"].map(|key| it[key].clone()))
    };
    let (before, outputs): (Vec<_>, _) = (places().collect(), terraform.outputs());
    let names = format!("--names={}", terraform.project().join("names.yaml").display());
    let flags = ["--program", "--force", "--components", &config_flag(terraform), &names];
    let imported = import(stack, terraform, &flags).success();
    assert_hidden(stack, &imported, &["correct-horse-battery"]);
    assert!(!imported.mentions("plan"), "{}", imported.text());
    let program = read(stack, file);
    for text in
        ["\"west-network-web-https (tls)\"", "\"oregon\"", "\"east-inbox-mail\"", "protect", "tags.owner"]
    {
        assert!(program.contains(text), "{text} is not in:\n{program}");
    }
    // Each is a reference.
    for text in ["\"vpc-", "\"sg-", "\"subnet-", "arn:aws"] {
        assert!(!program.contains(text), "{text} is in:\n{program}");
    }
    stack.preview().unchanged();

    edit(stack, file, retention[0], retention[1]);
    let update = stack.operate("up", &["--refresh"]).success();
    let changes: Vec<_> = update.changes().into_iter().filter(|(_, op)| *op != "refresh").collect();
    assert_eq!(changes, [("logs", "update")], "{}", update.text());
    assert_eq!(stack.outputs(), outputs);

    let exported = export(stack, terraform);
    assert!(!exported.mentions("To check"), "{}", exported.text());
    assert_eq!(places().collect::<Vec<_>>(), before);
    // The old configuration would undo the edit, and nothing else.
    assert_eq!(
        terraform.planned_changes(),
        [("aws_cloudwatch_log_group.app".into(), "update".into())].into()
    );
    edit(terraform, "main.tf", "retention_in_days = 14", "retention_in_days = 30");
    assert_empty_plan(terraform, &[]);
}

fn with_generated_sdk(mut stack: Stack, file: &str, retention: [&str; 2]) {
    let moto = Moto::start();
    let terraform = applied(&moto);
    stack.envs(moto.env());
    stack.install(&Plugin::bridge(), VERSION);
    let types: Vec<_> =
        objects(&terraform.state()).iter().map(|it| it["type"].as_str().unwrap().to_owned()).collect();
    let plugin = format!("tfbridge@{VERSION}");
    stack
        .pulumi(&[
            "package",
            "add",
            &plugin,
            "--",
            "registry.terraform.io/hashicorp/aws",
            "--include",
            &types.join(","),
        ])
        .success();
    there_and_back(&stack, &terraform, file, retention);
}

fn with_official_sdk(mut stack: Stack, file: &str, retention: [&str; 2]) {
    let moto = Moto::start();
    let terraform = applied(&moto);
    stack.envs(moto.env());
    let mapping = tools::shared("static-packages/aws-7.31.0.rebuilt-mapping.json.gz");
    stack.tfbridge(&["adopt", "aws", "--mapping", mapping.to_str().unwrap()]).success();
    there_and_back(&stack, &terraform, file, retention);
    assert!(read(&stack, file).contains("aws.ec2.SecurityGroup("));
}

#[test]
#[ignore = "takes over a minute"]
fn estate_in_python() {
    with_generated_sdk(Stack::new().python(), "__main__.py", ["=float(14)", "=30"]);
}

#[test]
#[ignore = "takes over a minute"]
fn estate_in_typescript() {
    with_generated_sdk(Stack::new().typescript(), "index.ts", ["InDays: 14", "InDays: 30"]);
}

#[test]
#[ignore = "needs ../shared"]
fn shared_estate_on_the_official_python_sdk() {
    let mut stack = Stack::new();
    stack.program(json!({"runtime": "python"}));
    stack.env("PULUMI_PYTHON_CMD", tools::installed("envs/aws-python/bin/python"));
    with_official_sdk(stack, "__main__.py", ["=float(14)", "=30"]);
}

#[test]
#[ignore = "takes over a minute, and needs ../shared"]
fn estate_on_the_official_typescript_sdk() {
    let stack = Stack::new().typescript();
    stack.link("node_modules", &tools::installed("envs/aws-typescript/node_modules"));
    with_official_sdk(stack, "index.ts", ["InDays: 14", "InDays: 30"]);
}
