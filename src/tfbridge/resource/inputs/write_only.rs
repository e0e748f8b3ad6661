//! Keeping write-only values out of the inputs that the engine stores.

use crate::tfbridge::mapping::Shape;
use crate::tfbridge::mapping::convert::WITHHELD;
use crate::tfbridge::pulumi::property::Property;

/// Whether the inputs have a write-only value.
pub fn is_given(shape: &Shape, inputs: &mut Property) -> bool {
    let mut found = false;
    shape.each_field(inputs, &mut |field, given| found |= field.write_only && !given.is_null());
    found
}

/// Puts a constant in the place of each write-only value.
pub fn withhold(shape: &Shape, inputs: &mut Property) {
    shape.each_field(inputs, &mut |field, given| {
        if field.write_only && !given.is_null() {
            // Secret, as the SDK marks it, so that an empty preview has nothing to show.
            *given = Property::from(WITHHELD).secret();
        }
    });
}

/// The inputs with each constant replaced by what `original` has in its place.
pub fn restore(inputs: &mut Property, original: &Property) {
    if inputs.as_str() == Some(WITHHELD) && !original.is_null() {
        *inputs = original.clone();
    }
    match inputs.plain_mut() {
        Property::Object(members) => {
            for (key, member) in members {
                restore(member, original.get(key));
            }
        }
        Property::Array(items) => {
            for (item, original) in items.iter_mut().zip(original.items()) {
                restore(item, original);
            }
        }
        _ => {}
    }
}

/// The name of a write-only property whose value is not at hand.
pub fn missing(shape: &Shape, inputs: &mut Property) -> Option<String> {
    let mut name = None;
    shape.each_field(inputs, &mut |field, given| {
        if field.write_only && given.as_str() == Some(WITHHELD) {
            name = Some(field.name.clone());
        }
    });
    name
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::tfbridge::mapping::convert::tests::property;
    use crate::tfbridge::mapping::tests::resource;

    #[test]
    fn values_are_withheld_and_come_back_at_any_depth() {
        let login = resource(
            &json!({"pin write_only": "number", "backup list": {"pin write_only": "string", "user": "string"}}),
        );
        let original = property(&json!({"pin": 1234, "backups": [{"user": "a"}, {"pin": "5678"}]}));
        let mut inputs = original.clone();
        assert!(is_given(&login.shape, &mut inputs));
        withhold(&login.shape, &mut inputs);
        assert_eq!(
            inputs.to_plain_json(),
            json!({"pin": WITHHELD, "backups": [{"user": "a"}, {"pin": WITHHELD}]})
        );
        assert_eq!(missing(&login.shape, &mut inputs).as_deref(), Some("pin"));
        restore(&mut inputs, &original);
        assert_eq!(inputs, original);
    }
}
