//! From scripts/release.py to a teammate's first update, with Pulumi's own resolution and download of plugins.
//!
//! Pulumi then turns to public hosts where it is not told otherwise, so each test has a network of loopback alone.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, reason = "a failed step should fail the test")]

#[path = "../support/mod.rs"]
mod support;

use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;
use support::{Running, Sandbox, Stack, tools};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const VERSION: &str = env!("CARGO_PKG_VERSION");
const URL: &str = "http://127.0.0.1:8080";
const INSIDE: &str = "TFBRIDGE_TEST_FOLDER";
/// `SIOCSIFFLAGS` with `IFF_UP`.
const LOOPBACK_UP: &str = "import fcntl, os, socket, struct, sys
fcntl.ioctl(socket.socket(), 0x8914, struct.pack('16sH22x', b'lo', 1))
os.execv(sys.argv[1], sys.argv[1:])";

/// Runs the calling test again in a network namespace, where it gets the folder that `prepare` has filled outside.
fn isolated(prepare: impl FnOnce(&Path)) -> Option<PathBuf> {
    if let Some(folder) = std::env::var_os(INSIDE) {
        return Some(folder.into());
    }
    let (folder, thread) = (tempfile::tempdir().unwrap(), std::thread::current());
    prepare(folder.path());
    let mut command = Command::new("unshare");
    command.args(["--map-root-user", "--net"]).arg(tools::program("python")).args(["-c", LOOPBACK_UP]);
    command.arg(std::env::current_exe().unwrap()).args(["--exact", thread.name().unwrap()]);
    let inner = Running::start(command.env(INSIDE, folder.path()).env("TFBRIDGE_TOOLS", tools::root()))
        .wait()
        .success();
    assert!(inner.mentions("1 passed"), "{}", inner.text());
    None
}

