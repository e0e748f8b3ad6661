//! Checksums, signatures, pins and tokens.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::catalog::{
    Build, OTHER_PLATFORM, Release, Signer, publish, publish_on_mirror, this_platform, versions_url,
};
use crate::server::{Reply, Server};
use crate::support::Sandbox;
use crate::world::{self, LOCK_FILE, ONLY_THE_MIRROR, THING, files_below};

#[track_caller]
fn assert_nothing_installed(machine: &Sandbox) {
    let files = files_below(&machine.cache());
    assert!(files.iter().all(|file| file.ends_with("/lock")), "{files:?}");
}

#[test]
fn what_terraform_refuses_is_refused_and_leaves_nothing() {
    type Tamper = fn(&Server, &Release);
    fn other_archive(release: &Release) -> Build {
        Release::with_binary(&release.name, "1.0.0", b"other bytes").builds.remove(0)
    }
    let cases: [(&str, Tamper, &str); 6] = [
        (
            "swapped",
            |server, release| server.set(&release.archive_url(), Reply::Body(other_archive(release).archive)),
            "is wrong: the registry registry.test gives zh:",
        ),
        (
            "unlisted",
            |server, release| {
                let other = other_archive(release);
                server.edit_json(&release.download_url(), |download| {
                    download["shasum"] = json!(other.zh()[3..]);
                });
                server.set(&release.archive_url(), Reply::Body(other.archive));
            },
            "the checksum list does not give the registry's sum",
        ),
        (
            "stranger",
            |server, release| {
                let signature = Signer::generate().sign(&server.content(&release.sums_url()));
                server.set(&format!("{}.sig", release.sums_url()), Reply::body(signature));
            },
            "no key that the registry lists has signed",
        ),
        (
            "keyless",
            |server, release| {
                server.edit_json(&release.download_url(), |download| {
                    download["signing_keys"]["gpg_public_keys"] = json!([]);
                });
            },
            "the registry lists no signing key",
        ),
        (
            "ancient",
            |server, release| {
                server.edit_json(&release.download_url(), |download| download["protocols"] = json!(["4.0"]));
            },
            "speaks plugin protocol 4.0",
        ),
        (
            "misfiled",
            |server, release| {
                server.edit_json(&release.download_url(), |download| download["os"] = json!("plan9"));
            },
            "a build for another platform",
        ),
    ];
    let server = Server::start();
    let machine = world::machine(&server);
    let mut providers = Vec::new();
    for (name, tamper, message) in cases {
        let (release, source) = (Release::small(name, "1.0.0"), format!("registry.test/hashicorp/{name}"));
        publish(&server, std::slice::from_ref(&release));
        tamper(&server, &release);
        machine.tfbridge(&["install", &source]).fails_saying(&[message]);
        providers.push((source, ""));
    }
    assert_nothing_installed(&machine);
    assert!(!machine.path("project").join(LOCK_FILE).exists());
    let refusals = machine.terraform_init(&providers, &[]).fails_saying(&[]);
    assert_eq!(refusals.matches("Error: ").count(), cases.len(), "{refusals}");
}

#[test]
fn a_mirrors_wrong_checksum_is_refused() {
    let (server, release) = (Server::start(), Release::small("thing", "1.0.0"));
    let folder = publish_on_mirror(&server, "registry.test", &release);
    let archive = format!("{folder}/{}", release.file_name(&release.builds[0]));
    server.set(&archive, Reply::Body(release.builds[1].archive.clone()));
    let machine = world::machine(&server);
    machine.configure(ONLY_THE_MIRROR);
    machine
        .tfbridge(&["install", THING])
        .fails_saying(&["checksum", "the mirror https://mirror.test/providers/ gives h1:"]);
    assert_nothing_installed(&machine);
}

#[test]
fn a_teammate_gets_the_same_bytes_or_a_refusal() {
    let (server, original) = (Server::start(), Release::small("thing", "1.0.0"));
    publish(&server, std::slice::from_ref(&original));
    let author = world::machine(&server);
    author.tfbridge(&["install", THING, "~> 1.0"]).ok();
    let clone = |lock_file: &str| {
        let machine = world::machine(&server);
        machine.set_lock_file(lock_file);
        machine
    };

    // As Git checks it out on Windows, and without the `h1:` that another platform would not have recorded.
    let committed = author.lock_file().replace(&original.builds[0].h1, "h1:other").replace('\n', "\r\n");
    publish(&server, &[original, Release::small("thing", "1.1.0")]);
    let teammate = clone(&committed);
    assert_eq!(teammate.tfbridge(&["install", "thing", "~> 1.0"]).ok(), format!("{THING} 1.0.0\n"));
    assert_eq!(fs_err::read(teammate.cached_binary("thing", "1.0.0")).unwrap(), b"thing 1.0.0");
    assert_eq!(teammate.lock_file(), committed);

    // The publisher replaces the release, with a good signature.
    publish(&server, &[Release::with_binary("thing", "1.0.0", b"replaced")]);
    let latecomer = clone(&committed);
    latecomer
        .tfbridge(&["install"])
        .fails_saying(&["matches none of the pinned hashes", "Nothing was installed"]);
    assert_nothing_installed(&latecomer);

    // Nor do the new bytes pass when another project has put them into the cache.
    latecomer.set_lock_file("");
    latecomer.tfbridge(&["install", THING]).ok();
    latecomer.set_lock_file(&committed);
    latecomer.tfbridge(&["install"]).fails_saying(&["matches none of the pinned hashes"]);
}

