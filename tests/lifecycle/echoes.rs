//! Any secret, which the fixture `echo` repeats in every form, is in the clear nowhere. `ECHO_SEED` picks
//! other secrets.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::assert_lacks;
use crate::client::{Client, Resource, secret};
use crate::program::Program;
use crate::support::{Sandbox, echoes};

/// The ways to give the fixture a secret, but for its settings.
fn sources(random: &mut Rng) -> [Value; 5] {
    let mut next = || echoes::any_secret(random);
    [
        json!({"value": secret(next())}),
        json!({"password": next()}),
        json!({"pin": next()}),
        json!({"users": secret(json!({ next(): "x" }))}),
        // Backwards, an accent would land on another letter, and a short line could come last.
        json!({"seed": next().replace(['\u{301}', '\n'], "")}),
    ]
}

#[track_caller]
fn assert_copies_are_secret(resource: &Resource) {
    let copies = resource.outputs["copies"].as_object().unwrap();
    let clear: Vec<_> = copies.iter().filter(|(_, copy)| copy.is_string()).collect();
    assert!(copies.len() > 20 && clear.is_empty(), "{clear:?} for {}", resource.inputs);
}

#[test]
fn no_form_of_any_secret_is_in_an_output_a_message_a_log_or_a_panic() {
    let (mut random, mut sandbox) = (echoes::random(), Sandbox::new());
    let log = sandbox.path("trace.log");
    sandbox.envs([("TF_LOG", "debug"), ("TF_LOG_PATH", log.to_str().unwrap())]);
    let client = Client::unconfigured(&sandbox, "echo");
    client.configure(&json!({"token": echoes::any_secret(&mut random)})).unwrap();
    for fault in ["none", "error"].repeat(10).into_iter().chain(["panic"]) {
        for mut inputs in sources(&mut random).into_iter().chain([json!({})]) {
            // What a provider makes is known only once it has answered.
            if fault == "panic" && inputs["seed"].is_string() {
                continue;
            }
            inputs["fault"] = fault.into();
            match client.create("Text", &inputs) {
                Ok(made) => {
                    assert_copies_are_secret(&made);
                    assert_copies_are_secret(&client.refresh(&made));
                    assert_eq!(client.diff(&made, &inputs), "");
                }
                Err(failure) => {
                    echoes::assert_redacted(&failure.message);
                    assert_eq!(
                        failure.kept.inspect(|it| assert_copies_are_secret(it)).is_some(),
                        fault == "error"
                    );
                }
            }
        }
    }
    echoes::assert_redacted(&client.messages());
    echoes::assert_redacted(&fs_err::read_to_string(log).unwrap());
}

#[test]
fn no_form_of_any_secret_is_in_the_state_or_on_the_terminal() {
    let (mut random, mut program) = (echoes::random(), Program::new(&["echo"]));
    program.env("TF_LOG_PROVIDER", "info");
    for (index, mut inputs) in sources(&mut random).into_iter().enumerate() {
        inputs["fault"] = if index == 0 { "error" } else { "none" }.into();
        program.add(&format!("r{index}"), "echo:Text", inputs);
    }
    let run = program.operate("up", &["--diff", "--continue-on-error"]).failure("Echo");
    echoes::assert_redacted(&run.text());
    let state: Value = serde_json::from_str(&program.state_text()).unwrap();
    let resources = state["checkpoint"]["latest"]["resources"].as_array().unwrap();
    let texts: Vec<_> = resources.iter().filter(|it| it["type"] == "echo:index/text:Text").collect();
    assert_eq!(texts.len(), 5);
    for resource in &texts {
        assert!(
            resource["outputs"]["copies"].as_object().unwrap().values().all(Value::is_object),
            "{resource}"
        );
    }
    echoes::assert_redacted(texts.iter().find_map(|it| it["initErrors"][0].as_str()).unwrap());
}

#[test]
fn a_clear_input_stays_clear_whatever_the_process_has_seen() {
    let sandbox = Sandbox::new();
    let client = Client::start(&sandbox, "sdk");
    let own = json!({"key": "postgres-main", "label": "postgres-main", "password": "postgres"});
    for inputs in [own, json!({"key": "postgres-other", "label": "postgres"})] {
        let made = client.create("Thing", &inputs).unwrap();
        assert_eq!((&made.outputs["label"], &made.outputs["key"]), (&inputs["label"], &inputs["key"]));
        assert_eq!(client.diff(&made, &inputs), "");
    }
    assert_lacks(&client.messages(), "ID");
}

#[test]
fn a_copy_that_was_stored_in_the_clear_is_mended_without_an_apply() {
    let sandbox = Sandbox::new();
    let client = Client::start(&sandbox, "fw");
    let inputs = json!({"tags": secret(json!({"ann@example.com": "cafe\u{301}"}))});
    let mut old = client.create("Tagged", &inputs).unwrap();
    let hidden = std::mem::replace(&mut old.outputs["tagsAll"], json!({"ann@example.com": "caf\u{e9}"}));
    assert_eq!(client.diff(&old, &inputs), "~");
    let new = client.apply(&old, &inputs).unwrap();
    assert_eq!((&new.outputs["tagsAll"], client.diff(&new, &inputs)), (&hidden, String::new()));
    assert!(hidden["fn::secret"].is_object() && sandbox.store().calls("update").is_empty());
}

#[test]
fn what_the_provider_plans_to_do_with_a_secret_setting_is_told_without_it() {
    let sandbox = Sandbox::new();
    let old = Client::start(&sandbox, "fw").create("Tagged", &json!({"tags": {"team": "blue"}})).unwrap();
    let plan_with = |tags: Value| {
        let client = Client::unconfigured(&sandbox, "fw");
        client.configure(&json!({"defaultTags": secret(json!({"tags": tags}))})).unwrap();
        (client.diff(&old, &old.inputs), client.messages())
    };
    let (changes, messages) = plan_with(json!({"ann@example.com": "hunter2\u{a0}x"}));
    assert_eq!(changes, "~tagsAll");
    assert_eq!(messages.trim(), "it: the provider plans to change tagsAll");
}
