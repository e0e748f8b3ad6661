//! Departures from the default mapping, by Terraform name. They drive both the schema and the runtime.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::hooks::{ComputeDefault, ComputeId, Hooks};
use super::languages::Languages;
use crate::shim::schema::Kind;

#[derive(Clone, Default)]
pub struct Overrides {
    pub about: About,
    pub languages: Languages,
    /// The text of the file that `about` names, where that is at hand.
    pub readme: Option<String>,
    /// For the provider's own settings.
    pub settings: BTreeMap<String, FieldRules>,
    pub ignored_settings: Vec<String>,
    pub entities: BTreeMap<(Kind, String), CompiledRules>,
    pub hooks: Hooks,
    /// Whether the package follows the conventions of a statically bridged one.
    pub is_static: bool,
    /// Whether what has no token of its own goes into the module of its service.
    pub modules: bool,
    /// By token, why the package lacks something that its SDK has.
    pub unserved: BTreeMap<String, String>,
}

/// [`EntityRules`] as JSON, which is decoded when the entity is first used. Only what indexes them is read at once.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(remote = "Self", default)]
pub struct CompiledRules {
    pub token: Option<String>,
    pub terraform_type: Option<String>,
    pub provider: Option<String>,
    pub omit: bool,
    #[serde(skip)]
    json: Option<Arc<RawValue>>,
}

impl<'de> Deserialize<'de> for CompiledRules {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Arc::<RawValue>::deserialize(deserializer)?;
        let index = Self::deserialize(&*json).map_err(D::Error::custom)?;
        Ok(Self { json: Some(json), ..index })
    }
}

impl CompiledRules {
    pub fn decode(&self) -> serde_json::Result<EntityRules> {
        self.json.as_ref().map_or_else(|| Ok(EntityRules::default()), |json| serde_json::from_str(json.get()))
    }
}

/// What the Pulumi schema says about the package.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct About {
    /// The name that a registry shows.
    pub display_name: Option<String>,
    /// Whose SDKs they are: `acme` makes them `acme_NAME`, `@acme/NAME` and so on.
    pub namespace: Option<String>,
    pub description: Option<String>,
    /// A Markdown file, from the manifest's folder, for the Python and npm packages.
    pub readme: Option<String>,
    pub keywords: Vec<String>,
    pub logo_url: Option<String>,
    /// Credit for the provider, which follows the description where there is no readme.
    pub attribution: Option<String>,
    pub publisher: Option<String>,
    pub repository: Option<String>,
    pub homepage: Option<String>,
    pub license: Option<String>,
    /// Where Pulumi downloads the archives that `tfbridge package` writes.
    pub plugin_download_url: Option<String>,
}

/// For one resource, data source or function.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct EntityRules {
    /// The whole Pulumi token, such as `random:index/randomId:RandomId`.
    pub token: Option<String>,
    /// Makes this table, whatever its name, a second `token` for that Terraform type, with rules of its own.
    pub terraform_type: Option<String>,
    /// The name of the provider that serves it, where several declare it.
    pub provider: Option<String>,
    /// Leaves it out of the package.
    pub omit: bool,
    pub description: Option<String>,
    /// By Terraform name.
    pub fields: BTreeMap<String, FieldRules>,
    /// `false` for none, or which attribute gets a generated name, and how.
    pub auto_name: Option<AutoNameRule>,
    /// The attributes whose values, joined by `id_separator`, are the resource's Pulumi ID.
    pub id: Vec<String>,
    /// Stands between the parts of the ID, if not `:`.
    pub id_separator: Option<String>,
    #[serde(skip)]
    pub compute_id: Option<ComputeId>,
    /// Tokens that the resource had before.
    pub aliases: Vec<String>,
    pub replace: Option<ReplaceOrder>,
    /// In a static package, the attributes that two objects cannot share: a replacement creates first if one changes.
    pub unique_by: Vec<String>,
    /// Has the engine refresh the resource before each plan.
    pub refresh_before_plan: Option<bool>,
}

