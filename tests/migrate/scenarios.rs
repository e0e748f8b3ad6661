//! There and back on released providers.

use serde_json::json;

use super::support::{Moto, Postgres, Run, Stack, Terraform, tools};
use super::{assert_empty_plan, assert_hidden, copy, empty_stack, export, import, objects, read};

fn applied(folder: &str, variables: &[(&str, String)]) -> Terraform {
    let mut terraform = Terraform::new();
    terraform.envs(variables.iter().map(|(name, value)| (*name, value)));
    copy(&terraform, folder, "main.tf.json");
    terraform.terraform(&["init"]).success();
    terraform.apply().success();
    terraform
}

/// Imports, updates with no change, exports, and plans no change.
#[track_caller]
fn there_and_back(stack: &Stack, terraform: &Terraform, secrets: &[&str]) -> Run {
    let (before, outputs) = (objects(&terraform.state()), terraform.outputs());
    let imported = import(stack, terraform, &["--program"]).success();
    assert_hidden(stack, &imported, secrets);
    stack.up().unchanged();
    assert_hidden(stack, &imported, secrets);
    assert_eq!(stack.outputs(), outputs);

    export(stack, terraform);
    assert_eq!(objects(&terraform.state()), before);
    assert_empty_plan(terraform, &[]);
    imported
}

#[test]
fn a_certificate_chain_keeps_its_keys() {
    let (terraform, stack) = (applied("tls", &[]), empty_stack());
    let key = terraform.outputs()["leaf_key"].take();
    there_and_back(&stack, &terraform, &["PRIVATE KEY", key.as_str().unwrap().lines().nth(1).unwrap()]);
    assert!(read(&stack, "Main.yaml").contains("caPrivateKeyPem: ${tls_private_key_root.privateKeyPem}"));
    let locks = fs_err::read_to_string(terraform.project().join(".terraform.lock.hcl")).unwrap();
    let hash = locks.lines().find(|line| line.contains("h1:")).unwrap();
    assert!(read(&stack, ".terraform.lock.hcl").contains(hash.trim()));
}

#[test]
fn roles_and_grants_move_and_can_then_be_destroyed() {
    let server = Postgres::start();
    let terraform = applied("postgres", &[("TF_VAR_postgres_port", server.port.to_string())]);
    let stack = empty_stack();
    for (key, value) in [("host", "127.0.0.1"), ("username", "postgres"), ("sslmode", "disable")] {
        stack.config(&format!("postgresql:{key}"), &value.into());
    }
    stack.config("postgresql:port", &server.port.into());
    stack.secret_config("postgresql:password", Postgres::PASSWORD);
    let password = terraform.outputs()["password"].take();
    there_and_back(&stack, &terraform, &[password.as_str().unwrap(), Postgres::PASSWORD]);

    // The server refuses to drop a role before its grants, so this shows the order too.
    stack.destroy().success();
    assert_eq!(server.sql("select rolname from pg_roles where rolname !~ '^pg_'"), ["postgres"]);
}

#[test]
fn a_network_moves_with_the_projects_own_package() {
    let moto = Moto::start();
    let terraform = applied("aws", &[("TF_VAR_aws_endpoint", moto.url())]);
    let mut stack = Stack::new();
    stack.envs(moto.env());
    let types = "aws_vpc,aws_subnet,aws_security_group,aws_iam_role";
    stack.add_package(&["registry.terraform.io/hashicorp/aws", "--include", types]);
    stack.config("aws:skipMetadataApiCheck", &json!("true"));
    let declared = read(&stack, "sdks/aws/aws.yaml");
    let imported = there_and_back(&stack, &terraform, &["owner-of-the-vpc"]);
    assert_eq!(read(&stack, "sdks/aws/aws.yaml"), declared);
    assert!(imported.mentions("aws_vpc: left to the provider"), "{}", imported.text());
    assert!(read(&stack, "Main.yaml").contains("vpcId: ${aws_vpc_main.id}"));
}

#[test]
fn a_package_that_is_only_declared_takes_the_version_that_wrote_the_state() {
    let (terraform, stack) = (Terraform::new(), empty_stack());
    let [old, new] = ["mirror-old", "mirror"].map(|name| json!(tools::root().join(name)));
    let mirrors = format!(
        "provider_installation {{\nfilesystem_mirror {{ path = {old} }}\nfilesystem_mirror {{ path = {new} }}\n}}\n"
    );
    terraform.write(terraform.path("terraformrc"), &mirrors);
    stack.write(stack.path("terraformrc"), &mirrors);
    terraform.config(&json!({
        "terraform": { "required_providers": { "random": { "version": "3.4.3" } } },
        "resource": { "random_pet": { "a": {} } },
    }));
    terraform.terraform(&["init"]).success();
    terraform.apply().success();

    let package = json!({ "source": concat!("tfbridge@", env!("CARGO_PKG_VERSION")), "parameters": ["hashicorp/random"] });
    stack.program(json!({ "packages": { "random": package } }));
    let imported = import(&stack, &terraform, &["--program"]).success();
    assert!(imported.mentions("random: generate its SDK with `pulumi install`"), "{}", imported.text());
    stack.pulumi(&["install"]).success();
    assert!(stack.project().join("sdks/random/random-3.4.3.yaml").exists());
    stack.preview().unchanged();
}
