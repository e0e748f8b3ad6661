//! `tfbridge cross`.

use std::ffi::OsStr;
use std::io::{self, IsTerminal, Write};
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
use crate::tfbridge::tools::cross::folder::{self, Input, Stage};
use crate::tfbridge::tools::cross::{self, Setup, Step};

/// Run the same steps under Terraform and under Pulumi, and compare what the provider is sent
///
/// This creates real resources, once with each tool, and destroys them again. The exit code is 0 if the two
/// agree, 1 if they differ, and 2 if a step failed under both or the comparison could not be made.
#[derive(clap::Args)]
pub struct Cross {
    /// A provider binary's path, which starts with `.` or `/`, or an address such as `hashicorp/random`
    source: String,
    /// Each a configuration's folder, a .tfvars file for the folder before it, or the word `refresh`.
    /// Or flat steps: files of Terraform JSON, each with one step or a list of them
    #[arg(required = true)]
    steps: Vec<PathBuf>,
    /// Set a variable in every folder
    #[arg(long = "var", value_name = "NAME=VALUE")]
    variables: Vec<String>,
    /// Set variables in every folder from a file
    #[arg(long = "var-file", value_name = "FILE")]
    variable_files: Vec<PathBuf>,
    /// Write what the folders come to as flat steps, which need no modules or variables. They hold secrets
    #[arg(long, value_name = "FILE")]
    save_steps: Option<PathBuf>,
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
        let has_folders = self.steps.iter().any(|step| step.is_dir() && !is_refresh(step));
        let (stages, steps) =
            if has_folders { (self.read_stages()?, Vec::new()) } else { (Vec::new(), self.read_steps()?) };
        let terraform = match &self.terraform {
            Some(program) => find(program)?,
            None => find("terraform".as_ref()).or_else(|error| find("tofu".as_ref()).map_err(|_| error))?,
        };
        let pulumi = find(&self.pulumi)?;
        let progress = terminal_report();
        let source =
            Source::resolve(&self.source, self.provider_version.as_deref(), false, progress.clone()).await?;
        let (Located::Binary(binary) | Located::Installed(binary, _)) = source.locate(progress).await? else {
            bail!("a reattached provider cannot be cross-tested; unset TF_REATTACH_PROVIDERS");
        };
        if !self.plan_only {
            self.ask(&source.name(), has_folders)?;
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
        let report = if has_folders {
            let save = |steps: &[Step]| self.save_steps.as_deref().map_or(Ok(()), |file| save(file, steps));
            Box::pin(folder::run(setup, &stages, &save)).await?
        } else {
            cross::run(setup, &steps, &|_, _| {}).await?
        };
        printer::out(report.render(self.show_secrets))?;
        if !report.agrees() {
            return Ok(ExitCode::FAILURE);
        }
        report.doubt().map_or(Ok(ExitCode::SUCCESS), |doubt| bail!(doubt))
    }

    fn read_stages(&self) -> anyhow::Result<Vec<Stage>> {
        let mut common =
            self.variable_files.iter().map(|file| variable_file(file)).collect::<Result<Vec<_>, _>>()?;
        for variable in &self.variables {
            ensure!(variable.contains('='), "--var takes NAME=VALUE");
            common.push(format!("-var={variable}"));
        }
        let mut stages = Vec::<Stage>::new();
        for step in &self.steps {
            let last = stages.last().map(|stage| stage.input().clone());
            let input = if is_refresh(step) {
                let input = last.context("the first step must be a configuration")?;
                stages.extend((!self.plan_only).then_some(Stage::Refresh(input)));
                continue;
            } else if step.is_dir() {
                // Terraform passes over MAIN.TF.
                let is_configuration =
                    |entry: fs_err::DirEntry| has_extension(&entry.file_name(), &["tf", "tofu"]);
                let has_any = fs_err::read_dir(step)?.flatten().any(is_configuration);
                ensure!(
                    has_any,
                    "{} has no .tf or .tf.json file; name the folder that `terraform` runs in",
                    step.display()
                );
                Input { folder: step.clone(), variables: common.clone() }
            } else {
                fs_err::metadata(step)?;
                ensure!(
                    has_extension(&step.as_os_str().to_ascii_lowercase(), &["tfvars"]),
                    "{} cannot be a step among folders; give a folder, a .tfvars file or `refresh`",
                    step.display()
                );
                let last = last.with_context(|| {
                    format!("{} must follow a folder; or pass it with --var-file", step.display())
                })?;
                Input { variables: [common.clone(), vec![variable_file(step)?]].concat(), ..last }
            };
            stages.push(if self.plan_only { Stage::Plan(input) } else { Stage::Apply(input) });
        }
        if let Some(file) = &self.save_steps {
            let folder =
                file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
            ensure!(
                folder.is_dir() && !file.is_dir(),
                "--save-steps cannot write {}; name a file in a folder that exists",
                file.display()
            );
        }
        Ok(stages)
    }

    fn read_steps(&self) -> anyhow::Result<Vec<Step>> {
        let mut steps = Vec::new();
        for file in &self.steps {
            let written = if is_refresh(file) { "refresh".into() } else { read_json(file)? };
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
        ensure!(
            self.variables.is_empty() && self.variable_files.is_empty() && self.save_steps.is_none(),
            "--var, --var-file and --save-steps are for folders, and these steps are flat already"
        );
        Ok(steps)
    }

    fn ask(&self, provider: &str, has_folders: bool) -> anyhow::Result<()> {
        let more = if has_folders {
            ". Terraform also runs the configuration's other providers and its provisioners, from an empty state"
        } else {
            ", along with any that a step imports"
        };
        printer::note(format_args!(
            "This creates real resources with the provider {provider} and your credentials, first under Terraform and \
             then under Pulumi. It destroys them afterwards{more}."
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

fn is_refresh(step: &Path) -> bool {
    step.as_os_str() == "refresh"
}

/// With or without `.json` after it.
fn has_extension(file: &OsStr, extensions: &[&str]) -> bool {
    let name = file.to_string_lossy();
    name.trim_end_matches(".json").rsplit_once('.').is_some_and(|(_, found)| extensions.contains(&found))
}

fn variable_file(file: &Path) -> anyhow::Result<String> {
    fs_err::metadata(file)?;
    Ok(format!("-var-file={}", std::path::absolute(file)?.display()))
}

/// Only its owner can read the file, even if one was there before.
fn save(file: &Path, steps: &[Step]) -> io::Result<()> {
    let written = |step: &Step| match step {
        Step::Plan(config) | Step::Apply(config) | Step::Destroy(config) => config.clone(),
        Step::Refresh => "refresh".into(),
    };
    let mut private = tempfile::NamedTempFile::new_in(std::path::absolute(file)?.parent().unwrap_or(file))?;
    writeln!(private, "{:#}", steps.iter().map(written).collect::<Json>())?;
    private.persist(file)?;
    printer::note(format_args!("Saved the steps in {}. They hold secrets in the clear.", file.display()));
    Ok(())
}

fn read_json(file: &Path) -> anyhow::Result<Json> {
    let bytes = fs_err::read(file)?;
    let is_native = file
        .extension()
        .is_some_and(|it| ["tf", "tofu", "tfvars"].iter().any(|name| it.eq_ignore_ascii_case(name)));
    ensure!(!is_native, "{} is part of a configuration; give its folder", file.display());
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
