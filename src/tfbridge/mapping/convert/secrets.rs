//! Secret marks. Terraform's values have none, so they are set aside before a call and put back after it.

use super::WITHHELD;
use crate::shim::redact::Redactor;
use crate::tfbridge::mapping::Shape;
use crate::tfbridge::pulumi::property::{Property, PropertyPath, Segment};

/// What a secret is made of. Booleans, and the names that a schema gives, tell nothing.
#[derive(Clone, Copy)]
pub enum Part<'a> {
    /// A string or a number, and the nearest key above it.
    Scalar { key: &'a str, text: &'a str },
    /// Of a map.
    Key(&'a str),
}

/// Calls `look` with each part that a secret mark covers or, unless `secret`, with each other part.
pub(super) fn parts(
    shape: &Shape,
    key: &str,
    property: &Property,
    secret: bool,
    look: &mut dyn FnMut(Part<'_>),
) {
    fn walk(
        shape: &Shape,
        key: &str,
        property: &Property,
        wanted: [bool; 2],
        look: &mut dyn FnMut(Part<'_>),
    ) {
        let [here, under_a_mark] = wanted;
        match property {
            Property::Secret(inner) if under_a_mark => walk(shape, key, inner, [true, true], look),
            Property::String(text) if here && text.as_str() != WITHHELD => look(Part::Scalar { key, text }),
            Property::Number(number) if here => look(Part::Scalar { key, text: &number.to_string() }),
            Property::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    walk(shape.of_item(index), key, item, wanted, look);
                }
            }
            Property::Object(members) => {
                for (key, member) in members {
                    let (shape, is_data) = shape.of_member(key);
                    if here && is_data {
                        look(Part::Key(key));
                    }
                    walk(shape, key, member, wanted, look);
                }
            }
            _ => {}
        }
    }
    if !secret || property.has_secret() {
        walk(shape, key, property, [!secret, secret], look);
    }
}

/// Has the property's secrets redacted in all later messages.
pub fn register_secrets(redactor: &Redactor, shape: &Shape, property: &Property) {
    parts(shape, "", property, true, &mut |part| match part {
        Part::Scalar { text, .. } => redactor.register_secret(text),
        Part::Key(key) => redactor.register_key(key),
    });
}

/// The keys in a path that belong to maps, each with its position.
pub fn map_keys<'a>(mut shape: &'a Shape, path: &'a PropertyPath) -> impl Iterator<Item = (usize, &'a str)> {
    path.0.iter().enumerate().filter_map(move |(position, segment)| match segment {
        Segment::Index(index) => {
            shape = shape.of_item(*index);
            None
        }
        Segment::Key(key) => {
            let is_data;
            (shape, is_data) = shape.of_member(key);
            is_data.then_some((position, key.as_str()))
        }
    })
}

/// How many scalars a secret mark covers.
pub fn count_secrets(property: &Property) -> usize {
    fn count(property: &Property, covered: bool) -> usize {
        match property {
            Property::Secret(inner) => count(inner, true),
            Property::Array(items) => items.iter().map(|item| count(item, covered)).sum(),
            Property::Object(members) => members.values().map(|member| count(member, covered)).sum(),
            scalar => usize::from(covered && !scalar.is_null()),
        }
    }
    count(property, false)
}

/// Marks what the schema says is sensitive.
pub fn mark_sensitive(shape: &Shape, property: &mut Property) {
    shape.each_field(property, &mut |field, member| {
        if field.secret && *member != Property::Unknown {
            *member = std::mem::take(member).secret();
        }
    });
}

/// Only the marks that the schema does not account for.
pub fn without_sensitive_marks(shape: &Shape, property: &Property) -> Property {
    let mut property = property.clone();
    shape.each_field(&mut property, &mut |field, member| {
        if field.secret {
            *member = std::mem::take(member.plain_mut());
        }
    });
    property
}

/// Marks in `to` what is marked in `from`. A provider may reorder an array, so a secret anywhere in one
/// covers all of it.
pub fn copy_secret_marks(from: &Property, to: &mut Property) {
    match (from, to.plain_mut()) {
        (Property::Object(sources), Property::Object(targets)) => {
            for (key, source) in sources {
                if let Some(target) = targets.get_mut(key) {
                    copy_secret_marks(source, target);
                }
            }
        }
        _ => *to = std::mem::take(to).secret_if(from.has_secret()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::tfbridge::mapping::convert::tests::property;
    use crate::tfbridge::mapping::tests::resource;

    #[test]
    fn sensitive_fields_are_marked_at_any_depth() {
        let pen = resource(
            &json!({"feed set block": {"recipe sensitive": "string"}, "roof list block max1": {"code sensitive": "number"}}),
        );
        let mut inputs = property(&json!({"feeds": [{"recipe": "a"}], "roof": {"code": 1}}));
        mark_sensitive(&pen.shape, &mut inputs);
        assert_eq!(
            inputs,
            property(&json!({"feeds": [{"recipe": {"secret": "a"}}], "roof": {"code": {"secret": 1}}}))
        );
    }

    #[test]
    fn marks_follow_keys_and_cover_whole_arrays() {
        let inputs =
            property(&json!({"tags": {"a": {"secret": "1"}, "b": "2"}, "rules": [{"port": {"secret": 1}}]}));
        let mut outputs =
            property(&json!({"tags": {"a": "1", "b": "2"}, "rules": [{"port": 2}, {"port": 1}]}));
        copy_secret_marks(&inputs, &mut outputs);
        let want = json!({"tags": {"a": {"secret": "1"}, "b": "2"}, "rules": {"secret": [{"port": 2}, {"port": 1}]}});
        assert_eq!(outputs, property(&want));
    }
}
