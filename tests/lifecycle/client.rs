//! Calls the plugin as the engine would, with properties written as JSON. tests/adopt uses it too.
//!
//! `"?"` is unknown, and [`secret`] marks a secret.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};

use bytes::Bytes;
use prost::Message;
use pulumi_tfbridge::shim::plugin::protocol::wellknown;
use pulumi_tfbridge::tfbridge::pulumi::property::{Property, wire};
use pulumi_tfbridge::tfbridge::runtime::server::rpc::parameterize_request::{Parameters, ParametersArgs};
use pulumi_tfbridge::tfbridge::runtime::server::rpc::resource_provider_client::ResourceProviderClient;
use pulumi_tfbridge::tfbridge::runtime::server::rpc::{self, list_response};
use serde_json::{Value, json};
use tonic::transport::{Channel, Endpoint};
use tonic::{Response, Status};

use crate::support::{Plugin, Sandbox, tools};

const SECRET: &str = "fn::secret";

/// `sdk:index/givenId:GivenId` for `sdk:GivenId`.
pub fn token(short: &str) -> String {
    let (package, name) = short.split_once(':').unwrap();
    format!("{package}:index/{}{}:{name}", name[..1].to_lowercase(), &name[1..])
}

/// A secret, for this client and for a YAML program alike.
pub fn secret(value: impl Into<Value>) -> Value {
    json!({SECRET: value.into()})
}

fn property(json: &Value) -> Property {
    match json {
        Value::String(text) if text == "?" => Property::Unknown,
        Value::Array(items) => Property::Array(items.iter().map(property).collect()),
        Value::Object(members) if members.contains_key(SECRET) => property(&members[SECRET]).secret(),
        Value::Object(members) => {
            Property::Object(members.iter().map(|(key, member)| (key.clone(), property(member))).collect())
        }
        scalar => Property::from_json(scalar),
    }
}

fn json_of(property: &Property) -> Value {
    match property {
        Property::Unknown => json!("?"),
        Property::Secret(inner) => secret(json_of(inner)),
        Property::Array(items) => items.iter().map(json_of).collect(),
        Property::Object(members) | Property::Asset(members) | Property::Archive(members) => {
            members.iter().map(|(key, member)| (key, json_of(member))).collect()
        }
        scalar => scalar.to_plain_json(),
    }
}

pub fn encode(object: &Value) -> Bytes {
    wire::encode(property(object).members())
}

fn decode(bytes: Option<Bytes>) -> Value {
    bytes.map_or(Value::Null, |bytes| json_of(&Property::Object(wire::decode(&bytes).unwrap())))
}

/// A resource as the engine would store it, and its options.
#[derive(Clone, Debug, Default)]
pub struct Resource {
    pub urn: String,
    pub id: String,
    pub inputs: Value,
    pub outputs: Value,
    pub ignore_changes: Vec<String>,
    /// In seconds, for every operation.
    pub timeout: f64,
}

impl Resource {
    /// The members of `__meta`, secret or not.
    pub fn meta(&self) -> Value {
        serde_json::from_str(property(&self.outputs["__meta"]).as_str().unwrap()).unwrap()
    }
}

#[derive(Debug)]
pub struct Failure {
    pub message: String,
    /// What the engine is to store in spite of the failure.
    pub kept: Option<Box<Resource>>,
}

impl From<Status> for Failure {
    fn from(status: Status) -> Self {
        let details = wellknown::Status::decode(status.details()).unwrap().details;
        let kept = details.into_iter().next().map(|detail| {
            let kept = rpc::ErrorResourceInitFailed::decode(detail.value).unwrap();
            Box::new(Resource { id: kept.id, outputs: decode(kept.properties), ..Resource::default() })
        });
        Self { message: status.message().to_owned(), kept }
    }
}

impl Failure {
    fn of(mut self, resource: &Resource) -> Self {
        if let Some(kept) = &mut self.kept {
            (kept.urn, kept.inputs) = (resource.urn.clone(), resource.inputs.clone());
        }
        self
    }
}

fn refuse(failures: Vec<rpc::CheckFailure>) -> Result<(), Failure> {
    let lines: Vec<_> =
        failures.into_iter().map(|failure| failure.property + " " + &failure.reason).collect();
    if lines.is_empty() { Ok(()) } else { Err(Failure { message: lines.join("\n"), kept: None }) }
}

/// One process of the plugin, which serves one fixture.
pub struct Client {
    package: String,
    pub process: Child,
    stderr: PathBuf,
    runtime: tokio::runtime::Runtime,
    grpc: ResourceProviderClient<Channel>,
}

