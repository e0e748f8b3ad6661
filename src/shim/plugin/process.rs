//! The connection to one provider process, and raw calls to it.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;
use http::uri::PathAndQuery;
use prost::Message;
use tokio::time::timeout;
use tonic::client::Grpc;
use tonic::transport::Channel;
use tonic::{Code, Status, Streaming};
use tower::ServiceExt;

use super::child::{EXIT_WAIT, StartError, Supervised, spawn};
use super::handshake::SocketAddress;
use super::logs::{Hold, Output};
use super::protocol::{MAX_MESSAGE, Method, Protocol, RawCodec, go_plugin};
use super::request::Request;
use super::tls::{self, Identity};
use super::{Launch, Target};
use crate::shim::diagnostics::Diagnostic;
use crate::shim::variables;

pub struct Process {
    label: String,
    protocol: Protocol,
    channel: Channel,
    address: SocketAddress,
    output: Arc<Output>,
    /// `None` for a provider that someone else runs.
    child: Option<Supervised>,
    trace_shown: AtomicBool,
}

impl Process {
    pub async fn start(launch: &Launch) -> Result<Self, StartError> {
        let output = Output::new(&launch.name, launch.redactor.clone());
        let cannot_connect = |source| StartError::Connect { label: launch.label.clone(), source };
        let (protocol, address, tls, child) = match &launch.target {
            Target::Running(protocol, address) => (*protocol, address.clone(), None, None),
            Target::Binary(path) => {
                let with_tls = variables::get_os("TF_DISABLE_PLUGIN_TLS").is_none();
                let identity = with_tls.then(Identity::generate).transpose().map_err(cannot_connect)?;
                let (child, handshake) = spawn(path, &launch.name, identity.as_ref(), &output).await?;
                let identity = identity.filter(|_| !handshake.certificate.is_empty());
                let tls = identity.map(|identity| identity.connector(handshake.certificate)).transpose();
                (handshake.protocol, handshake.address, tls.map_err(cannot_connect)?, Some(child))
            }
        };
        let channel = tls::connect(address.clone(), tls).await.map_err(cannot_connect)?;
        tracing::debug!("{} is ready, with protocol {}", launch.label, protocol as u8);
        let process = Self {
            label: launch.label.clone(),
            protocol,
            channel,
            address,
            output,
            child,
            trace_shown: false.into(),
        };
        tokio::spawn(drain_stdio(process.grpc(), process.output.clone()));
        Ok(process)
    }

    pub fn protocol(&self) -> Protocol {
        self.protocol
    }

    /// The connection, for calls that are to pass through untouched.
    pub fn grpc(&self) -> Grpc<Channel> {
        Grpc::new(self.channel.clone()).max_decoding_message_size(MAX_MESSAGE)
    }

    pub(super) fn is_alive(&self) -> bool {
        self.child.as_ref().is_none_or(Supervised::is_alive)
    }

    /// Whether the binary has handed over to another, as a compiled launcher does. Only Linux tells.
    pub(super) async fn is_wrapped(&self, target: &Target) -> bool {
        let Target::Binary(binary) = target else { return false };
        let Some(server) = tls::server_pid(&self.address).await else { return false };
        let programs = [Path::new(&format!("/proc/{server}/exe")), binary].map(fs_err::canonicalize);
        matches!(programs, [Ok(serving), Ok(started)] if serving != started)
    }

    pub(super) fn is_busy(&self) -> bool {
        self.output.has_running_calls()
    }

    pub(super) fn hold_logs(&self) -> Hold {
        self.output.hold()
    }

    /// A call with one reply. `subject` is the type or function that it is about, if any.
    pub async fn call(
        &self,
        method: Method,
        subject: &str,
        request: impl Into<Request>,
    ) -> Result<Bytes, Diagnostic> {
        match self.try_call(method, subject, request.into()).await {
            Ok(reply) => Ok(reply),
            Err(status) => Err(self.explain(method, subject, &status).await),
        }
    }

    pub(super) async fn try_call(
        &self,
        method: Method,
        subject: &str,
        request: Request,
    ) -> Result<Bytes, Status> {
        if request.length > MAX_MESSAGE {
            return Err(Status::out_of_range(format!(
                "the request is past the limit of {} MiB",
                MAX_MESSAGE >> 20
            )));
        }
        tracing::debug!("{} {subject}", method.name());
        unary(self.channel.clone(), method.path(self.protocol), request).await
    }

