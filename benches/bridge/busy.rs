//! How long a small call takes while the plugin converts a huge value for another.

use std::cell::Cell;
use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};

use crate::Plan;
use crate::echo::Echo;
use crate::engine::{Session, properties};
use crate::figures::{Costs, Metric, Row, Who};
use crate::work::{Provider, Subject, pulumi_type, sandbox};

/// Between small calls, so that they do not take the machine for themselves.
const PAUSE: Duration = Duration::from_millis(1);

/// What a call meets that comes at any moment. Calls follow one another, so the plain median would hide a long wait.
async fn small_calls(session: &Session, goes_on: impl Fn() -> bool) -> f64 {
    let (urn, inputs) = (session.urn(&pulumi_type(Echo::KIND), "small"), properties(&json!({ "text": "a" })));
    let mut times = Vec::new();
    while goes_on() {
        let began = Instant::now();
        session.check(&urn, inputs.clone()).await;
        times.push(began.elapsed().as_secs_f64());
        tokio::time::sleep(PAUSE).await;
    }
    times.sort_by(f64::total_cmp);
    let mut half = times.iter().map(|time| time + PAUSE.as_secs_f64()).sum::<f64>() / 2.0;
    let middle = times.into_iter().find(|time| {
        half -= time + PAUSE.as_secs_f64();
        half <= 0.0
    });
    middle.unwrap()
}

pub async fn measure(plan: &Plan) -> Vec<Row> {
    let echo = Echo::start();
    let subject =
        Subject { name: "echo", provider: Provider::Echo(&echo), settings: json!({}), kind: Echo::KIND };
    let rules: Json = (0..100_000).map(|n| json!({ "host": format!("a-{n}"), "port": 443 })).collect();
    let huge = properties(&json!({ "rules": rules }));
    let round = async |who| {
        let (sandbox, is_busy) = (sandbox(), Cell::new(true));
        let (session, began) = (subject.configured_plugin(who, &sandbox).await, Instant::now());
        let usual = small_calls(&session, || began.elapsed() < Duration::from_millis(500)).await;
        let urn = session.urn(&pulumi_type(Echo::KIND), "huge");
        let converting = async {
            session.create(&urn, session.check(&urn, huge.clone()).await, false).await;
            is_busy.set(false);
        };
        let ((), beside) = tokio::join!(converting, small_calls(&session, || is_busy.get()));
        Some([(Metric::Wall, beside), (Metric::IdleWall, usual)].into())
    };
    // The peer does not finish a tenth of this set.
    let costs = Costs::interleaved(&[Who::Bridge], plan.rounds(7), round).await;
    let usual = costs.row("A small Check", Metric::IdleWall);
    let beside = costs.row("The same, beside a Check and a Create of 100,000 blocks", Metric::Wall);
    let beside = beside.growth(&usual, "its usual time", 2.0);
    vec![usual, beside]
}
