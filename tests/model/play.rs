//! Plays a case on a fresh stack as a user would: edit, run, and do what an error says until the run succeeds.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use serde_json::json;

use crate::case::{Action, Case, Command, Round};
use crate::invariants::{History, Rule, Snapshot, Trial, Violation};
use crate::program::{Key, Part, Program, Slot, owner, program_of, word};
use crate::pulumi::{Pulumi, Report};
use crate::tally::Tally;
use crate::world::{self, Cause, Event};

/// Every retry removes a cause of failure, and a round has only a few.
const MOST_RETRIES: usize = 60;

pub struct Failure {
    pub round: usize,
    /// All that the first run to break a rule broke.
    pub violations: Vec<Violation>,
    /// What each run did to the program of the first violation.
    pub story: String,
}

type Verdict<T = ()> = Result<T, Vec<Violation>>;

/// Only the given rules count, so that one fault does not hide the next.
pub fn play(case: &Case, rules: &[Rule], tally: &mut Tally) -> Result<(), Failure> {
    let mut player = Player {
        pulumi: Pulumi::new(),
        program: Program::default(),
        now: Snapshot::default(),
        history: History::default(),
        named: BTreeSet::new(),
        faults: BTreeMap::new(),
        story: Vec::new(),
        rules,
        tally,
    };
    for (index, round) in case.rounds.iter().enumerate() {
        if let Err(violations) = player.round(round) {
            // A run that is stuck ends the case, whether or not that counts.
            if !rules.contains(&violations[0].rule) {
                break;
            }
            let program = violations[0].key.map(program_of);
            let mut story = String::new();
            for (key, line) in &player.story {
                match key {
                    None => writeln!(story, "{line}").unwrap(),
                    Some(key) if program.is_none_or(|wanted| wanted == program_of(*key)) => {
                        writeln!(story, "    {} {line}", owner(*key)).unwrap();
                    }
                    Some(_) => {}
                }
            }
            return Err(Failure { round: index, violations, story });
        }
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Operation<'a> {
    Up,
    UpRefresh,
    TargetReplace { dependents: bool },
    Refresh,
    Destroy,
    DestroyTargets(&'a BTreeSet<Key>),
}

struct Outcome {
    report: Report,
    /// The faults of the case that struck.
    struck: BTreeSet<Key>,
}

struct Player<'a> {
    pulumi: Pulumi,
    program: Program,
    now: Snapshot,
    history: History,
    /// The resources that this round has yet to replace by a flag.
    named: BTreeSet<Key>,
    /// The faults that have yet to strike.
    faults: BTreeMap<Key, String>,
    story: Vec<(Option<Key>, String)>,
    rules: &'a [Rule],
    tally: &'a mut Tally,
}

impl Player<'_> {
    fn round(&mut self, round: &Round) -> Verdict {
        self.tally.steps += round.steps();
        self.tally.count("command", word(round.command));
        for (key, action) in &round.actions {
            self.act(*key, action);
        }
        self.named.retain(|key| self.program.0.contains_key(key) && self.now.entry(*key).is_some());
        match round.command {
            Command::Upgrade => self.pulumi.use_release(2),
            Command::Refresh => self.persist(Operation::Refresh, false).map(drop)?,
            Command::TargetReplace if !self.named.is_empty() => {
                self.persist(Operation::TargetReplace { dependents: false }, false)?;
            }
            _ => {}
        }
        let operation = match round.command {
            Command::Destroy => Operation::Destroy,
            Command::UpRefresh => Operation::UpRefresh,
            _ => Operation::Up,
        };
        let succeeded = self.persist(operation, round.command == Command::UpOnce)?;
        self.named.clear();
        for key in self.faults.keys().copied().collect::<Vec<_>>() {
            self.set_fault(key, None);
        }
        if succeeded && self.rules.contains(&Rule::Unsettled) && operation != Operation::Destroy {
            self.is_settled()
        } else {
            Ok(())
        }
    }

    fn verdict(&self, mut violations: Vec<Violation>) -> Verdict {
        violations.retain(|violation| self.rules.contains(&violation.rule));
        violations.sort_by_key(|violation| violation.rule);
        if violations.is_empty() { Ok(()) } else { Err(violations) }
    }

    fn act(&mut self, key: Key, action: &Action) {
        self.tally.count("action", action.feature());
        action.edit(&mut self.program, key, |of, field| self.now.object(of)?.output(field));
        match action {
            Action::Replace => drop(self.named.insert(key)),
            Action::Fault(fault) => self.set_fault(key, Some(fault)),
            Action::Drift(slot) => self.drift(key, *slot),
            Action::Set(_, parts) => self.count_parts(key, parts),
            _ => {}
        }
    }

    fn count_parts(&mut self, key: Key, parts: &[Part]) {
        let package = |key| self.program.0.get(&key).map(|resource| resource.package);
        for part in parts {
            match part {
                Part::Word(_) => {}
                Part::Copy(..) => self.tally.count("input", "copy"),
                Part::Ref(to, field) => {
                    let traits = [
                        ("within-text", parts.len() > 1),
                        ("across-providers", package(*to) != package(key)),
                    ];
                    for (name, _) in traits.into_iter().filter(|(_, holds)| *holds) {
                        self.tally.count("input", name);
                    }
                    self.tally.count("input", word(field));
                }
            }
        }
    }

    fn set_fault(&mut self, key: Key, fault: Option<&String>) {
        let stack = &self.pulumi.stack;
        stack.write(stack.path(format!("store/fault-{}", owner(key))), fault.map_or("", String::as_str));
        self.faults.remove(&key);
        self.faults.extend(fault.map(|fault| (key, fault.clone())));
    }

    fn drift(&mut self, key: Key, slot: Option<Slot>) {
        let (store, Some(object)) = (self.pulumi.stack.store(), self.now.object(key)) else { return };
        match slot {
            Some(slot) => store.drift(&word(object.kind), &object.place, &word(slot), json!("drifted")),
            // The service would never leave an object hanging on nothing.
            None if self.now.objects.iter().any(|other| other.hangs_on(object)) => return,
            None => store.remove(&word(object.kind), &object.place),
        }
        self.history.drifted.insert(key);
        self.now.objects = world::objects(&store);
    }

    /// Runs the operation until it succeeds. With `gives_up`, an injected failure ends it, with false.
    fn persist(&mut self, mut operation: Operation, gives_up: bool) -> Verdict<bool> {
        let mut last = Vec::new();
        for _ in 0..MOST_RETRIES {
            let Outcome { report, struck } = self.run(operation)?;
            if report.succeeded {
                return Ok(true);
            }
            // What the engine has dropped for `deletedWith` goes only if the run is finished.
            if gives_up && !struck.is_empty() && self.now.strays().next().is_none() {
                return Ok(false);
            }
            // The engine makes an untargeted dependent again from its old inputs, which only a whole run mends.
            let is_outdated = report.errors().any(|(_, error)| error.contains("nothing to attach"));
            if matches!(operation, Operation::TargetReplace { .. }) && (self.named.is_empty() || is_outdated)
            {
                self.named.clear();
                return Ok(false);
            }
            let errors: Vec<_> = report.errors().cloned().collect();
            if errors == last && struck.is_empty() {
                break;
            }
            self.cure(&report, &struck, &mut operation)?;
            last = errors;
        }
        let key = last.iter().find_map(|(key, _)| *key);
        Err(vec![Violation { rule: Rule::Stuck, key, detail: format!("it keeps failing: {last:?}") }])
    }

    /// Does what each error calls for. An error that nothing in the case accounts for is a violation.
    fn cure(&mut self, report: &Report, struck: &BTreeSet<Key>, operation: &mut Operation) -> Verdict {
        let (mut blockers, mut refresh, mut cured) = (BTreeSet::new(), false, !struck.is_empty());
        for (key, error) in report.errors() {
            let blocker = self
                .now
                .objects
                .iter()
                .find(|object| error.contains(&format!("in use by {}", object.address())));
            let drifted =
                |key| self.history.drifted.iter().any(|other| program_of(*other) == program_of(key));
            let is_deleting =
                |key| report.update.steps.iter().any(|(on, op)| *on == key && op.starts_with("delete"));
            let advises = |cure| error.contains(cure) || !self.rules.contains(&Rule::Stuck);
            let cause = match *key {
                _ if error.contains("--target list")
                    && matches!(operation, Operation::TargetReplace { .. }) =>
                {
                    *operation = Operation::TargetReplace { dependents: true };
                    "untargeted-dependent"
                }
                // The refresh has taken a resource out of the stack that `--replace` names.
                None if error.contains("could not be found in the stack") => {
                    self.named.retain(|key| self.now.object(*key).is_some());
                    "unrefreshed-drift"
                }
                None => continue,
                Some(key) if struck.contains(&key) => continue,
                Some(key) if error.contains("already exists") && advises("deleteBeforeReplace") => {
                    Action::DeleteBeforeReplace(Some(true)).edit(&mut self.program, key, |_, _| None);
                    "collision"
                }
                Some(_) if error.contains("is in use by") && advises("destroy --target") => {
                    blockers.extend(blocker.map(|object| object.key));
                    "in-use"
                }
                Some(key)
                    if drifted(key)
                        && (error.contains("not found") || error.contains("nothing to attach")) =>
                {
                    refresh = true;
                    "unrefreshed-drift"
                }
                // The engine can delete a parent and ask nothing about its dependent, as under `replaceWith`. The
                // bridge may learn of that only by this failure, and then reads in the next run.
                Some(key)
                    if self.history.vanished.contains(&key)
                        && is_deleting(key)
                        && error.contains("not found") =>
                {
                    "vanished-unseen"
                }
                Some(key) => return Err(vec![Violation::new(Rule::Stuck, key, error)]),
            };
            self.tally.count("failure", cause);
            cured = true;
        }
        if !cured {
            let detail = format!("{:?} {}", report.errors().collect::<Vec<_>>(), report.stderr);
            return Err(vec![Violation { rule: Rule::Stuck, key: None, detail }]);
        }
        if refresh {
            self.persist(Operation::Refresh, false)?;
        }
        blockers.retain(|key| self.now.entries.iter().any(|entry| entry.key == *key));
        if !blockers.is_empty() {
            self.persist(Operation::DestroyTargets(&blockers), false)?;
        }
        Ok(())
    }

    /// One run of `pulumi`, and the checks on it. Not with `--continue-on-error`, under which the engine hangs
    /// once a delete fails that comes before a replacement.
    fn run(&mut self, operation: Operation) -> Verdict<Outcome> {
        self.pulumi.write(&self.program);
        self.history.programs.push(self.program.clone());
        let (command, flags) = self.command_line(operation);
        let report = self.pulumi.run(command, &flags);
        let store = self.pulumi.stack.store();
        let events = world::take_events(&store);
        let after = Snapshot { objects: world::objects(&store), entries: self.pulumi.entries() };
        let before = std::mem::replace(&mut self.now, after);
        self.tell(&format!("{command} {}", flags.join(" ")), &report, &events);
        self.count_outcomes(&report, &events);
        if matches!(operation, Operation::Refresh | Operation::UpRefresh) && report.succeeded {
            self.history.drifted.clear();
        }

        let is_targeted = matches!(operation, Operation::TargetReplace { .. });
        let mut program = self.program.clone();
        match operation {
            Operation::Destroy => program.0.clear(),
            // The engine picks the dependents of the targets.
            Operation::DestroyTargets(_) => program.0.retain(|key, _| !report.preview.doomed().contains(key)),
            _ => {}
        }
        program.tidy();
        let trial = Trial {
            program: &program,
            named: &self.named,
            history: &self.history,
            before: &before,
            after: &self.now,
            preview: &report.preview,
            is_targeted,
            events: &events,
        };
        let complete = report.succeeded
            && matches!(operation, Operation::Up | Operation::UpRefresh | Operation::Destroy);
        let promised = |key: &&Key| {
            let targeted = is_targeted && self.named.contains(key);
            complete || (report.succeeded && targeted && self.now.object(**key).is_none())
        };
        let mut found: Vec<_> =
            program.0.keys().filter(promised).filter_map(|key| trial.fulfils(*key, self.tally)).collect();
        found.extend(trial.leaks(complete, self.tally));
        found.extend(trial.deletions(self.tally));
        self.verdict(found)?;

        let unseen: Vec<_> = trial.untargeted_losses().collect();
        self.history.drifted.extend(unseen);
        if complete {
            self.history.programs = vec![program];
            self.history.vanished.clear();
        }
        Ok(Outcome { struck: self.remember(&events), report })
    }

    fn command_line(&self, operation: Operation) -> (&'static str, Vec<String>) {
        let each = |flag: &str, keys: &BTreeSet<Key>| -> Vec<String> {
            let entries = self.now.entries.iter().filter(|entry| keys.contains(&entry.key));
            entries.map(|entry| format!("{flag}={}", entry.urn)).collect()
        };
        let (command, mut flags, extra) = match operation {
            Operation::Up => ("up", each("--replace", &self.named), None),
            Operation::UpRefresh => ("up", each("--replace", &self.named), Some("--refresh")),
            Operation::TargetReplace { dependents } => {
                ("up", each("--target-replace", &self.named), dependents.then_some("--target-dependents"))
            }
            Operation::Refresh => ("refresh", Vec::new(), None),
            Operation::Destroy => ("destroy", Vec::new(), None),
            Operation::DestroyTargets(keys) => {
                ("destroy", each("--target", keys), Some("--target-dependents"))
            }
        };
        flags.extend(extra.map(str::to_owned));
        (command, flags)
    }

    /// Brings the history up to date, and clears and returns the faults that struck.
    fn remember(&mut self, events: &[(Key, Event)]) -> BTreeSet<Key> {
        let mut struck = BTreeSet::new();
        let (mut newest, mut deleted) = (BTreeMap::new(), BTreeMap::new());
        for (key, event) in events {
            match event {
                Event::Began { serial } => {
                    newest.insert(*key, serial);
                    self.named.remove(key);
                    self.history.drifted.remove(key);
                }
                Event::Ended { serial, cause: Cause::Deleted, .. } => drop(deleted.insert(*key, serial)),
                Event::Failed { error, .. } if error.contains(&format!("[{}]", owner(*key))) => {
                    let fault = &self.faults[key];
                    if fault == "create-partial" {
                        self.history.tainted.insert(newest[key].clone());
                    }
                    // A failed delete can return nothing, so to the stack its work is drift.
                    if fault == "delete-partial" {
                        let along = |event: &Event| matches!(event, Event::Ended { by: Some(by), .. } if by == deleted[key]);
                        let taken = events.iter().filter(|(_, event)| along(event)).map(|(key, _)| *key);
                        self.history.drifted.extend(taken.chain([*key]));
                    }
                    struck.insert(*key);
                }
                Event::Ended { cause: Cause::Vanished, .. } => drop(self.history.vanished.insert(*key)),
                Event::Ended { .. } | Event::Failed { .. } => {}
            }
        }
        for key in &struck {
            self.tally.count("fault", &self.faults[key]);
            self.set_fault(*key, None);
        }
        struck
    }

    /// After a success, the next preview shows nothing.
    fn is_settled(&mut self) -> Verdict {
        let report = self.pulumi.run("preview", &[]);
        self.tell("preview", &report, &[]);
        let steps = report.preview.steps.iter();
        let mut found: Vec<_> = steps
            .map(|(key, op)| Violation::new(Rule::Unsettled, *key, format!("the next preview shows {op}")))
            .collect();
        if !report.succeeded {
            let detail = format!("the next preview fails: {:?} {}", report.preview.errors, report.stderr);
            found.push(Violation {
                rule: Rule::Unsettled,
                key: report.errors().find_map(|(key, _)| *key),
                detail,
            });
        }
        self.verdict(found)
    }

    fn count_outcomes(&mut self, report: &Report, events: &[(Key, Event)]) {
        let steps = &report.update.steps;
        for (index, (key, _)) in steps.iter().enumerate().filter(|(_, (_, op))| op == "create-replacement") {
            let deleted_first =
                steps[..index].iter().any(|(other, op)| other == key && op == "delete-replaced");
            self.tally.count("object", if deleted_first { "deleted-first" } else { "created-first" });
        }
        for (_, event) in events {
            if let Event::Ended { cause, .. } = event {
                self.tally.count("object", word(cause));
            }
        }
        let doomed = report.update.doomed();
        for (key, resource) in &self.program.0 {
            let mut forcing = Slot::ALL.into_iter().filter(|slot| slot.forces_replacement());
            let parent_went = forcing.any(|slot| resource.references(slot).any(|to| doomed.contains(&to)));
            if report.succeeded && parent_went && !doomed.contains(key) {
                self.tally.count("object", "kept-while-parent-replaced");
            }
        }
    }

    fn tell(&mut self, command: &str, report: &Report, events: &[(Key, Event)]) {
        self.tally.runs += 1;
        let ending = if report.succeeded { "succeeded" } else { "failed" };
        self.story.push((None, format!("pulumi {}: {ending}", command.trim())));
        for (name, phase) in [("preview", &report.preview), ("update", &report.update)] {
            let lines = phase.steps.iter().chain(&phase.remarks).map(|(key, text)| (Some(*key), text));
            let lines = lines.chain(phase.errors.iter().map(|(key, text)| (*key, text)));
            self.story.extend(lines.map(|(key, text)| (key, format!("{name}: {text}"))));
        }
        self.story.extend(events.iter().map(|(key, event)| (Some(*key), format!("store: {event:?}"))));
    }
}
