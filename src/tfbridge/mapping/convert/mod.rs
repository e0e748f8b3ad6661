//! Pulumi's values to Terraform's and back, along a [`Shape`](super::Shape).

pub mod assets;
mod dynamic;
mod secret_matcher;
pub mod secrets;
mod to_property;
mod to_value;

pub use dynamic::adopt_prior_types;
pub use secret_matcher::{SecretMatcher, SecretScope};
pub use to_property::{is_rounded, rounded_paths, to_property};
pub use to_value::{Strictness, WITHHELD, to_value};

#[cfg(test)]
pub mod tests {
    use serde_json::{Value as Json, json};

    use crate::tfbridge::pulumi::property::{Property, SECRET, SIGNATURE};

    /// `"?"` is unknown, and `{"secret": X}` a secret.
    pub fn property(json: &Json) -> Property {
        match json {
            Json::String(text) if text == "?" => Property::Unknown,
            Json::Array(items) => Property::Array(items.iter().map(property).collect()),
            Json::Object(members) if members.contains_key("secret") => property(&members["secret"]).secret(),
            Json::Object(members) => {
                Property::object(members.iter().map(|(key, json)| (key.clone(), property(json))))
            }
            scalar => Property::from_json(scalar),
        }
    }

    #[test]
    fn json_can_hold_a_secret() {
        assert_eq!(
            Property::from_json(&json!({SIGNATURE: SECRET, "value": 1})),
            property(&json!({"secret": 1}))
        );
    }
}
