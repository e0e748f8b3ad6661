//! Whether a stack can switch: all that it has must be served, and its preview must destroy nothing.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, bail, ensure};
use semver::Version;
use serde_json::Value as Json;

use crate::shim::value::json;
use crate::shim::variables;
use crate::tfbridge::mapping::Package;
use crate::tfbridge::package::STAGING_VARIABLE;
use crate::tfbridge::pulumi::command::{complaint, pulumi, run};
use crate::tfbridge::pulumi::deployment::{self, text};
use crate::tfbridge::pulumi::project_file::ProjectFile;
use crate::tfbridge::pulumi::property::urn;

pub(super) struct Stack {
    pub name: String,
    /// With its secrets encrypted.
    export: Json,
}

/// Each line names a resource, if it is about one.
#[derive(Debug, Default, PartialEq)]
pub struct Verdict {
    pub obstacles: BTreeSet<String>,
    /// What the preview shows beside those.
    pub changes: Vec<String>,
}

fn answer(command: &mut Command) -> anyhow::Result<Json> {
    let ended = run(command, "")?;
    ensure!(ended.status.success(), "{}", complaint(&ended));
    Ok(json::parse(&ended.stdout)?)
}

/// All of the project's, since they share its plugins. `None` if Pulumi cannot say, and no stack has left a file.
pub(super) fn stack_names(project: &ProjectFile) -> anyhow::Result<Option<Vec<String>>> {
    match answer(&mut pulumi(&project.folder, None, &["stack", "ls", "--json"])) {
        Ok(listed) => Ok(Some(
            listed.as_array().into_iter().flatten().map(|stack| text(stack, "name").to_owned()).collect(),
        )),
        Err(error) => {
            let folder = project.folder.join(project.settings["stackConfigDir"].as_str().unwrap_or_default());
            let is_stacks = |name: &str| name.starts_with("Pulumi.") && name.matches('.').count() > 1;
            if fs_err::read_dir(folder)
                .into_iter()
                .flatten()
                .flatten()
                .any(|file| is_stacks(&file.file_name().to_string_lossy()))
            {
                bail!("cannot list the project's stacks: {error}");
            }
            Ok(None)
        }
    }
}

/// The newest version of the package that the program asks for, as its language host tells it.
pub(super) fn required_version(project: &ProjectFile, package: &str) -> Option<Version> {
    let about = answer(&mut pulumi(&project.folder, None, &["about", "--json"])).ok()?;
    let plugins = about["plugins"].as_array()?.iter().filter(|plugin| plugin["name"] == package);
    plugins.filter_map(|plugin| text(plugin, "version").trim_start_matches('v').parse().ok()).max()
}

impl Stack {
    /// `None` for one that has no resources.
    pub fn open(project: &ProjectFile, name: String) -> anyhow::Result<Option<Self>> {
        let export = answer(&mut pulumi(&project.folder, Some(&name), &["stack", "export"]));
        let export = export.with_context(|| format!("cannot read the stack {name}"))?;
        Ok((!deployment::resources(&export).is_empty()).then_some(Self { name, export }))
    }

    /// The newest version of the package that has written to it.
    pub fn version_of(&self, package: &str) -> Option<Version> {
        let token = format!("pulumi:providers:{package}");
        let providers =
            deployment::resources(&self.export).iter().filter(|resource| resource["type"] == token);
        providers
            .filter_map(|provider| text(&provider["inputs"], "version").trim_start_matches('v').parse().ok())
            .max()
    }

    /// Previews with the plugin in `staged`. The engine takes one from `PATH` before any that is installed.
    pub fn judge(&self, project: &ProjectFile, package: &Package, staged: &Path) -> anyhow::Result<Verdict> {
        let others = std::env::split_paths(variables::get_os("PATH").unwrap_or_default());
        let mut command = pulumi(&project.folder, Some(&self.name), &["preview", "--json"]);
        command.env("PATH", std::env::join_paths([staged.to_owned()].into_iter().chain(others))?);
        let ended = run(
            command
                .env(STAGING_VARIABLE, staged)
                .env_remove("PULUMI_IGNORE_AMBIENT_PLUGINS")
                .env_remove("PULUMI_ENABLE_STREAMING_JSON_PREVIEW"),
            "",
        )?;
        let preview = json::parse(&ended.stdout).ok();
        let has_failed = !ended.status.success() || preview.is_none();
        let preview = preview.unwrap_or_default();
        let mut verdict = verdict_on(&preview);
        verdict.obstacles.extend(self.unserved(package, has_failed));
        if has_failed && verdict.obstacles.is_empty() {
            // A language host only prints its errors.
            let printed = preview["diagnostics"]
                .as_array()
                .into_iter()
                .flatten()
                .filter(|it| it["severity"] == "info#err");
            let printed: String =
                printed.map(|diagnostic| text(diagnostic, "message")).chain([&*complaint(&ended)]).collect();
            let printed = anstream::adapter::strip_str(&printed).to_string();
            let lines: Vec<&str> = printed.lines().filter(|line| !line.trim().is_empty()).collect();
            verdict.obstacles.insert(format!("the preview fails: {}", lines.join("\n    ")));
        }
        Ok(verdict)
    }

