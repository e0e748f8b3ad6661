//! Inputs from a state: for an import, and for a refresh.

use std::collections::HashMap;

use super::additions::LISTED;
use crate::shim::schema::Presence;
use crate::shim::value::{Path, Step, Value};
use crate::tfbridge::mapping::convert::secrets::copy_secret_marks;
use crate::tfbridge::mapping::convert::{is_rounded, to_property};
use crate::tfbridge::mapping::{Field, Shape};
use crate::tfbridge::pulumi::property::{Properties, Property};

/// The configuration that a person would write for a state: what can be set, less what says nothing.
pub fn config_of(shape: &Shape, state: &Value) -> Value {
    shape.map_value(state, |shape, field, child| {
        field.map_or_else(|| config_of(shape, child), |field| setting(field, child))
    })
}

fn setting(field: &Field, value: &Value) -> Value {
    let says_nothing = field.presence != Presence::Required && value.is_zero();
    // A typed program cannot give such a number, and here need not.
    let is_spared = field.presence.is_computed() && is_rounded(&field.shape, value);
    if !field.presence.is_configurable() || field.omitted || says_nothing || is_spared {
        return field.absent.clone();
    }
    config_of(&field.shape, value)
}

/// A configuration as a program would give it.
pub fn inputs_of(shape: &Shape, config: &Value) -> Property {
    let mut inputs = to_property(shape, &with_exact_digits(shape, config));
    // No program spells out that it has no blocks.
    shape.each_object(&mut inputs, &mut |object, members| {
        let is_none = |field: &Field, given: &Property| {
            field.is_block && *given == to_property(&field.shape, &field.absent)
        };
        members.retain(|name, given| !object.by_pulumi_name(name).is_some_and(|field| is_none(field, given)));
    });
    inputs
}

/// A number that a double would round becomes a string, which converts back with all its digits.
fn with_exact_digits(shape: &Shape, config: &Value) -> Value {
    match (shape, config) {
        (Shape::Dynamic, _) => config.clone(),
        (_, Value::Number(number)) if !number.survives_f64() => number.to_string().as_str().into(),
        _ => shape.map_value(config, |shape, _, child| with_exact_digits(shape, child)),
    }
}

/// Where `planned` departs from `state` for want of a setting: the provider's default is another value
/// than the one that [`config_of`] left out.
pub fn wanted_settings(shape: &Shape, config: &Value, state: &Value, planned: &Value) -> Vec<(Path, Value)> {
    if state == planned || planned.is_unknown() {
        return Vec::new();
    }
    if config.is_null() {
        return if state.is_null() { Vec::new() } else { vec![(Path::new(), config_of(shape, state))] };
    }
    let children: Vec<(Step, &Shape)> = match (shape, config.without_type()) {
        (Shape::Object(object), _) => {
            let settable = object.visible().filter(|field| field.presence.is_configurable());
            settable.map(|field| ((&field.tf_name).into(), &field.shape)).collect()
        }
        (_, Value::List(items)) => (0..items.len()).map(|index| (index.into(), shape.item(index))).collect(),
        (_, Value::Map(entries)) => entries.keys().map(|key| (key.into(), shape.item(0))).collect(),
        // Elements have no path, so the set is spelled out in full.
        (_, Value::Set(_)) => return vec![(Path::new(), in_full(shape, state))],
        _ => Vec::new(),
    };
    let below = |(step, shape): (Step, &Shape)| {
        let [config, state, planned] = [config, state, planned]
            .map(|value| value.at(std::slice::from_ref(&step)).unwrap_or(&Value::Null));
        let found = wanted_settings(shape, config, state, planned);
        found.into_iter().map(move |(path, value)| ([vec![step.clone()], path].concat(), value))
    };
    children.into_iter().flat_map(below).collect()
}

/// The configuration with each value at its path, in one walk.
pub fn with_settings(config: &Value, settings: &[(Path, Value)]) -> Value {
    fn place(config: &Value, path: &mut Path, settings: &HashMap<&[Step], &Value>) -> Value {
        if let Some(value) = settings.get(path.as_slice()) {
            return (*value).clone();
        }
        config.map_children(|step, child| {
            path.push(step);
            let placed = place(child, path, settings);
            path.pop();
            placed
        })
    }
    place(config, &mut Path::new(), &settings.iter().map(|(path, value)| (path.as_slice(), value)).collect())
}

