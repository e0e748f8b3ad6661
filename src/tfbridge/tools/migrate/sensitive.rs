//! Terraform's sensitive paths as Pulumi's secret marks, and back.

use std::collections::BTreeSet;

use crate::shim::schema::{Block, Nesting};
use crate::shim::tfstate::Access;
use crate::shim::value::{Path, Step, Type, Value};
use crate::tfbridge::mapping::convert::secrets::without_sensitive_marks;
use crate::tfbridge::mapping::{Entity, Shape};
use crate::tfbridge::pulumi::property::{Property, Segment};

type Paths = BTreeSet<Vec<Access>>;

/// Marks each path in the inputs or outputs of a resource.
pub(super) fn mark(shape: &Shape, paths: &Paths, resource: &mut Property) {
    for path in paths {
        let steps: Path = path.iter().map(Access::step).collect();
        mark_at(&shape.pulumi_path(&steps).0, resource);
    }
    // The engine wants an object, so a mark on the whole goes on each member.
    if let Property::Secret(whole) = resource {
        let members = whole.members().iter().map(|(key, member)| (key.clone(), member.clone().secret()));
        *resource = Property::Object(members.collect());
    }
}

fn mark_at(path: &[Segment], property: &mut Property) {
    match (path.split_first(), &mut *property) {
        (Some((Segment::Key(key), rest)), Property::Object(members)) => {
            members.get_mut(key).into_iter().for_each(|member| mark_at(rest, member));
        }
        (Some((Segment::Index(index), rest)), Property::Array(items)) => {
            items.get_mut(*index).into_iter().for_each(|item| mark_at(rest, item));
        }
        // The path ends here, or no longer fits what an upgrade has made of the value.
        _ => *property = std::mem::take(property).secret(),
    }
}

/// What Terraform would record: what the schema declares, and what the configuration marks. Any other paths
/// would plan as an update.
pub(super) fn paths(entity: &Entity, state: &Value, inputs: &Property) -> Paths {
    let (block, mut found) = (&entity.schema.block, Paths::new());
    declared(block, state, &[], &mut found);
    let own = without_sensitive_marks(&entity.shape, inputs);
    marked(&entity.shape, block.ty(), state, &own, &[], &mut found);
    found
}

fn below(path: &[Access], access: Access) -> Vec<Access> {
    [path, &[access]].concat()
}

fn declared(block: &Block, object: &Value, path: &[Access], found: &mut Paths) {
    for (name, field) in &block.fields {
        let (path, value) = (below(path, Access::Attribute(name.to_string())), object.get(name));
        match &field.nested {
            _ if field.sensitive => drop(found.insert(path)),
            Some(nested) if nested.is_single() && !value.is_null() => {
                declared(&nested.block, value, &path, found);
            }
            // The elements of a set have no path, so a mark on one covers the set.
            Some(nested) if nested.nesting == Nesting::Set => {
                let mut inside = Paths::new();
                value.children().for_each(|element| declared(&nested.block, element, &[], &mut inside));
                found.extend((!inside.is_empty()).then_some(path));
            }
            Some(nested) => {
                for (step, element) in value.steps() {
                    declared(&nested.block, element, &below(&path, Access::Element(step)), found);
                }
            }
            None => {}
        }
    }
}

fn marked(shape: &Shape, ty: &Type, value: &Value, input: &Property, path: &[Access], found: &mut Paths) {
    if !input.has_secret() {
        return;
    }
    let ty = match (value, ty) {
        (Value::Dynamic(typed), _) => &typed.0,
        (_, Type::Boxed(inner)) => inner,
        _ => ty,
    };
    if input.is_secret() || matches!(value.without_type(), Value::Set(_)) || value.children().next().is_none()
    {
        found.insert(path.to_vec());
        return;
    }
    for (step, child) in value.steps() {
        let (inner, field) = shape.child(&step);
        let input = match &step {
            Step::Key(key) => input.get(field.map_or(&**key, |field| &field.name)),
            Step::Index(_) if shape.is_flattened() => input,
            Step::Index(index) => input.items().get(*index).unwrap_or(&Property::Null),
        };
        let access = match (ty, &step) {
            (Type::Object(_), Step::Key(name)) => Access::Attribute(name.to_string()),
            _ => Access::Element(step.clone()),
        };
        marked(inner, ty.child(&step), child, input, &below(path, access), found);
    }
}
