//! A schema can depend on the environment, and a cached one must not judge a configuration by another's.

use serde_json::{Value, json};

use crate::support::{Sandbox, tools};
use crate::{load, plugin, sandbox};

#[test]
fn each_environment_has_its_own_entry() {
    let mut sandbox = sandbox();
    let provider = sandbox.link_provider("raw", &tools::fixture("raw"));
    let plain = load(&sandbox, &provider).fresh();
    sandbox.env("FIXTURE_AWKWARD", "1");
    let awkward = load(&sandbox, &provider).fresh();
    assert!(awkward.contains("SeaLion") && !plain.contains("SeaLion"));

    // These differ from run to run, and mean nothing to a schema.
    sandbox.envs([("PULUMI_CONFIG", "{}"), ("OLDPWD", "/"), ("SHLVL", "3")]);
    // The binary has no such names in it.
    sandbox.envs([("NIGHTLY_JOB", "17"), ("IMAGE_TAG", "true")]);
    assert_eq!(load(&sandbox, &provider).cached(), awkward);
    sandbox.remove_env("FIXTURE_AWKWARD");
    assert_eq!(load(&sandbox, &provider).cached(), plain);
    // It has this one, which the index has yet to learn.
    for count in ["1", "2"] {
        sandbox.env("FIXTURE_PADDING", count);
        assert_ne!(load(&sandbox, &provider).fresh(), plain);
    }
}

async fn configure(sandbox: &Sandbox, settings: &Value) -> Result<(), String> {
    plugin(sandbox, &tools::fixture("defaulted")).await.configure(settings).await
}

#[tokio::test]
async fn a_required_setting_is_judged_by_the_default_that_it_has_now() {
    let sandbox = sandbox();
    // The second time round, the schema in which the setting is optional has been cached.
    for _ in 0..2 {
        let refusal = configure(&sandbox, &json!({})).await.unwrap_err();
        assert!(refusal.contains("endpoint"), "{refusal}");

        let default = sandbox.write("endpoint", "here");
        assert_eq!(configure(&sandbox, &json!({})).await, Ok(()));
        load(&sandbox, tools::fixture("defaulted")).cached();
        fs_err::remove_file(default).unwrap();
    }
}

#[tokio::test]
async fn a_member_of_a_block_that_was_cached_as_required_may_have_a_default_by_now() {
    let (sandbox, settings) = (sandbox(), json!({ "login": { "realm": "zoo" } }));
    sandbox.write("endpoint", "here");
    let refusal = configure(&sandbox, &settings).await.unwrap_err();
    assert!(refusal.contains("login.user: is required"), "{refusal}");
    load(&sandbox, tools::fixture("defaulted")).cached();
    assert_eq!(configure(&sandbox, &settings).await, Err(refusal));

    sandbox.write("user", "keeper");
    assert_eq!(configure(&sandbox, &settings).await, Ok(()));
}
