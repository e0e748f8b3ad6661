//! A provider's pages in its schema: `--docs`, `tfbridge docs` and `explain`, with Pulumi's generators.
#![allow(clippy::unwrap_used, reason = "a failed set-up should fail the test")]

mod compilers;
mod strings;
#[path = "../support/mod.rs"]
mod support;
mod upstream;

use std::path::Path;

use base64::Engine;
use serde_json::{Value, json};
use support::{Sandbox, Stack, tools};

const SDK: &str = "./bin/terraform-provider-sdk";
const BLOCKS: &str = "/resources/sdk:index~1blocks:Blocks/description";

/// The provider in `bin`, and its pages in `docs`.
fn furnish(sandbox: &Sandbox) {
    sandbox.link(SDK, &tools::fixture("sdk"));
    let pages = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/pages");
    for file in walkdir::WalkDir::new(pages.join("docs"))
        .into_iter()
        .map(Result::unwrap)
        .filter(|it| it.path().is_file())
    {
        sandbox.write(file.path().strip_prefix(&pages).unwrap(), fs_err::read(file.path()).unwrap());
    }
}

fn furnished() -> Sandbox {
    let sandbox = Sandbox::new();
    furnish(&sandbox);
    sandbox
}

fn text<'s>(schema: &'s Value, pointer: &str) -> &'s str {
    schema.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

#[test]
fn pages_give_texts_at_every_depth_and_an_import_section() {
    let schema = furnished().tfbridge(&["schema", SDK, "--docs", ".", "--examples", "none"]).json();
    let property = |ty: &str, name: &str| {
        text(&schema, &format!("/types/sdk:index~1{ty}:{ty}/properties/{name}/description"))
    };
    assert_eq!(property("BlocksRoof", "material"), "What keeps the rain out.");
    assert_eq!(property("BlocksFloor", "material"), "What the animals walk on.");
    assert_eq!(property("BlocksGate", "side"), "Where it is. It opens by `swingAngle`.");
    assert_eq!(property("BlocksGateLatch", "keys"), "Who can open it.");
    assert_eq!(property("ProviderRetry", "count"), "How often.");
    assert_eq!(property("getSecretLogin", "user"), "Whose it is.");
    let input = |name: &str| {
        text(&schema, &BLOCKS.replace("description", &format!("inputProperties/{name}/description")))
    };
    assert_eq!(input("label"), "What the sign says. Can be one of `plain`, `swing_angle`.");
    assert_eq!([input("floor"), input("gates")], ["The ground.", "The ways in, such as"]);
    insta::assert_snapshot!(text(&schema, BLOCKS));
}

#[test]
fn examples_compile_against_the_sdks_whatever_their_text() {
    let mut sandbox = furnished();
    let schema = sandbox.tfbridge(&["schema", SDK, "--docs", "docs"]).json();
    assert!(!compilers::descriptions(&schema).into_iter().any(upstream::has_terraform));
    for verdict in [compilers::tsc(&sandbox, &schema), compilers::mypy(&mut sandbox, &schema)] {
        assert_eq!((verdict.programs, verdict.refused), (4, [].into()));
    }
    let wrong =
        schema.to_string().replace("material: ", "matter: ").replace("material\\\": ", "matter\\\": ");
    let (wrong, mut other) = (serde_json::from_str(&wrong).unwrap(), Sandbox::new());
    assert_eq!(
        [compilers::tsc(&other, &wrong).refused.len(), compilers::mypy(&mut other, &wrong).refused.len()],
        [2, 2]
    );

    let python = tools::program("python");
    sandbox.run(&python, &["-W", "error::SyntaxWarning", "-m", "compileall", "-q", "python"]).success();
    // An SDK has its own language alone.
    let module = fs_err::read_to_string(sandbox.project().join("python/pulumi_sdk/blocks.py")).unwrap();
    assert!(
        module.contains("import pulumi_sdk as sdk")
            && module.contains("$ pulumi import sdk:index/blocks:Blocks")
    );
    assert!(!module.contains("{{%") && !module.contains("new sdk.Blocks"), "{module}");
}

