//! State that real static plugins wrote, from ../shared.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::client::{Client, Resource};
use crate::support::{Moto, Postgres, tools};
use crate::{adopt_aws, shared_text, stack};

#[test]
#[ignore = "needs ../shared"]
fn shared_postgresql_stack_previews_unchanged() {
    let (mut stack, postgres) = (stack(), Postgres::start());
    stack.envs(postgres.env());
    stack.env("PULUMI_STACK", "dev");
    stack.env("PULUMI_PYTHON_CMD", tools::installed("envs/aws-python/bin/python"));
    stack.write("Pulumi.yaml", "name: shop\nruntime: python\n");
    stack.write("__main__.py", shared_text("postgresql-3.17.0.program.py"));
    stack.pulumi(&["stack", "init", "dev"]).success();
    stack
        .import_state(&serde_json::from_str(&shared_text("postgresql-3.17.0.stack.json")).unwrap())
        .success();

    let [mapping, schema] = ["mapping", "schema"]
        .map(|it| tools::shared(&format!("static-packages/postgresql-3.17.0.{it}.json.gz")));
    let flags = [
        "--provider",
        "hashicorp/postgresql",
        "--mapping",
        mapping.to_str().unwrap(),
        "--schema",
        schema.to_str().unwrap(),
    ];
    let report = stack.tfbridge(&[&["adopt", "postgresql"], &flags[..]].concat()).success();
    assert!(
        report.mentions("its preview shows no change") && !report.mentions("does not fit"),
        "{}",
        report.text()
    );
    let preview = stack.preview().unchanged();
    assert!(
        preview.steps().len() > 10 && preview.count("warning") == preview.count("is deprecated:"),
        "{}",
        preview.text()
    );
}

#[test]
#[ignore = "needs ../shared"]
fn shared_aws_resources_are_not_replaced_and_none_fares_worse() {
    let (mut stack, moto) = (stack(), Moto::start());
    stack.envs(moto.env());
    adopt_aws(&stack);
    let rows: Vec<Value> =
        shared_text("aws-recorded.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let (mut worse, mut count) = (Vec::new(), 0);
    for region in rows.iter().map(|row| row["region"].as_str().unwrap()).collect::<BTreeSet<_>>() {
        let client =
            Client::of_plugin(&stack, "aws", &stack.project().join(".tfbridge/aws/pulumi-resource-aws"));
        let settings = json!({"region": region, "s3UsePathStyle": true, "skipCredentialsValidation": true, "skipRequestingAccountId": true});
        client.configure(&settings).unwrap();
        for row in rows.iter().filter(|row| row["region"] == region) {
            let text = |key: &str| row[key].as_str().unwrap();
            let old = Resource {
                urn: format!("urn:pulumi:test::test::{}::{}", text("type"), text("name")),
                id: text("id").to_owned(),
                inputs: row["inputs"].clone(),
                outputs: row["outputs"].clone(),
                ignore_changes: serde_json::from_value(row["ignoreChanges"].clone()).unwrap(),
                ..Resource::default()
            };
            let result =
                client.check(&old, &row["program"]).and_then(|inputs| client.diff_unchecked(&old, &inputs));
            let is_as_good = match (&result, row["today"]["result"].as_str().unwrap()) {
                (Ok(changes), "same") => changes.is_empty(),
                (Ok(changes), _) => !changes.contains('!'),
                (Err(_), today) => today == "check fails" && !row["today"].to_string().contains("archive"),
            };
            worse.extend((!is_as_good).then(|| format!("{}: {result:?}, today {}", old.urn, row["today"])));
            count += 1;
        }
    }
    assert_eq!((count, worse), (79, Vec::<String>::new()));
}
