//! The package cache, laid out `HOST/NAMESPACE/TYPE/VERSION/OS_ARCH/` and shared with other programs.
//!
//! A package is assembled aside, under a lock, and enters by one rename. A receipt keeps its hashes with
//! the sizes and times of its files, so that a warm start checks its pins without reading the binary.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use semver::Version;
use serde::{Deserialize, Serialize};

use super::address::{Address, Platform, ProviderBuild};
use super::candidate::Provenance;
use super::files::{Guard, create_parent, draft, files_below, if_present, write_atomically};
use super::hash::{Hashes, h1_of_folder};
use super::layout::{Stored, find_executable, is_executable, make_executable, scan, unpacked_folder};

/// Holds locks, receipts and unfinished downloads in the cache's own layout. No host has such a name.
const BOOKKEEPING: &str = ".install-v1";

#[derive(Serialize, Deserialize)]
struct Receipt {
    own: Hashes,
    release: Hashes,
    origin: Provenance,
    files: Vec<Stamp>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Stamp {
    path: String,
    size: u64,
    /// In nanoseconds.
    modified: String,
    #[serde(default)]
    inode: Option<Inode>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Inode {
    number: u64,
    /// Not every system and C library tells it.
    created: Option<SystemTime>,
    /// The mode, the owners and the number of links.
    access: (u32, u32, u32, u64),
    /// It moves with every write and every change of access, and no program can set it back.
    changed: (i64, i64),
}

impl Inode {
    #[cfg(unix)]
    #[expect(clippy::unnecessary_wraps, reason = "other systems have none")]
    fn of(file: &std::fs::Metadata) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        Some(Self {
            number: file.ino(),
            created: file.created().ok(),
            access: (file.mode(), file.uid(), file.gid(), file.nlink()),
            changed: (file.ctime(), file.ctime_nsec()),
        })
    }

    #[cfg(not(unix))]
    fn of(_: &std::fs::Metadata) -> Option<Self> {
        None
    }
}

impl Stamp {
    /// Whether `now` is the same file untouched, or a copy that has kept its time, as `tar` does to the second.
    fn holds_for(&self, now: &Self) -> bool {
        let is_rewritten = self.inode.as_ref().zip(now.inode.as_ref()).is_some_and(|(then, now)| {
            (then.number, then.created, then.access) == (now.number, now.created, now.access)
                && then.changed != now.changed
        });
        let is_rounded = now.modified.strip_suffix("000000000").is_some_and(|seconds| {
            self.modified.len() == now.modified.len() && self.modified.starts_with(seconds)
        });
        (&self.path, self.size) == (&now.path, now.size)
            && (self.modified == now.modified || is_rounded)
            && !is_rewritten
    }
}

fn stamps(folder: &Path) -> io::Result<Vec<Stamp>> {
    let stamp = |(path, file): (String, PathBuf)| {
        let metadata = fs_err::metadata(file)?;
        let modified = metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        Ok(Stamp { path, size: metadata.len(), modified: modified.to_string(), inode: Inode::of(&metadata) })
    };
    files_below(folder)?.into_iter().map(stamp).collect()
}

/// Why the cache cannot supply a package.
#[derive(Clone, Copy, Debug)]
pub(super) enum Miss {
    Absent,
    Damaged(&'static str),
}

const UNREADABLE: Miss = Miss::Damaged("its files cannot be read");

/// A package that is ready to run.
#[derive(Clone, Debug)]
pub struct Installed {
    pub executable: PathBuf,
    /// The hashes of these very bytes.
    pub own: Hashes,
    /// `own`, and what the source gave for other platforms.
    pub release: Hashes,
    pub origin: Provenance,
}

#[derive(Debug)]
pub struct CacheEntry {
    pub package: ProviderBuild,
    pub bytes: u64,
    pub origin: Provenance,
}

#[derive(Clone, Debug)]
pub struct Cache {
    root: PathBuf,
}

impl Cache {
    pub fn new(root: PathBuf) -> Self {
        Self { root }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    fn bookkeeping(&self, package: &ProviderBuild, name: &str) -> PathBuf {
        unpacked_folder(&self.root.join(BOOKKEEPING), package).join(name)
    }

    /// `Ok(None)` if there is none, as for a package that another program put here.
    fn receipt(&self, package: &ProviderBuild) -> Result<Option<Receipt>, Miss> {
        let damaged = Miss::Damaged("the record of its hashes is unreadable");
        let bytes =
            if_present(fs_err::read(self.bookkeeping(package, "receipt.json"))).map_err(|_| damaged)?;
        let parse =
            |bytes: Vec<u8>| serde_json::from_slice(&bytes).ok().filter(|it: &Receipt| !it.own.is_empty());
        bytes.map(|bytes| parse(bytes).ok_or(damaged)).transpose()
    }

    /// The versions of a provider that are here for this machine.
    pub fn versions(&self, address: &Address) -> io::Result<Vec<Version>> {
        let packages = unpacked(&self.root, |candidate| candidate == address)?.into_iter();
        Ok(packages
            .filter(|package| package.platform == Platform::current())
            .map(|package| package.version)
            .collect())
    }

    /// The package as it was installed. Where its receipt is damaged, only `pins` can show that it still is.
    pub(super) fn find(&self, package: &ProviderBuild, pins: &Hashes) -> Result<Installed, Miss> {
        // A reader takes no lock, so files can vanish under it. That, too, is a miss.
        let folder = unpacked_folder(&self.root, package);
        let missing = if folder.exists() { Miss::Damaged("its binary is missing") } else { Miss::Absent };
        let executable = find_executable(&folder, package.address.name()).ok().flatten().ok_or(missing)?;
        let files = stamps(&folder).map_err(|_| UNREADABLE)?;
        let holds = |then: &[Stamp]| {
            then.len() == files.len() && then.iter().zip(&files).all(|(then, now)| then.holds_for(now))
        };
        let receipt = match self.receipt(package) {
            Ok(Some(receipt)) if receipt.files == files => receipt,
            Ok(Some(receipt)) if holds(&receipt.files) => {
                self.record(package, Receipt { files, ..receipt }, true)
            }
            Err(miss) if pins.is_empty() => return Err(miss),
            stale => self.rehash(package, stale, files, pins)?,
        };
        // Some CI systems restore files without their permissions.
        if !is_executable(&executable) {
            make_executable(&executable).map_err(|_| Miss::Damaged("its binary may not be run"))?;
        }
        Ok(Installed {
            executable,
            release: receipt.release.union(&receipt.own),
            own: receipt.own,
            origin: receipt.origin,
        })
    }

    /// For a package without a sound receipt, or whose files have been touched.
    fn rehash(
        &self,
        package: &ProviderBuild,
        stale: Result<Option<Receipt>, Miss>,
        files: Vec<Stamp>,
        pins: &Hashes,
    ) -> Result<Receipt, Miss> {
        let own =
            Hashes::from_iter([h1_of_folder(&unpacked_folder(&self.root, package)).map_err(|_| UNREADABLE)?]);
        let replaces = !matches!(stale, Ok(None));
        let receipt = match stale {
            Ok(Some(stale)) if stale.own.accept(&own) => Receipt { files, ..stale },
            Ok(Some(_)) => return Err(Miss::Damaged("its files have changed since it was installed")),
            Err(miss) if !pins.accept(&own) => return Err(miss),
            Ok(None) | Err(_) => {
                Receipt { own, release: Hashes::default(), origin: Provenance::Adopted, files }
            }
        };
        Ok(self.record(package, receipt, replaces))
    }

    /// A read-only cache still works; it is checked again at each start.
    fn record(&self, package: &ProviderBuild, receipt: Receipt, replaces: bool) -> Receipt {
        let path = self.bookkeeping(package, "receipt.json");
        if let Ok(draft) =
            serde_json::to_vec(&receipt).map_err(io::Error::from).and_then(|it| draft(&path, &it))
        {
            drop(if replaces { draft.persist(path) } else { draft.persist_noclobber(path) });
        }
        receipt
    }

    /// Waits for the sole right to change `package`.
    pub(super) async fn claim(&self, package: &ProviderBuild, on_wait: impl FnOnce()) -> io::Result<Claim> {
        let guard = Guard::acquire(&self.bookkeeping(package, "lock"), on_wait).await?;
        let scratch = self.bookkeeping(package, "unfinished");
        if_present(fs_err::remove_dir_all(&scratch))?;
        fs_err::create_dir(&scratch)?;
        Ok(Claim { cache: self.clone(), package: package.clone(), scratch, _guard: guard })
    }

    /// Orders updates of lock files among the processes that share this cache. `None` if it is read-only.
    pub async fn lock_file_guard(&self) -> Option<Guard> {
        Guard::acquire(&self.root.join(BOOKKEEPING).join("lock"), || {}).await.ok()
    }

    pub fn list(&self) -> io::Result<Vec<CacheEntry>> {
        let entry = |package: ProviderBuild| {
            let bytes = stamps(&unpacked_folder(&self.root, &package))?.iter().map(|stamp| stamp.size).sum();
            let origin =
                self.receipt(&package).ok().flatten().map_or(Provenance::Adopted, |receipt| receipt.origin);
            Ok(CacheEntry { package, bytes, origin })
        };
        unpacked(&self.root, |_| true)?.into_iter().map(entry).collect()
    }

    /// Removes the `wanted` packages and their unfinished downloads, and nothing else that is in the folder.
    pub async fn clean(&self, wanted: impl Fn(&ProviderBuild) -> bool) -> io::Result<Vec<CacheEntry>> {
        let mut removed = self.list()?;
        removed.retain(|entry| wanted(&entry.package));
        let mut started = unpacked(&self.root.join(BOOKKEEPING), |_| true)?;
        started.retain(|package| wanted(package) && self.bookkeeping(package, "unfinished").exists());
        for package in removed.iter().map(|entry| &entry.package).chain(&started) {
            self.claim(package, || {}).await?.evict()?;
            if_present(fs_err::remove_file(self.bookkeeping(package, "receipt.json")))?;
            let folder = unpacked_folder(&self.root, package);
            for parent in folder.ancestors().skip(1).take_while(|parent| *parent != self.root) {
                if fs_err::remove_dir(parent).is_err() {
                    break;
                }
            }
        }
        Ok(removed)
    }
}

/// The packages in folders that have exactly the names this cache gives them.
fn unpacked(root: &Path, wanted: impl Fn(&Address) -> bool) -> io::Result<Vec<ProviderBuild>> {
    let canonical = |(package, stored): (ProviderBuild, Stored)| {
        matches!(stored, Stored::Folder(folder) if folder == unpacked_folder(root, &package))
            .then_some(package)
    };
    let mut packages: Vec<ProviderBuild> = scan(root, wanted)?.into_iter().filter_map(canonical).collect();
    packages.sort();
    Ok(packages)
}

/// The lock on one package, with an empty scratch folder that goes away with it.
pub(super) struct Claim {
    cache: Cache,
    package: ProviderBuild,
    pub scratch: PathBuf,
    _guard: Guard,
}

impl Claim {
    /// Moves the verified folder `files` into the cache, in place of whatever is there.
    pub(super) fn commit(
        &self,
        files: &Path,
        own: Hashes,
        release: Hashes,
        origin: Provenance,
    ) -> io::Result<()> {
        self.evict()?;
        // The receipt goes first, so that nobody takes the package for another program's.
        let receipt = Receipt { own, release, origin, files: stamps(files)? };
        write_atomically(
            &self.cache.bookkeeping(&self.package, "receipt.json"),
            &serde_json::to_vec(&receipt)?,
        )?;
        let target = unpacked_folder(&self.cache.root, &self.package);
        create_parent(&target)?;
        fs_err::rename(files, target)
    }

    /// A rename, because a removal that is interrupted would leave half a package.
    fn evict(&self) -> io::Result<()> {
        let folder = unpacked_folder(&self.cache.root, &self.package);
        if_present(fs_err::rename(folder, self.scratch.join("evicted"))).map(drop)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        // What stays is removed by the next claim.
        drop(fs_err::remove_dir_all(&self.scratch));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stamp_holds_for_a_copy_and_after_chmod_but_not_after_a_write() {
        let stamp = |modified: &str, number, mode, changed| Stamp {
            path: "provider".into(),
            size: 9,
            modified: modified.into(),
            inode: Some(Inode { number, created: None, access: (mode, 0, 0, 1), changed: (changed, 0) }),
        };
        for (case, now, want) in [
            ("untouched", stamp("7000000123", 1, 0o755, 7), true),
            ("unpacked", stamp("7000000000", 2, 0o755, 8), true),
            ("made read-only", stamp("7000000123", 1, 0o555, 8), true),
            ("written", stamp("8000000000", 1, 0o755, 8), false),
            ("written, and its time set back", stamp("7000000123", 1, 0o755, 8), false),
        ] {
            assert_eq!(stamp("7000000123", 1, 0o755, 7).holds_for(&now), want, "{case}");
        }
    }
}
