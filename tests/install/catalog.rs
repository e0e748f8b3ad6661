//! Provider releases, and how the test registry and the test mirror publish them.
//!
//! The registry answers as the public ones do: the archive is on another host, behind a redirect to a signed
//! link; the checksum list also names a manifest; and a subkey signs it.

use std::io::{Cursor, Write};
use std::sync::{Arc, LazyLock};

use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine;
use pgp::composed::{
    ArmorOptions, DetachedSignature, KeyType, SecretKeyParamsBuilder, SignedSecretKey, SubkeyParamsBuilder,
};
use pgp::crypto::hash::HashAlgorithm;
use pgp::ser::Serialize;
use pgp::types::Password;
use pulumi_tfbridge::shim::install::Platform;
use rand_core::OsRng;
use serde_json::{Value, json};
use zip::CompressionMethod;
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::server::{Reply, Server};

pub const OTHER_PLATFORM: &str = "plan9_arm";
/// Stands in the query of download links, and must appear in no message.
pub const LINK_SECRET: &str = "link-secret";

pub fn this_platform() -> String {
    Platform::current().to_string()
}

pub fn sha256(content: &[u8]) -> String {
    hex::encode(digest(&SHA256, content))
}

pub struct Signer(SignedSecretKey);

static PUBLISHER: LazyLock<Signer> = LazyLock::new(Signer::generate);

impl Signer {
    pub fn generate() -> Self {
        let subkey =
            SubkeyParamsBuilder::default().key_type(KeyType::Ed25519Legacy).can_sign(true).build().unwrap();
        let mut params = SecretKeyParamsBuilder::default();
        params
            .key_type(KeyType::Ed25519Legacy)
            .can_certify(true)
            .primary_user_id("test key".into())
            .subkey(subkey);
        Self(params.build().unwrap().generate(OsRng).unwrap())
    }

    pub fn sign(&self, content: &[u8]) -> Vec<u8> {
        let key = &self.0.secret_subkeys[0].key;
        let signature = DetachedSignature::sign_binary_data(
            OsRng,
            key,
            &Password::empty(),
            HashAlgorithm::Sha256,
            content,
        );
        signature.unwrap().to_bytes().unwrap()
    }

    fn armored(&self) -> String {
        self.0.to_public_key().to_armored_string(ArmorOptions::default()).unwrap()
    }
}

#[derive(Clone)]
pub struct Build {
    pub platform: String,
    pub archive: Arc<[u8]>,
    pub h1: String,
}

impl Build {
    /// `files` are sorted by name. The archive gives them no executable bit, as one made on Windows does not.
    pub fn of(platform: &str, files: &[(&str, &[u8])]) -> Self {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        let mut listing = Vec::new();
        for (name, content) in files {
            let large = content.len() > 1 << 20;
            let method = if large { CompressionMethod::Stored } else { CompressionMethod::Deflated };
            let options = SimpleFileOptions::default().compression_method(method);
            if name.ends_with('/') {
                zip.add_directory(*name, options).unwrap();
            } else {
                zip.start_file(*name, options).unwrap();
                zip.write_all(content).unwrap();
            }
            writeln!(listing, "{}  {name}", sha256(content)).unwrap();
        }
        let h1 =
            format!("h1:{}", base64::engine::general_purpose::STANDARD.encode(digest(&SHA256, &listing)));
        Self { platform: platform.into(), archive: zip.finish().unwrap().into_inner().into(), h1 }
    }

    pub fn zh(&self) -> String {
        format!("zh:{}", sha256(&self.archive))
    }
}

/// One version of `hashicorp/NAME`. Its first build is for this platform.
#[derive(Clone)]
pub struct Release {
    pub name: String,
    pub version: String,
    pub builds: Vec<Build>,
}

impl Release {
    /// A release whose "binary" holds `content`.
    pub fn with_binary(name: &str, version: &str, content: &[u8]) -> Self {
        let binary = format!("terraform-provider-{name}_v{version}_x5");
        let build = |platform: &str, content: &[u8]| {
            Build::of(platform, &[("LICENSE", b"license"), ("docs/index.md", b"docs"), (&binary, content)])
        };
        let builds = vec![build(&this_platform(), content), build(OTHER_PLATFORM, b"another platform")];
        Self { name: name.into(), version: version.into(), builds }
    }

