//! A provider binary as a [`Provider`](super::provider::Provider): its process, its schema and its calls.
//!
//! The process starts when it is first needed, and again after a crash. Terraform's protobuf types stay in here.

mod cache;
mod calls;
mod child;
pub mod handshake;
mod logs;
pub mod pinned;
mod process;
pub mod protocol;
mod request;
mod schemas;
mod shaping;
mod stamp;
mod tls;
mod values;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;
use futures_util::future::OptionFuture;
use prost::Message;
use tokio::sync::Mutex;

pub use cache::SchemaCache;
pub use logs::{PROVIDER_TARGET, log_level};
pub use process::Process;

use self::cache::Shelf;
use self::handshake::SocketAddress;
use self::protocol::{Method, Protocol, wire};
use self::request::Request;
use self::schemas::RawSchema;
use self::stamp::Stamp;
use super::diagnostics::{Diagnostic, Diagnostics, OrFail};
use super::provider::Outcome;
use super::redact::Redactor;
use super::schema::ProviderSchema;
use super::threads::move_if_large;

/// How to reach a provider.
#[derive(Clone, Debug)]
pub struct Launch {
    /// The provider's type, such as `random`.
    pub name: String,
    /// What messages call it, such as its address or path.
    pub label: String,
    pub target: Target,
    /// Learns the secrets in its calls, and keeps them out of what it prints.
    pub redactor: Redactor,
}

#[derive(Clone, Debug)]
pub enum Target {
    Binary(PathBuf),
    /// Someone else runs it, usually under a debugger.
    Running(Protocol, SocketAddress),
}

pub struct ProviderClient {
    launch: Launch,
    schema: Arc<ProviderSchema>,
    schema_is_cached: bool,
    /// The binary that the schema belongs to.
    stamp: Option<Stamp>,
    session: Mutex<Session>,
    stopping: AtomicBool,
}

#[derive(Default)]
struct Session {
    process: Option<Arc<Process>>,
    /// The request that configures a new process as the last one was.
    configure: Option<wire::configure_provider::Request>,
    ended: bool,
}

impl ProviderClient {
    /// Gets the provider's schema. With a cached one, no process is started yet.
    pub async fn open(launch: Launch, cache: Option<&SchemaCache>, diags: &mut Diagnostics) -> Outcome<Self> {
        let stamp = Stamp::of(&launch.target);
        let mut shelf =
            cache.zip(stamp.as_ref()).map(|(cache, stamp)| Shelf::new(cache, stamp, &launch.name));
        let mut session = Session::default();
        let cached = OptionFuture::from(shelf.as_mut().map(Shelf::load)).await.flatten();
        let cached = cached.and_then(|raw| raw.decode().ok());
        let schema_is_cached = cached.is_some();
        let schema = if let Some((schema, _)) = cached {
            schema
        } else {
            let fetch = async {
                let process = start(&launch).await?;
                RawSchema::fetch(&process).await.map(|raw| (process, raw))
            };
            let (fetched, _) = tokio::join!(fetch, OptionFuture::from(shelf.as_mut().map(Shelf::learn)));
            let (process, raw) = fetched.or_fail(diags)?;
            let (schema, diagnostics) = raw.decode().or_fail(diags)?;
            let quiet = diagnostics.is_empty();
            diags.absorb(diagnostics)?;
            if let Some((shelf, stamp)) = shelf.zip(stamp.as_ref())
                && quiet
                && !process.is_wrapped(&launch.target).await
                && stamp.is_current(&launch.target)
            {
                shelf.store(&raw, &schema);
            }
            session.process = Some(Arc::new(process));
            schema
        };
        Ok(Self {
            launch,
            schema: Arc::new(schema),
            schema_is_cached,
            stamp,
            session: Mutex::new(session),
            stopping: false.into(),
        })
    }

    /// The running process, or a new one that is configured like it.
    async fn process(&self, diags: &mut Diagnostics) -> Outcome<Arc<Process>> {
        let mut session = self.session.lock().await;
        if let Some(process) = session.process.as_ref().filter(|process| process.is_alive()) {
            return Ok(process.clone());
        }
        let label = &self.launch.label;
        if session.ended {
            return Err(diags.fail(format!("the provider {label} has been shut down")));
        }
        if self.stamp.as_ref().is_some_and(|stamp| !stamp.is_current(&self.launch.target)) {
            return Err(
                diags.fail(format!("the binary of the provider {label} changed during this run; run again"))
            );
        }
        let process = start(&self.launch).await.or_fail(diags)?;
        if !self.schema.capabilities.schema_optional {
            process.call(Method::GetSchema, "", Bytes::new()).await.or_fail(diags)?;
        }
        if let Some(request) = &session.configure {
            let reply: wire::configure_provider::Response =
                exchange(&process, Method::Configure, "", request.clone()).await.or_fail(diags)?;
            diags.absorb(reply.diagnostics)?;
        }
        Ok(session.process.insert(Arc::new(process)).clone())
    }

    /// One call. Provider logs are held back until the returned guard goes, by when the reply's secrets are known.
    async fn ask<Reply: Message + Default>(
        &self,
        method: Method,
        subject: &str,
        request: impl Message,
        diags: &mut Diagnostics,
    ) -> Outcome<(Reply, logs::Hold)> {
        let process = self.process(diags).await?;
        let hold = process.hold_logs();
        // Checked once the call counts as running, so that a stop either refuses it or reaches it.
        if method == Method::Apply {
            self.refuse_if_stopping(diags)?;
        }
        Ok((exchange(&process, method, subject, request).await.or_fail(diags)?, hold))
    }

    fn refuse_if_stopping(&self, diags: &mut Diagnostics) -> Outcome<()> {
        if self.stopping.load(Ordering::SeqCst) {
            return Err(diags.fail("cancelled before the change was started"));
        }
        Ok(())
    }
}

/// On the serving thread: a provider dies with the thread that starts it, and the caller may have moved to another.
async fn start(launch: &Launch) -> Result<Process, Diagnostic> {
    let launch = launch.clone();
    let started =
        tokio::spawn(async move { Process::start(&launch).await.map_err(|error| error.to_string()) });
    started.await.map_err(|error| error.to_string()).flatten().map_err(Diagnostic::error)
}

async fn exchange<Reply: Message + Default>(
    process: &Process,
    method: Method,
    subject: &str,
    request: impl Message,
) -> Result<Reply, Diagnostic> {
    let encoded = Request::of(&request);
    // So that each piece is freed once it is sent.
    drop(request);
    let reply = process.call(method, subject, encoded).await?;
    move_if_large(reply.len()).await;
    Reply::decode(reply).map_err(|error| process.malformed(method, &error))
}
