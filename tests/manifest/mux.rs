//! Several provider binaries as one provider.

use serde_json::{Value, json};

use crate::support::{Sandbox, Stack, tools};
use crate::{find, keys};

/// The fixtures sdk (protocol 5) and fw (protocol 6), under the one prefix `zoo`.
fn write_zoo(sandbox: &Sandbox, version: &str, rules: &str) {
    let providers = ["sdk", "fw"].map(|name| {
        sandbox.link(format!("{name}/terraform-provider-zoo"), &tools::fixture(name));
        format!("[[provider]]\nname = '{name}'\nsource = './{name}/terraform-provider-zoo'\n")
    });
    sandbox.write("zoo.toml", format!("name = 'zoo'\nversion = '{version}'\n{}{rules}", providers.concat()));
}

/// The fixture prepare, once in each of these modes.
fn write_preparing(sandbox: &Sandbox, modes: &[&str]) {
    let provider = |mode: &&str| {
        sandbox.link(format!("terraform-provider-{mode}"), &tools::fixture("prepare"));
        format!("{{ source = './terraform-provider-{mode}' }}")
    };
    let providers: Vec<_> = modes.iter().map(provider).collect();
    sandbox
        .write("zoo.toml", format!("name = 'zoo'\nversion = '1.0.0'\nprovider = [{}]", providers.join(", ")));
}

/// The servers that got a call, each once.
fn servers(stack: &Stack, call: &str) -> Vec<String> {
    let calls = stack.store().calls(call);
    let names: std::collections::BTreeSet<_> =
        calls.iter().map(|call| call["key"].as_str().unwrap().to_owned()).collect();
    names.into_iter().collect()
}

