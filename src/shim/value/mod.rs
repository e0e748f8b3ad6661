//! Terraform's values, exactly: decimal numbers, NFC text, sets and unknowns.
//!
//! A value does not know its type. The schema does, and the codecs make values conform on entry. So one
//! variant serves lists and tuples, and one serves maps and objects.

mod boxed;
pub mod json;
mod matching;
pub mod msgpack;
mod number;
mod path;
mod set;
#[cfg(test)]
pub mod strategies;
mod text;
mod types;

use std::collections::BTreeMap;
use std::sync::Arc;

use litemap::LiteMap;
pub use matching::Matcher;
pub use number::Number;
pub use path::{ErrorKind, Path, PathError, Step, Under};
pub use set::Set;
pub use text::{Str, Text};
pub use types::Type;

/// How deep a value or a type may nest. AWS's deepest resource needs about 30 levels.
pub const MAX_DEPTH: usize = 200;
/// For a thread that walks values: it holds that depth in a debug build too. Only the pages in use cost memory.
pub const STACK_SIZE: usize = 64 << 20;

/// The members of an object or the entries of a map, as a sorted list. Collect one: each `insert` shifts the rest.
pub type Fields = LiteMap<Text, Value>;

/// Clones are cheap. `==` is structural: two unknowns are equal to it, which [`Value::is_known_equal`] corrects.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    #[default]
    Null,
    Unknown,
    Bool(bool),
    Number(Number),
    String(Text),
    /// A list or a tuple.
    List(Arc<[Value]>),
    Set(Set),
    /// A map or an object. An object has every member of its type, null or not.
    Map(Arc<Fields>),
    /// A value with its own type, only where the schema says "dynamic".
    Dynamic(Arc<(Type, Value)>),
}

impl Value {
    pub fn list(items: impl IntoIterator<Item = Value>) -> Self {
        Self::List(items.into_iter().collect())
    }

    pub fn set(items: impl IntoIterator<Item = Value>) -> Self {
        Self::Set(Set::new(items.into_iter().collect()))
    }

    pub fn map(fields: impl IntoIterator<Item = (Text, Value)>) -> Self {
        Self::Map(Arc::new(sorted(fields.into_iter().collect())))
    }

    /// A value for a dynamic place. What has no type yet needs no wrapper.
    pub fn dynamic(ty: Type, value: Value) -> Self {
        if ty == Type::Dynamic { value } else { Self::Dynamic(Arc::new((ty, value))) }
    }

