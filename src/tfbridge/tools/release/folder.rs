//! The folder that a release is written to, which may hold an earlier run's files, or somebody else's.

use std::fmt::Write as _;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use flate2::read::GzDecoder;
use sha2::{Digest, Sha256};

use super::archive::{file_name, files_in};
use crate::tfbridge::package::CompiledPackage;

pub const SCHEMA_FILE: &str = "schema.json";
pub const CHECKSUMS_FILE: &str = "SHA256SUMS";

fn is_archive(name: &str, start: &str) -> bool {
    name.starts_with(start) && name.ends_with(".tar.gz")
}

/// Both files are the package's own if the checksums list its schema, and nothing but its archives beside that.
pub fn refuse_foreign_files(folder: &Path, package: &str) -> anyhow::Result<()> {
    let (sums, start) = (folder.join(CHECKSUMS_FILE), format!("pulumi-resource-{package}-v"));
    let text =
        if sums.exists() { String::from_utf8_lossy(&fs_err::read(&sums)?).into() } else { String::new() };
    let listed: Vec<_> = text.lines().filter_map(|line| line.split_whitespace().nth(1)).collect();
    let is_own =
        listed.contains(&SCHEMA_FILE) && listed.iter().all(|it| *it == SCHEMA_FILE || is_archive(it, &start));
    for file in [folder.join(SCHEMA_FILE), sums] {
        ensure!(
            is_own || !file.exists(),
            "{} is not from a release of {package}, and would be overwritten; choose another folder with --out",
            file.display()
        );
    }
    Ok(())
}

/// The checksums of the schema and of the archives that have it, so that a release can be gathered from several
/// runs; and the package's other archives, which are out of date. `start` ends with the version.
pub fn checksums(folder: &Path, package: &str, start: &str) -> io::Result<(String, Vec<PathBuf>)> {
    let (mut lines, mut stale) = (String::new(), Vec::new());
    let schema = digest(fs_err::File::open(folder.join(SCHEMA_FILE))?)?;
    for file in files_in(folder)? {
        let name = file_name(&file);
        if name == SCHEMA_FILE
            || (is_archive(&name, start) && packed_schema(&file).is_ok_and(|it| it == schema))
        {
            let _ = writeln!(lines, "{}  {name}", digest(fs_err::File::open(&file)?)?);
        } else if is_archive(&name, &format!("pulumi-resource-{package}-v")) {
            stale.push(file);
        }
    }
    Ok((lines, stale))
}

fn packed_schema(archive: &Path) -> io::Result<String> {
    for entry in tar::Archive::new(GzDecoder::new(fs_err::File::open(archive)?)).entries()? {
        let entry = entry?;
        if entry.path()? == Path::new(CompiledPackage::SCHEMA_FILE) {
            return digest(GzDecoder::new(entry));
        }
    }
    Err(io::ErrorKind::NotFound.into())
}

fn digest(mut content: impl io::Read) -> io::Result<String> {
    let mut hasher = Sha256::new();
    io::copy(&mut content, &mut hasher)?;
    Ok(hex::encode(hasher.finalize()))
}
