//! The Pulumi shape of each Terraform value, with property names in both directions.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use super::inflect::plural;
use super::names::camel_case;
use super::overrides::{ArchiveFormat, AssetForm, AutoName, AutoNameRule, DefaultRule, FieldRules, ShownAs};
use crate::shim::schema::{self, Block, Nesting, Presence};
use crate::shim::value::{Text, Type, Value};

#[derive(Clone, Debug)]
pub enum Shape {
    Bool,
    Number,
    Integer,
    /// A number that programs see as a string.
    NumberText,
    String,
    Dynamic,
    List(Box<Shape>),
    Set(Box<Shape>),
    /// A list of at most one element, which programs see in its place.
    OneOfList(Box<Shape>),
    /// Likewise a set.
    OneOfSet(Box<Shape>),
    Map(Box<Shape>),
    Tuple(Vec<Shape>),
    Object(Object),
}

#[derive(Clone, Debug, Default)]
pub struct Object {
    /// Sorted by Terraform name.
    fields: Vec<Field>,
    /// Positions in `fields`, sorted by Pulumi name.
    by_name: Vec<usize>,
}

#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "independent facts about an attribute")]
pub struct Field {
    pub tf_name: Text,
    /// Unique within its object.
    pub name: String,
    pub shape: Shape,
    pub presence: Presence,
    /// What Terraform sends when the configuration leaves it out.
    pub absent: Value,
    pub is_block: bool,
    pub min_items: usize,
    /// Zero means no limit.
    pub max_items: usize,
    /// Sensitive, write-only or marked by the manifest.
    pub secret: bool,
    pub write_only: bool,
    /// Programs do not see it.
    pub omitted: bool,
    pub default: Option<DefaultRule>,
    pub auto_name: Option<Box<AutoName>>,
    pub asset: Option<AssetForm>,
    pub archive: Option<ArchiveFormat>,
    pub shown_as: Option<ShownAs>,
    /// An object stands for its JSON.
    pub json: bool,
    pub description: String,
    /// The provider's advice, which may be empty.
    pub deprecation: Option<String>,
}

type Rules = BTreeMap<String, FieldRules>;

static NO_RULES: LazyLock<FieldRules> = LazyLock::new(FieldRules::default);

impl Shape {
    pub fn of_type(ty: &Type, rules: &FieldRules) -> Self {
        let of = |element: &Type| Box::new(Self::of_type(element, rules));
        match ty {
            Type::Bool => Self::Bool,
            Type::Number if rules.as_string => Self::NumberText,
            Type::Number if rules.integer => Self::Integer,
            Type::Number => Self::Number,
            Type::String => Self::String,
            Type::Dynamic | Type::Boxed(_) => Self::Dynamic,
            Type::List(element) => Self::List(of(element)),
            Type::Set(element) => Self::Set(of(element)),
            Type::Map(element) => Self::Map(of(element)),
            Type::Tuple(items) => Self::Tuple(items.iter().map(|item| *of(item)).collect()),
            Type::Object(object) => {
                // SDKv2 takes such objects as blocks, whose members may be left out; so all are optional,
                // unless the type says which.
                let member = |(name, ty): (&Text, &Type)| {
                    let optional = object.optional.is_empty() || object.optional.contains(name);
                    let presence = if optional { Presence::Optional } else { Presence::Required };
                    (name.clone(), schema::Field::attribute(ty.clone(), presence))
                };
                Self::Object(Object::new(&object.members.iter().map(member).collect(), &rules.fields, &[]))
            }
        }
    }

    fn of_field(field: &schema::Field, rules: &FieldRules) -> Self {
        let shape = match &field.nested {
            None => Self::of_type(&field.ty, rules),
            Some(nested) => {
                let object = Self::Object(Object::of_block(&nested.block, &rules.fields, &[]));
                match nested.nesting {
                    Nesting::Single | Nesting::Group => object,
                    Nesting::List => Self::List(object.into()),
                    Nesting::Set => Self::Set(object.into()),
                    Nesting::Map => Self::Map(object.into()),
                }
            }
        };
        let at_most_one =
            field.nested.as_ref().is_some_and(|nested| nested.is_block && nested.max_items == 1);
        match (shape, rules.flatten.unwrap_or(at_most_one)) {
            (Self::List(element), true) => Self::OneOfList(element),
            (Self::Set(element), true) => Self::OneOfSet(element),
            (shape, _) => shape,
        }
    }

