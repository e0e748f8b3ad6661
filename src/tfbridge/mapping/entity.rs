//! One resource, data source, function or the like, as Pulumi sees it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::names::camel_case;
use super::overrides::{AutoNameRule, EntityRules, FieldRules, Overrides};
use super::{Entry, Field, Object, Package, Shape, tokens};
use crate::shim::schema::{
    self, Block, Catalog, Function, Kind, Presence, ProviderSchema, Schema, SchemaError,
};
use crate::shim::value::{Text, Type};

/// The engine and the SDKs use these on every resource. They use `id` too, which an attribute may supply.
pub const RESERVED_BY_RESOURCES: [&str; 5] =
    ["urn", "pulumi", "__meta", "__defaults", "__pulumi_raw_state_delta"];
/// The engine puts these among a provider's settings.
pub const RESERVED_BY_PROVIDERS: [&str; 5] = ["urn", "pulumi", "id", "version", "pluginDownloadURL"];

pub struct Entity {
    pub kind: Kind,
    pub tf_name: String,
    pub token: String,
    /// The provider's schema. For an action it also has the triggers; for a function, the parameters.
    pub schema: Arc<Schema>,
    /// Always an object: see [`Entity::object`].
    pub shape: Shape,
    pub rules: EntityRules,
    pub details: Details,
    /// Whether it follows the conventions of a statically bridged package. docs/adopting.md lists them.
    pub is_static: bool,
}

/// What an entity has beyond its fields.
pub enum Details {
    /// `query` is there if the resource can be listed.
    Resource {
        identity: Option<Shape>,
        query: Option<Shape>,
    },
    /// `triggers` is the attribute that is the bridge's and not the provider's.
    Action {
        triggers: Text,
    },
    Function(Signature),
    /// `ignored` are Pulumi names that no provider sees.
    Settings {
        ignored: Vec<String>,
    },
    /// A data source or an ephemeral resource.
    None,
}

/// What a function has beyond its parameters, which are the entity's fields.
pub struct Signature {
    /// The fields' Terraform names, in the order of the call.
    pub order: Vec<Text>,
    /// The last field is a list of further arguments.
    pub variadic: bool,
    pub result: Shape,
}

/// Whether the provider's catalog keeps the schemas that are decoded for an entity.
#[derive(Clone, Copy)]
pub(super) enum Decoding {
    /// The calls to the provider will need them too.
    Kept,
    Once,
}

impl Decoding {
    fn get<T>(self, catalog: &Catalog<T>, name: &str) -> Result<Option<Arc<T>>, SchemaError> {
        match self {
            Self::Kept => catalog.get(name).transpose(),
            Self::Once => catalog.get_once(name).transpose(),
        }
    }
}

impl Entity {
    pub(super) fn new(
        package: &Package,
        entry: &Entry,
        mut rules: EntityRules,
        decoding: Decoding,
    ) -> Result<Self, SchemaError> {
        let (kind, tf_name, provider) = (entry.kind, entry.tf_name.as_str(), &package.schema);
        let missing = || SchemaError(format!("it has no {kind} {tf_name}"));
        let mut details = Details::None;
        let mut schema = if let Some(catalog) = provider.catalog(kind) {
            decoding.get(catalog, tf_name)?.ok_or_else(missing)?
        } else {
            let function = decoding.get(&provider.functions, tf_name)?.ok_or_else(missing)?;
            let (block, signature) = parameters(&function, &mut rules);
            details = Details::Function(signature);
            Arc::new(Schema { version: 0, block })
        };
        if kind == Kind::Action {
            let (block, triggers) = with_triggers(&schema.block);
            (schema, details) = (Arc::new(Schema { version: 0, block }), Details::Action { triggers });
        }

        let is_resource = matches!(kind, Kind::Resource | Kind::Action);
        let is_static = package.overrides.is_static;
        if is_resource {
            let stem = tokens::stem(&package.prefix, tf_name);
            rename_reserved(&package.name, stem, &schema.block, is_static, &mut rules.fields);
        }
        if kind == Kind::Resource {
            let rule = rules.auto_name.clone().unwrap_or(AutoNameRule::Enabled(true));
            rules.fields.entry(rule.field().to_owned()).or_default().auto_name.get_or_insert(rule);
        }
        let reserved: &[&str] = if is_resource { &RESERVED_BY_RESOURCES } else { &[] };
        let object = Object::of_block(&schema.block, &rules.fields, reserved);
        if kind == Kind::Resource {
            let shape =
                |schema: Arc<Schema>| Shape::Object(Object::of_block(&schema.block, &BTreeMap::new(), &[]));
            details = Details::Resource {
                identity: decoding.get(&provider.identities, tf_name)?.map(shape),
                query: decoding.get(&provider.lists, tf_name)?.map(shape),
            };
        }
        let (tf_name, token) = (tf_name.to_owned(), entry.token.clone());
        Ok(Self { kind, tf_name, token, shape: Shape::Object(object), schema, rules, details, is_static })
    }

