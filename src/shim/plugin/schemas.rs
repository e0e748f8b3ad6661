//! From a provider's schema reply to [`ProviderSchema`]. Only an index is decoded at once.

use std::io::{self, Read, Write};
use std::sync::Arc;

use bytes::Bytes;
use flate2::Compression;
use flate2::bufread::DeflateDecoder;
use flate2::write::DeflateEncoder;
use prost::Message;
use tonic::Code;

use super::Process;
use super::protocol::wire::schema::nested_block::NestingMode;
use super::protocol::{Method, Protocol, wire, wire5};
use crate::shim::diagnostics::Diagnostic;
use crate::shim::schema::{
    Block, Capabilities, Catalog, Field, Function, Nested, Nesting, Parameter, Presence, ProviderSchema,
    Schema, SchemaError,
};
use crate::shim::value::{MAX_DEPTH, PathError, Text, Type};

/// The two replies, undecoded, which is what the cache keeps.
pub(super) struct RawSchema {
    pub protocol: Protocol,
    pub schemas: Bytes,
    pub identities: Bytes,
    /// Whether each resource's and data source's schema is compressed. Most are never used, and wait in memory.
    pub deflated: bool,
}

impl From<prost::DecodeError> for SchemaError {
    fn from(error: prost::DecodeError) -> Self {
        Self(error.to_string())
    }
}

impl From<PathError> for SchemaError {
    fn from(error: PathError) -> Self {
        Self(error.to_string())
    }
}

impl RawSchema {
    pub(super) async fn fetch(process: &Process) -> Result<Self, Diagnostic> {
        let schemas = process.call(Method::GetSchema, "", Bytes::new()).await?;
        let identities = match process.try_call(Method::GetIdentitySchemas, "", Bytes::new().into()).await {
            Ok(reply) => reply,
            Err(status) if status.code() == Code::Unimplemented => Bytes::new(),
            Err(status) => return Err(process.explain(Method::GetIdentitySchemas, "", &status).await),
        };
        Ok(Self { protocol: process.protocol(), schemas, identities, deflated: false })
    }

    pub(super) fn deflate(&self) -> io::Result<Self> {
        let mut reply = wire::get_provider_schema::Response::decode(self.schemas.clone())?;
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::new(2));
        for schema in reply.resource_schemas.values_mut().chain(reply.data_source_schemas.values_mut()) {
            encoder.write_all(schema)?;
            *schema = encoder.reset(Vec::new())?.into();
        }
        let (schemas, identities) = (reply.encode_to_vec().into(), self.identities.clone());
        Ok(Self { protocol: self.protocol, schemas, identities, deflated: true })
    }

    pub(super) fn decode(&self) -> Result<(ProviderSchema, Vec<Diagnostic>), SchemaError> {
        let reply = wire::get_provider_schema::Response::decode(self.schemas.clone())?;
        let identities = wire::get_resource_identity_schemas::Response::decode(self.identities.clone())?;
        let (protocol, deflated) = (self.protocol, self.deflated);
        let decode = move |bytes| schema(protocol, bytes);
        let unpack = move |bytes: Bytes| decode(if deflated { inflate(&bytes)? } else { bytes });
        let capabilities = reply.server_capabilities.unwrap_or_default();
        let schema = ProviderSchema {
            config: Arc::new(decode(reply.provider)?),
            meta: reply.provider_meta.map(decode).transpose()?.map(Arc::new),
            capabilities: Capabilities {
                plan_destroy: capabilities.plan_destroy,
                schema_optional: capabilities.get_provider_schema_optional,
                move_state: capabilities.move_resource_state,
            },
            resources: Catalog::new(reply.resource_schemas, unpack),
            identities: Catalog::new(identities.identity_schemas, identity),
            data_sources: Catalog::new(reply.data_source_schemas, unpack),
            ephemerals: Catalog::new(reply.ephemeral_resource_schemas, decode),
            lists: Catalog::new(reply.list_resource_schemas, decode),
            actions: Catalog::new(reply.action_schemas, move |bytes| {
                decode(wire::ActionSchema::decode(bytes)?.schema)
            }),
            functions: Catalog::new(reply.functions, function),
        };
        Ok((schema, reply.diagnostics.into_iter().chain(identities.diagnostics).map(Into::into).collect()))
    }
}

fn inflate(deflated: &[u8]) -> Result<Bytes, SchemaError> {
    let mut plain = Vec::new();
    DeflateDecoder::new(deflated).read_to_end(&mut plain).map_err(|error| SchemaError(error.to_string()))?;
    Ok(plain.into())
}

fn schema(protocol: Protocol, bytes: Bytes) -> Result<Schema, SchemaError> {
    let schema = wire::Schema::decode(bytes)?;
    // A list of blocks spends two levels of a value.
    Ok(Schema { version: schema.version, block: block(protocol, schema.block, MAX_DEPTH / 2)? })
}