#[test]
fn the_lock_file_moves_only_when_asked_to() {
    let server = Server::start();
    let releases = ["1.0.0", "1.1.0", "2.0.0"].map(|version| Release::small("thing", version));
    publish(&server, &releases[..1]);
    let machine = world::machine(&server);
    machine.tfbridge(&["install", THING, "~> 1.0"]).ok();
    publish(&server, &releases);
    assert_eq!(machine.tfbridge(&["install"]).ok(), format!("{THING} 1.0.0\n"));
    machine.tfbridge(&["install", "--upgrade"]).ok_saying(&["from 1.0.0 to 1.1.0"]);
    machine.tfbridge(&["install", "thing", ">= 2"]).ok_saying(&["from 1.1.0 to 2.0.0"]);
    let other = &releases[2].builds[1].h1;
    assert!(
        !machine.lock_file().contains(other) && !machine.lock_file().contains(&releases[1].builds[0].zh())
    );
    machine.tfbridge(&["install", "--platform", OTHER_PLATFORM]).ok();
    assert!(machine.lock_file().contains(other));
}

#[test]
fn opentofus_registry_may_lack_a_key_and_may_list_more_hashes() {
    let (server, release) = (Server::start(), Release::small("thing", "1.0.0"));
    publish(&server, std::slice::from_ref(&release));
    let other = &release.builds[1];
    server.edit_json(&release.download_url(), |download| {
        download["signing_keys"] = json!({ "gpg_public_keys": null });
        download["packages"] = json!({
            OTHER_PLATFORM: { "hashes": [other.zh(), other.h1], "package_size": other.archive.len() },
            "plan9_386": { "hashes": ["zh:00", "h1:unlisted"], "package_size": 1 },
        });
    });
    // The block puts the test registry in the default host's place.
    let config = r#"host "registry.opentofu.org" { services = { "providers.v1" = "https://registry.test/v1/providers/" } }"#;
    let (lenient, mut strict) = (world::machine(&server), world::machine(&server));
    lenient.configure(config);
    let installed =
        lenient.tfbridge(&["install", "thing"]).ok_saying(&["warning: the registry has no signing key"]);
    assert_eq!(installed, "registry.opentofu.org/hashicorp/thing 1.0.0\n");
    assert!(lenient.lock_file().contains(&other.h1) && !lenient.lock_file().contains("unlisted"));
    strict.configure(config);
    strict.env("OPENTOFU_ENFORCE_GPG_VALIDATION", "true");
    strict.tfbridge(&["install", "thing"]).fails_saying(&["lists no signing key"]);
}

#[test]
fn a_helpers_token_reaches_its_own_host_and_nothing_else() {
    let (server, release) = (Server::start(), Release::small("thing", "1.0.0"));
    publish(&server, std::slice::from_ref(&release));
    // The list of versions moves within the host, then away, then back again.
    server.set("registry.test/back", Reply::Body(server.content(&versions_url("thing"))));
    server.set(&versions_url("thing"), Reply::Redirect("/v1/moved".into()));
    server.set("registry.test/v1/moved", Reply::Redirect("https://other.test/away".into()));
    server.set("other.test/away", Reply::Redirect("https://registry.test/back".into()));
    server.require_token("registry.test", "token-for-registry.test");
    let machine = world::machine(&server);
    let helper = "home/.terraform.d/plugins/terraform-credentials-vault";
    machine.write(
        machine.path(helper),
        "#!/bin/sh\necho \"$*\" >> \"$HOME/calls\"\necho \"{\\\"token\\\": \\\"token-for-$3\\\"}\"\n",
    );
    fs_err::set_permissions(machine.path(helper), PermissionsExt::from_mode(0o755)).unwrap();
    machine.configure("credentials_helper \"vault\" { args = [\"--fast\"] }");

    let outcome = machine.tfbridge(&["install", THING]);
    assert!(!outcome.stderr.contains("token-for"));
    outcome.ok();
    assert_eq!(machine.read("home/calls"), "--fast get registry.test\n");
    let with_token: Vec<String> =
        server.take_seen().into_iter().filter_map(|seen| seen.token.and(Some(seen.url))).collect();
    let discovery = "registry.test/.well-known/terraform.json";
    assert_eq!(
        with_token,
        [discovery, &versions_url("thing"), "registry.test/v1/moved", &release.download_url()]
    );
}

#[test]
fn neither_an_archive_nor_a_version_leaves_the_cache() {
    let server = Server::start();
    let mut release = Release::small("thing", "1.0.0");
    release.builds[0] = Build::of(&this_platform(), &[("../../../../../../../../escaped", b"x")]);
    publish(&server, &[release]);
    server.edit_json(&versions_url("thing"), |list| {
        list["versions"].as_array_mut().unwrap().push(json!({ "version": "9.0.0+/../../../../../escaped" }));
    });
    let machine = world::machine(&server);
    machine.tfbridge(&["install", THING]).fails_saying(&["thing 1.0.0", "is not a path inside the package"]);
    assert!(files_below(&machine.path("")).iter().all(|file| !file.contains("escaped")));
    assert_nothing_installed(&machine);
}
