//! From a static package's mapping to a manifest that makes the same package of a plain provider.
//!
//! Rules are written only where the bridge would not arrive at the same by itself.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Map, Value as Json, json};

use super::findings::Findings;
use super::mapping::{Asset, Layout, Layouts, Mapping, Member, Naming, named};
use super::supplement::Supplement;
use crate::shim::schema::{Kind, Presence, SchemaError};
use crate::tfbridge::mapping::names::camel_case;
use crate::tfbridge::mapping::{Entity, Field, Object, Package, Shape, usual_name};
use crate::tfbridge::package::manifest::section;

type Rules = Map<String, Json>;

pub(super) struct Deriver<'a> {
    /// The provider with no rules.
    pub plain: &'a Package,
    pub mapping: &'a Mapping,
    pub supplement: &'a Supplement,
    /// Whether the package's schema will be generated, and so needs what an official one would say.
    pub generates_schema: bool,
    pub findings: &'a mut Findings,
}

/// One object of one type.
#[derive(Clone)]
struct Place<'a> {
    token: &'a str,
    /// `TYPE.BLOCK`, in Terraform's names.
    tf_path: String,
    /// Empty, or ends in a dot.
    path: String,
    is_resource: bool,
    namings: BTreeMap<&'a str, &'a Naming>,
    layouts: Option<&'a Layouts>,
}

/// Leaves out what is null or empty.
fn rules<const N: usize>(keys: [(&str, Json); N]) -> Rules {
    let says_something = |value: &Json| !value.is_null() && *value != json!({}) && *value != json!([]);
    keys.into_iter()
        .filter(|(_, value)| says_something(value))
        .map(|(key, value)| (key.to_owned(), value))
        .collect()
}

impl<'a> Deriver<'a> {
    /// The manifest's `settings` and its tables of types.
    pub fn sections(mut self, package: &str) -> Result<Rules, SchemaError> {
        let (plain, mapping, mut sections, mut mapped) =
            (self.plain, self.mapping, json!({}), HashSet::new());
        let settings = Place {
            token: &format!("pulumi:providers:{package}"),
            tf_path: String::new(),
            path: String::new(),
            is_resource: false,
            namings: named(mapping.config.as_ref()),
            layouts: mapping.provider.as_ref().and_then(|built_from| built_from.schema.as_ref()),
        };
        sections["settings"] = self.fields(plain.settings.object(), &settings).into();
        for (kind, name, member) in mapping.members() {
            let first = || plain.by_name(kind, self.supplement.first_type(name)?);
            let Some(entry) = plain.by_name(kind, name).or_else(first) else {
                self.findings
                    .unserved
                    .insert(member.tok.clone(), format!("the provider has no {kind} {name}"));
                continue;
            };
            mapped.insert((kind, name.as_str()));
            sections[section(kind)][name] = self.member(&plain.entity_once(entry)?, name, member).into();
        }
        for entry in plain.entries().iter().filter(|entry| !mapped.contains(&(entry.kind, &*entry.tf_name))) {
            self.findings.surplus += usize::from(matches!(entry.kind, Kind::Resource | Kind::DataSource));
            sections[section(entry.kind)][&entry.tf_name] = json!({"omit": true});
        }
        Ok(sections.as_object_mut().map(std::mem::take).unwrap_or_default())
    }

