//! The program for testdata/migrate/kinds, run in each language.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::json;

use super::kinds::{WITH_BINARIES, paired};
use super::support::{Plugin, Run, Running, Stack, Terraform, tools};
use super::{assert_hidden, checkout, config_flag, import, read};

const SECRETS: [&str; 7] =
    ["hidden-note", "hidden-item", "hidden-side", "password-1", "roof-code", "feed-recipe", "pen-code"];

fn imported(stack: Stack, flags: &[&str]) -> (Terraform, Stack, Run) {
    stack.install(&Plugin::bridge(), env!("CARGO_PKG_VERSION"));
    let (terraform, stack) = paired(stack);
    terraform.copy_in(&checkout("testdata/migrate/kinds"));
    terraform.terraform(&["get"]).success();
    terraform.apply().success();
    let run = import(
        &stack,
        &terraform,
        &[&WITH_BINARIES[..], &["--force", &config_flag(&terraform)], flags].concat(),
    )
    .success();
    for note in [
        "the output account has a number that Pulumi rounds",
        "its replace_triggered_by (sdk_thing.class) is left out",
    ] {
        assert!(run.mentions(note), "{note} is not in:\n{}", run.text());
    }
    (terraform, stack, run)
}

/// Runs the commands on the list.
fn add_packages(stack: &Stack, run: &Run) {
    let commands: Vec<_> =
        run.stdout.split('`').filter(|text| text.starts_with("pulumi package add")).collect();
    assert_eq!(commands.len(), 2, "{}", run.text());
    for command in commands {
        // Without a version the CLI would look for a release online.
        let command = command.replace(" tfbridge ", concat!(" tfbridge@", env!("CARGO_PKG_VERSION"), " "));
        stack.pulumi(&command.split(' ').skip(1).collect::<Vec<_>>()).success();
    }
}

/// Answers with the addresses for which Terraform then plans a change.
#[track_caller]
fn runs_as_written(terraform: &Terraform, stack: &Stack, run: &Run) -> Vec<String> {
    let (mut outputs, stored) = (terraform.outputs(), stack.resource("class").unwrap());
    assert_eq!(stored["protect"], true);
    stack.preview().unchanged();
    stack.up().unchanged();
    assert_hidden(stack, run, &SECRETS);
    let (mut ours, now) = (stack.outputs(), stack.resource("class").unwrap());
    (outputs["account"], ours["account"]) = (json!("rounded"), json!("rounded"));
    assert_eq!(ours, outputs);
    assert_eq!(
        (&now["protect"], &now["ignoreChanges"]),
        (&json!(true), &json!(["oldLabel", r#"notes["a \"b\".c"]"#]))
    );
    // The references are the program's own, and so is the text around them.
    let template = stack.resource("template").unwrap();
    assert_eq!(template["propertyDependencies"]["label"].as_array().unwrap().len(), 2);

    let file = terraform.state_file();
    stack.tfbridge(&["state", "export", "--force", file.to_str().unwrap()]).success();
    terraform.planned_changes().into_keys().collect()
}

#[test]
fn yaml() {
    let (terraform, stack, run) = imported(Stack::new(), &[]);
    assert_eq!(runs_as_written(&terraform, &stack, &run), [""; 0]);
    let program = read(&stack, "Main.yaml");
    // Neither a default nor a hash, but what the configuration set.
    assert!(!program.contains("depth: 5") && program.contains("body: echo hello"), "{program}");
}

#[test]
fn python() {
    let (terraform, stack, run) = imported(Stack::new().python(), &["--components"]);
    add_packages(&stack, &run);
    assert_eq!(runs_as_written(&terraform, &stack, &run), [""; 0]);
    let parent = stack.resource("module.pen[\"a.b\"].gate").unwrap()["parent"].take();
    assert_eq!(parent, "urn:pulumi:test::test::terraform:module:Pen::module.pen[\"a.b\"]");
}

#[test]
fn typescript() {
    let (terraform, stack, run) = imported(Stack::new().typescript(), &["--components"]);
    add_packages(&stack, &run);
    assert_eq!(runs_as_written(&terraform, &stack, &run), [""; 0]);
}

/// The tools have no host that runs Go, so Python's starts the compiled program.
const GO_RUNNER: &str = r#"#!/bin/sh
for word; do
  case $word in
    --monitor=*) export PULUMI_MONITOR="${word#*=}" ;;
    --engine=*) export PULUMI_ENGINE="${word#*=}" ;;
    --dry_run=*) export PULUMI_DRY_RUN="${word#*=}" ;;
  esac
done
[ -z "$PULUMI_MONITOR" ] && exec python "$@"
PULUMI_PROJECT=test PULUMI_STACK=test exec ./program
"#;

#[test]
fn go() {
    let stack = Stack::new();
    stack.program(json!({"runtime": "go"}));
    let (terraform, mut stack, run) = imported(stack, &["--components"]);
    // One module for the program and both SDKs, with the dependencies that the tools have pinned.
    for name in ["fw", "sdk"] {
        // Pulumi 3.277 generates Go that does not compile for a function that returns a string.
        let schema =
            stack.get_schema(&[&format!("./terraform-provider-{name}"), "--exclude", "join_words"]).json();
        let file = stack.write(stack.path("schema.json"), schema.to_string());
        stack.run(tools::program("pulumi-codegen"), &["go", file.to_str().unwrap(), name]).success();
        fs_err::remove_file(stack.project().join(name).join("go.mod")).unwrap();
    }
    let pinned = fs_err::read_to_string(checkout("tools/pulumi/go.mod")).unwrap();
    let module = "module github.com/pulumi/pulumi-terraform-provider/sdks/go";
    stack.write("go.mod", format!("{module}\n{}", pinned.split_once('\n').unwrap().1));
    stack.write("go.sum", fs_err::read(checkout("tools/pulumi/go.sum")).unwrap());
    // With the caller's environment, which has Go's caches. They go by the folder's path too.
    let folder = stack.link(concat!(env!("CARGO_TARGET_TMPDIR"), "/go-import"), &stack.project());
    let mut build = Command::new("go");
    build.args(["build", "-ldflags=-s -w", "-o", "program", "."]).env("GOFLAGS", "-buildvcs=false");
    Running::start(build.env("PWD", &folder).current_dir(&folder)).wait().success();

    let runner = stack.write(stack.path("runner"), GO_RUNNER);
    fs_err::set_permissions(&runner, std::fs::Permissions::from_mode(0o755)).unwrap();
    stack.env("PULUMI_PYTHON_CMD", runner);
    stack.program(json!({"runtime": "python"}));
    // In Go a dynamic value is secret as a whole and an object part by part, so Terraform would move those marks.
    assert_eq!(runs_as_written(&terraform, &stack, &run), ["fw_dynamic.dynamic", "fw_nested.hidden"]);
}
