//! Secret marks. Terraform's values have none, so they are set aside before a call and put back after it.

use std::collections::BTreeSet;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use crate::shim::mask;
use crate::tfbridge::mapping::{Field, Shape};
use crate::tfbridge::property::Property;

/// A shorter secret turns up in other values by chance.
const SHORTEST_ECHO: usize = 6;
/// The head of a long secret is enough to find it.
const LONGEST_ECHO: usize = 256;

/// Calls `look` with each scalar, and whether a secret mark covers it.
fn scalars<'a>(property: &'a Property, covered: bool, look: &mut impl FnMut(&'a Property, bool)) {
    match property {
        Property::Secret(inner) => scalars(inner, true, look),
        Property::Array(items) => items.iter().for_each(|item| scalars(item, covered, look)),
        Property::Object(members) => members.values().for_each(|member| scalars(member, covered, look)),
        scalar => look(scalar, covered),
    }
}

/// Notes the property's secrets, so that they are masked in all messages.
pub fn conceal(property: &Property) {
    scalars(property, false, &mut |scalar, covered| match scalar {
        Property::String(text) if covered => mask::conceal(text),
        Property::Number(number) if covered => mask::conceal(&number.to_string()),
        _ => {}
    });
}

/// How many scalars a secret mark covers.
pub fn hidden(property: &Property) -> usize {
    let mut count = 0;
    scalars(property, false, &mut |scalar, covered| count += usize::from(covered && !scalar.is_null()));
    count
}

/// Calls `change` with each property that the shape has a field for, at any depth and innermost first.
/// The property may have been written for an earlier shape, or be wrong.
pub fn each_field(shape: &Shape, property: &mut Property, change: &mut impl FnMut(&Field, &mut Property)) {
    match (shape, property.plain_mut()) {
        (Shape::Object(object), Property::Object(members)) => {
            for (name, member) in members {
                if let Some(field) = object.field(name) {
                    each_field(&field.shape, member, change);
                    change(field, member);
                }
            }
        }
        (Shape::Object(_), Property::Array(items)) => {
            for item in items {
                each_field(shape, item, change);
            }
        }
        (Shape::Map(element), Property::Object(entries)) => {
            for entry in entries.values_mut() {
                each_field(element, entry, change);
            }
        }
        (Shape::Dynamic, _) => {}
        (_, Property::Array(items)) => {
            items
                .iter_mut()
                .enumerate()
                .for_each(|(index, item)| each_field(shape.item(index), item, change));
        }
        (_, single) => shape.element().into_iter().for_each(|element| each_field(element, single, change)),
    }
}

/// Marks what the schema says is sensitive.
pub fn mark_sensitive(shape: &Shape, property: &mut Property) {
    each_field(shape, property, &mut |field, member| {
        if field.secret && *member != Property::Unknown {
            *member = std::mem::take(member).secret();
        }
    });
}

/// Only the marks that the schema does not account for.
pub fn without_sensitive_marks(shape: &Shape, property: &Property) -> Property {
    let mut property = property.clone();
    each_field(shape, &mut property, &mut |field, member| {
        if field.secret {
            *member = std::mem::take(member.plain_mut());
        }
    });
    property
}

/// Marks in `to` what is marked in `from`. A provider may reorder an array, so a secret anywhere in one
/// covers all of it.
pub fn carry(from: &Property, to: &mut Property) {
    match (from, to.plain_mut()) {
        (Property::Object(sources), Property::Object(targets)) => {
            for (key, source) in sources {
                if let Some(target) = targets.get_mut(key) {
                    carry(source, target);
                }
            }
        }
        _ => *to = std::mem::take(to).secret_if(from.has_secret()),
    }
}

/// Finds secrets that a provider has copied, as AWS copies `tags` into `tags_all`.
pub struct Echoes(Option<AhoCorasick>);

impl Echoes {
    /// Of the secrets in `sources`. What `inputs` has in the clear is no secret.
    pub fn of(sources: &[&Property], inputs: &Property) -> Self {
        let mut secrets = BTreeSet::new();
        for source in sources {
            scalars(source, false, &mut |scalar, covered| {
                secrets.extend(scalar.as_str().filter(|text| covered && text.len() >= SHORTEST_ECHO));
            });
        }
        scalars(inputs, false, &mut |scalar, covered| {
            if let Some(text) = scalar.as_str().filter(|_| !covered) {
                secrets.remove(text);
            }
        });
        let heads = secrets.iter().map(|secret| &secret.as_bytes()[..secret.len().min(LONGEST_ECHO)]);
        let build = || AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(heads).ok();
        Self((!secrets.is_empty()).then(build).flatten())
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.0.as_ref().is_some_and(|finder| finder.is_match(text))
    }

    pub fn mark(&self, property: &mut Property) {
        match property {
            Property::String(text) if self.is_in(text) => *property = std::mem::take(property).secret(),
            Property::Array(items) => items.iter_mut().for_each(|item| self.mark(item)),
            Property::Object(members) => members.values_mut().for_each(|member| self.mark(member)),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::tfbridge::convert::tests::property;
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
        carry(&inputs, &mut outputs);
        let want = json!({"tags": {"a": {"secret": "1"}, "b": "2"}, "rules": {"secret": [{"port": 2}, {"port": 1}]}});
        assert_eq!(outputs, property(&want));
    }

    #[test]
    fn a_copy_of_a_secret_is_a_secret() {
        let inputs = property(
            &json!({"password": {"secret": "hunter2"}, "user": "postgres", "same": {"secret": "postgres"}}),
        );
        let mut outputs = property(&json!({"url": "db://postgres:hunter2@host", "owner": "postgres"}));
        Echoes::of(&[&inputs], &inputs).mark(&mut outputs);
        assert_eq!(
            outputs,
            property(&json!({"url": {"secret": "db://postgres:hunter2@host"}, "owner": "postgres"}))
        );
    }
}
