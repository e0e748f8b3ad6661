//! Providers that are installed and then run, by the real `pulumi` or by `tfbridge schema`.

use base64::Engine;
use serde_json::{Value, json};

use crate::catalog::{Release, publish, publish_on_mirror};
use crate::server::Server;
use crate::support::{Plugin, Running, Stack, tools};
use crate::world::{self, LOCK_FILE, ONLY_THE_MIRROR};

const RANDOM: &str = "registry.test/hashicorp/random";
const PET: &str = "random:index/pet:Pet";

fn stack_with_a_pet(server: &Server) -> Stack {
    let mut stack = Stack::new();
    stack.connect(server);
    stack.program(json!({ "resources": { "pet": { "type": PET } } }));
    stack
}

fn empty_the_cache(stack: &Stack) {
    fs_err::remove_dir_all(stack.path("pulumi-home/dynamic_tf_plugins")).unwrap();
}

fn stored_source(schema: &Value) -> Value {
    let encoded = schema["parameterization"]["parameter"].as_str().unwrap();
    let parameter = base64::engine::general_purpose::STANDARD.decode(encoded).unwrap();
    serde_json::from_slice::<Value>(&parameter).unwrap()["remote"].take()
}

#[test]
fn up_runs_from_an_empty_cache_behind_a_mirror_that_needs_a_token() {
    let (server, release) = (Server::start(), Release::random());
    publish_on_mirror(&server, "registry.terraform.io", &release);
    server.require_token("mirror.test", "mirror-token");
    let mut stack = stack_with_a_pet(&server);
    stack.configure(ONLY_THE_MIRROR);
    stack.env("TF_TOKEN_mirror_test", "mirror-token");
    let source = stored_source(&stack.add_package(&["hashicorp/random", "~> 3.6"]));
    assert_eq!(
        (&source["url"], &source["version"]),
        (&json!("registry.terraform.io/hashicorp/random"), &json!("3.9.0"))
    );
    for build in &release.builds {
        assert!(source["hashes"].as_array().unwrap().contains(&json!(build.h1)), "{source}");
        assert!(stack.lock_file().contains(&build.h1));
    }

    empty_the_cache(&stack);
    let up = stack.up().success();
    let events = Value::from(up.events.clone()).to_string();
    assert!(events.contains("Downloading registry.terraform.io/hashicorp/random 3.9.0"), "{events}");
    assert!(stack.resource("pet").is_some());
    assert!(!format!("{}{events}{}", up.text(), stack.state_text()).contains("mirror-token"));
    for seen in server.take_seen() {
        assert!(seen.url.starts_with("mirror.test/"), "{seen:?}");
        assert_eq!(seen.token.is_some(), !seen.url.contains(".zip"), "{seen:?}");
    }

    stack.preview().unchanged();
    assert_eq!(server.take_seen(), [], "a warm cache makes no request");
}

#[test]
fn a_fresh_clone_gets_the_same_bytes_or_a_refusal() {
    let (server, version) = (Server::start(), env!("CARGO_PKG_VERSION"));
    publish(&server, &[Release::random()]);
    let author = stack_with_a_pet(&server);
    author.install(&Plugin::bridge(), version);
    author.pulumi(&["package", "add", &format!("tfbridge@{version}"), RANDOM, "~> 3.6"]).success();
    let clone = || {
        let clone = stack_with_a_pet(&server);
        clone.install(&Plugin::bridge(), version);
        clone.write("Pulumi.yaml", author.read("project/Pulumi.yaml"));
        clone.set_lock_file(&author.lock_file());
        clone
    };

    // `pulumi install` makes the parameter anew from the arguments, after a newer version has come out.
    let newer = Release::small("random", "3.10.0");
    publish(&server, &[Release::random(), newer.clone()]);
    let teammate = clone();
    teammate.pulumi(&["install"]).success();
    let sdk = "project/sdks/random/random-3.9.0.yaml";
    assert_eq!(teammate.read(sdk), author.read(sdk));

    publish(&server, &[Release::with_binary("random", "3.9.0", b"replaced"), newer]);
    clone().pulumi(&["install"]).failure("matches none of the pinned hashes");
    // The parameter in the generated SDK refuses it too, without the lock file.
    empty_the_cache(&teammate);
    fs_err::remove_file(teammate.project().join(LOCK_FILE)).unwrap();
    teammate.up().failure("matches none of the pinned hashes");
}

#[test]
fn a_source_without_a_host_is_stored_so_for_the_hcl_runtime_and_runs_so_from_the_converter() {
    let stack = Stack::new();
    stack.program(json!({"runtime": "hcl"}));
    let mut schema = stack.tfbridge(&["schema", "hashicorp/random"]).json();
    assert_eq!(stored_source(&schema)["url"], "hashicorp/random");
    stack.program(json!({ "resources": { "pet": { "type": PET } } }));
    stack.declare_package(&schema);
    stack.up().success();
    assert!(stack.state_text().contains("registry.terraform.io/hashicorp/random"));

    let converted = json!({"remote": {"url": "hashicorp/random", "version": "3.9.0"}}).to_string();
    schema["parameterization"]["parameter"] =
        base64::engine::general_purpose::STANDARD.encode(converted).into();
    stack.declare_package(&schema);
    stack.preview().unchanged();
}

#[test]
fn eight_processes_install_one_provider_at_once_and_all_start_it() {
    let server = Server::start();
    publish(&server, &[Release::random()]);
    let mut machine = world::machine(&server);
    // With a schema cache, some would answer without starting the provider.
    machine.env("TFBRIDGE_SCHEMA_CACHE", "off");
    for mut process in [(); 8].map(|()| machine.start_tfbridge("project", &["schema", RANDOM])) {
        assert!(process.wait().json()["resources"][PET].is_object());
    }
    assert_eq!(server.take_seen().iter().filter(|seen| seen.url.starts_with("cdn.test/")).count(), 1);
}

#[test]
fn an_authors_build_or_process_stands_in_for_the_release() {
    let server = Server::start();
    let mut stack = stack_with_a_pet(&server);
    let binary = stack.link_provider("random", &tools::provider("random"));
    let folder = binary.parent().unwrap().display();
    stack.configure(&format!(
        "provider_installation {{\n dev_overrides {{ \"{RANDOM}\" = \"{folder}\" }}\n}}"
    ));
    assert_eq!(stored_source(&stack.add_package(&["random"])), json!({ "url": RANDOM, "version": "0.0.0" }));
    stack.up().ok_saying(&["dev_overrides is in effect"]);

    stack.configure("provider_installation {}");
    let announced = stack.path("announced");
    let mut debugged = stack.command("sh");
    debugged
        .args(["-c", "exec \"$0\" -debug >\"$1\""])
        .arg(&binary)
        .arg(&announced)
        .env("TMPDIR", stack.path(""));
    let mut debugged = Running::start(&mut debugged);
    let printed = || Some(fs_err::read_to_string(&announced).ok()?.split('\'').nth(1)?.to_owned());
    debugged.wait_for("the provider's address", || printed().is_some());
    let running = printed().unwrap().replace("registry.terraform.io", "registry.test");
    for variable in ["TF_REATTACH_PROVIDERS", "PULUMI_BRIDGE_REATTACH_PROVIDERS"] {
        stack.env(variable, &running);
        stack.preview().unchanged();
        stack.remove_env(variable);
    }
    assert!(!debugged.has_ended(), "the author's process is left running");
    assert!(!stack.project().join(LOCK_FILE).exists());
    assert_eq!(server.take_seen(), []);
}
