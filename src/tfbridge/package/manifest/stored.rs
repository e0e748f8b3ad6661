//! A manifest as JSON in a package's parameter, and so in SDKs and stacks.

use serde_json::Value as Json;

use super::{Manifest, ManifestError};

impl Manifest {
    /// Comments and the order of keys do not reach it.
    pub fn to_stored(table: &toml::Table) -> Json {
        let mut stored = serde_json::to_value(table).unwrap_or_default();
        stored.sort_all_objects();
        stored
    }

    /// A key that is unknown here is refused: to ignore it would be to serve another package.
    pub fn from_stored(stored: &Json) -> Result<Self, ManifestError> {
        serde::Deserialize::deserialize(stored).map_err(|error| {
            let advice = "if a later release of tfbridge added the package, install that release";
            ManifestError(format!(
                "the manifest in the package's parameter cannot be read ({error}); {advice}"
            ))
        })
    }
}
