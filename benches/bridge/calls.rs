//! The cost of calls: each of some resources is checked, created and diffed, by a plugin that is running already.

use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use serde_json::{Value as Json, json};

use crate::engine::properties;
use crate::figures::{Cost, Costs, Metric, Row, Who};
use crate::floor::{Floor, Script, play};
use crate::support::tools;
use crate::work::{Provider, Subject, pulumi_inputs, pulumi_type, sandbox, time_terraform};
use crate::{Plan, usage};

pub struct Batch<'a> {
    pub subject: &'a Subject<'a>,
    pub count: usize,
    pub at_once: usize,
    /// What is created, and what that is then diffed against.
    pub configs: [Json; 2],
}

pub async fn measure(plan: &Plan) -> Vec<Row> {
    let provider = Provider::Binary(tools::provider("random"));
    let subject = Subject { name: "random", provider, settings: json!({}), kind: "random_string" };
    let config = json!({ "length": 16 });
    let batch = Batch { subject: &subject, count: 100, at_once: 1, configs: [config.clone(), config] };
    let floor = batch.floor().await;
    let round = async |who| batch.run(who, &floor, Duration::MAX).await;
    let costs = Costs::interleaved(&plan.contenders, plan.rounds(11), round).await;
    let each = |label: &str, metric| costs.row(label, metric).divided_by(batch.count);
    vec![
        each("Check, Create and Diff of a `random_string`", Metric::Wall)
            .target(Who::Peer, 0.5)
            .target(Who::Floor, 1.2)
            .headline("Check, create and diff one resource"),
        each("The same: own CPU", Metric::Cpu).target(Who::Peer, 0.2),
        costs.row("The same: own peak memory", Metric::Peak).target(Who::Peer, 0.2),
        costs.row("The same: own heap and stacks", Metric::Anonymous),
    ]
}

impl Batch<'_> {
    pub async fn floor(&self) -> (Floor, Script) {
        let floor = Floor::new(self.subject).await;
        let script = floor.rehearse(&self.configs[0], Some(&self.configs[1])).await;
        (floor, script)
    }

    /// `None` if the round was cut off.
    pub async fn run(&self, who: Who, (floor, script): &(Floor, Script), limit: Duration) -> Option<Cost> {
        match who {
            Who::Bridge | Who::Peer => tokio::time::timeout(limit, self.through_plugin(who)).await.ok(),
            Who::Terraform => self.through_terraform(limit),
            Who::Floor => {
                let process = floor.start(false).await;
                let wall = self.time(async |_| play(&process, script).await).await;
                process.shut_down().await;
                Some([(Metric::Wall, wall)].into())
            }
        }
    }

    async fn time(&self, one: impl AsyncFn(usize)) -> f64 {
        let began = Instant::now();
        stream::iter(0..self.count).for_each_concurrent(self.at_once, |index| one(index)).await;
        began.elapsed().as_secs_f64()
    }

    async fn through_plugin(&self, who: Who) -> Cost {
        let sandbox = sandbox();
        let session = self.subject.configured_plugin(who, &sandbox).await;
        let [first, next] = self.configs.each_ref().map(|config| properties(&pulumi_inputs(config)));
        let (kind, changes, pid) = (pulumi_type(self.subject.kind), first != next, session.process.pid());
        let one = async |index: usize| {
            let urn = session.urn(&kind, &format!("r{index}"));
            let inputs = session.check(&urn, first.clone()).await;
            let created = session.create(&urn, inputs.clone(), false).await;
            assert_eq!(session.differs(&urn, created, [inputs, next.clone()]).await, changes, "{who:?}");
        };
        let cpu_before = usage::cpu(pid);
        let wall = self.time(one).await;
        let mut cost = Cost::from([(Metric::Wall, wall), (Metric::Cpu, usage::cpu(pid) - cpu_before)]);
        cost.extend(usage::memory(pid));
        cost
    }

    /// Terraform cannot be kept running, so its figure is an `apply` and a `plan`, each with its start.
    fn through_terraform(&self, limit: Duration) -> Option<Cost> {
        let (terraform, mut total) = (self.subject.terraform(), Cost::from([(Metric::Wall, 0.0)]));
        let parallelism = format!("-parallelism={}", self.at_once);
        for (config, command) in self.configs.iter().zip([["apply", "-auto-approve"].as_slice(), &["plan"]]) {
            let mut config = config.clone();
            config["count"] = self.count.into();
            terraform.config(&self.subject.terraform_config(&json!({ self.subject.kind: { "r": config } })));
            let left = limit.saturating_sub(Duration::from_secs_f64(total[&Metric::Wall]));
            let args = [command, &["-refresh=false", &parallelism]].concat();
            for (metric, value) in time_terraform(&terraform, &args, left)? {
                let sum = total.entry(metric).or_default();
                *sum = if metric.is_time() { *sum + value } else { sum.max(value) };
            }
        }
        Some(total)
    }
}
