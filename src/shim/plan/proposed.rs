//! The proposed new state: the configuration, with the prior state's values where the provider decides.

use crate::shim::schema::{Block, Field, Nested, Nesting, Presence};
use crate::shim::value::{Matcher, Path, Type, Value};

/// Terraform's rule for the `proposed_new_state` of a plan request. Assumes that both values fit the block, and
/// that `prior` is null for a create. Pairing a set's elements is a guess, as it is in Terraform.
pub fn propose(block: &Block, prior: &Value, config: &Value) -> Value {
    if config.is_null() || config.is_unknown() {
        return config.clone();
    }
    block.map_fields(config, |name, field, config| propose_field(field, prior.get(name), config))
}

fn propose_field(field: &Field, prior: &Value, config: &Value) -> Value {
    if field.presence.is_computed() && config.is_null() {
        // Left unset, the attribute belongs to the provider, so its last answer stands.
        return if was_configured(field, prior) { config.clone() } else { prior.clone() };
    }
    let Some(nested) = &field.nested else { return config.clone() };
    match nested.nesting {
        Nesting::Single | Nesting::Group => propose(&nested.block, prior, config),
        Nesting::List | Nesting::Map => config.map_children(|step, element| match prior.at(&[step]) {
            Some(partner) => propose(&nested.block, partner, element),
            None => element.clone(),
        }),
        Nesting::Set => propose_set(nested, prior, config),
    }
}

/// Whether a nested attribute holds something that only a configuration can have put there.
fn was_configured(field: &Field, prior: &Value) -> bool {
    let Some(nested) = field.nested.as_ref().filter(|_| field.presence == Presence::OptionalComputed) else {
        return false;
    };
    let mut found = false;
    for object in nested.objects(prior) {
        nested
            .block
            .visit(object, &mut |member, value| found |= !member.presence.is_computed() && !value.is_null());
    }
    found
}

/// Elements have no position, so each takes the first prior element that it could have produced.
fn propose_set(nested: &Nested, prior: &Value, config: &Value) -> Value {
    if prior.items().is_empty() {
        return config.clone();
    }
    let (block, objects) = (&nested.block, prior.items().iter().collect::<Vec<_>>());
    let mut places = Vec::new();
    common_places(block, &objects, &mut Path::new(), &mut places);
    // What a partner must have in common with an element, which narrows the search.
    let key = |object: &Value, is_pattern: bool| {
        Value::list(places.iter().map(|(path, is_computed)| match object.at(path) {
            Some(value) if is_pattern && *is_computed && value.is_null() => Value::Unknown,
            Some(value) if !value.is_null() => value.clone(),
            _ => Value::Null,
        }))
    };
    let keys: Vec<Value> = objects.iter().map(|object| key(object, false)).collect();
    let mut partners = Matcher::new(&keys);
    config.map_children(|_, element| {
        let awaited = |(path, _): &(Path, bool)| element.at(path).is_some_and(|value| !value.is_known());
        if element.fields().len() != block.fields.len() || (!element.is_known() && places.iter().any(awaited))
        {
            return element.clone();
        }
        match partners.take_at(&key(element, true), |index| could_produce(block, objects[index], element)) {
            Some(index) => propose(block, objects[index], element),
            None => element.clone(),
        }
    })
}

/// The attributes that all these objects have, at any depth, and whether the provider may fill each in.
fn common_places(block: &Block, objects: &[&Value], path: &mut Path, places: &mut Vec<(Path, bool)>) {
    for (name, field) in &block.fields {
        path.push(name.into());
        let is_set = matches!(field.ty, Type::Set(_));
        if let Some(nested) = field.nested.as_ref().filter(|_| !is_set) {
            let steps = objects[0].get(name).steps().map(|(step, _)| vec![step]);
            for inner in if nested.is_single() { vec![Path::new()] } else { steps.collect() } {
                let found = objects
                    .iter()
                    .map(|object| object.get(name).at(&inner).filter(|it| !it.fields().is_empty()));
                if let Some(inside) = found.collect::<Option<Vec<_>>>() {
                    let depth = path.len();
                    path.extend(inner);
                    common_places(&nested.block, &inside, path, places);
                    path.truncate(depth);
                }
            }
        } else {
            places.push((path.clone(), field.presence.is_computed() && !is_set));
        }
        path.pop();
    }
}

