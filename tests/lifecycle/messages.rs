//! What the user reads about a faulty program, and the provider's warnings.

use serde_json::json;

use crate::client::{Client, secret};
use crate::program::Program;
use crate::support::{Sandbox, Stack};
use crate::{SDKS, assert_has, assert_lacks};

#[test]
fn each_fault_in_the_inputs_gets_one_clear_message() {
    let sandbox = Sandbox::new();
    let mut messages = Vec::new();
    for sdk in SDKS {
        let client = Client::start(&sandbox, sdk);
        for (kind, inputs) in [
            ("Thing", json!({"lable": "x"})),
            ("Thing", json!({"old_label": "x"})),
            ("Thing", json!({"width": "wide"})),
            ("Thing", json!({"width": 1.5})),
            ("Thing", json!({"keepers": "mo"})),
            ("Thing", json!({"serial": "mine"})),
            ("Blocks", json!({"gates": [{"side": "n"}, {}]})),
            ("Blocks", json!({"gates": [{"side": "n", "swingAngle": -1}]})),
            ("Blocks", json!({"roof": {"code": {"inner": "hunter2"}}})),
            ("Thing", json!({"password": {"inner": "hunter2"}})),
            ("Thnig", json!({})),
        ] {
            let message = client.create(kind, &inputs).unwrap_err().message;
            assert_lacks(&message, "hunter2");
            messages.push(format!("{sdk} {kind} {inputs}\n    {}", message.trim().replace('\n', "\n    ")));
        }
    }
    insta::assert_snapshot!(messages.join("\n"));
}

#[test]
fn a_missing_binary_and_a_file_that_is_no_provider_are_named() {
    let stack = Stack::new();
    let missing = stack.get_schema(&["./terraform-provider-nowhere"]).failure("terraform-provider-nowhere");
    assert_eq!(missing.count("error"), 1 + missing.count("rpc error"), "{}", missing.text());
    stack.link("terraform-provider-echo", "/bin/echo".as_ref());
    let run = stack.get_schema(&["./terraform-provider-echo"]);
    assert_eq!(run.failure("terraform-provider-echo").count("is not a usable Terraform provider"), 1);
}

#[test]
fn warnings_show_once_with_pulumis_names() {
    let mut program = Program::new(&SDKS);
    for sdk in SDKS {
        program.config(&format!("{sdk}:insecure"), &json!(true));
        let gates = json!({"gates": [{"side": "n", "swingAngle": 200}]});
        program.add(&format!("{sdk}-gate"), &format!("{sdk}:Blocks"), gates);
        program.add(&format!("{sdk}-old"), &format!("{sdk}:Thing"), json!({"oldLabel": "x"}));
    }
    let run = program.up().success();
    for warning in [
        "gates[0].swingAngle: The gate will hit the wall",
        "Certificates are not checked",
        "warning: oldLabel: ",
    ] {
        assert_eq!(run.count(warning), 2, "{warning} in:\n{}", run.text());
    }
}

#[test]
fn a_setting_is_one_value_however_it_is_spelt() {
    for sdk in SDKS {
        let sandbox = Sandbox::new();
        let quoted = r#"{"count":"4","jitter":"true"}"#;
        for retry in
            [json!({"count": 4, "jitter": true}), json!(r#"{"count":4,"jitter":true}"#), secret(quoted)]
        {
            let settings = json!({"retry": retry, "region": "007", "port": "80", "version": "0.0.0"});
            Client::unconfigured(&sandbox, sdk).configure(&settings).unwrap();
        }
        let received: Vec<_> =
            sandbox.store().calls("configure").iter().map(|call| call["received"].clone()).collect();
        assert_eq!(received, vec![received[0].clone(); 3]);
        for part in [r#""count":4"#, r#""jitter":true"#, r#""region":"007""#, r#""port":80"#] {
            assert_has(&received[0].to_string(), part);
        }
        let misspelt = Client::unconfigured(&sandbox, sdk).configure(&json!({"regoin": "x"})).unwrap_err();
        assert_has(&misspelt.message, r#"did you mean "region"?"#);
    }
}

#[test]
fn a_function_gives_its_result_or_names_the_argument_at_fault() {
    let sandbox = Sandbox::new();
    let client = Client::start(&sandbox, "fw");
    let joined = client.invoke("joinWords", &json!({"separator": "-", "words": ["a", "b"]})).unwrap();
    assert_eq!(joined, json!({"result": "a-b"}));
    let split = |text| client.invoke("splitPair", &json!({"separator": "=", "pairText": text}));
    assert_eq!(split("a=b").unwrap(), json!({"leftPart": "a", "rightPart": "b"}));
    assert!(split("ab").unwrap_err().message.starts_with("pairText"));
}
