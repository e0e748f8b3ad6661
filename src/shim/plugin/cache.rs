//! Schema replies on disk. Asking AWS for its schema costs seconds and 200 MB, on every start.
//!
//! The cache is only ever a short cut: whatever is wrong with it, the provider is asked instead.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use bytes::{Buf, Bytes};
use sha2::{Digest, Sha256};

use super::Target;
use super::protocol::Protocol;
use super::schemas::RawSchema;
use crate::shim::schema::{Presence, ProviderSchema};

/// Changes with the layout: this tag, a CRC-32 of the rest, the protocol, the first reply's length, both replies.
const TAG: &[u8; 8] = b"schema2\n";
/// The oldest entries make way past this size. AWS's, the largest, takes about 1 MB.
const MOST_BYTES: u64 = 64 << 20;
/// The folder is the user's choice and may hold other files, so ours are known by this ending.
const SUFFIX: &str = ".tfschema";
/// ELF, Mach-O (one architecture, or several) and PE. A script may run another binary each time.
const NATIVE: [&[u8]; 4] = [b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"MZ"];

pub struct SchemaCache {
    folder: PathBuf,
    environment: [u8; 32],
}

/// Tells one state of a binary from another without reading it: hashing AWS's would take seconds.
#[derive(PartialEq, Eq)]
pub(super) struct Stamp {
    facts: String,
    changed: SystemTime,
}

impl Stamp {
    pub(super) fn of(target: &Target) -> Option<Self> {
        let Target::Binary(path) = target else { return None };
        let (mut file, mut magic) = (std::fs::File::open(path).ok()?, [0; 4]);
        file.read_exact(&mut magic).ok()?;
        NATIVE.iter().find(|native| magic.starts_with(native))?;
        let metadata = file.metadata().ok()?;
        let (identity, changed) = identity(path, &metadata)?;
        // The file's name is there because a binary can act on it.
        let (name, size, modified) = (path.file_name(), metadata.len(), metadata.modified().ok()?);
        let facts = format!("{name:?} {identity} {size} {modified:?} {changed:?}");
        Some(Self { facts, changed })
    }

    pub(super) fn is_current(&self, target: &Target) -> bool {
        Self::of(target).as_ref() == Some(self)
    }

    /// A second change within one tick of the file system's clock would leave the same stamp.
    fn has_settled(&self) -> bool {
        let whole_seconds =
            self.changed.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|time| time.subsec_nanos() == 0);
        let tick = Duration::from_millis(if whole_seconds { 2000 } else { 10 });
        self.changed.elapsed().is_ok_and(|age| age > tick)
    }
}

/// The inode's change time moves with every write, and no program can set it back.
#[cfg(unix)]
fn identity(_: &Path, metadata: &std::fs::Metadata) -> Option<(String, SystemTime)> {
    use std::os::unix::fs::MetadataExt;
    let changed = Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
    Some((format!("{}:{}", metadata.dev(), metadata.ino()), SystemTime::UNIX_EPOCH + changed))
}

/// With no such time, the head of the file stands in: it holds Go's build ID.
#[cfg(not(unix))]
fn identity(path: &Path, metadata: &std::fs::Metadata) -> Option<(String, SystemTime)> {
    let mut head = Sha256::new();
    io::copy(&mut std::fs::File::open(path).ok()?.take(64 << 10), &mut head).ok()?;
    Some((hex::encode(head.finalize()), metadata.modified().ok()?))
}

impl SchemaCache {
    /// A schema can depend on the environment, so an entry serves only runs with these same variables.
    pub fn new(folder: PathBuf, environment: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        let mut variables: Vec<_> = environment.into_iter().collect();
        variables.sort();
        let mut hash = Sha256::new();
        for (name, value) in variables {
            hash.update([name.as_encoded_bytes(), b"=", value.as_encoded_bytes(), b"\0"].concat());
        }
        Self { folder, environment: hash.finalize().into() }
    }

    fn entry(&self, stamp: &Stamp) -> PathBuf {
        let key = Sha256::new().chain_update(self.environment).chain_update(&stamp.facts).finalize();
        self.folder.join(hex::encode(key) + SUFFIX)
    }

    pub(super) fn load(&self, stamp: &Stamp) -> Option<RawSchema> {
        let mut rest = Bytes::from(std::fs::read(self.entry(stamp)).ok()?);
        rest.starts_with(TAG).then(|| rest.advance(TAG.len()))?;
        (rest.try_get_u32().ok()? == checksum(&[&rest])).then_some(())?;
        let protocol = Protocol::from_number(rest.try_get_u8().ok()?)?;
        let length = usize::try_from(rest.try_get_u64().ok()?).ok().filter(|&length| length <= rest.len())?;
        Some(RawSchema { protocol, schemas: rest.split_to(length), identities: rest, deflated: true })
    }

    pub(super) fn store(&self, stamp: &Stamp, raw: &RawSchema, schema: &ProviderSchema) {
        // SDKv2 shows a required setting as optional while it has a default, which may come from a file.
        // Kept as required, such a setting would be demanded by the SDKs made from this schema.
        let mut settings = schema.config.block.fields.values();
        let may_go_stale = settings.any(|field| !field.is_block() && field.presence == Presence::Required);
        if !may_go_stale
            && stamp.has_settled()
            && let Err(error) = raw.deflate().and_then(|raw| self.write(&self.entry(stamp), &raw))
        {
            tracing::debug!("the schema was not cached: {error}");
        }
    }

    fn write(&self, entry: &Path, raw: &RawSchema) -> io::Result<()> {
        fs_err::create_dir_all(&self.folder)?;
        let length = (raw.schemas.len() as u64).to_be_bytes();
        let parts: [&[u8]; 4] = [&[raw.protocol as u8], &length, &raw.schemas, &raw.identities];
        let mut file = tempfile::Builder::new().suffix(SUFFIX).tempfile_in(&self.folder)?;
        for part in [TAG.as_slice(), &checksum(&parts).to_be_bytes()].into_iter().chain(parts) {
            file.write_all(part)?;
        }
        file.persist(entry)?;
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
