//! What can be said of an expression without evaluating it, by following its names to where they are defined.

use std::collections::{BTreeSet, HashSet};

use hcl::expr::{Expression, ObjectKey, Operation, TraversalOperator};
use hcl::template::{Directive, Element, Template};
use serde_json::Value as Json;

use super::Configuration;
use super::body::Body;

/// Definitions that refer to each other in a circle end here.
const MAX_STEPS: usize = 64;
/// The functions that can answer with an argument, or a part of one, that is null.
const PASSING: [&str; 9] =
    ["try", "lookup", "element", "sensitive", "nonsensitive", "tostring", "tonumber", "tobool", "jsondecode"];

/// Where an expression stands.
#[derive(Clone)]
pub(super) struct Scope<'a> {
    pub configuration: &'a Configuration,
    /// The module's address.
    pub module: String,
    /// The `for_each` of its block and of the `dynamic` blocks around it.
    pub iterated: Vec<&'a Expression>,
}

/// All that an expression's value can be made of.
#[derive(Default)]
pub struct Sources {
    /// Each resource block, with the attribute that is named, or with "" if it is taken whole.
    pub references: BTreeSet<(String, String)>,
    /// Strings and numbers, as text.
    pub literals: BTreeSet<String>,
    has_null: bool,
    seen: HashSet<*const Expression>,
    seen_in: HashSet<(String, String)>,
}

/// The name that an expression starts with, and the steps after it.
fn traversal(expression: &Expression) -> Option<(&str, &[TraversalOperator])> {
    match expression {
        Expression::Variable(name) => Some((name.as_str(), &[])),
        Expression::Traversal(path) => match &path.expr {
            Expression::Variable(name) => Some((name.as_str(), &path.operators)),
            _ => None,
        },
        _ => None,
    }
}

fn attributes(steps: &[TraversalOperator]) -> impl Iterator<Item = &str> {
    steps.iter().filter_map(|step| {
        if let TraversalOperator::GetAttr(name) = step { Some(name.as_str()) } else { None }
    })
}

impl<'a> Scope<'a> {
    pub(super) fn new(configuration: &'a Configuration, module: &str, block: &'a Body) -> Self {
        Self {
            configuration,
            module: module.to_owned(),
            iterated: block.arguments.get("for_each").into_iter().collect(),
        }
    }

    fn plain(&self, module: String) -> Self {
        Self { configuration: self.configuration, module, iterated: Vec::new() }
    }

    fn qualified(&self, local: &str) -> String {
        if self.module.is_empty() { local.to_owned() } else { format!("{}.{local}", self.module) }
    }

    /// What `var.NAME` or `local.NAME` stands for. For a root variable that is only its default.
    fn definition(&self, root: &str, name: &str) -> Option<(Self, &'a Expression)> {
        let module = self.configuration.modules.get(&self.module)?;
        let here = |expression| (self.plain(self.module.clone()), expression);
        match root {
            "local" => module.locals.get(name).map(here),
            "var" => {
                let passed = || {
                    let (before, call) = self.module.rsplit_once('.')?;
                    let parent = before.strip_suffix("module")?.trim_end_matches('.');
                    let call = self.configuration.modules.get(parent)?.calls.get(call)?;
                    Some((Self::new(self.configuration, parent, call), call.arguments.get(name)?))
                };
                passed().or_else(|| module.variables.get(name)?.arguments.get("default").map(here))
            }
            _ => None,
        }
    }

    /// The value, if it is spelled out, here or where its names lead. A root variable can be given on the
    /// command line, so it is never known.
    pub(super) fn constant(&self, expression: &Expression) -> Option<Json> {
        self.constant_within(expression, MAX_STEPS)
    }

