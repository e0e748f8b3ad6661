//! The proposed new state: the configuration, with the prior state's values where the provider decides.

use indexmap::IndexMap;

use crate::shim::schema::{Block, Field, Nested, Nesting, Presence};
use crate::shim::value::{Matcher, Path, Type, Value};

/// Each costs a search for every element.
const MOST_FAMILIES: usize = 32;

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
    let (block, objects) = (&nested.block, prior.items());
    let families = Family::all(block, objects);
    let mut matchers: Vec<_> = families.iter().map(|family| Matcher::new(&family.keys)).collect();
    config.map_children(|_, element| {
        if element.fields().len() != block.fields.len() {
            return element.clone();
        }
        let found = families.iter().zip(&mut matchers).filter_map(|(family, matcher)| {
            let fits = |member: usize| could_produce(block, &objects[family.members[member]], element);
            let member = matcher.look_for(&family.pattern(element)?, fits)?;
            Some((family.members[member], matcher, member))
        });
        let Some((index, matcher, member)) = found.min_by_key(|(index, ..)| *index) else {
            return element.clone();
        };
        matcher.take_at(member);
        propose(block, &objects[index], element)
    })
}

/// The elements of a set that have the same nested blocks, and so can be told apart by what is in those.
struct Family {
    members: Vec<usize>,
    places: Vec<(Path, bool)>,
    /// What each member has in those places.
    keys: Vec<Value>,
}

impl Family {
    fn all(block: &Block, objects: &[Value]) -> Vec<Self> {
        let mut by_layout: IndexMap<Vec<bool>, Vec<usize>> = IndexMap::new();
        for (index, object) in objects.iter().enumerate() {
            let mut layout = Vec::new();
            if by_layout.len() < MOST_FAMILIES {
                note_layout(block, object, &mut layout);
            }
            by_layout.entry(layout).or_default().push(index);
        }
        let family = |members: Vec<usize>| {
            let objects: Vec<_> = members.iter().map(|&index| &objects[index]).collect();
            let mut places = Vec::new();
            common_places(block, &objects, &mut Path::new(), &mut places);
            let keys = objects.iter().map(|object| key(&places, object, false)).collect();
            Self { members, places, keys }
        };
        by_layout.into_values().map(family).collect()
    }

    /// What a partner must have in common with the element. One that awaits such a value has none.
    fn pattern(&self, element: &Value) -> Option<Value> {
        let awaited = |(path, _): &(Path, bool)| element.at(path).is_some_and(|value| !value.is_known());
        (element.is_known() || !self.places.iter().any(awaited)).then(|| key(&self.places, element, true))
    }
}

fn key(places: &[(Path, bool)], object: &Value, is_pattern: bool) -> Value {
    Value::list(places.iter().map(|(path, is_computed)| match object.at(path) {
        Some(value) if is_pattern && *is_computed && value.is_null() => Value::Unknown,
        Some(value) if !value.is_null() => value.clone(),
        _ => Value::Null,
    }))
}

/// Whether each nested block is there, and the same for the first of each.
fn note_layout(block: &Block, object: &Value, layout: &mut Vec<bool>) {
    for (name, field) in &block.fields {
        let Some(nested) = field.nested.as_ref().filter(|it| it.nesting != Nesting::Set) else { continue };
        let first = nested.objects(object.get(name)).into_iter().find(|it| !it.is_null());
        layout.push(first.is_some());
        if let Some(first) = first {
            note_layout(&nested.block, first, layout);
        }
    }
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
    fn pairing_by_families_finds_what_a_search_in_order_does() {
        let inner = json!({"host": "string", "via list block": {"hop": "string"}});
        let schema = block(
            &json!({"rule set block": {"a computed": "string", "name": "string", "to list block": inner}}),
        );
        let rule = &schema.fields.get("rule").unwrap().nested.as_ref().unwrap().block;
        let mut random = fastrand::Rng::with_seed(20);
        let mut draw = |is_prior: bool| {
            let mut one = |n: usize| {
                let via: Json =
                    (0..random.u8(..2)).map(|_| json!({"hop": random.u8(..2).to_string()})).collect();
                let to: Json = (0..random.u8(..3))
                    .map(|_| json!({"host": random.u8(..3).to_string(), "via": via}))
                    .collect();
                json!({"a": is_prior.then(|| n.to_string()), "name": random.u8(..9).to_string(), "to": to})
            };
            object(&schema, &json!({"rule": (0..200).map(&mut one).collect::<Json>()}))
        };
        let (prior, config) = (draw(true), draw(false));
        let mut free: Vec<_> = prior.get("rule").items().iter().collect();
        let want = config.get("rule").map_children(|_, element| {
            let partner = free.iter().position(|it| could_produce(rule, it, element));
            partner.map_or_else(|| element.clone(), |at| propose(rule, free.remove(at), element))
        });
        assert!(free.len() < 150 && Family::all(rule, prior.get("rule").items()).len() == 3);
        assert_eq!(*propose(&schema, &prior, &config).get("rule"), want);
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
