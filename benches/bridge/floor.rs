//! The floor: a provider that is sent the calls it needs, encoded beforehand, with nothing made of its answers.

use std::sync::Arc;

use bytes::Bytes;
use prost::Message;
use pulumi_tfbridge::shim::TERRAFORM_VERSION;
use pulumi_tfbridge::shim::diagnostics::Diagnostics;
use pulumi_tfbridge::shim::plan::propose;
use pulumi_tfbridge::shim::plugin::handshake::SocketAddress;
use pulumi_tfbridge::shim::plugin::protocol::{Method, Protocol, wire};
use pulumi_tfbridge::shim::plugin::{Launch, Process, ProviderClient, Target};
use pulumi_tfbridge::shim::provider::Provider as _;
use pulumi_tfbridge::shim::redact::Redactor;
use pulumi_tfbridge::shim::schema::{Block, Kind, ProviderSchema};
use pulumi_tfbridge::shim::value::{Value, json, msgpack};
use serde_json::Value as Json;

use crate::work::{Provider, Subject};

pub type Script = Vec<(Method, Bytes)>;

pub struct Floor {
    launch: Launch,
    schema: Arc<ProviderSchema>,
    kind: &'static str,
    configure: Script,
}

fn encode(value: &Value, block: &Block) -> wire::DynamicValue {
    wire::DynamicValue { msgpack: msgpack::encode(value, block.ty()).into(), json: Bytes::new() }
}

fn config(given: &Json, block: &Block) -> Value {
    block.with_empty_blocks(&json::decode(given, block.ty()).unwrap())
}

fn step(method: Method, request: &impl Message) -> (Method, Bytes) {
    (method, request.encode_to_vec().into())
}

pub async fn play(process: &Process, script: &[(Method, Bytes)]) {
    for (method, request) in script {
        process.call(*method, "", request.clone()).await.unwrap();
    }
}

async fn ask<Reply: Message + Default>(process: &Process, (method, request): &(Method, Bytes)) -> Reply {
    Reply::decode(process.call(*method, "", request.clone()).await.unwrap()).unwrap()
}

impl Floor {
    pub async fn new(subject: &Subject<'_>) -> Self {
        let target = match &subject.provider {
            Provider::Binary(path) => Target::Binary(path.clone()),
            Provider::Echo(echo) => Target::Running(Protocol::V6, SocketAddress::Tcp(echo.socket())),
        };
        let launch = Launch {
            name: subject.name.into(),
            label: subject.name.into(),
            target,
            redactor: Redactor::default(),
        };
        let plugin = ProviderClient::open(launch.clone(), None, &mut Diagnostics::default()).await.unwrap();
        plugin.shut_down().await;

        let schema = plugin.schema().clone();
        let config = Some(encode(&config(&subject.settings, &schema.config.block), &schema.config.block));
        let validate = wire::validate_provider_config::Request { config: config.clone() };
        let terraform_version = TERRAFORM_VERSION.to_owned();
        let configure = wire::configure_provider::Request { terraform_version, config, ..Default::default() };
        let configure = vec![step(Method::ValidateProvider, &validate), step(Method::Configure, &configure)];
        Self { launch, schema, kind: subject.kind, configure }
    }

    /// A configured process. Without a cache, a client has to ask it for its schemas first.
    pub async fn start(&self, ask_for_schemas: bool) -> Process {
        let process = Process::start(&self.launch).await.unwrap();
        if ask_for_schemas {
            play(&process, &[step(Method::GetSchema, &()), step(Method::GetIdentitySchemas, &())]).await;
        }
        play(&process, &self.configure).await;
        process
    }

    /// Validates and plans a resource; with `next`, also creates it, loads it and plans that configuration.
    /// The calls are tried once here, since later ones are made of earlier answers.
    pub async fn rehearse(&self, given: &Json, next: Option<&Json>) -> Script {
        let (process, type_name) = (self.start(false).await, self.kind.to_owned());
        let schema = self.schema.get(Kind::Resource, self.kind).unwrap();
        let (block, first) = (&schema.block, config(given, &schema.block));
        let wired = |value: &Value| Some(encode(value, block));
        let provider_meta = self.schema.meta.as_ref().map(|meta| encode(&Value::Null, &meta.block));
        let plan = |prior: &Value, config: &Value| {
            let request = wire::plan_resource_change::Request {
                type_name: type_name.clone(),
                prior_state: wired(prior),
                proposed_new_state: wired(&propose(block, prior, config)),
                config: wired(config),
                provider_meta: provider_meta.clone(),
                ..Default::default()
            };
            step(Method::Plan, &request)
        };

        let validate = wire::validate_resource_config::Request {
            type_name: type_name.clone(),
            config: wired(&first),
            ..Default::default()
        };
        let mut script = vec![step(Method::ValidateResource, &validate), plan(&Value::Null, &first)];
        let planned: wire::plan_resource_change::Response = ask(&process, &script[1]).await;
        assert_eq!(planned.diagnostics, []);
        if let Some(next) = next {
            let apply = wire::apply_resource_change::Request {
                type_name: type_name.clone(),
                prior_state: wired(&Value::Null),
                planned_state: planned.planned_state,
                config: wired(&first),
                ..Default::default()
            };
            script.push(step(Method::Apply, &apply));
            let applied: wire::apply_resource_change::Response = ask(&process, &script[2]).await;
            assert_eq!(applied.diagnostics, []);
            let state = msgpack::decode(&applied.new_state.unwrap().msgpack, block.ty()).unwrap();
            let upgrade = wire::upgrade_resource_state::Request {
                type_name: type_name.clone(),
                version: schema.version,
                raw_state: Some(wire::RawState { json: json::encode(&state, block.ty()).to_string().into() }),
            };
            script.extend([step(Method::Upgrade, &upgrade), plan(&state, &config(next, block))]);
        }
        process.shut_down().await;
        script
    }
}
