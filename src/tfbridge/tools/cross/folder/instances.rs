//! The instances of one Terraform run, each with its evaluated configuration.
//!
//! The JSON plan and the state have addresses and results, and the wire has configurations and results. So an
//! instance gets the configuration of the call that gave its result.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

use serde_json::Value as Json;

use super::super::Observation;
use super::super::flat::each;
use super::super::outline::{outline, outline_json};
use super::super::terraform::entries;
use super::body::covers;
use crate::shim::plugin::protocol::Method;
use crate::shim::record::Call;
use crate::shim::schema::Kind;
use crate::shim::tfconfig::Lifecycle;
use crate::shim::tfstate::{Module, address};
use crate::shim::value::{Type, Value, json};

/// All that Terraform tells about one step.
#[derive(Default)]
pub(super) struct Recording {
    pub seen: Observation,
    /// How many of the calls are the plan's. The others are the apply's.
    pub planning: usize,
    /// Null for a refresh.
    pub plan: Json,
    /// Null for a plan.
    pub state: Json,
    /// By block.
    pub lifecycles: BTreeMap<String, Lifecycle>,
}

pub(super) struct Instance<'a> {
    pub kind: Kind,
    pub address: String,
    /// Its address without keys, and the module instance that it is in.
    pub block: String,
    pub module: Module,
    /// The plan's call about it, if there was one.
    pub early: Option<&'a Call>,
    /// The call with its last configuration, and where that stands among all.
    pub last: &'a Call,
    pub position: usize,
    /// What others can refer to. An ephemeral resource has a result for each time that it was opened.
    pub results: Vec<Value>,
    /// Its entry in the JSON plan, and that in the state. Each may be null.
    pub change: &'a Json,
    pub stored: &'a Json,
}

impl Instance<'_> {
    /// The blocks that it needs, at any distance. Only resources have them.
    pub(super) fn dependencies(&self) -> impl Iterator<Item = &str> {
        each(&self.stored["dependencies"]).iter().filter_map(Json::as_str)
    }
}

/// The positions of all, and of those that no instance has yet.
type Equals = (Vec<usize>, VecDeque<usize>);

/// The positions of calls by their type and the outline of a state.
struct Calls<'a> {
    all: &'a [Call],
    by_state: HashMap<(&'a str, Value), Equals>,
}

impl<'a> Calls<'a> {
    fn index(all: &'a [Call], state: impl Fn(usize, &'a Call) -> Option<&'a Value>) -> Self {
        let mut by_state = HashMap::<_, Vec<_>>::new();
        for (position, call) in all.iter().enumerate().filter(|(_, call)| !call.part("config").is_null()) {
            if let Some(state) = state(position, call) {
                by_state.entry((call.subject.as_str(), outline(state))).or_default().push(position);
            }
        }
        let by_state = by_state.into_iter().map(|(key, equals)| (key, (equals.clone(), equals.into())));
        Self { all, by_state: by_state.collect() }
    }

    /// Among equals, one that `suits` comes first, then one that no other instance has.
    fn take(&mut self, tf_name: &'a str, state: Value, suits: impl Fn(&Call) -> bool) -> Option<usize> {
        let (equals, free) = self.by_state.get_mut(&(tf_name, state))?;
        let suits = |at: &usize| suits(&self.all[*at]);
        if let Some(place) = free.iter().position(suits) {
            return free.remove(place);
        }
        equals.iter().copied().find(suits).or_else(|| free.pop_front()).or(equals.first().copied())
    }
}

/// What the plan starts from, with the data sources that it has read.
pub(super) fn planned_resources(plan: &Json) -> Vec<&Json> {
    let (mut found, mut modules) = (Vec::new(), vec![&plan["prior_state"]["values"]["root_module"]]);
    while let Some(module) = modules.pop() {
        found.extend(each(&module["resources"]));
        modules.extend(each(&module["child_modules"]));
    }
    found
}

fn text<'a>(json: &'a Json, key: &str) -> &'a str {
    json[key].as_str().unwrap_or_default()
}