    fn member(&mut self, entity: &Entity, name: &str, member: &'a Member) -> Rules {
        let (tf_name, supplement, is_resource) =
            (&entity.tf_name, self.supplement, entity.kind == Kind::Resource);
        let place = Place {
            token: &member.tok,
            tf_path: tf_name.clone(),
            path: String::new(),
            is_resource,
            namings: named(member.fields.as_ref()),
            layouts: self.mapping.layouts(entity.kind, name),
        };
        let mut fields =
            if entity.kind == Kind::Function { Rules::new() } else { self.fields(entity.object(), &place) };
        let mut all = rules([
            ("token", json!(member.tok)),
            ("terraform_type", json!((name != tf_name).then_some(tf_name))),
        ]);
        if is_resource {
            // The usual rule for `name` is the bridge's own too.
            let own = fields.get_mut("name").and_then(Json::as_object_mut);
            let is_named = own.is_some_and(|own| {
                own.get("auto_name")
                    .cloned()
                    .inspect(|rule| own.retain(|key, _| key != "auto_name" || *rule != json!({})))
                    .is_some()
            });
            fields.retain(|_, rules| *rules != json!({}));
            let id = supplement.id(tf_name);
            if id.is_none() && entity.object().by_terraform_name("id").is_none() {
                self.findings.without_id.push(member.tok.clone());
            }
            let is_former = |(kind, other, _): &(Kind, &String, _)| {
                *kind == Kind::Resource && supplement.first_type(other) == Some(name)
            };
            let aliases = self.generates_schema.then(|| {
                self.mapping.members().filter(is_former).map(|(.., former)| &former.tok).collect::<Vec<_>>()
            });
            all.extend(rules([
                ("auto_name", json!((entity.auto_named().is_some() && !is_named).then_some(false))),
                ("id", json!(id.map(|(_, attributes)| attributes))),
                ("id_separator", json!(id.map(|(separator, _)| separator))),
                ("replace", json!(supplement.delete_first.contains(tf_name).then_some("delete-first"))),
                ("unique_by", json!(supplement.unique_by.get(tf_name))),
                ("aliases", json!(aliases)),
            ]));
        }
        all.extend(rules([("fields", fields.into())]));
        all
    }

    fn fields(&mut self, object: &Object, place: &Place<'_>) -> Rules {
        let known = place.layouts.iter().flat_map(|layouts| layouts.keys().map(String::as_str));
        // Where the mapping has the provider's schema, a naming without an attribute is a leftover.
        let expected: Vec<&str> =
            if place.layouts.is_some() { known.collect() } else { place.namings.keys().copied().collect() };
        for tf_name in
            expected.into_iter().filter(|name| object.by_terraform_name(name).is_none() && *name != "id")
        {
            let given =
                place.namings.get(tf_name).map(|naming| naming.name.clone()).filter(|name| !name.is_empty());
            let is_many = place
                .layouts
                .and_then(|all| all.get(tf_name))
                .is_some_and(|it| it.describe() == Some("a list") && it.max_items != 1);
            let name = given.unwrap_or_else(|| usual_name(tf_name, &seen_as(is_many), |_| false));
            self.findings.lacks(place.token, &format!("{}{name}", place.path));
        }
        let all =
            object.fields().iter().map(|field| (field.tf_name.to_string(), self.field(field, object, place)));
        all.filter(|(_, rules)| !rules.is_empty()).map(|(name, rules)| (name, rules.into())).collect()
    }

    fn field(&mut self, field: &Field, siblings: &Object, place: &Place<'_>) -> Rules {
        let (tf_name, none) = (&*field.tf_name, Naming::default());
        let (naming, layout) =
            (*place.namings.get(tf_name).unwrap_or(&&none), place.layouts.and_then(|all| all.get(tf_name)));

        let is_sequence = field.shape.is_flattened() || matches!(field.shape, Shape::List(_) | Shape::Set(_));
        let is_flat = naming
            .max_items_one
            .or(layout.map(|layout| layout.max_items == 1))
            .unwrap_or(field.shape.is_flattened());
        let shape = seen_as(is_sequence && !is_flat);
        let is_here = |name: &str| siblings.by_terraform_name(name).is_some();
        let name = match naming.name.as_str() {
            "" => usual_name(tf_name, &shape, |name| {
                place.layouts.map_or_else(|| is_here(name), |all| all.contains_key(name))
            }),
            given => given.to_owned(),
        };
        // A name that Pulumi keeps for itself has been given another already, which a rule must undo.
        let is_renamed = name != usual_name(tf_name, &shape, is_here)
            || (!naming.name.is_empty() && name == camel_case(tf_name) && !is_sequence && name != field.name);
        let (path, tf_path) = (format!("{}{name}", place.path), format!("{}.{tf_name}", place.tf_path));
        if let Some(misfit) = place.layouts.and_then(|_| misfit(field, layout)) {
            self.findings.misfit(place.token, format!("{path} {misfit}"));
        }

        if naming.force_new == Some(true) {
            self.findings
                .misfit(place.token, format!("a change of {path} replaces only if the provider says so"));
        }

        let holds_strings = matches!(
            std::iter::successors(Some(&field.shape), |shape| shape.element()).last(),
            Some(Shape::String)
        );
        let shown_as = naming
            .levels()
            .map(|level| &*level.shown_as)
            .find(|ty| ["number", "integer", "boolean"].contains(ty));
        let asset =
            naming.levels().find_map(|level| level.asset.as_ref()).filter(|_| holds_strings).map(asset_rules);
        let inside = field.shape.object().map(|object| {
            let (namings, layouts) = (naming.inside(), layout.and_then(Layout::inside));
            self.fields(
                object,
                &Place { tf_path: tf_path.clone(), path: format!("{path}."), namings, layouts, ..*place },
            )
        });
        let mut all = rules([
            ("name", json!(is_renamed.then_some(&name))),
            ("flatten", json!((is_sequence && is_flat != field.shape.is_flattened()).then_some(is_flat))),
            (
                "integer",
                json!((self.generates_schema && layout.is_some_and(Layout::holds_integers)).then_some(true)),
            ),
            ("shown_as", json!(shown_as.filter(|_| holds_strings))),
            (
                "json",
                json!(
                    (holds_strings && naming.levels().any(|level| !level.alt_types.is_empty()))
                        .then_some(true)
                ),
            ),
            ("secret", json!(naming.secret.filter(|&secret| secret && !field.secret))),
            ("fields", json!(inside)),
        ]);
        all.extend(asset.into_iter().flatten());
        // A static package gives no default to an input that is deprecated and optional.
        if field.presence == Presence::Required
            || (field.presence.is_configurable() && field.deprecation.is_none())
        {
            all.extend(self.default(naming, place, &tf_path, path));
        }
        all
    }