impl Client {
    pub fn start(sandbox: &Sandbox, fixture: &str) -> Self {
        let client = Self::unconfigured(sandbox, fixture);
        client.configure(&json!({})).unwrap();
        client
    }

    pub fn unconfigured(sandbox: &Sandbox, fixture: &str) -> Self {
        Self::serving(sandbox, fixture, &tools::fixture(fixture))
    }

    pub fn serving(sandbox: &Sandbox, fixture: &str, binary: &Path) -> Self {
        let client = Self::of_plugin(sandbox, fixture, &Plugin::bridge().binary);
        let args = vec![binary.display().to_string()];
        let request =
            rpc::ParameterizeRequest { parameters: Some(Parameters::Args(ParametersArgs { args })) };
        client.wait(client.grpc().parameterize(request)).unwrap();
        client
    }

    /// Starts a plugin, and gives it no parameter.
    pub fn of_plugin(sandbox: &Sandbox, package: &str, plugin: &Path) -> Self {
        let (log, stderr) = tempfile::NamedTempFile::new_in(sandbox.path("")).unwrap().keep().unwrap();
        let mut command = sandbox.command(plugin);
        let mut process = command.stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let port = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let endpoint = Endpoint::from_shared(format!("http://127.0.0.1:{port}")).unwrap();
        let channel = runtime.block_on(endpoint.connect()).unwrap();
        let grpc = ResourceProviderClient::new(channel).max_decoding_message_size(usize::MAX);
        Self { package: package.to_owned(), process, stderr, runtime, grpc }
    }

    pub fn grpc(&self) -> ResourceProviderClient<Channel> {
        self.grpc.clone()
    }

    pub fn wait<T>(&self, call: impl Future<Output = Result<Response<T>, Status>>) -> Result<T, Failure> {
        Ok(self.runtime.block_on(call)?.into_inner())
    }

    /// The messages for the user so far. With no engine to take them, the plugin prints them.
    pub fn messages(&self) -> String {
        fs_err::read_to_string(&self.stderr).unwrap()
    }

    pub fn configure(&self, settings: &Value) -> Result<(), Failure> {
        let request = rpc::CheckRequest { news: encode(settings), ..Default::default() };
        let checked = self.wait(self.grpc().check_config(request))?;
        refuse(checked.failures)?;
        self.wait(self.grpc().configure(rpc::ConfigureRequest { args: checked.inputs.unwrap(), urn: None }))
            .map(drop)
    }

    /// A resource of a type such as `Thing` that does not exist yet.
    pub fn declare(&self, kind: &str) -> Resource {
        let urn = format!("urn:pulumi:test::test::{}::it", token(&format!("{}:{kind}", self.package)));
        Resource { urn, ..Resource::default() }
    }

    pub fn check(&self, old: &Resource, inputs: &Value) -> Result<Value, Failure> {
        let request = rpc::CheckRequest {
            urn: old.urn.clone(),
            olds: encode(&old.inputs),
            news: encode(inputs),
            ..Default::default()
        };
        let checked = self.wait(self.grpc().check(request))?;
        refuse(checked.failures).map(|()| decode(checked.inputs))
    }

    pub fn create(&self, kind: &str, inputs: &Value) -> Result<Resource, Failure> {
        self.apply(&self.declare(kind), inputs)
    }

    /// Checks, and then creates or updates.
    pub fn apply(&self, old: &Resource, inputs: &Value) -> Result<Resource, Failure> {
        self.write(old, self.check(old, inputs)?, false)
    }

    /// The outputs that a preview shows.
    pub fn preview(&self, old: &Resource, inputs: &Value) -> Result<Value, Failure> {
        Ok(self.write(old, self.check(old, inputs)?, true)?.outputs)
    }

    /// Creates or updates, with inputs that are taken as checked.
    pub fn write(&self, old: &Resource, inputs: Value, preview: bool) -> Result<Resource, Failure> {
        let (urn, news, timeout) = (old.urn.clone(), encode(&inputs), old.timeout);
        let new = Resource { inputs, ..old.clone() };
        let written = if old.id.is_empty() {
            let request = rpc::CreateRequest { urn, properties: news, timeout, preview };
            self.wait(self.grpc().create(request)).map(|created| (created.id, created.properties))
        } else {
            let request = rpc::UpdateRequest {
                id: old.id.clone(),
                urn,
                olds: encode(&old.outputs),
                news,
                timeout,
                ignore_changes: old.ignore_changes.clone(),
                preview,
                old_inputs: Some(encode(&old.inputs)),
            };
            self.wait(self.grpc().update(request)).map(|updated| (old.id.clone(), updated.properties))
        };
        let (id, outputs) = written.map_err(|failure| failure.of(&new))?;
        Ok(Resource { id, outputs: decode(outputs), ..new })
    }

