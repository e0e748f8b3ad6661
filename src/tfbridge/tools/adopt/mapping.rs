//! What a static plugin prints for `-get-provider-info`: its tokens and names, and the schema that it was built from.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value as Json;

use crate::shim::schema::Kind;

/// Go writes an empty map as null.
type Table<T> = Option<BTreeMap<String, T>>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Mapping {
    pub version: String,
    pub tf_provider_version: String,
    pub config: Table<Option<Naming>>,
    resources: Table<Member>,
    data_sources: Table<Member>,
    functions: Table<Member>,
    pub provider: Option<BuiltFrom>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Member {
    pub tok: String,
    pub fields: Table<Option<Naming>>,
}

/// An attribute as Pulumi has it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Naming {
    pub name: String,
    /// The key is a slip of the bridge's, which every plugin repeats.
    #[serde(rename = "typeomitempty", alias = "type")]
    pub shown_as: String,
    pub alt_types: Vec<String>,
    pub asset: Option<Asset>,
    pub default: Option<DefaultInfo>,
    pub max_items_one: Option<bool>,
    pub secret: Option<bool>,
    pub force_new: Option<bool>,
    element: Option<Box<Naming>>,
    fields: Table<Option<Naming>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub(super) struct Asset {
    /// A file, bytes, an archive's file, or an archive's bytes.
    pub kind: u8,
    /// None, tar, tar under gzip, zip, or jar.
    pub format: u8,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct DefaultInfo {
    pub autonamed: bool,
    pub value: Option<Json>,
    pub envvars: Vec<String>,
}

pub(super) type Layouts = BTreeMap<String, Layout>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct BuiltFrom {
    pub schema: Option<Layouts>,
    resources: Table<Option<Layouts>>,
    data_sources: Table<Option<Layouts>>,
}

/// An attribute as the plugin's own copy of the provider has it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Layout {
    #[serde(rename = "type")]
    pub code: u8,
    pub required: bool,
    pub max_items: usize,
    element: Option<Element>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Element {
    schema: Option<Box<Layout>>,
    resource: Option<Layouts>,
}

impl Mapping {
    pub fn members(&self) -> impl Iterator<Item = (Kind, &String, &Member)> {
        let tables = [
            (Kind::Resource, &self.resources),
            (Kind::DataSource, &self.data_sources),
            (Kind::Function, &self.functions),
        ];
        let all = tables
            .into_iter()
            .flat_map(|(kind, table)| table.iter().flatten().map(move |(name, member)| (kind, name, member)));
        all.filter(|(.., member)| !member.tok.is_empty())
    }

    pub fn layouts(&self, kind: Kind, name: &str) -> Option<&Layouts> {
        let built_from = self.provider.as_ref()?;
        let table = match kind {
            Kind::Resource => &built_from.resources,
            Kind::DataSource => &built_from.data_sources,
            _ => return None,
        };
        table.as_ref()?.get(name)?.as_ref()
    }
}

/// The entries of a table of namings.
pub(super) fn named(table: Option<&BTreeMap<String, Option<Naming>>>) -> BTreeMap<&str, &Naming> {
    table.into_iter().flatten().filter_map(|(name, naming)| Some((name.as_str(), naming.as_ref()?))).collect()
}

impl Naming {
    /// Itself, its element, and so on.
    pub fn levels(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |naming| naming.element.as_deref())
    }

    /// Packages differ in the level at which they name an object's attributes.
    pub fn inside(&self) -> BTreeMap<&str, &Self> {
        self.levels().flat_map(|level| named(level.fields.as_ref())).collect()
    }
}

impl Layout {
    fn innermost(&self) -> &Self {
        self.element
            .as_ref()
            .and_then(|element| element.schema.as_ref())
            .map_or(self, |inner| inner.innermost())
    }

    pub fn inside(&self) -> Option<&Layouts> {
        self.innermost().element.as_ref()?.resource.as_ref()
    }

    pub fn holds_integers(&self) -> bool {
        self.innermost().code == 2
    }

    /// In the words of [`Property::describe`](crate::tfbridge::pulumi::property::Property::describe).
    pub fn describe(&self) -> Option<&'static str> {
        Some(match self.code {
            1 => "a boolean",
            2 | 3 => "a number",
            4 => "a string",
            5 | 7 => "a list",
            6 => "an object",
            _ => return None,
        })
    }
}
