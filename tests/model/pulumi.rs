//! Puts a program before the real `pulumi`, and reads what it previewed, did and stored.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde_json::{Value, json};

use crate::program::{Field, Key, Kind, Package, Program, Resource, Slot, join, key_in, owner, word};
use crate::support::{Plugin, Stack, tools};
use crate::world::{MAP_KEY, Object};

pub struct Pulumi {
    pub stack: Stack,
}

impl Pulumi {
    pub fn new() -> Self {
        let plugin = crate::setting::<PathBuf>("PLUGIN");
        let mut stack =
            Stack::with_plugin(plugin.map_or_else(Plugin::bridge, |path| Plugin::new("tfbridge", path)));
        // The event log is cut when the update starts, but the standard output keeps the preview's events.
        stack.env("PULUMI_ENABLE_STREAMING_JSON_PREVIEW", "true");
        // Only the state at the end of a run is looked at.
        stack.env("PULUMI_SKIP_CHECKPOINTS", "true");
        let pulumi = Self { stack };
        pulumi.use_release(1);
        pulumi
    }

    pub fn use_release(&self, release: u8) {
        // A schema costs a run of the CLI, so each is fetched once, from a path that outlives the stack.
        static SCHEMAS: Mutex<BTreeMap<String, Value>> = Mutex::new(BTreeMap::new());
        let mut schemas = SCHEMAS.lock().unwrap_or_else(PoisonError::into_inner);
        for package in Package::ALL {
            let file = format!("terraform-provider-{}_v{release}.0.0", word(package));
            let schema = schemas.entry(file).or_insert_with_key(|file| {
                let link = Path::new(env!("CARGO_TARGET_TMPDIR")).join(file);
                if fs_err::read_link(&link).ok() != Some(tools::fixture("world")) {
                    self.stack.link(&link, &tools::fixture("world"));
                }
                self.stack.get_schema(&[link.to_str().unwrap()]).json()
            });
            self.stack.declare_package(schema);
        }
    }

    pub fn write(&self, program: &Program) {
        let declare = |(key, resource)| (program.name_of(key), declaration(program, key, resource));
        let resources: Value =
            program.0.iter().map(|(key, resource)| (*key, resource)).map(declare).collect();
        self.stack.program(json!({ "resources": resources }));
    }

    /// Runs an operation with its preview.
    pub fn run(&self, operation: &str, flags: &[String]) -> Report {
        let mut args = vec![operation, "--json", "--non-interactive"];
        args.extend((operation != "preview").then_some("--yes"));
        args.extend(flags.iter().map(String::as_str));
        let run = self.stack.pulumi(&args);
        let mut report = Report { succeeded: run.status.success(), stderr: run.stderr, ..Report::default() };
        let mut phases = 0;
        for event in run.stdout.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()) {
            phases += usize::from(event.get("preludeEvent").is_some());
            if phases > 1 { &mut report.update } else { &mut report.preview }.note(&event);
        }
        report
    }

    /// The stack's resources, straight from the checkpoint. Secrets stay encrypted.
    pub fn entries(&self) -> Vec<Entry> {
        let state: Value = serde_json::from_str(&self.stack.state_text()).unwrap();
        let resources = state["checkpoint"]["latest"]["resources"].as_array().into_iter().flatten();
        let entry = |resource: &Value| {
            Some(Entry {
                key: key_of(&resource["urn"])?,
                urn: resource["urn"].as_str()?.to_owned(),
                id: resource["id"].as_str().unwrap_or_default().to_owned(),
                name: resource["outputs"]["name"].as_str().map(str::to_owned),
                superseded: resource["delete"] == true,
                awaits_replacement: resource["pendingReplacement"] == true,
                trigger: resource["replacementTrigger"].as_str().and_then(|text| text.parse().ok()),
            })
        };
        resources.filter_map(entry).collect()
    }
}

