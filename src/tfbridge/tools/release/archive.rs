//! The files of one plugin archive.

use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;

const LICENCE_NAMES: [&str; 5] = ["licence", "license", "unlicense", "copying", "notice"];

#[derive(Clone)]
pub enum Content {
    Bytes(Vec<u8>),
    File(PathBuf),
    Program(PathBuf),
}

/// Paths in the archive, each with what to put there.
pub type Entries = Vec<(String, Content)>;

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// A folder's own files, in order.
pub fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let mut files =
        fs_err::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| file.is_file());
    files.sort();
    Ok(files)
}

/// Such as `LICENSE`, `LICENSE-MIT`, `LICENSE.APACHE` and `notice.txt`, but not `license.go` or `license-check.sh`.
fn is_licence(name: &str) -> bool {
    let (stem, end) = name.rsplit_once('.').unwrap_or((name, ""));
    let is_text = ["txt", "md", "rst"].contains(&end) || !end.contains(char::is_lowercase);
    is_text
        && stem
            .split(['-', '_', '.'])
            .next()
            .is_some_and(|word| LICENCE_NAMES.contains(&&*word.to_lowercase()))
}

pub fn licences_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = files_in(folder)?;
    files.retain(|file| is_licence(&file_name(file)));
    Ok(files)
}

/// The same files give the same bytes: nothing has a time or an owner.
pub fn write(out: impl Write, entries: &Entries) -> io::Result<()> {
    let mut archive = tar::Builder::new(GzEncoder::new(BufWriter::new(out), Compression::fast()));
    for (path, content) in entries {
        let (size, reader): (u64, Box<dyn Read>) = match content {
            Content::Bytes(bytes) => (bytes.len() as u64, Box::new(bytes.as_slice())),
            Content::File(source) | Content::Program(source) => {
                let file = fs_err::File::open(source)?;
                (file.metadata()?.len(), Box::new(file))
            }
        };
        let mut header = tar::Header::new_gnu();
        header.set_size(size);
        header.set_mode(if matches!(content, Content::Program(_)) { 0o755 } else { 0o644 });
        header.set_uid(0);
        header.set_gid(0);
        archive.append_data(&mut header, path, reader)?;
    }
    archive.into_inner()?.finish()?.flush()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_licence_is_known_by_its_name() {
        let licences = ["LICENSE", "LICENSE-2.0", "LICENSE.MIT", "LICENSE_APACHE", "UNLICENSE", "notice.txt"];
        let others = ["license.go", "license-check.sh", "notice-board.png", "licensed.md"];
        assert_eq!((licences.map(super::is_licence), others.map(super::is_licence)), ([true; 6], [false; 4]));
    }
}
