//! Pulumi's side: the real `pulumi` on a YAML program, with a local backend and the bridge in front of the proxy.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value as Json, json};

use super::program::{self, PROJECT};
use super::workspace::json_lines;
use super::{Observation, Step, Tool, Workspace, translate};
use crate::shim::schema::Kind;
use crate::shim::value::{self, Value};
use crate::tfbridge::package::VERSION;
use crate::tfbridge::pulumi::property::{SIGNATURE, exported, urn};
use crate::tfbridge::pulumi::yaml::to_yaml;

pub(super) struct Pulumi<'a>(&'a Workspace);

impl<'a> Pulumi<'a> {
    pub(super) async fn new(workspace: &'a Workspace) -> io::Result<Self> {
        let spoil = workspace.setup.drop_planned_private.then_some("--drop-planned-private");
        let proxy = workspace.proxy("pulumi", spoil.as_slice())?;
        let parameter =
            BASE64_STANDARD.encode(json!({ "local": { "path": proxy.to_string_lossy() } }).to_string());
        let package = &workspace.package;
        let declaration = json!({
            "packageDeclarationVersion": 1,
            "name": "tfbridge",
            "version": VERSION,
            "parameterization": { "name": package.name, "version": package.version, "value": parameter },
        });
        workspace.write("project/sdks/provider/provider.yaml", declaration.to_string())?;
        let pulumi = Self(workspace);
        pulumi.configure(&json!({}))?;
        pulumi.must(&["stack", "init", PROJECT]).await?;
        Ok(pulumi)
    }

    fn configure(&self, config: &Json) -> io::Result<()> {
        let program = program::translate(&self.0.package, config).map_err(io::Error::other)?;
        self.0.write("project/Pulumi.yaml", to_yaml(&program)).map(drop)
    }

    async fn run(&self, arguments: &[&str]) -> io::Result<(String, Option<String>)> {
        let inherited = self.0.setup.env.get(OsStr::new("PATH")).into_iter().flat_map(std::env::split_paths);
        let path = std::env::join_paths([self.0.path("bin")].into_iter().chain(inherited));
        let mut command = self.0.command(&self.0.setup.pulumi);
        command.args(arguments).args(["--non-interactive", "--color=never"]);
        command.env("PATH", path.map_err(io::Error::other)?).env("PULUMI_HOME", self.0.path("pulumi-home"));
        command.envs([
            ("PULUMI_BACKEND_URL", "file://."),
            ("PULUMI_CONFIG_PASSPHRASE", ""),
            ("PULUMI_SKIP_UPDATE_CHECK", "true"),
            ("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", "true"),
            ("PULUMI_DISABLE_REGISTRY_RESOLVE", "true"),
            // For --event-log.
            ("PULUMI_DEBUG_COMMANDS", "true"),
        ]);
        self.0.finish(&mut command).await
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
        self.0.package.by_token(resource["type"].as_str()?).filter(|entry| entry.kind == Kind::Resource)?;
        Some(program::address(urn::name(resource["urn"].as_str()?)))
    }

    /// The stack's resources. An export starts the CLI and derives a key, which only secrets are worth.
    async fn deployment(&self) -> io::Result<Json> {
        let file = self.0.project().join(format!(".pulumi/stacks/{PROJECT}/{PROJECT}.json"));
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
            let entity = self.0.package.entity(self.0.package.by_token(resource["type"].as_str()?)?).ok()?;
            let outputs = exported::read(&resource["outputs"]).unwrap_or_default().to_plain_json();
            Some((address, translate::attributes(&entity.shape, &outputs)))
        };
        Ok(resources.filter_map(state).collect())
    }
}

impl Tool for Pulumi<'_> {
    const NAME: &'static str = "Pulumi";

    async fn take(&self, step: &Step) -> io::Result<Observation> {
        if let Step::Plan(config) | Step::Apply(config) = step {
            self.configure(config)?;
        }
        let arguments: &[&str] = match step {
            Step::Plan(_) => &["preview"],
            // Terraform, too, goes on with all that does not depend on a failed resource.
            Step::Apply(_) => &["up", "--yes", "--continue-on-error"],
            Step::Refresh => &["refresh", "--yes", "--skip-preview"],
            Step::Destroy(_) => &["destroy", "--yes", "--skip-preview", "--continue-on-error"],
        };
        let log = self.0.write("events", "")?;
        let (printed, failure) = self.run(&[arguments, &["--event-log", "../events"]].concat()).await?;
        let events: Vec<Json> = json_lines(&fs_err::read_to_string(log)?).collect();

        let mut actions = Vec::new();
        let begun = events.iter().map(|event| &event["resourcePreEvent"]);
        for begun in begun.filter(|begun| (begun["planning"] == true) == matches!(step, Step::Plan(_))) {
            let change = &begun["metadata"];
            let action = change["op"].as_str().and_then(|op| op.split('-').next());
            if let (Some(address), Some(action @ ("create" | "update" | "delete"))) =
                (self.address(change), action)
            {
                actions.push((address, action.to_owned()));
            }
        }
        let diagnostics = events.iter().map(|event| &event["diagnosticEvent"]);
        let errors =
            diagnostics.filter(|it| it["severity"] == "error").filter_map(|it| it["message"].as_str());
        // A program that does not type-check makes no event.
        let errors = Some(errors.collect::<String>()).filter(|errors| !errors.is_empty()).unwrap_or(printed);
        let error = failure.map(|stderr| errors + &stderr);
        let calls = self.0.take_calls()?;
        let states = if let Step::Plan(_) = step { BTreeMap::new() } else { self.states().await? };
        Ok(Observation { calls, states, error, ..Observation::of(step, actions) })
    }
}
