//! Names that the user has chosen, and the record from which an export gets their addresses back.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};

use super::project::Project;
use super::{Migrated, names, refuse};
use crate::shim::tfstate::address::split;
use crate::shim::tfstate::{Key, Module, Part, ResourceAddress};
use crate::tfbridge::mapping::names::closest;
use crate::tfbridge::pulumi::project_file::read_yaml;
use crate::tfbridge::pulumi::yaml::to_yaml;

/// By the address of an instance, a block, a module or a provider.
#[derive(Default)]
pub struct ChosenNames {
    names: BTreeMap<String, String>,
}

/// With a word for each key, as in `app-eu-0`.
fn with_keys<'a>(name: &str, parts: impl IntoIterator<Item = &'a Part>) -> String {
    let word =
        |index: &String| if let Some(Key::Name(key)) = Key::parse(index) { key } else { index.clone() };
    let words = parts.into_iter().filter_map(|part| part.index.as_ref().map(word));
    std::iter::once(name.to_owned()).chain(words).collect::<Vec<_>>().join("-")
}

fn provider_address(usual: &str) -> String {
    format!("provider.{usual}")
}

impl ChosenNames {
    pub fn read(file: &Path) -> Migrated<Self> {
        let (document, mut names) = (read_yaml(file)?, BTreeMap::new());
        let fault = |what: &str| {
            refuse(format!("{}: {what}; write lines such as `aws_vpc.main: network`", file.display()))
        };
        if !document.is_object() && !document.is_null() {
            return fault("it is no map from addresses to names");
        }
        for (address, name) in document.as_object().into_iter().flatten() {
            match name.as_str().filter(|name| !name.is_empty() && !name.contains(char::is_control)) {
                None => {
                    return fault(&format!(
                        "{address} needs a line of text as its name, in quotes if it is a number"
                    ));
                }
                Some(name) if address.starts_with("provider.") && name.starts_with("default") => {
                    return fault(&format!("Pulumi would take {name} for a default provider"));
                }
                Some(name) => names.insert(address.clone(), name.to_owned()),
            };
        }
        Ok(Self { names })
    }

    /// A key that names nothing is a slip, which would otherwise show only when the name is hard to change.
    pub(super) fn check<'a>(
        &self,
        objects: impl Iterator<Item = (&'a ResourceAddress, Option<String>)>,
    ) -> Migrated<()> {
        let mut known = HashSet::new();
        for (address, provider) in objects.filter(|_| !self.names.is_empty()) {
            known.extend(
                [address.to_string(), address.block()]
                    .into_iter()
                    .chain(provider.as_deref().map(provider_address)),
            );
            for module in (1..=address.module.0.len()).map(|depth| Module(address.module.0[..depth].to_vec()))
            {
                known.extend([module.block(), module.to_string()]);
            }
        }
        let Some(stray) = self.names.keys().find(|key| !known.contains(*key)) else { return Ok(()) };
        let advice = closest(stray, known.iter().map(String::as_str)).map_or_else(
            || "`--dry-run` without it lists the addresses".into(),
            |it| format!("did you mean {it}?"),
        );
        refuse(format!("the file of names has {stray}, which is not in the state; {advice}"))
    }

    fn chosen_for_module(&self, module: &Module) -> Option<String> {
        let (call, above) = module.0.split_last()?;
        self.names.get(&module.to_string()).cloned().or_else(|| match self.names.get(&module.block()) {
            Some(name) => Some(with_keys(name, &module.0)),
            None => self.inside(&Module(above.to_vec()), call),
        })
    }

    fn inside(&self, module: &Module, part: &Part) -> Option<String> {
        Some(with_keys(&format!("{}-{}", self.chosen_for_module(module)?, part.name), [part]))
    }

    pub(super) fn of_module(&self, module: &Module) -> String {
        self.chosen_for_module(module).unwrap_or_else(|| module.to_string())
    }

    pub(super) fn of_resource(&self, address: &ResourceAddress) -> String {
        let own = address.instance();
        let of_block =
            || Some(with_keys(self.names.get(&address.block())?, address.module.0.iter().chain([&own])));
        let chosen = self.names.get(&address.to_string()).cloned().or_else(of_block);
        chosen.or_else(|| self.inside(&address.module, &own)).unwrap_or_else(|| names::of_resource(address))
    }

    /// `usual` is the name that it would have otherwise.
    pub(super) fn of_provider(&self, usual: &str) -> String {
        self.names.get(&provider_address(usual)).map_or(usual, String::as_str).to_owned()
    }
}

/// By type and chosen name, the name that gives the address. All stacks of a project share it, as they do the program.
pub(super) struct Addresses {
    file: PathBuf,
    record: Json,
    is_changed: bool,
}

impl Addresses {
    pub(super) fn read(project: &Project) -> Migrated<Self> {
        let file = project.root().join(".tfbridge").join("addresses.yaml");
        let record = if file.exists() { read_yaml(&file)? } else { Json::Null };
        let is_name = |name: &Json| name.as_str().is_some_and(|name| split(name).is_some());
        let is_sound = |names: &Json| names.as_object().is_some_and(|names| names.values().all(is_name));
        if !record.is_null() && !record.as_object().is_some_and(|types| types.values().all(is_sound)) {
            let advice = "it maps each type to its names, and each name to an address without the type";
            return refuse(format!(
                "{} is damaged: {advice}; restore it from version control",
                file.display()
            ));
        }
        Ok(Self { file, record, is_changed: false })
    }

    pub(super) fn add(&mut self, token: &str, name: &str, usual: &str) {
        if self.usual(token, name) != usual {
            self.record[token][name] = json!(usual);
            self.is_changed = true;
        }
    }

    pub(super) fn usual<'a>(&'a self, token: &str, name: &'a str) -> &'a str {
        self.record[token][name].as_str().unwrap_or(name)
    }

    /// The file and its text, if anything was added.
    pub(super) fn changed(&self) -> Option<(PathBuf, String)> {
        let header =
            "# For `tfbridge state export`: by type and name, each Terraform address without its type.\n";
        self.is_changed.then(|| (self.file.clone(), format!("{header}{}", to_yaml(&self.record))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_exact_entry_names_a_resource() {
        let entries = [
            ("t.a[1]", "second"),
            ("t.a", "pen"),
            ("module.m", "park"),
            ("module.m[\"us\"]", "yard"),
            ("module.m.t.c", "gate"),
        ];
        let chosen =
            ChosenNames { names: entries.map(|(address, name)| (address.into(), name.into())).into() };
        for (usual, want) in [
            ("a[0]", "pen-0"),
            ("a[1]", "second"),
            ("b[0]", "b[0]"),
            ("module.m[\"eu\"].b[\"x y\"]", "park-eu-b-x y"),
            ("module.m[\"us\"].module.n[2].b", "yard-n-2-b"),
            ("module.m[\"us\"].c[0]", "gate-us-0"),
            ("module.other.a", "module.other.a"),
        ] {
            assert_eq!(chosen.of_resource(&names::address("t", usual)), want);
        }
    }
}
