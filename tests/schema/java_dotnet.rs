//! Java and C#, through Pulumi's own hosts. These tests are slow, and need `scripts/tools.py java-dotnet`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::binder::{LARGE, SMALL};
use crate::sdks::{check_and_destroy, checkout};
use crate::support::{Plugin, Run, Sandbox, Stack, WebServer, tools};
use crate::{any_provider, modules, odd};

fn stack() -> Stack {
    let mut stack = Stack::new();
    let java = which::which("javac").expect("install a JDK").parent().unwrap().to_owned();
    let path = [tools::root().join("bin"), tools::installed("envs/java-dotnet-hosts"), java, "/bin".into()];
    stack.env("PATH", std::env::join_paths(path).unwrap());
    stack.envs([("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1"), ("DOTNET_CLI_TELEMETRY_OPTOUT", "1")]);
    stack.env("LC_ALL", "C.UTF-8");
    stack
}

fn files_below(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let all =
        walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let files: Vec<_> = all.filter(|file| file.extension().is_some_and(|end| end == extension)).collect();
    assert!(!files.is_empty(), "{} has no .{extension} file", folder.display());
    files
}

/// Both compilers take their arguments from a file, of which there are too many for a command line.
fn argument_file(sandbox: &Sandbox, prefix: &str, files: &[PathBuf]) -> String {
    let lines: Vec<_> = files.iter().map(|file| format!("{prefix}\"{}\"", file.display())).collect();
    format!(
        "@{}",
        sandbox.write(sandbox.path(format!("arguments{}", prefix.len())), lines.join("\n")).display()
    )
}

fn javac(sandbox: &Sandbox, sources: &Path) -> Run {
    let libraries = tools::installed("envs/java-libraries").join("*");
    let files = argument_file(sandbox, "", &files_below(sources, "java"));
    let flags = ["-J-Xmx6g", "-nowarn", "-proc:none", "-encoding", "UTF-8", "-d", "../classes", "-cp"];
    sandbox.run("javac", &[&flags[..], &[libraries.to_str().unwrap(), &files]].concat())
}

/// Runs a program of the .NET SDK by itself, since the `dotnet` commands would download packages.
fn dotnet(sandbox: &Sandbox, program: &str, arguments: &[&str]) -> Run {
    let root = tools::installed("envs/dotnet-sdk/lib/dotnet");
    let sdk = fs_err::read_dir(root.join("sdk")).unwrap().next().unwrap().unwrap().path();
    sandbox.run(root.join("dotnet"), &[&[sdk.join(program).to_str().unwrap()], arguments].concat())
}

fn csc(sandbox: &Sandbox, sources: &Path) -> Run {
    let mut libraries =
        files_below(&tools::installed("envs/dotnet-sdk/lib/dotnet/packs/Microsoft.NETCore.App.Ref"), "dll");
    libraries.retain(|file| !file.iter().any(|part| part == "analyzers"));
    let compile = |libraries: &[PathBuf], files: &[PathBuf], out: &str| {
        let (libraries, files) =
            (argument_file(sandbox, "-r:", libraries), argument_file(sandbox, "", files));
        let flags = ["-nologo", "-warn:0", "-nullable:enable", "-target:library", out, &libraries, &files];
        dotnet(sandbox, "Roslyn/bincore/csc.dll", &flags)
    };
    // An assembly of its own, as the real one is: only so can `Pulumi.Archive` be a class there and a namespace here.
    compile(&libraries, &[checkout("testdata/sdk-programs/csharp/Declarations.cs")], "-out:../Pulumi.dll")
        .success();
    libraries.push(sandbox.path("Pulumi.dll"));
    compile(&libraries, &files_below(sources, "cs"), "-out:../sdk.dll")
}

/// Gives the SDK's folder. The C# generator downloads a logo.
fn generate(stack: &Stack, mut schema: Value, language: &str) -> PathBuf {
    let web = WebServer::start(&stack.project());
    schema["logoUrl"] = web.url.clone().into();
    stack.write(stack.path("schema.json"), schema.to_string());
    stack
        .pulumi(&["package", "gen-sdk", "../schema.json", "--language", language, "--out", "../sdk"])
        .success();
    stack.path("sdk").join(language)
}

