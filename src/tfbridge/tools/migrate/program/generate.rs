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
use super::language::main_file;
use super::model::Program;
use crate::shim::variables;
use crate::tfbridge::docs::Slicer;
use crate::tfbridge::package::{CompiledPackage, Parameter};
use crate::tfbridge::pulumi::command;
use crate::tfbridge::schema::{Language, for_programs};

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

    let tokens: BTreeSet<_> = program.nodes.iter().map(|node| node.token.clone()).collect();
    let (tokens, mut path) = (Vec::from_iter(tokens), Vec::new());
    for package in &packages.all {
        let mapping = &package.loaded.package;
        let folder = scratch.path().join("plugins").join(&mapping.name);
        if tokens.iter().any(|token| mapping.by_token(token).is_some()) && !folder.exists() {
            // Go's names for types depend on all the others that a package has.
            stand_in(&folder, package, (language != Language::Go).then_some(tokens.as_slice()))?;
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
    Ok(fs_err::read_to_string(output.join(main_file(language)))?)
}

fn stand_in(folder: &Path, package: &ProjectPackage, only: Option<&[String]>) -> io::Result<()> {
    let (name, version) = (&package.loaded.package.name, &package.loaded.package.version);
    fs_err::create_dir_all(folder)?;
    let manifest = to_raw_value(&json!({ "name": name, "version": version, "provider": [] }))?;
    let parameter = Parameter { manifest: Some(manifest.into()), ..Parameter::default() };
    fs_err::write(folder.join(CompiledPackage::file_name(name)), CompiledPackage::text(parameter, None))?;

    let schema = package.schema()?;
    let mut saved =
        GzEncoder::new(fs_err::File::create(folder.join(CompiledPackage::SCHEMA_FILE))?, Compression::fast());
    match only {
        // That binds in a moment, where all of aws takes a minute.
        Some(tokens) => saved.write_all(&Slicer::new(&schema)?.slice(tokens)?)?,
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

fn for_go(schema: &[u8]) -> serde_json::Result<Vec<u8>> {
    let mut root: BTreeMap<String, &RawValue> = serde_json::from_slice(schema)?;
    let languages = for_programs(root.get("language").copied())?;
    root.insert("language".into(), &languages);
    serde_json::to_vec(&root)
}
