//! What a provider is really sent: a proxy that poses as its binary and writes a transcript, and the calls
//! that a transcript holds.

mod calls;
mod proxy;
mod tls;
mod transcript;

use std::io;
use std::path::Path;

use bytes::Bytes;
pub use calls::Call;
use prost::Message;
pub use proxy::Proxy;
use transcript::Exchange;

use super::redact::Redactor;
use super::schema::ProviderSchema;

/// The calls recorded so far, in the order of their replies. Later ones start a new transcript.
/// The redactor learns their secrets.
pub fn take_calls(path: &Path, schema: &ProviderSchema, redactor: &Redactor) -> io::Result<Vec<Call>> {
    let mut rest = match fs_err::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        read => Bytes::from(read?),
    };
    fs_err::remove_file(path)?;
    let mut calls = Vec::new();
    while !rest.is_empty() {
        calls.extend(Call::decode(&Exchange::decode_length_delimited(&mut rest)?, schema, redactor)?);
    }
    Ok(calls)
}
