//! Terraform's rule for which objects a plan keeps. `terraform.rs` checks it against the real one.

use std::collections::{BTreeMap, BTreeSet};

use crate::program::{Field, Key, Program, Resource, Slot, join};
use crate::world::Object;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Create,
    /// Left alone, or updated in place.
    Keep,
    Replace,
}

/// The fate of each resource in the program. `current` is what a refresh would find, and `forced` is what
/// is tainted or named by `-replace`. The options of Pulumi count as `replace_triggered_by`.
pub fn plan(
    program: &Program,
    current: &BTreeMap<Key, Object>,
    forced: &BTreeSet<Key>,
) -> BTreeMap<Key, Fate> {
    let mut plan = Plan { program, current, fates: BTreeMap::new() };
    for (key, resource) in &program.0 {
        let fate = match current.get(key) {
            _ if forced.contains(key) => Fate::Replace,
            None => Fate::Create,
            Some(object) if plan.replaces(resource, object) => Fate::Replace,
            Some(_) => Fate::Keep,
        };
        plan.fates.insert(*key, fate);
    }
    plan.fates
}

struct Plan<'a> {
    program: &'a Program,
    current: &'a BTreeMap<Key, Object>,
    fates: BTreeMap<Key, Fate>,
}

impl Plan<'_> {
    fn replaces(&self, resource: &Resource, object: &Object) -> bool {
        let renamed = resource.name.is_some() && resource.name != object.output(Field::Name);
        let changes = |slot| match resource.inputs.get(&slot) {
            None => object.input(slot).is_some(),
            Some(parts) => {
                let planned = join(parts, |key, field| self.output(key, field));
                planned.is_none() || planned != object.input(slot)
            }
        };
        let mut leaders = resource.replace_with.iter().chain(&resource.deleted_with);
        renamed
            || Slot::ALL.into_iter().any(|slot| resource.is_replaced_by(slot) && changes(slot))
            || leaders.any(|leader| self.fates[leader] == Fate::Replace)
    }

    /// None is unknown. Of a new object, only what the program gives is known.
    fn output(&self, key: Key, field: Field) -> Option<String> {
        let resource = &self.program.0[&key];
        match field {
            _ if self.fates[&key] == Fate::Keep => self.current[&key].output(field),
            Field::Name => resource.name.clone(),
            Field::Zone => join(&resource.inputs[&Slot::Zone], |key, field| self.output(key, field)),
            Field::Id | Field::Arn | Field::Serial => None,
        }
    }
}