fn declaration(program: &Program, key: Key, resource: &Resource) -> Value {
    let mut properties = json!({ "owner": owner(key) });
    if let Some(name) = &resource.name {
        properties["name"] = json!(name);
    }
    let reference = |to, field: Field| Some(format!("${{{}.{}}}", program.name_of(to), word(field)));
    for (slot, parts) in &resource.inputs {
        let text = json!(join(parts, reference));
        let value = if resource.secrets.contains(slot) { json!({ "fn::secret": text }) } else { text };
        properties[word(slot)] = if *slot == Slot::Parents { json!({ MAP_KEY: value }) } else { value };
    }
    let whole = |other: Key| format!("${{{}}}", program.name_of(other));
    let aliases: Vec<_> =
        (0..resource.renames).map(|old| json!({ "name": format!("{}v{old}", owner(key)) })).collect();
    let mut options = json!({
        "aliases": (!aliases.is_empty()).then_some(aliases),
        "replaceOnChanges": resource.replace_on_changes.as_ref().map(|path| [path]),
        "replacementTrigger": resource.trigger.map(|value| value.to_string()),
        "replaceWith": resource.replace_with.map(|other| [whole(other)]),
        "deletedWith": resource.deleted_with.map(whole),
        "deleteBeforeReplace": resource.delete_before_replace,
        "dependsOn": resource.depends_on.map(|other| [whole(other)]),
    });
    options.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    let token = format!("{}:{:?}", word(resource.package), resource.kind);
    json!({ "type": token, "properties": properties, "options": options })
}

fn key_of(urn: &Value) -> Option<Key> {
    key_in(urn.as_str()?.rsplit("::").next()?)
}

/// A resource in the stack.
#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Key,
    pub urn: String,
    id: String,
    /// None where it is secret.
    name: Option<String>,
    /// It has been replaced, and is yet to be deleted.
    pub superseded: bool,
    /// It has been deleted, and is yet to be replaced.
    pub awaits_replacement: bool,
    pub trigger: Option<u32>,
}

impl Entry {
    /// Whether a read or delete of this entry would find the object.
    pub fn finds(&self, object: &Object) -> bool {
        let same_place =
            object.kind != Kind::File || self.name.as_ref().is_none_or(|name| *name == object.place);
        let same_id = object.output(Field::Id).is_some_and(|id| id == self.id);
        self.key == object.key && !self.awaits_replacement && same_id && same_place
    }
}

#[derive(Debug, Default)]
pub struct Report {
    pub succeeded: bool,
    pub stderr: String,
    pub preview: Phase,
    pub update: Phase,
}

impl Report {
    pub fn errors(&self) -> impl Iterator<Item = &(Option<Key>, String)> {
        self.preview.errors.iter().chain(&self.update.errors)
    }
}

#[derive(Debug, Default)]
pub struct Phase {
    /// The engine's steps in order, without "same" and "refresh".
    pub steps: Vec<(Key, String)>,
    /// The messages on a resource that are not errors.
    pub remarks: Vec<(Key, String)>,
    pub errors: Vec<(Option<Key>, String)>,
}

impl Phase {
    fn note(&mut self, event: &Value) {
        let (step, message) = (&event["resourcePreEvent"]["metadata"], &event["diagnosticEvent"]);
        if let (Some(key), Some(op)) = (key_of(&step["urn"]), step["op"].as_str())
            && !["same", "refresh"].contains(&op)
        {
            self.steps.push((key, op.to_owned()));
        }
        if let Some(text) = message["message"].as_str().map(|text| text.trim().to_owned()) {
            match key_of(&message["urn"]) {
                key if message["severity"] == "error" => self.errors.push((key, text)),
                Some(key) if message["severity"] != "debug" => self.remarks.push((key, text)),
                _ => {}
            }
        }
    }

    /// The resources with a step that deletes an object.
    pub fn doomed(&self) -> BTreeSet<Key> {
        let deletes = |op: &str| op.contains("delete") || op.contains("replace");
        self.steps.iter().filter(|(_, op)| deletes(op)).map(|(key, _)| *key).collect()
    }
}
