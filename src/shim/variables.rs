//! The process's environment variables, which are read here and only once.

use std::ffi::{OsStr, OsString};
use std::sync::LazyLock;

pub fn all() -> &'static [(OsString, OsString)] {
    static ALL: LazyLock<Vec<(OsString, OsString)>> = LazyLock::new(|| std::env::vars_os().collect());
    &ALL
}

/// An empty variable counts as unset. Windows ignores the letter case of names.
pub fn get_os(name: &str) -> Option<&'static OsStr> {
    let is_named = |key: &OsString| if cfg!(windows) { key.eq_ignore_ascii_case(name) } else { key == name };
    all().iter().find(|(key, value)| is_named(key) && !value.is_empty()).map(|(_, value)| &**value)
}

pub fn get(name: &str) -> Option<&'static str> {
    get_os(name)?.to_str()
}
