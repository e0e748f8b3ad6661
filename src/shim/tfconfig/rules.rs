//! A resource's `lifecycle` block, which holds only literals and paths.

use hcl::expr::{Expression, TemplateExpr, TraversalOperator};

use super::body::Body;
use crate::shim::value::{Path, Step};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lifecycle {
    pub ignore_changes: Ignored,
    pub prevent_destroy: bool,
    pub create_before_destroy: bool,
    pub replace_triggered_by: Vec<Trigger>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ignored {
    All,
    Paths(Vec<Path>),
}

impl Default for Ignored {
    fn default() -> Self {
        Self::Paths(Vec::new())
    }
}

/// An entry of `replace_triggered_by`, such as `aws_vpc.main[count.index].id`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trigger {
    /// `TYPE.NAME`, in the same module.
    pub resource: String,
    pub instance: Instance,
    /// Empty if any change of the instance counts.
    pub path: Path,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Instance {
    /// No key is written: the only instance, or all.
    Every,
    Keyed(Step),
    /// `count.index` or `each.key`.
    SameKey,
}

impl Lifecycle {
    /// Takes on what the block sets, so that an override file's block can follow the first one.
    pub(super) fn update(&mut self, block: &Body) -> Result<(), &'static str> {
        // OpenTofu allows an expression, which may be true.
        let flag = |name| match block.arguments.get(name)? {
            Expression::Bool(false) | Expression::Null => Some(false),
            Expression::String(text) => Some(text != "false"),
            _ => Some(true),
        };
        self.prevent_destroy = flag("prevent_destroy").unwrap_or(self.prevent_destroy);
        self.create_before_destroy = flag("create_before_destroy").unwrap_or(self.create_before_destroy);
        if let Some(given) = block.arguments.get("ignore_changes") {
            let ignored = ignored(given).ok_or("ignore_changes must be `all` or a list of attributes")?;
            if ignored != Ignored::default() {
                self.ignore_changes = ignored;
            }
        }
        if let Some(given) = block.arguments.get("replace_triggered_by") {
            self.replace_triggered_by = each(given, trigger)
                .ok_or("replace_triggered_by must be a list of references to resources")?;
        }
        Ok(())
    }
}

fn each<T>(list: &Expression, read: impl Fn(&Expression) -> Option<T>) -> Option<Vec<T>> {
    if let Expression::Array(items) = list { items.iter().map(read).collect() } else { None }
}

fn ignored(given: &Expression) -> Option<Ignored> {
    if traversal(given).is_some_and(|(root, rest)| root == "all" && rest.is_empty()) {
        return Some(Ignored::All);
    }
    let path = |item: &Expression| {
        let (root, rest) = traversal(item)?;
        std::iter::once(Some(root.as_str().into())).chain(rest.iter().map(step)).collect()
    };
    each(given, path).map(Ignored::Paths)
}

fn trigger(given: &Expression) -> Option<Trigger> {
    let (type_name, rest) = traversal(given)?;
    let (TraversalOperator::GetAttr(name), rest) = rest.split_first()? else { return None };
    let (instance, rest) = match rest.split_first() {
        None | Some((TraversalOperator::GetAttr(_), _)) => (Instance::Every, rest),
        Some((key, rest)) => (step(key).map_or(Instance::SameKey, Instance::Keyed), rest),
    };
    let path = rest.iter().map(step).collect::<Option<_>>()?;
    Some(Trigger { resource: format!("{type_name}.{name}"), instance, path })
}

/// JSON, and Terraform 0.11, write a path as a string.
fn traversal(given: &Expression) -> Option<(String, Vec<TraversalOperator>)> {
    let quoted = |text: &str| match text.parse().ok()? {
        Expression::String(_) | Expression::TemplateExpr(_) => None,
        inner => traversal(&inner),
    };
    match given {
        Expression::Variable(name) => Some((name.to_string(), Vec::new())),
        Expression::Traversal(path) => {
            traversal(&path.expr).map(|(root, first)| (root, [first, path.operators.clone()].concat()))
        }
        Expression::String(text) => quoted(text),
        Expression::TemplateExpr(template) => match &**template {
            TemplateExpr::QuotedString(text) => quoted(text.strip_prefix("${")?.strip_suffix('}')?),
            TemplateExpr::Heredoc(_) => None,
        },
        _ => None,
    }
}

fn step(operator: &TraversalOperator) -> Option<Step> {
    let index = |number: u64| usize::try_from(number).ok().map(Step::Index);
    match operator {
        TraversalOperator::GetAttr(name) => Some(name.as_str().into()),
        TraversalOperator::Index(Expression::String(key)) => Some(key.as_str().into()),
        TraversalOperator::Index(Expression::Number(number)) => index(number.as_u64()?),
        TraversalOperator::LegacyIndex(number) => index(*number),
        _ => None,
    }
}
