//! Schema replies on disk. Asking AWS for its schema costs seconds and 200 MB, on every start.
//!
//! The cache is only ever a short cut: whatever is wrong with it, the provider is asked instead.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use bytes::{Buf, Bytes};
use sha2::{Digest, Sha256};

use super::protocol::Protocol;
use super::schemas::RawSchema;
use super::shaping::{Mentions, mentions, shaping};
use super::stamp::Stamp;
use crate::shim::schema::{Presence, ProviderSchema};

/// Changes with the layout: this tag, a CRC-32 of the rest, and the rest. In an entry that is the protocol, the first
/// reply's length and both replies; in an index, [`Mentions`] as JSON.
const TAG: &[u8; 8] = b"schema3\n";
/// The oldest entries make way past this size. AWS's, the largest, takes about 1 MB.
const MOST_BYTES: u64 = 64 << 20;
/// The folder is the user's choice and may hold other files, so ours are known by this ending.
const SUFFIX: &str = ".tfschema";

pub struct SchemaCache {
    pub folder: PathBuf,
    /// Those that may shape a schema.
    pub variables: Vec<(OsString, OsString)>,
    /// The hash that the binary's package has been checked against, if it is an installed one.
    pub verified_hash: Option<String>,
}

/// One binary's part of the cache: an index of the variables that it mentions, and an entry for each state of them.
pub(super) struct Shelf<'a> {
    cache: &'a SchemaCache,
    stamp: &'a Stamp,
    provider: &'a str,
    identity: String,
    mentions: Mentions,
    has_learnt: bool,
}

impl<'a> Shelf<'a> {
    pub(super) fn new(cache: &'a SchemaCache, stamp: &'a Stamp, provider: &'a str) -> Self {
        let identity = stamp.identity(cache.verified_hash.as_deref());
        let mut shelf =
            Self { cache, stamp, provider, identity, mentions: Mentions::new(), has_learnt: false };
        let index = read(&shelf.index()).and_then(|json| serde_json::from_slice(&json).ok());
        shelf.mentions = index.unwrap_or_default();
        shelf
    }

    /// Searches the binary for the variables that are new to the index.
    pub(super) async fn learn(&mut self) {
        let names = self.cache.variables.iter().map(|(name, _)| name.to_string_lossy().into_owned());
        let (new, binary): (Vec<_>, _) =
            (names.filter(|name| !self.mentions.contains_key(name)).collect(), self.stamp.path.clone());
        if new.is_empty() {
            return;
        }
        // Not one of the runtime's, which would stay for a while, and keep its memory.
        let (send, found) = tokio::sync::oneshot::channel();
        if std::thread::Builder::new().spawn(move || send.send(mentions(&binary, new))).is_ok()
            && let Ok(found) = found.await
        {
            self.mentions.extend(found);
            self.has_learnt = true;
        }
    }

    fn index(&self) -> PathBuf {
        self.cache.folder.join(format!("{}.index{SUFFIX}", hex::encode(Sha256::digest(&self.identity))))
    }

    fn entry(&self) -> PathBuf {
        let shapes = self.cache.variables.iter().filter_map(|(name, value)| {
            let text = name.to_string_lossy();
            let is_mentioned = name.to_str().and_then(|name| self.mentions.get(name)) != Some(&false);
            let value = shaping(self.provider, &text, value.as_encoded_bytes(), is_mentioned)?;
            Some([b"\0", name.as_encoded_bytes(), b"=", value].concat())
        });
        let mut shapes: Vec<_> = shapes.collect();
        shapes.sort();
        let key = Sha256::new().chain_update(&self.identity).chain_update(shapes.concat()).finalize();
        self.cache.folder.join(hex::encode(key) + SUFFIX)
    }

    pub(super) async fn load(&mut self) -> Option<RawSchema> {
        // Without an index there is no entry, and the search can wait for the provider's start.
        if self.mentions.is_empty() && !self.cache.variables.is_empty() {
            return None;
        }
        self.learn().await;
        let mut rest = read(&self.entry())?;
        let protocol = Protocol::from_number(rest.try_get_u8().ok()?)?;
        let length = usize::try_from(rest.try_get_u64().ok()?).ok().filter(|&length| length <= rest.len())?;
        log_failure(self.write_index());
        Some(RawSchema { protocol, schemas: rest.split_to(length), identities: rest, deflated: true })
    }

    pub(super) fn store(&self, raw: &RawSchema, schema: &ProviderSchema) {
        // SDKv2 shows a required setting as optional while it has a default, which may come from a file.
        // Kept as required, such a setting would be demanded by the SDKs made from this schema.
        let mut settings = schema.config.block.fields.values();
        let may_go_stale = settings.any(|field| !field.is_block() && field.presence == Presence::Required);
        if !may_go_stale && self.stamp.has_settled() {
            log_failure(raw.deflate().and_then(|raw| {
                let length = (raw.schemas.len() as u64).to_be_bytes();
                self.cache
                    .write(&self.entry(), &[&[raw.protocol as u8], &length, &raw.schemas, &raw.identities])?;
                self.write_index()
            }));
        }
    }

    fn write_index(&self) -> io::Result<()> {
        if self.has_learnt {
            self.cache.write(&self.index(), &[&serde_json::to_vec(&self.mentions)?])
        } else {
            Ok(())
        }
    }
}

fn log_failure(result: io::Result<()>) {
    if let Err(error) = result {
        tracing::debug!("the schema was not cached: {error}");
    }
}

fn read(file: &Path) -> Option<Bytes> {
    let mut rest = Bytes::from(std::fs::read(file).ok()?);
    rest.starts_with(TAG).then(|| rest.advance(TAG.len()))?;
    (rest.try_get_u32().ok()? == checksum(&[&rest])).then_some(rest)
}

impl SchemaCache {
    fn write(&self, path: &Path, parts: &[&[u8]]) -> io::Result<()> {
        fs_err::create_dir_all(&self.folder)?;
        let mut file = tempfile::Builder::new().suffix(SUFFIX).tempfile_in(&self.folder)?;
        for part in [TAG.as_slice(), &checksum(parts).to_be_bytes()].iter().chain(parts) {
            file.write_all(part)?;
        }
        file.persist(path)?;
        self.trim()
    }

    fn trim(&self) -> io::Result<()> {
        let entries = fs_err::read_dir(&self.folder)?.filter_map(Result::ok);
        let mut by_age: Vec<_> = entries
            .filter(|entry| entry.file_name().to_string_lossy().ends_with(SUFFIX))
            .filter_map(|entry| {
                let metadata = entry.metadata().ok()?;
                Some((metadata.modified().ok()?, metadata.len(), entry.path()))
            })
            .collect();
        by_age.sort();
        let mut total = 0;
        for (_, size, path) in by_age.iter().rev() {
            total += size;
            if total > MOST_BYTES {
                fs_err::remove_file(path)?;
            }
        }
        Ok(())
    }
}

fn checksum(parts: &[&[u8]]) -> u32 {
    let mut crc = flate2::Crc::new();
    for part in parts {
        crc.update(part);
    }
    crc.sum()
}
