//! Recorded messages as values, so that two clients' calls can be compared.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;

use bytes::Bytes;
use prost::Message;

use super::transcript::Exchange;
use crate::shim::plugin::protocol::{Method, Protocol, wire};
use crate::shim::redact::Redactor;
use crate::shim::schema::{Kind, ProviderSchema, Schema};
use crate::shim::value::{Type, Value, json, msgpack};

/// One request and the provider's answer. There is no `Debug`: it holds secrets.
#[derive(Clone, Default)]
pub struct Call {
    /// As in protocol 6.
    pub name: &'static str,
    /// The type that it is about; empty for the provider itself.
    pub subject: String,
    pub schema: Arc<Schema>,
    /// The parts of the request, such as `config`, `prior` and `private`.
    pub sent: BTreeMap<&'static str, Value>,
    /// The values and private bytes in the answer.
    pub answer: Vec<Value>,
    /// The provider answered an apply or the read of a data source with an error.
    pub has_failed: bool,
    /// Tells the provider's processes apart. Each has its own settings.
    pub process: u32,
    /// The addresses that it is about. The wire has none, so this is empty until a reader has worked them out.
    /// Instances that are sent the very same share their calls.
    pub owners: Arc<BTreeSet<String>>,
}

/// The calls that say something about a configuration or a resource, and the kind that their subject is of.
const DECODED: [(Method, Option<Kind>); 22] = [
    (Method::ValidateProvider, None),
    (Method::Configure, None),
    (Method::ValidateResource, Some(Kind::Resource)),
    (Method::Upgrade, Some(Kind::Resource)),
    (Method::UpgradeIdentity, Some(Kind::Resource)),
    (Method::Move, Some(Kind::Resource)),
    (Method::Read, Some(Kind::Resource)),
    (Method::Import, Some(Kind::Resource)),
    (Method::Plan, Some(Kind::Resource)),
    (Method::Apply, Some(Kind::Resource)),
    (Method::ValidateData, Some(Kind::DataSource)),
    (Method::ReadData, Some(Kind::DataSource)),
    (Method::CallFunction, Some(Kind::Function)),
    (Method::ValidateEphemeral, Some(Kind::Ephemeral)),
    (Method::Open, Some(Kind::Ephemeral)),
    (Method::Renew, Some(Kind::Ephemeral)),
    (Method::Close, Some(Kind::Ephemeral)),
    (Method::ValidateList, Some(Kind::List)),
    (Method::List, Some(Kind::List)),
    (Method::ValidateAction, Some(Kind::Action)),
    (Method::PlanAction, Some(Kind::Action)),
    (Method::InvokeAction, Some(Kind::Action)),
];

pub(super) fn decoded(path: &str) -> Option<(Method, Option<Kind>)> {
    DECODED
        .into_iter()
        .find(|(method, _)| [Protocol::V5, Protocol::V6].iter().any(|it| method.path(*it) == path))
}

/// How every request about a type begins, but for a move.
#[derive(Message)]
struct Subject {
    #[prost(string, tag = "1")]
    type_name: String,
}

impl Call {
    pub fn is(&self, method: Method) -> bool {
        self.name == method.name()
    }

    /// What its subject is. A call about the provider itself has none.
    pub fn kind(&self) -> Option<Kind> {
        DECODED.into_iter().find(|(method, _)| self.is(*method))?.1
    }

    /// Null if the request has no such part.
    pub fn part(&self, name: &str) -> &Value {
        self.sent.get(name).unwrap_or(&Value::Null)
    }

    pub(super) fn decode(
        exchange: &Exchange,
        provider: &ProviderSchema,
        redactor: &Redactor,
    ) -> io::Result<Option<Self>> {
        let Some((method, kind)) = decoded(&exchange.path) else { return Ok(None) };
        let (request, reply) = (exchange.request.clone(), exchange.reply.clone());
        let subject = match (method, kind) {
            (_, None) => String::new(),
            (Method::Move, _) => {
                wire::move_resource_state::Request::decode(request.clone())?.target_type_name
            }
            _ => Subject::decode(request.clone())?.type_name,
        };
        let schema = match kind {
            None => provider.config.clone(),
            Some(Kind::Function) => Arc::default(),
            Some(kind) => provider.get(kind, &subject).map_err(io::Error::other)?,
        };
        let identity = provider.identities.get(&subject).and_then(Result::ok).unwrap_or_default();
        let mut reader = Reader {
            call: Self { name: method.name(), subject, schema, process: exchange.process, ..Self::default() },
            identity,
            meta: provider.meta.clone().unwrap_or_default(),
            redactor: redactor.clone(),
        };
        match (method, kind) {
            (Method::Move, _) => reader.moved(provider, request, reply)?,
            (Method::CallFunction, _) => reader.function(provider, request)?,
            (_, Some(Kind::Resource)) => reader.resource(method, request, reply)?,
            _ => reader.stateless(method, request, reply)?,
        }
        Ok(Some(reader.call))
    }
}

struct Reader {
    call: Call,
    identity: Arc<Schema>,
    meta: Arc<Schema>,
    redactor: Redactor,
}

