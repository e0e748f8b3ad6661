//! From a source to a provider whose schema is known.

use std::path::Path;
use std::sync::Arc;

use super::LoadError;
use super::schema_cache::schema_cache;
use super::source::{Located, Report, Source};
use crate::shim::diagnostics::Diagnostics;
use crate::shim::plugin::handshake::SocketAddress;
use crate::shim::plugin::protocol::Protocol;
use crate::shim::plugin::{Launch, ProviderClient, Target};
use crate::shim::provider::Provider;
use crate::shim::redact::Redactor;

/// Installs the provider if need be, and gets its schema.
pub async fn open(
    source: &Source,
    report: Report,
    redactor: &Redactor,
) -> Result<Arc<dyn Provider>, LoadError> {
    open_as(source, label(source), report, redactor).await
}

/// What messages call a provider.
pub(super) fn label(source: &Source) -> String {
    match source {
        Source::Local { path } => {
            Path::new(path).file_name().unwrap_or_default().to_string_lossy().into_owned()
        }
        Source::Remote { url, version, .. } => format!("{url} {version}"),
    }
}

pub(super) async fn open_as(
    source: &Source,
    label: String,
    report: Report,
    redactor: &Redactor,
) -> Result<Arc<dyn Provider>, LoadError> {
    let (target, verified_hash) = match source.locate(report).await? {
        Located::Binary(path) => (Target::Binary(path), None),
        Located::Installed(path, hash) => (Target::Binary(path), Some(hash)),
        Located::Reattach { protocol, network, address } => {
            let running = Protocol::from_number(protocol).zip(SocketAddress::parse(&network, &address).ok());
            let invalid = || {
                LoadError::Usage(
                    "a reattached provider needs protocol 5 or 6, and a unix or tcp address".into(),
                )
            };
            (running.map(|(protocol, address)| Target::Running(protocol, address)).ok_or_else(invalid)?, None)
        }
    };
    let mut diags = Diagnostics::default();
    let launch = Launch { name: source.name(), label, target, redactor: redactor.clone() };
    let opened = ProviderClient::open(launch, schema_cache(verified_hash).as_ref(), &mut diags).await;
    let Ok(plugin) = opened else {
        let errors: Vec<_> =
            diags.errors().map(|error| format!("{}\n{}", error.summary, error.detail)).collect();
        return Err(LoadError::Provider(redactor.redact(errors.join("\n").trim_end())));
    };
    Ok(Arc::new(plugin))
}
