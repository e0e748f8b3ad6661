//! SDKs from Pulumi's generators: each compiles, and deploys a program through the engine.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Run, Stack, is_secret, reveal, tools};
use crate::{modules, odd};

pub fn checkout(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// A project with the language's program, and the SDKs of `fw`, `odd` and `words` in folders of those names.
fn project(language: &str, generator: &str, flags: &[&str]) -> Stack {
    let stack = Stack::new();
    for file in
        fs_err::read_dir(checkout("testdata/sdk-programs").join(language)).unwrap().map(Result::unwrap)
    {
        stack.write(file.file_name(), fs_err::read(file.path()).unwrap());
    }
    // An SDK holds its provider's path, and with this one it is the same in each run.
    let fw = stack.add_package(&[&[tools::fixture("fw").to_str().unwrap()], flags].concat());
    for (name, schema) in [("fw", fw), ("odd", odd::schema()), ("words", modules::awkward_schema())] {
        let file = stack.write(stack.path("schema.json"), schema.to_string());
        // Only the Go SDK of a parameterized package comes with the folder of its module.
        let folder =
            &if generator == "go" && name != "fw" { format!("{name}/{name}") } else { name.to_owned() };
        stack.run(tools::program("pulumi-codegen"), &[generator, file.to_str().unwrap(), folder]).success();
    }
    stack
}

/// Checks what each of the programs must have done, and destroys it. Returns the stack's outputs.
#[track_caller]
pub fn check_and_destroy(stack: &Stack, up: Run) -> Value {
    let (printed, store) = (up.success().text(), stack.store());
    let pen = store.get("blocks", "main").unwrap();
    assert_eq!((&pen["label"], &pen["roof"]["code"]), (&json!("right"), &json!("hidden-code")));
    let thing = store.get("thing", "main").unwrap();
    assert_eq!((&thing["label"], &thing["password"]), (&json!("hidden-label"), &json!("result-main")));
    let configured = json!(store.calls("configure")).to_string();
    assert!(configured.contains(r#""team_name":"owls""#), "{configured}");

    let state = stack.state_text();
    for secret in ["hidden-code", "hidden-label", "result-main", "result-plain", "password-plain"] {
        assert!(!state.contains(secret) && !printed.contains(secret), "{secret} shows:\n{printed}\n{state}");
    }
    let stored = stack.resource("test-test").unwrap()["outputs"].take();
    assert!(is_secret(&stored["outputForm"]));
    let outputs = reveal(&stored);
    let seen = json!(["swingAngle", "outputForm", "region"].map(|name| &outputs[name]));
    assert_eq!(seen, json!([90, "result-main", "north"]));

    stack.destroy().changed(&[("north", "delete"), ("pen", "delete"), ("thing", "delete")]);
    assert!(store.keys("blocks").is_empty() && store.keys("thing").is_empty());
    outputs
}

#[test]
fn python() {
    let mut stack = project("python", "python", &[]);
    stack.program(json!({"runtime": "python"}));
    // What pip would install: an SDK asks for its own version when it is imported.
    for name in ["fw", "odd", "words"] {
        let metadata = format!("Metadata-Version: 2.1\nName: pulumi_{name}\nVersion: 0.0.0\n");
        stack.write(format!("{name}/pulumi_{name}-0.0.0.dist-info/METADATA"), metadata);
    }
    let path = std::env::join_paths(["fw", "odd", "words"].map(|name| stack.project().join(name))).unwrap();
    stack.envs([("PYTHONPATH", &path), ("MYPYPATH", &path)]);

    let python = tools::program("python");
    stack.run(&python, &["-W", "error::SyntaxWarning", "-m", "compileall", "-q", "fw", "odd"]).success();
    let load = "import pulumi_words as w; w.lambda_.Function, w.configsvc.Rule, w.s3.S3Object, w.kendra.Index; \
        [dir(getattr(w, name)) for name in dir(w)]";
    stack.run(&python, &["-c", load]).success();
    let show = "import pulumi_odd as odd; odd.yard.Shed; print(odd.Texts.note.__doc__)";
    assert!(stack.run(&python, &["-c", show]).success().mentions("Needs maxSize. */ ) \"\"\" ) '''"));
    let cache = format!("--cache-dir={}/mypy", env!("CARGO_TARGET_TMPDIR"));
    stack
        .run(tools::program("mypy"), &["--strict", "--follow-imports=silent", &cache, "__main__.py"])
        .success();
    let outputs = check_and_destroy(&stack, stack.up());
    assert_eq!([&outputs["plainForm"], &outputs["joined"]], ["result-plain password-plain", "a-b"]);
}

#[test]
fn typescript() {
    let stack = project("typescript", "nodejs", &[]);
    let node = tools::program("node");
    stack.link("node_modules", &tools::root().join("envs/typescript/node_modules"));
    stack.run(&node, &["node_modules/typescript/bin/tsc"]).success();
    let outputs = check_and_destroy(&stack, stack.run(&node, &["program.js"]));
    assert_eq!([&outputs["plainForm"], &outputs["joined"]], ["result-plain password-plain", "a-b"]);
}

/// Runs `go build` with each list of arguments. `sdk` is the folder of a parameterized package's SDK.
fn go_build(stack: &Stack, sdk: &str, builds: &[&[&str]]) {
    // One module for the program and the SDKs, with the dependencies that the tools have pinned.
    let pinned = fs_err::read_to_string(checkout("tools/pulumi/go.mod")).unwrap();
    let requirements = pinned.split_once('\n').unwrap().1;
    stack.write(
        "go.mod",
        format!("module github.com/pulumi/pulumi-terraform-provider/sdks/go\n{requirements}"),
    );
    stack.write("go.sum", fs_err::read(checkout("tools/pulumi/go.sum")).unwrap());
    fs_err::remove_file(stack.project().join(sdk).join("go.mod")).unwrap();
    // Go's cache goes by the folder's path too, so under constant paths it builds only what has changed.
    let folder = stack.link(format!("{}/go-project-{sdk}", env!("CARGO_TARGET_TMPDIR")), &stack.project());
    for words in builds {
        // With the caller's environment, which has Go's caches.
        let mut command = Command::new("go");
        command
            .arg("build")
            .args(*words)
            .env("GOFLAGS", "-buildvcs=false")
            .env("PWD", &folder)
            .current_dir(&folder);
        // Not through `Running`, whose patience a large SDK outlasts.
        let build = command.output().unwrap();
        let printed = String::from_utf8_lossy(&build.stderr);
        assert!(build.status.success() && !printed.contains("matched no packages"), "{printed}");
    }
}

#[test]
#[ignore = "slow"]
fn slow_the_go_sdk_of_aws_compiles() {
    let stack = Stack::new();
    stack.program(json!({"runtime": "go"}));
    let aws = tools::provider("aws");
    stack.tfbridge(&["schema", aws.to_str().unwrap(), "--modules", "--out", "schema.json"]).success();
    stack.run(tools::program("pulumi-codegen"), &["go", "schema.json", "aws"]).success();
    go_build(&stack, "aws", &[&["./aws/..."]]);
}

#[test]
fn go() {
    let mut stack = project("go", "go", &["--language", "go"]);
    let program = concat!(env!("CARGO_TARGET_TMPDIR"), "/go-program");
    go_build(
        &stack,
        "fw",
        &[&["./odd/...", "./words/...", "./fw/..."], &["-ldflags=-s -w", "-o", program, "."]],
    );
    let outputs = check_and_destroy(&stack, stack.run(program, &[]));
    assert_eq!(outputs["joined"], "a-b");
    assert!(outputs["plainForm"].as_str().unwrap().contains("consider using the output-versioned variant"));

    stack.env("TFBRIDGE_UNMARKED_RESULTS", "true");
    stack.run(program, &[]).success();
    assert_eq!(stack.outputs()["plainForm"], "result-plain password-plain");
}
