//! A smaller state that still finds its object, for when the whole cannot be stored.

use crate::shim::value::{Step, Value};

/// The state with its largest attribute emptied; `None` if only the ID is left to empty.
/// An empty value is safer than null, which a provider does not expect in a required attribute.
pub fn without_largest(state: &Value) -> Option<Value> {
    let candidates = state.fields().iter().filter(|(name, value)| &***name != "id" && !value.is_zero());
    let (name, largest) = candidates.max_by_key(|(_, value)| size(value))?;
    let empty = match largest {
        Value::String(_) => "".into(),
        Value::List(_) => Value::list([]),
        Value::Set(_) => Value::set([]),
        _ => Value::Null,
    };
    Some(state.with(&[Step::from(name)], &empty))
}

fn size(value: &Value) -> usize {
    let keys = value.fields().keys().map(|key| key.len());
    1 + value.as_str().map_or(0, str::len) + value.children().map(size).chain(keys).sum::<usize>()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::shim::schema::test_schema::{block, object};

    #[test]
    fn the_largest_attribute_goes_first_and_the_id_never() {
        let pen =
            block(&json!({"id": "string", "name": "string", "body": "string", "rules": ["list", "string"]}));
        let id = "the longest of them all";
        let state = object(&pen, &json!({"id": id, "name": "a", "body": "text", "rules": ["one", "two"]}));
        let reduced: Vec<_> = std::iter::successors(without_largest(&state), without_largest).collect();
        let want = [
            json!({"id": id, "name": "a", "body": "text", "rules": []}),
            json!({"id": id, "name": "a", "body": "", "rules": []}),
            json!({"id": id, "name": "", "body": "", "rules": []}),
        ];
        assert_eq!(reduced, want.map(|sketch| object(&pen, &sketch)));
    }
}