    fn constant_within(&self, expression: &Expression, steps_left: usize) -> Option<Json> {
        let inner = |expression: &Expression| self.constant_within(expression, steps_left);
        let text = |expression: &Expression| match inner(expression)? {
            Json::String(text) => Some(text),
            Json::Number(number) => Some(number.to_string()),
            _ => None,
        };
        match expression {
            Expression::Null => Some(Json::Null),
            Expression::Bool(flag) => Some((*flag).into()),
            Expression::Number(number) => number.to_string().parse().ok().map(Json::Number),
            Expression::String(text) => Some(text.as_str().into()),
            Expression::Parenthesis(within) => inner(within),
            Expression::Array(items) => items.iter().map(inner).collect(),
            Expression::Object(members) => {
                let key = |key: &ObjectKey| {
                    if let ObjectKey::Expression(it) = key { text(it) } else { Some(key.to_string()) }
                };
                members.iter().map(|(name, member)| Some((key(name)?, inner(member)?))).collect()
            }
            Expression::Conditional(it) => {
                inner(if inner(&it.cond_expr)?.as_bool()? { &it.true_expr } else { &it.false_expr })
            }
            Expression::TemplateExpr(template) => match Template::from_expr(template).ok()?.elements() {
                [Element::Interpolation(only)] => inner(&only.expr),
                elements => {
                    let piece = |element: &Element| match element {
                        Element::Literal(text) => Some(text.clone()),
                        Element::Interpolation(it) if it.strip == hcl::template::Strip::None => {
                            text(&it.expr)
                        }
                        _ => None,
                    };
                    elements.iter().map(piece).collect::<Option<String>>().map(Json::String)
                }
            },
            other => {
                let (root, [TraversalOperator::GetAttr(name), rest @ ..]) = traversal(other)? else {
                    return None;
                };
                let (scope, defined) =
                    self.definition(root, name).filter(|_| root != "var" || !self.module.is_empty())?;
                let whole = scope.constant_within(defined, steps_left.checked_sub(1)?)?;
                let part = rest.iter().try_fold(&whole, |value, step| match step {
                    TraversalOperator::GetAttr(name) => value.get(name.as_str()),
                    TraversalOperator::Index(key) if value.is_array() => {
                        value.get(text(key)?.parse::<usize>().ok()?)
                    }
                    TraversalOperator::Index(key) => value.get(text(key)?),
                    _ => None,
                });
                part.cloned()
            }
        }
    }

    /// Whether the value can be null in some instance, as far as the text shows.
    pub(super) fn may_be_null(&self, expression: &Expression) -> bool {
        self.may_be_null_within(expression, MAX_STEPS)
    }

    fn may_be_null_within(&self, expression: &Expression, steps_left: usize) -> bool {
        let inner = |expression: &Expression| self.may_be_null_within(expression, steps_left);
        if let Some(constant) = self.constant(expression) {
            return constant.is_null();
        }
        match expression {
            Expression::Parenthesis(within) => inner(within),
            Expression::Conditional(it) => inner(&it.true_expr) || inner(&it.false_expr),
            Expression::TemplateExpr(template) => Template::from_expr(template)
                .is_ok_and(|it| matches!(it.elements(), [Element::Interpolation(only)] if inner(&only.expr))),
            Expression::FuncCall(call) => match call.name.name.as_str() {
                "one" => true,
                "toset" | "tolist" | "tomap" => call.args.iter().any(inner),
                name => PASSING.contains(&name) && self.sources(expression).has_null,
            },
            Expression::Variable(_) | Expression::Traversal(_) => match traversal(expression) {
                Some(("data", _)) => false,
                Some((root @ ("var" | "local"), [TraversalOperator::GetAttr(name)])) => {
                    self.definition(root, name).is_some_and(|(scope, it)| {
                        steps_left == 0 || scope.may_be_null_within(it, steps_left - 1)
                    })
                }
                _ => self.sources(expression).has_null,
            },
            _ => false,
        }
    }

    pub(super) fn sources(&self, expression: &Expression) -> Sources {
        let mut found = Sources::default();
        self.gather(expression, &mut found);
        found
    }

    pub(super) fn gather_body(&self, body: &Body, found: &mut Sources) {
        let iterated = body.blocks.iter().filter_map(|block| block.for_each.as_ref());
        body.arguments.values().chain(iterated).for_each(|expression| self.gather(expression, found));
        body.blocks.iter().for_each(|block| self.gather_body(&block.body, found));
    }

