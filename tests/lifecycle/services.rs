//! Released providers against servers: AWS on moto, and PostgreSQL.

use serde_json::json;

use crate::client::secret;
use crate::program::{Program, token};
use crate::support::{Moto, Postgres, tools};
use crate::{assert_has, assert_lacks};

#[test]
fn aws_resources_live_through_a_failure_an_import_and_new_default_tags() {
    let (moto, mut program) = (Moto::start(), Program::new(&[]));
    program.envs(moto.env());
    let types = "aws_dynamodb_table,aws_security_group,aws_ssm_parameter";
    program.add_provider("aws", &tools::provider("aws"), &["--include", types]);
    program.config("aws:defaultTags", &json!({"tags": {"stage": "test"}}));
    let table = json!({
        "name": "animals", "billingMode": "PAY_PER_REQUEST", "hashKey": "kind", "rangeKey": "age",
        "attributes": [{"name": "kind", "type": "S"}, {"name": "age", "type": "N"}],
    });
    // The provider makes the group, and then fails to add the rule.
    let rule = json!({"fromPort": 80, "toPort": 80, "protocol": "tcp", "securityGroups": ["sg-00000000"]});
    let group = json!({"description": "for the keepers", "ingresses": [rule]});
    let parameter =
        json!({"name": "pin", "type": "SecureString", "valueWo": "write-only-pin", "valueWoVersion": 1});
    program.add("table", "aws:DynamodbTable", table).add("group", "aws:SecurityGroup", group);
    program.add("pin", "aws:SsmParameter", parameter);
    program.operate("up", &["--continue-on-error"]).failure("InvalidGroup.NotFound");
    let groups = || moto.form("ec2", "Action=DescribeSecurityGroups").matches("for the keepers").count();
    assert_eq!(groups(), 1);

    let ssm = |action: &str, body| moto.json("ssm", &format!("AmazonSSM.{action}"), &body);
    assert_has(&ssm("GetParameter", json!({"Name": "pin", "WithDecryption": true})), "write-only-pin");
    ssm("PutParameter", json!({"Name": "found", "Type": "String", "Value": "by hand"}));
    program.add("found", "aws:SsmParameter", json!({"name": "found", "type": "String", "value": "by hand"}));
    program.options("found", json!({"import": "found"})).set("group", json!({"ingresses": null}));
    program.config("aws:defaultTags", &json!({"tags": {"stage": "live"}}));
    let run = program.up().success();
    assert_eq!(run.ops("table"), ["update"]);
    assert!(run.ops("group").contains(&"replace") && run.ops("found").contains(&"import"), "{}", run.text());
    assert!(run.mentions("tagsAll.stage"), "{}", run.text());
    assert_eq!(groups(), 1);

    program.refresh_and("preview").unchanged();
    assert_lacks(&program.export().to_string(), "write-only-pin");
    program.destroy().success();
    assert_eq!(groups(), 0);
    assert_lacks(&moto.json("dynamodb", "DynamoDB_20120810.ListTables", &json!({})), "animals");
}

