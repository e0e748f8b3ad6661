//! Which elements of a list or set went and which came, and at which index the CLI will find each.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use similar::{Algorithm, DiffTag};

use super::Place;
use crate::shim::plan::check_applied;
use crate::shim::value::{Matcher, Value};
use crate::tfbridge::mapping::Shape;
use crate::tfbridge::mapping::convert::{Strictness, to_value};
use crate::tfbridge::pulumi::property::Property;

/// Aligning costs the product of the lengths that are left when equal ends are trimmed. Past this, lists
/// are compared by position.
const MOST_PAIRS: usize = 4_000_000;

/// An index that is in both maps stands for a changed element.
#[derive(Default)]
pub(super) struct Alignment<'a> {
    /// By index in the old outputs.
    pub removed: BTreeMap<usize, &'a Value>,
    /// By index in the new inputs.
    pub added: BTreeMap<usize, &'a Value>,
}

pub(super) fn lists(place: Place<'_>) -> Alignment<'_> {
    let (prior, planned) = (place.prior.items(), place.planned.items());
    let keys = |items: &[Value]| {
        items.iter().map(|item| outline(place.shape.item(0), item, Computed::Blank)).collect::<Vec<_>>()
    };
    let mut same = Vec::new();
    if prior.len() != planned.len() {
        let (old, new) = (keys(prior), keys(planned));
        let head = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
        let from_the_end = old[head..].iter().rev().zip(new[head..].iter().rev());
        let tail = from_the_end.take_while(|(old, new)| old == new).count();
        if (old.len() - head - tail).saturating_mul(new.len() - head - tail) <= MOST_PAIRS {
            let runs = similar::capture_diff_slices(Algorithm::Myers, &old, &new)
                .into_iter()
                .filter(|run| run.tag() == DiffTag::Equal);
            same.extend(runs.flat_map(|run| run.old_range().zip(run.new_range())));
        }
    }
    let mut alignment = Alignment {
        removed: prior.iter().enumerate().collect(),
        added: planned.iter().enumerate().collect(),
    };
    // An element that stays in its place is still looked into; one that only shifts is not.
    for (old, new) in same.into_iter().filter(|(old, new)| old != new) {
        alignment.removed.remove(&old);
        alignment.added.remove(&new);
    }
    alignment
}

pub(super) fn sets(place: Place<'_>) -> Alignment<'_> {
    let (shape, prior, planned) = (place.shape.item(0), place.prior.items(), place.planned.items());
    let candidates: Vec<Value> = prior.iter().map(|item| outline(shape, item, Computed::Keep)).collect();
    let mut stayed = Matcher::new(&candidates);
    let input_index = LazyCell::new(|| positions(shape, place.input, planned));
    let has_unknown = place.input.has_unknown();

    // The fullest elements choose first, so that one with holes does not take another's partner.
    let mut order: Vec<usize> = (0..planned.len()).collect();
    order.sort_by_key(|&index| !planned[index].is_known());
    let mut alignment = Alignment::default();
    for index in order {
        let awaited =
            has_unknown && place.input.items().get(input_index[index]).is_some_and(Property::has_unknown);
        let pattern = outline(shape, &planned[index], Computed::Keep);
        if awaited || stayed.take(&pattern, |partner| fits(&pattern, partner)).is_none() {
            alignment.added.insert(input_index[index], &planned[index]);
        }
    }
    let output_index = LazyCell::new(|| positions(shape, place.old_output, prior));
    alignment.removed = stayed.left().map(|index| (output_index[index], &prior[index])).collect();
    alignment
}

/// For a value that a [`Matcher`] offers, which has compared all but the sets and dynamic values with unknowns inside.
fn fits(pattern: &Value, value: &Value) -> bool {
    match pattern {
        Value::List(_) | Value::Map(_) => {
            pattern.children().zip(value.children()).all(|(ours, theirs)| fits(ours, theirs))
        }
        Value::Set(_) | Value::Dynamic(_) => check_applied(pattern, value).is_empty(),
        _ => true,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Computed {
    Keep,
    /// In a list, computed members stay at their index while the elements shift.
    Blank,
}

/// A value without the difference between null and empty members, which SDKv2 does not keep.
fn outline(shape: &Shape, value: &Value, computed: Computed) -> Value {
    if !shape.has_fields() {
        return value.clone();
    }
    shape.map_value(value, |shape, field, child| match field {
        Some(field) if child.is_zero() || (computed == Computed::Blank && field.presence.is_computed()) => {
            Value::Null
        }
        _ => outline(shape, child, computed),
    })
}

/// For each element of a set, its index in the array that the engine has for that set.
fn positions(shape: &Shape, array: &Property, elements: &[Value]) -> Vec<usize> {
    fn open(value: &Value) -> Value {
        // What is unset or empty may be anything by now.
        if matches!(value, Value::Null | Value::List(_) | Value::Set(_) | Value::Map(_)) && value.is_zero() {
            return Value::Unknown;
        }
        value.map_children(|_, child| open(child))
    }
    fn holes(value: &Value) -> usize {
        usize::from(value.is_unknown()) + value.children().map(holes).sum::<usize>()
    }
    let pattern =
        |item| to_value(shape, item, Strictness::Lenient).map_or(Value::Unknown, |value| open(&value));
    let mut patterns: Vec<(usize, Value)> = array.items().iter().map(pattern).enumerate().collect();
    if !patterns.iter().map(|(_, pattern)| holes(pattern)).is_sorted() {
        patterns.sort_by_cached_key(|(_, pattern)| holes(pattern));
    }

    let (mut matcher, mut found, mut spare) =
        (Matcher::new(elements), vec![None; elements.len()], Vec::new());
    for (position, pattern) in patterns {
        match matcher.take(&pattern, |element| fits(&pattern, element)) {
            Some(index) => found[index] = Some(position),
            None => spare.push(position),
        }
    }
    // The provider has changed the rest beyond recognition, or made them up.
    let mut spare = spare.into_iter().chain(array.items().len()..);
    found.into_iter().map(|position| position.or_else(|| spare.next()).unwrap_or(0)).collect()
}
