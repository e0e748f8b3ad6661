//! The provider's process: crashes, Ctrl-C, logs, and that it never outlives the plugin.

use std::fs::Permissions;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::client::Client;
use crate::program::Program;
use crate::support::{Plugin, Sandbox, Store, tools, wait_until};
use crate::{SDKS, assert_has, assert_lacks};

/// A zombie has ended too: it only waits for a parent to ask.
fn has_ended(sandbox: &Sandbox, id: &Value) -> bool {
    let state = sandbox.run("ps", &["-o", "stat=", "-p", &id.to_string()]).stdout;
    state.trim().is_empty() || state.trim().starts_with('Z')
}

fn waiting(store: &Store) -> usize {
    store.calls("waiting").len()
}

#[test]
fn a_crash_names_the_call_shows_its_trace_once_and_keeps_the_state() {
    let mut program = Program::new(&["fw"]);
    program.add("fragile", "fw:Crash", json!({})).up().success();
    let before = program.stored();
    let run = program.refresh().failure("crashed in ReadResource of fw_crash");
    assert_has(&run.text(), "terraform-provider-fw");
    assert_eq!(run.count("main.crash.Read"), 1, "{}", run.text());
    assert_eq!(program.stored(), before);
}

#[test]
fn a_crash_fails_the_calls_in_flight_and_later_ones_get_a_configured_process() {
    for sdk in SDKS {
        let sandbox = Sandbox::new();
        let (client, store) = (Client::unconfigured(&sandbox, sdk), sandbox.store());
        client.configure(&json!({"region": "north"})).unwrap();
        let messages = std::thread::scope(|scope| {
            let slow =
                scope.spawn(|| client.create("Faulty", &json!({"key": "slow", "fault": "create-slow"})));
            wait_until("the slow create", || waiting(&store) == 1);
            let crashed = client.create("Faulty", &json!({"fault": "create-panic"}));
            [crashed, slow.join().unwrap()].map(|result| result.unwrap_err().message)
        });
        for message in &messages {
            assert_has(message, "create blew up");
            assert_has(message, "may have been made in part");
        }
        assert_eq!(messages.iter().filter(|message| message.contains("goroutine")).count(), 1);
        assert_eq!(store.calls("create").len(), 2, "an apply is never retried");
        assert_has(client.invoke("getSettings", &json!({})).unwrap()["json"].as_str().unwrap(), "north");
    }
}

#[test]
fn ctrl_c_stops_the_provider_and_saves_what_it_returns() {
    let mut program = Program::new(&SDKS);
    let store = program.store();
    for sdk in SDKS {
        program.add(sdk, &format!("{sdk}:Faulty"), json!({}));
    }
    store.set_faults("create-slow");
    let mut up = program.spawn("up", &[]);
    up.wait_for("both creates", || waiting(&store) == 2);
    up.interrupt();
    up.wait().failure("create was interrupted");
    assert_eq!(store.calls("interrupted").len(), 2);
    assert_lacks(&program.state_text(), "pending_operations");
    for call in store.calls("waiting") {
        wait_until("the provider's end", || has_ended(&program, &call["pid"]));
    }
    store.set_faults("");
    program.up().changed(&[("sdk", "replace"), ("fw", "replace")]);
}

#[test]
#[cfg(target_os = "linux")]
fn the_provider_ends_when_the_plugin_is_killed() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox, "sdk");
    let provider = &sandbox.store().calls("configure")[0]["pid"];
    assert!(!has_ended(&sandbox, provider));
    client.process.kill().unwrap();
    wait_until("the provider's end", || has_ended(&sandbox, provider));
}

#[test]
fn a_provider_behind_a_wrapper_ends_when_the_plugin_is_killed() {
    let sandbox = Sandbox::new();
    let script = format!("#!/bin/sh\n'{}'\nexit\n", tools::fixture("sdk").display());
    let wrapper = sandbox.write("terraform-provider-sdk", script);
    fs_err::set_permissions(&wrapper, Permissions::from_mode(0o755)).unwrap();
    let mut client = Client::serving(&sandbox, "sdk", &wrapper);
    client.configure(&json!({})).unwrap();
    let provider = &sandbox.store().calls("configure")[0]["pid"];
    assert!(!has_ended(&sandbox, provider));
    client.process.kill().unwrap();
    wait_until("the provider's end", || has_ended(&sandbox, provider));
}

#[test]
fn the_provider_ends_when_the_engine_is_killed() {
    let mut program = Program::new(&["fw"]);
    let store = program.store();
    let mut up = program.add("slow", "fw:Faulty", json!({"fault": "create-slow"})).spawn("up", &[]);
    up.wait_for("the create", || waiting(&store) == 1);
    drop(up);
    wait_until("the provider's end", || has_ended(&program, &store.calls("waiting")[0]["pid"]));
    assert_eq!(store.calls("interrupted").len(), 1);
}

#[test]
fn stray_output_is_harmless_and_logs_show_only_when_asked_for() {
    let mut program = Program::new(&["sdk"]);
    let faults = "create-noise create-log update-noise update-log";
    program.add("loud", "sdk:Faulty", json!({"fault": faults, "value": "one"}));
    assert_lacks(&program.up().success().text(), "log of");

    program.env("TF_LOG_PROVIDER", "info");
    let shown = program.set("loud", json!({"value": "two"})).up().success().text();
    assert_has(&shown, "structured log of two");
    assert_has(&shown, "plain log of two");
    assert_lacks(&shown, "ApplyResourceChange sdk_faulty");
    assert_lacks(&shown, "xxxxxxxx");
}

#[test]
fn the_engine_attaches_to_a_plugin_that_runs_already() {
    let mut program = Program::new(&["fw"]);
    program.add("warned", "fw:Faulty", json!({"fault": "create-warn"}));
    let mut plugin = program.command(Plugin::bridge().binary).stdout(Stdio::piped()).spawn().unwrap();
    let port = BufReader::new(plugin.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    program.env("PULUMI_DEBUG_PROVIDERS", format!("tfbridge:{port}"));
    // The preview ends with a Cancel, which must not reach into the update.
    let previewed = program.preview();
    let run = program.up();
    let provider = program.store().calls("configure").pop().unwrap_or_default();
    let parent = program.run("ps", &["-o", "ppid=", "-p", &provider["pid"].to_string()]).stdout;
    kill_process(Pid::from_child(&plugin), Signal::INT).unwrap();
    plugin.wait().unwrap();

    previewed.success();
    assert_eq!(run.changed(&[("warned", "create")]).count("create frowned"), 1);
    assert_eq!(parent.trim(), plugin.id().to_string());
}
