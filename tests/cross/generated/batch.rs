//! Runs many cases at once, each as a resource type of its own: one Terraform run for each step.

use std::collections::BTreeMap;

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use pulumi_tfbridge::shim::schema::Kind;
use pulumi_tfbridge::tfbridge::pulumi::property::{Property, wire};
use pulumi_tfbridge::tfbridge::tools::cross::compare::Comparison;
use pulumi_tfbridge::tfbridge::tools::cross::terraform::Terraform;
use pulumi_tfbridge::tfbridge::tools::cross::{Observation, Step, Workspace, translate, type_in};
use serde_json::{Value as Json, json};

use super::sample::{LATER, Sample, children, inner_fields, resolve};
use crate::case::{block_on, setup};
use crate::engine::{Engine, Stored, encode};
use crate::support::{Sandbox, tools};

const UNKNOWN: &str = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
const FAILED: &str = "failed: ";

pub enum Outcome {
    /// With what was done for the second input.
    Agreed(Vec<String>),
    /// Terraform refuses an input or the provider's plan for it, and so does the bridge.
    Refused(String),
    /// Terraform failed while it applied, where it holds the provider to a plan that Pulumi does not keep.
    Abandoned(String),
    Differed(String),
}

fn type_name(index: usize) -> String {
    format!("gen_case{index:04}")
}

/// All samples must be for the same SDK.
pub fn run(samples: &[Sample]) -> Vec<Outcome> {
    let sandbox = Sandbox::new();
    let resources: Json =
        samples.iter().enumerate().map(|(index, it)| (type_name(index), json!(it.fields))).collect();
    let schemas =
        sandbox.write("schemas.json", json!({ "sdk": samples[0].sdk, "resources": resources }).to_string());
    let script = format!(
        "#!/bin/sh\nGENERATED_SCHEMAS={} exec {}\n",
        json!(schemas),
        json!(tools::fixture("generated"))
    );
    let provider = sandbox.write("provider", script);
    fs_err::set_permissions(&provider, std::os::unix::fs::PermissionsExt::from_mode(0o700)).unwrap();
    block_on(async {
        let workspace = Workspace::new(setup(&sandbox, "gen", provider)).await.unwrap();
        let mut batch =
            Batch { workspace: &workspace, samples, settled: BTreeMap::new(), refusals: Vec::new() };
        let expected = batch.under_terraform().await;
        let found = batch.under_the_bridge().await;
        batch.judge(&expected, &found)
    })
}

struct Batch<'a> {
    workspace: &'a Workspace,
    samples: &'a [Sample],
    /// By type name.
    settled: BTreeMap<String, Outcome>,
    /// The step at which Terraform refused each type.
    refusals: Vec<(usize, String)>,
}

