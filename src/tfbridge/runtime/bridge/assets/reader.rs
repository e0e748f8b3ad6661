//! From one call's assets to texts and files.

use std::collections::{HashMap, HashSet};
use std::io::{self, Read, Seek};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::pack::{ASSET_FOLDER, Packer};
use super::remote::Downloads;
use crate::shim::plugin::protocol::MAX_MESSAGE;
use crate::tfbridge::mapping::convert::assets::{Originals, each_leaf, form_of, is_asset};
use crate::tfbridge::mapping::overrides::AssetForm;
use crate::tfbridge::mapping::{Entity, Field};
use crate::tfbridge::pulumi::property::Property;

#[derive(Default)]
pub(super) struct Found {
    pub originals: Originals,
    /// By hash, in a static package.
    pub texts: HashMap<String, String>,
    /// Files that must not outlast the run.
    pub transient: Vec<String>,
    pub problems: Vec<String>,
}

pub(super) struct Reader<'a> {
    entity: &'a Entity,
    packer: Packer,
    /// The strings in the stored inputs, and the hashes of their assets.
    stored: HashSet<String>,
    found: Found,
}

/// The engine's hash of an asset's content, in a form that is fit for a file's name.
pub(super) fn hash_of(asset: &Property) -> Option<String> {
    let (Property::Asset(source) | Property::Archive(source)) = asset else { return None };
    let hash = source.get("hash").and_then(Property::as_str).unwrap_or_default();
    let is_plain = hash.len() <= 128 && hash.chars().all(|digit| digit.is_ascii_alphanumeric());
    Some(if is_plain { hash.to_owned() } else { hex::encode(Sha256::digest(hash)) })
}

/// Where a static package puts the file, and so what its providers have seen.
pub(super) fn static_path(hash: &str) -> String {
    std::env::temp_dir().join(format!("pulumi-asset-{hash}")).to_string_lossy().into_owned()
}

impl<'a> Reader<'a> {
    pub(super) fn new(entity: &'a Entity, downloads: Downloads, old_inputs: &Property) -> Self {
        let mut stored = HashSet::new();
        each_leaf(&mut old_inputs.clone(), &mut |leaf| {
            stored.extend(hash_of(leaf).or(leaf.as_str().map(str::to_owned)));
        });
        Self { entity, packer: Packer { downloads }, stored, found: Found::default() }
    }

    pub(super) fn read(mut self, inputs: &mut Property) -> Found {
        self.entity.shape.each_object(inputs, &mut |object, members| {
            for (name, member) in members {
                let Some(field) = object.by_pulumi_name(name) else { continue };
                each_leaf(member, &mut |leaf| {
                    // Whatever happens, the asset is reported once, and not again by each object around it.
                    let asset =
                        if is_asset(leaf) { std::mem::replace(leaf, Property::Unknown) } else { return };
                    match (!asset.has_unknown())
                        .then(|| self.string_for(&asset, field, form_of(field, object)))
                    {
                        Some(Ok(text)) => *leaf = Property::from(text).secret_if(asset.has_secret()),
                        Some(Err(error)) => self.found.problems.push(format!("{name}: {error}")),
                        None => {}
                    }
                });
            }
        });
        self.found
    }

    fn string_for(&mut self, asset: &Property, field: &Field, form: Option<AssetForm>) -> io::Result<String> {
        let is_archive = matches!(asset, Property::Archive(_));
        if self.entity.is_static && field.asset == Some(AssetForm::Path) {
            return self.static_file(asset, field);
        }
        let text = match form {
            Some(AssetForm::Base64) => BASE64_STANDARD.encode(self.bytes(asset, field)?),
            Some(AssetForm::Text) if is_archive => {
                return Err(io::Error::other(
                    "takes text, so an archive cannot be given here; if the provider wants a file, say so in a manifest with `archive = \"zip\"`",
                ));
            }
            Some(AssetForm::Text) => String::from_utf8(self.bytes(asset, field)?)
                .map_err(|_| io::Error::other("the asset is not UTF-8 text; give its content in base64"))?,
            // A stack that has the text there has shown what the provider wants.
            _ if field.asset.is_none()
                && let Some(text) = self.stored_text(asset, field) =>
            {
                text
            }
            None if !is_archive => {
                return Err(io::Error::other(
                    "nothing tells whether the provider wants the asset's text or a file's path; give that as a string, or say which in a manifest with `asset`",
                ));
            }
            Some(AssetForm::Path) | None => self.project_file(asset, field)?,
        };
        self.found
            .texts
            .extend(hash_of(asset).filter(|_| self.entity.is_static).map(|hash| (hash, text.clone())));
        Ok(text)
    }

