//! From a package's parameter to its providers and its mapping.

mod parameter;

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

pub use parameter::{Arguments, Options, Parameter};

use super::manifest::Overrides;
use super::mapping::{Filter, FilterError, Naming, Package, names};
use super::schemagen::{self, Parameterization};
use super::source::{Located, Report, Source, SourceError};
use crate::shim::diagnostics::Diagnostics;
use crate::shim::mask::mask;
use crate::shim::mux::{Mux, MuxError, Picks};
use crate::shim::plugin::handshake::Address;
use crate::shim::plugin::protocol::Protocol;
use crate::shim::plugin::{Launch, Plugin, SchemaCache, Target};
use crate::shim::provider::Provider;
use crate::shim::schema::Kind;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A package that is ready to serve. Its providers run only if their schemas were not cached.
pub struct Loaded {
    pub parameter: Parameter,
    pub package: Package,
    pub mux: Mux,
    /// The registry address of each of the mux's servers.
    pub addresses: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("{0}")]
    Usage(String),
    #[error("the package's stored parameter cannot be read ({0}); run `pulumi package add` again")]
    Parameter(serde_json::Error),
    #[error(transparent)]
    Filter(#[from] FilterError),
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error("{0}")]
    Provider(String),
    #[error(transparent)]
    Mux(#[from] MuxError),
}

impl Loaded {
    pub async fn load(parameter: Parameter, report: Report) -> Result<Self, LoadError> {
        let (source, filter) = (&parameter.source, Filter::new(&parameter.includes, &parameter.excludes)?);
        let provider = source.name();
        let name = parameter.provider_name.as_deref().unwrap_or(&provider);
        if name.is_empty()
            || !name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
        {
            let advice = "use letters, digits and hyphens, and give it with --provider-name";
            return Err(LoadError::Usage(format!(
                "{name:?} cannot be the name of a Pulumi package: {advice}"
            )));
        }
        let mux = Mux::new(vec![open(source, report).await?], Picks::new())?;
        let naming = Naming { name, version: source.version(), provider: &provider, filter: &filter };
        let package = Package::new(&naming, mux.schema().clone(), Overrides::default());
        Ok(Self { addresses: vec![source.address()], parameter, package, mux })
    }

    /// The Pulumi schema, for an SDK that will ask the engine for the base plugin of this name.
    pub fn write_schema(&self, plugin: &str, out: &mut dyn io::Write) -> io::Result<()> {
        let parameter = self.parameter.to_bytes();
        let options = schemagen::Options {
            parameterization: Some(Parameterization {
                plugin,
                plugin_version: VERSION,
                parameter: &parameter,
            }),
            address: matches!(self.parameter.source, Source::Remote { .. })
                .then(|| self.addresses[0].as_str()),
            share_types: self.parameter.share_types,
        };
        schemagen::write_schema(&self.package, &options, out)
    }

    /// A sentence for each `--include` or `--exclude` that names nothing, which is usually a slip.
    pub fn idle_patterns(&self) -> Vec<String> {
        let all: Vec<&str> = Kind::ALL.iter().flat_map(|&kind| self.package.schema.names(kind)).collect();
        let patterns = self.parameter.includes.iter().chain(&self.parameter.excludes);
        let is_idle = |pattern: &&String| {
            Filter::new(std::slice::from_ref(pattern), &[])
                .is_ok_and(|filter| !all.iter().any(|name| filter.takes(name)))
        };
        let complain = |pattern: &String| {
            let hint =
                names::closest(pattern, all.iter().copied()).map(|name| format!("; did you mean {name}?"));
            format!("{pattern} matches nothing that the provider offers{}", hint.unwrap_or_default())
        };
        patterns.filter(is_idle).map(complain).collect()
    }
}

/// Installs the provider if need be, and gets its schema.
pub async fn open(source: &Source, report: Report) -> Result<Arc<dyn Provider>, LoadError> {
    let target = match source.locate(report).await? {
        Located::Binary(path) => Target::Binary(path),
        Located::Reattach { protocol, network, address } => {
            let running = Protocol::from_number(protocol).zip(Address::parse(&network, &address).ok());
            let invalid = || {
                LoadError::Usage(
                    "a reattached provider needs protocol 5 or 6, and a unix or tcp address".into(),
                )
            };
            running.map(|(protocol, address)| Target::Running(protocol, address)).ok_or_else(invalid)?
        }
    };
    let label = match source {
        Source::Local { path } => {
            std::path::Path::new(path).file_name().unwrap_or_default().to_string_lossy().into_owned()
        }
        Source::Remote { url, version, .. } => format!("{url} {version}"),
    };
    let mut log = Diagnostics::default();
    let opened =
        Plugin::open(Launch { name: source.name(), label, target }, schema_cache().as_ref(), &mut log).await;
    let Ok(plugin) = opened else {
        let errors: Vec<_> =
            log.errors().map(|error| format!("{}\n{}", error.summary, error.detail)).collect();
        return Err(LoadError::Provider(mask(errors.join("\n").trim_end())));
    };
    Ok(Arc::new(plugin))
}

/// In `$TFBRIDGE_SCHEMA_CACHE`, which may be `off`, or else under Pulumi's home.
fn schema_cache() -> Option<SchemaCache> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    let folder = match variable("TFBRIDGE_SCHEMA_CACHE") {
        Some(setting) if setting.eq_ignore_ascii_case("off") => return None,
        Some(folder) => PathBuf::from(folder),
        None => {
            let home = variable("PULUMI_HOME")
                .map(PathBuf::from)
                .or_else(|| Some(std::env::home_dir()?.join(".pulumi")));
            home?.join("tfbridge").join("schemas")
        }
    };
    Some(SchemaCache::new(folder, std::env::vars_os().filter(|(name, _)| may_shape_a_schema(name))))
}

/// All variables but those that Pulumi, shells and terminals change from one run to the next.
fn may_shape_a_schema(name: &OsString) -> bool {
    const PREFIXES: [&str; 9] =
        ["PULUMI_", "TF_LOG", "OTEL_", "SSH_", "TERM", "TMUX", "ITERM_", "XDG_SESSION_", "VSCODE_"];
    const NAMES: [&str; 9] =
        ["_", "PWD", "OLDPWD", "SHLVL", "COLUMNS", "LINES", "WINDOWID", "TRACEPARENT", "TMPDIR"];
    name.to_str()
        .is_none_or(|name| !NAMES.contains(&name) && !PREFIXES.iter().any(|prefix| name.starts_with(prefix)))
}
