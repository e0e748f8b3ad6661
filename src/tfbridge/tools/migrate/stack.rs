//! The stack that an import adds to. What it already has stays as it is, and encrypted.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Value as Json, json};

use super::imported::ImportedResource;
use super::packages::ProjectPackage;
use super::program::References;
use super::project::Project;
use super::{Migrated, declared, names, refuse};
use crate::shim::tfstate::Object;
use crate::tfbridge::mapping::convert::secrets::mark_sensitive;
use crate::tfbridge::pulumi::deployment::{self, STACK_TYPE, text};
use crate::tfbridge::pulumi::property::{Property, exported};

pub(super) struct Stack<'a> {
    project: &'a Project,
    name: String,
    export: Json,
    /// As `pulumi config --json` prints it.
    config: Json,
    /// By URN, those that imported resources use.
    providers: BTreeMap<String, Json>,
    added: Vec<Json>,
}

impl<'a> Stack<'a> {
    pub(super) fn open(project: &'a Project, export: Json) -> Migrated<Self> {
        let (name, config) =
            (project.stack_name()?, project.pulumi_json(&["config", "--json", "--show-secrets"])?);
        Ok(Self { project, name, export, config, providers: BTreeMap::new(), added: Vec::new() })
    }

    pub(super) fn urn(&self, token: &str, name: &str) -> String {
        format!("urn:pulumi:{}::{project}::{token}::{name}", self.name, project = self.project.name())
    }

    fn root_urn(&self) -> String {
        self.urn(STACK_TYPE, &format!("{}-{}", self.project.name(), self.name))
    }

    pub(super) fn is_set(&self, key: &str) -> bool {
        !self.config[key].is_null()
    }

    /// The URN of the object's provider, which is added unless the stack has it.
    pub(super) fn provider(
        &mut self,
        object: &Object,
        package: &ProjectPackage,
        notes: &mut Vec<String>,
    ) -> String {
        let mapping = &package.loaded.package;
        let explicit = names::of_provider(&object.provider);
        let default = || format!("default_{}", mapping.version.replace(['.', '-', '+'], "_"));
        let urn = self.urn(&mapping.settings.token, &explicit.clone().unwrap_or_else(default));
        if self.providers.contains_key(&urn) {
            return urn;
        }
        if let Some(existing) = deployment::resources(&self.export).iter().find(|it| it["urn"] == urn) {
            self.providers.insert(urn.clone(), existing.clone());
            return urn;
        }

        // A refresh or a destroy takes the settings from the state, not from the program.
        let mut settings = if explicit.is_none() { self.settings(&mapping.name) } else { [].into() };
        mark_sensitive(&mapping.settings.shape, &mut settings);
        if settings.members().is_empty() && mapping.settings.object().visible().next().is_some() {
            let place = explicit.as_ref().map_or_else(
                || format!("set them with `pulumi config set {}:KEY`", mapping.name),
                |name| format!("give them to the provider resource {name}"),
            );
            notes.push(format!(
                "{}: its settings are in no state; if it has any, {place}, and run `pulumi up` before any refresh \
                 or destroy",
                object.provider
            ));
        }
        let mut provider =
            declared::provider(&urn, &mapping.settings.token, &package.declared, &mapping.version, &settings);
        if explicit.is_some() {
            provider["parent"] = self.root_urn().into();
        }
        self.added.push(provider.clone());
        self.providers.insert(urn.clone(), provider);
        urn
    }

    /// What the stack's configuration says for a package's default provider.
    pub(super) fn settings(&self, package: &str) -> Property {
        let setting = |(key, entry): (&String, &Json)| {
            let name = key.strip_prefix(package)?.strip_prefix(':')?;
            Some((
                name.to_owned(),
                Property::from(entry["value"].as_str()?).secret_if(entry["secret"] == true),
            ))
        };
        Property::Object(self.config.as_object().into_iter().flatten().filter_map(setting).collect())
    }

    /// Those that a program declares.
    pub(super) fn explicit_providers(&self) -> impl Iterator<Item = &Json> {
        self.providers.values().filter(|provider| provider["parent"].is_string())
    }

    pub(super) fn add(&mut self, import: &ImportedResource<'_>) {
        self.added.push(json!({
            "urn": import.urn,
            "custom": true,
            "delete": import.object.deposed.is_some(),
            "id": import.id,
            "type": import.entity.token,
            "inputs": exported::write(&import.derived.inputs),
            "outputs": exported::write(&import.outputs),
            "parent": self.root_urn(),
            "dependencies": import.dependencies,
            "provider": self.providers.get(&import.provider_urn).map(deployment::reference),
        }));
    }

    /// Those of the project's own settings that do not have these values yet.
    pub(super) fn unset<'s>(
        &self,
        wanted: &'s BTreeMap<String, String>,
        overwrite: bool,
    ) -> Migrated<Vec<(&'s String, &'s String)>> {
        let entry = |key: &str| &self.config[format!("{}:{key}", self.project.name())];
        let differs = |(key, value): &(&String, &String)| {
            entry(key)["value"] != **value || entry(key)["secret"] != true
        };
        let unset: Vec<_> = wanted.iter().filter(differs).collect();
        match unset.iter().find(|(key, _)| !overwrite && !entry(key).is_null()) {
            Some((key, _)) => {
                refuse(format!("the stack's configuration has {key} already; pass --force to replace it"))
            }
            None => Ok(unset),
        }
    }

    /// The deployment with all that was added. A stack output that exists keeps its value.
    pub(super) fn merged(&self, outputs: &Property, references: &References) -> Migrated<Json> {
        let mut resources = deployment::resources(&self.export).to_vec();
        let urns: HashSet<&str> = resources.iter().map(|resource| text(resource, "urn")).collect();
        if let Some(taken) = self.added.iter().find(|added| urns.contains(text(added, "urn"))) {
            return refuse(format!(
                "the stack already has the {} named {}; import into a new stack, or first take that resource out \
                 with `pulumi state delete`",
                text(taken, "type"),
                deployment::name(taken),
            ));
        }
        // `pulumi stack import` would drop them, and with them the only trace of what may have been created.
        if deployment::was_interrupted(&self.export) {
            return refuse(
                "the stack has operations that were interrupted; settle them with `pulumi refresh` first",
            );
        }
        let root = self.root_urn();
        if !urns.contains(root.as_str()) {
            resources.insert(0, json!({ "urn": root, "custom": false, "type": STACK_TYPE }));
        }
        for stack in resources.iter_mut().filter(|resource| resource["urn"] == root) {
            for (name, value) in outputs.members() {
                if stack["outputs"][name].is_null() {
                    stack["outputs"][name] = exported::write(value);
                }
            }
        }
        for mut added in self.added.iter().cloned() {
            // By these the engine finds the dependents to delete before a replacement.
            if let Some(by_input) = references.get(text(&added, "urn")).filter(|_| added["delete"] != true) {
                added["propertyDependencies"] = json!(by_input);
            }
            resources.push(added);
        }
        let mut merged = self.export.clone();
        merged["deployment"]["resources"] = resources.into();
        Ok(merged)
    }
}
