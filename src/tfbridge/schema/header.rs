//! What a schema says about the package as a whole: its origin, its SDKs and its parameter.

use std::io;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;

use super::sdk_options::sdk_options;
use super::stream::ObjectWriter;
use super::types::Out;
use super::{Options, Parameterization, inert};
use crate::tfbridge::mapping::Package;

/// The engine fills these into a plugin's address.
pub const PLACEHOLDERS: [&str; 4] = ["${NAME}", "${VERSION}", "${OS}", "${ARCH}"];

/// Gradle would take a placeholder for a variable of its own, so those that are known by now are filled in.
fn own_address(package: &Package) -> Option<String> {
    let version = package.version.replace('+', "%2B");
    Some(
        package
            .about()
            .plugin_download_url
            .as_ref()?
            .replace("${NAME}", &package.name)
            .replace("${VERSION}", &version),
    )
}

pub fn write_header(
    package: &Package,
    options: &Options<'_>,
    root: &mut ObjectWriter<Out<'_>>,
) -> io::Result<()> {
    root.add("name", &package.name)?;
    root.add("version", &package.version)?;
    let (about, origin) = (package.about(), options.address.unwrap_or(&package.prefix));
    let description = format!("A Pulumi package that runs the Terraform provider {origin}.");
    let mut parts = options.address.unwrap_or_default().rsplit('/');
    let (name, namespace) = (parts.next().unwrap_or_default(), parts.next());
    // Registries require a provider's repository to be named so.
    let repository =
        namespace.map(|namespace| format!("https://github.com/{namespace}/terraform-provider-{name}"));
    let text = |given: &Option<String>, default: Option<&str>| given.as_deref().or(default).map(inert::text);
    let url = |given: &Option<String>| given.as_deref().map(|url| inert::url(url, &[]));
    // The author's address has the named plugin, and not the one that a parameter is for.
    let download_url = match &options.parameterization {
        Some(base) => base.download_url.map(str::to_owned),
        None => own_address(package),
    };
    for (key, text) in [
        ("displayName", text(&about.display_name, None)),
        ("namespace", about.namespace.clone()),
        ("description", text(&about.description, Some(&description))),
        ("attribution", text(&about.attribution, None)),
        ("publisher", text(&about.publisher, about.namespace.as_deref().or(namespace))),
        ("repository", url(&about.repository).or(repository)),
        ("homepage", url(&about.homepage)),
        ("logoUrl", url(&about.logo_url)),
        ("license", text(&about.license, None)),
        ("pluginDownloadURL", download_url.map(|url| inert::url(&url, &PLACEHOLDERS))),
    ] {
        if let Some(text) = text {
            root.add(key, &text)?;
        }
    }
    if !about.keywords.is_empty() {
        root.add("keywords", &about.keywords.iter().map(|word| inert::text(word)).collect::<Vec<_>>())?;
    }
    root.add("meta", &json!({ "moduleFormat": "(.*)(?:/[^/]*)" }))?;
    root.add("language", &sdk_options(package))?;
    if let Some(Parameterization { plugin, plugin_version, parameter, .. }) = &options.parameterization {
        let base = json!({ "name": plugin, "version": plugin_version });
        root.add(
            "parameterization",
            &json!({ "baseProvider": base, "parameter": STANDARD.encode(parameter) }),
        )?;
    }
    Ok(())
}
