//! Adopting a resource that exists, and finding inputs for it.

use super::change::Existing;
use super::{Bridge, Call, convert};
use crate::shim::diagnostics::{Diagnostic, Diagnostics};
use crate::shim::lifecycle::Resource;
use crate::shim::provider::{ImportKey, Instance, Outcome};
use crate::shim::schema::Presence;
use crate::shim::value::{Path, Step, Value, json};
use crate::tfbridge::mapping::convert::Strictness;
use crate::tfbridge::mapping::{Entity, Field, Shape};
use crate::tfbridge::pulumi::property::Property;
use crate::tfbridge::resource::inputs::derive;

pub(super) async fn inputs(entity: &Entity, resource: &Resource<'_>, imported: &Instance) -> Property {
    derive::inputs_of(&entity.shape, &importable_config(entity, resource, imported).await)
}

pub(super) async fn find(
    bridge: &Bridge,
    call: &mut Call,
    resource: &Resource<'_>,
    old: &Existing,
) -> Outcome<Option<Instance>> {
    let key = import_key(call, &old.id)?;
    if old.outputs.members().is_empty() {
        return resource.import(&key, &mut call.diags).await;
    }
    // A `get` with values can do without an importer: the values and the ID are a state to read from.
    let mut attempt = Diagnostics::default();
    if let Ok(found) = resource.import(&key, &mut attempt).await {
        return call.diags.absorb(attempt).map(|()| found);
    }
    let known = bridge.load(call, resource, old).await?;
    resource.read(&known.instance, &mut call.diags).await
}

/// An ID that is a JSON object is an identity, for a resource that has one.
fn import_key(call: &mut Call, id: &str) -> Outcome<ImportKey> {
    let parsed = id.trim_start().starts_with('{').then(|| json::parse(id.as_bytes()).ok()).flatten();
    let (Some(shape @ Shape::Object(object)), Some(parsed)) = (&call.entity.identity, parsed) else {
        return Ok(ImportKey::Id(id.to_owned()));
    };
    // Numbers go as text, to keep their digits, and Terraform's names are as good as Pulumi's.
    let member = |(key, json): (&String, &serde_json::Value)| {
        let value =
            json.as_number().map_or_else(|| Property::from_json(json), |number| number.as_str().into());
        (object.by_terraform_name(key).map_or(key, |field| &field.name).clone(), value)
    };
    let given = Property::object(parsed.as_object().into_iter().flatten().map(member));
    let mut faults = Diagnostics::default();
    convert(shape, &given, Strictness::Strict, &mut faults).map(ImportKey::Identity).inspect_err(|_| {
        for fault in faults {
            let place = Some(shape.pulumi_path(&fault.path).to_string()).filter(|path| !path.is_empty());
            call.diags.fail(format!(
                "the ID is read as an identity: {}{}",
                place.map(|path| path + " ").unwrap_or_default(),
                fault.summary
            ));
        }
    })
}

/// A configuration for an imported resource that is valid and plans no change, as far as there is one.
/// Whatever the provider says along the way is about our attempts, and so is not shown.
async fn importable_config(entity: &Entity, resource: &Resource<'_>, imported: &Instance) -> Value {
    let mut config = derive::config_of(&entity.shape, &imported.state);
    if entity.object().by_terraform_name("id").is_some_and(|id| id.presence == Presence::OptionalComputed) {
        // SDKv2 declares this on every resource, and refuses it.
        config = config.with(&["id".into()], &Value::Null);
    }
    // Each round takes a setting out, so this ends.
    loop {
        let mut diags = Diagnostics::default();
        if resource.validate(&config, &mut diags).await.is_ok() {
            break;
        }
        // One at a time: of two attributes that conflict, one may stay.
        let blamed = diags.errors().flat_map(|error| blamed_settings(entity, &config, error));
        let spare =
            blamed.max_by_key(|(_, field)| (field.deprecation.is_some(), field.presence.is_computed()));
        let Some((path, field)) = spare else { break };
        let lesser = config.with(&path, &field.absent);
        if lesser == config {
            break;
        }
        config = lesser;
    }

    let mut diags = Diagnostics::default();
    let Ok(plan) = resource.plan(imported.clone(), &config, &[], &mut diags).await else { return config };
    let wanted = derive::wanted_settings(&entity.shape, &config, &imported.state, &plan.planned.state);
    // All at once, which usually does; a group that the provider refuses is tried in halves.
    let mut groups = vec![wanted.as_slice()];
    while let Some(group) = groups.pop().filter(|group| !group.is_empty()) {
        let fuller = derive::with_settings(&config, group);
        if resource.validate(&fuller, &mut diags).await.is_ok() {
            config = fuller;
        } else if group.len() > 1 {
            let (first, second) = group.split_at(group.len() / 2);
            groups.extend([second, first]);
        }
    }
    config
}

/// The optional settings that an error points at or, failing that, mentions.
pub fn blamed_settings<'a>(entity: &'a Entity, config: &Value, error: &Diagnostic) -> Vec<(Path, &'a Field)> {
    let (mut shape, mut innermost) = (&entity.shape, None);
    for (depth, step) in error.path.iter().enumerate() {
        match (shape, step) {
            (Shape::Object(object), Step::Key(name)) => {
                let Some(field) = object.by_terraform_name(name) else { break };
                innermost = (field.presence != Presence::Required).then_some((depth, field)).or(innermost);
                shape = &field.shape;
            }
            (Shape::Set(_), _) => break,
            _ => shape = shape.item(0),
        }
    }
    let pointed_at = innermost.map(|(depth, field)| (error.path[..=depth].to_vec(), field));
    let text = format!("{} {}", error.summary, error.detail);
    let is_mentioned = |field: &&Field| {
        text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
            .any(|word| word == &*field.tf_name)
    };
    let optional = entity.object().fields().iter().filter(|field| field.presence != Presence::Required);
    let mentioned = optional.filter(is_mentioned).map(|field| (vec![Step::from(&field.tf_name)], field));
    let is_set = |(path, field): &(Path, &Field)| config.at(path).is_some_and(|value| *value != field.absent);
    match pointed_at.filter(is_set) {
        Some(setting) => vec![setting],
        None => mentioned.filter(is_set).collect(),
    }
}
