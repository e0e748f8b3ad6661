//! Serving a statically bridged package's SDK and stacks with a plain provider. docs/adopting.md describes it.
//!
//! The package is derived and previewed in a temporary folder. The project changes only after that, its
//! `Pulumi.yaml` last.

mod artefacts;
mod derive;
mod findings;
mod folder;
mod gate;
mod mapping;
mod official;
mod package;
mod supplement;

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};

pub use self::findings::Findings;
pub use self::folder::install_plugins;
use self::folder::{Folder, replace_file, usual_path};
pub use self::gate::Verdict;
use self::gate::{Stack, required_version, stack_names};
pub use self::package::Sources;
use self::package::{Derived, without_steps_back};
use crate::shim::encoding::decode_text;
use crate::shim::redact::Redactor;
use crate::tfbridge::mapping::Package;
use crate::tfbridge::package::CompiledPackage;
use crate::tfbridge::package::source::{Report, Source};
use crate::tfbridge::pulumi::project_file::ProjectFile;
use crate::tfbridge::pulumi::project_plugins::{add_provider, remove_provider};

/// One package in one project.
pub struct Adoption<'a> {
    project: ProjectFile,
    folder: Folder<'a>,
    is_switched: bool,
}

/// A package that is ready to be previewed.
pub struct Candidate {
    /// `None` for one that was adopted before, and has nothing to be derived from now.
    derived: Option<Derived>,
    adopted: Option<Package>,
    staged: tempfile::TempDir,
    stacks: Vec<Stack>,
    /// Whether Pulumi could say which stacks there are.
    pub knows_stacks: bool,
}

impl<'a> Adoption<'a> {
    pub fn open(package: &'a str) -> anyhow::Result<Self> {
        let is_name = package.starts_with(|first: char| first.is_ascii_lowercase())
            && package.chars().all(|letter| matches!(letter, 'a'..='z' | '0'..='9' | '-' | '_'));
        ensure!(is_name, "{package:?} is no package's name; write it as its tokens start, such as aws");
        let project = ProjectFile::find()?
            .context("there is no Pulumi.yaml here or above; run this in a Pulumi project")?;
        let listed =
            project.provider_plugins().find(|(name, _)| *name == package).map(|(_, path)| path.to_owned());
        let path =
            project.folder.join(listed.clone().unwrap_or_else(|| usual_path(package))).components().collect();
        let folder = Folder { package, path };
        if let Some(path) = listed.as_ref().filter(|path| **path != usual_path(package) && !folder.is_ours())
        {
            bail!(
                "{} takes the plugin {package} from {path}, which `tfbridge adopt` did not make\n\
                 To adopt it, take that entry out of plugins.providers and put its folder on PATH for this command.",
                project.file.display()
            );
        }
        Ok(Self { project, folder, is_switched: listed.is_some() })
    }

    /// With no `stacks`, all of the project's.
    pub async fn prepare(&self, sources: &Sources, stacks: Vec<String>) -> anyhow::Result<Candidate> {
        let name = self.folder.package;
        self.switched_text()?;
        let names = if stacks.is_empty() { stack_names(&self.project)? } else { Some(stacks) };
        let opened =
            names.iter().flatten().filter_map(|stack| Stack::open(&self.project, stack.clone()).transpose());
        let stacks = opened.collect::<anyhow::Result<Vec<_>>>()?;
        let in_use = required_version(&self.project, name)
            .or_else(|| stacks.iter().filter_map(|stack| stack.version_of(name)).max());
        // One that cannot be read is about to be replaced.
        let earlier = CompiledPackage::read(&self.folder.path, name).ok().flatten();
        let derived = sources.derive(&self.folder.path, in_use.as_ref(), earlier.as_ref()).await?;

        let (staged, mut adopted) = (tempfile::tempdir()?, None);
        let own_supplement = supplement::own_text(&self.folder.path)?;
        let is_as_adopted = |earlier: &CompiledPackage| {
            let is_asked_otherwise = sources.provider.is_some() || sources.schema.is_some();
            self.is_switched
                && !is_asked_otherwise
                && earlier.is_compiled_from(own_supplement.as_deref())
                && in_use.as_ref().is_none_or(|version| version.to_string() == earlier.manifest.version)
        };
        match (&derived, earlier.filter(is_as_adopted)) {
            (Some(derived), _) if !stacks.is_empty() => {
                let folder = Folder { package: name, path: staged.path().to_owned() };
                folder.write(
                    &derived.text(&seen_from(None, &derived.source)?)?,
                    derived.gzipped_schema.as_deref(),
                )?;
            }
            (Some(_), _) => {}
            (None, Some(earlier)) => {
                let loaded = earlier.load(sources.report.clone(), &Redactor::default()).await?;
                loaded.mux.shut_down().await;
                adopted = Some(loaded.package);
            }
            (None, None) => bail!(
                "the plugin {name} is not installed, so there is no mapping to derive from\n\
                 Run `pulumi plugin install resource {name} {}`, or give --mapping FILE.",
                in_use.map_or("VERSION".to_owned(), |version| version.to_string())
            ),
        }
        if self.is_switched && self.folder.path.is_dir() && !self.folder.has_plugin() {
            self.folder.install_plugin()?;
        }
        Ok(Candidate { derived, adopted, staged, stacks, knows_stacks: names.is_some() })
    }

