//! Draws a case from a seed. The draw never looks at a run, so a seed always gives the same case.

use fastrand::Rng;

use crate::case::{Action, Case, Command, Round};
use crate::program::{Field, KEYS_PER_PROGRAM, Key, Kind, Package, Part, Program, Slot};

const MOST_RESOURCES: usize = 5;

pub struct Shape<'a> {
    pub programs: Key,
    /// The rounds between the first `up` and the `destroy`.
    pub rounds: usize,
    /// The features to leave out.
    pub without: &'a [String],
}

pub fn case(seed: u64, shape: &Shape) -> Case {
    let mut rng = Rng::with_seed(seed);
    let wanted = |command: &Command| !shape.without.contains(&crate::program::word(command));
    let mut commands = vec![Command::Up; shape.rounds];
    let special =
        [Command::TargetReplace, Command::Upgrade, Command::UpOnce, Command::Refresh, Command::UpRefresh];
    let special: Vec<_> = special.into_iter().filter(|command| wanted(command) && rng.u8(..4) > 0).collect();
    commands.splice(..special.len().min(shape.rounds), special);
    rng.shuffle(&mut commands);
    commands.truncate(shape.rounds);

    let mut authors: Vec<_> = (0..shape.programs)
        .map(|index| Author {
            rng: rng.fork(),
            without: shape.without,
            program: Program::default(),
            next_key: index * KEYS_PER_PROGRAM,
            words: 0,
            actions: Vec::new(),
        })
        .collect();
    let mut round = |command, write: &dyn Fn(&mut Author)| {
        let actions = authors.iter_mut().flat_map(|author| {
            write(author);
            std::mem::take(&mut author.actions)
        });
        Round { command, actions: actions.collect() }
    };
    let mut rounds = vec![round(Command::Up, &|author| author.begin())];
    rounds.extend(commands.into_iter().map(|command| round(command, &|author| author.step(command))));
    rounds.push(round(Command::Destroy, &|author| author.step(Command::Destroy)));
    Case { about: format!("seed {seed}"), rounds }
}

/// Writes the actions of one program.
struct Author<'a> {
    rng: Rng,
    without: &'a [String],
    program: Program,
    next_key: Key,
    words: u32,
    actions: Vec<(Key, Action)>,
}

