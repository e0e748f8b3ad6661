//! The properties of an entity, and the object types that they refer to.

use std::collections::HashMap;
use std::io::{self, BufWriter, Write};

use serde_json::Value as Json;

use super::csharp::{self, rename_members};
use super::inert::is_literal;
use super::prose::Prose;
use super::spec::{self, Properties, Property, Type};
use super::stream::ObjectWriter;
use super::type_names::{Claims, Sharing, type_suffix};
use crate::tfbridge::mapping::names::upper_first;
use crate::tfbridge::mapping::overrides::ShownAs;
use crate::tfbridge::mapping::{Entity, Field, Object, Package, Shape};

pub type Out<'o> = BufWriter<&'o mut dyn Write>;

/// The schema's `types`, written as they are met.
pub struct Types<'w, 'o> {
    pub package: &'w Package,
    pub writer: ObjectWriter<&'w mut Out<'o>>,
    pub claims: Claims,
    pub share: bool,
}

/// Where an object type is used. One list of required properties serves its input and its output form,
/// and this decides which form the list describes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Resource,
    /// A provider's input, or a query.
    Input,
    /// An argument of a data source, which is also among its results.
    Argument,
    Output,
    /// A parameter or the result of a provider's function.
    Function,
}

/// Describes the fields of one entity.
pub struct Describer<'a, 't, 'w, 'o> {
    pub prose: Prose<'t>,
    types: &'t mut Types<'w, 'o>,
    /// Such as `aws:index`.
    module: &'a str,
    sharing: Sharing<'a>,
    shared: HashMap<*const Object, Type>,
}

impl<'a: 't, 't, 'w, 'o> Describer<'a, 't, 'w, 'o> {
    pub fn new(entity: &'a Entity, module: &'a str, types: &'t mut Types<'w, 'o>) -> Self {
        Self {
            prose: Prose::new(types.package, entity),
            types,
            module,
            sharing: Sharing::default(),
            shared: HashMap::new(),
        }
    }

    /// The entity's own fields. `place` gives the name and the usage of the type inside each.
    pub fn top_level(
        &mut self,
        object: &'a Object,
        place: impl Fn(&Field) -> (String, Usage),
    ) -> io::Result<Properties<'a>> {
        if self.types.share {
            self.sharing
                .add(object.visible().filter_map(|field| Some((field.shape.object()?, place(field).0))));
        }
        self.properties(object, &place)
    }

    fn properties(
        &mut self,
        object: &'a Object,
        place: &dyn Fn(&Field) -> (String, Usage),
    ) -> io::Result<Properties<'a>> {
        // Backwards, because of two types that want one name the peer's SDKs have the last.
        let fields = object.fields().iter().rev().filter(|field| !field.omitted);
        let describe = |field: &'a Field| {
            let ty = self.type_of(&field.shape, Some(field), &|| place(field))?;
            let rule = field
                .default
                .as_ref()
                .filter(|_| matches!(ty, Type::Primitive(_)) && field.shown_as.is_none())
                // An SDK that had the value without the variables would let the value win.
                .filter(|rule| rule.env.iter().all(|name| is_literal(name)));
            let property = Property {
                docs: self.prose.of_field(field, object),
                secret: field.secret,
                default: rule.and_then(|rule| constant(&field.shape, rule.value.as_ref()?)),
                default_info: rule
                    .filter(|rule| !rule.env.is_empty())
                    .map(|rule| spec::DefaultInfo { environment: &rule.env }),
                ty,
                language: None,
            };
            Ok((field.name.as_str(), property))
        };
        fields.map(describe).collect()
    }

    pub fn type_of(
        &mut self,
        shape: &'a Shape,
        field: Option<&Field>,
        place: &dyn Fn() -> (String, Usage),
    ) -> io::Result<Type> {
        Ok(match shape {
            Shape::String => field.and_then(string_type).unwrap_or_else(|| scalar(shape)),
            Shape::List(item) | Shape::Set(item) => Type::Array(self.type_of(item, field, place)?.into()),
            Shape::Map(value) => Type::Map(self.type_of(value, field, place)?.into()),
            Shape::OneOfList(only) | Shape::OneOfSet(only) => self.type_of(only, field, place)?,
            Shape::Tuple(items) => {
                let mut types = items.iter().map(scalar);
                let common = types.next().filter(|first| types.all(|other| other == *first));
                Type::Array(common.unwrap_or(Type::Any).into())
            }
            Shape::Object(object) => {
                let (name, usage) = place();
                self.shared_or_own(object, &name, usage)?
            }
            other => scalar(other),
        })
    }

    fn shared_or_own(&mut self, object: &'a Object, name: &str, usage: Usage) -> io::Result<Type> {
        let Some((first, name)) = self.sharing.first(object) else { return self.define(object, name, usage) };
        if let Some(known) = self.shared.get(&std::ptr::from_ref(first)) {
            return Ok(known.clone());
        }
        // A shared type may serve inputs and outputs alike.
        let usage = if usage == Usage::Function { usage } else { Usage::Resource };
        let name = name.to_owned();
        let ty = self.define(first, &name, usage)?;
        self.shared.insert(first, ty.clone());
        Ok(ty)
    }

    fn define(&mut self, object: &'a Object, name: &str, usage: Usage) -> io::Result<Type> {
        let spec = self.object(object, name, usage)?;
        let (token, is_new) = self.types.claims.claim(self.module, name, &spec);
        if is_new {
            self.types.writer.add(&token, &spec)?;
        }
        Ok(Type::Named(token))
    }

    pub fn object(&mut self, object: &'a Object, name: &str, usage: Usage) -> io::Result<spec::Object<'a>> {
        let mut properties = self.properties(object, &|field| (inner_name(name, field, usage), usage))?;
        let is_output = matches!(usage, Usage::Output | Usage::Function);
        rename_members(
            &mut properties,
            name,
            if is_output { &csharp::OUTPUT_TYPE } else { &csharp::INPUT_TYPE },
        );
        let (inputs, outputs) =
            (names_where(object, Field::is_required_input), names_where(object, Field::is_required_output));
        let (required, as_input, as_output) = match usage {
            Usage::Resource => (inputs.clone(), inputs, outputs),
            Usage::Input => (inputs.clone(), inputs, Vec::new()),
            Usage::Argument => (outputs.clone(), inputs, outputs),
            Usage::Output => (outputs.clone(), Vec::new(), outputs),
            // The mapping takes members for optional where the type marks none, but a function wants all.
            Usage::Function => {
                let required = if inputs.is_empty() { names_where(object, |_| true) } else { inputs };
                return Ok(spec::Object { properties, required, language: None });
            }
        };
        let departure = |names: Vec<&'a str>| (names != required).then_some(names);
        let nodejs =
            spec::NodeObject { required_inputs: departure(as_input), required_outputs: departure(as_output) };
        let departs = nodejs.required_inputs.is_some() || nodejs.required_outputs.is_some();
        Ok(spec::Object {
            properties,
            required,
            language: departs.then_some(spec::ObjectLanguage { nodejs }),
        })
    }
}

