//! Assets, as the strings that providers take.
//!
//! They are read in Check, because later calls get only an asset's hash.

use std::io::Write;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use crate::shim::plugin::protocol::MAX_MESSAGE;
use crate::tfbridge::mapping::Shape;
use crate::tfbridge::mapping::overrides::AssetForm;
use crate::tfbridge::pulumi::property::{Properties, Property};

/// Replaces each asset by its text, or by what the manifest asks for. Answers with what went wrong.
pub(super) fn read(shape: &Shape, inputs: &mut Property) -> Vec<String> {
    let mut problems = Vec::new();
    if inputs.any(&|part| matches!(part, Property::Asset(_) | Property::Archive(_))) {
        shape.each_field(inputs, &mut |field, given| {
            let problem = replace(given, field.asset.unwrap_or(AssetForm::Text)).err();
            problems.extend(problem.map(|problem| format!("{}: {problem}", field.name)));
        });
    }
    problems
}

fn replace(given: &mut Property, form: AssetForm) -> Result<(), String> {
    let given = given.plain_mut();
    let content = match given {
        Property::Array(items) => return items.iter_mut().try_for_each(|item| replace(item, form)),
        Property::Object(members) => {
            return members.values_mut().try_for_each(|member| replace(member, form));
        }
        Property::Asset(source) | Property::Archive(source) if source.values().any(Property::has_unknown) => {
            Ok(None)
        }
        Property::Asset(source) => content(source).map(Some),
        Property::Archive(source) if form != AssetForm::Text && !source.contains_key("assets") => {
            content(source).map(Some)
        }
        Property::Archive(_) => {
            Err("an archive cannot be given here; pack it, and give the file's path".to_owned())
        }
        _ => return Ok(()),
    };
    // Whatever happens, the asset is reported once, and not again by each object around it.
    let secret = std::mem::replace(given, Property::Unknown).has_secret();
    let Some(content) = content? else { return Ok(()) };
    let text = match form {
        AssetForm::Text => String::from_utf8(content)
            .map_err(|_| "the asset is not UTF-8 text; give its content in base64")?,
        AssetForm::Base64 => BASE64_STANDARD.encode(content),
        AssetForm::Path => save(&content).map_err(|error| error.to_string())?.to_string_lossy().into_owned(),
    };
    *given = Property::String(text).secret_if(secret);
    Ok(())
}

fn content(source: &Properties) -> Result<Vec<u8>, String> {
    let member = |key: &str| source.get(key).and_then(Property::as_str).filter(|text| !text.is_empty());
    let path = match (member("path"), member("uri")) {
        (Some(path), _) => PathBuf::from(path),
        (None, Some(uri)) => {
            let local = url::Url::parse(uri)
                .ok()
                .filter(|url| url.scheme() == "file")
                .and_then(|url| url.to_file_path().ok());
            local.ok_or("a remote asset is not fetched; download it, and give a file asset")?
        }
        (None, None) => return Ok(member("text").unwrap_or_default().into()),
    };
    if fs_err::metadata(&path).is_ok_and(|file| file.len() > MAX_MESSAGE as u64) {
        return Err(format!("{} is past the limit of {} MiB", path.display(), MAX_MESSAGE >> 20));
    }
    fs_err::read(&path).map_err(|error| error.to_string())
}

/// The path is relative to the project and named after the content, so it is the same on every machine and
/// changes when the content does.
fn save(content: &[u8]) -> std::io::Result<PathBuf> {
    let folder = Path::new(".tfbridge-assets");
    fs_err::create_dir_all(folder)?;
    fs_err::write(folder.join(".gitignore"), "*\n")?;
    let path = PathBuf::from(format!("{}/{}", folder.display(), hex::encode(Sha256::digest(content))));
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(content)?;
    file.persist(&path)?;
    Ok(path)
}