/// Whether all that `prior` holds is either configured or left to the provider. As in Terraform, what the
/// configuration adds to a nested list or map does not count, and a set inside must be equal outright.
fn could_produce(block: &Block, prior: &Value, config: &Value) -> bool {
    prior.fields().iter().all(|(name, prior)| {
        let (Some(field), Some(config)) = (block.fields.get(name), config.at(&[name.into()])) else {
            return false;
        };
        match &field.nested {
            _ if prior.is_known_equal(config) => true,
            _ if matches!(field.ty, Type::Set(_)) => false,
            None => field.presence.is_computed() && config.is_null(),
            Some(nested) if nested.is_single() => could_produce(&nested.block, prior, config),
            Some(nested) => prior.steps().all(|(step, prior)| {
                config.at(&[step]).is_some_and(|config| could_produce(&nested.block, prior, config))
            }),
        }
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::shim::schema::test_schema::{block, object};

    #[track_caller]
    fn check(schema: &Json, [prior, config, want]: [Json; 3]) {
        let schema = block(schema);
        assert_eq!(
            propose(&schema, &object(&schema, &prior), &object(&schema, &config)),
            object(&schema, &want)
        );
    }

    #[test]
    fn only_computed_attributes_keep_their_prior_value() {
        let schema = json!({"a": "string", "b optional computed": "string", "c computed": "string"});
        check(&schema, [json!({"a": "1", "b": "2", "c": "3"}), json!({}), json!({"b": "2", "c": "3"})]);
        check(&schema, [json!({"b": "2"}), json!({"b": "?"}), json!({"b": "?"})]);
        check(&schema, [json!(null), json!({"a": "1"}), json!({"a": "1"})]);
    }

    #[test]
    fn lists_pair_by_index_and_sets_by_content() {
        let gate = json!({"side required": "string", "serial computed": "number"});
        let prior = json!({"gate": [{"side": "n", "serial": 1}, {"side": "s", "serial": 2}]});
        let config = json!({"gate": [{"side": "s"}, {"side": "e"}]});
        let by_index = json!({"gate": [{"side": "s", "serial": 1}, {"side": "e", "serial": 2}]});
        let by_content = json!({"gate": [{"side": "s", "serial": 2}, {"side": "e"}]});
        check(&json!({"gate list block": gate}), [prior.clone(), config.clone(), by_index]);
        check(&json!({"gate set block": gate}), [prior, config, by_content]);
    }

    #[test]
    fn elements_that_differ_only_deep_inside_find_their_partners() {
        let schema = json!({"rule set block": {"a computed": "string", "to list block": {"host": "string"}}});
        let rule = |a: Option<&str>, hosts: &[&str]| json!({"a": a, "to": hosts.iter().map(|host| json!({"host": host})).collect::<Json>()});
        let prior = [rule(Some("1"), &["z"]), rule(Some("2"), &["y", "w"]), rule(Some("3"), &["x"])];
        let config = [rule(None, &["x"]), rule(None, &["y"]), rule(None, &["z", "more"])];
        let want = [rule(Some("3"), &["x"]), rule(None, &["y"]), rule(Some("1"), &["z", "more"])];
        check(&schema, [prior, config, want].map(|rules| json!({"rule": rules})));
    }

    #[test]
    fn a_nested_attribute_that_the_user_removed_goes() {
        let schema = json!({"n optional computed": {"given": "string", "made computed": "string"}});
        check(&schema, [json!({"n": {"given": "x", "made": "y"}}), json!({}), json!({})]);
        check(&schema, [json!({"n": {"made": "y"}}), json!({}), json!({"n": {"made": "y"}})]);
    }

    #[test]
    fn unknown_elements_stay_apart() {
        let schema = json!({"rule set block": {"id required": "string"}});
        let three = json!({"rule": [{"id": "?"}, {"id": "?"}, {"id": "?"}]});
        check(&schema, [json!({"rule": [{"id": "a"}]}), three.clone(), three]);
    }

    #[test]
    fn an_unset_set_inside_an_element_prevents_pairing() {
        let schema = json!({"rule set block": {"ports optional computed": ["set", "number"], "serial computed": "string"}});
        let unset = json!({"rule": [{}]});
        check(&schema, [json!({"rule": [{"ports": [], "serial": "s"}]}), unset.clone(), unset]);
    }
}
