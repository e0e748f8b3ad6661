//! Writing an asset or an archive to a file. The same content gives the same bytes, wherever it lies.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::remote::Downloads;
use crate::tfbridge::mapping::overrides::ArchiveFormat;
use crate::tfbridge::pulumi::property::{Properties, Property};

/// In the project, for the files that providers are given.
pub(super) const ASSET_FOLDER: &str = ".tfbridge-assets";
/// The engine leaves its own folder out of an archive, and we ours.
const LEFT_OUT: [&str; 3] = [".pulumi", ".tfbridge", ASSET_FOLDER];
/// The engine's hash does not cover modes, so all files have one. A function's entry point must be able to run.
const MODE: u32 = 0o755;

/// Takes a file's name in the archive, its size and its content.
type Add<'a> = dyn FnMut(&str, u64, &mut dyn Read) -> io::Result<()> + 'a;

pub(super) struct Packer {
    pub downloads: Downloads,
}

struct Hashing<'a>(&'a mut dyn Read, &'a mut Sha256);

impl Read for Hashing<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| self.1.update(&buffer[..count]))
    }
}

impl Packer {
    /// Gives a digest of the content. An archive's file stays as it is, unless another format is wanted.
    pub(super) fn write(
        &self,
        asset: &Property,
        wanted: Option<ArchiveFormat>,
        compress: bool,
        out: &mut File,
    ) -> io::Result<String> {
        let mut digest = Sha256::new();
        match asset {
            Property::Archive(source) if !self.is_packed(source, wanted)? => {
                let mut seen = HashSet::new();
                pack(wanted.unwrap_or(ArchiveFormat::Zip), compress, out, &mut |add| {
                    self.each_file(asset, "", &mut |name, size, content| {
                        // As in the engine, the first of a name counts.
                        if !seen.insert(name.to_owned()) {
                            return Ok(());
                        }
                        digest.update(format!("{name}\0{size}\0"));
                        add(name, size, &mut Hashing(content, &mut digest))
                    })
                })?;
            }
            Property::Asset(source) | Property::Archive(source) => {
                io::copy(&mut Hashing(&mut self.open(source)?.0, &mut digest), out)?;
            }
            other => return Err(no_asset(other)),
        }
        Ok(hex::encode(digest.finalize()))
    }

    /// The content and its size.
    pub(super) fn open<'a>(&self, source: &'a Properties) -> io::Result<(Box<dyn Read + 'a>, u64)> {
        let Some((path, _)) = self.locate(source)? else {
            let text = member(source, "text").unwrap_or_default();
            return Ok((Box::new(text.as_bytes()), text.len() as u64));
        };
        let file = fs_err::File::open(path)?;
        let size = file.metadata()?.len();
        Ok((Box::new(file), size))
    }

    /// Where the content is, and the format that its name tells. `None` if the source holds it itself.
    fn locate(&self, source: &Properties) -> io::Result<Option<(PathBuf, Option<ArchiveFormat>)>> {
        if let Some(path) = member(source, "path") {
            return Ok(Some((path.into(), format_of(path))));
        }
        let Some(uri) = member(source, "uri") else { return Ok(None) };
        let url = url::Url::parse(uri)
            .map_err(|error| io::Error::other(format!("the asset's URL is not valid: {error}")))?;
        let path = match self.downloads.get(uri) {
            Some(Ok(file)) => file.path().to_owned(),
            Some(Err(error)) => return Err(io::Error::other(format!("cannot download the asset: {error}"))),
            None => url
                .to_file_path()
                .ok()
                .filter(|_| url.scheme() == "file")
                .ok_or_else(|| io::Error::other("an asset's URL must start with https, http or file"))?,
        };
        Ok(Some((path, format_of(url.path()))))
    }

    fn is_packed(&self, archive: &Properties, wanted: Option<ArchiveFormat>) -> io::Result<bool> {
        Ok(self
            .locate(archive)?
            .is_some_and(|(path, format)| !path.is_dir() && (wanted.is_none() || wanted == format)))
    }

    /// An asset is the file `name`, and an archive a folder of that name.
    fn each_file(&self, part: &Property, name: &str, add: &mut Add<'_>) -> io::Result<()> {
        let source = match part.plain() {
            Property::Archive(source) => source,
            Property::Asset(source) => {
                return self.open(source).and_then(|(mut content, size)| add(name, size, &mut content));
            }
            other => return Err(no_asset(other)),
        };
        let Some((path, format)) = self.locate(source)? else {
            let mut parts = source.get("assets").into_iter().flat_map(Property::members);
            return parts.try_for_each(|(inner, part)| self.each_file(part, &join(name, inner), add));
        };
        let add = &mut |inner: &str, size, content: &mut dyn Read| add(&join(name, inner), size, content);
        if fs_err::metadata(&path)?.is_dir() {
            return each_in_folder(&path, add);
        }
        let file = BufReader::new(fs_err::File::open(&path)?);
        match format {
            Some(ArchiveFormat::Zip) => each_in_zip(file, add),
            Some(ArchiveFormat::Tar) => each_in_tar(file, add),
            Some(ArchiveFormat::Tgz) => each_in_tar(MultiGzDecoder::new(file), add),
            None => Err(io::Error::other(
                "an archive must be a folder, or end in .zip, .jar, .tar, .tgz or .tar.gz",
            )),
        }
    }
}

