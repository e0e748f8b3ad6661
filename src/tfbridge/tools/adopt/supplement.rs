//! What a static package keeps in Go code, and so in no artefact. docs/adopting.md describes the file.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, anyhow};
use serde::Deserialize;
use serde_json::{Map, Value as Json};

use crate::shim::encoding::decode_text;
use crate::tfbridge::mapping::overrides::AutoName;

/// In the package's folder, for a user's own additions.
pub(super) const FILE: &str = "supplement.toml";

const BUILT_IN: [(&str, &str); 9] = [
    ("aws", include_str!("supplements/aws.toml")),
    ("azure", include_str!("supplements/azure.toml")),
    ("gcp", include_str!("supplements/gcp.toml")),
    ("github", include_str!("supplements/github.toml")),
    ("gitlab", include_str!("supplements/gitlab.toml")),
    ("postgresql", include_str!("supplements/postgresql.toml")),
    ("random", include_str!("supplements/random.toml")),
    ("tls", include_str!("supplements/tls.toml")),
    ("vault", include_str!("supplements/vault.toml")),
];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Supplement {
    /// The address of the provider that the package wraps.
    pub source: Option<String>,
    /// The provider's version for each of the package's.
    pub releases: BTreeMap<String, String>,
    pub ignored_settings: Vec<String>,
    pub delete_first: Vec<String>,
    pub caveats: Vec<String>,
    second_types: BTreeMap<String, String>,
    /// By `TYPE.ATTRIBUTE`, or `*` for all others.
    names: BTreeMap<String, NameRule>,
    /// By `TYPE.ATTRIBUTE`.
    pub defaults: BTreeMap<String, toml::Value>,
    pub unique_by: BTreeMap<String, Vec<String>>,
    /// By separator, then by type.
    ids: BTreeMap<String, BTreeMap<String, Vec<String>>>,
    /// Whether there was any file.
    #[serde(skip)]
    pub exists: bool,
}

/// An [`AutoName`], as it was written.
#[derive(Deserialize)]
#[serde(try_from = "toml::Table")]
struct NameRule(Json);

impl TryFrom<toml::Table> for NameRule {
    type Error = String;

    fn try_from(table: toml::Table) -> Result<Self, String> {
        table.clone().try_into::<AutoName>().map_err(|error| error.message().to_owned())?;
        serde_json::to_value(table).map(Self).map_err(|error| error.to_string())
    }
}

/// The user's own, alike in every checkout.
pub(super) fn own_text(folder: &Path) -> std::io::Result<Option<String>> {
    let file = Some(folder.join(FILE)).filter(|file| file.exists());
    file.map(|file| Ok(decode_text(&fs_err::read(file)?).0.replace("\r\n", "\n"))).transpose()
}

impl Supplement {
    /// Ours for the package, and over it the user's.
    pub fn read(package: &str, folder: &Path) -> anyhow::Result<(Self, Option<Self>)> {
        let built_in = BUILT_IN.iter().find(|(name, _)| *name == package).map(|(_, text)| Self::parse(text));
        let mut all = built_in.transpose()?.unwrap_or_default();
        let Some(text) = own_text(folder)? else { return Ok((all, None)) };
        let own = || {
            Self::parse(&text).with_context(|| format!("{} is no supplement", folder.join(FILE).display()))
        };
        all.extend(own()?);
        Ok((all, Some(own()?)))
    }

    pub fn parse(text: &str) -> anyhow::Result<Self> {
        Ok(Self {
            exists: true,
            ..toml::from_str(text).map_err(|error| anyhow!("{}", error.to_string().trim_end()))?
        })
    }

    fn extend(&mut self, other: Self) {
        (self.exists, self.source) = (true, other.source.or(self.source.take()));
        self.releases.extend(other.releases);
        self.ignored_settings.extend(other.ignored_settings);
        self.delete_first.extend(other.delete_first);
        self.caveats.extend(other.caveats);
        self.second_types.extend(other.second_types);
        self.names.extend(other.names);
        self.defaults.extend(other.defaults);
        self.unique_by.extend(other.unique_by);
        for (separator, types) in other.ids {
            self.ids.values_mut().for_each(|known| known.retain(|name, _| !types.contains_key(name)));
            self.ids.entry(separator).or_default().extend(types);
        }
    }

    /// The Terraform type behind a name in the mapping that the provider does not have.
    pub fn first_type<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        self.second_types.get(name).map(String::as_str).or(name.strip_suffix("_legacy"))
    }

    /// For an attribute of which the mapping says only whether its name `is_generated`.
    pub fn name_rule(&self, path: &str, is_generated: bool) -> Option<Json> {
        let written = self.names.get(path).or(self.names.get("*").filter(|_| is_generated));
        written.map(|rule| rule.0.clone()).or(is_generated.then(|| Map::new().into()))
    }

    /// The separator and the attributes.
    pub fn id(&self, resource: &str) -> Option<(&String, &Vec<String>)> {
        self.ids.iter().find_map(|(separator, types)| Some((separator, types.get(resource)?)))
    }

    /// Each resource that it is about, and an attribute's path in it, which may be empty.
    pub fn subjects(&self) -> Vec<(&str, &str)> {
        let paths = self.names.keys().chain(self.defaults.keys()).filter(|path| *path != "*");
        let paths = paths.map(|path| path.split_once('.').unwrap_or((path, "?")));
        let lists = self.ids.values().flatten().chain(&self.unique_by);
        let listed = lists
            .flat_map(|(name, attributes)| attributes.iter().map(move |attribute| (&**name, &**attribute)));
        let whole = self.delete_first.iter().map(|name| (&**name, ""));
        paths.chain(listed).chain(whole).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_built_in_supplement_names_its_provider() {
        for (package, text) in BUILT_IN {
            assert!(
                Supplement::parse(text).unwrap().source.is_some_and(|source| source.contains('/')),
                "{package}"
            );
        }
    }

    #[test]
    fn a_slip_in_a_name_rule_is_named() {
        let error = Supplement::parse("[names]\n\"a.b\" = { maxlength = 3 }").err().unwrap().to_string();
        assert!(error.contains("line 2") && error.contains("maxlength"), "{error}");
    }
}
