//! Terraform on the copy of a configuration, with its state in the scratch folder.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use serde_json::{Value as Json, json};
use tokio::process::Command;

use super::super::flat::each;
use super::super::terraform::{Entry, Terraform, entries, whole_address};
use super::super::{CrossError, Observation, Tool, Workspace, interruptible};
use super::copy::Copy;
use super::instances::Recording;
use super::secrets::SecretVariables;
use super::{Input, Stage, secrets};
use crate::shim::install::ProviderName;
use crate::shim::plugin::protocol::Method;
use crate::shim::tfconfig::{Configuration, Dialect, Lifecycle};
use crate::shim::value::json;

pub(super) struct Runner<'a> {
    pub copy: Copy,
    workspace: &'a Workspace,
    terraform: Terraform<'a>,
    dialect: Dialect,
    /// The addresses under which the configurations so far know the provider.
    sources: BTreeSet<String>,
    /// Of the configuration that is ready, by block.
    lifecycles: BTreeMap<String, Lifecycle>,
    /// Likewise, the root's variables that are sensitive or ephemeral.
    variables: SecretVariables,
    /// The last input that got as far as an apply, and so the one to destroy with.
    applied: Option<Input>,
    /// Why a destroy has failed. It is not tried again.
    left: Option<String>,
}

impl<'a> Runner<'a> {
    pub(super) const NAME: &'static str = Terraform::NAME;

    pub(super) async fn new(workspace: &'a Workspace, copy: Copy) -> io::Result<Self> {
        let terraform = Terraform::in_folder(workspace, copy.working().to_owned());
        let sources = BTreeSet::from([format!("hashicorp/{}", workspace.setup.name)]);
        terraform.stand_in_for(&sources)?;
        let version = must(workspace, &mut terraform.command(&["version"])).await?;
        let dialect = if version.starts_with("OpenTofu") { Dialect::OpenTofu } else { Dialect::Terraform };
        Ok(Self {
            copy,
            workspace,
            terraform,
            dialect,
            sources,
            lifecycles: BTreeMap::new(),
            variables: SecretVariables::default(),
            applied: None,
            left: None,
        })
    }

    /// An error means that there is nothing for Pulumi to follow.
    pub(super) async fn take(&mut self, stage: &Stage) -> io::Result<Recording> {
        let (workspace, input) = (self.workspace, stage.input());
        interruptible(self.prepare(&input.folder), workspace).await?;
        self.variables.register_ephemeral(&workspace.redactor, &input.variables);
        let mut recording = Recording { lifecycles: self.lifecycles.clone(), ..Recording::default() };
        if let Stage::Refresh(_) = stage {
            recording.seen = self.run(&["apply", "-auto-approve", "-refresh-only"], &input.variables).await?;
        } else {
            let file = workspace.path("plan").to_string_lossy().into_owned();
            recording.seen = self.run(&["plan", "-refresh=false", "-out", &file], &input.variables).await?;
            recording.planning = recording.seen.calls.len();
            if recording.seen.error.is_some() {
                self.register_variables(input).await?;
            }
            succeeded(&recording.seen)?;
            let shown = must(workspace, &mut self.terraform.command(&["show", "-json", &file])).await?;
            recording.plan = json::parse(shown.as_bytes()).map_err(io::Error::other)?;
            secrets::register_planned(&workspace.redactor, &recording.plan);
            if let Stage::Plan(_) = stage {
                return Ok(recording);
            }
            refuse_what_outlasts_the_test(&recording.plan)?;
            self.applied = Some(input.clone());
            // A plan does not keep ephemeral variables. Releases that have none refuse any variable beside a plan.
            let again = input.variables.iter().filter(|_| !self.variables.ephemeral.is_empty()).cloned();
            let again: Vec<_> = again.chain([file]).collect();
            let (applied, planned) = (self.run(&["apply"], &again).await?, recording.seen);
            recording.seen = Observation {
                calls: [planned.calls, applied.calls].concat(),
                deferred: planned.deferred,
                ..applied
            };
        }
        recording.state = self.state().await?;
        succeeded(&recording.seen)?;
        recording.seen.states = self.terraform.states(&recording.state)?;
        Ok(recording)
    }

