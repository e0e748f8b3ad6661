//! Resources with expressions in the place of their values.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value as Json;

use super::super::links::{Link, Piece, Reach};
use super::super::names::{self, Distinct};
use crate::shim::tfconfig::Sources;
use crate::tfbridge::mapping::Shape;
use crate::tfbridge::mapping::convert::WITHHELD;
use crate::tfbridge::pulumi::property::Property;
use crate::tfbridge::schema::Language;

pub(in super::super) struct Program {
    pub language: Language,
    /// Each comes after those that it refers to.
    pub nodes: Vec<Node>,
    pub outputs: Vec<(String, Expr)>,
    pub secrets: Vec<Secret>,
    /// By an object's position in the state, its node.
    pub node_of: HashMap<usize, usize>,
    /// Those of nodes and of secrets.
    keys: Distinct,
    /// By JSON text and whether its place has no type, each secret's position.
    known: HashMap<(String, bool), usize>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(in super::super) enum NodeKind {
    #[default]
    Resource,
    Provider,
    Component,
}

/// Other nodes are given by their positions.
#[derive(Default)]
pub(in super::super) struct Node {
    pub kind: NodeKind,
    /// From [`Program::key`].
    pub key: String,
    pub token: String,
    pub name: String,
    pub properties: Vec<(String, Expr)>,
    pub parent: Option<usize>,
    pub provider: Option<usize>,
    pub depends_on: Vec<usize>,
    /// Property paths.
    pub ignored: Vec<String>,
    pub protect: bool,
    pub creates_first: bool,
}

pub(in super::super) enum Expr {
    /// Null, a boolean or a number.
    Scalar(Json),
    /// A number that a double would round.
    Digits(String),
    Text(String),
    /// Texts and references.
    Template(Vec<Expr>),
    Reference {
        node: usize,
        property: String,
    },
    /// Marks what is inside.
    Secret(Box<Expr>),
    /// A position in [`Program::secrets`].
    Configured(usize),
    List(Vec<Expr>),
    Object(Vec<(String, Expr)>),
}

/// A value in the stack's configuration.
pub(in super::super) struct Secret {
    pub key: String,
    pub value: Json,
    /// Whether it goes where any type will do.
    pub is_untyped: bool,
}

impl Secret {
    pub(super) fn is_collection(&self) -> bool {
        self.value.is_array() || self.value.is_object()
    }

    /// A write-only value, which the user has to set.
    pub(in super::super) fn is_missing(&self) -> bool {
        self.value == WITHHELD
    }
}

/// What an expression is for.
pub(in super::super) struct Site<'a> {
    /// What its secrets are named after.
    pub label: String,
    pub reach: Option<&'a Reach<'a>>,
    /// Those of the expression in the configuration.
    pub sources: Option<&'a Sources>,
    /// The numbers that the value has as strings.
    pub digits: &'a [String],
    /// Gets the positions of the objects that it refers to.
    pub referred: BTreeSet<usize>,
}

impl<'a> Site<'a> {
    pub(in super::super) fn new(label: String, reach: Option<&'a Reach<'a>>) -> Self {
        Self { label, reach, sources: None, digits: &[], referred: BTreeSet::new() }
    }
}

impl Program {
    pub(in super::super) fn new(language: Language) -> Self {
        let (nodes, outputs, secrets, node_of, keys, known) = Default::default();
        Self { language, nodes, outputs, secrets, node_of, keys, known }
    }

    /// An identifier that nothing else in the program has.
    pub(in super::super) fn key(&mut self, label: &str) -> String {
        self.keys.claim(&names::identifier(label))
    }

    pub(in super::super) fn add(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn reference(&self, link: &Link, site: &mut Site<'_>) -> Expr {
        site.referred.insert(link.position);
        Expr::Reference { node: self.node_of[&link.position], property: link.property.clone() }
    }

    pub(in super::super) fn expression(
        &mut self,
        shape: &Shape,
        value: &Property,
        site: &mut Site<'_>,
    ) -> Expr {
        let text = value.as_str().filter(|text| !site.digits.iter().any(|digits| digits == text));
        if let Some(link) =
            text.zip(site.reach).and_then(|(text, reach)| reach.whole(text, value.is_secret(), site.sources))
        {
            let reference = self.reference(link, site);
            return if value.is_secret() && !link.is_secret {
                Expr::Secret(reference.into())
            } else {
                reference
            };
        }
        match value {
            Property::Secret(_) if text == Some("") => Expr::Secret(Expr::Text(String::new()).into()),
            Property::Secret(inner) => self.secret(shape, inner, site),
            Property::String(digits) if text.is_none() => Expr::Digits(digits.to_string()),
            Property::String(text) => {
                let pieces = site.reach.map(|reach| reach.parts(text, site.sources)).unwrap_or_default();
                if pieces.len() < 2 {
                    return Expr::Text(text.to_string());
                }
                let piece = |piece| match piece {
                    Piece::Text(text) => Expr::Text(text.to_owned()),
                    Piece::Link(link) => self.reference(link, site),
                };
                Expr::Template(pieces.into_iter().map(piece).collect())
            }
            Property::Array(items) => {
                let item = |(index, item)| self.expression(shape.of_item(index), item, site);
                Expr::List(items.iter().enumerate().map(item).collect())
            }
            Property::Object(members) => {
                let member = |(key, it): (&String, _)| {
                    (key.clone(), self.expression(shape.of_member(key).0, it, site))
                };
                Expr::Object(members.iter().map(member).collect())
            }
            scalar => Expr::Scalar(scalar.to_plain_json()),
        }
    }

    fn secret(&mut self, shape: &Shape, value: &Property, site: &mut Site<'_>) -> Expr {
        // Go cannot read an SDK's own types from the configuration, so each part is read by itself.
        if self.language == Language::Go && shape.object().is_some() {
            let parts = match value.plain().clone() {
                Property::Array(items) => Property::Array(items.into_iter().map(Property::secret).collect()),
                other => Property::object(
                    other.members().iter().map(|(key, it)| (key.clone(), it.clone().secret())),
                ),
            };
            return self.expression(shape, &parts, site);
        }
        let (value, is_untyped) = (value.to_plain_json(), matches!(shape, Shape::Dynamic));
        let identity = (value.to_string(), is_untyped && self.language == Language::Go);
        if let Some(&known) = self.known.get(&identity).filter(|_| value != WITHHELD && !value.is_boolean()) {
            return Expr::Configured(known);
        }
        let key = self.key(&site.label);
        self.known.insert(identity, self.secrets.len());
        self.secrets.push(Secret { key, value, is_untyped });
        Expr::Configured(self.secrets.len() - 1)
    }
}
