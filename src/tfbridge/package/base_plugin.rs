//! The plugin that an SDK asks the engine for, and how the engine gets it.

use std::collections::BTreeSet;
use std::env::consts::EXE_SUFFIX;
use std::io;
use std::path::Path;

use anyhow::ensure;
use semver::Version;

use super::VERSION;
use super::source::{SourceError, pulumi_home};
use crate::shim::install::Environment;
use crate::tfbridge::pulumi::project_file::ProjectFile;

pub const OWN_NAME: &str = "tfbridge";
/// The names under which this program serves packages.
pub const PLUGIN_NAMES: [&str; 2] = [OWN_NAME, "terraform-provider"];
const URL_FILE: &str = "DOWNLOAD_URL";

/// Where this release can be downloaded. scripts/release.py puts that into each archive, beside the programs.
pub fn download_url() -> Option<String> {
    let text = fs_err::read_to_string(std::env::current_exe().ok()?.with_file_name(URL_FILE)).ok()?;
    Some(text.trim().to_owned()).filter(|url| !url.is_empty())
}

/// A stack names the plugin's version of its last update, whatever the project says by now.
const EARLIER_RELEASES: [&str; 1] = ["0.1.0"];

/// Installs this program as each version of the plugin that the project or its stacks may ask for and that is missing,
/// and gives those versions. The engine takes no other version, but every release serves all that an earlier one did.
pub fn install_base_plugins(project: &ProjectFile) -> anyhow::Result<Vec<Version>> {
    let declarations = project.declarations()?;
    let declared = declarations.iter().filter(|it| it["name"] == OWN_NAME);
    let listed = project.packages().filter(|listed| listed.source == OWN_NAME);
    let asked: Vec<_> = (listed.map(|it| (it.plugin_version, it.download_url)))
        .chain(declared.map(|it| (it["version"].as_str(), it["downloadUrl"].as_str())))
        .collect();
    if asked.is_empty() {
        return Ok(Vec::new());
    }
    let without_address = asked.into_iter().filter_map(|(version, url)| version.filter(|_| url.is_none()));
    let versions = without_address.chain(EARLIER_RELEASES).chain([VERSION]);
    let versions: BTreeSet<Version> =
        versions.filter_map(|it| it.trim_start_matches('v').parse().ok()).collect();

    let home = pulumi_home(&Environment::of_process()?).ok_or(SourceError::NoHome)?;
    let (own, plugins, mut installed) = (VERSION.parse()?, home.join("plugins"), Vec::new());
    for version in versions {
        let folder = plugins.join(format!("resource-{OWN_NAME}-v{version}"));
        if !folder.is_dir() {
            ensure!(
                version <= own,
                "the project asks for tfbridge {version}, and this is {own}; install that release"
            );
            fs_err::create_dir_all(&plugins)?;
            let draft = tempfile::tempdir_in(&plugins)?;
            copy_program(draft.path(), version == own)?;
            fs_err::rename(draft.keep(), folder)?;
            installed.push(version);
        }
    }
    Ok(installed)
}

/// Under its own version it is what Pulumi would have downloaded: the command and the address come with it.
fn copy_program(folder: &Path, is_own_version: bool) -> io::Result<()> {
    let plugin = folder.join(format!("pulumi-resource-{OWN_NAME}{EXE_SUFFIX}"));
    fs_err::copy(std::env::current_exe()?, &plugin)?;
    if let Some(url) = download_url().filter(|_| is_own_version) {
        fs_err::write(folder.join(URL_FILE), url)?;
        fs_err::copy(plugin, folder.join(format!("{OWN_NAME}{EXE_SUFFIX}")))?;
    }
    Ok(())
}

/// The version under which the engine finds this program as `plugin`, for one package or for all.
///
/// In another plugin's place that is the other's version. An SDK that asked for ours would have the engine
/// download whichever release of the other has that number.
pub fn plugin_version(plugin: &str, package: Option<&str>) -> String {
    let program = std::env::args_os().next().unwrap_or_default();
    let in_project = || listed(&ProjectFile::find().ok()??, plugin, package);
    installed(Path::new(&program), plugin)
        .or_else(|| (plugin != OWN_NAME).then(in_project)?)
        .map_or_else(|| VERSION.to_owned(), |version| version.to_string())
}

/// The CLI keeps each plugin in a folder `resource-NAME-vVERSION`.
fn installed(program: &Path, plugin: &str) -> Option<Version> {
    let folder = program.parent()?.file_name()?.to_str()?;
    folder.strip_prefix(&format!("resource-{plugin}-v"))?.parse().ok()
}

/// The package's own entry, or else the highest, since the engine warns of a plugin older than it asked for.
fn listed(project: &ProjectFile, plugin: &str, package: Option<&str>) -> Option<Version> {
    let served = project.packages().filter(|listed| listed.source.ends_with(plugin));
    let ranked = served.filter_map(|listed| {
        Some((Some(listed.name) == package, listed.plugin_version?.trim_start_matches('v').parse().ok()?))
    });
    ranked.max().map(|(_, version)| version)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_folder_of_this_plugin_gives_a_version() {
        let found = |folder: &str| installed(&Path::new(folder).join("pulumi-resource-tf"), "tf");
        assert_eq!(found("plugins/resource-tf-v1.2.3-dev.1").unwrap().to_string(), "1.2.3-dev.1");
        for folder in ["", "bin", "resource-other-v1.2.3", "resource-tf-vault-v1.2.3"] {
            assert_eq!(found(folder), None, "{folder}");
        }
    }

    #[test]
    fn a_package_takes_its_own_entry_or_else_the_highest_of_its_plugin() {
        let packages = json!({
            "aws": {"source": "other", "version": "9.0.0"},
            "dns": {"source": "tf", "version": "latest"},
            "tls": {"source": "pulumi/pulumi/tf@v1.1.0"},
            "time": {"source": "tf", "version": "1.2.0"},
        });
        let project =
            ProjectFile { file: "".into(), folder: ".".into(), settings: json!({ "packages": packages }) };
        let found = ["time", "tls", "aws", "dns"]
            .map(|package| listed(&project, "tf", Some(package)).unwrap().to_string());
        assert_eq!(found, ["1.2.0", "1.1.0", "1.2.0", "1.2.0"]);
        assert_eq!(listed(&project, "absent", None), None);
    }
}
