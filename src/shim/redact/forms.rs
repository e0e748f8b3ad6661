//! The forms that a secret takes before any encoding, and how short a one is still looked for.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::DISTINCTIVE;
use super::finder::{Bounds, Finder};

/// In a value, a shorter secret turns up as a word by chance.
pub const SHORTEST_WORD: usize = 4;
/// A shorter line or key says nothing.
const SHORTEST_PART: usize = 3;
/// A value that starts as a long secret does is a copy that was cut short.
const HEAD: usize = 256;
/// Messages cut and wrap long lines, so one is also known by its pieces.
const PIECE: usize = 32;

/// Where a secret is looked for. Hiding too much of a message costs little; a value that turns secret changes
/// what is stored, so there a chance match must be rare.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Haystack {
    Messages,
    Values,
}

impl Finder {
    pub fn add_secret(&mut self, secret: &str, haystack: Haystack) {
        for form in normal_forms(secret) {
            let trimmed = form.trim();
            let bounds = match (haystack, trimmed.len()) {
                (_, 0) | (Haystack::Values, 1) => continue,
                (Haystack::Values, _) if ["true", "false", "null"].contains(&trimmed) => Bounds::Alone,
                (Haystack::Values, ..SHORTEST_WORD) => Bounds::Alone,
                _ => Bounds::Anywhere,
            };
            if trimmed.len() < form.len() {
                self.add(form.as_bytes(), if form.len() < DISTINCTIVE { bounds } else { Bounds::Anywhere });
            }
            self.add(trimmed.as_bytes(), bounds);
            for variant in variants(trimmed) {
                self.add(variant.as_bytes(), bounds);
            }
            self.add_parts(trimmed, haystack);
        }
    }

    /// The key of a secret map, which is often an ordinary word.
    pub fn add_key(&mut self, key: &str, haystack: Haystack) {
        let [shortest_name, shortest] = match haystack {
            Haystack::Messages => [SHORTEST_PART; 2],
            Haystack::Values => [DISTINCTIVE, SHORTEST_WORD],
        };
        if !is_plain_name(key) && key.len() >= shortest {
            self.add_secret(key, haystack);
        } else if key.len() >= shortest_name {
            self.add(key.as_bytes(), Bounds::Word);
        }
    }

    fn add_parts(&mut self, secret: &str, haystack: Haystack) {
        if let (Haystack::Values, Some(head)) = (haystack, secret.as_bytes().get(..HEAD)) {
            self.add(head, Bounds::Anywhere);
        }
        for line in secret.split('\n').flat_map(|line| line.split('\r')).map(str::trim) {
            let bytes = line.as_bytes();
            let is_part = line.len() < secret.len() && !is_boilerplate(line);
            match haystack {
                Haystack::Values if is_part && line.len() >= DISTINCTIVE => {
                    self.add(bytes, Bounds::OutsideBase64);
                }
                Haystack::Messages if is_part && line.len() >= SHORTEST_PART => {
                    self.add(bytes, Bounds::Anywhere);
                }
                _ => {}
            }
            if haystack == Haystack::Messages && line.len() > 3 * PIECE {
                for piece in bytes.chunks_exact(PIECE).chain(bytes.rchunks_exact(PIECE).take(1)) {
                    self.add(piece, Bounds::Anywhere);
                }
            }
        }
    }
}

/// As given, composed and decomposed. The provider is sent the composed form.
fn normal_forms(secret: &str) -> Vec<Cow<'_, str>> {
    let mut forms = vec![Cow::from(secret)];
    if !secret.is_ascii() {
        forms.extend([secret.nfc().collect::<String>().into(), secret.nfd().collect::<String>().into()]);
        forms.sort_unstable();
        forms.dedup();
    }
    forms
}

/// What no decoder can undo.
fn variants(secret: &str) -> Vec<String> {
    let mut variants = exponent_forms(secret);
    // An accent at the start merges with whatever precedes it.
    if secret.starts_with(is_combining_mark) {
        variants.push(secret.trim_start_matches(is_combining_mark).to_owned());
    }
    // SQL and YAML double a quote.
    if secret.contains('\'') {
        variants.push(secret.replace('\'', "''"));
    }
    variants
}

/// A large or tiny number as Go prints a float: with all its digits, or with the ten of a `big.Float`.
fn exponent_forms(secret: &str) -> Vec<String> {
    let is_plain = secret.bytes().all(|byte| byte.is_ascii_digit() || b"-.".contains(&byte));
    let number = is_plain.then(|| secret.parse::<f64>().ok()).flatten();
    let Some(number) = number.filter(|number| number.is_normal() && !(1e-4..1e6).contains(&number.abs()))
    else {
        return Vec::new();
    };
    let as_go = |form: &String| {
        let (digits, exponent) = form.split_once('e')?;
        let digits = digits.trim_end_matches('0').trim_end_matches('.');
        Some(format!("{digits}e{:+03}", exponent.parse::<i32>().ok()?))
    };
    [format!("{number:e}"), format!("{number:.9e}")].iter().filter_map(as_go).collect()
}

/// A line that any document of its kind has: mere punctuation, PEM's armour or a script's interpreter.
fn is_boilerplate(line: &str) -> bool {
    line.bytes().all(|byte| b"{}[](),-".contains(&byte))
        || line.starts_with("#!/")
        || (line.ends_with("-----") && ["-----BEGIN ", "-----END "].iter().any(|it| line.starts_with(it)))
}

/// Whether a key reads like `password`, `DB_HOST`, `Name` or `tls.crt`, which other text has as well.
pub fn is_plain_name(key: &str) -> bool {
    let is_in = |case: fn(&u8) -> bool, bytes: &[u8]| bytes.iter().all(|it| case(it) || b"_-.".contains(it));
    let (bytes, capital) = (key.as_bytes(), usize::from(key.starts_with(|it: char| it.is_ascii_uppercase())));
    is_in(u8::is_ascii_uppercase, bytes) || is_in(u8::is_ascii_lowercase, &bytes[capital..])
}
