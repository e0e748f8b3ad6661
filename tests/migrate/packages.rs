//! Adopted packages and named plugins, on the way in and on the way out.

use serde_json::json;

use super::kinds::pair;
use super::support::{Plugin, tools};
use super::{assert_empty_plan, config_flag, edit, export, import, read};

#[test]
fn a_state_lands_on_an_adopted_package_and_leaves_it_again() {
    let (terraform, stack) = pair();
    let config = |colour: &str| {
        terraform.config(&json!({ "resource": {
            // The package has a default for `label`, and takes an asset in the place of a shared one's.
            "sdk_thing": { "barn": { "key": "barn", "colour": colour } },
            "sdk_shared": { "notice": { "key": "notice", "label": "notice.txt" } },
            "sdk_blocks": { "aviary": { "roof": { "material": "slate" }, "label": "${sdk_thing.barn.serial}" } },
        }}));
    };
    config("brown");
    terraform.apply().success();
    stack.install(&Plugin::new("sdk", tools::installed("fixtures/pulumi-resource-sdk")), "1.2.0");
    stack.tfbridge(&["adopt", "sdk", "--provider", "./terraform-provider-sdk"]).success();

    let run = import(&stack, &terraform, &["--program", &config_flag(&terraform)]).success();
    for text in ["sdk_thing.barn -> sdk:zoo/thing:Thing barn", "sdk_shared.notice: source takes an asset"] {
        assert!(run.mentions(text), "{text} is not in:\n{}", run.text());
    }
    assert!(read(&stack, "Main.yaml").contains("roofs:") && !stack.project().join("sdks").exists());
    stack.preview().unchanged();
    edit(&stack, "Main.yaml", "color: brown", "color: grey");
    assert_eq!(stack.up().changed(&[("barn", "update")]).diff("barn"), [("color", "update")]);

    export(&stack, &terraform);
    config("grey");
    assert_empty_plan(&terraform, &[]);
}

#[test]
fn the_resources_of_an_installed_named_plugin_are_exported() {
    let (terraform, stack) = pair();
    stack.install(&Plugin::new("zoo", Plugin::bridge().binary), "2.1.0");
    let manifest = format!(
        "name = 'zoo'\nversion = '2.1.0'\nprovider = [{{ source = '{}' }}]\n",
        tools::fixture("sdk").display()
    );
    stack.write(stack.path("pulumi-home/plugins/resource-zoo-v2.1.0/pulumi-resource-zoo.toml"), manifest);
    stack.program(
        json!({ "resources": { "pen": { "type": "zoo:Thing", "properties": { "label": "owls" } } } }),
    );
    stack.up().success();
    export(&stack, &terraform);
    terraform.config(&json!({ "resource": { "sdk_thing": { "pen": { "label": "owls" } } } }));
    assert_empty_plan(&terraform, &[]);
}
