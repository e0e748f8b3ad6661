//! Departures from the default mapping, by Terraform name. They drive both the schema and the runtime.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserializer, MapAccess, Visitor};

use super::hooks::{ComputeDefault, ComputeId};
use crate::shim::schema::Kind;

#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub about: About,
    /// For the provider's own settings.
    pub settings: BTreeMap<String, FieldRules>,
    pub entities: BTreeMap<(Kind, String), EntityRules>,
}

/// What the Pulumi schema says about the package.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct About {
    pub description: Option<String>,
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
    /// The name of the provider that serves it, where several declare it.
    pub provider: Option<String>,
    /// Leaves it out of the package.
    pub omit: bool,
    pub description: Option<String>,
    /// By Terraform name.
    pub fields: BTreeMap<String, FieldRules>,
    /// `false` for none, or which attribute gets a generated name, and how.
    pub auto_name: Option<AutoNameRule>,
    /// The attributes whose values, joined by `:`, are the resource's Pulumi ID.
    pub id: Vec<String>,
    #[serde(skip)]
    pub compute_id: Option<ComputeId>,
    /// Tokens that the resource had before.
    pub aliases: Vec<String>,
    pub replace: Option<ReplaceOrder>,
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
    pub secret: bool,
    pub default: Option<DefaultRule>,
    /// Types it as an asset, and says what the provider gets for one.
    pub asset: Option<AssetForm>,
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
pub enum ReplaceOrder {
    DeleteFirst,
    CreateFirst,
}

#[derive(Clone, Debug, JsonSchema)]
#[serde(untagged)]
pub enum AutoNameRule {
    Enabled(bool),
    Custom(AutoName),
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
                AutoName::deserialize(MapAccessDeserializer::new(table)).map(AutoNameRule::Custom)
            }
        }
        deserializer.deserialize_any(Either)
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AutoName {
    /// The Terraform name of a top-level string attribute.
    pub field: String,
    /// Stands between the resource's name and the random digits.
    pub separator: String,
    /// How many random hexadecimal digits follow. With none, the name is the resource's own.
    pub random_length: usize,
    pub max_length: usize,
    pub lowercase: bool,
}

impl Default for AutoName {
    fn default() -> Self {
        Self {
            field: "name".into(),
            separator: "-".into(),
            random_length: 7,
            max_length: 255,
            lowercase: false,
        }
    }
}
