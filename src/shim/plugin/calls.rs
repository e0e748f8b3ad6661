//! Each call of the protocol: its request from values, and its reply into them.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use bytes::Bytes;
use prost::Message;

use super::ProviderClient;
use super::protocol::wire::invoke_action::event::Type as ActionEvent;
use super::protocol::{Method, wellknown, wire, wire5};
use super::schemas::RawSchema;
use super::values::{Codec, decode, encode, path, raw_state, undecodable};
use crate::shim::TERRAFORM_VERSION;
use crate::shim::diagnostics::{Diagnostics, OrFail};
use crate::shim::provider::{
    Applied, FunctionError, ImportKey, Instance, Lease, Listed, Origin, Outcome, Planned, Provider, Stored,
    Versioned,
};
use crate::shim::schema::{Kind, ProviderSchema, Schema};
use crate::shim::value::{Type, Value, msgpack};

const CAPABILITIES: Option<wire::ClientCapabilities> =
    Some(wire::ClientCapabilities { deferral_allowed: false, write_only_attributes_allowed: true });

impl ProviderClient {
    fn codec(&self, kind: Kind, name: &str, diags: &mut Diagnostics) -> Outcome<Codec<'_>> {
        let schema = self.schema.get(kind, name).or_fail(diags)?;
        let identity = (kind == Kind::Resource).then(|| self.schema.identities.get(name)).flatten();
        Ok(Codec { schema, identity: identity.transpose().or_fail(diags)?, redactor: &self.launch.redactor })
    }

    fn config_codec(&self) -> Codec<'_> {
        Codec { schema: self.schema.config.clone(), identity: None, redactor: &self.launch.redactor }
    }

    fn meta(&self) -> Option<wire::DynamicValue> {
        self.schema.meta.as_ref().map(|meta| encode(&Value::Null, meta.block.ty()))
    }
}

fn conclude(
    diagnostics: Vec<wire::Diagnostic>,
    deferred: Option<wire::Deferred>,
    diags: &mut Diagnostics,
) -> Outcome<()> {
    diags.absorb(diagnostics)?;
    deferred.map_or(Ok(()), |_| {
        Err(diags.fail("the provider deferred the operation, although it was told that it may not"))
    })
}

fn lease(private: Option<Bytes>, renew_at: Option<Bytes>) -> Lease {
    let renew_at = renew_at.and_then(|time| wellknown::Timestamp::decode(time).ok()).and_then(|time| {
        SystemTime::UNIX_EPOCH
            .checked_add(Duration::new(time.seconds.try_into().ok()?, time.nanos.try_into().ok()?))
    });
    Lease { private, renew_at }
}

#[async_trait]
impl Provider for ProviderClient {
    fn label(&self) -> &str {
        &self.launch.label
    }

    fn schema(&self) -> &Arc<ProviderSchema> {
        &self.schema
    }

    async fn current_config_schema(&self, diags: &mut Diagnostics) -> Outcome<Arc<Schema>> {
        if !self.schema_is_cached {
            return Ok(self.schema.config.clone());
        }
        let raw = RawSchema::fetch(&*self.process(diags).await?).await.or_fail(diags)?;
        Ok(raw.decode().or_fail(diags)?.0.config)
    }

    async fn validate_config(&self, config: &Value, diags: &mut Diagnostics) -> Outcome<Option<Value>> {
        let request = wire::validate_provider_config::Request { config: self.config_codec().encode(config) };
        let (reply, _hold): (wire5::prepare_provider_config::Response, _) =
            self.ask(Method::ValidateProvider, "", request, diags).await?;
        diags.absorb(reply.diagnostics)?;
        // Terraform ignores the prepared configuration, so one that cannot be read is no fault.
        Ok(reply.prepared_config.and_then(|prepared| self.config_codec().decode(Some(&prepared)).ok()))
    }

