//! A short notation for cases. A step is Terraform JSON with addresses as keys, and what should come of it.

use std::path::{Path, PathBuf};

use pulumi_tfbridge::tfbridge::tools::cross::{self, Report, Setup, Step};
use serde_json::{Value as Json, json};

use crate::support::{Sandbox, Store, tools};

type Meddling = Box<dyn Fn(&Store, &Path)>;

pub struct Case {
    sandbox: Sandbox,
    pub setup: Setup,
    steps: Vec<Step>,
    expected: Vec<&'static str>,
    meddling: Vec<(usize, Meddling)>,
}

pub fn setup(sandbox: &Sandbox, name: &str, binary: PathBuf) -> Setup {
    let command = sandbox.command("");
    Setup {
        name: name.to_owned(),
        binary,
        bridge: env!("CARGO_BIN_EXE_tfbridge").into(),
        terraform: tools::program("terraform"),
        pulumi: tools::program("pulumi"),
        env: command.get_envs().filter_map(|(name, value)| Some((name.into(), value?.into()))).collect(),
        drop_planned_private: false,
        interrupted: tokio::sync::watch::channel(false).1,
        progress: |_| {},
    }
}

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(future)
}

/// Keys are `TYPE.NAME`, that with `data.` or the like in front, `provider.NAME`, `import` and `moved`.
pub fn config(by_address: &Json) -> Json {
    let mut config = json!({});
    for (address, body) in by_address.as_object().unwrap() {
        let is_resource = address.split('.').next().unwrap().contains('_');
        let keys = is_resource.then_some("resource").into_iter().chain(address.split('.'));
        *keys.fold(&mut config, |place, key| &mut place[key]) = body.clone();
    }
    config
}

#[expect(clippy::needless_pass_by_value, reason = "cases read better without a reference to each literal")]
impl Case {
    pub fn fixture(name: &str) -> Self {
        Self::new(name, tools::fixture(name))
    }

    pub fn released(name: &str) -> Self {
        Self::new(name, tools::provider(name))
    }

    pub fn new(name: &str, binary: PathBuf) -> Self {
        let sandbox = Sandbox::new();
        let setup = setup(&sandbox, name, binary);
        Self { sandbox, setup, steps: Vec::new(), expected: Vec::new(), meddling: Vec::new() }
    }

    /// `expected` lists what is done, by the resources' names: `"a create, b delete create"`. It ends with
    /// `"fails"` if both tools should.
    pub fn apply(self, by_address: Json, expected: &'static str) -> Self {
        self.step(Step::Apply(config(&by_address)), expected)
    }

    pub fn plan(self, by_address: Json, expected: &'static str) -> Self {
        self.step(Step::Plan(config(&by_address)), expected)
    }

    /// Applies the last configuration once more.
    pub fn again(self, expected: &'static str) -> Self {
        let last = self.steps.iter().rfind(|step| **step != Step::Refresh).unwrap().clone();
        self.step(last, expected)
    }

    pub fn refresh(self) -> Self {
        self.step(Step::Refresh, "")
    }

    /// Changes the fixtures' store or the working directory, behind each tool's back.
    pub fn meddle(mut self, change: impl Fn(&Store, &Path) + 'static) -> Self {
        self.meddling.push((self.steps.len(), Box::new(change)));
        self
    }

    fn step(mut self, step: Step, expected: &'static str) -> Self {
        self.steps.push(step);
        self.expected.push(expected);
        self
    }

    pub fn run(self) -> Report {
        let before = |index, project: &Path| {
            let due = self.meddling.iter().filter(|(step, _)| *step == index);
            due.for_each(|(_, change)| change(&self.sandbox.store(), project));
        };
        block_on(cross::run(self.setup, &self.steps, &before)).unwrap_or_else(|error| panic!("{error}"))
    }

    /// Asserts that the tools agree, and that each step did what it was written to do.
    #[track_caller]
    pub fn agrees(self) -> Report {
        let expected = self.expected.clone();
        let report = self.run();
        assert!(report.agrees(), "{}", report.render(true));
        for (compared, expected) in report.steps.iter().zip(expected) {
            let actions = compared.terraform.actions.iter();
            let mut done: Vec<_> = actions
                .map(|(address, done)| format!("{} {}", address.split_once('.').unwrap().1, done.join(" ")))
                .collect();
            done.sort();
            done.extend(compared.terraform.error.as_ref().map(|_| "fails".to_owned()));
            assert_eq!(done.join(", "), expected, "{}", report.render(true));
            assert!(compared.verdict.matched > 0, "nothing was compared: {}", report.render(true));
        }
        report
    }
}

/// One part of each call of this name that Pulumi made in a step, as text.
pub fn sent(report: &Report, step: usize, call: &str, part: &str) -> Vec<String> {
    let calls = report.steps[step].pulumi.calls.iter();
    calls.filter(|it| it.name == call).map(|it| format!("{:?}", it.part(part))).collect()
}