impl Author<'_> {
    fn begin(&mut self) {
        for _ in 0..self.rng.usize(2..MOST_RESOURCES) {
            self.add();
        }
    }

    fn step(&mut self, command: Command) {
        let key = self.any_key();
        match command {
            Command::TargetReplace if self.one_in(2) => self.act(key, Action::Replace),
            Command::Destroy if self.one_in(12) => self.fault(key, &["delete-error", "delete-partial"]),
            Command::TargetReplace | Command::Destroy => {}
            _ => {
                let refreshes = matches!(command, Command::Refresh | Command::UpRefresh);
                if self.one_in(if refreshes { 2 } else { 20 }) {
                    let (key, slot) =
                        (self.any_key(), self.pick(&[None, Some(Slot::Label), Some(Slot::Zone)]));
                    self.act(key, Action::Drift(slot));
                }
                // Each failure costs the whole stack a run, so most are in the rounds that do not retry.
                if self.one_in(if command == Command::UpOnce { 2 } else { 16 }) {
                    self.failing_edit(key);
                }
                for _ in 0..self.rng.usize(1..=2) {
                    self.edit();
                }
            }
        }
    }

    fn edit(&mut self) {
        let (key, count) = (self.any_key(), self.program.0.len());
        match self.rng.u8(..20) {
            0 | 1 if count < MOST_RESOURCES => drop(self.add()),
            2 if count > 2 => self.act(key, Action::Remove),
            3 => self.name(key),
            4..=6 => self.set(key, Slot::Label),
            7..=9 => {
                let slot = self.pick(&Slot::ALL);
                self.set(key, slot);
            }
            10 => self.secret(key),
            11 => self.act(key, Action::Alias),
            12 | 13 => self.option(key),
            14 => self.act(key, Action::Replace),
            15 => {
                let triggered = self.program.0.iter().filter(|(_, resource)| resource.trigger.is_some());
                let key = triggered.map(|(key, _)| *key).next().unwrap_or(key);
                self.trigger(key);
            }
            // Replacements matter most where there are dependents, and those have the higher keys.
            _ => {
                let key = key.min(self.any_key());
                self.set(key, Slot::Zone);
            }
        }
    }

    /// A fault, and an edit that runs into it.
    fn failing_edit(&mut self, key: Key) {
        const CREATES: [&str; 3] = ["create-error", "create-partial", "create-dropped"];
        match self.rng.u8(..6) {
            0 if self.program.0.len() < MOST_RESOURCES => {
                let key = self.add();
                self.fault(key, &CREATES);
            }
            0..=2 => {
                self.set(key, Slot::Zone);
                self.fault(key, &[&CREATES[..], &["delete-error", "delete-partial"]].concat());
            }
            _ => {
                self.set(key, Slot::Label);
                self.fault(key, &["update-error", "update-partial", "update-wishful"]);
            }
        }
    }

    fn add(&mut self) -> Key {
        let key = self.next_key;
        self.next_key += 1;
        let (kind, package) = (self.pick(&Kind::ALL), self.pick(&Package::ALL));
        self.act(key, Action::Add(kind, package));
        // A queue that has no name of its own shows whether a refused name is left out.
        if !self.one_in(3) || (kind == Kind::Queue && self.without.iter().any(|word| word == "refusedName")) {
            self.name(key);
        }
        for (slot, odds) in Slot::ALL.into_iter().zip([3, 2, 2, 5, 6]) {
            if self.one_in(odds) {
                self.set(key, slot);
            }
        }
        while self.one_in(3) {
            self.option(key);
        }
        if self.one_in(8) {
            self.secret(key);
        }
        key
    }

    fn name(&mut self, key: Key) {
        let resource = &self.program.0[&key];
        let (kind, named) = (resource.kind, resource.name.is_some());
        if kind != Kind::Server {
            let suffix = if kind == Kind::Queue { ".fifo" } else { "" };
            let name = format!("{}{suffix}", self.word(key, "name"));
            let given = !named || kind == Kind::Queue || !self.one_in(4);
            self.act(key, Action::Name(given.then_some(name)));
        }
    }

    fn set(&mut self, key: Key, slot: Slot) {
        let word = Part::Word(self.word(key, "text"));
        let reference = self.output(key, slot).map(|(to, field)| Part::Ref(to, field));
        let unset = self.program.0[&key].inputs.contains_key(&slot) && self.one_in(5);
        let parts = match reference {
            _ if unset && slot != Slot::Zone => vec![],
            None if slot.attaches() => return,
            Some(reference) if slot.attaches() && self.one_in(4) => vec![word, reference],
            Some(reference) if slot.attaches() => vec![reference],
            None => vec![word],
            Some(reference) => {
                let (other, field) = self.output(key, slot).unwrap();
                match self.rng.u8(..8) {
                    0 | 1 => vec![reference],
                    2 => vec![word, reference],
                    3 => vec![reference, Part::Copy(other, field)],
                    4 => vec![reference, Part::Ref(other, field)],
                    5 => vec![Part::Copy(other, field)],
                    _ => vec![word],
                }
            }
        };
        self.act(key, Action::Set(slot, parts));
    }

    /// An output of an earlier resource that suits the slot.
    fn output(&mut self, key: Key, slot: Slot) -> Option<(Key, Field)> {
        // A file is a leaf, like `local_file`: nothing attaches to it, and its serial is only for the log.
        let earlier = self.program.0.range(..key).map(|(key, resource)| (*key, resource.kind));
        let earlier: Vec<_> = earlier.filter(|(_, kind)| !(slot.attaches() && *kind == Kind::File)).collect();
        let (to, kind) = self.rng.choice(earlier)?;
        let fields = [Field::Id, Field::Id, Field::Name, Field::Name, Field::Arn, Field::Serial, Field::Zone];
        let suits = |field: &Field| match field {
            Field::Id => true,
            Field::Name | Field::Arn => kind != Kind::Server,
            Field::Serial => kind != Kind::File,
            Field::Zone => !slot.attaches(),
        };
        Some((to, self.pick(&fields.into_iter().filter(suits).collect::<Vec<_>>())))
    }

    fn option(&mut self, key: Key) {
        let earlier: Vec<_> = self.program.0.range(..key).map(|(key, _)| *key).collect();
        let other = self.rng.choice(earlier).filter(|_| !self.one_in(6));
        let parent = self.program.0[&key].references(Slot::Parent).next();
        let action = match self.rng.u8(..9) {
            0 | 1 => {
                let path = self.pick(&[Some("*"), Some("*"), Some("label"), Some("label"), None]);
                Action::ReplaceOnChanges(path.map(str::to_owned))
            }
            2 | 3 => Action::DeleteBeforeReplace(self.pick(&[Some(true), Some(false), Some(false), None])),
            4 if other.is_some() => Action::DependsOn(other),
            5 | 6 if parent.is_some() => Action::DeletedWith(parent.filter(|_| !self.one_in(6))),
            6 | 7 if !key.is_multiple_of(KEYS_PER_PROGRAM) => Action::ReplaceWith(other),
            _ => return self.trigger(key),
        };
        self.act(key, action);
    }

    fn trigger(&mut self, key: Key) {
        self.act(key, Action::ReplacementTrigger(self.program.0[&key].trigger.unwrap_or(0) + 1));
    }

    fn secret(&mut self, key: Key) {
        let slots: Vec<_> = self.program.0[&key].inputs.keys().copied().collect();
        let slot = self.pick(&slots);
        self.act(key, Action::Secret(slot));
    }

    fn fault(&mut self, key: Key, words: &[&str]) {
        let word = self.pick(words).to_owned();
        if !self.without.contains(&word) {
            self.act(key, Action::Fault(word));
        }
    }

    fn act(&mut self, key: Key, action: Action) {
        if matches!(action, Action::Add(..)) || !self.without.contains(&action.feature()) {
            action.edit(&mut self.program, key, |_, _| None);
            self.actions.push((key, action));
        }
    }

    /// Text that no other program has.
    fn word(&mut self, key: Key, stem: &str) -> String {
        self.words += 1;
        format!("{stem}-{key}-{}x", self.words)
    }

    fn any_key(&mut self) -> Key {
        *self.rng.choice(self.program.0.keys()).unwrap()
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *self.rng.choice(choices).unwrap()
    }

    fn one_in(&mut self, odds: u8) -> bool {
        self.rng.u8(..odds) == 0
    }
}
