//! What makes this plugin one package and not another. SDKs and stacks store it, so its JSON must stay readable.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Parser;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::docs_options::DocsOptions;
use super::manifest::{Manifest, ManifestFile};
use super::source::{Report, Source};
use super::unresolved::MayLock;
use super::{LoadError, UnresolvedManifest};
use crate::shim::install::ProviderName;
use crate::tfbridge::docs;
use crate::tfbridge::mapping::Filter;
use crate::tfbridge::pulumi::project_file::ProjectFile;
use crate::tfbridge::schema::Language;

/// The peer's keys come first and in its order, so that the same arguments give the same bytes.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Parameter {
    /// There is either this or a manifest.
    #[serde(flatten)]
    pub source: Option<Source>,
    /// The host of the source, if that is stored without it. Pulumi's HCL runtime takes a stored source for the one
    /// in its `.tf` files only if both have a host or neither has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    /// With each provider's exact version and hashes, or its path from the project's folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub manifest: Option<Arc<RawValue>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub includes: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub excludes: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provider_name: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub share_types: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub refresh_before_plan: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub modules: bool,
    /// The file that the manifest was just read from. Only then is it checked against the providers: a
    /// stack must stay able to delete its resources, whatever has become of a local binary's schema.
    #[serde(skip)]
    pub document: Option<Arc<ManifestFile>>,
    /// Pages are read when a package is added, and a stack never needs them.
    #[serde(skip)]
    pub docs: docs::Request,
    /// That of the SDK which is about to be generated. It changes nothing at run time.
    #[serde(skip)]
    pub language: Option<Language>,
}

/// Names a provider, as after `pulumi package add tfbridge`.
#[derive(Clone, Debug, clap::Args)]
pub struct Arguments {
    /// A provider binary's path, which starts with `.` or `/`, or an address such as `hashicorp/random`
    #[arg(required_unless_present = "manifest", default_value = "", hide_default_value = true)]
    pub source: String,
    /// The versions that will do, such as '~> 3.6'
    pub constraint: Option<String>,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Clone, Debug, Default, clap::Args)]
pub struct Options {
    /// A manifest, in place of SOURCE; a SOURCE that ends in .toml means the same
    #[arg(long, value_name = "FILE")]
    pub manifest: Option<PathBuf>,
    /// Take only these resources, data sources and functions: Terraform names or globs
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    pub include: Vec<String>,
    /// Leave these out
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    pub exclude: Vec<String>,
    /// The package's name, if not the provider's
    #[arg(long, value_name = "NAME")]
    pub provider_name: Option<String>,
    /// Give equal nested shapes one type, which makes SDKs of large providers much smaller
    #[arg(long)]
    pub share_types: bool,
    /// Put the types into a module for each service, and share types, so that a large provider's SDK loads quickly
    #[arg(long)]
    pub modules: bool,
    /// The language that the SDK must compile in [default: the project's]
    #[arg(long, ignore_case = true)]
    pub language: Option<Language>,
    /// Have Pulumi refresh each resource before it plans, as Terraform does
    #[arg(long)]
    pub refresh_before_plan: bool,
    #[command(flatten)]
    pub docs: DocsOptions,
}

#[derive(Parser)]
#[command(name = "pulumi package add tfbridge --", no_binary_name = true)]
struct PackageAdd {
    #[command(flatten)]
    arguments: Arguments,
}

impl Arguments {
    pub fn parse(words: &[String]) -> Result<Self, LoadError> {
        let parsed = PackageAdd::try_parse_from(words);
        let usage = |error: clap::Error| {
            error.render().to_string().trim_start_matches("error: ").trim_end().to_owned()
        };
        parsed.map(|parsed| parsed.arguments).map_err(|error| LoadError::Usage(usage(error)))
    }

    /// The manifest, if they name one.
    pub fn manifest_file(&self) -> Option<PathBuf> {
        let is_manifest =
            Path::new(&self.source).extension().is_some_and(|end| end.eq_ignore_ascii_case("toml"));
        self.options.manifest.clone().or(is_manifest.then(|| self.source.clone().into()))
    }

