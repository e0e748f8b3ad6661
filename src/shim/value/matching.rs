//! Finding the elements of a set that fit a pattern, without comparing each with each.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::HashMap;
use foldhash::fast::RandomState;

use super::Value;

/// Each table costs a pass over the candidates, and sets of unlike elements have as many layouts as elements.
const MOST_TABLES: usize = 4;

/// An index over candidates. A pattern is a value in which an unknown stands for anything.
///
/// Patterns that have their unknowns in the same places share one hash table. Once there are too many such layouts,
/// a pattern is looked for among the candidates that have its rarest part.
pub struct Matcher<'a> {
    candidates: &'a [Value],
    taken: Vec<bool>,
    /// All before this one are taken.
    first_free: usize,
    hasher: RandomState,
    tables: Vec<(Holes, Index)>,
    by_part: Option<Index>,
}

/// Where a pattern says nothing.
#[derive(PartialEq)]
enum Holes {
    None,
    Whole,
    /// By the position of each child that has any.
    Inside(Vec<(usize, Holes)>),
}

/// Nothing inside a set or a dynamic value has a position or a settled type, so the caller compares those.
fn is_open(pattern: &Value) -> bool {
    matches!(pattern, Value::Unknown | Value::Set(_) | Value::Dynamic(_)) && !pattern.is_known()
}

impl Holes {
    fn of(pattern: &Value) -> Self {
        match pattern {
            _ if is_open(pattern) => Self::Whole,
            Value::List(_) | Value::Map(_) => {
                let children = pattern.children().map(Self::of).enumerate();
                let inside: Vec<_> = children.filter(|(_, holes)| *holes != Self::None).collect();
                if inside.is_empty() { Self::None } else { Self::Inside(inside) }
            }
            _ => Self::None,
        }
    }

    /// Hashes the value without what is in the holes.
    fn hash(&self, value: &Value, hasher: &mut impl Hasher) {
        match self {
            Self::None => value.hash(hasher),
            Self::Whole => {}
            Self::Inside(inside) => {
                let mut inside = inside.iter().peekable();
                for (position, child) in value.children().enumerate() {
                    let holes = inside.next_if(|(at, _)| *at == position);
                    holes.map_or(&Self::None, |(_, holes)| holes).hash(child, hasher);
                }
            }
        }
    }
}

fn agrees(pattern: &Value, candidate: &Value) -> bool {
    match (pattern, candidate) {
        (Value::List(ours), Value::List(theirs)) => {
            ours.len() == theirs.len()
                && ours.iter().zip(theirs.iter()).all(|(ours, theirs)| agrees(ours, theirs))
        }
        (Value::Map(ours), Value::Map(theirs)) => {
            ours.len() == theirs.len()
                && ours
                    .iter()
                    .zip(theirs.iter())
                    .all(|(ours, theirs)| ours.0 == theirs.0 && agrees(ours.1, theirs.1))
        }
        _ => is_open(pattern) || pattern == candidate,
    }
}

/// Calls `look` with a hash of each thing that the value says, and of where it says it.
fn each_part(value: &Value, place: u64, hasher: &RandomState, look: &mut impl FnMut(u64)) {
    match value {
        _ if is_open(value) => {}
        Value::List(_) | Value::Map(_) => {
            for (step, child) in value.steps() {
                each_part(child, hasher.hash_one((place, step)), hasher, look);
            }
        }
        _ => look(hasher.hash_one((place, value))),
    }
}

/// By hash, a chain of candidates in their order.
#[derive(Default)]
struct Index {
    /// The first link and the length.
    chains: HashMap<u64, (Option<usize>, usize)>,
    /// A candidate and the next link.
    links: Vec<(usize, Option<usize>)>,
}

impl Index {
    /// Puts the candidate first.
    fn add(&mut self, hash: u64, candidate: usize) {
        let (first, length) = self.chains.entry(hash).or_default();
        self.links.push((candidate, first.replace(self.links.len())));
        *length += 1;
    }

    fn length(&self, hash: u64) -> usize {
        self.chains.get(&hash).map_or(0, |(_, length)| *length)
    }

