//! A marker goes through every path, and must turn up nowhere in the clear.

use serde_json::{Value, json};

use crate::client::{Client, secret};
use crate::program::Program;
use crate::support::{Run, Sandbox};
use crate::{SDKS, assert_has, assert_lacks};

const MARKER: &str = "zebra7marker";
/// What the fixtures make up for sensitive attributes.
const MADE_UP: [&str; 3] = ["token-made", "result-data", "hidden-made"];

/// Each use has a value of its own, so that masking one cannot cover for another.
fn marked(sdk: &str, place: &str) -> String {
    format!("{sdk}-{place}-{MARKER}")
}

#[track_caller]
fn assert_hidden(text: &str) {
    for secret in MADE_UP.into_iter().chain([MARKER]) {
        assert_lacks(text, secret);
    }
}

/// The terminal, the engine's events, the state file and the log.
#[track_caller]
fn assert_nothing_leaked(program: &Program, run: &Run) {
    assert_hidden(&run.text());
    // The prelude is the stack's own configuration, in which the test leaves sensitive settings unmarked.
    let events = run.events.iter().filter(|event| event.get("preludeEvent").is_none());
    assert_hidden(&format!("{:#}", events.cloned().collect::<Value>()));
    assert_hidden(&program.state_text());
    assert_hidden(&fs_err::read_to_string(program.path("trace.log")).unwrap());
}

fn add_every_path(program: &mut Program, sdk: &str, round: &str) {
    let plain = |place: &str| marked(sdk, &format!("{place}{round}"));
    let hidden = |place: &str| secret(plain(place));
    let kind = |name: &str| format!("{sdk}:{name}");
    let talk = "create-log create-warn read-log read-warn update-log update-warn delete-log delete-warn";
    let thing = json!({
        "password": plain("sensitive"), "label": hidden("marked"), "items": ["a", hidden("list")],
        "keepers": [hidden("set")], "notes": {"key": hidden("map")},
    });
    let blocks = json!({
        "roof": {"code": plain("nested")}, "feeds": [{"food": "hay", "recipe": plain("element")}, {"food": hidden("food")}],
        "gates": [{"side": "n", "latch": {"keys": [hidden("deep")]}}],
    });
    program
        .add("made", &kind("Thing"), thing)
        .add("blocks", &kind("Blocks"), blocks)
        .add("copied", &kind("Tagged"), json!({"tags": {"key": hidden("tag")}}))
        .add(
            "talker",
            &kind("Faulty"),
            json!({"fault": talk, "value": hidden("value"), "secret": plain("quoted")}),
        )
        .add("login", &kind("Login"), json!({"pin": plain("pin")}))
        .invoke("data", &kind("getSecret"), json!({"key": "data"}))
        // The YAML host takes the mark off an argument, so the plugin cannot mask it if the provider quotes it.
        .invoke("asked", &kind("getSecret"), json!({"value": hidden("argument")}))
        .declare("outputs", "data", json!("${data}"))
        .declare("outputs", "asked", json!("${asked}"));
    if sdk == "sdk" {
        program.add("script", "sdk:Script", json!({"body": hidden("hashed")}));
    } else {
        program
            .add("dynamic", "fw:Dynamic", json!({"extra": {"list": [1, hidden("dynamic")]}}))
            .add("pens", "fw:Nested", json!({"pens": {"a": {"code": plain("pen")}}}))
            .add("private", "fw:Private", json!({"label": hidden("private")}))
            .add("made-id", "fw:SecretId", json!({}))
            .add("action", "fw:NotifyAction", json!({"value": hidden("progress"), "triggers": [round]}));
    }
}

fn keeps_the_marker_secret(sdk: &str) {
    let mut program = Program::new(&[sdk]);
    let log = program.path("trace.log");
    program.envs([("TF_LOG", "trace"), ("TF_LOG_PATH", log.to_str().unwrap())]);
    program.store().set_faults("configure-log");
    program.config(&format!("{sdk}:token"), &json!(marked(sdk, "token")));
    program.config(&format!("{sdk}:retry"), &json!({"password": marked(sdk, "retry")}));
    program.secret_config(&format!("{sdk}:defaultTags.tags.shared"), &marked(sdk, "default"));
    add_every_path(&mut program, sdk, "1");
    assert_nothing_leaked(&program, &program.preview().success());
    let run = program.up().success();
    assert_has(&run.text(), "create frowned at [[secret] [secret]]");
    assert_nothing_leaked(&program, &run);
    assert_has(&fs_err::read_to_string(&log).unwrap(), "plain log of [secret] [secret]");
    assert_eq!(program.store().get("thing", "made").unwrap()["label"], marked(sdk, "marked1"));

    program.store().drift("thing", "made", "label", marked(sdk, "drifted").into());
    program.store().drift("thing", "made", "password", marked(sdk, "rotated").into());
    assert_nothing_leaked(&program, &program.refresh().success());
    add_every_path(&mut program, sdk, "2");
    assert_nothing_leaked(&program, &program.up().success());

    program.store().set_faults("update-partial");
    program.set("talker", json!({"value": secret(marked(sdk, "failed"))}));
    assert_nothing_leaked(&program, &program.up().failure("half-way with [[secret] [secret]]"));
    program.store().set_faults("delete-panic");
    assert_nothing_leaked(&program, &program.destroy().failure("delete blew up"));
}

