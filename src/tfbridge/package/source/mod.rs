//! Where a package's provider comes from: what the user types, what the package's parameter stores, and the
//! binary or socket that it leads to.

mod error;
mod local;
mod project;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use self::error::SourceError;
pub use self::project::{
    ProjectInstaller, Request, cache, is_locked, own_folder, project_locks, pulumi_home,
};
use crate::shim::install::{Address, Environment, InstallError, Locked, Reattach, parse_reattach};
pub use crate::shim::install::{Progress, Report};

/// The version of a provider that no registry or mirror supplied.
const UNVERSIONED: &str = "0.0.0";
const REATTACH_VARIABLES: [&str; 2] = ["PULUMI_BRIDGE_REATTACH_PROVIDERS", "TF_REATTACH_PROVIDERS"];

/// The stored form must stay readable by every later release, and by Pulumi's `terraform-provider` plugin.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Source {
    Local {
        path: String,
    },
    Remote {
        url: String,
        version: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        hashes: Vec<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Located {
    /// An absolute path.
    Binary(PathBuf),
    /// The same, in a package that has just been checked against this hash.
    Installed(PathBuf, String),
    Reattach {
        protocol: u8,
        network: String,
        address: String,
    },
}

fn running_providers(environment: &Environment) -> Result<Vec<Reattach>, InstallError> {
    let mut running = Vec::new();
    for variable in REATTACH_VARIABLES {
        if let Some(json) = environment.get(variable) {
            running.extend(parse_reattach(variable, json)?);
        }
    }
    Ok(running)
}

impl From<Reattach> for Located {
    fn from(Reattach { protocol, network, address, .. }: Reattach) -> Self {
        Self::Reattach { protocol, network, address }
    }
}

impl Source {
    /// From what a user typed: PATH, or SOURCE [CONSTRAINT]. Chooses the version, installs it and pins its hashes.
    /// The project's lock file is always honoured, and is updated when `lock` is true.
    pub async fn resolve(
        text: &str,
        constraint: Option<&str>,
        lock: bool,
        report: Report,
    ) -> Result<Self, SourceError> {
        if local::is_path(text) {
            if constraint.is_some_and(|constraint| !constraint.trim().is_empty()) {
                return Err(SourceError::LocalWithVersion { path: text.into() });
            }
            local::locate(text)?;
            return Ok(Self::Local { path: text.into() });
        }
        let request =
            Request { constraint: constraint.unwrap_or_default().parse()?, lock, ..Request::default() };
        let project = ProjectInstaller::open(report)?;
        let address = project.qualify(text).await?;
        Ok(Self::pinned(&address, &project.resolve(&address, &request).await?))
    }

    pub fn is_path(text: &str) -> bool {
        local::is_path(text)
    }

    /// Exactly that version, with those hashes.
    pub fn pinned(address: &Address, locked: &Locked) -> Self {
        let hashes = locked.hashes.iter().map(String::from).collect();
        Self::Remote { url: address.to_string(), version: locked.version.to_string(), hashes }
    }

    /// From a stored parameter: finds or installs exactly that version.
    /// A warm cache makes no request, builds no HTTP client and hashes no file.
    pub async fn locate(&self, report: Report) -> Result<Located, SourceError> {
        match self {
            Self::Local { path } => local::locate(path),
            Self::Remote { url, version, hashes } => {
                ProjectInstaller::open(report)?.locate(url, version, hashes.iter().collect()).await
            }
        }
    }

    /// The provider's type, such as `random`.
    pub fn name(&self) -> String {
        match self {
            Self::Local { path } => local::name(path),
            Self::Remote { url, .. } => url.rsplit('/').next().unwrap_or(url).to_ascii_lowercase(),
        }
    }

    pub fn version(&self) -> &str {
        match self {
            Self::Local { .. } => UNVERSIONED,
            Self::Remote { version, .. } => version,
        }
    }

    /// Tells one release from another. A local binary has no version, so its name and size stand in.
    pub fn release(&self) -> String {
        match self {
            Self::Local { path } => match local::locate(path) {
                Ok(Located::Binary(binary)) => {
                    let name = binary.file_name().unwrap_or_default().to_string_lossy();
                    format!("{name} {}", binary.metadata().map_or(0, |file| file.len()))
                }
                _ => UNVERSIONED.to_owned(),
            },
            Self::Remote { version, .. } => version.clone(),
        }
    }

    /// `HOST/NAMESPACE/TYPE`. A local binary outside a mirror's layout gets the address that Terraform would assume.
    pub fn address(&self) -> String {
        match self {
            Self::Local { path } => local::address(path),
            Self::Remote { url, .. } => url.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_forms_read_and_print_unchanged() {
        for json in [
            r#"{"local":{"path":"./bin/terraform-provider-x"}}"#,
            r#"{"remote":{"url":"example.test/hashicorp/random","version":"3.9.0"}}"#,
            r#"{"remote":{"url":"example.test/hashicorp/random","version":"3.9.0","hashes":["h1:a","zh:b"]}}"#,
        ] {
            assert_eq!(serde_json::to_string(&serde_json::from_str::<Source>(json).unwrap()).unwrap(), json);
        }
    }

    #[tokio::test]
    async fn a_missing_binary_is_named_with_the_working_directory() {
        let missing = Source::Local { path: "./gone/terraform-provider-x".into() };
        let report: Report = std::sync::Arc::new(|_| {});
        // Spawned, as the server does, so both futures must be `Send`.
        let errors = tokio::spawn(async move {
            let typed = Source::resolve("./gone/terraform-provider-x", None, false, report.clone()).await;
            [typed.unwrap_err(), missing.locate(report).await.unwrap_err()]
        });
        let here = std::env::current_dir().unwrap();
        for error in errors.await.unwrap() {
            let expected =
                format!("./gone/terraform-provider-x (the working directory is {})", here.display());
            assert!(error.to_string().contains(&expected), "{error}");
        }
    }

    #[test]
    fn a_path_gives_a_name_and_an_address() {
        let assumed = "registry.terraform.io/hashicorp";
        for (path, name, prefix) in [
            ("./terraform-provider-random", "random", assumed),
            ("/opt/terraform-provider-random_v3.9.0_x5", "random", assumed),
            (r"C:\bin\terraform-provider-google-beta_v6.0.0.EXE", "google-beta", assumed),
            ("./terraform-provider-my_thing.exe", "my_thing", assumed),
            ("./terraform-provider-k8s_2.1.0", "k8s", assumed),
            ("./terraform-provider-x/build/thing.bin", "thing", assumed),
            (
                "/m/Example.test/Acme/pg/1.2.3/linux_amd64/terraform-provider-pg_v1.2.3",
                "pg",
                "example.test/acme",
            ),
            ("/m/example.test/acme/other/1.2.3/linux_amd64/terraform-provider-pg", "pg", assumed),
        ] {
            let source = Source::Local { path: path.into() };
            assert_eq!(
                (source.name(), source.address()),
                (name.into(), format!("{prefix}/{name}")),
                "{path}"
            );
        }
    }
}
