//! The names of object types: which one a nested shape wants, and which one it gets.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};

use sha2::{Digest, Sha256};

use super::spec;
use crate::tfbridge::mapping::inflect::singular;
use crate::tfbridge::mapping::{Field, Object, Shape};

/// Some SDKs have a file for each type, named after it and a suffix.
const LONGEST_SHARED_NAME: usize = 120;

/// What the type of the objects in a field adds to its parent's name.
pub fn type_suffix(field: &Field) -> String {
    let is_array = matches!(field.shape.visible_shape(), Shape::List(_) | Shape::Set(_));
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

fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// What a program can depend on in a type, as sorted digests.
#[derive(PartialEq)]
struct Outline {
    properties: Box<[u64]>,
    required: Box<[u64]>,
}

impl Outline {
    fn of(object: &spec::Object<'_>) -> Self {
        let properties = object.properties.iter().map(|(name, property)| {
            digest((name, &property.ty, property.secret, &property.default, &property.default_info))
        });
        let mut outline =
            Self { properties: properties.collect(), required: object.required.iter().map(digest).collect() };
        outline.properties.sort_unstable();
        outline.required.sort_unstable();
        outline
    }

    /// Whether every value of the other type is a value of this one.
    fn covers(&self, other: &Self) -> bool {
        let within = |some: &[u64], all: &[u64]| some.iter().all(|one| all.binary_search(one).is_ok());
        within(&other.properties, &self.properties) && within(&self.required, &other.required)
    }
}

/// The types that have been written, by the digest of their tokens.
pub struct Claims {
    written: HashMap<u64, Outline>,
    /// Whether a type also serves the narrower ones that want its name. The peer's SDKs work for those,
    /// so programs use that name for them.
    keep_peer_names: bool,
}

impl Claims {
    pub fn new(keep_peer_names: bool) -> Self {
        Self { written: HashMap::new(), keep_peer_names }
    }

    /// The token for a type, and whether it is new. One whose name is taken by a type that cannot serve
    /// for it gets a suffix.
    pub fn claim(&mut self, module: &str, wanted: &str, object: &spec::Object<'_>) -> (String, bool) {
        let (mut token, outline) = (type_token(module, wanted), Outline::of(object));
        for attempt in 1.. {
            let Some(known) = self.written.get(&digest(&token)) else { break };
            if *known == outline || (attempt == 1 && self.keep_peer_names && known.covers(&outline)) {
                return (token, false);
            }
            let number = if attempt == 1 { String::new() } else { attempt.to_string() };
            token = type_token(module, &format!("{wanted}Variant{number}"));
        }
        self.written.insert(digest(&token), outline);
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
