//! The schema's `language`: each generator's options.

use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value as Json, json};

use crate::tfbridge::mapping::Package;

pub fn sdk_options(package: &Package) -> Json {
    let mut options = peers(package);
    let mut given = json!(package.languages());
    if given["go"]["importBasePath"].is_null() {
        given["go"]["importBasePath"] = json!(own_go_path(package));
    }
    if let (true, Some(go)) = (given["go"]["importBasePath"].is_string(), options["go"].as_object_mut()) {
        // With it the generator writes no folder for the last part of the path.
        go.shift_remove("rootPackageName");
    }
    if given["java"]["basePackage"].is_null() {
        // Left to itself, the generator ends the Maven group with a dot.
        let namespace = package.about().namespace.as_ref();
        given["java"]["basePackage"] = json!(namespace.map(|name| format!("com.{}", name.replace('-', ""))));
    }
    for language in ["nodejs", "python"] {
        given[language]["readme"] = json!(package.readme());
    }
    for (language, keys) in given.as_object().into_iter().flatten() {
        for (key, value) in keys.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            options[language][key] = value.clone();
        }
    }
    options
}

/// The peer's settings, so that an SDK generated from either schema has the same import paths and signatures.
fn peers(package: &Package) -> Json {
    let (name, major) = (&package.name, go_major(package));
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

fn go_major(package: &Package) -> String {
    let major = semver::Version::parse(&package.version).map_or(0, |version| version.major);
    if major >= 2 { format!("/v{major}") } else { String::new() }
}

/// The layout of Pulumi's own packages, with the module in the repository's folder `sdk`.
fn own_go_path(package: &Package) -> Option<String> {
    let (about, name) = (package.about(), &package.name);
    let usual = format!("github.com/{}/pulumi-{name}", about.namespace.as_ref()?);
    let repository = about.repository.as_deref().and_then(|url| url.strip_prefix("https://"));
    let root = repository.map(|path| path.trim_end_matches('/').trim_end_matches(".git"));
    let root = root.filter(|root| is_go_path(root)).unwrap_or(&usual);
    Some(format!("{root}/sdk{}/go/{}", go_major(package), name.replace('-', "")))
}

pub fn is_go_path(path: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_alphanumeric())
            && part.chars().all(|letter| letter.is_ascii_alphanumeric() || "-._~".contains(letter))
    };
    path.contains('/') && path.split('/').all(is_part)
}

/// A schema's `language` for the generators of programs. With `rootPackageName`, Go's leaves the package's name out
/// before types and functions.
pub fn for_programs(languages: Option<&RawValue>) -> serde_json::Result<Box<RawValue>> {
    let mut languages: Json = serde_json::from_str(languages.map_or("{}", RawValue::get))?;
    languages.get_mut("go").and_then(Json::as_object_mut).map(|go| go.remove("rootPackageName"));
    to_raw_value(&languages)
}
