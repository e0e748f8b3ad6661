//! What one call leaves for a later one in the same run, because the engine would store it if it carried it.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::sync::Arc;

use super::listing::Kept;
use crate::shim::value::Value;
use crate::tfbridge::inputs::dependents::Replaced;
use crate::tfbridge::property::Property;

#[derive(Default)]
pub(super) struct Memory {
    /// The provider's configuration.
    pub settings: Value,
    /// The same as properties, with their secret marks.
    pub marked_settings: Arc<Property>,
    /// By URN, the inputs that have write-only values.
    pub write_only: HashMap<String, Property>,
    pub occasions: Occasions,
    pub replaced: Replaced,
    pub listing: Option<Kept>,
}

/// The call that came before a Diff, which is all that tells why the engine asks.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Occasion {
    /// A deployment. `renamed` if a replacement would get a new generated name; `awaiting` if the program
    /// gives an unknown input.
    Check { renamed: bool, awaiting: bool },
    /// A refresh, which shows the diff backwards, between the old and the new outputs.
    Read,
}

/// Each resource's last occasion, under a hash of its URN: a few bytes each keep a long run's memory flat.
#[derive(Default)]
pub(super) struct Occasions(HashMap<u64, Occasion>);

impl Occasions {
    pub(super) fn note(&mut self, urn: &str, occasion: Occasion) {
        self.0.insert(self.0.hasher().hash_one(urn), occasion);
    }

    pub(super) fn get(&self, urn: &str) -> Option<Occasion> {
        self.0.get(&self.0.hasher().hash_one(urn)).copied()
    }
}