impl Reader {
    fn resource(&mut self, method: Method, request: Bytes, reply: Bytes) -> io::Result<()> {
        match method {
            Method::Upgrade => {
                let request = wire::upgrade_resource_state::Request::decode(request)?;
                self.stored_state(request.raw_state);
                self.plain("version", request.version);
                let reply = wire::upgrade_resource_state::Response::decode(reply)?;
                self.answered(reply.upgraded_state, &[], None);
            }
            Method::UpgradeIdentity => {
                let request = wire::upgrade_resource_identity::Request::decode(request)?;
                self.stored_identity(request.raw_identity, request.version);
                let reply = wire::upgrade_resource_identity::Response::decode(reply)?;
                self.answered(None, &[], reply.upgraded_identity);
            }
            Method::Read => {
                let request = wire::read_resource::Request::decode(request)?;
                self.object("state", request.current_state);
                self.carried(&request.private, request.current_identity, request.provider_meta);
                self.capabilities(request.client_capabilities);
                let reply = wire::read_resource::Response::decode(reply)?;
                self.answered(reply.new_state, &reply.private, reply.new_identity);
            }
            Method::Import => {
                let request = wire::import_resource_state::Request::decode(request)?;
                self.plain("id", request.id.as_str());
                self.carried(&[], request.identity, None);
                self.capabilities(request.client_capabilities);
                for stub in wire::import_resource_state::Response::decode(reply)?.imported_resources {
                    self.answered(stub.state, &stub.private, stub.identity);
                }
            }
            Method::Plan => {
                let request = wire::plan_resource_change::Request::decode(request)?;
                self.object("config", request.config);
                self.object("prior", request.prior_state);
                self.object("proposed", request.proposed_new_state);
                self.carried(&request.prior_private, request.prior_identity, request.provider_meta);
                self.capabilities(request.client_capabilities);
                let reply = wire::plan_resource_change::Response::decode(reply)?;
                self.answered(reply.planned_state, &reply.planned_private, reply.planned_identity);
            }
            Method::Apply => {
                let request = wire::apply_resource_change::Request::decode(request)?;
                self.object("config", request.config);
                self.object("prior", request.prior_state);
                self.object("planned", request.planned_state);
                self.carried(&request.planned_private, request.planned_identity, request.provider_meta);
                let reply = wire::apply_resource_change::Response::decode(reply)?;
                self.call.has_failed = has_error(&reply.diagnostics);
                self.answered(reply.new_state, &reply.private, reply.new_identity);
            }
            _ => self.stateless(method, request, reply)?,
        }
        Ok(())
    }

    /// The answer is of the new type. The request is of the old one, whose schema the call keeps.
    fn moved(&mut self, provider: &ProviderSchema, request: Bytes, reply: Bytes) -> io::Result<()> {
        let reply = wire::move_resource_state::Response::decode(reply)?;
        self.answered(reply.target_state, &reply.target_private, reply.target_identity);
        let request = wire::move_resource_state::Request::decode(request)?;
        self.call.schema =
            provider.get(Kind::Resource, &request.source_type_name).map_err(io::Error::other)?;
        self.plain("provider", request.source_provider_address.as_str());
        self.plain("type", request.source_type_name.as_str());
        self.plain("version", request.source_schema_version);
        self.plain("private", text(&request.source_private));
        self.stored_state(request.source_state);
        self.stored_identity(request.source_identity, request.source_identity_schema_version);
        Ok(())
    }

    fn function(&mut self, provider: &ProviderSchema, request: Bytes) -> io::Result<()> {
        let arguments = wire::call_function::Request::decode(request)?.arguments;
        self.plain("encoding", Value::list(arguments.iter().map(|argument| text(&argument.msgpack))));
        if let Some(Ok(function)) = provider.functions.get(&self.call.subject) {
            let parameters = function.parameters.iter().chain(function.variadic.iter().cycle());
            let values = arguments.iter().zip(parameters).map(|(given, it)| decode(given, &it.ty));
            self.plain("arguments", Value::list(values));
        }
        Ok(())
    }

    fn stateless(&mut self, method: Method, request: Bytes, reply: Bytes) -> io::Result<()> {
        match method {
            Method::ValidateProvider => {
                self.object("config", wire::validate_provider_config::Request::decode(request)?.config);
            }
            Method::Configure => {
                let request = wire::configure_provider::Request::decode(request)?;
                self.object("config", request.config);
                self.plain("client", request.terraform_version.as_str());
                self.capabilities(request.client_capabilities);
            }
            Method::ReadData => {
                let request = wire::read_data_source::Request::decode(request)?;
                self.object("config", request.config);
                self.carried(&[], None, request.provider_meta);
                self.capabilities(request.client_capabilities);
                let reply = wire::read_data_source::Response::decode(reply)?;
                self.call.has_failed = has_error(&reply.diagnostics);
                self.answered(reply.state, &[], None);
            }
            Method::Renew => {
                let request = wire::renew_ephemeral_resource::Request::decode(request)?;
                self.carried(&request.private.unwrap_or_default(), None, None);
                let reply = wire::renew_ephemeral_resource::Response::decode(reply)?;
                self.answered(None, &reply.private.unwrap_or_default(), None);
            }
            Method::Close => {
                let request = wire::close_ephemeral_resource::Request::decode(request)?;
                self.carried(&request.private.unwrap_or_default(), None, None);
            }
            Method::ValidateList => {
                self.object("config", wire::validate_list_resource_config::Request::decode(request)?.config);
            }
            Method::List => {
                let request = wire::list_resource::Request::decode(request)?;
                self.object("config", request.config);
                self.plain("limit", request.limit);
            }
            // The others begin alike: a type, a configuration and the client's capabilities.
            _ => {
                let request = wire::validate_resource_config::Request::decode(request)?;
                self.object("config", request.config);
                self.capabilities(request.client_capabilities);
                if method == Method::Open {
                    let reply = wire::open_ephemeral_resource::Response::decode(reply)?;
                    self.answered(reply.result, &reply.private.unwrap_or_default(), None);
                }
            }
        }
        Ok(())
    }

