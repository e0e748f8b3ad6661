//! All of aws as an adopted package: its start, and its memory.

use std::time::Instant;

use pulumi_tfbridge::tfbridge::runtime::server::rpc::GetMappingRequest;
use serde_json::{Value as Json, json};

use crate::aws::{FirstPlan, subject};
use crate::engine::{Session, properties};
use crate::figures::{Cost, Costs, Metric, Row, Who, settle};
use crate::support::{Sandbox, tools};
use crate::work::{pulumi_inputs, sandbox};
use crate::{Plan, usage};

/// Without the package's own mapping, the one that the bridge gives for the provider, which has as many types.
async fn adopt(sandbox: &Sandbox, plan: &Plan) -> String {
    let mapping = if let Some(file) = &plan.mapping {
        file.clone()
    } else {
        let request = GetMappingRequest { key: "terraform".to_owned(), ..Default::default() };
        let session = subject().plugin(Who::Bridge, sandbox).await;
        sandbox.write("mapping.json", session.client().get_mapping(request).await.unwrap().into_inner().data)
    };
    sandbox.write("Pulumi.yaml", "name: test\nruntime: yaml\n");
    let provider = tools::provider("aws");
    sandbox
        .tfbridge(&[
            "adopt",
            "aws",
            "--provider",
            provider.to_str().unwrap(),
            "--mapping",
            mapping.to_str().unwrap(),
        ])
        .success();
    let compiled = fs_err::read(sandbox.project().join(".tfbridge/aws/pulumi-resource-aws.json")).unwrap();
    let compiled: Json = serde_json::from_slice(&compiled).unwrap();
    compiled["parameter"]["manifest"]["resource"][subject().kind]["token"].as_str().unwrap().to_owned()
}

async fn first_plan(sandbox: &Sandbox, token: &str) -> Cost {
    let began = Instant::now();
    let session =
        Session::named(sandbox.command(sandbox.project().join(".tfbridge/aws/pulumi-resource-aws")), "aws")
            .await;
    session.configure(&pulumi_inputs(&subject().settings)).await.unwrap();
    let urn = format!("urn:pulumi:test::test::{token}::bucket");
    session.create(&urn, session.check(&urn, properties(&json!({"bucket": "speed"}))).await, true).await;
    let mut cost = Cost::from([(Metric::Wall, began.elapsed().as_secs_f64())]);
    cost.extend(usage::memory(session.process.pid()));
    cost
}

pub async fn measure(plan: &Plan) -> Vec<Row> {
    let (mut sandbox, floor) = (sandbox(), FirstPlan::rehearse().await);
    sandbox.env("PULUMI_BACKEND_URL", format!("file://{}", sandbox.path("home").display()));
    let token = adopt(&sandbox, plan).await;
    let round = async |who| match who {
        Who::Bridge => {
            fs_err::remove_dir_all(sandbox.path("home/.pulumi/tfbridge/schemas")).unwrap();
            let first = first_plan(&sandbox, &token).await;
            settle().await;
            let mut cost = first_plan(&sandbox, &token).await;
            cost.insert(Metric::FirstPeak, first[&Metric::Peak]);
            Some(cost)
        }
        Who::Floor => Some(floor.time(false).await),
        Who::Terraform | Who::Peer => None,
    };
    let costs = Costs::interleaved(&plan.contenders, plan.rounds(11), round).await;
    vec![
        costs.row("aws, adopted: start to first planned resource", Metric::Wall).target(Who::Floor, 1.15),
        costs.row("The same: own peak memory", Metric::Peak),
        costs.row("The same, for a binary not seen before", Metric::FirstPeak),
    ]
}
