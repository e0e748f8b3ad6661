//! `tfbridge cross`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use serde_json::Value as Json;
#[cfg(unix)]
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

use super::printer;
use super::progress::terminal_report;
use crate::shim::encoding::decode_text;
use crate::shim::variables;
use crate::tfbridge::package::source::{Located, Source};
use crate::tfbridge::tools::cross::{self, Setup, Step};

/// Run the same steps under Terraform and under Pulumi, and compare what the provider is sent
///
/// This creates real resources, once with each tool, and destroys them again. The exit code is 0 if the two
/// agree, 1 if they differ, and 2 if a step failed under both or the comparison could not be made.
#[derive(clap::Args)]
pub struct Cross {
    /// A provider binary's path, which starts with `.` or `/`, or an address such as `hashicorp/random`
    source: String,
    /// Each a file of Terraform JSON to apply, a file with a list of steps, or the word `refresh`
    #[arg(required = true)]
    steps: Vec<PathBuf>,
    /// The provider versions that will do, such as '~> 3.6'
    #[arg(long, value_name = "CONSTRAINT")]
    provider_version: Option<String>,
    /// Create nothing: plan each step from an empty state
    #[arg(long)]
    plan_only: bool,
    /// Create resources without asking
    #[arg(long, short)]
    yes: bool,
    /// Show sensitive values and private bytes in the report
    #[arg(long)]
    show_secrets: bool,
    /// The Terraform or OpenTofu to compare with [default: terraform, or else tofu]
    #[arg(long, value_name = "PROGRAM")]
    terraform: Option<PathBuf>,
    /// The Pulumi CLI
    #[arg(long, value_name = "PROGRAM", default_value = "pulumi")]
    pulumi: PathBuf,
}

impl Cross {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let steps = self.read_steps()?;
        let terraform = match &self.terraform {
            Some(program) => find(program)?,
            None => find("terraform".as_ref()).or_else(|error| find("tofu".as_ref()).map_err(|_| error))?,
        };
        let pulumi = find(&self.pulumi)?;
        let progress = terminal_report();
        let source =
            Source::resolve(&self.source, self.provider_version.as_deref(), false, progress.clone()).await?;
        let Located::Binary(binary) = source.locate(progress).await? else {
            bail!("a reattached provider cannot be cross-tested; unset TF_REATTACH_PROVIDERS");
        };
        if !self.plan_only {
            self.ask(&source.name())?;
        }

        let setup = Setup {
            name: source.name(),
            binary,
            bridge: std::env::current_exe()?,
            terraform,
            pulumi,
            env: variables::all().iter().cloned().collect(),
            drop_planned_private: false,
            interrupted: watch_signals()?,
            progress: |line| printer::note(line),
        };
        let report = cross::run(setup, &steps, &|_, _| {}).await?;
        printer::out(report.render(self.show_secrets))?;
        if !report.agrees() {
            return Ok(ExitCode::FAILURE);
        }
        let failed = report.steps.iter().position(|step| step.terraform.error.is_some());
        failed.map_or(Ok(ExitCode::SUCCESS), |index| {
            bail!("step {} failed under both, so it proves little", index + 1)
        })
    }

    fn read_steps(&self) -> anyhow::Result<Vec<Step>> {
        let mut steps = Vec::new();
        for file in &self.steps {
            let written = if file.as_os_str() == "refresh" { "refresh".into() } else { read_json(file)? };
            for step in if let Json::Array(list) = written { list } else { vec![written] } {
                match step {
                    Json::Object(_) if self.plan_only => steps.push(Step::Plan(step)),
                    Json::Object(_) => steps.push(Step::Apply(step)),
                    _ if step != "refresh" => {
                        bail!("{}: a step is an object of Terraform JSON, or \"refresh\"", file.display())
                    }
                    _ => steps.extend((!self.plan_only).then_some(Step::Refresh)),
                }
            }
        }
        ensure!(
            steps.first().is_some_and(|step| *step != Step::Refresh),
            "the first step must be a configuration"
        );
        Ok(steps)
    }

    fn ask(&self, provider: &str) -> anyhow::Result<()> {
        printer::note(format_args!(
            "This creates real resources with the provider {provider} and your credentials, first under Terraform and \
             then under Pulumi. It destroys them afterwards, along with any that a step imports."
        ));
        if self.yes {
            return Ok(());
        }
        ensure!(
            io::stdin().is_terminal(),
            "there is no terminal to ask on; pass --yes, or --plan-only to create nothing"
        );
        printer::note("Type yes to go on:");
        let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
        ensure!(answer.trim().eq_ignore_ascii_case("yes"), "cancelled; nothing was created");
        Ok(())
    }
}

fn read_json(file: &Path) -> anyhow::Result<Json> {
    let bytes = fs_err::read(file)?;
    let (text, malformed) = decode_text(&bytes);
    ensure!(!malformed, "{} is not UTF-8 or UTF-16 text", file.display());
    serde_json::from_str(&text)
        .with_context(|| format!("{} is not JSON; steps are in Terraform's JSON syntax", file.display()))
}

/// An absolute path, since the tools run in another directory.
fn find(program: &Path) -> anyhow::Result<PathBuf> {
    let advice = "install it, or give its path with --terraform or --pulumi";
    let found =
        which::which(program).ok().with_context(|| format!("cannot find {}; {advice}", program.display()))?;
    Ok(std::path::absolute(found)?)
}

/// From now on Ctrl-C, a request to end and a closed terminal only set the flag, so that there is time to clean up.
fn watch_signals() -> io::Result<watch::Receiver<bool>> {
    let (flag, interrupted) = watch::channel(false);
    #[cfg(unix)]
    let all =
        [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?, signal(SignalKind::hangup())?];
    #[cfg(windows)]
    let all = [tokio::signal::windows::ctrl_c()?];
    for mut signals in all {
        let flag = flag.clone();
        tokio::spawn(async move {
            while signals.recv().await.is_some() {
                flag.send_replace(true);
                printer::note("Stopping. Wait while what has been made is destroyed.");
            }
        });
    }
    Ok(interrupted)
}
