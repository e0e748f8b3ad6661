//! Provider versions, and Terraform's constraints on them.

use std::fmt;
use std::str::FromStr;

use semver::Version;

use super::ParseError;

const MAX_VERSION_LENGTH: usize = 128;

/// Reads `1`, `1.2` or `1.2.3`, with any prerelease and build suffix. The result is safe in a path.
pub fn parse_version(text: &str) -> Option<Version> {
    parse_partial(text).map(|(version, _)| version)
}

/// Also returns how many numbers were written.
fn parse_partial(text: &str) -> Option<(Version, usize)> {
    let (numbers, suffix) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
    let mut numbers: Vec<u64> =
        numbers.split('.').map(|number| number.parse().ok()).collect::<Option<_>>()?;
    let written = numbers.len();
    if written > 3 || text.len() > MAX_VERSION_LENGTH {
        return None;
    }
    numbers.resize(3, 0);
    let version = Version::parse(&format!("{}.{}.{}{suffix}", numbers[0], numbers[1], numbers[2])).ok()?;
    Some((version, written))
}

/// In the order in which a lock file lists terms about the same version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Operator {
    Above,
    AtLeast,
    Exactly,
    SameMinor,
    SameMajor,
    AtMost,
    Below,
    Not,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Term {
    bound: Version,
    operator: Operator,
}

impl Term {
    fn parse(text: &str) -> Result<Self, String> {
        let rest = text.trim_start_matches(['=', '!', '<', '>', '~', '^']);
        let symbol = &text[..text.len() - rest.len()];
        let rest = rest.trim_start();
        let (bound, written) = parse_partial(rest).ok_or_else(|| {
            if rest.strip_prefix(['v', 'V']).and_then(parse_version).is_some() {
                "write the version without the `v`".to_owned()
            } else if rest.contains(char::is_whitespace) {
                "put a comma between its terms".to_owned()
            } else {
                format!("{rest:?} is not a version")
            }
        })?;
        let operator = match symbol {
            "" | "=" => Operator::Exactly,
            "!=" => Operator::Not,
            ">" => Operator::Above,
            ">=" => Operator::AtLeast,
            "<" => Operator::Below,
            "<=" => Operator::AtMost,
            "~>" if written == 3 => Operator::SameMinor,
            "~>" => Operator::SameMajor,
            _ => return Err(format!("`{symbol}` is not one of =, !=, >, >=, <, <= and ~>")),
        };
        Ok(Self { bound, operator })
    }

    fn allows(&self, version: &Version) -> bool {
        let bound = &self.bound;
        let order = version.cmp_precedence(bound);
        match self.operator {
            Operator::Exactly => version == bound,
            Operator::Not => version != bound,
            Operator::Above => order.is_gt(),
            Operator::AtLeast => order.is_ge(),
            Operator::Below => order.is_lt(),
            Operator::AtMost => order.is_le(),
            Operator::SameMajor => order.is_ge() && version.major == bound.major,
            Operator::SameMinor => {
                order.is_ge() && (version.major, version.minor) == (bound.major, bound.minor)
            }
        }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let symbol = match self.operator {
            Operator::Exactly => "",
            Operator::Not => "!= ",
            Operator::Above => "> ",
            Operator::AtLeast => ">= ",
            Operator::Below => "< ",
            Operator::AtMost => "<= ",
            Operator::SameMajor | Operator::SameMinor => "~> ",
        };
        let mut bound = self.bound.to_string();
        if self.operator == Operator::SameMajor {
            let short = format!("{}.{}", self.bound.major, self.bound.minor);
            bound.replace_range(..short.len() + ".0".len(), &short);
        }
        write!(f, "{symbol}{bound}")
    }
}

/// Terms that must all hold. It prints in the one normal form that Terraform accepts in a lock file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Constraint(Vec<Term>);

impl Constraint {
    pub fn exactly(version: Version) -> Self {
        Self(vec![Term { bound: version, operator: Operator::Exactly }])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The only version that can match, if the constraint names one.
    pub fn exact(&self) -> Option<&Version> {
        self.0.iter().find(|term| term.operator == Operator::Exactly).map(|term| &term.bound)
    }

    /// A prerelease matches only when it is named exactly.
    pub fn allows(&self, version: &Version) -> bool {
        (version.pre.is_empty() || self.exact().is_some()) && self.0.iter().all(|term| term.allows(version))
    }

    pub fn newest<'a>(&self, versions: impl IntoIterator<Item = &'a Version>) -> Option<Version> {
        versions.into_iter().filter(|version| self.allows(version)).max().cloned()
    }
}

impl FromStr for Constraint {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        let terms: Result<Vec<Term>, String> = text.split(',').map(|term| Term::parse(term.trim())).collect();
        let mut terms = terms.map_err(|reason| ParseError::Constraint { text: text.into(), reason })?;
        terms.sort();
        terms.dedup();
        Ok(Self(terms))
    }
}

impl fmt::Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::shim::value::strategies::seeded;

    #[test]
    fn a_bad_constraint_says_how_to_mend_it() {
        for (text, reason) in [
            ("v1.2.3", "without the `v`"),
            (">= 1 < 2", "put a comma"),
            ("^1.2", "`^` is not one of"),
            ("1.x", "\"1.x\" is not a version"),
            ("1.0,", "\"\" is not a version"),
        ] {
            let message = text.parse::<Constraint>().unwrap_err().to_string();
            assert!(message.contains(reason), "{text}: {message}");
        }
    }

    #[test]
    fn a_version_cannot_leave_its_folder() {
        for text in ["..", "1.0.0/../..", "1.0.0-../x", "1.0.0+a\\b", "1.0.0-a..b", "1.2.3.4", ""] {
            assert_eq!(parse_version(text), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn the_printed_form_means_the_same(
            terms in prop::collection::vec(r"(|=|!=|>|>=|<|<=|~>) ?[0-9]{1,2}(\.[0-9]{1,2}){0,2}(-rc[12])?", 0..4),
        ) {
            let constraint: Constraint = terms.join(",").parse().unwrap();
            prop_assert_eq!(constraint.to_string().parse::<Constraint>().unwrap(), constraint);
        }
    }
}
