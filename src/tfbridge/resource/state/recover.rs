//! Reading the delta: from outputs back to Terraform's JSON, with no schema.

use std::collections::HashMap;

use serde_json::{Map, Value as Json};

use super::guess::guess;
use super::{DELTA, RESERVED};
use crate::shim::value::{Number, Type, Value, json};
use crate::tfbridge::mapping::names::snake_case;
use crate::tfbridge::mapping::{Entity, Shape};
use crate::tfbridge::pulumi::property::Property;

/// The state's JSON, and the properties that the delta does not fit. Those, and all of a state that has
/// no delta, are read by today's schema.
pub(super) fn resource(entity: &Entity, id: &str, outputs: &Property) -> (Json, Vec<String>) {
    let (ty, delta) = (entity.schema.block.ty(), outputs.get(DELTA));
    let Some(object) = delta.members().get("obj") else {
        let mut state = guess(&entity.shape, ty, outputs);
        // A statically bridged provider may keep the `id` only as the resource's ID.
        if ty.member("id") == Some(&Type::String)
            && state.is_object()
            && state["id"].is_null()
            && !id.is_empty()
        {
            state["id"] = id.into();
        }
        return (state, if delta.is_null() { Vec::new() } else { vec![DELTA.to_owned()] });
    };
    let (mut state, mut misfits) = (Map::new(), Vec::new());
    for (key, name, member) in members(object, outputs) {
        let member = member.unwrap_or_else(|| {
            misfits.push(key.to_owned());
            let shape =
                entity.object().by_terraform_name(&name).map_or(&Shape::Dynamic, |field| &field.shape);
            ty.member(&name)
                .map_or_else(|| outputs.get(key).to_plain_json(), |ty| guess(shape, ty, outputs.get(key)))
        });
        state.insert(name, member);
    }
    (Json::Object(state), misfits)
}

/// Each member of an object: its Pulumi key, its Terraform name, and its JSON if the delta fits it.
fn members<'a>(
    delta: &'a Property,
    object: &'a Property,
) -> impl Iterator<Item = (&'a str, String, Option<Json>)> {
    let (deltas, ignored, renamed) = (delta.get("ps"), delta.get("ignored").items(), delta.get("renamed"));
    let is_attribute = move |key: &&String| {
        !RESERVED.contains(&key.as_str()) && !ignored.iter().any(|name| name.as_str() == Some(key))
    };
    let absent = deltas.members().keys().filter(|key| !object.members().contains_key(*key));
    object.members().keys().filter(is_attribute).chain(absent).map(move |key| {
        let name = renamed.get(key).as_str().map_or_else(|| snake_case(key), str::to_owned);
        (key.as_str(), name, recover(deltas.get(key), object.get(key)))
    })
}

/// `None` if the value is not of the shape that the delta was written for.
fn recover(delta: &Property, value: &Property) -> Option<Json> {
    let known = ["replace", "obj", "map", "arr", "plu", "num", "asset"];
    let (kind, body) = known
        .into_iter()
        .take_while(|_| !delta.is_null())
        .find_map(|kind| Some((kind, delta.members().get(kind)?)))
        .unwrap_or(("", &Property::Null));
    match (kind, value.plain()) {
        ("replace", _) => replacement(body, value),
        ("obj", Property::Object(_)) => {
            members(body, value).map(|(_, name, member)| Some((name, member?))).collect()
        }
        ("map", Property::Object(entries)) => {
            let (deltas, mut map) = (body.get("el"), Map::with_capacity(entries.len()));
            for (key, entry) in entries {
                map.insert(key.clone(), recover(deltas.get(key), entry)?);
            }
            Some(Json::Object(map))
        }
        ("arr" | "", Property::Array(items)) => {
            let deltas = body.get("el");
            let mut by_index = vec![&Property::Null; items.len()];
            for (index, delta) in deltas.members() {
                *by_index.get_mut(index.parse::<usize>().ok()?)? = delta;
            }
            by_index.into_iter().zip(items).map(|(delta, item)| recover(delta, item)).collect()
        }
        ("plu", Property::Null) => Some(Json::Array(Vec::new())),
        ("plu", _) => Some(Json::Array(vec![recover(body.get("i"), value)?])),
        ("num", Property::String(digits)) => digits.parse().ok().map(Json::Number),
        ("asset", _) => Some(guess(&Shape::String, &Type::String, value)),
        ("", Property::Null | Property::Bool(_) | Property::Number(_) | Property::String(_)) => {
            Some(value.to_plain_json())
        }
        _ => None,
    }
}

/// A stored copy beats the output, unless someone has plainly changed the output since.
fn replacement(body: &Property, value: &Property) -> Option<Json> {
    let is_empty = |property: &Property| match property.plain() {
        Property::Array(_) | Property::Object(_) | Property::Null => {
            property.items().is_empty() && property.members().is_empty()
        }
        other => other.as_str() == Some(""),
    };
    let raw = body.get("raw");
    let edited = match (raw.plain(), value.plain()) {
        (Property::Number(_), Property::Number(_)) => raw.plain() != value.plain(),
        _ => is_empty(raw) && !is_empty(value),
    };
    match body.get("exact").as_str() {
        _ if edited => None,
        Some(text) => json::parse(text.as_bytes()).ok(),
        None => Some(raw.to_plain_json()),
    }
}

/// The peer rounds the numbers that it stores. This gives back the digits that the program had given.
pub fn restore_digits(state: &Value, old_config: &Value) -> Value {
    fn collect(value: &Value, exact: &mut HashMap<Number, Number>) {
        if let Value::Number(number) = value.without_type()
            && !number.survives_f64()
        {
            exact.extend(Number::from_f64(number.to_f64()).map(|rounded| (rounded, number.clone())));
        }
        value.children().for_each(|child| collect(child, exact));
    }
    fn restore(value: &Value, exact: &HashMap<Number, Number>) -> Value {
        match value {
            Value::Number(number) => Value::Number(exact.get(number).unwrap_or(number).clone()),
            other => other.map_children(|_, child| restore(child, exact)),
        }
    }
    state.map_children(|step, attribute| {
        let mut exact = HashMap::new();
        collect(old_config.at(&[step]).unwrap_or(&Value::Null), &mut exact);
        if exact.is_empty() { attribute.clone() } else { restore(attribute, &exact) }
    })
}
