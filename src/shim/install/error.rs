//! Everything that can stop an installation. No message holds a token or the query of a URL.

use std::fmt::Display;
use std::io;
use std::path::PathBuf;

use semver::Version;

use super::address::{Address, Host, Platform, ProviderBuild};
use super::version::Constraint;

#[derive(Debug, thiserror::Error)]
pub enum InstallError {
    #[error(transparent)]
    Parse(#[from] super::ParseError),
    #[error("{}, line {line}: {reason}", file.display())]
    Syntax { file: PathBuf, line: usize, reason: String },
    #[error("{variable} is not valid: {reason}")]
    Variable { variable: String, reason: String },
    #[error("the provider is known under several hosts: {}", joined(.0))]
    AmbiguousHost(Vec<Address>),
    #[error("no method in the CLI configuration's provider_installation block covers {0}")]
    NoMethod(Address),
    #[error(transparent)]
    Network(#[from] NetworkError),
    #[error("{0} is not a provider registry: it announces no providers.v1 service")]
    NotARegistry(Host),
    #[error("provider {address} was not found in {}{}", joined(searched), elsewhere(address))]
    NotFound { address: Address, searched: Vec<String> },
    #[error("no version of {address} matches {}; {}", wanted(constraint), newest_of(available))]
    NoMatchingVersion { address: Address, constraint: Constraint, available: Vec<Version> },
    #[error("{} {} has no build for {}{}", package.address, package.version, package.platform, builds(available))]
    NoBuild { package: Box<ProviderBuild>, available: Vec<Platform> },
    #[error("{package} speaks plugin protocol {}, but 5 or 6 is needed", joined(protocols))]
    Protocol { package: Box<ProviderBuild>, protocols: Vec<String> },
    #[error("{url} answered {status} to a request {} a token", if *sent_token { "with" } else { "without" })]
    Unauthorized { url: String, host: String, status: u16, sent_token: bool },
    #[error("the download of {url} was denied ({status})")]
    DownloadDenied { url: String, host: String, status: u16 },
    #[error("the credentials helper {} failed for {host}: {reason}", program.display())]
    CredentialsHelper { program: PathBuf, host: Host, reason: String },
    #[error("could not reach {url}: {reason}")]
    Unreachable { url: String, reason: String },
    #[error("the TLS certificate of {url} is not trusted: {reason}")]
    Certificate { url: String, reason: String },
    #[error("{url} still failed after {attempts} attempts: {reason}")]
    Unavailable { url: String, attempts: u32, reason: String },
    #[error("unusable answer from {url}: {reason}")]
    Answer { url: String, reason: String },
    #[error(
        "the checksum of {package} is wrong: {source_name} gives {expected}, but the archive has {actual}"
    )]
    Checksum { package: Box<ProviderBuild>, source_name: String, expected: String, actual: String },
    #[error("the signature of {package} cannot be verified: {reason}")]
    Signature { package: Box<ProviderBuild>, reason: String },
    #[error("{package} from {source_name} matches none of the pinned hashes: it has {actual}")]
    NotPinned { package: Box<ProviderBuild>, source_name: String, actual: String },
    #[error("the archive of {package} was refused: {reason}")]
    Archive { package: Box<ProviderBuild>, reason: String },
    #[error("{place} holds no file named terraform-provider-{name}")]
    NoExecutable { place: String, name: String },
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl InstallError {
    /// Whether any other request to the same host would fail alike.
    pub(super) fn is_about_the_connection(&self) -> bool {
        matches!(
            self,
            Self::Unreachable { .. }
                | Self::Certificate { .. }
                | Self::Network(NetworkError::Proxy { .. } | NetworkError::InvalidCertificate { .. })
        )
    }
}

/// A fault in the settings of a proxy, a server or an OCI mirror.
#[derive(Debug, thiserror::Error)]
pub enum NetworkError {
    #[error("{0} is not a URL")]
    ProxyVariable(&'static str),
    #[error("could not reach {url} through the proxy {proxy}: {reason}")]
    Proxy { url: String, proxy: String, variable: &'static str, reason: String },
    #[error("the TLS certificate of {url} is not valid: {reason}")]
    InvalidCertificate { url: String, reason: String },
    #[error("the oci_mirror's repository_template fails for {address}: {reason}")]
    OciTemplate { address: Address, reason: String },
    #[error("{url} answered {status} to a request {} credentials", if *had_login { "with" } else { "without" })]
    OciDenied { url: String, domain: String, status: u16, had_login: bool },
    #[error("the credentials helper {program} failed for {domain}: {reason}")]
    DockerHelper { program: String, domain: String, reason: String },
}

impl NetworkError {
    pub fn next_step(&self) -> String {
        match self {
            Self::ProxyVariable(_) => {
                "Write it as http://[USER:PASSWORD@]HOST:PORT, with any sign in the login percent-encoded."
                    .into()
            }
            Self::Proxy { variable, url, .. } => {
                let other = if url.starts_with(&format!("https://{}/", Host::opentofu_registry())) {
                    format!(
                        " If only Terraform's registry is allowed, begin the source with {}/.",
                        Host::terraform_registry()
                    )
                } else {
                    String::new()
                };
                format!(
                    "Check {variable} and its login, have the proxy allow that host, or list it in NO_PROXY.{other}"
                )
            }
            Self::InvalidCertificate { .. } => {
                "Check the host's name and this machine's clock, or tell those who run the server.".into()
            }
            Self::OciTemplate { .. } => {
                "Correct the template, or leave the provider out with `exclude`.".into()
            }
            Self::OciDenied { domain, had_login: true, .. } => {
                format!(
                    "The credentials for {domain} have expired or lack access, or the repository does not exist."
                )
            }
            Self::OciDenied { domain, .. } => {
                format!(
                    "Run `docker login {domain}`, or add an `oci_credentials \"{domain}\"` block to the CLI configuration."
                )
            }
            Self::DockerHelper { domain, .. } => {
                format!("Repair the helper, or put a login in an `oci_credentials \"{domain}\"` block.")
            }
        }
    }
}

/// The two public registries list different providers.
fn elsewhere(address: &Address) -> String {
    if *address.host() != Host::opentofu_registry() {
        return String::new();
    }
    format!(
        "; Terraform would look for {}/{}/{}",
        Host::terraform_registry(),
        address.namespace(),
        address.name()
    )
}

pub(super) fn joined(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// Text from a server or another program, made safe for one line of a terminal.
pub(super) fn printable(text: &str) -> String {
    text.trim().chars().take(500).map(|letter| if letter.is_control() { ' ' } else { letter }).collect()
}

fn wanted(constraint: &Constraint) -> String {
    if constraint.is_empty() {
        "(a prerelease must be named exactly)".into()
    } else {
        format!("`{constraint}`")
    }
}

fn newest_of(ascending: &[Version]) -> String {
    if ascending.is_empty() {
        return "none is published".into();
    }
    format!("the newest are {}", joined(ascending.iter().rev().take(5)))
}

fn builds(available: &[Platform]) -> String {
    if available.is_empty() { String::new() } else { format!(", only for {}", joined(available)) }
}

pub(super) type Result<T, E = InstallError> = std::result::Result<T, E>;
