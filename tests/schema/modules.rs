//! `--modules`: its tokens, and stacks that move to them.

use pulumi_tfbridge::tfbridge::mapping::overrides::Overrides;
use serde_json::{Value, json};

use crate::support::{Stack, tools};
use crate::{invented, schema_of};

/// The package `words`, whose services and types have names that a language or an SDK has a use for.
pub fn awkward_schema() -> Value {
    let names = "config_rule default_vpc lambda_function s3_object types_thing index vpc system_error 3d_thing \
        resource_group kendra_index internal_list task_string iam_provider function_app";
    let inner = json!({"nesting_mode": "list", "block": {"attributes": {"side": {"type": "string", "optional": true}}}});
    let block = json!({"block": {"block_types": {"gate": inner}}});
    let types: Value = names.split(' ').map(|name| (format!("words_{name}"), block.clone())).collect();
    let provider = json!({"resource_schemas": types, "data_source_schemas": {"words_s3_object": block}});
    let overrides = Overrides { modules: true, ..Overrides::default() };
    invented::pulumi_schema(&invented::package("words", &provider, overrides), true)
}

#[test]
fn a_token_follows_from_its_name_alone_and_yields_to_a_manifests() {
    let (sandbox, tls) = (Stack::sandbox(), tools::provider("tls"));
    let schema = schema_of(&sandbox, "tls", &tls, &["--modules"]);
    let key = &schema["resources"]["tls:privatesvc/key:Key"];
    assert_eq!(key["aliases"], json!([{"type": "tls:index/privateKey:PrivateKey"}]));
    assert!(schema["functions"]["tls:certificate/getCertificate:getCertificate"].is_object());
    assert!(schema["types"]["tls:cert/RequestSubject:RequestSubject"].is_object());
    crate::bind(&sandbox, &schema);

    let tokens =
        |schema: &Value| invented::members(&schema["resources"]).map(|it| it.0.clone()).collect::<Vec<_>>();
    let one = schema_of(&sandbox, "tls", &tls, &["--modules", "--include", "tls_private_key"]);
    assert_eq!(tokens(&one), ["tls:privatesvc/key:Key"]);

    let manifest = "name = 'tls'\nversion = '1.0.0'\nmodules = true\ninclude = ['tls_private_key', 'tls_cert_request']\n\
        provider = [{ source = './bin/terraform-provider-tls' }]\nresource.tls_private_key.token = 'tls:index/key:Key'";
    sandbox.write("tfbridge.toml", manifest);
    let written = sandbox.tfbridge(&["schema", "tfbridge.toml"]).json();
    assert_eq!(tokens(&written), ["tls:index/key:Key", "tls:cert/request:Request"]);
}

#[test]
fn pinned_tokens_keep_their_aliases_and_flat_ones_are_warned_of() {
    let (sandbox, tls) = (Stack::sandbox(), tools::provider("tls"));
    let (tls, key) = (tls.to_str().unwrap(), "tls:privatesvc/key:Key");
    sandbox.tfbridge(&["init", tls, "--pin", "--modules", "-o", "pinned.toml"]).success();
    let pinned = sandbox.tfbridge(&["schema", "pinned.toml"]).success();
    assert!(!pinned.stderr.contains("despite `--modules`"));
    assert_eq!(
        pinned.json()["resources"][key]["aliases"],
        json!([{"type": "tls:index/privateKey:PrivateKey"}])
    );
    assert!(sandbox.tfbridge(&["explain", "pinned.toml", "tls.privatesvc.Key"]).success().mentions(key));

    sandbox.tfbridge(&["init", tls, "--pin", "-o", "flat.toml"]).success();
    assert!(
        sandbox
            .tfbridge(&["schema", "flat.toml", "--modules"])
            .success()
            .stderr
            .contains("despite `--modules`")
    );
}

/// `write` makes a program of things with these names, in the given module.
fn moves_with_nothing_replaced(mut stack: Stack, write: impl Fn(&mut Stack, &Value, &[&str], &str)) {
    let flat = stack.add_fixture("sdk");
    write(&mut stack, &flat, &["kept", "dropped"], "");
    stack.up().changed(&[("dropped", "create"), ("kept", "create")]);
    stack.store().clear_log();

    let moved = stack.add_provider("sdk", &tools::fixture("sdk"), &["--modules"]);
    write(&mut stack, &moved, &["kept"], "thing");
    stack.preview().changed(&[("dropped", "delete")]);
    stack.operate("up", &["--refresh"]).success();
    assert_eq!(stack.resource("kept").unwrap()["type"], "sdk:thing/thing:Thing");
    assert_eq!(["create", "update", "delete"].map(|call| stack.store().calls(call).len()), [0, 0, 1]);
    assert_eq!(stack.store().keys("thing"), ["kept"]);
}

#[test]
fn a_yaml_stack_moves_with_nothing_replaced() {
    moves_with_nothing_replaced(Stack::new(), |stack, _, names, module| {
        let token = format!("sdk:{}:Thing", if module.is_empty() { "index" } else { module });
        let resources = names.iter().map(|name| (*name, json!({"type": token, "properties": {"key": name}})));
        stack.program(json!({"resources": resources.collect::<Value>()}));
    });
}

#[test]
fn a_python_stack_moves_with_nothing_replaced() {
    moves_with_nothing_replaced(Stack::new(), |stack, schema, names, module| {
        let (file, folder) = (stack.write("../schema.json", schema.to_string()), format!("sdk_{module}"));
        stack.run(tools::program("pulumi-codegen"), &["python", file.to_str().unwrap(), &folder]).success();
        let metadata = "Metadata-Version: 2.1\nName: pulumi_sdk\nVersion: 0.0.0\n";
        stack.write(format!("{folder}/pulumi_sdk-0.0.0.dist-info/METADATA"), metadata);
        let path = stack.project().join(folder);
        stack.env("PYTHONPATH", path);
        stack.program(json!({"runtime": "python"}));
        let class = ["sdk", module, "Thing"].join(".").replace("..", ".");
        stack.write(
            "__main__.py",
            format!("import pulumi_sdk as sdk\nfor it in {names:?}:\n    {class}(it, key=it)\n"),
        );
    });
}

#[test]
fn a_forced_replacement_during_the_move_keeps_the_object() {
    let stack = Stack::new();
    let program = |token: &str| {
        stack.program(
            json!({"resources": {"pen": {"type": token, "properties": {"name": "pen", "label": "a"}}}}),
        );
    };
    let (world, binary) = ("world", tools::fixture("world"));
    stack.add_provider(world, &binary, &[]);
    program("world:index:Entry");
    stack.up().changed(&[("pen", "create")]);
    stack.add_provider(world, &binary, &["--modules"]);
    program("world:entry:Entry");
    stack.operate("up", &["--replace", "**::pen"]).success();
    assert_eq!([stack.store().calls("create").len(), stack.store().keys("entry").len()], [2, 1]);
}
