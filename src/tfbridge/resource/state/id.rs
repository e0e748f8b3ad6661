//! A resource's Pulumi ID, which the engine stores and shows in the clear.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::shim::value::{Value, json};
use crate::tfbridge::mapping::Entity;

/// What the peer calls every resource that has no string `id`.
const MISSING: &str = "missing ID";

/// The ID that the state gives: its `id`, the attributes that the manifest names, or what a hook makes of
/// them. `None` if there is none, or if it is sensitive.
pub fn id_of(entity: &Entity, state: &Value) -> Option<String> {
    if let Some(hook) = &entity.rules.compute_id {
        let ty = entity.schema.block.ty();
        let read = |name: &String| Some(json::encode(state.get(name), ty.member(name)?));
        let values = hook.reads.iter().map(read).collect::<Option<_>>()?;
        // The resource exists by now, and a panic must not keep it out of the stack.
        return catch_unwind(AssertUnwindSafe(|| (hook.function)(values))).ok()?.filter(|id| !id.is_empty());
    }
    let part = |tf_name: &str| {
        entity.object().by_terraform_name(tf_name).filter(|field| !field.secret)?;
        match state.get(tf_name).without_type() {
            Value::String(text) if !text.is_empty() => Some(text.to_string()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        }
    };
    if entity.rules.id.is_empty() {
        return part("id");
    }
    // A static package passes over the parts that are unset.
    let parts =
        entity.rules.id.iter().map(|name| part(name)).filter(|part| part.is_some() || !entity.is_static);
    let id = parts.collect::<Option<Vec<_>>>()?.join(entity.rules.id_separator.as_deref().unwrap_or(":"));
    Some(id).filter(|id| !id.is_empty())
}

/// Whether a refresh must leave this ID alone: programs have passed it on, and another would be a change.
/// A static package may have built it by a rule that differs from ours.
pub fn is_id_stable(entity: &Entity, id: &str, is_stored: bool) -> bool {
    id == MISSING || (is_stored && entity.is_static && !entity.rules.id.is_empty())
}