    /// A plan that fails does not tell the sensitive variables, which the provider's complaint may quote.
    async fn register_variables(&self, input: &Input) -> io::Result<()> {
        let Some(question) = self.variables.question() else { return Ok(()) };
        let question = fs_err::File::open(self.workspace.write("question", question)?)?.into_parts().0;
        let mut console = self.terraform.command(&["console", "-no-color"]);
        let (printed, _) = self.workspace.finish(console.args(&input.variables).stdin(question)).await?;
        secrets::register_answer(&self.workspace.redactor, &printed);
        Ok(())
    }

    /// Destroys the provider's resources, and those that need them.
    pub(super) async fn destroy_tested(&mut self) -> Result<Option<Observation>, CrossError> {
        let Some(input) = self.applied.clone() else { return Ok(None) };
        let (state, name) = (self.state().await?, &self.workspace.setup.name);
        let (tested, others): (Vec<_>, Vec<_>) = managed(&state).partition(|entry| entry.is_of(name));
        if others.is_empty() {
            return self.destroy(&input, &[]).await.map(Some);
        }
        let targets: BTreeSet<_> =
            tested.iter().map(|it| format!("-target={}", whole_address(it.resource))).collect();
        if targets.is_empty() {
            return Ok(Some(Observation::default()));
        }
        self.destroy(&input, &Vec::from_iter(targets)).await.map(Some)
    }

    /// Destroys all that is left.
    pub(super) async fn clean_up(&mut self) -> Result<(), CrossError> {
        let Some(input) = self.applied.clone() else { return Ok(()) };
        if let Some(error) = &self.left {
            return Err(CrossError::left(Self::NAME, self.workspace, error));
        }
        if self.state().await.is_ok_and(|state| managed(&state).next().is_none()) {
            return Ok(());
        }
        self.destroy(&input, &[]).await.map(drop)
    }

    async fn destroy(&mut self, input: &Input, targets: &[String]) -> Result<Observation, CrossError> {
        (self.workspace.setup.progress)(&format!("{}: destroying what it made", Self::NAME));
        let destroyed = async {
            self.prepare(&input.folder).await?;
            let more = input.variables.iter().chain(targets).map(String::as_str);
            let arguments = ["apply", "-destroy", "-auto-approve", "-refresh=false"].into_iter().chain(more);
            let seen = self.terraform.observe(&arguments.collect::<Vec<_>>()).await?;
            let state = self.state().await?;
            match (&seen.error, managed(&state).next()) {
                (Some(error), Some(_)) => Err(io::Error::other(error.clone())),
                _ => Ok(Observation { states: self.terraform.states(&state)?, ..seen }),
            }
        };
        let destroyed: io::Result<_> = destroyed.await;
        destroyed.map_err(|error| {
            CrossError::left(Self::NAME, self.workspace, self.left.insert(error.to_string()))
        })
    }

    async fn run(&self, arguments: &[&str], variables: &[String]) -> io::Result<Observation> {
        if *self.workspace.setup.interrupted.borrow() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let arguments: Vec<_> =
            arguments.iter().copied().chain(variables.iter().map(String::as_str)).collect();
        let mut seen = interruptible(self.terraform.observe(&arguments), self.workspace).await?;
        // Pulumi knows the provider by the proxy's address.
        for call in seen.calls.iter_mut().filter(|call| call.is(Method::Move)) {
            call.sent.insert("provider", self.workspace.source().as_str().into());
        }
        Ok(seen)
    }

    /// A file that OpenTofu has encrypted is read through it.
    async fn state(&self) -> io::Result<Json> {
        let text = match fs_err::read_to_string(self.workspace.path("terraform.tfstate")) {
            Ok(text) if text.contains("\"encrypted_data\"") => {
                must(self.workspace, &mut self.terraform.command(&["state", "pull"])).await?
            }
            Ok(text) if !text.is_empty() => text,
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => return Ok(Json::Null),
        };
        let state = json::parse(text.as_bytes()).map_err(io::Error::other)?;
        entries(&state).for_each(|entry| secrets::register_stored(&self.workspace.redactor, &entry));
        Ok(state)
    }