/// The name that the object type inside a field wants.
pub fn inner_name(parent: &str, field: &Field, usage: Usage) -> String {
    let suffix = if usage == Usage::Function { upper_first(&field.name) } else { type_suffix(field) };
    [parent, &suffix].concat()
}

/// The Pulumi names of the fields that `keep` accepts, sorted.
pub fn names_where(object: &Object, keep: impl Fn(&Field) -> bool) -> Vec<&str> {
    object.visible().filter(|field| keep(field)).map(|field| field.name.as_str()).collect()
}

/// The type that a rule gives to a field's strings.
fn string_type(field: &Field) -> Option<Type> {
    Some(match field.shown_as {
        Some(ShownAs::Number) => Type::Primitive("number"),
        Some(ShownAs::Integer) => Type::Primitive("integer"),
        Some(ShownAs::Boolean) => Type::Primitive("boolean"),
        None if field.archive.is_some() => Type::StringOr("Archive"),
        None if field.asset.is_some() => Type::StringOr("Asset"),
        None => field.json.then_some(Type::StringOr("Any"))?,
    })
}

fn scalar(shape: &Shape) -> Type {
    match shape {
        Shape::Bool => Type::Primitive("boolean"),
        Shape::Number => Type::Primitive("number"),
        Shape::Integer => Type::Primitive("integer"),
        Shape::NumberText | Shape::String => Type::Primitive("string"),
        _ => Type::Any,
    }
}

/// A default as the schema can state it. The bridge applies the others by itself.
fn constant(shape: &Shape, value: &Json) -> Option<Json> {
    match (shape.visible_shape(), value) {
        (Shape::NumberText, Json::Number(number)) => Some(number.to_string().into()),
        (Shape::Integer, _) if value.as_i64().is_some_and(|whole| i32::try_from(whole).is_ok()) => {
            Some(value.clone())
        }
        (Shape::String | Shape::NumberText, Json::String(text)) if is_literal(text) => Some(value.clone()),
        (Shape::Bool, Json::Bool(_)) | (Shape::Number, Json::Number(_)) => Some(value.clone()),
        _ => None,
    }
}
