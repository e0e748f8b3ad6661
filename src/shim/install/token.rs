//! A token or password, which no `Debug` output shows.

use std::fmt;

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Token(String);

impl Token {
    pub(super) fn new(text: &str) -> Option<Self> {
        Some(text.trim()).filter(|text| !text.is_empty()).map(|text| Self(text.into()))
    }

    pub(super) fn reveal(&self) -> &str {
        &self.0
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Login {
    pub user: String,
    pub password: Token,
}

impl Login {
    pub(super) fn new(user: &str, password: &str) -> Option<Self> {
        (!password.is_empty()).then(|| Self { user: user.into(), password: Token(password.into()) })
    }
}

/// What a request carries in its `Authorization` header.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Secret {
    Token(Token),
    Login(Login),
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token(..)")
    }
}
