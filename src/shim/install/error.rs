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
    #[error("the CLI configuration sends {0} to an oci_mirror, which is not supported")]
    OciMirror(Address),
    #[error("{0} is not a provider registry: it announces no providers.v1 service")]
    NotARegistry(Host),
    #[error("provider {address} was not found in {}", joined(searched))]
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
