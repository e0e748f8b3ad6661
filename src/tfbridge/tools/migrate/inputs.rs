//! Inputs for a state, found without a plan, which would need a configured provider.
//!
//! So defaults are not known, and the inputs repeat all that the state has and the provider accepts.

use crate::shim::diagnostics::{Diagnostic, Diagnostics};
use crate::shim::lifecycle::Resource;
use crate::shim::redact::Redactor;
use crate::shim::schema::Presence;
use crate::shim::value::{Path, Value};
use crate::tfbridge::mapping::convert::WITHHELD;
use crate::tfbridge::mapping::{Entity, Field, Shape};
use crate::tfbridge::pulumi::property::Property;
use crate::tfbridge::resource::inputs::derive::{config_of, inputs_of};
use crate::tfbridge::resource::messages::describe;
use crate::tfbridge::runtime::bridge::blamed_settings;

/// How often the configuration is mended and validated again.
const MOST_ROUNDS: usize = 100;
/// Of SHA-1, SHA-256 and SHA-512 in hex. MD5's is left out, since many IDs look like it.
const DIGEST_LENGTHS: [usize; 3] = [40, 64, 128];

#[derive(Default)]
pub(super) struct Derived {
    pub inputs: Property,
    /// The properties that the state cannot be trusted for, so that the program should ignore changes to them.
    pub ignored: Vec<String>,
    /// The numbers that the inputs have as strings.
    pub digits: Vec<String>,
    /// What the user has to look at.
    pub notes: Vec<String>,
}

/// SDKv2 declares such an `id` on every resource, and stores an empty value for many an unset one.
fn is_sdk(entity: &Entity) -> bool {
    entity.object().by_terraform_name("id").is_some_and(|id| id.presence == Presence::OptionalComputed)
}

pub(super) async fn derive(
    entity: &Entity,
    resource: &Resource<'_>,
    state: &Value,
    redactor: &Redactor,
) -> Derived {
    let mut config = repeat(&entity.shape, state, is_sdk(entity), false);
    if is_sdk(entity) {
        config = config.with(&["id".into()], &Value::Null);
    }
    let mut derived = Derived::default();
    for round in 1..=MOST_ROUNDS {
        let mut diags = Diagnostics::default();
        if resource.validate(&config, &mut diags).await.is_ok() {
            break;
        }
        let Some(mended) =
            mend(entity, &config, &diags, redactor, &mut derived).filter(|_| round < MOST_ROUNDS)
        else {
            let refusal =
                |error| format!("the provider refuses these inputs: {}", describe(entity, error, redactor));
            derived.notes.extend(diags.errors().map(refusal));
            break;
        };
        config = mended;
    }
    derived.inputs = inputs_of(&entity.shape, &for_program(&config, &mut derived.digits));
    note_digests(entity, &mut derived);
    note_write_only(entity, &entity.shape, &config, &mut Path::new(), &mut derived.notes);
    derived
}

/// All that can be set. Where `empty_is_unset`, an empty value stays only if a default could stand in its place.
fn repeat(shape: &Shape, state: &Value, empty_is_unset: bool, in_set: bool) -> Value {
    let in_set = in_set || matches!(state, Value::Set(_));
    let member = |field: &Field, value: &Value| {
        let may_have_default = match field.shape {
            // A refusal inside a set does not say where, so the likeliest cause is avoided.
            Shape::String => !field.presence.is_computed() && !in_set,
            Shape::Bool | Shape::Number | Shape::Integer | Shape::NumberText => true,
            _ => false,
        };
        let is_unset = empty_is_unset && value.is_zero() && field.presence != Presence::Required;
        if !field.presence.is_configurable() || field.omitted || (is_unset && !may_have_default) {
            return field.absent.clone();
        }
        if field.write_only && field.presence == Presence::Required {
            return Value::Unknown;
        }
        repeat(&field.shape, value, empty_is_unset, in_set)
    };
    shape.map_value(state, |shape, field, value| {
        field.map_or_else(|| repeat(shape, value, empty_is_unset, in_set), |field| member(field, value))
    })
}

