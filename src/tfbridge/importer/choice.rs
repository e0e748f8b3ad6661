//! Which of a state's values a program sets.
//!
//! An optional and computed attribute belongs to the provider until it is set. Once set, it undoes what other
//! resources do to it, as a security group's `ingress` deletes the rules that stand alone.

use crate::shim::schema::Presence;
use crate::shim::tfconfig::{Outline, Setting};
use crate::shim::value::{Step, Value};
use crate::tfbridge::mapping::{Field, Object, Shape};

/// What to do where the configuration does not tell whether it set an optional and computed attribute.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Doubt {
    /// Leave it out: a plan will ask for what it needs.
    Planned,
    /// Keep what could have a default, or decide on a replacement.
    Unplanned,
    KeepAll,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Written {
    Yes,
    No,
    Unknown,
}

#[derive(Clone, Copy)]
pub(super) struct Choice<'a> {
    pub doubt: Doubt,
    /// SDKv2 stores an unset value as an empty one, and gives no computed attribute a default.
    pub is_sdk: bool,
    /// Whether a text names this object, or one that it depends on. Only a configuration puts such a text there.
    pub is_name: &'a dyn Fn(&str) -> bool,
}

/// The blocks that may have made an object. `None` if they are not known.
pub(super) type Blocks<'a> = Option<Vec<&'a Outline>>;

pub(super) fn written(blocks: &Blocks<'_>, name: &str, value: &Value) -> Written {
    let Some(blocks) = blocks else { return Written::Unknown };
    let text = match value {
        Value::Number(number) => Some(number.to_string()),
        other => other.as_str().filter(|text| !text.is_empty()).map(str::to_owned),
    };
    let is_from = |it: &Setting| text.as_ref().is_some_and(|text| it.sources.literals.contains(text));
    let settings: Vec<_> = blocks.iter().filter_map(|block| block.get(name)).collect();
    match () {
        () if settings.is_empty() => Written::No,
        () if settings.len() == blocks.len() && settings.iter().all(|it| it.is_certain) => Written::Yes,
        () if settings.iter().any(|it| is_from(it)) => Written::Yes,
        () => Written::Unknown,
    }
}

/// Whether the provider may fill the attribute in. SDKv2 does so for some blocks too, which no schema can say.
pub(super) fn may_be_shared(field: &Field, is_sdk: bool) -> bool {
    field.presence == Presence::OptionalComputed
        || (is_sdk && field.is_block && field.presence != Presence::Required)
}

