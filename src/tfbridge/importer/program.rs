//! The inputs that a program gives to an object of a state file.

use super::choice::{Blocks, Choice, Doubt, Written, may_be_shared, written};
use super::{Derived, Importer, inexact};
use crate::shim::diagnostics::Diagnostics;
use crate::shim::lifecycle::Resource;
use crate::shim::plan::{Pattern, Selector};
use crate::shim::provider::Instance;
use crate::shim::schema::Presence;
use crate::shim::tfconfig::Outline;
use crate::shim::value::{Step, Value};
use crate::tfbridge::mapping::Field;
use crate::tfbridge::resource::inputs::derive;
use crate::tfbridge::resource::messages::describe;

/// A setting that a plan asks for can make it ask for another.
const ROUNDS: usize = 3;

/// What is known of an object beside its state.
pub struct Evidence<'a> {
    /// Its block in the configuration.
    pub outline: Option<&'a Outline>,
    /// That block's `ignore_changes`.
    pub ignored: Vec<Pattern>,
    /// Whether a text is the ID of the object, or something that the provider made up for one of its dependencies.
    pub is_name: &'a dyn Fn(&str) -> bool,
    /// The type on a configured provider, and the object as that has loaded it.
    pub planner: Option<(Resource<'a>, Instance)>,
}

/// How far a configuration is from leaving the object alone. Less is better.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Distance {
    Planned { replaces: bool, changed: usize },
    Unplannable,
    Invalid,
}

const NO_CHANGE: Distance = Distance::Planned { replaces: false, changed: 0 };

struct Trial<'a> {
    config: Value,
    distance: Distance,
    /// The attributes that would change. Those that seem to hold a hash do not count toward the distance.
    changed: Vec<&'a Field>,
    planned: Value,
    complaint: String,
}

impl Trial<'_> {
    fn changes(&self, tf_name: &str) -> bool {
        self.changed.iter().any(|field| &*field.tf_name == tf_name)
    }
}

impl<'a> Importer<'a> {
    /// What the configuration set or, where that is unknown, the least that plans no change.
    pub async fn for_program(&self, state: &Value, mut evidence: Evidence<'_>) -> Derived {
        let (entity, blocks) = (self.entity, evidence.outline.map(|outline| vec![outline]));
        // A package's own default, or its asset, has no value that would say "as it is".
        let is_unsayable = |field: &&Field| {
            let value = state.get(&field.tf_name);
            field.presence.is_configurable()
                && if value.is_null() {
                    field
                        .default
                        .as_ref()
                        .is_some_and(|it| it.value.is_some() || it.compute.is_some() || !it.env.is_empty())
                } else {
                    field.asset.is_some() && !value.is_zero()
                }
        };
        let unsayable: Vec<_> = entity.object().visible().filter(is_unsayable).collect();
        evidence.ignored.extend(unsayable.iter().map(|field| vec![Selector::Step((&field.tf_name).into())]));

        let (mut best, mut derived) = self.search(state, &blocks, &evidence).await;
        if best.distance >= Distance::Unplannable && evidence.planner.take().is_some() {
            let complaint = (best.distance == Distance::Unplannable).then_some(best.complaint);
            (best, derived) = self.search(state, &blocks, &evidence).await;
            derived.notes.extend(complaint.map(|it| format!("the provider could not plan it: {it}")));
        }
        self.explain(&best, state, &blocks, &evidence, &mut derived);
        self.keep_for_successor(&mut best, state, &evidence, &mut derived.left).await;
        for field in unsayable {
            let reason = match field.asset {
                Some(_) => "takes an asset, and the state has only what Terraform gave",
                None => "is unset, and the package has a default for it",
            };
            derived.ignored.push(field.name.clone());
            derived
                .notes
                .push(format!("{} {reason}; give it a value, then take it out of ignoreChanges", field.name));
        }
        inexact::note_losses(entity, &best.config, &mut derived);
        for field in entity.object().visible() {
            let given = best.config.get(&field.tf_name);
            if given.is_unknown() || written(&blocks, &field.tf_name, given) != Written::No {
                inexact::note_write_only(entity, field, given, &mut Vec::new(), &mut derived.notes);
            }
        }
        derived.inputs =
            derive::inputs_of(&entity.shape, &inexact::for_program(&best.config, &mut derived.digits));
        derived
    }

