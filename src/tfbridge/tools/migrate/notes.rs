//! The list of what the user has to look at. What holds for many instances of a block stands on it once.

use std::collections::BTreeSet;

use indexmap::IndexMap;

#[derive(Default)]
pub(super) struct Notes {
    general: Vec<String>,
    /// By block and text, the first address and the number of others.
    of_objects: IndexMap<(String, String), (String, usize)>,
    /// By Terraform type and advice.
    properties: IndexMap<(String, &'static str), BTreeSet<String>>,
}

impl Notes {
    pub(super) fn extend(&mut self, notes: impl IntoIterator<Item = String>) {
        self.general.extend(notes);
    }

    pub(super) fn add(&mut self, note: String) {
        self.general.push(note);
    }

    pub(super) fn about(&mut self, block: &str, address: &str, text: &str) {
        let entry = self.of_objects.entry((block.to_owned(), text.to_owned()));
        entry.and_modify(|(_, others)| *others += 1).or_insert_with(|| (address.to_owned(), 0));
    }

    pub(super) fn about_properties(&mut self, type_name: &str, advice: &'static str, names: Vec<String>) {
        if !names.is_empty() {
            self.properties.entry((type_name.to_owned(), advice)).or_default().extend(names);
        }
    }

    pub(super) fn into_lines(self) -> Vec<String> {
        let of_objects = self.of_objects.into_iter().map(|((_, text), (address, others))| match others {
            0 => format!("{address}: {text}"),
            _ => format!("{address} and {others} more of its block: {text}"),
        });
        let of_types = self.properties.into_iter().map(|((type_name, advice), names)| {
            format!("{type_name}: {advice}: {}", names.into_iter().collect::<Vec<_>>().join(", "))
        });
        self.general.into_iter().chain(of_objects).chain(of_types).collect()
    }
}
