//! A scripted provider for unit tests: one resource type, whose objects live in memory.
//!
//! An object is filed under its `name`, and a create overwrites. `name` and `site` force a replacement.
//! A gate is `open` by default.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use async_trait::async_trait;
use bytes::Bytes;
use serde_json::json;

use super::diagnostics::Diagnostics;
use super::provider::{
    Applied, FunctionError, ImportKey, Instance, Lease, Listed, Origin, Outcome, Planned, Provider, Stored,
    Versioned,
};
use super::schema::{Catalog, Kind, ProviderSchema, Schema, test_schema};
use super::value::{Value, json};

pub struct Fake {
    schema: Arc<ProviderSchema>,
    script: Mutex<Script>,
}

#[derive(Default)]
pub struct Script {
    pub objects: BTreeMap<String, Value>,
    /// Such as `read a`: the reads and applies so far.
    pub calls: Vec<String>,
    /// The calls that fail. Like SDKv2, an apply then changes nothing and still returns what was planned.
    pub failing: Vec<&'static str>,
    /// Whether each create draws an ID. Otherwise the ID is the attribute `id_from`, or the name.
    pub draws_ids: bool,
    pub id_from: Option<&'static str>,
    /// A read of an object that exists returns the state that it was given.
    pub reads_only_existence: bool,
    /// The plan refuses any name that is given.
    pub refuses_names: bool,
}

impl Fake {
    /// It serves `zoo_pen`.
    pub fn new() -> Arc<Self> {
        let block = test_schema::block(&json!({
            "id computed": "string", "name": "string", "site": "string", "label": "string",
            "gate": ["list", ["object", {"open": "bool"}]],
        }));
        let decode = move |_| Ok(Schema { version: 0, block: block.clone() });
        let resources = Catalog::new([("zoo_pen".to_owned(), Bytes::new())], decode);
        let schema = Arc::new(ProviderSchema { resources, ..ProviderSchema::default() });
        Arc::new(Self { schema, script: Mutex::default() })
    }

    pub fn script(&self) -> MutexGuard<'_, Script> {
        self.script.lock().unwrap()
    }

    fn begin(&self, call: &str, object: &Value, diags: &mut Diagnostics) -> Outcome<()> {
        let mut script = self.script();
        script.calls.push(format!("{call} {}", name_of(object)));
        if script.failing.contains(&call) { Err(diags.fail(format!("{call} refused"))) } else { Ok(()) }
    }
}

fn name_of(object: &Value) -> String {
    object.get("name").as_str().unwrap_or_default().to_owned()
}

fn unscripted<T>(diags: &mut Diagnostics) -> Outcome<T> {
    Err(diags.fail("the fake provider has no such call"))
}