fn member<'a>(source: &'a Properties, key: &str) -> Option<&'a str> {
    source.get(key).and_then(Property::as_str).filter(|text| !text.is_empty())
}

fn no_asset(other: &Property) -> io::Error {
    io::Error::other(format!("an archive holds assets and archives, not {}", other.describe()))
}

fn format_of(name: &str) -> Option<ArchiveFormat> {
    use ArchiveFormat::{Tar, Tgz, Zip};
    let endings = [(".zip", Zip), (".jar", Zip), (".tar", Tar), (".tgz", Tgz), (".tar.gz", Tgz)];
    endings.into_iter().find(|(ending, _)| name.to_lowercase().ends_with(ending)).map(|(_, format)| format)
}

/// No name leads out of the archive.
fn join(folder: &str, name: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(name.split(['/', std::path::MAIN_SEPARATOR])) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            part => parts.push(part),
        }
    }
    parts.join("/")
}

/// As in the engine, a link to a file is that file, and a link to a folder is passed over.
fn each_in_folder(root: &Path, add: &mut Add<'_>) -> io::Result<()> {
    let walk = WalkDir::new(root).min_depth(1).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|entry| !LEFT_OUT.iter().any(|name| entry.file_name() == *name)) {
        let path = entry?.into_path();
        let metadata = fs_err::metadata(&path)?;
        if metadata.is_file() {
            let name = path.strip_prefix(root).map_err(io::Error::other)?.to_string_lossy();
            add(&name, metadata.len(), &mut fs_err::File::open(&path)?)?;
        }
    }
    Ok(())
}

fn each_in_zip(file: impl Read + io::Seek, add: &mut Add<'_>) -> io::Result<()> {
    let mut zip = ZipArchive::new(file)?;
    for index in 0..zip.len() {
        let mut entry = zip.by_index(index)?;
        if !entry.is_dir() {
            let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
            add(&name, entry.size(), &mut entry)?;
        }
    }
    Ok(())
}

fn each_in_tar(file: impl Read, add: &mut Add<'_>) -> io::Result<()> {
    for entry in tar::Archive::new(file).entries()? {
        let mut entry = entry?;
        if entry.header().entry_type().is_file() {
            let name = entry.path()?.to_string_lossy().into_owned();
            add(&name, entry.size(), &mut entry)?;
        }
    }
    Ok(())
}