fn platform() -> String {
    format!("linux-{}", if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" })
}

fn release(arguments: &[&str], out: &Path) -> support::Run {
    let mut command = Command::new(format!("{ROOT}/scripts/release.py"));
    Running::start(command.args(arguments).arg("--out").arg(out)).wait()
}

fn build_release(out: &Path) {
    let binaries = Path::new(env!("CARGO_BIN_EXE_tfbridge")).parent().unwrap().to_str().unwrap();
    release(&["--url", URL, "--binaries", binaries, &platform()], out).success();
}

/// A machine with Pulumi's defaults, and nothing in its home.
fn machine() -> Stack {
    let mut stack = Stack::new();
    for name in
        ["DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", "DISABLE_REGISTRY_RESOLVE", "PLUGIN_DOWNLOAD_URL_OVERRIDES"]
    {
        stack.remove_env(&format!("PULUMI_{name}"));
    }
    stack
}

fn clone_of(origin: &Stack, files: &[&str]) -> Stack {
    let clone = machine();
    for file in files {
        clone.write(file, fs_err::read(origin.project().join(file)).unwrap());
    }
    clone
}

fn with_a_pet(stack: &Stack) {
    stack.write("Pulumi.yaml", "name: test\nruntime: yaml\nresources:\n  pet:\n    type: random:Pet\n");
}

#[test]
fn one_command_sets_a_project_up_and_a_clone_needs_only_pulumi_install() {
    let Some(dist) = isolated(build_release) else { return };
    let web = Sandbox::new();
    let mut command = web.command(tools::program("python"));
    let mut server =
        Running::start(command.args(["-m", "http.server", "--bind", "127.0.0.1", "8080"]).current_dir(&dist));
    server.wait_for("the server was ready", || TcpStream::connect("127.0.0.1:8080").is_ok());
    web.run("sh", &["-c", "cd \"$0\" && sha256sum --check SHA256SUMS", dist.to_str().unwrap()]).success();

    let (author, plugin) = (machine(), format!("tfbridge@{VERSION}"));
    with_a_pet(&author);
    author.pulumi(&["package", "add", "--server", URL, &plugin, "hashicorp/random", "~> 3.6"]).success();
    author.up().changed(&[("pet", "create")]);
    let installed = author.path(format!("pulumi-home/plugins/resource-tfbridge-v{VERSION}"));
    let licences = fs_err::read_to_string(installed.join("THIRD-PARTY-LICENSES")).unwrap();
    assert!(
        licences.contains("\ntokio 1.")
            && licences.contains("Permission is hereby granted")
            && !licences.contains("\nproptest ")
    );
    // Without being told the address again.
    assert_eq!(
        author.pulumi(&["package", "get-schema", &plugin, "hashicorp/tls"]).json()["pluginDownloadURL"],
        URL
    );

    let mut teammate = clone_of(&author, &["Pulumi.yaml", ".terraform.lock.hcl"]);
    teammate.env("TFBRIDGE_LOCKED", "true");
    teammate.pulumi(&["install"]).success();
    teammate.import_state(&author.export()).success();
    teammate.preview().unchanged();
    let listed =
        teammate.pulumi(&["plugin", "run", "--kind", "resource", &plugin, "--", "cache", "list"]).success();
    assert!(listed.mentions("hashicorp/random 3.9.0"), "{}", listed.text());
    teammate.run(installed.join("tfbridge"), &["install", "--locked"]).success();

    author.pulumi(&["package", "add", &plugin, "hashicorp/random", "~> 3.6"]).success();
    let warned = author.preview().success();
    assert!(warned.mentions(&format!("add `pluginDownloadURL: {URL}`")), "{}", warned.text());

    let importer = machine();
    importer.write("Pulumi.yaml", "name: test\nruntime: yaml\n");
    let pet = json!({"schema_version": 0, "attributes": {"id": "a-b", "length": 2, "separator": "-"}});
    let provider = r#"provider["registry.terraform.io/hashicorp/random"]"#;
    let resource = json!({"mode": "managed", "type": "random_pet", "name": "p", "provider": provider, "instances": [pet]});
    importer.write("old.tfstate", json!({"version": 4, "resources": [resource]}).to_string());
    importer.run(installed.join("tfbridge"), &["state", "import", "old.tfstate", "--program"]).success();
    assert!(importer.state_text().contains(URL));
    importer.preview().unchanged();

    // With the SDK committed, or with nothing but the state, the engine gets the plugin by itself.
    let with_sdk = clone_of(&author, &["Pulumi.yaml", "sdks/random/random-3.9.0.yaml"]);
    with_sdk.preview().changed(&[("pet", "create")]);
    let cleaner = machine();
    cleaner.import_state(&author.export()).success();
    cleaner.destroy().changed(&[("pet", "delete")]);
}

#[test]
fn a_project_of_an_earlier_release_needs_one_command_and_can_move_on() {
    let Some(dist) = isolated(build_release) else { return };
    let author = machine();
    with_a_pet(&author);
    author.install(&support::Plugin::bridge(), "0.1.0");
    author.pulumi(&["package", "add", "tfbridge@0.1.0", "hashicorp/random", "~> 3.6"]).success();
    author.up().success();

    let teammate = clone_of(&author, &["Pulumi.yaml", ".terraform.lock.hcl"]);
    teammate.import_state(&author.export()).success();
    assert!(teammate.tfbridge(&["install"]).success().mentions("as the plugin tfbridge 0.1.0"));
    teammate.pulumi(&["install"]).success();
    teammate.refresh().unchanged();
    teammate.preview().unchanged();

    let archive = dist.join(format!("pulumi-resource-tfbridge-v{VERSION}-{}.tar.gz", platform()));
    teammate
        .pulumi(&["plugin", "install", "resource", "tfbridge", VERSION, "--file", archive.to_str().unwrap()])
        .success();
    fs_err::remove_dir_all(teammate.path("pulumi-home/plugins/resource-tfbridge-v0.1.0")).unwrap();
    teammate
        .pulumi(&[
            "package",
            "add",
            "--server",
            URL,
            &format!("tfbridge@{VERSION}"),
            "hashicorp/random",
            "~> 3.6",
        ])
        .success();
    teammate.up().unchanged();
    assert!(teammate.state_text().contains(URL) && !teammate.state_text().contains("\"0.1.0\""));
    teammate.destroy().changed(&[("pet", "delete")]);

    // Another stack of the moved project still names the old version.
    let other = clone_of(&teammate, &["Pulumi.yaml", ".terraform.lock.hcl"]);
    other.import_state(&author.export()).success();
    other.tfbridge(&["install"]).success();
    other.destroy().changed(&[("pet", "delete")]);

    let sdk_only = clone_of(&author, &["sdks/random/random-3.9.0.yaml"]);
    with_a_pet(&sdk_only);
    sdk_only.tfbridge(&["install"]).success();
    sdk_only.up().changed(&[("pet", "create")]);
}

#[test]
fn a_relative_path_is_from_the_project_also_under_main() {
    let stack = Stack::new();
    stack.link("bin/terraform-provider-random", &tools::provider("random"));
    stack.add_package(&["./bin/terraform-provider-random"]);
    stack.program(json!({"main": "src/"}));
    stack.write("src/Main.yaml", "resources:\n  pet:\n    type: random:Pet\n");
    stack.link("src/bin/terraform-provider-random", &tools::provider("tls"));
    fs_err::rename(stack.project().join("sdks"), stack.project().join("src/sdks")).unwrap();
    stack.up().changed(&[("pet", "create")]);
}

#[test]
fn the_script_refuses_what_would_make_a_useless_release() {
    let out = tempfile::tempdir().unwrap();
    for (arguments, expected) in [
        (&["linux-amd64"][..], "give --url"),
        (&["--url", "example.com/plugins", "linux-amd64"], "give https://HOST/PATH"),
        (&["--url", "https://me:secret@example.com", "linux-amd64"], "leave out any login"),
        (&["--url", URL, "linux_amd64"], "choose from linux-amd64"),
        (&[], "holds no archive"),
    ] {
        release(arguments, out.path()).failure(expected);
    }
}
