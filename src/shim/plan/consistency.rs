//! Whether what a provider applied is what it planned.

use super::{fault, under};
use crate::shim::value::{Matcher, PathError, Value};

/// Terraform's rule that an apply keeps every value that its plan knew. Assumes that `applied` is wholly known.
pub fn check_applied(planned: &Value, applied: &Value) -> Vec<PathError> {
    let pairwise = || {
        let pairs = planned.steps().zip(applied.children());
        pairs.flat_map(|((step, planned), applied)| under(check_applied(planned, applied), step)).collect()
    };
    match (planned.without_type(), applied.without_type()) {
        (Value::Unknown, _) => Vec::new(),
        (planned, applied) if planned == applied => Vec::new(),
        (Value::Null, _) => fault("was planned as null, but has a value"),
        (_, Value::Null) => fault("was planned with a value, but is null"),
        (Value::List(before), Value::List(after)) if before.len() == after.len() => pairwise(),
        (Value::Map(before), Value::Map(after)) if before.keys().eq(after.keys()) => pairwise(),
        (Value::Set(planned), Value::Set(applied)) if sets_agree(planned.items(), applied.items()) => {
            Vec::new()
        }
        (Value::List(_) | Value::Map(_) | Value::Set(_), _) => fault("has other elements than were planned"),
        _ => fault("has another value than was planned"),
    }
}

/// Each element needs a compatible one on the other side. Unknowns may merge, so a set can shrink but not grow.
fn sets_agree(planned: &[Value], applied: &[Value]) -> bool {
    let fits = |planned: &Value, applied: &Value| check_applied(planned, applied).is_empty();
    let mut partners = Matcher::new(applied);
    // Pairing settles nearly every element at once; only the rest are compared with all.
    applied.len() <= planned.len()
        && planned.iter().all(|element| {
            partners.take(element, |partner| fits(element, partner)).is_some()
                || applied.iter().any(|partner| fits(element, partner))
        })
        && partners.left().all(|index| planned.iter().any(|element| fits(element, &applied[index])))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::shim::schema::test_schema::{block, object};

    fn agree(planned: &Json, applied: &Json) -> bool {
        let schema = block(&json!({"m": ["map", "string"], "s": ["set", "string"]}));
        check_applied(&object(&schema, planned), &object(&schema, applied)).is_empty()
    }

    #[test]
    fn unknowns_may_become_anything_and_known_values_must_stay() {
        assert!(agree(&json!({"m": {"a": "?"}}), &json!({"m": {"a": "1"}})));
        assert!(!agree(&json!({"m": {"a": "0"}}), &json!({"m": {"a": "1"}})));
        assert!(!agree(&json!({"m": {}}), &json!({"m": null})));
    }

    #[test]
    fn a_set_may_shrink_but_not_grow() {
        assert!(agree(&json!({"s": ["a", "?", "?"]}), &json!({"s": ["a", "b"]})));
        assert!(!agree(&json!({"s": ["a", "?"]}), &json!({"s": ["a", "b", "c"]})));
        assert!(!agree(&json!({"s": ["a", "?"]}), &json!({"s": ["b", "c"]})));
    }
}