    async fn configure(&self, config: &Value, diags: &mut Diagnostics) -> Outcome<()> {
        // A new run. A provider that was told to stop need not work again, so it gets a new process.
        if self.stopping.swap(false, Ordering::SeqCst) {
            let stopped = std::mem::take(&mut *self.session.lock().await);
            if let Some(process) = stopped.process {
                process.shut_down().await;
            }
        }
        let request = wire::configure_provider::Request {
            terraform_version: TERRAFORM_VERSION.to_owned(),
            config: self.config_codec().encode(config),
            client_capabilities: CAPABILITIES,
        };
        let (reply, _hold): (wire::configure_provider::Response, _) =
            self.ask(Method::Configure, "", request.clone(), diags).await?;
        diags.absorb(reply.diagnostics)?;
        self.session.lock().await.configure = Some(request);
        Ok(())
    }

    async fn stop(&self) {
        self.stopping.store(true, Ordering::SeqCst);
        let process = self.session.lock().await.process.clone();
        let Some(process) = process.filter(|process| process.is_alive() && process.is_busy()) else { return };
        match super::exchange::<wire::stop_provider::Response>(&process, Method::Stop, "", ()).await {
            Ok(reply) if reply.error.is_empty() => {}
            Ok(reply) => tracing::warn!("{} did not stop: {}", self.launch.label, reply.error),
            Err(error) => tracing::warn!("{}", error.summary),
        }
    }

    async fn shut_down(&self) {
        let mut session = self.session.lock().await;
        session.ended = true;
        if let Some(process) = session.process.take() {
            process.shut_down().await;
        }
    }

    async fn validate(&self, kind: Kind, name: &str, config: &Value, diags: &mut Diagnostics) -> Outcome<()> {
        let (method, client_capabilities) = match kind {
            Kind::Resource => (Method::ValidateResource, CAPABILITIES),
            Kind::DataSource => (Method::ValidateData, None),
            Kind::Ephemeral => (Method::ValidateEphemeral, None),
            Kind::Action => (Method::ValidateAction, None),
            // A listing validates itself, with its limit; a function has nothing to validate.
            Kind::List | Kind::Function => return Ok(()),
        };
        let config = self.codec(kind, name, diags)?.encode(config);
        let request = wire::validate_resource_config::Request {
            type_name: name.to_owned(),
            config,
            client_capabilities,
        };
        let (reply, _hold): (wire::validate_resource_config::Response, _) =
            self.ask(method, name, request, diags).await?;
        diags.absorb(reply.diagnostics)
    }

    async fn upgrade(&self, name: &str, state: &Versioned, diags: &mut Diagnostics) -> Outcome<Value> {
        let codec = self.codec(Kind::Resource, name, diags)?;
        let request = wire::upgrade_resource_state::Request {
            type_name: name.to_owned(),
            version: state.version,
            raw_state: Some(raw_state(state)),
        };
        let (reply, _hold): (wire::upgrade_resource_state::Response, _) =
            self.ask(Method::Upgrade, name, request, diags).await?;
        diags.absorb(reply.diagnostics)?;
        codec.decode(reply.upgraded_state.as_ref()).or_fail(diags)
    }

    async fn upgrade_identity(
        &self,
        name: &str,
        identity: &Versioned,
        diags: &mut Diagnostics,
    ) -> Outcome<Value> {
        let codec = self.codec(Kind::Resource, name, diags)?;
        let request = wire::upgrade_resource_identity::Request {
            type_name: name.to_owned(),
            version: identity.version,
            raw_identity: Some(raw_state(identity)),
        };
        let (reply, _hold): (wire::upgrade_resource_identity::Response, _) =
            self.ask(Method::UpgradeIdentity, name, request, diags).await?;
        diags.absorb(reply.diagnostics)?;
        codec.decode_identity(reply.upgraded_identity).or_fail(diags)
    }

