//! Resource identity, and List, whose IDs are identities.

use pulumi_tfbridge::tfbridge::runtime::server::rpc::ListRequest;
use pulumi_tfbridge::tfbridge::runtime::server::rpc::list_response::Response;
use serde_json::json;

use crate::client::{Client, encode};
use crate::program::{Program, token};
use crate::support::{Plugin, Sandbox, Stack, tools};
use crate::{SDKS, assert_has};

#[test]
fn an_identity_is_stored_upgraded_and_sent_with_every_call() {
    let mut sandbox = Sandbox::new();
    let store = sandbox.store();
    let old = Client::start(&sandbox, "fw").create("Identified", &json!({})).unwrap();
    assert_eq!(old.meta()["identity"], json!({"key": "main", "region": "north"}));

    sandbox.env("FIXTURE_VERSION", "2");
    let client = Client::start(&sandbox, "fw");
    let updated = client.apply(&old, &json!({"label": "b"})).unwrap();
    client.delete(&client.refresh(&updated)).unwrap();
    assert_eq!(store.calls("upgrade-identity").len(), 1);
    let sent: Vec<_> =
        store.calls("identity").iter().map(|call| json!([call["during"], call["received"]])).collect();
    assert_eq!(
        sent,
        ["read", "update", "read", "delete"].map(|call| json!([call, {"slug": "main", "region": "north"}]))
    );
}

#[test]
fn a_resource_imports_by_its_identity() {
    let mut program = Program::new(&SDKS);
    for sdk in SDKS {
        program.store().put("identified", sdk, &json!({"id": sdk, "key": sdk, "label": "found"}));
        let kind = format!("{sdk}:Identified");
        program.import(&token(&kind), sdk, &json!({"key": sdk}).to_string()).success();
        program.add(sdk, &kind, json!({"label": "found"}));
    }
    program.refresh_and("up").unchanged();
    let misspelt = Client::start(&program, "fw").import("Identified", r#"{"kye": "fw"}"#).unwrap_err();
    assert_has(&misspelt.message, r#"did you mean "key"?"#);
}

#[test]
fn a_listing_comes_in_pages_of_ids_that_import() {
    let sandbox = Sandbox::new();
    let (client, store) = (Client::start(&sandbox, "fw"), sandbox.store());
    for key in ["a1", "a2", "a3", "a4", "a5", "b1"] {
        store.put("identified", key, &json!({"id": key, "key": key}));
    }
    let query = ListRequest { query: encode(&json!({"keyPrefix": "a"})), ..ListRequest::default() };
    let (mut request, mut pages) = (Some(ListRequest { page_size: 2, ..query.clone() }), Vec::new());
    while let Some(current) = request.take() {
        let mut page = Vec::new();
        for item in client.list("Identified", current.clone()).unwrap() {
            match item {
                Response::Result(found) => {
                    page.push(client.import("Identified", &found.id).unwrap().unwrap().id);
                }
                Response::Continuation(next) => {
                    request =
                        Some(ListRequest { continuation_token: next.continuation_token, ..current.clone() });
                }
                Response::Computed(_) => panic!("the query is known"),
            }
        }
        pages.push(page.join(" "));
    }
    assert_eq!(pages, ["a1 a2", "a3 a4", "a5"]);
    assert_eq!(store.calls("list").len(), 1);
    assert_eq!(client.list("Identified", ListRequest { limit: 3, ..query.clone() }).unwrap().len(), 3);

    let unknown = ListRequest { query: encode(&json!({"keyPrefix": "?"})), ..ListRequest::default() };
    assert!(matches!(client.list("Identified", unknown).unwrap()[..], [Response::Computed(_)]));
    assert_has(&client.list("Thing", query.clone()).unwrap_err().message, "cannot list");
    store.set_faults("list-error");
    assert_has(&client.list("Identified", query).unwrap_err().message, "list refused");
}

#[test]
fn the_cli_lists_resources() {
    let sandbox = Stack::sandbox();
    for key in ["a1", "b1"] {
        sandbox.store().put("identified", key, &json!({"id": key, "key": key}));
    }
    let package = format!("{:?} {:?}", Plugin::bridge().binary.display(), tools::fixture("fw").display());
    let kind = token("fw:Identified");
    let words =
        ["do", "--package", &package, "--output", "json", &kind, "list", "--all", "--key-prefix", "a"];
    let listed = sandbox.run(tools::program("pulumi"), &words).json();
    assert_eq!(listed, json!([{"id": r#"{"key":"a1","region":"north"}"#, "name": "Object a1"}]));
}