/// With the cure of each warning, as a user would apply it. `TFBRIDGE_PROVIDERS` may name other providers.
#[expect(clippy::print_stdout, reason = "the run is long")]
fn every_sdk_compiles(language: &str, compile: fn(&Sandbox, &Path) -> Run) {
    let all = format!("odd words sdk fw raw {SMALL} {LARGE}");
    let names = std::env::var("TFBRIDGE_PROVIDERS").unwrap_or(all);
    let mut failures = Vec::new();
    for name in names.split([' ', ',']) {
        let (stack, mut cures) = (stack(), Vec::new());
        let schema = if name == "odd" {
            odd::schema()
        } else if name == "words" {
            modules::awkward_schema()
        } else {
            let binary = any_provider(name);
            let mut words = vec!["schema", binary.to_str().unwrap(), "--language", language];
            let mut first = stack.tfbridge(&words).success();
            if first.mentions("Add `--modules`") {
                words.push("--modules");
                first = stack.tfbridge(&words).success();
            }
            let warnings = first.stderr.lines().filter(|line| line.contains("does not compile"));
            cures.extend(
                warnings.flat_map(|line| line.split('`').nth(1).unwrap().split(' ')).map(str::to_owned),
            );
            words.extend(cures.iter().map(String::as_str));
            if cures.is_empty() { first.json() } else { stack.tfbridge(&words).json() }
        };
        let run = compile(&stack, &generate(&stack, schema, language));
        println!("{language} {name} {}: {}", cures.join(" "), run.status);
        failures.extend((!run.status.success()).then(|| format!("{name}: {:.1500}", run.text())));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
#[ignore = "slow"]
fn slow_every_java_sdk_compiles() {
    every_sdk_compiles("java", javac);
}

#[test]
#[ignore = "slow"]
fn slow_every_csharp_sdk_compiles() {
    every_sdk_compiles("dotnet", csc);
}

#[test]
#[ignore = "slow"]
fn slow_a_manifests_text_stays_text_in_build_files() {
    let (stack, schema) = (stack(), odd::schema());
    let project = files_below(&generate(&stack, schema.clone(), "dotnet"), "csproj").remove(0);
    let query = "-getProperty:Description,Authors,PackageProjectUrl";
    let read = dotnet(&stack, "MSBuild.dll", &[project.to_str().unwrap(), query]).json();
    let read = &read["Properties"];
    assert_eq!([&read["Description"], &read["Authors"]], [&schema["description"], &schema["publisher"]]);
    assert!(read["PackageProjectUrl"].as_str().unwrap().ends_with("<e>$(f)${g}"), "{read}");

    // In Groovy only a dollar sign or a backslash acts inside a string, and only a quote ends one.
    let gradle =
        fs_err::read_to_string(generate(&stack, schema.clone(), "java").join("build.gradle")).unwrap();
    for (key, marks) in
        [("description", ["$/", "/$"]), ("repository", ["\""; 2]), ("pluginDownloadURL", ["\""; 2])]
    {
        let text = schema[key].as_str().unwrap();
        assert!(gradle.contains(&[marks[0], text, marks[1]].concat()), "{key}: {gradle}");
        assert!(!text.contains(['$', '\\']) && !text.contains(marks[1]), "{text}");
    }
}

#[test]
#[ignore = "slow"]
fn slow_a_java_program_deploys() {
    let stack = stack();
    stack.program(json!({"runtime": {"name": "java", "options": {"binary": "../app.jar"}}}));
    stack.install(&Plugin::bridge(), env!("CARGO_PKG_VERSION"));
    let plugin = concat!("tfbridge@", env!("CARGO_PKG_VERSION"));
    stack.copy_in(&checkout("testdata/sdk-programs/java"));
    let words = ["package", "gen-sdk", "--language", "java", "--local", "--out", "sdks", plugin];
    let added = stack.pulumi(&[&words[..], &[tools::fixture("fw").to_str().unwrap()]].concat()).success();
    assert!(added.mentions("in Java, a call of a function that returns no object fails"), "{}", added.text());

    javac(&stack, &stack.project()).success();
    let jars = files_below(&tools::installed("envs/java-libraries"), "jar");
    // A line that starts with a space continues the one before.
    let jars: Vec<_> = jars.iter().map(|jar| format!("  {}\n", jar.display())).collect();
    stack.write("../manifest", format!("Main-Class: App\nClass-Path: .\n{}", jars.concat()));
    let resources = "sdks/java/src/main/resources";
    stack
        .run("jar", &["cfm", "../app.jar", "../manifest", "-C", "../classes", ".", "-C", resources, "."])
        .success();
    check_and_destroy(&stack, stack.up());
}
