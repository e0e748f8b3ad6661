//! What a package's author says beyond the provider's schema, as data. docs/manifests.md describes the file.

mod document;
mod format;
mod limits;
mod stored;

pub use document::{MAX_SIZE, ManifestError, ManifestFile, ManifestIssue};
pub use format::{Manifest, ProviderEntry, section};
