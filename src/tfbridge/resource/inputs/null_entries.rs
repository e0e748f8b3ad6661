//! Null map entries. Terraform stores them, and Pulumi's SDKs and engine drop them from a program's inputs.

use crate::shim::value::{Step, Value};
use crate::tfbridge::mapping::Shape;

/// The configuration with each entry that is null in the prior state and that it lacks, so that it is no change.
pub fn keep_null_entries(shape: &Shape, config: &Value, prior: &Value) -> Value {
    if config == prior || prior.children().next().is_none() {
        return config.clone();
    }
    // A set's elements cannot be paired by position, and a dynamic value's type names its keys.
    if matches!(shape, Shape::Set(_) | Shape::Dynamic) {
        return config.clone();
    }
    let kept = config.map_children(|step, child| match &step {
        _ if !matches!(child.without_type(), Value::List(_) | Value::Map(_)) => child.clone(),
        Step::Key(key) => keep_null_entries(shape.child(&step).0, child, prior.get(key)),
        Step::Index(index) => {
            keep_null_entries(shape.item(*index), child, prior.items().get(*index).unwrap_or(&Value::Null))
        }
    });
    let (Shape::Map(_), Value::Map(entries)) = (shape, &kept) else { return kept };
    let dropped = prior.fields().iter().filter(|(key, entry)| entry.is_null() && !entries.contains_key(*key));
    let dropped: Vec<_> = dropped.collect();
    if dropped.is_empty() {
        return kept;
    }
    Value::map(entries.iter().chain(dropped).map(|(key, entry)| (key.clone(), entry.clone())))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::shim::schema::test_schema::object;
    use crate::tfbridge::mapping::tests::resource;

    #[test]
    fn only_a_null_entry_of_a_map_that_is_still_given_comes_back() {
        let pen =
            resource(&json!({"tags": ["map", "string"], "gate list block": {"tags": ["map", "string"]}}));
        let value = |sketch| object(&pen.schema.block, &sketch);
        let prior = value(json!({"tags": {"a": "x", "b": null}, "gate": [{"tags": {"c": null}}]}));
        for (config, want) in [
            (json!({"tags": {"a": "x"}}), json!({"tags": {"a": "x", "b": null}})),
            (json!({"tags": {"b": "y"}}), json!({"tags": {"b": "y"}})),
            (
                json!({"gate": [{"tags": {}}, {"tags": {}}]}),
                json!({"gate": [{"tags": {"c": null}}, {"tags": {}}]}),
            ),
            (json!({"tags": "?"}), json!({"tags": "?"})),
        ] {
            assert_eq!(keep_null_entries(&pen.shape, &value(config), &prior), value(want));
        }
    }
}
