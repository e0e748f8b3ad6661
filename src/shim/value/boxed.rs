//! Moving the types of a [`Type::Boxed`] value between its dynamic attributes and its outside.

use super::{Type, Value};

/// The value as it travels: one dynamic value whose type spells out every element.
pub(super) fn pack(declared: &Type, value: &Value) -> Value {
    Value::dynamic(concrete(declared, value), strip(value))
}

/// The inverse of [`pack`].
pub(super) fn unpack(declared: &Type, packed: Value) -> Value {
    match &packed {
        Value::Dynamic(typed) => restore(declared, &typed.0, &typed.1),
        _ => packed,
    }
}

fn concrete(declared: &Type, value: &Value) -> Type {
    let of_item = |(index, item): (usize, &Value)| concrete(declared.child(&index.into()), item);
    match (declared, value) {
        (_, Value::Dynamic(typed)) => typed.0.clone(),
        (Type::Boxed(_), Value::Null | Value::Unknown) => Type::Dynamic,
        (Type::Boxed(_) | Type::Tuple(_), Value::List(items)) => {
            Type::Tuple(items.iter().enumerate().map(of_item).collect())
        }
        (Type::Boxed(_) | Type::Object(_), Value::Map(fields)) => Type::object(
            fields.iter().map(|(key, item)| (key.clone(), concrete(declared.child(&key.into()), item))),
        ),
        (Type::List(element) | Type::Set(element) | Type::Map(element), _) => {
            let mut types = value.children().map(|child| concrete(element, child));
            let element = types.find(|ty| !ty.has_dynamic()).map_or_else(|| element.clone(), Into::into);
            match declared {
                Type::List(_) => Type::List(element),
                Type::Set(_) => Type::Set(element),
                _ => Type::Map(element),
            }
        }
        _ => declared.clone(),
    }
}

fn strip(value: &Value) -> Value {
    match value {
        Value::Dynamic(typed) => typed.1.clone(),
        other => other.map_children(|_, child| strip(child)),
    }
}

fn restore(declared: &Type, concrete: &Type, value: &Value) -> Value {
    match declared {
        Type::Dynamic => Value::dynamic(concrete.clone(), value.clone()),
        _ => value
            .without_type()
            .map_children(|step, child| restore(declared.child(&step), concrete.child(&step), child)),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::{json, msgpack};
    use super::*;

    #[test]
    fn blocks_with_dynamic_attributes_travel_as_one_tuple() {
        let ty = Type::Boxed(Type::List(Type::object([("a".into(), Type::Dynamic)]).into()).into());
        let block = |a: Value| Value::map([("a".into(), a)]);
        let value = Value::list([block(Value::dynamic(Type::Number, 1.into())), block(Value::Null)]);
        let stored = json!({
            "value": [{"a": 1}, {"a": null}],
            "type": ["tuple", [["object", {"a": "number"}], ["object", {"a": "dynamic"}]]],
        });
        assert_eq!(json::encode(&value, &ty), stored);
        assert_eq!(json::decode(&stored, &ty).unwrap(), value);
        assert_eq!(msgpack::decode(&msgpack::encode(&value, &ty), &ty).unwrap(), value);
    }
}
