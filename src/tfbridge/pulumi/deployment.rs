//! A stack's state, as `pulumi stack export` prints it and `pulumi stack import` takes it.

use serde_json::Value as Json;
use sha2::{Digest, Sha256};

use super::property::urn;

pub const STACK_TYPE: &str = "pulumi:pulumi:Stack";

pub fn resources(export: &Json) -> &[Json] {
    export["deployment"]["resources"].as_array().map_or(&[], Vec::as_slice)
}

/// Whether an operation began whose outcome the stack does not have.
pub fn was_interrupted(export: &Json) -> bool {
    export["deployment"]["pending_operations"].as_array().is_some_and(|all| !all.is_empty())
}

pub fn text<'a>(resource: &'a Json, key: &str) -> &'a str {
    resource[key].as_str().unwrap_or_default()
}

pub fn name(resource: &Json) -> &str {
    urn::name(text(resource, "urn"))
}

/// How resources refer to this provider.
pub fn reference(provider: &Json) -> String {
    format!("{}::{}", text(provider, "urn"), text(provider, "id"))
}

/// Hex digits that stand for a text, where an ID only has to differ from the others.
pub fn digest(text: &str, length: usize) -> String {
    hex::encode(Sha256::digest(text))[..length].to_owned()
}