    fn plain(&mut self, part: &'static str, value: impl Into<Value>) {
        self.call.sent.insert(part, value.into());
    }

    /// Decoding hides the order of a set and the form of a number, both of which a provider can see. So a
    /// value that this crate would encode otherwise is named in the part `encoding`.
    fn object(&mut self, part: &'static str, wire: Option<wire::DynamicValue>) {
        let ty = self.call.schema.block.ty();
        let object = wire.as_ref().map_or_else(|| "(left out)".into(), |wire| decode(wire, ty));
        let packed = wire.unwrap_or_default().msgpack;
        if object.is_known() && !packed.is_empty() && packed != msgpack::encode(&object, ty) {
            self.plain(
                "encoding",
                format!("{part} has other bytes than the bridge gives that value").as_str(),
            );
        }
        self.redactor.register_sensitive(&self.call.schema.block, &object);
        self.plain(part, object);
    }

    fn stored_state(&mut self, raw: Option<wire::RawState>) {
        let json = raw.unwrap_or_default().json;
        self.object("state", Some(wire::DynamicValue { json, msgpack: Bytes::new() }));
    }

    /// Its schema may be one that the provider no longer gives, so it stays JSON, with its keys in order.
    fn stored_identity(&mut self, raw: Option<wire::RawState>, version: i64) {
        let raw = raw.unwrap_or_default().json;
        let sorted = json::parse(&raw).map(|mut identity| {
            identity.sort_all_objects();
            identity.to_string().as_str().into()
        });
        self.plain("identity", sorted.unwrap_or_else(|_| text(&raw)));
        self.plain("identity_version", version);
    }

    fn carried(
        &mut self,
        private: &[u8],
        identity: Option<wire::ResourceIdentityData>,
        meta: Option<wire::DynamicValue>,
    ) {
        self.plain("private", text(private));
        self.plain("identity", self.identity(identity));
        // Bytes tell the ways of giving nothing apart.
        let meta = meta.map_or(Value::Null, |meta| match decode(&meta, self.meta.block.ty()) {
            given @ Value::Map(_) if !given.children().all(Value::is_null) => given,
            _ => text(&meta.msgpack),
        });
        self.plain("meta", meta);
    }

    fn capabilities(&mut self, announced: Option<wire::ClientCapabilities>) {
        let announced = announced.unwrap_or_default();
        self.plain("deferral_allowed", Value::Bool(announced.deferral_allowed));
        self.plain("write_only_allowed", Value::Bool(announced.write_only_attributes_allowed));
    }

    fn answered(
        &mut self,
        state: Option<wire::DynamicValue>,
        private: &[u8],
        identity: Option<wire::ResourceIdentityData>,
    ) {
        let state = decode(&state.unwrap_or_default(), self.call.schema.block.ty());
        self.redactor.register_sensitive(&self.call.schema.block, &state);
        self.call.answer.extend([state, text(private), self.identity(identity)]);
    }

    fn identity(&self, wire: Option<wire::ResourceIdentityData>) -> Value {
        decode(&wire.and_then(|wire| wire.identity_data).unwrap_or_default(), self.identity.block.ty())
    }
}

fn has_error(diagnostics: &[wire::Diagnostic]) -> bool {
    diagnostics.iter().any(|it| it.severity() == wire::diagnostic::Severity::Error)
}

/// What does not fit its type stands as the reason why, which no proper value equals.
fn decode(wire: &wire::DynamicValue, ty: &Type) -> Value {
    let decoded = match (wire.msgpack.is_empty(), wire.json.is_empty()) {
        (false, _) => msgpack::decode(&wire.msgpack, ty),
        (true, false) => json::parse(&wire.json).and_then(|parsed| json::decode(&parsed, ty)),
        (true, true) => Ok(Value::Null),
    };
    decoded.unwrap_or_else(|error| format!("(undecodable: {error})").as_str().into())
}

/// Bytes in full, as text that can be read.
fn text(bytes: &[u8]) -> Value {
    if bytes.is_empty() { Value::Null } else { bytes.escape_ascii().to_string().as_str().into() }
}
