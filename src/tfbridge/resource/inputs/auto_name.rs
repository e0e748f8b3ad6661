//! Names for resources that the program does not name.

use sha2::{Digest, Sha256};

use crate::shim::schema::Presence;
use crate::tfbridge::mapping::Entity;
use crate::tfbridge::mapping::overrides::AutoName;
use crate::tfbridge::pulumi::property::Property;

/// What the stack's `pulumi:autonaming` setting asks for.
pub enum Policy {
    Default,
    Proposed(String),
    Disabled,
}

pub struct NameRequest<'a> {
    /// The resource's name in the program.
    pub resource: &'a str,
    pub seed: &'a [u8],
    pub policy: &'a Policy,
    pub old_inputs: &'a Property,
    pub exists: bool,
}

pub struct GeneratedName {
    pub property: String,
    pub name: Property,
    /// Whether a replacement would get another name, so that both objects can exist at once.
    pub replacement_differs: bool,
    /// Whether the name may be left out after all, should the provider refuse it.
    pub dispensable: bool,
}

/// The name to add to the inputs, if they need one.
pub fn choose(entity: &Entity, inputs: &Property, naming: &NameRequest<'_>) -> Option<GeneratedName> {
    let (rule, field) = (entity.auto_name()?, entity.auto_named()?);
    let optional = field.presence != Presence::Required;
    // An explicit null asks for no name, where the provider allows that.
    if inputs.members().get(&field.name).is_some_and(|given| optional || !given.is_null()) {
        return None;
    }
    let fresh = match naming.policy {
        Policy::Default => Some(generate(rule, naming.resource, naming.seed)),
        Policy::Proposed(name) => Some(name.clone()),
        Policy::Disabled => None,
    };
    let old = naming.old_inputs.get(&field.name);
    let name = match old.as_str() {
        Some(_) => old.clone(),
        // Naming an object that has done without would change or replace it.
        None if naming.exists && optional => return None,
        None => fresh.as_deref()?.into(),
    };
    let replacement_differs = fresh.is_some_and(|fresh| old.as_str() != Some(&fresh));
    Some(GeneratedName { property: field.name.clone(), name, replacement_differs, dispensable: optional })
}

fn generate(rule: &AutoName, resource: &str, seed: &[u8]) -> String {
    let mut digits = hex::encode(Sha256::digest(seed));
    digits.truncate(rule.random_length);
    let suffix = if digits.is_empty() { digits } else { format!("{}{digits}", rule.separator) };
    let room = rule.max_length.saturating_sub(suffix.chars().count());
    let name: String = resource.chars().take(room).chain(suffix.chars()).collect();
    if rule.lowercase { name.to_lowercase() } else { name }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::tfbridge::mapping::convert::tests::property;
    use crate::tfbridge::mapping::tests::resource;

    fn name(inputs: &Json, old: &Json, policy: &Policy) -> Option<(String, bool)> {
        let naming = NameRequest {
            resource: "pen",
            seed: b"seed",
            policy,
            old_inputs: &property(old),
            exists: !old.is_null(),
        };
        let named = choose(&resource(&json!({"name": "string"})), &property(inputs), &naming)?;
        Some((named.name.as_str()?.to_owned(), named.replacement_differs))
    }

    #[test]
    fn a_name_is_drawn_once_and_then_kept() {
        assert_eq!(name(&json!({}), &json!(null), &Policy::Default), Some(("pen-19b2585".into(), true)));
        assert_eq!(
            name(&json!({}), &json!({"name": "pen-0"}), &Policy::Default),
            Some(("pen-0".into(), true))
        );
    }

    #[test]
    fn a_verbatim_name_is_not_a_fresh_one() {
        assert_eq!(
            name(&json!({}), &json!({"name": "pen"}), &Policy::Proposed("pen".into())),
            Some(("pen".into(), false))
        );
    }

    #[test]
    fn no_name_is_forced_on_a_resource() {
        assert_eq!(name(&json!({"name": "mine"}), &json!(null), &Policy::Default), None);
        assert_eq!(name(&json!({}), &json!({}), &Policy::Default), None);
        assert_eq!(name(&json!({}), &json!(null), &Policy::Disabled), None);
    }

    #[test]
    fn a_long_name_keeps_its_digits() {
        let rule = AutoName { max_length: 10, ..AutoName::default() };
        assert_eq!(generate(&rule, "enclosure", b"seed"), "en-19b2585");
    }
}
