//! What an import must do in place of a plan: repeat the state, and tell the user what that cannot give.

use super::Derived;
use crate::shim::schema::Presence;
use crate::shim::value::{Path, Value};
use crate::tfbridge::mapping::convert::WITHHELD;
use crate::tfbridge::mapping::{Entity, Field, Shape};
use crate::tfbridge::pulumi::property::Property;

/// Of SHA-1, SHA-256 and SHA-512 in hex. MD5's is left out, since many IDs look like it.
const DIGEST_LENGTHS: [usize; 3] = [40, 64, 128];

/// All that can be set. Where `empty_is_unset`, an empty value stays only if a default could stand in its place.
pub(super) fn repeat(shape: &Shape, state: &Value, empty_is_unset: bool, in_set: bool) -> Value {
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

/// A program gives a number as a string where a double would round it. A write-only value is withheld.
pub(super) fn for_program(config: &Value, digits: &mut Vec<String>) -> Value {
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
pub(super) fn note_digests(entity: &Entity, derived: &mut Derived) {
    let is_digest = |given: &Property| {
        let is_hex = |text: &str| text.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'));
        given.as_str().is_some_and(|text| DIGEST_LENGTHS.contains(&text.len()) && is_hex(text))
    };
    for field in entity.object().visible().filter(|_| entity.has_sdk_id()) {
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

pub(super) fn note_write_only(
    entity: &Entity,
    shape: &Shape,
    config: &Value,
    path: &mut Path,
    notes: &mut Vec<String>,
) {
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