    /// Chooses a version and installs it.
    pub async fn resolve(self, lock: Option<MayLock>, report: Report) -> Result<Parameter, LoadError> {
        let (manifest, Self { source, constraint, options }) = (self.manifest_file(), self);
        let names = |given: Vec<String>| -> Vec<String> {
            given.iter().map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()).collect()
        };
        let flags = Parameter {
            includes: names(options.include),
            excludes: names(options.exclude),
            provider_name: options.provider_name,
            share_types: options.share_types,
            modules: options.modules,
            language: options.language.or_else(project_language),
            refresh_before_plan: options.refresh_before_plan,
            docs: options.docs.request(&report),
            ..Parameter::default()
        };
        Filter::new(&flags.includes, &flags.excludes)?;
        let refuse = |what: &str| {
            Err(LoadError::Usage(format!("a manifest names its own package and providers; leave out {what}")))
        };
        let file = match manifest {
            Some(_) if options.manifest.is_some() && !source.is_empty() => return refuse(&source),
            Some(file) => file,
            None => {
                let is_hostless = source.parse::<ProviderName>().is_ok_and(|name| name.host().is_none());
                let type_name = source.rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
                let package = flags.provider_name.as_ref().unwrap_or(&type_name);
                let lock = lock.is_some_and(|may| may(package, &source, constraint.as_deref(), &report));
                let source = Source::resolve(&source, constraint.as_deref(), lock, report).await?;
                let is_hcl =
                    || matches!(ProjectFile::find(), Ok(Some(project)) if project.runtime() == Some("hcl"));
                let host = match &source {
                    Source::Remote { url, .. } if is_hostless && is_hcl() => {
                        url.split('/').next().map(str::to_owned)
                    }
                    _ => None,
                };
                return Ok(Parameter { source: Some(source), host, ..flags });
            }
        };
        if let Some(surplus) =
            constraint.as_deref().or(flags.provider_name.as_ref().and(Some("--provider-name")))
        {
            return refuse(surplus);
        }
        let unresolved = UnresolvedManifest::read(&file)?;
        Ok(flags.with_manifest(&unresolved, &unresolved.resolve(lock, &report).await?))
    }
}

fn project_language() -> Option<Language> {
    clap::ValueEnum::from_str(ProjectFile::find().ok()??.runtime()?, true).ok()
}

impl Parameter {
    /// The manifest's filters and switches move to the keys that flags set, so that each is stored once.
    pub fn with_manifest(mut self, unresolved: &UnresolvedManifest, sources: &[Source]) -> Self {
        let (manifest, mut table) = (&unresolved.document.manifest, unresolved.pinned(sources));
        for key in ["include", "exclude", "share_types", "modules", "refresh_before_plan"] {
            table.remove(key);
        }
        if self.includes.is_empty() {
            self.includes.clone_from(&manifest.include);
        }
        self.excludes.extend_from_slice(&manifest.exclude);
        self.docs.folder = self.docs.folder.or_else(|| unresolved.docs());
        self.docs.languages = self.docs.languages.or_else(|| manifest.examples.clone());
        self.share_types |= manifest.share_types;
        self.modules |= manifest.modules;
        self.refresh_before_plan |= manifest.refresh_before_plan;
        Self {
            manifest: Some(Manifest::to_stored(&table).into()),
            document: Some(unresolved.document.clone()),
            ..self
        }
    }

    pub fn shares_types(&self) -> bool {
        self.share_types || self.modules
    }

    pub fn from_bytes(stored: &[u8]) -> Result<Self, LoadError> {
        let mut parameter: Self =
            serde_json::from_slice(stored).map_err(|error| LoadError::Parameter(error.to_string()))?;
        if let (Some(host), Some(Source::Remote { url, .. })) = (&parameter.host, &mut parameter.source) {
            *url = format!("{host}/{url}");
        }
        Ok(parameter)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut stored = self.clone();
        if let (Some(host), Some(Source::Remote { url, .. })) = (&self.host, &mut stored.source) {
            *url = url.replacen(&format!("{host}/"), "", 1);
        }
        serde_json::to_vec(&stored).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_peers_parameters_come_back_byte_for_byte() {
        for stored in [
            r#"{"local":{"path":"./bin/terraform-provider-x"},"includes":["x_a"],"excludes":["x_b"],"providerName":"my-x"}"#,
            r#"{"remote":{"url":"registry.example/hashicorp/random","version":"3.9.0"}}"#,
        ] {
            assert_eq!(Parameter::from_bytes(stored.as_bytes()).unwrap().to_bytes(), stored.as_bytes());
        }
    }

    #[test]
    fn keys_from_a_later_release_are_ignored() {
        let parameter = Parameter::from_bytes(br#"{"later":1,"local":{"path":"./x"}}"#).unwrap();
        assert_eq!(parameter.source, Some(Source::Local { path: "./x".into() }));
    }
}
