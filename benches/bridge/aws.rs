//! The largest provider there is: how long it takes to get a first plan out of it, and its whole schema.

use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};

use crate::engine::{Session, properties};
use crate::figures::{Cost, Costs, Metric, Row, Who, settle};
use crate::floor::{Floor, Script, play};
use crate::support::{Sandbox, tools};
use crate::work::{Provider, Subject, pulumi_inputs, pulumi_type, sandbox, time_terraform};
use crate::{Plan, usage};

/// With these settings, configuring the provider and planning a bucket make no request.
pub fn subject() -> Subject<'static> {
    let settings = json!({
        "region": "us-east-1",
        "access_key": "test",
        "secret_key": "test",
        "s3_use_path_style": true,
        "skip_credentials_validation": true,
        "skip_requesting_account_id": true,
    });
    Subject {
        name: "aws",
        provider: Provider::Binary(tools::provider("aws")),
        settings,
        kind: "aws_s3_bucket",
    }
}

fn bucket() -> Json {
    json!({ "bucket": "speed" })
}

/// The bare provider's way to its first plan.
pub struct FirstPlan(Floor, Script);

impl FirstPlan {
    pub async fn rehearse() -> Self {
        Self::of(&subject()).await
    }

    async fn of(subject: &Subject<'_>) -> Self {
        let floor = Floor::new(subject).await;
        let script = floor.rehearse(&bucket(), None).await;
        Self(floor, script)
    }

    pub async fn time(&self, ask_for_schemas: bool) -> Cost {
        let began = Instant::now();
        let process = self.0.start(ask_for_schemas).await;
        play(&process, &self.1).await;
        let wall = began.elapsed().as_secs_f64();
        let peak = usage::peak_of_providers(std::process::id());
        process.shut_down().await;
        [(Metric::Wall, wall), (Metric::PeakWithProvider, peak)].into()
    }
}

async fn first_plan(who: Who, sandbox: &Sandbox) -> Cost {
    first_plan_of(subject().plugin(who, sandbox)).await
}

async fn first_plan_of(starting: impl Future<Output = Session>) -> Cost {
    let (subject, began) = (subject(), Instant::now());
    let session = starting.await;
    session.configure(&pulumi_inputs(&subject.settings)).await.unwrap();
    let urn = session.urn(&pulumi_type(subject.kind), "bucket");
    session.create(&urn, session.check(&urn, properties(&bucket())).await, true).await;
    let mut cost = Cost::from([(Metric::Wall, began.elapsed().as_secs_f64())]);
    cost.extend(usage::memory(session.process.pid()));
    cost
}

/// A CI job unpacks an earlier one's Pulumi home, and has other variables and credentials, and one variable more.
pub async fn restored(plan: &Plan) -> Vec<Row> {
    let (mut sandbox, mut job) = (sandbox(), 0);
    let installed = async |sandbox: &Sandbox| {
        first_plan_of(Session::start(sandbox.command(Who::Bridge.plugin().binary), "hashicorp/aws")).await
    };
    let mut begin_job = |sandbox: &mut Sandbox| {
        job += 1;
        let names = "GITHUB_RUN_ID GITHUB_SHA GITHUB_ENV RUNNER_NAME HOSTNAME IMAGE_TAG AWS_ACCESS_KEY_ID AWS_SESSION_TOKEN";
        sandbox.envs(names.split(' ').map(|name| (name, format!("job-{job}"))));
        sandbox.env(&format!("STEP_{job}_OUTCOME"), "success");
    };
    begin_job(&mut sandbox);
    installed(&sandbox).await;
    sandbox.run("tar", &["-cf", "../home.tar", "-C", "..", "home"]).success();
    // So that all start the same file, which was just unpacked.
    let files = walkdir::WalkDir::new(sandbox.path("home")).into_iter().map(Result::unwrap);
    let copy = files.max_by_key(|file| file.metadata().unwrap().len()).unwrap().into_path();
    let subject = Subject { provider: Provider::Binary(copy), ..subject() };
    let floor = FirstPlan::of(&subject).await;
    let round = async |who| {
        (who != Who::Terraform).then_some(())?;
        fs_err::remove_dir_all(sandbox.path("home")).unwrap();
        sandbox.run("sh", &["-c", "tar -xf ../home.tar -C .. && sync"]).success();
        begin_job(&mut sandbox);
        Some(match who {
            Who::Bridge => installed(&sandbox).await,
            Who::Floor => floor.time(false).await,
            _ => first_plan_of(subject.plugin(who, &sandbox)).await,
        })
    };
    let costs = Costs::interleaved(&plan.contenders, plan.rounds(11), round).await;
    let row = costs.row("aws: the same start in a new CI job, with restored caches", Metric::Wall);
    vec![row.target(Who::Peer, 0.2).target(Who::Floor, 1.15)]
}

