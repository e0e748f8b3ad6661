//! What a measurement yields, and the statistics over its rounds.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::support::Plugin;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Who {
    Bridge,
    Floor,
    Terraform,
    Peer,
}

impl Who {
    pub fn name(self) -> &'static str {
        match self {
            Self::Bridge => "bridge",
            Self::Floor => "floor",
            Self::Terraform => "Terraform",
            Self::Peer => "peer",
        }
    }

    pub fn plugin(self) -> Plugin {
        if self == Self::Peer { Plugin::peer() } else { Plugin::bridge() }
    }
}

/// In seconds or bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Metric {
    Wall,
    /// With nothing cached.
    FirstWall,
    /// With nothing else to do.
    IdleWall,
    /// Of the contender's own process, without its provider.
    Cpu,
    Peak,
    FirstPeak,
    /// What is resident at the end, apart from mapped files.
    Anonymous,
    PeakWithProvider,
    File,
}

impl Metric {
    pub fn is_time(self) -> bool {
        matches!(self, Self::Wall | Self::FirstWall | Self::IdleWall | Self::Cpu)
    }
}

/// One round of one contender. An infinite time is a round that was cut off.
pub type Cost = BTreeMap<Metric, f64>;

/// Lets the system finish clearing away the last processes, which would slow the next measurement.
pub async fn settle() {
    tokio::time::sleep(Duration::from_millis(100)).await;
}

#[derive(Default)]
pub struct Costs(BTreeMap<Who, Vec<Cost>>);

impl Costs {
    /// Takes the contenders in turn, so that a machine whose speed drifts slows all alike.
    /// `measure` may pass on a round.
    pub async fn interleaved(
        contenders: &[Who],
        rounds: usize,
        mut measure: impl AsyncFnMut(Who) -> Option<Cost>,
    ) -> Self {
        let mut costs = Self::default();
        for &who in contenders.iter().cycle().take(contenders.len() * rounds) {
            if let Some(cost) = measure(who).await {
                costs.add(who, cost);
                settle().await;
            }
        }
        costs
    }

    pub fn add(&mut self, who: Who, cost: Cost) {
        self.0.entry(who).or_default().push(cost);
    }

    pub fn row(&self, label: impl Into<String>, metric: Metric) -> Row {
        let samples = self.0.iter().filter_map(|(&who, rounds)| {
            let values: Vec<_> = rounds.iter().filter_map(|cost| cost.get(&metric).copied()).collect();
            (!values.is_empty()).then_some((who, values))
        });
        Row { label: label.into(), metric, samples: samples.collect(), targets: Vec::new(), headline: None }
    }
}

pub struct Row {
    pub label: String,
    pub metric: Metric,
    pub samples: BTreeMap<Who, Vec<f64>>,
    pub targets: Vec<Target>,
    /// Its title in the chart.
    pub headline: Option<&'static str>,
}

/// A ratio that must not pass a limit.
pub struct Target {
    pub of: String,
    pub ratio: f64,
    pub limit: f64,
}

impl Row {
    pub fn median(&self, who: Who) -> Option<f64> {
        self.samples.get(&who).map(|values| median(values.clone()))
    }

    /// The median, over the rounds, of the bridge's figure divided by the other's.
    pub fn ratio(&self, other: Who) -> Option<f64> {
        let pairs = self.samples.get(&Who::Bridge)?.iter().zip(self.samples.get(&other)?);
        Some(median(pairs.map(|(ours, theirs)| ours / theirs).collect())).filter(|ratio| ratio.is_normal())
    }

    pub fn target(mut self, other: Who, limit: f64) -> Self {
        self.targets.extend(self.ratio(other).map(|ratio| Target { of: other.name().into(), ratio, limit }));
        self
    }

    /// Holds the bridge's figure against its own in another row.
    pub fn growth(mut self, smaller: &Row, of: &str, limit: f64) -> Self {
        let medians = self.median(Who::Bridge).zip(smaller.median(Who::Bridge));
        self.targets.extend(medians.map(|(now, before)| Target {
            of: of.into(),
            ratio: now / before,
            limit,
        }));
        self
    }

    /// Holds the bridge's figure against a fixed one.
    pub fn at_most(mut self, of: &str, limit: f64) -> Self {
        let target = |median| Target { of: of.into(), ratio: median / limit, limit: 1.0 };
        self.targets.extend(self.median(Who::Bridge).map(target));
        self
    }

    pub fn headline(self, title: &'static str) -> Self {
        Self { headline: Some(title), ..self }
    }

    pub fn divided_by(mut self, count: usize) -> Self {
        self.samples.values_mut().flatten().for_each(|value| *value /= count as f64);
        self
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}
