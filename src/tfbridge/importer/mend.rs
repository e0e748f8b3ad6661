//! Answering a provider's validation errors about a configuration that was derived from a state.

use super::{Derived, Importer};
use crate::shim::diagnostics::{Diagnostic, Diagnostics};
use crate::shim::schema::Presence;
use crate::shim::value::{Path, Step, Value};
use crate::tfbridge::mapping::{Entity, Field, Shape};
use crate::tfbridge::resource::inputs::derive::config_of;
use crate::tfbridge::resource::messages::describe;

impl Importer<'_> {
    /// The least change that could answer the errors, if there is one.
    pub(super) fn mend(
        &self,
        config: &Value,
        diags: &Diagnostics,
        add_write_only: bool,
        derived: &mut Derived,
    ) -> Option<Value> {
        let Self { entity, redactor, .. } = *self;
        let blame =
            |error| blamed_settings(entity, config, error).into_iter().map(move |found| (found, error));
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
        if let Some(field) = entity.object().visible().find(is_missed).filter(|_| add_write_only) {
            return Some(config.with(&[(&field.tf_name).into()], &Value::Unknown));
        }

        // One at a time: of two attributes that conflict, one may stay. SDKv2 reports them in any order.
        let settings = blamed.iter().filter(|((_, field), _)| !field.write_only);
        let ((path, field), error) = settings.max_by_key(|((path, field), _)| {
            (field.deprecation.is_some(), field.presence.is_computed(), path)
        })?;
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
}

/// The optional settings that an error points at or, failing that, mentions.
fn blamed_settings<'a>(entity: &'a Entity, config: &Value, error: &Diagnostic) -> Vec<(Path, &'a Field)> {
    let (mut shape, mut innermost) = (&entity.shape, None);
    for (depth, step) in error.path.iter().enumerate() {
        let (inner, field) = shape.child(step);
        if matches!(shape, Shape::Set(_)) {
            break;
        }
        innermost = field.filter(|it| it.presence != Presence::Required).map(|it| (depth, it)).or(innermost);
        shape = inner;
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
