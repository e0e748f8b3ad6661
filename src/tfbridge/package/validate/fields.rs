//! The rules for attributes and blocks.

use std::collections::BTreeMap;

use super::{Validator, hint, is_identifier};
use crate::shim::schema::Presence;
use crate::tfbridge::mapping::convert::secrets::mark_sensitive;
use crate::tfbridge::mapping::convert::{Strictness, to_value};
use crate::tfbridge::mapping::names::camel_case;
use crate::tfbridge::mapping::overrides::{AssetForm, AutoNameRule, DefaultRule, FieldRules};
use crate::tfbridge::mapping::{Field, Object, Shape, usual_name};
use crate::tfbridge::pulumi::property::Property;
use crate::tfbridge::resource::inputs::apply_defaults;

/// The digits come from one SHA-256.
const MOST_DIGITS: usize = 64;

type Rules = BTreeMap<String, FieldRules>;

impl Validator {
    /// `object` is mapped with these rules.
    pub(super) fn fields(&mut self, all: &Rules, object: &Object, reserved: &[&str]) {
        for (tf_name, rules) in all {
            self.under(&[tf_name], |validator| {
                let Some(field) = object.by_terraform_name(tf_name) else {
                    return validator.refuse(&[], no_attribute(object, tf_name));
                };
                if let Some(message) =
                    rules.name.as_ref().and_then(|name| bad_name(name, field, object, all, reserved))
                {
                    validator.refuse(&["name"], message);
                }
                validator.field(rules, field);
                if let Some(rule) = rules.auto_name.as_ref().and_then(AutoNameRule::rule) {
                    validator.refuse_if(
                        rule.field.is_some(),
                        "auto_name",
                        "here it is about this attribute; remove `field`",
                    );
                    validator.generated_name(field, object);
                }
            });
        }
    }

    /// For a field that a rule gives a generated name.
    pub(super) fn generated_name(&mut self, field: &Field, siblings: &Object) {
        let is_boolean = |name: &String| {
            siblings.by_terraform_name(name).is_some_and(|it| matches!(it.shape, Shape::Bool))
        };
        let (key, message) = match field.auto_name.as_deref() {
            None => (
                "field",
                format!("{} must be a string input that has no default and is not omitted", field.tf_name),
            ),
            Some(rule) if rule.random_length > MOST_DIGITS => {
                ("random_length", format!("the most is {MOST_DIGITS}"))
            }
            Some(rule)
                if rule.max_length
                    <= rule.random_length
                        + [&rule.separator, &rule.prefix, &rule.suffix]
                            .map(|text| text.chars().count())
                            .iter()
                            .sum::<usize>() =>
            {
                (
                    "max_length",
                    "it leaves no room beside the separator and the digits; lower random_length".to_owned(),
                )
            }
            Some(rule) if !rule.suffix_if.as_ref().is_none_or(is_boolean) => {
                ("suffix_if", "give the Terraform name of a boolean beside this attribute".to_owned())
            }
            Some(_) => return,
        };
        self.refuse(&["auto_name", key], message);
    }

    fn field(&mut self, rules: &FieldRules, field: &Field) {
        let (leaf, is_input) = (leaf(&field.shape), field.presence.is_configurable());
        let is_number = matches!(leaf, Shape::Integer | Shape::NumberText);
        let no_number = "this attribute holds no numbers; for those in an object, go through `fields`";
        let takes_asset = is_input && matches!(leaf, Shape::String);
        let can_flatten = match (rules.flatten, &field.shape) {
            // An object is flat already. The rule keeps it so, should it become a list.
            (None, _) | (Some(true), Shape::Object(_)) | (Some(false), Shape::List(_) | Shape::Set(_)) => {
                true
            }
            (_, shape) => shape.is_flattened(),
        };
        let needs_several = field.shape.is_flattened() && field.min_items > 1;
        let is_needed = rules.omit && field.is_required_input();
        self.refuse_each(&[
            (rules.integer && !is_number, "integer", no_number),
            (rules.as_string && !is_number, "as_string", no_number),
            (rules.integer && rules.as_string, "integer", "`as_string` is set too; keep one of them"),
            (rules.asset.is_some() && !takes_asset, "asset", "only an input of strings can take an asset"),
            (
                rules.archive.is_some() && !takes_asset,
                "archive",
                "only an input of strings can take an archive",
            ),
            (
                rules.archive.is_some() && rules.asset == Some(AssetForm::Text),
                "asset",
                "an archive is no text; use \"path\" or \"base64\"",
            ),
            (rules.json && !takes_asset, "json", "only an input of strings can take an object"),
            (
                rules.shown_as.is_some() && !matches!(leaf, Shape::String),
                "shown_as",
                "this attribute holds no strings",
            ),
            (!can_flatten, "flatten", "this attribute is neither a list nor a set; remove the rule"),
            (needs_several, "flatten", "the provider demands several elements here; remove the rule"),
            (is_needed, "omit", "the provider requires this attribute; give it a `default`"),
        ]);

        if let Some(default) = &rules.default {
            self.refuse_if(!is_input, "default", "this attribute is no input: only the provider sets it");
            self.under(&["default"], |validator| validator.default_value(default, field));
        }
        match field.shape.object() {
            Some(object) => self.under(&["fields"], |validator| validator.fields(&rules.fields, object, &[])),
            None => self.refuse_if(!rules.fields.is_empty(), "fields", "this attribute has none inside it"),
        }
    }

