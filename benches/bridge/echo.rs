//! A provider that agrees to everything at once. Real SDKs take minutes over a set of 10,000 elements, which
//! would hide how their client grows.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::process::Command;
use std::sync::LazyLock;

use bytes::Bytes;
use prost::Message;
use pulumi_tfbridge::shim::plugin::protocol::wire::schema::nested_block::NestingMode;
use pulumi_tfbridge::shim::plugin::protocol::wire::schema::{Attribute, Block, NestedBlock};
use pulumi_tfbridge::shim::plugin::protocol::{MAX_MESSAGE, Method, Protocol, RawCodec, wire};
use pulumi_tfbridge::shim::value::{Type, json, msgpack};
use serde_json::{Value as Json, json};
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;
use tonic::{Request, Response, Status};

use crate::engine::Listener;

pub struct Echo(Listener);

impl Echo {
    pub const ADDRESS: &str = "registry.terraform.io/hashicorp/echo";
    pub const KIND: &str = "echo_thing";
    /// The same, with a warning about every configuration.
    pub const NOISY: &str = "echo_noisy";

    pub fn start() -> Self {
        Self(Listener::start(Command::new(std::env::current_exe().unwrap()).arg("--serve-echo")))
    }

    pub fn socket(&self) -> SocketAddr {
        ([127, 0, 0, 1], self.0.port).into()
    }

    /// The value of `TF_REATTACH_PROVIDERS`.
    pub fn reattach(&self) -> String {
        let socket = json!({ "Network": "tcp", "String": self.socket().to_string() });
        let entry = json!({ "Protocol": "grpc", "ProtocolVersion": 6, "Pid": self.0.pid(), "Test": true, "Addr": socket });
        json!({ Self::ADDRESS: entry }).to_string()
    }
}

/// `rules` is a set of blocks, whose computed `serial` makes a client pair old elements with new ones. So is `groups`,
/// with many optional members and a list of blocks inside.
fn members() -> Json {
    let rule = json!({ "host": "string", "port": "number", "serial": "string" });
    let mut group: Json = (0..10).map(|n| (format!("o{n}"), "string")).collect();
    (group["name"], group["routes"]) = ("string".into(), json!(["list", ["object", rule]]));
    json!({
        "text": "string", "tags": ["map", "string"], "hosts": ["set", "string"], "lines": ["list", "string"],
        "rules": ["set", ["object", rule]], "groups": ["set", ["object", group]],
    })
}

static TYPE: LazyLock<Type> = LazyLock::new(|| Type::from_json(&json!(["object", members()])).unwrap());

fn block(members: &Json) -> Bytes {
    let mut block = Block::default();
    for (name, ty) in members.as_object().unwrap() {
        if ty[1][0] == "object" {
            let nesting = if ty[0] == "set" { NestingMode::Set } else { NestingMode::List }.into();
            let (type_name, inside) = (name.clone(), self::block(&ty[1][1]));
            block.block_types.push(NestedBlock { type_name, block: inside, nesting, ..Default::default() });
        } else {
            let (r#type, computed) = (ty.to_string().into(), name == "serial");
            let attribute =
                Attribute { name: name.clone(), r#type, optional: !computed, computed, ..Default::default() };
            block.attributes.push(bytes(&attribute));
        }
    }
    bytes(&block)
}

fn bytes(message: &impl Message) -> Bytes {
    message.encode_to_vec().into()
}

fn answer(method: Method, request: Bytes) -> Bytes {
    match method {
        Method::GetSchema => {
            let schema = |members| bytes(&wire::Schema { version: 0, block: block(&members) });
            bytes(&wire::get_provider_schema::Response {
                provider: schema(json!({ "region": "string" })),
                resource_schemas: [Echo::KIND, Echo::NOISY]
                    .map(|kind| (kind.to_owned(), schema(members())))
                    .into(),
                ..Default::default()
            })
        }
        Method::ValidateResource => {
            let kind = wire::validate_resource_config::Request::decode(request).unwrap().type_name;
            let warning = (kind == Echo::NOISY).then(|| wire::Diagnostic {
                severity: wire::diagnostic::Severity::Warning.into(),
                summary: "Argument is deprecated".into(),
                detail: "The \"text\" argument will be removed in the next major version.".into(),
                attribute: None,
            });
            bytes(&wire::validate_resource_config::Response { diagnostics: warning.into_iter().collect() })
        }
        Method::Plan => {
            let planned_state =
                wire::plan_resource_change::Request::decode(request).unwrap().proposed_new_state;
            bytes(&wire::plan_resource_change::Response { planned_state, ..Default::default() })
        }
        Method::Apply => {
            let new_state = wire::apply_resource_change::Request::decode(request).unwrap().planned_state;
            bytes(&wire::apply_resource_change::Response { new_state, ..Default::default() })
        }
        Method::Upgrade => {
            let stored = wire::upgrade_resource_state::Request::decode(request).unwrap().raw_state.unwrap();
            let state = json::decode(&json::parse(&stored.json).unwrap(), &TYPE).unwrap();
            let state =
                wire::DynamicValue { msgpack: msgpack::encode(&state, &TYPE).into(), json: Bytes::new() };
            bytes(&wire::upgrade_resource_state::Response {
                upgraded_state: Some(state),
                ..Default::default()
            })
        }
        _ => Bytes::new(),
    }
}

pub async fn serve() {
    let incoming = TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap().with_nodelay(Some(true));
    println!("{}", incoming.local_addr().unwrap().port());
    let service = tower::service_fn(async |request: http::Request<tonic::body::Body>| {
        let Some(&method) =
            Method::ALL.iter().find(|method| method.path(Protocol::V6) == request.uri().path())
        else {
            return Ok::<_, Infallible>(Status::unimplemented("").into_http());
        };
        let reply = tower::service_fn(move |call: Request<Bytes>| {
            std::future::ready(Ok(Response::new(answer(method, call.into_inner()))))
        });
        Ok(tonic::server::Grpc::new(RawCodec)
            .max_decoding_message_size(MAX_MESSAGE)
            .unary(reply, request)
            .await)
    });
    Server::builder().serve_with_incoming(service, incoming).await.unwrap();
}
