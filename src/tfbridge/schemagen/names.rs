//! The names of object types: which one a nested shape wants, and which one it gets.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};

use sha2::{Digest, Sha256};

use crate::tfbridge::mapping::inflect::singular;
use crate::tfbridge::mapping::{Field, Object, Shape};

/// Some SDKs have a file for each type, named after it and a suffix.
const LONGEST_SHARED_NAME: usize = 120;

/// What the type of the objects in a field adds to its parent's name.
pub fn type_suffix(field: &Field) -> String {
    let is_array = matches!(field.shape.unflattened(), Shape::List(_) | Shape::Set(_));
    if is_array { title(&singular(&field.name)) } else { title(&field.name) }
}

/// Capitalises the first letter, and the first after each hyphen.
fn title(name: &str) -> String {
    let mut in_word = false;
    let letters = name.chars().map(|letter| {
        let titled = if in_word { letter } else { letter.to_ascii_uppercase() };
        in_word = letter.is_alphabetic() || (in_word && letter != '-');
        titled
    });
    letters.collect()
}

pub fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The types that have been written, as the digest of each one's content by the digest of its token.
#[derive(Default)]
pub struct Claims(HashMap<u64, u64>);

impl Claims {
    /// The token for a type, and whether it is new. One whose name is taken by a different type gets a suffix.
    pub fn claim(&mut self, module: &str, wanted: &str, content: u64) -> (String, bool) {
        let mut token = type_token(module, wanted);
        for attempt in 1.. {
            match self.0.entry(digest(&token)) {
                Entry::Occupied(known) if *known.get() == content => return (token, false),
                Entry::Occupied(_) if attempt == 1 => token = type_token(module, &format!("{wanted}Variant")),
                Entry::Occupied(_) => token = type_token(module, &format!("{wanted}Variant{attempt}")),
                Entry::Vacant(free) => {
                    free.insert(content);
                    break;
                }
            }
        }
        (token, true)
    }
}

fn type_token(module: &str, name: &str) -> String {
    [module, "/", name, ":", name].concat()
}

/// The classes of equal objects within one entity. Each is named after its shallowest member.
#[derive(Default)]
pub struct Sharing<'a> {
    class_of: HashMap<*const Object, u64>,
    first_of: HashMap<u64, (&'a Object, String)>,
}

impl<'a> Sharing<'a> {
    /// Adds objects that are not inside each other, each with the name that it wants.
    pub fn add(&mut self, roots: impl IntoIterator<Item = (&'a Object, String)>) {
        let mut queue: VecDeque<_> = roots.into_iter().collect();
        while let Some((object, name)) = queue.pop_front() {
            let class = self.classify(object);
            if let Entry::Vacant(free) = self.first_of.entry(class) {
                let name = shorten(name);
                queue.extend(
                    object.visible().filter_map(|field| {
                        Some((field.shape.object()?, name.clone() + &type_suffix(field)))
                    }),
                );
                free.insert((object, name));
            }
        }
    }

    /// The object that stands for this one, and its name.
    pub fn first(&self, object: &Object) -> Option<(&'a Object, &str)> {
        let (first, name) = self.first_of.get(self.class_of.get(&std::ptr::from_ref(object))?)?;
        Some((first, name))
    }

    /// Objects are equal if all but their descriptions is.
    fn classify(&mut self, object: &Object) -> u64 {
        if let Some(&class) = self.class_of.get(&std::ptr::from_ref(object)) {
            return class;
        }
        let mut hasher = DefaultHasher::new();
        for field in object.visible() {
            let default = field.default.as_ref().map(|rule| (&rule.env, &rule.value));
            (&field.name, field.presence, field.secret, field.asset.is_some(), &field.deprecation, default)
                .hash(&mut hasher);
            self.hash_shape(&field.shape, &mut hasher);
        }
        self.class_of.insert(object, hasher.finish());
        hasher.finish()
    }

    fn hash_shape(&mut self, shape: &Shape, hasher: &mut DefaultHasher) {
        std::mem::discriminant(shape).hash(hasher);
        match shape {
            Shape::Object(object) => self.classify(object).hash(hasher),
            Shape::Tuple(items) => items.iter().for_each(|item| self.hash_shape(item, hasher)),
            other => other.element().into_iter().for_each(|element| self.hash_shape(element, hasher)),
        }
    }
}

/// Keeps both ends of a long name, which say the most, around a digest of the whole.
fn shorten(name: String) -> String {
    let letters: Vec<char> = name.chars().collect();
    if letters.len() <= LONGEST_SHARED_NAME {
        return name;
    }
    let (start, end) = (String::from_iter(&letters[..40]), String::from_iter(&letters[letters.len() - 40..]));
    format!("{start}{}{end}", hex::encode(&Sha256::digest(&name)[..4]))
}
