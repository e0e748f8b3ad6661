//! The keys of a manifest. Their comments are the descriptions in docs/manifest.schema.json.
//!
//! Stacks store manifests, so a key can be added here, but never removed or given another meaning.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::shim::schema::Kind;
use crate::tfbridge::mapping::languages::Languages;
use crate::tfbridge::mapping::overrides::{About, EntityRules, FieldRules};
use crate::tfbridge::schema::Language;

/// A Pulumi package that is made of Terraform providers.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, bound = "Rules: Deserialize<'de>")]
#[schemars(title = "tfbridge manifest", bound = "Rules: JsonSchema")]
#[expect(clippy::struct_excessive_bools, reason = "they are the file's switches")]
pub struct Manifest<Rules = EntityRules> {
    /// The package's name, with which its tokens start.
    pub name: String,
    /// The package's version, such as "1.0.0".
    pub version: String,
    #[serde(default)]
    pub about: About,
    #[serde(default)]
    #[schemars(skip_serializing_if = "Languages::is_empty")]
    pub language: Languages,
    /// The provider that does the work. Several act as one.
    #[serde(rename = "provider")]
    #[schemars(length(min = 1))]
    pub providers: Vec<ProviderEntry>,
    /// Takes only these resources, data sources and functions: Terraform names or globs.
    #[serde(default)]
    pub include: Vec<String>,
    /// Leaves these out.
    #[serde(default)]
    pub exclude: Vec<String>,
    /// The provider's repository or its docs folder, relative to the manifest. It is read only for a schema.
    pub docs: Option<String>,
    /// The languages of the examples, if not each whose host is installed.
    pub examples: Option<Vec<Language>>,
    /// Gives equal nested shapes one type.
    #[serde(default)]
    pub share_types: bool,
    /// Puts each type that gets no token otherwise into the module of its service, and shares types.
    #[serde(default)]
    pub modules: bool,
    /// Has the engine refresh every resource before each plan.
    #[serde(default)]
    pub refresh_before_plan: bool,
    /// Follows a statically bridged package in its state, its kept defaults and its order of replacement.
    #[serde(default, rename = "static")]
    pub is_static: bool,
    /// Settings, by Pulumi name, that programs may give and that no provider sees.
    #[serde(default)]
    pub ignored_settings: Vec<String>,
    /// By token, why the package lacks something that its SDK has. A program that uses it is told so.
    #[serde(default)]
    pub unserved: BTreeMap<String, String>,
    /// Rules for tokens. The first that matches a Terraform name applies.
    #[serde(default, rename = "module")]
    pub module_rules: Vec<ModuleRule>,
    /// For the provider's own settings, by Terraform name.
    #[serde(default)]
    pub settings: BTreeMap<String, FieldRules>,
    /// For resources, by Terraform name.
    #[serde(default)]
    resource: BTreeMap<String, Rules>,
    /// For data sources.
    #[serde(default)]
    data: BTreeMap<String, Rules>,
    /// For ephemeral resources.
    #[serde(default)]
    ephemeral: BTreeMap<String, Rules>,
    /// For actions.
    #[serde(default)]
    action: BTreeMap<String, Rules>,
    /// For the provider's functions.
    #[serde(default)]
    function: BTreeMap<String, Rules>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProviderEntry {
    /// An address such as `hashicorp/random`, or a binary's path, which is relative to the manifest.
    pub source: String,
    /// A version, or a constraint such as `~> 3.6`.
    pub version: Option<String>,
    /// The checksums that the provider must have one of, as in a Terraform lock file.
    #[serde(default)]
    pub hashes: Vec<String>,
    /// What messages and picks call this provider, if not its type.
    pub name: Option<String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ModuleRule {
    /// The module, such as `index` or `s3`.
    pub name: String,
    /// Terraform names or globs.
    #[serde(rename = "match")]
    pub patterns: Vec<String>,
    /// What a Terraform name loses at its start, if not the provider's prefix. With "" it stays whole.
    pub strip: Option<String>,
}

/// The table that holds the rules for a kind. A list resource goes with its resource.
pub fn section(kind: Kind) -> &'static str {
    match kind {
        Kind::Resource | Kind::List => "resource",
        Kind::DataSource => "data",
        Kind::Ephemeral => "ephemeral",
        Kind::Action => "action",
        Kind::Function => "function",
    }
}

impl<Rules> Manifest<Rules> {
    /// The rules that are given one by one.
    pub fn entities(&self) -> impl Iterator<Item = (Kind, &String, &Rules)> {
        let sections = [
            (Kind::Resource, &self.resource),
            (Kind::DataSource, &self.data),
            (Kind::Ephemeral, &self.ephemeral),
            (Kind::Action, &self.action),
            (Kind::Function, &self.function),
        ];
        sections.into_iter().flat_map(|(kind, all)| all.iter().map(move |(name, rules)| (kind, name, rules)))
    }
}
