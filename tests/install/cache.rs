//! The cache under concurrency, interruption and damage.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::catalog::{Release, publish, this_platform};
use crate::server::{Reply, Server};
use crate::support::Sandbox;
use crate::world::{self, THING, files_below};

fn downloads(server: &Server) -> usize {
    server.take_seen().iter().filter(|seen| seen.url.starts_with("cdn.test/")).count()
}

fn receipt(machine: &Sandbox) -> PathBuf {
    let files = files_below(&machine.cache());
    machine.cache().join(files.iter().find(|file| file.ends_with("receipt.json")).unwrap())
}

#[test]
fn processes_that_share_a_lock_file_lose_no_entry() {
    let server = Server::start();
    let machine = world::machine(&server);
    let sources: Vec<String> = (0..8).map(|index| format!("registry.test/hashicorp/p{index}")).collect();
    (0..8).for_each(|index| publish(&server, &[Release::small(&format!("p{index}"), "1.0.0")]));
    let running: Vec<_> =
        sources.iter().map(|source| machine.start_tfbridge("project", &["install", source])).collect();
    for mut child in running {
        child.wait().ok();
    }
    assert_eq!(machine.lock_file().matches("provider \"").count(), 8);
}

#[test]
fn a_killed_or_cut_download_leaves_nothing_that_is_trusted() {
    let (server, release) = (Server::start(), Release::with_binary("thing", "1.0.0", &vec![7; 2 << 20]));
    publish(&server, std::slice::from_ref(&release));
    let (machine, archive) = (world::machine(&server), &release.builds[0].archive);
    server.queue(&release.archive_url(), [Reply::Stalled(archive.clone()), Reply::Cut(archive.clone())]);

    let mut doomed = machine.start_tfbridge("project", &["install", THING]);
    doomed.wait_for("the download", || {
        files_below(&machine.cache()).iter().any(|file| file.ends_with("package.zip"))
    });
    // This kills it.
    drop(doomed);
    assert_eq!(machine.tfbridge(&["cache", "list"]).ok(), "");

    machine.tfbridge(&["install", THING]).ok_saying(&["Retrying https://releases.test/"]);
    assert_eq!(downloads(&server), 3);
    assert_eq!(fs_err::read(machine.cached_binary("thing", "1.0.0")).unwrap(), vec![7; 2 << 20]);
    assert!(files_below(&machine.cache()).iter().all(|file| !file.contains("unfinished")));
}

#[test]
fn a_warm_cache_makes_no_request_and_a_damaged_one_is_mended() {
    let server = Server::start();
    publish(&server, &[Release::small("thing", "1.0.0")]);
    let machine = world::machine(&server);
    machine.tfbridge(&["install", THING]).ok();
    let (pinned, binary) = (machine.lock_file(), machine.cached_binary("thing", "1.0.0"));
    server.take_seen();

    machine.tfbridge(&["install"]).ok();
    machine.set_lock_file("");
    machine.tfbridge(&["install", THING]).ok_saying(&["from the cache; `tfbridge install --upgrade`"]);
    assert_eq!(machine.lock_file(), pinned, "the cache remembers the hashes of all platforms");
    // A restored CI cache has the same bytes with other times.
    std::fs::File::open(&binary).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    machine.tfbridge(&["install"]).ok();
    assert_eq!(server.take_seen(), []);

    fs_err::write(&binary, "thing 6.6.6").unwrap();
    machine.tfbridge(&["install"]).ok();
    assert_eq!((downloads(&server), fs_err::read(&binary).unwrap()), (1, b"thing 1.0.0".into()));
}

