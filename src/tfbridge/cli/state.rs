//! `tfbridge state import` and `tfbridge state export`.

use std::path::{Path, PathBuf};

use anyhow::{anyhow, bail, ensure};

use super::printer::{note, out};
use super::progress::terminal_report;
use crate::shim::install::{Host, LOCK_FILE, ProviderName};
use crate::shim::tfconfig::{Configuration, Dialect};
use crate::shim::tfstate;
use crate::tfbridge::package::source::Source;
use crate::tfbridge::tools::migrate::{
    ChosenNames, Exporting, Importing, ProgramOptions, Project, export, free_name, import, write_file,
};

/// Move resources between Terraform's state and a Pulumi stack, without touching them
#[derive(clap::Args)]
pub struct State {
    #[command(subcommand)]
    direction: Direction,
    /// The stack [default: the selected one]
    #[arg(short, long, global = true, value_name = "NAME")]
    stack: Option<String>,
}

#[derive(clap::Subcommand)]
enum Direction {
    Import(Import),
    Export(Export),
}

/// Add the resources of a Terraform state file to the stack
#[derive(clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "flags")]
struct Import {
    /// The state file; the lock file beside it gives the providers' versions
    file: PathBuf,
    /// Also write a program in the project's language, with its secrets in the stack's configuration
    #[arg(long)]
    program: bool,
    /// The configuration's folder, which tells what was set, the lifecycle rules and the providers' settings
    #[arg(long, value_name = "DIR")]
    config: Option<PathBuf>,
    /// A YAML file with lines such as `aws_vpc.main: network`, for resources, blocks, modules and providers
    #[arg(long, value_name = "FILE")]
    names: Option<PathBuf>,
    /// Make each module instance a component, and the parent of its resources
    #[arg(long, requires = "program")]
    components: bool,
    /// Write the program without configuring a provider, and so without its plans
    #[arg(long, requires = "program")]
    offline: bool,
    /// A binary to use for the provider that it is named after, such as ./terraform-provider-zoo (repeatable)
    #[arg(long = "provider", value_name = "PATH")]
    binaries: Vec<String>,
    /// Only show what would be imported
    #[arg(long)]
    dry_run: bool,
    /// Replace an existing program and its settings; resources in the stack are never replaced
    #[arg(long)]
    force: bool,
}

/// Write the stack's resources as a Terraform state file
#[derive(clap::Args)]
struct Export {
    /// The file to write, which holds secrets in the clear
    #[arg(default_value = "terraform.tfstate")]
    file: PathBuf,
    /// Terraform's source for a package's provider, such as aws=hashicorp/aws (repeatable)
    #[arg(long = "source", value_name = "PACKAGE=SOURCE", value_parser = package_source)]
    sources: Vec<(String, String)>,
    /// Replace the file; if it is a state file, the new one continues its lineage and serial
    #[arg(long)]
    force: bool,
}

impl State {
    pub async fn run(self) -> anyhow::Result<()> {
        let notes = match self.direction {
            Direction::Import(command) => command.run(self.stack).await?,
            Direction::Export(command) => command.run(self.stack).await?,
        };
        if !notes.is_empty() {
            out("\nTo check:")?;
        }
        notes.iter().try_for_each(|line| out(format_args!("- {line}")))?;
        Ok(())
    }
}

/// Paths in a package's parameter are relative to the project, where the engine starts plugins.
fn enter_project(stack: Option<String>) -> anyhow::Result<Project> {
    let project = Project::find(stack)?;
    std::env::set_current_dir(project.root())?;
    Ok(project)
}

/// Ctrl-C, or a request to end.
async fn interruption() {
    #[cfg(unix)]
    if let Ok(mut end) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        tokio::select! {
            Ok(()) = tokio::signal::ctrl_c() => return,
            _ = end.recv() => return,
        }
    }
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending::<()>().await;
    }
}

fn count(resources: usize) -> String {
    format!("{resources} resource{}", if resources == 1 { "" } else { "s" })
}

