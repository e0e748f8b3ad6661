//! OpenTofu's layout of a repository: a tag for each version, whose index has a manifest for each platform,
//! whose one layer is the release's own archive.

use std::collections::BTreeSet;

use reqwest::header::LINK;
use semver::Version;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use url::Url;

use super::repository::Repository;
use super::session::Session;
use crate::shim::install::address::{Platform, ProviderBuild};
use crate::shim::install::error::Result;
use crate::shim::install::hash::{Hashes, Sum, zh};
use crate::shim::install::http::parse_json;
use crate::shim::install::links::{absent, link, unusable};
use crate::shim::install::transport::{Head, Request, Sink, Transport};

const PROVIDER: &str = "application/vnd.opentofu.provider";
const TARGET: &str = "application/vnd.opentofu.provider-target";
const ARCHIVE: &str = "archive/zip";
const MANIFESTS: &str = "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json";
const MAX_PAGES: usize = 1000;

#[derive(Deserialize)]
struct Tags {
    tags: Option<Vec<String>>,
}

/// An index, or the manifest of one platform.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Manifest {
    artifact_type: Option<String>,
    manifests: Option<Vec<Descriptor>>,
    layers: Option<Vec<Descriptor>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Descriptor {
    media_type: String,
    artifact_type: Option<String>,
    digest: String,
    platform: Option<Target>,
}

#[derive(Deserialize)]
struct Target {
    os: String,
    architecture: String,
    #[serde(rename = "os.version")]
    os_version: Option<String>,
}

impl Descriptor {
    fn platform(&self) -> Option<Platform> {
        let target = self.platform.as_ref().filter(|_| self.artifact_type.as_deref() == Some(TARGET))?;
        let general = target.os_version.as_ref().is_none_or(String::is_empty);
        Platform::new(&target.os, &target.architecture).filter(|_| general)
    }

    fn sum(&self, found_at: &Url) -> Result<Sum> {
        let sum = self.digest.strip_prefix("sha256:").and_then(|sum| hex::decode(sum).ok()?.try_into().ok());
        sum.ok_or_else(|| unusable(found_at, "a digest in it is not a SHA-256 sum"))
    }
}

/// What a repository has of one version.
#[derive(Default)]
pub(in crate::shim::install) struct Listing {
    /// The archive for the platform that was asked for, and its hash.
    pub archive: Option<(Url, String)>,
    pub platforms: Vec<Platform>,
    /// The hashes of all platforms' archives.
    pub release: Hashes,
}

struct Reader<'a> {
    session: &'a Session,
    transport: &'a Transport,
    repository: &'a Repository,
}

impl Reader<'_> {
    async fn get(&self, url: &Url, accept: Option<&'static str>) -> Result<Option<(Vec<u8>, Head)>> {
        let (request, mut body) = (Request { accept, ..Request::new(url) }, Vec::new());
        let head =
            self.session.get(self.transport, self.repository, request, &mut Sink::Memory(&mut body)).await?;
        Ok(head.map(|head| (body, head)))
    }

    /// The sum of the archive in the manifest that `entry` of the index at `index` describes.
    async fn archive_sum(&self, index: &Url, entry: &Descriptor) -> Result<Sum> {
        let sum = entry.sum(index)?;
        let url = self.repository.url(&format!("manifests/sha256:{}", hex::encode(sum)));
        let (body, _) = self.get(&url, Some(MANIFESTS)).await?.ok_or_else(|| absent(&url))?;
        if Sha256::digest(&body)[..] != sum {
            return Err(unusable(&url, "the manifest does not match its digest"));
        }
        let layers = parse_json::<Manifest>(&url, &body)?.layers.unwrap_or_default();
        match layers.iter().filter(|layer| layer.media_type == ARCHIVE).collect::<Vec<_>>()[..] {
            [layer] => layer.sum(&url),
            _ => Err(unusable(&url, format!("the manifest must have exactly one layer of type {ARCHIVE}"))),
        }
    }
}

/// `None` if there is no such repository. Tags that are not versions are left out.
pub(in crate::shim::install) async fn versions(
    session: &Session,
    transport: &Transport,
    repository: &Repository,
) -> Result<Option<Vec<Version>>> {
    let (reader, first) = (Reader { session, transport, repository }, repository.url("tags/list"));
    let (mut url, mut found) = (first.clone(), Vec::new());
    for page in 0..MAX_PAGES {
        let Some((body, head)) = reader.get(&url, None).await? else {
            return if page == 0 { Ok(None) } else { Err(absent(&url)) };
        };
        // A tag cannot hold a `+`.
        let tags = parse_json::<Tags>(&url, &body)?.tags.unwrap_or_default();
        found.extend(tags.iter().filter_map(|tag| Version::parse(&tag.replace('_', "+")).ok()));
        let next = head.headers.get(LINK).and_then(|it| it.to_str().ok()?.strip_prefix('<')?.split_once('>'));
        let Some((next, _)) = next else { return Ok(Some(found)) };
        url = link(&head.url, next)?;
        if url.origin() != first.origin() {
            return Err(unusable(&first, "its next page is on another host"));
        }
    }
    Err(unusable(&first, format!("it has more than {MAX_PAGES} pages")))
}

pub(in crate::shim::install) async fn look_up(
    session: &Session,
    transport: &Transport,
    repository: &Repository,
    package: &ProviderBuild,
) -> Result<Listing> {
    let reader = Reader { session, transport, repository };
    let url = repository.url(&format!("manifests/{}", package.version).replace('+', "_"));
    let Some((body, _)) = reader.get(&url, Some(MANIFESTS)).await? else { return Ok(Listing::default()) };
    let index: Manifest = parse_json(&url, &body)?;
    if index.artifact_type.as_deref() != Some(PROVIDER) {
        return Err(unusable(&url, format!("it is not an index with the artifact type {PROVIDER}")));
    }
    let builds: Vec<(Platform, &Descriptor)> =
        index.manifests.iter().flatten().filter_map(|entry| Some((entry.platform()?, entry))).collect();
    let platforms: BTreeSet<Platform> = builds.iter().map(|(platform, _)| platform.clone()).collect();
    let mut listing = Listing { platforms: platforms.into_iter().collect(), ..Listing::default() };
    let (own, others): (Vec<_>, Vec<_>) =
        builds.iter().partition(|(platform, _)| *platform == package.platform);
    let sum = match own[..] {
        [] => return Ok(listing),
        [(_, entry)] => reader.archive_sum(&url, entry).await?,
        _ => return Err(unusable(&url, format!("it has several manifests for {}", package.platform))),
    };
    listing.archive = Some((repository.url(&format!("blobs/sha256:{}", hex::encode(sum))), zh(&sum)));
    let mut sums = vec![sum];
    for (_, entry) in others {
        // A mirror may hold only some of the platforms that its index names. The rest go unpinned.
        sums.extend(reader.archive_sum(&url, entry).await.ok());
    }
    listing.release = sums.iter().map(zh).collect();
    Ok(listing)
}
