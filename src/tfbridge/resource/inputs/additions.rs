//! What Check adds to a program's inputs, one value at a time, so that a value which the provider refuses can go.
//!
//! A static package lists its additions under `__defaults` in each object. What is listed there keeps its value for
//! as long as the program leaves it out, which also preserves what the package once computed in Go.

use super::auto_name::{self, NameRequest, Place};
use crate::shim::schema::Presence;
use crate::tfbridge::mapping::{Entity, Field, Shape};
use crate::tfbridge::pulumi::property::{Property, PropertyPath, Segment};

pub const LISTED: &str = "__defaults";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A default, or what was one in the stored inputs.
    Default,
    /// The stored value of a default that nothing here can compute.
    Kept,
    /// `fresh` if a replacement would get another.
    Name { fresh: bool },
}

#[derive(Clone, Debug)]
pub struct Addition {
    /// Of the object that it goes into.
    pub path: PropertyPath,
    pub property: String,
    pub value: Property,
    pub origin: Origin,
    /// Whether it may be left out after all, should the provider refuse it.
    pub dispensable: bool,
}

impl Addition {
    pub fn is_name(&self) -> bool {
        matches!(self.origin, Origin::Name { .. })
    }

    /// Alike for the same field in each element of a list.
    pub fn field(&self) -> Vec<&str> {
        let keys = self
            .path
            .0
            .iter()
            .filter_map(|segment| if let Segment::Key(key) = segment { Some(&**key) } else { None });
        keys.chain([&*self.property]).collect()
    }
}

/// Defaults first, then names. `defaulted` are the `given` inputs with the package's defaults applied.
pub fn additions(
    entity: &Entity,
    given: &Property,
    defaulted: &Property,
    naming: &NameRequest<'_>,
) -> Vec<Addition> {
    let mut found = Vec::new();
    let mut add = |place: Place<'_>, defaulted: &Property| {
        for field in place.object.fields() {
            let name = auto_name::choose(field, place, naming)
                .map(|named| (named.name, Origin::Name { fresh: named.replacement_differs }));
            let default = || {
                default_of(field, place, defaulted, entity.is_static)
                    .map(|value| (value, if is_kept(field) { Origin::Kept } else { Origin::Default }))
            };
            found.extend(name.or_else(default).map(|(value, origin)| Addition {
                path: place.path.clone(),
                property: field.name.clone(),
                value: value.secret_if(field.secret),
                origin,
                dispensable: field.presence != Presence::Required,
            }));
        }
    };
    each_place(&entity.shape, &mut PropertyPath::default(), [given, naming.old_inputs, defaulted], &mut add);
    found.sort_by_key(Addition::is_name);
    found
}

fn default_of(field: &Field, place: Place<'_>, defaulted: &Property, is_static: bool) -> Option<Property> {
    if !place.given.get(&field.name).is_null() || !field.presence.is_configurable() {
        return None;
    }
    // Without a list, as after an import, any old value may have been a default.
    let was_default = if place.old.members().contains_key(LISTED) {
        is_listed(place.old, &field.name)
    } else {
        field.default.is_some()
    };
    let kept = Some(place.old.get(&field.name))
        .filter(|_| (is_kept(field) || (is_static && was_default)) && !field.write_only);
    kept.into_iter().chain([defaulted.get(&field.name)]).find(|value| !value.is_null()).cloned()
}

fn is_kept(field: &Field) -> bool {
    field.default.as_ref().is_some_and(|rule| rule.keep)
}

/// The optional top-level inputs that a new object goes without, since only an existing one has a value for them.
pub fn uncomputed<'a>(entity: &'a Entity, inputs: &'a Property) -> impl Iterator<Item = &'a Field> {
    entity.object().visible().filter(|field| {
        is_kept(field) && field.presence != Presence::Required && inputs.get(&field.name).is_null()
    })
}

fn is_listed(object: &Property, name: &str) -> bool {
    object.get(LISTED).items().iter().any(|listed| listed.as_str() == Some(name))
}

/// Visits each object of the first property, with what the others have in its place.
fn each_place(
    shape: &Shape,
    path: &mut PropertyPath,
    all: [&Property; 3],
    visit: &mut impl FnMut(Place<'_>, &Property),
) {
    let ([given, old, defaulted], shape) = (all, shape.visible_shape());
    if shape.object().is_none() {
        return;
    }
    if let (Shape::Object(object), Property::Object(_)) = (shape, given.plain()) {
        visit(Place { path, object, given, old }, defaulted);
    }
    let mut below = |segment, shape, all| {
        path.0.push(segment);
        each_place(shape, path, all, visit);
        path.0.pop();
    };
    for key in given.members().keys() {
        below(Segment::Key(key.clone()), shape.of_member(key).0, all.map(|it| it.get(key)));
    }
    for index in 0..given.items().len() {
        below(
            Segment::Index(index),
            shape.of_item(index),
            all.map(|it| it.items().get(index).unwrap_or(&Property::Null)),
        );
    }
}

/// The inputs with the additions and, in a static package, with their lists.
pub fn with<'a>(
    entity: &Entity,
    given: &Property,
    additions: impl IntoIterator<Item = &'a Addition>,
) -> Property {
    let mut inputs = given.clone();
    if entity.is_static {
        entity.shape.each_object(&mut inputs, &mut |_, members| {
            members.insert(LISTED.to_owned(), Property::Array(Vec::new()));
        });
    }
    for Addition { path, property, value, .. } in additions {
        let Some(Property::Object(members)) = inputs.at_mut(path).map(Property::plain_mut) else { continue };
        members.insert(property.clone(), value.clone());
        if let Some(Property::Array(listed)) = members.get_mut(LISTED) {
            listed.insert(
                listed.partition_point(|name| name.as_str() < Some(property)),
                property.as_str().into(),
            );
        }
    }
    inputs
}