    async fn move_state(
        &self,
        name: &str,
        from: &Origin,
        stored: &Stored,
        diags: &mut Diagnostics,
    ) -> Outcome<Instance> {
        let codec = self.codec(Kind::Resource, name, diags)?;
        let request = wire::move_resource_state::Request {
            source_provider_address: from.provider.clone(),
            source_type_name: from.type_name.clone(),
            source_schema_version: stored.state.version,
            source_state: Some(raw_state(&stored.state)),
            target_type_name: name.to_owned(),
            source_private: stored.private.clone(),
            source_identity: stored.identity.as_ref().map(raw_state),
            source_identity_schema_version: stored.identity.as_ref().map_or(0, |identity| identity.version),
        };
        let (reply, _hold): (wire::move_resource_state::Response, _) =
            self.ask(Method::Move, name, request, diags).await?;
        diags.absorb(reply.diagnostics)?;
        codec.instance(&reply.target_state, reply.target_private, reply.target_identity).or_fail(diags)
    }

    async fn read(&self, name: &str, current: &Instance, diags: &mut Diagnostics) -> Outcome<Instance> {
        let codec = self.codec(Kind::Resource, name, diags)?;
        let request = wire::read_resource::Request {
            type_name: name.to_owned(),
            current_state: codec.encode(&current.state),
            private: current.private.clone(),
            provider_meta: self.meta(),
            client_capabilities: CAPABILITIES,
            current_identity: codec.encode_identity(&current.identity),
        };
        let (reply, _hold): (wire::read_resource::Response, _) =
            self.ask(Method::Read, name, request, diags).await?;
        let read = codec.instance(&reply.new_state, reply.private, reply.new_identity).or_fail(diags);
        conclude(reply.diagnostics, reply.deferred, diags).and(read)
    }

    async fn import(&self, name: &str, key: &ImportKey, diags: &mut Diagnostics) -> Outcome<Vec<Instance>> {
        let codec = self.codec(Kind::Resource, name, diags)?;
        let (id, identity) = match key {
            ImportKey::Id(id) => (id.clone(), None),
            ImportKey::Identity(identity) => (String::new(), codec.encode_identity(identity)),
        };
        let request = wire::import_resource_state::Request {
            type_name: name.to_owned(),
            id,
            client_capabilities: CAPABILITIES,
            identity,
        };
        let (reply, _hold): (wire::import_resource_state::Response, _) =
            self.ask(Method::Import, name, request, diags).await?;
        conclude(reply.diagnostics, reply.deferred, diags)?;
        let stubs = reply.imported_resources.into_iter().filter(|stub| stub.type_name == name);
        stubs.map(|stub| codec.instance(&stub.state, stub.private, stub.identity).or_fail(diags)).collect()
    }

    async fn plan(
        &self,
        name: &str,
        prior: &Instance,
        proposed: &Value,
        config: &Value,
        diags: &mut Diagnostics,
    ) -> Outcome<Planned> {
        let codec = self.codec(Kind::Resource, name, diags)?;
        let (proposed_new_state, config) = codec.encode_both(proposed, config);
        let request = wire::plan_resource_change::Request {
            type_name: name.to_owned(),
            prior_state: codec.encode(&prior.state),
            proposed_new_state: proposed_new_state.clone(),
            config,
            prior_private: prior.private.clone(),
            provider_meta: self.meta(),
            client_capabilities: CAPABILITIES,
            prior_identity: codec.encode_identity(&prior.identity),
        };
        let (reply, _hold): (wire::plan_resource_change::Response, _) =
            self.ask(Method::Plan, name, request, diags).await?;
        let instance =
            codec.decode_reply(&reply.planned_state, (&proposed_new_state, proposed)).and_then(|state| {
                Ok(Instance {
                    state,
                    private: reply.planned_private,
                    identity: codec.decode_identity(reply.planned_identity)?,
                })
            });
        let instance = instance.or_fail(diags);
        conclude(reply.diagnostics, reply.deferred, diags)?;
        let requires_replace = reply.requires_replace.into_iter().map(path).collect();
        Ok(Planned { instance: instance?, requires_replace, legacy: reply.legacy_type_system })
    }

