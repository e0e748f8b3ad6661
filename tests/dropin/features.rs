//! What the README's table and docs/switching.md say about the peer. Each test takes the same steps on the
//! bridge and on the binary in `TFBRIDGE_PEER`.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{Plugin, Run, Stack, is_secret, reveal, tools, wait_until};

/// The two fixtures that are built on the real SDKs.
const SDKS: [&str; 2] = ["sdk", "fw"];

/// What `observe` sees on the bridge, and then on the peer, each in a new stack with these fixtures.
fn on_both<T>(fixtures: &[&str], observe: impl Fn(&Stack) -> T) -> [T; 2] {
    [Plugin::bridge(), Plugin::peer()].map(|plugin| {
        let stack = Stack::with_plugin(plugin);
        for name in fixtures {
            stack.add_fixture(name);
        }
        observe(&stack)
    })
}

/// Writes a program with this resource of each SDK, named and keyed after the SDK.
fn declare(stack: &Stack, kind: &str, properties: &Value, options: &Value) {
    let resources = SDKS.map(|sdk| {
        let mut properties = properties.clone();
        properties["key"] = sdk.into();
        (sdk, json!({"type": format!("{sdk}:{kind}"), "properties": properties, "options": options}))
    });
    stack.program(json!({"resources": resources.into_iter().collect::<Value>()}));
}

fn up_despite_errors(stack: &Stack) -> Run {
    stack.operate("up", &["--continue-on-error"])
}