impl Import {
    async fn run(self, stack: Option<String>) -> anyhow::Result<Vec<String>> {
        let state = tfstate::State::parse(&fs_err::read(&self.file)?)
            .map_err(|error| anyhow!("{} {error}", self.file.display()))?;
        let (file, here) = (std::path::absolute(&self.file)?, std::env::current_dir()?);
        let folder = self.config.as_ref().map(std::path::absolute).transpose()?;
        let is_tofu =
            state.objects.iter().any(|object| object.provider.source.starts_with("registry.opentofu.org/"));
        let dialect = if is_tofu { Dialect::OpenTofu } else { Dialect::Terraform };
        let configuration =
            self.config.as_ref().map(|folder| Configuration::read(folder, dialect)).transpose()?;
        if let Some((configuration, folder)) = configuration.as_ref().zip(self.config.as_ref()) {
            let is_declared =
                |object: &tfstate::Object| configuration.resource(&object.address.block()).is_some();
            ensure!(
                state.objects.is_empty() || state.objects.iter().any(is_declared),
                "{} declares none of the state's resources; give --config the folder that `terraform` runs in",
                folder.display()
            );
        }
        let names = self.names.as_deref().map(ChosenNames::read).transpose()?.unwrap_or_default();
        let project = enter_project(stack)?;
        let binary = |typed: &String| {
            let from = here.strip_prefix(project.root()).unwrap_or(&here);
            let path = Path::new(".").join(from).join(typed).components().collect::<PathBuf>();
            let path = path.to_string_lossy().into_owned();
            let name = Source::Local { path: path.clone() }.name();
            let is_used = state.objects.iter().any(|object| object.provider.type_name() == name);
            ensure!(
                is_used,
                "--provider {typed} would serve {name}, which the state does not use; check its name"
            );
            Ok((name, path))
        };
        let importing = Importing {
            project: &project,
            folder: folder
                .as_deref()
                .filter(|it| it.join(LOCK_FILE).exists())
                .or(file.parent())
                .unwrap_or(&here),
            configuration,
            names,
            binaries: self.binaries.iter().map(binary).collect::<anyhow::Result<_>>()?,
            program: self
                .program
                .then_some(ProgramOptions { components: self.components, plan: !self.offline }),
            overwrite: self.force,
            dry_run: self.dry_run,
            report: terminal_report(),
        };
        // The import undoes its changes when it is dropped, and does not pause once it has begun to write.
        let imported = tokio::select! {
            biased;
            () = interruption() => bail!("interrupted; nothing was imported"),
            imported = Box::pin(import(state, &importing)) => imported?,
        };
        for [address, token, name] in &imported.resources {
            out(format_args!("{address} -> {token} {name}"))?;
        }
        let resources = count(imported.resources.len());
        if self.dry_run {
            note(format_args!("Would import {resources}."));
        } else {
            imported.files.iter().for_each(|file| note(format_args!("Wrote {}", file.display())));
            note(format_args!("Imported {resources}. Run `pulumi preview` before any update."));
        }
        Ok(imported.notes)
    }
}

impl Export {
    async fn run(self, stack: Option<String>) -> anyhow::Result<Vec<String>> {
        // Through a link, the file that it leads to is replaced.
        let file = fs_err::canonicalize(&self.file).or_else(|_| std::path::absolute(&self.file))?;
        ensure!(
            self.force || !file.exists(),
            "{} exists; name another file, or pass --force to replace it",
            self.file.display()
        );
        let old = fs_err::read(&file).unwrap_or_default();
        let exporting = Exporting {
            previous: tfstate::State::parse(&old).ok(),
            project: &enter_project(stack)?,
            sources: self.sources.into_iter().collect(),
            report: terminal_report(),
        };
        let exported = export(&exporting).await?;
        // What cannot be read may be encrypted state.
        if exported.forgets || (exporting.previous.is_none() && !old.trim_ascii().is_empty()) {
            let copy = free_name(&file, "before-export");
            write_file(&copy, &old, true, false)?;
            note(format_args!("Kept the old file as {}.", copy.display()));
        }
        write_file(&file, exported.state.print().as_bytes(), true, self.force)?;
        let resources = count(exported.state.objects.len());
        note(format_args!("Wrote {resources} to {}, with secrets in the clear.", self.file.display()));
        Ok(exported.notes)
    }
}

fn package_source(text: &str) -> Result<(String, String), String> {
    let (package, source) =
        text.split_once('=').ok_or("expected PACKAGE=SOURCE, such as aws=hashicorp/aws")?;
    let name = source.parse::<ProviderName>().map_err(|error| error.to_string())?;
    Ok((package.to_owned(), name.or_on(&Host::terraform_registry()).to_string()))
}
