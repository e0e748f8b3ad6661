//! Exact decimal numbers.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use bigdecimal::{BigDecimal, ToPrimitive};

/// The most digits, and the largest exponent, that a number may have. Terraform keeps about 155 digits,
/// and writes numbers out in full.
const MAX_DIGITS: usize = 4096;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Number(Form);

/// Each number has one.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Form {
    NegativeInfinity,
    /// Nearly all numbers are counts and ports.
    Whole(i64),
    /// Without trailing zeros, so that equal numbers print alike.
    Decimal(Arc<BigDecimal>),
    Infinity,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum NumberError {
    #[error("expected a number, found a string that is not one")]
    Syntax,
    #[error("the number is past the limit of {MAX_DIGITS} digits, or has an exponent past that")]
    TooLarge,
}

impl Number {
    /// The shortest decimal that reads back as this double: 0.1 is one tenth. `None` for NaN.
    pub fn from_f64(double: f64) -> Option<Self> {
        let whole = double.to_i32().filter(|&whole| f64::from(whole).total_cmp(&double).is_eq());
        whole.map_or_else(|| double.to_string().parse().ok(), |whole| Some(i64::from(whole).into()))
    }

    /// The nearest double; an infinity past its range.
    pub fn to_f64(&self) -> f64 {
        // Through text, because only that way is correctly rounded.
        self.to_small().map_or_else(|| self.to_string().parse().unwrap_or(f64::NAN), f64::from)
    }

    /// One that needs no detour through text.
    fn to_small(&self) -> Option<i32> {
        self.to_i64()?.try_into().ok()
    }

    /// Whether the number comes back from a double with the same digits.
    pub fn survives_f64(&self) -> bool {
        self.to_small().is_some()
            || (self.to_decimal().is_some() && Self::from_f64(self.to_f64()).as_ref() == Some(self))
    }

    /// The double that is this very number, such as 0.5 but not 0.1.
    pub fn to_exact_f64(&self) -> Option<f64> {
        let double = self.to_f64();
        match self.to_decimal() {
            Some(decimal) => (BigDecimal::try_from(double).ok()? == *decimal).then_some(double),
            None => Some(double),
        }
    }

    fn to_decimal(&self) -> Option<Cow<'_, BigDecimal>> {
        match &self.0 {
            Form::Whole(whole) => Some(Cow::Owned((*whole).into())),
            Form::Decimal(decimal) => Some(Cow::Borrowed(decimal)),
            Form::Infinity | Form::NegativeInfinity => None,
        }
    }

    pub fn is_whole(&self) -> bool {
        self.to_decimal().is_some_and(|decimal| decimal.fractional_digit_count() <= 0)
    }

    pub fn to_i64(&self) -> Option<i64> {
        if let Form::Whole(whole) = self.0 { Some(whole) } else { None }
    }
}

impl From<i64> for Number {
    fn from(whole: i64) -> Self {
        Self(Form::Whole(whole))
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        let side = |it: &Self| i8::from(it.0 == Form::Infinity) - i8::from(it.0 == Form::NegativeInfinity);
        match (&self.0, &other.0) {
            (Form::Whole(ours), Form::Whole(theirs)) => ours.cmp(theirs),
            _ => (side(self), self.to_decimal()).cmp(&(side(other), other.to_decimal())),
        }
    }
}

impl FromStr for Number {
    type Err = NumberError;

    /// Takes what Terraform converts: `1e3`, `0.10`, `Inf`; not ` 1`, `0x10` or `1_000`.
    fn from_str(text: &str) -> Result<Self, NumberError> {
        if let Some(whole) = text.parse::<i64>().ok().filter(|_| text.len() <= MAX_DIGITS) {
            return Ok(whole.into());
        }
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        if matches!(unsigned, "Inf" | "inf") {
            return Ok(Self(if text.starts_with('-') { Form::NegativeInfinity } else { Form::Infinity }));
        }
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let magnitude = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
        let digits = whole.len() + fraction.len();
        let all_digits =
            [whole, fraction, magnitude].iter().all(|part| part.bytes().all(|b| b.is_ascii_digit()));
        if !all_digits || digits == 0 || magnitude.is_empty() {
            return Err(NumberError::Syntax);
        }
        // What was accepted must be accepted again once it is written out in full.
        let written = magnitude.parse::<usize>().map_or(usize::MAX, |zeros| zeros.saturating_add(digits));
        if written > MAX_DIGITS {
            return Err(NumberError::TooLarge);
        }
        let decimal = BigDecimal::from_str(text).map_err(|_| NumberError::Syntax)?.normalized();
        // Converting writes the zeros out first.
        let whole = (-18..=0).contains(&decimal.fractional_digit_count()).then(|| decimal.to_i64()).flatten();
        Ok(Self(whole.map_or_else(|| Form::Decimal(decimal.into()), Form::Whole)))
    }
}

/// In full, never with an exponent.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Form::NegativeInfinity => f.write_str("-Inf"),
            Form::Whole(whole) => write!(f, "{whole}"),
            Form::Decimal(decimal) => decimal.write_plain_string(f),
            Form::Infinity => f.write_str("+Inf"),
        }
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_converts_as_in_terraform() {
        for (text, want) in [("1e3", "1000"), ("0.10", "0.1"), ("-0", "0"), (".5", "0.5"), ("Inf", "+Inf")] {
            assert_eq!(text.parse::<Number>().unwrap().to_string(), want);
        }
        for text in ["", " 1", "0x10", "1_000", "1e", "--1", "NaN", "."] {
            assert_eq!(text.parse::<Number>(), Err(NumberError::Syntax), "{text}");
        }
    }

    #[test]
    fn numbers_compare_by_size_whatever_their_form() {
        let number = |text: &str| text.parse::<Number>().unwrap();
        let rising =
            ["-Inf", "-1e30", "-2", "-0.5", "0", "1.5", "9223372036854775807", "9223372036854775808", "Inf"];
        assert!(rising.map(number).is_sorted_by(|a, b| a < b));
        assert_eq!([number("1e3"), number("1000.0"), number("-0.0")], [1000, 1000, 0].map(Number::from));
    }

    #[test]
    fn a_huge_exponent_is_refused_without_writing_it_out() {
        assert_eq!("1e999999999999999999999".parse::<Number>(), Err(NumberError::TooLarge));
        assert_eq!("1e-5000".parse::<Number>(), Err(NumberError::TooLarge));
    }

    #[test]
    fn doubles_are_told_from_what_they_round() {
        let number = |text: &str| text.parse::<Number>().unwrap();
        assert!(number("0.1").survives_f64() && number("0.1").to_exact_f64().is_none());
        assert_eq!(number("0.5").to_exact_f64(), Some(0.5));
        assert!(!number("9007199254740993").survives_f64());
        assert!(!number("1e400").survives_f64());
    }
}