impl Recording {
    /// Those of the provider with this type, in the order of their last calls.
    pub(super) fn instances(&self, provider: &str) -> Vec<Instance<'_>> {
        let current = entries(&self.state).filter(|entry| !entry.is_deposed());
        let stored: HashMap<_, _> = current.map(|entry| (entry.address, entry.instance)).collect();
        let is_ours = |it: &&Json| text(it, "provider_name").rsplit('/').next() == Some(provider);
        let changes = each(&self.plan["resource_changes"]).iter().filter(is_ours);
        let changes: Vec<_> = changes.filter(|it| it["deposed"].is_null()).collect();
        let stored = |change: &Json| stored.get(text(change, "address")).copied().unwrap_or(&Json::Null);

        let mut found = self.resources(&changes, stored);
        let put_off: HashSet<_> = changes.iter().map(|it| text(it, "address")).collect();
        let read = planned_resources(&self.plan).into_iter().filter(is_ours);
        let read = read.filter(|it| !put_off.contains(text(it, "address")));
        found.extend(self.data_sources(read.chain(changes.iter().copied()), stored));
        found.extend(self.unlisted(&found));
        found.sort_by_key(|instance| instance.position);
        found
    }

    fn instance<'a>(&'a self, kind: Kind, address: &str, position: usize) -> Instance<'a> {
        let (module, parts) = address::split(address).unwrap_or_default();
        let calls = module.0.iter().flat_map(|call| ["module", &call.name]);
        let block = calls.chain(parts.iter().map(|part| part.name.as_str())).collect::<Vec<_>>().join(".");
        let last = &self.seen.calls[position];
        let (early, results) =
            ((position < self.planning).then_some(last), last.answer.iter().take(1).cloned().collect());
        let (change, stored) = (&Json::Null, &Json::Null);
        Instance {
            kind,
            address: address.to_owned(),
            block,
            module,
            early,
            last,
            position,
            results,
            change,
            stored,
        }
    }

    /// Those of the subjects of a method's calls.
    fn types(&self, method: Method) -> HashMap<&str, &Type> {
        let calls = self.seen.calls.iter().filter(|call| call.is(method));
        calls.map(|call| (call.subject.as_str(), call.schema.block.ty())).collect()
    }

    fn resources<'a>(
        &'a self,
        changes: &[&'a Json],
        stored: impl Fn(&Json) -> &'a Json,
    ) -> Vec<Instance<'a>> {
        let all = &self.seen.calls;
        let plans = |is_early: bool, is_create: bool| {
            Calls::index(all, move |at, call| {
                let prior = call.part("prior");
                let counts =
                    call.is(Method::Plan) && (at < self.planning) == is_early && prior.is_null() == is_create;
                counts.then(|| if is_create { &call.answer[0] } else { prior })
            })
        };
        let (mut creates, mut updates, mut second_plans) =
            (plans(true, true), plans(true, false), plans(false, false));
        let mut applies = Calls::index(all, |_, call| call.answer.first().filter(|_| call.is(Method::Apply)));
        let types = self.types(Method::Plan);
        let resource = |change: &&'a Json| {
            let (tf_name, stored) = (text(change, "type"), stored(change));
            let [before, after] = ["before", "after"].map(|key| &change["change"][key]);
            let actions = each(&change["change"]["actions"]);
            let does = |action: &str| actions.iter().any(|it| it == action);
            (change["mode"] == "managed" && !after.is_null()).then_some(())?;
            let state = types.get(tf_name).and_then(|ty| json::decode(&stored["attributes"], ty).ok());
            let state = state.unwrap_or_default();

            let has_changed = (does("create") || does("update")) && !state.is_null();
            let apply = has_changed
                .then(|| applies.take(tf_name, outline(&state), |it| it.answer[0] == state))
                .flatten();
            // The plan of an apply may find that there is nothing to do after all.
            let last = apply.or_else(|| {
                does("update").then(|| second_plans.take(tf_name, outline_json(before), |_| true))?
            });
            let leads_to_it =
                |call: &Call| last.is_none_or(|at| covers(call.part("config"), all[at].part("config")));
            let early = if does("create") {
                creates.take(tf_name, outline_json(after), leads_to_it)
            } else {
                updates.take(tf_name, outline_json(before), leads_to_it)
            };
            let instance = self.instance(Kind::Resource, text(change, "address"), last.or(early)?);
            Some(Instance {
                early: early.map(|at| &all[at]),
                results: vec![state],
                change,
                stored,
                ..instance
            })
        };
        changes.iter().filter_map(resource).collect()
    }

    fn data_sources<'a>(
        &'a self,
        listed: impl Iterator<Item = &'a Json>,
        stored: impl Fn(&Json) -> &'a Json,
    ) -> Vec<Instance<'a>> {
        let reads = |is_early: bool| {
            Calls::index(&self.seen.calls, move |at, call| {
                call.answer.first().filter(|_| call.is(Method::ReadData) && (at < self.planning) == is_early)
            })
        };
        let (mut early, mut late) = (reads(true), reads(false));
        let types = self.types(Method::ReadData);
        let data_source = |listed: &'a Json| {
            let tf_name = text(listed, "type");
            let position = if listed["change"].is_null() {
                early.take(tf_name, outline_json(&listed["values"]), |_| true)
            } else {
                let state = json::decode(&stored(listed)["attributes"], types.get(tf_name)?).ok()?;
                late.take(tf_name, outline(&state), |it| it.answer[0] == state)
            };
            Some(self.instance(Kind::DataSource, text(listed, "address"), position?))
        };
        listed.filter(|it| it["mode"] == "data").filter_map(data_source).collect()
    }

    /// What neither the plan nor the state has by its values. Each gets a number for a name.
    fn unlisted<'a>(&'a self, listed: &[Instance<'a>]) -> Vec<Instance<'a>> {
        let key = |call: &'a Call| (call.name, &call.subject, call.part("config"));
        let known: HashSet<_> = listed.iter().map(|it| key(it.last)).collect();
        let (mut found, mut places) = (Vec::<Instance<'a>>::new(), HashMap::new());
        let all = &self.seen.calls;
        let runs_actions = !self.state.is_null();
        let mut planned_actions: Vec<_> =
            all[..self.planning].iter().filter(|it| it.is(Method::PlanAction)).collect();
        for (position, call) in all.iter().enumerate().filter(|(_, call)| !known.contains(&key(call))) {
            let (kind, prefix) = match call.kind() {
                Some(Kind::DataSource) if call.is(Method::ReadData) => (Kind::DataSource, "data"),
                Some(Kind::Ephemeral) if call.is(Method::Open) => (Kind::Ephemeral, "ephemeral"),
                _ if call.is(if runs_actions { Method::InvokeAction } else { Method::PlanAction }) => {
                    (Kind::Action, "action")
                }
                _ => continue,
            };
            let place = if kind == Kind::Action {
                found.len()
            } else {
                *places.entry(key(call)).or_insert(found.len())
            };
            if let Some(again) = found.get_mut(place) {
                again.results.push(call.answer[0].clone());
                continue;
            }
            let mut instance =
                self.instance(kind, &format!("{prefix}.{}.n{}", call.subject, place + 1), position);
            if kind == Kind::Action {
                let is_its =
                    |it: &&Call| it.subject == call.subject && covers(it.part("config"), call.part("config"));
                instance.early = planned_actions.iter().position(is_its).map(|at| planned_actions.remove(at));
            }
            found.push(instance);
        }
        found
    }

    /// The distinct settings that the provider was given in full, and the place among them of each process's.
    pub(super) fn settings(&self) -> (Vec<&Value>, HashMap<u32, usize>) {
        let configures = self.seen.calls.iter().filter(|call| call.is(Method::Configure));
        let mut distinct = indexmap::IndexSet::new();
        // The plan's settings may hold unknowns. Without an apply they are all there is.
        let usable = configures.clone().map(|call| call.part("config"));
        distinct.extend(usable.filter(|config| config.is_known() || self.state.is_null()));
        let place = |call: &Call| {
            let config = call.part("config");
            let place =
                distinct.get_index_of(config).or_else(|| distinct.iter().position(|it| covers(config, it)));
            Some((call.process, place?))
        };
        let places = configures.filter_map(place).collect();
        (distinct.into_iter().collect(), places)
    }

    /// The distinct calls of functions.
    pub(super) fn functions(&self) -> BTreeSet<(&str, &Value)> {
        let calls = self.seen.calls.iter().filter(|call| call.is(Method::CallFunction));
        calls.map(|call| (call.subject.as_str(), call.part("arguments"))).collect()
    }
}
