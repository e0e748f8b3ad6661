//! go-plugin's trust: each side accepts the one certificate that the other made for this process.

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{CertificateError, DigitallySignedStruct, DistinguishedName, Error, SignatureScheme};

type Der<'a> = CertificateDer<'a>;
type Signed = DigitallySignedStruct;
type Valid = Result<HandshakeSignatureValid, Error>;

/// The stock verifiers refuse such a certificate, because it is marked as a CA.
#[derive(Debug)]
pub struct Pinned(pub Der<'static>, pub WebPkiSupportedAlgorithms);

impl Pinned {
    fn admit<T>(&self, leaf: &Der<'_>, admitted: T) -> Result<T, Error> {
        if *leaf == self.0 { Ok(admitted) } else { Err(CertificateError::UnknownIssuer.into()) }
    }
}

/// The methods that the two verifiers' traits have in common.
macro_rules! verify_signatures {
    () => {
        fn verify_tls12_signature(&self, message: &[u8], leaf: &Der<'_>, signed: &Signed) -> Valid {
            verify_tls12_signature(message, leaf, signed, &self.1)
        }

        fn verify_tls13_signature(&self, message: &[u8], leaf: &Der<'_>, signed: &Signed) -> Valid {
            verify_tls13_signature(message, leaf, signed, &self.1)
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            self.1.supported_schemes()
        }
    };
}

impl ServerCertVerifier for Pinned {
    verify_signatures!();

    fn verify_server_cert(
        &self,
        leaf: &Der<'_>,
        _intermediates: &[Der<'_>],
        _: &ServerName<'_>,
        _ocsp: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        self.admit(leaf, ServerCertVerified::assertion())
    }
}

impl ClientCertVerifier for Pinned {
    verify_signatures!();

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(&self, leaf: &Der, _: &[Der], _: UnixTime) -> Result<ClientCertVerified, Error> {
        self.admit(leaf, ClientCertVerified::assertion())
    }
}
