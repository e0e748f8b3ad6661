//! `pulumi-resource-NAME.json`: a named plugin's manifest, checked and pinned, so that a start only indexes it.

use std::fmt::Write;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use sha2::{Digest, Sha256};

use super::manifest::Manifest;
use super::source::{Report, Source};
use super::unresolved::{place, stored_source};
use super::{LoadError, LoadedPackage, Parameter, assemble};
use crate::shim::encoding::decode_text;
use crate::shim::redact::Redactor;
use crate::tfbridge::mapping::hooks::Hooks;
use crate::tfbridge::mapping::overrides::CompiledRules;

const FORMAT: u32 = 1;
/// The file, its parameter, the manifest and a section such as `resource` are spread over lines.
const SPREAD_LEVELS: usize = 4;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    format: u32,
    /// The SHA-256 of the text beside it that went into it: a manifest, or an adopted package's supplement.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    compiled_from: Option<String>,
    parameter: Parameter,
}

pub struct CompiledPackage {
    /// Paths in it are from the working directory.
    pub manifest: Manifest<CompiledRules>,
    file: File,
    folder: PathBuf,
}

impl CompiledPackage {
    /// Holds the Pulumi schema that the plugin answers with, in place of a generated one.
    pub const SCHEMA_FILE: &str = "schema.json.gz";

    pub fn file_name(name: &str) -> String {
        format!("pulumi-resource-{name}.json")
    }

    /// Each type has a line of its own, so that a change is easy to review. Paths are from the file's folder.
    pub fn text(parameter: Parameter, compiled_from: Option<&str>) -> String {
        let file = File {
            format: FORMAT,
            compiled_from: compiled_from.map(|text| digest(text.as_bytes())),
            parameter,
        };
        let mut text = String::new();
        spread(&serde_json::to_value(file).unwrap_or_default(), 0, &mut text);
        text + "\n"
    }

    pub fn read(folder: &Path, name: &str) -> Result<Option<Self>, LoadError> {
        let path = folder.join(Self::file_name(name));
        let unreadable = |error: &dyn std::fmt::Display| {
            let advice = "restore it from version control, or make it again with this release of tfbridge";
            LoadError::Usage(format!("{} cannot be read ({error}); {advice}", path.display()))
        };
        if !path.exists() {
            return Ok(None);
        }
        let bytes = fs_err::read(&path).map_err(|error| unreadable(&error))?;
        let file: File = serde_json::from_str(&decode_text(&bytes).0).map_err(|error| unreadable(&error))?;
        let stored = file.parameter.manifest.as_deref().filter(|_| file.format == FORMAT);
        let stored = stored.ok_or_else(|| unreadable(&format_args!("it is not of format {FORMAT}")))?;
        let mut manifest = Manifest::<CompiledRules>::from_stored(stored)?;
        for entry in &mut manifest.providers {
            entry.source = place(folder, entry);
        }
        Ok(Some(Self { manifest, file, folder: folder.to_owned() }))
    }

    /// A manifest that has been edited since counts for more.
    pub(super) fn stands_for(&self, manifest_file: &Path) -> bool {
        fs_err::read(manifest_file).map_or(true, |bytes| self.file.compiled_from == Some(digest(&bytes)))
    }

    pub fn is_compiled_from(&self, text: Option<&str>) -> bool {
        self.file.compiled_from == text.map(|text| digest(text.as_bytes()))
    }

    pub fn source(&self) -> Option<Source> {
        self.manifest.providers.first().map(stored_source)
    }

    pub async fn load(&self, report: Report, redactor: &Redactor) -> Result<LoadedPackage, LoadError> {
        assemble::load(&self.manifest, self.file.parameter.clone(), Hooks::default(), report, redactor).await
    }

    pub(super) fn saved_schema(&self) -> Option<impl FnOnce(&mut Vec<u8>) -> io::Result<()> + use<>> {
        let file = Some(self.folder.join(Self::SCHEMA_FILE)).filter(|file| file.exists())?;
        Some(move |out: &mut Vec<u8>| GzDecoder::new(fs_err::File::open(file)?).read_to_end(out).map(drop))
    }
}

fn digest(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

fn spread(json: &Json, level: usize, out: &mut String) {
    let Some(members) = json.as_object().filter(|members| level < SPREAD_LEVELS && !members.is_empty())
    else {
        return out.push_str(&json.to_string());
    };
    for (position, (key, member)) in members.iter().enumerate() {
        let _ = write!(out, "{}\n{}: ", if position == 0 { '{' } else { ',' }, Json::from(key.as_str()));
        spread(member, level + 1, out);
    }
    out.push_str("\n}");
}
