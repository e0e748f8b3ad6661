//! Drives the bridge over gRPC in the order of Pulumi's engine, where the CLI would be too slow or cannot ask.

use std::process::Stdio;

use bytes::Bytes;
use pulumi_tfbridge::tfbridge::pulumi::property::{Property, wire};
use pulumi_tfbridge::tfbridge::runtime::server::rpc;
use pulumi_tfbridge::tfbridge::runtime::server::rpc::resource_provider_client::ResourceProviderClient;
use pulumi_tfbridge::tfbridge::tools::cross::Workspace;
use serde_json::Value as Json;
use tokio::io::{AsyncBufReadExt, BufReader};
use tonic::Status;
use tonic::transport::{Channel, Endpoint};

pub struct Engine {
    client: ResourceProviderClient<Channel>,
    bridge: tokio::process::Child,
}

/// One resource as the engine stores it. The ID is empty until it exists.
#[derive(Default)]
pub struct Stored {
    pub urn: String,
    pub id: String,
    pub inputs: Bytes,
    pub outputs: Bytes,
}

pub fn encode(properties: &Json) -> Bytes {
    wire::encode(Property::from_json(properties).members())
}

impl Engine {
    pub async fn start(workspace: &Workspace) -> Self {
        let mut command = workspace.command(&workspace.path("bin/pulumi-resource-tfbridge"));
        let mut bridge =
            command.stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true).spawn().unwrap();
        let port =
            BufReader::new(bridge.stdout.as_mut().unwrap()).lines().next_line().await.unwrap().unwrap();
        let channel =
            Endpoint::try_from(format!("http://127.0.0.1:{port}")).unwrap().connect().await.unwrap();
        let mut client = ResourceProviderClient::new(channel);
        let args =
            vec![workspace.proxy(&workspace.project(), "pulumi", &[]).unwrap().to_str().unwrap().to_owned()];
        let parameters =
            rpc::parameterize_request::Parameters::Args(rpc::parameterize_request::ParametersArgs { args });
        client.parameterize(rpc::ParameterizeRequest { parameters: Some(parameters) }).await.unwrap();
        client.check_config(rpc::CheckRequest::default()).await.unwrap();
        client.configure(rpc::ConfigureRequest::default()).await.unwrap();
        Self { client, bridge }
    }

    pub fn client(&self) -> ResourceProviderClient<Channel> {
        self.client.clone()
    }

    pub async fn stop(mut self) {
        let pid = rustix::process::Pid::from_raw(self.bridge.id().unwrap().try_into().unwrap()).unwrap();
        rustix::process::kill_process(pid, rustix::process::Signal::INT).unwrap();
        self.bridge.wait().await.unwrap();
    }

    /// Previews with the first inputs and updates with the second, and tells what was done. Like Terraform,
    /// and unlike the engine, it holds to a preview that found a replacement or no change.
    pub async fn up(
        &self,
        stored: &mut Stored,
        [early, known]: [Bytes; 2],
    ) -> Result<&'static [&'static str], Status> {
        let early = self.check(stored, early).await?;
        let previewed = self.decide(stored, &early).await?;
        if previewed.is_empty() {
            return Ok(previewed);
        }
        self.change(stored, previewed, early, true).await?;
        let known = self.check(stored, known).await?;
        let decided = if previewed == ["update"] { self.decide(stored, &known).await? } else { previewed };
        self.change(stored, decided, known, false).await?;
        Ok(decided)
    }

    async fn check(&self, stored: &Stored, news: Bytes) -> Result<Bytes, Status> {
        let mode = rpc::check_request::autonaming_options::Mode::Disable.into();
        let autonaming = Some(rpc::check_request::AutonamingOptions { mode, proposed_name: String::new() });
        let (urn, olds) = (stored.urn.clone(), stored.inputs.clone());
        let request = rpc::CheckRequest { urn, olds, news, autonaming, ..Default::default() };
        let checked = self.client().check(request).await?.into_inner();
        match checked.failures.first() {
            Some(failure) => {
                Err(Status::invalid_argument(format!("{}: {}", failure.property, failure.reason)))
            }
            None => Ok(checked.inputs.unwrap_or_default()),
        }
    }

    async fn decide(&self, stored: &Stored, news: &Bytes) -> Result<&'static [&'static str], Status> {
        if stored.id.is_empty() {
            return Ok(&["create"]);
        }
        let (id, urn, olds) = (stored.id.clone(), stored.urn.clone(), stored.outputs.clone());
        let (news, old_inputs) = (news.clone(), Some(stored.inputs.clone()));
        let request = rpc::DiffRequest { id, urn, olds, news, old_inputs, ..Default::default() };
        let diff = self.client().diff(request).await?.into_inner();
        Ok(match (diff.changes() == rpc::diff_response::DiffChanges::DiffNone, diff.replaces.is_empty()) {
            (true, _) => &[],
            (false, true) => &["update"],
            (false, false) if diff.delete_before_replace => &["delete", "create"],
            (false, false) => &["create", "delete"],
        })
    }

    async fn change(
        &self,
        stored: &mut Stored,
        actions: &[&str],
        news: Bytes,
        preview: bool,
    ) -> Result<(), Status> {
        let (mut id, mut outputs) = (stored.id.clone(), stored.outputs.clone());
        for action in actions {
            let (urn, news, old_inputs) = (stored.urn.clone(), news.clone(), Some(stored.inputs.clone()));
            match *action {
                "create" => {
                    let request = rpc::CreateRequest { urn, properties: news, preview, timeout: 0.0 };
                    let created = self.client().create(request).await?.into_inner();
                    (id, outputs) = (created.id, created.properties.unwrap_or_default());
                }
                "update" => {
                    let (id, olds) = (id.clone(), outputs.clone());
                    let request =
                        rpc::UpdateRequest { id, urn, olds, news, preview, old_inputs, ..Default::default() };
                    outputs =
                        self.client().update(request).await?.into_inner().properties.unwrap_or_default();
                }
                _ if preview => {}
                _ => self.delete(stored).await?,
            }
        }
        if !preview {
            (stored.id, stored.inputs, stored.outputs) = (id, news, outputs);
        }
        Ok(())
    }

    pub async fn delete(&self, stored: &mut Stored) -> Result<(), Status> {
        let (urn, properties, old_inputs) =
            (stored.urn.clone(), stored.outputs.clone(), Some(stored.inputs.clone()));
        let id = std::mem::take(&mut stored.id);
        self.client()
            .delete(rpc::DeleteRequest { id, urn, properties, old_inputs, timeout: 0.0 })
            .await
            .map(drop)
    }
}
