//! Pulumi's property paths, such as `rules[0].port`, `tags["a.b"]` and `rules[*].port`.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Segment {
    Key(String),
    Index(usize),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PropertyPath(pub Vec<Segment>);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{path:?} is not a property path: {reason}")]
pub struct InvalidPath {
    path: String,
    reason: &'static str,
}

impl Segment {
    /// The engine reads the key `*` as any key or index, however it is written.
    pub fn is_wildcard(&self) -> bool {
        matches!(self, Self::Key(key) if key == "*")
    }
}

impl PropertyPath {
    /// The top-level property that the path starts with.
    pub fn root(&self) -> Option<&str> {
        match self.0.first()? {
            Segment::Key(key) => Some(key),
            Segment::Index(_) => None,
        }
    }
}

impl FromStr for PropertyPath {
    type Err = InvalidPath;

    fn from_str(path: &str) -> Result<Self, InvalidPath> {
        let invalid = |reason| InvalidPath { path: path.to_owned(), reason };
        let (mut rest, mut segments) = (path, Vec::new());
        while !rest.is_empty() {
            let segment;
            if let Some(quoted) = rest.strip_prefix("[\"") {
                (segment, rest) = quoted_key(quoted).ok_or(invalid("a quoted key must end in \"]"))?;
            } else if let Some(bracketed) = rest.strip_prefix('[') {
                let inside;
                (inside, rest) = bracketed.split_once(']').ok_or(invalid("a bracket is not closed"))?;
                segment = match inside {
                    "*" => Segment::Key(inside.to_owned()),
                    _ => Segment::Index(
                        inside.parse().map_err(|_| invalid("brackets hold a number, * or a quoted key"))?,
                    ),
                };
            } else {
                let name;
                (name, rest) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
                if name.is_empty() {
                    return Err(invalid("a name is missing"));
                }
                segment = Segment::Key(name.to_owned());
            }
            segments.push(segment);
            rest = rest.strip_prefix('.').filter(|rest| !rest.is_empty()).unwrap_or(rest);
        }
        Ok(Self(segments))
    }
}

/// Only a quote is escaped, so a backslash stands for itself.
fn quoted_key(text: &str) -> Option<(Segment, &str)> {
    let (end, _) = text.match_indices('"').find(|(at, _)| !text[..*at].ends_with('\\'))?;
    Some((Segment::Key(text[..end].replace("\\\"", "\"")), text[end + 1..].strip_prefix(']')?))
}

impl fmt::Display for PropertyPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_word = |key: &str| key.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '\\');
        // Between quotes, a last backslash would escape the closing one.
        let is_plain = |key: &str| {
            !key.is_empty() && (is_word(key) || (key.ends_with('\\') && !key.contains(['.', '['])))
        };
        for (position, segment) in self.0.iter().enumerate() {
            match segment {
                Segment::Key(key) if is_plain(key) => {
                    write!(f, "{}{key}", if position == 0 { "" } else { "." })?;
                }
                Segment::Key(key) => write!(f, "[\"{}\"]", key.replace('"', "\\\""))?,
                Segment::Index(index) => write!(f, "[{index}]")?,
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_print_as_they_parse() {
        for text in
            ["a", "rules[0].port", r#"tags["a.b"].c"#, r#"["say \"hi\""]"#, r#"tags[""]"#, r"tags.C:\"]
        {
            assert_eq!(text.parse::<PropertyPath>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn wildcards_have_two_spellings() {
        assert_eq!("rules[*].port".parse::<PropertyPath>(), "rules.*.port".parse());
    }

    #[test]
    fn broken_paths_are_refused() {
        for text in [".a", "a.", "a..b", "a[", "a[x]", "a[-1]", r#"a["b"#] {
            assert!(text.parse::<PropertyPath>().is_err(), "{text}");
        }
    }
}