    fn default_value(&mut self, default: &DefaultRule, field: &Field) {
        let is_variable = |name: &String| !name.is_empty() && !name.contains(['=', '$', '\0', ' ']);
        let are_variables = default.env.iter().all(is_variable);
        self.refuse_if(!are_variables, "env", "give bare names of variables, as in [\"REGION\"]");
        let Some(value) = &default.value else {
            return self.refuse_if(
                default.env.is_empty() && !default.keep,
                "value",
                "a default needs `value`, `env` or both",
            );
        };
        let value = Property::from_json(value);
        let mut marked = value.clone().secret_if(field.secret);
        mark_sensitive(&field.shape, &mut marked);
        if marked.has_secret() {
            let (what, advice) = if field.secret {
                ("this attribute is secret", "use `env`")
            } else {
                ("this value sets a secret attribute", "give that one a `default` with `env`")
            };
            let message = format!("SDKs and stacks hold the manifest in the clear, and {what}; {advice}");
            self.refuse(&["value"], message);
        }
        // TOML's dates and infinities have no counterpart.
        let is_foreign =
            |part: &Property| part.is_null() || part.members().keys().any(|key| key.starts_with("$__toml"));
        if value.any(&is_foreign) {
            return self.refuse(&["value"], "put a date in quotes, and use finite numbers");
        }
        let mut completed = value;
        apply_defaults(&field.shape, &mut completed, |_| None);
        for fault in to_value(&field.shape, &completed, Strictness::Strict).err().unwrap_or_default() {
            let place = field.shape.pulumi_path(&fault.path).to_string();
            self.refuse(&["value"], format!("{place} {}", fault.message).trim_start());
        }
    }
}

pub(super) fn no_attribute(object: &Object, typed: &str) -> String {
    let names: Vec<&str> = object.fields().iter().map(|field| &*field.tf_name).collect();
    let hint = match object.by_pulumi_name(typed) {
        Some(field) => format!("; manifests use Terraform's name, {}", field.tf_name),
        None => hint(typed, &names),
    };
    let hint = if hint.is_empty() { "; `tfbridge explain` lists those that there are" } else { &hint };
    format!("there is no such attribute{hint}")
}

fn bad_name(name: &str, field: &Field, object: &Object, all: &Rules, reserved: &[&str]) -> Option<String> {
    if !is_identifier(name.strip_prefix('_').unwrap_or(name)) && name != camel_case(&field.tf_name) {
        return Some("use letters and digits, as in \"myName\"".to_owned());
    }
    let is_own_id = name == "id" && *field.tf_name == *name && field.presence == Presence::Computed;
    if name == "pulumi" || (reserved.contains(&name) && !is_own_id) {
        return Some(format!("Pulumi keeps {name} for itself; choose another name"));
    }
    // The mapping would settle a clash by giving the other attribute a name that nobody chose.
    let wants_it = |other: &&Field| {
        if let Some(given) = all.get(&*other.tf_name).and_then(|rules| rules.name.as_ref()) {
            return given == name;
        }
        let usual = usual_name(&other.tf_name, &other.shape, |name| object.by_terraform_name(name).is_some());
        other.name == name || (usual == name && !reserved.contains(&name))
    };
    let rival = object.fields().iter().filter(|other| other.tf_name != field.tf_name).find(wants_it)?;
    Some(format!("the attribute {} is called {name} too; give one of them another name", rival.tf_name))
}

/// What a shape is, or is a collection of.
fn leaf(shape: &Shape) -> &Shape {
    match shape {
        Shape::Tuple(items) => {
            let is_number = |item: &&Shape| matches!(item, Shape::Integer | Shape::NumberText);
            items.iter().map(leaf).find(is_number).unwrap_or(shape)
        }
        other => other.element().map_or(other, leaf),
    }
}
