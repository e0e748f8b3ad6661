//! Finding the elements of a set that fit a pattern, without comparing each with each.

use std::collections::{HashMap, VecDeque};

use super::Value;

/// An index over candidates. A pattern is a value in which an unknown stands for anything.
///
/// Patterns that have their unknowns in the same places share one hash table, so matching two sets costs
/// their size times the number of such layouts, which is small.
pub struct Matcher<'a> {
    candidates: &'a [Value],
    taken: Vec<bool>,
    tables: HashMap<Holes, HashMap<Value, VecDeque<usize>>>,
}

/// Where a pattern says nothing.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Holes {
    None,
    Whole,
    /// By the position of each child that has any.
    Inside(Vec<(usize, Holes)>),
}

impl Holes {
    fn of(pattern: &Value) -> Self {
        match pattern {
            // Nothing inside these has a position or a settled type, so the caller compares them.
            Value::Unknown | Value::Set(_) | Value::Dynamic(_) if !pattern.is_known() => Self::Whole,
            Value::List(_) | Value::Map(_) => {
                let children = pattern.children().map(Self::of).enumerate();
                let inside: Vec<_> = children.filter(|(_, holes)| *holes != Self::None).collect();
                if inside.is_empty() { Self::None } else { Self::Inside(inside) }
            }
            _ => Self::None,
        }
    }

    fn punch(&self, value: &Value) -> Value {
        match self {
            Self::None => value.clone(),
            Self::Whole => Value::Unknown,
            Self::Inside(inside) => {
                let mut inside = inside.iter().peekable();
                let mut positions = 0..;
                value.map_children(|_, child| {
                    let position = positions.next();
                    let holes = inside.next_if(|(at, _)| Some(*at) == position);
                    holes.map_or_else(|| child.clone(), |(_, holes)| holes.punch(child))
                })
            }
        }
    }
}

impl<'a> Matcher<'a> {
    pub fn new(candidates: &'a [Value]) -> Self {
        Self { candidates, taken: vec![false; candidates.len()], tables: HashMap::new() }
    }

    /// Takes the first candidate, not yet taken, that agrees with the pattern and that `accept` likes.
    /// A set or a dynamic value that holds an unknown agrees with anything: `accept` must look at those.
    pub fn take(&mut self, pattern: &Value, accept: impl Fn(&Value) -> bool) -> Option<usize> {
        let holes = Holes::of(pattern);
        let key = holes.punch(pattern);
        let table = self.tables.entry(holes).or_insert_with_key(|holes| {
            let mut table: HashMap<Value, VecDeque<usize>> = HashMap::new();
            for (index, candidate) in self.candidates.iter().enumerate() {
                table.entry(holes.punch(candidate)).or_default().push_back(index);
            }
            table
        });
        let bucket = table.get_mut(&key)?;
        while bucket.front().is_some_and(|&index| self.taken[index]) {
            bucket.pop_front();
        }
        let found = *bucket.iter().find(|&&index| !self.taken[index] && accept(&self.candidates[index]))?;
        self.taken[found] = true;
        Some(found)
    }

    /// The positions of the candidates that nothing has taken.
    pub fn left(&self) -> impl Iterator<Item = usize> {
        (0..self.candidates.len()).filter(|&index| !self.taken[index])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pair(name: Value, port: Value) -> Value {
        Value::map([("name".into(), name), ("port".into(), port)])
    }

    #[test]
    fn each_candidate_is_taken_once_and_in_order() {
        let candidates = [pair("a".into(), 1.into()), pair("b".into(), 2.into()), pair("b".into(), 3.into())];
        let mut matcher = Matcher::new(&candidates);
        let any_b = pair("b".into(), Value::Unknown);
        assert_eq!(matcher.take(&pair(Value::Unknown, 2.into()), |_| true), Some(1));
        assert_eq!(matcher.take(&any_b, |_| true), Some(2));
        assert_eq!(matcher.take(&any_b, |_| true), None);
        assert_eq!(matcher.take(&Value::Unknown, |_| false), None);
        assert_eq!(matcher.left().collect::<Vec<_>>(), [0]);
    }
}
