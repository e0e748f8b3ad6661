//! The `ResourceProvider` service: each call is unpacked, handed to the bridge, and its outcome packed.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use prost::Message;
use tonic::{Request, Response, Status};

use super::messages::{
    check_failures, decode, diff_response, encode, encode_outputs, existing, failure, list_responses,
    naming_policy, panicked, partial_failure, timeout,
};
use super::package::{PackageSlot, PluginIdentity, write};
use super::{Engine, rpc};
use crate::shim::plugin::protocol::wellknown::Empty;
use crate::shim::schema::Kind;
use crate::shim::threads::{move_if_large, spawn_movable};
use crate::tfbridge::pulumi::property::urn;
use crate::tfbridge::resource::inputs::auto_name::NameRequest;
use crate::tfbridge::runtime::bridge::{ApplyRequest, Bridge, Call, DiffRequest, Existing, Notice};
use crate::tfbridge::schema::write_mapping;

type Reply<T> = Result<Response<T>, Status>;

#[derive(Clone)]
pub struct Service {
    slot: Arc<PackageSlot>,
    engine: Arc<Engine>,
}

/// What a call is about.
enum Subject {
    Provider {
        urn: String,
    },
    /// `size` is that of the request.
    Resource {
        urn: String,
        size: usize,
    },
    Token(String),
}

fn sized<T: Message>(request: Request<T>) -> (usize, T) {
    (request.get_ref().encoded_len(), request.into_inner())
}

impl Service {
    pub fn new(plugin: PluginIdentity, engine: Arc<Engine>) -> Self {
        Self { slot: Arc::new(PackageSlot::new(plugin, engine.clone())), engine }
    }

    pub async fn shut_down(&self) {
        if let Some(bridge) = self.slot.loaded() {
            bridge.shut_down().await;
        }
    }

    /// Runs an operation, then shows its warnings. It runs as a task of its own, because tonic drops a
    /// handler whose caller goes away, and an apply must not be dropped.
    async fn run<T, Operation>(
        &self,
        subject: Subject,
        operation: impl FnOnce(Arc<Bridge>, Call) -> Operation,
    ) -> Reply<T>
    where
        T: Send + 'static,
        Operation: Future<Output = (Call, Result<T, Status>)> + Send + 'static,
    {
        let bridge = self.slot.bridge().await?;
        let size = if let Subject::Resource { size, .. } = subject { size } else { 0 };
        let call = match subject {
            Subject::Provider { urn } => Ok(bridge.settings_call(&urn)),
            Subject::Resource { urn, .. } => bridge.call(&urn, urn::token(&urn)),
            Subject::Token(token) => bridge.call("", &token),
        };
        let call = call.map_err(Status::not_found)?;
        if bridge.refreshes_before_plan(&call.entity) {
            self.engine.warn_unless_it_refreshes_first();
        }
        let operation = operation(bridge, call);
        let running = spawn_movable(async move {
            move_if_large(size).await;
            operation.await
        });
        let (call, result) = running.await.map_err(panicked)?;
        for warning in call.diags.iter().filter(|diagnostic| !diagnostic.is_error()) {
            let about = if call.urn.is_empty() { format!("{}: ", call.entity.token) } else { String::new() };
            self.engine.notify(&call.urn, Notice::Warning(about + &call.describe(warning)));
        }
        self.engine.flush().await;
        result.map(Response::new)
    }

    /// A create or an update, which ends in an error, a resource, or both.
    async fn apply(
        &self,
        subject: Subject,
        old: Option<Existing>,
        mut request: ApplyRequest,
    ) -> Reply<rpc::CreateResponse> {
        self.run(subject, async move |bridge, mut call| {
            let applied = bridge.operations(&call.entity).apply(&mut call, old.as_ref(), &mut request).await;
            let refresh_before_update = bridge.refreshes_before_plan(&call.entity);
            let result = applied.map_err(|_| failure(&call)).and_then(|applied| {
                let id = old.map_or(applied.id, |old| old.id);
                if applied.failure.is_some() {
                    return Err(partial_failure(&call, id, &applied.outputs, refresh_before_update));
                }
                let properties = Some(encode_outputs(&call, applied.outputs));
                Ok(rpc::CreateResponse { id, properties, refresh_before_update })
            });
            (call, result)
        })
        .await
    }
}

