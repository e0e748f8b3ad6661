//! Drives the real `terraform` or `tofu` on a JSON configuration, with no registry access.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::{Run, Running, Sandbox, tools};

/// A Terraform working directory. It dereferences to its [`Sandbox`].
pub struct Terraform {
    sandbox: Sandbox,
    program: PathBuf,
    overrides: BTreeMap<String, PathBuf>,
}

impl Terraform {
    pub fn new() -> Self {
        Self::running("terraform")
    }

    pub fn tofu() -> Self {
        Self::running("tofu")
    }

    fn running(program: &str) -> Self {
        let mut sandbox = Sandbox::new();
        sandbox.envs([("TF_IN_AUTOMATION", "1"), ("TF_INPUT", "0"), ("TF_CLI_ARGS", "-no-color")]);
        Self { sandbox, program: tools::program(program), overrides: BTreeMap::new() }
    }

    /// Makes a binary the provider `registry.terraform.io/hashicorp/NAME`. That needs no `init`;
    /// a provider that is not added does, and comes from the mirror.
    pub fn add_provider(&mut self, name: &str, binary: &Path) {
        let link = self.link_provider(name, binary);
        self.overrides.insert(name.to_owned(), link.parent().unwrap().to_owned());
        self.write_settings();
    }

    pub fn add_fixture(&mut self, name: &str) {
        self.add_provider(name, &tools::fixture(name));
    }

    pub fn add_released(&mut self, name: &str) {
        self.add_provider(name, &tools::provider(name));
    }

    fn write_settings(&self) {
        let source = |name| json!(format!("registry.terraform.io/hashicorp/{name}"));
        let overrides: Vec<_> = self
            .overrides
            .iter()
            .map(|(name, folder)| format!("{} = {}", source(name), json!(folder)))
            .collect();
        self.install_providers_from(&format!("dev_overrides {{\n{}\n}}\n", overrides.join("\n")));
        let required: Map<_, _> =
            self.overrides.keys().map(|name| (name.clone(), json!({ "source": source(name) }))).collect();
        // An override file, since a module may have only one `required_providers` of its own.
        self.write(
            "providers_override.tf.json",
            json!({ "terraform": { "required_providers": required } }).to_string(),
        );
    }

    /// Writes main.tf.json.
    pub fn config(&self, config: &Value) {
        self.write("main.tf.json", format!("{config:#}\n"));
    }

    pub fn spawn(&self, args: &[&str]) -> Running {
        Running::start(self.command(&self.program).args(args))
    }

    pub fn terraform(&self, args: &[&str]) -> Run {
        self.spawn(args).wait()
    }

    /// The plan as `terraform show -json` prints it. Like Pulumi, it does not refresh.
    #[track_caller]
    pub fn plan(&self) -> Value {
        self.terraform(&["plan", "-refresh=false", "-out=plan"]).success();
        self.terraform(&["show", "-json", "plan"]).json()
    }

    /// By address, the planned action on each resource that is not left alone, in the words of
    /// [`Run::changes`].
    #[track_caller]
    pub fn planned_changes(&self) -> BTreeMap<String, String> {
        let printed = self.terraform(&["plan", "-refresh=false", "-json"]).success().stdout;
        let events = printed.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        events
            .filter(|event| event["type"] == "planned_change")
            .map(|event| (text(&event["change"]["resource"]["addr"]), text(&event["change"]["action"])))
            .collect()
    }

    /// Applies without a refresh.
    pub fn apply(&self) -> Run {
        self.terraform(&["apply", "-auto-approve", "-refresh=false"])
    }

    pub fn refresh(&self) -> Run {
        self.terraform(&["apply", "-auto-approve", "-refresh-only"])
    }

    pub fn destroy(&self) -> Run {
        self.terraform(&["destroy", "-auto-approve", "-refresh=false"])
    }

    pub fn state_file(&self) -> PathBuf {
        self.project().join("terraform.tfstate")
    }

    pub fn state(&self) -> Value {
        serde_json::from_slice(&fs_err::read(self.state_file()).unwrap()).unwrap()
    }

    /// The first instance of a resource in the state, with its `attributes`, `private` and `status`.
    pub fn instance(&self, kind: &str, name: &str) -> Option<Value> {
        let state = self.state();
        let mut resources = state["resources"].as_array()?.iter();
        resources.find(|resource| resource["type"] == kind && resource["name"] == name)?["instances"]
            .get(0)
            .cloned()
    }

    pub fn outputs(&self) -> Value {
        let state = self.state();
        state["outputs"]
            .as_object()
            .unwrap()
            .iter()
            .map(|(name, output)| (name, output["value"].clone()))
            .collect()
    }
}

impl Deref for Terraform {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl DerefMut for Terraform {
    fn deref_mut(&mut self) -> &mut Sandbox {
        &mut self.sandbox
    }
}
