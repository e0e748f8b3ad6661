//! The manifest that `tfbridge init` writes.

use toml::{Table, Value};

use super::LoadedPackage;
use super::manifest::section;
use super::source::Source;
use super::unresolved::provider_keys;
use crate::shim::schema::SchemaError;
use crate::tfbridge::mapping::names::camel_case;
use crate::tfbridge::mapping::{Object, Package, Shape};

const EXAMPLES: &str = r#"
# Overrides go by Terraform name; `tfbridge explain` lists the names. For example:
#
# [resource.NAME]
# token = "PACKAGE:index/thing:Thing"
# fields.ATTRIBUTE = { name = "other", secret = true, default = { env = ["VARIABLE"] } }
"#;

/// A manifest for the same package. With `pin`, it also states every name and shape that another release
/// of the provider could change.
pub fn starter(loaded: &LoadedPackage, source: &Source, pin: bool) -> Result<String, SchemaError> {
    let (package, parameter) = (&loaded.package, &loaded.parameter);
    let mut provider = provider_keys(source);
    // Hashes would have to be edited with the version; the lock file and the package hold them.
    provider.remove("hashes");
    let list = |names: &Vec<String>| (!names.is_empty()).then(|| Value::from(names.clone()));
    let mut manifest = table([
        ("name", Some(package.name.as_str().into())),
        ("version", Some(package.version.as_str().into())),
        ("include", list(&parameter.includes)),
        ("exclude", list(&parameter.excludes)),
        ("docs", parameter.docs.folder.as_ref().map(|folder| folder.to_string_lossy().as_ref().into())),
        ("examples", parameter.docs.languages.as_ref().and_then(|languages| Value::try_from(languages).ok())),
        ("share_types", parameter.share_types.then_some(true.into())),
        ("modules", parameter.modules.then_some(true.into())),
        ("refresh_before_plan", parameter.refresh_before_plan.then_some(true.into())),
        ("provider", Some(vec![provider].into())),
    ]);
    if !pin {
        return Ok(manifest.to_string() + EXAMPLES);
    }
    manifest.extend(pins(package)?);
    Ok(manifest.to_string())
}

fn pins(package: &Package) -> Result<Table, SchemaError> {
    let mut pins = table([("settings", field_pins(package.settings.object()))]);
    for entry in package.entries() {
        let fields = field_pins(package.entity_once(entry)?.object());
        let rules = table([("token", Some(entry.token.as_str().into())), ("fields", fields)]);
        if let Value::Table(section) = pins.entry(section(entry.kind)).or_insert_with(|| Table::new().into())
        {
            section.insert(entry.tf_name.clone(), rules.into());
        }
    }
    Ok(pins)
}

/// A limit on a block's count decides its shape and its plural, and a new sibling can take a plural away.
fn field_pins(object: &Object) -> Option<Value> {
    let pins = object.fields().iter().filter_map(|field| {
        let flatten = match &field.shape {
            Shape::List(_) | Shape::Set(_) => Some(false),
            Shape::OneOfList(_) | Shape::OneOfSet(_) | Shape::Object(_) => Some(true),
            _ => None,
        };
        let is_plain = flatten != Some(false) && field.name == camel_case(&field.tf_name);
        let rules = table([
            ("name", (!is_plain).then(|| field.name.as_str().into())),
            ("flatten", flatten.map(Value::from)),
            ("fields", field.shape.object().and_then(field_pins)),
        ]);
        (!rules.is_empty()).then(|| (field.tf_name.to_string(), Value::Table(rules)))
    });
    Some(pins.collect::<Table>()).filter(|pins| !pins.is_empty()).map(Value::Table)
}

fn table<const N: usize>(keys: [(&str, Option<Value>); N]) -> Table {
    keys.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
}