    /// Starts with little and adds what the plan asks for. Failing that, starts with all and takes out what it can.
    async fn search(
        &self,
        state: &Value,
        blocks: &Blocks<'_>,
        evidence: &Evidence<'_>,
    ) -> (Trial<'a>, Derived) {
        let (shape, mut derived) = (&self.entity.shape, Derived::default());
        let doubt = if evidence.planner.is_some() { Doubt::Planned } else { Doubt::Unplanned };
        let choice = Choice { doubt, is_sdk: self.entity.has_sdk_id(), is_name: evidence.is_name };
        let chosen = self.with_texts(&choice.object(shape, state, blocks, false), evidence);
        let doubtful = choice.doubtful_blocks(self.entity.object(), state, blocks);
        let lean = doubtful
            .iter()
            .fold(chosen.clone(), |lean, field| lean.with(&[(&field.tf_name).into()], &field.absent));
        let (lean, is_valid) = self.validated(lean, true, &mut derived).await;
        if is_valid && derived.ignored.is_empty() {
            let mut trial = self.plan(lean.clone(), evidence).await;
            for _ in 0..ROUNDS {
                let mut wanted = derive::wanted_settings(shape, &trial.config, state, &trial.planned);
                let is_missed = |field: &&&Field| {
                    trial.changes(&field.tf_name) && *trial.config.get(&field.tf_name) == field.absent
                };
                for field in doubtful.iter().filter(is_missed) {
                    let path = vec![Step::from(&field.tf_name)];
                    wanted.retain(|(other, _)| !other.starts_with(&path));
                    wanted.push((path, chosen.get(&field.tf_name).clone()));
                }
                if trial.distance == NO_CHANGE || trial.distance == Distance::Unplannable || wanted.is_empty()
                {
                    break;
                }
                trial = self.plan(self.with_accepted(trial.config, &wanted).await, evidence).await;
            }
            if trial.distance == NO_CHANGE {
                return (trial, derived);
            }
        }

        let (all, mut derived) = (Choice { doubt: Doubt::KeepAll, ..choice }, Derived::default());
        let all = self.with_texts(&all.object(shape, state, &None, false), evidence);
        let mut best = self.try_out(self.validated(all, true, &mut derived).await.0, evidence).await;
        for (name, least) in lean.fields() {
            for value in [least, chosen.get(name)] {
                if best.config.get(name) == value {
                    break;
                }
                let trial = self.try_out(best.config.with(&[name.into()], value), evidence).await;
                if trial.distance <= best.distance && !trial.changes(name) {
                    best = trial;
                    break;
                }
            }
        }
        (best, derived)
    }

    /// The plan for a new object tells what the provider would choose for a setting that is `left` to it. Where that is
    /// not what this object has, as with a region, a replacement needs the setting.
    async fn keep_for_successor(
        &self,
        best: &mut Trial<'a>,
        state: &Value,
        evidence: &Evidence<'_>,
        left: &mut Vec<String>,
    ) {
        let Some((resource, _)) = evidence.planner.as_ref().filter(|_| !left.is_empty()) else { return };
        let Ok(plan) =
            resource.plan(Instance::default(), &best.config, &[], &mut Diagnostics::default()).await
        else {
            return;
        };
        for name in std::mem::take(left) {
            let Some(field) = self.entity.object().by_pulumi_name(&name) else { continue };
            let (stored, chosen) = (state.get(&field.tf_name), plan.planned.state.get(&field.tf_name));
            let is_scalar = stored.children().next().is_none();
            if is_scalar && chosen.is_known() && !chosen.is_zero() && chosen != stored {
                let trial =
                    self.try_out(best.config.with(&[(&field.tf_name).into()], stored), evidence).await;
                if trial.distance <= best.distance {
                    *best = trial;
                    continue;
                }
            }
            left.extend((chosen != stored).then_some(name));
        }
    }

    /// With the configuration's own text where the state has a hash of it.
    fn with_texts(&self, config: &Value, evidence: &Evidence<'_>) -> Value {
        self.entity.shape.map_value(config, |_, field, value| {
            let hashed = field.filter(|field| value.as_str().is_some() && self.may_be_hash(field, value));
            let text =
                hashed.and_then(|field| evidence.outline?.get(&*field.tf_name)?.constant.as_ref()?.as_str());
            text.map_or_else(|| value.clone(), Value::from)
        })
    }

    fn may_be_hash(&self, field: &Field, value: &Value) -> bool {
        self.entity.has_sdk_id() && inexact::holds_digest(&field.shape, value)
    }

