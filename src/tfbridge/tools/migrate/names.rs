//! Pulumi's names for Terraform's addresses, and back. A name is the address without the type, which a URN has
//! anyway; so it is stable, and nothing has to be stored to get the address again.

use std::collections::{HashMap, HashSet};

use crate::shim::tfstate::address::{is_name, is_name_letter, split};
use crate::shim::tfstate::{Key, Module, Part, ProviderConfig, ResourceAddress};

pub(super) fn of_resource(address: &ResourceAddress) -> String {
    address.module.join(address.instance())
}

/// Any other name than one from [`of_resource`] becomes a name in the root module.
pub(super) fn address(type_name: &str, name: &str) -> ResourceAddress {
    let exact = split(name).and_then(|(module, parts)| {
        let [Part { name, index }] = <[Part; 1]>::try_from(parts).ok()?;
        let key = if let Some(index) = index { Some(Key::parse(&index)?) } else { None };
        Some((module, name, key))
    });
    let (module, name, key) = exact.unwrap_or_else(|| (Module::default(), identifier(name), None));
    ResourceAddress { module, type_name: type_name.to_owned(), name, key }
}

/// As a configuration refers to it, such as `aws.west`. `None` for what becomes the default provider.
pub(super) fn of_provider(config: &ProviderConfig) -> Option<String> {
    match &config.alias {
        Some(alias) => Some(config.module.join(format_args!("{}.{alias}", config.type_name()))),
        None if config.module.0.is_empty() => None,
        None => Some(config.module.join(config.type_name())),
    }
}

/// Any other name than one from [`of_provider`], or than the engine's for a default provider, is an alias.
pub(super) fn provider_config(source: &str, name: &str) -> ProviderConfig {
    let root = ProviderConfig { module: Module::default(), source: source.to_owned(), alias: None };
    let is_type = |part: &Part| part.index.is_none() && part.name == root.type_name();
    match split(name) {
        Some((module, parts)) if parts.first().is_some_and(is_type) && parts.len() <= 2 => {
            ProviderConfig { module, alias: parts.get(1).cloned(), ..root }
        }
        _ if name.starts_with("default") => root,
        _ => ProviderConfig { alias: Some(Part { name: identifier(name), index: None }), ..root },
    }
}

/// The text as a name that Terraform and Pulumi YAML both accept.
pub(super) fn identifier(text: &str) -> String {
    if is_name(text) {
        return text.to_owned();
    }
    let words: Vec<_> =
        text.split(|letter| !is_name_letter(letter)).filter(|word| !word.is_empty()).collect();
    let joined = words.join("_");
    if is_name(&joined) { joined } else { format!("_{joined}") }
}

/// Hands out each name once.
#[derive(Default)]
pub(super) struct Distinct {
    taken: HashSet<String>,
    last_number: HashMap<String, usize>,
}

impl Distinct {
    pub(super) fn claim(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while !self.taken.insert(name.clone()) {
            let number = self.last_number.entry(wanted.to_owned()).or_insert(1);
            *number += 1;
            name = format!("{wanted}_{number}");
        }
        name
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::shim::value::strategies::seeded;

    proptest! {
        #![proptest_config(seeded())]
        #[test]
        fn a_name_gives_its_address_back(
            calls in prop::collection::vec(("module|[a-c]", prop::option::of("[a\\\\\".\\]]{0,4}")), 0..3),
            name in "module|[a-c_]",
            key in prop::option::of(prop_oneof![any::<u64>().prop_map(Key::Index), ".*".prop_map(Key::Name)]),
        ) {
            let call = |(name, key): (_, Option<_>)| Part { name, index: key.map(|key| Key::Name(key).to_string()) };
            let module = Module(calls.into_iter().map(call).collect());
            let original = ResourceAddress { module, type_name: "zoo_pen".into(), name, key };
            prop_assert_eq!(address("zoo_pen", &of_resource(&original)), original);
        }
    }

    #[test]
    fn other_names_become_identifiers() {
        let names = ["web-1", "my web.site", "3d", "a[01]", "module.a", "?"];
        let want = ["t.web-1", "t.my_web_site", "t._3d", "t.a_01", "t.module_a", "t._"];
        assert_eq!(names.map(|name| address("t", name).to_string()), want);
    }

    #[test]
    fn a_providers_name_gives_its_configuration_back() {
        for text in
            [r#"provider["h/n/zoo"].default"#, r#"module.a.provider["h/n/zoo"]"#, r#"provider["h/n/zoo"]"#]
        {
            let config = ProviderConfig::parse(text).unwrap();
            let name = of_provider(&config).unwrap_or("default_1_0_0".into());
            assert_eq!(provider_config("h/n/zoo", &name), config);
        }
    }
}
