//! From properties to a configuration, with the checks and conversions that Terraform's core makes.

use super::dynamic::{self, number};
use crate::shim::schema::Presence;
use crate::shim::value::{ErrorKind, MAX_DEPTH, PathError, Step, Value};
use crate::tfbridge::mapping::names::closest;
use crate::tfbridge::mapping::{Field, Object, Shape};
use crate::tfbridge::pulumi::property::{Properties, Property};

/// Stands for a write-only value in the inputs that the engine stores.
pub const WITHHELD: &str = "[write-only]";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strictness {
    /// What a program gives. A misspelt, missing or surplus property is a fault; a withheld value is unknown.
    Strict,
    /// What was checked before, perhaps against another schema. A withheld value is null.
    Lenient,
}

/// Every fault is reported, by its Terraform path. Secret marks are dropped.
pub fn to_value(shape: &Shape, property: &Property, strictness: Strictness) -> Result<Value, Vec<PathError>> {
    let mut converter = Converter { strictness, faults: Vec::new(), depth: 0 };
    let value = converter.value(shape, property);
    if converter.faults.is_empty() { Ok(value) } else { Err(converter.faults) }
}

struct Converter {
    strictness: Strictness,
    faults: Vec<PathError>,
    depth: usize,
}

impl Converter {
    fn fault(&mut self, fault: PathError) -> Value {
        self.faults.push(fault);
        Value::Null
    }

    fn under(&mut self, step: impl Into<Step>, convert: impl FnOnce(&mut Self) -> Value) -> Value {
        let earlier = self.faults.len();
        self.depth += 1;
        let value = convert(self);
        self.depth -= 1;
        if self.faults.len() > earlier {
            let step = step.into();
            for fault in &mut self.faults[earlier..] {
                fault.path.insert(0, step.clone());
            }
        }
        value
    }

    fn value(&mut self, shape: &Shape, property: &Property) -> Value {
        use Shape as S;
        let property = property.plain();
        match (shape, property) {
            (_, Property::Null) => Value::Null,
            (_, Property::Unknown) => Value::Unknown,
            (S::Dynamic, _) => {
                // The wrapper is a level too.
                let typed = dynamic::infer(property, MAX_DEPTH.saturating_sub(self.depth + 1));
                typed.map_or_else(|fault| self.fault(fault), |(ty, value)| Value::dynamic(ty, value))
            }
            (S::Bool | S::String | S::Number | S::Integer | S::NumberText, _) => {
                scalar(shape, property).unwrap_or_else(|fault| self.fault(fault))
            }
            (S::Tuple(shapes), Property::Array(items)) if shapes.len() != items.len() => self
                .fault(PathError::new(format!("expected {} elements, found {}", shapes.len(), items.len()))),
            (S::OneOfList(inner) | S::OneOfSet(inner), Property::Array(_))
                if matches!(**inner, S::List(_) | S::Set(_)) =>
            {
                self.sequence(shape, std::slice::from_ref(property))
            }
            (
                S::List(_) | S::Set(_) | S::Tuple(_) | S::OneOfList(_) | S::OneOfSet(_),
                Property::Array(items),
            ) => self.sequence(shape, items),
            (S::OneOfList(_) | S::OneOfSet(_), _) => self.sequence(shape, std::slice::from_ref(property)),
            // A block that a later release allows many of, or one in Terraform's JSON syntax.
            (S::List(inner) | S::Set(inner), Property::Object(_)) if matches!(**inner, S::Object(_)) => {
                self.sequence(shape, std::slice::from_ref(property))
            }
            (S::Map(element), Property::Object(entries)) => {
                let entries =
                    entries.iter().filter(|(key, entry)| *key != "__defaults" || entry.as_str().is_some());
                let convert = |(key, entry): (&String, _)| {
                    (key.as_str().into(), self.under(key.as_str(), |inner| inner.value(element, entry)))
                };
                let map = Value::map(entries.map(convert));
                self.unified(element, map)
            }
            (S::Object(object), Property::Object(members)) => self.object(object, members),
            (S::Object(_), Property::Array(items))
                if self.strictness == Strictness::Lenient && items.len() <= 1 =>
            {
                self.value(shape, items.first().unwrap_or(&Property::Null))
            }
            (S::Object(_) | S::Map(_), _) => {
                self.fault(PathError::mismatch("an object", property.describe()))
            }
            _ => self.fault(PathError::mismatch("a list", property.describe())),
        }
    }

