//! Names for resources that the program does not name.

use sha2::{Digest, Sha256};

use crate::shim::schema::Presence;
use crate::tfbridge::mapping::overrides::AutoName;
use crate::tfbridge::mapping::{Field, Object};
use crate::tfbridge::pulumi::property::{Property, PropertyPath, Segment};

/// What the stack's `pulumi:autonaming` setting asks for.
pub enum Policy {
    Default,
    /// A name that the package may adapt to what the provider takes.
    Proposed(String),
    Enforced(String),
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

/// One object of the inputs, as the program gives it and as it was stored.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub path: &'a PropertyPath,
    pub object: &'a Object,
    pub given: &'a Property,
    pub old: &'a Property,
}

pub struct GeneratedName {
    pub name: Property,
    /// Whether a replacement would get another name, so that both objects can exist at once.
    pub replacement_differs: bool,
}

/// The name to add to the object, if the field needs one.
pub fn choose(field: &Field, place: Place<'_>, naming: &NameRequest<'_>) -> Option<GeneratedName> {
    let (rule, optional) = (field.auto_name.as_deref()?, field.presence != Presence::Required);
    // An explicit null asks for no name, where the provider allows that.
    if place.given.members().get(&field.name).is_some_and(|given| optional || !given.is_null()) {
        return None;
    }
    let condition = rule.suffix_if.as_ref().and_then(|name| place.object.by_terraform_name(name));
    let condition = condition.map_or(&Property::Bool(true), |field| place.given.get(&field.name).plain());
    let suffix = if *condition == Property::Bool(true) || condition.as_str() == Some("true") {
        rule.suffix.as_str()
    } else {
        ""
    };
    let fresh = match naming.policy {
        Policy::Default => {
            Some(generate(rule, naming.resource, &digits(rule, naming.seed, place.path), suffix))
        }
        Policy::Proposed(name) => Some(adapt(rule, name, suffix)),
        Policy::Enforced(name) => Some(name.clone()),
        Policy::Disabled => None,
    };
    let old = place.old.get(&field.name);
    let name = match old.as_str() {
        Some(_) => old.clone(),
        // Naming an object that has done without would change or replace it.
        None if naming.exists && optional && (place.path.0.is_empty() || !place.old.is_null()) => {
            return None;
        }
        // An empty block is how some providers are told that there is to be none.
        None if optional && !place.path.0.is_empty() && place.given.members().is_empty() => return None,
        None if *condition == Property::Unknown => fresh.as_ref().map(|_| Property::Unknown)?,
        None => fresh.as_deref()?.into(),
    };
    Some(GeneratedName { name, replacement_differs: fresh.is_some_and(|fresh| old.as_str() != Some(&fresh)) })
}

/// The elements of a list get different ones.
fn digits(rule: &AutoName, seed: &[u8], path: &PropertyPath) -> String {
    let is_in_list = path.0.iter().any(|segment| matches!(segment, Segment::Index(_)));
    let place = if is_in_list { path.to_string() } else { String::new() };
    let mut digits = hex::encode(Sha256::new().chain_update(seed).chain_update(place).finalize());
    digits.truncate(rule.random_length);
    let as_letter = |digit: char| {
        digit.to_digit(10).and_then(|number| char::from_digit(number + 16, 36)).unwrap_or(digit)
    };
    if rule.letters { digits.chars().map(as_letter).collect() } else { digits }
}

fn generate(rule: &AutoName, resource: &str, digits: &str, suffix: &str) -> String {
    let random = if digits.is_empty() { String::new() } else { format!("{}{digits}", rule.separator) };
    let taken: usize = [&rule.prefix, &random, suffix].iter().map(|text| text.chars().count()).sum();
    let stem = resource.strip_prefix(&rule.prefix).unwrap_or(resource);
    let stem: String = spelled(rule, stem).chars().take(rule.max_length.saturating_sub(taken)).collect();
    let random = if rule.lowercase { random.to_lowercase() } else { random };
    format!("{}{stem}{random}{suffix}", rule.prefix)
}

fn adapt(rule: &AutoName, proposed: &str, suffix: &str) -> String {
    let stem = proposed.strip_prefix(&rule.prefix).unwrap_or(proposed);
    format!("{}{}{suffix}", rule.prefix, spelled(rule, stem.strip_suffix(suffix).unwrap_or(stem)))
}

fn spelled(rule: &AutoName, name: &str) -> String {
    let name = match &rule.punctuation {
        Some(text) => name.replace(|letter: char| !letter.is_ascii_alphanumeric(), text),
        None => name.to_owned(),
    };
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
        let entity = resource(&json!({"name": "string"}));
        let (path, object) = (&PropertyPath::default(), entity.object());
        let place = Place { path, object, given: &property(inputs), old: naming.old_inputs };
        let named = choose(entity.auto_named()?, place, &naming)?;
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
        assert_eq!(generate(&rule, "enclosure", "19b2585", ""), "en-19b2585");
    }

    #[test]
    fn prefix_and_suffix_come_once_and_count_toward_the_length() {
        let rule = AutoName {
            prefix: "alias/".into(),
            max_length: 20,
            lowercase: true,
            punctuation: Some("_".into()),
            ..AutoName::default()
        };
        for resource in ["My key store", "alias/My.key store"] {
            assert_eq!(generate(&rule, resource, "abc", ".fifo"), "alias/my_ke-abc.fifo");
        }
        for proposed in ["A-b", "alias/A-b.fifo"] {
            assert_eq!(adapt(&rule, proposed, ".fifo"), "alias/a_b.fifo");
        }
    }
}