    /// Checks and diffs. Each change is `+`, `-` or `~` and its path, with `!` if it forces a replacement.
    #[track_caller]
    pub fn diff(&self, old: &Resource, inputs: &Value) -> String {
        self.diff_unchecked(old, &self.check(old, inputs).unwrap()).unwrap()
    }

    pub fn diff_unchecked(&self, old: &Resource, inputs: &Value) -> Result<String, Failure> {
        let request = rpc::DiffRequest {
            id: old.id.clone(),
            urn: old.urn.clone(),
            olds: encode(&old.outputs),
            news: encode(inputs),
            ignore_changes: old.ignore_changes.clone(),
            old_inputs: Some(encode(&old.inputs)),
        };
        let response = self.wait(self.grpc().diff(request))?;
        if !response.has_detailed_diff {
            return Ok("~".into());
        }
        let mut changes: Vec<_> = response.detailed_diff.into_iter().collect();
        changes.sort_by(|a, b| a.0.cmp(&b.0));
        let show = |(path, change): (String, rpc::PropertyDiff)| {
            let kind = usize::try_from(change.kind).unwrap();
            format!("{}{path}{}", ["+", "-", "~"][kind / 2], ["", "!"][kind % 2])
        };
        Ok(changes.into_iter().map(show).collect::<Vec<_>>().join(" "))
    }

    /// A refresh. `None` if the resource is gone.
    pub fn read(&self, old: &Resource) -> Result<Option<Resource>, Failure> {
        let request = rpc::ReadRequest {
            id: old.id.clone(),
            urn: old.urn.clone(),
            properties: encode(&old.outputs),
            inputs: (!old.inputs.is_null()).then(|| encode(&old.inputs)),
        };
        let read = self.wait(self.grpc().read(request))?;
        assert_eq!(read.id.is_empty(), read.properties.is_none());
        let (id, inputs, outputs) = (read.id, decode(read.inputs), decode(read.properties));
        Ok((!id.is_empty()).then(|| Resource { id, inputs, outputs, ..old.clone() }))
    }

    #[track_caller]
    pub fn refresh(&self, old: &Resource) -> Resource {
        self.read(old).unwrap().expect("the resource is gone")
    }

    pub fn import(&self, kind: &str, id: &str) -> Result<Option<Resource>, Failure> {
        self.read(&Resource { id: id.to_owned(), ..self.declare(kind) })
    }

    pub fn get(&self, kind: &str, id: &str, known: &Value) -> Result<Option<Resource>, Failure> {
        let (inputs, outputs) = (known.clone(), known.clone());
        self.read(&Resource { id: id.to_owned(), inputs, outputs, ..self.declare(kind) })
    }

    pub fn delete(&self, old: &Resource) -> Result<(), Failure> {
        let request = rpc::DeleteRequest {
            id: old.id.clone(),
            urn: old.urn.clone(),
            properties: encode(&old.outputs),
            timeout: old.timeout,
            old_inputs: Some(encode(&old.inputs)),
        };
        self.wait(self.grpc().delete(request)).map(drop)
    }

    pub fn invoke(&self, function: &str, arguments: &Value) -> Result<Value, Failure> {
        let tok = token(&format!("{}:{function}", self.package));
        let invoked = self.wait(self.grpc().invoke(rpc::InvokeRequest { tok, args: encode(arguments) }))?;
        refuse(invoked.failures).map(|()| decode(invoked.r#return))
    }

    pub fn list(
        &self,
        kind: &str,
        request: rpc::ListRequest,
    ) -> Result<Vec<list_response::Response>, Failure> {
        let token = token(&format!("{}:{kind}", self.package));
        let mut stream = self.wait(self.grpc().list(rpc::ListRequest { token, ..request }))?;
        let next = || self.runtime.block_on(stream.message()).unwrap()?.response;
        Ok(std::iter::from_fn(next).collect())
    }
}

impl Drop for Client {
    /// As the engine ends a plugin, so that the provider's socket is removed.
    fn drop(&mut self) {
        if matches!(self.process.try_wait(), Ok(None)) {
            let id = rustix::process::Pid::from_child(&self.process);
            rustix::process::kill_process(id, rustix::process::Signal::INT).ok();
            self.process.wait().ok();
        }
    }
}
