//! How packages lie on disk, in a filesystem mirror or a cache, and which file in one is the provider.

use std::io;
use std::path::{Path, PathBuf};

use super::address::{Address, EXECUTABLE_PREFIX, ProviderBuild};
use super::files::{children, create_parent, files_below};
use super::version::parse_version;

#[derive(Clone, Debug)]
pub(super) enum Stored {
    Archive(PathBuf),
    Folder(PathBuf),
}

pub(super) fn provider_folder(root: &Path, address: &Address) -> PathBuf {
    root.join(address.host().folder_name()).join(address.namespace()).join(address.name())
}

pub(super) fn unpacked_folder(root: &Path, package: &ProviderBuild) -> PathBuf {
    provider_folder(root, &package.address)
        .join(package.version.to_string())
        .join(package.platform.to_string())
}

pub(super) fn archive_name(package: &ProviderBuild) -> String {
    format!("{EXECUTABLE_PREFIX}{}_{}_{}.zip", package.address.name(), package.version, package.platform)
}

/// The packages below `root` whose address is `wanted`, packed or unpacked, in any letter case.
pub(super) fn scan(
    root: &Path,
    wanted: impl Fn(&Address) -> bool,
) -> io::Result<Vec<(ProviderBuild, Stored)>> {
    // A folder that belongs to someone else, such as lost+found, must not hide the rest.
    let readable = |folder: &Path| children(folder).unwrap_or_default();
    let mut found = Vec::new();
    for (host, folder) in children(root)? {
        for (namespace, folder) in readable(&folder) {
            for (name, folder) in readable(&folder) {
                if let Some(address) = Address::from_folder_names(&host, &namespace, &name).filter(&wanted) {
                    scan_provider(&address, &folder, &mut found)?;
                }
            }
        }
    }
    Ok(found)
}

fn scan_provider(
    address: &Address,
    folder: &Path,
    found: &mut Vec<(ProviderBuild, Stored)>,
) -> io::Result<()> {
    let package = |version: &str, platform: &str| {
        Some(ProviderBuild {
            address: address.clone(),
            version: parse_version(version)?,
            platform: platform.parse().ok()?,
        })
    };
    let prefix = format!("{EXECUTABLE_PREFIX}{}_", address.name());
    for (name, path) in children(folder)? {
        if path.is_dir() {
            let builds = children(&path)?.into_iter().filter(|(_, build)| build.is_dir());
            found.extend(
                builds.filter_map(|(platform, build)| {
                    Some((package(&name, &platform)?, Stored::Folder(build)))
                }),
            );
        } else if let Some(rest) = strip_prefix_any_case(&name, &prefix)
            && let Some((rest, extension)) = rest.rsplit_once('.')
            && extension.eq_ignore_ascii_case("zip")
            && let Some((version, platform)) = rest.split_once('_')
        {
            found.extend(package(version, platform).map(|package| (package, Stored::Archive(path))));
        }
    }
    Ok(())
}

fn strip_prefix_any_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(prefix.len())?;
    head.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// The first file in `folder` named `terraform-provider-NAME`, alone or followed by `_` or `.`.
pub fn find_executable(folder: &Path, name: &str) -> io::Result<Option<PathBuf>> {
    let prefix = format!("{EXECUTABLE_PREFIX}{name}");
    let named = |file: &str| {
        strip_prefix_any_case(file, &prefix)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['_', '.']))
    };
    Ok(children(folder)?.into_iter().find(|(file, path)| named(file) && path.is_file()).map(|(_, path)| path))
}

#[cfg(unix)]
pub fn is_executable(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    path.metadata().is_ok_and(|metadata| metadata.permissions().mode() & 0o111 != 0)
}

#[cfg(not(unix))]
pub fn is_executable(path: &Path) -> bool {
    path.is_file()
}

/// Archives made on Windows carry no permissions.
#[cfg(unix)]
pub(super) fn make_executable(path: &Path) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let mode = fs_err::metadata(path)?.permissions().mode();
    fs_err::set_permissions(path, PermissionsExt::from_mode(mode | (mode & 0o444) >> 2))
}

#[cfg(not(unix))]
#[expect(clippy::unnecessary_wraps, reason = "it can fail on Unix")]
pub(super) fn make_executable(_path: &Path) -> io::Result<()> {
    Ok(())
}

/// A copy and not a link, so that what was verified stays as it is when the mirror changes or goes away.
pub(super) fn copy_folder(from: &Path, to: &Path) -> io::Result<()> {
    fs_err::create_dir(to)?;
    for (name, path) in files_below(from)? {
        let target = to.join(name);
        create_parent(&target)?;
        fs_err::copy(path, target)?;
    }
    Ok(())
}
