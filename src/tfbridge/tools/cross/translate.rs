//! Values between Terraform's JSON syntax and Pulumi's properties, by names and shapes alone.
//!
//! This stands in for the person who rewrites a configuration as a program. It shares only the mapping with
//! the bridge, so that a fault in the bridge's own conversions cannot cancel itself out.

use serde_json::{Map, Value as Json};

use crate::shim::value::{Number, PathError, Under, Value};
use crate::tfbridge::mapping::Shape;

/// Rewrites each string and map key, which in Terraform's JSON are templates.
pub type Templates<'a> = &'a dyn Fn(&str) -> Result<String, String>;

/// The property for an argument or for the body of a block.
pub fn property(shape: &Shape, json: &Json, templates: Templates<'_>) -> Result<Json, PathError> {
    Ok(match (shape, json) {
        // Pulumi YAML does not convert these, as Terraform does.
        (Shape::Number | Shape::Integer | Shape::Bool, Json::String(text))
            if matches!(text.parse(), Ok(Json::Number(_) | Json::Bool(_))) =>
        {
            property(shape, &text.parse().unwrap_or_default(), templates)?
        }
        (_, Json::String(text)) => templates(text).map_err(PathError::new)?.into(),
        // A program gives a number as a string where a double would round it.
        (Shape::Number | Shape::Integer, Json::Number(digits))
            if digits.as_str().parse::<Number>().is_ok_and(|number| !number.survives_f64()) =>
        {
            digits.as_str().into()
        }
        // A block may be written as an object or as a list of them, however many there can be.
        (Shape::OneOfList(_) | Shape::OneOfSet(_) | Shape::Object(_), Json::Array(blocks))
            if blocks.len() < 2 =>
        {
            property(shape, blocks.first().unwrap_or(&Json::Null), templates)?
        }
        (Shape::OneOfList(block) | Shape::OneOfSet(block), _) => property(block, json, templates)?,
        (Shape::List(block) | Shape::Set(block), Json::Object(_)) => {
            vec![property(block, json, templates)?].into()
        }
        (_, Json::Array(items)) => {
            let item = |(index, item)| property(shape.item(index), item, templates).under(index);
            items.iter().enumerate().map(item).collect::<Result<_, _>>()?
        }
        (Shape::Object(object), Json::Object(members)) => {
            let mut properties = Map::new();
            for (name, member) in members.iter().filter(|(name, _)| *name != "//") {
                let field =
                    object.by_terraform_name(name).ok_or_else(|| PathError::new("is not an argument here"));
                let field = field.under(name.as_str())?;
                let member = property(&field.shape, member, templates).under(name.as_str())?;
                properties.extend((!member.is_null()).then(|| (field.name.clone(), member)));
            }
            properties.into()
        }
        (_, Json::Object(entries)) => {
            let entry = |(key, entry): (&String, _)| {
                let entry = property(shape.item(0), entry, templates).under(key.as_str())?;
                Ok((templates(key).map_err(PathError::new)?, entry))
            };
            entries.iter().map(entry).collect::<Result<_, PathError>>()?
        }
        _ => json.clone(),
    })
}

/// What outputs say about Terraform's attributes. An output that the shape lacks stays, to be noticed.
pub fn attributes(shape: &Shape, json: &Json) -> Value {
    match (shape, json) {
        (_, Json::Null) => Value::Null,
        (Shape::OneOfList(block), _) => Value::list([attributes(block, json)]),
        (Shape::OneOfSet(block), _) => Value::set([attributes(block, json)]),
        (_, Json::Bool(flag)) => Value::Bool(*flag),
        (_, Json::Number(digits)) => digits.as_str().parse().map_or(Value::Null, Value::Number),
        (_, Json::String(text)) => text.as_str().into(),
        (_, Json::Array(items)) => {
            let items = items.iter().enumerate().map(|(index, item)| attributes(shape.item(index), item));
            if let Shape::Set(_) = shape { Value::set(items) } else { Value::list(items) }
        }
        (Shape::Object(object), Json::Object(members)) => {
            let absent = object.fields().iter().map(|field| (field.tf_name.clone(), field.absent.clone()));
            let given = members.iter().filter(|(name, _)| !name.starts_with("__"));
            Value::map(absent.chain(given.map(|(name, member)| match object.by_pulumi_name(name) {
                Some(field) => (field.tf_name.clone(), attributes(&field.shape, member)),
                None => (format!("{name} (an output)").as_str().into(), attributes(&Shape::Dynamic, member)),
            })))
        }
        (_, Json::Object(entries)) => Value::map(
            entries.iter().map(|(key, entry)| (key.as_str().into(), attributes(shape.item(0), entry))),
        ),
    }
}
