//! What a package's author says beyond the provider's schema, as data. docs/manifests.md describes the file.

mod document;
mod format;
mod hooks;
mod overrides;
mod stored;

pub use document::{Document, MAX_SIZE, ManifestError, Mistake};
pub use format::{About, Manifest, ProviderEntry, section};
pub use hooks::{ComputeDefault, ComputeId, Hook, Hooks};
pub use overrides::{
    AssetForm, AutoName, AutoNameRule, DefaultRule, EntityRules, FieldRules, Overrides, ReplaceOrder,
};
