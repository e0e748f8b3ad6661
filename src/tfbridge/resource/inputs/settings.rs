//! A provider's settings, which the engine and the SDKs pass as strings: JSON, unless they are strings anyway.

use crate::shim::value::json;
use crate::tfbridge::mapping::{Details, Entity, Shape};
use crate::tfbridge::pulumi::property::Property;

/// The engine's own keys, and those that the package ignores. They come back as they are, and no provider sees them.
fn is_passed_over(settings: &Entity, key: &str) -> bool {
    let is_ignored =
        matches!(&settings.details, Details::Settings { ignored } if ignored.iter().any(|it| it == key));
    let reserved = is_ignored
        || key.starts_with("__")
        || ["version", "pluginDownloadURL", "name", "parameterization"].contains(&key);
    reserved && settings.object().by_pulumi_name(key).is_none()
}

/// The settings as the values that they stand for.
pub fn decode(settings: &Entity, given: &Property) -> Property {
    let members = given.members().iter().filter(|(key, _)| !is_passed_over(settings, key));
    let decode = |(key, given): (&String, &Property)| {
        let field = settings.object().by_pulumi_name(key);
        let decoded = field.zip(given.as_str()).map(|(field, text)| from_text(&field.shape, text));
        (key.clone(), decoded.map_or_else(|| given.clone(), |value| value.secret_if(given.is_secret())))
    };
    Property::object(members.map(decode))
}

pub(super) fn from_text(shape: &Shape, text: &str) -> Property {
    match shape {
        Shape::Bool if text.is_empty() => Property::Bool(false),
        Shape::Bool if text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false") => {
            Property::Bool(text.eq_ignore_ascii_case("true"))
        }
        Shape::Number | Shape::Integer if text.is_empty() => Property::Number(0.0),
        // A number converts from its text with all its digits.
        Shape::Bool | Shape::String | Shape::Number | Shape::Integer | Shape::NumberText => text.into(),
        Shape::List(_) | Shape::Set(_) if text.is_empty() => Property::Array(Vec::new()),
        Shape::Map(_) | Shape::Object(_) | Shape::OneOfList(_) | Shape::OneOfSet(_) if text.is_empty() => {
            [].into()
        }
        _ => json::parse(text.as_bytes()).map_or_else(|_| text.into(), |json| Property::from_json(&json)),
    }
}

/// What the stack stores: each setting as a string, which is secret or unknown if any part of `decoded` is.
/// A static package spells JSON in its own way, and would show another spelling as a change.
pub fn encode(given: &Property, decoded: &Property, is_static: bool) -> Property {
    let encode = |(key, given): (&String, &Property)| {
        let Some(decoded) = decoded.members().get(key) else { return (key.clone(), given.clone()) };
        let text = match given.plain() {
            _ if given.has_unknown() => Property::Unknown,
            _ if is_static && matches!(decoded.plain(), Property::Object(_) | Property::Array(_)) => {
                decoded.to_go_json().into()
            }
            as_is @ (Property::String(_) | Property::Null) => as_is.clone(),
            other => other.to_plain_json().to_string().into(),
        };
        (key.clone(), text.secret_if(decoded.has_secret()))
    };
    Property::object(given.members().iter().map(encode))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::tfbridge::mapping::convert::tests::property;
    use crate::tfbridge::mapping::convert::{Strictness, to_value};
    use crate::tfbridge::mapping::tests::resource;

    #[test]
    fn every_spelling_of_a_setting_gives_one_value() {
        let settings = resource(
            &json!({"pin": "string", "retry list block max1": {"count": "number", "jitter": "bool"}}),
        );
        let value = |retry| {
            let given = property(&json!({"pin": "007", "retry": retry, "version": "1.0.0"}));
            let stored = encode(&given, &decode(&settings, &given), false);
            to_value(&settings.shape, &decode(&settings, &stored), Strictness::Strict).unwrap()
        };
        let native = value(json!({"count": {"secret": 4}, "jitter": true}));
        assert_eq!(native.get("pin").as_str(), Some("007"));
        assert_eq!(value(json!(r#"{"count":4,"jitter":true}"#)), native);
        assert_eq!(value(json!({"secret": r#"{"count":"4","jitter":"true"}"#})), native);
    }

    #[test]
    fn a_secret_inside_a_setting_covers_its_text() {
        let given = property(&json!({"hosts": [{"secret": "a"}], "retries": 3}));
        assert_eq!(
            encode(&given, &given, false),
            property(&json!({"hosts": {"secret": r#"["a"]"#}, "retries": "3"}))
        );
    }
}