    /// A call with many replies, each of which goes to `each` until that answers `false`.
    pub(super) async fn stream<Event: Message + Default>(
        &self,
        method: Method,
        subject: &str,
        request: &impl Message,
        mut each: impl FnMut(Event) -> bool,
    ) -> Result<(), Diagnostic> {
        let read = async {
            let mut events =
                streaming(self.grpc(), method.path(self.protocol), request.encode_to_vec().into()).await?;
            while let Some(event) = events.message().await? {
                if !each(Event::decode(event).map_err(|error| Status::internal(error.to_string()))?) {
                    break;
                }
            }
            Ok(())
        };
        match read.await {
            Ok(()) => Ok(()),
            Err(status) => Err(self.explain(method, subject, &status).await),
        }
    }

    /// A broken connection says nothing; the process's last words do.
    pub(super) async fn explain(&self, method: Method, subject: &str, status: &Status) -> Diagnostic {
        let (label, call) = (&self.label, method.name());
        let during = if subject.is_empty() { call.to_owned() } else { format!("{call} of {subject}") };
        let broken = std::error::Error::source(status).is_some()
            || matches!(status.code(), Code::Unavailable | Code::Internal);
        let ended = match &self.child {
            Some(child) if broken => child.end().await,
            _ => None,
        };
        let Some(ended) = ended else {
            return Diagnostic::error(format!(
                "the provider {label} failed in {during}: {}",
                status.message()
            ));
        };
        let mut words = self.output.last_words();
        if self.trace_shown.swap(true, Ordering::SeqCst) {
            words = format!(
                "{}\nThe rest is shown with the first call that failed.",
                words.lines().next().unwrap_or_default()
            );
        }
        let unsure = if method == Method::Apply {
            " The change may have been made in part, so check before you retry."
        } else {
            ""
        };
        Diagnostic::error(format!("the provider {label} crashed in {during} ({ended})"))
            .detail(format!("{words}\n\nA crash is a bug in the provider; please report it there.{unsure}"))
    }

    pub(super) fn malformed(&self, method: Method, error: &prost::DecodeError) -> Diagnostic {
        let (label, call) = (&self.label, method.name());
        Diagnostic::error(format!("the provider {label} sent a malformed answer to {call}: {error}"))
    }

    /// Providers ignore signals and closed pipes, so they are asked to go, and killed if they do not.
    pub async fn shut_down(&self) {
        let Some(child) = &self.child else { return };
        // The provider exits in the middle of this call, so it normally fails.
        let _ = timeout(
            EXIT_WAIT,
            unary(self.channel.clone(), "/plugin.GRPCController/Shutdown", Request::of(&())),
        )
        .await;
        if child.end().await.is_none() {
            child.kill();
            child.end().await;
        }
    }
}

async fn unary(channel: Channel, path: &'static str, request: Request) -> Result<Bytes, Status> {
    // In place of the body that tonic makes, which would be a copy.
    let mut body = Some(tonic::body::Body::new(request));
    let channel =
        channel.map_request(move |call: http::Request<_>| call.map(|_| body.take().unwrap_or_default()));
    let mut grpc = Grpc::new(channel).max_decoding_message_size(MAX_MESSAGE);
    grpc.ready().await.map_err(|error| Status::unavailable(error.to_string()))?;
    Ok(grpc
        .unary(tonic::Request::new(Bytes::new()), PathAndQuery::from_static(path), RawCodec)
        .await?
        .into_inner())
}

async fn streaming(
    mut grpc: Grpc<Channel>,
    path: &'static str,
    request: Bytes,
) -> Result<Streaming<Bytes>, Status> {
    grpc.ready().await.map_err(|error| Status::unavailable(error.to_string()))?;
    Ok(grpc
        .server_streaming(tonic::Request::new(request), PathAndQuery::from_static(path), RawCodec)
        .await?
        .into_inner())
}

/// After its handshake, a provider's stdout and stderr come through this call, and block unless they are read.
async fn drain_stdio(grpc: Grpc<Channel>, output: Arc<Output>) -> Result<(), Status> {
    let mut pieces = streaming(grpc, "/plugin.GRPCStdio/StreamStdio", Bytes::new()).await?;
    let mut pending = Vec::new();
    while let Some(piece) = pieces.message().await? {
        if output.is_wanted() {
            // Whole lines only: a secret that is cut in two would not be redacted.
            pending.extend(go_plugin::StdioData::decode(piece).unwrap_or_default().data);
            let complete = pending.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
            String::from_utf8_lossy(pending.drain(..complete).as_slice())
                .lines()
                .for_each(|line| output.log(line));
        }
    }
    Ok(())
}
