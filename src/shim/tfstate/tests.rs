use serde_json::json;

use super::*;

fn sample() -> Json {
    let key = json!({ "type": "index", "value": { "value": "a.b", "type": "string" } });
    json!({
        "version": 4, "terraform_version": "1.0.0", "serial": 7, "lineage": "l",
        "outputs": { "pin": { "value": 1, "type": "number", "sensitive": true } },
        "resources": [{
            "module": "module.net[\"ü\"]", "mode": "managed", "type": "zoo_pen", "name": "main",
            "provider": "provider[\"example.test/a/zoo\"].west",
            "instances": [
                {
                    "index_key": 0, "status": "tainted", "schema_version": 2,
                    "attributes": { "chip": 9_007_199_254_740_993_u64 },
                    "sensitive_attributes": [[{ "type": "get_attr", "value": "notes" }, key]],
                    "identity_schema_version": 1, "identity": { "key": "k" }, "private": "/w==",
                    "dependencies": ["zoo_gate.a"], "create_before_destroy": true,
                },
                {
                    "index_key": 0, "deposed": "00c0ffee", "schema_version": 2, "attributes": {},
                    "sensitive_attributes": [], "identity_schema_version": 0,
                },
            ],
        }],
    })
}

fn reprinted(bytes: &[u8]) -> Json {
    serde_json::from_str(&State::parse(bytes).unwrap().print()).unwrap()
}

#[test]
fn a_file_prints_as_it_parses_however_a_shell_saved_it() {
    let text = format!("{:#}\n", sample());
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let wide = |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    for saved in [text.as_bytes(), windows.as_bytes(), &wide(u16::to_le_bytes), &wide(u16::to_be_bytes)] {
        assert_eq!(reprinted(saved), sample());
    }
}

#[test]
fn each_refusal_names_its_cause_and_no_value() {
    let edited = |pointer: &str, value: Json| {
        let mut file = sample();
        *file.pointer_mut(pointer).unwrap() = value;
        file.to_string()
    };
    for (file, cause) in [
        (" \r\n".to_owned(), "is empty"),
        ("PK\x03\x04".into(), "saved plan"),
        ("{\0}\0".into(), "byte order mark"),
        (r#"{"version": 4, "resources": ["#.into(), "invalid JSON"),
        (
            r#"{"serial": 1, "encrypted_data": "x", "encryption_version": "v0"}"#.into(),
            "encrypted by OpenTofu",
        ),
        (r#"{"format_version": "1.0", "values": {}}"#.into(), "terraform show -json"),
        (r#"{"version": 3, "backend": {}}"#.into(), "which backend"),
        (r#"{"version": 3, "modules": []}"#.into(), "Terraform 0.11"),
        (r#"{"version": 5}"#.into(), "version 5"),
        ("[]".into(), "no version"),
        (edited("/resources/0/provider", "provider.zoo".into()), "Terraform 0.12"),
        (edited("/resources/0/instances/1/deposed", Json::Null), "main[0] twice"),
        (edited("/resources/0/instances/0/private", "hunter2!".into()), "not base64"),
        (edited("/outputs/pin", "hunter2".into()), "is damaged"),
    ] {
        let message = State::parse(file.as_bytes()).err().unwrap().to_string();
        assert!(message.contains(cause) && !message.contains("hunter2"), "{message}");
    }
}
