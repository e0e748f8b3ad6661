//! The rules and hooks for a resource, a data source or the like as a whole.

use super::fields::no_attribute;
use super::{Validator, hint, is_identifier};
use crate::shim::schema::Kind;
use crate::tfbridge::mapping::hooks::Hooks;
use crate::tfbridge::mapping::overrides::{AutoNameRule, EntityRules};
use crate::tfbridge::mapping::{Entity, Package, RESERVED_BY_RESOURCES, Shape, tokens};
use crate::tfbridge::package::manifest::section;

/// The digits come from one SHA-256.
const MOST_DIGITS: usize = 64;

impl Validator {
    pub(super) fn entity(&mut self, package: &Package, kind: Kind, name: &str, rules: &EntityRules) {
        let Some(entity) = self.find(package, kind, name) else { return };
        if let Some(token) = rules.token.as_deref().filter(|token| !is_token_of(&package.name, token)) {
            let given = token.rsplit(':').next().filter(|last| is_identifier(last));
            let usual = tokens::member_name(&package.name, &package.prefix, kind, name);
            let example = tokens::token(&package.name, "index", given.unwrap_or(&usual));
            self.refuse(&["token"], format!("a token of this package looks like {example:?}"));
        }
        let is_resource = matches!(kind, Kind::Resource | Kind::Action);
        let reserved: Vec<_> =
            RESERVED_BY_RESOURCES.into_iter().chain(["id"]).filter(|_| is_resource).collect();
        self.under(&["fields"], |validator| validator.fields(&rules.fields, entity.object(), &reserved));
        if kind == Kind::Resource {
            self.auto_name(&entity);
            self.id(&entity);
        } else {
            let keys = [
                ("auto_name", rules.auto_name.is_some()),
                ("id", !rules.id.is_empty()),
                ("aliases", !rules.aliases.is_empty() && kind != Kind::Action),
                ("replace", rules.replace.is_some()),
                ("refresh_before_plan", rules.refresh_before_plan.is_some()),
            ];
            for (key, is_set) in keys {
                self.refuse_if(is_set, key, "only a resource has this; remove it");
            }
        }
        for alias in &rules.aliases {
            if alias.split(':').filter(|part| !part.is_empty()).count() != 3 {
                self.refuse(&["aliases"], format!("{alias:?} is no token; write it as PACKAGE:MODULE:NAME"));
            } else if let Some(owner) = package.by_token(alias) {
                self.refuse(
                    &["aliases"],
                    format!("{alias} is still the token of {}; an alias is a former one", owner.tf_name),
                );
            }
        }
    }

    pub(super) fn hooks(&mut self, hooks: &Hooks, package: &Package) {
        let ids = hooks.ids.iter().map(|(resource, hook)| ("compute_id", resource, None, &hook.reads));
        let defaults = hooks
            .defaults
            .iter()
            .map(|((resource, target), hook)| ("compute_default", resource, Some(target), &hook.reads));
        for (method, resource, target, reads) in ids.chain(defaults) {
            self.under(&[method, resource], |validator| {
                let Some(entity) = validator.find(package, Kind::Resource, resource) else { return };
                for name in target.into_iter().chain(reads) {
                    match entity.object().by_terraform_name(name) {
                        None => validator.refuse(&[name], no_attribute(entity.object(), name)),
                        Some(field) => {
                            let is_output = target.is_some() && !field.presence.is_configurable();
                            validator.refuse_if(is_output, name, "it is no input: only the provider sets it");
                        }
                    }
                }
            });
        }
    }

    /// `None`, and no mistake, for one that the package leaves out.
    fn find(&mut self, package: &Package, kind: Kind, name: &str) -> Option<Entity> {
        let schema = &package.schema;
        if !schema.declares(kind, name) {
            let prefixed = format!("{}_{name}", package.prefix);
            let hint = match Kind::ALL.into_iter().find(|&other| schema.declares(other, name)) {
                Some(other) => format!("; did you mean [{}.{name}]?", section(other)),
                None if schema.declares(kind, &prefixed) => format!("; did you mean {prefixed}?"),
                None => hint(name, &schema.names(kind)),
            };
            self.refuse(&[], format!("the provider has no such {kind}{hint}"));
        }
        package
            .entity_once(package.by_name(kind, name)?)
            .map_err(|error| self.refuse(&[], error.to_string()))
            .ok()
    }

    fn auto_name(&mut self, entity: &Entity) {
        let name = match &entity.rules.auto_name {
            Some(AutoNameRule::Custom(rule)) => rule.field.as_str(),
            Some(AutoNameRule::Enabled(true)) => "name",
            Some(AutoNameRule::Enabled(false)) | None => return,
        };
        let (key, message) = match entity.auto_name() {
            None if entity.object().by_terraform_name(name).is_none() => {
                ("field", format!("{name}: {}", no_attribute(entity.object(), name)))
            }
            None => {
                ("field", format!("{name} must be a string input that has no default and is not omitted"))
            }
            Some(rule) if rule.random_length > MOST_DIGITS => {
                ("random_length", format!("the most is {MOST_DIGITS}"))
            }
            Some(rule) if rule.max_length <= rule.random_length + rule.separator.chars().count() => (
                "max_length",
                "it leaves no room beside the separator and the digits; lower random_length".to_owned(),
            ),
            Some(_) => return,
        };
        self.refuse(&["auto_name", key], message);
    }

    fn id(&mut self, entity: &Entity) {
        for name in &entity.rules.id {
            let message = match entity.object().by_terraform_name(name) {
                None => format!("{name}: {}", no_attribute(entity.object(), name)),
                Some(field) if field.secret => {
                    format!("{name} is secret, and Pulumi stores IDs in the clear; choose another")
                }
                Some(field) => match field.shape {
                    Shape::String | Shape::Number | Shape::Integer | Shape::NumberText => continue,
                    _ => format!("{name} is neither a string nor a number; choose another"),
                },
            };
            self.refuse(&["id"], message);
        }
    }
}

/// `PACKAGE:MODULE/FILE:NAME`, since the schema's `moduleFormat` drops what follows the last slash.
fn is_token_of(package: &str, token: &str) -> bool {
    let [first, module, name] = token.split(':').collect::<Vec<_>>()[..] else { return false };
    first == package && module.contains('/') && module.split('/').all(is_identifier) && is_identifier(name)
}
