//! Holds one step of Pulumi against the same step of Terraform.
//!
//! Both tools repeat questions and work on resources in parallel, so calls are compared as sets: each needs an
//! equal one on the other side, and one that changes something needs its own. The outcome, the actions,
//! their order and the resulting state are compared as if they were calls.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::differences::{DIFFERENCES, Rule};
use super::equivalences::Equivalences;
use super::flat::Graph;
use super::order::{self, Inversion};
use super::pair::{History, Side, StepPair};
use super::{ACTION, Observation, STATE, Step, attribution, type_in};
use crate::shim::plugin::protocol::Method;
use crate::shim::record::Call;
use crate::shim::schema::{Kind, ProviderSchema};
use crate::shim::value::{Path, Value};

const OUTCOME: &str = "outcome";
const ORDER: &str = "order";
const SIDES: [Side; 2] = [Side::Terraform, Side::Pulumi];

/// For each side and fact, how many equals it still needs on the other side.
type Open = [Vec<usize>; 2];
/// Likewise, the known difference that excuses it.
type Excuses = [Vec<Option<&'static str>>; 2];

pub struct Comparison<'a> {
    schema: &'a ProviderSchema,
    /// What earlier steps showed about the provider.
    equivalences: Equivalences,
    /// Its dependencies are those of the last configuration that was applied, which still order its deletes.
    history: History,
    /// What each side has stored.
    states: [BTreeMap<String, Value>; 2],
}

#[derive(Default)]
pub struct Verdict {
    /// Those of Terraform's calls come first, in its order.
    pub mismatches: Vec<Mismatch>,
    /// How many of Terraform's calls Pulumi made too.
    pub matched: usize,
    /// The names of the known differences that came up, each with the addresses where it did.
    pub allowed: BTreeMap<&'static str, BTreeSet<String>>,
    /// Where the provider failed under Pulumi on a request that it took from Terraform, with nothing amiss before.
    pub upset: Option<Arc<BTreeSet<String>>>,
}

pub struct Mismatch {
    pub side: Side,
    pub call: Call,
    /// The other side's most similar call about the same instance, and the first place at which the two differ.
    pub nearest: Option<(Call, Path)>,
}

impl Verdict {
    fn allow<'a>(&mut self, name: &'static str, addresses: impl IntoIterator<Item = &'a String>) {
        self.allowed.entry(name).or_default().extend(addresses.into_iter().cloned());
    }
}

/// All that one side did, with the known differences evened out, and with equal calls as one.
struct Facts {
    calls: Vec<Call>,
    /// The same as they were sent, which is what an excuse looks at.
    originals: Vec<Call>,
    /// How many of the side's calls each stands for. That is none for what is no call.
    weights: Vec<usize>,
    /// By name, subject and owner. The calls without an owner are under `Some("")`, and all under `None`.
    groups: HashMap<(&'static str, String, Option<String>), Vec<usize>>,
}

impl Facts {
    fn group(&self, call: &Call, owner: Option<&str>) -> Vec<usize> {
        self.groups
            .get(&(call.name, call.subject.clone(), owner.map(Into::into)))
            .cloned()
            .unwrap_or_default()
    }

    /// The calls of the same name that may be about the same instance.
    fn peers(&self, call: &Call) -> BTreeSet<usize> {
        if call.owners.is_empty() {
            return self.group(call, None).into_iter().collect();
        }
        let owners = call.owners.iter().map(String::as_str).chain([""]);
        owners.flat_map(|owner| self.group(call, Some(owner))).collect()
    }
}

impl<'a> Comparison<'a> {
    pub fn new(schema: &'a ProviderSchema) -> Self {
        let (equivalences, history, states) = Default::default();
        Self { schema, equivalences, history, states }
    }

