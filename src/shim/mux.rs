//! One provider or several, acting as one: each name goes to the server that declares it.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::join_all;

use super::diagnostics::{Diagnostic, Diagnostics};
use super::provider::{Outcome, Provider};
use super::schema::{Block, Kind, ProviderSchema, Schema};
use super::value::{Path, Step, Value};

/// For a name that several servers declare, the position of the one that serves it.
pub type Picks = BTreeMap<(Kind, String), usize>;

pub struct Mux {
    servers: Vec<Arc<dyn Provider>>,
    picks: Picks,
    schema: Arc<ProviderSchema>,
}

#[derive(Debug, thiserror::Error)]
pub enum MuxError {
    #[error("{}", .0.iter().map(Clash::to_string).collect::<Vec<_>>().join("\n"))]
    DeclaredTwice(Vec<Clash>),
    #[error("{first} and {second} cannot act as one provider, because their {what} differ:\n{diff}")]
    SchemasDiffer { what: &'static str, first: String, second: String, diff: String },
}

#[derive(Debug, thiserror::Error)]
#[error("the {kind} {name} is declared by both {first} and {second}")]
pub struct Clash {
    pub kind: Kind,
    pub name: String,
    pub first: String,
    pub second: String,
}

impl Mux {
    pub fn new(servers: Vec<Arc<dyn Provider>>, picks: Picks) -> Result<Self, MuxError> {
        let schema = match servers.as_slice() {
            [only] => only.schema().clone(),
            several => Arc::new(merge(several, &picks)?),
        };
        Ok(Self { servers, picks, schema })
    }

    /// All that the servers offer. Capabilities are each server's own, and not in here.
    pub fn schema(&self) -> &Arc<ProviderSchema> {
        &self.schema
    }

    /// The server of a name, with its position.
    pub fn route(&self, kind: Kind, name: &str) -> Option<(usize, &Arc<dyn Provider>)> {
        self.servers.iter().enumerate().find(|(position, server)| {
            server.schema().declares(kind, name) && is_served_by(&self.picks, kind, name, *position)
        })
    }

    /// The schema of the settings as the servers give it now, where [`Self::schema`] may be from a cache.
    pub async fn current_config_schema(&self, diags: &mut Diagnostics) -> Outcome<Arc<Schema>> {
        match self.servers.iter().find(|server| has_fields(&server.schema().config)) {
            Some(server) => server.current_config_schema(diags).await,
            None => Ok(self.schema.config.clone()),
        }
    }

    pub async fn validate_config(&self, config: &Value, diags: &mut Diagnostics) -> Outcome<()> {
        let replies = join_all(self.servers.iter().map(|server| async move {
            let mut own = Diagnostics::default();
            let prepared = server.validate_config(&config_for(&**server, config), &mut own).await;
            (prepared.ok().flatten(), own)
        }));
        let (prepared, logs): (Vec<_>, Vec<_>) = replies.await.into_iter().unzip();
        diags.absorb(logs.into_iter().flatten())?;

        let prepared =
            self.servers.iter().zip(prepared).filter(|(server, _)| has_fields(&server.schema().config));
        let mut prepared =
            prepared.filter_map(|(server, config)| Some((server.label(), config.filter(|c| !c.is_null())?)));
        let Some((first, reference)) = prepared.next() else { return Ok(()) };
        diags.absorb(prepared.flat_map(|(second, config)| {
            differences(&reference, &config).into_iter().map(move |path| {
                Diagnostic::error(format!("{first} and {second} prepare different values for this setting"))
                    .detail("Set it explicitly, so that neither applies a default of its own.")
                    .at(path)
            })
        }))
    }

    pub async fn configure(&self, config: &Value, diags: &mut Diagnostics) -> Outcome<()> {
        let logs = join_all(self.servers.iter().map(|server| async move {
            let mut own = Diagnostics::default();
            // The diagnostics tell the outcome.
            let _ = server.configure(&config_for(&**server, config), &mut own).await;
            own
        }));
        diags.absorb(logs.await.into_iter().flatten())
    }

    pub async fn stop(&self) {
        join_all(self.servers.iter().map(|server| server.stop())).await;
    }

