//! The lock file, `Pulumi.yaml` and the SDKs stay in step.

use serde_json::json;

use crate::catalog::{Release, publish};
use crate::server::Server;
use crate::support::{Plugin, Sandbox, Stack, tools};
use crate::world::{self, LOCK_FILE, THING};

fn ask_for(sandbox: &Sandbox, constraint: &str) {
    let package = json!({"source": "tfbridge", "parameters": [THING, constraint]});
    sandbox.write(
        "Pulumi.yaml",
        json!({"name": "test", "runtime": "yaml", "packages": {"thing": package}}).to_string(),
    );
}

fn two_releases() -> Server {
    let server = Server::start();
    publish(&server, &["3.1.0", "3.9.0"].map(|version| Release::small("thing", version)));
    server
}

#[test]
fn under_locked_the_lock_file_stays_as_it_is() {
    let server = two_releases();
    let mut machine = world::machine(&server);
    ask_for(&machine, "3.1.0");
    machine.tfbridge(&["install", "--locked"]).fails_saying(&["has no pin for it", "commit the lock file"]);
    assert!(!machine.project().join(LOCK_FILE).exists() && server.take_seen().is_empty());
    machine.tfbridge(&["install"]).ok();
    let pinned = machine.lock_file();

    fs_err::remove_dir_all(machine.cache()).unwrap();
    ask_for(&machine, "~> 3.1");
    assert_eq!(machine.tfbridge(&["install", "--locked"]).ok(), format!("{THING} 3.1.0\n"));
    machine
        .tfbridge(&["install", "--locked", "--platform", "plan9_arm"])
        .fails_saying(&["would gain hashes"]);
    machine.env("TFBRIDGE_LOCKED", "1");
    machine.tfbridge(&["install", "--upgrade"]).fails_saying(&["would move to 3.9.0"]);
    ask_for(&machine, "~> 3.9");
    machine.tfbridge(&["install"]).fails_saying(&["pins 3.1.0, which does not meet ~> 3.9"]);
    assert_eq!(machine.lock_file(), pinned);
}

#[test]
fn an_upgrade_follows_the_constraint_of_the_project_or_its_manifest() {
    let server = two_releases();
    for arguments in [&["install", "--upgrade"][..], &["install", "--upgrade", THING]] {
        let machine = world::machine(&server);
        machine.tfbridge(&["install", THING, "3.1.0"]).ok();
        ask_for(&machine, "~> 3.1");
        assert_eq!(machine.tfbridge(arguments).ok(), format!("{THING} 3.9.0\n"));

        machine.write(
            "m.toml",
            format!(
                "name = 'thing'\nversion = '1.0.0'\nprovider = [{{ source = '{THING}', version = '< 3.5' }}]"
            ),
        );
        machine.write("Pulumi.yaml", "name: test\nruntime: yaml\npackages:\n  thing: {source: tfbridge, parameters: [--manifest, m.toml]}\n");
        assert_eq!(machine.tfbridge(arguments).ok(), format!("{THING} 3.1.0\n"));
    }
}

#[test]
fn a_pin_that_one_package_uses_stays_when_another_asks_for_a_different_version() {
    let server = two_releases();
    let machine = world::machine(&server);
    machine.tfbridge(&["install", THING, "3.9.0"]).ok();
    let pinned = machine.lock_file();
    machine.write(
        "Pulumi.yaml",
        format!(
            "name: test\nruntime: yaml\npackages:\n  thing: &base {{source: tfbridge, parameters: [{THING}, '~> 3.1']}}\n  \
             old: {{<<: *base, parameters: [{THING}, 3.1.0, --provider-name, old]}}\n"
        ),
    );
    for arguments in [&["install"][..], &["install", "--locked"]] {
        let run = machine.tfbridge(arguments);
        run.ok_saying(&["at 3.9.0 for the package thing, so only its SDK pins the version of old"]);
        assert_eq!(machine.lock_file(), pinned);
    }
}