    pub fn small(name: &str, version: &str) -> Self {
        Self::with_binary(name, version, format!("{name} {version}").as_bytes())
    }

    /// The real random provider.
    pub fn random() -> Self {
        static RANDOM: LazyLock<Release> = LazyLock::new(|| {
            Release::with_binary(
                "random",
                "3.9.0",
                &fs_err::read(crate::support::tools::provider("random")).unwrap(),
            )
        });
        RANDOM.clone()
    }

    pub fn file_name(&self, build: &Build) -> String {
        format!("terraform-provider-{}_{}_{}.zip", self.name, self.version, build.platform)
    }

    fn download_document(&self, build: &Build) -> String {
        let platform = build.platform.replace('_', "/");
        format!("registry.test/v1/providers/hashicorp/{}/{}/download/{platform}", self.name, self.version)
    }

    /// The registry's description of the first build.
    pub fn download_url(&self) -> String {
        self.download_document(&self.builds[0])
    }

    /// Where the registry's link to the first build ends up.
    pub fn archive_url(&self) -> String {
        format!("cdn.test/{}", self.file_name(&self.builds[0]))
    }

    pub fn sums_url(&self) -> String {
        format!("registry.test/sums/{}/{}/SHA256SUMS", self.name, self.version)
    }
}

pub fn versions_url(name: &str) -> String {
    format!("registry.test/v1/providers/hashicorp/{name}/versions")
}

/// Makes `releases`, all of one provider, what registry.test has of it.
pub fn publish(server: &Server, releases: &[Release]) {
    let services = json!({ "login.v1": { "client": "cli" }, "providers.v1": "/v1/providers/" });
    server.set("registry.test/.well-known/terraform.json", Reply::json(&services));
    let versions: Vec<Value> = releases.iter().map(|release| publish_release(server, release)).collect();
    server.set(
        &versions_url(&releases[0].name),
        Reply::json(&json!({ "versions": versions, "warnings": null })),
    );
}

fn publish_release(server: &Server, release: &Release) -> Value {
    let sums_path = release.sums_url().replace("registry.test", "");
    let mut sums =
        format!("{}  terraform-provider-{}_manifest.json\n", sha256(b"{}"), release.name).into_bytes();
    let mut platforms = Vec::new();
    for build in &release.builds {
        let (file, sum) = (release.file_name(build), sha256(&build.archive));
        let (os, arch) = build.platform.split_once('_').unwrap();
        writeln!(sums, "{sum}  {file}").unwrap();
        platforms.push(json!({ "os": os, "arch": arch }));
        let key = json!({ "key_id": "0", "ascii_armor": PUBLISHER.armored(), "trust_signature": "", "source_url": null });
        let download = json!({
            "protocols": ["5.0"], "os": os, "arch": arch, "filename": file, "shasum": sum,
            "download_url": format!("https://releases.test/{file}"),
            "shasums_url": sums_path, "shasums_signature_url": format!("{sums_path}.sig"),
            "signing_keys": { "gpg_public_keys": [key] },
        });
        server.set(&release.download_document(build), Reply::json(&download));
        server.set(
            &format!("releases.test/{file}"),
            Reply::Redirect(format!("https://cdn.test/{file}?sig={LINK_SECRET}")),
        );
        server.set(&format!("cdn.test/{file}"), Reply::Body(build.archive.clone()));
    }
    server.set(&format!("{}.sig", release.sums_url()), Reply::body(PUBLISHER.sign(&sums)));
    server.set(&release.sums_url(), Reply::body(sums));
    json!({ "version": release.version, "protocols": ["5.0"], "platforms": platforms })
}

/// Makes `release` what mirror.test has of that provider on `host`. Returns the provider's folder there.
pub fn publish_on_mirror(server: &Server, host: &str, release: &Release) -> String {
    let folder = format!("mirror.test/providers/{host}/hashicorp/{}", release.name);
    let mut archives = serde_json::Map::new();
    for build in &release.builds {
        let file = release.file_name(build);
        server.set(&format!("{folder}/{file}"), Reply::Body(build.archive.clone()));
        archives.insert(build.platform.clone(), json!({ "url": file, "hashes": [build.h1] }));
    }
    server.set(&format!("{folder}/{}.json", release.version), Reply::json(&json!({ "archives": archives })));
    server
        .set(&format!("{folder}/index.json"), Reply::json(&json!({ "versions": { &release.version: {} } })));
    folder
}
