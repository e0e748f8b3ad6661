//! The two walks along a shape: over Terraform's values, and over Pulumi's properties.

use super::{Field, Object, Shape};
use crate::shim::value::{Step, Value};
use crate::tfbridge::pulumi::property::{Properties, Property};

impl Shape {
    /// The shape one step into a value, and its field if this is an object.
    pub fn child(&self, step: &Step) -> (&Shape, Option<&Field>) {
        match (self, step) {
            (Self::Object(object), Step::Key(name)) => {
                let field = object.by_terraform_name(name);
                (field.map_or(&Self::Dynamic, |field| &field.shape), field)
            }
            (_, Step::Key(_)) => (self.item(0), None),
            (_, Step::Index(index)) => (self.item(*index), None),
        }
    }

    /// A value of this shape with each child replaced. `change` gets what [`child`](Self::child) gives for it.
    pub fn map_value(
        &self,
        value: &Value,
        mut change: impl FnMut(&Shape, Option<&Field>, &Value) -> Value,
    ) -> Value {
        value.map_children(|step, child| {
            let (shape, field) = self.child(&step);
            change(shape, field, child)
        })
    }

    /// Calls `visit` with each child of a property. The property may have been written for an earlier shape, with
    /// a list where there is now one object or the reverse. What the shape has no place for is passed over.
    pub fn each_child(
        &self,
        property: &mut Property,
        mut visit: impl FnMut(&Shape, Option<&Field>, &mut Property),
    ) {
        match (self, property.plain_mut()) {
            (Self::Dynamic, _) => {}
            (Self::Object(object), Property::Object(members)) => {
                for (name, member) in members {
                    object.by_pulumi_name(name).inspect(|field| visit(&field.shape, Some(field), member));
                }
            }
            (Self::Map(element), Property::Object(entries)) => {
                for (_, entry) in entries {
                    visit(element, None, entry);
                }
            }
            (_, Property::Array(items)) => {
                items.iter_mut().enumerate().for_each(|(index, item)| visit(self.of_item(index), None, item));
            }
            (_, single) => self.element().into_iter().for_each(|element| visit(element, None, single)),
        }
    }

    /// Whether a value of this shape can hold an object.
    pub fn has_fields(&self) -> bool {
        match self {
            Self::Object(_) => true,
            Self::Tuple(items) => items.iter().any(Self::has_fields),
            other => other.element().is_some_and(Self::has_fields),
        }
    }

    /// Calls `visit` with each property that has a field, at any depth and innermost first.
    pub fn each_field(&self, property: &mut Property, visit: &mut impl FnMut(&Field, &mut Property)) {
        self.each_child(property, |shape, field, child| {
            if shape.has_fields() {
                shape.each_field(child, visit);
            }
            field.inspect(|field| visit(field, child));
        });
    }

    /// Calls `visit` with the members of each object, at any depth and innermost first.
    pub fn each_object(&self, property: &mut Property, visit: &mut impl FnMut(&Object, &mut Properties)) {
        self.each_child(property, |shape, _, child| {
            if shape.has_fields() {
                shape.each_object(child, visit);
            }
        });
        if let (Self::Object(object), Property::Object(members)) = (self, property.plain_mut()) {
            visit(object, members);
        }
    }

    /// The shape of a property's member, and whether its key is data and not a name from the schema.
    pub fn of_member(&self, key: &str) -> (&Shape, bool) {
        match self {
            Self::Object(object) => {
                (object.by_pulumi_name(key).map_or(&Self::Dynamic, |field| &field.shape), false)
            }
            Self::Map(element) => (element, true),
            other => other.element().map_or((&Self::Dynamic, true), |element| element.of_member(key)),
        }
    }

    /// The shape of a property's element.
    pub fn of_item(&self, index: usize) -> &Shape {
        if matches!(self, Self::Object(_)) { self } else { self.item(index) }
    }
}
