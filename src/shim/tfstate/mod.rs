//! Terraform's state file, version 4, parsed and printed.

pub mod address;
mod wire;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

pub use address::{Key, Module, Part, ProviderConfig, ResourceAddress};

use super::provider::Stored;
use super::value::{Step, json};
use crate::shim::encoding::decode_text;

const VERSION: u64 = 4;

/// There is no `Debug`: a state holds secrets in the clear.
#[derive(Default)]
pub struct State {
    pub serial: u64,
    pub lineage: String,
    pub outputs: BTreeMap<String, Output>,
    pub objects: Vec<Object>,
    /// They are not printed, since every plan reads them anew.
    pub data_sources: Vec<DataSource>,
}

/// The result of a data source, as far as it tells what is secret.
pub struct DataSource {
    pub type_name: String,
    pub attributes: Json,
    pub sensitive: BTreeSet<Vec<Access>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Output {
    pub value: Json,
    #[serde(rename = "type")]
    pub ty: Json,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sensitive: bool,
}

/// One real thing that a provider manages.
#[derive(Clone)]
pub struct Object {
    pub address: ResourceAddress,
    pub provider: ProviderConfig,
    /// The key of an object that has been replaced, and is still to be deleted.
    pub deposed: Option<String>,
    pub tainted: bool,
    pub create_before_destroy: bool,
    pub stored: Stored,
    pub sensitive: BTreeSet<Vec<Access>>,
    /// Each is an [`ResourceAddress::block`].
    pub dependencies: BTreeSet<String>,
}

/// A step of a sensitive path. Terraform tells an object's attribute from a map's key.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Attribute(String),
    Element(Step),
}

impl Access {
    pub fn step(&self) -> Step {
        match self {
            Self::Attribute(name) => name.as_str().into(),
            Self::Element(step) => step.clone(),
        }
    }
}

/// Each message completes a sentence that starts with the file's name.
#[derive(Debug, thiserror::Error)]
pub enum StateError {
    #[error("is empty; `terraform state pull` prints nothing until something has been applied")]
    Empty,
    #[error("is a saved plan or another archive, not state; get the state with `terraform state pull`")]
    Archive,
    #[error(
        "is neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8, or decrypt it if it is encrypted"
    )]
    Encoding,
    #[error("is not a state file ({0}); get the state with `terraform state pull`")]
    Other(String),
    #[error("is encrypted by {0}; get the state in the clear with `{1}`")]
    Encrypted(&'static str, &'static str),
    #[error(
        "is the output of `terraform show -json`, which lacks the providers' private data; get the state with \
         `terraform state pull`"
    )]
    Shown,
    #[error("only says which backend has the state; get the state with `terraform state pull`")]
    Backend,
    #[error("has {0}; run `terraform apply` with Terraform 0.13 or later, which rewrites it")]
    Older(String),
    #[error("has state version {0}, and only version {VERSION} can be read")]
    Newer(u64),
    #[error("is damaged: {0}; get the state again with `terraform state pull`")]
    Damaged(String),
}

impl State {
    pub fn parse(bytes: &[u8]) -> Result<Self, StateError> {
        if bytes.starts_with(b"PK\x03\x04") {
            return Err(StateError::Archive);
        }
        let (text, malformed) = decode_text(bytes);
        if malformed || text.contains('\0') {
            return Err(StateError::Encoding);
        }
        if text.trim().is_empty() {
            return Err(StateError::Empty);
        }
        let file = json::parse(text.as_bytes()).map_err(|error| StateError::Other(error.to_string()))?;
        let has = |key| file.get(key).is_some();
        Err(match file["version"].as_u64() {
            _ if has("encrypted_data") => StateError::Encrypted("OpenTofu", "tofu state pull"),
            _ if has("sops") => StateError::Encrypted("SOPS", "sops decrypt"),
            _ if has("format_version") => StateError::Shown,
            _ if has("deployment") => StateError::Other("it is an exported deployment".into()),
            Some(VERSION) => return wire::read(file),
            _ if has("backend") && !has("modules") => StateError::Backend,
            Some(found @ ..VERSION) => {
                StateError::Older(format!("state version {found}, from Terraform 0.11 or earlier"))
            }
            Some(found) => StateError::Newer(found),
            None => StateError::Other("it has no version number".into()),
        })
    }

    pub fn print(&self) -> String {
        format!("{:#}\n", wire::write(self))
    }
}

#[cfg(test)]
mod tests;
