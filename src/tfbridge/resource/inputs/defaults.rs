//! The defaults that a manifest gives. A provider's own are the provider's business, and appear in its plan.

use crate::tfbridge::mapping::hooks::ComputeDefault;
use crate::tfbridge::mapping::{Field, Object, Shape};
use crate::tfbridge::pulumi::property::{Properties, Property};

/// Looks up an environment variable.
type Lookup = fn(&str) -> Option<&'static str>;

/// Fills in the unset fields of the inputs, and of each object that they have.
pub fn apply_defaults(shape: &Shape, inputs: &mut Property, variable: Lookup) {
    shape.each_object(inputs, &mut |object, members| {
        let is_unset =
            |members: &Properties, field: &Field| members.get(&field.name).is_none_or(Property::is_null);
        for field in object.fields() {
            if is_unset(members, field) {
                members.extend(default_of(field, variable).map(|value| (field.name.clone(), value)));
            }
        }
        // Last, so that a hook reads the other defaults too.
        for field in object.fields() {
            let hook = field.default.as_ref().and_then(|rule| rule.compute.as_ref());
            if let Some(hook) = hook.filter(|_| is_unset(members, field)) {
                members.extend(computed(hook, object, members).map(|value| (field.name.clone(), value)));
            }
        }
    });
}

fn default_of(field: &Field, variable: Lookup) -> Option<Property> {
    let rule = field.default.as_ref()?;
    let set = rule.env.iter().find_map(|name| variable(name));
    set.map(|text| super::settings::from_text(&field.shape, text))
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
