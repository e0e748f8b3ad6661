//! What an import refuses, leaving all as it was.

use serde_json::json;

use super::kinds::pair;
use super::{config_flag, edit, import, objects, read};
use crate::support::tools;

#[test]
fn nothing_is_overwritten_or_half_imported() {
    let (terraform, stack) = pair();
    let apply = |name: &str| {
        fs_err::remove_file(terraform.state_file()).ok();
        terraform.config(
            &json!({ "resource": { "sdk_thing": { name: { "key": name, "password": "pass-word" } } } }),
        );
        terraform.apply().success();
    };
    apply("first");
    let (good, untouched) = (terraform.state(), stack.state_text());
    let binary = "--provider=./terraform-provider-sdk";

    terraform.write("terraform.tfstate", terraform.terraform(&["show", "-json"]).success().stdout);
    import(&stack, &terraform, &[binary]).failure("is the output of `terraform show -json`");
    let mut newer = good.clone();
    newer["resources"][0]["instances"][0]["schema_version"] = 9.into();
    terraform.write("terraform.tfstate", newer.to_string());
    import(&stack, &terraform, &[binary]).failure("the stored state has version 9");
    terraform.write("terraform.tfstate", good.to_string());
    import(&stack, &terraform, &["--provider=./terraform-provider-fw"]).failure("the state does not use");
    stack.write("Main.yaml", "# mine\n");
    import(&stack, &terraform, &[binary, "--program"]).failure("Main.yaml exists");
    let shown = import(&stack, &terraform, &[binary, "--dry-run"]).success();
    assert!(shown.mentions("sdk_thing.first -> sdk:index/thing:Thing first"));
    assert_eq!((stack.state_text(), read(&stack, "Main.yaml")), (untouched, "# mine\n".to_owned()));
    assert!(!stack.project().join("sdks").exists());

    import(&stack, &terraform, &[binary, "--program", "--force"]).success();
    import(&stack, &terraform, &["--force"])
        .failure("the stack already has the sdk:index/thing:Thing named first");

    // A second state joins the first, whose package and provider it shares.
    apply("second");
    import(&stack, &terraform, &["--program"]).failure("the project has resources already");
    import(&stack, &terraform, &[]).success();
    stack.preview().changed(&[("second", "delete")]);

    // The stack knows it by what is now an alias.
    stack.add_provider("sdk", &tools::fixture("sdk"), &["--modules"]);
    import(&stack, &terraform, &[]).failure("the stack already has the sdk:index/thing:Thing named second");
}

#[test]
fn force_loses_no_program_no_resource_and_no_state() {
    let (terraform, stack) = pair();
    let apply = |name: &str, region: &str| {
        fs_err::remove_file(terraform.state_file()).ok();
        terraform.config(&json!({
            "provider": { "sdk": { "region": region } },
            "resource": { "sdk_thing": { name: { "key": name } }, "terraform_data": { "once": {} } },
        }));
        terraform.apply().success();
    };
    let flags = ["--provider=./terraform-provider-sdk", "--program", "--force", &config_flag(&terraform)];
    apply("first", "east");
    let quiet = import(&stack, &terraform, &flags).success();
    assert!(!quiet.mentions("protected") && !quiet.mentions("other"), "{}", quiet.text());
    let first = read(&stack, "Main.yaml");

    apply("second", "west");
    let (second, file) = (fs_err::read(terraform.state_file()).unwrap(), terraform.state_file());
    let exported = stack.tfbridge(&["state", "export", "--force", file.to_str().unwrap()]).success();
    assert!(exported.mentions("sdk_thing.second: the replaced file has an object"), "{}", exported.text());
    let types: Vec<_> = objects(&terraform.state()).iter().map(|it| it["type"].clone()).collect();
    assert_eq!(types, ["sdk_thing", "terraform_data"]);
    fs_err::rename(file.with_extension("tfstate.before-export"), &file).unwrap();
    assert_eq!(fs_err::read(&file).unwrap(), second);

    stack.write("Pulumi.prod.yaml", "");
    let run = import(&stack, &terraform, &flags).success();
    for note in ["they are now protected", "other stacks (prod)", "other values for its settings region"] {
        assert!(run.mentions(note), "{note} is not in:\n{}", run.text());
    }
    assert_eq!(read(&stack, "Main.yaml.before-import"), first);
    stack.up().failure("protected");
    edit(&stack, "Main.yaml", "resources:\n", &first[first.find("resources:\n").unwrap()..]);
    stack.up().success();
    assert_ne!(stack.resource("first").unwrap()["protect"], true);
    assert_eq!(terraform.store().keys("thing"), ["first", "second"]);
}

#[test]
fn state_that_opentofu_encrypted_is_named_as_such() {
    let mut tofu = super::Terraform::tofu();
    let encryption = r#"
        key_provider "pbkdf2" "k" { passphrase = "a passphrase for this test" }
        method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
        state { method = method.aes_gcm.m }
    "#;
    tofu.env("TF_ENCRYPTION", encryption);
    tofu.config(&json!({ "resource": { "terraform_data": { "a": {} } } }));
    tofu.apply().success();
    tofu.tfbridge(&["state", "import", "terraform.tfstate"]).failure("is encrypted by OpenTofu");
}