    /// The shape of each element of a list, set or map.
    pub fn element(&self) -> Option<&Shape> {
        match self {
            Self::List(inner)
            | Self::Set(inner)
            | Self::Map(inner)
            | Self::OneOfList(inner)
            | Self::OneOfSet(inner) => Some(inner),
            _ => None,
        }
    }

    /// The shape of the element at a position. Whatever is inside a dynamic value is dynamic.
    pub fn item(&self, index: usize) -> &Shape {
        let item = if let Self::Tuple(items) = self { items.get(index) } else { self.element() };
        item.unwrap_or(&Self::Dynamic)
    }

    pub fn is_flattened(&self) -> bool {
        matches!(self, Self::OneOfList(_) | Self::OneOfSet(_))
    }

    /// The shape that programs see in place of a flattened one.
    pub fn visible_shape(&self) -> &Shape {
        self.element().filter(|_| self.is_flattened()).unwrap_or(self)
    }

    /// The object that this is, or is a collection of.
    pub fn object(&self) -> Option<&Object> {
        if let Self::Object(object) = self { Some(object) } else { self.element()?.object() }
    }

    /// Gives a description to the field that these Terraform names lead to.
    pub fn describe(&mut self, path: &[Text], text: &str) {
        match (self, path) {
            (Self::Object(object), [name, rest @ ..]) => {
                let Ok(at) = object.fields.binary_search_by_key(&name, |field| &field.tf_name) else {
                    return;
                };
                match rest {
                    [] => text.clone_into(&mut object.fields[at].description),
                    _ => object.fields[at].shape.describe(rest, text),
                }
            }
            (
                Self::List(inner)
                | Self::Set(inner)
                | Self::Map(inner)
                | Self::OneOfList(inner)
                | Self::OneOfSet(inner),
                _,
            ) => {
                inner.describe(path, text);
            }
            _ => {}
        }
    }

    /// Whether `test` holds for a field at any depth.
    pub fn any_field(&self, test: &impl Fn(&Field) -> bool) -> bool {
        match self {
            Self::Object(object) => {
                object.fields.iter().any(|field| test(field) || field.shape.any_field(test))
            }
            Self::Tuple(items) => items.iter().any(|item| item.any_field(test)),
            other => other.element().is_some_and(|element| element.any_field(test)),
        }
    }
}

impl Object {
    /// No field gets one of the `reserved` names, unless a rule gives it.
    pub(super) fn of_block(block: &Block, rules: &Rules, reserved: &[&str]) -> Self {
        Self::new(&block.fields, rules, reserved)
    }

    fn new(schema: &BTreeMap<Text, schema::Field>, rules: &Rules, reserved: &[&str]) -> Self {
        let mut fields: Vec<Field> = schema
            .iter()
            .map(|(tf_name, field)| {
                let rules = rules.get(&**tf_name).unwrap_or(&NO_RULES);
                let shape = Shape::of_field(field, rules);
                let usual = || usual_name(tf_name, &shape, |name| schema.contains_key(name));
                let name = rules.name.clone().unwrap_or_else(usual);
                Field::new(tf_name, name, shape, field, rules)
            })
            .collect();
        settle_clashes(&mut fields, rules, reserved);
        let mut by_name: Vec<usize> = (0..fields.len()).collect();
        by_name.sort_by_key(|&index| &fields[index].name);
        Self { fields, by_name }
    }

    /// Sorted by Terraform name, omitted ones included.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The fields that programs see, sorted by Pulumi name.
    pub fn visible(&self) -> impl Iterator<Item = &Field> {
        self.by_name.iter().map(|&index| &self.fields[index]).filter(|field| !field.omitted)
    }

    pub fn by_pulumi_name(&self, name: &str) -> Option<&Field> {
        let found = self.by_name.binary_search_by_key(&name, |&index| &self.fields[index].name);
        found.ok().map(|position| &self.fields[self.by_name[position]])
    }

    pub fn by_terraform_name(&self, tf_name: &str) -> Option<&Field> {
        self.fields
            .binary_search_by_key(&tf_name, |field| &field.tf_name)
            .ok()
            .map(|index| &self.fields[index])
    }
}