    /// Previews each stack that has resources, one for each call of `next`.
    pub fn verdicts<'c>(
        &'c self,
        candidate: &'c Candidate,
    ) -> impl Iterator<Item = anyhow::Result<(&'c str, Verdict)>> {
        let judge = |stack: &'c Stack| {
            Some(
                stack
                    .judge(&self.project, candidate.package()?, candidate.staged.path())
                    .map(|verdict| (&*stack.name, verdict)),
            )
        };
        candidate.stacks.iter().filter_map(judge)
    }

    /// Gives the folder to commit.
    pub async fn switch(&self, candidate: Candidate, report: Report) -> anyhow::Result<&Path> {
        if let Some(derived) = candidate.derived {
            let source = match &derived.source {
                // The lock file holds the hashes, where `tfbridge install --platform` can add to them.
                Source::Remote { url, version, .. } => {
                    Source::resolve(url, Some(version), true, report).await?;
                    Source::Remote { url: url.clone(), version: version.clone(), hashes: Vec::new() }
                }
                local @ Source::Local { .. } => {
                    seen_from(Some((&self.project.folder, &self.folder.path)), local)?
                }
            };
            self.folder.write(&derived.text(&source)?, derived.gzipped_schema.as_deref())?;
        } else {
            self.folder.install_plugin()?;
        }
        if let Some(text) = self.switched_text()? {
            replace_file(&self.project.file, text.as_bytes())?;
        }
        Ok(self.folder.path.strip_prefix(&self.project.folder).unwrap_or(&self.folder.path))
    }

    pub fn undo(&self) -> anyhow::Result<()> {
        let (name, file) = (self.folder.package, self.project.file.display());
        ensure!(self.is_switched, "{name} is not adopted: {file} has no such entry under plugins.providers");
        let text = remove_provider(&self.project_text()?, name)
            .with_context(|| format!("{file} cannot be edited without loss; take {name} out of its plugins.providers, and delete {}", self.folder.path.display()))?;
        replace_file(&self.project.file, text.as_bytes())?;
        Ok(self.folder.remove()?)
    }

    /// `None` if the project file has the entry already.
    fn switched_text(&self) -> anyhow::Result<Option<String>> {
        let (name, path) = (self.folder.package, usual_path(self.folder.package));
        let refusal = || {
            format!(
                "{} cannot be edited without loss; add `{{name: {name}, path: {path}}}` to its plugins.providers, and run this again",
                self.project.file.display()
            )
        };
        (!self.is_switched)
            .then(|| add_provider(&self.project_text()?, name, &path).with_context(refusal))
            .transpose()
    }

    /// UTF-8 keeps its byte order mark, so that `undo` gives the same bytes back.
    fn project_text(&self) -> anyhow::Result<String> {
        Ok(String::from_utf8(fs_err::read(&self.project.file)?)
            .unwrap_or_else(|other| decode_text(other.as_bytes()).0.into_owned()))
    }
}

impl Candidate {
    pub fn package(&self) -> Option<&Package> {
        self.derived.as_ref().map(|derived| &derived.package).or(self.adopted.as_ref())
    }

    /// The provider, and where it falls short. `None` if nothing was derived.
    pub fn derivation(&self) -> Option<(&Source, &Findings)> {
        self.derived.as_ref().map(|derived| (&derived.source, &derived.findings))
    }
}

/// A binary in the project is named from the package's folder, so that every checkout finds it.
fn seen_from(project_and_folder: Option<(&Path, &Path)>, source: &Source) -> anyhow::Result<Source> {
    let Source::Local { path } = source else { return Ok(source.clone()) };
    let absolute: PathBuf =
        if path.starts_with('~') { path.into() } else { without_steps_back(&std::path::absolute(path)?) };
    let is_movable = |(project, _): &(&Path, &Path)| absolute.starts_with(project);
    let relative =
        project_and_folder.filter(is_movable).and_then(|(_, folder)| pathdiff::diff_paths(&absolute, folder));
    let path = relative.map_or(absolute, |relative| Path::new(".").join(relative));
    Ok(Source::Local { path: path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/") })
}