    async fn try_out(&self, config: Value, evidence: &Evidence<'_>) -> Trial<'a> {
        if self.resource.validate(&config, &mut Diagnostics::default()).await.is_ok() {
            return self.plan(config, evidence).await;
        }
        Trial {
            config,
            distance: Distance::Invalid,
            changed: Vec::new(),
            planned: Value::Unknown,
            complaint: String::new(),
        }
    }

    /// Without a planner, every valid configuration is as good as another.
    async fn plan(&self, config: Value, evidence: &Evidence<'_>) -> Trial<'a> {
        let mut trial = Trial {
            config,
            distance: NO_CHANGE,
            changed: Vec::new(),
            planned: Value::Unknown,
            complaint: String::new(),
        };
        let (Some((resource, prior)), mut diags) = (&evidence.planner, Diagnostics::default()) else {
            return trial;
        };
        let Ok(plan) = resource.plan(prior.clone(), &trial.config, &evidence.ignored, &mut diags).await
        else {
            let complaint = diags.errors().next().map(|error| describe(self.entity, error, self.redactor));
            let complaint = complaint.unwrap_or_default().lines().next().unwrap_or_default().to_owned();
            return Trial { distance: Distance::Unplannable, complaint, ..trial };
        };
        let differs = |field: &&Field| {
            !prior.state.get(&field.tf_name).is_known_equal(plan.planned.state.get(&field.tf_name))
        };
        trial.changed = self.entity.object().fields().iter().filter(differs).collect();
        let is_hash = |field: &Field| self.may_be_hash(field, trial.config.get(&field.tf_name));
        let hashes: Vec<_> = trial.changed.iter().copied().filter(|field| is_hash(field)).collect();
        let mut plan = Some(plan);
        if !hashes.is_empty() {
            let more = hashes.iter().map(|field| vec![Selector::Step(Step::from(&field.tf_name))]);
            let ignored: Vec<_> = evidence.ignored.iter().cloned().chain(more).collect();
            plan = resource.plan(prior.clone(), &trial.config, &ignored, &mut diags).await.ok();
        }
        let Some(plan) = plan else { return Trial { distance: Distance::Unplannable, ..trial } };
        trial
            .changed
            .retain(|it| !prior.state.get(&it.tf_name).is_known_equal(plan.planned.state.get(&it.tf_name)));
        trial.distance =
            Distance::Planned { replaces: !plan.forcing.is_empty(), changed: trial.changed.len() };
        trial.changed.extend(hashes);
        Trial { planned: plan.planned.state, ..trial }
    }

    fn explain(
        &self,
        best: &Trial<'_>,
        state: &Value,
        blocks: &Blocks<'_>,
        evidence: &Evidence<'_>,
        derived: &mut Derived,
    ) {
        let (is_planned, mut changed) = (evidence.planner.is_some(), Vec::new());
        for field in self.entity.object().visible().filter(|field| &*field.tf_name != "id") {
            let (given, stored) = (best.config.get(&field.tf_name), state.get(&field.tf_name));
            let differs = best.changes(&field.tf_name);
            if self.may_be_hash(field, given) && (differs || !is_planned) {
                inexact::note_digest(field, derived);
            } else if differs {
                changed.push(field.name.as_str());
            }
            let is_shared = may_be_shared(field, self.entity.has_sdk_id()) && !stored.is_zero();
            let is_optional =
                field.presence != Presence::Required && field.default.is_none() && !field.write_only;
            match (written(blocks, &field.tf_name, stored), *given != field.absent) {
                (Written::Unknown, false) if is_shared && field.is_block && !is_planned => {
                    derived.ignored.push(field.name.clone());
                    derived.notes.push(format!(
                        "{} is deprecated, and may show what other resources manage, so it is left out and its changes are ignored",
                        field.name
                    ));
                }
                (Written::Unknown, false) if is_shared => derived.left.push(field.name.clone()),
                (Written::Unknown, true) if is_shared && !is_planned => {
                    derived.pinned.push(field.name.clone());
                }
                (Written::No, true) if is_optional => derived.notes.push(format!(
                    "{} is set although the configuration does not set it, since it would change otherwise",
                    field.name
                )),
                _ => {}
            }
        }
        if let Distance::Planned { replaces, changed: 1.. } = best.distance {
            let action = if replaces { "replace it" } else { "update it" };
            derived.notes.push(format!(
                "the provider plans to {action} with these inputs, changing {}",
                changed.join(", ")
            ));
        }
    }
}
