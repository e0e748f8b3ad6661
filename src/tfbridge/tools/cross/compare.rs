//! Holds one step of Pulumi against the same step of Terraform.
//!
//! Both tools repeat questions and work on resources in parallel, so calls are compared as sets: each needs an
//! equal one on the other side, and one that changes something needs its own. The outcome, the actions,
//! their order and the resulting state are compared as if they were calls.

use std::collections::{BTreeSet, HashMap};

use super::differences::{DIFFERENCES, Rule, Side, StepPair};
use super::equivalences::Equivalences;
use super::order::{self, Inversion};
use super::{ACTION, Observation, STATE, Step, type_in};
use crate::shim::plugin::protocol::Method;
use crate::shim::record::Call;
use crate::shim::schema::{Kind, ProviderSchema};
use crate::shim::value::{Path, Value};

const OUTCOME: &str = "outcome";
const ORDER: &str = "order";

pub struct Comparison<'a> {
    schema: &'a ProviderSchema,
    /// What earlier steps showed about the provider.
    equivalences: Equivalences,
    /// Those of the last configuration that was applied, which still order its deletes.
    dependencies: BTreeSet<(String, String)>,
    has_failed: bool,
    read_types: BTreeSet<String>,
}

#[derive(Default)]
pub struct Verdict {
    /// Those of Terraform's calls come first, in its order.
    pub mismatches: Vec<Mismatch>,
    /// How many of Terraform's calls Pulumi made too.
    pub matched: usize,
    /// The names of the known differences that came up.
    pub allowed: BTreeSet<&'static str>,
}

pub struct Mismatch {
    pub side: Side,
    pub call: Call,
    /// The other side's most similar call, and the first place at which the two differ.
    pub nearest: Option<(Call, Path)>,
}

impl<'a> Comparison<'a> {
    pub fn new(schema: &'a ProviderSchema) -> Self {
        let (equivalences, dependencies, read_types) = Default::default();
        Self { schema, equivalences, dependencies, has_failed: false, read_types }
    }

    pub fn step(&mut self, step: &Step, terraform: &Observation, pulumi: &Observation) -> Verdict {
        let mut dependencies = self.dependencies.clone();
        if let Step::Plan(config) | Step::Apply(config) = step {
            dependencies.extend(order::dependencies(config));
        }
        let read = |seen: &Observation| -> BTreeSet<_> {
            seen.calls.iter().filter(|call| call.is(Method::Read)).map(|call| call.subject.clone()).collect()
        };
        self.read_types.extend(&read(pulumi) - &read(terraform));
        let pair = StepPair {
            step,
            terraform,
            pulumi,
            dependencies: &dependencies,
            follows_a_failure: self.has_failed,
            read_types: &self.read_types.clone(),
        };
        self.has_failed |= pulumi.error.is_some();
        if let (Step::Apply(config), None) = (step, &pulumi.error) {
            self.dependencies = order::dependencies(config);
        }
        // One tool has made a new object where the other has not, so from here on the two stand for each other.
        for address in pair.dependents_replaced_by_one_tool() {
            if let Some((theirs, ours)) = terraform.states.get(address).zip(pulumi.states.get(address)) {
                self.equivalences.learn(theirs, ours);
            }
        }
        let mut verdict = Verdict::default();
        let sides = [Side::Terraform, Side::Pulumi];
        let facts = sides.map(|side| facts(self.schema, &pair, side, &mut verdict));
        let groups = facts.each_ref().map(|facts| {
            let mut groups = HashMap::<_, Vec<usize>>::new();
            for (index, fact) in facts.iter().enumerate() {
                groups.entry((fact.name, &fact.subject)).or_default().push(index);
            }
            groups
        });
        let peers = |side: usize, call: &Call| {
            groups[side].get(&(call.name, &call.subject)).cloned().unwrap_or_default()
        };

        let mut matched = facts.each_ref().map(|facts| vec![false; facts.len()]);
        for (index, call) in facts[0].iter().enumerate() {
            let counts = call.is(Method::Apply) || call.is(Method::InvokeAction);
            for peer in peers(1, call) {
                if self.differences(call, &facts[1][peer]).is_empty() {
                    call.answer
                        .iter()
                        .zip(&facts[1][peer].answer)
                        .for_each(|(left, right)| self.equivalences.learn(left, right));
                    if !(counts && (matched[0][index] || matched[1][peer])) {
                        (matched[0][index], matched[1][peer]) = (true, true);
                    }
                }
            }
        }
        verdict.matched = matched[0][..terraform.calls.len()].iter().filter(|matched| **matched).count();

        for (this, other) in [(0, 1), (1, 0)] {
            for (call, _) in facts[this].iter().zip(&matched[this]).filter(|(_, matched)| !**matched) {
                let excuse = DIFFERENCES.iter().find(|known| match known.rule {
                    Rule::AllowUnmatched(side, excuses) => side == sides[this] && excuses(&pair, call),
                    Rule::AllowOnEitherSide(excuses) => excuses(&pair, call),
                    _ => false,
                });
                if let Some(known) = excuse {
                    verdict.allowed.insert(known.name);
                    continue;
                }
                let nearest = peers(other, call).into_iter().filter_map(|peer| {
                    let both = [call, &facts[other][peer]];
                    let paths = self.differences(both[this], both[other]);
                    Some(((matched[other][peer], paths.len()), peer, paths.into_iter().next()?))
                });
                let nearest = nearest.min().map(|(_, peer, path)| (facts[other][peer].clone(), path));
                verdict.mismatches.push(Mismatch { side: sides[this], call: call.clone(), nearest });
            }
        }
        for inversion in order::inversions(&dependencies, &terraform.applies, &pulumi.applies) {
            let excuses =
                |rule: &Rule| matches!(rule, Rule::AllowReordered(excuses) if excuses(&pair, &inversion));
            match DIFFERENCES.iter().find(|known| excuses(&known.rule)) {
                Some(known) => drop(verdict.allowed.insert(known.name)),
                None => verdict.mismatches.push(misordered(&inversion)),
            }
        }
        verdict
    }

