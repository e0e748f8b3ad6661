//! An OCI registry at oci.test with OpenTofu's layout, and what we pin from it. `network` compares with `tofu`.

use serde_json::{Value, json};

use crate::catalog::{Release, sha256};
use crate::server::{Reply, Server};
use crate::world::{self, THING};

pub const OCI_MIRROR: &str =
    r#"oci_mirror { repository_template = "oci.test/${hostname}/${namespace}/${type}" }"#;

const INDEX: &str = "application/vnd.oci.image.index.v1+json";
const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
const TARGET: &str = "application/vnd.opentofu.provider-target";

fn describe(media_type: &str, content: &[u8]) -> Value {
    json!({ "mediaType": media_type, "digest": format!("sha256:{}", sha256(content)), "size": content.len() })
}

/// Stores a manifest under its digest and `tags`, and returns its descriptor.
fn put_manifest(server: &Server, base: &str, manifest: &Value, tags: &[&str]) -> Value {
    let (media_type, text) = (manifest["mediaType"].as_str().unwrap(), manifest.to_string());
    let digest = format!("sha256:{}", sha256(text.as_bytes()));
    let headers = format!("Content-Type: {media_type}\r\nDocker-Content-Digest: {digest}");
    for name in tags.iter().chain([&digest.as_str()]) {
        server.set(
            &format!("{base}/manifests/{name}"),
            Reply::Raw(200, headers.clone(), text.as_bytes().into()),
        );
    }
    describe(media_type, text.as_bytes())
}

/// As the large registries do, it lists tags in pages and keeps blobs on another host. Returns the index.
pub fn publish_on_oci(server: &Server, repository: &str, release: &Release) -> Value {
    let base = format!("oci.test/v2/{repository}");
    let mut manifests = Vec::new();
    for build in &release.builds {
        let file = release.file_name(build);
        server.set(&format!("cdn.test/{file}"), Reply::Body(build.archive.clone()));
        let blob = format!("{base}/blobs/sha256:{}", sha256(&build.archive));
        server.set(&blob, Reply::Redirect(format!("https://cdn.test/{file}")));
        let manifest = json!({
            "schemaVersion": 2, "mediaType": MANIFEST, "artifactType": TARGET,
            "config": describe("application/vnd.oci.empty.v1+json", b"{}"),
            "layers": [describe("text/plain", b"notes"), describe("archive/zip", &build.archive)],
        });
        let mut entry = put_manifest(server, &base, &manifest, &[]);
        let (os, architecture) = build.platform.split_once('_').unwrap();
        entry["artifactType"] = json!(TARGET);
        entry["platform"] = json!({ "os": os, "architecture": architecture });
        manifests.push(entry);
    }
    let index = json!({
        "schemaVersion": 2, "mediaType": INDEX, "artifactType": "application/vnd.opentofu.provider",
        "manifests": manifests,
    });
    let tag = release.version.replace('+', "_");
    put_manifest(server, &base, &index, &[&tag]);
    server.set("oci.test/v2/", Reply::body("{}"));
    let more = format!("Link: </v2/{repository}/tags/list?last=latest>; rel=\"next\"");
    let first = json!({ "tags": ["latest"] }).to_string();
    server.set(&format!("{base}/tags/list"), Reply::Raw(200, more, first.as_bytes().into()));
    server.set(&format!("{base}/tags/list?last=latest"), Reply::json(&json!({ "tags": [tag] })));
    index
}

/// Replaces the index of version 1.0.0.
pub fn retag(server: &Server, repository: &str, index: &Value) {
    put_manifest(server, &format!("oci.test/v2/{repository}"), index, &["1.0.0"]);
}

#[test]
fn every_platform_is_pinned_and_tofu_accepts_the_lock_file() {
    let (server, release) = (Server::start(), Release::small("thing", "1.0.0"));
    publish_on_oci(&server, THING, &release);
    let machine = world::machine(&server);
    machine.configure(&format!("provider_installation {{\n{OCI_MIRROR}\n}}"));
    machine.tfbridge(&["install", THING]).ok();
    assert!(release.builds.iter().all(|build| machine.lock_file().contains(&build.zh())));
    machine.write("../terraform/.terraform.lock.hcl", machine.lock_file());
    machine.init_with("tofu", &[(THING, "")], &["-lockfile=readonly"]).ok();
}
