//! How a provider looks from Pulumi: its tokens, its property names and the shapes of its values.
//!
//! The schema and the runtime both follow this one mapping, so they cannot disagree.

pub mod convert;
mod entity;
mod filter;
pub mod hooks;
pub mod inflect;
pub mod languages;
pub mod names;
pub mod overrides;
mod paths;
mod services;
mod shape;
pub mod tokens;
mod walk;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use entity::Decoding;
pub use entity::{Details, Entity, RESERVED_BY_PROVIDERS, RESERVED_BY_RESOURCES, Signature};
pub use filter::{Filter, FilterError};
pub use paths::rename_in_text;
pub use shape::{Field, Object, Shape, usual_name};

use self::languages::Languages;
use self::overrides::{About, CompiledRules, DefaultRule, EntityRules, Overrides};
use crate::shim::schema::{Kind, ProviderSchema, SchemaError};

/// A Pulumi package. Entities are mapped when first used, so memory follows the types in use.
pub struct Package {
    pub name: String,
    pub version: String,
    /// What the provider's type names start with, such as `aws`.
    pub prefix: String,
    pub schema: Arc<ProviderSchema>,
    /// The provider's own settings.
    pub settings: Arc<Entity>,
    overrides: Overrides,
    entries: Vec<Entry>,
    by_token: HashMap<String, usize>,
}

/// Something that the package offers. A list resource is part of the resource of its name, and has no entry.
pub struct Entry {
    pub kind: Kind,
    pub tf_name: String,
    pub token: String,
    /// The name of its rules, if this is a second token for the Terraform type.
    pub second: Option<String>,
    /// Its token without `--modules`, where that is another. A stack that moves to the flag still has it.
    pub flat_token: Option<String>,
    entity: OnceLock<Result<Arc<Entity>, SchemaError>>,
}

/// What a package is called, and which of the provider's types it takes.
pub struct Naming<'a> {
    pub name: &'a str,
    pub version: &'a str,
    /// The provider's type, such as `aws`, where the package has another name.
    pub provider: &'a str,
    pub filter: &'a Filter,
}

impl Package {
    pub fn new(naming: &Naming<'_>, schema: Arc<ProviderSchema>, overrides: Overrides) -> Self {
        let prefix = tokens::prefix(naming, &schema);
        let entry = |(kind, tf_name, token), second, flat_token| Entry {
            kind,
            tf_name,
            token,
            second,
            flat_token,
            entity: OnceLock::new(),
        };
        let assign = |modules| tokens::assign(naming, &prefix, &schema, &overrides, modules).into_iter();
        let mut flat =
            overrides.modules.then(|| assign(false)).into_iter().flatten().map(|(.., token)| token);
        let firsts = assign(overrides.modules).map(|first| {
            let flat_token = flat.next().filter(|token| *token != first.2);
            entry(first, None, flat_token)
        });
        let seconds = overrides.entities.iter().filter_map(|((kind, name), rules)| {
            let (tf_name, token) = rules.terraform_type.clone().zip(rules.token.clone())?;
            let is_taken = !rules.omit && naming.filter.takes(&tf_name) && schema.declares(*kind, &tf_name);
            is_taken.then(|| entry((*kind, tf_name, token), Some(name.clone()), None))
        });
        let mut entries: Vec<Entry> = firsts.chain(seconds).collect();
        entries.sort_by(|a, b| (a.kind, &a.tf_name).cmp(&(b.kind, &b.tf_name)));
        let tokens = entries.iter().enumerate().flat_map(|(index, entry)| {
            entry.flat_token.iter().chain([&entry.token]).map(move |token| (token.clone(), index))
        });
        Self {
            name: naming.name.to_owned(),
            version: naming.version.to_owned(),
            prefix,
            settings: Arc::new(Entity::settings(naming.name, &schema, &overrides)),
            by_token: tokens.collect(),
            schema,
            overrides,
            entries,
        }
    }

    /// What the package's author says about it.
    pub fn about(&self) -> &About {
        &self.overrides.about
    }

    pub fn languages(&self) -> &Languages {
        &self.overrides.languages
    }

    pub fn readme(&self) -> Option<&str> {
        self.overrides.readme.as_deref()
    }

    /// Whether its types are in a module for each service.
    pub fn has_modules(&self) -> bool {
        self.overrides.modules
    }

    /// Why the package lacks a token that its SDK has.
    pub fn why_unserved(&self, token: &str) -> Option<&str> {
        self.overrides.unserved.get(token).map(String::as_str)
    }

