//! Values as JSON, the form in which state is stored and handed to upgraders.

use serde::Deserialize;
use serde_json::{Map, Value as Json};

use super::{MAX_DEPTH, PathError, Type, Under, Value, boxed};

/// A type spends two levels of JSON on each of its own.
const MAX_JSON_DEPTH: usize = 3 * MAX_DEPTH;

/// Parses JSON that may nest as deeply as a value can, which `serde_json` alone refuses.
pub fn parse(bytes: &[u8]) -> Result<Json, PathError> {
    if nesting(bytes) > MAX_JSON_DEPTH {
        return Err(PathError::too_deep());
    }
    let mut reader = serde_json::Deserializer::from_slice(bytes);
    reader.disable_recursion_limit();
    let parsed = Json::deserialize(&mut reader).and_then(|json| reader.end().map(|()| json));
    parsed.map_err(|error| PathError::new(format!("invalid JSON: {error}")))
}

fn nesting(bytes: &[u8]) -> usize {
    let (mut depth, mut deepest, mut in_string, mut escaped) = (0_usize, 0, false, false);
    for byte in bytes {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = in_string,
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string => {
                depth += 1;
                deepest = deepest.max(depth);
            }
            b']' | b'}' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    deepest
}

/// JSON has no unknown, so one becomes null. An infinity becomes a string, which providers read back.
pub fn encode(value: &Value, ty: &Type) -> Json {
    if let Type::Boxed(_) = ty {
        return encode(&boxed::pack(ty, value), &Type::Dynamic);
    }
    match value {
        Value::Null | Value::Unknown => Json::Null,
        Value::Bool(flag) => Json::Bool(*flag),
        Value::Number(number) => {
            let digits = number.to_string();
            digits.parse().map_or(Json::String(digits), Json::Number)
        }
        Value::String(text) => Json::String(text.to_string()),
        Value::List(_) | Value::Set(_) => {
            value.steps().map(|(step, item)| encode(item, ty.child(&step))).collect()
        }
        Value::Map(fields) => {
            fields.iter().map(|(key, item)| (key.to_string(), encode(item, ty.child(&key.into())))).collect()
        }
        Value::Dynamic(typed) => {
            [("value", encode(&typed.1, &typed.0)), ("type", typed.0.to_json())].into_iter().collect()
        }
    }
}

/// A missing member of an object becomes null; one too many is an error.
pub fn decode(json: &Json, ty: &Type) -> Result<Value, PathError> {
    read(json, ty, MAX_DEPTH)
}

fn read(json: &Json, ty: &Type, depth_left: usize) -> Result<Value, PathError> {
    let below = depth_left.checked_sub(1).ok_or_else(PathError::too_deep)?;
    let number = |digits: &str| digits.parse().map(Value::Number).map_err(|e| PathError::new(format!("{e}")));
    match (ty, json) {
        (_, Json::Null) => Ok(Value::Null),
        (Type::Bool, Json::Bool(flag)) => Ok(Value::Bool(*flag)),
        (Type::Number, Json::Number(digits)) => number(digits.as_str()),
        (Type::Number, Json::String(digits)) => number(digits),
        (Type::String, Json::String(text)) => Ok(text.as_str().into()),
        (Type::Tuple(types), Json::Array(items)) if types.len() != items.len() => {
            Err(PathError::new(format!("expected {} elements, found {}", types.len(), items.len())))
        }
        (Type::List(_) | Type::Set(_) | Type::Tuple(_), Json::Array(items)) => {
            let items = items.iter().enumerate();
            let items = items.map(|(index, item)| read(item, ty.child(&index.into()), below).under(index));
            let items = items.collect::<Result<Vec<_>, _>>()?;
            Ok(if let Type::Set(_) = ty { Value::set(items) } else { Value::list(items) })
        }
        (Type::Map(_) | Type::Object(_), Json::Object(members)) => read_fields(members, ty, below),
        (Type::Dynamic, Json::Object(wrapper)) if wrapper.contains_key("type") => {
            let ty = Type::from_json(&wrapper["type"])?;
            let value = read(wrapper.get("value").unwrap_or(&Json::Null), &ty, below)?;
            Ok(Value::dynamic(ty, value))
        }
        (Type::Boxed(_), _) => Ok(boxed::unpack(ty, read(json, &Type::Dynamic, depth_left)?)),
        _ => Err(PathError::mismatch(ty.describe(), describe(json))),
    }
}

fn read_fields(members: &Map<String, Json>, ty: &Type, depth_left: usize) -> Result<Value, PathError> {
    let mut fields = Vec::with_capacity(members.len());
    if let Type::Object(object) = ty {
        let missing = object.members.keys().filter(|name| !members.contains_key(&***name));
        fields.extend(missing.map(|name| (name.clone(), Value::Null)));
    }
    for (key, member) in members {
        let key = key.as_str();
        let ty =
            ty.member(key).ok_or_else(|| PathError::new("the schema has no such attribute")).under(key)?;
        fields.push((key.into(), read(member, ty, depth_left).under(key)?));
    }
    Ok(Value::map(fields))
}

fn describe(json: &Json) -> &'static str {
    match json {
        Json::Null => "null",
        Json::Bool(_) => "a boolean",
        Json::Number(_) => "a number",
        Json::String(_) => "a string",
        Json::Array(_) => "a list",
        Json::Object(_) => "an object",
    }
}

/// Removes the members that the type no longer has, as Terraform does before an upgrade to the same version.
pub fn retain_declared(json: &mut Json, ty: &Type) {
    match (ty, json) {
        (Type::Map(element), Json::Object(entries)) => {
            entries.values_mut().for_each(|it| retain_declared(it, element));
        }
        (Type::Object(_), Json::Object(members)) => {
            members.retain(|key, member| ty.member(key).inspect(|ty| retain_declared(member, ty)).is_some());
        }
        (Type::List(element) | Type::Set(element), Json::Array(items)) => {
            for item in items {
                retain_declared(item, element);
            }
        }
        _ => {}
    }
}

impl Type {
    pub fn parse(bytes: &[u8]) -> Result<Self, PathError> {
        Self::from_json(&parse(bytes)?)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::super::strategies::{seeded, typed_value};
    use super::*;

    proptest! {
        #![proptest_config(seeded())]
        #[test]
        fn known_values_come_back_from_text((ty, value) in typed_value(false)) {
            let text = encode(&value, &ty).to_string();
            prop_assert_eq!(decode(&parse(text.as_bytes()).unwrap(), &ty).unwrap(), value);
        }
    }

    #[test]
    fn an_error_gives_the_path_and_the_types_but_no_value() {
        let ty = Type::parse(br#"["object",{"ports":["list","bool"]}]"#).unwrap();
        let error = decode(&json!({"ports": [true, "hunter2"]}), &ty).unwrap_err();
        assert_eq!(error.to_string(), "ports[1]: expected a boolean, found a string");
    }

    #[test]
    fn brackets_count_as_depth_only_outside_strings() {
        assert_eq!(parse(&b"[".repeat(100_000)), Err(PathError::too_deep()));
        assert!(parse(format!(r#""\"{}""#, "[".repeat(100_000)).as_bytes()).is_ok());
    }

    #[test]
    fn removed_attributes_are_dropped_at_any_depth() {
        let ty = Type::parse(br#"["object",{"rule":["set",["object",{"port":"number"}]]}]"#).unwrap();
        let mut stored = json!({"old": 1, "rule": [{"port": 1, "old": 2}]});
        retain_declared(&mut stored, &ty);
        assert_eq!(stored, json!({"rule": [{"port": 1}]}));
    }
}