    fn sequence(&mut self, shape: &Shape, items: &[Property]) -> Value {
        let items = items.iter().enumerate();
        let mut items: Vec<Value> = items
            .map(|(index, item)| self.under(index, |inner| inner.value(shape.item(index), item)))
            .collect();
        if let Some(element @ Shape::Dynamic) = shape.element() {
            items = self.unified(element, Value::list(items)).items().to_vec();
        }
        if let Shape::Set(_) | Shape::OneOfSet(_) = shape { Value::set(items) } else { Value::list(items) }
    }

    fn unified(&mut self, element: &Shape, collection: Value) -> Value {
        match element {
            Shape::Dynamic => dynamic::unify(&collection).unwrap_or_else(|fault| self.fault(fault)),
            _ => collection,
        }
    }

    fn object(&mut self, object: &Object, members: &Properties) -> Value {
        if self.strictness == Strictness::Strict {
            // A default fills in an omitted attribute before the conversion.
            let is_closed = |field: &Field| field.omitted && field.default.is_none();
            let is_stray =
                |name: &str| name != "__defaults" && object.by_pulumi_name(name).is_none_or(is_closed);
            for (name, _) in members.iter().filter(|(name, member)| is_stray(name) && !member.is_null()) {
                self.fault(stray(object, name));
            }
        }
        let member = |field: &Field| {
            let given = members.get(&field.name).unwrap_or(&Property::Null);
            (
                field.tf_name.clone(),
                self.under(&field.tf_name, |inner| inner.field(object, field, given, members)),
            )
        };
        Value::map(object.fields().iter().map(member))
    }

    fn field(&mut self, object: &Object, field: &Field, given: &Property, siblings: &Properties) -> Value {
        let strict = self.strictness == Strictness::Strict;
        if field.write_only && given.as_str() == Some(WITHHELD) {
            return if strict { Value::Unknown } else { Value::Null };
        }
        let is_number = matches!(field.shape, Shape::Number | Shape::Integer | Shape::NumberText);
        if given.is_null() || (is_number && given.as_str() == Some("")) {
            // A slip in the name has its own message, and needs no second one.
            let mut strays = siblings.keys().filter(|name| object.by_pulumi_name(name).is_none());
            if strict
                && field.presence == Presence::Required
                && !strays.any(|name| meant(object, name) == Some(&field.name))
            {
                let missing = PathError::new("is required, but the program does not set it");
                self.fault(PathError { kind: ErrorKind::Missing, ..missing });
            }
            return field.absent.clone();
        }
        if strict && let Property::Array(items) = given.plain() {
            let most = if field.shape.is_flattened() { 1 } else { field.max_items };
            if items.len() < field.min_items {
                let (least, found) = (field.min_items, items.len());
                self.fault(PathError::new(format!("needs at least {least} elements, found {found}")));
            } else if field.is_block && most > 0 && items.len() > most {
                self.fault(PathError::new(format!("takes at most {most} elements, found {}", items.len())));
            }
        }
        let value = self.value(&field.shape, given);
        match field.shape.element() {
            Some(Shape::Object(element)) if field.is_block => self.blocks(element, &value),
            _ => value,
        }
    }

    /// Terraform cannot have a null or an unknown among blocks, so providers do not expect one.
    fn blocks(&mut self, element: &Object, blocks: &Value) -> Value {
        if !blocks.children().any(|block| block.is_null() || block.is_unknown()) {
            return blocks.clone();
        }
        let member = |field: &Field| {
            (
                field.tf_name.clone(),
                if field.presence.is_configurable() { Value::Unknown } else { Value::Null },
            )
        };
        blocks.map_children(|step, block| match block {
            Value::Unknown => Value::map(element.fields().iter().map(member)),
            Value::Null if self.faults.is_empty() => {
                self.under(step, |inner| inner.fault(PathError::mismatch("an object", "null")))
            }
            known => known.clone(),
        })
    }
}

