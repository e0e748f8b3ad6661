//! Packages without a provider, from JSON as `terraform providers schema -json` prints it.

use std::sync::Arc;

use pulumi_tfbridge::shim::schema::{
    Block, Catalog, Field, Function, Nested, Nesting, Parameter, Presence, ProviderSchema, Schema,
};
use pulumi_tfbridge::shim::value::Type;
use pulumi_tfbridge::tfbridge::mapping::overrides::Overrides;
use pulumi_tfbridge::tfbridge::mapping::{Filter, Naming, Package};
use pulumi_tfbridge::tfbridge::schema::{Options, Texts, write_schema};
use serde_json::Value;

pub fn package(name: &str, provider: &Value, overrides: Overrides) -> Package {
    let encoded =
        |key: &str| members(&provider[key]).map(|(name, json)| (name.clone(), json.to_string().into()));
    let catalog =
        |key| Catalog::new(encoded(key), |bytes| Ok(schema(&serde_json::from_slice(&bytes).unwrap())));
    let schema = ProviderSchema {
        config: Arc::new(schema(&provider["provider"])),
        resources: catalog("resource_schemas"),
        data_sources: catalog("data_source_schemas"),
        functions: Catalog::new(encoded("functions"), |bytes| {
            Ok(function(&serde_json::from_slice(&bytes).unwrap()))
        }),
        ..ProviderSchema::default()
    };
    let naming = Naming { name, version: "0.0.0", provider: name, filter: &Filter::default() };
    Package::new(&naming, Arc::new(schema), overrides)
}

pub fn pulumi_schema(package: &Package, share_types: bool) -> Value {
    let mut json = Vec::new();
    let options = Options { parameterization: None, address: None, share_types, texts: &Texts::new() };
    write_schema(package, &options, &mut json).unwrap();
    serde_json::from_slice(&json).unwrap()
}

pub fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn schema(json: &Value) -> Schema {
    Schema { version: 0, block: block(&json["block"]) }
}

fn function(json: &Value) -> Function {
    let parameter = |json: &Value| Parameter {
        name: json["name"].as_str().unwrap().to_owned(),
        ty: Type::from_json(&json["type"]).unwrap(),
        nullable: json["is_nullable"] == true,
        description: docs(json).0,
    };
    let (description, deprecation) = docs(json);
    Function {
        parameters: json["parameters"].as_array().into_iter().flatten().map(parameter).collect(),
        variadic: json.get("variadic_parameter").map(parameter),
        returns: Type::from_json(&json["return_type"]).unwrap(),
        summary: String::new(),
        description,
        deprecation,
    }
}

fn docs(json: &Value) -> (String, Option<String>) {
    let text = |key: &str| json[key].as_str().unwrap_or_default().to_owned();
    (text("description"), (json["deprecated"] == true).then(|| text("deprecation_message")))
}

fn block(json: &Value) -> Block {
    let attributes = members(&json["attributes"]).map(|(name, json)| (name.as_str().into(), attribute(json)));
    let blocks = members(&json["block_types"]).map(|(name, json)| (name.as_str().into(), nested_block(json)));
    let mut block = Block::new(attributes.chain(blocks));
    (block.description, block.deprecation) = docs(json);
    block
}

fn attribute(json: &Value) -> Field {
    let presence = match (json["required"] == true, json["optional"] == true, json["computed"] == true) {
        (true, ..) => Presence::Required,
        (_, true, true) => Presence::OptionalComputed,
        (_, false, true) => Presence::Computed,
        _ => Presence::Optional,
    };
    let (description, deprecation) = docs(json);
    Field {
        sensitive: json["sensitive"] == true,
        write_only: json["write_only"] == true,
        description,
        deprecation,
        ..Field::attribute(Type::from_json(&json["type"]).unwrap(), presence)
    }
}

fn nested_block(json: &Value) -> Field {
    let nesting = match json["nesting_mode"].as_str().unwrap_or_default() {
        "list" => Nesting::List,
        "set" => Nesting::Set,
        "map" => Nesting::Map,
        "group" => Nesting::Group,
        _ => Nesting::Single,
    };
    let count = |key: &str| usize::try_from(json[key].as_u64().unwrap_or(0)).unwrap();
    let (min_items, max_items) = (count("min_items"), count("max_items"));
    let presence = if min_items > 0 { Presence::Required } else { Presence::Optional };
    let (description, deprecation) = docs(&json["block"]);
    let nested = Nested { block: block(&json["block"]), nesting, is_block: true, min_items, max_items };
    Field { description, deprecation, ..Field::nested(nested, presence) }
}