/// The least change that could answer the errors, if there is one.
fn mend(
    entity: &Entity,
    config: &Value,
    diags: &Diagnostics,
    redactor: &Redactor,
    derived: &mut Derived,
) -> Option<Value> {
    let blame = |error| blamed_settings(entity, config, error).into_iter().map(move |found| (found, error));
    let blamed: Vec<((Path, &Field), &Diagnostic)> = diags.errors().flat_map(blame).collect();

    let leaner = blamed.iter().fold(config.clone(), |config, ((path, field), _)| match config.at(path) {
        Some(value) if value.is_zero() => config.with(path, &field.absent),
        Some(value @ Value::Set(_)) => config.with(path, &config_of(&field.shape, value)),
        _ => config,
    });
    if leaner != *config {
        return Some(leaner);
    }

    let is_missed = |field: &&Field| {
        let names = |error: &Diagnostic| {
            [&error.summary, &error.detail].iter().any(|it| it.contains(&*field.tf_name))
        };
        field.write_only && config.get(&field.tf_name).is_null() && diags.errors().any(names)
    };
    if let Some(field) = entity.object().visible().find(is_missed) {
        return Some(config.with(&[(&field.tf_name).into()], &Value::Unknown));
    }

    // One at a time: of two attributes that conflict, one may stay. SDKv2 reports them in any order.
    let settings = blamed.iter().filter(|((_, field), _)| !field.write_only);
    let ((path, field), error) = settings
        .max_by_key(|((path, field), _)| (field.deprecation.is_some(), field.presence.is_computed(), path))?;
    let (name, reason) =
        (entity.shape.pulumi_path(path), describe(entity, error, redactor).replace('\n', " "));
    if !field.presence.is_computed() {
        derived.ignored.push(name.to_string());
        derived
            .notes
            .push(format!("{name} is left out and its changes are ignored, because of this: {reason}"));
    } else if field.deprecation.is_none() {
        derived.notes.push(format!("{name} is left to the provider, because of this: {reason}"));
    }
    Some(config.with(path, &field.absent))
}

/// A program gives a number as a string where a double would round it. A write-only value is withheld.
fn for_program(config: &Value, digits: &mut Vec<String>) -> Value {
    match config {
        Value::Unknown => WITHHELD.into(),
        Value::Number(number) if !number.survives_f64() => {
            digits.push(number.to_string());
            number.to_string().as_str().into()
        }
        Value::Dynamic(_) => config.clone(),
        other => other.map_children(|_, child| for_program(child, digits)),
    }
}

/// SDKv2 can store a hash in the place of a text, and no schema says where it does.
fn note_digests(entity: &Entity, derived: &mut Derived) {
    let is_digest = |given: &Property| {
        let is_hex = |text: &str| text.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'));
        given.as_str().is_some_and(|text| DIGEST_LENGTHS.contains(&text.len()) && is_hex(text))
    };
    for field in entity.object().visible().filter(|_| is_sdk(entity)) {
        let mut given = derived.inputs.get(&field.name).clone();
        let mut found = is_digest(&given);
        field.shape.each_field(&mut given, &mut |_, inner| found |= is_digest(inner));
        if found {
            derived.ignored.push(field.name.clone());
            derived.notes.push(format!(
                "{} holds what looks like a hash of the configured text; put in the text, then take it out of \
                 ignoreChanges",
                field.name
            ));
        }
    }
}

fn note_write_only(entity: &Entity, shape: &Shape, config: &Value, path: &mut Path, notes: &mut Vec<String>) {
    let Shape::Object(object) = shape else {
        for (index, item) in config.items().iter().enumerate() {
            path.push(index.into());
            note_write_only(entity, shape.item(index), item, path, notes);
            path.pop();
        }
        return;
    };
    for field in object.visible().filter(|_| !config.is_null()) {
        let value = config.get(&field.tf_name);
        path.push((&field.tf_name).into());
        if field.write_only {
            let advice =
                if value.is_unknown() { "the provider needs it" } else { "set it if your configuration did" };
            notes.push(format!(
                "{} is write-only, so no state has it; {advice}",
                entity.shape.pulumi_path(path)
            ));
        } else {
            note_write_only(entity, &field.shape, value, path, notes);
        }
        path.pop();
    }
}
