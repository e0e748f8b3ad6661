//! Makes a failing case small. Any part of a case is a valid case, so shrinking is leaving out.

use crate::case::{Action, Case, Command};
use crate::play::{Failure, play};
use crate::program::{Key, program_of};
use crate::tally::Tally;

/// Tries at most `tries` smaller cases, and gives the smallest that breaks the same rule.
pub fn shrink(mut case: Case, failure: Failure, tries: usize) -> (Case, Failure) {
    case.rounds.truncate(failure.round + 1);
    let mut search = Search { case, failure, tries };
    if let Some(culprit) = search.failure.violations[0].key {
        // What needs the other programs depends on the engine's timing, and does not shrink.
        if !search.retain(|_, key, _| program_of(key) == program_of(culprit)) {
            return (search.case, search.failure);
        }
    }
    search.by_halves(|_, key, _| program_of(key));
    search.merge_rounds();
    search.by_halves(|_, key, _| key);
    search.by_halves(|round, key, action| {
        (!matches!(action, Action::Add(..))).then(|| (round, key, format!("{action:?}")))
    });
    search.merge_rounds();
    (search.case, search.failure)
}

struct Search {
    case: Case,
    failure: Failure,
    tries: usize,
}

impl Search {
    /// Moves on to the candidate if it still fails.
    fn attempt(&mut self, mut candidate: Case) -> bool {
        let culprit = self.failure.violations[0].key;
        let mut actions = candidate.rounds.iter().flat_map(|round| &round.actions);
        let hopeful = actions
            .any(|(key, action)| matches!(action, Action::Add(..)) && culprit.is_none_or(|it| it == *key));
        if self.tries == 0 || !hopeful || candidate == self.case {
            return false;
        }
        self.tries -= 1;
        let rule = self.failure.violations[0].rule;
        match play(&candidate, &[rule], &mut Tally::default()) {
            Err(failure) => {
                candidate.rounds.truncate(failure.round + 1);
                (self.case, self.failure) = (candidate, failure);
                true
            }
            Ok(()) => false,
        }
    }

    fn retain(&mut self, keep: impl Fn(usize, Key, &Action) -> bool) -> bool {
        let mut candidate = self.case.clone();
        for (index, round) in candidate.rounds.iter_mut().enumerate() {
            round.actions.retain(|(key, action)| keep(index, *key, action));
        }
        self.attempt(candidate)
    }

    /// Groups the actions, and leaves out ever smaller runs of groups.
    fn by_halves<G: Ord>(&mut self, group: impl Fn(usize, Key, &Action) -> G) {
        let rounds = self.case.rounds.iter().enumerate();
        let actions =
            rounds.flat_map(|(index, round)| round.actions.iter().map(move |action| (index, action)));
        let mut groups: Vec<_> = actions.map(|(index, (key, action))| group(index, *key, action)).collect();
        groups.sort();
        groups.dedup();
        let mut pending: Vec<_> = halves(&groups).collect();
        while let Some(run) = pending.pop() {
            if !self.retain(|index, key, action| !run.contains(&group(index, key, action))) {
                pending.extend(halves(run));
            }
        }
    }

    /// Joins rounds: at best all but the last, or else each with the next. Fewer rounds make every later try cheaper.
    fn merge_rounds(&mut self) {
        let last = self.case.rounds.len() - 1;
        if last > 1 {
            self.merge(0, last - 1);
        }
        for index in (1..self.case.rounds.len()).rev() {
            // A success may have cut the case short.
            if index < self.case.rounds.len() && !self.merge(index - 1, index) {
                let mut candidate = self.case.clone();
                candidate.rounds[index].command = Command::Up;
                self.attempt(candidate);
            }
        }
    }

    fn merge(&mut self, first: usize, last: usize) -> bool {
        let mut candidate = self.case.clone();
        let earlier: Vec<_> = candidate.rounds.drain(first..last).flat_map(|round| round.actions).collect();
        candidate.rounds[first].actions.splice(..0, earlier);
        if first == 0 {
            candidate.rounds[0].command = Command::Up;
        }
        self.attempt(candidate)
    }
}

/// Nothing for a single item, which cannot be split.
fn halves<T>(items: &[T]) -> impl Iterator<Item = &[T]> {
    items.chunks(items.len().div_ceil(2).max(1)).filter(move |_| items.len() > 1)
}
