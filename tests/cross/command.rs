//! `tfbridge cross`, as a user runs it.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value as Json, json};

use crate::case::config;
use crate::support::{Run, Running, Sandbox, tools};

const SECRET: &str = "tiger-tiger-1";

/// The command on the SDKv2 fixture, with one step. Its scratch folders go into the sandbox's `tmp`.
fn cross(sandbox: &Sandbox, step: &Json, flags: &[&str]) -> Command {
    sandbox.write("step.json", config(step).to_string());
    fs_err::create_dir_all(sandbox.path("tmp")).unwrap();
    let mut command = sandbox.command(env!("CARGO_BIN_EXE_tfbridge"));
    command
        .env("TMPDIR", sandbox.path("tmp"))
        .arg("cross")
        .arg(tools::fixture("sdk"))
        .arg("step.json")
        .args(flags);
    command
}

#[track_caller]
pub fn ends(command: &mut Command, code: i32, message: &str) -> Run {
    let run = Running::start(command).wait();
    assert_eq!(run.status.code(), Some(code), "{}", run.text());
    assert!(run.mentions(message), "{}", run.text());
    run
}

#[test]
fn the_documented_example_agrees_under_opentofu() {
    let steps = concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/cross/pets.json");
    let run = Sandbox::new().tfbridge(&[
        "cross",
        "registry.terraform.io/hashicorp/random",
        steps,
        "--yes",
        "--terraform",
        "tofu",
    ]);
    insta::assert_snapshot!(run.success().stdout);
}

#[test]
fn nothing_is_created_without_a_yes() {
    let (sandbox, step) = (Sandbox::new(), json!({ "sdk_thing.a": {} }));
    ends(&mut cross(&sandbox, &step, &[]), 2, "no terminal to ask on");
    let asking = cross(&sandbox, &step, &[]);
    let at_a_terminal = "import os, subprocess, sys; m, s = os.openpty(); os.write(m, b'no\\n'); \
                         sys.exit(subprocess.call(sys.argv[1:], stdin=s))";
    let mut python = sandbox.command(tools::program("python"));
    python.args(["-c", at_a_terminal]).arg(asking.get_program()).args(asking.get_args());
    assert!(ends(&mut python, 2, "nothing was created").mentions("This creates real resources"));

    // As a Windows shell saves it.
    let mut planning = cross(&sandbox, &step, &["--plan-only"]);
    let text = format!("\u{feff}{:#}", config(&step)).replace('\n', "\r\n");
    sandbox.write("step.json", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    ends(&mut planning, 0, "calls agree; create sdk_thing.a");
    assert_eq!(sandbox.store().calls("create").len(), 0);
}

#[test]
fn what_has_no_counterpart_is_refused_before_anything_runs() {
    let sandbox = Sandbox::new();
    for (step, message) in [
        (json!({ "sdk_thing.a": { "count": 2 } }), "step 1: sdk_thing.a: count: is not an argument here"),
        (
            json!({ "sdk_thing.a": { "label": "${upper(\"x\")}" } }),
            "label: a template may hold only references",
        ),
        (json!({ "sdk_thin.a": {} }), "the provider has no resource sdk_thin"),
        (json!({ "module.m": {} }), "`module` blocks are not supported"),
    ] {
        ends(&mut cross(&sandbox, &step, &["--yes"]), 2, message);
    }
    ends(&mut cross(&sandbox, &json!({}), &["--pulumi", "./absent"]), 2, "cannot find ./absent");
    assert_eq!(sandbox.store().log().len(), 0);
}

#[test]
fn a_difference_is_located_without_showing_a_secret() {
    let sandbox = Sandbox::new();
    let meddler = sandbox.write(
        "pulumi",
        "#!/bin/sh\nsed s/tiger-1/tiger-2/ Main.yaml >p; mv p Main.yaml; exec pulumi \"$@\"\n",
    );
    fs_err::set_permissions(meddler, PermissionsExt::from_mode(0o700)).unwrap();
    let step = json!({ "sdk_thing.a": { "password": SECRET, "label": "copy of tiger-tiger-1" } });
    let run = ends(&mut cross(&sandbox, &step, &["--plan-only", "--pulumi", "./pulumi"]), 1, "differ");
    insta::assert_snapshot!(run.stdout);
    assert!(!run.mentions("tiger"));
}

#[test]
fn what_pulumi_refuses_by_itself_is_no_verdict() {
    let step = json!({ "sdk_thing.a": { "key": "2" }, "sdk_thing.b": { "width": "${sdk_thing.a.id}" } });
    let run = ends(&mut cross(&Sandbox::new(), &step, &["--plan-only"]), 2, "step 1 was refused by Pulumi");
    assert!(run.mentions("Cannot assign type 'string'") && !run.mentions("agree"), "{}", run.text());
}

#[test]
fn a_failed_step_is_masked_and_what_it_made_is_destroyed() {
    let sandbox = Sandbox::new();
    let step = json!({ "sdk_faulty.a": { "fault": "create-partial", "secret": SECRET }, "terraform": { "backend": { "s3": {} } } });
    let run = ends(&mut cross(&sandbox, &step, &["--yes"]), 2, "step 1 failed under both");
    assert!(run.count("create failed half-way") >= 2 && !run.mentions(SECRET), "{}", run.text());
    assert_eq!((sandbox.store().calls("create").len(), sandbox.store().keys("faulty").len()), (2, 0));
    assert_eq!(fs_err::read_dir(sandbox.path("tmp")).unwrap().count(), 0);
}

#[test]
fn a_signal_stops_the_step_and_a_later_one_does_not_stop_the_destroy() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let (sandbox, step) =
            (Sandbox::new(), json!({ "sdk_faulty.a": { "fault": "create-slow delete-slow" } }));
        let (mut running, store) = (Running::start(&mut cross(&sandbox, &step, &["--yes"])), sandbox.store());
        running.wait_for("the create", || store.calls("waiting").len() == 1);
        kill_process(Pid::from_raw(running.id().try_into().unwrap()).unwrap(), signal).unwrap();
        running.wait_for("the delete", || store.calls("waiting").len() == 2);
        running.interrupt();
        store.release();
        let run = running.wait().failure("interrupted; what had been made is destroyed");
        assert!(
            run.mentions("Terraform: destroying what it made") && run.mentions("Stopping"),
            "{}",
            run.text()
        );
        assert_eq!([store.calls("create").len(), store.calls("interrupted").len()], [1, 1]);
        assert_eq!(store.keys("faulty").len(), 0);
    }
}

#[test]
fn state_is_kept_private_when_the_destroy_fails() {
    let sandbox = Sandbox::new();
    let run = ends(
        &mut cross(&sandbox, &json!({ "sdk_faulty.a": { "fault": "delete-error" } }), &["--yes"]),
        2,
        "delete refused",
    );
    let kept = fs_err::read_dir(sandbox.path("tmp")).unwrap().next().unwrap().unwrap().path();
    assert!(run.mentions(kept.to_str().unwrap()) && kept.join("project/terraform.tfstate").exists());
    assert_eq!(kept.metadata().unwrap().permissions().mode() & 0o777, 0o700);
}