#[test]
fn postgresql_objects_live_through_a_failure_an_import_and_drift() {
    let (server, mut program) = (Postgres::start(), Program::new(&[]));
    program.envs(server.env());
    program.add_released("postgresql");
    let grant = json!({
        "database": "postgres", "role": "${keeper.name}", "schema": "${zoo.name}", "objectType": "schema",
        "privileges": ["CREATE", "USAGE"],
    });
    program
        .add(
            "keeper",
            "postgresql:Role",
            json!({"name": "keeper", "login": true, "password": secret("first-password")}),
        )
        .add("zoo", "postgresql:Schema", json!({"name": "zoo"}))
        .add("grant", "postgresql:Grant", grant)
        .add("orphan", "postgresql:Schema", json!({"name": "orphan", "owner": "nobody"}));
    program.operate("up", &["--continue-on-error"]).failure("nobody");
    server.sql_as("postgres", "keeper", "first-password", "create table zoo.pens ()").success();
    server.sql("drop table zoo.pens");

    server.sql("create role visitor noinherit connection limit 3");
    program.import(&token("postgresql:Role"), "visitor", "visitor").success();
    let inputs = program.stored()["visitor"]["inputs"].take();
    program.add("visitor", "postgresql:Role", inputs).set("orphan", json!({"owner": "${keeper.name}"}));
    program
        .set("grant", json!({"privileges": ["USAGE"]}))
        .set("keeper", json!({"password": secret("second-password")}));
    let run = program.up().changed(&[("orphan", "create"), ("keeper", "update"), ("grant", "update")]);
    assert!(run.mentions(r#"- [0]: "CREATE""#) || run.mentions(r#"- [1]: "CREATE""#), "{}", run.text());
    assert_lacks(&(run.text() + &program.state_text()), "-password");
    server
        .sql_as("postgres", "keeper", "second-password", "create table zoo.pens ()")
        .failure("permission denied");

    server.sql("alter role keeper nologin");
    program.refresh().changed(&[("keeper", "update")]);
    program.up().changed(&[("keeper", "update")]);
    program.destroy().success();
    assert!(server.sql("select rolname from pg_roles where rolname in ('keeper', 'visitor')").is_empty());
}

#[test]
fn postgresql_keeps_a_replaced_grant_and_a_refused_update_fails_until_it_is_done() {
    let (server, mut program) = (Postgres::start(), Program::new(&[]));
    program.envs(server.env());
    program.add_released("postgresql");
    server.sql("create table orders ()");
    let privileges = || {
        server.sql("select privilege_type from information_schema.role_table_grants where grantee = 'app' order by 1")
    };
    let grant = json!({
        "database": "postgres", "schema": "public", "role": "${app.name}", "objectType": "table",
        "objects": ["orders"], "privileges": ["SELECT"],
    });
    program.add("app", "postgresql:Role", json!({"name": "app"})).add("read", "postgresql:Grant", grant);
    program.options("read", json!({"replaceOnChanges": ["*"], "replacementTrigger": "1"})).up().success();
    program.set("read", json!({"privileges": ["SELECT", "INSERT"]}));
    for trigger in ["1", "2"] {
        program.options("read", json!({"replacementTrigger": trigger}));
        program.preview_and_up(&[]).1.changed(&[("read", "replace")]);
        assert_eq!(privileges(), ["INSERT", "SELECT"]);
    }

    program.set("app", json!({"roles": ["auditors"]}));
    for _ in 0..2 {
        program.up().failure("auditors");
    }
    server.sql("create role auditors");
    program.preview_and_up(&[]).1.changed(&[("app", "update")]);
    assert_eq!(server.sql("select pg_has_role('app', 'auditors', 'member')"), ["t"]);
}

#[test]
fn aws_keeps_an_instance_whose_key_is_rotated_and_a_policy_whose_bucket_is_replaced() {
    let (moto, mut program) = (Moto::start(), Program::new(&[]));
    program.envs(moto.env());
    let types = "aws_key_pair,aws_instance,aws_sns_topic,aws_s3_bucket,aws_s3_bucket_policy";
    program.add_provider("aws", &tools::provider("aws"), &["--include", types]);
    // With an account, the provider would put its number before the endpoint's host.
    for setting in ["s3UsePathStyle", "skipRequestingAccountId", "skipCredentialsValidation"] {
        program.config(&format!("aws:{setting}"), &json!(true));
    }
    let key = |digits: &str| json!({"keyName": "ops", "publicKey": format!("ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIA{}", &digits.repeat(11)[..42])});
    let server = json!({"ami": "ami-12c6146b", "instanceType": "t3.micro", "keyName": "${ops.keyName}"});
    let policy = json!({"Version": "2012-10-17", "Statement": [
        {"Effect": "Allow", "Principal": "*", "Action": "s3:*", "Resource": "*"},
    ]});
    program.add("ops", "aws:KeyPair", key("EBAQ")).add("server", "aws:Instance", server);
    program.add("data", "aws:S3Bucket", json!({"bucket": "data"}));
    program.add("rule", "aws:S3BucketPolicy", json!({"bucket": "${data.id}", "policy": policy.to_string()}));
    // The plan refuses a generated name here, for lack of the suffix.
    program.add("jobs", "aws:SnsTopic", json!({"fifoTopic": true})).up().success();

    program.set("ops", key("ICAg")).set("data", json!({"objectLockEnabled": true}));
    program.preview_and_up(&[]).1.changed(&[("ops", "replace"), ("data", "replace"), ("rule", "replace")]);
    program.refresh_and("preview").unchanged();
}
