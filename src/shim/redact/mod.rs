//! Recognising secrets in text. Providers quote values in their diagnostics, logs and panics, and copy them
//! into other values.

mod decode;
mod finder;
mod fingerprint;
mod forms;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::fmt;
use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use finder::{Finder, find};
pub use forms::{Haystack, SHORTEST_WORD, is_plain_name};

use super::schema::Block;
use super::value::{Type, Value};

/// A needle is looked up by this many first bytes. A shorter one is found only as a whole word: `1` or `on`
/// are part of much innocent text.
pub const DISTINCTIVE: usize = 6;
/// What stands in the place of a secret.
pub const REDACTED: &str = "[secret]";

type Span = std::ops::Range<usize>;

/// The secrets of one run, and text without them. Clones share them, since one call's log can quote another
/// call's value.
#[derive(Clone, Default)]
pub struct Redactor(Arc<Mutex<Known>>);

#[derive(Default)]
struct Known {
    finder: Finder,
    /// Hashes of what the finder has been given. Every call names its secrets several times.
    registered: HashSet<u64>,
}

impl Known {
    fn is_new(&mut self, text: &str, is_key: bool) -> bool {
        self.registered.insert(self.registered.hasher().hash_one((text, is_key)))
    }
}

impl Redactor {
    fn lock(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// From now on, [`redact`](Self::redact) hides this text.
    pub fn register_secret(&self, secret: &str) {
        let mut known = self.lock();
        if known.is_new(secret, false) {
            known.finder.add_secret(secret, Haystack::Messages);
        }
    }

    /// The same for a key of a secret map.
    pub fn register_key(&self, key: &str) {
        let mut known = self.lock();
        if known.is_new(key, true) {
            known.finder.add_key(key, Haystack::Messages);
        }
    }

    /// Registers what the schema marks as sensitive or write-only.
    pub fn register_sensitive(&self, block: &Block, object: &Value) {
        if !block.has_secrets {
            return;
        }
        block.visit(object, &mut |field, value| {
            if field.sensitive || field.write_only {
                self.register_value(value, &field.ty);
            }
        });
    }

    fn register_value(&self, value: &Value, ty: &Type) {
        match value {
            Value::String(text) => self.register_secret(text),
            Value::Number(number) => self.register_secret(&number.to_string()),
            Value::Dynamic(typed) => self.register_value(&typed.1, &Type::Dynamic),
            Value::Map(members) => {
                for (key, member) in members.iter() {
                    // An object's names are the schema's.
                    if !matches!(ty, Type::Object(_)) {
                        self.register_key(key);
                    }
                    self.register_value(member, ty.child(&key.into()));
                }
            }
            other => {
                for (index, item) in other.items().iter().enumerate() {
                    self.register_value(item, ty.child(&index.into()));
                }
            }
        }
    }

    /// The text with every known secret replaced. Redacting it again changes nothing.
    pub fn redact(&self, text: &str) -> String {
        let (mut redacted, mut copied) = (String::new(), 0);
        let mut earlier = text.match_indices(REDACTED).map(|(start, _)| start).peekable();
        for span in find(&[&self.lock().finder], text) {
            while earlier.next_if(|start| start + REDACTED.len() < span.end).is_some() {}
            if earlier.peek().is_none_or(|&start| span.start < start) {
                redacted.extend([&text[copied..span.start], REDACTED]);
                copied = span.end;
            }
        }
        redacted + &text[copied..]
    }
}

impl fmt::Debug for Redactor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Redactor").finish_non_exhaustive()
    }
}
