//! Installing for one Pulumi project: Pulumi's cache folder, and the lock file beside `Pulumi.yaml`.

use std::path::{Path, PathBuf};

use super::error::Result;
use super::{Located, SourceError, running_providers};
use crate::shim::install::{
    Address, Cache, Constraint, Environment, Hashes, Host, InstallError, Installer, LOCK_FILE, LockFile,
    Locked, Platform, Progress, Provenance, ProviderBuild, ProviderName, Reattach, Report, Reuse, Settings,
    Version, parse_version,
};
use crate::tfbridge::pulumi::project_file;

/// A component's folder has one of these in place of `Pulumi.yaml`.
const PLUGIN_FILES: [&str; 2] = ["PulumiPlugin.yaml", "PulumiPlugin.yml"];

/// Whether every command, and the plugin, refuses to change the lock file.
pub fn is_locked(environment: &Environment) -> bool {
    let value = environment.get("TFBRIDGE_LOCKED");
    value.is_some_and(|value| !["0", "false", "no", "off"].contains(&&*value.to_lowercase()))
}

/// Where the Pulumi CLI keeps its plugins and settings. It does not go by `HOME`, which differs in many containers,
/// so the place where it has installed this program tells more.
pub fn pulumi_home(environment: &Environment) -> Option<PathBuf> {
    let around_program = || {
        let plugins = std::env::current_exe().ok()?.parent()?.parent()?.to_owned();
        plugins.ends_with(".pulumi/plugins").then(|| plugins.parent().map(Path::to_owned))?
    };
    environment
        .path("PULUMI_HOME")
        .or_else(around_program)
        .or_else(|| Some(environment.home()?.join(".pulumi")))
}

/// Where this plugin keeps its own files.
pub fn own_folder(environment: &Environment) -> Option<PathBuf> {
    Some(pulumi_home(environment)?.join("tfbridge"))
}

/// The folder that Pulumi's `terraform-provider` plugin uses too.
pub fn cache(environment: &Environment) -> Result<Cache> {
    let root = environment.path("PULUMI_DYNAMIC_TF_PLUGIN_CACHE_DIR");
    let root = root.or_else(|| Some(pulumi_home(environment)?.join("dynamic_tf_plugins")));
    root.map(Cache::new).ok_or(SourceError::NoHome)
}

/// Outside a project, a lock file counts if it exists, but none is made.
fn find_lock_file(working_dir: &Path) -> Option<PathBuf> {
    let is_project = |folder: &&Path| {
        project_file::NAMES.iter().chain(&PLUGIN_FILES).any(|name| folder.join(name).is_file())
    };
    match working_dir.ancestors().find(is_project) {
        Some(project) => Some(project.join(LOCK_FILE)),
        None => Some(working_dir.join(LOCK_FILE)).filter(|file| file.exists()),
    }
}

/// The pins of the project that holds the working directory. They are none outside a project.
pub fn project_locks() -> Result<LockFile> {
    read_locks(find_lock_file(&std::env::current_dir()?).as_deref())
}

fn read_locks(file: Option<&Path>) -> Result<LockFile> {
    Ok(file.map(LockFile::read).transpose()?.unwrap_or_default())
}

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub constraint: Constraint,
    /// Whether to write the outcome to the lock file.
    pub lock: bool,
    /// Whether to ask for the newest version even if a locked or cached one would do.
    pub upgrade: bool,
    /// Other platforms whose hashes to pin.
    pub platforms: Vec<Platform>,
}

pub struct ProjectInstaller {
    installer: Installer,
    lock_file: Option<PathBuf>,
    /// Whether a change to the lock file is an error.
    pub is_locked: bool,
    running: Vec<Reattach>,
    report: Report,
}

impl ProjectInstaller {
    /// The project that holds the working directory, if any.
    pub fn open(report: Report) -> Result<Self> {
        let environment = Environment::of_process()?;
        let (lock_file, running) =
            (find_lock_file(&environment.working_dir), running_providers(&environment)?);
        let is_locked = is_locked(&environment);
        let settings =
            Settings { cache: cache(&environment)?, default_host: Host::opentofu_registry(), environment };
        Ok(Self {
            installer: Installer::new(settings, report.clone())?,
            lock_file,
            is_locked,
            running,
            report,
        })
    }

    pub fn locks(&self) -> Result<LockFile> {
        read_locks(self.lock_file.as_deref())
    }

