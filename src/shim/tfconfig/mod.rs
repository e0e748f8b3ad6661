//! A Terraform configuration's folder, as it is written: its modules, their blocks and what each sets.
//!
//! Nothing is evaluated, so a block stands for all its instances. Errors name a file and never quote it.

mod body;
mod module;
mod outline;
mod quoting;
mod rules;
mod trace;

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use body::Body;
pub use module::{Module, Resource};
pub use outline::{Outline, Setting};
pub use quoting::{escape, quoted, quoted_piece};
pub use rules::{Ignored, Lifecycle};
pub use trace::Sources;

use super::encoding::decode_text;
use super::value::json;

/// Where `terraform init` says which folder has each module.
const INSTALLED: &str = ".terraform/modules/modules.json";

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("{} has no .tf or .tf.json file; name the folder that `terraform` runs in", .0.display())]
    Empty(PathBuf),
    #[error("{}: {reason}; see whether `terraform validate` accepts it", file.display())]
    Invalid { file: PathBuf, reason: String },
    #[error("{call} is not installed; run `terraform init` in {}", root.display())]
    NotInstalled { call: String, root: PathBuf },
    #[error("{0} leads back to a module that calls it; correct its source")]
    Circular(String),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Whose files are read. OpenTofu also has `.tofu` files, each of which hides the `.tf` file of its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Terraform,
    OpenTofu,
}

pub struct Configuration {
    /// By address without keys, such as `module.net.module.zone`. The root's is empty.
    pub modules: BTreeMap<String, Arc<Module>>,
    /// The folder of each of those.
    pub folders: BTreeMap<String, PathBuf>,
}

impl Configuration {
    pub fn read(root: &Path, dialect: Dialect) -> Result<Self, ConfigError> {
        if files(root, dialect)?.is_empty() {
            return Err(ConfigError::Empty(root.into()));
        }
        let (installed, mut parsed) = (installed(root)?, HashMap::<PathBuf, Arc<Module>>::new());
        let mut read = Self { modules: BTreeMap::new(), folders: BTreeMap::new() };
        // The names of the calls that lead to a module, and the folders on the way.
        let mut pending = vec![(Vec::<String>::new(), vec![fs_err::canonicalize(root)?])];
        while let Some((calls, way)) = pending.pop() {
            let folder = &way[calls.len()];
            if !parsed.contains_key(folder) {
                parsed.insert(folder.clone(), Arc::new(read_module(folder, dialect)?));
            }
            let module = &parsed[folder];
            for (name, call) in &module.calls {
                let calls = [calls.as_slice(), std::slice::from_ref(name)].concat();
                let is_local =
                    |source: &&str| ["./", "../", ".\\", "..\\"].iter().any(|it| source.starts_with(it));
                let inner = match (call.text("source").filter(is_local), installed.get(&calls.join("."))) {
                    (Some(source), _) => folder.join(source.replace('\\', "/")),
                    (None, Some(inner)) if inner.is_dir() => inner.clone(),
                    (None, _) => {
                        return Err(ConfigError::NotInstalled { call: address(&calls), root: root.into() });
                    }
                };
                let inner = fs_err::canonicalize(inner)?;
                if way.contains(&inner) {
                    return Err(ConfigError::Circular(address(&calls)));
                }
                pending.push((calls, [way.as_slice(), &[inner]].concat()));
            }
            read.modules.insert(address(&calls), module.clone());
            read.folders.insert(address(&calls), folder.clone());
        }
        Ok(read)
    }

    /// By its address without keys, such as `module.net.aws_vpc.main` or `data.aws_region.here`.
    pub fn resource(&self, block: &str) -> Option<&Resource> {
        self.locate(block).map(|(_, resource)| resource)
    }

    /// With the address of its module.
    fn locate<'a>(&self, block: &'a str) -> Option<(&'a str, &Resource)> {
        let mut local = block;
        while let Some((_, rest)) = local.strip_prefix("module.").and_then(|call| call.split_once('.')) {
            local = rest;
        }
        let module = block[..block.len() - local.len()].trim_end_matches('.');
        Some((module, self.modules.get(module)?.resources.get(local)?))
    }

    /// All resource and data blocks, with the addresses that [`Configuration::resource`] takes.
    pub fn resources(&self) -> impl Iterator<Item = (String, &Resource)> {
        self.modules.iter().flat_map(|(at, module)| {
            let dot = if at.is_empty() { "" } else { "." };
            module.resources.iter().map(move |(local, resource)| (format!("{at}{dot}{local}"), resource))
        })
    }
}

fn address(calls: &[String]) -> String {
    calls.iter().map(|name| format!("module.{name}")).collect::<Vec<_>>().join(".")
}

/// The folder of each module that `terraform init` has fetched, by the names of its calls joined with dots.
fn installed(root: &Path) -> Result<HashMap<String, PathBuf>, ConfigError> {
    let manifest = match fs_err::read(root.join(INSTALLED)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(HashMap::new()),
        // A damaged one installs nothing, and `terraform init` is the cure for both.
        bytes => json::parse(decode_text(&bytes?).0.as_bytes()).unwrap_or_default(),
    };
    let entries = manifest["Modules"].as_array().into_iter().flatten();
    Ok(entries.filter_map(|it| Some((it["Key"].as_str()?.into(), root.join(it["Dir"].as_str()?)))).collect())
}

/// A module's files in the order in which they count, each with whether it is an override file.
fn files(folder: &Path, dialect: Dialect) -> io::Result<Vec<(bool, PathBuf)>> {
    let mut found = Vec::new();
    for entry in fs_err::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let (native, json) = name.strip_suffix(".json").map_or((&*name, ""), |native| (native, ".json"));
        let Some((stem, extension)) = native.rsplit_once('.') else { continue };
        let counts = match (extension, dialect) {
            ("tf", Dialect::Terraform) | ("tofu", Dialect::OpenTofu) => true,
            ("tf", Dialect::OpenTofu) => !folder.join(format!("{stem}.tofu{json}")).is_file(),
            _ => false,
        };
        if counts && !name.starts_with('.') && !path.is_dir() {
            found.push((stem == "override" || stem.ends_with("_override"), path));
        }
    }
    found.sort();
    Ok(found)
}

fn read_module(folder: &Path, dialect: Dialect) -> Result<Module, ConfigError> {
    let mut module = Module::default();
    for (is_override, file) in files(folder, dialect)? {
        let (bytes, is_json) = (fs_err::read(&file)?, file.extension().is_some_and(|it| it == "json"));
        parse(&decode_text(&bytes).0, is_json)
            .and_then(|bodies| bodies.iter().try_for_each(|body| module.add(body, is_override)))
            .map_err(|reason| ConfigError::Invalid { file, reason })?;
    }
    Ok(module)
}

fn parse(text: &str, is_json: bool) -> Result<Vec<Body>, String> {
    if is_json {
        let document = json::parse(text.as_bytes()).map_err(|error| error.to_string())?;
        return Body::from_json(&document).ok_or_else(|| "it is no JSON object".into());
    }
    let body = hcl::edit::parser::parse_body(&text.replace("\r\n", "\n"))
        .map_err(|error| format!("line {}: {}", error.location().line(), error.message()))?;
    Ok(vec![Body::from_native(body.into())])
}

#[cfg(test)]
mod tests;