#[test]
fn a_project_that_cannot_be_read_passes_no_check_and_is_not_upgraded() {
    let server = two_releases();
    let machine = world::machine(&server);
    machine.tfbridge(&["install", THING, "3.1.0"]).ok();
    for (packages, fault) in [
        ("[".to_owned(), "is not valid YAML"),
        (format!("{{thing: {{source: tfbridge, parameters: [{THING}, ^3.9]}}}}"), "the package thing"),
        ("{thing: {source: tfbridge, parameters: [gone.toml]}}".to_owned(), "gone.toml"),
    ] {
        machine.write("Pulumi.yaml", format!("name: test\nruntime: yaml\npackages: {packages}\n"));
        machine.tfbridge(&["install", "--locked"]).fails_saying(&[fault]);
        machine.tfbridge(&["install", "--upgrade"]).fails_saying(&[fault]);
        machine.tfbridge(&["install"]).ok_saying(&["warning", fault]);
    }
}

#[test]
fn a_first_pin_covers_every_platform_though_another_program_filled_the_cache() {
    let server = two_releases();
    let left_by_the_peer = |machine: &Sandbox| {
        let binary = machine.write(machine.cached_binary("thing", "3.9.0"), "unverified");
        fs_err::set_permissions(binary, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    };
    let machine = world::machine(&server);
    left_by_the_peer(&machine);
    machine.tfbridge(&["install", THING, "3.9.0"]).ok();
    assert!(
        Release::small("thing", "3.9.0").builds.iter().all(|build| machine.lock_file().contains(&build.zh()))
    );

    let offline = world::machine(&server);
    offline.configure("provider_installation {\n  filesystem_mirror { path = \"empty\" }\n}\n");
    left_by_the_peer(&offline);
    offline.tfbridge(&["install", THING, "3.9.0"]).ok_saying(&["is pinned unverified", "adds others"]);
}

#[test]
fn an_sdk_that_disagrees_with_the_lock_file_is_refused_but_its_stack_can_move() {
    let (mut stack, version) = (Stack::new(), env!("CARGO_PKG_VERSION"));
    let mirrors = ["mirror", "mirror-old"]
        .map(|name| format!("filesystem_mirror {{ path = {} }}\n", json!(tools::root().join(name))));
    stack.write(stack.path("terraformrc"), format!("provider_installation {{\n{}}}\n", mirrors.concat()));
    stack.install(&Plugin::bridge(), version);
    stack.write(
        "Pulumi.yaml",
        "name: test\nruntime: yaml\nresources:\n  pet: {type: random:Pet}\n  other: {type: random:Pet}\n",
    );
    stack.pulumi(&["package", "add", &format!("tfbridge@{version}"), "hashicorp/random", "3.1.0"]).success();
    stack.up().success();

    let project = stack.read("project/Pulumi.yaml").replace("3.1.0", "~> 3.1");
    stack.write(
        "Pulumi.yaml",
        project.lines().filter(|line| !line.contains("other")).collect::<Vec<_>>().join("\n"),
    );
    stack.env("TFBRIDGE_LOCKED", "true");
    stack
        .pulumi(&["package", "add", &format!("tfbridge@{version}"), "hashicorp/tls"])
        .failure("has no pin for it");
    stack.remove_env("TFBRIDGE_LOCKED");
    stack.tfbridge(&["install", "--upgrade"]).ok_saying(&["Next: `pulumi install`"]);
    stack.preview().failure("3.1.0, but .terraform.lock.hcl pins 3.9.0; run `pulumi install`");
    stack.refresh().success();

    stack.pulumi(&["install"]).success();
    stack.up().changed(&[("other", "delete")]);

    let pinned = stack.lock_file();
    let older = [&format!("tfbridge@{version}"), "hashicorp/random", "3.1.0", "--", "--provider-name", "old"];
    stack.pulumi(&[&["package", "add"][..], &older].concat()).success();
    assert_eq!(stack.lock_file(), pinned);
    stack.env("TFBRIDGE_LOCKED", "true");
    stack.pulumi(&["install"]).success();
    stack.preview().unchanged();
    stack.write(LOCK_FILE, format!("<<<<<<< HEAD\n{pinned}"));
    stack.preview().failure(".terraform.lock.hcl, line 1");
    stack.write(LOCK_FILE, "");
    stack.preview().failure("pins nothing for it");
}

#[test]
fn an_unusable_temporary_folder_is_named_as_the_cause() {
    let mut machine = Sandbox::new();
    machine.env("TMPDIR", "/no/such/folder");
    machine.tfbridge(&["explain", "hashicorp/null"]).fails_saying(&["/no/such/folder", "Set TMPDIR"]);
}
