//! The figures as a Markdown table.

use crate::figures::{Metric, Row, Who};
use crate::work::PATIENCE;

pub fn header() -> &'static str {
    "| Work | Bridge | Floor | Terraform | Peer | Bridge ÷ floor, Terraform, peer | Target |\n\
     |---|--:|--:|--:|--:|---|---|"
}

pub fn line(row: &Row) -> String {
    let cells = [Who::Bridge, Who::Floor, Who::Terraform, Who::Peer].map(|who| cell(row, who));
    let ratios = [Who::Floor, Who::Terraform, Who::Peer].map(|who| row.ratio(who).map_or("–".into(), digits));
    let verdicts = row.targets.iter().map(|target| {
        let (sign, verdict) = if target.ratio <= target.limit { ("≤", "") } else { (">", ": **missed**") };
        format!("{} {sign} {} of {}{verdict}", digits(target.ratio), digits(target.limit), target.of)
    });
    let verdicts = verdicts.collect::<Vec<_>>().join("; ");
    format!("| {} | {} | {} | {verdicts} |", row.label, cells.join(" | "), ratios.join(", "))
}

/// The median, and half the range as a share of it.
fn cell(row: &Row, who: Who) -> String {
    let Some((median, values)) = row.median(who).zip(row.samples.get(&who)) else { return "–".into() };
    let range = values.iter().copied().fold(0.0, f64::max) - values.iter().copied().fold(f64::MAX, f64::min);
    match quantity(row.metric, median) {
        _ if median.is_infinite() => format!("> {} s", PATIENCE.as_secs()),
        figure if values.len() == 1 || range.is_infinite() => figure,
        figure => format!("{figure} ±{:.0}%", 50.0 * range / median),
    }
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
