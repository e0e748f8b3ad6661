//! Released provider binaries, which make up other values on each run.

use serde_json::json;

use crate::case::Case;

#[test]
fn random() {
    let config = |length: u8| {
        json!({
            "random_pet.a": { "length": length },
            "random_password.b": { "length": 12, "keepers": { "pet": "is ${random_pet.a.id}" } },
            "random_integer.c": { "min": 1, "max": 1000 },
            "random_shuffle.d": { "input": ["x", "y", "z"] },
        })
    };
    Case::released("random")
        .apply(config(2), "a create, b create, c create, d create")
        .refresh()
        .apply(config(3), "a delete create, b delete create")
        .agrees();
}

#[test]
fn tls() {
    let config = |early: u8| {
        json!({
            "tls_private_key.a": { "algorithm": "ED25519" },
            "tls_self_signed_cert.b": {
                "private_key_pem": "${tls_private_key.a.private_key_pem}", "subject": { "common_name": "example.test" },
                "validity_period_hours": 48, "early_renewal_hours": early, "allowed_uses": ["server_auth"],
            },
        })
    };
    Case::released("tls").apply(config(1), "a create, b create").apply(config(2), "b update").agrees();
}

#[test]
fn local() {
    let file = |content: &str| json!({ "local_file.a": { "filename": "note.txt", "content": content } });
    Case::released("local")
        .apply(file("one"), "a create")
        .apply(file("two"), "a delete create")
        .meddle(|_, project| assert_eq!(fs_err::read_to_string(project.join("note.txt")).unwrap(), "two"))
        .meddle(|_, project| fs_err::remove_file(project.join("note.txt")).unwrap())
        .refresh()
        .again("a create")
        .agrees();
}

#[test]
fn time() {
    let config = |days: u8| json!({ "time_static.a": {}, "time_offset.b": { "base_rfc3339": "${time_static.a.rfc3339}", "offset_days": days } });
    Case::released("time").apply(config(1), "a create, b create").apply(config(2), "b update").agrees();
}

#[test]
fn null() {
    let config = |at: &str| json!({ "null_resource.a": { "triggers": { "at": at } }, "null_resource.b": { "depends_on": ["null_resource.a"] } });
    Case::released("null")
        .apply(config("one"), "a create, b create")
        .apply(config("two"), "a delete create")
        .agrees();
}

/// The first type is served by SDKv2 and the second by the framework. A plan asks no name server.
#[test]
fn dns_which_is_muxed_inside_itself() {
    let config = json!({
        "provider.dns": { "update": { "server": "127.0.0.1" } },
        "dns_a_record_set.a": { "zone": "example.test.", "name": "www", "addresses": ["192.0.2.2", "192.0.2.1"] },
        "dns_mx_record_set.b": { "zone": "example.test.", "mx": [{ "preference": 10, "exchange": "mail.example.test." }] },
    });
    Case::released("dns").plan(config, "a create, b create").agrees();
}
