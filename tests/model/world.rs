//! What really exists, and what happened to it, according to the fixture's store.

use serde_json::{Value, json};

use crate::program::{Field, Key, Kind, Slot, key_in, word};
use crate::support::Store;

/// The one key of the map `parents`.
pub const MAP_KEY: &str = "first";

#[derive(Clone, Debug)]
pub struct Object {
    pub key: Key,
    pub kind: Kind,
    /// Its key in the store.
    pub place: String,
    values: Value,
}

impl Object {
    fn text(&self, pointer: &str) -> Option<String> {
        self.values.pointer(pointer)?.as_str().map(str::to_owned)
    }

    pub fn output(&self, field: Field) -> Option<String> {
        self.text(&format!("/{}", word(field)))
    }

    pub fn input(&self, slot: Slot) -> Option<String> {
        let entry = if slot == Slot::Parents { format!("/{MAP_KEY}") } else { String::new() };
        self.text(&format!("/{}{entry}", word(slot)))
    }

    /// Tells this incarnation from every other.
    pub fn serial(&self) -> &str {
        self.values["serial"].as_str().unwrap()
    }

    /// How the fixture's messages and attachments name it.
    pub fn address(&self) -> String {
        format!("{}/{}", word(self.kind), self.place)
    }

    pub fn hangs_on(&self, other: &Self) -> bool {
        let address = json!(other.address());
        ["attached", "linked"].iter().any(|list| self.values[list].as_array().unwrap().contains(&address))
    }
}

pub fn objects(store: &Store) -> Vec<Object> {
    let of_kind = |kind| {
        store.keys(&word(kind)).into_iter().map(move |place| {
            let values = store.get(&word(kind), &place).unwrap();
            Object { key: key_in(values["owner"].as_str().unwrap()).unwrap(), kind, place, values }
        })
    };
    Kind::ALL.into_iter().flat_map(of_kind).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    Deleted,
    Vanished,
    Overwritten,
}

#[derive(Debug)]
pub enum Event {
    Began {
        serial: String,
    },
    /// `by` is the serial of the object that took it along or took its place.
    Ended {
        serial: String,
        cause: Cause,
        by: Option<String>,
    },
    Failed {
        error: String,
    },
}

/// The events since this was last called, in order, each with the resource that it befell.
pub fn take_events(store: &Store) -> Vec<(Key, Event)> {
    let event = |line: Value| {
        let text = |name: &str| line[name].as_str().map(str::to_owned);
        let event = match line["call"].as_str()? {
            "began" => Event::Began { serial: text("serial")? },
            "ended" => {
                let cause = serde_json::from_value(line["cause"].clone()).unwrap();
                Event::Ended { serial: text("serial")?, cause, by: text("by") }
            }
            "failed" => Event::Failed { error: text("error")? },
            _ => return None,
        };
        Some((key_in(&text("owner").unwrap()).unwrap(), event))
    };
    let events = store.log().into_iter().filter_map(event).collect();
    store.clear_log();
    events
}
