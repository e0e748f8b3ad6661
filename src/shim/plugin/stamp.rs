//! Which binary a schema belongs to, without reading all of it: hashing AWS's would take a second.

use std::io::Read;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};

use super::Target;

/// ELF, Mach-O (one architecture, or several) and PE. A script may run another binary each time.
const NATIVE: [&[u8]; 4] = [b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"MZ"];
/// This much of a file's start holds Go's build ID.
const HEAD: u64 = 64 << 10;

/// One state of one file.
#[derive(PartialEq, Eq)]
pub(super) struct Stamp {
    pub path: PathBuf,
    /// What a copy has too.
    content: String,
    place: String,
    changed: SystemTime,
}

impl Stamp {
    pub(super) fn of(target: &Target) -> Option<Self> {
        let Target::Binary(path) = target else { return None };
        let (file, mut head) = (std::fs::File::open(path).ok()?, Vec::new());
        let metadata = file.metadata().ok()?;
        file.take(HEAD).read_to_end(&mut head).ok()?;
        NATIVE.iter().find(|native| head.starts_with(native))?;
        // The file's name is there because a binary can act on it.
        let name = path.file_name()?.display();
        let content = format!("{name} {} {}", metadata.len(), hex::encode(Sha256::digest(head)));
        let (inode, changed) = inode(&metadata)?;
        let place = format!("{inode} {:?} {changed:?}", metadata.modified().ok()?);
        Some(Self { path: path.clone(), content, place, changed })
    }

    /// With the hash of its package, a binary is the same wherever and whenever it is unpacked.
    pub(super) fn identity(&self, verified_hash: Option<&str>) -> String {
        format!("{} {}", self.content, verified_hash.unwrap_or(&self.place))
    }

    pub(super) fn is_current(&self, target: &Target) -> bool {
        Self::of(target).as_ref() == Some(self)
    }

    /// A second change within one tick of the file system's clock would leave the same stamp.
    pub(super) fn has_settled(&self) -> bool {
        let whole_seconds =
            self.changed.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|time| time.subsec_nanos() == 0);
        let tick = Duration::from_millis(if whole_seconds { 2000 } else { 10 });
        self.changed.elapsed().is_ok_and(|age| age > tick)
    }
}

/// The inode and its change time, which moves with every write, and which no program can set back.
#[cfg(unix)]
fn inode(metadata: &std::fs::Metadata) -> Option<(String, SystemTime)> {
    use std::os::unix::fs::MetadataExt;
    let changed = Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
    Some((format!("{}:{}", metadata.dev(), metadata.ino()), SystemTime::UNIX_EPOCH + changed))
}

#[cfg(not(unix))]
fn inode(metadata: &std::fs::Metadata) -> Option<(String, SystemTime)> {
    Some((String::new(), metadata.modified().ok()?))
}