    pub fn step(&mut self, step: &Step, terraform: &Observation, pulumi: &Observation) -> Verdict {
        let [terraform, pulumi] =
            &[(0, terraform), (1, pulumi)].map(|(side, seen)| self.attribute(step, side, seen));
        let history = self.advance(step, terraform, pulumi);
        let pair = StepPair::new(step, [terraform, pulumi], &history);
        // One tool has changed an object where the other has not, so from here on the two stand for each other.
        for (address, theirs) in &terraform.states {
            if let Some(ours) = pulumi.states.get(address)
                && (pair.is_replaced_by_one_tool(address) || pair.is_changed_unplanned(address))
            {
                self.equivalences.learn(theirs, ours);
            }
        }
        let mut verdict = Verdict::default();
        let facts = SIDES.map(|side| facts(self.schema, &pair, side, &mut verdict));
        let (open, excuses) = self.pair_off(&pair, &facts);
        let made = |((call, weight), open): ((&Call, &usize), &usize)| match open {
            0 => *weight,
            _ if counts(call) => weight - open,
            _ => 0,
        };
        verdict.matched = facts[0].calls.iter().zip(&facts[0].weights).zip(&open[0]).map(made).sum();

        let (mut shown, mut strays) = (BTreeSet::new(), Vec::new());
        for (this, other) in [(0, 1), (1, 0)] {
            for (index, call) in facts[this].calls.iter().enumerate().filter(|(at, _)| open[this][*at] > 0) {
                if let Some(name) = excuses[this][index] {
                    verdict.allow(name, &*call.owners);
                    continue;
                }
                strays.extend((SIDES[this] == Side::Pulumi).then_some(call));
                if !shown.contains(&(this, index)) {
                    let nearest = facts[other].peers(call).into_iter().filter_map(|peer| {
                        let both = [call, &facts[other].calls[peer]];
                        let paths = self.differences(both[this], both[other]);
                        Some(((open[other][peer] == 0, paths.len()), peer, paths.into_iter().next()?))
                    });
                    let nearest = nearest.min();
                    shown.extend(nearest.as_ref().map(|(_, peer, _)| (other, *peer)));
                    let nearest = nearest.map(|(_, peer, path)| (facts[other].calls[peer].clone(), path));
                    verdict.mismatches.push(Mismatch { side: SIDES[this], call: call.clone(), nearest });
                }
            }
        }
        for inversion in order::inversions(&history.dependencies, &terraform.applies, &pulumi.applies) {
            let excuses =
                |rule: &Rule| matches!(rule, Rule::AllowReordered(excuses) if excuses(&pair, &inversion));
            match DIFFERENCES.iter().find(|known| excuses(&known.rule)) {
                Some(known) => verdict.allow(known.name, [&inversion.dependent.0]),
                None => verdict.mismatches.push(misordered(&inversion)),
            }
        }
        if verdict.mismatches.iter().all(|it| it.call.name != ORDER) {
            verdict.upset = upset(&pair, &strays);
        }
        for known in DIFFERENCES {
            if let Rule::Translated(addresses) = known.rule
                && !addresses(&pair).is_empty()
            {
                verdict.allow(known.name, addresses(&pair));
            }
        }
        verdict
    }

    /// The observation with an owner for each call.
    fn attribute(&mut self, step: &Step, side: usize, seen: &Observation) -> Observation {
        let (mut seen, moved) = (seen.clone(), attribution::mover(step.config()));
        let before =
            self.states[side].iter().map(|(address, state)| (moved(address), state.clone())).collect();
        attribution::attribute(&mut seen.calls, step.config(), &before, &seen.states);
        if !matches!(step, Step::Plan(_)) {
            self.states[side].clone_from(&seen.states);
        }
        seen
    }

    /// Gives the history that holds for this step, and keeps the one for the next.
    fn advance(&mut self, step: &Step, terraform: &Observation, pulumi: &Observation) -> History {
        let read = |seen: &Observation| -> BTreeSet<_> {
            seen.calls
                .iter()
                .filter(|call| call.is(Method::Read))
                .flat_map(|it| &*it.owners)
                .cloned()
                .collect()
        };
        let (moved, kept) = (attribution::mover(step.config()), &mut self.history);
        kept.read = kept.read.iter().map(&moved).chain(&read(pulumi) - &read(terraform)).collect();
        kept.doubtful = kept.doubtful.iter().map(&moved).collect();
        kept.dependencies = kept.dependencies.iter().map(|(it, parent)| (moved(it), moved(parent))).collect();
        let (mut now, declared) = (kept.clone(), Graph::of(step.config()).dependencies());
        now.dependencies.extend(declared.iter().cloned());
        if pulumi.error.is_some() {
            let dependents =
                now.dependencies.iter().filter(|(_, parent)| pulumi.actions.contains_key(parent));
            kept.doubtful.extend(dependents.map(|(it, _)| it).chain(pulumi.actions.keys()).cloned());
        } else if let Step::Apply(_) = step {
            kept.dependencies = declared;
        }
        now
    }

