//! What a user reads when an installation meets trouble.

use serde_json::json;

use crate::catalog::{LINK_SECRET, Release, publish, this_platform, versions_url};
use crate::server::{Reply, Server};
use crate::support::Sandbox;
use crate::world::{self, THING};

#[test]
fn each_failure_names_its_cause_and_a_next_step() {
    let server = Server::start();
    let mut elsewhere = Release::small("thing", "2.0.0");
    elsewhere.builds.remove(0);
    publish(&server, &[Release::small("thing", "1.0.0"), elsewhere]);
    server.set(&versions_url("portal"), Reply::body("<html>Sign in</html>"));
    let guarded = Release::small("guarded", "1.0.0");
    publish(&server, std::slice::from_ref(&guarded));
    server.set(&guarded.archive_url(), Reply::Status(403));
    server.require_token("other.test", "right");
    server.require_token("mirror.test", "right");
    let mut machine = world::machine(&server);
    machine.env("TF_TOKEN_mirror_test", "wrong");
    // Bound but not listening, so that it refuses connections and nobody else can take its port.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let (closed_host, own_host) =
        (closed.local_addr().unwrap().to_string(), format!("localhost:{}", server.port));

    let refusal = |machine: &Sandbox, args: &[&str]| {
        let stderr = machine.tfbridge(&[&["install"], args].concat()).fails_saying(&[]);
        let message = stderr.split_once("error: ").unwrap().1;
        message
            .replace(&this_platform(), "THIS_PLATFORM")
            .replace(&closed_host, "CLOSED")
            .replace(&own_host, "LOCAL")
    };
    let mut messages = [
        &["registry.test/hashicorp/absent"][..],
        &[THING, "~> 3.0"],
        &[THING, "2.0.0"],
        &[THING, "v1.0.0"],
        &["example.test/thing"],
        &["./terraform-provider-thing"],
        &["other.test/hashicorp/thing"],
        &["mirror.test/hashicorp/thing"],
        &["registry.test/hashicorp/guarded"],
        &["cdn.test/hashicorp/thing"],
        &["registry.test/hashicorp/portal"],
        &[&format!("{closed_host}/hashicorp/thing")],
        &[],
    ]
    .map(|args| refusal(&machine, args))
    .to_vec();
    machine.write("../home/ca.pem", &Server::start().ca_pem);
    messages.push(refusal(&machine, &[&format!("{own_host}/hashicorp/thing")]));
    machine.configure("provider_installation {\n  direct { exclude = [\"registry.test/*/*\"] }\n}");
    messages.push(refusal(&machine, &[THING]));
    insta::assert_snapshot!(messages.join("\n"));
}

#[test]
fn passing_failures_are_retried_and_lasting_ones_reported() {
    let (server, release) = (Server::start(), Release::small("thing", "1.0.0"));
    publish(&server, std::slice::from_ref(&release));
    server.edit_json(&versions_url("thing"), |list| list["warnings"] = json!(["archived\u{1b}[2J"]));
    let machine = world::machine(&server);

    server.edit_json(&release.download_url(), |download| {
        download["download_url"] = json!(format!("https://{}?sig={LINK_SECRET}", release.archive_url()));
    });
    server.queue(&release.archive_url(), vec![Reply::Throttled; 4]);
    let stderr = machine
        .tfbridge(&["install", THING])
        .fails_saying(&["still failed after 4 attempts: 429", "Try again later"]);
    assert!(!stderr.contains(LINK_SECRET), "{stderr}");

    server.queue(&versions_url("thing"), [Reply::Status(503), Reply::Status(500), Reply::Throttled]);
    let delays = ["in 0.5 s: 503", "in 1.0 s: 500", "in 0.0 s: 429"];
    machine.tfbridge(&["install", THING]).ok_saying(&[&delays[..], &["thing: archived [2J"]].concat());
}
