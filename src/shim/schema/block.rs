//! The layout of an object. Attributes, nested attributes and blocks are all fields, and share one walk.

use std::collections::BTreeMap;

use crate::shim::value::{Step, Text, Type, Value, by_name};

#[derive(Clone, Debug)]
pub struct Block {
    pub fields: BTreeMap<Text, Field>,
    pub description: String,
    /// The provider's advice, which may be empty.
    pub deprecation: Option<String>,
    ty: Type,
    /// Whether a field at any depth is sensitive or write-only. Most blocks have none, and need no walk for them.
    pub has_secrets: bool,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub ty: Type,
    pub presence: Presence,
    pub sensitive: bool,
    pub write_only: bool,
    pub description: String,
    /// The provider's advice, which may be empty.
    pub deprecation: Option<String>,
    /// The schema of what is inside a block or a nested attribute.
    pub nested: Option<Nested>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Presence {
    Required,
    Optional,
    OptionalComputed,
    Computed,
}

#[derive(Clone, Debug)]
pub struct Nested {
    pub block: Block,
    pub nesting: Nesting,
    /// Blocks differ from nested attributes in their empty value and in the rules for plans.
    pub is_block: bool,
    pub min_items: usize,
    /// Zero means no limit.
    pub max_items: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nesting {
    Single,
    /// A single block that is never null.
    Group,
    List,
    Set,
    Map,
}

impl Presence {
    pub fn is_computed(self) -> bool {
        matches!(self, Self::Computed | Self::OptionalComputed)
    }

    pub fn is_configurable(self) -> bool {
        self != Self::Computed
    }
}

impl Default for Block {
    fn default() -> Self {
        Self::new([])
    }
}

impl Block {
    pub fn new(fields: impl IntoIterator<Item = (Text, Field)>) -> Self {
        let fields = by_name(fields.into_iter().collect());
        let ty = Type::object(fields.iter().map(|(name, field)| (name.clone(), field.ty.clone())));
        let has_secrets = fields.values().any(|field: &Field| {
            field.sensitive
                || field.write_only
                || field.nested.as_ref().is_some_and(|it| it.block.has_secrets)
        });
        Self { fields, description: String::new(), deprecation: None, ty, has_secrets }
    }

    pub fn ty(&self) -> &Type {
        &self.ty
    }

    /// The fields that a path into an object goes through, the outermost first.
    pub fn fields_along<'a>(&'a self, path: &'a [Step]) -> impl Iterator<Item = &'a Field> {
        let (mut block, mut steps) = (Some(self), path.iter());
        std::iter::from_fn(move || {
            let Step::Key(name) = steps.next()? else { return None };
            let field = block?.fields.get(name)?;
            block = field.nested.as_ref().map(|nested| &nested.block);
            if field.nested.as_ref().is_some_and(|nested| !nested.is_single()) {
                // The element's index or key.
                steps.next();
            }
            Some(field)
        })
    }

    /// The object that a configuration without any argument stands for.
    pub fn empty(&self) -> Value {
        self.build(|_, field| field.absent())
    }

    /// An object with a member for each field.
    pub fn build(&self, mut member: impl FnMut(&Text, &Field) -> Value) -> Value {
        Value::map(self.fields.iter().map(|(name, field)| (name.clone(), member(name, field))))
    }

    /// Changes the fields of an object at every depth. Where `change` answers `None`, the walk descends.
    pub fn rewrite(&self, object: &Value, change: &impl Fn(&Field, &Value) -> Option<Value>) -> Value {
        if object.is_null() || object.is_unknown() {
            return object.clone();
        }
        self.map_fields(object, |_, field, value| {
            change(field, value).unwrap_or_else(|| match &field.nested {
                Some(nested) => nested.map_objects(value, |object| nested.block.rewrite(object, change)),
                None => value.clone(),
            })
        })
    }

    /// An object of this block with each member replaced. Where none changes, it is not copied.
    pub fn map_fields(
        &self,
        object: &Value,
        mut change: impl FnMut(&Text, &Field, &Value) -> Value,
    ) -> Value {
        if !matches!(object, Value::Map(members) if members.keys().eq(self.fields.keys())) {
            return self.build(|name, field| change(name, field, object.get(name)));
        }
        let mut fields = self.fields.iter();
        object.map_children(|_, value| {
            fields.next().map_or(Value::Null, |(name, field)| change(name, field, value))
        })
    }

    /// Calls `look` with every field of an object, at every depth.
    pub fn visit(&self, object: &Value, look: &mut impl FnMut(&Field, &Value)) {
        for (name, value) in object.fields() {
            let Some(field) = self.fields.get(name) else { continue };
            look(field, value);
            if let Some(nested) = &field.nested {
                for object in nested.objects(value) {
                    nested.block.visit(object, look);
                }
            }
        }
    }

    /// The object with an empty collection for each null one of blocks, which providers may leave out.
    pub fn with_empty_blocks(&self, object: &Value) -> Value {
        self.rewrite(object, &|field, value| (field.is_block() && value.is_null()).then(|| field.absent()))
    }
}

impl Field {
    pub fn attribute(ty: Type, presence: Presence) -> Self {
        Self {
            ty,
            presence,
            sensitive: false,
            write_only: false,
            description: String::new(),
            deprecation: None,
            nested: None,
        }
    }

    pub fn nested(nested: Nested, presence: Presence) -> Self {
        let object = nested.block.ty.clone();
        let boxed =
            nested.is_block && matches!(nested.nesting, Nesting::List | Nesting::Map) && object.has_dynamic();
        let ty = match nested.nesting {
            Nesting::Single | Nesting::Group => object,
            Nesting::List => Type::List(object.into()),
            Nesting::Set => Type::Set(object.into()),
            Nesting::Map => Type::Map(object.into()),
        };
        let ty = if boxed { Type::Boxed(ty.into()) } else { ty };
        Self { nested: Some(nested), ..Self::attribute(ty, presence) }
    }

    pub fn is_block(&self) -> bool {
        self.nested.as_ref().is_some_and(|nested| nested.is_block)
    }

    /// The value of a field that the configuration leaves out.
    pub fn absent(&self) -> Value {
        match self.nested.as_ref().filter(|nested| nested.is_block) {
            Some(Nested { nesting: Nesting::List, .. }) => Value::list([]),
            Some(Nested { nesting: Nesting::Set, .. }) => Value::set([]),
            Some(Nested { nesting: Nesting::Map, .. }) => Value::map([]),
            Some(Nested { nesting: Nesting::Group, block, .. }) => block.empty(),
            Some(Nested { nesting: Nesting::Single, .. }) | None => Value::Null,
        }
    }
}

impl Nested {
    pub fn is_single(&self) -> bool {
        matches!(self.nesting, Nesting::Single | Nesting::Group)
    }

    /// The objects in a value of this field.
    pub fn objects<'a>(&self, value: &'a Value) -> Vec<&'a Value> {
        if self.is_single() { vec![value] } else { value.children().collect() }
    }

    /// A value of this field, with each of its objects replaced.
    pub fn map_objects(&self, value: &Value, mut change: impl FnMut(&Value) -> Value) -> Value {
        if self.is_single() { change(value) } else { value.map_children(|_, object| change(object)) }
    }
}
