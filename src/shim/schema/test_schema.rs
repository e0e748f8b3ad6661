//! A short notation for schemas and values in unit tests.
//!
//! A block is an object whose keys are a name followed by flags, and whose values are a type or, with a
//! nesting flag, another block: `{"name required": "string", "rule list block max1": {"port": "number"}}`.

use serde_json::Value as Json;

use super::{Block, Field, Nested, Nesting, Presence};
use crate::shim::value::{Type, Value};

pub fn block(json: &Json) -> Block {
    Block::new(json.as_object().unwrap().iter().map(|(key, inside)| {
        let words: Vec<&str> = key.split(' ').collect();
        let has = |flag: &str| words[1..].contains(&flag);
        let presence = match (has("required"), has("optional"), has("computed")) {
            (true, ..) => Presence::Required,
            (_, true, true) => Presence::OptionalComputed,
            (_, false, true) => Presence::Computed,
            _ => Presence::Optional,
        };
        let mut field = if inside.is_object() {
            let modes = [
                ("list", Nesting::List),
                ("set", Nesting::Set),
                ("map", Nesting::Map),
                ("group", Nesting::Group),
            ];
            let nesting =
                modes.into_iter().find(|(flag, _)| has(flag)).map_or(Nesting::Single, |(_, mode)| mode);
            let (min_items, max_items) = (has("required").into(), has("max1").into());
            Field::nested(
                Nested { block: block(inside), nesting, is_block: has("block"), min_items, max_items },
                presence,
            )
        } else {
            Field::attribute(Type::from_json(inside).unwrap(), presence)
        };
        (field.sensitive, field.write_only) = (has("sensitive"), has("write_only"));
        (words[0].into(), field)
    }))
}

/// An object of the block. What is left out is absent, and `"?"` is unknown.
pub fn object(block: &Block, json: &Json) -> Value {
    block.with_empty_blocks(&value(block.ty(), json))
}

fn value(ty: &Type, json: &Json) -> Value {
    let items =
        || json.as_array().unwrap().iter().enumerate().map(|(at, item)| value(ty.item(at).unwrap(), item));
    match (ty, json) {
        (_, Json::String(text)) if text == "?" => Value::Unknown,
        (Type::Set(_), Json::Array(_)) => Value::set(items()),
        (_, Json::Array(_)) => Value::list(items()),
        (Type::Object(object), Json::Object(_)) => {
            Value::map(object.members.iter().map(|(name, ty)| (name.clone(), value(ty, &json[&**name]))))
        }
        (Type::Map(element), Json::Object(entries)) => {
            Value::map(entries.iter().map(|(key, entry)| (key.as_str().into(), value(element, entry))))
        }
        _ => crate::shim::value::json::decode(json, ty).unwrap(),
    }
}
