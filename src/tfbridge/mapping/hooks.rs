//! The parts of a package that are code. Only a plugin built on [`crate::Plugin`] has any.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde_json::{Map, Value as Json};

type IdFunction = dyn Fn(Vec<Json>) -> Option<String> + Send + Sync;
type DefaultFunction = dyn Fn(Vec<Json>) -> Option<Json> + Send + Sync;
type ConfigFunction = dyn Fn(&mut Map<String, Json>) -> Result<(), String> + Send + Sync;

/// A function of some attributes' values.
pub struct Hook<Function: ?Sized> {
    /// Terraform names, in the order of the function's arguments.
    pub reads: Vec<String>,
    pub function: Arc<Function>,
}

pub type ComputeId = Hook<IdFunction>;
pub type ComputeDefault = Hook<DefaultFunction>;

#[derive(Clone, Default)]
pub struct Hooks {
    /// By resource.
    pub ids: BTreeMap<String, ComputeId>,
    /// By resource and attribute.
    pub defaults: BTreeMap<(String, String), ComputeDefault>,
    pub config: Vec<Arc<ConfigFunction>>,
}

impl<Function: ?Sized> Clone for Hook<Function> {
    fn clone(&self) -> Self {
        Self { reads: self.reads.clone(), function: self.function.clone() }
    }
}

impl<Function: ?Sized> fmt::Debug for Hook<Function> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a function of {:?}", self.reads)
    }
}
