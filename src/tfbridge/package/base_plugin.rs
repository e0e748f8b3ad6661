//! The plugin that an SDK asks the engine for, and how the engine gets it.

use std::path::Path;

use anyhow::ensure;
use semver::Version;

use super::VERSION;
use super::source::pulumi_home;
use crate::shim::install::Environment;
use crate::tfbridge::pulumi::command::{complaint, pulumi, run};
use crate::tfbridge::pulumi::project_file::ProjectFile;

pub const OWN_NAME: &str = "tfbridge";
/// The names under which this program serves packages.
pub const PLUGIN_NAMES: [&str; 2] = [OWN_NAME, "terraform-provider"];

/// Where this release can be downloaded. scripts/release.py puts that into each archive, beside the programs.
pub(super) fn download_url() -> Option<String> {
    let text = fs_err::read_to_string(std::env::current_exe().ok()?.with_file_name("DOWNLOAD_URL")).ok()?;
    Some(text.trim().to_owned()).filter(|url| !url.is_empty())
}

/// Installs this program as each version of the plugin that the project asks for and Pulumi cannot download, and gives
/// those versions. The engine takes no other version, but every release serves all that an earlier one did.
pub fn install_base_plugins(project: &ProjectFile) -> anyhow::Result<Vec<Version>> {
    let (own, plugins) =
        (VERSION.parse()?, pulumi_home(&Environment::of_process()?).unwrap_or_default().join("plugins"));
    let wanted =
        project.packages().filter(|listed| listed.source == OWN_NAME && listed.download_url.is_none());
    let mut versions: Vec<Version> =
        wanted.filter_map(|listed| listed.plugin_version?.trim_start_matches('v').parse().ok()).collect();
    versions.sort();
    versions.dedup();
    versions.retain(|version| !plugins.join(format!("resource-{OWN_NAME}-v{version}")).is_dir());
    for version in &versions {
        ensure!(
            *version <= own,
            "the project asks for tfbridge {version}, and this is {own}; install that release"
        );
        let mut command = pulumi(
            &project.folder,
            None,
            &["plugin", "install", "resource", OWN_NAME, &version.to_string(), "--exact"],
        );
        let ended = run(command.arg("--file").arg(std::env::current_exe()?), "")?;
        ensure!(ended.status.success(), "cannot install the plugin: {}", complaint(&ended));
    }
    Ok(versions)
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