/// Nothing gets a time or an owner.
fn pack(
    format: ArchiveFormat,
    compress: bool,
    out: &mut File,
    files: &mut dyn FnMut(&mut Add<'_>) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    let mut write_tar = |out: &mut dyn Write| {
        let mut tar = tar::Builder::new(out);
        files(&mut |name, size, content| {
            let mut header = tar::Header::new_gnu();
            header.set_size(size);
            header.set_mode(MODE);
            header.set_uid(0);
            header.set_gid(0);
            tar.append_data(&mut header, name, content)
        })?;
        tar.finish()
    };
    match format {
        ArchiveFormat::Tar => write_tar(&mut out)?,
        ArchiveFormat::Tgz => {
            let mut gzip =
                GzEncoder::new(&mut out, if compress { Compression::default() } else { Compression::none() });
            write_tar(&mut gzip)?;
            gzip.finish()?;
        }
        ArchiveFormat::Zip => {
            let method = if compress { CompressionMethod::Deflated } else { CompressionMethod::Stored };
            let options = SimpleFileOptions::DEFAULT
                .compression_method(method)
                .unix_permissions(MODE)
                .system(zip::System::Unix);
            let mut zip = ZipWriter::new(&mut out);
            files(&mut |name, size, content| {
                zip.start_file(name, options.large_file(size >= u32::MAX.into()))?;
                io::copy(content, &mut zip).map(drop)
            })?;
            zip.finish()?;
        }
    }
    out.flush()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::io::Seek;

    use super::*;

    fn text(text: &str) -> Property {
        Property::Asset(Properties::from_iter([("text".to_owned(), text.into())]))
    }

    fn at(path: &Path) -> Property {
        Property::Archive(Properties::from_iter([("path".to_owned(), path.to_str().unwrap().into())]))
    }

    fn of(parts: impl IntoIterator<Item = (String, Property)>) -> Property {
        Property::Archive(Properties::from_iter([("assets".to_owned(), Property::object(parts))]))
    }

    fn packed(archive: &Property, format: ArchiveFormat) -> (String, Vec<u8>) {
        let (mut file, mut bytes) = (tempfile::tempfile().unwrap(), Vec::new());
        let digest =
            Packer { downloads: Downloads::new() }.write(archive, Some(format), true, &mut file).unwrap();
        file.rewind().unwrap();
        file.read_to_end(&mut bytes).unwrap();
        (digest, bytes)
    }

    fn unzipped(bytes: &[u8]) -> BTreeMap<String, String> {
        let mut files = BTreeMap::new();
        let add = &mut |name: &str, _, content: &mut dyn Read| {
            io::read_to_string(content).map(|text| drop(files.insert(name.to_owned(), text)))
        };
        each_in_zip(io::Cursor::new(bytes), add).unwrap();
        files
    }

    #[test]
    fn any_files_survive_each_format_and_pack_alike_from_any_folder() {
        let mut random = fastrand::Rng::with_seed(16);
        for _ in 0..20 {
            let mut file = |index| {
                let folders: String =
                    (0..random.usize(..3)).map(|_| ["a/", "é b/", "lib/"][random.usize(..3)]).collect();
                (format!("{folders}{index}.txt"), "x\r\n".repeat(random.usize(..500)))
            };
            let files: BTreeMap<String, String> = (0..6).map(&mut file).collect();
            let folders = [tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap()];
            let first = files.iter().map(|file| (&folders[0], file));
            for (folder, (name, content)) in first.chain(files.iter().rev().map(|file| (&folders[1], file))) {
                fs_err::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
                fs_err::write(folder.path().join(name), content).unwrap();
            }
            fs_err::create_dir(folders[1].path().join(".pulumi")).unwrap();
            fs_err::write(folders[1].path().join(".pulumi/state"), "x").unwrap();

            for (format, name) in [
                (ArchiveFormat::Zip, "x.JAR"),
                (ArchiveFormat::Tar, "x.tar"),
                (ArchiveFormat::Tgz, "x.tar.gz"),
            ] {
                let [one, other] = [0, 1].map(|index| packed(&at(folders[index].path()), format));
                assert_eq!(one, other);
                let elsewhere = tempfile::tempdir().unwrap();
                fs_err::write(elsewhere.path().join(name), one.1).unwrap();
                let nested = of([(".".to_owned(), at(&elsewhere.path().join(name)))]);
                assert_eq!(unzipped(&packed(&nested, ArchiveFormat::Zip).1), files);
            }
        }
    }

    #[test]
    fn nested_archives_are_folders_and_no_name_leads_out() {
        let inner = of([("./b.txt".to_owned(), text("b")), ("../../../c.txt".to_owned(), text(""))]);
        let archive = of([
            ("a.txt".to_owned(), text("a")),
            ("lib".to_owned(), inner),
            ("lib/b.txt".to_owned(), text("late")),
        ]);
        let expected = [("a.txt", "a"), ("c.txt", ""), ("lib/b.txt", "b")]
            .map(|(name, text)| (name.to_owned(), text.to_owned()));
        assert_eq!(unzipped(&packed(&archive, ArchiveFormat::Zip).1), expected.into());
    }

    #[test]
    fn the_digest_follows_names_and_contents() {
        let digest =
            |name: &str, content| packed(&of([(name.to_owned(), text(content))]), ArchiveFormat::Zip).0;
        let digests: HashSet<_> =
            [digest("a", "b"), digest("a", "b"), digest("a", "c"), digest("b", "b")].into();
        assert_eq!(digests.len(), 3);
    }
}
