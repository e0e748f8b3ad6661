//! The line with which a provider says where and how it listens.

use std::net::SocketAddr;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};

use super::protocol::Protocol;

/// Tells a provider binary that it is not being run by hand.
pub const COOKIE: (&str, &str) =
    ("TF_PLUGIN_MAGIC_COOKIE", "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2");

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SocketAddress {
    Unix(PathBuf),
    Tcp(SocketAddr),
}

impl SocketAddress {
    pub fn parse(network: &str, address: &str) -> Result<Self, HandshakeError> {
        match (network, address.parse()) {
            ("unix", _) => Ok(Self::Unix(address.into())),
            ("tcp", Ok(address)) => Ok(Self::Tcp(address)),
            _ => Err(HandshakeError::SocketAddress),
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Handshake {
    pub protocol: Protocol,
    pub address: SocketAddress,
    /// In DER; empty if the provider serves without TLS.
    pub certificate: Vec<u8>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum HandshakeError {
    #[error("its first line of output is not a plugin handshake")]
    NotAHandshake,
    #[error("it speaks plugin protocol {0}, and only 5 and 6 (Terraform 0.12 and later) are supported")]
    Protocol(u8),
    #[error("it does not speak gRPC")]
    NotGrpc,
    #[error("it names neither a Unix socket nor a TCP address")]
    SocketAddress,
    #[error("its certificate is not base64")]
    Certificate,
}

impl Handshake {
    /// Reads `1|PROTOCOL|NETWORK|ADDRESS|grpc|CERTIFICATE`.
    pub fn parse(line: &str) -> Result<Self, HandshakeError> {
        let fields: Vec<&str> = line.trim().split('|').collect();
        let ["1", version, network, address, rest @ ..] = fields.as_slice() else {
            return Err(HandshakeError::NotAHandshake);
        };
        let version = version.parse().map_err(|_| HandshakeError::NotAHandshake)?;
        let protocol = Protocol::from_number(version).ok_or(HandshakeError::Protocol(version))?;
        if rest.first() != Some(&"grpc") {
            return Err(HandshakeError::NotGrpc);
        }
        let certificate =
            BASE64_STANDARD_NO_PAD.decode(rest.get(1).map_or("", |text| text.trim_end_matches('=')));
        let certificate = certificate.map_err(|_| HandshakeError::Certificate)?;
        Ok(Self { protocol, address: SocketAddress::parse(network, address)?, certificate })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_transports_are_read() {
        let unix = Handshake::parse("1|5|unix|/tmp/plugin1|grpc|AQI\n").unwrap();
        assert_eq!((unix.protocol, unix.certificate), (Protocol::V5, vec![1, 2]));
        let tcp = Handshake::parse("1|6|tcp|127.0.0.1:10000|grpc|\r\n").unwrap();
        assert_eq!(tcp.address, SocketAddress::Tcp(([127, 0, 0, 1], 10000).into()));
    }

    #[test]
    fn each_fault_has_its_own_error() {
        for (line, error) in [
            ("hello", HandshakeError::NotAHandshake),
            ("1|4|unix|/s|grpc|", HandshakeError::Protocol(4)),
            ("1|5|unix|/s", HandshakeError::NotGrpc),
            ("1|5|udp|/s|grpc|", HandshakeError::SocketAddress),
            ("1|5|unix|/s|grpc|!", HandshakeError::Certificate),
        ] {
            assert_eq!(Handshake::parse(line), Err(error));
        }
    }
}
