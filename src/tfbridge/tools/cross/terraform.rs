//! Terraform's side: the real `terraform` or `tofu`, with local state and the proxy as its only provider.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::path::PathBuf;

use serde_json::{Value as Json, json};
use tokio::process::Command;

use super::flat::each;
use super::workspace::json_lines;
use super::{Observation, Step, Tool, Workspace};
use crate::shim::schema::Kind;
use crate::shim::tfconfig::quoted;
use crate::shim::tfstate::ProviderConfig;
use crate::shim::value::{self, Value};

pub struct Terraform<'a> {
    workspace: &'a Workspace,
    /// The working directory.
    folder: PathBuf,
    /// The last configuration that it did not turn down.
    accepted: Option<Json>,
}

/// One instance of a resource or a data source, as a state file has it.
pub(super) struct Entry<'a> {
    pub address: String,
    pub resource: &'a Json,
    pub instance: &'a Json,
}

impl<'a> Terraform<'a> {
    pub fn new(workspace: &'a Workspace) -> io::Result<Self> {
        let terraform = Self::in_folder(workspace, workspace.project());
        terraform.stand_in_for([&workspace.source()]).map(|()| terraform)
    }

    pub(super) fn in_folder(workspace: &'a Workspace, folder: PathBuf) -> Self {
        Self { workspace, folder, accepted: None }
    }

    /// Has the proxy serve as the providers of these addresses. An override needs no `init`, and so no registry.
    pub(super) fn stand_in_for<'s>(&self, sources: impl IntoIterator<Item = &'s String>) -> io::Result<()> {
        let proxy = self.workspace.proxy(&self.folder, "terraform", &[])?;
        let folder = json!(proxy.parent().unwrap_or(&proxy).to_string_lossy());
        let lines: Vec<_> =
            sources.into_iter().map(|source| format!("{} = {folder}", json!(source))).collect();
        let settings = format!("provider_installation {{\ndev_overrides {{\n{}\n}}\n}}\n", lines.join("\n"));
        self.workspace.write("terraformrc", settings).map(drop)
    }

    pub(super) fn command(&self, arguments: &[impl AsRef<OsStr>]) -> Command {
        let mut command = self.workspace.command(&self.workspace.setup.terraform);
        command.args(arguments).current_dir(&self.folder).env("TF_INPUT", "0");
        command.env("TF_CLI_CONFIG_FILE", self.workspace.path("terraformrc"));
        command
    }

    /// The step's own `terraform` block is replaced, since it could name a backend with real state.
    pub fn configure(&self, config: &Json) -> io::Result<()> {
        let mut config = config.clone();
        config["terraform"] = json!({ "required_providers": { &self.workspace.package.prefix: { "source": self.workspace.source() } } });
        self.workspace.write("project/main.tf.json", format!("{config:#}")).map(drop)
    }

    /// Runs a command, and gives its events and, if it failed, its errors.
    pub async fn run(&self, arguments: &[&str]) -> io::Result<(Vec<Json>, Option<String>)> {
        let (verb, rest) = arguments.split_at(1);
        let (printed, failure) =
            self.workspace.finish(&mut self.command(&[verb, &["-json"], rest].concat())).await?;
        let events: Vec<Json> = json_lines(&printed).collect();
        let diagnostics = events.iter().map(|event| &event["diagnostic"]);
        let errors = diagnostics.filter(|diagnostic| diagnostic["severity"] == "error").map(|error| {
            let words =
                [&error["snippet"]["context"], &error["address"], &error["summary"], &error["detail"]];
            let words = words.into_iter().filter_map(Json::as_str).filter(|text| !text.is_empty());
            words.collect::<Vec<_>>().join(": ")
        });
        // After an error in a file of variables, Terraform 1.15 goes on with their defaults and exits with 0.
        let errors: Vec<_> = errors.chain(failure).collect();
        Ok((events, (!errors.is_empty()).then(|| errors.join("\n"))))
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
        let seen = self.observe(arguments).await?;
        let state = match fs_err::read(self.folder.join("terraform.tfstate")) {
            Ok(text) if !text.is_empty() => value::json::parse(&text).map_err(io::Error::other)?,
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => Json::Null,
        };
        Ok(Observation { states: self.states(&state)?, ..seen })
    }

    /// Runs `plan` or `apply`, and gives all but the states.
    pub(super) async fn observe(&self, arguments: &[&str]) -> io::Result<Observation> {
        let ((events, error), is_plan) = (self.run(arguments).await?, arguments[0] == "plan");
        let is_ours = |change: &Json| {
            let tf_name = change["resource"]["resource_type"].as_str().unwrap_or_default();
            [Kind::Resource, Kind::DataSource]
                .iter()
                .any(|kind| self.workspace.package.schema.declares(*kind, tf_name))
        };
        let changes = |kind: &'static str, member: &'static str| {
            let changes = events.iter().filter(move |event| event["type"] == kind).map(move |it| &it[member]);
            changes.filter(|change| is_ours(change)).filter_map(|change| {
                Some((change["resource"]["addr"].as_str()?.to_owned(), change["action"].as_str()?.to_owned()))
            })
        };
        let planned = || changes("planned_change", "change");
        let begun = if is_plan { planned() } else { changes("apply_start", "hook") };
        let begun = begun.filter(|(_, action)| ["create", "update", "delete"].contains(&action.as_str()));
        Ok(Observation {
            calls: self.workspace.take_calls()?,
            deferred: planned().filter(|(_, action)| action == "read").map(|(address, _)| address).collect(),
            error,
            ..Observation::of(is_plan, begun.collect())
        })
    }

    /// The attributes of the provider's resources.
    pub(super) fn states(&self, state: &Json) -> io::Result<BTreeMap<String, Value>> {
        let mut states = BTreeMap::new();
        for entry in entries(state).filter(|it| it.resource["mode"] == "managed") {
            if entry.is_of(&self.workspace.setup.name)
                && !(entry.is_deposed() && states.contains_key(&entry.address))
            {
                let tf_name = entry.resource["type"].as_str().unwrap_or_default();
                let schema =
                    self.workspace.package.schema.get(Kind::Resource, tf_name).map_err(io::Error::other)?;
                let attributes = value::json::decode(&entry.instance["attributes"], schema.block.ty());
                states.insert(entry.address, attributes.map_err(io::Error::other)?);
            }
        }
        Ok(states)
    }
}

