//! Choosing a host, a version and a source for a provider, and bringing its package into the cache.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use semver::Version;
use tokio::sync::Mutex;
use url::Url;

use super::address::{Address, Host, ProviderBuild, ProviderName};
use super::cache::{Cache, Installed};
use super::candidate::{Candidate, Location, Lookup, Provenance};
use super::config::{CliConfig, InstallMethod};
use super::credentials::Credentials;
use super::environment::Environment;
use super::error::{InstallError, Result};
use super::files::blocking;
use super::hash::{Hashes, h1_of_folder};
use super::http::Http;
use super::layout::{Stored, find_executable, scan, unpacked_folder};
use super::mirror;
use super::progress::{Progress, Report};
use super::registry::{Registry, discover};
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
    http: Http,
    registries: Mutex<BTreeMap<Host, Url>>,
    report: Report,
}

impl Installer {
    /// Reads the CLI configuration. Makes no request.
    pub fn new(settings: Settings, report: Report) -> Result<Self> {
        let mut config = CliConfig::load(&settings.environment, &report)?;
        let credentials =
            Credentials::new(std::mem::take(&mut config.tokens), config.helper.take(), &settings.environment);
        let http = Http::new(credentials, report.clone());
        Ok(Self { settings, config, http, registries: Mutex::default(), report })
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
        let default = name.or_on(&self.settings.default_host);
        if name.host().is_some() {
            return Ok(default);
        }
        let overridden =
            self.config.dev_overrides.iter().map(|(name, _)| name.or_on(default.host())).collect();
        for addresses in [known.to_vec(), overridden, self.in_folders(name)?] {
            if let Some(address) = self.choose(name, addresses)? {
                return Ok(address);
            }
        }
        // A network mirror cannot list its hosts, so the likely ones are tried.
        let methods = self.config.methods.iter().flatten();
        let named = methods.flat_map(|method| &method.include).filter_map(|pattern| pattern.host().cloned());
        let mut mirrored = Vec::new();
        let mut covered = None;
        for address in self.usual_hosts().into_iter().chain(named).map(|host| name.or_on(&host)) {
            for method in self.methods(&address)? {
                covered.get_or_insert_with(|| address.clone());
                if let InstallMethod::Network(url) = method {
                    mirrored.push((address.clone(), url));
                }
            }
        }
        for (address, _) in &mirrored {
            if !self.cache().versions(address)?.is_empty() {
                return Ok(address.clone());
            }
        }
        let mut denied = None;
        for (address, url) in mirrored {
            match mirror::network_versions(&self.http, &url, &address).await {
                Ok(Some(versions)) if !versions.is_empty() => return Ok(address),
                Ok(_) => {}
                // Object stores answer 403 for a path that they do not have.
                Err(error @ InstallError::Unauthorized { status: 403, .. }) => denied = Some(error),
                Err(error) => return Err(error),
            }
        }
        denied.map_or(Ok(covered.unwrap_or(default)), Err)
    }

    fn usual_hosts(&self) -> [Host; 2] {
        [self.settings.default_host.clone(), Host::terraform_registry()]
    }

    fn choose(&self, name: &ProviderName, addresses: Vec<Address>) -> Result<Option<Address>> {
        let mut found: BTreeSet<Address> =
            addresses.into_iter().filter(|address| name.fits(address)).collect();
        let usual = self.usual_hosts().map(|host| name.or_on(&host));
        if found.len() > 1 && !found.iter().all(|address| usual.contains(address)) {
            return Err(InstallError::AmbiguousHost(found.into_iter().collect()));
        }
        Ok(usual.into_iter().find(|address| found.contains(address)).or_else(|| found.pop_first()))
    }

    /// The addresses under which filesystem mirrors may supply `name`.
    fn in_folders(&self, name: &ProviderName) -> Result<Vec<Address>> {
        let mut found = Vec::new();
        if let Some(methods) = &self.config.methods {
            for block in methods {
                if let InstallMethod::Folder(root) = &block.method {
                    found.extend(scan(root, |address| name.fits(address) && block.covers(address))?);
                }
            }
        } else {
            for root in self.settings.environment.implied_mirrors() {
                found.extend(scan(&root, |address| name.fits(address))?);
            }
        }
        Ok(found.into_iter().map(|(package, _)| package.address).collect())
    }

