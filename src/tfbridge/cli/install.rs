//! `tfbridge install`, `tfbridge mirror` and `tfbridge cache`.

use std::path::PathBuf;

use anyhow::ensure;
use indicatif::HumanBytes;

use super::printer::{note, out};
use super::progress::terminal_report;
use crate::shim::install::{Address, Constraint, Environment, Platform, ProviderBuild, ProviderName};
use crate::tfbridge::package::source::{Progress, ProjectInstaller, Request, SourceError, cache};
use crate::tfbridge::pulumi::project_file::ProjectFile;
use crate::tfbridge::tools::adopt::install_plugins;

#[derive(Debug, clap::Args)]
struct Selection {
    /// [HOST/][NAMESPACE/]TYPE, such as hashicorp/random [default: every provider in the lock file]
    source: Option<String>,
    /// A version or a constraint, such as '~> 3.6'
    constraint: Option<String>,
}

impl Selection {
    /// Each provider with the constraint that was typed for it, if any.
    async fn providers(&self, project: &ProjectInstaller) -> anyhow::Result<Vec<(Address, Constraint)>> {
        if let Some(source) = &self.source {
            let constraint =
                self.constraint.as_deref().unwrap_or_default().parse().map_err(SourceError::from)?;
            return Ok(vec![(project.qualify(source).await?, constraint)]);
        }
        let locked: Vec<_> =
            project.locks()?.entries().map(|(address, _)| (address.clone(), Constraint::default())).collect();
        ensure!(
            !locked.is_empty(),
            "no .terraform.lock.hcl here lists a provider\nName one, such as hashicorp/random, or run this in a project."
        );
        Ok(locked)
    }
}

/// Download providers into the cache, pin them in the project's lock file, and set up its adopted packages
#[derive(Debug, clap::Args)]
pub struct Install {
    #[command(flatten)]
    selection: Selection,
    /// Take the newest version that meets the constraint, not the locked or cached one
    #[arg(long)]
    upgrade: bool,
    /// Also pin the build for this platform, such as darwin_arm64 (repeatable)
    #[arg(long = "platform", value_name = "OS_ARCH", value_delimiter = ',')]
    #[expect(clippy::doc_markdown, reason = "this is help text")]
    platforms: Vec<Platform>,
}

impl Install {
    pub async fn run(self) -> anyhow::Result<()> {
        let project = ProjectInstaller::open(terminal_report())?;
        if let Some(file) = ProjectFile::find().ok().flatten().filter(|_| self.selection.source.is_none()) {
            let adopted = install_plugins(&file)?;
            for name in &adopted {
                note(format_args!("Installed the plugin for {name}"));
            }
            // Its provider may be a local binary.
            if !adopted.is_empty() && project.locks()?.entries().next().is_none() {
                return Ok(());
            }
        }
        for (address, mut constraint) in self.selection.providers(&project).await? {
            if self.upgrade
                && constraint.is_empty()
                && let Some(locked) = project.locks()?.get(&address)
            {
                constraint = locked.constraint.clone();
            }
            let request =
                Request { constraint, lock: true, upgrade: self.upgrade, platforms: self.platforms.clone() };
            let locked = project.resolve(&address, &request).await?;
            out(format_args!("{address} {}", locked.version))?;
        }
        Ok(())
    }
}

/// Copy providers into a folder that serves as a filesystem or network mirror
#[derive(Debug, clap::Args)]
pub struct Mirror {
    /// The mirror's folder; what it already holds stays
    dir: PathBuf,
    #[command(flatten)]
    selection: Selection,
    /// A platform to include, such as darwin_arm64 (repeatable) [default: this machine's]
    #[arg(long = "platform", value_name = "OS_ARCH", value_delimiter = ',')]
    #[expect(clippy::doc_markdown, reason = "this is help text")]
    platforms: Vec<Platform>,
}

impl Mirror {
    pub async fn run(self) -> anyhow::Result<()> {
        let report = terminal_report();
        let project = ProjectInstaller::open(report.clone())?;
        let platforms = if self.platforms.is_empty() { vec![Platform::current()] } else { self.platforms };
        for (address, constraint) in self.selection.providers(&project).await? {
            let version = project.version_to_mirror(&address, &constraint).await?;
            for platform in &platforms {
                let package = ProviderBuild {
                    address: address.clone(),
                    version: version.clone(),
                    platform: platform.clone(),
                };
                let path = project.mirror(&package, &self.dir).await?;
                report(&Progress::Note(format!("Mirrored {package}")));
                out(path.display())?;
            }
        }
        Ok(())
    }
}

/// List or remove downloaded providers
#[derive(Debug, clap::Args)]
pub struct Cache {
    #[command(subcommand)]
    action: CacheAction,
}

#[derive(Debug, clap::Subcommand)]
enum CacheAction {
    /// List the cached providers with their sizes and origins
    List,
    /// Remove cached providers and unfinished downloads
    Clean {
        /// Only this provider; without a host, on any host [default: all]
        source: Option<String>,
        /// Only the versions that meet this constraint
        constraint: Option<String>,
    },
}

impl Cache {
    pub async fn run(self) -> anyhow::Result<()> {
        let cache = cache(&Environment::of_process()?)?;
        let (verb, entries) = match self.action {
            CacheAction::List => ("Found", cache.list()?),
            CacheAction::Clean { source, constraint } => {
                let name =
                    source.map(|text| text.parse::<ProviderName>()).transpose().map_err(SourceError::from)?;
                let constraint = constraint.map(|text| text.parse::<Constraint>());
                let constraint = constraint.transpose().map_err(SourceError::from)?;
                let wanted = |ProviderBuild { address, version, .. }: &ProviderBuild| {
                    name.as_ref().is_none_or(|name| name.fits(address))
                        && constraint.as_ref().is_none_or(|constraint| constraint.allows(version))
                };
                ("Removed", cache.clean(wanted).await?)
            }
        };
        let width = entries.iter().map(|entry| entry.package.to_string().len()).max().unwrap_or_default();
        for entry in &entries {
            let (package, size) = (entry.package.to_string(), HumanBytes(entry.bytes).to_string());
            out(format_args!("{package:width$}  {size:>10}  {}", entry.origin))?;
        }
        let total = HumanBytes(entries.iter().map(|entry| entry.bytes).sum());
        let noun = if entries.len() == 1 { "package" } else { "packages" };
        note(format_args!("{verb} {} {noun} ({total}) in {}", entries.len(), cache.root().display()));
        Ok(())
    }
}
