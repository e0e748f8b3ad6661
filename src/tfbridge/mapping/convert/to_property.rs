//! From Terraform's values to properties. This cannot fail: it runs after a change has been made.

use crate::shim::value::{Path, Step, Value};
use crate::tfbridge::mapping::Shape;
use crate::tfbridge::mapping::overrides::ShownAs;
use crate::tfbridge::pulumi::property::Property;

/// Null attributes are left out, and sensitive ones are secret.
pub fn to_property(shape: &Shape, value: &Value) -> Property {
    match (shape, value.without_type()) {
        (_, Value::Null | Value::Dynamic(_)) => Property::Null,
        (_, Value::Unknown) => Property::Unknown,
        (_, Value::Bool(flag)) => Property::Bool(*flag),
        (Shape::NumberText, Value::Number(number)) => number.to_string().into(),
        // The engine cannot store an infinity.
        (_, Value::Number(number)) => Property::Number(number.to_f64().clamp(f64::MIN, f64::MAX)),
        (_, Value::String(text)) => Property::String(text.into()),
        (Shape::OneOfList(element) | Shape::OneOfSet(element), sequence) => {
            sequence.items().first().map_or(Property::Null, |only| to_property(element, only))
        }
        (_, Value::List(_) | Value::Set(_)) => Property::Array(
            value
                .items()
                .iter()
                .enumerate()
                .map(|(index, item)| to_property(shape.item(index), item))
                .collect(),
        ),
        (Shape::Object(object), Value::Map(_)) => {
            let members = object.visible().filter_map(|field| {
                match retype(field.shown_as, to_property(&field.shape, value.get(&field.tf_name))) {
                    Property::Null => None,
                    Property::Unknown => Some((field.name.clone(), Property::Unknown)),
                    known => Some((field.name.clone(), known.secret_if(field.secret))),
                }
            });
            Property::object(members)
        }
        (_, Value::Map(entries)) => Property::object(
            entries.iter().map(|(key, entry)| (key.to_string(), to_property(shape.item(0), entry))),
        ),
    }
}

/// SDKv2 has no null, so providers keep an optional number or boolean as a string that may be empty.
fn retype(shown_as: Option<ShownAs>, property: Property) -> Property {
    let Some(wanted) = shown_as else { return property };
    match property {
        Property::String(text) if text.is_empty() => Property::Null,
        Property::String(text) if wanted == ShownAs::Boolean => {
            text.parse().map_or(Property::String(text), Property::Bool)
        }
        Property::String(text) => text
            .parse()
            .ok()
            .filter(|number: &f64| number.is_finite())
            .map_or(Property::String(text), Property::Number),
        Property::Array(items) => {
            Property::Array(items.into_iter().map(|item| retype(shown_as, item)).collect())
        }
        Property::Object(entries) => {
            Property::object(entries.into_iter().map(|(key, entry)| (key, retype(shown_as, entry))))
        }
        other => other,
    }
}

/// The top-level attributes in which [`to_property`] rounds a number.
pub fn rounded_paths(shape: &Shape, object: &Value) -> Vec<Path> {
    let Shape::Object(fields) = shape else { return Vec::new() };
    let rounded = fields.visible().filter(|field| is_rounded(&field.shape, object.get(&field.tf_name)));
    rounded.map(|field| vec![Step::from(&field.tf_name)]).collect()
}

pub fn is_rounded(shape: &Shape, value: &Value) -> bool {
    match (shape, value.without_type()) {
        (Shape::NumberText, _) => false,
        (_, Value::Number(number)) => !number.survives_f64(),
        (Shape::Object(object), _) => {
            object.visible().any(|field| is_rounded(&field.shape, value.get(&field.tf_name)))
        }
        _ => value.children().enumerate().any(|(index, child)| is_rounded(shape.item(index), child)),
    }
}
