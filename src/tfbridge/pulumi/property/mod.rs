//! Pulumi's values, as the engine sends them. They are only carried and marked here; comparing and planning
//! happen on Terraform's values.

pub mod exported;
mod path;
pub mod urn;
pub mod wire;

use litemap::LiteMap;
use serde_json::Value as Json;

pub use path::{PropertyPath, Segment};

use crate::shim::value::{Str, sorted};

/// The key whose value says that an object is a secret, an asset or the like.
pub const SIGNATURE: &str = "4dabf18193072939515e22adb298388d";
pub const SECRET: &str = "1b47061264138c4ac30d75fd1eb44270";

/// A sorted list. Collect one: each `insert` shifts the rest.
pub type Properties = LiteMap<String, Property>;

#[derive(Clone, Default, PartialEq)]
pub enum Property {
    #[default]
    Null,
    Unknown,
    Bool(bool),
    Number(f64),
    String(Str),
    Array(Vec<Property>),
    Object(Properties),
    Secret(Box<Property>),
    /// With a `hash` and one of `text`, `path` and `uri`.
    Asset(Properties),
    /// With a `hash` and one of `assets`, `path` and `uri`.
    Archive(Properties),
}

impl Property {
    pub fn object(members: impl IntoIterator<Item = (String, Property)>) -> Self {
        Self::Object(sorted(members.into_iter().collect()))
    }

    /// The same value as a secret. Null has nothing to hide.
    pub fn secret(self) -> Self {
        match self {
            Self::Null | Self::Secret(_) => self,
            other => Self::Secret(Box::new(other)),
        }
    }

    pub fn secret_if(self, secret: bool) -> Self {
        if secret { self.secret() } else { self }
    }

    /// The value without the secret marks around it. Those inside stay.
    pub fn plain(&self) -> &Self {
        match self {
            Self::Secret(inner) => inner.plain(),
            other => other,
        }
    }

    pub fn plain_mut(&mut self) -> &mut Self {
        match self {
            Self::Secret(inner) => inner.plain_mut(),
            other => other,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.plain(), Self::Null)
    }

    pub fn is_secret(&self) -> bool {
        matches!(self, Self::Secret(_))
    }

    pub fn as_str(&self) -> Option<&str> {
        match self.plain() {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    /// The elements of an array; none for anything else.
    pub fn items(&self) -> &[Property] {
        match self.plain() {
            Self::Array(items) => items,
            _ => &[],
        }
    }

    /// The members of an object; none for anything else.
    pub fn members(&self) -> &Properties {
        static NONE: Properties = Properties::new();
        match self.plain() {
            Self::Object(members) => members,
            _ => &NONE,
        }
    }

    /// Null if there is no such member.
    pub fn get(&self, key: &str) -> &Property {
        self.members().get(key).unwrap_or(&Self::Null)
    }

    pub fn at_mut(&mut self, path: &PropertyPath) -> Option<&mut Property> {
        path.0.iter().try_fold(self, |property, segment| match (property.plain_mut(), segment) {
            (Self::Object(members), Segment::Key(key)) => members.get_mut(key),
            (Self::Array(items), Segment::Index(index)) => items.get_mut(*index),
            _ => None,
        })
    }

    /// Whether `test` holds here or anywhere inside.
    pub fn any(&self, test: &impl Fn(&Property) -> bool) -> bool {
        test(self)
            || match self {
                Self::Secret(inner) => inner.any(test),
                Self::Array(items) => items.iter().any(|item| item.any(test)),
                Self::Object(members) | Self::Asset(members) | Self::Archive(members) => {
                    members.values().any(|member| member.any(test))
                }
                _ => false,
            }
    }

    pub fn has_secret(&self) -> bool {
        self.any(&Self::is_secret)
    }

    pub fn has_unknown(&self) -> bool {
        self.any(&|property| matches!(property, Self::Unknown))
    }

    /// For messages: "a list".
    pub fn describe(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Unknown => "an unknown value",
            Self::Bool(_) => "a boolean",
            Self::Number(_) => "a number",
            Self::String(_) => "a string",
            Self::Array(_) => "a list",
            Self::Object(_) => "an object",
            Self::Secret(inner) => inner.describe(),
            Self::Asset(_) => "an asset",
            Self::Archive(_) => "an archive",
        }
    }

    /// Numbers are rounded to doubles. A secret in the engine's notation is read as one.
    pub fn from_json(json: &Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(flag) => Self::Bool(*flag),
            Json::Number(number) => {
                Self::Number(number.as_str().parse::<f64>().unwrap_or(0.0).clamp(f64::MIN, f64::MAX))
            }
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => Self::Array(items.iter().map(Self::from_json).collect()),
            Json::Object(_) if json[SIGNATURE] == SECRET => Self::from_json(&json["value"]).secret(),
            Json::Object(members) => {
                Self::object(members.iter().map(|(key, json)| (key.clone(), Self::from_json(json))))
            }
        }
    }

