//! Finding many texts at once, under any of the encodings in [`decode`](super::decode).
//!
//! A needle is kept as its first bytes, its length and a fingerprint. So adding one costs a pass over it and
//! rebuilds nothing, and a search costs the same however many there are.

use std::cell::LazyCell;
use std::hash::BuildHasher;

use foldhash::HashMap;

use super::decode::DECODERS;
use super::fingerprint::{self, Prefixes, folded};
use super::{DISTINCTIVE, Span};

/// How many encodings may lie on top of each other.
const DEEPEST: usize = 5;

/// What may stand beside a needle. The loosest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bounds {
    Anywhere,
    /// Not in the middle of longer base64: a line of a private key can be part of its public key.
    OutsideBase64,
    /// No letter or digit touches it.
    Word,
    /// The text has no other letter or digit.
    Alone,
}

impl Bounds {
    /// `words` reaches from the text's first letter or digit to its last.
    fn admit(self, text: &[u8], span: &Span, words: impl FnOnce() -> Span) -> bool {
        let neighbours = [text[..span.start].last(), text.get(span.end)];
        let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/".contains(byte);
        match self {
            Self::Anywhere => true,
            Self::OutsideBase64 => !neighbours.iter().all(|byte| byte.is_some_and(is_base64)),
            Self::Word => !neighbours.iter().flatten().any(|byte| byte.is_ascii_alphanumeric()),
            Self::Alone => {
                let words = words();
                span.start <= words.start && words.end <= span.end
            }
        }
    }
}

#[derive(Default)]
pub struct Finder {
    /// By first bytes, each length that a needle has, with its [`fingerprint::shift`].
    lengths: HashMap<u64, Vec<(usize, u64)>>,
    /// By length and fingerprint.
    needles: HashMap<(usize, u64), Bounds>,
    /// Which lengths under [`DISTINCTIVE`] are in use.
    short: [bool; DISTINCTIVE],
}

/// The leading 1 tells the bytes of a short needle from those of a longer one.
fn anchor(bytes: &[u8]) -> u64 {
    bytes.iter().take(DISTINCTIVE).fold(1, |anchor, &byte| anchor << 8 | u64::from(folded(byte)))
}

impl Finder {
    pub fn is_empty(&self) -> bool {
        self.needles.is_empty()
    }

    pub(super) fn add(&mut self, needle: &[u8], mut bounds: Bounds) {
        let length = needle.len();
        match length {
            0 => return,
            1..DISTINCTIVE => (self.short[length], bounds) = (true, bounds.max(Bounds::Word)),
            _ => {}
        }
        let known = self.needles.entry((length, fingerprint::of(needle))).or_insert(bounds);
        *known = bounds.min(*known);
        let lengths = self.lengths.entry(anchor(needle)).or_insert_with(|| Vec::with_capacity(1));
        if lengths.iter().all(|&(other, _)| other != length) {
            lengths.push((length, fingerprint::shift(length)));
        }
    }

    /// Adds the places where a needle stands as it is.
    fn scan(&self, text: &[u8], spans: &mut Vec<Span>) {
        const MARK: u64 = 1 << (8 * DISTINCTIVE);
        let prefixes = LazyCell::new(|| Prefixes::of(text));
        let words = LazyCell::new(|| {
            let first = text.iter().position(u8::is_ascii_alphanumeric).unwrap_or(text.len());
            first..text.iter().rposition(u8::is_ascii_alphanumeric).map_or(0, |last| last + 1)
        });
        let mut verify = |start: usize, lengths: &[(usize, u64)]| {
            for &(length, shift) in lengths.iter().filter(|(length, _)| start + length <= text.len()) {
                let span = start..start + length;
                let bounds = self.needles.get(&(length, prefixes.between(span.clone(), shift)));
                if bounds.is_some_and(|bounds| bounds.admit(text, &span, || (*words).clone())) {
                    join(spans, span);
                }
            }
        };
        let mut window = 0;
        for (last, &byte) in text.iter().enumerate() {
            window = (window << 8 | u64::from(folded(byte))) & (MARK - 1);
            if let Some(lengths) = self.lengths.get(&(window | MARK)).filter(|_| last + 1 >= DISTINCTIVE) {
                verify(last + 1 - DISTINCTIVE, lengths);
            }
        }
        for length in (1..DISTINCTIVE).filter(|&length| self.short[length]) {
            for (start, bytes) in text.windows(length).enumerate() {
                if start == 0 || !text[start - 1].is_ascii_alphanumeric() {
                    self.lengths.get(&anchor(bytes)).inspect(|lengths| verify(start, lengths));
                }
            }
        }
    }
}

/// Adds a span, as part of the last one if it starts inside that.
fn join(spans: &mut Vec<Span>, span: Span) {
    match spans.last_mut() {
        Some(last) if (last.start..=last.end).contains(&span.start) => last.end = last.end.max(span.end),
        _ => spans.push(span),
    }
}

/// Where the needles of any of the finders are, however they are encoded. The spans are in order and apart.
pub fn find(finders: &[&Finder], text: &str) -> Vec<Span> {
    let finders: Vec<&Finder> = finders.iter().copied().filter(|finder| !finder.is_empty()).collect();
    if finders.is_empty() {
        return Vec::new();
    }
    let mut found = Search { finders, done: HashMap::default() }.spans(text.as_bytes(), DEEPEST);
    found.sort_unstable_by_key(|span| span.start);
    let mut spans = Vec::new();
    for Span { mut start, mut end } in found {
        while !text.is_char_boundary(start) {
            start -= 1;
        }
        while !text.is_char_boundary(end) {
            end += 1;
        }
        join(&mut spans, start..end);
    }
    spans
}

struct Search<'a> {
    finders: Vec<&'a Finder>,
    /// By the hash of a decoded text and its depth. Decoding in another order mostly gives the same text.
    done: HashMap<u64, Vec<Span>>,
}

impl Search<'_> {
    fn spans(&mut self, text: &[u8], depth: usize) -> Vec<Span> {
        let mut spans = Vec::new();
        self.finders.iter().for_each(|finder| finder.scan(text, &mut spans));
        for decoded in DECODERS.iter().filter(|_| depth > 0).filter_map(|decode| decode(text)) {
            let key = self.done.hasher().hash_one((depth, &decoded.text));
            let inside = self.done.remove(&key).unwrap_or_else(|| self.spans(&decoded.text, depth - 1));
            spans.extend(inside.iter().map(|span| decoded.source(span)));
            self.done.insert(key, inside);
        }
        spans
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bounds_say_what_may_stand_beside_a_needle() {
        let texts = ["walrus", "(walrus)", "a walrus", "awalrus", "awalrus/", "a walru"];
        for (bounds, found) in
            [(Bounds::Alone, 2), (Bounds::Word, 3), (Bounds::OutsideBase64, 4), (Bounds::Anywhere, 5)]
        {
            let mut finder = Finder::default();
            finder.add(b"walrus", bounds);
            let hits: Vec<_> = texts.into_iter().filter(|text| !find(&[&finder], text).is_empty()).collect();
            assert_eq!(hits, texts[..found], "{bounds:?}");
        }
    }

    #[test]
    fn needles_that_start_alike_share_one_comparison() {
        let mut finder = Finder::default();
        (1000..2000).for_each(|n| finder.add(format!("-----BEGIN {n}").as_bytes(), Bounds::Anywhere));
        assert_eq!(finder.lengths.values().flatten().count(), 1);
        assert_eq!(find(&[&finder], "-----BEGIN 0999 -----BEGIN 1234 -----BEGIN 1999"), [16..31, 32..47]);
    }
}
