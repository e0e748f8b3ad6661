//! Types for dynamic values, which Pulumi's values do not carry.

use crate::shim::value::{ErrorKind, Number, PathError, Step, Type, Under, Value};
use crate::tfbridge::pulumi::property::Property;

/// The type that the same literal has in Terraform: an array is a tuple, and an object an object.
pub(super) fn infer(property: &Property, depth_left: usize) -> Result<(Type, Value), PathError> {
    let below = depth_left.checked_sub(1).ok_or_else(PathError::too_deep)?;
    // The path of a value that is too deep would bury the message.
    let place = |fault: PathError, step| {
        if fault.kind == ErrorKind::TooDeep { fault } else { fault.under(step) }
    };
    Ok(match property.plain() {
        Property::Null => (Type::Dynamic, Value::Null),
        Property::Unknown => (Type::Dynamic, Value::Unknown),
        Property::Bool(flag) => (Type::Bool, Value::Bool(*flag)),
        Property::Number(double) => (Type::Number, Value::Number(number(*double)?)),
        Property::String(text) => (Type::String, text.as_str().into()),
        Property::Array(items) => {
            let inferred = items
                .iter()
                .enumerate()
                .map(|(index, item)| infer(item, below).map_err(|fault| place(fault, Step::Index(index))));
            let (types, values): (Vec<_>, Vec<_>) = inferred.collect::<Result<_, _>>()?;
            (Type::Tuple(types.into()), Value::list(values))
        }
        Property::Object(members) => {
            let inferred = members
                .iter()
                .map(|(key, member)| infer(member, below).map_err(|fault| place(fault, key.as_str().into())));
            let (types, values): (Vec<_>, Vec<_>) = inferred.collect::<Result<_, _>>()?;
            let keys = || members.keys().map(|key| key.as_str().into());
            (Type::object(keys().zip(types)), Value::map(keys().zip(values)))
        }
        other => return Err(PathError::mismatch("plain data", other.describe())),
    })
}

/// The elements of one collection must share a type. Mixed scalars become strings, as in Terraform.
pub(super) fn unify(collection: &Value) -> Result<Value, PathError> {
    let types: Vec<&Type> = collection
        .children()
        .filter_map(|child| if let Value::Dynamic(typed) = child { Some(&typed.0) } else { None })
        .collect();
    let Some(&first) = types.first() else { return Ok(collection.clone()) };
    let scalars = types.iter().all(|ty| matches!(ty, Type::Bool | Type::Number | Type::String));
    let common = match () {
        () if types.iter().all(|ty| *ty == first) => first,
        () if scalars && types.contains(&&Type::String) => &Type::String,
        () => return Err(PathError::new("all elements must have the same type")),
    };
    Ok(collection.map_children(|_, child| {
        let value = match (common, child.without_type()) {
            (Type::String, Value::Bool(flag)) => flag.to_string().as_str().into(),
            (Type::String, Value::Number(number)) => number.to_string().as_str().into(),
            (_, value) => value.clone(),
        };
        Value::dynamic(common.clone(), value)
    }))
}

/// The configuration, with the prior state's type for each dynamic value that has the same content.
///
/// A program cannot tell a list from a tuple. State that came from the peer, from an import or from
/// Terraform can hold either, and the difference must not read as a change.
pub fn adopt_prior_types(config: &Value, prior: &Value) -> Value {
    match config {
        Value::Dynamic(_) if same_content(config, prior) => prior.clone(),
        Value::List(_) | Value::Map(_) => config.map_children(|step, child| {
            prior.at(&[step]).map_or_else(|| child.clone(), |prior| adopt_prior_types(child, prior))
        }),
        _ => config.clone(),
    }
}

fn same_content(config: &Value, prior: &Value) -> bool {
    let pairwise = |config: &Value| {
        config.children().count() == prior.children().count()
            && config.children().zip(prior.children()).all(|(config, prior)| same_content(config, prior))
    };
    match (config.without_type(), prior.without_type()) {
        (Value::List(items), Value::Set(_)) => pairwise(&Value::set(items.iter().cloned())),
        (Value::List(_), Value::List(_)) => pairwise(config),
        (Value::Map(a), Value::Map(b)) => a.keys().eq(b.keys()) && pairwise(config),
        (config, prior) => config == prior,
    }
}

pub(super) fn number(double: f64) -> Result<Number, PathError> {
    Number::from_f64(double).ok_or_else(|| PathError::mismatch("a number", "NaN"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::tfbridge::mapping::convert::tests::property;

    fn dynamic(sketch: &serde_json::Value) -> Value {
        let (ty, value) = infer(&property(sketch), 10).unwrap();
        Value::dynamic(ty, value)
    }

    #[test]
    fn keys_and_mixed_types_stay_as_they_are() {
        let (ty, _) = infer(&property(&json!({"snake_key": [1, "two", {"camelKey": true}]})), 10).unwrap();
        let tuple = json!(["tuple", ["number", "string", ["object", {"camelKey": "bool"}]]]);
        assert_eq!(ty.to_json(), json!(["object", {"snake_key": tuple}]));
    }

    #[test]
    fn a_stored_list_is_not_changed_into_a_tuple() {
        let stored = Value::dynamic(Type::List(Type::Number.into()), Value::list([1.into(), 2.into()]));
        assert_eq!(adopt_prior_types(&dynamic(&json!([1, 2])), &stored), stored);
        assert_eq!(adopt_prior_types(&dynamic(&json!([1, 3])), &stored), dynamic(&json!([1, 3])));
    }

    #[test]
    fn mixed_scalars_in_a_list_become_strings() {
        let list = |items: [serde_json::Value; 2]| Value::list(items.iter().map(dynamic));
        assert_eq!(unify(&list([json!(1), json!("a")])), Ok(list([json!("1"), json!("a")])));
        assert!(unify(&list([json!(1), json!([])])).is_err());
    }
}
