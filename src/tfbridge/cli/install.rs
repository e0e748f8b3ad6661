//! `tfbridge install`, `tfbridge mirror` and `tfbridge cache`.

use std::path::PathBuf;

use anyhow::{bail, ensure};
use indicatif::HumanBytes;

use super::printer::{note, out};
use super::progress::terminal_report;
use crate::shim::install::{Address, Constraint, Environment, Platform, ProviderBuild, ProviderName};
use crate::tfbridge::package::source::{Progress, ProjectInstaller, Request, SourceError, cache};
use crate::tfbridge::package::{Requirement, install_base_plugins, may_lock, requirements};
use crate::tfbridge::pulumi::project_file::ProjectFile;
use crate::tfbridge::tools::adopt::install_plugins;

#[derive(Debug, clap::Args)]
struct Selection {
    /// [HOST/][NAMESPACE/]TYPE, such as hashicorp/random [default: every provider of the project and its lock file]
    source: Option<String>,
    /// A version or a constraint, such as '~> 3.6'
    constraint: Option<String>,
}

/// A provider to install, and the package that asks for it, if one does.
struct Wanted {
    address: Address,
    constraint: Constraint,
    package: Option<String>,
}

impl Selection {
    /// Each provider with its constraint: the one that was typed, or else the project's. `is_strict` makes a part of
    /// the project that cannot be read an error.
    async fn providers(&self, project: &ProjectInstaller, is_strict: bool) -> anyhow::Result<Vec<Wanted>> {
        if let Some(source) = &self.source {
            let constraint =
                self.constraint.as_deref().unwrap_or_default().parse().map_err(SourceError::from)?;
            let typed = Wanted { address: project.qualify(source).await?, constraint, package: None };
            if self.constraint.is_some() {
                return Ok(vec![typed]);
            }
            let asked =
                asked_for(project, is_strict).await?.into_iter().rfind(|it| it.address == typed.address);
            return Ok(vec![asked.unwrap_or(typed)]);
        }
        let mut all = asked_for(project, is_strict).await?;
        for (address, _) in project.locks()?.entries() {
            if all.iter().all(|asked| asked.address != *address) {
                all.push(Wanted {
                    address: address.clone(),
                    constraint: Constraint::default(),
                    package: None,
                });
            }
        }
        Ok(all)
    }
}

/// What the packages in `Pulumi.yaml` ask for. Of two for one provider, that which the lock file meets comes last.
async fn asked_for(project: &ProjectInstaller, is_strict: bool) -> anyhow::Result<Vec<Wanted>> {
    let (mut asked, locks) = (Vec::new(), project.locks()?);
    let all = match ProjectFile::find() {
        Ok(file) => file.iter().flat_map(requirements).collect(),
        Err(error) => vec![Err(error.to_string())],
    };
    for requirement in all {
        match requirement {
            Ok(Requirement { package, source, constraint }) => {
                asked.push(Wanted {
                    address: project.qualify(&source).await?,
                    constraint,
                    package: Some(package),
                });
            }
            Err(fault) if is_strict => bail!(fault),
            Err(fault) => note(format_args!("warning: {fault}")),
        }
    }
    asked.sort_by_key(|it| locks.get(&it.address).is_some_and(|locked| locked.meets(&it.constraint)));
    Ok(asked)
}

const NOTHING: &str = "no .terraform.lock.hcl here lists a provider\nName one, such as hashicorp/random, or run this in a project.";

/// Download providers into the cache, pin them in the project's lock file, and set up its plugins
#[derive(Debug, clap::Args)]
pub struct Install {
    #[command(flatten)]
    selection: Selection,
    /// Take the newest version that meets the constraint, not the locked or cached one
    #[arg(long)]
    upgrade: bool,
    /// Fail if the lock file would change, as with `TFBRIDGE_LOCKED=true`
    #[arg(long, conflicts_with = "upgrade")]
    locked: bool,
    /// Also pin the build for this platform, such as darwin_arm64 (repeatable)
    #[arg(long = "platform", value_name = "OS_ARCH", value_delimiter = ',')]
    #[expect(clippy::doc_markdown, reason = "this is help text")]
    platforms: Vec<Platform>,
}

impl Install {
    pub async fn run(self) -> anyhow::Result<()> {
        let report = terminal_report();
        let mut project = ProjectInstaller::open(report.clone())?;
        project.is_locked |= self.locked;
        let file = ProjectFile::find().ok().flatten().filter(|_| self.selection.source.is_none());
        let has_plugins = file.as_ref().map(set_up_plugins).transpose()? == Some(true);
        let providers = self.selection.providers(&project, project.is_locked || self.upgrade).await?;
        // A project's providers may all be local binaries.
        ensure!(has_plugins || !providers.is_empty(), NOTHING);
        let before = project.locks()?;
        for Wanted { address, mut constraint, package } in providers {
            let lock = package.is_none_or(|package| {
                may_lock(&package, &address.to_string(), Some(&constraint.to_string()), &report)
            });
            if self.upgrade
                && constraint.is_empty()
                && let Some(locked) = project.locks()?.get(&address)
            {
                constraint = locked.constraint.clone();
            }
            let request =
                Request { constraint, lock, upgrade: self.upgrade, platforms: self.platforms.clone() };
            let locked = project.resolve(&address, &request).await?;
            out(format_args!("{address} {}", locked.version))?;
        }
        let after = project.locks()?;
        let has_moved = before
            .entries()
            .any(|(address, old)| after.get(address).is_some_and(|new| new.version != old.version));
        if has_moved && file.is_some_and(|file| file.packages().next().is_some()) {
            note("Next: `pulumi install`, which generates the SDKs again.");
        }
        Ok(())
    }
}

/// Whether the project has any.
fn set_up_plugins(project: &ProjectFile) -> anyhow::Result<bool> {
    let adopted = install_plugins(project)?;
    for name in &adopted {
        note(format_args!("Installed the plugin for {name}"));
    }
    // The providers are worth installing all the same.
    match install_base_plugins(project) {
        Ok(versions) => {
            for version in versions {
                note(format_args!("Installed this program as the plugin tfbridge {version}"));
            }
        }
        Err(error) => note(format_args!("warning: {error:#}")),
    }
    Ok(!adopted.is_empty() || project.packages().next().is_some() || !project.declarations()?.is_empty())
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
        let providers = self.selection.providers(&project, false).await?;
        ensure!(!providers.is_empty(), NOTHING);
        for Wanted { address, constraint, .. } in providers {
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
