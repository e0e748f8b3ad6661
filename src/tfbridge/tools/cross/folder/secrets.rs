//! What a configuration calls sensitive, which a provider's schema does not know.

use serde_json::Value as Json;

use super::super::flat::{each, labelled};
use super::super::terraform::Entry;
use super::instances::planned_resources;
use crate::shim::redact::Redactor;

/// From a JSON plan: the sensitive variables, and the sensitive attributes of every provider.
pub(super) fn register_planned(redactor: &Redactor, plan: &Json) {
    for (name, declared) in labelled(&plan["configuration"]["root_module"]["variables"]) {
        register(redactor, &plan["variables"][name]["value"], &declared["sensitive"]);
    }
    for change in each(&plan["resource_changes"]).iter().map(|it| &it["change"]) {
        register(redactor, &change["after"], &change["after_sensitive"]);
    }
    for resource in planned_resources(plan) {
        register(redactor, &resource["values"], &resource["sensitive_values"]);
    }
}

pub(super) fn register_stored(redactor: &Redactor, entry: &Entry<'_>) {
    for path in each(&entry.instance["sensitive_attributes"]) {
        let mut value = &entry.instance["attributes"];
        for step in each(path) {
            let key = step["value"].get("value").unwrap_or(&step["value"]);
            let index = key.as_u64().and_then(|index| usize::try_from(index).ok());
            let inner = key.as_str().and_then(|key| value.get(key)).or_else(|| value.get(index?));
            // A path that leads into a set or a dynamic value covers all of it.
            let Some(inner) = inner else { break };
            value = inner;
        }
        register(redactor, value, &Json::Bool(true));
    }
}

/// `marks` is `true`, or has the value's shape with `true` where it is sensitive.
fn register(redactor: &Redactor, value: &Json, marks: &Json) {
    let is_marked = *marks == true;
    match value {
        Json::String(text) if is_marked => redactor.register_secret(text),
        Json::Number(number) if is_marked => redactor.register_secret(number.as_str()),
        Json::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                register(redactor, item, if is_marked { marks } else { &marks[index] });
            }
        }
        Json::Object(members) => {
            for (key, member) in members {
                register(redactor, member, if is_marked { marks } else { &marks[key] });
            }
        }
        _ => {}
    }
}