    /// Secrets come out in the clear, and what JSON cannot hold as null.
    pub fn to_plain_json(&self) -> Json {
        match self.plain() {
            Self::Bool(flag) => Json::Bool(*flag),
            #[expect(clippy::cast_possible_truncation, reason = "it is whole and small")]
            Self::Number(number) if number.fract() == 0.0 && (1.0..1e15).contains(&number.abs()) => {
                (*number as i64).into()
            }
            // The shortest digits, with no exponent and no `.0`.
            Self::Number(number) => number.to_string().parse().map_or(Json::Null, Json::Number),
            Self::String(text) => text.as_str().into(),
            Self::Array(items) => items.iter().map(Self::to_plain_json).collect(),
            Self::Object(members) => {
                members.iter().map(|(key, member)| (key.clone(), member.to_plain_json())).collect()
            }
            _ => Json::Null,
        }
    }

    /// The text that Go's `json.Marshal` writes, which a static package stores and compares as it is.
    pub fn to_go_json(&self) -> String {
        /// From 1e21 up and below 1e-6.
        fn with_exponents(json: &mut Json) {
            match json {
                Json::Array(items) => items.iter_mut().for_each(with_exponents),
                Json::Object(members) => members.values_mut().for_each(with_exponents),
                Json::Number(number) => {
                    let extreme =
                        number.as_f64().filter(|it| *it != 0.0 && !(1e-6..1e21).contains(&it.abs()));
                    let text = extreme.map(|it| format!("{it:e}").replace('e', "e+").replace("+-", "-"));
                    *number = text.and_then(|text| text.parse().ok()).unwrap_or(number.clone());
                }
                _ => {}
            }
        }
        let (mut json, escaped) = (self.to_plain_json(), ['<', '>', '&', '\u{2028}', '\u{2029}']);
        with_exponents(&mut json);
        let text = json.to_string();
        escaped
            .iter()
            .fold(text, |text, &letter| text.replace(letter, &format!("\\u{:04x}", u32::from(letter))))
    }
}

impl From<&str> for Property {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl From<String> for Property {
    fn from(text: String) -> Self {
        Self::String(text.into())
    }
}

impl<const N: usize> From<[(&str, Property); N]> for Property {
    fn from(members: [(&str, Property); N]) -> Self {
        Self::object(members.into_iter().map(|(key, member)| (key.to_owned(), member)))
    }
}

/// As the Pulumi CLI shows a value, with secrets hidden.
impl std::fmt::Debug for Property {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Bool(flag) => flag.fmt(f),
            Self::Number(number) => write!(f, "{number}"),
            Self::String(text) => text.fmt(f),
            Self::Array(items) => items.fmt(f),
            Self::Object(members) => members.fmt(f),
            Self::Null => f.write_str("null"),
            Self::Unknown => f.write_str("[unknown]"),
            Self::Secret(_) => f.write_str("[secret]"),
            Self::Asset(_) => f.write_str("[asset]"),
            Self::Archive(_) => f.write_str("[archive]"),
        }
    }
}