/// Like [`config_of`], but with `false` and `0`, which unlike `""` are seldom what an unset value reads as.
fn in_full(shape: &Shape, state: &Value) -> Value {
    shape.map_value(state, |shape, field, value| match field {
        Some(field) if !field.presence.is_configurable() || value.as_str() == Some("") => {
            setting(field, value)
        }
        _ => in_full(shape, value),
    })
}

/// The old inputs, with the new value wherever the refresh found a change.
///
/// The rest stays as the program wrote it: a provider may store a hash or another spelling of an input.
pub fn refreshed(shape: &Shape, input: &Property, before: &Value, after: &Value) -> Property {
    if before == after {
        return input.clone();
    }
    let updated = match (shape, input.plain(), after.without_type()) {
        (Shape::Object(object), Property::Object(members), Value::Map(_)) => {
            let member = |(name, given): (&String, &Property)| {
                let Some(field) = object.by_pulumi_name(name) else {
                    return Some((name.clone(), given.clone()));
                };
                let now =
                    refreshed(&field.shape, given, before.get(&field.tf_name), after.get(&field.tf_name));
                (!now.is_null()).then(|| (name.clone(), now.secret_if(field.secret)))
            };
            let mut now: Properties = members.iter().filter_map(member).collect();
            // A value that has drifted is no default to keep, so that the next update takes it back.
            if let Some(Property::Array(mut listed)) = now.remove(LISTED) {
                listed.retain(|name| name.as_str().is_some_and(|name| now.get(name) == members.get(name)));
                now.insert(LISTED.to_owned(), Property::Array(listed));
            }
            Property::Object(now)
        }
        (Shape::OneOfList(element) | Shape::OneOfSet(element), Property::Object(_), _) => {
            let [before, after] = [before, after].map(|value| value.items().first().unwrap_or(&Value::Null));
            refreshed(element, input, before, after)
        }
        (Shape::List(element), Property::Array(items), Value::List(now))
            if items.len() == now.len() && before.items().len() == now.len() =>
        {
            let pairs = items.iter().zip(before.items().iter().zip(now.iter()));
            Property::Array(
                pairs.map(|(item, (before, after))| refreshed(element, item, before, after)).collect(),
            )
        }
        (_, Property::Null, _) => Property::Null,
        _ => {
            let mut now = inputs_of(shape, &config_of(shape, after));
            copy_secret_marks(input, &mut now);
            now
        }
    };
    updated.secret_if(input.is_secret())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::shim::schema::test_schema::object;
    use crate::tfbridge::mapping::convert::tests::property;
    use crate::tfbridge::mapping::tests::resource;

    #[test]
    fn a_refresh_changes_only_the_inputs_that_drifted() {
        let pen =
            resource(&json!({"body": "string", "width": "number", "depth": "number", "label": "string"}));
        let state = |sketch| object(&pen.schema.block, &sketch);
        let before = state(json!({"body": "hash", "width": 1, "depth": 5, "label": "a"}));
        let after = state(json!({"body": "hash", "width": 2, "depth": 6}));
        let inputs = property(&json!({"body": "text", "width": {"secret": 1}, "label": "a"}));
        assert_eq!(
            refreshed(&pen.shape, &inputs, &before, &after),
            property(&json!({"body": "text", "width": {"secret": 2}}))
        );
    }

    #[test]
    fn derived_inputs_never_round_a_number() {
        let pen = resource(&json!({"chip": ["list", "number"], "serial optional computed": "number"}));
        let long = 9_007_199_254_740_993_u64;
        let state = object(&pen.schema.block, &json!({"chip": [1, long], "serial": long}));
        assert_eq!(
            inputs_of(&pen.shape, &config_of(&pen.shape, &state)),
            property(&json!({"chips": [1, "9007199254740993"]}))
        );
    }

    #[test]
    fn an_import_sets_a_zero_only_where_the_default_is_another() {
        let pen = resource(
            &json!({"inherit": "bool", "open": "bool", "serial computed": "string", "size required": "number"}),
        );
        let value = |sketch| object(&pen.schema.block, &sketch);
        let state = value(json!({"inherit": false, "open": false, "serial": "s", "size": 0}));
        let config = config_of(&pen.shape, &state);
        assert_eq!(config, value(json!({"size": 0})));
        let planned = value(json!({"inherit": true, "open": false, "serial": "?", "size": 0}));
        assert_eq!(
            wanted_settings(&pen.shape, &config, &state, &planned),
            [(vec!["inherit".into()], Value::Bool(false))]
        );
    }
}