    pub(super) fn gather(&self, expression: &Expression, found: &mut Sources) {
        let within: Vec<&Expression> = match expression {
            Expression::Null => {
                found.has_null = true;
                return;
            }
            Expression::Number(number) => return found.literals.extend([number.to_string()]),
            Expression::String(text) => return found.literals.extend([text.clone()]),
            Expression::TemplateExpr(template) => {
                return Template::from_expr(template).iter().for_each(|it| self.gather_template(it, found));
            }
            Expression::Variable(name) => return self.follow(name, &[], found),
            Expression::Traversal(path) => {
                match traversal(expression) {
                    Some((root, steps)) => self.follow(root, steps, found),
                    None => self.gather(&path.expr, found),
                }
                return;
            }
            Expression::Array(items) => items.iter().collect(),
            Expression::Object(members) => members.values().collect(),
            Expression::FuncCall(call) => call.args.iter().collect(),
            Expression::Parenthesis(within) => vec![within],
            // A condition chooses a value, and is no part of it.
            Expression::Conditional(it) => vec![&it.true_expr, &it.false_expr],
            Expression::ForExpr(it) => vec![&it.collection_expr, &it.value_expr],
            Expression::Operation(operation) => match &**operation {
                Operation::Unary(it) => vec![&it.expr],
                Operation::Binary(it) => vec![&it.lhs_expr, &it.rhs_expr],
            },
            _ => Vec::new(),
        };
        for inner in within {
            self.gather(inner, found);
        }
    }

    fn gather_template(&self, template: &Template, found: &mut Sources) {
        for element in template.elements() {
            match element {
                Element::Literal(_) => {}
                Element::Interpolation(it) => self.gather(&it.expr, found),
                Element::Directive(directive) => match &**directive {
                    Directive::If(it) => {
                        let branches = std::iter::once(&it.true_template).chain(&it.false_template);
                        branches.for_each(|branch| self.gather_template(branch, found));
                    }
                    Directive::For(it) => {
                        self.gather(&it.collection_expr, found);
                        self.gather_template(&it.template, found);
                    }
                },
            }
        }
    }

    fn follow(&self, root: &str, steps: &[TraversalOperator], found: &mut Sources) {
        let Some(module) = self.configuration.modules.get(&self.module) else { return };
        let mut names = attributes(steps);
        let [first, second] = [(); 2].map(|()| names.next().unwrap_or_default());
        let local = format!("{root}.{first}");
        if module.resources.contains_key(&local) {
            found.references.insert((self.qualified(&local), second.to_owned()));
            return;
        }
        if !["var", "local", "module", "data"].contains(&root) {
            let is_iterator = !["count", "path", "terraform"].contains(&root) && first != "key";
            for iterated in self.iterated.iter().filter(|_| is_iterator) {
                if found.seen.insert(*iterated) {
                    self.gather(iterated, found);
                }
            }
            return;
        }
        if !found.seen_in.insert((self.qualified(&local), second.to_owned())) {
            return;
        }
        if let Some((scope, defined)) = self.definition(root, first) {
            scope.gather(defined, found);
        }
        match root {
            "var" => {
                let ty = module.variables.get(first).and_then(|it| it.arguments.get("type"));
                let text = ty.and_then(|ty| hcl::format::to_string(ty).ok());
                found.has_null |= text.is_some_and(|text| text.contains("optional("));
            }
            "module" => {
                let scope = self.plain(self.qualified(&local));
                let outputs =
                    self.configuration.modules.get(&scope.module).into_iter().flat_map(|it| &it.outputs);
                let taken = outputs.filter(|(name, _)| second.is_empty() || *name == second);
                taken
                    .filter_map(|(_, body)| body.arguments.get("value"))
                    .for_each(|it| scope.gather(it, found));
            }
            "data" => {
                if let Some(data) = module.resources.get(&format!("{local}.{second}")) {
                    Self::new(self.configuration, &self.module, &data.meta).gather_body(&data.body, found);
                }
            }
            _ => {}
        }
    }
}
