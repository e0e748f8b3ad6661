//! Objects that a program gives where the provider wants a string of JSON, as for a policy.

use crate::tfbridge::mapping::Shape;
use crate::tfbridge::pulumi::property::Property;

/// The text is unknown or secret if any part of the object is.
pub fn write_json_objects(shape: &Shape, inputs: &mut Property) {
    shape.each_field(inputs, &mut |field, given| {
        if field.json {
            write(field.shape.visible_shape(), given);
        }
    });
}

fn write(shape: &Shape, given: &mut Property) {
    match (shape, given.plain()) {
        (Shape::String, Property::Object(_) | Property::Array(_)) => {
            let text = if given.has_unknown() { Property::Unknown } else { given.to_go_json().into() };
            *given = text.secret_if(given.has_secret());
        }
        (Shape::String, _) => {}
        _ => shape.each_child(given, |shape, _, child| write(shape, child)),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::tfbridge::mapping::convert::tests::property;
    use crate::tfbridge::mapping::tests::ruled;

    #[test]
    fn an_object_becomes_the_text_that_go_writes() {
        let entity =
            ruled(&json!({"policy": "string"}), &json!({"fields": {"policy": {"json": true}}}), false);
        for (given, expected) in [
            (json!({"b": [1, true], "a": "<&>"}), json!(r#"{"a":"\u003c\u0026\u003e","b":[1,true]}"#)),
            (json!({"a": {"secret": "x"}}), json!({"secret": r#"{"a":"x"}"#})),
            (json!([1e21, -1.5e-7, 1e20, 0]), json!("[1e+21,-1.5e-7,100000000000000000000,0]")),
            (json!({"a": ["?"]}), json!("?")),
            (json!("{ }"), json!("{ }")),
        ] {
            let mut inputs = property(&json!({"policy": given}));
            write_json_objects(&entity.shape, &mut inputs);
            assert!(*inputs.get("policy") == property(&expected), "{given}");
        }
    }
}
