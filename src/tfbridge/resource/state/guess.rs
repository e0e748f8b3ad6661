//! Terraform's JSON for outputs that no delta describes, by today's schema.
//!
//! The outputs may be older than that schema. What it does not know is passed on for the provider's
//! upgrader, and nothing is refused here.

use serde_json::Value as Json;

use super::RESERVED;
use crate::shim::value::{Type, json};
use crate::tfbridge::mapping::Shape;
use crate::tfbridge::mapping::convert::{Strictness, to_value};
use crate::tfbridge::mapping::inflect::plural;
use crate::tfbridge::mapping::names::snake_case;
use crate::tfbridge::pulumi::property::Property;

pub(super) fn guess(shape: &Shape, ty: &Type, output: &Property) -> Json {
    let item = |index: usize, item| guess(shape.item(index), ty.child(&index.into()), item);
    match (shape, output.plain()) {
        (_, Property::Null) => Json::Null,
        _ if matches!(ty, Type::Dynamic | Type::Boxed(_)) => {
            to_value(shape, output, Strictness::Lenient).map_or(Json::Null, |value| json::encode(&value, ty))
        }
        (_, Property::Asset(source) | Property::Archive(source)) => {
            source.get("path").map_or(Json::Null, Property::to_plain_json)
        }
        (Shape::Number | Shape::Integer | Shape::NumberText, Property::String(digits)) => {
            digits.parse().map_or_else(|_| output.to_plain_json(), Json::Number)
        }
        (Shape::String, Property::Bool(_) | Property::Number(_)) => output.to_plain_json().to_string().into(),
        (Shape::Object(object), Property::Object(members)) => {
            // A key that is missing stays so: an upgrader may fill in just those, and leave null ones alone.
            let given = object.fields().iter().filter(|field| members.contains_key(&field.name));
            let mut state: serde_json::Map<_, _> = given
                .map(|field| {
                    let (ty, member) = (ty.child(&(&field.tf_name).into()), output.get(&field.name));
                    let member = if member.is_null() {
                        json::encode(&field.absent, ty)
                    } else {
                        guess(&field.shape, ty, member)
                    };
                    (field.tf_name.to_string(), member)
                })
                .collect();
            let strangers = members
                .iter()
                .filter(|(key, _)| object.by_pulumi_name(key).is_none() && !RESERVED.contains(&key.as_str()));
            for (key, member) in strangers {
                // A block's name changes with the number of blocks that it allows.
                let name = snake_case(key);
                let singular = object.fields().iter().find(|field| plural(&field.tf_name) == name);
                let entry = match object.by_terraform_name(&name).or(singular) {
                    Some(field) if !output.get(&field.name).is_null() => continue,
                    Some(field) => (
                        field.tf_name.to_string(),
                        guess(&field.shape, ty.child(&(&field.tf_name).into()), member),
                    ),
                    None => (name, member.to_plain_json()),
                };
                state.extend([entry]);
            }
            Json::Object(state)
        }
        (Shape::Map(element), Property::Object(entries)) => {
            let entries = entries.iter().filter(|(key, _)| *key != "__defaults");
            entries
                .map(|(key, entry)| (key.clone(), guess(element, ty.child(&key.as_str().into()), entry)))
                .collect()
        }
        (
            Shape::List(_) | Shape::Set(_) | Shape::Tuple(_) | Shape::OneOfList(_) | Shape::OneOfSet(_),
            Property::Array(items),
        ) => items.iter().enumerate().map(|(index, each)| item(index, each)).collect(),
        (Shape::OneOfList(_) | Shape::OneOfSet(_), only)
        | (Shape::List(_) | Shape::Set(_), only @ Property::Object(_)) => Json::Array(vec![item(0, only)]),
        _ => output.to_plain_json(),
    }
}
