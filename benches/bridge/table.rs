//! The figures as a Markdown table.

use crate::figures::{Metric, Row, Who};
use crate::work::PATIENCE;

pub fn header() -> &'static str {
    "| Work | Bridge | Spread | Floor | Terraform | Peer | Bridge ÷ floor | ÷ Terraform | ÷ peer |\n\
     |---|--:|--:|--:|--:|--:|--:|--:|--:|"
}

pub fn line(row: &Row) -> String {
    let others = [Who::Floor, Who::Terraform, Who::Peer];
    let medians = others.map(|who| median(row, who)).join(" | ");
    let ratios = others.map(|who| row.ratio(who).map_or("–".into(), digits)).join(" | ");
    format!("| {} | {} | {} | {medians} | {ratios} |", row.label, median(row, Who::Bridge), spread(row))
}

/// A line for each of the row's targets.
pub fn verdicts(row: &Row) -> impl Iterator<Item = String> {
    row.targets.iter().map(|target| {
        let verdict = if target.ratio <= target.limit { "met" } else { "MISSED" };
        let (ratio, limit) = (digits(target.ratio), digits(target.limit));
        format!("{verdict}: {}: {ratio} of {}, at most {limit}", row.label, target.of)
    })
}

fn median(row: &Row, who: Who) -> String {
    match row.median(who) {
        None => "–".into(),
        Some(median) if median.is_infinite() => format!("> {} s", PATIENCE.as_secs()),
        Some(median) => quantity(row.metric, median),
    }
}

/// Half the range of the bridge's rounds, as a share of their median.
fn spread(row: &Row) -> String {
    let rounds = row.samples.get(&Who::Bridge).filter(|values| values.len() > 1);
    let Some((median, values)) = row.median(Who::Bridge).zip(rounds) else { return "–".into() };
    let range = values.iter().copied().fold(0.0, f64::max) - values.iter().copied().fold(f64::MAX, f64::min);
    format!("±{:.0}%", 50.0 * range / median)
}

pub fn quantity(metric: Metric, value: f64) -> String {
    match () {
        () if !metric.is_time() => format!("{} MB", digits(value / 1e6)),
        () if value < 1.0 => format!("{} ms", digits(value * 1e3)),
        () => format!("{} s", digits(value)),
    }
}

/// Three significant digits, or the whole number.
fn digits(value: f64) -> String {
    let decimals = [100.0, 10.0, 1.0].iter().filter(|&&bound| value < bound).count();
    format!("{value:.decimals$}")
}