/// For one attribute or block.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[expect(clippy::struct_excessive_bools, reason = "each is a switch in the manifest")]
pub struct FieldRules {
    /// The Pulumi property name.
    pub name: Option<String>,
    /// Whether a list or set is shown as its only element.
    pub flatten: Option<bool>,
    /// Types its numbers as integers.
    pub integer: bool,
    /// Types its numbers as strings, which keeps all their digits.
    pub as_string: bool,
    /// Types its strings as numbers or booleans.
    pub shown_as: Option<ShownAs>,
    /// Lets a string input take an object, which the provider gets as JSON.
    pub json: bool,
    pub secret: bool,
    /// `true`, or how this string attribute gets a generated name.
    pub auto_name: Option<AutoNameRule>,
    pub default: Option<DefaultRule>,
    /// Types it as an asset, and says what the provider gets for one.
    pub asset: Option<AssetForm>,
    /// Types it as an archive, and says how the provider wants one packed.
    pub archive: Option<ArchiveFormat>,
    /// Hides it from programs. Its state is kept.
    pub omit: bool,
    pub description: Option<String>,
    /// For the attributes inside it, by Terraform name.
    pub fields: BTreeMap<String, FieldRules>,
}

/// The value of an input that the program leaves out.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DefaultRule {
    /// Environment variables, of which the first that is set wins.
    pub env: Vec<String>,
    /// Used if none of the variables is set.
    pub value: Option<serde_json::Value>,
    /// Stands for a default that cannot be computed here: the resource and its replacement keep the value they had.
    pub keep: bool,
    #[serde(skip)]
    pub compute: Option<ComputeDefault>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum AssetForm {
    /// The asset's text.
    Text,
    /// Its bytes in base64.
    Base64,
    /// The path of a file that holds it.
    Path,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ArchiveFormat {
    Zip,
    Tar,
    /// A tar file under gzip.
    Tgz,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ShownAs {
    Number,
    Integer,
    Boolean,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ReplaceOrder {
    DeleteFirst,
    CreateFirst,
}

#[derive(Clone, Debug, JsonSchema)]
#[serde(untagged)]
pub enum AutoNameRule {
    Enabled(bool),
    Custom(Box<AutoName>),
}

impl AutoNameRule {
    pub fn rule(&self) -> Option<AutoName> {
        match self {
            Self::Enabled(enabled) => enabled.then(AutoName::default),
            Self::Custom(rule) => Some((**rule).clone()),
        }
    }

    /// The attribute that a resource's own rule is about.
    pub fn field(&self) -> &str {
        let given = if let Self::Custom(rule) = self { rule.field.as_deref() } else { None };
        given.unwrap_or("name")
    }
}

/// A derived one would not say which key of the table is wrong.
impl<'de> Deserialize<'de> for AutoNameRule {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;
        impl<'de> Visitor<'de> for Either {
            type Value = AutoNameRule;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("false, or a table such as { field = \"name\" }")
            }

            fn visit_bool<E>(self, enabled: bool) -> Result<AutoNameRule, E> {
                Ok(AutoNameRule::Enabled(enabled))
            }

            fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<AutoNameRule, A::Error> {
                AutoName::deserialize(MapAccessDeserializer::new(table))
                    .map(|rule| AutoNameRule::Custom(rule.into()))
            }
        }
        deserializer.deserialize_any(Either)
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AutoName {
    /// In a resource's own rule, the Terraform name of a top-level string attribute, if not `name`.
    pub field: Option<String>,
    pub prefix: String,
    pub suffix: String,
    /// The boolean beside it that must be true for the name to get its suffix.
    pub suffix_if: Option<String>,
    /// Takes the place of each character of the resource's name that is no letter or digit.
    pub punctuation: Option<String>,
    /// Stands between the resource's name and the random digits.
    pub separator: String,
    /// How many random hexadecimal digits follow. With none, the name is the resource's own.
    pub random_length: usize,
    /// Draws letters in place of the digits.
    pub letters: bool,
    pub max_length: usize,
    pub lowercase: bool,
}

impl Default for AutoName {
    fn default() -> Self {
        Self {
            field: None,
            prefix: String::new(),
            suffix: String::new(),
            suffix_if: None,
            punctuation: None,
            separator: "-".into(),
            random_length: 7,
            letters: false,
            max_length: 255,
            lowercase: false,
        }
    }
}