    /// The full address of a source as the user typed it.
    pub async fn qualify(&self, text: &str) -> Result<Address> {
        if super::local::is_path(text) {
            return Err(SourceError::LocalNeedsNoInstalling { path: text.into() });
        }
        let name: ProviderName = text.parse()?;
        let mut known: Vec<Address> = self.locks()?.entries().map(|(address, _)| address.clone()).collect();
        known.extend(self.running.iter().map(|running| running.provider.or_on(&Host::opentofu_registry())));
        Ok(self.installer.qualify(&name, &known).await?)
    }

    pub fn has_stand_in(&self, address: &Address) -> Result<bool> {
        Ok(self.stand_in(address)?.is_some())
    }

    /// A provider under development, which stands in for every version and is checked against no hash.
    fn stand_in(&self, address: &Address) -> Result<Option<Located>> {
        if let Some(running) = self.running.iter().find(|running| running.provider.names(address)) {
            return Ok(Some(running.clone().into()));
        }
        Ok(self.installer.dev_override(address)?.map(Located::Binary))
    }

    pub(super) async fn locate(&self, url: &str, version: &str, mut pins: Hashes) -> Result<Located> {
        let name: ProviderName = url.parse()?;
        // `pulumi convert` writes a parameter of its own, with the source as the configuration has it.
        let address = if let Some(host) = name.host() { name.or_on(host) } else { self.qualify(url).await? };
        if let Some(stand_in) = self.stand_in(&address)? {
            if let Located::Binary(binary) = &stand_in {
                let warning =
                    format!("dev_overrides is in effect: {} runs in place of {address}", binary.display());
                (self.report)(&Progress::Warning(warning));
            }
            return Ok(stand_in);
        }
        let version = parse_version(version).ok_or_else(|| SourceError::StoredVersion(version.into()))?;
        if pins.is_empty() {
            pins = self.locked_hashes(&address, &version)?;
        }
        let package = ProviderBuild { address, version, platform: Platform::current() };
        let installed = self.installer.install(&package, &pins, Reuse::Any).await?;
        // The hash of the files, which is the same whether they came from an archive or from a folder.
        let hash = installed.own.iter().find(|hash| hash.starts_with("h1:")).map(str::to_owned);
        Ok(match hash {
            Some(hash) => Located::Installed(installed.executable, hash),
            None => Located::Binary(installed.executable),
        })
    }

    fn locked_hashes(&self, address: &Address, version: &Version) -> Result<Hashes> {
        let locks = self.locks()?;
        let locked = locks.get(address).filter(|locked| locked.version == *version);
        Ok(locked.map(|locked| locked.hashes.clone()).unwrap_or_default())
    }

    /// The locked version, else the newest cached one, else the newest published one that meets the constraint.
    async fn choose(&self, address: &Address, request: &Request, locked: Option<&Locked>) -> Result<Version> {
        let constraint = &request.constraint;
        if !request.upgrade {
            if let Some(locked) = locked.filter(|locked| locked.meets(constraint)) {
                return Ok(locked.version.clone());
            }
            if let Some(version) = constraint.newest(&self.installer.cache().versions(address)?) {
                if constraint.exact().is_none() {
                    let hint = "`tfbridge install --upgrade` looks for a newer version";
                    (self.report)(&Progress::Note(format!(
                        "Using {address} {version} from the cache; {hint}"
                    )));
                }
                return Ok(version);
            }
        }
        Ok(self.installer.newest(address, constraint).await?)
    }

    /// Chooses a version, installs it, and returns it with the hashes that pin it.
    pub async fn resolve(&self, address: &Address, request: &Request) -> Result<Locked> {
        let previous = self.locks()?.get(address).cloned();
        let constraint = request.constraint.clone();
        if self.stand_in(address)?.is_some() {
            let version = constraint.exact().cloned().unwrap_or(Version::new(0, 0, 0));
            let previous = previous.filter(|previous| previous.meets(&constraint));
            return Ok(previous.unwrap_or(Locked { version, constraint, hashes: Hashes::default() }));
        }
        let refuse = |change: String| SourceError::Locked { address: address.to_string(), change };
        if self.is_locked && request.lock {
            match &previous {
                None => return Err(refuse("has no pin for it".to_owned())),
                Some(pin) if !pin.meets(&constraint) => {
                    return Err(refuse(format!("pins {}, which does not meet {constraint}", pin.version)));
                }
                Some(_) => {}
            }
        }
        let version = self.choose(address, request, previous.as_ref()).await?;
        let mut locked = match previous.clone().filter(|previous| previous.version == version) {
            Some(kept) if constraint.is_empty() || !request.upgrade => kept,
            Some(kept) => Locked { constraint, ..kept },
            None => Locked { version, constraint, hashes: Hashes::default() },
        };
        locked.hashes = self.install_and_pin(address, &locked, request).await?;
        if let Some(file) =
            self.lock_file.as_ref().filter(|_| request.lock && previous.as_ref() != Some(&locked))
        {
            if self.is_locked {
                let is_moved = previous.as_ref().is_some_and(|previous| previous.version != locked.version);
                return Err(refuse(if is_moved {
                    format!("would move to {}", locked.version)
                } else {
                    "would gain hashes or another constraint".to_owned()
                }));
            }
            let _guard = self.installer.cache().lock_file_guard().await;
            LockFile::record(file, address, &locked)?;
            (self.report)(&Progress::Note(describe_change(address, previous.as_ref(), &locked)));
        }
        Ok(locked)
    }

