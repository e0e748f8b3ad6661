//! Resources, functions and the provider, as the schema describes them.

use std::io;

use serde_json::{Value as Json, json};

use super::csharp::{self, rename_members};
use super::spec::{self, Properties, Returns};
use super::types::{Describer, Types, Usage, inner_name, names_where};
use crate::shim::schema::Kind;
use crate::tfbridge::mapping::{Details, Entity, Field, Object, Shape, Signature, tokens};

pub fn resource<'a>(entity: &'a Entity, types: &mut Types<'_, '_>) -> io::Result<spec::Resource<'a>> {
    let (object, (module, name)) = (entity.object(), tokens::split(&entity.token));
    let mut describer = Describer::new(entity, module, types);
    let mut all =
        describer.top_level(object, |field| (inner_name(name, field, Usage::Resource), Usage::Resource))?;
    // Every Pulumi resource has an `id` already.
    all.remove("id");
    rename_members(&mut all, name, &csharp::RESOURCE);

    let mut list_inputs = None;
    if let Details::Resource { query: Some(Shape::Object(query)), .. } = &entity.details {
        let place = |field: &Field| (inner_name(&format!("{name}List"), field, Usage::Input), Usage::Input);
        list_inputs = Some(arguments(query, &describer.top_level(query, place)?));
    }
    Ok(spec::Resource {
        docs: describer.prose.of_entity(),
        required: names_where(object, |field| field.name != "id" && field.is_required_output()),
        input_properties: inputs(object, &all),
        required_inputs: names_where(object, Field::is_required_input),
        // An action cannot be looked up.
        state_inputs: (entity.kind == Kind::Resource)
            .then(|| spec::Object { properties: as_outputs(all.clone()), ..spec::Object::default() }),
        properties: as_outputs(all),
        list_inputs,
        aliases: entity.rules.aliases.iter().map(|token| spec::Alias { token }).collect(),
        ..spec::Resource::default()
    })
}

/// A data source or an ephemeral resource.
pub fn lookup<'a>(entity: &'a Entity, types: &mut Types<'_, '_>) -> io::Result<spec::Function<'a>> {
    let (object, (module, name)) = (entity.object(), tokens::split(&entity.token));
    let mut describer = Describer::new(entity, module, types);
    let all = describer.top_level(object, |field| {
        let usage = if field.presence.is_configurable() { Usage::Argument } else { Usage::Output };
        (inner_name(name, field, usage), usage)
    })?;
    let inputs = arguments(object, &all);
    let mut properties = as_outputs(all);
    if entity.kind == Kind::Ephemeral {
        for property in properties.values_mut() {
            property.secret = true;
        }
    }
    let outputs =
        spec::Object { properties, required: names_where(object, Field::is_required_output), language: None };
    Ok(spec::Function {
        docs: describer.prose.of_entity(),
        inputs: unless_empty(inputs),
        multi_argument_inputs: Vec::new(),
        outputs: unless_empty(outputs).map(Returns::Object),
    })
}

pub fn function<'a>(
    entity: &'a Entity,
    signature: &'a Signature,
    types: &mut Types<'_, '_>,
) -> io::Result<spec::Function<'a>> {
    let (object, (module, name)) = (entity.object(), tokens::split(&entity.token));
    let mut describer = Describer::new(entity, module, types);
    let properties =
        describer.top_level(object, |field| (inner_name(name, field, Usage::Function), Usage::Function))?;
    let in_order = signature.order.iter().filter_map(|name| object.by_terraform_name(name));
    let parameters: Vec<&Field> = in_order.filter(|field| !field.omitted).collect();
    let order: Vec<&str> = parameters.iter().map(|field| field.name.as_str()).collect();
    // Arguments go by position, so only the last ones can be left out.
    let needed = parameters.iter().rposition(|field| field.is_required_input()).map_or(0, |last| last + 1);
    let result = format!("{name}Result");
    let outputs = match &signature.result {
        Shape::Object(members) => Returns::Object(describer.object(members, &result, Usage::Function)?),
        other => Returns::Bare(describer.type_of(other, None, &|| (result.clone(), Usage::Function))?),
    };
    Ok(spec::Function {
        docs: describer.prose.of_entity(),
        inputs: unless_empty(spec::Object { properties, required: order[..needed].to_vec(), language: None }),
        multi_argument_inputs: order,
        outputs: Some(outputs),
    })
}

/// `module` is the package's `index`.
pub fn provider<'a>(
    settings: &'a Entity,
    module: &'a str,
    types: &mut Types<'_, '_>,
) -> io::Result<spec::Resource<'a>> {
    let (object, mut describer) = (settings.object(), Describer::new(settings, module, types));
    let all =
        describer.top_level(object, |field| (inner_name("Provider", field, Usage::Input), Usage::Input))?;
    let spec::Object { properties, required, .. } = arguments(object, &all);
    let mut docs = describer.prose.of_entity();
    if docs.description.is_empty() {
        docs.description =
            format!("Settings for {} resources, in place of the stack's configuration.", settings.tf_name);
    }
    Ok(spec::Resource {
        docs,
        properties: as_outputs(properties.clone()),
        required: required.clone(),
        input_properties: properties,
        required_inputs: required,
        methods: [("terraformConfig", terraform_config_token(settings))].into(),
        ..spec::Resource::default()
    })
}

/// `module` is the package's `config`.
pub fn config<'a>(
    settings: &'a Entity,
    module: &'a str,
    types: &mut Types<'_, '_>,
) -> io::Result<spec::Config<'a>> {
    let (object, mut describer) = (settings.object(), Describer::new(settings, module, types));
    Ok(spec::Config {
        variables: describer.top_level(object, |field| (field.name.clone(), Usage::Output))?,
        required: names_where(object, Field::is_required_input),
    })
}

pub fn terraform_config_token(settings: &Entity) -> String {
    format!("{}/terraformConfig", settings.token)
}

pub fn terraform_config() -> Json {
    json!({
        "description": "The provider's settings under their Terraform names, as a Terraform module takes them.",
        "inputs": {
            "type": "object",
            "properties": { "__self__": { "type": "ref", "$ref": "#/provider" } },
            "required": ["__self__"],
        },
        "outputs": {
            "type": "object",
            "properties": { "result": spec::Type::Map(spec::Type::Any.into()) },
            "required": ["result"],
        },
    })
}

fn inputs<'a>(object: &'a Object, all: &Properties<'a>) -> Properties<'a> {
    let settable = names_where(object, |field| field.presence.is_configurable());
    settable.into_iter().filter_map(|name| Some((name, all.get(name)?.clone()))).collect()
}

fn arguments<'a>(object: &'a Object, all: &Properties<'a>) -> spec::Object<'a> {
    spec::Object {
        properties: inputs(object, all),
        required: names_where(object, Field::is_required_input),
        language: None,
    }
}

fn as_outputs(mut properties: Properties<'_>) -> Properties<'_> {
    for property in properties.values_mut() {
        (property.default, property.default_info) = (None, None);
        property.ty.forget_stand_ins();
    }
    properties
}

fn unless_empty(object: spec::Object<'_>) -> Option<spec::Object<'_>> {
    (!object.properties.is_empty()).then_some(object)
}
