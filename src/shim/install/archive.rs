//! Unpacking a provider's zip archive: only regular files, only inside the folder, only up to a size.

use std::collections::BTreeMap;
use std::io::{self, BufReader, Read};
use std::path::Path;

use zip::ZipArchive;

use super::files::create_parent;
use super::hash::{copy_and_sum, h1};
use super::layout::make_executable;

pub(super) const MAX_ARCHIVE_BYTES: u64 = 2 << 30;
const MAX_UNPACKED_BYTES: u64 = 4 << 30;
const MAX_ENTRIES: usize = 10_000;

#[derive(Debug, thiserror::Error)]
pub(super) enum ArchiveError {
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl From<zip::result::ZipError> for ArchiveError {
    fn from(error: zip::result::ZipError) -> Self {
        Self::Refused(format!("it is not a readable zip file ({error})"))
    }
}

/// The two `h1:` hashes of an archive. They differ if it has entries for folders, or names such as `./a`.
#[derive(Debug)]
pub(super) struct Unpacked {
    pub of_files: String,
    /// What Terraform computes from an archive that it has not unpacked.
    pub of_entries: String,
}

/// Unpacks `archive` into the new folder `into`, and returns its hashes.
///
/// A symbolic link becomes a regular file that holds the link's target, so nothing is written through one.
pub(super) fn unpack(archive: &Path, into: &Path) -> Result<Unpacked, ArchiveError> {
    unpack_within(archive, into, MAX_UNPACKED_BYTES)
}

fn unpack_within(archive: &Path, into: &Path, limit: u64) -> Result<Unpacked, ArchiveError> {
    let too_large =
        || ArchiveError::Refused(format!("it unpacks to more than {}", indicatif::HumanBytes(limit)));
    let mut zip = ZipArchive::new(BufReader::with_capacity(256 * 1024, fs_err::File::open(archive)?))?;
    if zip.len() > MAX_ENTRIES {
        return Err(ArchiveError::Refused(format!("it has more than {MAX_ENTRIES} entries")));
    }
    if zip.decompressed_size().is_some_and(|declared| declared > limit.into()) {
        return Err(too_large());
    }
    fs_err::create_dir(into)?;
    let (mut sums, mut entries) = (BTreeMap::new(), BTreeMap::new());
    let mut room = limit;
    for index in 0..zip.len() {
        let mut entry = zip.by_index(index)?;
        let listed = entry.name()?.to_string();
        let name = relative_path(&listed)?;
        if entry.is_dir() {
            entries.insert(listed, copy_and_sum(&mut io::empty(), &mut io::sink())?.0);
            continue;
        }
        let path = into.join(&name);
        create_parent(&path)?;
        let mut file = fs_err::File::create_new(&path)?;
        // Declared sizes may lie, so the bytes are counted too.
        let copied = copy_and_sum(&mut (&mut entry).take(room + 1), &mut file);
        let (sum, length) = copied.map_err(|error| match error.kind() {
            io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput | io::ErrorKind::UnexpectedEof => {
                ArchiveError::Refused(format!("its entry {name:?} is damaged ({error})"))
            }
            _ => error.into(),
        })?;
        room = room.checked_sub(length).ok_or_else(too_large)?;
        file.sync_all()?;
        if entry.unix_mode().is_some_and(|mode| mode & 0o111 != 0) {
            make_executable(&path)?;
        }
        sums.insert(name, sum);
        entries.insert(listed, sum);
    }
    Ok(Unpacked { of_files: h1(&sums), of_entries: h1(&entries) })
}

/// The same rule on every system, so that an archive is not safe on one and unsafe on another.
fn relative_path(name: &str) -> Result<String, ArchiveError> {
    let parts: Vec<&str> = name.split(['/', '\\']).filter(|part| !["", "."].contains(part)).collect();
    // Windows drops trailing dots and spaces, which turns ".. " into "..".
    let escapes = name.starts_with(['/', '\\'])
        || name.contains(|letter: char| letter == ':' || letter.is_control())
        || parts.iter().any(|part| part.trim_end_matches(['.', ' ']).is_empty());
    if escapes {
        return Err(ArchiveError::Refused(format!("its entry {name:?} is not a path inside the package")));
    }
    Ok(parts.join("/"))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use zip::write::{SimpleFileOptions, ZipWriter};

    use super::super::hash::h1_of_folder;
    use super::*;

    fn archive(folder: &Path, fill: impl FnOnce(&mut ZipWriter<std::fs::File>)) -> std::path::PathBuf {
        let path = folder.join("package.zip");
        let mut zip = ZipWriter::new(std::fs::File::create(&path).unwrap());
        fill(&mut zip);
        zip.finish().unwrap();
        path
    }

    fn add(zip: &mut ZipWriter<std::fs::File>, name: &str, content: &[u8]) {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(content).unwrap();
    }

    #[test]
    fn an_archive_hashes_like_the_folder_it_unpacks_to() {
        let dir = tempfile::tempdir().unwrap();
        let zip = archive(dir.path(), |zip| {
            zip.add_directory("docs", SimpleFileOptions::default()).unwrap();
            for name in ["z", "docs/a", "./docs.txt"] {
                add(zip, name, name.as_bytes());
            }
        });
        let out = dir.path().join("out");
        assert_eq!(unpack(&zip, &out).unwrap().of_files, h1_of_folder(&out).unwrap());
        assert_eq!(fs_err::read(out.join("docs/a")).unwrap(), b"docs/a");
    }

    #[test]
    fn no_entry_lands_outside_the_folder() {
        for name in ["../escaped", "a/../../escaped", "/escaped", "..\\escaped", "C:escaped", ".. /escaped"] {
            let dir = tempfile::tempdir().unwrap();
            let zip = archive(dir.path(), |zip| add(zip, name, b"x"));
            let error = unpack(&zip, &dir.path().join("out")).unwrap_err().to_string();
            assert!(error.contains("not a path inside"), "{name}: {error}");
            assert!(!dir.path().join("escaped").exists());
        }
    }

    #[test]
    fn nothing_is_written_through_a_link() {
        let dir = tempfile::tempdir().unwrap();
        let zip = archive(dir.path(), |zip| {
            zip.add_symlink("link", "..", SimpleFileOptions::default()).unwrap();
            add(zip, "link/escaped", b"x");
        });
        unpack(&zip, &dir.path().join("out")).unwrap_err();
        assert!(!dir.path().join("escaped").exists());
    }

    #[test]
    fn the_size_limit_holds_even_when_the_archive_lies() {
        let dir = tempfile::tempdir().unwrap();
        let zip = archive(dir.path(), |zip| add(zip, "big", &vec![0; 100_000]));
        unpack_within(&zip, &dir.path().join("fits"), 100_000).unwrap();
        let error = unpack_within(&zip, &dir.path().join("honest"), 99_999).unwrap_err();
        assert!(error.to_string().contains("unpacks to more than"), "{error}");

        let mut bytes = fs_err::read(&zip).unwrap();
        while let Some(at) = bytes.windows(4).position(|window| window == 100_000_u32.to_le_bytes()) {
            bytes[at..at + 4].copy_from_slice(&10_u32.to_le_bytes());
        }
        fs_err::write(&zip, bytes).unwrap();
        let error = unpack_within(&zip, &dir.path().join("lying"), 1000).unwrap_err();
        assert!(matches!(error, ArchiveError::Refused(_)), "{error}");
        assert!(fs_err::metadata(dir.path().join("lying/big")).unwrap().len() <= 1001);
    }
}
