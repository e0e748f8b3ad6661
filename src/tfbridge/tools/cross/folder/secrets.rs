//! What a configuration calls sensitive, which a provider's schema does not know.

use base64::prelude::{BASE64_STANDARD, Engine};
use hcl::expr::Expression;
use serde_json::Value as Json;

use super::super::flat::{each, labelled};
use super::super::terraform::Entry;
use super::instances::planned_resources;
use crate::shim::redact::Redactor;
use crate::shim::tfconfig::Configuration;
use crate::shim::value::json;

/// The names of the root module's.
#[derive(Default)]
pub(super) struct SecretVariables {
    /// Without the ephemeral ones, of which Terraform tells nothing.
    sensitive: Vec<String>,
    pub ephemeral: Vec<String>,
}

impl SecretVariables {
    pub(super) fn of(configuration: &Configuration) -> Self {
        let mut found = Self::default();
        for (name, body) in &configuration.modules[""].variables {
            let is = |flag| {
                body.arguments.get(flag) == Some(&Expression::Bool(true)) || body.text(flag) == Some("true")
            };
            if is("ephemeral") {
                found.ephemeral.push(name.clone());
            } else if is("sensitive") {
                found.sensitive.push(name.clone());
            }
        }
        found
    }

    /// Those that Terraform's `-var=` arguments give.
    pub(super) fn register_ephemeral(&self, redactor: &Redactor, arguments: &[String]) {
        let given = arguments.iter().filter_map(|it| it.strip_prefix("-var=")?.split_once('='));
        given
            .filter(|(name, _)| self.ephemeral.iter().any(|it| it == name))
            .for_each(|it| redactor.register_secret(it.1));
    }

    /// What to ask `terraform console` for the sensitive ones' values.
    pub(super) fn question(&self) -> Option<String> {
        let all: Vec<_> = self.sensitive.iter().map(|name| format!("var.{name}")).collect();
        (!all.is_empty()).then(|| format!("nonsensitive(base64encode(jsonencode([{}])))\n", all.join(", ")))
    }
}

/// Warnings may stand around the answer to a [`SecretVariables::question`].
pub(super) fn register_answer(redactor: &Redactor, printed: &str) {
    let decoded = printed.lines().filter_map(|line| BASE64_STANDARD.decode(line.trim_matches('"')).ok());
    for values in decoded.filter_map(|text| json::parse(&text).ok()) {
        register(redactor, &values, &Json::Bool(true));
    }
}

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
