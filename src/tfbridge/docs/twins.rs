//! A data source borrows the texts that it lacks from the type whose objects it finds.
//!
//! Its page often has only the names, and SDKv2 sends no descriptions for the inside of a computed attribute.

use crate::shim::schema::Kind;
use crate::shim::value::Text;
use crate::tfbridge::mapping::inflect::singular;
use crate::tfbridge::mapping::{Entity, Entry, Object, Package};

/// The resource of the same name, and for `zoo_pens` the data source and the resource `zoo_pen`.
pub fn lenders<'p>(package: &'p Package, entry: &Entry) -> Vec<&'p Entry> {
    let one = singular(&entry.tf_name);
    let candidates = [(Kind::Resource, &*entry.tf_name), (Kind::DataSource, &one), (Kind::Resource, &one)];
    let mut found: Vec<&Entry> =
        candidates.iter().filter_map(|(kind, name)| package.by_name(*kind, name)).collect();
    found.retain(|other| entry.kind == Kind::DataSource && other.token != entry.token);
    found.dedup_by_key(|other| &other.token);
    found
}

/// Texts go to the same path: from the top for the same name, or else from a list of things like the lender.
pub fn borrow(entity: &Entity, lender: &Entity) -> Vec<(Vec<Text>, String)> {
    let mut texts = Vec::new();
    if entity.tf_name == lender.tf_name {
        copy(entity.object(), lender.object(), &[], &mut texts);
        return texts;
    }
    for field in entity.object().visible().filter(|field| !field.presence.is_configurable()) {
        let Some(inside) = field.shape.object() else { continue };
        let shared = inside
            .fields()
            .iter()
            .filter(|it| lender.object().by_terraform_name(&it.tf_name).is_some())
            .count();
        if shared > 1 && shared * 2 > inside.fields().len() {
            copy(inside, lender.object(), std::slice::from_ref(&field.tf_name), &mut texts);
        }
    }
    texts
}

fn copy(object: &Object, lender: &Object, parent: &[Text], texts: &mut Vec<(Vec<Text>, String)>) {
    for field in object.visible() {
        let Some(twin) = lender.by_terraform_name(&field.tf_name) else { continue };
        let path = [parent, std::slice::from_ref(&field.tf_name)].concat();
        if let Some((inside, theirs)) = field.shape.object().zip(twin.shape.object()) {
            copy(inside, theirs, &path, texts);
        }
        // What an argument means to a search is the data source's own affair, and notes are about setting it.
        let first = twin.description.split("\n\n").next().unwrap_or_default();
        let text = first.split(" Changing this").next().unwrap_or_default().trim();
        let is_argument = parent.is_empty() && field.presence.is_configurable();
        if field.description.trim().is_empty() && !is_argument && !text.is_empty() {
            texts.push((path, text.to_owned()));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::tfbridge::mapping::tests::zoo;

    #[test]
    fn texts_are_borrowed_by_path_from_the_same_kind_of_object() {
        let like = json!({"size": "number", "label": "string"});
        let package = zoo(&json!({
            "zoo_pen": like,
            "data zoo_pen": {"size computed": "number", "label": "string", "owner computed": like},
            "data zoo_pens": {"size": "number", "found list computed": like, "others list computed": {"size": "number", "a": "bool"}},
        }));
        let entry = |name| package.by_name(Kind::DataSource, name).unwrap();
        let mut pen = package.entity_once(package.by_name(Kind::Resource, "zoo_pen").unwrap()).unwrap();
        pen.shape.describe(&["size".into()], "Big. Changing this forces a new pen.");
        pen.shape.describe(&["label".into()], "Text.\n\n> A note.");
        for (name, lent, want) in
            [("zoo_pen", 1, "size=Big."), ("zoo_pens", 2, "found.label=Text. found.size=Big.")]
        {
            assert_eq!(lenders(&package, entry(name)).len(), lent);
            let texts = borrow(&package.entity_once(entry(name)).unwrap(), &pen);
            let lines: Vec<String> =
                texts.iter().map(|(path, text)| format!("{}={text}", path.join("."))).collect();
            assert_eq!(lines.join(" "), want);
        }
    }
}
