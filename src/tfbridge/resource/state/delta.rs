//! Writing the delta. It holds shapes and names, and a value only where an output cannot give it back:
//! the engine may make an output secret after we answer, and a copy in the clear would give it away.

use serde_json::Value as Json;

use crate::shim::value::{Type, Value, json};
use crate::tfbridge::mapping::names::snake_case;
use crate::tfbridge::mapping::overrides::ArchiveFormat;
use crate::tfbridge::mapping::{Entity, Object, Shape};
use crate::tfbridge::pulumi::property::{Properties, Property};

/// What the fields around a value say about it.
#[derive(Clone, Copy, Default)]
struct Context {
    hidden: bool,
    archive: Option<ArchiveFormat>,
}

pub(super) fn of_resource(entity: &Entity, state: &Value, outputs: &Property) -> Property {
    // As in the peer's state, and to the same effect: a missing attribute is null.
    let is_left_out = |name: &str| name == "timeouts" && state.get(name).is_null();
    of_object(entity.object(), entity.schema.block.ty(), state, outputs, false, is_left_out)
}

/// `None` where the output is the value itself.
fn of(shape: &Shape, ty: &Type, value: &Value, output: &Property, context: Context) -> Option<Property> {
    let hidden = context.hidden || output.is_secret();
    let context = Context { hidden, ..context };
    let child = |index: usize, output| {
        of(shape.item(index), ty.child(&index.into()), &value.items()[index], output, context)
    };
    match (shape, value) {
        _ if matches!(ty, Type::Dynamic | Type::Boxed(_)) => Some(replace(value, ty)),
        (_, Value::Null) => None,
        _ if output.is_null() => Some(replace(value, ty)),
        (_, Value::String(_)) => match output.plain() {
            Property::String(_) => None,
            Property::Asset(_) => Some(asset(None)),
            Property::Archive(_) => Some(asset(context.archive.or(Some(ArchiveFormat::Zip)))),
            _ => Some(replace(value, ty)),
        },
        (Shape::NumberText, Value::Number(_)) if json::encode(value, ty).is_number() => Some(node("num", [])),
        (_, Value::Number(number)) => (!number.survives_f64()).then(|| replace(value, ty)),
        (Shape::OneOfList(_) | Shape::OneOfSet(_), _) if value.items().len() != 1 => Some(replace(value, ty)),
        (Shape::OneOfList(_) | Shape::OneOfSet(_), _) => {
            Some([("plu", [("i", child(0, output).unwrap_or([].into()))].into())].into())
        }
        (_, Value::List(_) | Value::Set(_)) => {
            let items = output.items().iter().enumerate();
            let deltas =
                items.filter_map(|(index, item)| child(index, item).map(|it| (index.to_string(), it)));
            Some(node("arr", [("el", deltas.collect())]))
        }
        (Shape::Object(object), _) => Some(of_object(object, ty, value, output, hidden, |_| false)),
        (_, Value::Map(entries)) => {
            // Both are in order, so the same position is tried before a search.
            let deltas = entries.iter().enumerate().filter_map(|(position, (key, entry))| {
                let beside = output.members().get_indexed(position).filter(|(name, _)| **name == **key);
                let output = beside.map_or_else(|| output.get(key), |(_, output)| output);
                let delta =
                    of(shape.item(0), ty.member(key).unwrap_or(&Type::Dynamic), entry, output, context)?;
                Some((key.to_string(), delta))
            });
            let deltas: Properties = deltas.collect();
            // The keys of a secret map are part of the secret.
            let names_keys = hidden && !deltas.is_empty();
            Some(node("map", [("el", deltas)]).secret_if(names_keys))
        }
        _ => None,
    }
}

fn of_object(
    object: &Object,
    ty: &Type,
    value: &Value,
    output: &Property,
    hidden: bool,
    is_left_out: impl Fn(&str) -> bool,
) -> Property {
    let (mut deltas, mut renamed) = (Properties::new(), Properties::new());
    for field in object.fields().iter().filter(|field| !is_left_out(&field.tf_name)) {
        let (ty, member) = (ty.member(&field.tf_name).unwrap_or(&Type::Dynamic), value.get(&field.tf_name));
        let delta = match output.members().get(&field.name) {
            Some(shown) => of(&field.shape, ty, member, shown, Context { hidden, archive: field.archive }),
            None => Some(replace(member, ty)),
        };
        deltas.extend(delta.map(|delta| (field.name.clone(), delta)));
        if snake_case(&field.name) != *field.tf_name {
            renamed.insert(field.name.clone(), Property::from(&*field.tf_name));
        }
    }
    node("obj", [("ps", deltas), ("renamed", renamed)])
}

/// How a static package makes a file of it, by that bridge's numbers.
fn asset(archive: Option<ArchiveFormat>) -> Property {
    let (kind, format) = match archive {
        None => (0.0, 0.0),
        Some(ArchiveFormat::Tar) => (2.0, 1.0),
        Some(ArchiveFormat::Tgz) => (2.0, 2.0),
        Some(ArchiveFormat::Zip) => (2.0, 3.0),
    };
    [("asset", [("kind", Property::Number(kind)), ("archiveFormat", Property::Number(format))].into())].into()
}

/// Empty parts are left out.
fn node<const N: usize>(kind: &str, parts: [(&str, Properties); N]) -> Property {
    let parts = parts.into_iter().filter(|(_, part)| !part.is_empty());
    [(kind, Property::object(parts.map(|(name, part)| (name.to_owned(), Property::Object(part)))))].into()
}

/// The JSON itself, always as a secret. Where doubles would round it, its text stands beside it.
fn replace(value: &Value, ty: &Type) -> Property {
    if *value == Value::Null {
        return Property::from([("replace", [("raw", Property::Null)].into())]).secret();
    }
    let exact: Json = json::encode(value, ty);
    let raw = Property::from_json(&exact);
    let body = if raw.to_plain_json() == exact {
        [("raw", raw)].into()
    } else {
        [("raw", raw), ("exact", exact.to_string().into())].into()
    };
    Property::from([("replace", body)]).secret()
}
