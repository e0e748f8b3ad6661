//! Copies of secrets that Terraform's state does not mark.

use serde_json::{Value, json};

use super::support::{Terraform, echoes, is_secret, tools};
use super::{assert_hidden, empty_stack, import, read};

#[test]
fn no_form_of_any_secret_reaches_the_program_the_stack_or_the_list() {
    let (mut terraform, stack, mut random) = (Terraform::new(), empty_stack(), echoes::random());
    terraform.add_fixture("echo");
    stack.link("terraform-provider-echo", &tools::fixture("echo"));
    let mut resources = json!({"open": {"value": "nothing to hide"}});
    let mut outputs = json!({"open": {"value": "${echo_text.open.copies.plain}"}});
    for index in 0..4 {
        let copies = format!("${{echo_text.source{index}.copies}}");
        let password = echoes::any_secret(&mut random).replace("%{", "%%{").replace("${", "$${");
        resources[format!("source{index}")] = json!({ "password": password });
        resources[format!("copy{index}")] = json!({"users": copies, "value": "apart"});
        outputs[format!("copies{index}")] = json!({ "value": copies });
    }
    resources["known"] = json!({"password": "zebra7marker"});
    resources["keyed"] = json!({"for_each": {"a zebra7marker": 1}, "value": "apart"});
    terraform.config(&json!({"resource": {"echo_text": resources}, "output": outputs}));
    terraform.apply().success();

    let run = import(&stack, &terraform, &["--program", "--provider=terraform-provider-echo"]).success();
    assert!(run.mentions("echo_text.copy0: users holds the text of a secret"), "{}", run.text());
    assert!(run.mentions("echo_text.keyed[\"a [secret]\"]: its key is made from a secret"), "{}", run.text());
    assert!(!run.mentions("zebra7marker") && !run.mentions("open: value"), "{}", run.text());
    for index in 0..4 {
        let copies = &terraform.outputs()[format!("copies{index}")];
        let forms: Vec<_> = copies.as_object().unwrap().values().filter_map(Value::as_str).collect();
        // A short one may be part of a ciphertext or a time by chance.
        assert_hidden(&stack, &run, &forms.into_iter().filter(|form| form.len() > 6).collect::<Vec<_>>());
    }
    let resources = stack.resources();
    let find = |end: &str| resources.iter().find(|it| it["urn"].as_str().unwrap().ends_with(end)).unwrap();
    for index in 0..4 {
        let (users, output) = (&find(&format!("::copy{index}"))["inputs"]["users"], format!("copies{index}"));
        for copies in [users, &find("test-test")["outputs"][output]] {
            assert!(copies.as_object().unwrap().values().all(is_secret), "{copies}");
        }
    }
    assert!(read(&stack, "Main.yaml").contains("nothing to hide"));
    stack.preview().changed(&[]);
}