#[test]
fn no_path_shows_a_secret_on_sdkv2() {
    keeps_the_marker_secret("sdk");
}

#[test]
fn no_path_shows_a_secret_on_the_framework() {
    keeps_the_marker_secret("fw");
}

#[test]
fn a_secret_argument_is_masked_and_makes_every_result_secret() {
    let sandbox = Sandbox::new();
    let client = Client::start(&sandbox, "sdk");
    let result = client.invoke("getSecret", &json!({"value": secret(MARKER), "fault": "data-warn"})).unwrap();
    assert_eq!(result["plain"], secret("plain-main"));
    assert_has(&client.messages(), "data frowned at [[secret]]");
}

#[test]
fn a_sensitive_result_is_secret_where_it_stands() {
    for sdk in SDKS {
        let sandbox = Sandbox::new();
        let result = Client::start(&sandbox, sdk).invoke("getSecret", &json!({})).unwrap();
        assert_eq!((&result["plain"], &result["result"]), (&json!("plain-main"), &secret("result-main")));
        let login = if sdk == "sdk" { &result["logins"][0] } else { &result["login"] };
        assert_eq!(login["user"], "user-main");
        if sdk == "fw" {
            assert_eq!(login["password"], secret("password-main"));
        }
    }
}

#[test]
fn marking_an_input_secret_is_stored_without_an_apply() {
    let sandbox = Sandbox::new();
    let client = Client::start(&sandbox, "fw");
    let (open, hidden) = (json!({"label": MARKER}), json!({"label": secret(MARKER)}));
    let old = client.create("Thing", &open).unwrap();
    assert_eq!(client.diff(&old, &hidden), "~");
    let new = client.apply(&old, &hidden).unwrap();
    assert_eq!((&new.outputs["label"], client.diff(&new, &hidden)), (&hidden["label"], String::new()));
    let again = client.apply(&new, &open).unwrap();
    assert_eq!((&again.outputs["label"], client.diff(&again, &open)), (&open["label"], String::new()));
    assert!(sandbox.store().calls("update").is_empty());
}

#[test]
fn a_copy_of_a_secret_that_a_read_finds_is_secret_in_the_inputs_too() {
    let sandbox = Sandbox::new();
    let client = Client::start(&sandbox, "sdk");
    let old = client.create("Thing", &json!({"password": MARKER, "label": "plain"})).unwrap();
    let url = format!("db://user:{MARKER}@host");
    sandbox.store().drift("thing", "main", "label", json!(url));
    assert_eq!(client.refresh(&old).inputs["label"], secret(url.clone()));
    assert_eq!(client.import("Thing", "main").unwrap().unwrap().inputs["label"], secret(url));
}

#[test]
fn a_secret_that_is_no_longer_given_stays_secret_in_the_output() {
    let sandbox = Sandbox::new();
    let client = Client::start(&sandbox, "sdk");
    // SDKv2 takes an empty string for a computed attribute as no value.
    let old = client.create("Thing", &json!({"zone": secret("z1")})).unwrap();
    assert_eq!(client.diff(&old, &json!({"zone": ""})), "");
}

#[test]
fn an_identity_that_holds_a_secret_setting_is_secret() {
    let sandbox = Sandbox::new();
    let client = Client::unconfigured(&sandbox, "sdk");
    client.configure(&json!({"token": MARKER})).unwrap();
    let is_secret = |key: &str| {
        sandbox.store().put("identified", key, &json!({"id": key, "key": key}));
        client.import("Identified", key).unwrap().unwrap().outputs["__meta"].is_object()
    };
    assert!(is_secret(MARKER) && !is_secret("plain"));
}
