//! The Pulumi package for each provider that a state names.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value as Json, json};

use super::declared::{self, Declared};
use super::project::Project;
use super::{Migrated, refuse};
use crate::shim::install::{Host, InstallError, LOCK_FILE, LockFile, ProviderName};
use crate::shim::redact::Redactor;
use crate::shim::schema::Kind;
use crate::shim::tfstate::Object;
use crate::tfbridge::package::source::{Report, Source};
use crate::tfbridge::package::{
    Arguments, LoadedPackage, NamedPlugin, OWN_NAME, PLUGIN_NAMES, VERSION, download_url, may_lock,
};
use crate::tfbridge::pulumi::deployment;
use crate::tfbridge::schema::Texts;

enum Origin {
    Declared(Box<Declared>),
    /// An adopted package is one too.
    Named(Box<NamedPlugin>),
}

pub(super) struct ProjectPackage {
    origin: Origin,
    pub loaded: LoadedPackage,
    /// For one that the project does not have yet: the arguments that add it.
    added_by: Option<Vec<String>>,
}

impl ProjectPackage {
    /// `None` for a named plugin.
    pub(super) fn declared(&self) -> Option<&Declared> {
        if let Origin::Declared(declared) = &self.origin { Some(declared) } else { None }
    }

    /// Its Pulumi schema, as that of a named plugin.
    pub(super) fn schema(&self) -> io::Result<Vec<u8>> {
        let mut schema = Vec::new();
        match if let Origin::Named(named) = &self.origin { named.saved_schema() } else { None } {
            Some(saved) => saved(&mut schema)?,
            None => self.loaded.write_named_schema(&Texts::new(), &mut schema)?,
        }
        Ok(schema)
    }

    /// The file through which a YAML program knows the package, and its contents.
    pub(super) fn declaration(&self, project: &Project) -> Option<(PathBuf, Json)> {
        let declared = self.declared()?;
        let (package, value) = (&self.loaded.package, BASE64_STANDARD.encode(declared.parameter.to_bytes()));
        let mut contents = json!({
            "packageDeclarationVersion": 1,
            "name": declared.plugin,
            "version": declared.plugin_version,
            "parameterization": { "name": package.name, "version": package.version, "value": value },
        });
        if let Some(url) = &declared.download_url {
            contents["downloadUrl"] = url.as_str().into();
        }
        Some((
            project.root().join("sdks").join(&package.name).join(format!("{}.yaml", package.name)),
            contents,
        ))
    }

    /// For one that the project does not have yet: the command that adds it, as a shell takes it.
    pub(super) fn command_to_add(&self) -> Option<String> {
        let words = shlex::try_join(self.added_by.as_ref()?.iter().map(String::as_str)).ok()?;
        Some(match &self.declared()?.download_url {
            Some(url) => {
                let url = shlex::try_quote(url).ok()?;
                format!("pulumi package add --server {url} {OWN_NAME}@{VERSION} -- {words}")
            }
            None => format!("pulumi package add {OWN_NAME} -- {words}"),
        })
    }

    /// How well it serves a provider's address: as that very one, from another registry, or as a local binary.
    fn closeness(&self, source: &str) -> Option<u8> {
        let after_host = |address: &str| address.split_once('/').map(|(_, rest)| rest.to_ascii_lowercase());
        let type_name = |address: &str| address.rsplit('/').next().map(str::to_ascii_lowercase);
        let is_local = self.loaded.sources.iter().any(|source| matches!(source, Source::Local { .. }));
        let of = |address: &String| match () {
            () if address.eq_ignore_ascii_case(source) => Some(2),
            () if after_host(address) == after_host(source) => Some(1),
            () => (is_local && type_name(address) == type_name(source)).then_some(0),
        };
        self.loaded.addresses.iter().filter_map(of).max()
    }
}

/// The packages in use. Their providers may be running, so end with [`Packages::shut_down`].
pub(super) struct Packages {
    pub all: Vec<ProjectPackage>,
    report: Report,
    pub redactor: Redactor,
}

impl Packages {
    pub(super) fn new(report: Report, project: &Project) -> Self {
        Self { all: Vec::new(), report, redactor: project.redactor.clone() }
    }

