//! Ignoring changes as Terraform does: by giving the configuration the prior state's values.

use std::collections::BTreeSet;

use crate::shim::schema::Block;
use crate::shim::value::{Fields, Matcher, Step, Text, Type, Value};

/// One step of a [`Pattern`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selector {
    Step(Step),
    Any,
}

/// A path that may stand for many.
pub type Pattern = Vec<Selector>;

/// Terraform's `ignore_changes`: `config` with the values of `prior` wherever a pattern points.
///
/// Terraform has no paths into sets. Here such a path reaches each element that has a prior one which
/// agrees in all else, so that no value moves between elements.
pub fn ignore_changes(block: &Block, prior: &Value, config: &Value, patterns: &[Pattern]) -> Value {
    if patterns.is_empty() {
        return config.clone();
    }
    // A provider rejects a configuration that sets what only it may set.
    let restored = restore_ignored(block, prior, config, patterns);
    block.rewrite(&restored, &|field, _| (!field.presence.is_configurable()).then_some(Value::Null))
}

/// Any object of the block, with the values of `prior` wherever a pattern points.
pub fn restore_ignored(block: &Block, prior: &Value, object: &Value, patterns: &[Pattern]) -> Value {
    let patterns: Vec<&[Selector]> = patterns.iter().map(Vec::as_slice).collect();
    restore(block.ty(), prior, object, &patterns)
}

/// What is left of the patterns that lead through `step`; through any element if there is none.
fn through<'a>(patterns: &[&'a [Selector]], step: Option<&Step>) -> Vec<&'a [Selector]> {
    let leads = |selector: &Selector| match (selector, step) {
        (Selector::Step(wanted), Some(step)) => wanted == step,
        _ => true,
    };
    let split = patterns.iter().filter_map(|pattern| pattern.split_first());
    split.filter_map(|(first, rest)| leads(first).then_some(rest)).collect()
}

fn reach_here(patterns: &[&[Selector]]) -> bool {
    patterns.iter().any(|pattern| pattern.is_empty())
}

fn restore(ty: &Type, prior: &Value, config: &Value, patterns: &[&[Selector]]) -> Value {
    if patterns.is_empty() {
        return config.clone();
    }
    if reach_here(patterns) {
        return prior.clone();
    }
    match (ty, config) {
        (Type::Map(element), Value::Map(_) | Value::Null) => {
            restore_entries(element, prior, config, patterns)
        }
        (Type::Set(element), Value::Set(_)) => {
            restore_elements(element, prior, config, &through(patterns, None))
        }
        (Type::Dynamic, Value::Dynamic(_)) => {
            let (ty, value) = restore_typed(typed(prior), typed(config), patterns);
            Value::dynamic(ty, value)
        }
        _ => config.map_children(|step, child| match prior.at(std::slice::from_ref(&step)) {
            Some(prior) => restore(ty.child(&step), prior, child, &through(patterns, Some(&step))),
            None => child.clone(),
        }),
    }
}

/// An ignored key comes back if the prior map has it, and goes if it does not.
fn restore_entries(element: &Type, prior: &Value, config: &Value, patterns: &[&[Selector]]) -> Value {
    let keys: BTreeSet<&Text> = prior.fields().keys().chain(config.fields().keys()).collect();
    let entry = |key: &Text| {
        let below = through(patterns, Some(&key.into()));
        let value = match (prior.fields().get(key), config.fields().get(key)) {
            (prior, _) if reach_here(&below) => prior.cloned(),
            (Some(prior), Some(config)) => Some(restore(element, prior, config, &below)),
            (_, config) => config.cloned(),
        };
        Some((key.clone(), value?))
    };
    let entries: Fields = keys.into_iter().filter_map(entry).collect();
    if entries.is_empty() && config.is_null() { Value::Null } else { Value::Map(entries.into()) }
}

fn restore_elements(element: &Type, prior: &Value, config: &Value, patterns: &[&[Selector]]) -> Value {
    if reach_here(patterns) {
        return prior.clone();
    }
    let mut partners = Matcher::new(prior.items());
    config.map_children(|_, child| match partners.take(&identifying(child, patterns), |_| true) {
        Some(index) => restore(element, &prior.items()[index], child, patterns),
        None => child.clone(),
    })
}

