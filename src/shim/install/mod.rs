//! Finding, verifying and caching provider packages, under the user's Terraform CLI configuration.
//!
//! The cache folder, the lock file, the default hosts and the environment are all arguments.

mod address;
mod archive;
mod cache;
mod candidate;
mod config;
mod credentials;
mod environment;
mod error;
mod files;
mod hash;
mod hcl;
mod hosts;
mod http;
mod installer;
mod layout;
mod links;
mod lock_file;
mod mirror;
mod netrc;
mod oci;
mod progress;
mod proxy;
mod reattach;
mod registry;
mod signature;
mod tls;
mod token;
mod transport;
mod version;

pub use address::{Address, EXECUTABLE_PREFIX, Host, Platform, ProviderBuild, ProviderName};
pub use cache::Cache;
pub use candidate::Provenance;
pub use environment::Environment;
pub use error::InstallError;
pub use files::{temp_file_beside, write_atomically};
pub use hash::Hashes;
pub use installer::{Installer, Reuse, Settings};
pub use layout::{find_executable, is_executable};
pub use lock_file::{LOCK_FILE, LockFile, Locked};
pub use progress::{Progress, Report};
pub use reattach::{Reattach, parse_reattach};
pub use semver::Version;
pub use transport::client_builder;
pub use version::{Constraint, parse_version};

/// Text that is not what it was typed for.
#[derive(Debug, thiserror::Error)]
pub enum ParseError {
    #[error("{text:?} is not a provider source: {reason}")]
    Address { text: String, reason: String },
    #[error("{text:?} is not a version constraint: {reason}")]
    Constraint { text: String, reason: String },
    #[error("{text:?} is not a platform such as linux_amd64, darwin_arm64 or windows_amd64")]
    Platform { text: String },
}
