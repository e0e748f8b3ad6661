//! Writing PCL: strings that stay strings, and names that no language trips over.

use std::collections::HashSet;

pub use crate::shim::tfconfig::quoted_piece as quoted;
use crate::tfbridge::mapping::names::{camel_case, lower_first, upper_first};

/// What PCL, or the programs that are generated from it, have a use for.
const RESERVED: &str = "pulumi config output options range resource invoke component null true false for in if \
    ctx err cfg fs os fmt json base64 hashlib crypto strings std args exports require module name package \
    default import export public private protected static internal class function new this object string \
    int float bool list dict map set type var let const main global open len str lambda";

/// `key = value` on a line each, in braces.
pub fn braces(members: &[String]) -> String {
    if members.is_empty() { "{}".to_owned() } else { format!("{{\n{}\n}}", members.join("\n")) }
}

/// The names of one program. They differ in more than case and underscores, since languages respell them.
pub struct Names(HashSet<String>);

impl Names {
    pub fn new(taken: impl IntoIterator<Item = String>) -> Self {
        Self(
            RESERVED
                .split(' ')
                .map(str::to_owned)
                .chain(taken.into_iter().map(|it| plain(&it).to_lowercase()))
                .collect(),
        )
    }

    /// The label if it is free, or else with the name of its `kind`, and then with a number.
    pub fn claim(&mut self, label: &str, kind: &str) -> String {
        let (label, kind) = (lower_first(&plain(label)), plain(kind));
        let label = if label.starts_with(|it: char| it.is_ascii_alphabetic()) {
            label
        } else {
            lower_first(&kind) + &label
        };
        let long = format!("{label}{}", upper_first(&kind));
        let numbered = (2..=self.0.len() + 2).map(|number| format!("{long}{number}"));
        let mut candidates = [label, long.clone()].into_iter().chain(numbered);
        candidates.find(|name| self.0.insert(name.to_lowercase())).unwrap_or(long)
    }
}

fn plain(label: &str) -> String {
    let words = label.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    camel_case(&words.collect::<Vec<_>>().join("_"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_free_in_every_language() {
        let mut names = Names::new(["zoo".to_owned()]);
        let labels = ["my-pen", "MY_PEN", "my_pen", "zoo", "default", "1st", "é"];
        assert_eq!(
            labels.map(|label| names.claim(label, "Pen")),
            ["myPen", "mYPENPen", "myPenPen2", "zooPen", "defaultPen", "pen1st", "pen"]
        );
    }
}