    pub async fn shut_down(&self) {
        join_all(self.servers.iter().map(|server| server.shut_down())).await;
    }
}

fn has_fields(schema: &Schema) -> bool {
    !schema.block.fields.is_empty()
}

fn config_for(server: &dyn Provider, config: &Value) -> Value {
    if has_fields(&server.schema().config) { config.clone() } else { Value::map([]) }
}

fn is_served_by(picks: &Picks, kind: Kind, name: &str, position: usize) -> bool {
    picks.is_empty() || picks.get(&(kind, name.to_owned())).is_none_or(|&picked| picked == position)
}

fn merge(servers: &[Arc<dyn Provider>], picks: &Picks) -> Result<ProviderSchema, MuxError> {
    let mut merged = ProviderSchema {
        config: common(servers, "provider schemas", |schema| Some(&schema.config))?.unwrap_or_default(),
        meta: common(servers, "provider-meta schemas", |schema| schema.meta.as_ref())?,
        ..ProviderSchema::default()
    };
    let (mut owners, mut clashes) = (BTreeMap::new(), Vec::new());
    for (position, server) in servers.iter().enumerate() {
        let schema = server.schema();
        let keeps = |kind| move |name: &str| is_served_by(picks, kind, name, position);
        for kind in Kind::ALL {
            for name in schema.names(kind).into_iter().filter(|name| keeps(kind)(name)) {
                if let Some(first) = owners.insert((kind, name), server.label()) {
                    let (name, first, second) =
                        (name.to_owned(), first.to_owned(), server.label().to_owned());
                    clashes.push(Clash { kind, name, first, second });
                }
            }
        }
        merged.resources.adopt(&schema.resources, keeps(Kind::Resource));
        merged.identities.adopt(&schema.identities, keeps(Kind::Resource));
        merged.data_sources.adopt(&schema.data_sources, keeps(Kind::DataSource));
        merged.ephemerals.adopt(&schema.ephemerals, keeps(Kind::Ephemeral));
        merged.lists.adopt(&schema.lists, keeps(Kind::List));
        merged.actions.adopt(&schema.actions, keeps(Kind::Action));
        merged.functions.adopt(&schema.functions, keeps(Kind::Function));
    }
    if clashes.is_empty() { Ok(merged) } else { Err(MuxError::DeclaredTwice(clashes)) }
}

/// The schema that all servers share. An empty one matches any.
fn common(
    servers: &[Arc<dyn Provider>],
    what: &'static str,
    part: impl Fn(&ProviderSchema) -> Option<&Arc<Schema>>,
) -> Result<Option<Arc<Schema>>, MuxError> {
    let declared = servers.iter().filter_map(|server| Some((server.label(), part(server.schema())?)));
    let mut declared = declared.filter(|(_, schema)| has_fields(schema));
    let Some((first, mut reference)) = declared.next() else { return Ok(None) };
    let wanted = outline(&reference.block, "");
    for (second, schema) in declared {
        let found = outline(&schema.block, "");
        if found != wanted {
            let diff = similar::TextDiff::from_lines(&wanted, &found)
                .unified_diff()
                .header(first, second)
                .to_string();
            return Err(MuxError::SchemasDiffer {
                what,
                first: first.to_owned(),
                second: second.to_owned(),
                diff,
            });
        }
        // Limits decide which blocks are flattened, and that must not depend on the servers' order.
        if limits(&schema.block) > limits(&reference.block) {
            reference = schema;
        }
    }
    Ok(Some(reference.clone()))
}

fn limits(block: &Block) -> usize {
    let nested = block.fields.values().filter_map(|field| field.nested.as_ref());
    nested.map(|nested| usize::from(nested.max_items > 0) + limits(&nested.block)).sum()
}

/// A line for each field, with all that bears on values. Descriptions and item counts, which only
/// SDKv2 publishes, are left out.
fn outline(block: &Block, prefix: &str) -> String {
    let lines = block.fields.iter().map(|(name, field)| {
        let sensitive = if field.sensitive { ", sensitive" } else { "" };
        match &field.nested {
            Some(nested) => {
                let kind = if nested.is_block {
                    "block".to_owned()
                } else {
                    format!("attribute, {:?}", field.presence)
                };
                let inside = outline(&nested.block, &format!("{prefix}{name}."));
                format!("{prefix}{name}: {:?} {kind}{sensitive}\n{inside}", nested.nesting)
            }
            None => format!("{prefix}{name}: {}, {:?}{sensitive}\n", field.ty.to_json(), field.presence),
        }
    });
    lines.collect()
}

fn differences(first: &Value, second: &Value) -> Vec<Path> {
    let steps: Vec<Step> = match (first, second) {
        _ if first == second => return Vec::new(),
        (Value::Map(a), Value::Map(b)) if a.keys().eq(b.keys()) => a.keys().map(Step::from).collect(),
        (Value::List(a), Value::List(b)) if a.len() == b.len() => (0..a.len()).map(Step::Index).collect(),
        _ => return vec![Path::new()],
    };
    let pairs = steps.into_iter().zip(first.children().zip(second.children()));
    pairs
        .flat_map(|(step, (a, b))| {
            differences(a, b).into_iter().map(move |path| [vec![step.clone()], path].concat())
        })
        .collect()
}
