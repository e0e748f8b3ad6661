//! The connection to a provider, under go-plugin's mutual TLS.

use std::io;
use std::sync::Arc;

use hyper_util::rt::TokioIo;
use rustls::ClientConfig;
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::{PrivatePkcs8KeyDer, ServerName};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::TlsConnector;
use tonic::transport::{Channel, Endpoint};

use super::handshake::SocketAddress;
use super::pinned::Pinned;

/// Large enough that a schema of megabytes does not wait for window updates.
const WINDOW: u32 = 16 << 20;

pub(super) struct Identity(rcgen::CertifiedKey<rcgen::KeyPair>);

impl Identity {
    pub(super) fn generate() -> io::Result<Self> {
        rcgen::generate_simple_self_signed(["localhost".to_owned()]).map(Self).map_err(io::Error::other)
    }

    pub(super) fn pem(&self) -> String {
        self.0.cert.pem()
    }

    /// A client that trusts `server` and nothing else.
    pub(super) fn connector(&self, server: Vec<u8>) -> io::Result<TlsConnector> {
        // Providers use P-521, which only this one of rustls's back ends verifies.
        let crypto = aws_lc_rs::default_provider();
        let pinned = Pinned(server.into(), crypto.signature_verification_algorithms);
        let key = PrivatePkcs8KeyDer::from(self.0.signing_key.serialize_der());
        let mut config = ClientConfig::builder_with_provider(crypto.into())
            .with_safe_default_protocol_versions()
            .map_err(io::Error::other)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(pinned))
            .with_client_auth_cert(vec![self.0.cert.der().clone()], key.into())
            .map_err(io::Error::other)?;
        config.alpn_protocols = vec![b"h2".to_vec()];
        Ok(Arc::new(config).into())
    }
}

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

pub(super) async fn connect(address: SocketAddress, tls: Option<TlsConnector>) -> io::Result<Channel> {
    let connector = tower::service_fn(move |_| {
        let (address, tls) = (address.clone(), tls.clone());
        async move {
            let mut stream = dial(&address).await?;
            if let Some(tls) = tls {
                let name = ServerName::try_from("localhost").map_err(io::Error::other)?;
                stream = Box::new(tls.connect(name, stream).await?);
            }
            io::Result::Ok(TokioIo::new(stream))
        }
    });
    let endpoint = Endpoint::from_static("http://localhost")
        .initial_stream_window_size(WINDOW)
        .initial_connection_window_size(WINDOW);
    endpoint.connect_with_connector(connector).await.map_err(|error| {
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        io::Error::other(causes.last().map(ToString::to_string).unwrap_or_default())
    })
}

async fn dial(address: &SocketAddress) -> io::Result<Box<dyn Stream>> {
    match address {
        #[cfg(unix)]
        SocketAddress::Unix(path) => Ok(Box::new(tokio::net::UnixStream::connect(path).await?)),
        #[cfg(not(unix))]
        SocketAddress::Unix(_) => Err(io::Error::other("this platform has no Unix sockets")),
        SocketAddress::Tcp(address) => {
            let stream = tokio::net::TcpStream::connect(address).await?;
            stream.set_nodelay(true)?;
            Ok(Box::new(stream))
        }
    }
}

/// The process that listens at the address, where the system tells.
pub(super) async fn server_pid(address: &SocketAddress) -> Option<i32> {
    match address {
        #[cfg(unix)]
        SocketAddress::Unix(path) => {
            tokio::net::UnixStream::connect(path).await.ok()?.peer_cred().ok()?.pid()
        }
        _ => None,
    }
}
