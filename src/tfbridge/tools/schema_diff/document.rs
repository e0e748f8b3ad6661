//! What comparison reads of a Pulumi schema, whoever wrote it.

use std::collections::BTreeMap;

use serde::Deserialize;

type Properties = BTreeMap<String, Property>;

#[derive(Deserialize)]
pub struct PackageSchema {
    pub(super) name: String,
    #[serde(default)]
    pub(super) provider: Resource,
    #[serde(default)]
    pub(super) resources: BTreeMap<String, Resource>,
    #[serde(default)]
    pub(super) functions: BTreeMap<String, Function>,
    #[serde(default)]
    pub(super) types: BTreeMap<String, Property>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Resource {
    properties: Properties,
    required: Vec<String>,
    input_properties: Properties,
    required_inputs: Vec<String>,
    pub aliases: Vec<Alias>,
    pub deprecation_message: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Alias {
    Token(String),
    Spec { r#type: Option<String> },
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Function {
    inputs: Property,
    #[serde(alias = "returnType")]
    outputs: Property,
    pub multi_argument_inputs: Vec<String>,
    pub deprecation_message: Option<String>,
}

/// A property, a type or an object's definition: a function's result can be any of them.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Property {
    r#type: Option<Box<str>>,
    #[serde(rename = "$ref")]
    reference: Option<Box<str>>,
    items: Option<Box<Property>>,
    additional_properties: Option<Box<Property>>,
    properties: Properties,
    required: Box<[String]>,
    language: Option<Box<Language>>,
    pub secret: bool,
    pub deprecation_message: Option<Box<str>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Language {
    nodejs: NodeObject,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct NodeObject {
    required_inputs: Option<Box<[String]>>,
    required_outputs: Option<Box<[String]>>,
}

/// How a program meets a property, as an input or as an output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Never,
    Optional,
    Required,
}

#[derive(Clone, Copy)]
pub(super) struct Member<'a> {
    pub property: &'a Property,
    pub input: Use,
    pub output: Use,
}

pub(super) type Members<'a> = BTreeMap<&'a str, Member<'a>>;

type Side<'a> = (&'a Properties, &'a [String]);

fn members<'a>(inputs: Option<Side<'a>>, outputs: Option<Side<'a>>) -> Members<'a> {
    let usage = |side: Option<Side<'_>>, name: &String| match side {
        Some((_, required)) if required.contains(name) => Use::Required,
        Some((properties, _)) if properties.contains_key(name) => Use::Optional,
        _ => Use::Never,
    };
    let all = [outputs, inputs].into_iter().flatten().flat_map(|(properties, _)| properties);
    all.map(|(name, property)| {
        (name.as_str(), Member { property, input: usage(inputs, name), output: usage(outputs, name) })
    })
    .collect()
}

impl Alias {
    pub fn token(&self) -> Option<&str> {
        match self {
            Self::Token(token) => Some(token),
            Self::Spec { r#type } => r#type.as_deref(),
        }
    }
}

impl Resource {
    pub fn members(&self) -> Members<'_> {
        members(
            Some((&self.input_properties, &self.required_inputs)),
            Some((&self.properties, &self.required)),
        )
    }
}

impl Function {
    pub fn members(&self) -> Members<'_> {
        let (inputs, outputs) = (&self.inputs, &self.outputs);
        let mut all = members(
            Some((&inputs.properties, &inputs.required)),
            Some((&outputs.properties, &outputs.required)),
        );
        if !matches!(outputs.describe().as_str(), "object" | "any") || outputs.reference.is_some() {
            all.insert("(result)", Member { property: outputs, input: Use::Never, output: Use::Required });
        }
        all
    }
}

impl Property {
    /// The members of an object type, where it is the type of `holder`.
    pub fn members_within(&self, holder: Member<'_>) -> Members<'_> {
        let node = self.language.as_ref().map(|language| &language.nodejs);
        let inputs = node.and_then(|node| node.required_inputs.as_ref()).unwrap_or(&self.required);
        let outputs = node.and_then(|node| node.required_outputs.as_ref()).unwrap_or(&self.required);
        members(
            (holder.input != Use::Never).then_some((&self.properties, inputs)),
            (holder.output != Use::Never).then_some((&self.properties, outputs)),
        )
    }

    /// The type in words, without what is inside objects: "list of object".
    pub fn describe(&self) -> String {
        match (&self.items, &self.additional_properties, self.reference.as_deref()) {
            (Some(item), ..) => format!("list of {}", item.describe()),
            (_, Some(value), _) => format!("map of {}", value.describe()),
            (.., Some(reference)) => {
                reference.strip_prefix("pulumi.json#/").unwrap_or("object").to_lowercase()
            }
            _ => self.r#type.as_deref().unwrap_or("any").to_owned(),
        }
    }

    /// The token of the object type inside any lists and maps, and the path that leads through them.
    pub fn object(&self) -> Option<(&str, String)> {
        match self.items.as_ref().or(self.additional_properties.as_ref()) {
            Some(inner) => inner.object().map(|(token, path)| (token, format!("[*]{path}"))),
            None => Some((self.reference.as_ref()?.strip_prefix("#/types/")?, String::new())),
        }
    }
}
