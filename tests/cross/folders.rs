//! `tfbridge cross` on configurations as they are written.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value as Json, json};

use crate::command::ends;
use crate::support::{Running, Sandbox, tools};

fn cross(sandbox: &Sandbox, source: impl AsRef<OsStr>, arguments: &str) -> Command {
    fs_err::create_dir_all(sandbox.path("tmp")).unwrap();
    let mut command = sandbox.command(env!("CARGO_BIN_EXE_tfbridge"));
    command.env("TMPDIR", sandbox.path("tmp")).arg("cross").arg(source).args(arguments.split(' '));
    command
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let entries = walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    entries.map(|path| (path.clone(), fs_err::read(path).ok())).collect()
}

fn with_testdata(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/cross").join(name));
    sandbox
}

/// The lines about steps.
fn steps(report: &str) -> String {
    let lines = report.lines().filter(|line| !line.starts_with("known difference"));
    lines.map(|line| line.replace("; ", "\n    ")).collect::<Vec<_>>().join("\n")
}

#[test]
fn a_configuration_is_edited_and_its_saved_steps_agree_too() {
    let sandbox = with_testdata("zoo");
    sandbox.write("first/terraform.tfstate", "the user's own, which is not even read");
    let (before, saved) = (contents(&sandbox.project()), sandbox.path("steps.json"));
    let mut command =
        cross(&sandbox, tools::fixture("fw"), "first refresh second west.tfvars --yes --var keeper=kim");
    let run = ends(command.arg("--save-steps").arg(&saved), 0, "Terraform and Pulumi agree.");
    insta::assert_snapshot!(steps(&run.stdout));
    assert!(
        run.mentions("a value that Terraform worked out (module.pens[\"bat cave\"].fw_blocks.door.label"),
        "{}",
        run.text()
    );
    assert!(contents(&sandbox.project()) == before, "the user's files have changed");
    assert_eq!([sandbox.store().keys("thing"), sandbox.store().keys("blocks")].concat(), [""; 0]);
    assert_eq!(fs_err::read_dir(sandbox.path("tmp")).unwrap().count(), 0);
    assert_eq!(sandbox.store().calls("invoke").len(), 2);

    assert_eq!(saved.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let flat: Json = fs_err::read_to_string(&saved).unwrap().parse().unwrap();
    assert_eq!(flat[0]["resource"]["fw_thing"]["pens_owls_pen"]["label"], "near ${fw_thing.hub.serial}");
    assert_eq!(flat[0]["provider"]["fw"].as_array().unwrap().len(), 2);
    ends(cross(&sandbox, tools::fixture("fw"), "--yes").arg(&saved), 0, "Terraform and Pulumi agree.");
}

#[test]
fn a_plan_creates_nothing_and_may_import() {
    let sandbox = with_testdata("zoo");
    sandbox.store().put("pen", "old", &json!({ "id": "old", "key": "old" }));
    sandbox.write(
        "first/old.tf",
        "import {\nto = fw_cage.old\nid = \"old\"\n}\nresource \"fw_cage\" \"old\" { key = \"old\" }\n",
    );
    let applying = &mut cross(&sandbox, tools::fixture("fw"), "first --var keeper=kim --yes");
    ends(applying, 2, "fw_cage.old is imported, and the test would destroy that object");
    ends(
        &mut cross(&sandbox, tools::fixture("fw"), "first --var keeper=kim --plan-only"),
        0,
        "create fw_thing.hub",
    );
    assert_eq!([sandbox.store().calls("create").len(), sandbox.store().calls("delete").len()], [0, 0]);
}

#[test]
fn made_up_values_are_followed_from_step_to_step_under_opentofu() {
    let sandbox = Sandbox::new();
    let main = r#"
        terraform {
          required_providers {
            random = { source = "registry.terraform.io/hashicorp/random" }
          }
          backend "local" { path = "kept.tfstate" }
        }
        variable "pets" { default = 2 }
        resource "random_pet" "twin" { count = var.pets }
        resource "random_integer" "size" {
          min = 1
          max = 200
        }
        resource "random_id" "badge" {
          count       = var.pets
          byte_length = random_integer.size.result
          keepers     = { pet = jsonencode({ id = random_pet.twin[count.index].id }), loud = upper(random_pet.twin[0].id) }
        }
    "#;
    // As a Windows editor saves it.
    sandbox.write("pets/main.tf", format!("\u{feff}{}", main.replace('\n', "\r\n")));
    sandbox.write("more.tfvars", "pets = 3\n");
    let arguments = "pets more.tfvars --yes --terraform tofu --save-steps steps.json";
    ends(
        &mut cross(&sandbox, "registry.terraform.io/hashicorp/random", arguments),
        0,
        "create random_id.badge[2]",
    );
    let flat: Json = fs_err::read_to_string(sandbox.project().join("steps.json")).unwrap().parse().unwrap();
    for step in [0, 1] {
        let badge = &flat[step]["resource"]["random_id"]["badge_1"];
        assert_eq!(badge["byte_length"], "${random_integer.size.result}");
        assert_eq!(badge["keepers"]["pet"], r#"{"id":"${random_pet.twin_1.id}"}"#);
    }
}

#[test]
fn files_are_written_in_the_copy_and_what_another_provider_made_is_there_for_pulumi() {
    let sandbox = Sandbox::new();
    sandbox.write("common/note.txt", "owls");
    sandbox.link("app/linked", &sandbox.project().join("common"));
    let main = r#"
        resource "local_file" "made" {
          filename = "${path.module}/linked/made.txt"
          content  = file("../common/note.txt")
        }
        resource "archive_file" "both" {
          type        = "zip"
          source_file = local_file.made.filename
          output_path = "${path.module}/../common/made.zip"
        }
        data "archive_file" "beside" {
          type        = "zip"
          source_file = "${path.module}/../common/note.txt"
          output_path = "note.zip"
        }
    "#;
    sandbox.write("app/main.tf", main);
    let before = contents(&sandbox.project());
    ends(&mut cross(&sandbox, tools::provider("archive"), "app --yes"), 0, "create archive_file.both");
    assert!(contents(&sandbox.project()) == before, "the user's files have changed");
}

const REQUIRED: &str =
    "terraform {\nrequired_providers {\nsdk = { source = \"example.test/acme/sdk\" }\n}\n}\n";

#[test]
fn every_mismatch_is_shown_by_address_without_a_sensitive_variable() {
    let sandbox = Sandbox::new();
    let meddler = sandbox
        .write("pulumi", "#!/bin/sh\nsed s/owls/bats/ Main.yaml >p; mv p Main.yaml; exec pulumi \"$@\"\n");
    fs_err::set_permissions(meddler, PermissionsExt::from_mode(0o700)).unwrap();
    let main = r#"
        variable "pin" { sensitive = true }
        resource "sdk_cage" "row" {
          for_each = { a = "owls", b = "cats", c = "more owls" }
          key      = each.key
          animal   = "${each.value} ${var.pin}"
        }
    "#;
    sandbox.write("zoo/main.tf", format!("{REQUIRED}{main}"));
    let arguments = "zoo --yes --pulumi ./pulumi --var pin=tiger-tiger-1";
    let run = ends(&mut cross(&sandbox, tools::fixture("sdk"), arguments), 1, "differ");
    for key in ["a", "c"] {
        for call in ["PlanResourceChange", "ApplyResourceChange", "state"] {
            assert!(
                run.mentions(&format!("step 1 (apply): {call} sdk_cage.row[\"{key}\"] differs at")),
                "{}",
                run.text()
            );
        }
    }
    assert!(!run.mentions("row[\"b\"]") && !run.mentions("tiger"), "{}", run.text());
}

#[test]
fn a_failure_or_an_interrupt_under_terraform_gives_no_verdict_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    let faulty = "variable \"fault\" {}\nresource \"sdk_faulty\" \"a\" {\nfault = var.fault\nlifecycle { prevent_destroy = true }\n}\n";
    sandbox.write("zoo/main.tf", format!("{REQUIRED}{faulty}"));
    sandbox.write("broken/main.tf", "resource {");
    let (sdk, store) = (tools::fixture("sdk"), sandbox.store());
    ends(
        &mut cross(&sandbox, &sdk, "zoo --yes --var fault=create-partial"),
        2,
        "step 1: Terraform failed, so there is no verdict",
    );
    ends(&mut cross(&sandbox, &sdk, "zoo broken --yes --var fault="), 2, "step 2: Terraform failed");

    let mut running = Running::start(&mut cross(&sandbox, &sdk, "zoo --yes --var fault=create-slow"));
    running.wait_for("the create", || store.calls("waiting").len() == 1);
    running.interrupt();
    running.wait().failure("interrupted; what had been made is destroyed");
    assert_eq!((store.calls("create").len(), store.keys("faulty").len()), (3, 0));

    let run = ends(&mut cross(&sandbox, &sdk, "zoo --yes --var fault=delete-error"), 2, "delete refused");
    let kept = fs_err::read_dir(sandbox.path("tmp")).unwrap().next().unwrap().unwrap().path();
    assert!(
        run.mentions(kept.to_str().unwrap()) && kept.join("terraform.tfstate").exists(),
        "{}",
        run.text()
    );
}

#[test]
fn ephemeral_variables_reach_the_apply_and_a_failed_plan_shows_no_secret_variable() {
    let sandbox = Sandbox::new();
    let main = r#"
        variable "ticket" { ephemeral = true }
        variable "kind" { sensitive = true }
        resource "tls_private_key" "key" {
          for_each  = toset(["no\u00a0break"])
          algorithm = var.kind
        }
    "#;
    sandbox.write("keys/main.tf", main);
    sandbox.write("wrong.tfvars", "kind = \"tiger-tiger-1\"\n");
    let (tls, flags) = (tools::provider("tls"), "keys --yes --var ticket=t-1");
    ends(&mut cross(&sandbox, &tls, &format!("{flags} --var kind=ED25519")), 0, "create tls_private_key.key");
    let run =
        ends(&mut cross(&sandbox, &tls, &format!("{flags} --var-file wrong.tfvars")), 2, "must be one of");
    assert!(run.mentions("[secret]") && !run.mentions("tiger"), "{}", run.text());
}

#[test]
fn wrong_steps_are_refused_with_the_next_step() {
    let sandbox = Sandbox::new();
    for file in ["zoo/main.tf", "empty/MAIN.TF", "a.tfvars", "far/main.tf"] {
        sandbox.write(file, "");
    }
    sandbox.write("flat.json", "{}");
    sandbox.write("cut.tfvars", "note = <<END\nowls\nEND");
    sandbox.write(
        "near/main.tf",
        format!("module \"far\" {{ source = {} }}", json!(sandbox.project().join("far"))),
    );
    for (arguments, message) in [
        ("zoo/main.tf", "is part of a configuration; give its folder"),
        ("empty", "empty has no .tf or .tf.json file"),
        ("zoo flat.json", "flat.json cannot be a step among folders"),
        ("zoo absent", "absent"),
        ("a.tfvars zoo", "a.tfvars must follow a folder"),
        ("refresh zoo", "the first step must be a configuration"),
        ("zoo --var pin", "--var takes NAME=VALUE"),
        ("zoo --var-file absent.tfvars", "absent.tfvars"),
        ("zoo cut.tfvars", "step 2: Terraform failed, so there is no verdict:\nUnterminated"),
        ("zoo --save-steps absent/steps.json", "name a file in a folder that exists"),
        ("flat.json --save-steps steps.json", "these steps are flat already"),
        ("zoo", "Terraform sent nothing to the provider sdk"),
        ("near", "outside the copy"),
    ] {
        ends(cross(&sandbox, tools::fixture("sdk"), arguments).arg("--yes"), 2, message);
    }
}
