//! Cross-tests on configurations as they are written. Nothing is evaluated here: Terraform runs a copy of the
//! folder, its recording becomes a flat step, and Pulumi takes that.

mod body;
mod copy;
mod flatten;
mod instances;
mod needs;
mod runner;
mod secrets;
mod sources;

use std::io;
use std::path::PathBuf;

use self::copy::Copy;
use self::flatten::Flattener;
use self::runner::Runner;
use super::pulumi::Pulumi;
use super::{CrossError, Observation, Report, Setup, Step, Tool, Workspace, check, judge, play};

/// A folder and the values of its variables.
#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    pub folder: PathBuf,
    /// Terraform's own `-var=` and `-var-file=` arguments, with absolute paths.
    pub variables: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stage {
    /// Plan it from an empty state.
    Plan(Input),
    Apply(Input),
    /// Refresh what this has applied.
    Refresh(Input),
}

impl Stage {
    pub fn input(&self) -> &Input {
        let (Self::Plan(input) | Self::Apply(input) | Self::Refresh(input)) = self;
        input
    }
}

/// Gets the flat steps as soon as they are known.
pub type OnSteps<'a> = &'a dyn Fn(&[Step]) -> io::Result<()>;

/// Terraform takes every stage, and destroys what it made with the provider. What other providers made stays
/// while Pulumi takes the steps, which may need it.
pub async fn run(setup: Setup, stages: &[Stage], on_steps: OnSteps<'_>) -> Result<Report, CrossError> {
    let mut workspace = Workspace::new(setup).await?;
    let report = async {
        let folders = stages.iter().map(|stage| stage.input().folder.as_path());
        let mut runner = Runner::new(&workspace, Copy::plan(folders, &workspace.path(""))?).await?;
        let report = compare(&workspace, &mut runner, stages, on_steps).await;
        let cleaned = runner.clean_up().await;
        if let (Err(left), Err(earlier)) = (&cleaned, &report)
            && left.to_string() != earlier.to_string()
        {
            (workspace.setup.progress)(&earlier.to_string());
        }
        cleaned.and(report)
    };
    let report = report.await;
    if let Err(CrossError::Left { .. }) = report {
        workspace.keep();
    }
    report
}

async fn compare(
    workspace: &Workspace,
    runner: &mut Runner<'_>,
    stages: &[Stage],
    on_steps: OnSteps<'_>,
) -> Result<Report, CrossError> {
    let mut recordings = Vec::new();
    for (index, stage) in stages.iter().enumerate() {
        (workspace.setup.progress)(&format!("{}: step {} of {}", Runner::NAME, index + 1, stages.len()));
        let recording = runner.take(stage).await;
        if *workspace.setup.interrupted.borrow() {
            return Err(CrossError::Interrupted);
        }
        let refuse = |error: io::Error| workspace.redactor.redact(error.to_string().trim());
        recordings
            .push(recording.map_err(|error| CrossError::Step { step: index + 1, reason: refuse(error) })?);
    }
    let mut flattener = Flattener::new(&workspace.package, &recordings);
    let mut expected: Vec<_> =
        stages.iter().zip(&recordings).map(|(stage, it)| flattener.step(stage, it)).collect();
    if expected.iter().all(|(_, seen)| seen.calls.is_empty()) {
        let name = &workspace.setup.name;
        return Err(CrossError::Setup(format!(
            "Terraform sent nothing to the provider {name}, so there is nothing to compare; name one that the \
             configuration uses. A `provider` block by itself is not even validated: add a resource, and pass --plan-only"
        )));
    }
    let steps: Vec<_> = expected.iter().map(|(step, _)| step.clone()).collect();
    on_steps(&steps)?;
    check(workspace, &steps)?;
    if let Some(seen) = runner.destroy_tested().await? {
        expected.push((Step::Destroy(serde_json::json!({})), flattener.rename(&seen)));
    }

    let mut pulumi = Pulumi::new(workspace, runner.copy.working(), &steps).await?;
    pulumi.deferred = expected.iter().map(|(_, seen)| seen.deferred.clone()).collect();
    runner.copy.spoil();
    let mut tool = Staged { pulumi, copy: &mut runner.copy, stages };
    let found = play(&mut tool, workspace, &steps, &|_, _| {}).await?;
    Ok(Report { addresses: flattener.addresses(), ..judge(workspace, expected, found) })
}

/// Pulumi, with the provider among the files that it had in the same step under Terraform.
struct Staged<'a> {
    pulumi: Pulumi<'a>,
    copy: &'a mut Copy,
    stages: &'a [Stage],
}

impl Tool for Staged<'_> {
    const NAME: &'static str = Pulumi::NAME;

    async fn take(&mut self, index: usize, step: &Step) -> io::Result<Observation> {
        if let Some(stage) = self.stages.get(index) {
            self.copy.stage(&stage.input().folder)?;
        }
        self.pulumi.take(index, step).await
    }
}
