//! Values, paths and diagnostics at the edge of the wire. Whatever crosses it has its secrets registered.

use std::sync::Arc;

use bytes::Bytes;

use super::protocol::wire;
use super::protocol::wire::attribute_path::step::Selector;
use crate::shim::diagnostics::{Diagnostic, Severity};
use crate::shim::provider::{Instance, Versioned};
use crate::shim::redact::Redactor;
use crate::shim::schema::Schema;
use crate::shim::value::{Path, PathError, Step, Type, Value, json, msgpack};

/// Null is encoded too: SDKv2 crashes on a field that is left out.
pub(super) fn encode(value: &Value, ty: &Type) -> wire::DynamicValue {
    wire::DynamicValue { msgpack: msgpack::encode(value, ty).into(), json: Bytes::new() }
}

/// A provider may answer in either form. No answer is null.
pub(super) fn decode(wire: Option<&wire::DynamicValue>, ty: &Type) -> Result<Value, PathError> {
    match wire {
        Some(wire) if !wire.msgpack.is_empty() => msgpack::decode(&wire.msgpack, ty),
        Some(wire) if !wire.json.is_empty() => json::decode(&json::parse(&wire.json)?, ty),
        _ => Ok(Value::Null),
    }
}

pub(super) fn undecodable(error: PathError) -> Diagnostic {
    Diagnostic::error(format!("the provider's answer does not fit its schema: {}", error.message))
        .detail("This is a bug in the provider; please report it there.")
        .at(error.path)
}

/// For the objects of one type.
pub(super) struct Codec<'a> {
    pub schema: Arc<Schema>,
    pub identity: Option<Arc<Schema>>,
    pub redactor: &'a Redactor,
}

type Identity = Option<wire::ResourceIdentityData>;
type Object = Option<wire::DynamicValue>;

impl Codec<'_> {
    #[expect(clippy::unnecessary_wraps, reason = "every field of a request is optional")]
    pub(super) fn encode(&self, object: &Value) -> Object {
        self.redactor.register_sensitive(&self.schema.block, object);
        Some(encode(object, self.schema.block.ty()))
    }

    /// A new object's proposed state is mostly its configuration, and so is an update's where nothing is computed.
    pub(super) fn encode_both(&self, state: &Value, config: &Value) -> (Object, Object) {
        let encoded = self.encode(state);
        (encoded.clone(), if state == config { encoded } else { self.encode(config) })
    }

    pub(super) fn decode(&self, wire: Option<&wire::DynamicValue>) -> Result<Value, Diagnostic> {
        let object = decode(wire, self.schema.block.ty()).map_err(undecodable)?;
        self.redactor.register_sensitive(&self.schema.block, &object);
        Ok(object)
    }

    /// An answer that repeats what was sent, as the plan of an unchanged object does, need not be read.
    pub(super) fn decode_reply(
        &self,
        reply: &Object,
        (sent, value): (&Object, &Value),
    ) -> Result<Value, Diagnostic> {
        if reply == sent { Ok(value.clone()) } else { self.decode(reply.as_ref()) }
    }

    pub(super) fn encode_identity(&self, identity: &Value) -> Identity {
        let schema = self.identity.as_ref().filter(|_| !identity.is_null())?;
        Some(wire::ResourceIdentityData { identity_data: Some(encode(identity, schema.block.ty())) })
    }

    pub(super) fn decode_identity(&self, wire: Identity) -> Result<Value, Diagnostic> {
        let (Some(wire), Some(schema)) = (wire, &self.identity) else { return Ok(Value::Null) };
        decode(wire.identity_data.as_ref(), schema.block.ty()).map_err(|error| {
            Diagnostic::error(format!("the provider's resource identity does not fit its schema: {error}"))
        })
    }

    pub(super) fn instance(
        &self,
        state: &Object,
        private: Bytes,
        id: Identity,
    ) -> Result<Instance, Diagnostic> {
        Ok(Instance { state: self.decode(state.as_ref())?, private, identity: self.decode_identity(id)? })
    }
}

pub(super) fn raw_state(stored: &Versioned) -> wire::RawState {
    let texts =
        stored.json.as_object().into_iter().flat_map(|members| members.values().filter_map(|it| it.as_str()));
    // Growing past a long string would copy it.
    let mut json = Vec::with_capacity(texts.map(|text| text.len() + text.len() / 8).sum::<usize>() + 1024);
    // Writing a value to a vector cannot fail.
    let _ = serde_json::to_writer(&mut json, &stored.json);
    wire::RawState { json: json.into() }
}

pub(super) fn path(wire: wire::AttributePath) -> Path {
    let step = |step: wire::attribute_path::Step| match step.selector? {
        Selector::AttributeName(key) | Selector::ElementKeyString(key) => Some(Step::from(key.as_str())),
        Selector::ElementKeyInt(index) => index.try_into().ok().map(Step::Index),
    };
    wire.steps.into_iter().map_while(step).collect()
}

impl From<wire::Diagnostic> for Diagnostic {
    fn from(wire: wire::Diagnostic) -> Self {
        let is_error = wire.severity() == wire::diagnostic::Severity::Error;
        let severity = if is_error { Severity::Error } else { Severity::Warning };
        let path = wire.attribute.map(path).unwrap_or_default();
        Self { severity, summary: wire.summary, detail: wire.detail, path }
    }
}