#[test]
#[ignore = "needs TFBRIDGE_PEER"]
fn peer_loses_a_create_that_fails_half_way() {
    let [ours, peers] = on_both(&SDKS, |stack| {
        declare(stack, "Faulty", &json!({}), &json!({}));
        stack.store().set_faults("create-partial");
        up_despite_errors(stack).failure("failed half-way");
        let kept = SDKS.map(|sdk| stack.resource(sdk).is_some());
        stack.store().set_faults("");
        (kept, up_despite_errors(stack))
    });
    assert_eq!([ours.0, peers.0], [[true; 2], [false; 2]]);
    ours.1.changed(&[("sdk", "replace"), ("fw", "replace")]);
    peers.1.failure(r#""sdk" already exists"#).failure(r#""fw" already exists"#);
}

#[test]
#[ignore = "needs TFBRIDGE_PEER"]
fn peer_creates_a_replacement_before_it_deletes() {
    let [ours, peers] = on_both(&["sdk"], |stack| {
        stack.add_released("local");
        let up = |text: &str| {
            stack.program(json!({"resources": {
                "named": {"type": "sdk:Named", "properties": {"name": "fixed", "site": text}},
                "file": {"type": "local:File", "properties": {"filename": "out.txt", "content": text}},
            }}));
            up_despite_errors(stack)
        };
        up("one").success();
        (up("two"), fs_err::read_to_string(stack.project().join("out.txt")).ok())
    });
    assert_eq!([ours.0.ops("file")[0], peers.0.ops("file")[0]], ["delete-replaced", "create-replacement"]);
    assert_eq!([ours.1.as_deref(), peers.1.as_deref()], [Some("two"), None]);
    ours.0.changed(&[("named", "replace"), ("file", "replace")]);
    peers.0.failure(r#"named "fixed" already exists"#);
}

#[test]
#[ignore = "needs TFBRIDGE_PEER"]
fn peer_stores_a_sensitive_result_in_the_clear() {
    let in_the_clear = on_both(&SDKS, |stack| {
        let result = |sdk| {
            let function = format!("{sdk}:getSecret");
            json!({"fn::invoke": {"function": function, "arguments": {"key": sdk}, "return": "result"}})
        };
        stack.program(json!({"outputs": {"sdk": result("sdk"), "fw": result("fw")}}));
        stack.up().success();
        assert_eq!(stack.outputs(), json!({"sdk": "result-sdk", "fw": "result-fw"}));
        SDKS.map(|sdk| stack.state_text().contains(&format!("result-{sdk}")))
    });
    assert_eq!(in_the_clear, [[false; 2], [true; 2]]);
}

#[test]
#[ignore = "needs TFBRIDGE_PEER"]
fn peer_stores_a_write_only_value_encrypted() {
    let stored = on_both(&SDKS, |stack| {
        declare(stack, "Login", &json!({"pin": "the-pin"}), &json!({}));
        stack.up().success();
        assert_eq!(SDKS.map(|sdk| stack.store().get("login", sdk).unwrap()["pin"].take()), ["the-pin"; 2]);
        assert!(is_secret(&stack.resource("fw").unwrap()["inputs"]["pin"]));
        assert!(!stack.state_text().contains("the-pin"));
        stack.export().to_string().matches("the-pin").count()
    });
    assert_eq!(stored, [0, SDKS.len()]);
}

#[test]
#[ignore = "needs TFBRIDGE_PEER"]
fn peer_sends_a_large_integer_back_rounded() {
    let received = on_both(&SDKS, |stack| {
        for label in ["one", "two"] {
            declare(stack, "Thing", &json!({"label": label}), &json!({}));
            stack.up().success();
        }
        SDKS.map(|sdk| stack.store().get("thing", sdk).unwrap()["chip"].to_string())
    });
    assert_eq!(received, [["9007199254740993"; 2], ["9007199254740992"; 2]]);
}

#[test]
#[ignore = "needs TFBRIDGE_PEER"]
fn peer_passes_on_neither_a_custom_timeout_nor_ctrl_c() {
    let seen = on_both(&SDKS, |stack| {
        let options = json!({"customTimeouts": {"create": "2m"}});
        declare(stack, "Faulty", &json!({"fault": "create-slow"}), &options);
        let (store, mut up) = (stack.store(), stack.spawn("up", &["--parallel=4"]));
        up.wait_for("both creates", || store.calls("waiting").len() == 2);
        up.interrupt();
        // Only waiting can show that nothing arrives.
        let deadline = Instant::now() + Duration::from_secs(15);
        wait_until("the deadline", || up.has_ended() || Instant::now() > deadline);
        store.release();
        up.wait().failure("^C received");
        let timeouts: Value =
            store.calls("create").iter().map(|call| call["timeout_seconds"].clone()).collect();
        (timeouts, store.calls("interrupted").len())
    });
    assert_eq!(seen, [(json!([120, 120]), 2), (json!([600, 600]), 0)]);
}

#[test]
#[ignore = "needs TFBRIDGE_PEER"]
fn peer_reports_only_the_top_level_name_of_a_change() {
    let [ours, peers] = on_both(&SDKS, |stack| {
        let gates = |side: &str| json!({"gates": [{"side": "east"}, {"side": side}]});
        declare(stack, "Blocks", &gates("west"), &json!({}));
        stack.up().success();
        declare(stack, "Blocks", &gates("north"), &json!({}));
        stack.preview().changed(&[("sdk", "update"), ("fw", "update")])
    });
    for sdk in SDKS {
        assert_eq!([ours.diff(sdk), peers.diff(sdk)], [vec![("gates[1].side", "update")], vec![]]);
    }
    assert!(peers.steps().iter().all(|step| step.details["diffs"] == json!(["gates"])));
    // The CLI then compares the two values itself.
    assert!(peers.mentions(r#"side: "west" => "north""#));
}

#[test]
#[ignore = "needs TFBRIDGE_PEER"]
fn peer_imports_what_does_not_exist() {
    let [ours, peers] = on_both(&SDKS, |stack| {
        SDKS.map(|sdk| stack.import(&format!("{sdk}:index/thing:Thing"), sdk, "nothing"))
    });
    for ((sdk, ours), peers) in SDKS.into_iter().zip(ours).zip(peers) {
        ours.failure("resource 'nothing' does not exist");
        peers.changed(&[(sdk, "import")]);
    }
}

#[test]
#[ignore = "needs TFBRIDGE_PEER"]
fn peer_takes_an_identity_for_an_id() {
    let labels = on_both(&SDKS, |stack| {
        SDKS.map(|sdk| {
            stack.store().put("identified", sdk, &json!({"id": sdk, "key": sdk, "label": "found"}));
            let identity = json!({"key": sdk}).to_string();
            stack.import(&format!("{sdk}:index/identified:Identified"), sdk, &identity).success();
            stack.resource(sdk).unwrap()["outputs"]["label"].take()
        })
    });
    assert_eq!(json!(labels), json!([["found", "found"], [null, null]]));
}

#[test]
#[ignore = "needs TFBRIDGE_PEER"]
fn peer_has_no_ephemeral_resources_actions_or_lists() {
    let [ours, peers] = on_both(&[], |stack| {
        let schema = stack.add_fixture("fw");
        let listed = &schema["resources"]["fw:index/identified:Identified"];
        let text = schema.to_string().to_lowercase();
        let offered = [text.contains("lease:"), text.contains("notify"), listed.get("listInputs").is_some()];

        stack.program(json!({
            "resources": {"ping": {"type": "fw:NotifyAction", "properties": {"value": "hello"}}},
            "outputs": {"holder": {"fn::invoke": {"function": "fw:openLease", "return": "holder"}}},
        }));
        let up = stack.up();
        stack.store().put("identified", "a", &json!({"id": "a", "key": "a"}));
        let package = format!("{:?} {:?}", stack.plugin_path().display(), tools::fixture("fw").display());
        let list = ["do", "--package", &package, "fw:index/identified:Identified", "list", "--all"];
        let worked = (up.status.success(), stack.pulumi(&list).status.success());
        (offered, worked, ["open", "invoke", "list"].map(|call| stack.store().calls(call).len()))
    });
    assert_eq!([ours, peers], [([true; 3], (true, true), [1; 3]), ([false; 3], (false, false), [0; 3])]);
}

#[test]
#[ignore = "needs TFBRIDGE_PEER"]
fn peer_stores_a_list_for_a_tuple_and_a_placeholder_for_no_id() {
    let stored = on_both(&["fw"], |stack| {
        stack.program(json!({"resources": {
            "dynamic": {"type": "fw:Dynamic", "properties": {"extra": [1, 2]}},
            "noId": {"type": "fw:NoId"},
        }}));
        stack.up().success();
        let delta = reveal(&stack.resource("dynamic").unwrap()["outputs"]["__pulumi_raw_state_delta"]);
        let kind = delta["obj"]["ps"]["extra"]["replace"]["raw"]["type"][0].clone();
        (kind, stack.resource("noId").unwrap()["id"] == "missing ID")
    });
    assert_eq!(stored, [(json!("tuple"), false), (json!("list"), true)]);
}

#[test]
#[ignore = "needs TFBRIDGE_PEER"]
fn peer_drops_the_mark_of_a_half_made_resource_when_it_refreshes() {
    let mut stack = Stack::with_plugin(Plugin::drop_in());
    stack.add_fixture("fw");
    stack.program(json!({"resources": {"half": {"type": "fw:Faulty"}}}));
    stack.store().set_faults("create-partial");
    stack.up().failure("failed half-way");
    stack.store().set_faults("");
    stack.preview().changed(&[("half", "replace")]);

    stack.switch_plugin(Plugin::peer());
    stack.refresh().success();
    stack.switch_plugin(Plugin::drop_in());
    assert!(!stack.preview().success().changes().contains(&("half", "replace")));
}

#[test]
#[ignore = "needs TFBRIDGE_PEER"]
fn peer_fails_on_a_tuple_a_version_setting_and_a_release_file_name() {
    let [raw, random] = [tools::fixture("raw"), tools::provider("random")];
    let [raw, random] = [raw.to_str().unwrap(), random.to_str().unwrap()];
    let cases: [(&[&str], &str); 3] = [
        (&[raw, "--include", "raw_shapes"], "Bridged provider panic"),
        (&[raw, "--include", "raw_faulty"], "version is a reserved provider input property name"),
        (&[random], "random_v3.9.0:index"),
    ];
    for (parameters, complaint) in cases {
        let [ours, peers] = on_both(&[], |stack| stack.get_schema(parameters));
        ours.success();
        peers.failure(complaint);
    }
}

#[test]
#[ignore = "needs TFBRIDGE_PEER"]
fn peer_takes_no_globs_and_gives_no_advice_on_deprecation() {
    let sdk = tools::fixture("sdk");
    let thing = |include: &str| {
        on_both(&[], |stack| {
            let mut schema = stack.get_schema(&[sdk.to_str().unwrap(), "--include", include]).json();
            schema["resources"]["sdk:index/thing:Thing"].take()
        })
    };
    assert_eq!(thing("sdk_th*").map(|found| found.is_object()), [true, false]);
    let [ours, peers] =
        thing("sdk_thing").map(|mut found| found["properties"]["oldLabel"]["deprecationMessage"].take());
    assert_eq!([ours, peers], ["Use label instead.", "Deprecated"]);
}
