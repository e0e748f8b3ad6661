//! How cost grows with the number of resources, and with the size of one.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Value as Json, json};

use crate::Plan;
use crate::calls::Batch;
use crate::echo::Echo;
use crate::figures::{Costs, Metric, Row, Who};
use crate::work::{PATIENCE, Provider, Subject};

type Sizes = [(usize, &'static str)];

const USUAL: &Sizes = &[(100, "100"), (1_000, "1,000"), (10_000, "10,000")];
const LARGE: &Sizes = &[(10_000, "10,000"), (100_000, "100,000")];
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

    let mut rows = series(plan, USUAL, "resources", |count| many(count, 10)).await;
    for (things, config) in
        [("strings in a set", strings as fn(_) -> _), ("blocks in a set", blocks), ("keys in a map", keys)]
    {
        let measured = series(plan, USUAL, things, |size| large(size, config)).await.into_iter();
        rows.extend(
            measured
                .map(|row| if row.label.starts_with("10,000") { row.target(Who::Floor, 6.0) } else { row }),
        );
    }

    let configs = ["a", "b"].map(|letter| json!({ "text": letter.repeat(50_000_000) }));
    let long = Batch { subject: &subject, count: 1, at_once: 1, configs };
    let costs = rounds(plan, &long, &mut BTreeSet::new()).await;
    rows.extend([
        costs.row("A 50 MB string", Metric::Wall).target(Who::Floor, 1.5),
        costs.row("The same: own CPU", Metric::Cpu),
        costs.row("The same: own peak memory", Metric::Peak).at_most("250 MB", 250e6),
    ]);
    let costs = rounds(plan, &many(1_000, 64), &mut BTreeSet::new()).await;
    rows.extend([
        costs.row("1,000 resources, 64 calls at once", Metric::Wall),
        costs.row("The same: own CPU", Metric::Cpu),
        costs.row("The same: own peak memory", Metric::Peak),
    ]);
    rows
}

/// Values that an index or an alignment could be slow on, at ten times the usual sizes. `config` gets the number
/// of elements, and whether the configuration is the changed one.
pub async fn shapes(plan: &Plan) -> Vec<Row> {
    type Config = fn(usize, bool) -> Json;
    fn groups(size: usize, group: impl FnMut(usize) -> Json) -> Json {
        json!({ "groups": (0..size).map(group).collect::<Json>() })
    }
    let unlike: Config = |size, is_new| {
        let mut random = fastrand::Rng::with_seed(1);
        groups(size, |n| {
            let mut group: Json = (0..10).filter(|_| random.bool()).map(|n| (format!("o{n}"), "x")).collect();
            group["name"] = format!("{n}-{}", is_new && n == 0).into();
            group
        })
    };
    let nested: Config = |size, is_new| {
        groups(size, |n| json!({ "routes": (n > 0).then(|| [json!({ "host": format!("{n}-{is_new}") })]) }))
    };
    let repetitive: Config = |size, is_new| json!({ "lines": (usize::from(is_new)..size).map(|n| ["a", "b"][n % (2 + usize::from(is_new)) % 2]).collect::<Json>() });
    let keys: Config =
        |size, is_new| json!({ "tags": (0..size).map(|n| (format!("{n}-{is_new}"), "x")).collect::<Json>() });

    let echo = Echo::start();
    let subject =
        Subject { name: "echo", provider: Provider::Echo(&echo), settings: json!({}), kind: Echo::KIND };
    let contenders = plan.contenders.iter().copied().filter(|who| [Who::Bridge, Who::Floor].contains(who));
    let (plan, mut rows) = (Plan { contenders: contenders.collect(), mapping: None, ..*plan }, Vec::new());
    for (things, config) in [
        ("unlike blocks in a set", unlike),
        ("blocks that differ only inside, all changed", nested),
        ("lines of two kinds in a list, reshuffled", repetitive),
        ("keys in a map, all changed", keys),
    ] {
        let configs = |size| [false, true].map(|is_new| config(size, is_new));
        let batch = |size| Batch { subject: &subject, count: 1, at_once: 1, configs: configs(size) };
        rows.extend(series(&plan, LARGE, things, batch).await);
    }
    rows
}

async fn series<'a>(
    plan: &Plan,
    sizes: &Sizes,
    things: &str,
    batch: impl Fn(usize) -> Batch<'a>,
) -> Vec<Row> {
    let (mut rows, mut cut_off) = (Vec::new(), BTreeSet::new());
    let mut smaller: Option<(usize, &str, Costs)> = None;
    for &(size, shown) in sizes {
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
