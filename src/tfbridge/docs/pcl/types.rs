//! The types of an example's expressions, as far as a compiler of its programs would check them.

use std::fmt;

use hcl::edit::expr::{Expression, TraversalOperator};

use super::syntax::quoted;
use crate::tfbridge::mapping::overrides::ShownAs;
use crate::tfbridge::mapping::{Field, Object, Shape};

#[derive(Clone)]
pub enum Type<'e> {
    Any,
    Bool,
    Number,
    Integer,
    String,
    List(Box<Type<'e>>),
    Map(Box<Type<'e>>),
    /// A list in Terraform, and its only element in Pulumi.
    Flattened(Box<Type<'e>>),
    Object(&'e Object),
}

impl<'e> Type<'e> {
    pub fn of_field(field: &'e Field) -> Self {
        let text = match field.shown_as {
            Some(ShownAs::Number) => Self::Number,
            Some(ShownAs::Integer) => Self::Integer,
            Some(ShownAs::Boolean) => Self::Bool,
            None => Self::String,
        };
        Self::of(&field.shape, &text)
    }

    /// `text` is the type that programs see for the strings in it.
    pub fn of(shape: &'e Shape, text: &Self) -> Self {
        let inside = |shape| Box::new(Self::of(shape, text));
        match shape {
            Shape::Bool => Self::Bool,
            Shape::Number => Self::Number,
            Shape::Integer => Self::Integer,
            Shape::NumberText => Self::String,
            Shape::String => text.clone(),
            Shape::Dynamic => Self::Any,
            Shape::List(item) | Shape::Set(item) => Self::List(inside(item)),
            Shape::OneOfList(only) | Shape::OneOfSet(only) => Self::Flattened(inside(only)),
            Shape::Map(value) => Self::Map(inside(value)),
            Shape::Tuple(_) => Self::list(Self::Any),
            Shape::Object(object) => Self::Object(object),
        }
    }

    pub fn list(item: Self) -> Self {
        Self::List(item.into())
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self, Self::Bool | Self::Number | Self::Integer | Self::String)
    }

    /// Whether a program can give it where `wanted` is asked for. Two objects have types of different names.
    pub fn suits(&self, wanted: &Self) -> bool {
        match (self, wanted) {
            (_, Self::Any) | (Self::Any, _) | (Self::Integer, Self::Number) => true,
            (Self::List(have), Self::List(want))
            | (Self::Map(have), Self::Map(want))
            | (Self::Flattened(have), Self::Flattened(want)) => have.suits(want),
            _ => self.is_scalar() && std::mem::discriminant(self) == std::mem::discriminant(wanted),
        }
    }

    /// Whether Terraform might convert it to the other.
    pub fn is_like(&self, other: &Self) -> bool {
        let is_list = |ty: &Self| matches!(ty, Self::List(_) | Self::Flattened(_));
        !self.is_scalar() && !other.is_scalar() && is_list(self) == is_list(other)
    }

    /// A variable's `type`, unless it has objects or `any` in it.
    pub fn declared(constraint: &Expression) -> Option<Self> {
        let Some(call) = constraint.as_func_call() else {
            return match constraint.as_variable()?.as_str() {
                "string" => Some(Self::String),
                "number" => Some(Self::Number),
                "bool" => Some(Self::Bool),
                _ => None,
            };
        };
        let inside = Self::declared(call.args.get(0)?)?.into();
        match call.name.name.as_str() {
            "list" | "set" => Some(Self::List(inside)),
            "map" => Some(Self::Map(inside)),
            _ => None,
        }
    }

    /// As a `config` block declares it.
    pub fn in_pcl(&self) -> Option<String> {
        Some(match self {
            Self::Bool => "bool".to_owned(),
            Self::Number => "number".to_owned(),
            Self::Integer => "int".to_owned(),
            Self::String | Self::Any => "string".to_owned(),
            Self::List(item) => format!("list({})", item.in_pcl()?),
            Self::Map(value) => format!("map({})", value.in_pcl()?),
            Self::Flattened(only) => only.in_pcl()?,
            Self::Object(_) => return None,
        })
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Any => "a value",
            Self::Bool => "a boolean",
            Self::Number | Self::Integer => "a number",
            Self::String => "a string",
            Self::List(_) | Self::Flattened(_) => "a list",
            Self::Map(_) => "a map",
            Self::Object(_) => "an object",
        })
    }
}

/// An expression in PCL.
#[derive(Clone)]
pub struct Typed<'d> {
    pub code: String,
    pub ty: Type<'d>,
    /// An output that may be unset.
    pub is_optional: bool,
}

impl<'d> Typed<'d> {
    pub fn new(code: impl Into<String>, ty: Type<'d>) -> Self {
        Self { code: code.into(), ty, is_optional: false }
    }
}

#[derive(Clone, Copy)]
pub enum Step<'h> {
    Key(&'h str),
    Index(usize),
}

impl<'h> Step<'h> {
    /// None for a splat or a computed index.
    pub fn of(operator: &'h TraversalOperator) -> Option<Self> {
        match operator {
            TraversalOperator::GetAttr(name) => Some(Self::Key(name.as_str())),
            TraversalOperator::LegacyIndex(index) => usize::try_from(*index.value()).ok().map(Self::Index),
            TraversalOperator::Index(index) => {
                let number = || usize::try_from(index.as_number()?.as_u64()?).ok().map(Self::Index);
                index.as_str().map(Self::Key).or_else(number)
            }
            TraversalOperator::AttrSplat(_) | TraversalOperator::FullSplat(_) => None,
        }
    }
}

/// The error says why there is nothing there.
pub fn step_into<'d>(mut value: Typed<'d>, step: &Step<'_>) -> Result<Typed<'d>, String> {
    let (suffix, ty) = match (value.ty, *step) {
        (Type::Flattened(only), Step::Index(0)) => (String::new(), *only),
        (Type::List(item), Step::Index(index)) => (format!("[{index}]"), *item),
        (Type::Map(member), Step::Key(key)) => (format!("[{}]", quoted(key)), *member),
        (Type::Object(object), Step::Key(name)) => {
            let field = object.by_terraform_name(name).filter(|field| !field.omitted);
            let field = field.ok_or_else(|| format!("the schema has no `{name}` there"))?;
            value.is_optional |= !field.is_required_output();
            (format!(".{}", field.name), Type::of_field(field))
        }
        (ty, Step::Key(name)) => return Err(format!("{ty} has no `{name}`")),
        (ty, Step::Index(index)) => return Err(format!("{ty} has no element {index}")),
    };
    Ok(Typed { code: value.code + &suffix, ty, is_optional: value.is_optional })
}
