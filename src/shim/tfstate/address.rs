//! The addresses of resources and of provider configurations, as a state file spells them.

use std::fmt;

use unicode_normalization::char::is_combining_mark;

/// One part of a dotted address, such as `net["a"]`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Part {
    pub name: String,
    /// What stands between the brackets, quotes and escapes included.
    pub index: Option<String>,
}

/// The calls that lead to a module instance. Empty for the root.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Module(pub Vec<Part>);

/// Of an instance under `count` or `for_each`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Index(u64),
    Name(String),
}

/// Of one instance of a managed resource.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ResourceAddress {
    pub module: Module,
    pub type_name: String,
    pub name: String,
    pub key: Option<Key>,
}

/// A `provider` block.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ProviderConfig {
    pub module: Module,
    /// `HOST/NAMESPACE/TYPE`.
    pub source: String,
    /// It has an index under `for_each`, which only OpenTofu allows here.
    pub alias: Option<Part>,
}

pub fn is_name_letter(letter: char) -> bool {
    letter.is_alphanumeric() || is_combining_mark(letter) || letter == '_' || letter == '-'
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_alphabetic() || first == '_') && text.chars().all(is_name_letter)
}

/// The module that an address starts with, and the parts after it. `None` if the text is no address.
pub fn split(text: &str) -> Option<(Module, Vec<Part>)> {
    let (mut parts, mut rest) = (Vec::new(), text);
    loop {
        let name;
        (name, rest) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
        let mut index = None;
        if let Some(inside) = rest.strip_prefix('[') {
            let (found, after) = inside.split_at(index_length(inside)?);
            (index, rest) = (Some(found.to_owned()), after.strip_prefix(']')?);
        }
        parts.push(is_name(name).then(|| Part { name: name.to_owned(), index })?);
        if rest.is_empty() {
            break;
        }
        rest = rest.strip_prefix('.')?;
    }
    let is_call = |pair: &&[Part]| pair.len() == 2 && pair[0].name == "module" && pair[0].index.is_none();
    let calls: Vec<Part> = parts.chunks(2).take_while(is_call).map(|pair| pair[1].clone()).collect();
    let after = parts.split_off(2 * calls.len());
    Some((Module(calls), after))
}

/// Of the number or the quoted string that the text starts with.
fn index_length(text: &str) -> Option<usize> {
    let Some(quoted) = text.strip_prefix('"') else {
        return text.find(|letter: char| !letter.is_ascii_digit()).filter(|&length| length > 0);
    };
    let mut escaped = false;
    let end = quoted.find(|letter| {
        let closes = letter == '"' && !escaped;
        escaped = letter == '\\' && !escaped;
        closes
    });
    end.map(|end| end + 2)
}

impl Module {
    /// The text of an address in this module.
    pub fn join(&self, local: impl fmt::Display) -> String {
        if self.0.is_empty() { local.to_string() } else { format!("{self}.{local}") }
    }

    /// Without any index: the call in the configuration.
    pub fn block(&self) -> String {
        self.0.iter().flat_map(|call| ["module", &call.name]).collect::<Vec<_>>().join(".")
    }

    /// The leading calls that both modules go through. A dependency never leaves their instance.
    pub fn shared_with(&self, other: &Module) -> &[Part] {
        &self.0[..self.0.iter().zip(&other.0).take_while(|(ours, theirs)| ours.name == theirs.name).count()]
    }
}

impl Key {
    /// From the index of a [`Part`], if [`Key`] would print it just so.
    pub fn parse(index: &str) -> Option<Self> {
        let key = index.parse().map(Self::Index).or_else(|_| serde_json::from_str(index).map(Self::Name));
        key.ok().filter(|key| key.to_string() == index)
    }
}

impl ResourceAddress {
    /// Without any index: the block in the configuration, which is what dependencies name.
    pub fn block(&self) -> String {
        let calls = self.module.0.iter().flat_map(|call| ["module", &call.name]);
        calls.chain([&*self.type_name, &*self.name]).collect::<Vec<_>>().join(".")
    }

    /// The name with its key, such as `main[0]`.
    pub fn instance(&self) -> Part {
        Part { name: self.name.clone(), index: self.key.as_ref().map(Key::to_string) }
    }
}

impl ProviderConfig {
    pub fn parse(text: &str) -> Option<Self> {
        let (module, parts) = split(text)?;
        let [Part { name, index: Some(source) }, alias @ ..] = parts.as_slice() else { return None };
        let source = serde_json::from_str(source).ok().filter(|_| name == "provider" && alias.len() < 2)?;
        Some(Self { module, source, alias: alias.first().cloned() })
    }

    /// Such as `aws`.
    pub fn type_name(&self) -> &str {
        self.source.rsplit('/').next().unwrap_or_default()
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.index.iter().try_for_each(|index| write!(f, "[{index}]"))
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(|call| format!("module.{call}")).collect::<Vec<_>>().join("."))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Index(index) => index.fmt(f),
            Self::Name(name) => serde_json::Value::from(name.as_str()).fmt(f),
        }
    }
}

impl fmt::Display for ResourceAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.module.join(format_args!("{}.{}", self.type_name, self.instance())))
    }
}

impl fmt::Display for ProviderConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.module.join(format_args!("provider[{}]", Key::Name(self.source.clone()))))?;
        self.alias.iter().try_for_each(|alias| write!(f, ".{alias}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn provider_addresses_print_as_they_parse() {
        for text in [
            r#"provider["example.test/a/b"]"#,
            "provider[\"example.test/a/b\"].cafe\u{301}",
            r#"module.net.module.module.provider["example.test/a/b"].west"#,
            r#"provider["example.test/a/b"].by_region["us \"east\"].\\"]"#,
        ] {
            assert_eq!(ProviderConfig::parse(text).unwrap().to_string(), text);
        }
    }

    #[test]
    fn what_is_no_address_is_refused() {
        for text in ["", "a.", ".a", "a[", "a[]", "a[x]", "a[\"b]", "a[0]b", "a b", "3d"] {
            assert_eq!(split(text), None, "{text}");
        }
    }
}