pub async fn start(plan: &Plan) -> Vec<Row> {
    let (subject, floor) = (subject(), FirstPlan::rehearse().await);
    let terraform = subject.terraform();
    terraform.config(&subject.terraform_config(&json!({ subject.kind: { "bucket": bucket() } })));
    let round = async |who| {
        let sandbox = sandbox();
        let first = match who {
            Who::Bridge | Who::Peer => first_plan(who, &sandbox).await,
            Who::Floor => floor.time(true).await,
            Who::Terraform => time_terraform(&terraform, &["plan"], Duration::MAX)?,
        };
        settle().await;
        // The others keep nothing from one run to the next.
        let mut cost = match who {
            Who::Bridge => first_plan(who, &sandbox).await,
            Who::Floor => floor.time(false).await,
            Who::Terraform | Who::Peer => first.clone(),
        };
        cost.insert(Metric::FirstWall, first[&Metric::Wall]);
        cost.extend(first.get(&Metric::Peak).map(|&peak| (Metric::FirstPeak, peak)));
        Some(cost)
    };
    let costs = Costs::interleaved(&plan.contenders, plan.rounds(11), round).await;
    vec![
        costs
            .row("aws: start to first planned resource", Metric::Wall)
            .target(Who::Peer, 0.3)
            .target(Who::Floor, 1.15)
            .headline("AWS: start to first planned resource"),
        costs
            .row("The same: own peak memory", Metric::Peak)
            .target(Who::Peer, 0.1)
            .headline("AWS: own memory"),
        costs.row("The same: own heap and stacks", Metric::Anonymous),
        costs.row("The same: with the provider", Metric::PeakWithProvider).target(Who::Peer, 0.5),
        costs.row("The same, for a binary not seen before", Metric::FirstWall).target(Who::Peer, 1.0),
        costs.row("The same: own peak memory", Metric::FirstPeak),
    ]
}

pub async fn schema(plan: &Plan) -> Vec<Row> {
    let (subject, sandbox) = (subject(), sandbox());
    drop(subject.plugin(Who::Bridge, &sandbox).await);
    let round = async |who| {
        // Only the two plugins make this document.
        matches!(who, Who::Bridge | Who::Peer).then_some(())?;
        let began = Instant::now();
        let session = subject.plugin(who, &sandbox).await;
        let schema = session.schema().await;
        let mut cost = Cost::from([(Metric::Wall, began.elapsed().as_secs_f64())]);
        cost.extend(usage::memory(session.process.pid()));
        assert!(str::from_utf8(&schema).unwrap().contains("aws:index/s3Bucket:S3Bucket"));
        Some(cost)
    };
    let costs = Costs::interleaved(&plan.contenders, plan.rounds(3), round).await;
    vec![
        costs
            .row("aws: the full Pulumi schema", Metric::Wall)
            .target(Who::Peer, 0.1)
            .headline("AWS: the full schema"),
        costs
            .row("The same: own peak memory", Metric::Peak)
            .target(Who::Peer, 0.125)
            .headline("AWS: memory for the full schema"),
    ]
}
