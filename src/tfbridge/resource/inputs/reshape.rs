//! Stored properties in today's shape. A release that changes how many of a block it allows turns `roof`
//! into `roofs`, and an object into a list, or the reverse.

use crate::tfbridge::mapping::Shape;
use crate::tfbridge::mapping::inflect::plural;
use crate::tfbridge::mapping::names::camel_case;
use crate::tfbridge::pulumi::property::Property;

/// What fits already, or fits neither shape, stays as it is.
pub fn reshape(shape: &Shape, property: &mut Property) {
    let (shape, property) = (shape.visible_shape(), property.plain_mut());
    match (shape, &*property) {
        (Shape::Object(_), Property::Array(items)) if items.len() <= 1 => {
            *property = items.first().cloned().unwrap_or_default();
        }
        (Shape::List(element) | Shape::Set(element), Property::Object(_)) if element.object().is_some() => {
            *property = Property::Array(vec![std::mem::take(property)]);
        }
        _ => {}
    }
    if let (Shape::Object(object), Property::Object(members)) = (shape, property.plain_mut()) {
        let is_stray = |key: &String| object.by_pulumi_name(key).is_none() && !key.starts_with("__");
        let has_strays = members.keys().any(is_stray);
        for field in object.fields().iter().filter(|field| has_strays && field.shape.object().is_some()) {
            let mut earlier = [camel_case(&field.tf_name), camel_case(&plural(&field.tf_name))].into_iter();
            if let Some(member) = earlier.find_map(|key| is_stray(&key).then(|| members.remove(&key))?) {
                members.entry(field.name.clone()).or_insert(member);
            }
        }
    }
    shape.each_child(property, |shape, _, child| {
        if shape.has_fields() {
            reshape(shape, child);
        }
    });
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::tfbridge::mapping::convert::tests::property;
    use crate::tfbridge::mapping::tests::resource;

    #[test]
    fn blocks_take_their_new_names_and_keep_their_secrets() {
        let pen = resource(&json!({"roof list block": {"door list block max1": {"code": "string"}}}));
        let mut stored = property(&json!({"roof": {"doors": [{"code": {"secret": "1"}}]}, "stray": 1}));
        reshape(&pen.shape, &mut stored);
        assert_eq!(stored, property(&json!({"roofs": [{"door": {"code": {"secret": "1"}}}], "stray": 1})));
    }
}