#[tonic::async_trait]
impl rpc::resource_provider_server::ResourceProvider for Service {
    async fn handshake(
        &self,
        request: Request<rpc::ProviderHandshakeRequest>,
    ) -> Reply<rpc::ProviderHandshakeResponse> {
        let request = request.into_inner();
        self.engine.attach(&request.engine_address);
        self.engine.can_refresh_first.store(request.supports_refresh_before_update, Ordering::Relaxed);
        Ok(Response::new(rpc::ProviderHandshakeResponse {
            accept_secrets: true,
            supports_autonaming_configuration: true,
        }))
    }

    async fn attach(&self, request: Request<rpc::PluginAttach>) -> Reply<Empty> {
        self.engine.attach(&request.into_inner().address);
        Ok(Response::new(Empty {}))
    }

    async fn get_plugin_info(&self, _: Request<Empty>) -> Reply<rpc::PluginInfo> {
        Ok(Response::new(rpc::PluginInfo { version: self.slot.version() }))
    }

    async fn parameterize(
        &self,
        request: Request<rpc::ParameterizeRequest>,
    ) -> Reply<rpc::ParameterizeResponse> {
        let named = self.slot.parameterize(request.into_inner().parameters).await;
        self.engine.flush().await;
        named.map(|(name, version)| Response::new(rpc::ParameterizeResponse { name, version }))
    }

    async fn get_schema(&self, _: Request<rpc::GetSchemaRequest>) -> Reply<rpc::GetSchemaResponse> {
        Ok(Response::new(rpc::GetSchemaResponse { schema: self.slot.schema().await?.into() }))
    }

    async fn get_mappings(
        &self,
        request: Request<rpc::GetMappingsRequest>,
    ) -> Reply<rpc::GetMappingsResponse> {
        let mapped = self.slot.mapped_provider(&request.into_inner().key).await;
        let providers = mapped.map(|bridge| bridge.loaded.package.prefix.clone()).into_iter().collect();
        Ok(Response::new(rpc::GetMappingsResponse { providers }))
    }

    async fn get_mapping(&self, request: Request<rpc::GetMappingRequest>) -> Reply<rpc::GetMappingResponse> {
        let request = request.into_inner();
        let is_wanted = |bridge: &Arc<Bridge>| {
            request.provider.is_empty() || request.provider == bridge.loaded.package.prefix
        };
        let Some(bridge) = self.slot.mapped_provider(&request.key).await.filter(is_wanted) else {
            return Ok(Response::new(rpc::GetMappingResponse::default()));
        };
        let provider = bridge.loaded.package.prefix.clone();
        let data = write(move |out| write_mapping(&bridge.loaded.package, out)).await?;
        Ok(Response::new(rpc::GetMappingResponse { provider, data: data.into() }))
    }

    async fn check_config(&self, request: Request<rpc::CheckRequest>) -> Reply<rpc::CheckResponse> {
        let request = request.into_inner();
        let given = decode(request.news).await?;
        self.run(Subject::Provider { urn: request.urn }, async move |bridge, mut call| {
            let inputs = bridge.check_config(&mut call, &given).await.ok().map(|inputs| encode(&inputs));
            // Settings are not named to the engine, which would print values that the stack holds as secrets.
            let failures = check_failures(&call, &[].into());
            (call, Ok(rpc::CheckResponse { inputs, failures }))
        })
        .await
    }

