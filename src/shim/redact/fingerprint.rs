//! Polynomial hashes, with which a stretch of any length is compared in constant time.

use std::ops::Range;

const PRIME: u64 = (1 << 61) - 1;
/// Any large number will do. A collision only hides text that is no secret.
const BASE: u64 = 0x1a3c_59d7_e2b4_8f61;
/// Bytes are hashed this many at a time.
const STRIDE: usize = 16;

const POWERS: [u64; STRIDE + 1] = {
    let (mut powers, mut exponent) = ([1; STRIDE + 1], 1);
    while exponent <= STRIDE {
        powers[exponent] = multiply(powers[exponent - 1], BASE);
        exponent += 1;
    }
    powers
};

/// A URL's query has `+` for a space and its path does not, so the two count as one.
pub(super) fn folded(byte: u8) -> u8 {
    if byte == b'+' { b' ' } else { byte }
}

#[expect(clippy::cast_possible_truncation, reason = "both halves have at most 62 bits")]
const fn reduce(wide: u128) -> u64 {
    ((wide as u64 & PRIME) + (wide >> 61) as u64) % PRIME
}

const fn multiply(left: u64, right: u64) -> u64 {
    reduce(left as u128 * right as u128)
}

/// The hash of some text followed by at most [`STRIDE`] more bytes.
fn append(hash: u64, bytes: &[u8]) -> u64 {
    let mut sum = u128::from(hash) * u128::from(POWERS[bytes.len()]);
    for (&byte, &power) in bytes.iter().rev().zip(&POWERS) {
        sum += u128::from(folded(byte)) * u128::from(power);
    }
    reduce(sum)
}

pub(super) fn of(bytes: &[u8]) -> u64 {
    bytes.chunks(STRIDE).fold(0, append)
}

/// The factor by which `length` more bytes multiply a hash.
pub(super) fn shift(length: usize) -> u64 {
    if length <= STRIDE {
        return POWERS[length];
    }
    let half = shift(length / 2);
    multiply(multiply(half, half), POWERS[length % 2])
}

/// The hashes of a text's prefixes, at every [`STRIDE`] bytes.
pub(super) struct Prefixes<'a> {
    text: &'a [u8],
    hashes: Vec<u64>,
}

impl<'a> Prefixes<'a> {
    pub(super) fn of(text: &'a [u8]) -> Self {
        let mut hashes = vec![0];
        for chunk in text.chunks_exact(STRIDE) {
            hashes.push(append(hashes[hashes.len() - 1], chunk));
        }
        Self { text, hashes }
    }

    /// The hash of a stretch, given the [`shift`] of its length.
    pub(super) fn between(&self, span: Range<usize>, shift: u64) -> u64 {
        let up_to = |end: usize| append(self.hashes[end / STRIDE], &self.text[end - end % STRIDE..end]);
        (up_to(span.end) + PRIME - multiply(up_to(span.start), shift)) % PRIME
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stretch_hashes_as_it_would_alone() {
        let text: Vec<u8> = (0..=255).rev().step_by(3).collect();
        let prefixes = Prefixes::of(&text);
        for (start, end) in (0..=text.len()).flat_map(|end| (0..=end).map(move |start| (start, end))) {
            assert_eq!(prefixes.between(start..end, shift(end - start)), of(&text[start..end]));
        }
    }
}
