//! The client of the provider registry protocol, with service discovery.

use std::collections::BTreeMap;

use semver::Version;
use serde::Deserialize;
use url::Url;

use super::address::{Address, Host, Platform, ProviderBuild};
use super::candidate::{Candidate, Location, Lookup, Provenance};
use super::error::{InstallError, Result, printable};
use super::hash::{Hashes, Sum, zh};
use super::http::Http;
use super::links::{below, link, unusable};
use super::signature::signer;
use super::version::parse_version;

// The public registries write `null` for an empty list, hence the options.

#[derive(Deserialize)]
struct Services {
    #[serde(rename = "providers.v1")]
    providers: Option<String>,
}

#[derive(Deserialize)]
struct VersionList {
    versions: Option<Vec<Release>>,
    warnings: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Release {
    version: String,
    platforms: Option<Vec<Target>>,
}

#[derive(Deserialize)]
struct Target {
    os: String,
    arch: String,
}

#[derive(Deserialize)]
struct Download {
    protocols: Option<Vec<String>>,
    os: String,
    arch: String,
    filename: String,
    #[serde(rename = "download_url")]
    url: String,
    shasum: String,
    shasums_url: String,
    shasums_signature_url: Option<String>,
    signing_keys: Option<SigningKeys>,
    /// OpenTofu's extension, by platform.
    packages: Option<BTreeMap<String, Build>>,
}

#[derive(Deserialize)]
struct Build {
    hashes: Option<Vec<String>>,
}

impl Download {
    /// The sums in the checksum list, and the `h1:` hashes that the registry pairs with one of them.
    fn release_hashes(&self, listed: &Hashes) -> Hashes {
        let builds =
            self.packages.iter().flat_map(BTreeMap::values).filter_map(|build| build.hashes.as_ref());
        let vouched = builds.filter(|hashes| listed.accept(&hashes.iter().collect())).flatten();
        listed
            .union(&vouched.filter(|hash| hash.starts_with("h1:") && Hashes::is_well_formed(hash)).collect())
    }
}

#[derive(Deserialize)]
struct SigningKeys {
    gpg_public_keys: Option<Vec<SigningKey>>,
}

#[derive(Deserialize)]
struct SigningKey {
    ascii_armor: String,
}

pub(super) struct Listing {
    pub releases: BTreeMap<Version, Vec<Platform>>,
    pub warnings: Vec<String>,
}

/// The base URL of a host's registry. `configured` is the host's block in the CLI configuration, if it has one.
pub(super) async fn discover(http: &Http, host: &Host, configured: Option<&Option<String>>) -> Result<Url> {
    let not_a_registry = || InstallError::NotARegistry(host.clone());
    let url =
        Url::parse(&format!("https://{host}/.well-known/terraform.json")).map_err(|_| not_a_registry())?;
    let (service, found_at) = if let Some(service) = configured {
        (service.clone(), url)
    } else {
        let (services, found_at) = http.json::<Services>(&url, None).await?.ok_or_else(not_a_registry)?;
        (services.providers, found_at)
    };
    link(&found_at, &service.ok_or_else(not_a_registry)?)
}

pub(super) struct Registry<'a> {
    pub http: &'a Http,
    pub base: Url,
    /// The host in the provider's address, if its token may go to `base`.
    pub owner: Option<&'a Host>,
    /// Whether a release for which the registry lists no key is acceptable.
    pub allow_unsigned: bool,
}

