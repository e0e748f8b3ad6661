//! Properties as `pulumi stack export --show-secrets` prints them and `pulumi stack import` takes them.

use serde_json::{Value as Json, json};

use super::{Property, SECRET, SIGNATURE};
use crate::shim::value::json;

/// Secrets stand in the clear, marked. `pulumi stack import` encrypts them.
pub fn write(property: &Property) -> Json {
    match property {
        Property::Secret(inner) => {
            json!({ SIGNATURE: SECRET, "plaintext": inner.to_plain_json().to_string() })
        }
        Property::Array(items) => items.iter().map(write).collect(),
        Property::Object(members) => members.iter().map(|(key, member)| (key, write(member))).collect(),
        scalar => scalar.to_plain_json(),
    }
}

/// `None` if a secret is not in the clear.
pub fn read(stored: &Json) -> Option<Property> {
    Some(match stored {
        Json::Object(_) if stored[SIGNATURE] == SECRET => {
            read(&json::parse(stored["plaintext"].as_str()?.as_bytes()).ok()?)?.secret()
        }
        Json::Object(members) => Property::Object(
            members.iter().map(|(key, member)| Some((key.clone(), read(member)?))).collect::<Option<_>>()?,
        ),
        Json::Array(items) => Property::Array(items.iter().map(read).collect::<Option<_>>()?),
        scalar => Property::from_json(scalar),
    })
}
