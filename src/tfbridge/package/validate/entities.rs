//! The rules and hooks for a resource, a data source or the like as a whole.

use super::fields::no_attribute;
use super::{Validator, hint, is_identifier};
use crate::shim::schema::Kind;
use crate::tfbridge::mapping::hooks::Hooks;
use crate::tfbridge::mapping::overrides::EntityRules;
use crate::tfbridge::mapping::{Entity, Package, RESERVED_BY_RESOURCES, Shape, tokens};
use crate::tfbridge::package::manifest::section;

impl Validator {
    pub(super) fn entity(&mut self, package: &Package, kind: Kind, name: &str, rules: &EntityRules) {
        let found = match &rules.terraform_type {
            Some(tf_name) => self.find_second(package, kind, name, tf_name, rules),
            None => self.find(package, kind, name),
        };
        let Some(entity) = found else { return };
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
            let names = entity.shape.any_field(&|field| field.auto_name.is_some());
            self.refuse_if(
                names,
                "fields",
                "only a resource's attributes get generated names; remove `auto_name`",
            );
            let keys = [
                ("auto_name", rules.auto_name.is_some()),
                ("id", !rules.id.is_empty()),
                ("id_separator", rules.id_separator.is_some()),
                ("unique_by", !rules.unique_by.is_empty()),
                ("aliases", !rules.aliases.is_empty() && kind != Kind::Action),
                ("replace", rules.replace.is_some()),
                ("refresh_before_plan", rules.refresh_before_plan.is_some()),
            ];
            for (key, is_set) in keys {
                self.refuse_if(is_set, key, "only a resource has this; remove it");
            }
        }
        for alias in &rules.aliases {
            // Generators put it into code as it is.
            let is_plain = alias.chars().all(|letter| letter.is_alphanumeric() || ":/_-.".contains(letter));
            if !is_plain || alias.split(':').filter(|part| !part.is_empty()).count() != 3 {
                self.refuse(&["aliases"], format!("{alias:?} is no token; write it as PACKAGE:MODULE:NAME"));
            } else if let Some(owner) = package
                .by_token(alias)
                .filter(|owner| owner.tf_name != entity.tf_name || owner.token == entity.token)
            {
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

    fn find_second(
        &mut self,
        package: &Package,
        kind: Kind,
        name: &str,
        tf_name: &str,
        rules: &EntityRules,
    ) -> Option<Entity> {
        let is_a_type = package.schema.declares(kind, name);
        self.refuse_each(&[
            (
                is_a_type,
                "terraform_type",
                "this table is named after a type of the provider; give it another name",
            ),
            (rules.token.is_none(), "terraform_type", "a second token needs a `token`"),
        ]);
        self.under(&["terraform_type"], |validator| drop(validator.find(package, kind, tf_name)));
        package.entity_once(package.by_token(rules.token.as_ref()?)?).ok()
    }

    fn auto_name(&mut self, entity: &Entity) {
        let Some(rule) = entity.rules.auto_name.as_ref().filter(|rule| rule.rule().is_some()) else { return };
        let (name, object) = (rule.field(), entity.object());
        match object.by_terraform_name(name) {
            Some(field) => self.generated_name(field, object),
            None => self.refuse(&["auto_name", "field"], format!("{name}: {}", no_attribute(object, name))),
        }
    }

    fn id(&mut self, entity: &Entity) {
        let rules = &entity.rules;
        self.refuse_if(
            rules.id_separator.is_some() && rules.id.is_empty(),
            "id_separator",
            "it joins the attributes in `id`; give those too",
        );
        self.refuse_if(
            !rules.unique_by.is_empty() && !entity.is_static,
            "unique_by",
            "it needs `static = true`; or use `replace`",
        );
        for name in rules.unique_by.iter().filter(|name| entity.object().by_terraform_name(name).is_none()) {
            self.refuse(&["unique_by"], format!("{name}: {}", no_attribute(entity.object(), name)));
        }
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
