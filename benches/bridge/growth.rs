//! How cost grows with the number of resources, and with the size of one.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Value as Json, json};

use crate::Plan;
use crate::calls::Batch;
use crate::echo::Echo;
use crate::figures::{Costs, Metric, Row, Who};
use crate::work::{PATIENCE, Provider, Subject};

const SIZES: [(usize, &str); 3] = [(100, "100"), (1_000, "1,000"), (10_000, "10,000")];
/// A contender whose round takes longer, in seconds, has no second one.
const SLOW: f64 = 1.5;
/// "Flat" leaves this much room for the allocator.
const FLAT: f64 = 1.1;

pub async fn measure(plan: &Plan) -> Vec<Row> {
    let echo = Echo::start();
    let subject =
        Subject { name: "echo", provider: Provider::Echo(&echo), settings: json!({}), kind: Echo::KIND };
    let many = |count, at_once| {
        let configs = ["old", "new"].map(|text| json!({ "text": text, "tags": { "team": "a" } }));
        Batch { subject: &subject, count, at_once, configs }
    };
    // One element in the middle changes.
    let large = |size: usize, config: fn(Vec<String>) -> Json| {
        let names =
            |changed| (0..size).map(move |n| format!("{}-{n}", if n == size / 2 { changed } else { "a" }));
        let configs = ["old", "new"].map(|changed| config(names(changed).collect()));
        Batch { subject: &subject, count: 1, at_once: 1, configs }
    };
    let strings = |names| json!({ "hosts": names });
    let blocks = |names: Vec<String>| json!({ "rules": names.iter().map(|name| json!({ "host": name, "port": 443 })).collect::<Json>() });
    let keys =
        |names: Vec<String>| json!({ "tags": names.into_iter().map(|key| (key, "x")).collect::<Json>() });

    let mut rows = series(plan, "resources", |count| many(count, 10)).await;
    rows.extend(series(plan, "strings in a set", |size| large(size, strings)).await);
    rows.extend(series(plan, "blocks in a set", |size| large(size, blocks)).await);
    rows.extend(series(plan, "keys in a map", |size| large(size, keys)).await);

    let configs = ["a", "b"].map(|letter| json!({ "text": letter.repeat(50_000_000) }));
    let long = Batch { subject: &subject, count: 1, at_once: 1, configs };
    for (label, batch) in [("A 50 MB string", long), ("1,000 resources, 64 calls at once", many(1_000, 64))] {
        let costs = rounds(plan, &batch, &mut BTreeSet::new()).await;
        rows.extend([
            costs.row(label, Metric::Wall),
            costs.row("The same: own CPU", Metric::Cpu),
            costs.row("The same: own peak memory", Metric::Peak),
        ]);
    }
    rows
}

async fn series<'a>(plan: &Plan, things: &str, batch: impl Fn(usize) -> Batch<'a>) -> Vec<Row> {
    let (mut rows, mut cut_off) = (Vec::new(), BTreeSet::new());
    let mut smaller: Option<(usize, &str, Costs)> = None;
    for (size, shown) in SIZES {
        let batch = batch(size);
        let costs = rounds(plan, &batch, &mut cut_off).await;
        let own = |costs: &Costs| {
            (
                costs.row("The same: own CPU", Metric::Cpu),
                costs.row("The same: own peak memory", Metric::Peak),
            )
        };
        let (mut cpu, mut peak) = own(&costs);
        if let Some((before, before_shown, costs)) = &smaller {
            let n_log_n = |n: usize| n as f64 * (n as f64).ln();
            let (cpu_before, peak_before) = own(costs);
            cpu = cpu.growth(&cpu_before, before_shown, n_log_n(size) / n_log_n(*before));
            peak = peak.growth(&peak_before, before_shown, FLAT);
        }
        rows.extend([costs.row(format!("{shown} {things}"), Metric::Wall), cpu]);
        rows.extend((batch.count > 1).then_some(peak));
        smaller = Some((size, shown, costs));
    }
    rows
}

/// Those in `cut_off` ran out of time at a smaller size, and are not tried.
async fn rounds(plan: &Plan, batch: &Batch<'_>, cut_off: &mut BTreeSet<Who>) -> Costs {
    let (floor, mut done) = (batch.floor().await, cut_off.clone());
    let round = async |who| {
        if done.contains(&who) {
            return None;
        }
        let ours = matches!(who, Who::Bridge | Who::Floor);
        let cost = batch.run(who, &floor, if ours { Duration::MAX } else { PATIENCE }).await;
        cut_off.extend(cost.is_none().then_some(who));
        let cost = cost.unwrap_or([(Metric::Wall, f64::INFINITY)].into());
        done.extend((cost[&Metric::Wall] > SLOW).then_some(who));
        Some(cost)
    };
    Costs::interleaved(&plan.contenders, plan.rounds(5), round).await
}
