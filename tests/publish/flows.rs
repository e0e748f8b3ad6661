//! A project's life in Python and TypeScript: add, up, refresh, import and destroy.

use serde_json::json;

use crate::support::{Plugin, Stack, tools};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// `program` makes the thing `pen`, with a secret password, and exports its serial.
fn life_of(stack: &Stack, file: &str, program: &str) {
    stack.install(&Plugin::bridge(), VERSION);
    stack.link("bin/terraform-provider-fw", &tools::fixture("fw"));
    let added = stack
        .pulumi(&["package", "add", &format!("tfbridge@{VERSION}"), "./bin/terraform-provider-fw"])
        .success();
    assert!(!added.mentions("does not compile"), "{}", added.text());

    stack.write(file, program);
    let (preview, up) = stack.preview_and_up(&[]);
    let printed = preview.changed(&[("pen", "create")]).text() + &up.changed(&[("pen", "create")]).text();
    assert!(!printed.contains("hidden-word") && !stack.state_text().contains("hidden-word"), "{printed}");
    let store = stack.store();
    assert_eq!(store.get("thing", "main").unwrap()["password"], "hidden-word");
    assert_eq!(stack.outputs()["serial"], "serial-main");

    store.drift("thing", "main", "label", json!("bats"));
    stack.refresh().changed(&[("pen", "update")]);

    store.put(
        "thing",
        "stray",
        &json!({"key": "stray", "label": "it's found", "depth": 7, "items": ["a", "b"]}),
    );
    let code = stack.path("imported");
    let words =
        ["fw:index/thing:Thing", "found", "stray", "--protect=false", "--out", code.to_str().unwrap()];
    stack.operate("import", &words).changed(&[("found", "import")]);
    let code = fs_err::read_to_string(code).unwrap();
    let body: Vec<&str> = code.lines().filter(|line| !line.starts_with("import ")).collect();
    stack.write(file, format!("{program}\n{}\n", body.join("\n")));
    // The generated code leaves its object alone, and the drift is undone.
    assert_eq!(stack.up().changed(&[("pen", "update")]).diff("pen"), [("label", "update")], "{code}");
    assert_eq!(store.get("thing", "main").unwrap()["label"], "owls");

    stack.destroy().changed(&[("found", "delete"), ("pen", "delete")]);
    assert!(store.keys("thing").is_empty());
}

#[test]
fn python() {
    let program = r#"import pulumi
import pulumi_fw as fw

pen = fw.Thing("pen", label="owls", password="hidden-word")
pulumi.export("serial", pen.serial)
"#;
    life_of(&Stack::new().python(), "__main__.py", program);
}

#[test]
fn typescript() {
    let program = r#"import * as fw from "@pulumi/fw";

const pen = new fw.Thing("pen", { label: "owls", password: "hidden-word" });
export const serial = pen.serial;
"#;
    life_of(&Stack::new().typescript(), "index.ts", program);
}

#[test]
fn each_host_turns_pcl_into_a_program_and_a_schema_into_an_sdk() {
    let mut stack = Stack::new();
    stack.offline_packages();
    let schema = stack.add_fixture("sdk");
    stack.write(stack.path("schema.json"), schema.to_string());
    let package = format!(
        "package \"sdk\" {{\nbaseProviderName = \"tfbridge\"\nbaseProviderVersion = {VERSION:?}\n\
         parameterization {{\nname = \"sdk\"\nversion = \"0.0.0\"\nvalue = {}\n}}\n}}\n",
        schema["parameterization"]["parameter"]
    );
    let convert = |language: &str, body: &str| {
        stack.write(
            "main.pp",
            format!("{package}resource \"pen\" \"sdk:index/thing:Thing\" {{\n{body}\n}}\n"),
        );
        let out = format!("../{language}");
        stack.pulumi(&[
            "convert",
            "--from",
            "pcl",
            "--strict",
            "--generate-only",
            "--language",
            language,
            "--out",
            &out,
        ])
    };
    for (language, program, call, sdk_file) in [
        ("python", "__main__.py", "sdk.Thing(\"pen\"", "pulumi_sdk/thing.py"),
        ("nodejs", "index.ts", "new sdk.Thing(\"pen\"", "thing.ts"),
        ("go", "main.go", "sdk.NewThing(ctx, \"pen\"", "sdk/thing.go"),
    ] {
        convert(language, "label = \"owls\"").success();
        let code = fs_err::read_to_string(stack.path(language).join(program)).unwrap();
        assert!(code.contains(call), "{code}");
        stack
            .pulumi(&["package", "gen-sdk", "../schema.json", "--language", language, "--out", "../sdk"])
            .success();
        assert!(stack.path("sdk").join(language).join(sdk_file).exists(), "{language}");
    }
    convert("python", "lable = \"owls\"").failure("lable");
}
