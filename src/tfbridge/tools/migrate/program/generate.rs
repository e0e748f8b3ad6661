//! Running Pulumi's own generators, through `pulumi convert`.
//!
//! They need each package's schema. To name the real package would have them generate its whole SDK as well, so
//! each gets a plugin of its name in a scratch folder, which is this program answering with a saved schema.

use std::collections::{BTreeMap, BTreeSet};
use std::env::consts::EXE_SUFFIX;
use std::io::{self, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};

use super::super::packages::{Packages, ProjectPackage};
use super::super::{MigrateError, Migrated};
use super::language::Language;
use super::model::Program;
use crate::shim::variables;
use crate::tfbridge::package::{CompiledPackage, Parameter};
use crate::tfbridge::pulumi::command;
use crate::tfbridge::schema::for_programs;

pub(super) fn generate(
    language: Language,
    source: &str,
    program: &Program,
    packages: &Packages,
) -> Migrated<String> {
    let scratch = tempfile::Builder::new().prefix("tfbridge-program").tempdir()?;
    let [input, output, home] = ["source", "generated", "home"].map(|name| scratch.path().join(name));
    [&input, &home].into_iter().try_for_each(fs_err::create_dir)?;
    fs_err::write(input.join("main.pp"), source)?;
    fs_err::write(input.join("Pulumi.yaml"), format!("name: imported\nruntime: {}\n", language.runtime()))?;

    let (tokens, mut path): (BTreeSet<_>, _) =
        (program.nodes.iter().map(|node| node.token.as_str()).collect(), Vec::new());
    for package in &packages.all {
        let mapping = &package.loaded.package;
        let folder = scratch.path().join("plugins").join(&mapping.name);
        if tokens.iter().any(|token| mapping.by_token(token).is_some()) && !folder.exists() {
            // Go's names for types depend on all the others that a package has.
            stand_in(&folder, package, (language != Language::Go).then_some(&tokens))?;
            path.push(folder);
        }
    }
    path.extend(variables::get_os("PATH").iter().flat_map(std::env::split_paths));

    let arguments = ["convert", "--from=pcl", "--generate-only", "--language", language.runtime()];
    let mut convert = command::pulumi(&input, None, &arguments);
    convert.arg("--out").arg(&output).env("PATH", std::env::join_paths(path).map_err(io::Error::other)?);
    // With a home of its own, Pulumi caches no such schema, and logs in nowhere.
    convert
        .env("PULUMI_HOME", &home)
        .env("PULUMI_BACKEND_URL", "file://.")
        .env_remove("PULUMI_IGNORE_AMBIENT_PLUGINS");
    for switch in ["DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", "DISABLE_REGISTRY_RESOLVE", "SKIP_UPDATE_CHECK"] {
        convert.env(format!("PULUMI_{switch}"), "true");
    }
    let ended = command::run(&mut convert, "")?;
    if !ended.status.success() {
        let printed =
            format!("{}\nUpgrade Pulumi, or import into a YAML project.", command::complaint(&ended));
        return Err(MigrateError::Pulumi { command: arguments.join(" "), printed });
    }
    Ok(fs_err::read_to_string(output.join(language.file()))?)
}

fn stand_in(folder: &Path, package: &ProjectPackage, only: Option<&BTreeSet<&str>>) -> io::Result<()> {
    let (name, version) = (&package.loaded.package.name, &package.loaded.package.version);
    fs_err::create_dir_all(folder)?;
    let manifest = to_raw_value(&json!({ "name": name, "version": version, "provider": [] }))?;
    let parameter = Parameter { manifest: Some(manifest.into()), ..Parameter::default() };
    fs_err::write(folder.join(CompiledPackage::file_name(name)), CompiledPackage::text(parameter, None))?;

    let schema = package.schema()?;
    let mut saved =
        GzEncoder::new(fs_err::File::create(folder.join(CompiledPackage::SCHEMA_FILE))?, Compression::fast());
    match only {
        Some(tokens) => saved.write_all(&narrowed(&schema, tokens)?)?,
        None => saved.write_all(&for_go(&schema)?)?,
    }
    saved.finish()?;

    let (program, plugin) =
        (std::env::current_exe()?, folder.join(format!("pulumi-resource-{name}{EXE_SUFFIX}")));
    #[cfg(unix)]
    return std::os::unix::fs::symlink(program, plugin);
    #[cfg(not(unix))]
    return fs_err::copy(program, plugin).map(drop);
}

