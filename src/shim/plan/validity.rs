//! Whether a provider's plan honours the configuration.

use super::{fault, under};
use crate::shim::schema::{Block, Field, Nested, Nesting, Presence};
use crate::shim::value::{PathError, Value};

/// Terraform's rule that a plan holds the configured or the prior value wherever the configuration sets one.
/// Assumes that the values fit the block, and that the provider is not SDKv2, which Terraform lets off.
pub fn check_planned(block: &Block, prior: &Value, config: &Value, planned: &Value) -> Vec<PathError> {
    match (config.is_null(), planned.is_null()) {
        (true, true) => Vec::new(),
        (true, false) => fault("planned, although the configuration has none"),
        (false, true) => fault("planned as absent, although the configuration has it"),
        (false, false) => {
            let fields = block.fields.iter();
            fields
                .flat_map(|(name, field)| {
                    under(check_field(field, prior.get(name), config.get(name), planned.get(name)), name)
                })
                .collect()
        }
    }
}

fn check_field(field: &Field, prior: &Value, config: &Value, planned: &Value) -> Vec<PathError> {
    if planned == config
        || (planned.is_null() && config.is_null())
        || (planned.is_unknown() && config.is_unknown())
    {
        return Vec::new();
    }
    if let Some(nested) = field.nested.as_ref().filter(|nested| nested.is_block) {
        return check_nested(nested, prior, config, planned);
    }
    // Keeping the prior value is how a provider says that the configured one means the same.
    let suppressed = planned == prior && !prior.is_null() && !config.is_null();
    let providers_choice =
        field.presence == Presence::Computed || (field.presence.is_computed() && config.is_null());
    if suppressed || providers_choice || (field.write_only && planned.is_null()) {
        return Vec::new();
    }
    match &field.nested {
        _ if config.is_null() => fault("planned a value for an attribute that is not computed"),
        Some(nested) => check_nested(nested, prior, config, planned),
        None => fault("planned a value that is neither the configured nor the prior one"),
    }
}

fn check_nested(nested: &Nested, prior: &Value, config: &Value, planned: &Value) -> Vec<PathError> {
    if config.is_unknown() {
        return fault("planned as known, although the configuration is not");
    }
    if planned.is_unknown()
        || (nested.is_block && nested.objects(planned).iter().any(|object| object.is_unknown()))
    {
        return fault("planned as unknown as a whole; only the attributes inside may be");
    }
    if nested.is_single() {
        return check_planned(&nested.block, prior, config, planned);
    }
    if planned.is_null() {
        return fault("planned as null, although the configuration has a collection");
    }
    let (wanted, found) = (config.children().count(), planned.children().count());
    if nested.nesting == Nesting::Set {
        // Elements with unknowns may still merge, so then any count is possible from one up to theirs.
        let least = |set: &Value, count: usize| if set.is_known() { count } else { count.min(1) };
        let possible = nested.is_block || (least(config, wanted) <= found && least(planned, found) <= wanted);
        return if possible { Vec::new() } else { fault(format!("planned {found} elements for {wanted}")) };
    }
    if wanted != found || !config.fields().keys().eq(planned.fields().keys()) {
        return fault(format!("planned {found} elements for {wanted}, or other keys"));
    }
    let faults = config.steps().zip(planned.children()).flat_map(|((step, config), planned)| {
        let prior = prior.at(std::slice::from_ref(&step)).unwrap_or(&Value::Null);
        under(check_planned(&nested.block, prior, config, planned), step)
    });
    faults.collect()
}

/// A write-only attribute must be null in every state that a provider returns.
pub fn check_write_only(block: &Block, state: &Value) -> Vec<PathError> {
    let mut faults = Vec::new();
    for (name, field) in block.fields.iter().filter(|_| block.has_secrets) {
        let value = state.fields().get(name).unwrap_or(&Value::Null);
        if field.write_only && !value.is_null() {
            faults.extend(under(fault("returned a value for a write-only attribute"), name));
        } else if let Some(nested) = &field.nested {
            let inside =
                nested.objects(value).into_iter().flat_map(|object| check_write_only(&nested.block, object));
            faults.extend(under(inside.collect(), name));
        }
    }
    faults
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::shim::schema::test_schema::{block, object};

    fn faults(values: &[Json; 3]) -> Vec<String> {
        let schema = block(&json!({
            "a": "string", "c optional computed": "string", "w write_only": "string",
            "b list block": {"x": "string"}, "s set": {"x": "string", "y computed": "string"},
        }));
        let [prior, config, planned] = values.each_ref().map(|value| object(&schema, value));
        let faults = check_planned(&schema, &prior, &config, &planned);
        faults.iter().map(|fault| fault.to_string().split(':').next().unwrap().to_owned()).collect()
    }

    #[test]
    fn a_provider_may_compute_suppress_and_drop_write_only_values() {
        for allowed in [
            [json!(null), json!({}), json!({"c": "?"})],
            [json!({"a": "red"}), json!({"a": "RED"}), json!({"a": "red"})],
            [json!(null), json!({"w": "pin"}), json!({})],
            [json!(null), json!({"s": [{"x": "1"}]}), json!({"s": [{"x": "1", "y": "?"}]})],
        ] {
            assert_eq!(faults(&allowed), [""; 0], "{allowed:?}");
        }
    }

    #[test]
    fn every_departure_is_named() {
        assert_eq!(faults(&[json!(null), json!({"c": "1"}), json!({"a": "1", "c": "2"})]), ["a", "c"]);
        assert_eq!(
            faults(&[json!(null), json!({"b": [{"x": "1"}]}), json!({"b": [{"x": "2"}]})]),
            ["b[0].x"]
        );
        assert_eq!(faults(&[json!(null), json!({"b": [{}]}), json!({"b": "?"})]), ["b"]);
        assert_eq!(faults(&[json!(null), json!({"s": [{"x": "1"}]}), json!({"s": []})]), ["s"]);
    }
}