impl Registry<'_> {
    fn url(&self, address: &Address, path: &str) -> Url {
        below(&self.base, &format!("{}/{}/{path}", address.namespace(), address.name()))
    }

    /// `None` if the registry has no such provider. Entries that are not versions are left out.
    pub(super) async fn list(&self, address: &Address) -> Result<Option<Listing>> {
        let Some((list, _)) =
            self.http.json::<VersionList>(&self.url(address, "versions"), self.owner).await?
        else {
            return Ok(None);
        };
        let releases = list.versions.into_iter().flatten().filter_map(|release| {
            let targets = release.platforms.iter().flatten();
            let platforms = targets.filter_map(|target| Platform::new(&target.os, &target.arch)).collect();
            Some((parse_version(&release.version)?, platforms))
        });
        let warnings = list.warnings.iter().flatten().map(|warning| printable(warning)).collect();
        Ok(Some(Listing { releases: releases.collect(), warnings }))
    }

    pub(super) async fn look_up(&self, package: &ProviderBuild) -> Result<Lookup> {
        let url = self
            .url(&package.address, &format!("{}/download/{}", package.version, package.platform.url_path()));
        let Some((download, found_at)) = self.http.json::<Download>(&url, self.owner).await? else {
            let listing = self.list(&package.address).await?;
            let platforms = listing.and_then(|mut listing| listing.releases.remove(&package.version));
            return Ok(Lookup::Missing(platforms.unwrap_or_default()));
        };
        if Platform::new(&download.os, &download.arch).as_ref() != Some(&package.platform) {
            return Err(unusable(&url, "it describes a build for another platform"));
        }
        let protocols: Vec<String> =
            download.protocols.iter().flatten().map(|text| printable(text)).collect();
        let supported = |protocol: &String| matches!(protocol.split('.').next(), Some("5" | "6"));
        if !protocols.is_empty() && !protocols.iter().any(supported) {
            return Err(InstallError::Protocol { package: package.clone().into(), protocols });
        }
        let sum =
            parse_sum(&download.shasum).ok_or_else(|| unusable(&url, "its shasum is not a SHA-256 sum"))?;
        let list = self.http.bytes(&link(&found_at, &download.shasums_url)?).await?;
        let origin = self.authenticate(package, &download, &found_at, &list).await?;
        let list = String::from_utf8_lossy(&list);
        let entries: Vec<(Sum, &str)> = list.lines().filter_map(parse_list_line).collect();
        if !entries.contains(&(sum, &download.filename)) {
            let reason =
                format!("the checksum list does not give the registry's sum for {:?}", download.filename);
            return Err(InstallError::Signature { package: package.clone().into(), reason });
        }
        Ok(Lookup::Offered(Box::new(Candidate {
            location: Location::Remote(link(&found_at, &download.url)?),
            source_name: format!("the registry {}", package.address.host()),
            expected: Hashes::from_iter([zh(&sum)]),
            release: download.release_hashes(&entries.iter().map(|(sum, _)| zh(sum)).collect()),
            origin,
        })))
    }

    async fn authenticate(
        &self,
        package: &ProviderBuild,
        download: &Download,
        found_at: &Url,
        list: &[u8],
    ) -> Result<Provenance> {
        let refused = |reason: String| InstallError::Signature { package: package.clone().into(), reason };
        let keys = download.signing_keys.iter().flat_map(|keys| keys.gpg_public_keys.iter().flatten());
        let keys: Vec<&str> = keys.map(|key| key.ascii_armor.as_str()).collect();
        if keys.is_empty() {
            let unsigned = self.allow_unsigned.then_some(Provenance::Unsigned);
            return unsigned.ok_or_else(|| refused("the registry lists no signing key".into()));
        }
        let url = link(found_at, download.shasums_signature_url.as_deref().unwrap_or_default())?;
        let key = signer(list, &self.http.bytes(&url).await?, &keys).map_err(refused)?;
        Ok(Provenance::Signed { key })
    }
}

fn parse_sum(text: &str) -> Option<Sum> {
    hex::decode(text).ok()?.try_into().ok()
}

/// A line of `sha256sum`, which marks binary mode with a star.
fn parse_list_line(line: &str) -> Option<(Sum, &str)> {
    let (sum, name) = line.trim().split_once(char::is_whitespace)?;
    Some((parse_sum(sum)?, name.trim_start().trim_start_matches('*')))
}
