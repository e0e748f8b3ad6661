//! Undoing the encodings in which text repeats a secret. Each decoder takes off one layer wherever it finds
//! it, and remembers where each part came from.

use super::{DISTINCTIVE, Span};

/// A line of base64 or hex that is this long may go on in the next one.
const SHORTEST_WRAPPED: usize = 40;

type Decoder = fn(&[u8]) -> Option<Decoded>;

/// Each gives `None` for a text in which it finds nothing to decode.
pub(super) const DECODERS: [Decoder; 5] = [
    |text| unescape(text, b'\\', backslash),
    |text| unescape(text, b'%', |rest| Some((Unescaped::Byte(byte(rest.get(..2)?, 16)?), 2))),
    |text| unescape(text, b'&', entity),
    |text| BASE64.decode(text),
    |text| HEX.decode(text),
];

#[derive(Default)]
pub(super) struct Decoded {
    pub text: Vec<u8>,
    pieces: Vec<Piece>,
}

/// A part of the decoded text whose bytes come evenly from its source.
struct Piece {
    decoded: Span,
    source: Span,
    padding: usize,
}

impl Decoded {
    fn push(&mut self, bytes: &[u8], source: Span, padding: usize) {
        if !bytes.is_empty() {
            let start = self.text.len();
            self.text.extend_from_slice(bytes);
            self.pieces.push(Piece { decoded: start..self.text.len(), source, padding });
        }
    }

    /// What a span of the decoded text was before.
    pub(super) fn source(&self, span: &Span) -> Span {
        let piece = |at| &self.pieces[self.pieces.partition_point(|piece| piece.decoded.end <= at)];
        let (first, last) = (piece(span.start), piece(span.end - 1));
        let scaled = |piece: &Piece, at: usize| (at - piece.decoded.start).saturating_mul(piece.source.len());
        let start = first.source.start + scaled(first, span.start) / first.decoded.len();
        let end = last.source.start + scaled(last, span.end).div_ceil(last.decoded.len());
        start..end + if span.end == last.decoded.end { last.padding } else { 0 }
    }
}

enum Unescaped {
    Byte(u8),
    Letter(char),
}

/// What an escape stands for, and how many bytes it has after its first.
type Escape = Option<(Unescaped, usize)>;

fn unescape(text: &[u8], sign: u8, escape: fn(&[u8]) -> Escape) -> Option<Decoded> {
    let (mut decoded, mut copied) = (Decoded::default(), 0);
    for at in memchr::memchr_iter(sign, text) {
        let Some((unescaped, length)) = escape(&text[at + 1..]).filter(|_| at >= copied) else { continue };
        decoded.push(&text[copied..at], copied..at, 0);
        copied = at + 1 + length;
        match unescaped {
            Unescaped::Byte(byte) => decoded.push(&[byte], at..copied, 0),
            Unescaped::Letter(letter) => {
                decoded.push(letter.encode_utf8(&mut [0; 4]).as_bytes(), at..copied, 0);
            }
        }
    }
    (copied > 0).then(|| {
        decoded.push(&text[copied..], copied..text.len(), 0);
        decoded
    })
}

fn number(digits: &[u8], radix: u32) -> Option<u32> {
    let add = |sum: u32, &digit| sum.checked_mul(radix)?.checked_add(char::from(digit).to_digit(radix)?);
    digits.iter().try_fold(0, add).filter(|_| !digits.is_empty())
}

fn byte(digits: &[u8], radix: u32) -> Option<u8> {
    number(digits, radix)?.try_into().ok()
}

fn letter(digits: &[u8], radix: u32) -> Option<Unescaped> {
    char::from_u32(number(digits, radix)?).map(Unescaped::Letter)
}

/// What precedes `end`, which is near.
fn before(text: &[u8], end: u8) -> Option<&[u8]> {
    Some(&text[..text.iter().take(12).position(|&byte| byte == end)?])
}

/// The escapes of JSON, Go, Rust and shells.
fn backslash(rest: &[u8]) -> Escape {
    const CONTROLS: [&[u8]; 2] = [b"nrtabfv0", b"\n\r\t\x07\x08\x0c\x0b\0"];
    Some(match rest {
        [b'u', b'{', rest @ ..] => {
            let digits = before(rest, b'}')?;
            (letter(digits, 16)?, digits.len() + 3)
        }
        [b'u', rest @ ..] => match letter(rest.get(..4)?, 16) {
            Some(letter) => (letter, 5),
            None => (Unescaped::Letter(surrogate_pair(rest)?), 11),
        },
        [b'U', rest @ ..] => (letter(rest.get(..8)?, 16)?, 9),
        [b'x', rest @ ..] => (Unescaped::Byte(byte(rest.get(..2)?, 16)?), 3),
        [b'1'..=b'3', ..] => (Unescaped::Byte(byte(rest.get(..3)?, 8)?), 3),
        [sign, ..] if sign.is_ascii_punctuation() || *sign == b' ' => (Unescaped::Byte(*sign), 1),
        [name, ..] => (Unescaped::Byte(CONTROLS[1][memchr::memchr(*name, CONTROLS[0])?]), 1),
        [] => return None,
    })
}