    /// By kind, then by Terraform name.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn by_token(&self, token: &str) -> Option<&Entry> {
        self.by_token.get(token).map(|&index| &self.entries[index])
    }

    /// Of several tokens for the type, the first.
    pub fn by_name(&self, kind: Kind, tf_name: &str) -> Option<&Entry> {
        let first =
            self.entries.partition_point(|entry| (entry.kind, entry.tf_name.as_str()) < (kind, tf_name));
        self.entries.get(first).filter(|entry| entry.kind == kind && entry.tf_name == tf_name)
    }

    /// Maps the entry once, and keeps the result and its schema.
    pub fn entity(&self, entry: &Entry) -> Result<Arc<Entity>, SchemaError> {
        entry.entity.get_or_init(|| self.map(entry, Decoding::Kept).map(Arc::new)).clone()
    }

    /// Maps the entry without keeping anything, for a pass over all entries.
    pub fn entity_once(&self, entry: &Entry) -> Result<Entity, SchemaError> {
        self.map(entry, Decoding::Once)
    }

    /// The provider's settings, for whoever wants to change their texts.
    pub fn settings_once(&self) -> Entity {
        Entity::settings(&self.name, &self.schema, &self.overrides)
    }

    fn map(&self, entry: &Entry, decoding: Decoding) -> Result<Entity, SchemaError> {
        let compiled = self.overrides.entities.get(&(entry.kind, entry.name().to_owned()));
        let mut rules =
            compiled.map(CompiledRules::decode).transpose().map(Option::unwrap_or_default).map_err(
                |error| {
                    let advice = "if a later release of tfbridge made the package, install that release";
                    SchemaError(format!(
                        "the package's rules for {} do not fit ({error}); {advice}",
                        entry.name()
                    ))
                },
            )?;
        if entry.kind == Kind::Resource {
            self.add_hooks(&entry.tf_name, &mut rules);
        }
        rules.aliases.extend(entry.flat_token.clone().filter(|token| !rules.aliases.contains(token)));
        Entity::new(self, entry, rules, decoding)
    }

    fn add_hooks(&self, resource: &str, rules: &mut EntityRules) {
        let hooks = &self.overrides.hooks;
        rules.compute_id = hooks.ids.get(resource).cloned();
        for ((_, attribute), hook) in hooks.defaults.iter().filter(|((of, _), _)| of == resource) {
            let default = &mut rules.fields.entry(attribute.clone()).or_default().default;
            default.get_or_insert_with(DefaultRule::default).compute = Some(hook.clone());
        }
    }
}

impl Entry {
    /// What a manifest calls it. No other entry of its kind has this name.
    pub fn name(&self) -> &str {
        self.second.as_ref().unwrap_or(&self.tf_name)
    }
}

#[cfg(test)]
pub mod tests {
    use serde_json::Value as Json;

    use super::*;
    use crate::shim::schema::{Catalog, Schema, test_schema};

    fn package(block: &Json, overrides: Overrides) -> Package {
        package_of(&serde_json::json!({ "zoo_pen": block }), overrides)
    }

    /// The package `zoo`, from blocks by their types' names. That of a data source starts with `data `.
    pub fn zoo(types: &Json) -> Package {
        package_of(types, Overrides::default())
    }

    fn package_of(types: &Json, overrides: Overrides) -> Package {
        let catalog = |is_data: bool| {
            let wanted =
                types.as_object().unwrap().iter().filter(|(key, _)| key.starts_with("data ") == is_data);
            let encoded = wanted.map(|(key, block)| (key.replace("data ", ""), block.to_string().into()));
            Catalog::new(encoded, |json| {
                Ok(Schema { version: 0, block: test_schema::block(&serde_json::from_slice(&json).unwrap()) })
            })
        };
        let (resources, data_sources) = (catalog(false), catalog(true));
        let schema = Arc::new(ProviderSchema { resources, data_sources, ..ProviderSchema::default() });
        let naming = Naming { name: "zoo", version: "1.0.0", provider: "zoo", filter: &Filter::default() };
        Package::new(&naming, schema, overrides)
    }

    /// The resource `zoo_pen`, with a schema in the notation of [`test_schema`].
    pub fn resource(block: &Json) -> Arc<Entity> {
        ruled(block, &serde_json::json!({}), false)
    }

    /// The same with a manifest's rules for it.
    pub fn ruled(block: &Json, rules: &Json, is_static: bool) -> Arc<Entity> {
        let rules = serde_json::from_value(rules.clone()).unwrap();
        let entities = [((Kind::Resource, "zoo_pen".to_owned()), rules)].into();
        let package = package(block, Overrides { entities, is_static, ..Overrides::default() });
        package.entity(&package.entries()[0]).unwrap()
    }

    #[test]
    fn only_a_kept_entity_shares_its_schema_with_the_provider() {
        let package = package(&serde_json::json!({"label": "string"}), Overrides::default());
        let entry = &package.entries()[0];
        let (once, kept) = (package.entity_once(entry).unwrap(), package.entity(entry).unwrap());
        let providers = package.schema.get(Kind::Resource, "zoo_pen").unwrap();
        assert!(Arc::ptr_eq(&kept.schema, &providers) && !Arc::ptr_eq(&once.schema, &providers));
    }
}
