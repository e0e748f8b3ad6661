//! Ephemeral resources, which are functions whose results last as long as the run.

use serde_json::json;

use crate::program::Program;
use crate::support::{is_secret, reveal};
use crate::{assert_has, assert_lacks};

#[test]
fn a_lease_is_renewed_while_the_run_lasts_and_closed_also_after_ctrl_c() {
    let mut program = Program::new(&["fw"]);
    let store = program.store();
    program.invoke("lease", "fw:openLease", json!({"renewAfterMs": 50}));
    program.add("login", "fw:Login", json!({"pin": "${lease.token}"}));
    let run = program.up().success();
    assert_eq!(store.get("login", "login").unwrap()["pin"], "lease-token-main");
    assert_lacks(&(run.text() + &program.export().to_string()), "lease-token");
    assert_eq!((store.calls("open").len(), store.calls("close").len()), (1, 1));

    store.clear_log();
    let mut up = program.add("slow", "fw:Faulty", json!({"fault": "create-slow"})).spawn("up", &[]);
    let renewed_twice = || store.calls("renew").iter().any(|call| call["renewals"] == 2);
    up.wait_for("renewals", || renewed_twice() && !store.calls("waiting").is_empty());
    assert!(store.calls("close").is_empty());
    up.interrupt();
    up.wait().failure("interrupted");
    assert_eq!(store.calls("close").len(), 1);
}

#[test]
fn released_ephemeral_resources_feed_write_only_attributes_and_settings() {
    let mut program = Program::new(&["sdk"]);
    program.add_released("random");
    program.add_released("tls");
    let provider = json!({"type": "pulumi:providers:sdk", "properties": {"token": "${password.result}"}});
    program
        .invoke("password", "random:openPassword", json!({"length": 20, "special": false}))
        .invoke("key", "tls:openPrivateKey", json!({"algorithm": "ED25519"}))
        .declare("resources", "configured", provider)
        .add("login", "sdk:Login", json!({"pin": "${key.privateKeyPem}"}))
        .options("login", json!({"provider": "${configured}"}));
    program.up().success();
    assert_has(program.store().get("login", "login").unwrap()["pin"].as_str().unwrap(), "PRIVATE KEY");
    assert_lacks(&program.export().to_string(), "PRIVATE KEY");

    // The engine stores a provider's settings, so there the value is encrypted, and new in each run.
    let stored = &program.resource("configured").unwrap()["inputs"]["token"];
    assert!(is_secret(stored));
    assert_eq!(reveal(stored), program.store().calls("configure")[0]["received"]["token"]);
    program.up().changed(&[("configured", "update")]);
}
