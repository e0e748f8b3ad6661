//! Choosing a host, a version and a source for a provider, and bringing its package into the cache.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use semver::Version;
use tokio::sync::Mutex;
use url::Url;

use super::address::{Address, Host, ProviderBuild, ProviderName};
use super::cache::{Cache, Installed, Miss};
use super::candidate::{Candidate, Location, Lookup, Provenance};
use super::config::{CliConfig, InstallMethod};
use super::credentials::Credentials;
use super::environment::Environment;
use super::error::{InstallError, Result};
use super::files::blocking;
use super::hash::{Hashes, h1_of_folder};
use super::hosts::Hosts;
use super::http::Http;
use super::layout::{Stored, find_executable, scan, unpacked_folder};
use super::mirror;
use super::oci::{self, Session};
use super::progress::{Progress, Report};
use super::registry::{Registry, discover};
use super::transport::Transport;
use super::version::Constraint;

pub struct Settings {
    pub cache: Cache,
    /// The host of a provider that nothing else places.
    pub default_host: Host,
    pub environment: Environment,
}

/// Which cached packages will do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reuse {
    Any,
    /// Only those from a registry or a mirror, for which the hashes of other platforms are known.
    FromSource,
}

pub struct Installer {
    settings: Settings,
    config: CliConfig,
    // These, and the futures of requests, are boxed: every call that may install a provider would carry their size.
    http: Box<Http>,
    oci: Box<Session>,
    registries: Mutex<BTreeMap<Host, Url>>,
    report: Report,
}

impl Installer {
    /// Reads the CLI configuration. Makes no request.
    pub fn new(settings: Settings, report: Report) -> Result<Self> {
        let mut config = CliConfig::load(&settings.environment, &report)?;
        let (environment, tokens) = (&settings.environment, std::mem::take(&mut config.tokens));
        let http = Http {
            transport: Transport::new(environment, config.patience, report.clone()),
            credentials: Credentials::new(tokens, config.helper.take(), environment, report.clone()),
        };
        let oci = Session::new(std::mem::take(&mut config.oci_logins), environment, report.clone());
        Ok(Self {
            settings,
            config,
            http: http.into(),
            oci: oci.into(),
            registries: Mutex::default(),
            report,
        })
    }

    pub fn cache(&self) -> &Cache {
        &self.settings.cache
    }

    /// The binary that `dev_overrides` puts in place of every version of a provider.
    pub fn dev_override(&self, address: &Address) -> Result<Option<PathBuf>> {
        let Some((_, folder)) = self.config.dev_overrides.iter().find(|(name, _)| name.names(address)) else {
            return Ok(None);
        };
        let missing = || InstallError::NoExecutable {
            place: format!("the dev_overrides folder {}", folder.display()),
            name: address.name().into(),
        };
        find_executable(folder, address.name())?.ok_or_else(missing).map(Some)
    }

    /// Gives a name its host: the one under which `known`, an override or a mirror has it, else the default.
    pub async fn qualify(&self, name: &ProviderName, known: &[Address]) -> Result<Address> {
        let hosts = Hosts::new(&self.config, &self.settings.default_host);
        let default = name.or_on(hosts.default());
        if name.host().is_some() {
            return Ok(default);
        }
        let overridden =
            self.config.dev_overrides.iter().map(|(name, _)| name.or_on(default.host())).collect();
        let mut in_folders = self.in_folders(name)?;
        in_folders.retain(|address| hosts.may_guess(address));
        for addresses in [known.to_vec(), overridden, in_folders] {
            if let Some(address) = hosts.choose(name, addresses)? {
                return Ok(address);
            }
        }
        Ok(Box::pin(self.guess(name, &hosts)).await?.unwrap_or(default))
    }

