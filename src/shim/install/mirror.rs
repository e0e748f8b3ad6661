//! Mirrors: reading one from a folder or over the network, and writing one that serves as both.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use semver::Version;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use url::Url;

use super::address::{Address, ProviderBuild};
use super::candidate::{Candidate, Location, Lookup, Provenance};
use super::error::Result;
use super::files::{create_parent, if_present, write_atomically};
use super::hash::{Hashes, h1_of_folder, sum_of_file, zh};
use super::http::Http;
use super::layout::{Stored, archive_name, provider_folder, scan, unpacked_folder};
use super::links::{below, link, shown};
use super::oci::{self, Repository, Session};
use super::version::parse_version;
use crate::shim::encoding::decode_text;

/// `index.json`.
#[derive(Deserialize)]
struct Index {
    versions: Option<BTreeMap<String, serde_json::Value>>,
}

/// `VERSION.json`.
#[derive(Default, Deserialize, Serialize)]
struct Release {
    archives: BTreeMap<String, Archive>,
}

#[derive(Deserialize, Serialize)]
struct Archive {
    hashes: Option<Vec<String>>,
    url: String,
}

impl Archive {
    fn hashes(&self) -> Hashes {
        self.hashes.iter().flatten().filter(|hash| Hashes::is_well_formed(hash)).collect()
    }
}

pub(super) fn network_name(base: &Url) -> String {
    format!("the mirror {}", shown(base))
}

pub(super) fn folder_name(root: &Path) -> String {
    format!("the mirror {}{}", root.display(), if root.is_dir() { "" } else { " (which is not a folder)" })
}

/// `None` if the mirror has no such provider.
pub(super) async fn network_versions(
    http: &Http,
    base: &Url,
    address: &Address,
) -> Result<Option<Vec<Version>>> {
    let index = http.json::<Index>(&below(base, &format!("{address}/index.json")), None).await?;
    let names = index.map(|(index, _)| index.versions.unwrap_or_default().into_keys());
    Ok(names.map(|names| names.filter_map(|name| parse_version(&name)).collect()))
}

pub(super) async fn network_look_up(http: &Http, base: &Url, package: &ProviderBuild) -> Result<Lookup> {
    let url = below(base, &format!("{}/{}.json", package.address, package.version));
    let Some((release, found_at)) = http.json::<Release>(&url, None).await? else {
        return Ok(Lookup::Missing(Vec::new()));
    };
    let Some(archive) = release.archives.get(&package.platform.to_string()) else {
        return Ok(Lookup::Missing(release.archives.keys().filter_map(|name| name.parse().ok()).collect()));
    };
    Ok(Lookup::Offered(Box::new(Candidate {
        location: Location::Remote(link(&found_at, &archive.url)?),
        source_name: network_name(base),
        expected: archive.hashes.iter().flatten().map(|hash| super::error::printable(hash)).collect(),
        release: release
            .archives
            .values()
            .fold(Hashes::default(), |all, archive| all.union(&archive.hashes())),
        origin: Provenance::Mirror,
    })))
}

pub(super) fn oci_name(repository: &Repository) -> String {
    format!("the OCI mirror {repository}")
}

pub(super) async fn oci_look_up(
    http: &Http,
    session: &Session,
    repository: Repository,
    package: &ProviderBuild,
) -> Result<Lookup> {
    let listing = oci::look_up(session, &http.transport, &repository, package).await?;
    let Some((url, hash)) = listing.archive else { return Ok(Lookup::Missing(listing.platforms)) };
    Ok(Lookup::Offered(Box::new(Candidate {
        source_name: oci_name(&repository),
        location: Location::Oci(repository, url),
        expected: Hashes::from_iter([hash]),
        release: listing.release,
        origin: Provenance::Mirror,
    })))
}

pub(super) fn folder_versions(root: &Path, address: &Address) -> io::Result<Option<Vec<Version>>> {
    let found = scan(root, |candidate| candidate == address)?;
    Ok((!found.is_empty()).then(|| found.into_iter().map(|(package, _)| package.version).collect()))
}

/// Also hashes the builds for other platforms, so that they can be pinned.
pub(super) fn folder_look_up(root: &Path, package: &ProviderBuild) -> io::Result<Lookup> {
    let mut builds = scan(root, |candidate| *candidate == package.address)?;
    builds.retain(|(build, _)| build.version == package.version);
    // An archive can be checked against both kinds of hash, a folder against one.
    builds.sort_by_key(|(_, stored)| matches!(stored, Stored::Folder(_)));
    let (own, others): (Vec<_>, Vec<_>) = builds.into_iter().partition(|(build, _)| build == package);
    let Some((_, stored)) = own.into_iter().next() else {
        return Ok(Lookup::Missing(others.into_iter().map(|(build, _)| build.platform).collect()));
    };
    let release = others.iter().map(|(_, stored)| match stored {
        Stored::Archive(archive) => sum_of_file(archive).map(|sum| zh(&sum)),
        Stored::Folder(folder) => h1_of_folder(folder),
    });
    Ok(Lookup::Offered(Box::new(Candidate {
        location: Location::Local(stored),
        source_name: folder_name(root),
        expected: Hashes::default(),
        release: release.collect::<io::Result<_>>()?,
        origin: Provenance::Mirror,
    })))
}

/// Moves a verified package, which must be on the same file system, into the mirror at `root`.
/// An archive is also entered in the network protocol's indexes. Returns its new path.
pub(super) fn publish(
    root: &Path,
    package: &ProviderBuild,
    verified: &Stored,
    hashes: &Hashes,
) -> io::Result<PathBuf> {
    let folder = provider_folder(root, &package.address);
    let (staged, target) = match verified {
        Stored::Archive(archive) => (archive, folder.join(archive_name(package))),
        Stored::Folder(files) => (files, unpacked_folder(root, package)),
    };
    create_parent(&target)?;
    if target.is_dir() {
        fs_err::remove_dir_all(&target)?;
    }
    fs_err::rename(staged, &target)?;
    if matches!(verified, Stored::Archive(_)) {
        update_json(&folder.join(format!("{}.json", package.version)), |release: &mut Release| {
            let hashes = Some(hashes.iter().map(String::from).collect());
            release
                .archives
                .insert(package.platform.to_string(), Archive { hashes, url: archive_name(package) });
        })?;
        update_json(&folder.join("index.json"), |index: &mut BTreeMap<String, serde_json::Map<_, _>>| {
            index
                .entry("versions".into())
                .or_default()
                .insert(package.version.to_string(), serde_json::json!({}));
        })?;
    }
    Ok(target)
}

fn update_json<T: Default + DeserializeOwned + Serialize>(
    file: &Path,
    change: impl FnOnce(&mut T),
) -> io::Result<()> {
    let damaged = |error| io::Error::other(format!("{} is not a mirror index: {error}", file.display()));
    let existing = if_present(fs_err::read(file))?;
    let existing = existing.map(|bytes| serde_json::from_str(&decode_text(&bytes).0));
    let mut document = existing.transpose().map_err(damaged)?.unwrap_or_default();
    change(&mut document);
    write_atomically(file, &serde_json::to_vec_pretty(&document)?)
}
