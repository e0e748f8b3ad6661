//! What a schema says about the package as a whole: its origin, its SDKs and its parameter.

use std::io;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value as Json, json};

use super::stream::ObjectWriter;
use super::types::Out;
use super::{Options, Parameterization};
use crate::tfbridge::mapping::Package;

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
    for (key, given, default) in [
        ("description", &about.description, Some(description.as_str())),
        ("publisher", &about.publisher, namespace),
        ("repository", &about.repository, repository.as_deref()),
        ("homepage", &about.homepage, None),
        ("license", &about.license, None),
    ] {
        if let Some(text) = given.as_deref().or(default) {
            root.add(key, text)?;
        }
    }
    let base_url = options.parameterization.as_ref().and_then(|base| base.download_url);
    if let Some(url) = base_url.or(about.plugin_download_url.as_deref()) {
        root.add("pluginDownloadURL", url)?;
    }
    root.add("meta", &json!({ "moduleFormat": "(.*)(?:/[^/]*)" }))?;
    root.add("language", &languages(package))?;
    if let Some(Parameterization { plugin, plugin_version, parameter, .. }) = &options.parameterization {
        let base = json!({ "name": plugin, "version": plugin_version });
        root.add(
            "parameterization",
            &json!({ "baseProvider": base, "parameter": STANDARD.encode(parameter) }),
        )?;
    }
    Ok(())
}

/// The peer's settings, so that an SDK generated from either schema has the same import paths and signatures.
fn languages(package: &Package) -> Json {
    let name = &package.name;
    let major = semver::Version::parse(&package.version).map_or(0, |version| version.major);
    let major = if major >= 2 { format!("/v{major}") } else { String::new() };
    json!({
        "csharp": { "compatibility": "tfbridge20", "liftSingleValueMethodReturns": true, "respectSchemaVersion": true },
        "go": {
            "importBasePath": format!("github.com/pulumi/pulumi-terraform-provider/sdks/go/{name}{major}/{name}"),
            "rootPackageName": name,
            "generateExtraInputTypes": true,
            "liftSingleValueMethodReturns": true,
            "respectSchemaVersion": true,
        },
        "java": { "basePackage": "", "buildFiles": "", "gradleNexusPublishPluginVersion": "", "gradleTest": "" },
        "nodejs": {
            "compatibility": "tfbridge20",
            "disableUnionOutputTypes": true,
            "liftSingleValueMethodReturns": true,
            "respectSchemaVersion": true,
        },
        "python": { "compatibility": "tfbridge20", "pyproject": { "enabled": true }, "respectSchemaVersion": true },
    })
}
