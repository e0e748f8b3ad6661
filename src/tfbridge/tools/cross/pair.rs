//! One step under both tools, and what the known differences ask about it. Each answer is about the
//! instances that own a call, and never about the others of their type.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::flat::{self, Declaration, bare};
use super::{Observation, Step, type_in};
use crate::shim::plugin::protocol::Method;
use crate::shim::record::Call;
use crate::shim::value::{Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Terraform,
    Pulumi,
}

/// What earlier steps leave behind, by address.
#[derive(Clone, Default)]
pub(super) struct History {
    /// Each dependent's address with its parent's.
    pub dependencies: BTreeSet<(String, String)>,
    /// What Pulumi was changing in a step that failed, and its dependents.
    pub doubtful: BTreeSet<String>,
    /// What only Pulumi has read.
    pub read: BTreeSet<String>,
}

pub(super) struct StepPair<'a> {
    pub step: &'a Step,
    pub terraform: &'a Observation,
    pub pulumi: &'a Observation,
    /// With this step's dependencies and reads.
    pub history: &'a History,
    /// For each side, the distinct calls by owner.
    calls: [HashMap<&'a str, Vec<&'a Call>>; 2],
    /// The resources that depend on one which either tool replaces.
    dependents: BTreeSet<&'a str>,
    /// By address, the attributes in which changes are ignored, or `all`.
    ignored: HashMap<String, Vec<&'a str>>,
    /// The resources that have `replace_triggered_by`.
    pub triggered: BTreeSet<String>,
}

impl<'a> StepPair<'a> {
    pub(super) fn new(
        step: &'a Step,
        [terraform, pulumi]: [&'a Observation; 2],
        history: &'a History,
    ) -> Self {
        let calls = [terraform, pulumi].map(|seen| {
            let mut by_owner = HashMap::<_, Vec<_>>::new();
            // Identical instances each make the same call, and own them all.
            let mut distinct = HashSet::new();
            for call in seen
                .calls
                .iter()
                .filter(|it| distinct.insert((it.name, &it.sent, &it.answer, Arc::as_ptr(&it.owners))))
            {
                call.owners.iter().for_each(|owner| by_owner.entry(owner.as_str()).or_default().push(call));
            }
            by_owner
        });
        let gone =
            history.dependencies.iter().filter(|(_, it)| terraform.replaces(it) || pulumi.replaces(it));
        let ignored = flat::declarations(step.config()).map(|it| {
            let paths = flat::rule(it.body, "ignore_changes").map(bare);
            (it.address, paths.filter_map(|path| path.split(['.', '[']).next()).collect())
        });
        let dependents = gone.map(|(dependent, _)| dependent.as_str()).collect();
        let has_triggers =
            |it: &Declaration<'_>| flat::rule(it.body, "replace_triggered_by").next().is_some();
        let triggered = flat::declarations(step.config()).filter(has_triggers).map(|it| it.address).collect();
        Self { triggered, step, terraform, pulumi, history, calls, dependents, ignored: ignored.collect() }
    }

    pub(super) fn of(&self, side: Side) -> &'a Observation {
        if side == Side::Terraform { self.terraform } else { self.pulumi }
    }

