//! The settings. Unless a row says otherwise, the source is on registry.test and no variable or file is set.

use std::io::Write;

use flate2::write::GzEncoder;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use serde_json::json;

use super::row::{BOTH, Row, TERRAFORM, TOFU, release, row};
use crate::catalog::{Build, Release, publish_on_mirror, this_platform, versions_url};
use crate::oci::{OCI_MIRROR, publish_on_oci, retag};
use crate::server::{Reply, Server, basic};
use crate::support::Sandbox;
use crate::world::THING;

const REGISTRY: &str = "registry.test releases.test cdn.test";
const OCI: &str = "oci.test cdn.test";
const MIRROR: &str = r#"network_mirror { url = "https://mirror.test/providers/" }"#;
const MIRRORED: &str = "mirror.test/providers/registry.test/hashicorp/thing";
const NOT_TERRAFORMS: &str = r#"direct { exclude = ["registry.terraform.io/*/*"] }"#;
const PROXY: &str = "http://proxy.test:3128";
const LOGIN: &str = "ann:s3cret";

pub fn rows() -> Vec<Row> {
    [hosts(), files(), proxies(), certificates(), tokens(), answers(), oci_layout(), oci_logins()]
        .into_iter()
        .flatten()
        .collect()
}

fn methods(blocks: &[&str]) -> String {
    format!("provider_installation {{\n{}\n}}\n", blocks.join("\n"))
}

