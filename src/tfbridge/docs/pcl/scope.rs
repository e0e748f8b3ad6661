//! What an example declares, and what its conversion has found so far.

use std::collections::HashMap;
use std::sync::Arc;

use hcl::edit::Span;
use hcl::edit::expr::Expression;
use hcl::edit::structure::{Block, Body, Structure};
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::syntax::Names;
use super::types::Typed;
use crate::shim::schema::Kind;
use crate::tfbridge::mapping::{Entity, Field, Object, Package, tokens};

/// A function of PCL that examples have no other use for, and that leaves a value's type as it is.
pub const CERTAIN: &str = "unsecret";
/// Locals are written out where they are used, which could otherwise take exponential time or never end.
const MOST_WORK: usize = 4 << 20;
/// What a step counts for, beside each byte that it writes.
const STEP: usize = 80;
const DEEPEST: usize = 80;

/// Why an example is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Reason {
    /// It is not HCL.
    Malformed,
    /// Terraform would refuse it too.
    Unfit,
    /// It is right, and needs more than the conversion has.
    Unsupported,
}

pub struct Stop {
    pub offset: usize,
    pub reason: Reason,
    pub message: String,
}

pub fn stop<T>(reason: Reason, at: &dyn Span, message: impl Into<String>) -> Result<T, Stop> {
    Err(Stop { offset: at.span().map_or(0, |span| span.start), reason, message: message.into() })
}

pub fn keyword(kind: Kind) -> Option<&'static str> {
    match kind {
        Kind::Resource => Some("resource"),
        Kind::DataSource => Some("data"),
        Kind::Ephemeral => Some("ephemeral"),
        Kind::Action => Some("action"),
        Kind::List | Kind::Function => None,
    }
}

/// A block that becomes a resource or a call.
pub struct Node<'b> {
    pub block: &'b Block,
    pub entity: Arc<Entity>,
    pub label: &'b str,
}

#[derive(Default)]
pub struct Declared<'b> {
    pub nodes: Vec<Node<'b>>,
    /// Providers with an alias. The others are the stack's configuration.
    pub providers: HashMap<&'b str, &'b Block>,
    pub variables: HashMap<&'b str, &'b Block>,
    pub locals: HashMap<&'b str, &'b Expression>,
    pub outputs: Vec<(&'b str, &'b Block)>,
    /// The provider's functions, by name.
    pub functions: HashMap<String, Arc<Entity>>,
}

impl<'b> Declared<'b> {
    /// Blocks that the package does not serve are passed over, and so are empty ones that stand for "some resource".
    pub fn read(package: &Package, body: &'b Body) -> Result<Self, Stop> {
        let mut declared = Self::default();
        for structure in body {
            let Structure::Block(block) = structure else {
                return stop(Reason::Malformed, structure, "an argument stands outside any block");
            };
            let labels: Vec<&str> =
                block.labels.iter().map(hcl::edit::structure::BlockLabel::as_str).collect();
            let kind = Kind::ALL.into_iter().find(|&kind| keyword(kind) == Some(block.ident.as_str()));
            match (block.ident.as_str(), &labels[..], kind) {
                (_, &[tf_name, label], Some(kind)) => {
                    declared.add_node(package, block, kind, tf_name, label)?;
                }
                ("provider", &[name], _) if name == package.prefix => {
                    let alias = block.body.get_attribute("alias").and_then(|alias| alias.value.as_str());
                    declared.providers.extend(alias.map(|alias| (alias, block)));
                }
                ("variable", &[name], _) => drop(declared.variables.insert(name, block)),
                ("output", &[name], _) => declared.outputs.push((name, block)),
                ("locals", [], _) => {
                    declared.locals.extend(block.body.attributes().map(|it| (it.key.as_str(), &it.value)));
                }
                ("provider" | "terraform" | "module" | "import" | "moved" | "removed" | "check", ..) => {}
                (other, ..) => {
                    return stop(Reason::Malformed, block, format!("Terraform has no such block `{other}`"));
                }
            }
        }
        let functions = package.entries().iter().filter(|entry| entry.kind == Kind::Function);
        declared
            .functions
            .extend(functions.filter_map(|it| Some((it.tf_name.clone(), package.entity(it).ok()?))));
        Ok(declared)
    }

