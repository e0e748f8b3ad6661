//! Package hashes as a lock file writes them: `zh:` of an archive, `h1:` of the files in it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read, Write};
use std::path::Path;

// Assembly, which hashes a large provider quickly on any processor and in any build profile.
use aws_lc_rs::digest::{Context, SHA256};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

use super::files::files_below;

pub(super) type Sum = [u8; 32];

/// A sorted set of hashes. Schemes that this release does not know are kept, and match nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hashes(BTreeSet<String>);

impl Hashes {
    /// `scheme:value`, with nothing that needs quoting in a lock file.
    pub(super) fn is_well_formed(hash: &str) -> bool {
        hash.split_once(':').is_some_and(|(scheme, value)| !scheme.is_empty() && !value.is_empty())
            && hash.bytes().all(|byte| byte.is_ascii_alphanumeric() || b":+/=-_".contains(&byte))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// As pins: whether a package with the hashes `actual` may be used. No pins accept anything.
    pub fn accept(&self, actual: &Self) -> bool {
        self.is_empty() || !self.0.is_disjoint(&actual.0)
    }

    pub fn of_archives(&self) -> Self {
        self.iter().filter(|hash| hash.starts_with("zh:")).collect()
    }

    /// One build has at most one hash of each scheme.
    pub fn cover_several_builds(&self) -> bool {
        ["h1:", "zh:"].iter().any(|scheme| self.iter().filter(|hash| hash.starts_with(scheme)).count() > 1)
    }

    pub fn union(&self, other: &Self) -> Self {
        Self(&self.0 | &other.0)
    }
}

impl<S: AsRef<str>> FromIterator<S> for Hashes {
    fn from_iter<I: IntoIterator<Item = S>>(hashes: I) -> Self {
        let normal = |hash: &str| match hash.split_once(':') {
            Some((scheme, _)) if scheme.eq_ignore_ascii_case("zh") => hash.to_ascii_lowercase(),
            Some((scheme, value)) => format!("{}:{value}", scheme.to_ascii_lowercase()),
            None => hash.to_owned(),
        };
        Self(hashes.into_iter().map(|hash| normal(hash.as_ref())).collect())
    }
}

impl std::fmt::Display for Hashes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&super::error::joined(&self.0))
    }
}

pub(super) fn zh(sum: &Sum) -> String {
    format!("zh:{}", hex::encode(sum))
}

/// The `h1:` hash, from each file's sum by its relative path.
pub(super) fn h1(files: &BTreeMap<String, Sum>) -> String {
    let mut listing = Context::new(&SHA256);
    for (path, sum) in files {
        listing.update(format!("{}  {path}\n", hex::encode(sum)).as_bytes());
    }
    format!("h1:{}", STANDARD.encode(listing.finish()))
}

pub(super) fn h1_of_folder(folder: &Path) -> io::Result<String> {
    let sums = files_below(folder)?.into_iter().map(|(name, path)| Ok((name, sum_of_file(&path)?)));
    Ok(h1(&sums.collect::<io::Result<_>>()?))
}

pub(super) fn sum_of_file(path: &Path) -> io::Result<Sum> {
    copy_and_sum(&mut fs_err::File::open(path)?, &mut io::sink()).map(|(sum, _)| sum)
}

/// Returns the sum and the length of what was copied.
pub(super) fn copy_and_sum(from: &mut impl Read, to: &mut impl Write) -> io::Result<(Sum, u64)> {
    let mut hasher = Context::new(&SHA256);
    let mut buffer = vec![0; 256 * 1024];
    let mut length = 0;
    loop {
        let count = match from.read(&mut buffer) {
            Ok(0) => return Ok((hasher.finish().as_ref().try_into().map_err(io::Error::other)?, length)),
            Ok(count) => count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => return Err(error),
        };
        hasher.update(&buffer[..count]);
        to.write_all(&buffer[..count])?;
        length += count as u64;
    }
}