    /// The value without its dynamic wrapper.
    pub fn without_type(&self) -> &Value {
        match self {
            Self::Dynamic(typed) => &typed.1,
            other => other,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.without_type(), Self::Null)
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.without_type(), Self::Unknown)
    }

    /// Whether nothing in the value is unknown.
    pub fn is_known(&self) -> bool {
        match self {
            Self::Unknown => false,
            Self::List(items) => items.iter().all(Self::is_known),
            Self::Set(set) => set.is_known(),
            Self::Map(fields) => fields.values().all(Self::is_known),
            Self::Dynamic(typed) => typed.1.is_known(),
            _ => true,
        }
    }

    /// Whether this is null, or what SDKv2 stores in its place: `false`, `0`, `""` or an empty collection.
    pub fn is_zero(&self) -> bool {
        match self.without_type() {
            Self::Unknown => false,
            Self::Bool(flag) => !flag,
            Self::Number(number) => number.to_i64() == Some(0),
            Self::String(text) => text.is_empty(),
            other => other.children().next().is_none(),
        }
    }

    /// Terraform's test for "no change": equal, with nothing left to learn.
    pub fn is_known_equal(&self, other: &Value) -> bool {
        (self.is_null() && other.is_null()) || (self == other && self.is_known())
    }

    pub fn as_str(&self) -> Option<&str> {
        match self.without_type() {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    /// The elements of a list, tuple or set; none for anything else.
    pub fn items(&self) -> &[Value] {
        match self.without_type() {
            Self::List(items) => items,
            Self::Set(set) => set.items(),
            _ => &[],
        }
    }

    /// The members of an object or map; none for anything else.
    pub fn fields(&self) -> &Fields {
        static NONE: Fields = Fields::new();
        match self.without_type() {
            Self::Map(fields) => fields,
            _ => &NONE,
        }
    }

    /// The elements or members, whichever it has.
    pub fn children(&self) -> impl Iterator<Item = &Value> {
        self.items().iter().chain(self.fields().values())
    }

    /// The same, each with the step that leads to it.
    pub fn steps(&self) -> impl Iterator<Item = (Step, &Value)> {
        let items = self.items().iter().enumerate().map(|(index, item)| (index.into(), item));
        items.chain(self.fields().iter().map(|(key, member)| (key.into(), member)))
    }

    /// A member of an object or map. Null if there is none; unknown if the whole is.
    pub fn get(&self, key: &str) -> &Value {
        self.fields().get(key).unwrap_or(if self.is_unknown() { &Self::Unknown } else { &Self::Null })
    }

    /// What is at `path`, if the path exists. No path leads into a set.
    pub fn at(&self, path: &[Step]) -> Option<&Value> {
        path.iter().try_fold(self, |value, step| match (value.without_type(), step) {
            (Self::Unknown, _) => Some(&Self::Unknown),
            (Self::Map(fields), Step::Key(key)) => fields.get(key),
            (Self::List(items), Step::Index(index)) => items.get(*index),
            _ => None,
        })
    }

    /// A copy with `new` at `path`. A path that does not exist changes nothing.
    pub fn with(&self, path: &[Step], new: &Value) -> Value {
        let Some((first, rest)) = path.split_first() else { return new.clone() };
        self.map_children(|step, child| if step == *first { child.with(rest, new) } else { child.clone() })
    }

    /// The same kind of collection, with each child replaced. Anything else is returned as it is.
    pub fn map_children(&self, mut change: impl FnMut(Step, &Value) -> Value) -> Value {
        let changed = match self.without_type() {
            Self::List(items) => {
                changed(items, |index, item| change(Step::Index(index), item)).map(Self::list)
            }
            Self::Set(set) => {
                changed(set.items(), |index, item| change(Step::Index(index), item)).map(Self::set)
            }
            Self::Map(fields) => {
                let member = |_, (key, member): &(Text, Value)| (key.clone(), change(key.into(), member));
                let members = changed(fields.as_slice(), member);
                members.map(|members| Self::Map(Arc::new(Fields::from_sorted_store_unchecked(members))))
            }
            _ => None,
        };
        let Some(changed) = changed else { return self.clone() };
        match self {
            Self::Dynamic(typed) => Self::dynamic(typed.0.clone(), changed),
            _ => changed,
        }
    }

    /// The value with null in the place of each unknown, as Terraform stores what a failed apply left.
    pub fn unknowns_as_null(&self) -> Value {
        match self {
            _ if self.is_known() => self.clone(),
            _ if self.is_unknown() => Self::Null,
            _ => self.map_children(|_, child| child.unknowns_as_null()),
        }
    }

    /// The value without the difference between null and empty, which SDKv2 does not keep.
    pub fn zeros_as_null(&self) -> Value {
        if self.is_zero() { Self::Null } else { self.map_children(|_, child| child.zeros_as_null()) }
    }

    /// The path of the first unknown.
    pub fn first_unknown(&self) -> Option<Path> {
        if self.is_unknown() {
            return Some(Path::new());
        }
        let (step, child) = self.steps().find(|(_, child)| !child.is_known())?;
        Some([vec![step], child.first_unknown()?].concat())
    }
}

/// `None` if all stay as they are. Most walks change nothing, and a value that is shared compares at once.
fn changed<T: Clone + PartialEq>(old: &[T], mut change: impl FnMut(usize, &T) -> T) -> Option<Vec<T>> {
    let mut new = old.iter().enumerate().map(|(index, item)| (index, change(index, item)));
    let (index, first) = new.find(|(index, item)| *item != old[*index])?;
    let mut all = Vec::with_capacity(old.len());
    all.extend_from_slice(&old[..index]);
    all.push(first);
    all.extend(new.map(|(_, item)| item));
    Some(all)
}

/// Of equal names the last counts. Most members come in order, and stay where they are.
pub fn sorted<Name: Ord, T>(members: Vec<(Name, T)>) -> LiteMap<Name, T> {
    if members.is_sorted_by(|a, b| a.0 < b.0) {
        return LiteMap::from_sorted_store_unchecked(members);
    }
    members.into_iter().collect()
}

/// Collecting a map compiles a sort of its own for each kind of iterator. Through a `Vec`, all share one.
pub fn by_name<Name: Ord, T>(members: Vec<(Name, T)>) -> BTreeMap<Name, T> {
    members.into_iter().collect()
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Number(number.into())
    }
}
