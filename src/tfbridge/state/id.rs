//! A resource's Pulumi ID, which the engine stores and shows in the clear.

use crate::shim::value::Value;
use crate::tfbridge::mapping::Entity;

/// What the peer calls every resource that has no string `id`.
const MISSING: &str = "missing ID";

/// The ID that the state gives: its `id`, or the attributes that the manifest names. `None` if there is
/// none, or if it is sensitive.
pub fn id_of(entity: &Entity, state: &Value) -> Option<String> {
    let part = |tf_name: &str| {
        entity.object().attribute(tf_name).filter(|field| !field.secret)?;
        match state.get(tf_name).inner() {
            Value::String(text) if !text.is_empty() => Some(text.to_string()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        }
    };
    if entity.rules.id.is_empty() {
        return part("id");
    }
    Some(entity.rules.id.iter().map(|name| part(name)).collect::<Option<Vec<_>>>()?.join(":"))
}

/// Whether a refresh must leave this ID alone: programs have passed it on, and another would be a change.
pub fn is_id_stable(id: &str) -> bool {
    id == MISSING
}