    fn add_node(
        &mut self,
        package: &Package,
        block: &'b Block,
        kind: Kind,
        tf_name: &str,
        label: &'b str,
    ) -> Result<(), Stop> {
        let Some(entry) = package.by_name(kind, tf_name) else {
            let is_ours = tf_name.strip_prefix(&package.prefix).is_some_and(|rest| rest.starts_with('_'));
            let provider = block.body.get_attribute("provider").map(|provider| provider.value.to_string());
            let is_ours = is_ours
                && provider.is_none_or(|name| {
                    name.trim().trim_matches('"').split('.').next() == Some(&package.prefix)
                });
            if is_ours && !package.schema.declares(kind, tf_name) {
                return stop(Reason::Unfit, block, format!("the provider has no {kind} {tf_name}"));
            }
            return Ok(());
        };
        let entity = package.entity(entry).or_else(|error| stop(Reason::Unfit, block, error.to_string()))?;
        if !block.body.is_empty() || !entity.object().visible().any(Field::is_required_input) {
            self.nodes.push(Node { block, entity, label });
        }
        Ok(())
    }
}

/// Which generator's faults the PCL is written around.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Usual,
    /// Has [`CERTAIN`] around each optional output that an input takes.
    Typescript,
    /// Keeps each string whole. This generator quotes them all correctly, but for a lone line break.
    Yaml,
}

pub struct Scope<'d> {
    pub package: &'d Package,
    pub declared: &'d Declared<'d>,
    pub names: Names,
    /// What the program calls each node.
    pub node_names: Vec<String>,
    /// The node that is being converted.
    pub current: usize,
    /// Variables, locals and providers that have been declared, by their address.
    pub known: IndexMap<String, Typed<'d>>,
    pub configs: Vec<String>,
    pub statements: Vec<String>,
    pub tokens: IndexSet<String>,
    /// How many references stand for a value of another primitive type.
    pub conversions: usize,
    pub style: Style,
    work: usize,
    depth: usize,
}

impl<'d> Scope<'d> {
    pub fn new(package: &'d Package, declared: &'d Declared<'d>, style: Style) -> Self {
        // Programs import the package and its modules by their names.
        let modules = declared.nodes.iter().flat_map(|node| tokens::split(&node.entity.token).0.split(':'));
        let mut names = Names::new(modules.map(str::to_owned).chain([package.name.clone()]));
        let name = |node: &Node<'_>| {
            let class = tokens::split(&node.entity.token).1;
            names.claim(node.label, class.strip_prefix("get").unwrap_or(class))
        };
        let node_names = declared.nodes.iter().map(name).collect();
        let (known, configs, statements, tokens) = Default::default();
        Self {
            package,
            declared,
            names,
            node_names,
            current: 0,
            known,
            configs,
            statements,
            tokens,
            conversions: 0,
            style,
            work: 0,
            depth: 0,
        }
    }

    /// The code of a value that must be set.
    pub fn certain(&self, value: Typed<'_>) -> String {
        if value.is_optional && self.style == Style::Typescript {
            format!("{CERTAIN}({})", value.code)
        } else {
            value.code
        }
    }

    /// The lines of an object. Null is the same as nothing.
    pub fn members(
        &self,
        object: &Object,
        mut given: Vec<(&Field, Typed<'_>)>,
        at: &dyn Span,
    ) -> Result<Vec<String>, Stop> {
        given.retain(|(_, value)| value.code != "null");
        let is_given = |field: &Field| given.iter().any(|(other, _)| other.tf_name == field.tf_name);
        if let Some(missing) = object.visible().find(|field| field.is_required_input() && !is_given(field)) {
            return stop(Reason::Unfit, at, format!("the required `{}` is missing", missing.tf_name));
        }
        let line = |(field, value): (&Field, Typed<'_>)| format!("{} = {}", field.name, self.certain(value));
        Ok(given.into_iter().map(line).collect())
    }

    /// Declares a local for the code, and gives its name.
    pub fn named(&mut self, label: &str, code: &str) -> String {
        let name = self.names.claim(label, "Value");
        self.statements.push(format!("{name} = {code}"));
        name
    }

    pub fn spend(&mut self, work: usize, at: &dyn Span) -> Result<(), Stop> {
        self.work += work;
        if self.work > MOST_WORK || self.depth > DEEPEST {
            return stop(
                Reason::Unsupported,
                at,
                "its values are too large or too deep, or refer to themselves",
            );
        }
        Ok(())
    }

    /// Takes one step into an expression.
    pub fn within<T>(
        &mut self,
        at: &dyn Span,
        step: impl FnOnce(&mut Self) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        self.depth += 1;
        self.spend(STEP, at)?;
        let result = step(self);
        self.depth -= 1;
        result
    }
}

pub fn settable<'o>(object: &'o Object, name: &str, at: &dyn Span) -> Result<&'o Field, Stop> {
    match object.by_terraform_name(name) {
        None => stop(Reason::Unfit, at, format!("the schema has no `{name}` here")),
        Some(field) if !field.presence.is_configurable() => {
            stop(Reason::Unfit, at, format!("`{name}` cannot be set"))
        }
        Some(field) if field.omitted => stop(Reason::Unsupported, at, format!("the package omits `{name}`")),
        Some(field) => Ok(field),
    }
}