    fn pair_off(&mut self, pair: &StepPair<'_>, facts: &[Facts; 2]) -> (Open, Excuses) {
        let needed = |(call, weight): (&Call, &usize)| if counts(call) { *weight } else { 1 };
        let mut open =
            facts.each_ref().map(|it| it.calls.iter().zip(&it.weights).map(needed).collect::<Vec<_>>());
        for (index, call) in facts[0].calls.iter().enumerate() {
            for peer in facts[1].peers(call) {
                self.try_pair(facts, [index, peer], &mut open);
            }
            if call.is(Method::Apply) && open[0][index] > 0 {
                self.learn_despite_a_mismatch(call, &facts[1]);
            }
        }
        let excuses = [0, 1].map(|this| {
            let originals = facts[this].originals.iter().zip(&open[this]);
            originals
                .map(|(call, open)| (*open > 0).then(|| excuse(pair, SIDES[this], call))?)
                .collect::<Vec<_>>()
        });
        // Owners are worked out, so a question counts as asked even where they seem to differ. That takes a look at
        // all of its type, which one with an excuse is spared.
        for (this, other) in [(0, 1), (1, 0)] {
            for (index, call) in facts[this].calls.iter().enumerate().filter(|(_, call)| !counts(call)) {
                if open[this][index] > 0 && excuses[this][index].is_none() {
                    for peer in facts[other].group(call, None) {
                        let both = [index, peer];
                        self.try_pair(facts, [both[this], both[other]], &mut open);
                    }
                }
            }
        }
        (open, excuses)
    }

    /// What the provider made up for an instance stands for each other even so, or all that refers to it would
    /// seem to differ too.
    fn learn_despite_a_mismatch(&mut self, apply: &Call, others: &Facts) {
        let peers = others.peers(apply).into_iter().map(|peer| &others.calls[peer]);
        for peer in peers.filter(|peer| !peer.owners.is_disjoint(&apply.owners)) {
            for (name, _) in apply.part("planned").fields().iter().filter(|it| it.1.is_unknown()) {
                self.equivalences.learn(apply.answer[0].get(name), peer.answer[0].get(name));
            }
        }
    }

