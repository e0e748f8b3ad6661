//! The API for a plugin that needs code beside its manifest.

use std::process::ExitCode;
use std::sync::Arc;

use serde_json::{Map, Value};

use crate::tfbridge::cli;
use crate::tfbridge::mapping::hooks::{Hook, Hooks};

/// A Pulumi plugin made of a manifest and of hooks, for what a manifest cannot say.
///
/// Resources and attributes go by their Terraform names. A hook that names one that the provider lacks
/// fails the plugin's first call. A hook may run several times, in previews too, and must answer the
/// same for the same values.
///
/// ```no_run
/// use std::process::ExitCode;
///
/// const MANIFEST: &str = r#"
/// name = "pets"
/// version = "1.0.0"
/// provider = [{ source = "hashicorp/random", version = "3.9.0" }]
/// "#;
///
/// fn main() -> ExitCode {
///     pulumi_tfbridge::Plugin::new(MANIFEST)
///         .compute_id("random_integer", ["min", "max"], |[min, max]| Some(format!("{min}..{max}")))
///         .serve()
/// }
/// ```
#[must_use = "a plugin does nothing until it is served"]
pub struct Plugin {
    manifest: String,
    hooks: Hooks,
}

impl Plugin {
    /// Takes the text of a manifest, in which a provider's path is relative to the plugin's binary.
    ///
    /// In an archive from `tfbridge package --binary`, the archive's manifest takes the place of this one.
    pub fn new(manifest: impl Into<String>) -> Self {
        Self { manifest: manifest.into(), hooks: Hooks::default() }
    }

    /// Computes a resource's Pulumi ID from the values that the attributes in `reads` have in its
    /// Terraform state. With `None`, a new resource gets a random ID and an existing one keeps its own.
    ///
    /// Pulumi stores IDs in the clear, so an ID must not give a sensitive attribute away.
    pub fn compute_id<const N: usize>(
        mut self,
        resource: &str,
        reads: [&str; N],
        compute: impl Fn([Value; N]) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        let function = Arc::new(move |values: Vec<Value>| compute(values.try_into().ok()?));
        self.hooks.ids.insert(resource.to_owned(), Hook { reads: reads.map(String::from).into(), function });
        self
    }

    /// Computes a top-level input that neither the program nor the manifest gives, from the inputs in
    /// `reads`. With `None` it stays unset.
    ///
    /// The values are as a program writes them, and null where unset. If one is secret, so is the result.
    /// If one is unknown, so is the result, and `compute` is not called.
    pub fn compute_default<const N: usize>(
        mut self,
        resource: &str,
        attribute: &str,
        reads: [&str; N],
        compute: impl Fn([Value; N]) -> Option<Value> + Send + Sync + 'static,
    ) -> Self {
        let function = Arc::new(move |values: Vec<Value>| compute(values.try_into().ok()?));
        let hook = Hook { reads: reads.map(String::from).into(), function: function as _ };
        self.hooks.defaults.insert((resource.to_owned(), attribute.to_owned()), hook);
        self
    }

    /// Changes the provider's settings before the provider sees them, or refuses them with a message.
    ///
    /// They have Terraform's names and shapes, are null where unset, and hold secrets in the clear.
    /// The stack stores what the program gave, not the result. Several hooks run in the order given.
    pub fn adjust_config(
        mut self,
        adjust: impl Fn(&mut Map<String, Value>) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        self.hooks.config.push(Arc::new(adjust));
        self
    }

    /// Serves the Pulumi engine until it ends the plugin. Call it from `main`, outside any async runtime.
    #[must_use]
    pub fn serve(self) -> ExitCode {
        cli::serve_embedded(&self.manifest, self.hooks)
    }
}
