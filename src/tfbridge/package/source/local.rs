//! A provider binary that the user names by its path.

use std::path::{Path, PathBuf};

use super::error::Result;
use super::{Located, SourceError, running_providers};
use crate::shim::install::{
    Address, EXECUTABLE_PREFIX, Environment, Host, Platform, find_executable, is_executable, parse_version,
};
use crate::tfbridge::pulumi::project_file::ProjectFile;

/// Both separators count on every system, so that a stored path has one name everywhere.
fn segments_from_end(path: &str) -> impl Iterator<Item = &str> {
    path.rsplit(['/', '\\']).filter(|segment| !segment.is_empty())
}

fn file_name(path: &str) -> &str {
    segments_from_end(path).next().unwrap_or(path)
}

pub(super) fn is_path(text: &str) -> bool {
    text.starts_with(['.', '/', '~'])
        || text.contains('\\')
        || Path::new(text).is_absolute()
        // No provider's type has this prefix, so such a file cannot hide one.
        || (file_name(text).starts_with(EXECUTABLE_PREFIX) && Path::new(text).is_file())
}

pub(super) fn name(path: &str) -> String {
    let file = file_name(path);
    let Some((_, name)) = file.rsplit_once(EXECUTABLE_PREFIX) else {
        return Path::new(file).file_stem().map_or(file.into(), |stem| stem.to_string_lossy().into_owned());
    };
    let starts_version = |rest: &str| {
        let number = rest.strip_prefix('v').unwrap_or(rest).split_once('.');
        number.is_some_and(|(major, rest)| major.parse::<u64>().is_ok() && rest.starts_with(char::is_numeric))
    };
    let version_at = name.match_indices('_').map(|(at, _)| at).find(|at| starts_version(&name[at + 1..]));
    name[..version_at.or_else(|| name.find('.')).unwrap_or(name.len())].to_owned()
}

pub(super) fn address(path: &str) -> String {
    let name = name(path);
    let folders: Vec<&str> = segments_from_end(path).skip(1).take(5).collect();
    if let [platform, version, kind, namespace, host] = folders[..]
        && platform.parse::<Platform>().is_ok()
        && parse_version(version).is_some()
        && kind.eq_ignore_ascii_case(&name)
        && let Some(address) = Address::from_folder_names(host, namespace, kind)
    {
        return address.to_string();
    }
    format!("{}/hashicorp/{}", Host::terraform_registry(), name.to_ascii_lowercase())
}

pub(super) fn locate(path: &str) -> Result<Located> {
    let environment = Environment::of_process()?;
    let name = name(path);
    // A path says nothing reliable about host and namespace, so the type alone decides.
    let mut running = running_providers(&environment)?.into_iter();
    if let Some(running) = running.find(|running| running.provider.name().eq_ignore_ascii_case(&name)) {
        return Ok(running.into());
    }
    if let (Some(rest), Some(home)) = (path.strip_prefix("~/"), environment.home()) {
        return binary_at(&home.join(rest), path, &environment);
    }
    // The engine starts a plugin in the project's folder to add a package, but in its `main` folder for an update.
    let here = &environment.working_dir;
    let mut folders = vec![here.clone()];
    if Path::new(path).is_relative()
        && let Some(project) = ProjectFile::find_above()
    {
        let is_main =
            project.settings["main"].as_str().is_some_and(|main| project.folder.join(main).starts_with(here));
        folders.insert(usize::from(!is_main), project.folder);
    }
    let in_folder =
        |folder: &PathBuf| binary_at(&std::path::absolute(folder.join(path))?, path, &environment);
    in_folder(&folders[0])
        .or_else(|error| folders[1..].iter().find_map(|folder| in_folder(folder).ok()).ok_or(error))
}

fn binary_at(typed: &Path, path: &str, environment: &Environment) -> Result<Located> {
    if typed.is_dir() {
        return Err(SourceError::LocalIsFolder { path: path.into() });
    }
    // `terraform-provider-x` also finds `terraform-provider-x_v1.2.3` and `terraform-provider-x.exe`.
    let binary = match (typed.parent(), file_name(path).strip_prefix(EXECUTABLE_PREFIX)) {
        _ if typed.is_file() => Some(typed.to_owned()),
        (Some(folder), Some(rest)) => find_executable(folder, rest)?,
        _ => None,
    };
    match binary {
        Some(binary) if is_executable(&binary) => Ok(Located::Binary(binary)),
        Some(binary) => Err(SourceError::LocalNotExecutable { binary }),
        None => {
            Err(SourceError::LocalMissing { path: path.into(), working_dir: environment.working_dir.clone() })
        }
    }
}
