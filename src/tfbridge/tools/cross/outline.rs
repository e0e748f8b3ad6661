//! A value reduced to what all its spellings share: the wire's, a state file's, a JSON plan's and Pulumi's.

use serde_json::Value as Json;

use super::translate::attributes;
use crate::shim::value::{Number, Value};
use crate::tfbridge::mapping::Shape;

/// Without types, order and exact numbers, and without all that is null, unknown or empty.
pub(super) fn outline(value: &Value) -> Value {
    let outlined = match value.without_type() {
        Value::Number(number) => return Number::from_f64(number.to_f64()).map_or(Value::Null, Value::Number),
        scalar @ (Value::Bool(_) | Value::String(_)) => return scalar.clone(),
        Value::Map(fields) => {
            Value::map(fields.iter().map(|(key, it)| (key.clone(), outline(it))).filter(|it| !it.1.is_null()))
        }
        other => {
            let mut items: Vec<_> = other.items().iter().map(outline).filter(|it| !it.is_null()).collect();
            items.sort();
            items.dedup();
            Value::list(items)
        }
    };
    if outlined.is_zero() { Value::Null } else { outlined }
}

/// That of a value in a JSON plan.
pub(super) fn outline_json(json: &Json) -> Value {
    outline(&attributes(&Shape::Dynamic, json))
}
