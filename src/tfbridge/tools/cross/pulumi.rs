//! Pulumi's side: the real `pulumi` on a YAML program, with a local backend and the bridge in front of the proxy.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::io;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value as Json, json};

use super::program::{self, PROJECT, Translation};
use super::workspace::json_lines;
use super::{Observation, Step, Tool, Workspace, late, translate};
use crate::shim::schema::Kind;
use crate::shim::tfstate::address::is_name_letter;
use crate::shim::value::{self, Value};
use crate::tfbridge::package::VERSION;
use crate::tfbridge::pulumi::property::{SIGNATURE, exported, urn};
use crate::tfbridge::pulumi::yaml::to_yaml;

pub(super) struct Pulumi<'a> {
    workspace: &'a Workspace,
    /// For each step, the data sources that Terraform put off.
    pub deferred: Vec<BTreeSet<String>>,
    /// The last configuration that was applied.
    applied: Json,
}

impl<'a> Pulumi<'a> {
    /// The provider runs in `folder`.
    pub(super) async fn new(workspace: &'a Workspace, folder: &Path, steps: &[Step]) -> io::Result<Self> {
        let spoil = workspace.setup.drop_planned_private.then_some("--drop-planned-private");
        let proxy = workspace.proxy(folder, "pulumi", spoil.as_slice())?;
        let package = &workspace.package;
        // Each command loads the package's schema, which for all of AWS takes longer than the command itself.
        let text: String = steps.iter().map(|step| step.config().to_string()).collect();
        let words: BTreeSet<_> = text.split(|letter| !is_name_letter(letter)).collect();
        let is_declared = |word: &&str| Kind::ALL.iter().any(|kind| package.schema.declares(*kind, word));
        let includes: Vec<_> = words.into_iter().filter(is_declared).collect();
        let parameter = json!({ "local": { "path": proxy.to_string_lossy() }, "includes": includes });
        let parameter = BASE64_STANDARD.encode(parameter.to_string());
        let declaration = json!({
            "packageDeclarationVersion": 1,
            "name": "tfbridge",
            "version": VERSION,
            "parameterization": { "name": package.name, "version": package.version, "value": parameter },
        });
        workspace.write("project/sdks/provider/provider.yaml", declaration.to_string())?;
        let pulumi = Self { workspace, deferred: Vec::new(), applied: Json::Null };
        pulumi.configure(&json!({}), &BTreeSet::new())?;
        pulumi.must(&["stack", "init", PROJECT]).await?;
        Ok(pulumi)
    }

    fn configure(&self, config: &Json, unknown: &BTreeSet<String>) -> io::Result<()> {
        let Translation { project, program } =
            program::translate(&self.workspace.package, config, unknown).map_err(io::Error::other)?;
        // The CLI writes the project's file out and reads it again, which some text does not survive.
        self.workspace.write("project/Pulumi.yaml", to_yaml(&project))?;
        self.workspace.write("project/Main.yaml", to_yaml(&program)).map(drop)
    }

    async fn run(&self, arguments: &[&str]) -> io::Result<(String, Option<String>)> {
        let inherited =
            self.workspace.setup.env.get(OsStr::new("PATH")).into_iter().flat_map(std::env::split_paths);
        let path = std::env::join_paths([self.workspace.path("bin")].into_iter().chain(inherited));
        let mut command = self.workspace.command(&self.workspace.setup.pulumi);
        command.args(arguments).args(["--non-interactive", "--color=never"]);
        command
            .env("PATH", path.map_err(io::Error::other)?)
            .env("PULUMI_HOME", self.workspace.path("pulumi-home"));
        command.envs([
            ("PULUMI_BACKEND_URL", "file://."),
            ("PULUMI_CONFIG_PASSPHRASE", ""),
            ("PULUMI_SKIP_UPDATE_CHECK", "true"),
            ("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", "true"),
            ("PULUMI_DISABLE_REGISTRY_RESOLVE", "true"),
            // For --event-log.
            ("PULUMI_DEBUG_COMMANDS", "true"),
        ]);
        self.workspace.finish(&mut command).await
    }

    async fn must(&self, arguments: &[&str]) -> io::Result<String> {
        match self.run(arguments).await? {
            (printed, None) => Ok(printed),
            (_, Some(error)) => {
                Err(io::Error::other(format!("`pulumi {}` failed: {error}", arguments.join(" "))))
            }
        }
    }

    /// The address of a resource that Terraform has too, which the provider and actions are not.
    fn address(&self, resource: &Json) -> Option<String> {
        self.workspace
            .package
            .by_token(resource["type"].as_str()?)
            .filter(|entry| entry.kind == Kind::Resource)?;
        Some(program::address(urn::name(resource["urn"].as_str()?)))
    }

