//! Which host, and which of the configured methods, a provider comes from.

use serde_json::json;

use crate::catalog::{Release, publish, publish_on_mirror, this_platform};
use crate::server::{Reply, Server};
use crate::world::{self, LOCK_FILE, ONLY_THE_MIRROR, THING};

#[test]
fn a_source_without_a_host_takes_the_one_that_the_mirror_has() {
    let server = Server::start();
    publish_on_mirror(&server, "registry.terraform.io", &Release::small("thing", "1.0.0"));
    publish_on_mirror(&server, "registry.terraform.io", &Release::small("bucket", "1.0.0"));
    server.set("mirror.test/providers/registry.opentofu.org/hashicorp/bucket/index.json", Reply::Status(403));
    publish_on_mirror(&server, "corp.test", &Release::small("private", "1.0.0"));
    let machine = world::machine(&server);
    machine.configure(
        &ONLY_THE_MIRROR.replace("/\" }", "\"\n include = [\"hashicorp/*\", \"corp.test/*/*\"]\n}"),
    );
    for (source, host) in
        [("thing", "registry.terraform.io"), ("bucket", "registry.terraform.io"), ("private", "corp.test")]
    {
        assert_eq!(machine.tfbridge(&["install", source]).ok(), format!("{host}/hashicorp/{source} 1.0.0\n"));
    }
    machine
        .tfbridge(&["install", "absent"])
        .fails_saying(&["registry.opentofu.org/hashicorp/absent was not found in the mirror"]);
    assert!(server.take_seen().iter().all(|seen| seen.url.starts_with("mirror.test/")));

    machine.set_lock_file("");
    assert_eq!(machine.tfbridge(&["install", "private"]).ok(), "corp.test/hashicorp/private 1.0.0\n");
    assert_eq!(server.take_seen(), [], "a warm cache settles the host too");
}

#[test]
fn versions_are_pooled_and_the_first_method_with_the_package_supplies_it() {
    let server = Server::start();
    let releases = ["1.0.0", "2.0.0"].map(|version| Release::small("thing", version));
    publish(&server, &releases);
    let machine = world::machine(&server);
    for build in &releases[0].builds {
        machine.write(
            format!("../disk/Registry.Test/HashiCorp/thing/{}", releases[0].file_name(build)),
            &build.archive,
        );
    }
    let excluded = Release::small("thing", "3.0.0");
    publish_on_mirror(&server, "registry.test", &excluded);
    let methods = "filesystem_mirror { path = \"../disk\" }\n\
        network_mirror {\n url = \"https://mirror.test/providers/\"\n exclude = [\"registry.test/hashicorp/*\"]\n}\n\
        direct { include = [\"registry.test/*/*\"] }";
    // `.tofurc` comes before `.terraformrc`.
    machine.configure(ONLY_THE_MIRROR);
    machine.write("../home/.tofurc", format!("provider_installation {{\n{methods}\n}}"));

    machine.tfbridge(&["install", "thing", "< 2"]).ok_saying(&["thing 1.0.0", "from a mirror"]);
    assert!(
        machine.lock_file().contains(&releases[0].builds[1].zh()),
        "the other platform's archive is pinned"
    );
    machine.tfbridge(&["install", "thing", ">= 2"]).ok_saying(&["thing 2.0.0", "signed with key"]);
}

#[test]
fn a_provider_in_an_implied_mirror_is_never_looked_up() {
    let server = Server::start();
    let machine = world::machine(&server);
    let binary = |host: &str| {
        format!("{host}/hashicorp/thing/1.0.0/{}/terraform-provider-thing_v1.0.0_x5", this_platform())
    };
    machine.write(format!("../home/.terraform.d/plugins/{}", binary("registry.test")), "unpacked");
    assert_eq!(machine.tfbridge(&["install", "thing"]).ok(), format!("{THING} 1.0.0\n"));
    assert_eq!(fs_err::read(machine.cached_binary("thing", "1.0.0")).unwrap(), b"unpacked");
    machine.tfbridge(&["install", "thing", "2.0.0"]).fails_saying(&["no version of"]);

    machine.set_lock_file("");
    machine.write(format!("terraform.d/plugins/{}", binary("other.test")), "unpacked");
    machine
        .tfbridge(&["install", "thing"])
        .fails_saying(&["several hosts: other.test/hashicorp/thing, registry.test/"]);
    assert_eq!(server.take_seen(), []);
}

#[test]
fn terraforms_lock_file_and_plugin_cache_spare_the_download() {
    let server = Server::start();
    publish(&server, &[Release::small("thing", "1.0.0"), Release::small("thing", "2.0.0")]);
    let machine = world::machine(&server);
    machine.write("../home/plugin-cache/.keep", "");
    machine.configure("plugin_cache_dir = \"$HOME/plugin-cache\"");
    machine.terraform_init(&[(THING, "< 2")], &[]).ok();
    machine.set_lock_file(&machine.terraform_lock_file());
    server.take_seen();

    machine.write("sub/.keep", "");
    machine
        .start_tfbridge("project/sub", &["install", "thing"])
        .wait()
        .ok_saying(&["thing 1.0.0", "from the plugin cache"]);
    assert_eq!(server.take_seen(), []);
    assert_eq!(machine.lock_file(), machine.terraform_lock_file());

    // Without a pin to vouch for it, the plugin cache is passed over.
    machine.tfbridge(&["cache", "clean"]).ok();
    fs_err::remove_file(machine.path("project").join(LOCK_FILE)).unwrap();
    machine.tfbridge(&["install", THING, "< 2"]).ok_saying(&["signed with key"]);
}

#[test]
fn a_registry_on_a_port_is_reached_without_the_proxy() {
    let (server, release) = (Server::start(), Release::small("thing", "1.0.0"));
    publish(&server, &[release]);
    let host = format!("localhost:{}", server.port);
    let services = json!({ "providers.v1": "https://registry.test/v1/providers" });
    server.set(&format!("{host}/.well-known/terraform.json"), Reply::json(&services));
    server.require_token(&host, "stored");
    let machine = world::machine(&server);
    let credentials = json!({ "credentials": { &host: { "token": "stored" } } });
    machine.write("../home/.terraform.d/credentials.tfrc.json", credentials.to_string());
    machine.tfbridge(&["install", &format!("{host}/hashicorp/thing")]).ok();
    assert_eq!(
        server.take_seen().iter().filter(|seen| seen.token.is_some()).count(),
        3,
        "the three documents"
    );
}
