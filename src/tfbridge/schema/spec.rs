//! The parts of Pulumi's schema format that a bridged package uses.

use std::collections::BTreeMap;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::{Value as Json, json};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Primitive(&'static str),
    Any,
    /// A string, or what a program may give in its place: `Asset`, `Archive` or `Any`.
    StringOr(&'static str),
    Array(Box<Type>),
    Map(Box<Type>),
    /// An object type, by its token.
    Named(String),
}

impl Type {
    /// The outputs have the string itself.
    pub fn forget_stand_ins(&mut self) {
        match self {
            Self::StringOr(_) => *self = Self::Primitive("string"),
            Self::Array(inner) | Self::Map(inner) => inner.forget_stand_ins(),
            _ => {}
        }
    }
}

impl Serialize for Type {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        match self {
            Self::Primitive(name) => map.serialize_entry("type", name)?,
            Self::Any => map.serialize_entry("$ref", "pulumi.json#/Any")?,
            Self::StringOr(other) => {
                map.serialize_entry("type", "string")?;
                map.serialize_entry(
                    "oneOf",
                    &json!([{ "type": "string" }, { "$ref": format!("pulumi.json#/{other}") }]),
                )?;
            }
            Self::Named(token) => map.serialize_entry("$ref", &["#/types/", token].concat())?,
            Self::Array(items) => {
                map.serialize_entry("type", "array")?;
                map.serialize_entry("items", items)?;
            }
            Self::Map(values) => {
                map.serialize_entry("type", "object")?;
                map.serialize_entry("additionalProperties", values)?;
            }
        }
        map.end()
    }
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Property<'a> {
    #[serde(flatten)]
    pub ty: Type,
    #[serde(flatten)]
    pub docs: Docs,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub secret: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_info: Option<DefaultInfo<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<PropertyLanguage>,
}

#[derive(Clone, Serialize)]
pub struct PropertyLanguage {
    pub csharp: CSharpProperty,
}

#[derive(Clone, Serialize)]
pub struct CSharpProperty {
    pub name: String,
}

#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Docs {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deprecation_message: Option<String>,
}

impl Docs {
    pub fn append(&mut self, sections: &str) {
        self.description += if self.description.is_empty() { sections.trim_start() } else { sections };
    }
}

#[derive(Clone, Hash, Serialize)]
pub struct DefaultInfo<'a> {
    pub environment: &'a [String],
}

pub type Properties<'a> = BTreeMap<&'a str, Property<'a>>;

#[derive(Default, Serialize)]
#[serde(tag = "type", rename = "object")]
pub struct Object<'a> {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub properties: Properties<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub required: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<ObjectLanguage<'a>>,
}

#[derive(Serialize)]
pub struct ObjectLanguage<'a> {
    pub nodejs: NodeObject<'a>,
}

/// TypeScript has separate input and output types, each of which can depart from `required`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NodeObject<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub required_inputs: Option<Vec<&'a str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub required_outputs: Option<Vec<&'a str>>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Resource<'a> {
    #[serde(flatten)]
    pub docs: Docs,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub properties: Properties<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub required: Vec<&'a str>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub input_properties: Properties<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub required_inputs: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state_inputs: Option<Object<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub list_inputs: Option<Object<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<Alias<'a>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub methods: BTreeMap<&'a str, String>,
}

#[derive(Serialize)]
pub struct Alias<'a> {
    #[serde(rename = "type")]
    pub token: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Function<'a> {
    #[serde(flatten)]
    pub docs: Docs,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inputs: Option<Object<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub multi_argument_inputs: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outputs: Option<Returns<'a>>,
}

/// A function, and whether it has a plain form beside the one that gives an output.
#[derive(Serialize)]
pub struct Forms<'a> {
    #[serde(flatten)]
    pub function: Function<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plain: Option<bool>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Returns<'a> {
    Object(Object<'a>),
    Bare(Type),
}

#[derive(Serialize)]
pub struct Config<'a> {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: Properties<'a>,
    #[serde(rename = "defaults", skip_serializing_if = "Vec::is_empty")]
    pub required: Vec<&'a str>,
}
