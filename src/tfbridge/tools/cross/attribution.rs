//! Which instance each call is about. The wire has no addresses, so values must tell.
//!
//! A call that starts from an instance's state, or ends in it, is that instance's. So is one with the same
//! configuration as such a call. What is left goes by the bodies in the step.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use serde_json::Value as Json;

use super::flat::{self, Declaration, bare, each, labelled};
use super::outline::outline;
use super::type_in;
use crate::shim::plugin::protocol::Method;
use crate::shim::record::Call;
use crate::shim::schema::Kind;
use crate::shim::value::Value;

type Owners = Arc<BTreeSet<String>>;
type States = BTreeMap<String, Value>;

/// What a body says to Terraform, and not to the provider.
const META: [&str; 4] = ["provider", "depends_on", "lifecycle", "dynamic"];

/// Owners by the outline of a state or by a configuration, each with its type.
#[derive(Default)]
struct Index(HashMap<(String, Value), Owners>);

impl Index {
    fn of(states: &States) -> Self {
        let mut index = Self::default();
        for (address, state) in states {
            index.add(type_in(address), outline(state), &Arc::new([address.clone()].into()));
        }
        index
    }

    fn add(&mut self, tf_name: &str, key: Value, owners: &Owners) {
        if !key.is_null() && !owners.is_empty() {
            let known = self.0.entry((tf_name.to_owned(), key)).or_insert_with(|| owners.clone());
            if !Arc::ptr_eq(known, owners) && !owners.is_subset(known) {
                Arc::make_mut(known).extend(owners.iter().cloned());
            }
        }
    }

    /// Gives the call an owner, unless it has one.
    fn claim(&self, call: &mut Call, key: Value) {
        if call.owners.is_empty() {
            call.owners = self.0.get(&(call.subject.clone(), key)).cloned().unwrap_or_default();
        }
    }
}

/// The new address of what a step moves, or else the old one.
pub(super) fn mover(config: &Json) -> impl Fn(&String) -> String {
    let moves: HashMap<_, _> =
        each(&config["moved"]).iter().map(|it| (bare(&it["from"]), bare(&it["to"]))).collect();
    move |address| moves.get(address.as_str()).map_or(address.as_str(), |to| to).to_owned()
}

/// `before` has the states that the step starts from, under the addresses that it gives them.
pub(super) fn attribute(calls: &mut [Call], config: &Json, before: &States, after: &States) {
    let start = |call: &Call| outline(call.sent.get("prior").unwrap_or(call.part("state")));
    let end =
        |call: &Call| outline(call.answer.first().filter(|_| !call.is(Method::Plan)).unwrap_or(&Value::Null));
    let is_managed = |call: &&mut Call| call.kind() == Some(Kind::Resource);

    let (mut starts, mut ends) = (Index::of(before), Index::of(after));
    for call in calls.iter_mut().filter(is_managed) {
        starts.claim(call, start(call));
        ends.claim(call, end(call));
        starts.add(&call.subject, end(call), &call.owners);
    }
    let mut configs = Index::default();
    for call in calls.iter() {
        configs.add(&call.subject, call.part("config").clone(), &call.owners);
    }
    calls.iter_mut().filter(is_managed).for_each(|call| configs.claim(call, call.part("config").clone()));

    let mut bodies = HashMap::<_, Vec<_>>::new();
    flat::declarations(config).for_each(|it| bodies.entry((it.kind, it.tf_name)).or_default().push(it));
    let mut fitting = HashMap::new();
    for call in calls.iter_mut().filter(|call| call.owners.is_empty() && !call.part("config").is_null()) {
        let Some(declared) = call.kind().and_then(|kind| bodies.get(&(kind, call.subject.as_str()))) else {
            continue;
        };
        let config = call.part("config");
        let owners =
            fitting.entry((call.kind(), call.subject.clone(), config.clone())).or_insert_with(|| {
                Arc::new(
                    declared
                        .iter()
                        .filter(|it| is_body_of(it, config))
                        .map(|it| it.address.clone())
                        .collect(),
                )
            });
        call.owners = Owners::clone(owners);
    }
    // An import leads up to the first state that has an owner.
    for call in calls.iter_mut().rev().filter(is_managed) {
        ends.claim(call, end(call));
        ends.claim(call, start(call));
        ends.add(&call.subject, start(call), &call.owners);
    }

    let mut of_type = HashMap::<_, BTreeSet<_>>::new();
    let declared = bodies.values().flatten().map(|it| &it.address);
    for address in declared.chain(before.keys()).chain(after.keys()) {
        of_type.entry(flat::split(address)).or_default().insert(address.clone());
    }
    for call in calls.iter_mut().filter(|call| call.owners.is_empty()) {
        let all = call.kind().and_then(|kind| of_type.get(&(kind, call.subject.as_str())));
        call.owners = Arc::new(all.filter(|all| all.len() == 1).cloned().unwrap_or_default());
    }
}

