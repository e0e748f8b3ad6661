//! Import and `get`.

use serde_json::json;

use crate::client::{Client, secret};
use crate::program::{Program, token};
use crate::support::Sandbox;
use crate::{SDKS, assert_has};

#[test]
fn an_import_gives_inputs_that_validate_and_preview_clean() {
    let mut program = Program::new(&["sdk"]);
    let tank = json!({"key": "tank", "litres": 8, "gallons": 2, "serial": "s", "reserve": [{"litres": 4, "gallons": 1}]});
    program.store().put("tank", "tank", &tank);
    program.import(&token("sdk:Tank"), "tank", "tank").success();
    let inputs = program.stored()["tank"]["inputs"].take();
    assert_eq!(
        (inputs.as_object().unwrap().len(), inputs["reserve"].as_object().unwrap().len()),
        (3, 1),
        "{inputs}"
    );
    program.add("tank", "sdk:Tank", inputs).up().unchanged();

    program.import(&token("sdk:Tank"), "nothing", "nothing").failure("does not exist");
    assert!(program.stored()["nothing"].is_null());
}

#[test]
fn what_was_created_imports_with_no_diff() {
    for sdk in SDKS {
        let sandbox = Sandbox::new();
        let client = Client::start(&sandbox, sdk);
        let thing = json!({"key": "k", "keepers": ["mo", "al"], "depth": 0, "enabled": false, "password": "p", "notes": {"a": ""}});
        let blocks = json!({
            "key": "k", "roof": {"pitch": 0}, "gates": [{"side": "n", "latch": {"keys": ["b", "a"]}}],
            "feeds": [{"food": "hay", "grams": 0}, {"food": "oats", "recipe": "r"}],
        });
        for (kind, inputs) in [("Thing", thing), ("Blocks", blocks)] {
            client.create(kind, &inputs).unwrap();
            let imported = client.import(kind, "k").unwrap().unwrap();
            assert_eq!(client.diff(&imported, &imported.inputs), "", "{sdk} {kind} {}", imported.inputs);
            assert_eq!(client.diff(&imported, &inputs), "", "{sdk} {kind}");
            assert!(imported.inputs["serial"].is_null() && imported.inputs["gates"][0]["serial"].is_null());
            assert!(kind != "Thing" || imported.inputs["password"] == secret("p"));
        }
    }
}

#[test]
fn a_resource_with_no_id_keeps_the_one_it_was_imported_by() {
    let sandbox = Sandbox::new();
    let client = Client::start(&sandbox, "fw");
    for kind in ["NoId", "SecretId"] {
        client.create(kind, &json!({"key": "k"})).unwrap();
        assert_eq!(client.refresh(&client.import(kind, "k").unwrap().unwrap()).id, "k");
    }
}

#[test]
fn an_importer_that_finds_none_or_several_imports_nothing() {
    let sandbox = Sandbox::new();
    let (client, store) = (Client::start(&sandbox, "raw"), sandbox.store());
    client.create("Faulty", &json!({})).unwrap();
    for fault in ["import-none", "read-absent"] {
        store.set_faults(fault);
        assert!(client.import("Faulty", "main").unwrap().is_none());
    }
    for (fault, message) in [("import-several", "stands for 2 resources"), ("import-grpc", "line went dead")]
    {
        store.set_faults(fault);
        assert_has(&client.import("Faulty", "main").unwrap_err().message, message);
    }
}

#[test]
fn get_reads_by_id_whatever_else_the_program_knows() {
    for sdk in SDKS {
        let sandbox = Sandbox::new();
        let client = Client::start(&sandbox, sdk);
        client.create("Thing", &json!({"key": "k", "label": "real", "width": 3})).unwrap();
        for known in [json!({}), json!({"label": "guessed"})] {
            let found = client.get("Thing", "k", &known).unwrap().unwrap();
            assert_eq!(
                (&found.outputs["label"], &found.outputs["token"]),
                (&json!("real"), &secret("token-k"))
            );
            assert!(client.get("Thing", "nothing", &known).unwrap().is_none());
        }
    }
}
