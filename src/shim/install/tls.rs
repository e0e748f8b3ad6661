//! Which servers are trusted, where Go reads its roots from files. On macOS and Windows the system decides, as for Go.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use rustls_native_certs::{load_certs_from_paths, load_native_certs};

use super::environment::Environment;
use super::progress::{Progress, Report};

/// The first that exists is read.
const SYSTEM_BUNDLES: [&str; 6] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/pki/tls/cacert.pem",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/ssl/cert.pem",
];
const SYSTEM_FOLDERS: &str = "/etc/ssl/certs:/etc/pki/tls/certs";

/// `None` where the system decides.
pub(super) fn client_config(
    environment: &Environment,
    report: &Report,
) -> Result<Option<ClientConfig>, Error> {
    if cfg!(any(windows, target_vendor = "apple")) {
        return Ok(None);
    }
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let trusted = trusted_certificates(environment, report);
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(trusted.iter().cloned());
    let verifier = Verifier { trusted, roots, algorithms: provider.signature_verification_algorithms };
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    Ok(Some(builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier)).with_no_client_auth()))
}

/// Each variable replaces only its own half, so one that names a company's CA leaves the public roots in place.
fn trusted_certificates(environment: &Environment, report: &Report) -> Vec<CertificateDer<'static>> {
    let (named, folders) = (environment.path("SSL_CERT_FILE"), environment.get("SSL_CERT_DIR"));
    let bundle = named.clone().or_else(|| SYSTEM_BUNDLES.iter().map(PathBuf::from).find(|it| it.exists()));
    let mut trusted = load_certs_from_paths(bundle.as_deref(), None).certs;
    if let Some(file) = named.as_deref().filter(|_| trusted.is_empty()) {
        let fault = if file.exists() { "holds no readable PEM certificate" } else { "does not exist" };
        report(&Progress::Warning(format!("SSL_CERT_FILE names {}, which {fault}", file.display())));
    }
    for folder in folders.unwrap_or(SYSTEM_FOLDERS).split(':').filter(|folder| !folder.is_empty()) {
        trusted.extend(load_certs_from_paths(None, Some(Path::new(folder))).certs);
    }
    if trusted.is_empty() && named.is_none() && folders.is_none() {
        // The BSDs and Termux keep theirs elsewhere.
        trusted = load_native_certs().certs;
    }
    trusted.sort_unstable_by(|one, other| one[..].cmp(other));
    trusted.dedup();
    trusted
}

/// The usual checks, except that a server's certificate needs no issuer if it is itself trusted.
#[derive(Debug)]
struct Verifier {
    trusted: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

/// The faults that webpki finds only after the dates have passed its check.
fn is_about_the_issuer(error: &Error) -> bool {
    match error {
        Error::InvalidCertificate(CertificateError::UnknownIssuer) => true,
        other => is_self_made_ca(other),
    }
}

/// The faults that trusting another CA would not cure.
pub(super) fn is_beyond_trust(error: &Error) -> bool {
    use CertificateError as Fault;
    matches!(
        error,
        Error::InvalidCertificate(
            Fault::Expired
                | Fault::ExpiredContext { .. }
                | Fault::NotValidYet
                | Fault::NotValidYetContext { .. }
                | Fault::NotValidForName
                | Fault::NotValidForNameContext { .. }
        )
    )
}

/// `openssl req -x509` marks its certificates as CAs.
pub(super) fn is_self_made_ca(error: &Error) -> bool {
    matches!(error, Error::InvalidCertificate(CertificateError::Other(other))
        if matches!(other.0.downcast_ref(), Some(webpki::Error::CaUsedAsEndEntity)))
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let parsed = ParsedCertificate::try_from(own)?;
        match verify_server_cert_signed_by_trust_anchor(&parsed, &self.roots, chain, now, self.algorithms.all)
        {
            Err(error) if is_about_the_issuer(&error) && self.trusted.contains(own) => {}
            outcome => outcome?,
        }
        verify_server_name(&parsed, name)?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
