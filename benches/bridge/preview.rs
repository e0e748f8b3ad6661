//! What a user waits for: a preview of a small AWS stack in which nothing has changed.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde_json::{Map, Value as Json, json};

use crate::Plan;
use crate::aws::{FirstPlan, subject};
use crate::figures::{Costs, Metric, Row, Who};
use crate::support::{Stack, Terraform, tools};
use crate::work::{prepared, pulumi_inputs, pulumi_type, time_terraform};

/// The contenders share one mock, so each names its objects after itself.
fn resources(who: Who) -> [(&'static str, Json); 6] {
    let name = format!("speed-{}", who.name().to_lowercase());
    [
        ("aws_s3_bucket", json!({ "bucket": name })),
        ("aws_vpc", json!({ "cidr_block": "10.0.0.0/16", "tags": { "team": "a" } })),
        ("aws_security_group", json!({ "name": name })),
        ("aws_iam_user", json!({ "name": name })),
        ("aws_ssm_parameter", json!({ "name": name, "type": "String", "value": "on" })),
        ("aws_cloudwatch_log_group", json!({ "name": name, "retention_in_days": 7 })),
    ]
}

fn stack(who: Who) -> Stack {
    let (stack, mut program) = (prepared(Stack::with_plugin(who.plugin())), Map::new());
    // The floor has the CLI's own cost, which is that of a program with nothing in it.
    if who != Who::Floor {
        let kinds = resources(who).map(|(kind, _)| kind).join(",");
        stack.add_provider("aws", &tools::provider("aws"), &["--include", &kinds]);
        for (name, value) in pulumi_inputs(&subject().settings).as_object().unwrap() {
            stack.config(&format!("aws:{name}"), value);
        }
        program.extend(resources(who).map(|(kind, config)| {
            let token = format!("aws:{}", pulumi_type(kind));
            (kind.to_owned(), json!({ "type": token, "properties": pulumi_inputs(&config) }))
        }));
    }
    stack.program(json!({ "resources": program }));
    stack.up().success();
    stack
}

fn terraform() -> Terraform {
    let terraform = subject().terraform();
    let blocks = resources(Who::Terraform).map(|(kind, config)| (kind, json!({ "r": config })));
    terraform.config(&subject().terraform_config(&blocks.into_iter().collect()));
    terraform.apply().success();
    terraform
}

pub async fn measure(plan: &Plan) -> Vec<Row> {
    let floor = FirstPlan::rehearse().await;
    let terraform = plan.contenders.contains(&Who::Terraform).then(terraform);
    let under_pulumi = plan.contenders.iter().filter(|&&who| who != Who::Terraform);
    let stacks: BTreeMap<_, _> = under_pulumi.map(|&who| (who, stack(who))).collect();
    let round = async |who| {
        let Some(stack) = stacks.get(&who) else {
            // Pulumi does not refresh, so Terraform is spared that too.
            let args = ["plan", "-refresh=false", "-detailed-exitcode"];
            return time_terraform(terraform.as_ref()?, &args, Duration::MAX);
        };
        let provider = if who == Who::Floor { floor.time(false).await[&Metric::Wall] } else { 0.0 };
        let began = Instant::now();
        stack.pulumi(&["preview", "--non-interactive", "--expect-no-changes"]).success();
        Some([(Metric::Wall, provider + began.elapsed().as_secs_f64())].into())
    };
    let costs = Costs::interleaved(&plan.contenders, plan.rounds(5), round).await;
    let row = costs.row("aws: preview of six unchanged resources", Metric::Wall);
    vec![row.target(Who::Peer, 0.3).target(Who::Terraform, 0.3)]
}
