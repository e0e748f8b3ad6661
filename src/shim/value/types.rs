//! Terraform's types and their JSON notation.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::{MAX_DEPTH, PathError, Text, Value, by_name};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Type {
    Bool,
    Number,
    String,
    Dynamic,
    List(Arc<Type>),
    Set(Arc<Type>),
    Map(Arc<Type>),
    Tuple(Arc<[Type]>),
    Object(Arc<ObjectType>),
    /// A list or map of blocks that hold a dynamic attribute. It travels as one dynamic value, since its
    /// elements may differ in type; only the codecs know that.
    Boxed(Arc<Type>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectType {
    pub members: BTreeMap<Text, Type>,
    pub optional: BTreeSet<Text>,
}

impl Type {
    pub fn object(members: impl IntoIterator<Item = (Text, Type)>) -> Self {
        Self::Object(Arc::new(ObjectType {
            members: by_name(members.into_iter().collect()),
            optional: BTreeSet::new(),
        }))
    }

    /// Reads the notation of schemas and dynamic values, such as `["list","string"]`.
    pub fn from_json(notation: &Json) -> Result<Self, PathError> {
        Self::read(notation, MAX_DEPTH)
    }

    fn read(notation: &Json, depth_left: usize) -> Result<Self, PathError> {
        let below = depth_left.checked_sub(1).ok_or_else(PathError::too_deep)?;
        let (name, arguments) = match notation {
            Json::Array(parts) if !parts.is_empty() => (parts[0].as_str(), &parts[1..]),
            other => (other.as_str(), &[][..]),
        };
        Ok(match (name.unwrap_or_default(), arguments) {
            ("bool", []) => Self::Bool,
            ("number", []) => Self::Number,
            ("string", []) => Self::String,
            ("dynamic", []) => Self::Dynamic,
            ("list", [element]) => Self::List(Self::read(element, below)?.into()),
            ("set", [element]) => Self::Set(Self::read(element, below)?.into()),
            ("map", [element]) => Self::Map(Self::read(element, below)?.into()),
            ("tuple", [Json::Array(items)]) => {
                Self::Tuple(items.iter().map(|item| Self::read(item, below)).collect::<Result<_, _>>()?)
            }
            // Go writes an empty slice or map as null.
            ("tuple", [Json::Null]) => Self::Tuple([].into()),
            ("object", [Json::Null]) => Self::object([]),
            ("object", [Json::Object(members), rest @ ..]) => {
                let members =
                    members.iter().map(|(name, ty)| Ok((name.as_str().into(), Self::read(ty, below)?)));
                let optional = rest.first().and_then(Json::as_array).into_iter().flatten();
                Self::Object(Arc::new(ObjectType {
                    members: members.collect::<Result<_, PathError>>()?,
                    optional: optional.filter_map(Json::as_str).map(Text::from).collect(),
                }))
            }
            _ => return Err(PathError::new("not a Terraform type")),
        })
    }

    pub fn to_json(&self) -> Json {
        match self {
            Self::Bool => json!("bool"),
            Self::Number => json!("number"),
            Self::String => json!("string"),
            Self::Dynamic | Self::Boxed(_) => json!("dynamic"),
            Self::List(element) => Json::Array(vec![json!("list"), element.to_json()]),
            Self::Set(element) => Json::Array(vec![json!("set"), element.to_json()]),
            Self::Map(element) => Json::Array(vec![json!("map"), element.to_json()]),
            Self::Tuple(items) => {
                Json::Array(vec![json!("tuple"), items.iter().map(Self::to_json).collect()])
            }
            Self::Object(object) => {
                let members = object.members.iter().map(|(name, ty)| (name.to_string(), ty.to_json()));
                let mut parts = vec![json!("object"), members.collect()];
                if !object.optional.is_empty() {
                    parts.push(object.optional.iter().map(ToString::to_string).collect());
                }
                Json::Array(parts)
            }
        }
    }

    pub fn has_dynamic(&self) -> bool {
        match self {
            Self::Bool | Self::Number | Self::String => false,
            Self::Dynamic | Self::Boxed(_) => true,
            Self::List(element) | Self::Set(element) | Self::Map(element) => element.has_dynamic(),
            Self::Tuple(items) => items.iter().any(Self::has_dynamic),
            Self::Object(object) => object.members.values().any(Self::has_dynamic),
        }
    }

    /// The type of the element at a position of a list, set or tuple.
    pub fn item(&self, index: usize) -> Option<&Type> {
        match self {
            Self::List(element) | Self::Set(element) => Some(element),
            Self::Tuple(items) => items.get(index),
            Self::Boxed(inner) => inner.item(index),
            _ => None,
        }
    }

    /// The type of an object's member or a map's entry.
    pub fn member(&self, key: &str) -> Option<&Type> {
        match self {
            Self::Map(element) => Some(element),
            Self::Object(object) => object.members.get(key),
            Self::Boxed(inner) => inner.member(key),
            _ => None,
        }
    }

    /// The same for an encoder, which needs no type for a string, a number or a boolean, and so is spared the search.
    #[inline]
    pub(super) fn member_for(&self, key: &str, value: &Value) -> &Type {
        let is_scalar = matches!(value, Value::String(_) | Value::Number(_) | Value::Bool(_));
        if is_scalar { None } else { self.member(key) }.unwrap_or(&Self::Dynamic)
    }

    /// The type of the child at `step`; dynamic if there is no such child.
    pub fn child(&self, step: &super::Step) -> &Type {
        let child = match step {
            super::Step::Key(key) => self.member(key),
            super::Step::Index(index) => self.item(*index),
        };
        child.unwrap_or(&Self::Dynamic)
    }

    /// For messages: "a list".
    pub fn describe(&self) -> &'static str {
        match self {
            Self::Bool => "a boolean",
            Self::Number => "a number",
            Self::String => "a string",
            Self::Dynamic | Self::Boxed(_) => "a value with its type",
            Self::List(_) => "a list",
            Self::Set(_) => "a set",
            Self::Map(_) => "a map",
            Self::Tuple(_) => "a tuple",
            Self::Object(_) => "an object",
        }
    }
}
