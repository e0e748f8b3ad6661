//! What a block sets, in either syntax. Expressions stay as they were written.

use std::collections::BTreeMap;

use hcl::expr::{Expression, ObjectKey, TemplateExpr};
use serde_json::Value as Json;

const DYNAMIC: &str = "dynamic";
/// In JSON, the key of a comment.
const COMMENT: &str = "//";

/// There is no `Debug`: a configuration can hold credentials.
#[derive(Clone, Default)]
pub struct Body {
    /// Only a schema tells a block from an object in JSON, so there the blocks are here too. [`Body::nested`]
    /// finds both.
    pub arguments: BTreeMap<String, Expression>,
    pub blocks: Vec<Block>,
}

#[derive(Clone)]
pub struct Block {
    pub name: String,
    pub labels: Vec<String>,
    /// That of the `dynamic` block whose `content` this is. It then stands for any number of blocks.
    pub for_each: Option<Expression>,
    pub body: Body,
}

impl Body {
    /// Whether it has an argument or a block of this name. A literal `null` sets nothing.
    pub fn sets(&self, name: &str) -> bool {
        self.arguments.get(name).is_some_and(|given| *given != Expression::Null)
            || self.blocks.iter().any(|block| block.name == name)
    }

    /// The blocks of this name, or the objects that an argument spells out. `None` if an expression computes them.
    pub fn nested(&self, name: &str) -> Option<Vec<Body>> {
        let written = self.arguments.get(name).map_or(Some(Vec::new()), bodies)?;
        let blocks = self.blocks.iter().filter(|block| block.name == name).map(|block| block.body.clone());
        Some(blocks.chain(written).collect())
    }

    /// The argument, if it is a string without interpolation.
    pub fn text(&self, name: &str) -> Option<&str> {
        if let Expression::String(text) = self.arguments.get(name)? { Some(text) } else { None }
    }

    /// The blocks of this name that have so many labels. JSON nests one object for each label.
    pub(super) fn labelled(&self, name: &str, labels: usize) -> Option<Vec<(Vec<String>, Body)>> {
        let mut found = Vec::new();
        for block in self.blocks.iter().filter(|block| block.name == name) {
            found.push((block.labels.len() == labels).then(|| (block.labels.clone(), block.body.clone()))?);
        }
        if let Some(expression) = self.arguments.get(name) {
            unnest(expression, labels, &mut Vec::new(), &mut found)?;
        }
        Some(found)
    }

    /// Moves the arguments and blocks of these names to a body of their own.
    pub(super) fn take(&mut self, names: &[&str]) -> Body {
        Body {
            arguments: names.iter().filter_map(|name| self.arguments.remove_entry(*name)).collect(),
            blocks: self.blocks.extract_if(.., |block| names.contains(&block.name.as_str())).collect(),
        }
    }

    /// As an override file does: each argument, and all blocks of a name, take the place of the earlier ones.
    pub(super) fn override_with(&mut self, later: Body) {
        let names = later.arguments.keys().chain(later.blocks.iter().map(|block| &block.name));
        self.take(&names.map(String::as_str).collect::<Vec<_>>());
        self.arguments.extend(later.arguments);
        self.blocks.extend(later.blocks);
    }

    pub(super) fn from_native(body: hcl::Body) -> Self {
        let mut read = Self::default();
        for structure in body {
            match structure {
                hcl::Structure::Attribute(it) => drop(read.arguments.insert(it.key.to_string(), it.expr)),
                hcl::Structure::Block(block) => {
                    let labels: Vec<_> = block.labels.iter().map(|label| label.as_str().to_owned()).collect();
                    let (name, body) = (block.identifier.to_string(), Self::from_native(block.body));
                    match labels.as_slice() {
                        [generated] if name == DYNAMIC => read.add_dynamic(generated, &body),
                        _ => read.blocks.push(Block { name, labels, for_each: None, body }),
                    }
                }
            }
        }
        read
    }

    /// `None` unless the document is an object, or a list of them.
    pub(super) fn from_json(document: &Json) -> Option<Vec<Self>> {
        bodies(&expression_of(document))
    }

    fn add_dynamic(&mut self, name: &str, dynamic: &Body) {
        let for_each = Some(dynamic.arguments.get("for_each").cloned().unwrap_or(Expression::Null));
        let block =
            |body| Block { name: name.to_owned(), labels: Vec::new(), for_each: for_each.clone(), body };
        self.blocks.extend(dynamic.nested("content").into_iter().flatten().map(block));
    }
}

fn members(expression: &Expression) -> Option<Vec<(&str, &Expression)>> {
    let Expression::Object(object) = expression else { return None };
    let mut found = Vec::new();
    for (key, value) in object {
        match key {
            ObjectKey::Identifier(name) => found.push((name.as_str(), value)),
            ObjectKey::Expression(Expression::String(name)) => found.push((name.as_str(), value)),
            _ => return None,
        }
    }
    Some(found)
}

fn bodies(expression: &Expression) -> Option<Vec<Body>> {
    match expression {
        Expression::Null => Some(Vec::new()),
        Expression::Array(items) => Some(items.iter().map(bodies).collect::<Option<Vec<_>>>()?.concat()),
        object => {
            let written = members(object)?.into_iter().filter(|(name, _)| *name != COMMENT);
            let arguments = written.map(|(name, value)| (name.to_owned(), value.clone())).collect();
            let mut body = Body { arguments, blocks: Vec::new() };
            let dynamic = body.labelled(DYNAMIC, 1).unwrap_or_default();
            for (labels, dynamic) in dynamic.iter().filter(|(_, dynamic)| dynamic.sets("content")) {
                body.arguments.remove(DYNAMIC);
                body.add_dynamic(&labels[0], dynamic);
            }
            Some(vec![body])
        }
    }
}

fn unnest(
    expression: &Expression,
    count: usize,
    labels: &mut Vec<String>,
    found: &mut Vec<(Vec<String>, Body)>,
) -> Option<()> {
    if labels.len() == count {
        found.extend(bodies(expression)?.into_iter().map(|body| (labels.clone(), body)));
    } else if let Expression::Array(items) = expression {
        items.iter().try_for_each(|item| unnest(item, count, labels, found))?;
    } else {
        for (label, inner) in members(expression)? {
            labels.push(label.to_owned());
            unnest(inner, count, labels, found)?;
            labels.pop();
        }
    }
    Some(())
}

/// In JSON every string is a template.
fn expression_of(json: &Json) -> Expression {
    match json {
        Json::Null => Expression::Null,
        Json::Bool(flag) => Expression::Bool(*flag),
        Json::Number(number) => {
            let digits = number.as_str();
            digits.parse().unwrap_or_else(|_| Expression::String(digits.to_owned()))
        }
        Json::String(text) if text.contains("${") || text.contains("%{") => {
            TemplateExpr::QuotedString(text.clone()).into()
        }
        Json::String(text) => Expression::String(text.clone()),
        Json::Array(items) => Expression::Array(items.iter().map(expression_of).collect()),
        Json::Object(members) => {
            let key = |key: &String| ObjectKey::Expression(Expression::String(key.clone()));
            Expression::Object(
                members.iter().map(|(name, value)| (key(name), expression_of(value))).collect(),
            )
        }
    }
}
