//! The values that the provider made up, and the references that give them.
//!
//! Pulumi's run gets other IDs, keys and times than Terraform's. So where such a value has gone into a
//! configuration, the flat step must refer to it.

use std::collections::HashMap;

use super::super::template::write_path;
use crate::shim::tfconfig::escape;
use crate::shim::value::{Path, Value};

/// Shorter text turns up by chance.
const DISTINCTIVE: usize = 6;

pub(super) struct Source {
    /// The position of its instance.
    pub instance: usize,
    pub reference: String,
    /// In this step's plan.
    pub is_unknown: bool,
    text: String,
    is_number: bool,
}

impl Source {
    pub(super) fn is_distinctive(&self) -> bool {
        self.text.len() >= DISTINCTIVE
    }
}

/// By the first bytes of their text.
#[derive(Default)]
pub(super) struct Sources(HashMap<Vec<u8>, Vec<Source>>);

/// Whether a source may stand at a place.
pub(super) type Allowed<'a> = &'a dyn Fn(&Source) -> bool;

impl Sources {
    /// Adds each string and number at or below the path. No reference leads into a set.
    pub(super) fn add(
        &mut self,
        instance: usize,
        address: &str,
        path: &Path,
        value: &Value,
        is_unknown: bool,
    ) {
        let text = match value.without_type() {
            Value::String(text) if !text.is_empty() => text.to_string(),
            Value::Number(number) if number.survives_f64() => number.to_string(),
            Value::List(_) | Value::Map(_) => {
                for (step, child) in value.steps() {
                    self.add(instance, address, &[path.clone(), vec![step]].concat(), child, is_unknown);
                }
                return;
            }
            _ => return,
        };
        let (reference, is_number) =
            (format!("${{{address}.{}}}", write_path(path)), value.as_str().is_none());
        self.0.entry(start(&text).into()).or_default().push(Source {
            instance,
            reference,
            is_unknown,
            text,
            is_number,
        });
    }

    /// The longest that the text starts with. Of equals an unknown comes first, and then the oldest.
    fn find(&self, text: &str, accepts: impl Fn(&Source) -> bool) -> Option<&Source> {
        let found = self.0.get(start(text))?.iter().filter(|it| text.starts_with(&it.text) && accepts(it));
        found.min_by_key(|it| {
            (std::cmp::Reverse(it.text.len()), !it.is_unknown, it.instance, it.reference.len())
        })
    }

    pub(super) fn number(&self, digits: &str, allowed: Allowed<'_>) -> Option<&Source> {
        self.find(digits, |it| it.is_number && it.text == digits && allowed(it))
    }

    /// A template that gives the text, and the sources in it.
    pub(super) fn template(&self, text: &str, allowed: Allowed<'_>) -> (String, Vec<&Source>) {
        let (mut template, mut used, mut copied) = (String::new(), Vec::new(), 0);
        for (at, _) in text.char_indices() {
            // A dollar sign would make an escape of the reference after it.
            if at < copied || text[copied..at].ends_with('$') {
                continue;
            }
            let accepts = |it: &Source| (it.text.len() == text.len() || it.is_distinctive()) && allowed(it);
            if let Some(source) = self.find(&text[at..], accepts) {
                template += &(escape(&text[copied..at]) + &source.reference);
                copied = at + source.text.len();
                used.push(source);
            }
        }
        (template + &escape(&text[copied..]), used)
    }
}

fn start(text: &str) -> &[u8] {
    &text.as_bytes()[..text.len().min(DISTINCTIVE)]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::super::template::{Piece, pieces};
    use super::*;
    use crate::shim::value::strategies::seeded;

    const MADE_UP: [(&str, &str); 4] =
        [("id", "pen-123"), ("arn", "pen-123/é"), ("short", "ab"), ("odd", "${a}%{")];

    fn sources() -> Sources {
        let mut sources = Sources::default();
        let pen = Value::map(MADE_UP.map(|(name, text)| (name.into(), text.into())));
        sources.add(0, "zoo_pen.a", &Path::new(), &pen, true);
        sources
    }

    #[test]
    fn the_longest_value_wins_and_a_short_one_only_as_the_whole() {
        for (text, expected) in [
            ("pen-123/é pen-123", "${zoo_pen.a.arn} ${zoo_pen.a.id}"),
            ("ab", "${zoo_pen.a.short}"),
            ("cab ${b}", "cab $${b}"),
        ] {
            assert_eq!(sources().template(text, &|_| true).0, expected);
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_template_gives_its_text_back(text in r"(pen-123|/é|ab|[$%{}]|\$\{a\}%\{){1,6}") {
            let piece = |piece| match piece {
                Piece::Text(text) => text,
                Piece::Reference(path) => MADE_UP.iter().find(|it| path[2] == it.0.into()).unwrap().1.to_owned(),
            };
            let template = sources().template(&text, &|_| true).0;
            prop_assert_eq!(pieces(&template).unwrap().into_iter().map(piece).collect::<String>(), text);
        }
    }
}