    async fn diff_config(&self, request: Request<rpc::DiffRequest>) -> Reply<rpc::DiffResponse> {
        let request = request.into_inner();
        let bridge = self.slot.bridge().await?;
        let (olds, news) =
            (decode(request.old_inputs.unwrap_or(request.olds)).await?, decode(request.news).await?);
        let (call, run) = (bridge.settings_call(&request.urn), self.engine.run());
        let result = bridge.diff_config(&call, &olds, &news, run.as_deref());
        Ok(Response::new(diff_response(&result)))
    }

    async fn configure(&self, request: Request<rpc::ConfigureRequest>) -> Reply<rpc::ConfigureResponse> {
        let request = request.into_inner();
        let (given, run) = (decode(request.args).await?, self.engine.run());
        self.run(Subject::Provider { urn: request.urn.unwrap_or_default() }, async move |bridge, mut call| {
            let features = rpc::ConfigureResponse {
                accept_secrets: true,
                supports_preview: true,
                supports_autonaming_configuration: true,
            };
            let result = bridge.configure(&mut call, &given, run.as_deref()).await;
            let result = result.map(|()| features).map_err(|_| failure(&call));
            (call, result)
        })
        .await
    }

    async fn check(&self, request: Request<rpc::CheckRequest>) -> Reply<rpc::CheckResponse> {
        let (size, request) = sized(request);
        let exists = !request.olds.is_empty() || !request.old_outputs.is_empty();
        let (mut inputs, olds, policy) =
            (decode(request.news).await?, decode(request.olds).await?, naming_policy(request.autonaming));
        self.run(Subject::Resource { urn: request.urn.clone(), size }, async move |bridge, mut call| {
            let naming = NameRequest {
                resource: urn::name(&request.urn),
                seed: &request.random_seed,
                policy: &policy,
                old_inputs: &olds,
                exists,
            };
            let checked = bridge.check(&mut call, &mut inputs, &naming, request.old_outputs).await;
            let response = rpc::CheckResponse {
                inputs: checked.ok().map(|()| encode(&inputs)),
                failures: check_failures(&call, &inputs),
            };
            (call, Ok(response))
        })
        .await
    }

    async fn diff(&self, request: Request<rpc::DiffRequest>) -> Reply<rpc::DiffResponse> {
        let (size, request) = sized(request);
        let (old, inputs) =
            (existing(request.id, request.olds, request.old_inputs).await?, decode(request.news).await?);
        self.run(Subject::Resource { urn: request.urn, size }, async move |bridge, mut call| {
            let request = DiffRequest { old: &old, inputs, ignore: &request.ignore_changes };
            let result = bridge.operations(&call.entity).diff(&mut call, request).await;
            let response = result.map(|result| diff_response(&result)).map_err(|_| failure(&call));
            (call, response)
        })
        .await
    }

    async fn create(&self, request: Request<rpc::CreateRequest>) -> Reply<rpc::CreateResponse> {
        let (size, rpc::CreateRequest { urn, properties, preview, timeout: seconds, .. }) = sized(request);
        let (inputs, timeout) = (decode(properties).await?, timeout(seconds));
        self.apply(
            Subject::Resource { urn, size },
            None,
            ApplyRequest { inputs, preview, timeout, ignore: Vec::new() },
        )
        .await
    }

    async fn update(&self, request: Request<rpc::UpdateRequest>) -> Reply<rpc::UpdateResponse> {
        let (size, request) = sized(request);
        let old = existing(request.id, request.olds, request.old_inputs).await?;
        let (inputs, timeout) = (decode(request.news).await?, timeout(request.timeout));
        let change =
            ApplyRequest { inputs, preview: request.preview, timeout, ignore: request.ignore_changes };
        let rpc::CreateResponse { properties, refresh_before_update, .. } =
            self.apply(Subject::Resource { urn: request.urn, size }, Some(old), change).await?.into_inner();
        Ok(Response::new(rpc::UpdateResponse { properties, refresh_before_update }))
    }