fn mirrored(name: &'static str, tools: &'static [&'static str]) -> Row {
    row(name, tools).config(&methods(&[MIRROR]))
}

fn and_registry(hosts: &str) -> String {
    format!("{hosts} {REGISTRY}")
}

/// A row whose source has no host.
fn short(name: &'static str, tools: &'static [&'static str]) -> Row {
    row(name, tools).source("hashicorp/thing")
}

fn mirror_has(hosts: &'static [&str]) -> impl Fn(&Server) {
    move |server| hosts.iter().for_each(|host| drop(publish_on_mirror(server, host, &release())))
}

fn unpacked(folder: &str, host: &str) -> String {
    format!("{folder}/{host}/hashicorp/thing/1.0.0/{}/terraform-provider-thing_v1.0.0", this_platform())
}

fn hosts() -> Vec<Row> {
    let public: &[&str] = &["registry.terraform.io", "registry.opentofu.org"];
    let nexus = r#"host "registry.terraform.io" { services = { "providers.v1" = "https://registry.test/v1/providers/" } }"#;
    let disk = r#"filesystem_mirror { path = "~/disk" }"#;
    let refuses_opentofu = |status| {
        move |server: &Server| {
            let index = "mirror.test/providers/registry.opentofu.org/hashicorp/thing/index.json";
            server.set(index, Reply::Raw(status, "Retry-After: 0".into(), [].into()));
        }
    };
    vec![
        short("host: no configuration", TOFU).installs(&and_registry("registry.opentofu.org")),
        short("host: a block for Terraform's registry", TERRAFORM).config(nexus).installs(REGISTRY),
        short("host: excluded, and not on disk", TERRAFORM)
            .config(&methods(&[disk, NOT_TERRAFORMS]))
            .file(&unpacked("disk", "registry.opentofu.org"), "binary")
            .fails("", "registry.terraform.io/hashicorp/thing was not found"),
        short("host: excluded, and no method is left", TERRAFORM)
            .config(&methods(&[r#"direct { exclude = ["registry.terraform.io/hashicorp/*"] }"#]))
            .fails("", "covers registry.terraform.io/hashicorp/thing"),
        short("host: excluded, and a mirror for any host", TERRAFORM)
            .config(&methods(&[MIRROR, NOT_TERRAFORMS]))
            .server(mirror_has(public))
            .installs("mirror.test"),
        short("host: excluded, and mirrored only for OpenTofu", TERRAFORM)
            .config(&methods(&[MIRROR, NOT_TERRAFORMS]))
            .server(mirror_has(&public[1..]))
            .fails("mirror.test", "was not found in the mirror"),
        short("host: Terraform's registry is ruled out", TOFU)
            .config(&methods(&[NOT_TERRAFORMS]))
            .installs(&and_registry("registry.opentofu.org")),
        short("host: only Terraform's registry is allowed", TERRAFORM)
            .config(&methods(&[r#"direct { include = ["registry.terraform.io/*/*"] }"#]))
            .installs(&and_registry("registry.terraform.io")),
        short("host: a mirror answers 400 for the other", TERRAFORM)
            .config(&methods(&[MIRROR]))
            .server(mirror_has(&public[..1]))
            .server(refuses_opentofu(400))
            .installs("mirror.test"),
        short("host: a mirror answers 502 for the other", TERRAFORM)
            .config(&methods(&[MIRROR, "direct {}"]))
            .server(mirror_has(&public[..1]))
            .server(refuses_opentofu(502))
            .installs("mirror.test registry.terraform.io registry.test"),
        short("host: a mirror wants a token for every guess", BOTH)
            .config(&methods(&[MIRROR, "direct {}"]))
            .server(|server| server.require_token("mirror.test", "s3cret"))
            .fails("mirror.test", "Set TF_TOKEN_mirror_test"),
        short("host: a pattern without one", BOTH)
            .config(&methods(&[MIRROR, r#"direct { exclude = ["hashicorp/*"] }"#]))
            .fails("mirror.test", "was not found in the mirror"),
        short("host: .tofurc names Terraform's registry", TOFU)
            .file(".tofurc", nexus)
            .installs(&and_registry("registry.opentofu.org")),
        short("host: not in OpenTofu's registry", TOFU).source("hashicorp/absent").fails(
            "registry.opentofu.org registry.test",
            "would look for registry.terraform.io/hashicorp/absent",
        ),
    ]
}

fn files() -> Vec<Row> {
    let only_mirror = methods(&[MIRROR]);
    let json = json!({ "provider_installation": [{ "network_mirror": [{ "url": "https://mirror.test/providers/" }] }] });
    let hcl1 =
        "credentials \"other.test\" {\n note = <<-END\n  a \"quote\" }\n  END\n tab = \"\t\\x41\"\n}\n";
    vec![
        row("file: none", BOTH).installs(REGISTRY),
        row("file: TF_CLI_CONFIG_FILE hides the others", BOTH)
            .env("TF_CLI_CONFIG_FILE", "~/rc")
            .file("rc", &only_mirror)
            .config(&methods(&["direct {}"]))
            .installs("mirror.test"),
        row("file: TF_CLI_CONFIG_FILE is missing", BOTH).env("TF_CLI_CONFIG_FILE", "~/rc").installs(REGISTRY),
        row("file: JSON in .terraform.d", BOTH)
            .file(".terraform.d/a.tfrc.json", &json.to_string())
            .installs("mirror.test"),
        row("file: a heredoc and Go's escapes", BOTH)
            .config(&format!("{hcl1}{only_mirror}"))
            .installs("mirror.test"),
        mirrored("file: .tofurc hides .terraformrc", TOFU).file(".tofurc", "").installs(REGISTRY),
        mirrored("file: .terraformrc still rules Terraform's registry", TERRAFORM)
            .file(".tofurc", "")
            .source("registry.terraform.io/hashicorp/thing")
            .server(mirror_has(&["registry.terraform.io"]))
            .installs("mirror.test"),
        short("file: a folder in .terraformrc gives a source its host", TERRAFORM)
            .config(&methods(&[r#"filesystem_mirror { path = "~/folder" }"#]))
            .file(".tofurc", "")
            .file(&unpacked("folder", "registry.terraform.io"), "binary")
            .installs(""),
        row("file: tofurc in XDG_CONFIG_HOME", TOFU)
            .env("XDG_CONFIG_HOME", "~/xdg")
            .file("xdg/opentofu/tofurc", &only_mirror)
            .installs("mirror.test"),
        row("file: providers in OpenTofu's XDG_DATA_HOME", TOFU)
            .env("XDG_DATA_HOME", "~/xdg")
            .file(&unpacked("xdg/opentofu/plugins", "registry.test"), "binary")
            .installs(""),
        row("file: providers in .local/share", BOTH)
            .file(&unpacked(".local/share/terraform/plugins", "registry.test"), "binary")
            .installs(""),
        row("file: a mistake, which the tools report and pass over", BOTH)
            .config(&only_mirror.replace("url = ", "url "))
            .installs(REGISTRY)
            .but_we_refuse("", ".terraformrc, line 2"),
    ]
}

fn proxies() -> Vec<Row> {
    let proxied = |name, url| mirrored(name, BOTH).env("HTTPS_PROXY", url);
    let exempt = |name, list| proxied(name, PROXY).env("NO_PROXY", list);
    let wants_login = |server: &Server| server.require_proxy_login("ann:s3cret@#");
    vec![
        row("proxy: every host of a registry", BOTH)
            .env("HTTPS_PROXY", PROXY)
            .installs("registry.test@http releases.test@http cdn.test@http"),
        proxied("proxy: no scheme", "proxy.test:3128").installs("mirror.test@http"),
        proxied("proxy: over TLS", "https://proxy.test").installs("mirror.test@https"),
        proxied("proxy: SOCKS", "socks5://proxy.test").installs("mirror.test@socks"),
        proxied("proxy: SOCKS with a login", "socks5h://ann:s3cret%40%23@proxy.test:1080")
            .server(wants_login)
            .installs("mirror.test@socks"),
        proxied("proxy: a login", "http://ann:s3cret%40%23@proxy.test:3128")
            .server(wants_login)
            .installs("mirror.test@http"),
        proxied("proxy: a wrong login", "http://ann:s3cret@proxy.test:3128").server(wants_login).fails(
            "mirror.test@http",
            "through the proxy proxy.test:3128: tunnel error: proxy authorization required",
        ),
        proxied("proxy: a blocked host", PROXY).server(|server| server.block_at_proxy("mirror.test")).fails(
            "mirror.test@http",
            "through the proxy proxy.test:3128: it refuses to connect to that host",
        ),
        proxied("proxy: not a URL", "http://ann:s3cret#@proxy.test:3128")
            .fails("", "HTTPS_PROXY is not a URL"),
        proxied("proxy: an empty variable beside a lower-case one", "")
            .env("https_proxy", PROXY)
            .installs("mirror.test@http"),
        proxied("proxy: upper case wins", PROXY)
            .env("https_proxy", "socks5://proxy.test")
            .installs("mirror.test@http"),
        mirrored("proxy: ALL_PROXY and HTTP_PROXY do not apply", BOTH)
            .env("ALL_PROXY", "socks5://proxy.test")
            .env("HTTP_PROXY", PROXY)
            .installs("mirror.test"),
        row("proxy: ALL_PROXY does not rescue", BOTH)
            .source("unknown.test/hashicorp/thing")
            .env("ALL_PROXY", PROXY)
            .fails("", "ALL_PROXY does not apply"),
        row("proxy: HTTP_PROXY for a plain download", BOTH)
            .env("HTTP_PROXY", PROXY)
            .server(|server| {
                let url = format!("http://{}", release().archive_url());
                server.edit_json(&release().download_url(), |download| download["download_url"] = json!(url));
            })
            .installs("registry.test cdn.test@http"),
        exempt("proxy: NO_PROXY with a wildcard", "x.example, *.test").installs("mirror.test"),
        exempt("proxy: NO_PROXY with the port", "MIRROR.test:443").installs("mirror.test"),
        exempt("proxy: NO_PROXY that does not match", "mirror.test:8443,.mirror.test,ror.test,127.0.0.0/8")
            .installs("mirror.test@http"),
        exempt("proxy: NO_PROXY for everything", "*").installs("mirror.test"),
        row("proxy: chosen anew at each redirect", BOTH)
            .env("HTTPS_PROXY", PROXY)
            .env("no_proxy", "releases.test")
            .installs("registry.test@http releases.test cdn.test@http"),
        row("proxy: never for localhost", BOTH)
            .env("HTTPS_PROXY", PROXY)
            .config(&methods(&[&MIRROR.replace("mirror.test", "localhost:8443")]))
            .server(|server| copy_mirror_to(server, "localhost:8443"))
            .installs("localhost"),
    ]
}

fn mirror_files() -> [String; 3] {
    ["index.json", "1.0.0.json", &release().file_name(&release().builds[0])]
        .map(|it| format!("{MIRRORED}/{it}"))
}

fn copy_mirror_to(server: &Server, host: &str) {
    for url in mirror_files() {
        server.set(&url.replace("mirror.test", host), Reply::Body(server.content(&url)));
    }
}

/// The server presents a certificate for `name` that the system does not trust.
/// `~/own/leaf.pem` holds it, and `~/ca/ca.pem` its issuer unless it is `self_signed`.
fn private(name: &'static str, self_signed: bool, expires: i32) -> impl Fn(&Server, &mut Sandbox) {
    move |server, machine| {
        let mut params = CertificateParams::new([name.to_owned()]).unwrap();
        params.not_after = rcgen::date_time_ymd(expires, 1, 1);
        let (key, mut authority) = (KeyPair::generate().unwrap(), params.clone());
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(DnType::CommonName, "company CA");
        let leaf = if self_signed {
            authority.self_signed(&key).unwrap()
        } else {
            let ca = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
            machine.write("../home/ca/ca.pem", ca.pem());
            params.signed_by(&key, &ca).unwrap()
        };
        machine.write("../home/own/leaf.pem", leaf.pem());
        server.present(&leaf, &key);
    }
}

fn certificates() -> Vec<Row> {
    let company = |name| mirrored(name, BOTH).with(private("mirror.test", false, 2999));
    let own = |name, host, expires| {
        mirrored(name, BOTH).with(private(host, true, expires)).env("SSL_CERT_FILE", "~/own/leaf.pem")
    };
    let beside = |name| {
        mirrored(name, BOTH)
            .with(|_, machine| drop(machine.write("../home/ca/ca.pem", &Server::start().ca_pem)))
    };
    vec![
        company("tls: an unknown CA").fails("mirror.test", "UnknownIssuer"),
        company("tls: SSL_CERT_FILE").env("SSL_CERT_FILE", "~/ca/ca.pem").installs("mirror.test"),
        company("tls: SSL_CERT_DIR").env("SSL_CERT_DIR", "~/missing:~/ca").installs("mirror.test"),
        company("tls: the leaf alone is trusted")
            .env("SSL_CERT_FILE", "~/own/leaf.pem")
            .installs("mirror.test"),
        beside("tls: SSL_CERT_FILE leaves the system's folder")
            .env("SSL_CERT_FILE", "~/ca/ca.pem")
            .installs("mirror.test"),
        beside("tls: SSL_CERT_DIR leaves the system's bundle")
            .env("SSL_CERT_DIR", "~/ca")
            .installs("mirror.test"),
        beside("tls: both variables leave nothing of the system's")
            .env("SSL_CERT_FILE", "~/missing")
            .env("SSL_CERT_DIR", "~/ca")
            .fails("mirror.test", "missing, which does not exist"),
        mirrored("tls: SSL_CERT_FILE is missing", BOTH)
            .env("SSL_CERT_FILE", "~/missing")
            .installs("mirror.test"),
        own("tls: self-signed and trusted", "mirror.test", 2999).installs("mirror.test"),
        own("tls: self-signed for another name", "other.test", 2999)
            .fails("mirror.test", "is not valid: invalid peer certificate: certificate not valid for name"),
        own("tls: self-signed and expired", "mirror.test", 2001).fails("mirror.test", "this machine's clock"),
        mirrored("tls: self-signed and not trusted", BOTH)
            .with(private("mirror.test", true, 2999))
            .fails("mirror.test", "it is its own CA"),
    ]
}

fn tokens() -> Vec<Row> {
    let guarded =
        |name, tools| row(name, tools).server(|server| server.require_token("registry.test", "s3cret"));
    let block = |host: &str| format!("credentials \"{host}\" {{ token = \"s3cret\" }}\n");
    let stored = json!({ "credentials": { "registry.test": { "token": "s3cret" } } }).to_string();
    let helper = "#!/bin/sh\necho '{\"token\": \"s3cret\"}'\n";
    let with_login = methods(&[&MIRROR.replace("//", "//ann:s3cret@")]);
    let plain = "http://registry.test/v1/providers/";
    let moved_to = |host: &'static str| {
        move |server: &Server| {
            copy_mirror_to(server, host);
            server.require_token(host, "s3cret");
            let index = &mirror_files()[0];
            server.set(index, Reply::Redirect(format!("https://{}", index.replace("mirror.test", host))));
        }
    };
    let download_needs_login = |server: &Server| server.guard("releases.test", &basic(LOGIN), "Basic");
    vec![
        guarded("token: none", BOTH).fails("registry.test", "Set TF_TOKEN_registry_test"),
        guarded("token: a variable beats a block", BOTH)
            .config(&block("registry.test").replace("s3cret", "old"))
            .env("TF_TOKEN_registry_test", "s3cret")
            .installs(REGISTRY),
        guarded("token: from terraform login", BOTH)
            .file(".terraform.d/credentials.tfrc.json", &stored)
            .installs(REGISTRY),
        guarded("token: from tofu login, in XDG_CONFIG_HOME", TOFU)
            .env("XDG_CONFIG_HOME", "~/xdg")
            .file("xdg/opentofu/credentials.tfrc.json", &stored)
            .installs(REGISTRY),
        guarded("token: in .terraformrc beside a .tofurc", TERRAFORM)
            .config(&block("registry.test"))
            .file(".tofurc", "")
            .installs(REGISTRY),
        guarded("token: from a helper", BOTH)
            .config("credentials_helper \"vault\" {}")
            .file(".terraform.d/plugins/terraform-credentials-vault", helper)
            .installs(REGISTRY),
        guarded("token: from a helper in XDG_DATA_HOME", TOFU)
            .config("credentials_helper \"vault\" {}")
            .env("XDG_DATA_HOME", "~/xdg")
            .file("xdg/opentofu/plugins/terraform-credentials-vault", helper)
            .installs(REGISTRY),
        guarded("token: follows the discovery document", BOTH)
            .source("other.test/hashicorp/thing")
            .config(&block("other.test"))
            .installs(&and_registry("other.test")),
        guarded("token: of the discovered host itself", BOTH)
            .source("other.test/hashicorp/thing")
            .config(&(block("registry.test") + &block("other.test").replace("s3cret", "another")))
            .fails("other.test registry.test", "")
            .but_we_install(&and_registry("other.test")),
        guarded("token: asked for under the source's host", BOTH)
            .source("other.test/hashicorp/thing")
            .fails("other.test registry.test", "Set TF_TOKEN_other_test"),
        guarded("token: follows a host block to plain HTTP", BOTH)
            .source("other.test/hashicorp/thing")
            .config(&format!(
                "{}host \"other.test\" {{ services = {{ \"providers.v1\" = {plain:?} }} }}",
                block("other.test")
            ))
            .installs(REGISTRY),
        guarded("token: a discovery document points to plain HTTP", BOTH)
            .config(&block("registry.test"))
            .server(move |server| {
                server.edit_json("registry.test/.well-known/terraform.json", |it| {
                    it["providers.v1"] = json!(plain);
                });
            })
            .installs(REGISTRY)
            .but_we_refuse("registry.test", "sent only over HTTPS"),
        mirrored("token: follows a redirect to a subdomain", BOTH)
            .env("TF_TOKEN_mirror_test", "s3cret")
            .server(moved_to("eu.mirror.test"))
            .installs("mirror.test eu.mirror.test"),
        mirrored("token: is dropped at a redirect to another host", BOTH)
            .env("TF_TOKEN_mirror_test", "s3cret")
            .server(moved_to("other.test"))
            .fails("mirror.test other.test", "a token does not follow to another host"),
        mirrored("token: does not go with a mirror's archive", BOTH)
            .env("TF_TOKEN_mirror_test", "s3cret")
            .server(|server| server.guard("mirror.test", "Bearer s3cret", "Bearer"))
            .fails("mirror.test", "Put a login for mirror.test in ~/.netrc"),
        row("login: in a mirror's URL", BOTH)
            .config(&with_login)
            .server(|server| server.guard("mirror.test", &basic(LOGIN), "Basic"))
            .installs("mirror.test"),
        row("login: in a mirror's URL, beside a token", BOTH)
            .config(&format!("{with_login}{}", block("mirror.test")))
            .server(|server| server.require_token("mirror.test", "s3cret"))
            .server(|server| server.guard(&mirror_files()[2], &basic(LOGIN), "Basic"))
            .installs("mirror.test"),
        row("login: .netrc for the download", TERRAFORM)
            .file(".netrc", "machine releases.test login ann password s3cret\n")
            .server(download_needs_login)
            .installs(REGISTRY),
        row("login: the default in .netrc", TERRAFORM)
            .file(".netrc", "default login ann password s3cret\n")
            .server(download_needs_login)
            .installs(REGISTRY),
    ]
}

fn answers() -> Vec<Row> {
    let to_plain_http = |file: usize| {
        move |server: &Server| {
            copy_mirror_to(server, "other.test");
            let url = &mirror_files()[file];
            server.set(url, Reply::Redirect(format!("http://{}", url.replace("mirror.test", "other.test"))));
        }
    };
    let flaky = |server: &Server| server.queue(&versions_url("thing"), vec![Reply::Throttled; 5]);
    vec![
        mirrored("answer: stored with gzip", BOTH)
            .server(|server| {
                for url in mirror_files() {
                    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
                    encoder.write_all(&server.content(&url)).unwrap();
                    let headers = "Content-Type: application/json\r\nContent-Encoding: gzip";
                    server.set(&url, Reply::Raw(200, headers.into(), encoder.finish().unwrap().into()));
                }
            })
            .installs("mirror.test"),
        mirrored("answer: a hash that counts the archive's folders", BOTH)
            .server(|server| {
                let files: [(&str, &[u8]); 3] =
                    [("docs/", b""), ("docs/a", b"a"), ("terraform-provider-thing", b"b")];
                let builds = vec![Build::of(&this_platform(), &files)];
                publish_on_mirror(server, "registry.test", &Release { builds, ..release() });
            })
            .installs("mirror.test"),
        row("answer: a key with a no-break space", BOTH)
            .server(|server| {
                server.edit_json(&release().download_url(), |download| {
                    let key = &mut download["signing_keys"]["gpg_public_keys"][0]["ascii_armor"];
                    *key = json!(key.as_str().unwrap().replacen("\n\n", "\n\u{a0}\n", 1));
                });
            })
            .installs(REGISTRY),
        mirrored("answer: an archive moves to plain HTTP", BOTH)
            .server(to_plain_http(2))
            .installs("mirror.test other.test"),
        mirrored("answer: a document moves to plain HTTP", BOTH)
            .server(to_plain_http(0))
            .installs("mirror.test other.test")
            .but_we_refuse("mirror.test", "from HTTPS to plain HTTP"),
        row("answer: a mirror lacks what the registry has", BOTH)
            .source("other.test/hashicorp/thing")
            .config(&methods(&[MIRROR, "direct {}"]))
            .fails("mirror.test other.test registry.test", "")
            .but_we_install(&and_registry("mirror.test other.test")),
        row("answer: TF_REGISTRY_DISCOVERY_RETRY", BOTH)
            .env("TF_REGISTRY_DISCOVERY_RETRY", "5")
            .server(flaky)
            .installs(REGISTRY),
        row("answer: registry_protocols", TOFU)
            .config("registry_protocols { retry_count = 5 }")
            .server(flaky)
            .installs(REGISTRY),
        row("answer: too many failures", BOTH)
            .server(flaky)
            .fails("registry.test", "still failed after 4 attempts"),
    ]
}

/// A row under the OCI mirror, with more `config`.
fn oci(name: &'static str, config: &str) -> Row {
    row(name, TOFU).config(&format!("{}{config}", methods(&[OCI_MIRROR])))
}

fn oci_layout() -> Vec<Row> {
    let edit_index = |change: fn(&Server, &mut serde_json::Value)| {
        move |server: &Server| {
            let mut index = publish_on_oci(server, THING, &release());
            change(server, &mut index);
            retag(server, THING, &index);
        }
    };
    let mapped = r#"oci_mirror {
        repository_template = "oci.test/${hostname == "registry.opentofu.org" ? "public" : hostname}/${namespace}-${type}"
        include = ["registry.opentofu.org/*/*"]
    }"#;
    vec![
        oci("oci: anonymous", "").installs(OCI),
        oci("oci: through a proxy", "").env("HTTPS_PROXY", PROXY).installs("oci.test@http cdn.test@http"),
        short("oci: a template with an expression", TOFU)
            .config(&methods(&[mapped]))
            .server(|server| drop(publish_on_oci(server, "public/hashicorp-thing", &release())))
            .installs(OCI),
        oci("oci: a version with build metadata", "")
            .server(|server| drop(publish_on_oci(server, THING, &Release::small("thing", "1.1.0+corp.1"))))
            .installs(OCI),
        oci("oci: no such repository", "")
            .source("registry.test/hashicorp/absent")
            .fails("oci.test", "not found in the OCI mirror oci.test/registry.test/hashicorp/absent"),
        short("oci: no such repository, then the registry", TOFU)
            .config(&methods(&[OCI_MIRROR, "direct {}"]))
            .fails("oci.test registry.opentofu.org registry.test", "")
            .but_we_install(&and_registry("oci.test registry.opentofu.org")),
        oci("oci: no build for this platform", "")
            .server(edit_index(|_, index| drop(index["manifests"].as_array_mut().unwrap().remove(0))))
            .fails("oci.test", "only for plan9_arm"),
        oci("oci: another platform's manifest is missing", "")
            .server(edit_index(|_, index| {
                index["manifests"][1]["digest"] = json!(format!("sha256:{:064}", 0));
            }))
            .installs(OCI),
        oci("oci: a container image", "")
            .server(edit_index(|_, index| index["artifactType"] = json!(null)))
            .fails("oci.test", "not an index with the artifact type"),
        oci("oci: a changed manifest", "")
            .server(edit_index(|server, index| {
                let digest = index["manifests"][0]["digest"].as_str().unwrap();
                server.set(&format!("oci.test/v2/{THING}/manifests/{digest}"), Reply::body("{}"));
            }))
            .fails("oci.test", "does not match its digest"),
        oci("oci: a changed archive", "")
            .server(|server| {
                server.set(&release().archive_url(), Reply::Body(release().builds[1].archive.clone()));
            })
            .fails(OCI, "the checksum of"),
    ]
}

/// The store of blobs refuses a request that carries credentials.
fn basic_auth(server: &Server) {
    server.guard("oci.test", &basic(LOGIN), "Basic realm=\"oci\"");
    server.guard("cdn.test", "", "None");
}

fn oci_logins() -> Vec<Row> {
    let bearer = |login: &'static str| {
        move |server: &Server| {
            let challenge = r#"Bearer realm="https://auth.test/token",service="oci""#;
            server.guard("oci.test", "Bearer s3cret-grant", challenge);
            server.guard("auth.test", &if login.is_empty() { String::new() } else { basic(login) }, "Basic");
            server.guard("cdn.test", "", "None");
            server.set("auth.test/token", Reply::json(&json!({ "token": "s3cret-grant" })));
        }
    };
    let block = |prefix: &str, password: &str| {
        format!("oci_credentials \"{prefix}\" {{\n username = \"ann\"\n password = \"{password}\"\n}}\n")
    };
    let auths = |login: &str| {
        json!({ "auths": { "oci.test": { "auth": basic(login)["Basic ".len()..] } } }).to_string()
    };
    let helper = |row: Row, script: &str| {
        row.env("PATH", "~/bin:/usr/bin:/bin")
            .file("bin/docker-credential-corp", &format!("#!/bin/sh\n{script}\n"))
    };
    let grants =
        r#"[ "$1 $(cat)" = "get https://oci.test" ] && echo '{"Username": "ann", "Secret": "s3cret"}'"#;
    let with_service = "oci.test auth.test cdn.test";
    let oauth =
        "oci_credentials \"oci.test\" {\n access_token = \"s3cret-grant\"\n refresh_token = \"s3cret\"\n}";
    vec![
        oci("oci login: none", "").server(basic_auth).fails("oci.test", "Run `docker login oci.test`"),
        oci("oci login: basic", &block("oci.test", "s3cret")).server(basic_auth).installs(OCI),
        oci("oci login: an anonymous token", "").server(bearer("")).installs(with_service),
        oci("oci login: a token for a login", &block("oci.test", "s3cret"))
            .server(bearer(LOGIN))
            .installs(with_service),
        oci("oci login: a wrong password", &block("oci.test", "s3cret-old"))
            .server(bearer(LOGIN))
            .fails("oci.test auth.test", "The credentials for oci.test have expired"),
        oci("oci login: an access token", oauth).server(bearer(LOGIN)).installs(OCI),
        oci(
            "oci login: the longest prefix",
            &(block("oci.test", "old") + &block("oci.test/registry.test", "s3cret")),
        )
        .server(basic_auth)
        .installs(OCI),
        oci("oci login: Docker's file", "")
            .file(".docker/config.json", &auths(LOGIN))
            .server(bearer(LOGIN))
            .installs(with_service),
        oci("oci login: Podman's file comes first", "")
            .env("XDG_RUNTIME_DIR", "~/run")
            .file("run/containers/auth.json", &auths(LOGIN))
            .file(".docker/config.json", &auths("ann:old"))
            .server(basic_auth)
            .installs(OCI),
        oci(
            "oci login: a named file",
            "oci_default_credentials { docker_style_config_files = [\"auth.json\"] }",
        )
        .file("auth.json", &auths(LOGIN))
        .server(basic_auth)
        .installs(OCI),
        oci(
            "oci login: files are switched off",
            "oci_default_credentials { discover_ambient_credentials = false }",
        )
        .file(".docker/config.json", &auths(LOGIN))
        .server(basic_auth)
        .fails("oci.test", "without credentials"),
        oci("oci login: a broken file is passed over", &block("oci.test", "s3cret"))
            .file(".docker/config.json", "{ s3cret")
            .server(basic_auth)
            .installs(OCI),
        helper(oci("oci login: Docker's helper", ""), grants)
            .file(
                ".docker/config.json",
                r#"{"auths": {"oci.test": {}}, "credHelpers": {"oci.test": "corp"}}"#,
            )
            .server(basic_auth)
            .installs(OCI),
        helper(
            oci(
                "oci login: a default helper",
                "oci_default_credentials { docker_credentials_helper = \"corp\" }",
            ),
            grants,
        )
        .server(bearer(LOGIN))
        .installs(with_service),
        helper(
            oci("oci login: a helper that has none", ""),
            "echo credentials not found in native keychain; exit 1",
        )
        .file(".docker/config.json", r#"{"credsStore": "corp"}"#)
        .server(bearer(""))
        .installs(with_service),
        oci(
            "oci login: a missing helper",
            "oci_credentials \"oci.test\" { docker_credentials_helper = \"corp\" }",
        )
        .server(basic_auth)
        .fails("oci.test", "docker-credential-corp failed for oci.test: it is not on PATH"),
    ]
}