    /// A mirror on the network cannot list its hosts, so the likely ones are tried. Mirrors answer in many ways
    /// for a host that they do not serve, so an error counts only when no guess is left.
    async fn guess(&self, name: &ProviderName, hosts: &Hosts<'_>) -> Result<Option<Address>> {
        let is_remote = |it: &&InstallMethod| matches!(it, InstallMethod::Network(_) | InstallMethod::Oci(_));
        let mut guesses = Vec::new();
        for address in hosts.guesses(name) {
            let methods = self.methods(&address)?;
            if methods.iter().any(|it| is_remote(&it)) && !self.cache().versions(&address)?.is_empty() {
                return Ok(Some(address));
            } else if !methods.is_empty() {
                guesses.push((address, methods));
            }
        }
        let (mut failure, mut out_of_reach) = (None, Vec::new());
        for (address, methods) in &guesses {
            for method in methods.iter().filter(is_remote) {
                if out_of_reach.contains(&method) {
                    break;
                }
                match self.versions(method, address).await {
                    Ok((_, Some(versions))) if !versions.is_empty() => return Ok(Some(address.clone())),
                    Ok(_) => {}
                    Err(error) => {
                        out_of_reach.extend(error.is_about_the_connection().then_some(method));
                        failure.get_or_insert(error);
                        break;
                    }
                }
            }
        }
        failure.map_or(Ok(guesses.into_iter().next().map(|(address, _)| address)), Err)
    }

    /// The addresses under which filesystem mirrors may supply `name`.
    fn in_folders(&self, name: &ProviderName) -> Result<Vec<Address>> {
        let mut found = Vec::new();
        for block in self.config.methods.iter().chain(&self.config.terraform_methods).flatten() {
            if let InstallMethod::Folder(root) = &block.method {
                let applies = |address: &Address| {
                    self.config.methods_for(address).is_some_and(|methods| methods.contains(&block.method))
                };
                found.extend(scan(root, |address| name.fits(address) && applies(address))?);
            }
        }
        if self.config.methods.is_none() {
            for root in self.settings.environment.implied_mirrors() {
                found.extend(scan(&root, |address| name.fits(address))?);
            }
        }
        Ok(found.into_iter().map(|(package, _)| package.address).collect())
    }

    /// Where `address` may come from, in order.
    fn methods(&self, address: &Address) -> Result<Vec<InstallMethod>> {
        if let Some(methods) = self.config.methods_for(address) {
            return Ok(methods);
        }
        let mut places = Vec::new();
        for root in self.settings.environment.implied_mirrors() {
            if mirror::folder_versions(&root, address)?.is_some() {
                places.push(InstallMethod::Folder(root));
            }
        }
        // What the user has put in such a folder is never looked up in a registry.
        Ok(if places.is_empty() { vec![InstallMethod::Direct] } else { places })
    }

    async fn registry<'a>(&'a self, host: &'a Host) -> Result<Registry<'a>> {
        let mut known = self.registries.lock().await;
        let base = match known.get(host) {
            Some(base) => base.clone(),
            None => discover(&self.http, host, self.config.services.get(host)).await?,
        };
        known.insert(host.clone(), base.clone());
        // OpenTofu's registry has no key for many providers, and OpenTofu makes this same exception.
        let enforced = self.settings.environment.get("OPENTOFU_ENFORCE_GPG_VALIDATION") == Some("true");
        // A token travels in the clear only to a URL that the user wrote.
        let safe = base.scheme() == "https" || self.config.services.contains_key(host);
        Ok(Registry {
            http: &self.http,
            owner: safe.then_some(host),
            base,
            allow_unsigned: *host == Host::opentofu_registry() && !enforced,
        })
    }

    /// The method's name for messages, and its versions of the provider if it has the provider.
    async fn versions(
        &self,
        method: &InstallMethod,
        address: &Address,
    ) -> Result<(String, Option<Vec<Version>>)> {
        Ok(match method {
            InstallMethod::Folder(root) => {
                (mirror::folder_name(root), mirror::folder_versions(root, address)?)
            }
            InstallMethod::Network(url) => {
                (mirror::network_name(url), mirror::network_versions(&self.http, url, address).await?)
            }
            InstallMethod::Oci(template) => {
                let repository = template.repository(address)?;
                (
                    mirror::oci_name(&repository),
                    oci::versions(&self.oci, &self.http.transport, &repository).await?,
                )
            }
            InstallMethod::Direct => {
                let listing = self.registry(address.host()).await?.list(address).await?;
                for warning in listing.iter().flat_map(|listing| &listing.warnings) {
                    (self.report)(&Progress::Warning(format!("{address}: {warning}")));
                }
                let versions = listing.map(|listing| listing.releases.into_keys().collect());
                (format!("the registry {}", address.host()), versions)
            }
        })
    }

