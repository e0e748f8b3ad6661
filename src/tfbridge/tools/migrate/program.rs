//! A Pulumi YAML program for imported resources. It holds no secret: each is a reference to the resource that
//! it came from, or to the stack's configuration.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::{Map, Value as Json, json};

use super::imported::ImportedResource;
use super::names::{self, Distinct};
use crate::shim::tfstate::Object;
use crate::shim::value;
use crate::tfbridge::mapping::convert::WITHHELD;
use crate::tfbridge::pulumi::deployment;
use crate::tfbridge::pulumi::property::Property;
use crate::tfbridge::pulumi::yaml::literal;
use crate::tfbridge::resource::state;

/// A shorter text equals another resource's output by chance.
const SHORTEST_LINK: usize = 6;
/// A variable that holds its own name, to write a key that would otherwise call a built-in function.
const FN: &str = "fn";
/// Likewise, for the key under which a number keeps all its digits.
const DIGITS: &str = "digits";

/// By URN and input, the URNs of the resources that the input refers to.
pub(super) type References = HashMap<String, BTreeMap<String, BTreeSet<String>>>;

#[derive(Default)]
pub(super) struct Program<'a> {
    /// By key, the secrets to put into the stack's configuration.
    pub secrets: BTreeMap<String, String>,
    /// The keys in the configuration that the user has to set.
    pub missing: Vec<String>,
    references: References,
    config: Map<String, Json>,
    variables: Map<String, Json>,
    resources: Map<String, Json>,
    outputs: Map<String, Json>,
    names: Distinct,
    /// The key of each resource and provider, by URN.
    keys: HashMap<String, String>,
    /// By their text, the outputs that providers made up, among the resources so far.
    links: HashMap<&'a str, Vec<Link<'a>>>,
    /// By JSON text, the expression for each secret in the configuration.
    configured: HashMap<String, String>,
}

struct Link<'a> {
    object: &'a Object,
    urn: &'a str,
    key: String,
    property: &'a str,
    secret: bool,
}

/// What an expression is for.
struct Site<'a> {
    /// `None` for a stack output, which may refer to anything.
    object: Option<&'a Object>,
    digits: &'a [String],
    label: String,
    /// URNs.
    referred: BTreeSet<String>,
}

/// The YAML host reads a setting as a number, a boolean or JSON if it can, whatever its declared type.
fn stays_text_in_config(text: &str) -> bool {
    let is_numeric = text.parse::<f64>().is_ok()
        || text.chars().all(|letter| letter.is_ascii_hexdigit() || "+-._xXpP".contains(letter));
    let is_flag = ["t", "true", "false"].iter().any(|flag| text.eq_ignore_ascii_case(flag));
    !is_numeric && !is_flag && value::json::parse(text.as_bytes()).is_err()
}

/// The references that a program for these resources would have, whether or not one is written.
pub(super) fn references<'a>(resources: impl Iterator<Item = &'a ImportedResource<'a>>) -> References {
    let mut program = Program::default();
    resources.for_each(|import| program.add_resource(import));
    program.references
}

impl<'a> Program<'a> {
    fn declare(&mut self, urn: &str, label: &str) -> String {
        let key = self.names.claim(&names::identifier(label));
        self.keys.insert(urn.to_owned(), key.clone());
        key
    }

    pub(super) fn add_provider(&mut self, provider: &Json) {
        let name = deployment::name(provider);
        let key = self.declare(deployment::text(provider, "urn"), &format!("provider.{name}"));
        self.resources.insert(key, json!({ "type": provider["type"], "name": literal(name) }));
    }

    pub(super) fn add_resource(&mut self, import: &'a ImportedResource<'a>) {
        let ImportedResource { object, derived, .. } = import;
        let key = self.declare(&import.urn, &object.address.to_string());
        let mut site = Site {
            object: Some(object),
            digits: &derived.digits,
            label: String::new(),
            referred: BTreeSet::new(),
        };
        let (mut properties, mut references) = (Map::new(), BTreeMap::new());
        for (name, input) in derived.inputs.members() {
            site.label = format!("{key}_{name}");
            properties.insert(name.clone(), self.expression(input, &mut site));
            if !site.referred.is_empty() {
                references.insert(name.clone(), std::mem::take(&mut site.referred));
            }
        }

        let reference = |key: &String| format!("${{{key}}}");
        let needs =
            import.dependencies.iter().filter(|urn| !references.values().any(|urns| urns.contains(*urn)));
        let needs: Vec<_> = needs.filter_map(|urn| self.keys.get(urn)).map(reference).collect();
        self.references.insert(import.urn.clone(), references);
        let ignored: Vec<_> = derived.ignored.iter().map(|path| literal(path)).collect();
        let options = [
            ("provider", self.keys.get(&import.provider_urn).map(|key| reference(key).into())),
            ("dependsOn", (!needs.is_empty()).then(|| needs.into())),
            ("ignoreChanges", (!ignored.is_empty()).then(|| ignored.into())),
            ("deleteBeforeReplace", object.create_before_destroy.then_some(Json::Bool(false))),
        ];
        let options: Map<_, _> =
            options.into_iter().filter_map(|(name, it)| Some((name.into(), it?))).collect();
        let name = literal(&names::of_resource(&object.address));
        let resource = json!({ "type": import.entity.token, "name": name, "properties": properties, "options": options });
        self.resources.insert(key.clone(), without_empty_sections(resource));
        self.offer_links(import, &key);
    }