    /// The package's position in `all`.
    pub(super) async fn load(&mut self, declared: Declared) -> Migrated<usize> {
        if let Some(position) = self.all.iter().position(|known| {
            known.declared().is_some_and(|it| it.parameter.to_bytes() == declared.parameter.to_bytes())
        }) {
            return Ok(position);
        }
        let loaded =
            LoadedPackage::load(declared.parameter.clone(), self.report.clone(), &self.redactor).await?;
        self.all.push(ProjectPackage { origin: Origin::Declared(declared.into()), loaded, added_by: None });
        Ok(self.all.len() - 1)
    }

    /// The position of the named plugin that the engine would run, if that is one of ours.
    async fn load_named(
        &mut self,
        project: &Project,
        name: &str,
        version: Option<&str>,
    ) -> Migrated<Option<usize>> {
        let Some(named) = NamedPlugin::find(&project.file, name, version)? else { return Ok(None) };
        let is_it = |known: &ProjectPackage| matches!(&known.origin, Origin::Named(it) if it.name_and_version() == named.name_and_version());
        if let Some(position) = self.all.iter().position(is_it) {
            return Ok(Some(position));
        }
        let loaded = named.load(self.report.clone(), &self.redactor).await?;
        self.all.push(ProjectPackage { origin: Origin::Named(named.into()), loaded, added_by: None });
        Ok(Some(self.all.len() - 1))
    }

    /// The position of the package of a resource in a stack, if that is a provider which this program serves.
    pub(super) async fn load_for(&mut self, project: &Project, provider: &Json) -> Migrated<Option<usize>> {
        let name = deployment::text(provider, "type").strip_prefix("pulumi:providers:");
        match (declared::package_of(provider), name) {
            (Some(declared), _) => self.load(declared).await.map(Some),
            (None, Some(name)) => {
                self.load_named(project, name, provider["inputs"]["version"].as_str()).await
            }
            (None, None) => Ok(None),
        }
    }

    /// With processes of its own, which the caller shuts down.
    pub(super) async fn load_again(&self, package: &ProjectPackage) -> Migrated<LoadedPackage> {
        Ok(match &package.origin {
            Origin::Declared(it) => {
                LoadedPackage::load(it.parameter.clone(), self.report.clone(), &self.redactor).await?
            }
            Origin::Named(named) => named.load(self.report.clone(), &self.redactor).await?,
        })
    }

    pub(super) async fn shut_down(&self) {
        for package in &self.all {
            package.loaded.mux.shut_down().await;
        }
    }

    /// Loads what the project has: its own plugins, the declarations of a YAML program, `packages` in Pulumi.yaml,
    /// and the providers in its stack. Answers with a note on each package that is not installed yet.
    pub(super) async fn load_declared(
        &mut self,
        sources: &ProviderSources<'_>,
        export: &Json,
    ) -> Migrated<Vec<String>> {
        let (sdks, mut notes) = (sources.project.root().join("sdks"), Vec::new());
        for (name, _) in sources.project.file.provider_plugins() {
            self.load_named(sources.project, name, None).await?;
        }
        for declared in sources.project.file.declarations()?.iter().filter_map(declared::package_in) {
            self.load(declared).await?;
        }
        for listed in sources.project.file.packages() {
            let (name, plugin) =
                (listed.name, PLUGIN_NAMES.iter().find(|plugin| listed.source.ends_with(*plugin)));
            if plugin.is_none() && !self.has(name) {
                self.load_named(sources.project, name, listed.plugin_version).await?;
            }
            let Some(plugin) = plugin.filter(|_| !self.has(name)) else { continue };
            let mut arguments = Arguments::parse(&listed.parameters)?;
            if !sdks.join(name).exists() {
                sources.inherit_version(&mut arguments)?;
                notes.push(format!("{name}: generate its SDK with `pulumi install`"));
            }
            self.resolve(plugin, listed.plugin_version.unwrap_or(VERSION), arguments, false).await?;
        }
        for provider in deployment::resources(export) {
            let name = deployment::text(provider, "type").rsplit(':').next().unwrap_or_default();
            if !self.has(name) {
                self.load_for(sources.project, provider).await?;
            }
        }
        Ok(notes)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.all.iter().any(|package| package.loaded.package.name == name)
    }

