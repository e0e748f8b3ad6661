//! The defaults that a manifest gives. A provider's own are the provider's business, and appear in its plan.

use crate::tfbridge::convert::secrets::each_field;
use crate::tfbridge::mapping::{Field, Shape};
use crate::tfbridge::property::Property;

/// Looks up an environment variable.
pub type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Fills in the unset fields of the inputs, and of each object that they have.
pub fn apply_defaults(shape: &Shape, inputs: &mut Property, environment: Environment<'_>) {
    each_field(shape, inputs, &mut |field, given| fill(&field.shape, given, environment));
    fill(shape, inputs, environment);
}

fn fill(shape: &Shape, given: &mut Property, environment: Environment<'_>) {
    match (shape, given.plain_mut()) {
        (Shape::Object(object), Property::Object(members)) => {
            for field in object.fields() {
                if members.get(&field.name).is_none_or(Property::is_null) {
                    members.extend(default_of(field, environment).map(|value| (field.name.clone(), value)));
                }
            }
        }
        (Shape::Map(element), Property::Object(entries)) => {
            for entry in entries.values_mut() {
                fill(element, entry, environment);
            }
        }
        (Shape::List(element) | Shape::Set(element), Property::Array(items)) => {
            for item in items {
                fill(element, item, environment);
            }
        }
        (Shape::OneOfList(element) | Shape::OneOfSet(element), only) => fill(element, only, environment),
        _ => {}
    }
}

fn default_of(field: &Field, environment: Environment<'_>) -> Option<Property> {
    let rule = field.default.as_ref()?;
    let set = rule.env.iter().find_map(|name| environment(name).filter(|text| !text.is_empty()));
    set.map(|text| super::settings::from_text(&field.shape, &text))
        .or_else(|| rule.value.as_ref().map(Property::from_json))
}
