//! What neither a state nor a program can hold exactly, and what the user is told of it.

use super::Derived;
use crate::shim::value::{Path, Value};
use crate::tfbridge::mapping::convert::WITHHELD;
use crate::tfbridge::mapping::{Entity, Field, Shape};

/// Of SHA-1, SHA-256 and SHA-512 in hex. MD5's is left out, since many IDs look like it.
const DIGEST_LENGTHS: [usize; 3] = [40, 64, 128];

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
pub(super) fn holds_digest(shape: &Shape, value: &Value) -> bool {
    let is_hex = |text: &str| text.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'));
    match value.as_str() {
        Some(text) => DIGEST_LENGTHS.contains(&text.len()) && is_hex(text),
        None => {
            shape.object().is_some() && value.steps().any(|(step, it)| holds_digest(shape.child(&step).0, it))
        }
    }
}

pub(super) fn note_digest(field: &Field, derived: &mut Derived) {
    derived.ignored.push(field.name.clone());
    derived.notes.push(format!(
        "{} holds what looks like a hash of the configured text; put in the text, then take it out of ignoreChanges",
        field.name
    ));
}

/// A plan gets a map's null entries back from the state, except where they cannot be paired. Nor has a dynamic
/// value a type that would turn a string of digits back into a number.
pub(super) fn note_losses(entity: &Entity, config: &Value, derived: &mut Derived) {
    fn loss(shape: &Shape, value: &Value, is_unpaired: bool) -> Option<&'static str> {
        let is_unpaired = is_unpaired || matches!(shape, Shape::Set(_) | Shape::Dynamic);
        let is_map = matches!(shape, Shape::Map(_) | Shape::Dynamic);
        match value.without_type() {
            Value::Number(number) if matches!(shape, Shape::Dynamic) && !number.survives_f64() => {
                Some("a number with more digits than a program can give")
            }
            Value::Map(entries) if is_map && is_unpaired && entries.values().any(Value::is_null) => {
                Some("a null entry, which Pulumi drops")
            }
            _ => value.steps().find_map(|(step, child)| loss(shape.child(&step).0, child, is_unpaired)),
        }
    }
    for field in entity.object().visible() {
        if let Some(what) = loss(&field.shape, config.get(&field.tf_name), false) {
            derived.ignored.push(field.name.clone());
            derived.notes.push(format!("{} has {what}, so its changes are ignored", field.name));
        }
    }
}

/// `path` leads to the object that has the field.
pub(super) fn note_write_only(
    entity: &Entity,
    field: &Field,
    value: &Value,
    path: &mut Path,
    notes: &mut Vec<String>,
) {
    path.push((&field.tf_name).into());
    if field.write_only {
        let advice =
            if value.is_unknown() { "the provider needs it" } else { "set it if your configuration did" };
        notes.push(format!("{} is write-only, so no state has it; {advice}", entity.shape.pulumi_path(path)));
    } else {
        note_write_only_inside(entity, &field.shape, value, path, notes);
    }
    path.pop();
}

fn note_write_only_inside(
    entity: &Entity,
    shape: &Shape,
    value: &Value,
    path: &mut Path,
    notes: &mut Vec<String>,
) {
    if let Shape::Object(object) = shape {
        for field in object.visible().filter(|_| !value.is_null()) {
            note_write_only(entity, field, value.get(&field.tf_name), path, notes);
        }
        return;
    }
    for (index, item) in value.items().iter().enumerate() {
        path.push(index.into());
        note_write_only_inside(entity, shape.item(index), item, path, notes);
        path.pop();
    }
}