fn is_body_of(declared: &Declaration<'_>, config: &Value) -> bool {
    if declared.kind == Kind::Action {
        return fits(&declared.body["config"], config);
    }
    let sets = |name: &str| {
        labelled(declared.body).any(|(key, it)| key == name || (key == "dynamic" && it.get(name).is_some()))
    };
    let mut given = labelled(declared.body).filter(|(name, _)| !META.contains(&name.as_str()));
    given.all(|(name, member)| {
        config.get(name).is_unknown() && sets("dynamic") || fits(member, config.get(name))
    }) && config.fields().iter().all(|(name, member)| is_absent(member) || sets(name))
}

/// Whether Terraform could have made this value of that JSON. A reference can give anything.
fn fits(json: &Json, value: &Value) -> bool {
    match (json, value.without_type()) {
        (Json::String(text), _) if text.contains("${") || text.contains("%{") => true,
        (Json::Object(members), _) if members.contains_key("dynamic") => true,
        (Json::Array(items), Value::List(values)) => {
            items.len() == values.len()
                && items.iter().zip(values.iter()).all(|(item, value)| fits(item, value))
        }
        (Json::Array(items), Value::Set(_)) => {
            items.iter().all(|item| value.children().any(|value| fits(item, value)))
                && value.children().all(|value| items.iter().any(|item| fits(item, value)))
        }
        // A block may be written as an object or as a list of them.
        (Json::Array(items), Value::Map(_)) => items.len() == 1 && fits(&items[0], value),
        (Json::Object(_), Value::List(_) | Value::Set(_)) => {
            value.items().len() == 1 && fits(json, &value.items()[0])
        }
        (Json::Object(members), Value::Map(fields)) => {
            labelled(json).all(|(name, member)| fits(member, value.get(name)))
                && fields.iter().all(|(name, member)| is_absent(member) || members.contains_key(&**name))
        }
        (Json::Null | Json::Array(_), _) => each(json).is_empty() && is_absent(value),
        (scalar, value) => {
            let text = scalar.as_str().map_or_else(|| scalar.to_string(), str::to_owned);
            match value {
                Value::Number(number) => text.parse().is_ok_and(|parsed| *number == parsed),
                Value::Bool(flag) => flag.to_string() == text,
                other => *other == text.as_str().into(),
            }
        }
    }
}

fn is_absent(value: &Value) -> bool {
    value.is_known() && outline(value).is_null()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_call_goes_to_its_own_instance() {
        let pen = |id: &str, label: &str| {
            let id = if id.is_empty() { Value::Null } else { id.into() };
            Value::map([
                ("id".into(), id),
                ("label".into(), if label == "?" { Value::Unknown } else { label.into() }),
            ])
        };
        let call = |method: Method, sent: &[(&'static str, Value)], answer: Value| Call {
            name: method.name(),
            subject: "zoo_pen".into(),
            sent: sent.iter().cloned().collect(),
            answer: vec![answer],
            ..Call::default()
        };
        let config = json!({ "resource": { "zoo_pen": { "a": { "label": "owls" }, "b": { "label": "${zoo_pen.a.id}" } } } });
        let before =
            [("zoo_pen.a".into(), pen("1", "bats")), ("zoo_pen.gone".into(), pen("0", "bats"))].into();
        let after = [("zoo_pen.a".into(), pen("1", "owls")), ("zoo_pen.b".into(), pen("2", "1"))].into();
        let (mut calls, expected): (Vec<_>, Vec<_>) = [
            (call(Method::ValidateResource, &[("config", pen("", "owls"))], Value::Null), "zoo_pen.a"),
            (call(Method::Read, &[("state", pen("1", "bats"))], pen("1", "drift")), "zoo_pen.a"),
            (
                call(
                    Method::Apply,
                    &[("config", pen("", "owls")), ("prior", pen("1", "drift"))],
                    pen("1", "owls"),
                ),
                "zoo_pen.a",
            ),
            (
                call(Method::Plan, &[("config", pen("", "?")), ("prior", Value::Null)], pen("", "?")),
                "zoo_pen.b",
            ),
            (
                call(Method::Apply, &[("config", pen("", "1")), ("prior", Value::Null)], pen("2", "1")),
                "zoo_pen.b",
            ),
            (call(Method::Apply, &[("prior", pen("0", "bats"))], Value::Null), "zoo_pen.gone"),
            (call(Method::Read, &[("state", pen("9", "bats"))], Value::Null), ""),
        ]
        .into_iter()
        .unzip();
        attribute(&mut calls, &config, &before, &after);
        assert_eq!(
            calls.iter().map(|it| it.owners.iter().cloned().collect()).collect::<Vec<String>>(),
            expected
        );
    }
}