    fn offer_links(&mut self, import: &'a ImportedResource<'a>, key: &str) {
        let is_made_up = |name: &str| {
            let field = import.entity.object().by_pulumi_name(name);
            !state::RESERVED.contains(&name)
                && field.is_some_and(|field| &*field.tf_name != "id")
                && import.derived.inputs.get(name).is_null()
        };
        let outputs = import.outputs.members().iter().filter(|(name, _)| is_made_up(name));
        let texts =
            outputs.filter_map(|(name, output)| Some((name.as_str(), output.as_str()?, output.is_secret())));
        let texts = texts.filter(|(_, text, _)| text.len() >= SHORTEST_LINK);
        for (property, text, secret) in [("id", import.id.as_str(), false)].into_iter().chain(texts) {
            let link =
                Link { object: import.object, urn: &import.urn, key: key.to_owned(), property, secret };
            self.links.entry(text).or_default().push(link);
        }
    }

    pub(super) fn add_output(&mut self, name: &str, value: &Property) {
        let mut site =
            Site { object: None, digits: &[], label: format!("output_{name}"), referred: BTreeSet::new() };
        let expression = self.expression(value, &mut site);
        self.outputs.insert(name.to_owned(), expression);
    }

    /// A reference to the output that the text came from. Terraform's dependencies say which those can be.
    fn link(&self, text: &str, secret: bool, site: &mut Site<'_>) -> Option<Json> {
        let is_upstream = |link: &&Link<'_>| {
            let theirs = &link.object.address;
            site.object.map_or(text.len() >= SHORTEST_LINK, |object| {
                object.dependencies.contains(&theirs.block())
                    && theirs.module.0.starts_with(object.address.module.shared_with(&theirs.module))
            })
        };
        let link = self.links.get(text)?.iter().filter(|link| secret || !link.secret).find(is_upstream)?;
        site.referred.insert(link.urn.to_owned());
        let reference = format!("${{{}.{}}}", link.key, link.property);
        Some(if secret && !link.secret { json!({ "fn::secret": reference }) } else { reference.into() })
    }

    fn expression(&mut self, value: &Property, site: &mut Site<'_>) -> Json {
        if let Some(reference) = value.as_str().and_then(|text| self.link(text, value.is_secret(), site)) {
            return reference;
        }
        match value {
            _ if value.is_secret() && value.as_str() == Some("") => json!({ "fn::secret": "" }),
            Property::Secret(inner) => self.configure(inner, &site.label).into(),
            Property::String(text) if site.digits.contains(text) => self.untyped(text, &site.label).into(),
            Property::String(text) => literal(text).into(),
            Property::Array(items) => items.iter().map(|item| self.expression(item, site)).collect(),
            Property::Object(members) => {
                members.iter().map(|(key, member)| (self.key(key), self.expression(member, site))).collect()
            }
            scalar => scalar.to_plain_json(),
        }
    }

    /// YAML's type check refuses a string for a number, but does not look into an object with a computed key.
    fn untyped(&mut self, digits: &str, label: &str) -> String {
        let name = self.names.claim(&names::identifier(label));
        self.variables.insert(DIGITS.to_owned(), DIGITS.into());
        self.variables.insert(name.clone(), json!({ format!("${{{DIGITS}}}"): digits }));
        format!("${{{name}.{DIGITS}}}")
    }

    fn key(&mut self, text: &str) -> String {
        if !text.to_ascii_lowercase().starts_with("fn::") {
            return literal(text);
        }
        let (head, rest) = text.split_at(FN.len());
        self.variables.insert(head.to_owned(), head.into());
        format!("${{{head}}}{}", literal(rest))
    }

    /// The expression for a secret in the stack's configuration.
    fn configure(&mut self, value: &Property, label: &str) -> String {
        let json = value.to_plain_json();
        if let Some(known) = self.configured.get(&json.to_string()) {
            return known.clone();
        }
        let key = self.names.claim(&names::identifier(label));
        // Inside an object, any value keeps its type.
        let (ty, text, access) = match value.as_str().filter(|text| stays_text_in_config(text)) {
            Some(text) => ("string", text.to_owned(), ""),
            None => ("object", json!({ "value": json }).to_string(), ".value"),
        };
        self.config.insert(key.clone(), json!({ "type": ty, "secret": true }));
        let expression = format!("${{{key}{access}}}");
        if text == WITHHELD {
            self.missing.push(key);
        } else {
            self.secrets.insert(key, text);
            self.configured.insert(json.to_string(), expression.clone());
        }
        expression
    }

    pub(super) fn document(&self) -> Json {
        without_empty_sections(json!({
            "config": self.config,
            "variables": self.variables,
            "resources": self.resources,
            "outputs": self.outputs,
        }))
    }
}

fn without_empty_sections(mut document: Json) -> Json {
    if let Json::Object(sections) = &mut document {
        sections.retain(|_, section| section.as_object().is_none_or(|members| !members.is_empty()));
    }
    document
}