impl Tool for Terraform<'_> {
    const NAME: &'static str = "Terraform";

    async fn take(&mut self, _: usize, step: &Step) -> io::Result<Observation> {
        // Pulumi refreshes with what it has stored, of which a refused configuration is no part.
        if *step == Step::Refresh {
            self.configure(self.accepted.as_ref().unwrap_or(&json!({})))?;
        }
        let seen = self.step(step).await?;
        if matches!(step, Step::Apply(_)) && (seen.error.is_none() || !seen.actions.is_empty()) {
            self.accepted = Some(step.config().clone());
        }
        Ok(seen)
    }
}

impl Entry<'_> {
    /// Whether its provider has this type.
    pub(super) fn is_of(&self, name: &str) -> bool {
        let provider = self.instance["provider"].as_str().or(self.resource["provider"].as_str());
        provider.and_then(ProviderConfig::parse).is_some_and(|it| it.type_name() == name)
    }

    pub(super) fn is_deposed(&self) -> bool {
        self.instance["deposed"].is_string()
    }
}

pub(super) fn entries(state: &Json) -> impl Iterator<Item = Entry<'_>> {
    each(&state["resources"]).iter().flat_map(|resource| {
        each(&resource["instances"]).iter().map(move |instance| {
            let key = match &instance["index_key"] {
                Json::Null => String::new(),
                Json::String(name) => format!("[{}]", quoted(name)),
                index => format!("[{index}]"),
            };
            Entry { address: whole_address(resource) + &key, resource, instance }
        })
    })
}

/// That of a state file's resource with all its instances.
pub(super) fn whole_address(resource: &Json) -> String {
    let [module, mode, tf_name, name] = ["module", "mode", "type", "name"].map(|key| resource[key].as_str());
    let parts = [module, mode.filter(|mode| *mode != "managed"), tf_name, name];
    parts.into_iter().flatten().collect::<Vec<_>>().join(".")
}
