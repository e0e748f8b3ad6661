//! The real `terraform init` installs from the same servers, and must arrive at the same result.

use crate::catalog::{OTHER_PLATFORM, Release, publish, publish_on_mirror, this_platform};
use crate::server::{Reply, Server};
use crate::world::{self, LOCK_FILE, ONLY_THE_MIRROR, blocks, files_below};

const VERSIONS: [&str; 10] = [
    "1.2.0",
    "0.9.0",
    "1.10.0",
    "1.0.0",
    "1.2.7",
    "2.0.0-beta.2",
    "2.0.0-beta.10",
    "2.0.0",
    "2.1.3",
    "3.0.0-rc1",
];

/// Publishes one provider for each constraint, so that one run of Terraform answers for all.
fn one_provider_each<'a>(server: &Server, constraints: &[&'a str]) -> Vec<(String, &'a str)> {
    let provider = |(index, constraint): (usize, &&'a str)| {
        publish(server, &VERSIONS.map(|version| Release::small(&format!("p{index:02}"), version)));
        (format!("registry.test/hashicorp/p{index:02}"), *constraint)
    };
    constraints.iter().enumerate().map(provider).collect()
}

#[test]
fn constraints_choose_terraforms_versions_and_write_its_lock_file() {
    let table = [
        ("", "2.1.3"),
        ("1.2.0", "1.2.0"),
        ("= 1.2", "1.2.0"),
        ("1", "1.0.0"),
        ("~> 1", "1.10.0"),
        ("~> 0", "0.9.0"),
        ("~> 1.2", "1.10.0"),
        ("~>1.2.0", "1.2.7"),
        ("< 2", "1.10.0"),
        ("<= 1.2", "1.2.0"),
        ("> 2", "2.1.3"),
        ("!= 2.1.3", "2.0.0"),
        ("< 2.0, != 1.10, >= 1.0.0, >= 1", "1.2.7"),
        ("<= 1.2.0, ~> 1.2, 1.2.0, ~> 1.2.0, >= 1.2", "1.2.0"),
        ("2.0.0-beta.2", "2.0.0-beta.2"),
        ("3.0.0-rc1, > 2", "3.0.0-rc1"),
        (">= 2.0.0-beta.2", "2.1.3"),
        ("~> 2.0.0-beta.2", "2.0.0"),
    ];
    let server = Server::start();
    let providers = one_provider_each(&server, &table.map(|(constraint, _)| constraint));
    let machine = world::machine(&server);
    machine.terraform_init(&providers, &[]).ok();
    for ((source, constraint), (_, version)) in providers.iter().zip(table).rev() {
        assert_eq!(machine.tfbridge(&["install", source, constraint]).ok(), format!("{source} {version}\n"));
    }
    assert_eq!(blocks(&machine.lock_file()), blocks(&machine.terraform_lock_file()));
}

#[test]
fn constraints_that_terraform_cannot_meet_are_refused() {
    let server = Server::start();
    let providers = one_provider_each(
        &server,
        &["> 2.1.3", ">= 3.0.0-rc1", "~> 3.0.0-rc1", "2.0.0-beta.2, >= 2", "1.2.0, 1.2.7", "2.1"],
    );
    let machine = world::machine(&server);
    let refusals = machine.terraform_init(&providers, &[]).fails_saying(&[]).replace('\n', " ");
    for (source, constraint) in providers {
        assert!(
            refusals.contains(&format!("{source}: no available releases match")),
            "{constraint}: {refusals}"
        );
        machine.tfbridge(&["install", &source, constraint]).fails_saying(&["no version of"]);
    }
}