    async fn apply(
        &self,
        name: &str,
        prior: &Value,
        planned: &Instance,
        config: &Value,
        diags: &mut Diagnostics,
    ) -> Outcome<Applied> {
        let codec = self.codec(Kind::Resource, name, diags)?;
        let (planned_state, config) = codec.encode_both(&planned.state, config);
        let request = wire::apply_resource_change::Request {
            type_name: name.to_owned(),
            prior_state: codec.encode(prior),
            planned_state: planned_state.clone(),
            config,
            planned_private: planned.private.clone(),
            provider_meta: self.meta(),
            planned_identity: codec.encode_identity(&planned.identity),
        };
        let (reply, _hold): (wire::apply_resource_change::Response, _) =
            self.ask(Method::Apply, name, request, diags).await?;

        // The change is made, so from here on a fault costs a part of the answer and never all of it.
        let mut failure = diags.absorb(reply.diagnostics).err();
        let state = codec.decode_reply(&reply.new_state, (&planned_state, &planned.state));
        let state = state.unwrap_or_else(|error| {
            failure = Some(diags.fail(error));
            let block = &codec.schema.block;
            let salvaged = reply.new_state.and_then(|state| msgpack::salvage(&state.msgpack, block.ty()));
            salvaged.inspect(|state| codec.redactor.register_sensitive(block, state)).unwrap_or_default()
        });
        let identity = codec.decode_identity(reply.new_identity).unwrap_or_else(|error| {
            failure = Some(diags.fail(error));
            Value::Null
        });
        let instance = Instance { state, private: reply.private, identity };
        Ok(Applied { instance, legacy: reply.legacy_type_system, failure })
    }

    async fn read_data(&self, name: &str, config: &Value, diags: &mut Diagnostics) -> Outcome<Value> {
        let codec = self.codec(Kind::DataSource, name, diags)?;
        let request = wire::read_data_source::Request {
            type_name: name.to_owned(),
            config: codec.encode(config),
            provider_meta: self.meta(),
            client_capabilities: CAPABILITIES,
        };
        let (reply, _hold): (wire::read_data_source::Response, _) =
            self.ask(Method::ReadData, name, request, diags).await?;
        let state = codec.decode(reply.state.as_ref());
        conclude(reply.diagnostics, reply.deferred, diags)?;
        state.or_fail(diags)
    }

    async fn call(
        &self,
        name: &str,
        arguments: &[Value],
        diags: &mut Diagnostics,
    ) -> Outcome<Result<Value, FunctionError>> {
        let function = self.schema.functions.get(name).ok_or(format!("the provider has no function {name}"));
        let function = function.or_fail(diags)?.or_fail(diags)?;
        let parameters = function.parameters.iter().chain(function.variadic.iter().cycle());
        let arguments = arguments.iter().zip(parameters).map(|(value, it)| encode(value, &it.ty)).collect();
        let request = wire::call_function::Request { name: name.to_owned(), arguments };
        let (reply, _hold): (wire::call_function::Response, _) =
            self.ask(Method::CallFunction, name, request, diags).await?;
        if let Some(error) = reply.error {
            let argument = error.function_argument.and_then(|position| position.try_into().ok());
            return Ok(Err(FunctionError { text: error.text, argument }));
        }
        decode(reply.result.as_ref(), &function.returns).map(Ok).map_err(undecodable).or_fail(diags)
    }

    async fn open(&self, name: &str, config: &Value, diags: &mut Diagnostics) -> Outcome<(Value, Lease)> {
        let codec = self.codec(Kind::Ephemeral, name, diags)?;
        let request = wire::open_ephemeral_resource::Request {
            type_name: name.to_owned(),
            config: codec.encode(config),
            client_capabilities: Some(wire::ClientCapabilities::default()),
        };
        let (reply, _hold): (wire::open_ephemeral_resource::Response, _) =
            self.ask(Method::Open, name, request, diags).await?;
        let result = codec.decode(reply.result.as_ref());
        for (key, value) in result.iter().flat_map(Value::fields) {
            if let Some(text) = value.as_str().filter(|_| config.get(key).is_null()) {
                codec.redactor.register_secret(text);
            }
        }
        conclude(reply.diagnostics, reply.deferred, diags)?;
        Ok((result.or_fail(diags)?, lease(reply.private, reply.renew_at)))
    }