    fn default(
        &mut self,
        naming: &Naming,
        place: &Place<'_>,
        tf_path: &str,
        path: String,
    ) -> Option<(String, Json)> {
        if let Some(value) = self.supplement.defaults.get(tf_path).filter(|_| place.is_resource) {
            return Some(("default".to_owned(), json!({"value": value})));
        }
        let is_generated = naming.default.as_ref().is_some_and(|default| default.autonamed);
        if let Some(rule) = self.supplement.name_rule(tf_path, is_generated).filter(|_| place.is_resource) {
            return Some(("auto_name".to_owned(), rule));
        }
        let default = naming.default.as_ref()?;
        let rule = rules([("env", json!(default.envvars)), ("value", json!(default.value))]);
        if rule.is_empty() {
            self.findings.uncovered_defaults.entry(place.token.to_owned()).or_default().insert(path);
            return place.is_resource.then(|| ("default".to_owned(), json!({"keep": true})));
        }
        Some(("default".to_owned(), rule.into()))
    }
}

/// A shape that gets a plural name, or one that does not.
fn seen_as(is_many: bool) -> Shape {
    if is_many { Shape::List(Shape::Dynamic.into()) } else { Shape::Dynamic }
}

fn asset_rules(asset: &Asset) -> Rules {
    let form = match asset.kind {
        1 => "text",
        3 => "base64",
        _ => "path",
    };
    let format = match asset.format {
        1 => "tar",
        2 => "tgz",
        _ => "zip",
    };
    rules([("asset", json!(form)), ("archive", json!((asset.kind >= 2).then_some(format)))])
}

/// How the provider's attribute differs from the one that the package was built from, which may be none.
fn misfit(field: &Field, layout: Option<&Layout>) -> Option<String> {
    let now = match field.shape {
        Shape::Bool => "a boolean",
        Shape::Number | Shape::Integer | Shape::NumberText => "a number",
        Shape::String => "a string",
        Shape::List(_) | Shape::Set(_) | Shape::OneOfList(_) | Shape::OneOfSet(_) => "a list",
        Shape::Map(_) | Shape::Object(_) => "an object",
        Shape::Dynamic | Shape::Tuple(_) => return None,
    };
    let is_required = field.presence == Presence::Required;
    match layout.map(|layout| (layout.describe(), layout.required)) {
        None => is_required.then(|| "is new, and required".to_owned()),
        Some((Some(was), _)) if was != now => Some(format!("is {now}, not {was}")),
        Some((_, was_required)) => {
            (is_required && !was_required && !field.is_block).then(|| "is required".to_owned())
        }
    }
}
