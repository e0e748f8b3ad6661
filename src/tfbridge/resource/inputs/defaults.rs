//! The defaults that a manifest gives. A provider's own are the provider's business, and appear in its plan.

use crate::tfbridge::mapping::convert::secrets::each_field;
use crate::tfbridge::mapping::hooks::ComputeDefault;
use crate::tfbridge::mapping::{Field, Object, Shape};
use crate::tfbridge::pulumi::property::{Properties, Property};

/// Looks up an environment variable.
pub type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Fills in the unset fields of the inputs, and of each object that they have.
pub fn apply_defaults(shape: &Shape, inputs: &mut Property, environment: Environment<'_>) {
    each_field(shape, inputs, &mut |field, given| fill(&field.shape, given, environment));
    fill(shape, inputs, environment);
}

fn fill(shape: &Shape, given: &mut Property, environment: Environment<'_>) {
    match (shape, given.plain_mut()) {
        (Shape::Object(object), Property::Object(members)) => {
            for field in object.fields() {
                if members.get(&field.name).is_none_or(Property::is_null) {
                    members.extend(default_of(field, environment).map(|value| (field.name.clone(), value)));
                }
            }
            // Last, so that a hook reads the other defaults too.
            for field in object.fields() {
                if let Some(hook) = field.default.as_ref().and_then(|rule| rule.compute.as_ref())
                    && members.get(&field.name).is_none_or(Property::is_null)
                {
                    members.extend(computed(hook, object, members).map(|value| (field.name.clone(), value)));
                }
            }
        }
        (Shape::Map(element), Property::Object(entries)) => {
            for entry in entries.values_mut() {
                fill(element, entry, environment);
            }
        }
        (Shape::List(element) | Shape::Set(element), Property::Array(items)) => {
            for item in items {
                fill(element, item, environment);
            }
        }
        (Shape::OneOfList(element) | Shape::OneOfSet(element), only) => fill(element, only, environment),
        _ => {}
    }
}

fn default_of(field: &Field, environment: Environment<'_>) -> Option<Property> {
    let rule = field.default.as_ref()?;
    let set = rule.env.iter().find_map(|name| environment(name).filter(|text| !text.is_empty()));
    set.map(|text| super::settings::from_text(&field.shape, &text))
        .or_else(|| rule.value.as_ref().map(Property::from_json))
}

/// What is made of an unknown is unknown, and what is made of a secret is secret.
fn computed(hook: &ComputeDefault, object: &Object, given: &Properties) -> Option<Property> {
    let read = |name: &String| object.by_terraform_name(name).and_then(|field| given.get(&field.name));
    let inputs: Vec<&Property> =
        hook.reads.iter().map(|name| read(name).unwrap_or(&Property::Null)).collect();
    if inputs.iter().any(|input| input.has_unknown()) {
        return Some(Property::Unknown);
    }
    let is_sensitive = |name: &String| {
        object
            .by_terraform_name(name)
            .is_some_and(|field| field.secret || field.shape.any_field(&|inner| inner.secret))
    };
    let secret = inputs.iter().any(|input| input.has_secret()) || hook.reads.iter().any(is_sensitive);
    let value = (hook.function)(inputs.into_iter().map(Property::to_plain_json).collect())?;
    Some(Property::from_json(&value).secret_if(secret))
}