#[test]
fn an_example_deploys_and_its_import_command_works_and_no_run_needs_the_pages() {
    let stack = Stack::new();
    furnish(&stack);
    let added = stack.get_schema(&[SDK, "--upstreamRepoPath", ".", "--examples=yaml", "--fullDocs"]);
    assert!(
        added.mentions("blocks.html.markdown:88: the example does not fit the schema"),
        "{}",
        added.stderr
    );
    assert!(added.mentions("Documented: summaries") && !added.mentions("--fullDocs"));
    let schema = added.json();
    assert_eq!(schema["parameterization"], stack.get_schema(&[SDK]).json()["parameterization"]);
    stack.declare_package(&schema);
    fs_err::remove_dir_all(stack.project().join("docs")).unwrap();

    let programs = compilers::programs(&schema, "yaml");
    let hostile = programs.iter().find(|program| program.contains("who")).unwrap();
    stack.write("Pulumi.yaml", format!("name: test\nruntime: yaml\n{hostile}"));
    stack.config("who", &json!("me"));
    stack.up().changed(&[("defaultThing", "create")]);
    let thing = stack.store().get("thing", "main").unwrap();
    assert_eq!(thing["label"], "*/ \"\"\" ''' \\ `${x}`");
    assert_eq!(thing["notes"], json!({"a \"b\"": "```\n{y} me\n", "path": "C:\\new\\me \"{x}\" %s"}));

    stack.write(stack.path("store/blocks/main.json"), r#"{"label": "found"}"#);
    let command =
        text(&schema, BLOCKS).lines().find_map(|line| line.strip_prefix("$ pulumi import ")).unwrap();
    let [token, name, id] = command.split(' ').collect::<Vec<_>>()[..] else { panic!("{command}") };
    stack.import(token, name, id).success();
    assert_eq!(stack.resource("example").unwrap()["inputs"]["label"], "found");
}

#[test]
fn the_report_counts_and_names_the_line_of_each_wrong_example() {
    let sandbox = furnished();
    sandbox.write("docs/resources/tank.md", "```hcl\nresource \"sdk_tank\" \"a\" {\n  count = 2\n}\n```\n```hcl\nresource \"sdk_tank\" \"a\" {\n```");
    let words = [
        "docs",
        SDK,
        "--docs",
        ".",
        "--examples",
        "YAML,python",
        "--include",
        "sdk_blocks,sdk_t*,sdk_secret",
    ];
    insta::assert_snapshot!(sandbox.tfbridge(&words).success().stdout);
    let report = sandbox.tfbridge(&[&words[..], &["--json"]].concat()).json();
    assert_eq!(report["examples"], json!({"count": 4, "of": 7}));
    assert_eq!(
        (&report["findings"][0]["line"], &report["findings"][0]["loss"]),
        (&json!(88), &json!("unfit"))
    );
}

#[test]
fn explain_shows_the_text_and_an_example() {
    let sandbox = furnished();
    insta::assert_snapshot!(
        sandbox.tfbridge(&["explain", SDK, "sdk_secret", "--docs", "."]).success().stdout
    );
    let run =
        sandbox.tfbridge(&["explain", SDK, "sdk_blocks", "--docs", ".", "--examples", "python"]).success();
    assert!(
        run.mentions("example_blocks = sdk.Blocks(") && run.mentions("gates.latch.keys: Who can open it.")
    );
    assert!(run.mentions("$ pulumi import sdk:index/blocks:Blocks example main"));
}

#[test]
fn a_page_as_people_save_it_reads_the_same_and_a_bad_one_costs_only_itself() {
    let sandbox = furnished();
    let schema = |folder: &str| sandbox.tfbridge(&["schema", SDK, "--docs", folder, "--examples=yaml"]);
    let (clean, page) = (
        schema(".").json(),
        fs_err::read_to_string(sandbox.project().join("docs/resources/blocks.html.markdown")).unwrap(),
    );
    let saved = format!("\u{feff}{}", page.replace('\n', "\r\n"));
    sandbox.write("one/Website/Docs/R/Blocks.HTML.md", &saved);
    sandbox.write(
        "two/resources/sdk_blocks.markdown",
        saved.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    sandbox.write("two/resources/thing.md", b"# sdk_thing\n\nCaf\xe9");
    sandbox.write("two/resources/tank.md", "a\n".repeat(1 << 21));
    sandbox.write("two/resources/cage.md", ">".repeat(10_000));
    sandbox.write("two/resources/login.md/inside", "");
    assert_eq!(text(&schema("one").json(), BLOCKS), text(&clean, BLOCKS));
    let run = schema("two");
    for warning in [
        "thing.md: the page is left out: it is not text in UTF-8",
        "past the limit of 2 MiB",
        "nested more than",
        "not a file",
    ] {
        assert!(run.mentions(warning), "{}", run.stderr);
    }
    assert_eq!(text(&run.json(), BLOCKS), text(&clean, BLOCKS));
}

#[test]
fn one_page_serves_the_types_that_have_none() {
    let sandbox = furnished();
    let example = |kind: &str| format!("```hcl\nresource \"sdk_{kind}\" \"a\" {{\n}}\n```\n");
    let imports = "## Import\n```\nterraform import sdk_tank.a 1\nterraform import sdk_tagged.a 2\n```";
    sandbox.write(
        "docs/resources/ta.md",
        format!("# Two\n\nBoth.\n\n{}{}{imports}", example("tank"), example("tagged")),
    );
    let schema = sandbox.tfbridge(&["schema", SDK, "--docs", ".", "--examples=yaml"]).json();
    let tank = text(&schema, "/resources/sdk:index~1tank:Tank/description");
    assert!(
        tank.starts_with("Both.") && tank.contains("type: sdk:Tank") && tank.contains("Tank a 1"),
        "{tank}"
    );
    assert!(!tank.contains("Tagged"), "{tank}");
}

#[test]
fn a_manifest_names_its_pages_and_stores_nothing_of_them() {
    let sandbox = furnished();
    let init = ["init", SDK, "--docs", "docs", "--examples", "yaml", "--out", "package/zoo.toml"];
    sandbox.tfbridge(&init).success();
    let written = fs_err::read_to_string(sandbox.project().join("package/zoo.toml")).unwrap();
    let rules = "[resource.sdk_blocks]\ntoken = \"sdk:yard/pen:Pen\"\nfields.gate.name = \"doors\"\nfields.roof.description = \"Roof\"";
    sandbox.write("package/zoo.toml", format!("{written}\n{rules}"));
    let schema = sandbox.tfbridge(&["schema", "package/zoo.toml"]).json();
    let pen = text(&schema, "/resources/sdk:yard~1pen:Pen/description");
    for part in ["A `doors` without", "type: sdk:yard:Pen", "doors:\n", "pulumi import sdk:yard/pen:Pen"] {
        assert!(pen.contains(part), "{pen}");
    }
    assert!(!pen.contains("```python"));
    assert_eq!(text(&schema, "/resources/sdk:yard~1pen:Pen/properties/roof/description"), "Roof");
    sandbox.tfbridge(&["package", "package/zoo.toml", "--out", "dist"]).success();
    let released: Value =
        serde_json::from_slice(&fs_err::read(sandbox.project().join("dist/schema.json")).unwrap()).unwrap();
    assert_eq!(text(&released, "/resources/sdk:yard~1pen:Pen/description"), pen);
    let stored = base64::engine::general_purpose::STANDARD
        .decode(text(&schema, "/parameterization/parameter"))
        .unwrap();
    let stored = String::from_utf8(stored).unwrap();
    assert!(stored.contains("doors") && !stored.contains("docs") && !stored.contains("examples"), "{stored}");
}

#[test]
fn no_option_is_silently_ignored() {
    let mut sandbox = furnished();
    let schema = |sandbox: &Sandbox, words: &[&str]| sandbox.tfbridge(&[&["schema", SDK], words].concat());
    schema(&sandbox, &["--docs", "nowhere"]).failure("give a provider's repository");
    schema(&sandbox, &["--docs", "bin"]).failure("bin has no pages");
    schema(&sandbox, &["--docs", ".", "--examples", "cobol"]).failure("python, typescript");
    sandbox.tfbridge(&["schema-diff", SDK, SDK, "--docs", "."]).failure("leave out --docs");
    for (option, warning) in [
        ("--fullDocs", "give it with --docs"),
        ("--indexDocOutDir=x", "writes nothing"),
        ("--examples=go", "no examples without"),
    ] {
        assert!(schema(&sandbox, &[option]).success().mentions(warning), "{option}");
    }
    sandbox.write("other/r/bucket.md", "# other_bucket");
    assert!(schema(&sandbox, &["--docs", "other"]).success().mentions("another provider's docs?"));

    sandbox.link("hosts/pulumi-language-yaml", &tools::program("pulumi-language-yaml"));
    sandbox.link("hosts/pulumi-language-go", Path::new("/bin/false"));
    sandbox.env("PATH", sandbox.project().join("hosts"));
    schema(&sandbox, &["--docs", ".", "--examples", "python"]).failure("need pulumi-language-python");
    let run = schema(&sandbox, &["--docs", "."]);
    assert!(
        run.mentions("No examples in python, typescript, csharp, java")
            && run.mentions("pulumi-language-go does not start")
    );
    assert_eq!(compilers::programs(&run.json(), "yaml").len(), 4);
}

#[test]
fn a_call_of_the_providers_own_function_is_an_example_too() {
    let mut sandbox = Sandbox::new();
    let example = "```hcl\noutput \"hours\" {\nvalue = provider::time::duration_parse(\"90m\").hours\n}\n```";
    sandbox.write("docs/functions/duration_parse.md", example);
    let schema =
        sandbox.tfbridge(&["schema", "hashicorp/time", "--docs", ".", "--examples=typescript,python"]).json();
    for verdict in [compilers::tsc(&sandbox, &schema), compilers::mypy(&mut sandbox, &schema)] {
        assert_eq!((verdict.programs, verdict.refused), (1, [].into()));
    }
}