#[test]
fn calls_reach_the_declaring_server_and_a_resource_can_move_between_servers() {
    let mut stack = Stack::new();
    write_zoo(&stack, "1.0.0", "");
    stack.add_package(&["--manifest", "zoo.toml"]);
    stack.config("zoo:region", &json!("north"));
    stack.config("zoo:insecure", &json!(true));
    let invoke = |function: &str, arguments: Value, result: &str| json!({"fn::invoke": {"function": function, "arguments": arguments, "return": result}});
    stack.program(json!({
        "resources": {
            "old": {"type": "zoo:SdkThing", "properties": {"key": "old", "label": "a"}},
            "new": {"type": "zoo:FwThing", "properties": {"key": "new", "label": "${old.serial}"}},
            "private": {"type": "zoo:FwPrivate", "properties": {"label": "p"}},
            "shared": {"type": "zoo:Shared", "properties": {"label": "s"}},
        },
        "outputs": {
            "sdk": invoke("zoo:getSdkSettings", json!({}), "json"),
            "fw": invoke("zoo:getFwSettings", json!({}), "json"),
            "left": invoke("zoo:splitPair", json!({"separator": "-", "pairText": "a-b"}), "leftPart"),
        },
    }));
    let run = stack.up().success();
    assert_eq!(run.count("Certificates are not checked"), 1, "{}", run.text());
    assert_eq!(servers(&stack, "configure"), ["fw", "sdk"]);
    assert_eq!(stack.store().get("thing", "new").unwrap()["label"], "serial-old");
    let before = stack.resources();
    let outputs = &find(&before, "test-test")["outputs"];
    assert_eq!(outputs["left"], "a");
    for server in ["sdk", "fw"] {
        assert!(outputs[server].as_str().unwrap().contains(r#""region":"north""#), "{outputs}");
    }

    // In the second release zoo_shared is the framework's, as the pick proves.
    stack.env("FIXTURE_VERSION", "2");
    write_zoo(&stack, "2.0.0", "[resource.zoo_shared]\nprovider = 'fw'");
    stack.add_package(&["--manifest", "zoo.toml"]);
    stack.preview().unchanged();
    stack.up().unchanged();
    stack.refresh().success();
    let after = stack.resources();
    for name in ["label", "serial"] {
        assert_eq!(find(&after, "shared")["outputs"][name], find(&before, "shared")["outputs"][name]);
    }
    assert_eq!(find(&after, "shared")["id"], "main");
    stack.preview().unchanged();
    stack.destroy().success();
    assert_eq!(["create", "update", "delete"].map(|call| stack.store().calls(call).len()), [4, 0, 4]);
}

#[test]
fn a_crash_of_one_server_leaves_the_other_working() {
    let stack = Stack::new();
    write_zoo(&stack, "1.0.0", "");
    stack.add_package(&["zoo.toml"]);
    stack.program(json!({"resources": {
        "slow": {"type": "zoo:FwFaulty", "properties": {"key": "slow", "fault": "create-slow"}},
        "bomb": {"type": "zoo:SdkFaulty", "properties": {"key": "bomb", "fault": "create-panic"}},
        "later": {"type": "zoo:FwThing", "properties": {"label": "${slow.serial}"}},
    }}));
    let (store, mut up) = (stack.store(), stack.spawn("up", &["--continue-on-error", "--parallel=4"]));
    let has_ended = |call: &Value| {
        let pid = rustix::process::Pid::from_raw(call["pid"].as_i64().unwrap().try_into().unwrap());
        rustix::process::test_kill_process(pid.unwrap()).is_err()
    };
    up.wait_for("the crash", || {
        !store.calls("waiting").is_empty() && store.calls("configure").iter().any(has_ended)
    });
    store.release();
    up.wait().failure("create blew up");
    assert_eq!(store.get("thing", "main").unwrap()["label"], "serial-slow");
    assert_eq!(store.calls("configure").iter().filter(|call| call["key"] == "fw").count(), 1);
    assert!(stack.resource("slow").is_some() && stack.resource("bomb").is_none());
}

#[test]
fn an_interrupt_stops_every_server() {
    let stack = Stack::new();
    write_zoo(&stack, "1.0.0", "");
    stack.add_package(&["zoo.toml"]);
    stack.program(json!({"resources": {
        "a": {"type": "zoo:SdkFaulty", "properties": {"key": "a", "fault": "create-slow"}},
        "b": {"type": "zoo:FwFaulty", "properties": {"key": "b", "fault": "create-slow"}},
    }}));
    let mut up = stack.spawn("up", &["--parallel=4"]);
    up.wait_for("both creates", || stack.store().calls("waiting").len() == 2);
    up.interrupt();
    up.wait().failure("create was interrupted");
    assert_eq!(servers(&stack, "interrupted"), ["a", "b"]);
}

#[test]
fn each_server_keeps_its_own_capabilities() {
    let stack = Stack::new();
    // Of these two, only raw wants a plan before a delete, and it refuses a delete that had none.
    let [old, raw] = [json!(tools::old_provider("random", "2.3.0")), json!(tools::fixture("raw"))];
    stack.write(
        "zoo.toml",
        format!("name = 'zoo'\nversion = '1.0.0'\nprovider = [{{ source = {old} }}, {{ source = {raw} }}]"),
    );
    stack.add_package(&["zoo.toml"]);
    stack.program(json!({"resources": {"pet": {"type": "zoo:RandomPet"}, "raw": {"type": "zoo:RawFaulty"}}}));
    stack.up().success();
    stack.destroy().changed(&[("pet", "delete"), ("raw", "delete")]);
    assert_eq!(stack.store().calls("delete").len(), 1);
}

#[test]
fn a_name_that_is_declared_twice_needs_a_pick() {
    let mut sandbox = Sandbox::new();
    sandbox.env("FIXTURE_SHARED", "both");
    let schema = |rules: &str| {
        write_zoo(&sandbox, "1.0.0", rules);
        sandbox.tfbridge(&["schema", "zoo.toml"])
    };
    schema("").failure(
        "zoo.toml:6: provider: the resource zoo_shared is declared by both sdk (terraform-provider-zoo) and fw \
        (terraform-provider-zoo); pick one, as with `provider = \"fw\"` under [resource.zoo_shared]",
    );
    schema("[resource.zoo_shared]\nprovider = 'pf'")
        .failure("zoo.toml:10: resource.zoo_shared.provider: no provider named pf has it; choose sdk or fw");
    // Only SDKv2 lets a program set the ID.
    for (pick, inputs) in [("sdk", "key label sharedId"), ("fw", "key label")] {
        let picked = schema(&format!("[resource.zoo_shared]\nprovider = '{pick}'")).json();
        assert_eq!(
            keys(&picked["resources"]["zoo:index/shared:Shared"]["inputProperties"]).join(" "),
            inputs
        );
    }
    assert!(
        schema("[resource.zoo_shared]\nomit = true").json()["resources"]
            .get("zoo:index/shared:Shared")
            .is_none()
    );
    write_zoo(&sandbox, "1.0.0", "");
    sandbox.tfbridge(&["schema", "zoo.toml", "--exclude", "zoo_shared"]).success();
}

#[test]
fn schemas_must_be_equal_in_any_order() {
    let sandbox = Sandbox::new();
    let schema = |modes: &[&str]| {
        write_preparing(&sandbox, modes);
        sandbox.tfbridge(&["schema", "zoo.toml"])
    };
    for modes in [["msgpack", "json", "meta-a"], ["meta-a", "json", "msgpack"]] {
        assert_eq!(
            keys(&schema(&modes).json()["config"]["variables"]),
            ["port", "retry", "tags", "token", "zones"]
        );
    }
    schema(&["meta-a", "json", "meta-b"])
        .failure("their provider-meta schemas differ")
        .failure("-a: \"string\"");

    let [sdk, raw] = ["sdk", "raw"].map(|name| json!(tools::fixture(name)));
    sandbox.write(
        "zoo.toml",
        format!("name = 'zoo'\nversion = '1.0.0'\nprovider = [{{ source = {sdk} }}, {{ source = {raw} }}]"),
    );
    let refused = sandbox
        .tfbridge(&["schema", "zoo.toml"])
        .failure("terraform-provider-sdk and terraform-provider-raw");
    assert!(
        refused.mentions("-port: \"number\"") && refused.mentions("+version: \"string\""),
        "{}",
        refused.text()
    );
}

#[test]
fn prepared_configurations_are_compared_as_values() {
    let stack = Stack::new();
    let up = |modes: &[&str]| {
        write_preparing(&stack, modes);
        stack.add_package(&["zoo.toml"]);
        stack.program(json!({"resources": {"p": {"type": "pulumi:providers:zoo"}}}));
        stack.up()
    };
    let refused = up(&["none", "json", "other"])
        .failure("terraform-provider-json and terraform-provider-other prepare");
    assert!(refused.mentions("tags.team: ") && refused.mentions("token: "), "{}", refused.text());
    for unwanted in ["first-token", "second-token", "green", "zones: ", "port: "] {
        assert!(!refused.mentions(unwanted), "{}", refused.text());
    }

    stack.store().clear_log();
    up(&["none", "msgpack", "json"]).changed(&[("p", "create")]);
    assert_eq!(servers(&stack, "prepare"), ["json", "msgpack", "none"]);
}

#[test]
fn released_providers_act_as_one_package() {
    let stack = Stack::new();
    let providers = ["random", "tls"]
        .map(|name| format!("[[provider]]\nsource = 'registry.terraform.io/hashicorp/{name}'\n"));
    stack.write("kit.toml", format!("name = 'kit'\nversion = '1.0.0'\n{}", providers.concat()));
    stack.add_package(&["--manifest", "kit.toml"]);
    stack.config("kit:proxies", &json!([{"fromEnv": false}]));
    stack.program(json!({"resources": {
        "key": {"type": "kit:TlsPrivateKey", "properties": {"algorithm": "ED25519"}},
        "pet": {"type": "kit:RandomPet", "properties": {"keepers": {"key": "${key.id}"}}},
    }}));
    stack.up().changed(&[("key", "create"), ("pet", "create")]);
    let meta = stack.resource("pet").unwrap()["outputs"]["__meta"].to_string();
    assert!(meta.contains("registry.terraform.io/hashicorp/random"), "{meta}");
    stack.preview().unchanged();
    stack.destroy().changed(&[("key", "delete"), ("pet", "delete")]);
}
