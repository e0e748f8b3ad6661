//! A manifest as JSON: in a package's parameter, and so in SDKs and stacks, or in a compiled package.

use serde::de::DeserializeOwned;
use serde_json::value::{RawValue, to_raw_value};

use super::{Manifest, ManifestError};

impl Manifest {
    /// Comments and the order of keys do not reach it.
    pub fn to_stored(table: &toml::Table) -> Box<RawValue> {
        let mut stored = serde_json::to_value(table).unwrap_or_default();
        stored.sort_all_objects();
        to_raw_value(&stored).unwrap_or_default()
    }
}

impl<Rules: DeserializeOwned> Manifest<Rules> {
    /// A key that is unknown here is refused: to ignore it would be to serve another package.
    pub fn from_stored(stored: &RawValue) -> Result<Self, ManifestError> {
        serde_json::from_str(stored.get()).map_err(|error| {
            let advice = "if a later release of tfbridge added the package, install that release";
            ManifestError(format!(
                "the manifest in the package's parameter cannot be read ({error}); {advice}"
            ))
        })
    }
}
