//! What secrets add: the same resources, each with a text of its own and a warning, with and without the mark.

use futures_util::{StreamExt, stream};
use pulumi_tfbridge::tfbridge::pulumi::property::{Property, wire};
use serde_json::json;

use crate::echo::Echo;
use crate::figures::{Cost, Costs, Metric, Row, Target, Who, settle};
use crate::work::{Provider, Subject, pulumi_type, sandbox};
use crate::{Plan, usage};

const MOST_CPU: f64 = 2.0;
const MOST_ADDED_BYTES: f64 = 30e6;

pub async fn measure(plan: &Plan) -> Vec<Row> {
    let echo = Echo::start();
    let subject =
        Subject { name: "echo", provider: Provider::Echo(&echo), settings: json!({}), kind: Echo::NOISY };
    let mut rows = Vec::new();
    for (label, count, size, metric) in [
        ("2,000 resources, each with 2 kB of text and a warning: own CPU", 2_000, 2_000, Metric::Cpu),
        ("100 resources, each with 16 kB of text and a warning: own peak memory", 100, 16_000, Metric::Peak),
    ] {
        let (mut clear, mut secret) = (Costs::default(), Costs::default());
        for _ in 0..plan.rounds(5) {
            for (costs, is_secret) in [(&mut clear, false), (&mut secret, true)] {
                costs.add(Who::Bridge, run(&subject, count, size, is_secret).await);
                settle().await;
            }
        }
        let (clear, mut secret) =
            (clear.row(label, metric), secret.row("The same, each text a secret", metric));
        if metric == Metric::Cpu {
            secret = secret.growth(&clear, "no secrets", MOST_CPU);
        } else {
            let added = secret.median(Who::Bridge).unwrap() - clear.median(Who::Bridge).unwrap();
            let ratio = added.max(0.0) / MOST_ADDED_BYTES;
            secret.targets.push(Target { of: "30 MB more".into(), ratio, limit: 1.0 });
        }
        rows.extend([clear, secret]);
    }
    rows
}

/// Lines like a private key's, each of which has to be recognised by itself.
fn key(seed: usize, size: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed as u64);
    let body: String = (1..=size).map(|at| if at % 65 == 0 { '\n' } else { random.alphanumeric() }).collect();
    format!("-----BEGIN KEY-----\n{body}\n-----END KEY-----\n")
}

async fn run(subject: &Subject<'_>, count: usize, size: usize, is_secret: bool) -> Cost {
    let sandbox = sandbox();
    let session = subject.configured_plugin(Who::Bridge, &sandbox).await;
    let (kind, pid) = (pulumi_type(subject.kind), session.process.pid());
    let one = async |index: usize| {
        let urn = session.urn(&kind, &format!("r{index}"));
        let text = Property::from(key(index, size)).secret_if(is_secret);
        let given = Property::from([("text", text), ("tags", [("team", "blue".into())].into())]);
        let inputs = session.check(&urn, wire::encode(given.members())).await;
        let created = session.create(&urn, inputs.clone(), false).await;
        assert!(!session.differs(&urn, created, [inputs.clone(), inputs]).await);
    };
    let cpu_before = usage::cpu(pid);
    stream::iter(0..count).for_each_concurrent(10, &one).await;
    let mut cost = Cost::from([(Metric::Cpu, usage::cpu(pid) - cpu_before)]);
    cost.extend(usage::memory(pid));
    cost
}
