//! The unmodified pulumi-random and pulumi-tls SDKs, on plugins that are made of the examples' manifests.

use serde_json::{Value, json};

use crate::support::{Stack, is_secret, reveal, tools};
use crate::{find, install_packaged, store_as_static_bridge};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The SDK is built on a later tls provider than the example's, which added these.
const NOT_UPSTREAM_YET: [&str; 6] = [
    "CertRequest.privateKeyPemWo",
    "CertRequest.privateKeyPemWoVersion",
    "LocallySignedCert.caPrivateKeyPemWo",
    "LocallySignedCert.caPrivateKeyPemWoVersion",
    "SelfSignedCert.privateKeyPemWo",
    "SelfSignedCert.privateKeyPemWoVersion",
];

fn manifest(name: &str) -> String {
    format!("{ROOT}/examples/{name}/tfbridge.toml")
}

/// By token, the properties of each resource and function result, with their types.
fn surface(stack: &Stack) -> serde_json::Map<String, Value> {
    let run = stack.run(tools::program("python"), &[&format!("{ROOT}/tests/manifest/surface.py")]);
    serde_json::from_value(run.json()).unwrap()
}

/// The paths at which a type of the schema is not what the SDK has.
fn departures(schema: &Value, ours: &Value, theirs: &Value, path: &str) -> Vec<String> {
    let ours = ours["$ref"].as_str().map_or(ours, |to| &schema["types"][to.trim_start_matches("#/types/")]);
    match theirs {
        Value::Object(members) => members
            .iter()
            .flat_map(|(name, ty)| {
                departures(schema, &ours["properties"][name], ty, &format!("{path}.{name}"))
            })
            .collect(),
        Value::Array(item) => departures(schema, &ours["items"], &item[0], path),
        scalar if ours["type"] == *scalar => Vec::new(),
        _ => vec![path.to_owned()],
    }
}

#[test]
fn the_schemas_have_the_tokens_properties_and_types_of_the_sdks() {
    let stack = Stack::new();
    let schemas = ["random", "tls"].map(|name| stack.tfbridge(&["schema", &manifest(name)]).json());
    let mut found = Vec::new();
    for (token, theirs) in &surface(&stack) {
        let schema = &schemas[usize::from(token.starts_with("tls:"))];
        let ours = schema["resources"].get(token).unwrap_or(&schema["functions"][token]["outputs"]);
        found.extend(departures(schema, ours, theirs, token.rsplit(':').next().unwrap()));
    }
    found.sort();
    assert_eq!(found, NOT_UPSTREAM_YET);
}

#[test]
fn programs_for_the_official_sdks_run_unchanged() {
    let mut stack = Stack::new();
    stack.env("PULUMI_PYTHON_CMD", tools::program("python"));
    install_packaged(&stack, "random", "4.21.4", &[&manifest("random")], false);
    install_packaged(&stack, "tls", "5.6.2", &[&manifest("tls")], true);
    stack.program(json!({"runtime": "python"}));
    let run = |files: &[&str]| {
        let lines: Vec<_> =
            files.iter().map(|file| format!("runpy.run_path({:?})", format!("{ROOT}/{file}"))).collect();
        stack.write("__main__.py", format!("import runpy\n{}\n", lines.join("\n")));
    };
    let examples = ["examples/random/values.py", "examples/tls/certificates.py"];
    run(&examples);

    assert_eq!(stack.preview().success().changes().len(), 16);
    stack.up().success();
    let resources = stack.resources();
    for token in surface(&stack).keys().filter(|token| !token.contains(":get")) {
        assert!(resources.iter().any(|resource| resource["type"] == *token), "no example has {token}");
    }
    let stored = &find(&resources, "test-test")["outputs"];
    let outputs = reveal(stored);
    assert_eq!(outputs["pet"].as_str().unwrap().split('_').count(), 3);
    assert!(outputs["server"].as_str().unwrap().starts_with("web-"));
    // The SDK has made an int of it, with no ".0".
    assert_eq!(outputs["address"].as_str().unwrap().len(), "localhost:8000".len());
    assert_eq!(outputs["zones"].as_array().unwrap().len(), 2);
    assert_eq!(outputs["issuer"], "CN=Example CA,STREET=1 Main St");
    assert_eq!(
        (&outputs["subject"], &outputs["requested"]),
        (&json!("CN=example.test"), &json!("example.test"))
    );
    assert!(
        outputs["fingerprints"][0].is_string() && outputs["fingerprints"][0] == outputs["fingerprints"][1]
    );
    assert!(is_secret(&stored["password"]) && is_secret(&stored["salt"]));
    for secret in [outputs["salt"].as_str().unwrap(), "PRIVATE KEY"] {
        assert!(!stack.state_text().contains(secret));
    }
    stack.preview().unchanged();

    store_as_static_bridge(&stack, |_| {});
    run(&[examples[0], examples[1], "tests/manifest/imports.py"]);
    let imported = ["bytes", "id", "integer", "password", "string", "uuid", "uuid4", "uuid7"];
    let names = imported.map(|name| format!("old-{name}"));
    stack.up().changed(&names.each_ref().map(|name| (name.as_str(), "import")));
    let after = stack.outputs();
    assert_eq!(after["imported"], json!(["00010203", "a7ef6152", 15, "Correct-Horse-9", "abcdef"]));
    assert_eq!(after["password"], outputs["password"]);
    stack.refresh().unchanged();
    stack.preview().unchanged();

    stack.destroy().success();
    assert_eq!(stack.resources(), Vec::<Value>::new());
}
