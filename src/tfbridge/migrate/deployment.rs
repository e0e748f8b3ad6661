//! A stack's state, as `pulumi stack export` prints it and `pulumi stack import` takes it.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use super::packages::Declared;
use crate::tfbridge::package::Parameter;
use crate::tfbridge::property::{Property, exported, urn};

pub(super) const STACK_TYPE: &str = "pulumi:pulumi:Stack";

pub(super) fn resources(export: &Json) -> &[Json] {
    export["deployment"]["resources"].as_array().map_or(&[], Vec::as_slice)
}

/// Whether an operation began whose outcome the stack does not have.
pub(super) fn was_interrupted(export: &Json) -> bool {
    export["deployment"]["pending_operations"].as_array().is_some_and(|all| !all.is_empty())
}

pub(super) fn text<'a>(resource: &'a Json, key: &str) -> &'a str {
    resource[key].as_str().unwrap_or_default()
}

pub(super) fn name(resource: &Json) -> &str {
    urn::name(text(resource, "urn"))
}

/// How resources refer to this provider.
pub(super) fn reference(provider: &Json) -> String {
    format!("{}::{}", text(provider, "urn"), text(provider, "id"))
}

/// The package of a provider resource, if it is a bridged one.
pub(super) fn package_of(provider: &Json) -> Option<Declared> {
    let base = &provider["inputs"]["__internal"];
    let parameter =
        Parameter::from_bytes(&BASE64_STANDARD.decode(base["parameterization"].as_str()?).ok()?).ok()?;
    Some(Declared {
        plugin: text(base, "name").into(),
        plugin_version: text(base, "version").into(),
        parameter,
    })
}

/// A provider resource, in the form that the engine stores.
pub(super) fn provider(
    urn: &str,
    token: &str,
    package: &Declared,
    version: &str,
    settings: &Property,
) -> Json {
    let mut outputs = exported::write(settings);
    outputs["version"] = version.into();
    let mut inputs = outputs.clone();
    inputs["__internal"] = json!({
        "name": package.plugin,
        "version": package.plugin_version,
        "parameterization": BASE64_STANDARD.encode(package.parameter.to_bytes()),
    });
    json!({ "urn": urn, "custom": true, "id": digest(urn, 32), "type": token, "inputs": inputs, "outputs": outputs })
}

/// Hex digits that stand for a text, where an ID only has to differ from the others.
pub(super) fn digest(text: &str, length: usize) -> String {
    hex::encode(Sha256::digest(text))[..length].to_owned()
}
