//! Stands where Pulumi's engine does: starts a plugin and calls it over gRPC. tests/cache uses it too.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use bytes::Bytes;
use pulumi_tfbridge::shim::plugin::protocol::wellknown::Empty;
use pulumi_tfbridge::tfbridge::pulumi::property::{Property, wire};
use pulumi_tfbridge::tfbridge::runtime::server::rpc::parameterize_request::{Parameters, ParametersArgs};
use pulumi_tfbridge::tfbridge::runtime::server::rpc::resource_provider_client::ResourceProviderClient;
use pulumi_tfbridge::tfbridge::runtime::server::{MAX_MESSAGE, rpc};
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value as Json;
use tokio::task::JoinHandle;
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Channel, Endpoint, Server};
use tonic::{Request, Response, Status};

/// A server that has printed its port. Dropping this kills it, with all that it has started.
pub struct Listener {
    child: Child,
    pub port: u16,
}

impl Listener {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).process_group(0).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        Self { child, port: line.trim().parse().expect("the first line is not a port") }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        kill_process_group(Pid::from_child(&self.child), Signal::KILL).ok();
        self.child.wait().ok();
    }
}

struct Deaf;

#[tonic::async_trait]
impl rpc::engine_server::Engine for Deaf {
    async fn log(&self, _: Request<rpc::LogRequest>) -> Result<Response<Empty>, Status> {
        Ok(Response::new(Empty {}))
    }
}

/// A plugin that serves one package.
pub struct Session {
    pub process: Listener,
    package: String,
    channel: Channel,
    log: JoinHandle<Result<(), tonic::transport::Error>>,
}

impl Session {
    /// `source` is the provider's path or address.
    pub async fn start(plugin: Command, source: &str) -> Self {
        let mut session = Self::named(plugin, "").await;
        let parameters = Some(Parameters::Args(ParametersArgs { args: vec![source.to_owned()] }));
        let named = session.client().parameterize(rpc::ParameterizeRequest { parameters }).await;
        session.package = named.unwrap().into_inner().name;
        session
    }

    /// A plugin that is this package, and takes no parameter.
    pub async fn named(mut plugin: Command, package: &str) -> Self {
        let incoming = TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap().with_nodelay(Some(true));
        let address = incoming.local_addr().unwrap().to_string();
        let log =
            Server::builder().serve_with_incoming(rpc::engine_server::EngineServer::new(Deaf), incoming);
        let process = Listener::start(plugin.arg(address).stderr(Stdio::null()));
        let endpoint = Endpoint::from_shared(format!("http://127.0.0.1:{}", process.port)).unwrap();
        let channel = endpoint.connect().await.unwrap();
        Self { process, package: package.to_owned(), channel, log: tokio::spawn(log) }
    }

    pub fn client(&self) -> ResourceProviderClient<Channel> {
        ResourceProviderClient::new(self.channel.clone()).max_decoding_message_size(MAX_MESSAGE)
    }

    /// For a type such as `S3Bucket`.
    pub fn urn(&self, kind: &str, name: &str) -> String {
        let module = kind[..1].to_lowercase() + &kind[1..];
        format!("urn:pulumi:test::test::{}:index/{module}:{kind}::{name}", self.package)
    }

    pub async fn schema(&self) -> Bytes {
        self.client().get_schema(rpc::GetSchemaRequest {}).await.unwrap().into_inner().schema
    }

    /// Checks the provider's settings and applies them, or says why they were refused.
    pub async fn configure(&self, settings: &Json) -> Result<(), String> {
        let urn = format!("urn:pulumi:test::test::pulumi:providers:{}::default", self.package);
        let request = rpc::CheckRequest { urn, news: properties(settings), ..Default::default() };
        let checked = self.client().check_config(request).await.unwrap().into_inner();
        if let Some(failure) = checked.failures.first() {
            return Err(failure.reason.clone());
        }
        let request = rpc::ConfigureRequest { args: checked.inputs.unwrap_or_default(), urn: None };
        self.client().configure(request).await.map(drop).map_err(|status| status.message().to_owned())
    }

    pub async fn check(&self, urn: &str, news: Bytes) -> Bytes {
        let request = rpc::CheckRequest { urn: urn.to_owned(), news, ..Default::default() };
        let checked = self.client().check(request).await.unwrap().into_inner();
        assert_eq!(checked.failures, []);
        checked.inputs.unwrap()
    }

    pub async fn create(&self, urn: &str, properties: Bytes, preview: bool) -> rpc::CreateResponse {
        let request = rpc::CreateRequest { urn: urn.to_owned(), properties, preview, timeout: 0.0 };
        self.client().create(request).await.unwrap().into_inner()
    }

    /// Whether going from the old inputs to the new ones changes the resource.
    pub async fn differs(&self, urn: &str, created: rpc::CreateResponse, [old, news]: [Bytes; 2]) -> bool {
        let request = rpc::DiffRequest {
            urn: urn.to_owned(),
            id: created.id,
            olds: created.properties.unwrap(),
            old_inputs: Some(old),
            news,
            ignore_changes: Vec::new(),
        };
        self.client().diff(request).await.unwrap().into_inner().changes()
            == rpc::diff_response::DiffChanges::DiffSome
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.log.abort();
    }
}

/// A JSON object as a property map on the wire.
pub fn properties(object: &Json) -> Bytes {
    wire::encode(Property::from_json(object).members())
}