    pub(super) fn settings(package: &str, provider: &ProviderSchema, overrides: &Overrides) -> Self {
        let mut rules = EntityRules { fields: overrides.settings.clone(), ..EntityRules::default() };
        for name in ["urn", "id", "version"] {
            rename(&mut rules.fields, name, &format!("{}_{name}", package.replace('-', "_")));
        }
        rename(&mut rules.fields, "pulumi", "pulumi_info");
        let object = Object::of_block(&provider.config.block, &rules.fields, &RESERVED_BY_PROVIDERS);
        Self {
            kind: Kind::Resource,
            tf_name: package.to_owned(),
            token: format!("pulumi:providers:{package}"),
            shape: Shape::Object(object),
            schema: provider.config.clone(),
            rules,
            details: Details::Settings { ignored: overrides.ignored_settings.clone() },
            is_static: overrides.is_static,
        }
    }

    pub fn object(&self) -> &Object {
        match &self.shape {
            Shape::Object(object) => object,
            _ => unreachable!("both constructors make an object"),
        }
    }

    pub fn description(&self) -> &str {
        self.rules.description.as_ref().unwrap_or(&self.schema.block.description)
    }

    /// The first top-level field that gets a generated name.
    pub fn auto_named(&self) -> Option<&Field> {
        self.object().fields().iter().find(|field| field.auto_name.is_some())
    }

    /// SDKv2 declares an optional and computed `id` on every resource, and refuses a configuration that sets it.
    pub fn has_sdk_id(&self) -> bool {
        self.object().by_terraform_name("id").is_some_and(|id| id.presence == Presence::OptionalComputed)
    }
}

fn rename(rules: &mut BTreeMap<String, FieldRules>, tf_name: &str, to: &str) {
    rules.entry(tf_name.to_owned()).or_default().name.get_or_insert_with(|| camel_case(to));
}

/// An `id` keeps its name only if it can be the resource's own: a string that the provider alone sets.
/// A static package takes SDKv2's for one, although it is declared optional.
fn rename_reserved(
    package: &str,
    resource: &str,
    block: &Block,
    is_static: bool,
    rules: &mut BTreeMap<String, FieldRules>,
) {
    let package = package.replace('-', "_");
    let first_free = |candidates: &[String]| {
        let free = candidates.iter().find(|name| !block.fields.contains_key(name.as_str()));
        free.cloned().unwrap_or_else(|| format!("terraform_{}", candidates[0]))
    };
    rename(rules, "urn", &first_free(&[format!("{package}_urn")]));
    rename(rules, "pulumi", &first_free(&["pulumi_info".to_owned()]));
    let is_providers =
        |presence| presence == Presence::Computed || (is_static && presence == Presence::OptionalComputed);
    if block.fields.get("id").is_some_and(|id| !is_providers(id.presence) || id.ty != Type::String) {
        let candidates = [
            format!("{resource}_id"),
            format!("{package}_{resource}_id"),
            "resource_id".into(),
            format!("{package}_id"),
        ];
        rename(rules, "id", &first_free(&candidates));
    }
}

fn with_triggers(action: &Block) -> (Block, Text) {
    let name =
        Text::from(if action.fields.contains_key("triggers") { "action_triggers" } else { "triggers" });
    let description =
        "Any value. The action runs when it is created, and again whenever this changes.".to_owned();
    let triggers =
        schema::Field { description, ..schema::Field::attribute(Type::Dynamic, Presence::Optional) };
    let mut block = Block::new(action.fields.clone().into_iter().chain([(name.clone(), triggers)]));
    (block.description, block.deprecation) = (action.description.clone(), action.deprecation.clone());
    (block, name)
}

/// A function's parameters as the fields of a block, since Pulumi passes arguments by name.
fn parameters(function: &Function, rules: &mut EntityRules) -> (Block, Signature) {
    let mut fields: Vec<(Text, schema::Field)> = Vec::new();
    for (position, parameter) in function.parameters.iter().chain(&function.variadic).enumerate() {
        let is_variadic = position == function.parameters.len();
        let usable = !parameter.name.is_empty() && fields.iter().all(|(name, _)| **name != parameter.name);
        let name = if usable { parameter.name.clone() } else { format!("arg{}", position + 1) };
        // An argument keeps its number, however many values it takes.
        rename(&mut rules.fields, &name, if name == "pulumi" { "pulumi_info" } else { &name });
        let ty = if is_variadic { Type::List(parameter.ty.clone().into()) } else { parameter.ty.clone() };
        let presence =
            if is_variadic || parameter.nullable { Presence::Optional } else { Presence::Required };
        let field = schema::Field {
            description: parameter.description.clone(),
            ..schema::Field::attribute(ty, presence)
        };
        fields.push((name.as_str().into(), field));
    }
    let order = fields.iter().map(|(name, _)| name.clone()).collect();
    let mut block = Block::new(fields);
    block.description.clone_from(if function.description.is_empty() {
        &function.summary
    } else {
        &function.description
    });
    block.deprecation.clone_from(&function.deprecation);
    let result = Shape::of_type(&function.returns, &FieldRules::default());
    (block, Signature { order, variadic: function.variadic.is_some(), result })
}
