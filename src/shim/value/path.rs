//! Places inside a value, and errors about them.

use std::fmt;

use super::Text;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step {
    /// An attribute's name or a map's key.
    Key(Text),
    Index(usize),
}

pub type Path = Vec<Step>;

impl From<&str> for Step {
    fn from(key: &str) -> Self {
        Self::Key(key.into())
    }
}

impl From<&Text> for Step {
    #[inline]
    fn from(key: &Text) -> Self {
        Self::Key(key.clone())
    }
}

impl From<usize> for Step {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

/// What is wrong, and where. The message names kinds and types, never a value, which may be secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct PathError {
    pub path: Path,
    pub message: String,
    pub kind: ErrorKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A required attribute is not given.
    Missing,
    TooDeep,
    Other,
}

impl PathError {
    pub fn new(message: impl Into<String>) -> Self {
        Self::at(Path::new(), message)
    }

    pub fn at(path: Path, message: impl Into<String>) -> Self {
        Self { path, message: message.into(), kind: ErrorKind::Other }
    }

    pub fn mismatch(expected: &str, found: &str) -> Self {
        Self::new(format!("expected {expected}, found {found}"))
    }

    pub fn too_deep() -> Self {
        let message = format!("values may nest at most {} levels deep", super::MAX_DEPTH);
        Self { kind: ErrorKind::TooDeep, ..Self::new(message) }
    }
}

/// Grows an error's path while unwinding, so that success builds no path.
pub trait Under {
    fn under(self, step: impl Into<Step>) -> Self;
}

impl Under for PathError {
    fn under(mut self, step: impl Into<Step>) -> Self {
        self.path.insert(0, step.into());
        self
    }
}

impl<T> Under for Result<T, PathError> {
    fn under(self, step: impl Into<Step>) -> Self {
        self.map_err(|error| error.under(step))
    }
}

impl fmt::Display for PathError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, step) in self.path.iter().enumerate() {
            match step {
                Step::Key(key) if position == 0 => write!(f, "{key}")?,
                Step::Key(key) => write!(f, ".{key}")?,
                Step::Index(index) => write!(f, "[{index}]")?,
            }
        }
        write!(f, "{}{}", if self.path.is_empty() { "" } else { ": " }, self.message)
    }
}