    /// The stack's resources. An export starts the CLI and derives a key, which only secrets are worth.
    async fn deployment(&self) -> io::Result<Json> {
        let file = self.workspace.project().join(format!(".pulumi/stacks/{PROJECT}/{PROJECT}.json"));
        let plain = fs_err::read_to_string(file).ok().filter(|text| !text.contains(SIGNATURE));
        let checkpoint = plain.and_then(|text| value::json::parse(text.as_bytes()).ok()).unwrap_or_default();
        if let latest @ Json::Object(_) = &checkpoint["checkpoint"]["latest"] {
            return Ok(latest.clone());
        }
        let export = self.must(&["stack", "export", "--show-secrets"]).await?;
        Ok(value::json::parse(export.as_bytes()).map_err(io::Error::other)?["deployment"].clone())
    }

    async fn states(&self) -> io::Result<BTreeMap<String, Value>> {
        let deployment = self.deployment().await?;
        let resources = deployment["resources"].as_array().into_iter().flatten();
        let state = |resource: &Json| {
            let address = self.address(resource)?;
            let entity = self
                .workspace
                .package
                .entity(self.workspace.package.by_token(resource["type"].as_str()?)?)
                .ok()?;
            let outputs = exported::read(&resource["outputs"]).unwrap_or_default().to_plain_json();
            Some((address, translate::attributes(&entity.shape, &outputs)))
        };
        Ok(resources.filter_map(state).collect())
    }

    /// Runs a command that has events. Its actions are those of its preview if `is_preview`, and else those it took.
    async fn operate(&self, arguments: &[&str], is_preview: bool) -> io::Result<Observation> {
        let log = self.workspace.write("events", "")?;
        let (printed, failure) = self.run(&[arguments, &["--event-log", "../events"]].concat()).await?;
        let events: Vec<Json> = json_lines(&fs_err::read_to_string(log)?).collect();

        let mut actions = Vec::new();
        let begun = events.iter().map(|event| &event["resourcePreEvent"]);
        for begun in begun.filter(|begun| (begun["planning"] == true) == is_preview) {
            let change = &begun["metadata"];
            let action = change["op"].as_str().and_then(|op| op.split('-').next());
            if let (Some(address), Some(action @ ("create" | "update" | "delete"))) =
                (self.address(change), action)
            {
                actions.push((address, action.to_owned()));
            }
        }
        let diagnostics = events.iter().map(|event| &event["diagnosticEvent"]);
        let errors: Vec<_> = diagnostics.filter(|it| it["severity"] == "error").collect();
        let said: String = errors.iter().filter_map(|it| it["message"].as_str()).collect();
        // A program that does not type-check makes no event.
        let said = if said.is_empty() { printed } else { said };
        let calls = self.workspace.take_calls()?;
        // What the bridge refuses is laid at the door of one of its resources.
        let names_a_resource = |it: &&Json| {
            it["urn"].as_str().is_some_and(|urn| !urn.is_empty() && !urn.contains("pulumi:pulumi:Stack"))
        };
        Ok(Observation {
            is_refused: failure.is_some() && calls.is_empty() && !errors.iter().any(names_a_resource),
            calls,
            error: failure.map(|stderr| said + &stderr),
            ..Observation::of(is_preview, actions)
        })
    }

    async fn up(&self, config: &Json, unknown: &BTreeSet<String>) -> io::Result<Observation> {
        // Terraform, too, goes on with all that does not depend on a failed resource.
        let up = ["up", "--yes", "--continue-on-error", "--skip-preview"];
        self.configure(config, unknown)?;
        if unknown.is_empty() {
            return self.operate(&up[..3], false).await;
        }
        let preview = self.operate(&["preview"], true).await?;
        if preview.error.is_some() || *self.workspace.setup.interrupted.borrow() {
            return Ok(Observation { actions: BTreeMap::new(), ..preview });
        }
        self.configure(config, &BTreeSet::new())?;
        let update = self.operate(&up, false).await?;
        Ok(Observation { calls: [preview.calls, update.calls].concat(), ..update })
    }
}

impl Tool for Pulumi<'_> {
    const NAME: &'static str = "Pulumi";

    async fn take(&mut self, index: usize, step: &Step) -> io::Result<Observation> {
        let mut unknown = self.deferred.get(index).cloned().unwrap_or_default();
        unknown.extend(late::changed(step.config(), &self.applied));
        let seen = match step {
            Step::Plan(config) => {
                self.configure(config, &unknown)?;
                return self.operate(&["preview"], true).await;
            }
            Step::Apply(config) => {
                self.applied = config.clone();
                self.up(config, &unknown).await?
            }
            Step::Refresh => self.operate(&["refresh", "--yes", "--skip-preview"], false).await?,
            Step::Destroy(_) => {
                self.operate(&["destroy", "--yes", "--skip-preview", "--continue-on-error"], false).await?
            }
        };
        Ok(Observation { states: self.states().await?, ..seen })
    }
}