type Members<'a> = BTreeMap<String, &'a RawValue>;

fn for_go(schema: &[u8]) -> serde_json::Result<Vec<u8>> {
    let mut root: Members<'_> = serde_json::from_slice(schema)?;
    let languages = for_programs(root.get("language").copied())?;
    root.insert("language".into(), &languages);
    serde_json::to_vec(&root)
}

/// The schema with only these resources and what they refer to, which binds in a moment where aws takes a minute.
fn narrowed(schema: &[u8], resources: &BTreeSet<&str>) -> serde_json::Result<Vec<u8>> {
    let mut root: Members<'_> = serde_json::from_slice(schema)?;
    let (mut sections, mut kept) = (BTreeMap::<_, Members<'_>>::new(), BTreeMap::<_, Members<'_>>::new());
    for name in ["resources", "types", "functions"] {
        sections.insert(name, serde_json::from_str(root.remove(name).map_or("{}", RawValue::get))?);
        kept.insert(name, Members::new());
    }
    let mut pending: Vec<(&str, String)> =
        resources.iter().map(|&token| ("resources", token.to_owned())).collect();
    for part in root.values() {
        add_mentioned(part.get(), &mut pending);
    }
    while let Some((section, token)) = pending.pop() {
        if let Some(spec) = sections.get_mut(section).and_then(|all| all.remove(&token)) {
            add_mentioned(spec.get(), &mut pending);
            kept.entry(section).or_default().insert(token, spec);
        }
    }
    let kept = kept
        .into_iter()
        .map(|(name, it)| Ok((name, to_raw_value(&it)?)))
        .collect::<serde_json::Result<Vec<_>>>()?;
    root.extend(kept.iter().map(|(name, section)| ((*name).to_owned(), &**section)));
    serde_json::to_vec(&root)
}

/// The references in a part of a schema, and each string that could be the token of a method.
fn add_mentioned(spec: &str, found: &mut Vec<(&'static str, String)>) {
    for text in spec.split('"').filter(|text| text.contains(':') && text.contains('/')) {
        let text = text.replace("%2F", "/");
        let referred = ["types", "resources"]
            .into_iter()
            .find_map(|it| Some((it, text.strip_prefix(&format!("#/{it}/"))?)));
        let (section, token) = referred.unwrap_or(("functions", &text));
        found.push((section, token.to_owned()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrowed_schema_keeps_all_that_its_resources_and_its_provider_refer_to() {
        let to = |token: &str| json!({ "$ref": format!("#/types/{token}") });
        let mut schema = json!({
            "functions": {"pulumi:providers:zoo/config": {}, "zoo:index/getPen:getPen": {}},
            "name": "zoo",
            "provider": {"methods": {"config": "pulumi:providers:zoo/config"}},
            "resources": {"zoo:index/pen:Pen": to("zoo:index%2FGate:Gate"), "zoo:index/tank:Tank": to("zoo:index/Lid:Lid")},
            "types": {"zoo:index/Gate:Gate": to("zoo:index/Lock:Lock"), "zoo:index/Lid:Lid": {}, "zoo:index/Lock:Lock": {}},
        });
        let narrow = narrowed(schema.to_string().as_bytes(), &["zoo:index/pen:Pen"].into()).unwrap();
        for (section, token) in [
            ("functions", "zoo:index/getPen:getPen"),
            ("resources", "zoo:index/tank:Tank"),
            ("types", "zoo:index/Lid:Lid"),
        ] {
            schema[section].as_object_mut().unwrap().remove(token);
        }
        assert_eq!(serde_json::from_slice::<serde_json::Value>(&narrow).unwrap(), schema);
    }
}
