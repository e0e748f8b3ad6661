//! The mapping with which `pulumi convert` translates Terraform programs.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::ops::Not;

use serde::Serialize;

use super::stream::ObjectWriter;
use crate::shim::schema::{Function, Kind, Parameter, Presence};
use crate::tfbridge::mapping::names::camel_case;
use crate::tfbridge::mapping::{Field, Object, Package, Shape};

/// The answer to `GetMapping`.
pub fn write_mapping(package: &Package, out: &mut dyn Write) -> io::Result<()> {
    let mut root = ObjectWriter::open(BufWriter::new(out))?;
    root.add("name", &package.name)?;
    root.add("version", &package.version)?;
    root.add("config", &namings(package.settings.object()))?;

    let mut gathered = Vec::new();
    let mut provider = ObjectWriter::open(root.key("provider")?)?;
    provider.add("schema", &layouts(package.settings.object()))?;
    for (kind, key) in [(Kind::Resource, "resources"), (Kind::DataSource, "dataSources")] {
        let (mut schemas, mut names) =
            (ObjectWriter::open(provider.key(key)?)?, ObjectWriter::open(Vec::new())?);
        for entry in package.entries().iter().filter(|entry| entry.kind == kind) {
            let entity = package.entity_once(entry).map_err(io::Error::other)?;
            schemas.add(entry.name(), &layouts(entity.object()))?;
            names.add(entry.name(), &Member { tok: &entry.token, fields: namings(entity.object()) })?;
        }
        schemas.close()?;
        gathered.push((key, names));
    }
    let functions =
        || package.entries().iter().filter(|entry| entry.kind == Kind::Function && entry.second.is_none());
    let mut signatures = ObjectWriter::open(provider.key("functions")?)?;
    for entry in functions() {
        if let Some(function) = package.schema.functions.get_once(&entry.tf_name) {
            signatures.add(&entry.tf_name, &signature(&*function.map_err(io::Error::other)?))?;
        }
    }
    signatures.close()?;
    provider.close()?;

    for (key, names) in gathered {
        root.append(key, names)?;
    }
    let tokens = functions().map(|entry| (&entry.tf_name, BTreeMap::from([("tok", &entry.token)])));
    root.add("functions", &tokens.collect::<BTreeMap<_, _>>())?;
    root.close()?.flush()
}

fn signature(function: &Function) -> serde_json::Value {
    let parameter = |parameter: &Parameter| {
        serde_json::json!({
            "name": parameter.name, "type": parameter.ty.to_json(), "allowNullValue": parameter.nullable,
        })
    };
    serde_json::json!({
        "parameters": function.parameters.iter().map(parameter).collect::<Vec<_>>(),
        "variadicParameter": function.variadic.as_ref().map(parameter),
        "return": function.returns.to_json(),
    })
}

#[derive(Serialize)]
struct Member<'a> {
    tok: &'a str,
    fields: BTreeMap<&'a str, FieldMapping<'a>>,
}

/// An attribute as Terraform has it.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(clippy::struct_excessive_bools, reason = "the converter's format")]
struct Layout<'a> {
    /// The converter's number for the kind of value.
    #[serde(rename = "type")]
    code: u8,
    #[serde(skip_serializing_if = "Not::not")]
    optional: bool,
    #[serde(skip_serializing_if = "Not::not")]
    required: bool,
    #[serde(skip_serializing_if = "Not::not")]
    computed: bool,
    #[serde(skip_serializing_if = "Not::not")]
    sensitive: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    min_items: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_items: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    element: Option<Element<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Element<'a> {
    Schema(Box<Layout<'a>>),
    Resource(BTreeMap<&'a str, Layout<'a>>),
}

fn layouts(object: &Object) -> BTreeMap<&str, Layout<'_>> {
    let describe = |field| {
        let &Field { presence, secret, min_items, max_items, .. } = field;
        let layout = Layout {
            optional: matches!(presence, Presence::Optional | Presence::OptionalComputed),
            required: presence == Presence::Required,
            computed: presence.is_computed(),
            sensitive: secret,
            min_items: (min_items > 0).then_some(min_items),
            max_items: (max_items > 0).then_some(max_items),
            ..layout(&field.shape)
        };
        (&*field.tf_name, layout)
    };
    object.fields().iter().map(describe).collect()
}

fn layout(shape: &Shape) -> Layout<'_> {
    let of_schema = |inner| Some(Element::Schema(layout(inner).into()));
    let (code, element) = match shape {
        Shape::Bool => (1, None),
        Shape::Number | Shape::Integer | Shape::NumberText => (3, None),
        Shape::String => (4, None),
        Shape::List(item) | Shape::Set(item) | Shape::OneOfList(item) | Shape::OneOfSet(item) => {
            // Pulumi's HCL runtime goes by this in `for_each` and in comparisons.
            let code = if matches!(shape, Shape::Set(_) | Shape::OneOfSet(_)) { 7 } else { 5 };
            match &**item {
                Shape::Object(object) => (code, Some(Element::Resource(layouts(object)))),
                other => (code, of_schema(other)),
            }
        }
        Shape::Map(value) => (6, of_schema(value)),
        Shape::Object(object) => (6, Some(Element::Resource(layouts(object)))),
        Shape::Dynamic | Shape::Tuple(_) => (8, None),
    };
    Layout { code, element, ..Layout::default() }
}

/// An attribute as Pulumi has it, where the converter might guess otherwise.
#[derive(Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
struct FieldMapping<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_items_one: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    element: Option<Box<FieldMapping<'a>>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    fields: BTreeMap<&'a str, FieldMapping<'a>>,
}

fn namings(object: &Object) -> BTreeMap<&str, FieldMapping<'_>> {
    let all = object.fields().iter().map(|field| {
        let (is_array, flat) =
            (matches!(field.shape, Shape::List(_) | Shape::Set(_)), field.shape.is_flattened());
        let naming = FieldMapping {
            name: (is_array || field.name != camel_case(&field.tf_name)).then_some(field.name.as_str()),
            max_items_one: ((is_array || flat) && flat != (field.max_items == 1)).then_some(flat),
            element: inside(&field.shape),
            fields: BTreeMap::new(),
        };
        (&*field.tf_name, naming)
    });
    all.filter(|(_, naming)| *naming != FieldMapping::default()).collect()
}

/// The naming of what [`layout`] gives as the shape's element.
fn inside(shape: &Shape) -> Option<Box<FieldMapping<'_>>> {
    let naming = match (shape, shape.element()) {
        (Shape::Map(value), _) => FieldMapping { element: inside(value), ..FieldMapping::default() },
        (Shape::Object(object), _) | (_, Some(Shape::Object(object))) => {
            FieldMapping { fields: namings(object), ..FieldMapping::default() }
        }
        (_, element) => FieldMapping { element: inside(element?), ..FieldMapping::default() },
    };
    (naming != FieldMapping::default()).then(|| naming.into())
}
