//! What an installation tells its caller while it runs.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use indicatif::HumanBytes;

use super::address::ProviderBuild;
use super::candidate::Provenance;

pub type Report = Arc<dyn Fn(&Progress) + Send + Sync>;

#[derive(Clone, Debug)]
pub enum Progress {
    /// Another process is installing the same package.
    Waiting(ProviderBuild),
    /// Sent when a download starts, then a few times a second.
    Downloading {
        package: ProviderBuild,
        received: u64,
        total: Option<u64>,
    },
    Unpacking(ProviderBuild),
    Installed {
        package: ProviderBuild,
        origin: Provenance,
    },
    Retrying {
        url: String,
        reason: String,
        delay: Duration,
    },
    Note(String),
    Warning(String),
}

impl Progress {
    pub fn is_warning(&self) -> bool {
        matches!(self, Self::Warning(_))
    }

    /// Whether this is a status line, which the next report replaces.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Waiting(_) | Self::Downloading { .. } | Self::Unpacking(_))
    }
}

impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Waiting(package) => write!(f, "Waiting for another process to install {package}"),
            Self::Downloading { package, received, total } => {
                write!(f, "Downloading {package}: {}", HumanBytes(*received))?;
                total.map_or(Ok(()), |total| write!(f, " of {}", HumanBytes(total)))
            }
            Self::Unpacking(package) => write!(f, "Unpacking {package}"),
            Self::Installed { package, origin } => write!(f, "Installed {package}, {origin}"),
            Self::Retrying { url, reason, delay } => {
                write!(f, "Retrying {url} in {:.1} s: {reason}", delay.as_secs_f32())
            }
            Self::Note(text) | Self::Warning(text) => f.write_str(text),
        }
    }
}
