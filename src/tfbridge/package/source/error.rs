//! Why a provider could not be had, and what the user can do next.

use std::io;
use std::path::PathBuf;

use crate::shim::install::{InstallError, LOCK_FILE, ParseError};

#[derive(Debug, thiserror::Error)]
pub enum SourceError {
    #[error(
        "there is no provider binary at {path} (the working directory is {})\n\
         Build or copy the provider to that path, or run `pulumi package add` again with its new path.",
        working_dir.display()
    )]
    LocalMissing { path: String, working_dir: PathBuf },
    #[error("{path} is a folder\nGive the path of the provider binary in it.")]
    LocalIsFolder { path: String },
    #[error("{} is not executable\nRun `chmod +x` on it.", binary.display())]
    LocalNotExecutable { binary: PathBuf },
    #[error("{path} is a path, and a local binary takes no version\nLeave out the constraint.")]
    LocalWithVersion { path: String },
    #[error("{path} is a path, and a local binary is used where it is\nGive it to `pulumi package add`.")]
    LocalNeedsNoInstalling { path: String },
    #[error(
        "{address}: {LOCK_FILE} {change}, and must not change under --locked or TFBRIDGE_LOCKED\n\
         Run `tfbridge install` and `pulumi install` without those, and commit the lock file."
    )]
    Locked { address: String, change: String },
    #[error("the package's parameter has {0:?} as its version\nRun `pulumi package add` again.")]
    StoredVersion(String),
    #[error(
        "there is no home folder to keep providers in\nSet PULUMI_HOME or PULUMI_DYNAMIC_TF_PLUGIN_CACHE_DIR."
    )]
    NoHome,
    #[error("{0}{step}", step = next_step(.0).map(|step| format!("\n{step}")).unwrap_or_default())]
    Install(Box<InstallError>),
}

impl From<InstallError> for SourceError {
    fn from(error: InstallError) -> Self {
        Self::Install(Box::new(error))
    }
}

impl From<ParseError> for SourceError {
    fn from(error: ParseError) -> Self {
        InstallError::from(error).into()
    }
}

impl From<io::Error> for SourceError {
    fn from(error: io::Error) -> Self {
        InstallError::from(error).into()
    }
}

fn next_step(error: &InstallError) -> Option<String> {
    let step = match error {
        InstallError::Parse(ParseError::Address { .. }) => {
            "Write [HOST/][NAMESPACE/]TYPE, such as hashicorp/random, or a path that starts with ./ or /."
        }
        InstallError::Parse(ParseError::Constraint { .. }) => {
            "Write it as in Terraform, such as 3.6.0, '~> 3.6' or '>= 3.1, < 4'."
        }
        InstallError::Syntax { .. } => "Correct that file and try again.",
        InstallError::Variable { .. } => {
            "Set it to the JSON that the provider prints when started with -debug, or unset it."
        }
        InstallError::AmbiguousHost(_) => "Give the full address of the one you mean.",
        InstallError::NoMethod(_) => "Add it to a method's `include`, or add `direct {}` to the block.",
        InstallError::Network(error) => return Some(error.next_step()),
        InstallError::NotARegistry(_) => {
            "Check the host name, or name a mirror for it in the CLI configuration."
        }
        InstallError::NotFound { .. } => {
            "Check the spelling and the namespace, which is `hashicorp` unless given. A private provider may also need a token."
        }
        InstallError::NoMatchingVersion { constraint, .. }
            if constraint.to_string() == super::UNVERSIONED =>
        {
            "The package was added under dev_overrides or TF_REATTACH_PROVIDERS. Restore that, or run `pulumi package add` again."
        }
        InstallError::NoMatchingVersion { .. } => "Choose one of these, or loosen the constraint.",
        InstallError::NoBuild { .. } => {
            "Choose another version, or build the provider and give the path of its binary."
        }
        InstallError::Protocol { .. } => "Choose a version that works with Terraform 0.12 or later.",
        InstallError::Unauthorized { host, sent_token: true, .. } => {
            return Some(format!(
                "The token for {host} has expired or lacks access. Replace it and try again."
            ));
        }
        InstallError::Unauthorized { host, .. } if host.contains(':') => {
            return Some(format!(
                "Put a token in a `credentials \"{host}\"` block of the CLI configuration."
            ));
        }
        InstallError::Unauthorized { host, .. } => {
            let variable = host.replace('-', "__").replace('.', "_");
            return Some(format!("Set TF_TOKEN_{variable}, or run `terraform login {host}`."));
        }
        InstallError::DownloadDenied { host, .. } => {
            return Some(format!(
                "As in Terraform, a download carries no token. Put a login for {host} in ~/.netrc."
            ));
        }
        InstallError::CredentialsHelper { .. } => {
            "Repair the helper, or set a TF_TOKEN_ variable, which comes before it."
        }
        InstallError::Unreachable { .. } => {
            "Check the network and HTTPS_PROXY. To work offline, prepare a mirror with `tfbridge mirror DIR`."
        }
        InstallError::Certificate { .. } => {
            "Add the issuing CA to the system's trust store, or on Linux name its file in SSL_CERT_FILE."
        }
        InstallError::Unavailable { .. } => {
            "The server is overloaded or the connection is unstable. Try again later."
        }
        InstallError::Answer { .. } => {
            "Check that URL, and whether a proxy or a login page answers in its place."
        }
        InstallError::Checksum { .. } => {
            "Nothing was installed. Try again; if it recurs, the file was damaged or replaced, so tell those who run the source."
        }
        InstallError::Signature { .. } | InstallError::Archive { .. } => {
            "Nothing was installed. Tell the provider's publisher, or choose another version."
        }
        InstallError::NotPinned { package, .. } => {
            return Some(format!(
                "Nothing was installed: these are not the bytes that .terraform.lock.hcl or the package pins. If they were \
                 pinned on another platform, run `tfbridge install --platform {}` there. If you trust the change, remove the \
                 provider's block from the lock file. Then run `pulumi install`.",
                package.platform
            ));
        }
        InstallError::NoExecutable { .. } => {
            "Build the provider under that name, or check the provider's type."
        }
        InstallError::Parse(ParseError::Platform { .. }) | InstallError::Io(_) => return None,
    };
    Some(step.into())
}

pub(super) type Result<T> = std::result::Result<T, SourceError>;