/// `d83d\ude00`, as JSON spells what lies past U+FFFF.
fn surrogate_pair(text: &[u8]) -> Option<char> {
    let unit = |digits: &[u8]| u16::try_from(number(digits.get(..4)?, 16)?).ok();
    char::decode_utf16([unit(text)?, unit(text.get(4..)?.strip_prefix(b"\\u")?)?]).next()?.ok()
}

/// The escapes of XML and HTML, in which some services answer.
fn entity(rest: &[u8]) -> Escape {
    let name = before(rest, b';')?;
    let unescaped = match name {
        b"amp" => Unescaped::Byte(b'&'),
        b"lt" => Unescaped::Byte(b'<'),
        b"gt" => Unescaped::Byte(b'>'),
        b"quot" => Unescaped::Byte(b'"'),
        b"apos" => Unescaped::Byte(b'\''),
        [b'#', b'x' | b'X', digits @ ..] => letter(digits, 16)?,
        [b'#', digits @ ..] => letter(digits, 10)?,
        _ => return None,
    };
    Some((unescaped, name.len() + 1))
}

/// Bytes written as digits. Nothing says where in a run of them the encoded text starts, so each alignment is
/// tried, and what comes out as UTF-8 is kept. The `base64` crate takes only whole, well-formed input.
struct Alphabet {
    /// By byte, its value as a digit, or [`NO_DIGIT`].
    values: [u8; 256],
    bits: usize,
    /// After this many digits, a byte and a digit start together again.
    period: usize,
    /// Fewer digits are an ordinary word or number.
    shortest: usize,
}

const NO_DIGIT: u8 = u8::MAX;

const BASE64: Alphabet = Alphabet {
    values: values([
        b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
        b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_",
    ]),
    bits: 6,
    period: 4,
    shortest: 3,
};
const HEX: Alphabet =
    Alphabet { values: values([b"0123456789abcdef", b"0123456789ABCDEF"]), bits: 4, period: 2, shortest: 8 };

const fn values([digits, others]: [&[u8]; 2]) -> [u8; 256] {
    let (mut values, mut value) = ([NO_DIGIT; 256], 0_u8);
    while (value as usize) < digits.len() {
        values[digits[value as usize] as usize] = value;
        values[others[value as usize] as usize] = value;
        value += 1;
    }
    values
}

impl Alphabet {
    fn decode(&self, text: &[u8]) -> Option<Decoded> {
        let (mut decoded, mut digits, mut bytes, mut start) = (Decoded::default(), Vec::new(), Vec::new(), 0);
        while start < text.len() {
            let end = self.read_run(text, start, &mut digits);
            let padding = text[end..].iter().take(2).take_while(|&&byte| byte == b'=').count();
            for skipped in 0..self.period {
                let rest = digits.get(skipped..).unwrap_or_default();
                if rest.len() < self.shortest || (skipped > 0 && rest.len() * self.bits < DISTINCTIVE * 8) {
                    break;
                }
                self.pack(rest, &mut bytes);
                let mut offset = 0;
                for chunk in bytes.utf8_chunks() {
                    let (valid, until) = (chunk.valid().as_bytes(), offset + chunk.valid().len());
                    if valid.len() >= DISTINCTIVE || valid.len() == bytes.len() {
                        // Line ends are spread evenly over the run.
                        let scaled = |digit: usize| (skipped + digit).saturating_mul(end - start);
                        let from = start + scaled(offset * 8 / self.bits) / digits.len();
                        let to = start + scaled((until * 8).div_ceil(self.bits)).div_ceil(digits.len());
                        decoded.push(valid, from..to, if to == end { padding } else { 0 });
                        decoded.push(b"\0", to..to, 0);
                    }
                    offset = until + chunk.invalid().len();
                }
            }
            start = end + 1;
        }
        (!decoded.text.is_empty()).then_some(decoded)
    }

    /// Reads the digits from `start` on, and tells where they end.
    fn read_run(&self, text: &[u8], start: usize, digits: &mut Vec<u8>) -> usize {
        let (mut end, mut line) = (start, 0);
        digits.clear();
        for (at, &byte) in text.iter().enumerate().skip(start) {
            match (self.values[usize::from(byte)], byte) {
                (NO_DIGIT, b'\r') if line >= SHORTEST_WRAPPED => {}
                (NO_DIGIT, b'\n') if line >= SHORTEST_WRAPPED => line = 0,
                (NO_DIGIT, _) => break,
                (value, _) => {
                    digits.push(value);
                    (end, line) = (at + 1, line + 1);
                }
            }
        }
        end
    }

    fn pack(&self, digits: &[u8], bytes: &mut Vec<u8>) {
        let (mut pending, mut count) = (0_u16, 0);
        bytes.clear();
        for &digit in digits {
            (pending, count) = (pending << self.bits | u16::from(digit), count + self.bits);
            if count >= 8 {
                count -= 8;
                bytes.push((pending >> count).to_le_bytes()[0]);
            }
        }
    }
}