#[async_trait]
impl Provider for Fake {
    fn label(&self) -> &'static str {
        "zoo"
    }

    fn schema(&self) -> &Arc<ProviderSchema> {
        &self.schema
    }

    async fn validate(&self, _: Kind, _: &str, _: &Value, _: &mut Diagnostics) -> Outcome<()> {
        Ok(())
    }

    async fn upgrade(&self, name: &str, state: &Versioned, _: &mut Diagnostics) -> Outcome<Value> {
        Ok(json::decode(&state.json, self.schema.get(Kind::Resource, name).unwrap().block.ty()).unwrap())
    }

    async fn read(&self, _: &str, current: &Instance, diags: &mut Diagnostics) -> Outcome<Instance> {
        self.begin("read", &current.state, diags)?;
        let script = self.script();
        let found = script.objects.get(&name_of(&current.state));
        let state = found
            .map(|found| if script.reads_only_existence { &current.state } else { found })
            .cloned()
            .unwrap_or_default();
        Ok(Instance { state, ..current.clone() })
    }

    async fn plan(
        &self,
        _: &str,
        prior: &Instance,
        proposed: &Value,
        config: &Value,
        diags: &mut Diagnostics,
    ) -> Outcome<Planned> {
        if self.script().refuses_names && !config.get("name").is_null() {
            return Err(diags.fail("invalid name"));
        }
        let or_open = |_, open: &Value| if open.is_null() { Value::Bool(true) } else { open.clone() };
        let gates = proposed.get("gate").map_children(|_, gate| gate.map_children(or_open));
        let id = if prior.state.is_null() { &Value::Unknown } else { proposed.get("id") };
        let state = proposed.with(&["id".into()], id).with(&["gate".into()], &gates);
        let requires_replace = vec![vec!["name".into()], vec!["site".into()]];
        Ok(Planned { instance: Instance { state, ..Instance::default() }, requires_replace, legacy: true })
    }

    async fn apply(
        &self,
        _: &str,
        prior: &Value,
        planned: &Instance,
        _: &Value,
        diags: &mut Diagnostics,
    ) -> Outcome<Applied> {
        let mut state = planned.state.clone();
        let (call, object) = match (prior.is_null(), state.is_null()) {
            (true, _) => ("create", &planned.state),
            (_, true) => ("delete", prior),
            _ => ("update", prior),
        };
        let mut failure = self.begin(call, object, diags).err();
        let (mut script, name) = (self.script(), name_of(object));
        if prior.is_null() {
            let drawn = Value::from(format!("pen-{:06}", script.calls.len()).as_str());
            let id = if script.draws_ids { &drawn } else { object.get(script.id_from.unwrap_or("name")) };
            state = state.with(&["id".into()], id);
        }
        if failure.is_none() && !state.is_null() {
            script.objects.insert(name, state.clone());
        } else if failure.is_none() && script.objects.remove(&name).is_none() {
            failure = Some(diags.fail("not found"));
        }
        Ok(Applied { instance: Instance { state, ..Instance::default() }, legacy: true, failure })
    }

    async fn configure(&self, _: &Value, _: &mut Diagnostics) -> Outcome<()> {
        Ok(())
    }

    async fn stop(&self) {}

    async fn shut_down(&self) {}

    async fn current_config_schema(&self, diags: &mut Diagnostics) -> Outcome<Arc<Schema>> {
        unscripted(diags)
    }

    async fn validate_config(&self, _: &Value, diags: &mut Diagnostics) -> Outcome<Option<Value>> {
        unscripted(diags)
    }

    async fn upgrade_identity(&self, _: &str, _: &Versioned, diags: &mut Diagnostics) -> Outcome<Value> {
        unscripted(diags)
    }

    async fn move_state(
        &self,
        _: &str,
        _: &Origin,
        _: &Stored,
        diags: &mut Diagnostics,
    ) -> Outcome<Instance> {
        unscripted(diags)
    }

    async fn import(&self, _: &str, _: &ImportKey, diags: &mut Diagnostics) -> Outcome<Vec<Instance>> {
        unscripted(diags)
    }

    async fn read_data(&self, _: &str, _: &Value, diags: &mut Diagnostics) -> Outcome<Value> {
        unscripted(diags)
    }

    async fn call(
        &self,
        _: &str,
        _: &[Value],
        diags: &mut Diagnostics,
    ) -> Outcome<Result<Value, FunctionError>> {
        unscripted(diags)
    }

    async fn open(&self, _: &str, _: &Value, diags: &mut Diagnostics) -> Outcome<(Value, Lease)> {
        unscripted(diags)
    }

    async fn renew(&self, _: &str, _: &Lease, diags: &mut Diagnostics) -> Outcome<Lease> {
        unscripted(diags)
    }

    async fn close(&self, _: &str, _: &Lease, diags: &mut Diagnostics) -> Outcome<()> {
        unscripted(diags)
    }

    async fn list(&self, _: &str, _: &Value, _: i64, diags: &mut Diagnostics) -> Outcome<Vec<Listed>> {
        unscripted(diags)
    }

    async fn plan_action(&self, _: &str, _: &Value, diags: &mut Diagnostics) -> Outcome<()> {
        unscripted(diags)
    }

    async fn invoke_action(
        &self,
        _: &str,
        _: &Value,
        _: &(dyn Fn(String) + Send + Sync),
        diags: &mut Diagnostics,
    ) -> Outcome<()> {
        unscripted(diags)
    }
}