    fn try_pair(&mut self, facts: &[Facts; 2], [index, peer]: [usize; 2], open: &mut Open) {
        let (theirs, ours) = (&facts[0].calls[index], &facts[1].calls[peer]);
        if self.differences(theirs, ours).is_empty() {
            theirs
                .answer
                .iter()
                .zip(&ours.answer)
                .for_each(|(left, right)| self.equivalences.learn(left, right));
            let paired = if counts(theirs) { open[0][index].min(open[1][peer]) } else { 1 };
            open[0][index] = open[0][index].saturating_sub(paired);
            open[1][peer] = open[1][peer].saturating_sub(paired);
        }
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

/// The name of the known difference by which a call needs no equal.
fn excuse(pair: &StepPair<'_>, side: Side, call: &Call) -> Option<&'static str> {
    let found = DIFFERENCES.iter().find(|known| match known.rule {
        Rule::AllowUnmatched(only, excuses) => only == side && excuses(pair, call),
        Rule::AllowOnEitherSide(excuses) => excuses(pair, call),
        _ => false,
    });
    found.map(|known| known.name)
}

/// The owners of a call on which the provider failed under Pulumi alone, if all that Pulumi did was Terraform's
/// too. `strays` are Pulumi's facts that have no equal and no excuse.
fn upset(pair: &StepPair<'_>, strays: &[&Call]) -> Option<Arc<BTreeSet<String>>> {
    let failed: Vec<_> = pair.pulumi.calls.iter().filter(|call| call.has_failed).collect();
    let (first, graph) = (failed.first()?, Graph::of(pair.step.config()));
    // The engine still asks about what needs a failed resource, without that one's outputs.
    let follows = |call: &Call| {
        let needed = graph.ancestors(call.owners.iter().map(String::as_str));
        (call.is(Method::ValidateResource) || call.is(Method::Plan))
            && failed.iter().flat_map(|it| &*it.owners).any(|owner| needed.contains(owner.as_str()))
    };
    // Deletes come in another order, so where there are any, the bridge's run may be the cause after all.
    let is_comparable =
        pair.terraform.error.is_none() && pair.terraform.applies.iter().all(|it| it.1 != "delete");
    (is_comparable && strays.iter().all(|call| call.name == OUTCOME || follows(call)))
        .then(|| first.owners.clone())
}

/// Whether the call changes something, and so needs an equal of its own.
fn counts(call: &Call) -> bool {
    call.is(Method::Apply) || call.is(Method::InvokeAction)
}

fn misordered(Inversion { dependent, parent, is_late }: &Inversion<'_>) -> Mismatch {
    let fact = |is_late: bool| {
        let applies = if is_late { [parent, dependent] } else { [dependent, parent] };
        let applies = applies.map(|(address, action)| Value::from(format!("{action} {address}").as_str()));
        let owners = Arc::new([dependent.0.clone(), parent.0.clone()].into());
        Call { name: ORDER, owners, sent: [(ORDER, Value::list(applies))].into(), ..Call::default() }
    };
    Mismatch {
        side: Side::Terraform,
        call: fact(!is_late),
        nearest: Some((fact(*is_late), vec![ORDER.into()])),
    }
}

fn facts(schema: &ProviderSchema, pair: &StepPair<'_>, side: Side, verdict: &mut Verdict) -> Facts {
    let seen = pair.of(side);
    let fact = |name, subject: &str, value: Value| Call {
        name,
        subject: subject.to_owned(),
        schema: schema.get(Kind::Resource, type_in(subject)).unwrap_or_default(),
        sent: [(name, value)].into(),
        owners: Arc::new((!subject.is_empty()).then(|| subject.to_owned()).into_iter().collect()),
        ..Call::default()
    };
    let mut all = seen.calls.clone();
    all.push(fact(OUTCOME, "", if seen.error.is_some() { "failed" } else { "succeeded" }.into()));
    let actions = seen.actions.iter().map(|(address, done)| (address, done.join(", then ")));
    all.extend(actions.map(|(address, done)| fact(ACTION, address, done.as_str().into())));
    all.extend(seen.states.iter().map(|(address, state)| fact(STATE, address, state.clone())));

    let mut facts =
        Facts { calls: Vec::new(), originals: Vec::new(), weights: Vec::new(), groups: HashMap::new() };
    let mut asked = HashMap::new();
    for (position, mut call) in all.into_iter().enumerate() {
        let key = (call.name, call.subject.clone(), call.sent.clone(), call.answer.clone());
        let index = *asked.entry(key).or_insert(facts.calls.len());
        if index == facts.calls.len() {
            facts.originals.push(call.clone());
            normalize(pair, side, &mut call, verdict);
            let unowned = call.owners.is_empty().then(String::new);
            for owner in call.owners.iter().cloned().chain(unowned).map(Some).chain([None]) {
                facts.groups.entry((call.name, call.subject.clone(), owner)).or_default().push(index);
            }
            facts.calls.push(call);
            facts.weights.push(0);
        }
        facts.weights[index] += usize::from(position < seen.calls.len());
    }
    facts
}

fn normalize(pair: &StepPair<'_>, side: Side, call: &mut Call, verdict: &mut Verdict) {
    for known in DIFFERENCES {
        if let Rule::Normalize(normalize) = known.rule {
            let before = call.sent.clone();
            normalize(pair, side, call);
            if call.sent != before {
                verdict.allow(known.name, &*call.owners);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;

    /// So many that a cost of their square would exhaust the memory or the patience.
    const COUNT: usize = 3000;

    /// Identical instances are created, and get the IDs that `id` gives.
    fn creates(applies: usize, id: impl Fn(usize) -> String) -> Observation {
        let pen = |id: Value| Value::map([("id".into(), id), ("label".into(), "owls".into())]);
        let call = |method: Method, answer: Value| Call {
            name: method.name(),
            subject: "zoo_pen".into(),
            sent: [("config", pen(Value::Null)), ("prior", Value::Null)].into(),
            answer: vec![answer],
            ..Call::default()
        };
        let state = |index| pen(id(index).as_str().into());
        let plans = (0..COUNT).map(|_| call(Method::Plan, pen(Value::Unknown)));
        Observation {
            calls: plans.chain((0..applies).map(|index| call(Method::Apply, state(index)))).collect(),
            states: (0..COUNT).map(|index| (format!("zoo_pen.n{index}"), state(index))).collect(),
            ..Observation::default()
        }
    }

    #[test]
    fn thousands_of_identical_instances_are_compared_and_each_apply_needs_its_own() {
        let bodies: Json =
            (0..COUNT).map(|index| (format!("n{index}"), json!({ "label": "owls" }))).collect();
        let (schema, step) =
            (ProviderSchema::default(), Step::Apply(json!({ "resource": { "zoo_pen": bodies } })));
        let compare = |terraform, pulumi| {
            let verdict = Comparison::new(&schema).step(&step, &terraform, &pulumi);
            (verdict.matched, verdict.mismatches.iter().map(|it| (it.side, it.call.name)).collect::<Vec<_>>())
        };
        let (made_up, same) = (|tool| move |index| format!("{tool}-{index}"), |_| "same".to_owned());
        assert_eq!(compare(creates(COUNT, made_up("t")), creates(COUNT, made_up("p"))), (2 * COUNT, vec![]));
        assert_eq!(compare(creates(COUNT, same), creates(COUNT, same)), (2 * COUNT, vec![]));
        assert_eq!(
            compare(creates(COUNT, same), creates(COUNT - 1, same)),
            (2 * COUNT - 1, vec![(Side::Terraform, Method::Apply.name())])
        );
    }
}
