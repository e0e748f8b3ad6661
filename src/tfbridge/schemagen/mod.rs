//! The Pulumi schema of a package, from its mapping.
//!
//! It is written one entity at a time, and is the same on every run.

pub mod compare;
mod conversion;
mod members;
mod names;
mod prose;
mod spec;
mod stream;
mod types;

use std::cmp::Reverse;
use std::io::{self, BufWriter, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
pub use conversion::write_mapping;
use serde_json::{Value as Json, json};

use self::stream::Members;
use self::types::{Out, Types};
use super::mapping::Package;
use crate::shim::schema::Kind;

/// What the schema says beyond the mapping.
pub struct Options<'a> {
    /// `None` for a plugin that is this package and no other.
    pub parameterization: Option<Parameterization<'a>>,
    /// The provider's registry address, if it came from one.
    pub address: Option<&'a str>,
    pub share_types: bool,
}

/// What an SDK gives the engine in order to get this package.
pub struct Parameterization<'a> {
    pub plugin: &'a str,
    pub plugin_version: &'a str,
    pub parameter: &'a [u8],
}

pub fn write_schema(package: &Package, options: &Options<'_>, out: &mut dyn Write) -> io::Result<()> {
    let mut root = Members::open(BufWriter::with_capacity(64 << 10, out))?;
    write_header(package, options, &mut root)?;

    // Types are by far the largest part, so they go straight out while the rest is gathered.
    let members = Members::open(root.key("types")?)?;
    let mut types =
        Types { members, claims: names::Claims::new(!options.share_types), share: options.share_types };
    let (index, config) = (format!("{}:index", package.name), format!("{}:config", package.name));
    let provider = members::provider(&package.settings, &index, &mut types)?;
    let config = members::config(&package.settings, &config, &mut types)?;

    let (mut resources, mut functions) = (Members::open(Vec::new())?, Members::open(Vec::new())?);
    // Backwards, because of two types that want one name the peer's SDKs have the last.
    let mut entries: Vec<_> = package.entries().iter().collect();
    entries
        .sort_by_key(|entry| (entry.kind, Reverse(entry.token.rsplit_once(':').map(|(module, _)| module))));
    for entry in entries {
        let entity = package.entity_once(entry).map_err(io::Error::other)?;
        match (entry.kind, &entity.signature) {
            (_, Some(signature)) => {
                functions.add(&entry.token, &members::function(&entity, signature, &mut types)?)?;
            }
            (Kind::Resource | Kind::Action, _) => {
                resources.add(&entry.token, &members::resource(&entity, &mut types)?)?;
            }
            _ => functions.add(&entry.token, &members::lookup(&entity, &mut types)?)?,
        }
    }
    functions.add(&members::terraform_config_token(&package.settings), &members::terraform_config())?;
    types.members.close()?;

    root.add("config", &config)?;
    root.add("provider", &provider)?;
    root.append("resources", resources)?;
    root.append("functions", functions)?;
    root.close()?.flush()
}

fn write_header(package: &Package, options: &Options<'_>, root: &mut Members<Out<'_>>) -> io::Result<()> {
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
        ("pluginDownloadURL", &about.plugin_download_url, None),
    ] {
        if let Some(text) = given.as_deref().or(default) {
            root.add(key, text)?;
        }
    }
    root.add("meta", &json!({ "moduleFormat": "(.*)(?:/[^/]*)" }))?;
    root.add("language", &languages(package))?;
    if let Some(Parameterization { plugin, plugin_version, parameter }) = &options.parameterization {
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