    /// Pins that vouch for this platform stay as they are unless the request asks for more,
    /// so that a teammate's installation changes neither the lock file nor the generated SDK.
    async fn install_and_pin(&self, address: &Address, locked: &Locked, request: &Request) -> Result<Hashes> {
        let package = |platform: &Platform| ProviderBuild {
            address: address.clone(),
            version: locked.version.clone(),
            platform: platform.clone(),
        };
        let reuse = if request.upgrade { Reuse::FromSource } else { Reuse::Any };
        let here = Platform::current();
        let mut installed = self.installer.install(&package(&here), &locked.hashes, reuse).await?;
        if locked.hashes.is_empty() && installed.origin == Provenance::Adopted {
            // What another program left in the cache vouches for nothing, and knows no other platform.
            match self.installer.install(&package(&here), &locked.hashes, Reuse::FromSource).await {
                Ok(verified) => installed = verified,
                Err(error @ (InstallError::Checksum { .. } | InstallError::Signature { .. })) => {
                    return Err(error.into());
                }
                Err(error) => (self.report)(&Progress::Warning(format!(
                    "the cached copy of {address} is pinned unverified: {error}"
                ))),
            }
        }
        let mut hashes = locked.hashes.clone();
        if hashes.is_empty() || request.upgrade {
            hashes = hashes.union(&installed.release);
        } else if request.platforms.contains(&here) {
            hashes = hashes.union(&installed.own);
        }
        for platform in request.platforms.iter().filter(|platform| **platform != here) {
            // A signed list names the archives of all platforms, so an archive outside it is a changed one.
            let signed = matches!(installed.origin, Provenance::Signed { .. } | Provenance::Unsigned);
            let pins = if signed { hashes.of_archives() } else { Hashes::default() };
            let other = self.installer.install(&package(platform), &pins, Reuse::FromSource).await?;
            hashes = hashes.union(&other.own);
        }
        Ok(hashes)
    }

    /// The binary of one build, for any platform, checked against the pins.
    pub async fn install(&self, package: &ProviderBuild, pins: &Hashes) -> Result<PathBuf> {
        Ok(self.installer.install(package, pins, Reuse::Any).await?.executable)
    }

    /// Copies one build into the mirror at `root`, checked against the lock file. Returns its path there.
    pub async fn mirror(&self, package: &ProviderBuild, root: &Path) -> Result<PathBuf> {
        let pins = self.locked_hashes(&package.address, &package.version)?;
        Ok(self.installer.mirror(package, &pins, root).await?)
    }

    /// The version for a mirror: the locked one if it meets `constraint`, else the newest published.
    pub async fn version_to_mirror(&self, address: &Address, constraint: &Constraint) -> Result<Version> {
        match self.locks()?.get(address) {
            Some(locked) if locked.meets(constraint) => Ok(locked.version.clone()),
            _ => Ok(self.installer.newest(address, constraint).await?),
        }
    }
}

fn describe_change(address: &Address, previous: Option<&Locked>, locked: &Locked) -> String {
    let version = &locked.version;
    let change = match previous {
        Some(previous) if previous.version != *version => {
            format!("Moved {address} from {} to {version} in {LOCK_FILE}", previous.version)
        }
        _ => format!("Pinned {address} {version} in {LOCK_FILE}"),
    };
    if locked.hashes.cover_several_builds() {
        return change;
    }
    format!("{change}, for {} only; `tfbridge install --platform OS_ARCH` adds others", Platform::current())
}
