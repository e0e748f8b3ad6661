//! Schemas by name, decoded on first use: AWS has over 2,000, and a stack uses a few.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;

use super::SchemaError;
use crate::shim::value::by_name;

type Decoder<T> = Arc<dyn Fn(Bytes) -> Result<T, SchemaError> + Send + Sync>;

#[derive(Clone)]
pub struct Catalog<T>(BTreeMap<String, Entry<T>>);

#[derive(Clone)]
struct Entry<T> {
    encoded: Bytes,
    decode: Decoder<T>,
    decoded: OnceLock<Result<Arc<T>, SchemaError>>,
}

impl<T> Entry<T> {
    fn decode(&self, name: &str) -> Result<Arc<T>, SchemaError> {
        (self.decode)(self.encoded.clone())
            .map(Arc::new)
            .map_err(|error| SchemaError(format!("{name}: {}", error.0)))
    }
}

impl<T> Default for Catalog<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> Catalog<T> {
    pub fn new(
        encoded: impl IntoIterator<Item = (String, Bytes)>,
        decode: impl Fn(Bytes) -> Result<T, SchemaError> + Send + Sync + 'static,
    ) -> Self {
        let decode: Decoder<T> = Arc::new(decode);
        let entry = |encoded| Entry { encoded, decode: decode.clone(), decoded: OnceLock::new() };
        Self(by_name(encoded.into_iter().map(|(name, encoded)| (name, entry(encoded))).collect()))
    }

    /// In sorted order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Decodes once and keeps the result.
    pub fn get(&self, name: &str) -> Option<Result<Arc<T>, SchemaError>> {
        let entry = self.0.get(name)?;
        Some(entry.decoded.get_or_init(|| entry.decode(name)).clone())
    }

    /// Decodes without keeping the result, for a pass over all entries.
    pub fn get_once(&self, name: &str) -> Option<Result<Arc<T>, SchemaError>> {
        Some(self.0.get(name)?.decode(name))
    }
}

impl<T: Clone> Catalog<T> {
    /// Adds the entries of `other` whose names `wanted` accepts.
    pub fn adopt(&mut self, other: &Self, wanted: impl Fn(&str) -> bool) {
        self.0.extend(
            other.0.iter().filter(|(name, _)| wanted(name)).map(|(name, e)| (name.clone(), e.clone())),
        );
    }
}
