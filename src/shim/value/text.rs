//! Strings that are cheap to copy: as they were given, and as Terraform holds them.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use smol_str::SmolStr;
use unicode_normalization::{UnicodeNormalization, is_nfc};

/// From this length on, equal strings are held once: a Diff brings a value three times, and the provider twice more.
const LONG: usize = 1 << 20;
/// Only so many are looked through, so that many long strings cost no more each.
const MOST_LONG: usize = 8;

/// Any text. Most are short, and need no allocation.
#[derive(Clone)]
pub struct Str(Held);

#[derive(Clone)]
enum Held {
    Short(SmolStr),
    Long(Arc<Box<str>>),
}

/// Text in Unicode NFC, the only form in which Terraform compares strings.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Text(Str);

#[cold]
fn long(text: &str) -> Arc<Box<str>> {
    static RECENT: Mutex<Vec<Weak<Box<str>>>> = Mutex::new(Vec::new());
    let recent = || RECENT.lock().unwrap_or_else(PoisonError::into_inner);
    let known = recent().clone();
    known.iter().filter_map(Weak::upgrade).find(|other| ***other == *text).unwrap_or_else(|| {
        let (new, mut recent) = (Arc::new(Box::from(text)), recent());
        recent.retain(|other| other.strong_count() > 0);
        recent.insert(0, Arc::downgrade(&new));
        recent.truncate(MOST_LONG);
        new
    })
}

impl Str {
    #[inline]
    pub fn as_str(&self) -> &str {
        match &self.0 {
            Held::Short(text) => text,
            Held::Long(text) => text,
        }
    }
}

impl From<&str> for Str {
    #[inline]
    fn from(text: &str) -> Self {
        Self(if text.len() < LONG { Held::Short(text.into()) } else { Held::Long(long(text)) })
    }
}

impl From<String> for Str {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<&Text> for Str {
    fn from(text: &Text) -> Self {
        text.0.clone()
    }
}

impl From<Str> for Text {
    #[inline]
    fn from(raw: Str) -> Self {
        Self(if raw.is_ascii() { raw } else { composed(raw) })
    }
}

fn composed(raw: Str) -> Str {
    if is_nfc(&raw) { raw } else { raw.nfc().collect::<String>().into() }
}

impl From<&str> for Text {
    fn from(raw: &str) -> Self {
        Str::from(raw).into()
    }
}

impl PartialEq for Str {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Held::Short(ours), Held::Short(theirs)) => ours == theirs,
            (Held::Long(ours), Held::Long(theirs)) => Arc::ptr_eq(ours, theirs) || ours == theirs,
            _ => false,
        }
    }
}

impl Eq for Str {}

impl PartialOrd for Str {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Str {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_str().cmp(other)
    }
}

impl Hash for Str {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

macro_rules! like_str {
    ($($name:ident),*) => {$(
        impl Borrow<str> for $name {
            #[inline]
            fn borrow(&self) -> &str {
                self
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&**self, f)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&**self, f)
            }
        }
    )*};
}

like_str!(Str, Text);

impl Deref for Str {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl Deref for Text {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.0.as_str()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn combining_accents_are_composed() {
        assert_eq!(&*Text::from("e\u{301}"), "\u{e9}");
    }

    #[test]
    fn only_equal_long_strings_are_held_once() {
        let [first, other, again] = ["a", "b", "a"].map(|end| Str::from("x".repeat(LONG) + end));
        assert!(std::ptr::eq(first.as_str(), &raw const *Text::from(again)));
        assert!(first < other && other.ends_with('b'));
    }
}
