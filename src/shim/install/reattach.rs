//! Providers that their author has already started, as `TF_REATTACH_PROVIDERS` describes them.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::address::ProviderName;
use super::error::InstallError;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reattach {
    pub provider: ProviderName,
    pub protocol: u8,
    /// `unix` or `tcp`.
    pub network: String,
    pub address: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Entry {
    protocol: Option<String>,
    protocol_version: Option<u8>,
    addr: Socket,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Socket {
    network: String,
    string: String,
}

/// Reads the JSON that a provider prints when started with `-debug`. `variable` names its source in errors.
pub fn parse_reattach(variable: &str, json: &str) -> Result<Vec<Reattach>, InstallError> {
    let invalid = |reason: String| InstallError::Variable { variable: variable.into(), reason };
    // cmd.exe keeps the quotes of the line that the provider prints.
    let entries: BTreeMap<String, Entry> =
        serde_json::from_str(json.trim().trim_matches('\'')).map_err(|error| invalid(error.to_string()))?;
    let read = |(name, entry): (String, Entry)| {
        // Providers older than protocol 6 leave the version out.
        let protocol = entry.protocol_version.filter(|version| *version != 0).unwrap_or(5);
        if !matches!(protocol, 5 | 6) || entry.protocol.is_some_and(|kind| kind != "grpc") {
            return Err(invalid(format!("{name:?} must speak protocol 5 or 6 over grpc")));
        }
        if !["unix", "tcp"].contains(&entry.addr.network.as_str()) {
            return Err(invalid(format!("the Network of {name:?} must be unix or tcp")));
        }
        let provider = name.parse().map_err(|error| invalid(format!("{error}")))?;
        Ok(Reattach { provider, protocol, network: entry.addr.network, address: entry.addr.string })
    };
    entries.into_iter().map(read).collect()
}
