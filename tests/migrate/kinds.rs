//! Each kind of thing that a state holds, on the fixture providers.

use serde_json::{Value, json};

use super::support::{Stack, Terraform, tools};
use super::{assert_empty_plan, assert_hidden, copy, empty_stack, export, import, objects, read};

/// Both tools, with the same real objects.
pub fn pair() -> (Terraform, Stack) {
    paired(empty_stack())
}

pub fn paired(mut stack: Stack) -> (Terraform, Stack) {
    let mut terraform = Terraform::new();
    terraform.add_fixture("sdk");
    terraform.add_fixture("fw");
    stack.env("FIXTURE_STORE", terraform.path("store"));
    for name in ["sdk", "fw"] {
        stack.link(format!("terraform-provider-{name}"), &tools::fixture(name));
    }
    (terraform, stack)
}

pub const WITH_BINARIES: [&str; 3] =
    ["--program", "--provider=terraform-provider-sdk", "--provider=./terraform-provider-fw"];

pub fn calls(terraform: &Terraform) -> Vec<String> {
    terraform.store().log().iter().map(|line| line["call"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn addresses_marks_and_values_come_back_and_offline_no_provider_is_configured() {
    let (terraform, stack) = pair();
    copy(&terraform, "kinds", "main.tf");
    copy(&terraform, "kinds", "pen/main.tf");
    terraform.terraform(&["get"]).success();
    terraform.apply().success();
    let before = objects(&terraform.state());
    // As PowerShell's `>` saves it.
    let text = format!("\u{feff}{:#}", terraform.state()).replace('\n', "\r\n");
    terraform.write("terraform.tfstate", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());

    terraform.store().clear_log();
    stack.config("sdk:region", &json!("east"));
    let imported = import(&stack, &terraform, &[&WITH_BINARIES[..], &["--offline"]].concat()).success();
    for note in [
        "sdk_script.script: body holds what looks like a hash",
        "fw_login.login: pin is write-only",
        "sdk_tank.tank: litres is left",
        "give them to the provider resource sdk.west",
        "data sources (1) are left out",
    ] {
        assert!(imported.mentions(note), "{note} is not in:\n{}", imported.text());
    }
    let secrets =
        ["hidden-note", "hidden-item", "password-1", "token-counted", "roof-code", "feed-recipe", "pen-code"];
    assert_hidden(&stack, &imported, &secrets);
    export(&stack, &terraform);
    assert_eq!(calls(&terraform), [""; 0]);
    assert_eq!(objects(&terraform.state()), before);
    assert_empty_plan(&terraform, &["-refresh=false"]);

    let resources = stack.resources();
    let find = |end: &str| resources.iter().find(|it| it["urn"].as_str().unwrap().ends_with(end)).unwrap();
    let [lock, gate] = ["lock", "gate"].map(|name| find(&format!("::module.pen[\"a.b\"].{name}")));
    assert_eq!(lock["dependencies"], json!([gate["urn"]]));
    assert_eq!(find("sdk::default_0_0_0")["inputs"]["region"], "east");

    let program = read(&stack, "Main.yaml")
        .replace("name: sdk.west\n", "name: sdk.west\n    properties: {region: west}\n");
    stack.write("Main.yaml", program);
    stack.up().changed(&[("sdk.west", "update")]);
    assert_hidden(&stack, &imported, &secrets);
    export(&stack, &terraform);
    assert_empty_plan(&terraform, &["-refresh=false"]);
}

#[test]
fn old_tainted_and_deposed_objects_get_what_terraform_would_do() {
    let (mut terraform, mut stack) = pair();
    let config = |site: &str| {
        json!({ "resource": {
            "sdk_versioned": { "old": { "size": "3", "roof": [{ "material": "tin" }] } },
            "fw_identified": { "old": { "label": "a" } },
            "fw_faulty": { "replaced": { "key": site, "lifecycle": { "create_before_destroy": true } } },
            "sdk_thing": { "tainted": {} },
            "terraform_data": { "built_in": {} },
        }})
    };
    terraform.config(&config("first"));
    terraform.apply().success();
    terraform.config(&config("second"));
    terraform.store().set_faults("delete-error");
    terraform.apply().failure("delete refused");
    terraform.store().set_faults("");
    terraform.terraform(&["taint", "sdk_thing.tainted"]).success();

    terraform.env("FIXTURE_VERSION", "2");
    stack.env("FIXTURE_VERSION", "2");
    let mut planned = terraform.planned_changes();
    terraform.store().clear_log();
    let imported = import(&stack, &terraform, &WITH_BINARIES).success();
    assert!(
        calls(&terraform)
            .iter()
            .all(|call| ["upgrade", "upgrade-identity", "configure"].contains(&call.as_str()))
    );
    assert!(imported.mentions("terraform_data.built_in: left out"));
    assert!(read(&stack, "Main.yaml").contains("deleteBeforeReplace: false"));

    export(&stack, &terraform);
    assert_eq!(terraform.instance("sdk_versioned", "old").unwrap()["attributes"]["size"], 3);
    planned.insert("terraform_data.built_in".into(), "create".into());
    assert_eq!(terraform.planned_changes(), planned);

    let update = stack.up().changed(&[("replaced", "replace"), ("tainted", "replace")]);
    assert!(update.ops("replaced").iter().all(|op| ["same", "delete-replaced"].contains(op)));
    assert_eq!(terraform.store().keys("faulty"), ["second"]);
}

#[test]
fn a_stack_that_began_in_pulumi_leaves_too() {
    let (terraform, stack) = pair();
    stack.add_fixture("sdk");
    stack.add_fixture("fw");
    let thing =
        |name: &str, key: &str| json!({ "type": "sdk:Thing", "name": name, "properties": { "key": key } });
    stack.program(json!({
        "resources": {
            "west": { "type": "pulumi:providers:sdk", "properties": { "region": "west" } },
            "a": thing("my thing", "a"),
            "b": thing("my_thing", "b"),
            "gate": { "type": "fw:Private", "properties": { "label": { "fn::secret": "${a.serial}" } } },
            "pen": { "type": "sdk:Named", "properties": { "name": "pen" }, "options": { "provider": "${west}" } },
            "notice": { "type": "fw:NotifyAction", "properties": { "value": "hello" } },
        },
        "outputs": { "serial": "${b.serial}" },
    }));
    stack.up().success();
    let exported = export(&stack, &terraform);
    assert!(exported.mentions("my thing: is sdk_thing.my_thing_2 in Terraform"), "{}", exported.text());
    assert!(exported.mentions("notice: left out"));

    terraform.config(&json!({
        "provider": { "sdk": [{}, { "alias": "west", "region": "west" }] },
        "resource": {
            "sdk_thing": { "my_thing_2": { "key": "a" }, "my_thing": { "key": "b" } },
            "fw_private": { "gate": { "label": "${sensitive(sdk_thing.my_thing_2.serial)}" } },
            "sdk_named": { "pen": { "name": "pen", "provider": "sdk.west" } },
        },
        "output": { "serial": { "value": "${sdk_thing.my_thing.serial}" } },
    }));
    assert_empty_plan(&terraform, &[]);
    assert_eq!(
        terraform.instance("fw_private", "gate").unwrap()["dependencies"],
        json!(["sdk_thing.my_thing_2"])
    );

    let (file, first) = (terraform.state_file(), terraform.state());
    let again =
        |flags: &[&str]| stack.tfbridge(&[&["state", "export", file.to_str().unwrap()], flags].concat());
    again(&["--source=fw=acme/fw"]).failure("pass --force");
    assert_eq!(terraform.state(), first);
    again(&["--source=fw=acme/fw", "--force"]).success();
    let second = terraform.state();
    assert_eq!((&second["lineage"], &second["serial"]), (&first["lineage"], &Value::from(2)));
    assert_eq!(second["resources"][0]["provider"], r#"provider["registry.terraform.io/acme/fw"]"#);
}

#[test]
fn the_first_replacement_deletes_its_dependents_first() {
    let (mut terraform, stack) = pair();
    terraform.add_fixture("world");
    stack.link("terraform-provider-world", &tools::fixture("world"));
    let subnet = json!({ "name": "subnet", "parent": "${world_network.net.id}" });
    terraform
        .config(&json!({ "resource": { "world_network": { "net": { "name": "net" }, "subnet": subnet } } }));
    terraform.apply().success();
    terraform.terraform(&["taint", "world_network.net"]).success();
    import(&stack, &terraform, &["--program", "--provider=terraform-provider-world"]).success();
    // A network refuses to go while another is attached to it.
    stack.up().changed(&[("net", "replace"), ("subnet", "replace")]);
}
