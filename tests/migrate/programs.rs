//! What a program sets and leaves out, and what its resources are called.

use serde_json::json;

use super::kinds::{WITH_BINARIES, calls, pair};
use super::support::{Moto, Stack, Terraform};
use super::{assert_empty_plan, config_flag, edit, export, import, objects, read};

const STANDALONE: &str = r#"
resource "aws_security_group" "web" { name = "web" }
resource "aws_vpc_security_group_ingress_rule" "http" {
  security_group_id = aws_security_group.web.id
  ip_protocol       = "tcp"
  from_port         = 80
  to_port           = 80
  cidr_ipv4         = "10.0.0.0/8"
}
resource "aws_iam_role" "app" {
  name               = "app"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { AWS = "*" } }] })
}
resource "aws_iam_role_policy" "read" {
  name   = "read"
  role   = aws_iam_role.app.id
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "*" }] })
}
resource "aws_sns_topic" "away" {
  name   = "away"
  region = "us-west-2"
}
"#;

const ADDED: &str = r#"resources:
  https:
    type: aws:VpcSecurityGroupIngressRule
    properties: {securityGroupId: "${aws_security_group_web.id}", ipProtocol: tcp, fromPort: 443, toPort: 443, cidrIpv4: 10.0.0.0/8}
  write:
    type: aws:IamRolePolicy
    properties:
      name: write
      role: ${aws_iam_role_app.id}
      policy: '{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"s3:PutObject","Resource":"*"}]}'
"#;

#[test]
fn standalone_rules_and_policies_survive_edits_and_a_refresh() {
    let (moto, mut terraform) = (Moto::start(), Terraform::new());
    terraform.envs(moto.env());
    terraform.write("main.tf", STANDALONE);
    terraform.terraform(&["init"]).success();
    terraform.apply().success();
    terraform.refresh().success();
    let imported = |flags: &[&str]| {
        let mut stack = Stack::new();
        stack.envs(moto.env());
        let types = "aws_security_group,aws_vpc_security_group_ingress_rule,aws_iam_role,aws_iam_role_policy,aws_sns_topic";
        stack.add_package(&["registry.terraform.io/hashicorp/aws", "--include", types]);
        let run = import(&stack, &terraform, &[&["--program"], flags].concat()).success();
        let program = read(&stack, "Main.yaml");
        assert!(!program.contains("ingresses:") && !program.contains("inlinePolicies:"), "{program}");
        // Without it a replacement of the topic would be in another region.
        assert!(program.contains("region: us-west-2"), "{program}");
        (stack, run, program)
    };
    let (offline, run, _) = imported(&["--offline"]);
    assert!(run.mentions("aws_sns_topic: set, since no plan could be made"), "{}", run.text());
    offline.preview().unchanged();

    let (stack, run, program) = imported(&[]);
    assert!(
        run.mentions("aws_security_group: left to the provider") && !program.contains("us-east-1"),
        "{program}"
    );
    edit(&stack, "Main.yaml", "resources:\n", ADDED);
    stack.up().changed(&[("https", "create"), ("write", "create")]);
    stack.operate("up", &["--refresh"]).success();
    assert!(moto.form("ec2", "Action=DescribeSecurityGroupRules&Version=2016-11-15").contains(">443<"));
    assert!(moto.form("iam", "Action=ListRolePolicies&RoleName=app&Version=2010-05-08").contains(">write<"));
}

#[test]
fn a_plan_tells_defaults_and_hashes_and_changes_no_object() {
    let (terraform, stack) = pair();
    let digest = "ab".repeat(32);
    terraform.config(&json!({ "resource": {
        "fw_thing": { "usual": { "key": "usual" }, "deep": { "key": "deep", "depth": 9 } },
        "sdk_thing": { "flat": { "key": "flat", "depth": 0, "label": digest, "notes": { "a": "x", "b": null } } },
        "sdk_blocks": { "hut": { "roof": { "material": "tin" }, "feed": { "food": "hay" } } },
        "sdk_script": { "script": { "body": "echo" } },
    }}));
    terraform.apply().success();
    terraform.store().clear_log();
    let run = import(&stack, &terraform, &WITH_BINARIES).success();
    assert!(calls(&terraform).iter().all(|call| call == "configure"), "{:?}", calls(&terraform));
    assert_eq!(run.count("looks like a hash"), 1, "{}", run.text());
    let inputs = |name: &str| stack.resource(name).unwrap()["inputs"].take();
    assert_eq!(
        [inputs("usual"), inputs("deep")],
        [json!({"key": "usual"}), json!({"key": "deep", "depth": 9})]
    );
    assert_eq!(inputs("flat")["depth"], 0);
    stack.preview().unchanged();
}

