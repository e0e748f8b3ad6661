//! From a package's parameter to its providers and its mapping.

mod assemble;
mod base_plugin;
mod compiled;
mod docs_options;
pub mod manifest;
mod named;
mod parameter;
mod providers;
mod requirements;
mod schema_cache;
mod sdk_check;
pub mod source;
mod starter;
mod unresolved;
mod validate;

use std::io;

pub use base_plugin::{OWN_NAME, PLUGIN_NAMES, download_url, install_base_plugins, plugin_version};
pub use compiled::CompiledPackage;
pub use docs_options::DocsOptions;
pub use named::{NamedPlugin, STAGING_VARIABLE};
pub use parameter::{Arguments, Options, Parameter};
pub use requirements::{Requirement, may_lock, requirements};
pub use sdk_check::check_sdk;
pub use starter::starter;
pub use unresolved::{UnresolvedManifest, provider_keys};

use self::manifest::{Manifest, ManifestError};
use self::providers::open;
use self::source::{Report, Source, SourceError};
use super::docs::{self, Documentation};
use super::mapping::hooks::Hooks;
use super::mapping::overrides::{CompiledRules, Overrides};
use super::mapping::{Entity, Entry, Filter, FilterError, Naming, Package};
use super::schema::{self, Parameterization, Texts};
use crate::shim::install::Environment;
use crate::shim::mux::{Mux, MuxError, Picks};
use crate::shim::redact::Redactor;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A package that is ready to serve. Its providers run only if their schemas were not cached.
pub struct LoadedPackage {
    pub parameter: Parameter,
    pub package: Package,
    pub mux: Mux,
    /// Where each of the mux's servers comes from.
    pub sources: Vec<Source>,
    /// Likewise, its registry address.
    pub addresses: Vec<String>,
    /// Likewise, what tells its release from another.
    pub releases: Vec<String>,
    pub hooks: Hooks,
    /// Knows the secrets that pass to and from the providers.
    pub redactor: Redactor,
}

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("{0}")]
    Usage(String),
    #[error("the package's stored parameter cannot be read ({0}); run `pulumi package add` again")]
    Parameter(String),
    #[error(transparent)]
    Manifest(#[from] ManifestError),
    #[error(transparent)]
    Filter(#[from] FilterError),
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error("{0}")]
    Provider(String),
    #[error(transparent)]
    Mux(#[from] MuxError),
}

impl LoadedPackage {
    pub async fn load(parameter: Parameter, report: Report, redactor: &Redactor) -> Result<Self, LoadError> {
        Self::load_with(parameter, Hooks::default(), report, redactor).await
    }

    async fn load_with(
        parameter: Parameter,
        hooks: Hooks,
        report: Report,
        redactor: &Redactor,
    ) -> Result<Self, LoadError> {
        if let Some(stored) = &parameter.manifest {
            return assemble::load(&Manifest::from_stored(stored)?, parameter, hooks, report, redactor).await;
        }
        let source = parameter.source.as_ref().ok_or(LoadError::Parameter("it names no provider".into()))?;
        let (provider, filter) = (source.name(), Filter::new(&parameter.includes, &parameter.excludes)?);
        let name = parameter.provider_name.as_deref().unwrap_or(&provider);
        if name.is_empty()
            || !name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
        {
            let advice = "use letters, digits and hyphens, and give it with --provider-name";
            return Err(LoadError::Usage(format!(
                "{name:?} cannot be the name of a Pulumi package: {advice}"
            )));
        }
        let mux = Mux::new(vec![open(source, report, redactor).await?], Picks::new())?;
        let naming = Naming { name, version: source.version(), provider: &provider, filter: &filter };
        let overrides = Overrides { modules: parameter.modules, ..Overrides::default() };
        let package = Package::new(&naming, mux.schema().clone(), overrides);
        Ok(Self {
            sources: vec![source.clone()],
            addresses: vec![source.address()],
            releases: vec![source.release()],
            parameter,
            package,
            mux,
            hooks,
            redactor: redactor.clone(),
        })
    }

    /// What a manifest would make of the same providers.
    pub fn mapped_by(&self, manifest: &Manifest<CompiledRules>) -> Package {
        let (name, version, filter) = (&manifest.name, &manifest.version, &Filter::default());
        let naming = Naming { name, version, provider: &self.package.prefix, filter };
        Package::new(&naming, self.package.schema.clone(), assemble::overrides(manifest, &self.hooks))
    }

    /// Reads the provider's pages, for the entries that `wants` accepts. That can take minutes.
    pub fn document(&self, wants: &dyn Fn(&Entry) -> bool) -> io::Result<Documentation> {
        let home = Environment::of_process().ok().and_then(|environment| source::pulumi_home(&environment));
        let (package, share_types) = (&self.package, self.parameter.shares_types());
        docs::document(
            &docs::Subject { package, share_types, wants, pulumi_home: home.as_deref() },
            &self.parameter.docs,
        )
    }

    /// What the pages add to the schema, if any are named. `tell` gets each remark, and whether it is a warning.
    pub fn texts(&self, tell: &dyn Fn(String, bool)) -> io::Result<Texts> {
        let request = &self.parameter.docs;
        if request.folder.is_none() {
            if request.languages.as_ref().is_some_and(|languages| !languages.is_empty()) {
                tell(
                    "there are no examples without the provider's pages; name them with --docs DIR"
                        .to_owned(),
                    true,
                );
            }
            return Ok(Texts::new());
        }
        let Documentation { texts, coverage } = self.document(&|_| true)?;
        coverage.warnings().into_iter().for_each(|warning| tell(warning, true));
        coverage.notes.iter().cloned().chain([coverage.headline()]).for_each(|note| tell(note, false));
        Ok(texts)
    }

    /// The Pulumi schema, for an SDK that will ask the engine for the base plugin of this name.
    pub fn write_schema(&self, plugin: &str, texts: &Texts, out: &mut dyn io::Write) -> io::Result<()> {
        self.write_schema_showing(Some(plugin), texts, out, &mut |_| {})
    }

    /// The same, for a user who adds the package: with its pages, and a warning for each thing that breaks its SDK.
    pub fn write_schema_and_warn(
        &self,
        plugin: &str,
        tell: &dyn Fn(String, bool),
        out: &mut dyn io::Write,
    ) -> io::Result<()> {
        let warn = |sentences: Vec<String>| sentences.into_iter().for_each(|it| tell(it, true));
        if self.parameter.docs.folder.is_some() {
            // Pages can take minutes, which the warnings should not wait for.
            warn(self.sdk_warnings(true));
            return self.write_schema(plugin, &self.texts(tell)?, out);
        }
        let mut survey = schema::Survey::new(&self.package, self.sdk(true));
        self.write_schema_showing(Some(plugin), &self.texts(tell)?, out, &mut |entity| survey.add(entity))?;
        warn(survey.sentences());
        Ok(())
    }

    /// The schema of a named plugin, which has no base plugin.
    pub fn write_named_schema(&self, texts: &Texts, out: &mut dyn io::Write) -> io::Result<()> {
        self.write_schema_showing(None, texts, out, &mut |_| {})
    }

    fn write_schema_showing(
        &self,
        plugin: Option<&str>,
        texts: &Texts,
        out: &mut dyn io::Write,
        see: &mut dyn FnMut(&Entity),
    ) -> io::Result<()> {
        let base = plugin.map(|plugin| {
            let version = plugin_version(plugin, Some(&self.package.name));
            let url = base_plugin::download_url().filter(|_| plugin == OWN_NAME && version == VERSION);
            (plugin, version, url, self.parameter.to_bytes())
        });
        let parameterization =
            base.as_ref().map(|(plugin, plugin_version, url, parameter)| Parameterization {
                plugin,
                plugin_version,
                download_url: url.as_deref(),
                parameter,
                language: self.parameter.language,
            });
        let address =
            matches!(self.parameter.source, Some(Source::Remote { .. })).then(|| self.addresses[0].as_str());
        let options =
            schema::Options { parameterization, address, share_types: self.parameter.shares_types(), texts };
        schema::write_schema_showing(&self.package, &options, out, see)
    }

    /// A sentence for each thing that breaks the SDK. Unless its language is known, that may be any.
    pub fn sdk_warnings(&self, is_parameterized: bool) -> Vec<String> {
        schema::hazards(&self.package, self.sdk(is_parameterized))
    }

    fn sdk(&self, is_parameterized: bool) -> schema::Sdk {
        let (language, shares_types) = (self.parameter.language, self.parameter.shares_types());
        schema::Sdk { language, is_parameterized, shares_types }
    }

    /// A sentence for each `--include` or `--exclude` that names nothing, which is usually a slip.
    pub fn idle_patterns(&self) -> Vec<String> {
        let offered = validate::offered(&self.package);
        let patterns = self.parameter.includes.iter().chain(&self.parameter.excludes);
        patterns.filter_map(|pattern| validate::idle_pattern(pattern, &offered)).collect()
    }
}
