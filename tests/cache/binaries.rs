//! An entry belongs to one state of one binary.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use aho_corasick::AhoCorasick;
use pulumi_tfbridge::shim::install::Platform;
use pulumi_tfbridge::shim::plugin::handshake::COOKIE;
use serde_json::json;

use crate::support::{Sandbox, Stack, tools};
use crate::{files, load, plugin, sandbox};

/// A file is not cached within a tick of its last change, and some file systems tick in seconds.
fn settle(file: &Path) {
    let whole_seconds = std::os::unix::fs::MetadataExt::ctime_nsec(&fs_err::metadata(file).unwrap()) == 0;
    std::thread::sleep(Duration::from_millis(if whole_seconds { 2100 } else { 20 }));
}

fn copy_of_raw(sandbox: &Sandbox) -> PathBuf {
    let binary = sandbox.path("terraform-provider-raw");
    // By another process: a child forked by another test would keep our handle, and the file could not be run.
    sandbox.run("cp", &[tools::fixture("raw").to_str().unwrap(), binary.to_str().unwrap()]).success();
    settle(&binary);
    binary
}

/// Renames an attribute inside the binary, which keeps its inode, size and modification time.
fn rebuild_in_place(binary: &Path) {
    let (before, bytes) = (fs_err::metadata(binary).unwrap(), fs_err::read(binary).unwrap());
    let places: Vec<_> = AhoCorasick::new(["max_weight"]).unwrap().find_iter(&bytes).collect();
    let file = fs_err::OpenOptions::new().write(true).open(binary).unwrap().into_file();
    for place in places {
        file.write_all_at(b"max_height", place.start() as u64).unwrap();
    }
    file.set_modified(before.modified().unwrap()).unwrap();
    drop(file);
    let after = fs_err::metadata(binary).unwrap();
    assert_eq!((after.len(), after.modified().unwrap()), (before.len(), before.modified().unwrap()));
    settle(binary);
}

#[tokio::test]
async fn a_binary_rebuilt_with_its_size_and_time_kept_is_noticed() {
    let sandbox = sandbox();
    let binary = copy_of_raw(&sandbox);
    let old = load(&sandbox, &binary).fresh();
    assert!(old.contains("maxWeight"));
    assert_eq!(load(&sandbox, &binary).cached(), old);
    let running = plugin(&sandbox, &binary).await;

    rebuild_in_place(&binary);
    let new = load(&sandbox, &binary).fresh();
    assert_eq!(new, old.replace("maxWeight", "maxHeight").replace("max_weight", "max_height"));
    assert_eq!(load(&sandbox, &binary).cached(), new);
    // This plugin holds the old schema, and has yet to start the provider.
    let refusal = running.configure(&json!({})).await.unwrap_err();
    assert!(refusal.contains("changed during this run"), "{refusal}");
}

#[test]
fn an_installed_binary_is_known_in_another_job_until_it_is_changed() {
    let (mut sandbox, source) = (sandbox(), "example.test/acme/raw");
    let mirrored = format!("mirror/{source}/1.0.0/{}/terraform-provider-raw", Platform::current());
    sandbox.link(mirrored, &tools::fixture("raw"));
    let mirror = json!(sandbox.project().join("mirror"));
    sandbox.write(
        "../terraformrc",
        format!("provider_installation {{\nfilesystem_mirror {{ path = {mirror} }}\n}}"),
    );
    sandbox.envs([("GITHUB_RUN_ID", "1"), ("RAW_ACCESS_TOKEN", "first")]);
    sandbox.tfbridge(&["install", source]).success();
    let binary =
        walkdir::WalkDir::new(sandbox.path("home")).into_iter().map(|entry| entry.unwrap().into_path());
    let binary = binary.filter(|file| file.ends_with("terraform-provider-raw")).last().unwrap();
    settle(&binary);
    let schema = load(&sandbox, source).fresh();

    // It rounds the files' times.
    sandbox
        .run("sh", &["-c", "cd .. && tar -cf job.tar home cache && rm -r home cache && tar -xf job.tar"])
        .success();
    sandbox.envs([("GITHUB_RUN_ID", "2"), ("RAW_ACCESS_TOKEN", "second"), ("RUNNER_NAME", "new")]);
    assert_eq!(load(&sandbox, source).cached(), schema);

    // The package no longer has its hash, so it is installed again.
    rebuild_in_place(&binary);
    assert_eq!(load(&sandbox, source).cached(), schema);
    assert!(fs_err::read(binary).unwrap() == fs_err::read(tools::fixture("raw")).unwrap());
}