fn block(protocol: Protocol, bytes: Bytes, depth_left: usize) -> Result<Block, SchemaError> {
    let below = depth_left.checked_sub(1).ok_or_else(PathError::too_deep)?;
    let wire = wire::schema::Block::decode(bytes)?;
    let attributes = wire.attributes.into_iter().map(|bytes| attribute(protocol, bytes, below));
    let blocks = wire.block_types.into_iter().map(|child| {
        let count = |items: i64| usize::try_from(items).unwrap_or(0);
        let (nesting, min_items, max_items) =
            (nesting(child.nesting(), &child.type_name)?, count(child.min_items), count(child.max_items));
        let mut inside = block(protocol, child.block, below)?;
        let (description, deprecation) = (std::mem::take(&mut inside.description), inside.deprecation.take());
        let presence = if min_items > 0 { Presence::Required } else { Presence::Optional };
        let nested = Nested { block: inside, nesting, is_block: true, min_items, max_items };
        Ok((
            child.type_name.as_str().into(),
            Field { description, deprecation, ..Field::nested(nested, presence) },
        ))
    });
    let mut block = Block::new(attributes.chain(blocks).collect::<Result<Vec<_>, SchemaError>>()?);
    block.description = wire.description;
    block.deprecation = wire.deprecated.then_some(wire.deprecation_message);
    Ok(block)
}

fn attribute(protocol: Protocol, bytes: Bytes, depth_left: usize) -> Result<(Text, Field), SchemaError> {
    let wire = match protocol {
        Protocol::V6 => wire::schema::Attribute::decode(bytes)?,
        Protocol::V5 => wire5::schema::Attribute::decode(bytes)?.into(),
    };
    let presence = match (wire.required, wire.optional, wire.computed) {
        (true, false, false) => Presence::Required,
        (false, true, false) => Presence::Optional,
        (false, true, true) => Presence::OptionalComputed,
        (false, false, true) => Presence::Computed,
        _ => {
            return Err(SchemaError(format!("{} must be one of required, optional and computed", wire.name)));
        }
    };
    let field = match wire.nested_type {
        Some(object) => {
            let below = depth_left.checked_sub(1).ok_or_else(PathError::too_deep)?;
            let nesting = nesting(object.nesting(), &wire.name)?;
            let members = object.attributes.into_iter().map(|bytes| attribute(protocol, bytes, below));
            let block = Block::new(members.collect::<Result<Vec<_>, _>>()?);
            Field::nested(Nested { block, nesting, is_block: false, min_items: 0, max_items: 0 }, presence)
        }
        None => Field::attribute(Type::parse(&wire.r#type)?, presence),
    };
    let (sensitive, write_only, description) = (wire.sensitive, wire.write_only, wire.description);
    let deprecation = wire.deprecated.then_some(wire.deprecation_message);
    Ok((wire.name.as_str().into(), Field { sensitive, write_only, description, deprecation, ..field }))
}

impl From<wire5::schema::Attribute> for wire::schema::Attribute {
    fn from(old: wire5::schema::Attribute) -> Self {
        Self {
            name: old.name,
            r#type: old.r#type,
            description: old.description,
            required: old.required,
            optional: old.optional,
            computed: old.computed,
            sensitive: old.sensitive,
            deprecated: old.deprecated,
            nested_type: None,
            write_only: old.write_only,
            deprecation_message: old.deprecation_message,
        }
    }
}

fn nesting(mode: NestingMode, name: &str) -> Result<Nesting, SchemaError> {
    match mode {
        NestingMode::Single => Ok(Nesting::Single),
        NestingMode::Group => Ok(Nesting::Group),
        NestingMode::List => Ok(Nesting::List),
        NestingMode::Set => Ok(Nesting::Set),
        NestingMode::Map => Ok(Nesting::Map),
        NestingMode::Invalid => Err(SchemaError(format!("{name} has no nesting mode"))),
    }
}

fn identity(bytes: Bytes) -> Result<Schema, SchemaError> {
    let wire = wire::ResourceIdentitySchema::decode(bytes)?;
    let fields = wire.identity_attributes.into_iter().map(|member| {
        let presence = if member.required_for_import { Presence::Required } else { Presence::Optional };
        let field = Field::attribute(Type::parse(&member.r#type)?, presence);
        Ok((member.name.as_str().into(), Field { description: member.description, ..field }))
    });
    Ok(Schema { version: wire.version, block: Block::new(fields.collect::<Result<Vec<_>, SchemaError>>()?) })
}

fn function(bytes: Bytes) -> Result<Function, SchemaError> {
    let wire = wire::Function::decode(bytes)?;
    let parameter = |wire: wire::function::Parameter| {
        let ty = Type::parse(&wire.r#type)?;
        Ok::<_, SchemaError>(Parameter {
            name: wire.name,
            ty,
            nullable: wire.allow_null_value,
            description: wire.description,
        })
    };
    Ok(Function {
        parameters: wire.parameters.into_iter().map(parameter).collect::<Result<_, _>>()?,
        variadic: wire.variadic_parameter.map(parameter).transpose()?,
        returns: Type::parse(&wire.r#return.unwrap_or_default().r#type)?,
        summary: wire.summary,
        description: wire.description,
        deprecation: Some(wire.deprecation_message).filter(|message| !message.is_empty()),
    })
}