    async fn resolve(
        &mut self,
        plugin: &str,
        version: &str,
        arguments: Arguments,
        lock: bool,
    ) -> Migrated<usize> {
        let parameter = arguments.resolve(lock.then_some(may_lock), self.report.clone()).await?;
        // As in the SDK that this program would describe.
        let download_url = download_url().filter(|_| plugin == OWN_NAME && version == VERSION);
        self.load(Declared { plugin: plugin.into(), plugin_version: version.into(), download_url, parameter })
            .await
    }

    /// Adds a package for the provider, unless one serves it. Answers with a note on a version that is a guess.
    pub(super) async fn provide(
        &mut self,
        source: &str,
        sources: &ProviderSources<'_>,
    ) -> Migrated<Option<String>> {
        if self.all.iter().any(|package| package.closeness(source).is_some()) {
            return Ok(None);
        }
        let Ok(name) = source.parse::<ProviderName>() else {
            return refuse(format!(
                "the state names the provider {source:?}, which is no provider's address"
            ));
        };
        let address = name.or_on(&Host::terraform_registry());
        let mut words =
            vec![sources.binaries.get(address.name()).cloned().unwrap_or_else(|| address.to_string())];
        if self.has(address.name()) {
            words.push(format!("--provider-name={}-{}", address.namespace(), address.name()));
        }
        let mut arguments = Arguments::parse(&words)?;
        let is_guess = !sources.inherit_version(&mut arguments)?;
        let position = self.resolve(OWN_NAME, VERSION, arguments, sources.lock).await?;
        let package = &mut self.all[position];
        package.added_by = Some(words);
        if package.closeness(source).is_none() {
            return refuse(format!(
                "the binary for {source} must be named terraform-provider-{}",
                address.name()
            ));
        }
        let version = &package.loaded.package.version;
        Ok(is_guess.then(|| {
            format!("{source}: no {LOCK_FILE} beside the state gives its version, so {version} is used")
        }))
    }

    /// The position of the package that has the object's type.
    pub(super) fn serving(&self, object: &Object) -> Migrated<usize> {
        let (source, type_name) = (&object.provider.source, &object.address.type_name);
        let offers =
            |package: &ProjectPackage| package.loaded.package.by_name(Kind::Resource, type_name).is_some();
        let candidates = self.all.iter().enumerate().rev().filter(|(_, package)| offers(package));
        let best = candidates.filter_map(|(position, package)| Some((package.closeness(source)?, position)));
        match best.max_by_key(|(closeness, _)| *closeness) {
            Some((_, position)) => Ok(position),
            None => refuse(format!(
                "{}: the package for {source} has no resource {type_name}; check its version, and --include and \
                 --exclude in its parameters",
                object.address
            )),
        }
    }
}

/// Where a provider that the project lacks comes from.
pub(super) struct ProviderSources<'a> {
    pub project: &'a Project,
    /// Terraform's working directory, which has its lock file.
    pub folder: &'a Path,
    /// Paths, by the provider's type.
    pub binaries: &'a BTreeMap<String, String>,
    /// Whether the project's lock file records the provider.
    pub lock: bool,
}

impl ProviderSources<'_> {
    /// Has a package take the version that wrote the state, unless the project asks for another. `false` if no
    /// lock file gives a version.
    fn inherit_version(&self, arguments: &mut Arguments) -> Migrated<bool> {
        // A binary or a manifest brings its own.
        let Ok(name) = arguments.source.parse::<ProviderName>() else { return Ok(true) };
        let own = self.project.root().join(LOCK_FILE);
        if LockFile::read(&own)?.entries().any(|(address, _)| name.fits(address)) {
            return Ok(true);
        }
        let beside = LockFile::read(&self.folder.join(LOCK_FILE))?;
        let Some((address, locked)) = beside.entries().find(|(address, _)| name.fits(address)) else {
            return Ok(false);
        };
        if locked
            .meets(&arguments.constraint.as_deref().unwrap_or_default().parse().map_err(InstallError::from)?)
        {
            if self.lock {
                LockFile::record(&own, address, locked)?;
            } else {
                (arguments.source, arguments.constraint) =
                    (address.to_string(), Some(locked.version.to_string()));
            }
        }
        Ok(true)
    }
}