#[test]
fn a_real_provider_takes_the_same_requests_and_gets_the_same_hashes() {
    let (server, source) = (Server::start(), "registry.test/hashicorp/random");
    publish(&server, &[Release::random()]);
    server.require_token("registry.test", "registry-token");
    let mut machine = world::machine(&server);
    machine.env("TF_TOKEN_registry_test", "registry-token");
    machine.write(
        "../home/.netrc",
        "machine releases.test login ann password one\nmachine registry.test login bob password two\n",
    );
    machine.terraform_init(&[(source, "~> 3.6")], &[]).ok();
    let mut by_terraform = server.take_seen();
    by_terraform.dedup();
    let logins =
        by_terraform.iter().filter(|seen| seen.token.as_ref().is_some_and(|sent| sent.starts_with("Basic ")));
    assert_eq!(logins.count(), 1, "with the archive alone: {by_terraform:?}");

    machine
        .tfbridge(&["install", "Registry.Test/HashiCorp/Random", "~> 3.6"])
        .ok_saying(&["signed with key"]);
    assert_eq!(server.take_seen(), by_terraform, "the same URLs, in the same order, with the same secrets");
    assert_eq!(blocks(&machine.lock_file()), blocks(&machine.terraform_lock_file()));
    assert!(machine.lock_file().contains(&Release::random().builds[1].zh()));
}

#[test]
fn a_network_mirror_takes_the_same_requests_and_pins_every_platform() {
    let (server, release) = (Server::start(), Release::random());
    publish_on_mirror(&server, "registry.test", &release);
    server.require_token("mirror.test", "mirror-token");
    let machine = world::machine(&server);
    machine
        .configure(&format!("{ONLY_THE_MIRROR}credentials \"mirror.test\" {{ token = \"mirror-token\" }}\n"));
    let providers = [("registry.test/hashicorp/random", "")];
    machine.terraform_init(&providers, &[]).ok();
    let by_terraform = server.take_seen();

    machine.tfbridge(&["install", providers[0].0]).ok();
    assert_eq!(server.take_seen(), by_terraform);
    assert!(by_terraform.iter().all(|seen| seen.url.starts_with("mirror.test/")));
    let ours = machine.lock_file();
    assert!(blocks(&machine.terraform_lock_file()).lines().all(|line| ours.contains(line)), "{ours}");
    assert!(release.builds.iter().all(|build| ours.contains(&build.h1)), "{ours}");
}

#[test]
fn terraform_installs_from_our_mirror_under_our_lock_file() {
    let (server, source) = (Server::start(), "registry.test/hashicorp/thing");
    publish(&server, &[Release::small("thing", "1.0.0"), Release::small("thing", "2.0.0")]);
    let online = world::machine(&server);
    online.tfbridge(&["install", source, "~> 1.0"]).ok();
    let platforms = format!("{},{OTHER_PLATFORM}", this_platform());
    online.tfbridge(&["mirror", "../mirror", "--platform", &platforms]).ok();
    online.tfbridge(&["mirror", "../mirror", source, "2.0.0"]).ok();
    let mirror = online.path("mirror");
    let files = files_below(&mirror);
    assert_eq!(files.len(), 6, "three archives and three indexes: {files:?}");
    for file in files {
        server.set(
            &format!("mirror.test/providers/{file}"),
            Reply::body(fs_err::read(mirror.join(&file)).unwrap()),
        );
    }
    server.take_seen();

    let from_disk =
        format!("provider_installation {{\n filesystem_mirror {{ path = \"{}\" }}\n}}", mirror.display());
    for config in [&from_disk, ONLY_THE_MIRROR] {
        let offline = world::machine(&server);
        offline.configure(config);
        offline.write(format!("../terraform/{LOCK_FILE}"), online.lock_file());
        offline.terraform_init(&[(source, "~> 1.0")], &["-lockfile=readonly"]).ok();
        offline.set_lock_file(&online.lock_file());
        assert_eq!(offline.tfbridge(&["install"]).ok(), format!("{source} 1.0.0\n"));
    }
    assert!(server.take_seen().iter().all(|seen| seen.url.starts_with("mirror.test/")));
}
