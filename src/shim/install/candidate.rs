//! A package as a registry or mirror offers it, and the checks that its bytes must pass.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use url::Url;

use super::address::{Platform, ProviderBuild};
use super::archive::{ArchiveError, Unpacked, unpack};
use super::error::InstallError;
use super::hash::{Hashes, h1_of_folder, sum_of_file, zh};
use super::layout::{Stored, copy_folder, find_executable, make_executable};
use super::oci::Repository;

/// Who vouched for a package when it entered the cache.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Provenance {
    Signed {
        key: String,
    },
    Unsigned,
    Mirror,
    PluginCache,
    /// Another program put it there.
    Adopted,
}

impl fmt::Display for Provenance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Signed { key } => write!(f, "signed with key {key}"),
            Self::Unsigned => f.write_str("not signed"),
            Self::Mirror => f.write_str("from a mirror"),
            Self::PluginCache => f.write_str("from the plugin cache"),
            Self::Adopted => f.write_str("put there by another program"),
        }
    }
}

pub(super) enum Location {
    Remote(Url),
    Oci(Repository, Url),
    Local(Stored),
}

pub(super) struct Candidate {
    pub location: Location,
    /// The registry or mirror, for messages.
    pub source_name: String,
    /// What the source says this package hashes to. Any one must match.
    pub expected: Hashes,
    /// The hashes of the version on every platform that the source has.
    pub release: Hashes,
    pub origin: Provenance,
}

/// A source's answer about one package.
pub(super) enum Lookup {
    Offered(Box<Candidate>),
    /// With the platforms for which the source does have this version.
    Missing(Vec<Platform>),
}

impl Candidate {
    /// Unpacks or copies `stored` to the new folder `into`. Returns its hashes if the source and `pins` accept them.
    pub(super) fn verify(
        &self,
        package: &ProviderBuild,
        stored: &Stored,
        pins: &Hashes,
        into: &Path,
    ) -> Result<Hashes, InstallError> {
        let actual: Hashes = match stored {
            Stored::Archive(archive) => {
                let of_archive = zh(&sum_of_file(archive)?);
                // Where the archive's own sum can decide, bad bytes never reach the unpacker.
                if self.expected == self.expected.of_archives() {
                    self.check_expected(package, &Hashes::from_iter([&of_archive]))?;
                }
                let Unpacked { of_files, of_entries } =
                    unpack(archive, into).map_err(|error| match error {
                        ArchiveError::Refused(reason) => {
                            InstallError::Archive { package: package.clone().into(), reason }
                        }
                        ArchiveError::Io(error) => error.into(),
                    })?;
                // The folder can never be checked against this one, so it is kept only where it is known.
                let known = self.expected.iter().chain(pins.iter()).any(|hash| hash == of_entries);
                [of_archive, of_files].into_iter().chain(known.then_some(of_entries)).collect()
            }
            Stored::Folder(folder) => {
                copy_folder(folder, into)?;
                [h1_of_folder(into)?].into_iter().collect()
            }
        };
        self.check_expected(package, &actual)?;
        if !pins.accept(&actual) {
            let (package, source_name) = (package.clone().into(), self.source_name.clone());
            return Err(InstallError::NotPinned { package, source_name, actual: actual.to_string() });
        }
        make_executable(&executable_in(into, package)?)?;
        Ok(actual)
    }

    fn check_expected(&self, package: &ProviderBuild, actual: &Hashes) -> Result<(), InstallError> {
        if self.expected.accept(actual) {
            return Ok(());
        }
        Err(InstallError::Checksum {
            package: package.clone().into(),
            source_name: self.source_name.clone(),
            expected: self.expected.to_string(),
            actual: actual.to_string(),
        })
    }
}

fn executable_in(folder: &Path, package: &ProviderBuild) -> Result<PathBuf, InstallError> {
    let name = package.address.name();
    find_executable(folder, name)?.ok_or_else(|| InstallError::NoExecutable {
        place: format!("the package {package}"),
        name: name.into(),
    })
}
