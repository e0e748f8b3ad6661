//! What a provider says about itself: its settings and the schemas of all that it offers.

mod block;
mod catalog;
#[cfg(test)]
pub mod test_schema;

use std::sync::Arc;

pub use block::{Block, Field, Nested, Nesting, Presence};
pub use catalog::Catalog;

use super::value::Type;

/// The schema of one resource, data source, identity or the like.
#[derive(Clone, Debug, Default)]
pub struct Schema {
    pub version: i64,
    pub block: Block,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub parameters: Vec<Parameter>,
    pub variadic: Option<Parameter>,
    pub returns: Type,
    pub summary: String,
    pub description: String,
    pub deprecation: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub ty: Type,
    pub nullable: bool,
    pub description: String,
}

/// The kinds of thing that a provider offers. Each kind has names of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Resource,
    DataSource,
    Ephemeral,
    List,
    Action,
    Function,
}

impl Kind {
    pub const ALL: [Self; 6] =
        [Self::Resource, Self::DataSource, Self::Ephemeral, Self::List, Self::Action, Self::Function];
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Resource => "resource",
            Self::DataSource => "data source",
            Self::Ephemeral => "ephemeral resource",
            Self::List => "list resource",
            Self::Action => "action",
            Self::Function => "function",
        })
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Capabilities {
    pub plan_destroy: bool,
    /// A new process needs no schema call before it works.
    pub schema_optional: bool,
    pub move_state: bool,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("the provider's schema is invalid: {0}")]
pub struct SchemaError(pub String);

#[derive(Clone, Default)]
pub struct ProviderSchema {
    pub config: Arc<Schema>,
    pub meta: Option<Arc<Schema>>,
    pub capabilities: Capabilities,
    pub resources: Catalog<Schema>,
    /// By the name of the resource that they identify.
    pub identities: Catalog<Schema>,
    pub data_sources: Catalog<Schema>,
    pub ephemerals: Catalog<Schema>,
    pub lists: Catalog<Schema>,
    pub actions: Catalog<Schema>,
    pub functions: Catalog<Function>,
}

impl ProviderSchema {
    /// The schemas of a kind. Functions have signatures instead.
    pub fn catalog(&self, kind: Kind) -> Option<&Catalog<Schema>> {
        match kind {
            Kind::Resource => Some(&self.resources),
            Kind::DataSource => Some(&self.data_sources),
            Kind::Ephemeral => Some(&self.ephemerals),
            Kind::List => Some(&self.lists),
            Kind::Action => Some(&self.actions),
            Kind::Function => None,
        }
    }

    /// In sorted order.
    pub fn names(&self, kind: Kind) -> Vec<&str> {
        self.catalog(kind)
            .map_or_else(|| self.functions.names().collect(), |catalog| catalog.names().collect())
    }

    pub fn declares(&self, kind: Kind, name: &str) -> bool {
        self.catalog(kind).map_or_else(|| self.functions.contains(name), |catalog| catalog.contains(name))
    }

    /// The schema of a name that is expected to exist.
    pub fn get(&self, kind: Kind, name: &str) -> Result<Arc<Schema>, SchemaError> {
        let found = self.catalog(kind).and_then(|catalog| catalog.get(name));
        found.unwrap_or_else(|| Err(SchemaError(format!("it has no {kind} {name}"))))
    }
}