#[test]
fn a_link_that_leads_elsewhere_or_has_another_name_is_noticed() {
    let sandbox = sandbox();
    let link = sandbox.link_provider("zoo", &tools::fixture("sdk"));
    assert!(load(&sandbox, &link).fresh().contains("SdkThing"));
    sandbox.link_provider("zoo", &tools::fixture("fw"));
    assert!(load(&sandbox, &link).fresh().contains("FwThing"));
    // The fixtures name their types after their file.
    assert!(!load(&sandbox, sandbox.link_provider("fw", &tools::fixture("fw"))).fresh().contains("FwThing"));
}

#[test]
fn a_wrapper_is_never_cached() {
    let sandbox = sandbox();
    let script = sandbox.write("script/terraform-provider-zoo", "#!/bin/sh\nexec ./terraform-provider-zoo\n");
    fs_err::set_permissions(&script, PermissionsExt::from_mode(0o755)).unwrap();
    let mut wrappers = vec![script];
    if cfg!(target_os = "linux") {
        sandbox.write(
            "launcher.c",
            "#include <stdlib.h>\nint main(void) { return system(\"./terraform-provider-zoo\"); }\n",
        );
        sandbox.run("cc", &["launcher.c", "-o", "../terraform-provider-zoo"]).success();
        wrappers.push(sandbox.path("terraform-provider-zoo"));
    }
    for wrapper in wrappers {
        settle(&wrapper);
        for (fixture, its_type) in [("sdk", "SdkThing"), ("fw", "FwThing")] {
            sandbox.link("terraform-provider-zoo", &tools::fixture(fixture));
            assert!(load(&sandbox, &wrapper).fresh().contains(its_type));
        }
    }
    assert_eq!(files(&sandbox.path("cache")).len(), 0);
}

#[test]
fn a_reattached_provider_is_never_cached() {
    let mut sandbox = sandbox();
    let mut command = sandbox.command(tools::fixture("raw"));
    command.envs([COOKIE]).env("TMPDIR", sandbox.path("")).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut provider = command.spawn().unwrap();
    let mut handshake = String::new();
    BufReader::new(provider.stdout.as_mut().unwrap()).read_line(&mut handshake).unwrap();
    let socket = json!({ "Network": "unix", "String": handshake.split('|').nth(3).unwrap() });
    let entry = json!({ "hashicorp/raw": { "Protocol": "grpc", "ProtocolVersion": 6, "Addr": socket } });
    sandbox.env("PULUMI_BRIDGE_REATTACH_PROVIDERS", entry.to_string());

    let asked = std::panic::catch_unwind(|| [(); 2].map(|()| load(&sandbox, "hashicorp/raw").asked));
    provider.kill().unwrap();
    provider.wait().unwrap();
    assert_eq!(asked.unwrap(), [true, true]);
    assert_eq!(files(&sandbox.path("cache")).len(), 0);
}

/// template 2.2.0 does not say that it works without a schema call.
#[test]
fn under_pulumi_the_schema_call_is_left_out_only_where_the_provider_allows_it() {
    for (name, resource, calls) in [
        ("random", json!({ "type": "random:Pet" }), 0),
        ("template", json!({ "type": "template:File", "properties": { "template": "hello" } }), 1),
    ] {
        let mut stack = Stack::new();
        stack.add_released(name);
        stack.program(json!({ "resources": { "a": resource } }));
        stack.up().changed(&[("a", "create")]);

        stack.env("TF_LOG_CORE", "debug");
        let log = stack.path("log");
        stack.env("TF_LOG_PATH", &log);
        stack.preview().unchanged();
        let log = fs_err::read_to_string(log).unwrap();
        assert_eq!(log.matches(" is ready").count(), 1, "{log}");
        assert_eq!(log.matches("GetProviderSchema").count(), calls, "{log}");
        assert_eq!(log.matches("GetResourceIdentitySchemas").count(), 0, "{log}");
    }
}