impl Choice<'_> {
    /// The top-level blocks that may be the provider's own. Without a plan, only the deprecated ones count: providers
    /// deprecate the inline form of what has become a resource.
    pub(super) fn doubtful_blocks<'f>(
        &self,
        object: &'f Object,
        state: &Value,
        blocks: &Blocks<'_>,
    ) -> Vec<&'f Field> {
        let is_doubtful = |field: &&Field| {
            let value = state.get(&field.tf_name);
            may_be_shared(field, self.is_sdk)
                && field.is_block
                && matches!(value, Value::List(_) | Value::Set(_))
                && !value.is_zero()
                && written(blocks, &field.tf_name, value) == Written::Unknown
                && (self.doubt == Doubt::Planned || field.deprecation.is_some())
        };
        object.visible().filter(is_doubtful).collect()
    }

    pub(super) fn object(&self, shape: &Shape, state: &Value, blocks: &Blocks<'_>, in_set: bool) -> Value {
        shape.map_value(state, |_, field, value| {
            let Some(field) = field else { return value.clone() };
            if field.write_only && field.presence == Presence::Required {
                return Value::Unknown;
            }
            if !self.keeps(field, value, written(blocks, &field.tf_name, value), in_set) {
                return field.absent.clone();
            }
            let settings: Option<Vec<_>> =
                blocks.as_ref().map(|all| all.iter().filter_map(|it| it.get(&*field.tf_name)).collect());
            self.within(&field.shape, value, &settings.unwrap_or_default(), in_set)
        })
    }

    fn within(&self, shape: &Shape, value: &Value, settings: &[&Setting], in_set: bool) -> Value {
        let nested: Option<Vec<_>> = settings.iter().map(|setting| setting.nested.as_ref()).collect();
        let blocks: Blocks<'_> =
            nested.map(|all| all.into_iter().flatten().collect::<Vec<_>>()).filter(|all| !all.is_empty());
        let is_set = matches!(value, Value::Set(_));
        let in_order = !is_set && matches!(settings, [only] if only.is_positional);
        match shape {
            Shape::Object(_) => self.object(shape, value, &blocks, in_set),
            _ if shape.object().is_none() => value.clone(),
            _ => value.map_children(|step, element| match (&step, shape.child(&step).0) {
                (Step::Index(index), inner @ Shape::Object(_)) => {
                    let own = blocks.as_ref().filter(|all| in_order && all.len() == value.items().len());
                    let blocks = own.map(|all| vec![all[*index]]).or_else(|| blocks.clone());
                    self.object(inner, element, &blocks, in_set || is_set)
                }
                (Step::Key(key), inner) => {
                    let entries: Vec<_> =
                        blocks.iter().flatten().filter_map(|entries| entries.get(&**key)).collect();
                    self.within(inner, element, &entries, in_set)
                }
                (Step::Index(_), inner) => self.within(inner, element, &[], in_set || is_set),
            }),
        }
    }

    fn keeps(&self, field: &Field, value: &Value, written: Written, in_set: bool) -> bool {
        if !field.presence.is_configurable() || field.omitted {
            return false;
        }
        // The package's default would take the place of the value that the object has.
        if field.presence == Presence::Required || field.default.is_some() {
            return true;
        }
        if written != Written::Unknown {
            return written == Written::Yes;
        }
        let is_scalar = field.shape.element().is_none() && !matches!(field.shape, Shape::Object(_));
        if self.is_sdk && value.is_zero() {
            // A refusal inside a set does not say where, so the likeliest cause is avoided.
            let may_have_default =
                is_scalar && !field.presence.is_computed() && !(in_set && value.as_str().is_some());
            return may_have_default && self.doubt != Doubt::Planned;
        }
        if !field.presence.is_computed()
            || field.auto_name.is_some()
            || value.as_str().is_some_and(self.is_name)
        {
            return true;
        }
        match self.doubt {
            Doubt::Planned => false,
            Doubt::Unplanned => !self.is_sdk || in_set || (is_scalar && field.deprecation.is_none()),
            Doubt::KeepAll => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::shim::schema::test_schema::object;
    use crate::shim::tfconfig::{Configuration, Dialect};
    use crate::tfbridge::mapping::tests::resource;

    fn outline(body: &str) -> Outline {
        let folder = tempfile::tempdir().unwrap();
        let text = format!("variable \"maybe\" {{ default = null }}\nresource \"t\" \"a\" {{\n{body}\n}}");
        fs_err::write(folder.path().join("main.tf"), text).unwrap();
        Configuration::read(folder.path(), Dialect::Terraform).unwrap().outline("t.a", false).unwrap()
    }

    #[test]
    fn a_computed_attribute_is_set_only_on_evidence() {
        let pen = resource(&json!({
            "name optional computed": "string", "park optional computed": "string", "policy optional computed": "string",
            "rules optional computed": ["set", "string"], "depth": "number", "open": "bool",
            "gate list block": {"side": "string", "hinge optional computed": "string"},
        }));
        let gates = json!([{"side": "n", "hinge": "left"}, {"side": "s", "hinge": "right"}]);
        let state = json!({"name": "a", "park": "park-1", "policy": "p", "rules": ["r"], "depth": 5, "open": false, "gate": gates});
        let bare = json!([{"side": "n"}, {"side": "s"}]);
        for (doubt, body, want) in [
            (Doubt::Planned, None, json!({"name": "a", "park": "park-1", "depth": 5, "gate": bare})),
            (
                Doubt::Unplanned,
                None,
                json!({"name": "a", "park": "park-1", "policy": "p", "depth": 5, "open": false, "gate": gates}),
            ),
            (
                Doubt::Unplanned,
                Some("rules = [upper(\"r\")]\nopen = false"),
                json!({"rules": ["r"], "open": false}),
            ),
            (Doubt::Planned, Some("policy = var.maybe\nrules = try(var.maybe.rules, null)"), json!({})),
            (Doubt::Planned, Some("policy = var.maybe != null ? null : \"p\""), json!({"policy": "p"})),
            (
                Doubt::Planned,
                Some("gate { side = \"n\" }\ngate { hinge = \"right\" }"),
                json!({"gate": [{"side": "n"}, {"hinge": "right"}]}),
            ),
            (
                Doubt::Planned,
                Some("dynamic \"gate\" {\nfor_each = var.maybe\ncontent { side = gate.key }\n}"),
                json!({"gate": bare}),
            ),
        ] {
            let (outline, value) = (body.map(outline), |sketch| object(&pen.schema.block, sketch));
            let choice = Choice { doubt, is_sdk: true, is_name: &|text| text == "park-1" };
            let chosen =
                choice.object(&pen.shape, &value(&state), &outline.as_ref().map(|it| vec![it]), false);
            assert_eq!(chosen, value(&want), "{body:?}");
        }
    }
}
