//! Recordings as flat steps: one declaration for each instance, under a name that it keeps from step to step.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::{Value as Json, json};

use super::super::flat::{DECLARATIONS, LATE, each, push};
use super::super::template::{write_call, write_path};
use super::super::{Observation, Step};
use super::Stage;
use super::body::{Writer, covers, plain};
use super::instances::{Instance, Recording};
use super::needs::Needs;
use super::sources::{Source, Sources};
use crate::shim::plugin::protocol::Method;
use crate::shim::record::Call;
use crate::shim::schema::Kind;
use crate::shim::tfconfig::{Ignored, escape};
use crate::shim::tfstate::address;
use crate::shim::value::{self, Path, Value};
use crate::tfbridge::mapping::Package;

/// What an instance takes from one step to the next, and along when it moves.
#[derive(Clone, Default)]
struct Memory {
    /// Where a plan has left its result unknown.
    made_up: BTreeSet<Path>,
    references: BTreeSet<String>,
    /// The place of its provider in [`Flattener::providers`].
    provider: Option<usize>,
    /// How often `replace_triggered_by` has replaced it.
    triggered: usize,
}

pub(super) struct Flattener<'a> {
    package: &'a Package,
    /// The flat address for each one in a configuration, and the other way round.
    names: HashMap<String, String>,
    addresses: BTreeMap<String, String>,
    memories: HashMap<String, Memory>,
    /// The last settings of each provider. The first has no alias.
    providers: Vec<Value>,
    /// The blocks that have `replace_triggered_by` in any step. In Pulumi a first trigger replaces nothing.
    triggered_blocks: BTreeSet<&'a String>,
    steps: usize,
}

/// One step while it is written.
struct Draft<'a> {
    recording: &'a Recording,
    instances: &'a [Instance<'a>],
    /// The flat address of each.
    names: Vec<String>,
    needs: Needs<'a>,
    sources: Sources,
    config: Json,
    copied: BTreeSet<String>,
}

impl<'a> Flattener<'a> {
    pub(super) fn new(package: &'a Package, recordings: &'a [Recording]) -> Self {
        let lifecycles = recordings.iter().flat_map(|it| &it.lifecycles);
        let triggered_blocks =
            lifecycles.filter(|it| !it.1.replace_triggered_by.is_empty()).map(|it| it.0).collect();
        let (names, addresses, memories, providers, steps) = Default::default();
        Self { package, names, addresses, memories, providers, triggered_blocks, steps }
    }

    pub(super) fn addresses(self) -> BTreeMap<String, String> {
        self.addresses
    }

    /// The step, and what Terraform did in it under the flat addresses.
    pub(super) fn step(&mut self, stage: &Stage, recording: &Recording) -> (Step, Observation) {
        self.steps += 1;
        if let Stage::Refresh(_) = stage {
            return (Step::Refresh, self.rename(&recording.seen));
        }
        let instances = recording.instances(&self.package.prefix);
        let mut draft = Draft {
            recording,
            instances: &instances,
            names: instances.iter().map(|it| self.name_of(it)).collect(),
            needs: Needs::new(&instances),
            sources: Sources::default(),
            config: json!({}),
            copied: BTreeSet::new(),
        };
        self.carry_over(&mut draft);
        self.providers(&mut draft);
        (0..instances.len()).for_each(|index| self.gather_sources(&mut draft, index));
        (0..instances.len()).for_each(|index| self.declare(&mut draft, index));
        for (index, (function, arguments)) in recording.functions().into_iter().enumerate() {
            let call = write_call(&self.package.prefix, function, each(&plain(arguments)));
            draft.config["output"][format!("{function}_{}", index + 1)] = json!({ "value": call });
        }

        let mut seen = Observation { copied: draft.copied, ..self.rename(&recording.seen) };
        let is_late =
            |it: &Instance<'_>| it.early.is_none() && matches!(it.kind, Kind::DataSource | Kind::Ephemeral);
        seen.deferred.extend(instances.iter().zip(draft.names).filter(|it| is_late(it.0)).map(|it| it.1));
        (if let Stage::Plan(_) = stage { Step::Plan(draft.config) } else { Step::Apply(draft.config) }, seen)
    }

