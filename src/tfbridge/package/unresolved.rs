//! A manifest that was just read: its providers are still constraints, and paths from its own folder.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::manifest::{MAX_SIZE, ManifestFile, ManifestIssue, ProviderEntry};
use super::source::{Report, Source};
use super::{LoadError, validate};
use crate::shim::encoding::{decode_text, read_past};
use crate::shim::install::{Address, parse_version};
use crate::tfbridge::mapping::names::closest;

const MAX_README_SIZE: usize = 1 << 20;

/// Decides whether the project's lock file records a choice, from the package's name, the source and the constraint.
pub type MayLock = fn(&str, &str, Option<&str>, &Report) -> bool;

pub struct UnresolvedManifest {
    pub document: Arc<ManifestFile>,
    folder: PathBuf,
}

impl UnresolvedManifest {
    pub fn read(file: &Path) -> Result<Self, LoadError> {
        let bytes = read_past(file, MAX_SIZE).map_err(|error| {
            LoadError::Usage(format!("{error}; `tfbridge init SOURCE` writes a manifest"))
        })?;
        // A path inside the project must work in every checkout of it.
        let here = std::env::current_dir().unwrap_or_default();
        let folder = file.strip_prefix(here).unwrap_or(file).parent().unwrap_or(Path::new(""));
        let mut document = checked(&file.to_string_lossy(), &bytes)?;
        match document.manifest.about.readme.as_ref().map(|path| read_readme(folder, path)).transpose() {
            Ok(readme) => document.readme = readme,
            Err(message) => document.report_issues(&[ManifestIssue::new(&["about", "readme"], message)])?,
        }
        Ok(Self { document: Arc::new(document), folder: folder.to_owned() })
    }

    /// A manifest that is no file, and so has no readme beside it.
    pub fn parse(file: &str, bytes: &[u8], folder: &Path) -> Result<Self, LoadError> {
        Ok(Self { document: Arc::new(checked(file, bytes)?), folder: folder.to_owned() })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Chooses and installs each provider.
    pub async fn resolve(&self, lock: Option<MayLock>, report: &Report) -> Result<Vec<Source>, LoadError> {
        let (mut sources, mut issues) = (Vec::new(), Vec::new());
        for (position, entry) in self.document.manifest.providers.iter().enumerate() {
            let pinned = exact(entry).filter(|_| !entry.hashes.is_empty());
            let resolved = if let Some(source) = pinned {
                Ok(source)
            } else {
                let (source, constraint) = (place(&self.folder, entry), entry.version.as_deref());
                let lock =
                    lock.is_some_and(|may| may(&self.document.manifest.name, &source, constraint, report));
                Source::resolve(&source, constraint, lock, report.clone()).await
            };
            match resolved {
                Ok(Source::Remote { url, version, .. }) if !entry.hashes.is_empty() => {
                    sources.push(Source::Remote { url, version, hashes: entry.hashes.clone() });
                }
                Ok(source) => sources.push(source),
                Err(error) => {
                    issues.push(ManifestIssue::new(
                        &["provider", &position.to_string(), "source"],
                        error.to_string(),
                    ));
                }
            }
        }
        self.document.report_issues(&issues)?;
        Ok(sources)
    }

    /// The folder of the provider's pages, from the working directory.
    pub fn docs(&self) -> Option<PathBuf> {
        self.document.manifest.docs.as_ref().map(|folder| self.folder.join(folder.replace('\\', "/")))
    }

    /// The manifest with these sources in place of those that it was written with, and without its pages.
    pub fn pinned(&self, sources: &[Source]) -> toml::Table {
        let mut table = self.document.table.clone();
        table.retain(|key, _| !["docs", "examples"].contains(&key));
        let entries = table.get_mut("provider").and_then(toml::Value::as_array_mut).into_iter().flatten();
        for (entry, source) in entries.filter_map(toml::Value::as_table_mut).zip(sources) {
            entry.retain(|key, _| key == "name");
            entry.extend(provider_keys(source));
        }
        table
    }
}

fn checked(file: &str, bytes: &[u8]) -> Result<ManifestFile, LoadError> {
    let document = ManifestFile::parse(file, bytes, |typed, known| closest(typed, known))?;
    document.report_issues(&validate::syntax(&document.manifest))?;
    Ok(document)
}

fn read_readme(folder: &Path, path: &str) -> Result<String, String> {
    let file = folder.join(path.replace('\\', "/"));
    let bytes = read_past(&file, MAX_README_SIZE)
        .map_err(|error| format!("{error}; give a Markdown file's path from the manifest's folder"))?;
    match decode_text(&bytes) {
        _ if bytes.len() > MAX_README_SIZE => {
            Err(format!("{} is past the limit of {} MiB; shorten it", file.display(), MAX_README_SIZE >> 20))
        }
        (_, true) => Err(format!("{} is not UTF-8; save it as UTF-8", file.display())),
        (text, false) => Ok(text.replace("\r\n", "\n")),
    }
}

/// The source of an entry of the manifest in `folder`, as it would be typed in the working directory.
pub(super) fn place(folder: &Path, entry: &ProviderEntry) -> String {
    let relative = entry.source.replace('\\', "/");
    let file = folder.join(&relative);
    let is_relative =
        relative.starts_with('.') || (relative.contains("terraform-provider-") && file.is_file());
    if !is_relative || Path::new(&relative).is_absolute() {
        return entry.source.clone();
    }
    let path: PathBuf = file.components().filter(|part| *part != Component::CurDir).collect();
    let text = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    if path.is_absolute() || text.starts_with("../") { text } else { format!("./{text}") }
}

/// How a `[[provider]]` table says exactly this source.
pub fn provider_keys(source: &Source) -> toml::Table {
    let keys: Vec<(&str, toml::Value)> = match source.clone() {
        Source::Local { path } => vec![("source", path.into())],
        Source::Remote { url, version, hashes } => {
            let hashes = (!hashes.is_empty()).then(|| ("hashes", hashes.into()));
            [("source", url.into()), ("version", version.into())].into_iter().chain(hashes).collect()
        }
    };
    keys.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

/// The source of an entry in a stored manifest, where only a path has no version.
pub(super) fn stored_source(entry: &ProviderEntry) -> Source {
    match entry.version.clone() {
        Some(version) => Source::Remote { url: entry.source.clone(), version, hashes: entry.hashes.clone() },
        None => Source::Local { path: entry.source.clone() },
    }
}

/// The source, if the entry leaves nothing to choose.
fn exact(entry: &ProviderEntry) -> Option<Source> {
    let version = entry.version.as_deref()?;
    let is_exact = parse_version(version).is_some_and(|parsed| parsed.to_string() == version);
    let is_whole = entry.source.parse::<Address>().is_ok_and(|address| address.to_string() == entry.source);
    (is_exact && is_whole).then(|| stored_source(entry))
}
