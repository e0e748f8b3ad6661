//! A stack together with a YAML program that changes from one run to the next.

use std::ops::{Deref, DerefMut};

use serde_json::{Value, json};

pub use crate::client::token;
use crate::support::{Run, Stack, reveal, tools};

pub fn urn(short: &str, name: &str) -> String {
    format!("urn:pulumi:test::test::{}::{name}", token(short))
}

/// Each change is written to Pulumi.yaml at once. It dereferences to its [`Stack`].
pub struct Program {
    stack: Stack,
    source: Value,
    /// Whether each resource waits for the one before it, so that the output has one order.
    in_order: bool,
}

impl Program {
    pub fn new(fixtures: &[&str]) -> Self {
        let stack = Stack::new();
        for fixture in fixtures {
            stack.add_fixture(fixture);
        }
        Self { stack, source: json!({"resources": {}}), in_order: false }
    }

    /// With the `world` fixture as the package `world`, on SDKv2, and as `worldfw`, on the framework.
    pub fn world() -> Self {
        let program = Self::new(&["world"]);
        program.add_provider("worldfw", &tools::fixture("world"), &[]);
        program
    }

    pub fn in_order(fixtures: &[&str]) -> Self {
        Self { in_order: true, ..Self::new(fixtures) }
    }

    /// Adds a resource of a type such as `sdk:Thing`. A fixture's object gets the resource's name as its key.
    pub fn add(&mut self, name: &str, kind: &str, mut properties: Value) -> &mut Self {
        let (package, short) = kind.split_once(':').unwrap();
        if ["sdk", "fw", "raw"].contains(&package) && !["Named", "GivenId", "NotifyAction"].contains(&short) {
            properties["key"] = name.into();
        }
        let mut resource = json!({"type": token(kind), "properties": properties});
        let last = self.source["resources"].as_object().unwrap().keys().next_back();
        if let Some(last) = last.filter(|_| self.in_order) {
            resource["options"] = json!({"dependsOn": [format!("${{{last}}}")]});
        }
        self.source["resources"][name] = resource;
        self.save()
    }

    /// Sets properties of a resource; null takes one out.
    pub fn set(&mut self, name: &str, properties: Value) -> &mut Self {
        self.merge(name, "properties", properties)
    }

    pub fn options(&mut self, name: &str, options: Value) -> &mut Self {
        self.merge(name, "options", options)
    }

    /// Gives a resource another type, with an alias from the one it had.
    pub fn retype(&mut self, name: &str, kind: &str) -> &mut Self {
        let old = std::mem::replace(&mut self.source["resources"][name]["type"], token(kind).into());
        let urn = format!("urn:pulumi:test::test::{}::{name}", old.as_str().unwrap());
        self.options(name, json!({"aliases": [urn]}))
    }

    /// Declares a variable that holds the result of a function such as `sdk:getSecret`.
    pub fn invoke(&mut self, name: &str, function: &str, arguments: Value) -> &mut Self {
        self.source["variables"][name] = json!({"fn::invoke": {"function": token(function)}});
        self.source["variables"][name]["fn::invoke"]["arguments"] = arguments;
        self.save()
    }

    /// Sets a part of the program that has no method of its own, such as `outputs`.
    pub fn declare(&mut self, section: &str, name: &str, value: Value) -> &mut Self {
        self.source[section][name] = value;
        self.save()
    }

    /// Runs `up` or `preview` with `--refresh`. The result has only the steps that follow the refresh.
    pub fn refresh_and(&self, operation: &str) -> Run {
        let mut run = self.operate(operation, &["--refresh"]);
        run.events.retain(|event| event["resourcePreEvent"]["metadata"]["op"] != "refresh");
        run
    }

    /// By name, the ID, inputs and outputs of the resources in the state, with secrets revealed.
    pub fn stored(&self) -> Value {
        let name =
            |resource: &Value| resource["urn"].as_str().unwrap().rsplit("::").next().unwrap().to_owned();
        let parts = |resource: &Value| {
            ["id", "inputs", "outputs"]
                .map(|part| (part, reveal(&resource[part])))
                .into_iter()
                .collect::<Value>()
        };
        self.resources().iter().map(|resource| (name(resource), parts(resource))).collect()
    }

    fn merge(&mut self, name: &str, part: &str, changes: Value) -> &mut Self {
        let (target, Value::Object(changes)) = (&mut self.source["resources"][name][part], changes) else {
            panic!("{part} are an object");
        };
        for (key, value) in changes {
            target[key] = value;
        }
        target.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        self.save()
    }

    fn save(&mut self) -> &mut Self {
        self.stack.program(self.source.clone());
        self
    }
}

impl Deref for Program {
    type Target = Stack;

    fn deref(&self) -> &Stack {
        &self.stack
    }
}

impl DerefMut for Program {
    fn deref_mut(&mut self) -> &mut Stack {
        &mut self.stack
    }
}
