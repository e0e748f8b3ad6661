//! Errors and warnings, from a provider or about one.
//!
//! An operation takes a [`Diagnostics`] and adds to it, because warnings come with successes and a failed
//! apply still has a result. [`Failed`] only says that the reason is in there.

use super::schema::SchemaError;
use super::value::{Path, PathError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Severity {
    Error,
    Warning,
}

/// Its text is as the provider wrote it, and must be redacted before anyone sees it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub severity: Severity,
    pub summary: String,
    pub detail: String,
    pub path: Path,
}

impl Diagnostic {
    pub fn error(summary: impl Into<String>) -> Self {
        Self { severity: Severity::Error, summary: summary.into(), detail: String::new(), path: Path::new() }
    }

    pub fn warning(summary: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(summary) }
    }

    pub fn detail(self, detail: impl Into<String>) -> Self {
        Self { detail: detail.into(), ..self }
    }

    pub fn at(self, path: Path) -> Self {
        Self { path, ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl From<PathError> for Diagnostic {
    fn from(error: PathError) -> Self {
        Self::error(error.message).at(error.path)
    }
}

impl From<SchemaError> for Diagnostic {
    fn from(error: SchemaError) -> Self {
        Self::error(error.to_string())
    }
}

impl From<String> for Diagnostic {
    fn from(summary: String) -> Self {
        Self::error(summary)
    }
}

impl From<&str> for Diagnostic {
    fn from(summary: &str) -> Self {
        Self::error(summary)
    }
}

/// Proof that an error was added to the operation's [`Diagnostics`].
#[derive(Debug)]
pub struct Failed(());

/// In the order of arrival, without repeats.
#[derive(Debug, Default)]
pub struct Diagnostics(indexmap::IndexSet<Diagnostic>);

impl Diagnostics {
    pub fn fail(&mut self, error: impl Into<Diagnostic>) -> Failed {
        self.0.insert(Diagnostic { severity: Severity::Error, ..error.into() });
        Failed(())
    }

    pub fn warn(&mut self, warning: impl Into<Diagnostic>) {
        self.0.insert(Diagnostic { severity: Severity::Warning, ..warning.into() });
    }

    /// Adds all of them, and fails if one is an error.
    pub fn absorb(&mut self, more: impl IntoIterator<Item = impl Into<Diagnostic>>) -> Result<(), Failed> {
        let mut result = Ok(());
        for diagnostic in more.into_iter().map(Into::into) {
            if diagnostic.is_error() {
                result = Err(Failed(()));
            }
            self.0.insert(diagnostic);
        }
        result
    }

    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.0.iter()
    }

    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.iter().filter(|diagnostic| diagnostic.is_error())
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = indexmap::set::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

/// Turns another kind of failure into a diagnostic.
pub trait OrFail<T> {
    fn or_fail(self, diagnostics: &mut Diagnostics) -> Result<T, Failed>;
}

impl<T, E: Into<Diagnostic>> OrFail<T> for Result<T, E> {
    fn or_fail(self, diagnostics: &mut Diagnostics) -> Result<T, Failed> {
        self.map_err(|error| diagnostics.fail(error))
    }
}