    /// One place for each part that differs.
    fn differences(&self, terraform: &Call, pulumi: &Call) -> Vec<Path> {
        let parts: BTreeSet<&str> = terraform.sent.keys().chain(pulumi.sent.keys()).copied().collect();
        let differs = |part: &str| {
            Some(
                [vec![part.into()], self.equivalences.difference(terraform.part(part), pulumi.part(part))?]
                    .concat(),
            )
        };
        parts.into_iter().filter_map(differs).collect()
    }
}

fn misordered(Inversion { dependent, parent, is_late }: &Inversion<'_>) -> Mismatch {
    let fact = |is_late: bool| {
        let applies = if is_late { [parent, dependent] } else { [dependent, parent] };
        let applies = applies.map(|(address, action)| Value::from(format!("{action} {address}").as_str()));
        let subject = format!("of {} and {}", dependent.0, parent.0);
        Call { name: ORDER, subject, sent: [(ORDER, Value::list(applies))].into(), ..Call::default() }
    };
    Mismatch {
        side: Side::Terraform,
        call: fact(!is_late),
        nearest: Some((fact(*is_late), vec![ORDER.into()])),
    }
}

/// All that one side did, with the known differences evened out.
fn facts(schema: &ProviderSchema, pair: &StepPair<'_>, side: Side, verdict: &mut Verdict) -> Vec<Call> {
    let seen = if side == Side::Terraform { pair.terraform } else { pair.pulumi };
    let fact = |name, subject: &str, value: Value| {
        let schema = schema.get(Kind::Resource, type_in(subject)).unwrap_or_default();
        Call { name, subject: subject.to_owned(), schema, sent: [(name, value)].into(), answer: Vec::new() }
    };
    let mut facts = seen.calls.clone();
    facts.push(fact(OUTCOME, "", if seen.error.is_some() { "failed" } else { "succeeded" }.into()));
    let actions = seen.actions.iter().map(|(address, done)| (address, done.join(", then ")));
    facts.extend(actions.map(|(address, done)| fact(ACTION, address, done.as_str().into())));
    facts.extend(seen.states.iter().map(|(address, state)| fact(STATE, address, state.clone())));
    for fact in &mut facts {
        for known in DIFFERENCES {
            if let Rule::Normalize(normalize) = known.rule {
                let before = fact.sent.clone();
                normalize(pair, side, fact);
                verdict.allowed.extend((fact.sent != before).then_some(known.name));
            }
        }
    }
    facts
}
