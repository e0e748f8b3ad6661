//! A provider as one platform's archive has it: bundled, or pinned for that platform.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};

use super::archive::{Content, Entries, file_name, files_in, licences_in};
use super::executable::{Format, program_name};
use crate::shim::install::{Constraint, Platform, ProviderBuild, is_executable, parse_version};
use crate::tfbridge::package::source::{Located, ProjectInstaller, Report, Request, Source};

/// One of the manifest's providers.
pub struct Provider {
    pub source: Source,
    pub position: usize,
    /// Hashes that the author gave are not added to.
    pub has_own_hashes: bool,
    /// Builds of a local provider, beside the one that the manifest names.
    pub builds: Vec<(PathBuf, Format)>,
}

/// Gives each binary at or below the paths to the local provider of its name.
pub fn assign_builds(providers: &mut [Provider], paths: &[PathBuf]) -> anyhow::Result<()> {
    for path in paths {
        let mut found = false;
        for entry in walkdir::WalkDir::new(path).sort_by_file_name() {
            let file = entry?.into_path();
            let name = Source::Local { path: file_name(&file) }.name();
            let is_its =
                |it: &&mut Provider| matches!(it.source, Source::Local { .. }) && it.source.name() == name;
            let mut owners = providers.iter_mut().filter(is_its);
            let Some(owner) = owners.next().filter(|_| file.is_file()) else { continue };
            ensure!(
                owners.next().is_none(),
                "several providers are called {name}, so {} could be any of them; rename their binaries",
                file.display()
            );
            // A build tool leaves zip files and checksums of the same name.
            if let format @ Format::Native(_) = Format::of_file(&file)? {
                let real = fs_err::canonicalize(&file)?;
                if !owner
                    .builds
                    .iter()
                    .any(|(known, _)| fs_err::canonicalize(known).is_ok_and(|it| it == real))
                {
                    owner.builds.push((file, format));
                }
                found = true;
            }
        }
        ensure!(
            found,
            "--provider-binary {} has no program with the name of a provider that the manifest gives by its path",
            path.display()
        );
    }
    Ok(())
}

impl Provider {
    /// The source for the archive's manifest. What it leads to is added to `entries`.
    pub async fn pack(
        &self,
        platform: &Platform,
        bundle: bool,
        entries: &mut Entries,
        report: &Report,
    ) -> anyhow::Result<Source> {
        if let Source::Remote { url, .. } = &self.source {
            let (project, build) = self.build(platform, report).await?;
            ensure!(
                !project.has_stand_in(&build.address)?,
                "dev_overrides or TF_REATTACH_PROVIDERS puts another program in the place of {url}, which the \
                 package's users would not have; take that setting away, or give the provider by its path"
            );
        }
        let (binary, beside) = match &self.source {
            Source::Local { .. } => {
                let own = self.locate(report).await?;
                let beside = licences_in(own.parent().unwrap_or(Path::new("")))?;
                (
                    self.build_for(platform, own)?,
                    beside.into_iter().map(|it| (it.clone(), Content::File(it))).collect(),
                )
            }
            Source::Remote { .. } if !bundle => return self.pinned(platform, report).await,
            Source::Remote { .. } => {
                let binary = self.install(platform, report).await?;
                // A release comes with its licence, and perhaps with helpers.
                let beside = files_in(binary.parent().unwrap_or(Path::new("")))?.into_iter();
                let content = |file: PathBuf| {
                    if is_executable(&file) { Content::Program(file) } else { Content::File(file) }
                };
                let beside = beside.filter(|it| *it != binary).map(|it| (it.clone(), content(it)));
                let beside: Vec<_> = beside.collect();
                (binary, beside)
            }
        };
        let (format, source) = (Format::of_file(&binary)?, &self.source);
        ensure!(
            format.runs_on(platform),
            "the provider {} cannot be packed for {platform}: {} is {format}{}",
            source.name(),
            binary.display(),
            if matches!(source, Source::Local { .. }) {
                "; give its build with --provider-binary"
            } else {
                ""
            }
        );
        // Laid out as in a mirror, so that its path still tells its address.
        let folder =
            format!("providers/{}/{}/{}/{platform}", self.position, source.address(), source.version());
        entries.extend(
            beside.into_iter().map(|(file, content)| (format!("{folder}/{}", file_name(&file)), content)),
        );
        let path = format!("{folder}/{}", program_name(&file_name(&binary), platform));
        entries.push((path.clone(), Content::Program(binary)));
        Ok(Source::Local { path: format!("./{path}") })
    }

    fn build_for(&self, platform: &Platform, own: PathBuf) -> anyhow::Result<PathBuf> {
        // The schema is that of this one.
        if matches!(Format::of_file(&own)?, Format::Native(platforms) if platforms.contains(platform)) {
            return Ok(own);
        }
        let mut fitting =
            self.builds.iter().filter(|(_, format)| format.runs_on(platform)).map(|(file, _)| file);
        match (fitting.next(), fitting.next()) {
            (Some(first), Some(second)) => {
                bail!("both {} and {} are for {platform}; leave one out", first.display(), second.display())
            }
            (only, _) => Ok(only.cloned().unwrap_or(own)),
        }
    }

    async fn locate(&self, report: &Report) -> anyhow::Result<PathBuf> {
        match self.source.locate(report.clone()).await? {
            Located::Binary(binary) | Located::Installed(binary, _) => Ok(binary),
            Located::Reattach { .. } => bail!(
                "the provider {} is reattached, so there is no binary to pack; unset TF_REATTACH_PROVIDERS",
                self.source.name()
            ),
        }
    }

    async fn install(&self, platform: &Platform, report: &Report) -> anyhow::Result<PathBuf> {
        match self.pinned(platform, report).await? {
            Source::Remote { hashes, .. } if *platform != Platform::current() => {
                let (project, build) = self.build(platform, report).await?;
                Ok(project.install(&build, &hashes.iter().collect()).await?)
            }
            _ => self.locate(report).await,
        }
    }

    /// The source with hashes that also vouch for the platform's build.
    async fn pinned(&self, platform: &Platform, report: &Report) -> anyhow::Result<Source> {
        if *platform == Platform::current() {
            return Ok(self.source.clone());
        }
        let (project, build) = self.build(platform, report).await?;
        if let (true, Source::Remote { hashes, .. }) = (self.has_own_hashes, &self.source) {
            project.install(&build, &hashes.iter().collect()).await.with_context(|| {
                format!("the plugin for {platform} could not install its provider; add that build's hash to the manifest's `hashes`, or take them out")
            })?;
            return Ok(self.source.clone());
        }
        let ProviderBuild { address, version, platform } = build;
        let request = Request {
            constraint: Constraint::exactly(version),
            platforms: vec![platform],
            ..Request::default()
        };
        Ok(Source::pinned(&address, &project.resolve(&address, &request).await?))
    }

    async fn build(
        &self,
        platform: &Platform,
        report: &Report,
    ) -> anyhow::Result<(ProjectInstaller, ProviderBuild)> {
        let project = ProjectInstaller::open(report.clone())?;
        let address = project.qualify(&self.source.address()).await?;
        let version = parse_version(self.source.version()).context("the provider has no version")?;
        Ok((project, ProviderBuild { address, version, platform: platform.clone() }))
    }
}