#[test]
fn a_provider_that_cannot_be_configured_is_done_without() {
    let (terraform, stack) = pair();
    terraform.config(&json!({
        "variable": { "zone": { "default": "far" } },
        "provider": { "sdk": [{ "region": "east", "token": "sdk-token" }, { "alias": "far", "region": "${var.zone}", "port": 1 }] },
        "resource": { "sdk_thing": { "near": { "key": "near" }, "far": { "key": "far", "provider": "sdk.far" } } },
    }));
    terraform.apply().success();
    terraform.store().set_faults("configure-error");
    let run =
        import(&stack, &terraform, &[WITH_BINARIES[0], WITH_BINARIES[1], &config_flag(&terraform)]).success();
    for note in [
        "could not be configured, so nothing was planned: configure refused",
        "computes its settings region; give them to",
    ] {
        assert!(run.mentions(note), "{note} is not in:\n{}", run.text());
    }
    super::assert_hidden(&stack, &run, &["sdk-token"]);
    assert!(
        read(&stack, "Pulumi.test.yaml").contains("sdk:region: east")
            && read(&stack, "Main.yaml").contains("port: 1")
    );
    terraform.store().set_faults("");
    stack.preview().unchanged();
}

#[test]
fn chosen_names_turn_back_into_their_addresses() {
    let (terraform, stack) = pair();
    terraform
        .write("pen/main.tf", "variable \"key\" {}\nresource \"sdk_thing\" \"gate\" { key = var.key }\n");
    terraform.config(&json!({
        "provider": { "sdk": [{}, { "alias": "west" }] },
        "module": { "pen": { "source": "./pen", "for_each": { "a": 1, "b": 2 }, "key": "${each.key}" } },
        "resource": { "sdk_thing": { "tank": { "count": 2, "key": "tank${count.index}", "provider": "sdk.west" } } },
    }));
    terraform.terraform(&["get"]).success();
    terraform.apply().success();
    let (before, flags) =
        (objects(&terraform.state()), [WITH_BINARIES[0], WITH_BINARIES[1], "--names=names.yaml"]);
    for (names, complaint) in [
        (
            "sdk_thing.tanks: x",
            "has sdk_thing.tanks, which is not in the state; did you mean sdk_thing.tank?",
        ),
        (
            "sdk_thing.tank[0]: x\nsdk_thing.tank[1]: x",
            "two of the type sdk:index/thing:Thing would be named x",
        ),
        ("sdk_thing.tank: [x]", "sdk_thing.tank needs a line of text as its name"),
        ("provider.sdk.west: default", "Pulumi would take default for a default provider"),
        ("- x", "it is no map from addresses to names"),
    ] {
        stack.write("names.yaml", names);
        import(&stack, &terraform, &flags).failure(complaint);
    }
    // As Notepad saves it. One name looks like the address of another resource.
    let names = "\u{feff}module.pen: yard\r\nsdk_thing.tank: pool\r\nsdk_thing.tank[1]: tank[0]\r\nprovider.sdk.west: far\r\n";
    stack.write("names.yaml", names);
    import(&stack, &terraform, &flags).success();
    assert!(
        ["yard-a-gate", "yard-b-gate", "pool-0", "tank[0]", "far"]
            .iter()
            .all(|name| stack.resource(name).is_some())
    );
    stack.up().unchanged();
    export(&stack, &terraform);
    assert_eq!(objects(&terraform.state()), before);
    assert_empty_plan(&terraform, &[]);
}
