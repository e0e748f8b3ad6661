//! `Pulumi.yaml`, and the packages that it lists.

use std::io;
use std::path::{Path, PathBuf};

use crate::shim::encoding::decode_text;
use serde_json::Value as Json;

pub const NAMES: [&str; 3] = ["Pulumi.yaml", "Pulumi.yml", "Pulumi.json"];

pub struct ProjectFile {
    pub folder: PathBuf,
    pub file: PathBuf,
    pub settings: Json,
}

/// An entry under `packages`.
pub struct Listed<'a> {
    pub name: &'a str,
    /// The plugin's name, or an address or path that ends in it.
    pub source: &'a str,
    pub plugin_version: Option<&'a str>,
    pub download_url: Option<&'a str>,
    pub parameters: Vec<String>,
}

impl ProjectFile {
    /// The one in the working directory or above it, if any.
    pub fn find() -> io::Result<Option<Self>> {
        for folder in std::env::current_dir()?.ancestors() {
            if let Some(file) = NAMES.iter().map(|name| folder.join(name)).find(|file| file.is_file()) {
                return Ok(Some(Self { folder: folder.to_owned(), settings: read_yaml(&file)?, file }));
            }
        }
        Ok(None)
    }

    /// The same, unless it is in the working directory itself or cannot be read.
    pub fn find_above() -> Option<Self> {
        let is_root = NAMES.iter().any(|name| Path::new(name).is_file());
        (!is_root).then(|| Self::find().ok())??
    }

    /// The program's language, such as `yaml`.
    pub fn runtime(&self) -> Option<&str> {
        let runtime = &self.settings["runtime"];
        runtime.as_str().or(runtime["name"].as_str())
    }

    /// The name and the folder, as it is written, of each entry under `plugins.providers`.
    pub fn provider_plugins(&self) -> impl Iterator<Item = (&str, &str)> {
        let entries = self.settings["plugins"]["providers"].as_array().into_iter().flatten();
        entries
            .filter_map(|entry| Some((entry["name"].as_str()?, entry["path"].as_str().unwrap_or_default())))
    }

    pub fn packages(&self) -> impl Iterator<Item = Listed<'_>> {
        self.settings["packages"].as_object().into_iter().flatten().map(|(name, entry)| {
            let source = entry["source"].as_str().unwrap_or_default();
            let (source, suffix) = source.rsplit_once('@').map_or((source, None), |(at, it)| (at, Some(it)));
            let word = |word: &Json| word.as_str().map_or_else(|| word.to_string(), str::to_owned);
            Listed {
                name,
                source,
                plugin_version: entry["version"].as_str().or(suffix),
                download_url: entry["pluginDownloadURL"].as_str(),
                parameters: entry["parameters"].as_array().into_iter().flatten().map(word).collect(),
            }
        })
    }

    /// The SDKs of a YAML program, which `pulumi package add` writes as `sdks/NAME/*.yaml`.
    pub fn declarations(&self) -> io::Result<Vec<Json>> {
        let children = |folder: &Path| -> Vec<PathBuf> {
            let mut paths: Vec<_> =
                fs_err::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()).collect();
            paths.sort();
            paths
        };
        let files = children(&self.folder.join("sdks")).into_iter().flat_map(|folder| children(&folder));
        files
            .filter(|file| file.extension().is_some_and(|it| it == "yaml"))
            .map(|it| read_yaml(&it))
            .collect()
    }
}

pub fn read_yaml(file: &Path) -> io::Result<Json> {
    let bytes = fs_err::read(file)?;
    let parse = || -> anyhow::Result<Json> {
        let mut yaml: serde_norway::Value = serde_norway::from_str(&decode_text(&bytes).0)?;
        yaml.apply_merge()?;
        Ok(serde_json::to_value(yaml)?)
    };
    parse().map_err(|error| io::Error::other(format!("{} is not valid YAML: {error}", file.display())))
}
