//! The file's JSON.

use std::collections::{BTreeMap, BTreeSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::{
    Access, DataSource, Key, Module, Object, Output, ProviderConfig, ResourceAddress, State, StateError,
    VERSION, address,
};
use crate::shim::provider::{Stored, Versioned};
use crate::shim::value::Step;

/// Terraform wants a version here, but reads a file by its format's.
const WRITER: &str = "1.0.0";
const TAINTED: &str = "tainted";

#[derive(Deserialize)]
struct File {
    #[serde(default)]
    serial: u64,
    #[serde(default)]
    lineage: String,
    outputs: Option<BTreeMap<String, Output>>,
    resources: Option<Vec<Resource>>,
}

#[derive(Serialize, Deserialize)]
struct Resource {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    module: String,
    mode: String,
    #[serde(rename = "type")]
    type_name: String,
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    provider: Option<String>,
    instances: Option<Vec<Instance>>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Instance {
    #[serde(skip_serializing_if = "Json::is_null")]
    index_key: Json,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    deposed: Option<String>,
    /// OpenTofu names the provider here if it has `for_each`.
    #[serde(skip_serializing_if = "Option::is_none")]
    provider: Option<String>,
    schema_version: i64,
    attributes: Json,
    #[serde(skip_serializing)]
    attributes_flat: Json,
    sensitive_attributes: Option<Vec<Vec<Json>>>,
    identity_schema_version: i64,
    #[serde(skip_serializing_if = "Json::is_null")]
    identity: Json,
    #[serde(skip_serializing_if = "Option::is_none")]
    private: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dependencies: Option<BTreeSet<String>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    create_before_destroy: bool,
}

pub(super) fn read(file: Json) -> Result<State, StateError> {
    let file: File = serde_json::from_value(file).map_err(|error| {
        // The rest of the message can quote a value.
        let text = error.to_string();
        StateError::Damaged(match text.rsplit_once(", expected ") {
            Some((_, expected)) => format!("a field is not {expected}"),
            None => text,
        })
    })?;
    let outputs = file.outputs.unwrap_or_default();
    let mut state = State { serial: file.serial, lineage: file.lineage, outputs, ..State::default() };
    let mut seen = BTreeSet::new();
    for mut resource in file.resources.unwrap_or_default() {
        let instances = resource.instances.take().unwrap_or_default();
        match resource.mode.as_str() {
            "managed" => {}
            "data" | "ephemeral" => {
                state.data_sources.extend(instances.into_iter().map(|instance| DataSource {
                    type_name: resource.type_name.clone(),
                    attributes: instance.attributes,
                    sensitive: read_paths(instance.sensitive_attributes),
                }));
                continue;
            }
            other => return Err(StateError::Damaged(format!("{} has the mode {other:?}", resource.name))),
        }
        for instance in instances {
            let object = read_object(&resource, instance)?;
            if !seen.insert((object.address.clone(), object.deposed.clone())) {
                return Err(StateError::Damaged(format!("it has {} twice", object.address)));
            }
            state.objects.push(object);
        }
    }
    Ok(state)
}

fn read_object(resource: &Resource, instance: Instance) -> Result<Object, StateError> {
    let (type_name, name) = (resource.type_name.clone(), resource.name.clone());
    let damaged =
        |what: &str| StateError::Damaged(format!("{}.{} {what}", resource.type_name, resource.name));
    let module = match address::split(&resource.module) {
        _ if !address::is_name(&name) => return Err(damaged("has an invalid name")),
        _ if resource.module.is_empty() => Module::default(),
        Some((module, rest)) if rest.is_empty() => module,
        _ => return Err(damaged("has an invalid module address")),
    };
    let key = match instance.index_key {
        Json::Null => None,
        Json::String(name) => Some(Key::Name(name)),
        other => Some(Key::Index(other.as_u64().ok_or_else(|| damaged("has an invalid index_key"))?)),
    };
    let provider = instance.provider.as_ref().or(resource.provider.as_ref()).map_or("", String::as_str);
    let provider = ProviderConfig::parse(provider).ok_or_else(|| {
        if provider.contains("provider.") {
            return StateError::Older(format!("Terraform 0.12's name {provider}, which gives no source"));
        }
        damaged("has an invalid provider address")
    })?;
    if !instance.attributes_flat.is_null() {
        return Err(StateError::Older(format!("{type_name}.{name} in the flat form of Terraform 0.11")));
    }
    if !instance.attributes.is_object() {
        return Err(damaged("has no attributes"));
    }
    let private = BASE64_STANDARD.decode(instance.private.unwrap_or_default());
    let identity = Versioned { version: instance.identity_schema_version, json: instance.identity };
    Ok(Object {
        address: ResourceAddress { module, type_name, name, key },
        provider,
        deposed: instance.deposed.filter(|key| !key.is_empty()),
        tainted: match instance.status.as_deref() {
            None | Some("") => false,
            Some(TAINTED) => true,
            Some(_) => return Err(damaged("has an unknown status")),
        },
        create_before_destroy: instance.create_before_destroy,
        stored: Stored {
            state: Versioned { version: instance.schema_version, json: instance.attributes },
            private: private.map_err(|_| damaged("has private data that is not base64"))?.into(),
            identity: Some(identity).filter(|identity| !identity.json.is_null()),
        },
        sensitive: read_paths(instance.sensitive_attributes),
        dependencies: instance.dependencies.unwrap_or_default(),
    })
}

/// A path that is cut short, as one into a set is, covers more and not less.
fn read_paths(paths: Option<Vec<Vec<Json>>>) -> BTreeSet<Vec<Access>> {
    paths.into_iter().flatten().map(|path| path.iter().map_while(read_access).collect()).collect()
}

fn read_access(step: &Json) -> Option<Access> {
    Some(match (step["type"].as_str()?, &step["value"], &step["value"]["value"]) {
        ("get_attr", Json::String(name), _) => Access::Attribute(name.clone()),
        ("index", _, Json::String(key)) => Access::Element(key.as_str().into()),
        ("index", _, index) => Access::Element(Step::Index(index.as_u64()?.try_into().ok()?)),
        _ => return None,
    })
}

fn write_access(access: &Access) -> Json {
    let index = |key: Json, ty: &str| json!({ "type": "index", "value": { "value": key, "type": ty } });
    match access {
        Access::Attribute(name) => json!({ "type": "get_attr", "value": name }),
        Access::Element(Step::Key(key)) => index(key.to_string().into(), "string"),
        Access::Element(Step::Index(position)) => index((*position).into(), "number"),
    }
}

pub(super) fn write(state: &State) -> Json {
    let mut objects: Vec<&Object> = state.objects.iter().collect();
    objects.sort_by_key(|object| (&object.address, &object.deposed));
    let is_sibling = |Object { address: a, .. }: &&Object, Object { address: b, .. }: &&Object| {
        (&a.module, &a.type_name, &a.name) == (&b.module, &b.type_name, &b.name)
    };
    let resource = |objects: &[&Object]| {
        let Object { address, provider, .. } = objects[0];
        let per_instance = provider.alias.as_ref().is_some_and(|alias| alias.index.is_some());
        Resource {
            module: address.module.to_string(),
            mode: "managed".into(),
            type_name: address.type_name.clone(),
            name: address.name.clone(),
            provider: (!per_instance).then(|| provider.to_string()),
            instances: Some(objects.iter().map(|object| write_instance(object, per_instance)).collect()),
        }
    };
    json!({
        "version": VERSION,
        "terraform_version": WRITER,
        "serial": state.serial,
        "lineage": state.lineage,
        "outputs": state.outputs,
        "resources": objects.chunk_by(is_sibling).map(resource).collect::<Vec<_>>(),
    })
}

fn write_instance(object: &Object, with_provider: bool) -> Instance {
    let Stored { state, private, identity } = object.stored.clone();
    let identity = identity.unwrap_or(Versioned { version: 0, json: Json::Null });
    Instance {
        index_key: match &object.address.key {
            None => Json::Null,
            Some(Key::Index(index)) => (*index).into(),
            Some(Key::Name(name)) => name.as_str().into(),
        },
        status: object.tainted.then(|| TAINTED.into()),
        deposed: object.deposed.clone(),
        provider: with_provider.then(|| object.provider.to_string()),
        schema_version: state.version,
        attributes: state.json,
        attributes_flat: Json::Null,
        sensitive_attributes: Some(
            object.sensitive.iter().map(|path| path.iter().map(write_access).collect()).collect(),
        ),
        identity_schema_version: identity.version,
        identity: identity.json,
        private: (!private.is_empty()).then(|| BASE64_STANDARD.encode(private)),
        dependencies: Some(object.dependencies.clone()).filter(|blocks| !blocks.is_empty()),
        create_before_destroy: object.create_before_destroy,
    }
}
