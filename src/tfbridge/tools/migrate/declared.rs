//! A package as a project or a stack records it.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value as Json, json};

use crate::tfbridge::package::Parameter;
use crate::tfbridge::pulumi::deployment::{digest, text};
use crate::tfbridge::pulumi::property::{Property, exported};

/// What an SDK asks the engine for.
pub(super) struct Declared {
    pub plugin: String,
    pub plugin_version: String,
    pub download_url: Option<String>,
    pub parameter: Parameter,
}

/// The package of a provider resource, if it is a bridged one.
pub(super) fn package_of(provider: &Json) -> Option<Declared> {
    let base = &provider["inputs"]["__internal"];
    let parameter =
        Parameter::from_bytes(&BASE64_STANDARD.decode(base["parameterization"].as_str()?).ok()?).ok()?;
    Some(Declared {
        plugin: text(base, "name").into(),
        plugin_version: text(base, "version").into(),
        download_url: base["pluginDownloadURL"].as_str().map(Into::into),
        parameter,
    })
}

/// The package of a YAML program's SDK, if it is a bridged one.
pub(super) fn package_in(declaration: &Json) -> Option<Declared> {
    let bytes = BASE64_STANDARD.decode(declaration["parameterization"]["value"].as_str()?).ok()?;
    Some(Declared {
        plugin: text(declaration, "name").into(),
        plugin_version: text(declaration, "version").into(),
        download_url: declaration["downloadUrl"].as_str().map(Into::into),
        parameter: Parameter::from_bytes(&bytes).ok()?,
    })
}

/// A provider resource, in the form that the engine stores. A named plugin is not declared.
pub(super) fn provider(
    urn: &str,
    token: &str,
    package: Option<&Declared>,
    version: &str,
    settings: &Property,
) -> Json {
    let mut outputs = exported::write(settings);
    outputs["version"] = version.into();
    let mut inputs = outputs.clone();
    inputs["__internal"] = package.map_or(json!({}), |package| {
        json!({
            "name": package.plugin,
            "version": package.plugin_version,
            "parameterization": BASE64_STANDARD.encode(package.parameter.to_bytes()),
        })
    });
    if let Some(url) = package.and_then(|package| package.download_url.as_ref()) {
        inputs["__internal"]["pluginDownloadURL"] = url.as_str().into();
    }
    json!({ "urn": urn, "custom": true, "id": digest(urn, 32), "type": token, "inputs": inputs, "outputs": outputs })
}
