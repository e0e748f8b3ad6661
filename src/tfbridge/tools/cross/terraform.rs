//! Terraform's side: the real `terraform` or `tofu`, with local state and the proxy as its only provider.

use std::collections::BTreeMap;
use std::io;

use serde_json::{Value as Json, json};

use super::workspace::json_lines;
use super::{Observation, Step, Tool, Workspace};
use crate::shim::schema::Kind;
use crate::shim::value::{self, Value};

pub struct Terraform<'a> {
    workspace: &'a Workspace,
}

impl<'a> Terraform<'a> {
    pub fn new(workspace: &'a Workspace) -> io::Result<Self> {
        let (source, proxy) = (workspace.source(), workspace.proxy("terraform", &[])?);
        // An override needs no `init`, and so no registry.
        let folder = json!(proxy.parent().unwrap_or(&proxy).to_string_lossy());
        let settings =
            format!("provider_installation {{\ndev_overrides {{\n\"{source}\" = {folder}\n}}\n}}\n");
        workspace.write("terraformrc", settings)?;
        Ok(Self { workspace })
    }

    /// The step's own `terraform` block is replaced, since it could name a backend with real state.
    pub fn configure(&self, config: &Json) -> io::Result<()> {
        let mut config = config.clone();
        config["terraform"] = json!({ "required_providers": { &self.workspace.package.prefix: { "source": self.workspace.source() } } });
        self.workspace.write("project/main.tf.json", format!("{config:#}")).map(drop)
    }

    /// Runs a command, and gives its events and, if it failed, its errors.
    pub async fn run(&self, arguments: &[&str]) -> io::Result<(Vec<Json>, Option<String>)> {
        let mut command = self.workspace.command(&self.workspace.setup.terraform);
        command.args(arguments).arg("-json").env("TF_CLI_CONFIG_FILE", self.workspace.path("terraformrc"));
        let (printed, failure) = self.workspace.finish(command.env("TF_INPUT", "0")).await?;
        let events: Vec<Json> = json_lines(&printed).collect();
        let diagnostics = events.iter().map(|event| &event["diagnostic"]);
        let errors = diagnostics.filter(|diagnostic| diagnostic["severity"] == "error").map(|error| {
            let words =
                [&error["snippet"]["context"], &error["address"], &error["summary"], &error["detail"]];
            let words = words.into_iter().filter_map(Json::as_str).filter(|text| !text.is_empty());
            words.collect::<Vec<_>>().join(": ")
        });
        let error = failure.map(|stderr| errors.chain([stderr]).collect::<Vec<_>>().join("\n"));
        Ok((events, error))
    }

    pub async fn step(&self, step: &Step) -> io::Result<Observation> {
        if let Step::Plan(config) | Step::Apply(config) | Step::Destroy(config) = step {
            self.configure(config)?;
        }
        let arguments: &[&str] = match step {
            Step::Plan(_) => &["plan", "-refresh=false"],
            Step::Apply(_) | Step::Destroy(_) => &["apply", "-auto-approve", "-refresh=false"],
            Step::Refresh => &["apply", "-auto-approve", "-refresh-only"],
        };
        let (events, error) = self.run(arguments).await?;
        let (kind, member) =
            if let Step::Plan(_) = step { ("planned_change", "change") } else { ("apply_start", "hook") };
        let mut begun = Vec::new();
        for change in events.iter().filter(|event| event["type"] == kind).map(|event| &event[member]) {
            if let (Some(address), Some(action @ ("create" | "update" | "delete"))) =
                (change["resource"]["addr"].as_str(), change["action"].as_str())
            {
                begun.push((address.to_owned(), action.to_owned()));
            }
        }
        Ok(Observation {
            calls: self.workspace.take_calls()?,
            states: self.states()?,
            error,
            ..Observation::of(step, begun)
        })
    }

    fn states(&self) -> io::Result<BTreeMap<String, Value>> {
        let state = match fs_err::read(self.workspace.path("project/terraform.tfstate")) {
            Ok(text) if !text.is_empty() => value::json::parse(&text).map_err(io::Error::other)?,
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => Json::Null,
        };
        let mut states = BTreeMap::new();
        for resource in state["resources"].as_array().into_iter().flatten() {
            let [mode, kind, name] =
                ["mode", "type", "name"].map(|key| resource[key].as_str().unwrap_or_default());
            if let ("managed", Some(instance)) = (mode, resource["instances"].get(0)) {
                let schema =
                    self.workspace.package.schema.get(Kind::Resource, kind).map_err(io::Error::other)?;
                let attributes = value::json::decode(&instance["attributes"], schema.block.ty());
                states.insert(format!("{kind}.{name}"), attributes.map_err(io::Error::other)?);
            }
        }
        Ok(states)
    }
}

impl Tool for Terraform<'_> {
    const NAME: &'static str = "Terraform";

    async fn take(&self, step: &Step) -> io::Result<Observation> {
        self.step(step).await
    }
}