    /// The newest version that meets `constraint`, among those of all the methods that cover the provider.
    pub async fn newest(&self, address: &Address, constraint: &Constraint) -> Result<Version> {
        let mut available: Option<BTreeSet<Version>> = None;
        let mut searched = Vec::new();
        for method in self.methods(address)? {
            let (name, versions) = Box::pin(self.versions(&method, address)).await?;
            searched.push(name);
            if let Some(versions) = versions {
                available.get_or_insert_default().extend(versions);
            }
        }
        let address = address.clone();
        match available {
            None if searched.is_empty() => Err(InstallError::NoMethod(address)),
            None => Err(InstallError::NotFound { address, searched }),
            Some(available) => constraint.newest(&available).ok_or_else(|| InstallError::NoMatchingVersion {
                address,
                constraint: constraint.clone(),
                available: available.into_iter().collect(),
            }),
        }
    }

    /// The candidate of the first method that has `package`.
    async fn candidate(&self, package: &ProviderBuild) -> Result<Candidate> {
        let mut platforms = BTreeSet::new();
        for method in self.methods(&package.address)? {
            let lookup = match method {
                InstallMethod::Oci(template) => {
                    mirror::oci_look_up(
                        &self.http,
                        &self.oci,
                        template.repository(&package.address)?,
                        package,
                    )
                    .await?
                }
                InstallMethod::Direct => {
                    self.registry(package.address.host()).await?.look_up(package).await?
                }
                InstallMethod::Network(url) => mirror::network_look_up(&self.http, &url, package).await?,
                InstallMethod::Folder(root) => {
                    let package = package.clone();
                    blocking(move || mirror::folder_look_up(&root, &package)).await?
                }
            };
            match lookup {
                Lookup::Offered(candidate) => return Ok(*candidate),
                Lookup::Missing(others) => platforms.extend(others),
            }
        }
        if platforms.is_empty() {
            // This fails with the better message if the version, or the provider, is missing altogether.
            self.newest(&package.address, &Constraint::exactly(package.version.clone())).await?;
        }
        platforms.remove(&package.platform);
        Err(InstallError::NoBuild {
            package: package.clone().into(),
            available: platforms.into_iter().collect(),
        })
    }

    /// As in Terraform, the plugin cache supplies only what a pin vouches for. It is never written to.
    async fn plugin_cache_offer(&self, package: &ProviderBuild, pins: &Hashes) -> Result<Option<Candidate>> {
        let Some(root) = &self.config.plugin_cache else { return Ok(None) };
        let folder = unpacked_folder(root, package);
        if (pins.is_empty() && !self.config.trust_plugin_cache)
            || find_executable(&folder, package.address.name())?.is_none()
        {
            return Ok(None);
        }
        let hashed = folder.clone();
        let expected = Hashes::from_iter([blocking(move || h1_of_folder(&hashed)).await?]);
        Ok(pins.accept(&expected).then(|| Candidate {
            location: Location::Local(Stored::Folder(folder)),
            source_name: format!("the plugin cache {}", root.display()),
            expected,
            release: Hashes::default(),
            origin: Provenance::PluginCache,
        }))
    }

    async fn fetch(&self, package: &ProviderBuild, candidate: &Candidate, scratch: &Path) -> Result<Stored> {
        let archive = scratch.join("package.zip");
        match &candidate.location {
            Location::Local(stored) => return Ok(stored.clone()),
            Location::Remote(url) => {
                self.http.download(url, !candidate.expected.is_empty(), &archive, package).await?;
            }
            Location::Oci(repository, url) => {
                self.oci.download(&self.http.transport, (repository, url), &archive, package).await?;
            }
        }
        Ok(Stored::Archive(archive))
    }