    fn owned(&self, side: Side, address: &str) -> impl Iterator<Item = &'a Call> {
        self.calls[side as usize].get(address).into_iter().flatten().copied()
    }

    /// One side's calls about the same instance.
    pub(super) fn beside(&self, side: Side, call: &Call) -> impl Iterator<Item = &'a Call> {
        call.owners.iter().flat_map(move |owner| self.owned(side, owner))
    }

    pub(super) fn replaces(&self, call: &Call) -> bool {
        call.owners.iter().any(|owner| self.terraform.replaces(owner))
    }

    pub(super) fn deletes_to_replace(&self, call: &Call) -> bool {
        call.part("config").is_null() && self.replaces(call)
    }

    pub(super) fn is_about_a_dependent(&self, call: &Call) -> bool {
        call.owners.iter().any(|owner| self.dependents.contains(owner.as_str()))
    }

    fn was_planned_with_unknowns(&self, address: &str) -> bool {
        self.owned(Side::Terraform, address)
            .any(|it| is_plan_from_an_object(it) && !it.part("config").is_known())
    }

    /// Only Terraform, from an unknown argument; or only Pulumi, after a read that found nothing.
    pub(super) fn is_replaced_by_one_tool(&self, address: &str) -> bool {
        let finds_nothing =
            |call: &Call| call.is(Method::Read) && call.answer.first().is_some_and(Value::is_null);
        self.dependents.contains(address)
            && match (self.terraform.replaces(address), self.pulumi.replaces(address)) {
                (true, false) => self.was_planned_with_unknowns(address),
                (false, true) => self.owned(Side::Pulumi, address).any(finds_nothing),
                _ => false,
            }
    }

    /// Whether Terraform did nothing, by a plan with unknown arguments, and Pulumi acted on their values.
    pub(super) fn is_changed_unplanned(&self, address: &str) -> bool {
        let mut plans = self.owned(Side::Terraform, address).filter(|call| call.is(Method::Plan));
        self.was_planned_with_unknowns(address)
            && plans.all(|plan| !plan.part("config").is_known())
            && !self.terraform.actions.contains_key(address)
            && self.terraform.error.is_none()
    }

    /// Whether Terraform's update did no more than add or remove a map's null entries.
    pub(super) fn changes_only_null_entries(&self, address: &str) -> bool {
        let is_idle = |apply: &Call| {
            let [prior, planned] = ["prior", "planned"].map(|part| apply.part(part));
            let reduced = |state| without_null_entries(state, apply.schema.block.ty());
            prior != planned && reduced(prior) == reduced(planned)
        };
        !self.pulumi.actions.contains_key(address)
            && self.owned(Side::Terraform, address).any(|call| call.is(Method::Apply) && is_idle(call))
    }

    /// Whether Pulumi deleted this resource after it created one of its type, or created it before such a delete.
    pub(super) fn deletes_after_a_create(&self, call: &Call) -> bool {
        let applies = || self.pulumi.applies.iter().filter(|(address, _)| type_in(address) == call.subject);
        let mut late = applies().skip_while(|(_, action)| action != "create").filter(|it| it.1 == "delete");
        let mut early =
            applies().rev().skip_while(|(_, action)| action != "delete").filter(|it| it.1 == "create");
        late.any(|it| call.owners.contains(&it.0)) || early.any(|it| call.owners.contains(&it.0))
    }

    /// Whether the instance ignores changes to the attribute, or to a part of it.
    pub(super) fn ignores(&self, call: &Call, attribute: &str) -> bool {
        let mut ignored = call.owners.iter().filter_map(|owner| self.ignored.get(owner)).flatten();
        ignored.any(|name| *name == "all" || *name == attribute)
    }

    /// Whether this is a state that the provider gave Pulumi in this step.
    pub(super) fn was_read(&self, call: &Call, state: &Value) -> bool {
        let reads =
            || self.beside(Side::Pulumi, call).filter(|it| it.is(Method::Read) || it.is(Method::Upgrade));
        reads().any(|read| read.is(Method::Read))
            && reads().any(|read| call.schema.block.with_empty_blocks(&read.answer[0]) == *state)
    }
}

pub(super) fn is_plan_from_an_object(call: &Call) -> bool {
    call.is(Method::Plan) && !call.part("prior").is_null()
}

/// An object's null members stay.
pub(super) fn without_null_entries(value: &Value, ty: &Type) -> Value {
    let below = value.map_children(|step, child| without_null_entries(child, ty.child(&step)));
    match (&below, ty) {
        (Value::Map(entries), Type::Map(_)) => {
            Value::map(entries.iter().filter(|it| !it.1.is_null()).map(|(key, it)| (key.clone(), it.clone())))
        }
        _ => below,
    }
}
