//! Assets stand for strings. This says for which, and finds them again in a provider's answer.

use std::collections::HashMap;

use crate::tfbridge::mapping::overrides::AssetForm;
use crate::tfbridge::mapping::{Field, Object, Shape};
use crate::tfbridge::pulumi::property::Property;

pub fn is_asset(property: &Property) -> bool {
    matches!(property, Property::Asset(_) | Property::Archive(_))
}

/// Calls `visit` with each part of a field's value that is no list or map, without its secret mark.
pub fn each_leaf(property: &mut Property, visit: &mut impl FnMut(&mut Property)) {
    match property.plain_mut() {
        Property::Array(items) => items.iter_mut().for_each(|item| each_leaf(item, visit)),
        Property::Object(members) => members.iter_mut().for_each(|(_, member)| each_leaf(member, visit)),
        leaf => visit(leaf),
    }
}

/// What the provider wants for an asset. No schema says so: without a rule, names and descriptions must tell.
/// `None` where they point both ways, since a wrong guess would fail in the apply, or store a path as content.
pub fn form_of(field: &Field, siblings: &Object) -> Option<AssetForm> {
    if field.asset.is_some() {
        return field.asset;
    }
    let last_word = field.tf_name.rsplit('_').next().unwrap_or_default().trim_end_matches('s');
    let sentence = field.description.split(". ").next().unwrap_or_default().to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| sentence.contains(phrase));
    let (says_path, says_content) =
        (says(&["path to", "path of", "file path", "filepath"]), says(&["content"]));
    let has_content_sibling = siblings.fields().iter().any(|other| other.tf_name.starts_with("content"));
    match last_word {
        "filename" | "filepath" | "path" => Some(AssetForm::Path),
        _ if field.tf_name.ends_with("file_name") => Some(AssetForm::Path),
        "file" | "source" if says_path || has_content_sibling => Some(AssetForm::Path),
        "file" | "source" => says_content.then_some(AssetForm::Text),
        _ if says_path => (!says_content).then_some(AssetForm::Path),
        _ => Some(AssetForm::Text),
    }
}

/// The assets that a static package keeps in its state, by the name of the file that the provider sees for each.
/// Its folder differs from machine to machine.
#[derive(Clone, Default)]
pub struct Originals(HashMap<String, Property>);

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

impl Originals {
    pub fn add(&mut self, path: &str, asset: Property) {
        self.0.insert(file_name(path).to_owned(), asset);
    }

    /// Puts each asset in the place of its path.
    pub fn restore(&self, shape: &Shape, property: &mut Property) {
        if self.0.is_empty() {
            return;
        }
        shape.each_field(property, &mut |field, member| {
            if field.asset == Some(AssetForm::Path) {
                each_leaf(member, &mut |leaf| {
                    if let Some(asset) = leaf.as_str().and_then(|path| self.0.get(file_name(path))) {
                        *leaf = asset.clone();
                    }
                });
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::tfbridge::mapping::tests::resource;

    #[test]
    fn names_and_descriptions_tell_a_path_from_a_text() {
        let (text, path) = (Some(AssetForm::Text), Some(AssetForm::Path));
        for (name, sibling, description, expected) in [
            ("content", "filename", "", text),
            ("private_key_pem", "other", "The key. Give the path to it elsewhere.", text),
            ("filename", "other", "", path),
            ("config_paths", "other", "", path),
            ("source", "content_base64", "", path),
            ("source", "other", "Path to the file.", path),
            ("source", "other", "The script's content.", text),
            ("source", "other", "", None),
            ("bundle", "other", "The path of a zip file.", path),
            ("credentials", "other", "Either the path to or the contents of a key.", None),
        ] {
            let entity = resource(&json!({name: "string", sibling: "string"}));
            let field = entity.object().by_terraform_name(name).unwrap();
            let field = Field { description: description.to_owned(), ..field.clone() };
            assert_eq!(form_of(&field, entity.object()), expected, "{name}: {description}");
        }
    }
}