    /// A preview ends at its first error, so `with_inputs` names the others. Alone they are no obstacle: an earlier
    /// release of the package may have stored them.
    fn unserved(&self, package: &Package, with_inputs: bool) -> Vec<String> {
        let prefix = format!("{}:", package.name);
        let is_ours =
            |resource: &&Json| resource["custom"] == true && text(resource, "type").starts_with(&prefix);
        let obstacle = |resource: &Json| {
            let (token, label) = (text(resource, "type"), label(text(resource, "urn")));
            let Some(entry) = package.by_token(token) else {
                return Some(format!(
                    "{label} is not served: {}",
                    package.why_unserved(token).unwrap_or("the package's mapping does not have it")
                ));
            };
            let (entity, inputs) =
                (package.entity(entry).ok().filter(|_| with_inputs)?, resource["inputs"].as_object()?);
            let is_default = |name: &str| {
                resource["inputs"]["__defaults"].as_array().is_some_and(|all| all.contains(&name.into()))
            };
            let is_lacking = |name: &str| {
                !name.starts_with("__") && !is_default(name) && entity.object().by_pulumi_name(name).is_none()
            };
            let lacking: Vec<&str> =
                inputs.keys().map(String::as_str).filter(|name| is_lacking(name)).collect();
            (!lacking.is_empty()).then(|| format!("{label} has what is not served: {}", lacking.join(", ")))
        };
        deployment::resources(&self.export).iter().filter(is_ours).filter_map(obstacle).collect()
    }
}

fn label(urn: &str) -> String {
    format!("{} ({})", urn::name(urn), urn::token(urn))
}

/// `preview` is what `pulumi preview --json` prints.
fn verdict_on(preview: &Json) -> Verdict {
    let (mut verdict, all) = (Verdict::default(), |key: &str| preview[key].as_array().into_iter().flatten());
    let replaced: BTreeSet<&str> =
        all("steps").filter(|step| step["op"] == "replace").map(|step| text(step, "urn")).collect();
    for step in all("steps") {
        let urn = text(step, "urn");
        let because = |key: &str| {
            let names: Vec<&str> = step[key]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Json::as_str)
                .filter(|name| !name.is_empty())
                .collect();
            if names.is_empty() { String::new() } else { format!(", because of {}", names.join(", ")) }
        };
        // A provider is no object. Each version of an SDK has a default one of its own.
        let is_object = !urn::token(urn).starts_with("pulumi:providers:");
        let (is_obstacle, fate) = match text(step, "op") {
            "replace" if is_object => (true, format!("replaced{}", because("replaceReasons"))),
            "delete" | "delete-replaced" if is_object && !replaced.contains(urn) => {
                (true, "deleted".to_owned())
            }
            "update" => (false, format!("updated{}", because("diffReasons"))),
            "create" if is_object => (false, "created".to_owned()),
            _ => continue,
        };
        let line = format!("{} would be {fate}", label(urn));
        if is_obstacle {
            verdict.obstacles.insert(line);
        } else {
            verdict.changes.push(line);
        }
    }
    for error in all("diagnostics").filter(|diagnostic| diagnostic["severity"] == "error") {
        let (urn, message) =
            (text(error, "urn"), text(error, "message").trim().trim_start_matches("error: "));
        let subject = if urn.is_empty() { "the preview".to_owned() } else { label(urn) };
        if !message.starts_with("preview failed") {
            verdict.obstacles.insert(format!("{subject} fails: {}", message.replace('\n', "\n    ")));
        }
    }
    verdict
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_loss_of_an_object_or_an_error_is_an_obstacle() {
        let urn = |token: &str, name: &str| format!("urn:pulumi:dev::shop::{token}::{name}");
        let step = |op: &str, name: &str| json!({"op": op, "urn": urn("zoo:a:B", name), "replaceReasons": ["site"], "diffReasons": ["note"]});
        let preview = json!({
            "steps": [
                step("same", "kept"), step("update", "edited"), step("delete", "gone"), step("discard", "read"),
                step("create-replacement", "moved"), step("replace", "moved"), step("delete-replaced", "moved"),
                step("delete-replaced", "pending"), {"op": "delete", "urn": urn("pulumi:providers:zoo", "default_1_0_0")},
            ],
            "diagnostics": [
                {"severity": "warning", "message": "deprecated"},
                {"severity": "error", "urn": urn("zoo:a:B", "odd"), "message": "error: no such size\n"},
            ],
        });
        let obstacles = [
            "gone (zoo:a:B) would be deleted",
            "moved (zoo:a:B) would be replaced, because of site",
            "odd (zoo:a:B) fails: no such size",
            "pending (zoo:a:B) would be deleted",
        ];
        let changes = vec!["edited (zoo:a:B) would be updated, because of note".to_owned()];
        assert_eq!(verdict_on(&preview), Verdict { obstacles: obstacles.map(String::from).into(), changes });
    }
}
