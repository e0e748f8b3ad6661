//! Equality between two runs of a provider that makes up IDs, keys and times.
//!
//! Where equal requests got different answers, the two values stand for each other from then on. A provider
//! that always answers alike teaches nothing, and is compared exactly.

use std::collections::HashSet;

use crate::shim::value::{Path, Step, Value};

/// Pairs of what Terraform and Pulumi were told.
#[derive(Default)]
pub(super) struct Equivalences(HashSet<(Value, Value)>);

impl Equivalences {
    pub(super) fn learn(&mut self, left: &Value, right: &Value) {
        if left == right {
            return;
        }
        let (lefts, rights) = (left.children().count(), right.children().count());
        if lefts == rights && left.fields().keys().eq(right.fields().keys()) {
            left.children().zip(right.children()).for_each(|(left, right)| self.learn(left, right));
        }
        // Null is also what a lost value looks like, so it stands for nothing else by itself.
        if !left.is_null() && !right.is_null() {
            self.0.insert((left.clone(), right.clone()));
        }
    }

    /// The first place at which the two are not alike.
    pub(super) fn difference(&self, left: &Value, right: &Value) -> Option<Path> {
        if left == right || self.0.contains(&(left.clone(), right.clone())) {
            return None;
        }
        let below = |step: Step, left, right| Some([vec![step], self.difference(left, right)?].concat());
        let alike = match (left, right) {
            (Value::Dynamic(left), Value::Dynamic(right)) if left.0 == right.0 => {
                return self.difference(&left.1, &right.1);
            }
            (Value::List(left), Value::List(right)) if left.len() == right.len() => {
                let mut pairs = left.iter().zip(right.iter()).enumerate();
                return pairs.find_map(|(index, (left, right))| below(index.into(), left, right));
            }
            (Value::Map(left), Value::Map(right)) if left.keys().eq(right.keys()) => {
                return left
                    .iter()
                    .zip(right.values())
                    .find_map(|((key, left), right)| below(key.into(), left, right));
            }
            (Value::Set(left), Value::Set(right)) => self.pair_off(left.items(), right.items()),
            (Value::String(left), Value::String(right)) => self.built_alike(left, right),
            _ => false,
        };
        (!alike).then(Path::new)
    }

    fn pair_off(&self, left: &[Value], right: &[Value]) -> bool {
        let mut free: Vec<&Value> = right.iter().collect();
        left.len() == right.len()
            && left.iter().all(|item| {
                let partner = free.iter().position(|other| self.difference(item, other).is_none());
                partner.map(|index| free.remove(index)).is_some()
            })
    }

    /// Whether one template could have made both strings.
    fn built_alike(&self, left: &str, right: &str) -> bool {
        let pairs = self.0.iter().filter_map(|(from, to)| from.as_str().zip(to.as_str()));
        let mut pairs: Vec<_> = pairs
            .filter(|(from, to)| !from.is_empty() && left.contains(from) && right.contains(to))
            .collect();
        pairs.sort_by_key(|(from, to)| (std::cmp::Reverse(from.len()), *from, *to));
        pairs.iter().fold(left.to_owned(), |text, (from, to)| text.replace(from, to)) == right
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_provider_made_up_may_differ() {
        let object =
            |id: &str, label: &str| Value::map([("id".into(), id.into()), ("label".into(), label.into())]);
        let mut equivalences = Equivalences::default();
        assert_eq!(
            equivalences.difference(&object("i-1", "a"), &object("i-2", "a")),
            Some(vec!["id".into()])
        );
        equivalences.learn(&object("i-1", "a"), &object("i-2", "a"));
        assert_eq!(equivalences.difference(&object("i-1", "of i-1"), &object("i-2", "of i-2")), None);
        assert_eq!(
            equivalences.difference(&object("i-1", "a"), &object("i-2", "b")),
            Some(vec!["label".into()])
        );
        assert_eq!(
            equivalences.difference(&object("i-1", "a"), &object("i-3", "a")),
            Some(vec!["id".into()])
        );
        let set = |items: [&str; 2]| Value::set(items.map(Value::from));
        assert_eq!(equivalences.difference(&set(["i-1", "i-15"]), &set(["i-15", "i-2"])), None);
    }
}
