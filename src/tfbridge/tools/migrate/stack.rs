//! The stack that an import adds to. What it already has stays, and stays encrypted.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value as Json, json};

use super::project::Project;
use super::{Migrated, refuse};
use crate::tfbridge::pulumi::deployment::{self, STACK_TYPE, text};
use crate::tfbridge::pulumi::property::{Property, exported, urn};

pub(super) struct Stack<'a> {
    project: &'a Project,
    pub name: String,
    pub export: Json,
    /// By URN, the position of each resource that the stack has.
    existing: HashMap<String, usize>,
    /// As text, which takes a fraction of the room.
    added: Vec<Box<RawValue>>,
    /// The URNs of those, but for objects that await their deletion.
    claimed: HashSet<String>,
}

impl<'a> Stack<'a> {
    pub(super) fn open(project: &'a Project) -> Migrated<Self> {
        let (export, name) = (project.pulumi_json(&["stack", "export"])?, project.stack_name()?);
        // `pulumi stack import` would drop them, and with them the only trace of what may have been created.
        if deployment::was_interrupted(&export) {
            return refuse(
                "the stack has operations that were interrupted; settle them with `pulumi refresh` first",
            );
        }
        let urns = deployment::resources(&export).iter().map(|resource| text(resource, "urn").to_owned());
        let existing = urns.zip(0..).collect();
        Ok(Self { project, name, export, existing, added: Vec::new(), claimed: HashSet::new() })
    }

    /// `parent` is a component's URN.
    pub(super) fn urn(&self, parent: Option<&str>, token: &str, name: &str) -> String {
        let above = parent.and_then(|parent| parent.split("::").nth(2)).map(|types| format!("{types}$"));
        format!(
            "urn:pulumi:{}::{}::{}{token}::{name}",
            self.name,
            self.project.name(),
            above.unwrap_or_default()
        )
    }

    pub(super) fn root_urn(&self) -> String {
        self.urn(None, STACK_TYPE, &format!("{}-{}", self.project.name(), self.name))
    }

    pub(super) fn existing(&self, urn: &str) -> Option<&Json> {
        self.existing.get(urn).map(|&position| &deployment::resources(&self.export)[position])
    }

    /// Other than providers and components.
    pub(super) fn has_resources(&self) -> bool {
        deployment::resources(&self.export).iter().any(|it| it["provider"].is_string())
    }

    /// The engine takes the flag off again when a program declares the resource without it.
    pub(super) fn protect_existing(&mut self) {
        let is_at_risk =
            |it: &&mut Json| it["provider"].is_string() && it["delete"] != true && it["external"] != true;
        let resources = self.export["deployment"]["resources"].as_array_mut().into_iter().flatten();
        resources.filter(is_at_risk).for_each(|resource| resource["protect"] = true.into());
    }

    pub(super) fn require_free(&self, urn: &str) -> Migrated<()> {
        if !self.existing.contains_key(urn) {
            return Ok(());
        }
        refuse(format!(
            "the stack already has the {} named {}; import into a new stack, give it another name with \
             --names, or first take that resource out with `pulumi state delete`",
            urn::token(urn),
            self.project.redactor.redact(urn::name(urn)),
        ))
    }

    pub(super) fn add(&mut self, resource: &Json) -> Migrated<()> {
        let own = text(resource, "urn");
        let (token, name) = (urn::token(own), self.project.redactor.redact(urn::name(own)));
        self.require_free(own)?;
        if resource["delete"] != true && !self.claimed.insert(own.to_owned()) {
            return refuse(format!(
                "two of the type {token} would be named {name}; tell them apart in the file of names"
            ));
        }
        self.added.push(to_raw_value(resource).map_err(std::io::Error::from)?);
        Ok(())
    }

    /// The deployment with all that was added. A stack output that exists keeps its value.
    pub(super) fn merged(&mut self, outputs: &Property) -> std::io::Result<Vec<u8>> {
        let (root, mut export) = (self.root_urn(), self.export.take());
        let mut resources =
            serde_json::from_value::<Option<Vec<Json>>>(export["deployment"]["resources"].take())?
                .unwrap_or_default();
        if !self.existing.contains_key(&root) {
            resources.insert(0, json!({ "urn": root, "custom": false, "type": STACK_TYPE }));
        }
        for stack in resources.iter_mut().filter(|resource| resource["urn"] == root) {
            for (name, value) in outputs.members() {
                if stack["outputs"][name].is_null() {
                    stack["outputs"][name] = exported::write(value);
                }
            }
        }
        let mut all = resources.iter().map(to_raw_value).collect::<Result<Vec<_>, _>>()?;
        all.append(&mut self.added);
        let deployment =
            with_member(&export["deployment"], "resources", to_raw_value(&std::mem::take(&mut all))?)?;
        Ok(Box::<str>::from(with_member(&export, "deployment", deployment)?).into_boxed_bytes().into())
    }

    /// Whether the backend has what was added, as it may although `pulumi stack import` failed.
    pub(super) fn has_arrived(&self) -> Migrated<bool> {
        let now = self.project.pulumi_json(&["stack", "export"])?;
        Ok(deployment::resources(&now).iter().any(|resource| self.claimed.contains(text(resource, "urn"))))
    }
}

fn with_member(object: &Json, key: &str, member: Box<RawValue>) -> serde_json::Result<Box<RawValue>> {
    let mut members: BTreeMap<String, Box<RawValue>> = serde_json::from_str(&object.to_string())?;
    members.insert(key.to_owned(), member);
    to_raw_value(&members)
}