    fn stored_text(&self, asset: &Property, field: &Field) -> Option<String> {
        let may_be = matches!(asset, Property::Asset(_))
            && !self.stored.iter().any(|text| text.starts_with(ASSET_FOLDER));
        String::from_utf8(may_be.then(|| self.bytes(asset, field))?.ok()?)
            .ok()
            .filter(|text| !text.is_empty() && self.stored.contains(text))
    }

    fn bytes(&self, asset: &Property, field: &Field) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let content: Box<dyn Read> = if let Property::Asset(source) = asset {
            self.packer.open(source)?.0
        } else {
            // Not compressed, so that the text depends on the content alone.
            let mut file = tempfile::tempfile()?;
            self.packer.write(asset, field.archive, false, &mut file)?;
            file.rewind()?;
            Box::new(file)
        };
        if content.take(MAX_MESSAGE as u64 + 1).read_to_end(&mut bytes)? > MAX_MESSAGE {
            return Err(io::Error::other(format!(
                "the asset is past the limit of {} MiB",
                MAX_MESSAGE >> 20
            )));
        }
        Ok(bytes)
    }

    /// The path is relative to the project and named after the content, so it is the same on every machine and
    /// changes when the content does.
    fn project_file(&self, asset: &Property, field: &Field) -> io::Result<String> {
        fs_err::create_dir_all(ASSET_FOLDER)?;
        fs_err::write(Path::new(ASSET_FOLDER).join(".gitignore"), "*\n")?;
        let mut file = NamedTempFile::new_in(ASSET_FOLDER)?;
        let path =
            format!("{ASSET_FOLDER}/{}", self.packer.write(asset, field.archive, true, file.as_file_mut())?);
        file.persist(&path)?;
        Ok(path)
    }

    /// Under `ignoreChanges` the asset is the stored one: its hash is old, and its files are new or gone. Such content
    /// must not stay under that hash, where other resources and the static plugin look for theirs.
    fn static_file(&mut self, asset: &Property, field: &Field) -> io::Result<String> {
        let (mut file, mut original) = (NamedTempFile::new()?, asset.clone());
        let hash = hash_of(asset).filter(|hash| !hash.is_empty());
        let stored = hash.as_deref().filter(|hash| self.stored.contains(*hash)).map(static_path);
        let is_there = stored.as_ref().is_some_and(|path| has_same_owner(path.as_ref(), file.path()));
        let written = (!is_there).then(|| self.packer.write(asset, field.archive, true, file.as_file_mut()));
        let path = match (stored, written) {
            (Some(path), Some(Ok(digest))) => {
                persist(file, &path)?;
                // Only an asset's hash can be checked: an archive's is that of the engine's own tar file.
                self.found.transient.extend((Some(digest) != hash).then(|| path.clone()));
                path
            }
            (Some(path), _) => path,
            (None, written) => {
                let digest = written.transpose()?.unwrap_or_default();
                let hash = hash.filter(|_| matches!(asset, Property::Archive(_))).unwrap_or(digest);
                if let Property::Asset(source) | Property::Archive(source) = &mut original {
                    source.insert("hash".to_owned(), hash.as_str().into());
                }
                persist(file, &static_path(&hash))?;
                static_path(&hash)
            }
        };
        self.found.originals.add(&path, original);
        Ok(path)
    }
}

fn persist(file: NamedTempFile, path: &str) -> io::Result<()> {
    file.persist(path).map(drop).map_err(|failure| {
        io::Error::other(format!(
            "cannot write {path} ({}); set TMPDIR to a folder of your own",
            failure.error
        ))
    })
}

/// The temporary folder is open to all, and another user's file is not to be trusted.
fn has_same_owner(file: &Path, own: &Path) -> bool {
    #[cfg(unix)]
    let owner = |file: std::fs::Metadata| std::os::unix::fs::MetadataExt::uid(&file);
    #[cfg(not(unix))]
    let owner = drop;
    let [theirs, ours] =
        [file, own].map(|path| path.symlink_metadata().ok().filter(std::fs::Metadata::is_file).map(owner));
    theirs.is_some() && theirs == ours
}
