//! The tests and the rewritings of single calls and values that the known differences are made of.

use std::collections::HashSet;

use super::pair::{Side, StepPair};
use super::{ACTION, Observation, STATE};
use crate::shim::plugin::protocol::Method;
use crate::shim::record::Call;
use crate::shim::schema::Kind;
use crate::shim::value::{Number, Type, Value};

/// Whether the call sets up a process that no resource needs, on a side that has more settings than the other.
pub(super) fn is_idle(pair: &StepPair<'_>, side: Side, call: &Call) -> bool {
    let settings = |seen: &Observation| {
        let configures = seen.calls.iter().filter(|it| it.is(Method::Configure));
        configures.map(|it| it.part("config")).collect::<HashSet<_>>().len()
    };
    let other = if side == Side::Terraform { Side::Pulumi } else { Side::Terraform };
    let is_work =
        |it: &Call| it.process == call.process && it.kind() == Some(Kind::Resource) && !is_validation(it);
    (call.is(Method::Configure) || call.is(Method::ValidateProvider))
        && settings(pair.of(side)) > settings(pair.of(other))
        && !pair.of(side).calls.iter().any(is_work)
}

pub(super) fn is_of_the_program(call: &Call) -> bool {
    is_validation(call)
        || [Method::ReadData, Method::Open, Method::Close, Method::CallFunction].iter().any(|it| call.is(*it))
}

pub(super) fn write_only(call: &Call) -> Vec<Value> {
    let mut values = Vec::new();
    call.schema
        .block
        .visit(call.part("config"), &mut |field, it| values.extend(field.write_only.then(|| it.clone())));
    values
}

/// Whether a dynamic value in it has a type that its content does not tell.
pub(super) fn is_declared(value: &Value) -> bool {
    fn is_collection(ty: &Type) -> bool {
        match ty {
            Type::Tuple(items) => items.iter().any(is_collection),
            Type::Object(object) => object.members.values().any(is_collection),
            other => matches!(other, Type::List(_) | Type::Set(_) | Type::Map(_)),
        }
    }
    matches!(value, Value::Dynamic(typed) if is_collection(&typed.0)) || value.children().any(is_declared)
}

pub(super) fn undeclared(value: &Value) -> Value {
    fn listed(value: &Value) -> Value {
        match value.without_type() {
            Value::Set(set) => Value::list(set.items().iter().map(listed)),
            other => other.map_children(|_, child| listed(child)),
        }
    }
    if let Value::Dynamic(_) = value {
        listed(value)
    } else {
        value.map_children(|_, child| undeclared(child))
    }
}

pub(super) fn asked_before_failing(pair: &StepPair<'_>, call: &Call) -> bool {
    let changes =
        call.is(Method::Apply) || call.is(Method::InvokeAction) || [ACTION, STATE].contains(&call.name);
    pair.terraform.error.is_some() && pair.pulumi.error.is_some() && !changes
}

/// Whether the call is a renewal with private bytes from one of the tool's own answers.
pub(super) fn continues_a_lease(seen: &Observation, call: &Call) -> bool {
    let mut grants = seen.calls.iter().filter(|it| it.is(Method::Open) || it.is(Method::Renew));
    call.is(Method::Renew)
        && grants.any(|it| it.subject == call.subject && it.answer[1] == *call.part("private"))
}

/// Whether both are upgrades, and the second starts from what the first gave.
pub(super) fn upgrades_to(first: &Call, second: &Call) -> bool {
    first.is(Method::Upgrade)
        && second.is(Method::Upgrade)
        && first.subject == second.subject
        && first.schema.block.with_empty_blocks(&first.answer[0]) == *second.part("state")
}

pub(super) fn is_from_older_schema(call: &Call) -> bool {
    call.is(Method::Upgrade) && *call.part("version") != call.schema.version.into()
}

pub(super) fn is_validation(call: &Call) -> bool {
    call.name.starts_with("Validate")
}

pub(super) fn forget_private(call: &mut Call) {
    call.sent.extend([("private", Value::Null), ("identity", Value::Null)]);
}

/// The value without the types of the dynamic values that `chosen` accepts.
pub(super) fn untyped(value: &Value, chosen: &dyn Fn(&Value) -> bool) -> Value {
    let bare = if chosen(value) { value.without_type() } else { value };
    bare.map_children(|_, child| untyped(child, chosen))
}

/// A walk along the schema drops an output that the schema lacks, which must stay to be noticed.
pub(super) fn with_strays(state: &Value, walked: &Value) -> Value {
    Value::map(state.fields().clone().into_iter().chain(walked.fields().clone()))
}

pub(super) fn rounded(value: &Value) -> Value {
    match value {
        Value::Number(number) => Number::from_f64(number.to_f64()).map_or(Value::Null, Value::Number),
        other => other.map_children(|_, child| rounded(child)),
    }
}