/// Whether a static package takes the old and the new object for unable to exist at once. It does not look into
/// resources of the plugin framework.
pub fn would_collide(entity: &Entity, old_inputs: &Property, inputs: &Property) -> bool {
    let is_drawn = |field: &Field| field.auto_name.as_ref().is_some_and(|rule| rule.random_length > 0);
    let mut unique = entity.rules.unique_by.iter().filter_map(|name| entity.object().by_terraform_name(name));
    let is_shared = |field: &Field| {
        inputs.get(&field.name).plain() == old_inputs.get(&field.name).plain()
            && !(is_drawn(field) && is_listed(inputs, &field.name))
    };
    let is_given = |field: &Field| !inputs.get(&field.name).is_null() && !is_listed(inputs, &field.name);
    match () {
        () if !entity.has_sdk_id() => false,
        () if entity.rules.unique_by.is_empty() => {
            entity.object().fields().iter().any(|field| is_drawn(field) && is_given(field))
        }
        () => unique.all(is_shared),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::tfbridge::mapping::convert::tests::property;
    use crate::tfbridge::mapping::tests::ruled;
    use crate::tfbridge::resource::inputs::apply_defaults;
    use crate::tfbridge::resource::inputs::auto_name::Policy;

    fn completed(given: &Json, old: &Json) -> Json {
        let block = json!({"name": "string", "note": "string", "size": "number", "site": "string", "gate list block": {"side": "string", "width": "number"}});
        let rules = json!({"auto_name": {"random_length": 2}, "fields": {
            "note": {"default": {"value": "managed"}},
            "site": {"default": {"keep": true}},
            "gate": {"fields": {"side": {"auto_name": {"random_length": 2}}}},
        }});
        let (entity, given, old_inputs) = (ruled(&block, &rules, true), property(given), &property(old));
        let naming = NameRequest {
            resource: "pen",
            seed: b"seed",
            policy: &Policy::Default,
            old_inputs,
            exists: !old.is_null(),
        };
        let mut defaulted = given.clone();
        apply_defaults(&entity.shape, &mut defaulted, |_| None);
        with(&entity, &given, &additions(&entity, &given, &defaulted, &naming)).to_plain_json()
    }

    #[test]
    fn what_was_listed_is_kept_while_the_program_leaves_it_out() {
        let old = json!({LISTED: ["name", "note", "size"], "name": "pen-0", "note": "old", "size": 5});
        let explicit = json!({LISTED: [], "name": "mine", "note": "mine", "size": 5});
        let imported = json!({"note": "found", "size": 5});
        for (given, old, expected) in [
            (json!({}), &json!(null), json!({LISTED: ["name", "note"], "name": "pen-19", "note": "managed"})),
            (json!({}), &old, old.clone()),
            (
                json!({"size": 6}),
                &old,
                json!({LISTED: ["name", "note"], "name": "pen-0", "note": "old", "size": 6}),
            ),
            (json!({}), &explicit, json!({LISTED: ["name", "note"], "name": "mine", "note": "managed"})),
            (json!({}), &imported, json!({LISTED: ["note"], "note": "found"})),
        ] {
            assert_eq!(completed(&given, old), expected, "{given} after {old}");
        }
    }

    #[test]
    fn a_default_that_cannot_be_computed_is_kept_whether_listed_or_not() {
        for old in [json!({"site": "east"}), json!({LISTED: [], "site": "east"})] {
            assert_eq!(
                completed(&json!({"note": "x"}), &old),
                json!({LISTED: ["site"], "note": "x", "site": "east"})
            );
        }
    }

    #[test]
    fn each_element_gets_a_name_of_its_own_and_keeps_it() {
        let given = json!({"gates": [{"width": 1}, {"side": "north"}, {"width": 1}, {}]});
        let first = completed(&given, &json!(null));
        let sides = [0, 1, 2].map(|index| first["gates"][index]["side"].as_str().unwrap());
        assert!(sides[0].starts_with("pen-") && sides[1] == "north" && sides[0] != sides[2], "{sides:?}");
        assert_eq!([0, 1].map(|index| &first["gates"][index][LISTED]), [&json!(["side"]), &json!([])]);
        assert_eq!(first["gates"][3], json!({LISTED: []}));
        assert_eq!(completed(&given, &first), first);
    }

    #[test]
    fn a_given_name_that_could_have_been_drawn_collides() {
        let (sdk, framework) =
            (json!({"id optional computed": "string", "name": "string"}), json!({"name": "string"}));
        let (drawn, unique) = (json!({LISTED: ["name"], "name": "a"}), json!({"unique_by": ["name"]}));
        for (block, rules, inputs, expected) in [
            (&sdk, &json!({}), &json!({"name": "b"}), true),
            (&sdk, &json!({}), &drawn, false),
            (&sdk, &json!({}), &json!({}), false),
            (&sdk, &json!({"auto_name": {"random_length": 0}}), &json!({"name": "a"}), false),
            (&sdk, &unique, &json!({"name": "a"}), true),
            (&sdk, &unique, &json!({"name": "b"}), false),
            (&sdk, &unique, &drawn, false),
            (&framework, &json!({}), &json!({"name": "a"}), false),
        ] {
            let collides = would_collide(
                &ruled(block, rules, true),
                &property(&json!({"name": "a"})),
                &property(inputs),
            );
            assert_eq!(collides, expected, "{block} {rules} {inputs}");
        }
    }
}