    async fn renew(&self, name: &str, current: &Lease, diags: &mut Diagnostics) -> Outcome<Lease> {
        let request = wire::renew_ephemeral_resource::Request {
            type_name: name.to_owned(),
            private: current.private.clone(),
        };
        let (reply, _hold): (wire::renew_ephemeral_resource::Response, _) =
            self.ask(Method::Renew, name, request, diags).await?;
        diags.absorb(reply.diagnostics)?;
        Ok(lease(reply.private, reply.renew_at))
    }

    async fn close(&self, name: &str, lease: &Lease, diags: &mut Diagnostics) -> Outcome<()> {
        let request = wire::close_ephemeral_resource::Request {
            type_name: name.to_owned(),
            private: lease.private.clone(),
        };
        let (reply, _hold): (wire::close_ephemeral_resource::Response, _) =
            self.ask(Method::Close, name, request, diags).await?;
        diags.absorb(reply.diagnostics)
    }

    async fn list(
        &self,
        name: &str,
        config: &Value,
        limit: i64,
        diags: &mut Diagnostics,
    ) -> Outcome<Vec<Listed>> {
        let codec = self.codec(Kind::Resource, name, diags)?;
        let (type_name, config) = (name.to_owned(), self.codec(Kind::List, name, diags)?.encode(config));
        let validation = wire::validate_list_resource_config::Request {
            type_name: type_name.clone(),
            config: config.clone(),
            include_resource_object: Some(encode(&Value::Bool(false), &Type::Bool)),
            limit: Some(encode(&limit.into(), &Type::Number)),
        };
        let (reply, _hold): (wire::validate_resource_config::Response, _) =
            self.ask(Method::ValidateList, name, validation, diags).await?;
        diags.absorb(reply.diagnostics)?;

        let (request, mut events) = (wire::list_resource::Request { type_name, config, limit }, Vec::new());
        let most = usize::try_from(limit).unwrap_or(usize::MAX);
        let mut found = 0;
        let collect = |event: wire::list_resource::Event| {
            found += usize::from(event.identity.is_some());
            events.push(event);
            found < most
        };
        let process = self.process(diags).await?;
        let _hold = process.hold_logs();
        process.stream(Method::List, name, &request, collect).await.or_fail(diags)?;
        let mut listed = Vec::new();
        for event in events {
            diags.absorb(event.diagnostic)?;
            let identity = codec.decode_identity(event.identity).or_fail(diags)?;
            listed.extend(
                (!identity.is_null()).then_some(Listed { identity, display_name: event.display_name }),
            );
        }
        Ok(listed)
    }

    async fn plan_action(&self, name: &str, config: &Value, diags: &mut Diagnostics) -> Outcome<()> {
        let config = self.codec(Kind::Action, name, diags)?.encode(config);
        let request = wire::plan_action::Request {
            action_type: name.to_owned(),
            config,
            client_capabilities: CAPABILITIES,
        };
        let (reply, _hold): (wire::plan_action::Response, _) =
            self.ask(Method::PlanAction, name, request, diags).await?;
        conclude(reply.diagnostics, reply.deferred, diags)
    }

    async fn invoke_action(
        &self,
        name: &str,
        config: &Value,
        progress: &(dyn Fn(String) + Send + Sync),
        diags: &mut Diagnostics,
    ) -> Outcome<()> {
        let config = self.codec(Kind::Action, name, diags)?.encode(config);
        let request = wire::invoke_action::Request {
            action_type: name.to_owned(),
            config,
            client_capabilities: CAPABILITIES,
        };
        let process = self.process(diags).await?;
        let _hold = process.hold_logs();
        self.refuse_if_stopping(diags)?;
        let mut completed = None;
        let follow = |event: wire::invoke_action::Event| {
            match event.r#type {
                Some(ActionEvent::Progress(step)) => progress(step.message),
                Some(ActionEvent::Completed(end)) => completed = Some(end.diagnostics),
                None => {}
            }
            true
        };
        process.stream(Method::InvokeAction, name, &request, follow).await.or_fail(diags)?;
        let diagnostics =
            completed.ok_or("the action ended without saying whether it completed").or_fail(diags)?;
        diags.absorb(diagnostics)
    }
}
