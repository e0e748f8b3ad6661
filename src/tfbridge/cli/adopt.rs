//! `tfbridge adopt`.

use std::path::PathBuf;
use std::process::ExitCode;

use super::printer::{self, note};
use super::progress::terminal_report;
use crate::shim::schema::Kind;
use crate::tfbridge::package::source::Source;
use crate::tfbridge::tools::adopt::{Adoption, Candidate, Sources};

/// Run a static package's SDK and stacks, such as pulumi-aws's, on this bridge and the plain provider
#[derive(clap::Args)]
pub struct Adopt {
    /// The package, such as aws
    package: String,
    /// The Terraform provider, such as hashicorp/aws@6.46.0, or a binary's path [default: the release that the package wraps, if known]
    #[arg(long, value_name = "SOURCE[@VERSION]")]
    provider: Option<String>,
    /// The package's mapping, gzipped or not [default: from its installed plugin]
    #[arg(long, value_name = "FILE")]
    mapping: Option<PathBuf>,
    /// The package's Pulumi schema, gzipped or not [default: from the plugin that gives the mapping, or generated]
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// Preview only this stack (repeatable) [default: all of the project's]
    #[arg(short, long = "stack", value_name = "NAME")]
    stacks: Vec<String>,
    /// Only report; the exit code is 1 if a stack could not switch
    #[arg(long)]
    check: bool,
    /// Go back to the static plugin
    #[arg(long, conflicts_with_all = ["provider", "mapping", "schema", "stacks", "check"])]
    undo: bool,
}

impl Adopt {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let (name, report) = (&self.package, terminal_report());
        let adoption = Adoption::open(name)?;
        if self.undo {
            adoption.undo()?;
            out(format_args!(
                "{name} runs on its static plugin again, which `pulumi install` fetches if need be. Run `pulumi preview` before any update."
            ));
            return Ok(ExitCode::SUCCESS);
        }
        let sources = Sources {
            package: name.clone(),
            provider: self.provider,
            mapping: self.mapping,
            schema: self.schema,
            report: report.clone(),
        };
        let candidate = adoption.prepare(&sources, self.stacks).await?;
        describe(&candidate);

        let (mut previewed, mut refused) = (0, Vec::new());
        for verdict in adoption.verdicts(&candidate) {
            let (stack, verdict) = verdict?;
            let outcome = match (verdict.obstacles.is_empty(), verdict.changes.is_empty()) {
                (false, _) => "cannot switch:",
                (true, false) => "can switch. Nothing would be replaced or deleted, but:",
                (true, true) => "can switch: its preview shows no change.",
            };
            out(format_args!("Stack {stack} {outcome}"));
            for line in verdict.obstacles.iter().chain(&verdict.changes) {
                out(format_args!("  {line}"));
            }
            refused.extend((!verdict.obstacles.is_empty()).then_some(stack));
            previewed += 1;
        }
        if previewed == 0 {
            out(if candidate.knows_stacks {
                "No stack has resources, so there is nothing to preview."
            } else {
                "Pulumi cannot list this project's stacks, and none has a file here, so nothing was previewed."
            });
        }
        if !refused.is_empty() {
            note(format_args!(
                "error: nothing was changed, because of the stack {}\nIf the program itself asks for those changes, run `pulumi up` first. \
                 Otherwise try the provider release that the package wraps.",
                refused.join(" and the stack ")
            ));
            return Ok(ExitCode::FAILURE);
        }
        if !self.check {
            let folder = adoption.switch(candidate, report).await?.display();
            out(format_args!(
                "{name} now runs on tfbridge. Commit {folder}, the project file and any .terraform.lock.hcl; a fresh clone needs \
                 `tfbridge install`. `tfbridge adopt {name} --undo` goes back."
            ));
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// A reader such as `head` that has seen enough must not end the command before its verdict.
fn out(line: impl std::fmt::Display) {
    let _ = printer::out(line);
}

fn describe(candidate: &Candidate) {
    let Some((package, (source, findings))) = candidate.package().zip(candidate.derivation()) else {
        return out("The static plugin is not installed, so the package stays as it was adopted.");
    };
    let resources = package.entries().iter().filter(|entry| entry.kind == Kind::Resource).count();
    let provider = match source {
        Source::Local { path } => path.clone(),
        Source::Remote { url, version, .. } => format!("{url} {version}"),
    };
    let (name, version, functions) = (&package.name, &package.version, package.entries().len() - resources);
    out(format_args!(
        "{name} {version} on {provider}: {resources} resources and {functions} functions are served.\n{findings}"
    ));
}