    async fn read(&self, request: Request<rpc::ReadRequest>) -> Reply<rpc::ReadResponse> {
        let (size, request) = sized(request);
        let old = existing(request.id, request.properties, request.inputs).await?;
        self.run(Subject::Resource { urn: request.urn, size }, async move |bridge, mut call| {
            let refresh_before_update = bridge.refreshes_before_plan(&call.entity);
            let found =
                bridge.operations(&call.entity).read(&mut call, old).await.map_err(|_| failure(&call));
            // An empty ID means gone to a refresh, and no properties mean not found to an import.
            let response = found.map(|found| {
                found.map_or_else(rpc::ReadResponse::default, |found| rpc::ReadResponse {
                    id: found.id,
                    properties: Some(encode_outputs(&call, found.outputs)),
                    inputs: Some(encode(&found.inputs)),
                    refresh_before_update,
                })
            });
            (call, response)
        })
        .await
    }

    async fn delete(&self, request: Request<rpc::DeleteRequest>) -> Reply<Empty> {
        let (size, request) = sized(request);
        let old = existing(request.id, request.properties, request.old_inputs).await?;
        self.run(Subject::Resource { urn: request.urn, size }, async move |bridge, mut call| {
            let result =
                bridge.operations(&call.entity).delete(&mut call, &old, timeout(request.timeout)).await;
            let response = result.map(|()| Empty {}).map_err(|_| failure(&call));
            (call, response)
        })
        .await
    }

    async fn invoke(&self, request: Request<rpc::InvokeRequest>) -> Reply<rpc::InvokeResponse> {
        let request = request.into_inner();
        let mut arguments = decode(request.args).await?;
        self.run(Subject::Token(request.tok), async move |bridge, mut call| {
            let hidden = arguments.has_secret();
            let checked = bridge.check_arguments(&mut call, &mut arguments).await;
            let results = match &checked {
                Ok(config) => bridge.invoke(&mut call, &arguments, config, hidden).await.ok(),
                Err(_) => None,
            };
            let about_arguments = checked.is_err()
                || (call.entity.kind == Kind::Function
                    && call.diags.errors().all(|error| !error.path.is_empty()));
            let result = match results {
                Some(results) => {
                    Ok(rpc::InvokeResponse { r#return: Some(encode(&results)), failures: Vec::new() })
                }
                None if about_arguments => {
                    Ok(rpc::InvokeResponse { r#return: None, failures: check_failures(&call, &arguments) })
                }
                None => Err(failure(&call)),
            };
            (call, result)
        })
        .await
    }

    async fn call(&self, request: Request<rpc::CallRequest>) -> Reply<rpc::CallResponse> {
        let token = request.into_inner().tok;
        if !(token.starts_with("pulumi:providers:") && token.ends_with("/terraformConfig")) {
            return Err(Status::unimplemented(format!("there is no method {token}")));
        }
        let config = self.slot.bridge().await?.terraform_config().map_err(Status::failed_precondition)?;
        Ok(Response::new(rpc::CallResponse { r#return: Some(encode(&config)) }))
    }

    type ListStream = tokio_stream::Iter<std::vec::IntoIter<Result<rpc::ListResponse, Status>>>;

    async fn list(&self, request: Request<rpc::ListRequest>) -> Reply<Self::ListStream> {
        let request = request.into_inner();
        let query = decode(request.query).await?;
        self.run(Subject::Token(request.token), async move |bridge, mut call| {
            let page = bridge
                .list(&mut call, query, request.limit, request.page_size, &request.continuation_token)
                .await;
            let response = page.map(list_responses).map(tokio_stream::iter).map_err(|_| failure(&call));
            (call, response)
        })
        .await
    }

    async fn cancel(&self, _: Request<Empty>) -> Reply<Empty> {
        if let Some(bridge) = self.slot.loaded().cloned() {
            // The engine wants its answer at once.
            tokio::spawn(async move { bridge.cancel().await });
        }
        Ok(Response::new(Empty {}))
    }
}
