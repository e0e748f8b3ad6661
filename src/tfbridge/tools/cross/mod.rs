//! Cross-tests: the same steps through the real Terraform and through the real Pulumi with the bridge, each
//! with a recording proxy in front of the provider, and a comparison of all that the provider was sent.

mod attribution;
pub mod compare;
pub mod differences;
mod equivalences;
mod flat;
pub mod folder;
mod late;
mod order;
mod outline;
mod pair;
mod predicates;
mod program;
mod pulumi;
mod report;
mod template;
pub mod terraform;
pub mod translate;
pub mod workspace;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};

use self::compare::{Comparison, Verdict};
use self::pulumi::Pulumi;
pub use self::report::{Compared, Report};
use self::terraform::Terraform;
pub use self::workspace::{Setup, Workspace};
use crate::shim::record::Call;
use crate::shim::value::Value;

/// The names under which a resource's actions and its state are compared as if they were calls.
const ACTION: &str = "action";
const STATE: &str = "state";

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// Plan this Terraform JSON configuration, and change nothing.
    Plan(Json),
    /// Plan it and apply it, without a refresh.
    Apply(Json),
    Refresh,
    /// Delete all that is left, with this configuration, which has only the provider's settings.
    Destroy(Json),
}

impl Step {
    /// Null for a step that has no program.
    fn config(&self) -> &Json {
        if let Self::Plan(config) | Self::Apply(config) = self { config } else { &Json::Null }
    }
}

/// What one tool did in one step.
#[derive(Clone, Default)]
pub struct Observation {
    pub calls: Vec<Call>,
    /// By address, what was done to each resource that was not left alone, such as `["delete", "create"]`.
    pub actions: BTreeMap<String, Vec<String>>,
    /// The same with each address, in the order in which they began. A plan has none.
    pub applies: Vec<order::Apply>,
    /// By address, the attributes that users see afterwards, in Terraform's names.
    pub states: BTreeMap<String, Value>,
    /// What the tool said, if it failed.
    pub error: Option<String>,
    /// Pulumi failed before the bridge got any of the program.
    pub is_refused: bool,
    /// The data sources that Terraform put off until its apply.
    pub deferred: BTreeSet<String>,
    /// Terraform ran a configuration as it is written, and the flat step was made of that run.
    pub is_evaluated: bool,
    /// The attributes, each after its address, whose late values the flat step has from that run.
    pub copied: BTreeSet<String>,
}

impl Observation {
    /// From each action with its address, in the order in which the tool began or planned them.
    fn of(is_plan: bool, begun: Vec<order::Apply>) -> Self {
        let mut actions = BTreeMap::<_, Vec<_>>::new();
        for (address, action) in &begun {
            actions.entry(address.clone()).or_default().push(action.clone());
        }
        Self { actions, applies: if is_plan { Vec::new() } else { begun }, ..Self::default() }
    }