    /// Those that are taken leave the chain, so that none is passed twice.
    fn find(&mut self, hash: u64, taken: &[bool], fits: impl Fn(usize) -> bool) -> Option<usize> {
        let (first, length) = self.chains.get_mut(&hash)?;
        let (mut before, mut link) = (None::<usize>, *first);
        loop {
            let (candidate, next) = self.links[link?];
            if taken[candidate] {
                *before.map_or(&mut *first, |before| &mut self.links[before].1) = next;
                *length -= 1;
            } else if fits(candidate) {
                return Some(candidate);
            } else {
                before = link;
            }
            link = next;
        }
    }
}

impl<'a> Matcher<'a> {
    pub fn new(candidates: &'a [Value]) -> Self {
        let (taken, hasher) = (vec![false; candidates.len()], RandomState::default());
        Self { candidates, taken, first_free: 0, hasher, tables: Vec::new(), by_part: None }
    }

    /// Takes the first candidate, not yet taken, that agrees with the pattern and that `accept` likes.
    /// A set or a dynamic value that holds an unknown agrees with anything: `accept` must look at those.
    pub fn take(&mut self, pattern: &Value, accept: impl Fn(&Value) -> bool) -> Option<usize> {
        let candidates = self.candidates;
        self.look_for(pattern, |index| accept(&candidates[index])).inspect(|&found| self.take_at(found))
    }

    pub fn take_at(&mut self, index: usize) {
        self.taken[index] = true;
    }

    /// Finds the same and leaves it there. `accept` goes by the candidate's position.
    pub fn look_for(&mut self, pattern: &Value, accept: impl Fn(usize) -> bool) -> Option<usize> {
        let candidates = self.candidates;
        let fits = |index: usize| agrees(pattern, &candidates[index]) && accept(index);
        self.first_free += self.taken[self.first_free..].iter().take_while(|taken| **taken).count();
        // Two sets that are alike come in the same order, and need no index.
        let first = Some(self.first_free).filter(|&first| first < candidates.len())?;
        if fits(first) { Some(first) } else { self.find(pattern, &fits) }
    }

    fn find(&mut self, pattern: &Value, fits: &dyn Fn(usize) -> bool) -> Option<usize> {
        let Self { candidates, taken, hasher, tables, by_part, .. } = self;
        let free = || candidates.iter().enumerate().rev().filter(|(index, _)| !taken[*index]);
        let hash = |holes: &Holes, value| {
            let mut hasher = hasher.build_hasher();
            holes.hash(value, &mut hasher);
            hasher.finish()
        };
        let holes = Holes::of(pattern);
        let (key, mut position) = (hash(&holes, pattern), tables.iter().position(|(it, _)| *it == holes));
        if position.is_none() && tables.len() < MOST_TABLES {
            let mut table = Index::default();
            table.chains.reserve(free().count());
            free().for_each(|(index, candidate)| table.add(hash(&holes, candidate), index));
            position = Some(tables.len());
            tables.push((holes, table));
        }
        if let Some(position) = position {
            return tables[position].1.find(key, taken, fits);
        }
        let by_part = by_part.get_or_insert_with(|| {
            let mut parts = Index::default();
            for (index, candidate) in free() {
                parts.add(0, index);
                each_part(candidate, 0, hasher, &mut |part| parts.add(part, index));
            }
            parts
        });
        let mut rarest = (by_part.length(0), 0);
        each_part(pattern, 0, hasher, &mut |part| rarest = rarest.min((by_part.length(part), part)));
        by_part.find(rarest.1, taken, fits)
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
    fn the_indexes_find_what_a_search_in_order_does() {
        let mut random = fastrand::Rng::with_seed(20);
        let mut draw = |holes: u8| {
            let mut leaf = || if random.u8(..8) < holes { Value::Unknown } else { random.i64(0..3).into() };
            pair(Value::list([leaf(), leaf(), Value::set([leaf()])]), pair(leaf(), leaf()))
        };
        let candidates: Vec<Value> = (0..300).map(|_| draw(0)).collect();
        let (mut matcher, mut free) = (Matcher::new(&candidates), (0..300).collect::<Vec<usize>>());
        for round in 0..400 {
            let pattern = draw(2);
            let accept = |it: &Value| *it.get("port").get("port") != (round % 5).into();
            let fits = |index: &usize| agrees(&pattern, &candidates[*index]) && accept(&candidates[*index]);
            let want = free.iter().position(fits).map(|position| free.remove(position));
            assert_eq!(matcher.take(&pattern, accept), want, "{pattern:?}");
        }
        assert!(matcher.by_part.is_some() && matcher.left().eq(free));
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