fn scalar(shape: &Shape, property: &Property) -> Result<Value, PathError> {
    match (shape, property) {
        (Shape::Bool, Property::Bool(flag)) => Ok(Value::Bool(*flag)),
        (Shape::Bool, Property::String(text)) if matches!(&**text, "true" | "1") => Ok(Value::Bool(true)),
        (Shape::Bool, Property::String(text)) if matches!(&**text, "false" | "0") => Ok(Value::Bool(false)),
        (Shape::Bool, _) => Err(PathError::mismatch("a boolean", property.describe())),
        (Shape::String, Property::String(text)) => Ok(Value::String(text.clone().into())),
        (Shape::String, Property::Bool(flag)) => Ok(flag.to_string().as_str().into()),
        (Shape::String, Property::Number(double)) => Ok(number(*double)?.to_string().as_str().into()),
        (Shape::String, _) => Err(PathError::mismatch("a string", property.describe())),
        (_, Property::Number(double)) => number(*double).map(Value::Number),
        // Programs written for the peer leave a number unset this way.
        (_, Property::String(text)) if text.is_empty() => Ok(Value::Null),
        (_, Property::String(text)) => {
            text.parse().map(Value::Number).map_err(|error| PathError::new(format!("{error}")))
        }
        _ => Err(PathError::mismatch("a number", property.describe())),
    }
}

/// The property that a name which is none was probably meant to be.
fn meant<'a>(object: &'a Object, name: &str) -> Option<&'a str> {
    let by_terraform_name =
        object.by_terraform_name(name).filter(|field| !field.omitted).map(|field| field.name.as_str());
    by_terraform_name.or_else(|| closest(name, object.visible().map(|field| field.name.as_str())))
}

fn stray(object: &Object, name: &str) -> PathError {
    let advice =
        meant(object, name).map_or_else(|| "remove it".to_owned(), |name| format!("did you mean {name:?}?"));
    PathError::new(format!("there is no property {name:?}; {advice}"))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::shim::schema::test_schema::object;
    use crate::tfbridge::mapping::convert::tests::property;
    use crate::tfbridge::mapping::tests::resource;

    fn convert(inputs: &Json) -> Result<Value, Vec<String>> {
        let pen = resource(&schema());
        let describe =
            |fault: &PathError| format!("{}: {}", pen.shape.pulumi_path(&fault.path), fault.message);
        to_value(&pen.shape, &property(inputs), Strictness::Strict)
            .map_err(|faults| faults.iter().map(describe).collect())
    }

    fn schema() -> Json {
        json!({
            "label": "string", "chip": "number", "open": "bool", "notes": ["map", "string"], "keeper": ["set", "string"],
            "gate list block": {"from_port required": "number", "serial computed": "string"}, "roof list block max1": {"pitch": "number"},
        })
    }

    #[track_caller]
    fn check(inputs: &Json, config: &Json) {
        assert_eq!(convert(inputs).unwrap(), object(&resource(&schema()).schema.block, config));
    }

    #[test]
    fn absent_blocks_are_empty_and_absent_attributes_null() {
        check(&json!({"notes": {}}), &json!({"notes": {}, "gate": [], "roof": [], "keeper": null}));
    }

    #[test]
    fn scalars_convert_as_in_terraform() {
        let inputs = json!({"label": 1.5, "chip": "9007199254740993", "open": "true", "roof": {"pitch": {"secret": 0.1}}});
        check(
            &inputs,
            &json!({"label": "1.5", "chip": 9_007_199_254_740_993_u64, "open": true, "roof": [{"pitch": 0.1}]}),
        );
    }

    #[test]
    fn an_empty_string_is_no_required_number() {
        check(&json!({"chip": ""}), &json!({}));
        let faults = convert(&json!({"gates": [{"fromPort": ""}]})).unwrap_err();
        assert_eq!(faults, ["gates[0].fromPort: is required, but the program does not set it"]);
    }

    #[test]
    fn unknowns_stay_where_they_are() {
        let inputs = json!({"keepers": ["?", "?", "?"], "gates": ["?", {"fromPort": 1}], "roof": "?"});
        check(
            &inputs,
            &json!({"keeper": ["?", "?", "?"], "gate": [{"from_port": "?"}, {"from_port": 1}], "roof": "?"}),
        );
    }

    #[test]
    fn each_fault_has_one_message_in_pulumis_spelling() {
        let inputs = json!({"lable": "x", "open": 1, "gates": [{}, {"from_port": 1}, {"fromPort": ["hunter2"]}], "roof": [{}, {}]});
        let want = [
            r#": there is no property "lable"; did you mean "label"?"#,
            "gates[0].fromPort: is required, but the program does not set it",
            r#"gates[1]: there is no property "from_port"; did you mean "fromPort"?"#,
            "gates[2].fromPort: expected a number, found a list",
            "open: expected a boolean, found a number",
            "roof: takes at most 1 elements, found 2",
        ];
        assert_eq!(convert(&inputs).unwrap_err(), want);
    }
}