impl Batch<'_> {
    async fn under_terraform(&mut self) -> Vec<Observation> {
        let (terraform, mut seen) = (Terraform::new(self.workspace).unwrap(), Vec::new());
        while seen.len() < 3 {
            let observation = terraform.step(&Step::Apply(self.config(seen.len()))).await.unwrap();
            let Some(error) = observation.error.clone() else {
                seen.push(observation);
                continue;
            };
            // An error while planning holds up the whole batch, so the step is taken again without its case.
            let (planning, before) = (observation.actions.is_empty(), self.settled.len());
            for name in (0..self.samples.len()).map(type_name) {
                let Some(line) = error.lines().find(|line| line.contains(&name)) else { continue };
                self.refusals.extend(planning.then(|| (seen.len(), name.clone())));
                self.settled.insert(
                    name,
                    if planning { Outcome::Refused } else { Outcome::Abandoned }(line.to_owned()),
                );
            }
            assert!(self.settled.len() > before, "{error}");
            seen.extend((!planning).then_some(Observation { error: None, ..observation }));
        }
        seen
    }

    /// A late value is looked up by an index that is unknown until the apply.
    fn config(&self, step: usize) -> Json {
        let mut config = json!({ "locals": { "zero": "${length(uuid()) - 36}" } });
        for (name, sample) in
            (0..).map(type_name).zip(self.samples).filter(|(name, _)| !self.settled.contains_key(name))
        {
            let Some(input) = sample.inputs.get(step) else { continue };
            let mut late =
                |value: &Json| format!("${{[jsondecode({})][local.zero]}}", json!(value.to_string())).into();
            config["resource"][name]["it"] = resolve(&with_dynamic_blocks(&sample.fields, input), &mut late);
        }
        config
    }

    async fn under_the_bridge(&self) -> Vec<Observation> {
        let (engine, package) = (Engine::start(self.workspace).await, &self.workspace.package);
        let entity =
            |index| package.entity(package.by_name(Kind::Resource, &type_name(index)).unwrap()).unwrap();
        let urn = |index| format!("urn:pulumi:cross::cross::{}::it", entity(index).token);
        let mut stack: Vec<_> =
            (0..self.samples.len()).map(|index| Stored { urn: urn(index), ..Stored::default() }).collect();
        let mut seen = Vec::new();
        for step in 0..3 {
            let take = async |(index, stored): (usize, &mut Stored)| {
                let shape = &entity(index).shape;
                let done = if let Some(input) = self.samples[index].inputs.get(step) {
                    let forms = [resolve(input, &mut |_| UNKNOWN.into()), resolve(input, &mut Json::clone)];
                    match forms.map(|form| translate::property(shape, &form, &|text| Ok(text.to_owned()))) {
                        [Ok(early), Ok(known)] => engine.up(stored, [early, known].map(unnamed)).await,
                        _ => panic!("the input does not fit its schema"),
                    }
                } else {
                    engine.delete(stored).await.map(|()| &["delete"][..])
                };
                let outputs = Property::Object(wire::decode(&stored.outputs).unwrap()).to_plain_json();
                let state = (!stored.id.is_empty()).then(|| translate::attributes(shape, &outputs));
                let failed = |status: tonic::Status| vec![format!("{FAILED}{}", status.message())];
                (
                    format!("{}.it", type_name(index)),
                    done.map_or_else(failed, |done| done.iter().map(ToString::to_string).collect()),
                    state,
                )
            };
            let results: Vec<_> =
                stream::iter(stack.iter_mut().enumerate()).map(take).buffered(4).collect().await;
            let mut observation =
                Observation { calls: self.workspace.take_calls().unwrap(), ..Observation::default() };
            for (address, done, state) in results {
                observation.states.extend(state.map(|state| (address.clone(), state)));
                observation.actions.extend((!done.is_empty()).then_some((address, done)));
            }
            seen.push(observation);
        }
        engine.stop().await;
        seen
    }

    fn judge(mut self, expected: &[Observation], found: &[Observation]) -> Vec<Outcome> {
        let done = |seen: &Observation, name: &str| {
            seen.actions.get(&format!("{name}.it")).cloned().unwrap_or_default()
        };
        for (step, name) in &self.refusals {
            if let Outcome::Refused(why) = &self.settled[name]
                && !done(&found[*step], name).concat().starts_with(FAILED)
            {
                self.settled
                    .insert(name.clone(), Outcome::Differed(format!("only Terraform refuses: {why}")));
            }
        }
        let mut comparison = Comparison::new(&self.workspace.package.schema);
        for (step, (expected, found)) in expected.iter().zip(found).enumerate() {
            for mismatch in comparison.step(&Step::Apply(Json::Null), expected, found).mismatches {
                let name = type_in(&mismatch.call.subject);
                let report = || {
                    format!(
                        "step {}: {}\nthe bridge: {:?}",
                        step + 1,
                        mismatch.render(None),
                        done(found, name)
                    )
                };
                self.settled.entry(name.to_owned()).or_insert_with(|| Outcome::Differed(report()));
            }
        }
        let outcome = |name: String| {
            self.settled.remove(&name).unwrap_or_else(|| Outcome::Agreed(done(&expected[1], &name)))
        };
        (0..self.samples.len()).map(type_name).map(outcome).collect()
    }
}

/// Auto-naming keeps a name that the program stops giving, unless an explicit null asks for none.
fn unnamed(mut inputs: Json) -> Bytes {
    inputs.as_object_mut().unwrap().entry("name").or_insert(Json::Null);
    encode(&inputs)
}

/// The object with a `dynamic` block, over a late list, in the place of each late block.
fn with_dynamic_blocks(fields: &[Json], object: &Json) -> Json {
    let mut object = object.clone();
    for field in fields.iter().filter(|field| field["block"] == true) {
        let (name, inside) = (field["name"].as_str().unwrap(), inner_fields(field));
        let Some(member) = object.get_mut(name) else { continue };
        if let Some(late) = member.get(LATER) {
            object["dynamic"][name] = json!({ "for_each": { LATER: [0] }, "content": late[0] });
            object.as_object_mut().unwrap().shift_remove(name);
        } else {
            let blocks = if member.is_object() { vec![member] } else { children(member) };
            for block in blocks {
                *block = with_dynamic_blocks(inside, block);
            }
        }
    }
    object
}