#[test]
fn a_damaged_entry_is_installed_afresh_and_never_pinned() {
    type Damage = fn(&Path, &Path);
    fn cut(binary: &Path) {
        fs_err::write(binary, "thi").unwrap();
    }
    let unreadable = "the record of its hashes is unreadable";
    let cases: [(Damage, &str); 5] = [
        (|binary, _| cut(binary), "its files have changed"),
        (|binary, _| fs_err::remove_file(binary).unwrap(), "its binary is missing"),
        (|_, receipt| fs_err::write(receipt, "{").unwrap(), unreadable),
        (
            |binary, receipt| {
                cut(binary);
                fs_err::write(receipt, "").unwrap();
            },
            unreadable,
        ),
        (
            |binary, receipt| {
                cut(binary);
                fs_err::write(receipt, r#"{"own":[],"release":[],"origin":"mirror","files":[]}"#).unwrap();
            },
            unreadable,
        ),
    ];
    let (server, release) = (Server::start(), Release::small("thing", "1.0.0"));
    publish(&server, std::slice::from_ref(&release));
    let machine = world::machine(&server);
    machine.tfbridge(&["install", THING]).ok();
    let (pinned, binary) = (machine.lock_file(), machine.cached_binary("thing", "1.0.0"));
    for (damage, cause) in cases {
        damage(&binary, &receipt(&machine));
        machine.set_lock_file("");
        server.set(&release.archive_url(), Reply::Status(404));
        machine.tfbridge(&["install", THING]).fails_saying(&["is damaged", cause, "404"]);
        assert_eq!(machine.lock_file(), "");

        server.set(&release.archive_url(), Reply::Body(release.builds[0].archive.clone()));
        machine.tfbridge(&["install", THING]).ok_saying(&[cause, "signed with key"]);
        assert_eq!(machine.lock_file(), pinned);
        assert_eq!(fs_err::read(&binary).unwrap(), b"thing 1.0.0");
    }
}

#[test]
fn what_a_pin_vouches_for_is_mended_without_the_network() {
    let server = Server::start();
    publish(&server, &[Release::small("thing", "1.0.0")]);
    let machine = world::machine(&server);
    machine.tfbridge(&["install", THING]).ok();
    let binary = machine.cached_binary("thing", "1.0.0");
    fs_err::write(receipt(&machine), "").unwrap();
    fs_err::set_permissions(&binary, PermissionsExt::from_mode(0o644)).unwrap();
    server.take_seen();

    machine.tfbridge(&["install"]).ok();
    assert_eq!(server.take_seen(), []);
    assert_eq!(binary.metadata().unwrap().permissions().mode() & 0o777, 0o755);
    assert_ne!(fs_err::read(receipt(&machine)).unwrap(), b"");

    fs_err::write(receipt(&machine), "").unwrap();
    fs_err::write(&binary, "thi").unwrap();
    machine.tfbridge(&["install"]).ok_saying(&["is damaged"]);
    assert_eq!(fs_err::read(&binary).unwrap(), b"thing 1.0.0");
}

#[test]
fn another_programs_package_is_used_and_can_be_pinned_in_full() {
    let (server, release) = (Server::start(), Release::small("thing", "1.0.0"));
    publish(&server, std::slice::from_ref(&release));
    let mut machine = world::machine(&server);
    machine.env("PULUMI_DYNAMIC_TF_PLUGIN_CACHE_DIR", machine.path("shared"));
    let folder = format!("shared/{THING}/1.0.0/{}", this_platform());
    for (name, content) in [
        ("LICENSE", "license"),
        ("docs/index.md", "docs"),
        ("terraform-provider-thing_v1.0.0_x5", "thing 1.0.0"),
    ] {
        machine.write(format!("../{folder}/{name}"), content);
    }
    let h1 = &release.builds[0].h1;
    machine
        .set_lock_file(&format!("provider {THING:?} {{\n  version = \"1.0.0\"\n  hashes = [{h1:?}]\n}}\n"));
    machine.tfbridge(&["install", THING, "1.0.0"]).ok();
    assert_eq!(server.take_seen(), []);
    machine.tfbridge(&["install", "--upgrade"]).ok();
    assert!(machine.lock_file().contains(&release.builds[1].zh()));
}

#[test]
fn clean_removes_the_chosen_packages_and_nothing_else() {
    let server = Server::start();
    publish(&server, &[Release::small("thing", "1.0.0"), Release::small("thing", "2.0.0")]);
    publish(&server, &[Release::small("other", "1.0.0")]);
    let machine = world::machine(&server);
    for (source, version) in [(THING, "1.0.0"), (THING, "2.0.0"), ("registry.test/hashicorp/other", "1.0.0")]
    {
        machine.tfbridge(&["install", source, version]).ok();
    }
    machine.write("../home/.pulumi/dynamic_tf_plugins/notes/mine.txt", "mine");
    let packages = |listing: String| -> Vec<String> {
        listing
            .lines()
            .map(|line| line.split(" (").next().unwrap().replace("registry.test/hashicorp/", ""))
            .collect()
    };
    assert_eq!(packages(machine.tfbridge(&["cache", "clean", "thing", "< 2"]).ok()), ["thing 1.0.0"]);
    let listing = machine.tfbridge(&["cache", "list"]).ok_saying(&["Found 2 packages (44 B)"]);
    assert!(listing.contains("22 B  signed with key"), "{listing}");
    assert_eq!(packages(listing), ["other 1.0.0", "thing 2.0.0"]);
    machine.tfbridge(&["cache", "clean"]).ok_saying(&["Removed 2 packages"]);
    assert!(!machine.cache().join("registry.test").exists());
    assert_eq!(machine.read("home/.pulumi/dynamic_tf_plugins/notes/mine.txt"), "mine");
}