    /// Copies the folder, cuts it off from its backend, and installs its modules and its other providers.
    async fn prepare(&mut self, folder: &Path) -> io::Result<()> {
        if self.copy.is_ready(folder) {
            return Ok(());
        }
        self.copy.stage(folder)?;
        let (workspace, root) = (self.workspace, self.copy.working().to_owned());
        let state = workspace.path("terraform.tfstate");
        self.copy.add_override(
            &root,
            &json!({ "terraform": { "backend": { "local": { "path": state.to_string_lossy() } } } }),
        )?;
        must(workspace, &mut self.installing("get")).await?;
        let configuration = Configuration::read(&root, self.dialect).map_err(io::Error::other)?;
        self.lifecycles =
            configuration.resources().map(|(block, it)| (block, it.lifecycle.clone())).collect();
        self.variables = SecretVariables::of(&configuration);
        self.allow_destroy(&configuration)?;

        let sources = configuration.modules.values().flat_map(|module| module.sources.values());
        let is_tested = |source: &&String| {
            source.parse::<ProviderName>().is_ok_and(|it| it.name() == workspace.setup.name)
        };
        self.sources.extend(sources.filter(is_tested).map(|source| source.to_ascii_lowercase()));
        self.terraform.stand_in_for(&self.sources)?;
        // A provider that is said to be running is not installed, and `init` asks it nothing.
        let address = json!({ "Network": "unix", "String": workspace.path("none").to_string_lossy() });
        let running =
            json!({ "Protocol": "grpc", "ProtocolVersion": 6, "Pid": 0, "Test": true, "Addr": address });
        let running: Json = self.sources.iter().map(|source| (source, running.clone())).collect();
        must(workspace, self.installing("init").env("TF_REATTACH_PROVIDERS", running.to_string()))
            .await
            .map(drop)
    }

    /// With the user's own mirrors and credentials.
    fn installing(&self, verb: &str) -> Command {
        let mut command = self.terraform.command(&[verb, "-no-color"]);
        command.env_remove("TF_CLI_CONFIG_FILE");
        command.envs(self.workspace.cli_config.iter().map(|file| ("TF_CLI_CONFIG_FILE", file)));
        command
    }

    /// `prevent_destroy` guards the user's objects. Those of the test must go.
    fn allow_destroy(&mut self, configuration: &Configuration) -> io::Result<()> {
        let (scratch, mut done) = (fs_err::canonicalize(self.workspace.path(""))?, BTreeSet::new());
        for (call, folder) in configuration.folders.iter().filter(|(_, folder)| done.insert(*folder)) {
            if !folder.starts_with(&scratch) {
                return Err(io::Error::other(format!(
                    "{call} is in {}, outside the copy, where a run could change it; give its source as a path \
                     that starts with ./ or ../",
                    folder.display()
                )));
            }
            let mut lifted = Json::Null;
            let resources = &configuration.modules[call].resources;
            for (address, _) in resources.iter().filter(|(_, it)| it.lifecycle.prevent_destroy) {
                let (tf_name, label) = address.split_once('.').unwrap_or_default();
                lifted["resource"][tf_name][label] = json!({ "lifecycle": { "prevent_destroy": false } });
            }
            if !lifted.is_null() {
                self.copy.add_override(folder, &lifted)?;
            }
        }
        Ok(())
    }
}

fn managed(state: &Json) -> impl Iterator<Item = Entry<'_>> {
    entries(state).filter(|entry| entry.resource["mode"] == "managed")
}

async fn must(workspace: &Workspace, command: &mut Command) -> io::Result<String> {
    match workspace.finish(command).await? {
        (printed, None) => Ok(printed),
        (_, Some(error)) => Err(refusal(&error)),
    }
}

fn succeeded(seen: &Observation) -> io::Result<()> {
    seen.error.as_deref().map_or(Ok(()), |error| Err(refusal(error)))
}

fn refusal(error: &str) -> io::Error {
    io::Error::other(format!("Terraform failed, so there is no verdict:\n{}", error.trim()))
}

/// The test destroys all that its state has. That must be all that it made, and nothing else.
fn refuse_what_outlasts_the_test(plan: &Json) -> io::Result<()> {
    for change in each(&plan["resource_changes"]) {
        let address = change["address"].as_str().unwrap_or_default();
        let problem = if change["change"]["importing"].is_object() {
            "is imported, and the test would destroy that object; remove its `import` block, or pass --plan-only"
        } else if each(&change["change"]["actions"]).iter().any(|action| action == "forget") {
            "would be forgotten, and so outlast the test; have its `removed` block destroy it"
        } else {
            continue;
        };
        return Err(io::Error::other(format!("{address} {problem}")));
    }
    Ok(())
}
