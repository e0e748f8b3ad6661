//! What the engine has stored can be out of date although the plan changes nothing. Only an update stores it anew.

use std::mem::discriminant;

use crate::tfbridge::mapping::convert::secrets::{copy_secret_marks, count_secrets};
use crate::tfbridge::pulumi::property::{Properties, Property};

/// Whether a program would miss an output that is stored under another name or in another shape.
pub fn is_outdated(stored: &Property, current: &Property) -> bool {
    match (stored.plain(), current.plain()) {
        (Property::Object(old), Property::Object(new)) => {
            let is_container =
                |part: &Property| matches!(part.plain(), Property::Array(_) | Property::Object(_));
            // One attribute that goes and another that comes are no rename, unless they hold the same.
            let is_renamed = |gone: &Property| {
                only_in(new, old)
                    .any(|come| come.plain() == gone.plain() || (is_container(come) && is_container(gone)))
            };
            only_in(old, new).any(is_renamed)
                || old.iter().any(|(key, member)| is_outdated(member, current.get(key)))
        }
        (Property::Array(old), Property::Array(new)) => {
            old.iter().zip(new).any(|(old, new)| is_outdated(old, new))
        }
        (Property::Null | Property::Asset(_) | Property::Archive(_), _) | (_, Property::Null) => false,
        (old, new) => discriminant(old) != discriminant(new),
    }
}

/// `id` aside, which gets its own name back when a resource moves from SDKv2 to the framework.
fn only_in<'a>(members: &'a Properties, others: &'a Properties) -> impl Iterator<Item = &'a Property> {
    let counts = |key: &String| key != "id" && !key.starts_with("__") && !others.contains_key(key);
    members.iter().filter(move |(key, member)| counts(key) && !member.is_null()).map(|(_, member)| member)
}

/// The inputs that have become secret while their outputs are not, or whose value is secret no more.
pub fn inputs_with_changed_secrecy<'a>(
    old_inputs: &Property,
    old_outputs: &Property,
    inputs: &'a Property,
) -> Vec<&'a str> {
    let has_changed = |key: &str, input: &Property| {
        let (old_input, old_output) = (old_inputs.get(key), old_outputs.get(key));
        if count_secrets(input) > count_secrets(old_input) {
            let mut marked = old_output.clone();
            copy_secret_marks(input, &mut marked);
            return count_secrets(&marked) > count_secrets(old_output);
        }
        // A secret that is merely no longer given may live on in the output.
        old_input.has_secret()
            && old_output.has_secret()
            && !input.has_secret()
            && input.to_plain_json() == old_input.to_plain_json()
    };
    let changed = inputs.members().iter().filter(|(key, input)| has_changed(key, input));
    changed.map(|(key, _)| key.as_str()).collect()
}