    pub(super) fn rename(&mut self, seen: &Observation) -> Observation {
        Observation {
            actions: seen.actions.iter().map(|(address, done)| (self.name(address), done.clone())).collect(),
            applies: seen.applies.iter().map(|(address, done)| (self.name(address), done.clone())).collect(),
            states: seen.states.iter().map(|(address, state)| (self.name(address), state.clone())).collect(),
            deferred: seen.deferred.iter().map(|address| self.name(address)).collect(),
            is_evaluated: true,
            ..seen.clone()
        }
    }

    /// An action runs when its declaration is new, so it has another name in each step.
    fn name_of(&mut self, instance: &Instance<'_>) -> String {
        let step = if instance.kind == Kind::Action { format!("_{}", self.steps) } else { String::new() };
        self.name(&format!("{}{step}", instance.address))
    }

    /// Such as `aws_subnet.net_private_0` for `module.net.aws_subnet.private[0]`.
    fn name(&mut self, address: &str) -> String {
        if let Some(name) = self.names.get(address) {
            return name.clone();
        }
        let (module, mut parts) = address::split(address).unwrap_or_default();
        let own = parts.pop();
        let texts =
            module.0.iter().chain(&own).flat_map(|part| [Some(&part.name), part.index.as_ref()]).flatten();
        let words = texts
            .flat_map(|text| text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-'));
        let mut label = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
        if !label.starts_with(|first: char| first.is_ascii_alphabetic()) {
            label.insert(0, 'n');
        }
        label.truncate(80);
        let wanted =
            parts.iter().map(|part| part.name.as_str()).chain([&*label]).collect::<Vec<_>>().join(".");
        let name = if self.addresses.contains_key(&wanted) {
            format!("{wanted}__{}", self.names.len())
        } else {
            wanted
        };
        self.addresses.insert(name.clone(), address.to_owned());
        self.names.insert(address.to_owned(), name.clone());
        name
    }

    /// Writes the moves and the imports.
    fn carry_over(&mut self, draft: &mut Draft<'_>) {
        let mut memories = HashMap::new();
        for (instance, name) in draft.instances.iter().zip(&draft.names) {
            let from = instance.change["previous_address"].as_str().map(|from| self.name(from));
            memories.insert(
                name.clone(),
                self.memories.get(from.as_ref().unwrap_or(name)).cloned().unwrap_or_default(),
            );
            let import = instance.change["change"]["importing"].as_object().map(|importing| {
                let (key, value) = importing.get_key_value("identity").or(importing.get_key_value("id"))?;
                let value = value.as_str().map_or(value.clone(), |id| escape(id).into());
                Some(json!({ "to": name, key: value }))
            });
            let moved = from.map(|from| json!({ "from": from, "to": name }));
            for (block, body) in [("moved", moved), ("import", import.flatten())] {
                if let Some(body) = body {
                    push(&mut draft.config[block], body);
                }
            }
        }
        self.memories = memories;
    }

    /// One provider for each distinct configuration. An edited one keeps its name, or all its resources would move.
    fn providers(&mut self, draft: &mut Draft<'_>) {
        let (settings, of_process) = draft.recording.settings();
        let (of_process, instances, names) = (&of_process, draft.instances, &draft.names);
        let users = move |place: usize| {
            let all = instances.iter().zip(names);
            all.filter(move |(it, _)| of_process.get(&it.last.process) == Some(&place)).map(|(_, name)| name)
        };
        let mut slots: Vec<_> =
            settings.iter().map(|it| self.providers.iter().position(|old| old == *it)).collect();
        let mut bodies = Vec::new();
        for (place, config) in settings.into_iter().enumerate() {
            let mut earlier = users(place).filter_map(|name| self.memories[name].provider);
            let slot = slots[place].or_else(|| earlier.find(|slot| !slots.contains(&Some(*slot))));
            let slot = slot.unwrap_or(self.providers.len());
            slots[place] = Some(slot);
            self.providers.resize(self.providers.len().max(slot + 1), Value::Null);
            self.providers[slot] = config.clone();
            for name in users(place) {
                self.memories.entry(name.clone()).or_default().provider = Some(slot);
            }
            let (sources, none) = (Sources::default(), BTreeSet::new());
            let mut body = Writer::new(&sources, &|_| false, &none, String::new()).body(
                &self.package.schema.config.block,
                None,
                config,
            );
            if slot > 0 {
                body["alias"] = alias(slot).into();
            }
            bodies.push(body);
        }
        if !bodies.is_empty() {
            draft.config["provider"][&self.package.prefix] = bodies.into();
        }
    }

    fn gather_sources(&mut self, draft: &mut Draft<'_>, index: usize) {
        let (instance, name) = (&draft.instances[index], &draft.names[index]);
        let (config, mut unknown) = (instance.last.part("config"), BTreeSet::new());
        let computed =
            || config.fields().iter().filter(|it| it.1.is_null()).map(|it| vec![value::Step::from(it.0)]);
        let made_up = &mut self.memories.entry(name.clone()).or_default().made_up;
        match (instance.kind, instance.early) {
            (Kind::Resource, Some(plan)) => find_unknowns(&plan.answer[0], &mut Path::new(), &mut unknown),
            (Kind::Ephemeral, Some(_)) => made_up.extend(computed()),
            (Kind::DataSource | Kind::Ephemeral, None) => unknown.extend(computed()),
            _ => {}
        }
        made_up.extend(unknown.iter().cloned());
        for (path, result) in
            made_up.iter().flat_map(|path| instance.results.iter().map(move |it| (path, it)))
        {
            let is_unknown = (0..=path.len()).any(|end| unknown.contains(&path[..end]));
            let is_sure = is_unknown
                || instance.kind != Kind::Resource
                || instance.early.is_some_and(|plan| plan.answer[0].at(path).is_some_and(Value::is_known));
            if let Some(value) = result.at(path).filter(|_| is_sure) {
                draft.sources.add(index, name, path, value, is_unknown);
            }
        }
    }

    fn declare(&mut self, draft: &mut Draft<'_>, index: usize) {
        let (instance, name) = (&draft.instances[index], &draft.names[index]);
        let memory = self.memories.entry(name.clone()).or_default();
        let label = name.replace('.', "_");
        let (late, block) = (format!("{LATE}.{label}_{}", self.steps), &instance.last.schema.block);
        let lifecycle = draft.recording.lifecycles.get(&instance.block).cloned().unwrap_or_default();
        let (early, last) = as_written(instance, &lifecycle.ignore_changes, &draft.recording.seen.calls);

        let may_use = |source: &Source| draft.needs.may_refer(index, source.instance);
        let familiar = memory.references.clone();
        let mut writer = Writer::new(&draft.sources, &may_use, &familiar, late.clone());
        let mut body = writer.body(block, early.as_ref(), &last);
        memory.references.extend(writer.used.iter().map(|source| source.reference.clone()));
        draft.copied.extend(writer.copied.iter().map(|attribute| format!("{name}.{attribute}")));
        let referred = writer.used.iter().map(|source| source.instance).collect();
        let mut parents: Vec<_> =
            draft.needs.parents(index, &referred).into_iter().map(|it| draft.names[it].clone()).collect();
        let mut helper = if writer.late.is_empty() { Json::Null } else { json!({ "input": writer.late }) };

        match instance.kind {
            Kind::Resource => {
                memory.triggered += usize::from(instance.change["action_reason"] == "replace_by_triggers");
                if self.triggered_blocks.contains(&instance.block) {
                    let trigger = format!("{LATE}.{label}_trigger");
                    put(&mut draft.config, &trigger, json!({ "input": memory.triggered }));
                    body["lifecycle"]["replace_triggered_by"] = json!([trigger]);
                }
                if instance.stored["create_before_destroy"] == true {
                    body["lifecycle"]["create_before_destroy"] = true.into();
                }
                match lifecycle.ignore_changes {
                    Ignored::All => body["lifecycle"]["ignore_changes"] = "all".into(),
                    Ignored::Paths(paths) => {
                        for path in paths {
                            push(&mut body["lifecycle"]["ignore_changes"], write_path(&path));
                        }
                    }
                }
            }
            Kind::Action => {
                body = json!({ "config": body });
                let trigger = json!({ "events": ["after_create"], "actions": [name] });
                let trigger = json!({ "depends_on": std::mem::take(&mut parents), "lifecycle": { "action_trigger": trigger } });
                put(&mut draft.config, &format!("{late}_trigger"), trigger);
            }
            // What waits for a new resource is put off, whatever its arguments.
            _ if instance.early.is_none() => {
                helper = json!({});
                parents.push(late.clone());
            }
            _ => {}
        }
        if !helper.is_null() {
            put(&mut draft.config, &late, helper);
        }
        if let Some(slot @ 1..) = memory.provider {
            body["provider"] = format!("{}.{}", self.package.prefix, alias(slot)).into();
        }
        if !parents.is_empty() {
            body["depends_on"] = parents.into();
        }
        put(&mut draft.config, name, body);
    }
}

fn alias(slot: usize) -> String {
    format!("p{}", slot + 1)
}

fn put(config: &mut Json, address: &str, body: Json) {
    let is_prefixed = DECLARATIONS[1..].iter().any(|(.., prefix)| address.starts_with(prefix));
    let keys = (!is_prefixed).then_some("resource").into_iter().chain(address.split('.'));
    *keys.fold(config, |place, key| &mut place[key]) = body;
}

fn find_unknowns(value: &Value, path: &mut Path, found: &mut BTreeSet<Path>) {
    if value.is_unknown() {
        found.insert(path.clone());
    } else if !matches!(value.without_type(), Value::Set(_)) {
        for (step, child) in value.steps() {
            path.push(step);
            find_unknowns(child, path, found);
            path.pop();
        }
    }
}

/// The planned and the last configuration. A plan gets the old values of what is ignored, so those come from the
/// validation before it.
fn as_written(instance: &Instance<'_>, ignored: &Ignored, calls: &[Call]) -> (Option<Value>, Value) {
    let (early, last) = (instance.early.map(|it| it.part("config")), instance.last.part("config"));
    let is_ignored = |step: &value::Step| match ignored {
        Ignored::All => true,
        Ignored::Paths(paths) => paths.iter().any(|path| path.first() == Some(step)),
    };
    let plan = instance.early.filter(|plan| *ignored != Ignored::default() && !plan.part("prior").is_null());
    let validated = plan.and_then(|plan| {
        let rest = |config: &Value| {
            config.map_children(|step, it| if is_ignored(&step) { Value::Null } else { it.clone() })
        };
        let before = calls[..calls.iter().position(|call| std::ptr::eq(call, plan))?].iter().rev();
        let validations = before.filter(|it| it.is(Method::ValidateResource) && it.subject == plan.subject);
        let mut configs =
            validations.map(|it| it.part("config")).filter(|it| rest(it) == rest(plan.part("config")));
        configs.find(|it| !instance.last.is(Method::Apply) || covers(it, last))
    });
    let last = if instance.last.is(Method::Apply) { last } else { validated.unwrap_or(last) };
    (validated.or(early).cloned(), last.clone())
}