    /// Where `address` may come from, in order.
    fn methods(&self, address: &Address) -> Result<Vec<InstallMethod>> {
        if let Some(methods) = &self.config.methods {
            let covering = methods.iter().filter(|method| method.covers(address));
            return Ok(covering.map(|block| block.method.clone()).collect());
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

    async fn registry(&self, host: &Host) -> Result<Registry<'_>> {
        let mut known = self.registries.lock().await;
        let base = match known.get(host) {
            Some(base) => base.clone(),
            None => discover(&self.http, host, self.config.services.get(host)).await?,
        };
        known.insert(host.clone(), base.clone());
        // OpenTofu's registry has no key for many providers, and OpenTofu makes this same exception.
        let enforced = self.settings.environment.get("OPENTOFU_ENFORCE_GPG_VALIDATION") == Some("true");
        Ok(Registry {
            http: &self.http,
            base,
            allow_unsigned: *host == Host::opentofu_registry() && !enforced,
        })
    }

    /// The newest version that meets `constraint`, among those of all the methods that cover the provider.
    pub async fn newest(&self, address: &Address, constraint: &Constraint) -> Result<Version> {
        let mut available: Option<BTreeSet<Version>> = None;
        let mut searched = Vec::new();
        for method in self.methods(address)? {
            let (name, versions) = match &method {
                InstallMethod::Oci => return Err(InstallError::OciMirror(address.clone())),
                InstallMethod::Folder(root) => {
                    (mirror::folder_name(root), mirror::folder_versions(root, address)?)
                }
                InstallMethod::Network(url) => {
                    (mirror::network_name(url), mirror::network_versions(&self.http, url, address).await?)
                }
                InstallMethod::Direct => {
                    let listing = self.registry(address.host()).await?.list(address).await?;
                    for warning in listing.iter().flat_map(|listing| &listing.warnings) {
                        (self.report)(&Progress::Warning(format!("{address}: {warning}")));
                    }
                    let versions = listing.map(|listing| listing.releases.into_keys().collect());
                    (format!("the registry {}", address.host()), versions)
                }
            };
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
                InstallMethod::Oci => return Err(InstallError::OciMirror(package.address.clone())),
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
        match &candidate.location {
            Location::Local(stored) => Ok(stored.clone()),
            Location::Remote(url) => {
                let archive = scratch.join("package.zip");
                self.http.download(url, &archive, package).await?;
                Ok(Stored::Archive(archive))
            }
        }
    }

    async fn cached(
        &self,
        package: &ProviderBuild,
        pins: &Hashes,
        reuse: Reuse,
    ) -> Result<Option<Installed>> {
        let (cache, package) = (self.cache().clone(), package.clone());
        let found = blocking(move || Ok::<_, InstallError>(cache.find(&package))).await?;
        Ok(found.filter(|found| {
            let from_source = !matches!(found.origin, Provenance::Adopted | Provenance::PluginCache);
            pins.accept(&found.own) && (reuse == Reuse::Any || from_source)
        }))
    }

    /// Finds `package` in the cache or installs it there. Unless `pins` is empty, it matches one of them.
    pub async fn install(&self, package: &ProviderBuild, pins: &Hashes, reuse: Reuse) -> Result<Installed> {
        if let Some(installed) = self.cached(package, pins, reuse).await? {
            return Ok(installed);
        }
        let claim =
            self.cache().claim(package, || (self.report)(&Progress::Waiting(package.clone()))).await?;
        if let Some(installed) = self.cached(package, pins, reuse).await? {
            return Ok(installed);
        }
        let nearby = if reuse == Reuse::Any { self.plugin_cache_offer(package, pins).await? } else { None };
        let candidate = match nearby {
            Some(candidate) => candidate,
            None => self.candidate(package).await?,
        };
        let stored = self.fetch(package, &candidate, &claim.scratch).await?;
        (self.report)(&Progress::Unpacking(package.clone()));
        let (cache, wanted, pins) = (self.cache().clone(), package.clone(), pins.clone());
        // The claim moves along, so that it is held for as long as the files are being written.
        let installed = blocking(move || {
            let files = claim.scratch.join("files");
            let own = candidate.verify(&wanted, &stored, &pins, &files)?;
            claim.commit(&files, own, candidate.release, candidate.origin)?;
            let vanished = || std::io::Error::other(format!("{wanted} changed while it was being installed"));
            Ok::<_, InstallError>(cache.find(&wanted).ok_or_else(vanished)?)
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
        let candidate = self.candidate(package).await?;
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