    fn replaces(&self, address: &str) -> bool {
        self.actions.get(address).is_some_and(|done| done.len() > 1)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum CrossError {
    #[error("step {step}: {reason}")]
    Step { step: usize, reason: String },
    #[error("{0}")]
    Setup(String),
    #[error(
        "{tool} could not destroy what it made, so resources may be left. Its state is kept in {}\n{error}",
        folder.display()
    )]
    Left { tool: &'static str, folder: PathBuf, error: String },
    #[error("interrupted; what had been made is destroyed")]
    Interrupted,
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl CrossError {
    fn left(tool: &'static str, workspace: &Workspace, error: &str) -> Self {
        Self::Left { tool, folder: workspace.path(""), error: workspace.redactor.redact(error) }
    }
}

trait Tool {
    const NAME: &str;
    async fn take(&mut self, index: usize, step: &Step) -> io::Result<Observation>;
}

/// Called before each step, and once more after the destroy, with the step's index and the provider's working directory.
pub type BeforeStep<'a> = &'a dyn Fn(usize, &Path);

/// Terraform takes every step and destroys what it made; only then does Pulumi, so that names cannot collide.
pub async fn run(setup: Setup, steps: &[Step], before: BeforeStep<'_>) -> Result<Report, CrossError> {
    let mut workspace = Workspace::new(setup).await?;
    check(&workspace, steps)?;
    let report = async {
        let mut terraform = Terraform::new(&workspace)?;
        let mut pulumi = Pulumi::new(&workspace, &workspace.project(), steps).await?;
        let expected = play(&mut terraform, &workspace, steps, before).await?;
        pulumi.deferred = expected.iter().map(|(_, seen)| seen.deferred.clone()).collect();
        let found = play(&mut pulumi, &workspace, steps, before).await?;
        Ok(judge(&workspace, expected, found))
    };
    let report = report.await;
    if let Err(CrossError::Left { .. }) = report {
        workspace.keep();
    }
    report
}

/// Refuses the steps that cannot become programs.
fn check(workspace: &Workspace, steps: &[Step]) -> Result<(), CrossError> {
    for (index, step) in steps.iter().enumerate() {
        if let Step::Plan(config) | Step::Apply(config) = step {
            let refuse = |reason| CrossError::Step { step: index + 1, reason };
            program::translate(&workspace.package, config, &BTreeSet::new()).map_err(refuse)?;
        }
    }
    Ok(())
}

/// Compares step by step, up to one that says nothing about the bridge: from there on the two have other states.
fn judge(
    workspace: &Workspace,
    expected: Vec<(Step, Observation)>,
    found: Vec<(Step, Observation)>,
) -> Report {
    let mut comparison = Comparison::new(&workspace.package.schema);
    let mut report =
        Report { steps: Vec::new(), redactor: workspace.redactor.clone(), addresses: BTreeMap::new() };
    for ((step, terraform), (_, pulumi)) in expected.into_iter().zip(found) {
        let mut compared = Compared { step, terraform, pulumi, verdict: Verdict::default() };
        if !compared.is_void() {
            compared.verdict = comparison.step(&compared.step, &compared.terraform, &compared.pulumi);
        }
        if compared.is_void() {
            compared.verdict.mismatches.clear();
            report.steps.push(compared);
            break;
        }
        report.steps.push(compared);
    }
    report
}

async fn play<T: Tool>(
    tool: &mut T,
    workspace: &Workspace,
    steps: &[Step],
    before: BeforeStep<'_>,
) -> Result<Vec<(Step, Observation)>, CrossError> {
    let (mut seen, mut settings, mut stopped) = (Vec::new(), None, None);
    let Setup { interrupted, progress, .. } = &workspace.setup;
    for (index, step) in steps.iter().enumerate() {
        if *interrupted.borrow() {
            break;
        }
        progress(&format!("{}: step {} of {}", T::NAME, index + 1, steps.len()));
        before(index, &workspace.project());
        let taken = interruptible(tool.take(index, step), workspace).await;
        // Settings that the provider has refused would not do for the destroy.
        if let Step::Apply(config) = step
            && (settings.is_none()
                || taken.as_ref().is_ok_and(|it| it.error.is_none() || !it.actions.is_empty()))
        {
            settings = Some(config.get("provider").map_or(json!({}), |block| json!({ "provider": block })));
        }
        match taken {
            Ok(observation) => seen.push((step.clone(), observation)),
            Err(error) => {
                stopped = Some(error.into());
                break;
            }
        }
    }
    if let Some(step) = settings.map(Step::Destroy) {
        progress(&format!("{}: destroying what it made", T::NAME));
        let left = |error: String| CrossError::left(T::NAME, workspace, &error);
        let observation = tool.take(steps.len(), &step).await.map_err(|error| left(error.to_string()))?;
        if !observation.states.is_empty() {
            return Err(left(observation.error.unwrap_or_default()));
        }
        seen.push((step, observation));
    }
    before(steps.len(), &workspace.project());
    interrupted.borrow().then_some(CrossError::Interrupted).or(stopped).map_or(Ok(seen), Err)
}

/// Passes an interrupt on to the tool, once, and still waits for it to save what it has made.
async fn interruptible<T>(step: impl Future<Output = T>, workspace: &Workspace) -> T {
    let (mut step, mut interrupted) = (std::pin::pin!(step), workspace.setup.interrupted.clone());
    tokio::select! {
        biased;
        taken = &mut step => return taken,
        Ok(_) = interrupted.wait_for(|is_set| *is_set) => workspace.interrupt_tool(),
    }
    step.await
}

/// The type in an address such as `random_pet.first`.
pub fn type_in(address: &str) -> &str {
    address.split('.').next().unwrap_or(address)
}
