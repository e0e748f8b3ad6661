//! A server that looks like a provider to whoever starts it, and passes each message to the real one undecoded.

use std::convert::Infallible;
use std::io;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use bytes::Bytes;
use futures_util::stream::{self, BoxStream, StreamExt};
use prost::Message;
use tokio::io::DuplexStream;
use tokio::net::TcpListener;
use tokio::sync::Notify;
use tokio_rustls::TlsAcceptor;
use tonic::{Request, Response, Status};

use super::calls::decoded;
use super::tls;
use super::transcript::Exchange;
use crate::shim::diagnostics::Diagnostic;
use crate::shim::plugin::protocol::{MAX_MESSAGE, Method, RawCodec, wire};
use crate::shim::plugin::{Launch, Process};

const SHUTDOWN: &str = "/plugin.GRPCController/Shutdown";

type Replies = BoxStream<'static, Result<Bytes, Status>>;

pub struct Proxy {
    /// The line that the client waits for on standard output.
    pub handshake: String,
    /// Spoils each apply as a faulty client would, to show that a comparison notices.
    pub drop_planned_private: bool,
    process: Process,
    transcript: PathBuf,
    listener: TcpListener,
    tls: TlsAcceptor,
    done: Notify,
}

impl Proxy {
    /// Starts the real provider, and listens on loopback for the client that has this certificate.
    pub async fn start(launch: &Launch, client_pem: &str, transcript: PathBuf) -> io::Result<Self> {
        let (tls, certificate) = tls::acceptor(client_pem).map_err(io::Error::other)?;
        let process = Process::start(launch).await.map_err(io::Error::other)?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (protocol, address) = (process.protocol() as u8, listener.local_addr()?);
        let handshake =
            format!("1|{protocol}|tcp|{address}|grpc|{}", BASE64_STANDARD_NO_PAD.encode(certificate));
        Ok(Self {
            handshake,
            drop_planned_private: false,
            process,
            transcript,
            listener,
            tls,
            done: Notify::new(),
        })
    }

    /// Serves until the client asks for a shutdown.
    pub async fn serve(self) -> io::Result<()> {
        let proxy = Arc::new(self);
        let shared = proxy.clone();
        let service = tower::service_fn(move |request| shared.clone().answer(request));
        let connections = stream::unfold(&proxy, async |proxy| Some((proxy.accept().await, proxy)));
        let served = tokio::select! {
            served = tonic::transport::Server::builder().serve_with_incoming(service, connections) => served,
            () = proxy.done.notified() => Ok(()),
        };
        proxy.process.shut_down().await;
        served.map_err(io::Error::other)
    }

    /// The plain side of the next connection.
    async fn accept(&self) -> io::Result<DuplexStream> {
        let (socket, _) = self.listener.accept().await?;
        socket.set_nodelay(true)?;
        let (plain, mut pipe) = tokio::io::duplex(1 << 16);
        let secured = self.tls.accept(socket);
        tokio::spawn(async move { tokio::io::copy_bidirectional(&mut secured.await?, &mut pipe).await });
        Ok(plain)
    }

    async fn answer(
        self: Arc<Self>,
        request: http::Request<tonic::body::Body>,
    ) -> Result<http::Response<tonic::body::Body>, Infallible> {
        let path = request.uri().path().to_owned();
        if path == SHUTDOWN {
            self.done.notify_one();
        }
        if path.starts_with("/plugin.") {
            // The provider's output is drained here already, and clients do without the broker.
            return Ok(Status::unimplemented("").into_http());
        }
        // On the wire, a single reply is a stream of one.
        let forward = tower::service_fn(move |call: Request<Bytes>| {
            self.clone().forward(path.clone(), call.into_inner())
        });
        let mut grpc = tonic::server::Grpc::new(RawCodec).max_decoding_message_size(MAX_MESSAGE);
        Ok(grpc.server_streaming(forward, request).await)
    }

    async fn forward(self: Arc<Self>, path: String, mut request: Bytes) -> Result<Response<Replies>, Status> {
        let is = |method: Method| path == method.path(self.process.protocol());
        if self.drop_planned_private && is(Method::Apply) {
            let mut apply = wire::apply_resource_change::Request::decode(request).map_err(internal)?;
            apply.planned_private.clear();
            request = apply.encode_to_vec().into();
        }
        let sent = self.send(&path, request.clone()).await;
        if decoded(&path).is_some() {
            let reply = sent.as_ref().ok().and_then(|(reply, _)| reply.clone()).unwrap_or_default();
            let exchange = Exchange { path, request, reply, process: std::process::id() };
            if let Err(error) = exchange.append_to(&self.transcript) {
                // The reply may describe a new resource, so it goes through all the same.
                tracing::error!("{error}");
            }
        }
        let (first, rest) = sent?;
        Ok(Response::new(stream::iter(first.map(Ok)).chain(rest).boxed()))
    }

    /// The first reply, and those after it.
    async fn send(&self, path: &str, request: Bytes) -> Result<(Option<Bytes>, Replies), Status> {
        // This way a crash reaches the client with its stack trace.
        if let Some((method, _)) =
            decoded(path).filter(|(it, _)| !matches!(it, Method::List | Method::InvokeAction))
        {
            let reply = self.process.call(method, "", request).await;
            let failed = |error: Diagnostic| Status::unknown(format!("{}\n{}", error.summary, error.detail));
            return Ok((Some(reply.map_err(failed)?), stream::empty().boxed()));
        }
        let mut grpc = self.process.grpc();
        grpc.ready().await.map_err(internal)?;
        let replies = grpc.server_streaming(Request::new(request), path.parse().map_err(internal)?, RawCodec);
        let mut replies = replies.await?.into_inner();
        Ok((replies.message().await?, replies.boxed()))
    }
}

fn internal(error: impl std::error::Error) -> Status {
    Status::internal(error.to_string())
}
