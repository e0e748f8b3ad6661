//! The stack's configuration: what it has, and what an import adds in a few runs of `pulumi`.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::project::Project;
use super::{Migrated, refuse};
use crate::shim::value;
use crate::tfbridge::pulumi::property::Property;

const AUTO_NAMING: &str = "pulumi:autonaming";
/// The longest value of an environment variable, less some room.
pub(super) const LONGEST_VARIABLE: usize = if cfg!(windows) { 30_000 } else { 120_000 };

pub(super) struct StackConfig<'a> {
    project: &'a Project,
    /// As `pulumi config --json` prints it.
    stored: Json,
    /// In the same form.
    added: BTreeMap<String, Json>,
    stops_naming: bool,
}

fn read(project: &Project) -> Migrated<Json> {
    project.pulumi_json(&["config", "--json", "--show-secrets"])
}

/// The CLI prints an object in its own spelling.
fn is_same(wanted: &Json, found: &Json) -> bool {
    let is_object = !wanted["objectValue"].is_null() && wanted["objectValue"] == found["objectValue"];
    found["secret"] == wanted["secret"] && (is_object || found["value"] == wanted["value"])
}

impl<'a> StackConfig<'a> {
    pub(super) fn open(project: &'a Project) -> Migrated<Self> {
        Ok(Self { project, stored: read(project)?, added: BTreeMap::new(), stops_naming: false })
    }

    /// What it says for a package's default provider.
    pub(super) fn settings(&self, package: &str) -> Property {
        let setting = |(key, entry): (&String, &Json)| {
            let name = key.strip_prefix(package)?.strip_prefix(':')?;
            Some((
                name.to_owned(),
                Property::from(entry["value"].as_str()?).secret_if(entry["secret"] == true),
            ))
        };
        Property::object(self.stored.as_object().into_iter().flatten().chain(&self.added).filter_map(setting))
    }

    pub(super) fn add_setting(&mut self, package: &str, name: &str, value: &Property) {
        let (json, is_secret) = (value.to_plain_json(), value.has_secret());
        let text = json.as_str().map_or_else(|| value.to_go_json(), str::to_owned);
        let mut entry = json!({ "value": text, "secret": is_secret });
        if !is_secret && (json.is_object() || json.is_array()) {
            entry["objectValue"] = value::json::parse(text.as_bytes()).unwrap_or_default();
        }
        self.added.insert(format!("{package}:{name}"), entry);
    }

    /// One of the project's own settings. An equal one may be there, from an import that was killed.
    pub(super) fn add_secret(&mut self, name: &str, text: &str, overwrite: bool) -> Migrated<()> {
        let (key, entry) =
            (format!("{}:{name}", self.project.name()), json!({ "value": text, "secret": true }));
        match &self.stored[&key] {
            found if is_same(&entry, found) => {}
            found if found.is_null() || overwrite => drop(self.added.insert(key, entry)),
            _ => {
                return refuse(format!(
                    "the stack's configuration has {name} already; pass --force to replace it"
                ));
            }
        }
        Ok(())
    }

    /// Answers with a note, unless the stack has made its own choice.
    pub(super) fn stop_naming(&mut self) -> Option<String> {
        self.stops_naming = self.stored[AUTO_NAMING].is_null();
        self.stops_naming
            .then(|| format!("{AUTO_NAMING} is disabled, so that a replacement gets no made-up name"))
    }

    /// No secret is put into a file or onto a command line, which other users can read.
    pub(super) fn save(&self) -> Migrated<()> {
        let mut batches: Vec<String> = Vec::new();
        for (key, entry) in &self.added {
            let member = format!("{}:{entry}", Json::from(key.as_str()));
            match batches.last_mut() {
                Some(batch) if batch.len() + member.len() < LONGEST_VARIABLE => batch.extend([",", &member]),
                _ => batches.extend((member.len() < LONGEST_VARIABLE).then_some(member)),
            }
        }
        for batch in &batches {
            let mut command = self.project.command(&["config", "set-all"]);
            self.project.run(command.env("PULUMI_OPTION_JSON", format!("{{{batch}}}")), b"")?;
        }
        // An older CLI takes no option from the environment, and says nothing.
        let now = if batches.is_empty() { Json::Null } else { read(self.project)? };
        for (key, entry) in self.added.iter().filter(|(key, entry)| !is_same(entry, &now[key])) {
            let kind = if entry["secret"] == true { "--secret" } else { "--plaintext" };
            // The CLI drops one line end.
            let text = format!("{}\n", entry["value"].as_str().unwrap_or_default());
            self.project.pulumi(&["config", "set", kind, key], text.as_bytes())?;
        }
        if self.stops_naming {
            self.project
                .pulumi(&["config", "set", "--path", &format!("{AUTO_NAMING}.mode"), "disabled"], b"")?;
        }
        Ok(())
    }
}