impl Field {
    fn new(tf_name: &Text, name: String, shape: Shape, field: &schema::Field, rules: &FieldRules) -> Self {
        let (min_items, max_items) =
            field.nested.as_ref().map_or((0, 0), |nested| (nested.min_items, nested.max_items));
        let is_nameable = field.presence.is_configurable()
            && !rules.omit
            && rules.default.is_none()
            && matches!(shape, Shape::String);
        Self {
            auto_name: rules
                .auto_name
                .as_ref()
                .filter(|_| is_nameable)
                .and_then(AutoNameRule::rule)
                .map(Box::new),
            tf_name: tf_name.clone(),
            name,
            shape,
            presence: field.presence,
            absent: field.absent(),
            is_block: field.is_block(),
            min_items,
            max_items,
            secret: field.sensitive || field.write_only || rules.secret,
            write_only: field.write_only,
            omitted: rules.omit,
            default: rules.default.clone(),
            asset: rules.asset.or(rules.archive.and(Some(AssetForm::Path))),
            archive: rules.archive,
            shown_as: rules.shown_as,
            json: rules.json,
            description: rules.description.as_ref().unwrap_or(&field.description).clone(),
            deprecation: field.deprecation.clone(),
        }
    }

    /// Whether a program must give it: the provider requires it, and no default or generated name stands in.
    pub fn is_required_input(&self) -> bool {
        self.presence == Presence::Required && self.default.is_none() && self.auto_name.is_none()
    }

    pub fn is_required_output(&self) -> bool {
        self.presence != Presence::Optional
            || self.auto_name.is_some()
            || self.default.as_ref().is_some_and(|rule| rule.value.is_some())
    }
}

/// The property name that an attribute wants where no rule gives it one. `is_sibling` takes Terraform names.
pub fn usual_name(tf_name: &str, shape: &Shape, is_sibling: impl Fn(&str) -> bool) -> String {
    let many = matches!(shape, Shape::List(_) | Shape::Set(_)).then(|| plural(tf_name));
    match many.as_deref().filter(|many| !many.is_empty() && !is_sibling(many)).unwrap_or(tf_name) {
        // Pulumi's schemas refuse this name at any depth.
        "pulumi" => "pulumiInfo".to_owned(),
        name => camel_case(name),
    }
}

/// Gives each field a name of its own. A name that a rule gives comes first, then one that is not a
/// plural. The loser takes its unpluralised name, or that with a number.
fn settle_clashes(fields: &mut [Field], rules: &Rules, reserved: &[&str]) {
    let is_given = |field: &Field| rules.get(&*field.tf_name).is_some_and(|rules| rules.name.is_some());
    let mut taken: HashSet<&str> = HashSet::with_capacity(fields.len());
    if fields
        .iter()
        .all(|field| taken.insert(&field.name) && (is_given(field) || !reserved.contains(&&*field.name)))
    {
        return;
    }
    let mut by_claim: Vec<&mut Field> = fields.iter_mut().collect();
    by_claim.sort_by_key(|field| {
        (!is_given(field), field.name != camel_case(&field.tf_name), field.tf_name.len())
    });
    let mut taken: HashSet<String> = HashSet::new();
    by_claim.retain(|field| {
        (reserved.contains(&&*field.name) && !is_given(field)) || !taken.insert(field.name.clone())
    });
    for loser in by_claim {
        let (plain, mut number) = (camel_case(&loser.tf_name), 1);
        loser.name.clone_from(&plain);
        while loser.name == "pulumi" || reserved.contains(&&*loser.name) || !taken.insert(loser.name.clone())
        {
            number += 1;
            loser.name = format!("{plain}{number}");
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::tfbridge::mapping::tests::resource;

    #[test]
    fn every_attribute_has_a_name_of_its_own() {
        let pen = resource(&json!({
            "a_b": "string", "a__b": "string", "item": ["list", "string"], "items": "string", "tag": ["set", "string"],
            "roof list block max1": {}, "urn": "string", "pulumi": "string", "id optional computed": "string",
        }));
        let names: Vec<_> =
            pen.object().fields().iter().map(|field| format!("{} {}", field.tf_name, field.name)).collect();
        let want = "a__b aB2, a_b aB, id penId, item item, items items, pulumi pulumiInfo, roof roof, tag tags, urn zooUrn";
        assert_eq!(names.join(", "), want);
    }
}
