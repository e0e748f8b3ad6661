//! The plugin's program for each platform: this one, a given one, or one out of a release of tfbridge.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use flate2::read::GzDecoder;

use super::archive::{file_name, files_in};
use super::executable::{Format, listed};
use crate::shim::install::{EXECUTABLE_PREFIX, Platform};
use crate::tfbridge::package::{OWN_NAME, VERSION};

/// scripts/release.py puts the licences of the crates into this file, beside the programs.
pub const THIRD_PARTY: &str = "THIRD-PARTY-LICENSES";
const ARCHIVE_END: &str = ".tar.gz";
/// Every build reads this variable.
const MARK: &[u8] = b"TFBRIDGE_SCHEMA_CACHE";

#[derive(Clone)]
pub struct Program {
    pub file: PathBuf,
    /// What messages call it.
    given: PathBuf,
}

impl Program {
    pub fn third_party_licences(&self) -> Option<PathBuf> {
        Some(self.file.with_file_name(THIRD_PARTY)).filter(|file| file.is_file())
    }

    /// Only a warning, since a program may be compressed, or start the real one.
    pub fn doubt(&self) -> io::Result<Option<String>> {
        let content = fs_err::read(&self.file)?;
        let is_ours = content.starts_with(b"#!") || memchr::memmem::find(&content, MARK).is_some();
        let advice = "unless it starts one, the plugin will not work";
        Ok((!is_ours)
            .then(|| format!("{} does not seem to be a build of tfbridge; {advice}", self.given.display())))
    }
}

/// The programs among `given`, for the `wanted` platforms or else for all that they run on. Releases are unpacked
/// into `scratch`.
pub fn find(
    given: &[PathBuf],
    wanted: &[Platform],
    scratch: &Path,
) -> anyhow::Result<BTreeMap<Platform, Program>> {
    let mut files = Vec::new();
    for path in given {
        files.extend(if path.is_dir() { releases_in(path)? } else { vec![path.clone()] });
    }
    if given.is_empty() {
        files.push(fs_err::canonicalize(std::env::current_exe()?)?);
    }
    let (mut programs, mut seen) = (BTreeMap::new(), Vec::new());
    for (position, given) in files.into_iter().enumerate() {
        ensure!(
            !file_name(&given).starts_with(EXECUTABLE_PREFIX),
            "{} is a Terraform provider; --binary takes a build of tfbridge, and --provider-binary a provider's",
            given.display()
        );
        let is_release = file_name(&given).ends_with(ARCHIVE_END);
        let file =
            if is_release { unpack(&given, &scratch.join(position.to_string()))? } else { given.clone() };
        let format = Format::of_file(&file)?;
        let platforms = match &format {
            Format::Other => bail!(
                "{} is no program for Linux, macOS or Windows; give a build of tfbridge, or an archive of its release",
                given.display()
            ),
            _ if !wanted.is_empty() => wanted.iter().filter(|it| format.runs_on(it)).cloned().collect(),
            Format::Native(platforms) => platforms.clone(),
            Format::Script => vec![Platform::current()],
        };
        seen.push(format!("{} is {format}", given.display()));
        for platform in platforms {
            let program = Program { file: file.clone(), given: given.clone() };
            if let Some(rival) = programs.insert(platform.clone(), program).filter(|it| it.given != given) {
                let (first, second) = (rival.given.display(), given.display());
                bail!("both {first} and {second} are for {platform}; leave one out");
            }
        }
    }
    let missing: Vec<_> = wanted.iter().filter(|platform| !programs.contains_key(platform)).collect();
    ensure!(
        missing.is_empty(),
        "no --binary is for {}: {}; give that platform's build of tfbridge",
        listed(missing),
        seen.join(", and ")
    );
    Ok(programs)
}

/// Another release might not read the manifest that this one has checked.
fn release_start() -> String {
    format!("pulumi-resource-{OWN_NAME}-v{VERSION}-")
}

fn releases_in(folder: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let (mut files, start) = (files_in(folder)?, release_start());
    files.retain(|file| file_name(file).starts_with(&start) && file_name(file).ends_with(ARCHIVE_END));
    ensure!(
        !files.is_empty(),
        "{} holds no {start}PLATFORM{ARCHIVE_END}; download this release's archives there, or name a program",
        folder.display()
    );
    Ok(files)
}

/// Gives the program. Only files of known names come out, so an archive's paths lead nowhere.
fn unpack(archive: &Path, folder: &Path) -> anyhow::Result<PathBuf> {
    let start = release_start();
    ensure!(
        file_name(archive).starts_with(&start),
        "{} is no archive of this release; give {start}PLATFORM{ARCHIVE_END}",
        archive.display()
    );
    let (program, names) = (folder.join(OWN_NAME), [OWN_NAME.to_owned(), format!("{OWN_NAME}.exe")]);
    let copy_out = || {
        fs_err::create_dir(folder)?;
        let mut reader = tar::Archive::new(GzDecoder::new(fs_err::File::open(archive)?));
        for entry in reader.entries()? {
            let mut entry = entry?;
            let target = match file_name(&entry.path()?) {
                name if names.contains(&name) => program.clone(),
                name if name == THIRD_PARTY => folder.join(THIRD_PARTY),
                _ => continue,
            };
            io::copy(&mut entry, &mut fs_err::File::create(target)?)?;
        }
        // The checksum is at the very end.
        io::copy(&mut reader.into_inner(), &mut io::sink())
    };
    copy_out().with_context(|| format!("{} cannot be unpacked; download it again", archive.display()))?;
    ensure!(program.exists(), "{} does not hold {OWN_NAME}; download it again", archive.display());
    Ok(program)
}