/// The part of an element that tells which one it is: what it sets and does not ignore.
fn identifying(element: &Value, patterns: &[&[Selector]]) -> Value {
    if element.is_null() || reach_here(patterns) {
        return Value::Unknown;
    }
    element.map_children(|step, child| identifying(child, &through(patterns, Some(&step))))
}

fn typed(value: &Value) -> (&Type, &Value) {
    match value {
        Value::Dynamic(typed) => (&typed.0, &typed.1),
        untyped => (&Type::Dynamic, untyped),
    }
}

/// Inside a dynamic value a restored part brings its type along.
fn restore_typed(prior: (&Type, &Value), config: (&Type, &Value), patterns: &[&[Selector]]) -> (Type, Value) {
    let child = |step: Step, value: &Value| {
        let (config, below) = ((config.0.child(&step), value), through(patterns, Some(&step)));
        match prior.1.at(std::slice::from_ref(&step)) {
            Some(value) if !below.is_empty() => restore_typed((prior.0.child(&step), value), config, &below),
            _ => (config.0.clone(), value.clone()),
        }
    };
    match config {
        _ if reach_here(patterns) => (prior.0.clone(), prior.1.clone()),
        (Type::Object(_), Value::Map(fields)) => {
            let (types, values): (Vec<_>, Vec<_>) =
                fields.iter().map(|(key, value)| child(key.into(), value)).unzip();
            (Type::object(fields.keys().cloned().zip(types)), Value::map(fields.keys().cloned().zip(values)))
        }
        (Type::Tuple(_), Value::List(items)) => {
            let (types, values): (Vec<_>, Vec<_>) =
                items.iter().enumerate().map(|(at, item)| child(at.into(), item)).unzip();
            (Type::Tuple(types.into()), Value::list(values))
        }
        (ty, value) if ty == prior.0 => (ty.clone(), restore(ty, prior.1, value, patterns)),
        (ty, value) => (ty.clone(), value.clone()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::shim::schema::test_schema::{block, object};

    #[track_caller]
    fn check(pattern: &str, [prior, config, want]: [Json; 3]) {
        let schema = block(&json!({
            "width": "number", "depth": "number", "id computed": "string", "tags": ["map", "string"], "extra": "dynamic",
            "feed set block": {"food": "string", "grams": "number"}, "gate list block": {"side": "string"},
        }));
        let selector = |word: &str| if word == "*" { Selector::Any } else { Selector::Step(word.into()) };
        let patterns = [pattern.split('.').map(selector).collect()];
        let got = ignore_changes(&schema, &object(&schema, &prior), &object(&schema, &config), &patterns);
        assert_eq!(got, object(&schema, &want));
    }

    #[test]
    fn only_the_ignored_attribute_is_restored() {
        check(
            "width",
            [
                json!({"width": 2, "depth": 5}),
                json!({"width": 3, "depth": 6}),
                json!({"width": 2, "depth": 6}),
            ],
        );
        check("*", [json!({"width": 2, "id": "x"}), json!({"depth": 6}), json!({"width": 2})]);
    }

    #[test]
    fn a_map_key_comes_back_or_goes() {
        check("tags.a", [json!({"tags": {"a": "1", "b": "1"}}), json!({}), json!({"tags": {"a": "1"}})]);
        check("tags.a", [json!({}), json!({"tags": {"a": "2", "b": "2"}}), json!({"tags": {"b": "2"}})]);
    }

    #[test]
    fn a_new_list_element_keeps_its_value() {
        let gates = |sides: &[&str]| json!({"gate": sides.iter().map(|side| json!({"side": side})).collect::<Json>()});
        check("gate.*.side", [gates(&["n"]), gates(&["s", "e"]), gates(&["n", "e"])]);
    }

    #[test]
    fn no_value_moves_between_elements_of_a_set() {
        let feeds = |hay: i64, oats: i64| json!({"feed": [{"food": "hay", "grams": hay}, {"food": "oats", "grams": oats}]});
        check("feed.*.grams", [feeds(1, 2), feeds(2, 9), feeds(1, 2)]);
    }

    #[test]
    fn a_part_of_a_dynamic_value_brings_its_type() {
        let extra = |a: Json, ty: &str, b: i64| json!({"extra": {"value": {"a": a, "b": b}, "type": ["object", {"a": ty, "b": "number"}]}});
        check(
            "extra.a",
            [extra(json!(1), "number", 1), extra(json!("x"), "string", 2), extra(json!(1), "number", 2)],
        );
    }
}