    async fn cached(
        &self,
        package: &ProviderBuild,
        pins: &Hashes,
        reuse: Reuse,
    ) -> Result<Result<Installed, Miss>> {
        let (cache, package, wanted) = (self.cache().clone(), package.clone(), pins.clone());
        let found = blocking(move || Ok::<_, InstallError>(cache.find(&package, &wanted))).await?;
        Ok(found.and_then(|found| {
            let from_source = !matches!(found.origin, Provenance::Adopted | Provenance::PluginCache);
            let suits = pins.accept(&found.own) && (reuse == Reuse::Any || from_source);
            suits.then_some(found).ok_or(Miss::Absent)
        }))
    }

    /// Finds `package` in the cache or installs it there. Unless `pins` is empty, it matches one of them.
    pub async fn install(&self, package: &ProviderBuild, pins: &Hashes, reuse: Reuse) -> Result<Installed> {
        if let Ok(installed) = self.cached(package, pins, reuse).await? {
            return Ok(installed);
        }
        let claim =
            self.cache().claim(package, || (self.report)(&Progress::Waiting(package.clone()))).await?;
        match self.cached(package, pins, reuse).await? {
            Ok(installed) => return Ok(installed),
            Err(Miss::Absent) => {}
            Err(Miss::Damaged(reason)) => (self.report)(&Progress::Warning(format!(
                "the cached copy of {package} is damaged, and must be installed afresh: {reason}"
            ))),
        }
        let nearby = if reuse == Reuse::Any { self.plugin_cache_offer(package, pins).await? } else { None };
        let candidate = match nearby {
            Some(candidate) => candidate,
            None => Box::pin(self.candidate(package)).await?,
        };
        let stored = Box::pin(self.fetch(package, &candidate, &claim.scratch)).await?;
        (self.report)(&Progress::Unpacking(package.clone()));
        let (cache, wanted, pins) = (self.cache().clone(), package.clone(), pins.clone());
        // The claim moves along, so that it is held for as long as the files are being written.
        let installed = blocking(move || {
            let files = claim.scratch.join("files");
            let own = candidate.verify(&wanted, &stored, &pins, &files)?;
            claim.commit(&files, own, candidate.release, candidate.origin)?;
            let vanished =
                |_| std::io::Error::other(format!("{wanted} changed while it was being installed"));
            Ok::<_, InstallError>(cache.find(&wanted, &pins).map_err(vanished)?)
        })
        .await?;
        if installed.origin == Provenance::Unsigned {
            let warning = format!(
                "the registry has no signing key for {}, so only its checksum was verified",
                package.address
            );
            (self.report)(&Progress::Warning(warning));
        }
        (self.report)(&Progress::Installed { package: package.clone(), origin: installed.origin.clone() });
        Ok(installed)
    }

    /// Puts `package`, verified as for an installation, into the mirror at `root`. Returns its path there.
    pub async fn mirror(&self, package: &ProviderBuild, pins: &Hashes, root: &Path) -> Result<PathBuf> {
        let candidate = Box::pin(self.candidate(package)).await?;
        fs_err::create_dir_all(root)?;
        let scratch = tempfile::Builder::new().prefix(".unfinished").tempdir_in(root)?;
        let stored = self.fetch(package, &candidate, scratch.path()).await?;
        (self.report)(&Progress::Unpacking(package.clone()));
        let (package, pins, root) = (package.clone(), pins.clone(), root.to_owned());
        blocking(move || {
            let files = scratch.path().join("files");
            let stored = match stored {
                Stored::Archive(archive) if !archive.starts_with(scratch.path()) => {
                    let copy = scratch.path().join("package.zip");
                    fs_err::copy(archive, &copy)?;
                    Stored::Archive(copy)
                }
                other => other,
            };
            let hashes = candidate.verify(&package, &stored, &pins, &files)?;
            let verified = if matches!(stored, Stored::Folder(_)) { Stored::Folder(files) } else { stored };
            Ok(mirror::publish(&root, &package, &verified, &hashes)?)
        })
        .await
    }
}
