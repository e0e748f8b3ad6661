//! The secrets of a whole state file, and their copies. Terraform's marks end where a provider takes a value
//! in, so a password that went through a data source has none when it comes out.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use serde_json::Value as Json;

use super::packages::ProjectPackage;
use crate::shim::redact::{Redactor, is_plain_name};
use crate::shim::schema::Kind;
use crate::shim::tfstate::{Access, Key, Object, ResourceAddress, State};
use crate::shim::value::{Step, Type, json};
use crate::tfbridge::mapping::convert::secrets::{mark_sensitive, register_secrets};
use crate::tfbridge::mapping::convert::{SecretMatcher, SecretScope, to_property};
use crate::tfbridge::mapping::{Entity, Shape};
use crate::tfbridge::pulumi::property::Property;
use crate::tfbridge::resource::inputs::settings;

pub(super) struct Secrets {
    redactor: Redactor,
    matcher: SecretMatcher,
    /// The blocks that have an object of each ID.
    ids: HashMap<String, BTreeSet<String>>,
}

impl Secrets {
    /// What the file itself marks as sensitive: in resources, data sources and outputs.
    pub(super) fn of_file(state: &State, redactor: &Redactor) -> Self {
        let mut secrets =
            Self { redactor: redactor.clone(), matcher: SecretMatcher::default(), ids: HashMap::new() };
        for object in &state.objects {
            if let Some(id) = object.stored.state.json["id"].as_str() {
                secrets.ids.entry(id.to_owned()).or_default().insert(object.address.block());
            }
        }
        let attributes = state.objects.iter().map(|object| &object.stored.state.json);
        let by_id: HashMap<_, _> = attributes.filter_map(|it| Some((it["id"].as_str()?, it))).collect();
        for object in &state.objects {
            for value in object.sensitive.iter().map(|path| at(&object.stored.state.json, path)) {
                if !secrets.is_reference(object, value.as_str()) {
                    secrets.add_unshaped(value);
                }
            }
        }
        for source in &state.data_sources {
            source.sensitive.iter().for_each(|path| secrets.add_unshaped(at(&source.attributes, path)));
        }
        for output in state.outputs.values().filter(|output| output.sensitive) {
            secrets.add_output(&output.value, &by_id);
        }
        secrets
    }

    /// A dependency's ID does not become a secret by being kept in a sensitive attribute, as a parameter store has.
    fn is_reference(&self, object: &Object, text: Option<&str>) -> bool {
        text.and_then(|text| self.ids.get(text))
            .is_some_and(|blocks| !blocks.is_disjoint(&object.dependencies))
    }

    /// What the schema marks in a resource.
    pub(super) fn add_object(&mut self, object: &Object, shape: &Shape, mut marked: Property) {
        if let Property::Object(members) = &mut marked {
            members.retain(|_, member| !self.is_reference(object, member.as_str()));
        }
        self.add(shape, &marked);
    }

    /// An output that passes on a whole resource has to be sensitive if one attribute is. The resource's own
    /// marks say which.
    fn add_output(&mut self, value: &Json, resources: &HashMap<&str, &Json>) {
        let resource = value["id"].as_str().and_then(|id| resources.get(id));
        match value {
            _ if resource.is_some_and(|resource| **resource == *value) => {}
            Json::Array(items) => items.iter().for_each(|item| self.add_output(item, resources)),
            Json::Object(members) => {
                for (key, member) in members {
                    self.add_unshaped(&Json::from_iter([(key, Json::Null)]));
                    self.add_output(member, resources);
                }
            }
            scalar => self.add_unshaped(scalar),
        }
    }

    /// Without a schema a key may be an attribute's name, which messages must still be able to give.
    fn add_unshaped(&mut self, value: &Json) {
        let secret = Property::from_json(value).secret();
        self.matcher.add_member(&Shape::Dynamic, "", &secret, SecretScope::Foreign);
        register_scalars(&self.redactor, value);
    }

    /// What the package's schema marks in the results of data sources.
    pub(super) fn add_data_sources(&mut self, state: &State, package: &ProjectPackage) {
        let mapping = &package.loaded.package;
        for result in &state.data_sources {
            let entry = mapping.by_name(Kind::DataSource, &result.type_name);
            let Some(entity) = entry.and_then(|entry| mapping.entity(entry).ok()) else { continue };
            let (ty, mut attributes) = (entity.schema.block.ty(), result.attributes.clone());
            json::retain_declared(&mut attributes, ty);
            if let Ok(value) = json::decode(&attributes, ty) {
                self.add(&entity.shape, &to_property(&entity.shape, &value));
            }
        }
    }

    pub(super) fn add_settings(&mut self, package: &ProjectPackage, given: &Property) {
        let mapping = &package.loaded.package;
        let mut given = settings::decode(&mapping.settings, given);
        mark_sensitive(&mapping.settings.shape, &mut given);
        self.add(&mapping.settings.shape, &given);
    }

    fn add(&mut self, shape: &Shape, marked: &Property) {
        register_secrets(&self.redactor, shape, marked);
        self.matcher.add(shape, marked, SecretScope::Foreign);
    }

    pub(super) fn into_matcher(self) -> Arc<SecretMatcher> {
        Arc::new(self.matcher)
    }
}

fn register_scalars(redactor: &Redactor, value: &Json) {
    match value {
        Json::String(text) => redactor.register_secret(text),
        Json::Number(number) => redactor.register_secret(number.as_str()),
        Json::Array(items) => items.iter().for_each(|item| register_scalars(redactor, item)),
        Json::Object(members) => {
            for (key, member) in members {
                if !is_plain_name(key) {
                    redactor.register_key(key);
                }
                register_scalars(redactor, member);
            }
        }
        Json::Null | Json::Bool(_) => {}
    }
}

/// What a path leads to in stored attributes, in which a dynamic value stands beside its type.
fn at<'a>(json: &'a Json, path: &[Access]) -> &'a Json {
    let is_typed = json.as_object().is_some_and(|it| it.len() == 2 && it.contains_key("value"))
        && Type::from_json(&json["type"]).is_ok();
    let json = if is_typed { &json["value"] } else { json };
    match path.split_first().map(|(first, rest)| (first.step(), rest)) {
        None => json,
        Some((Step::Key(key), rest)) => at(&json[&*key], rest),
        Some((Step::Index(index), rest)) => at(&json[index], rest),
    }
}

/// Marks the copies of secrets in a resource's inputs, and names the inputs that have one.
///
/// A provider copies a resource's secrets into its other settings, as AWS copies `tags` into `tags_all`.
/// Where it would fill such a setting in again, that is left out.
pub(super) fn hide_copies(
    entity: &Entity,
    outputs: &Property,
    file: &Arc<SecretMatcher>,
    inputs: &mut Property,
) -> Vec<String> {
    let (shape, mut copies) = (&entity.shape, BTreeSet::new());
    let Property::Object(members) = inputs else { return Vec::new() };
    let is_computed =
        |name: &str| entity.object().by_pulumi_name(name).is_some_and(|it| it.presence.is_computed());
    let mark = |matcher: &SecretMatcher, name: &str, member: &mut Property| {
        matcher.mark_member(shape.of_member(name).0, name, member)
    };
    let (mut all, mut own) = (SecretMatcher::sharing(file.clone()), SecretMatcher::default());
    all.add(shape, outputs, SecretScope::Own);
    own.add(shape, outputs, SecretScope::Foreign);
    for (name, member) in members.iter_mut().filter(|(name, _)| !is_computed(name)) {
        copies.extend(mark(&all, name, member).then(|| name.clone()));
        own.add_member(shape, name, member, SecretScope::Foreign);
    }
    let kept = std::mem::take(members).into_iter().filter_map(|(name, mut member)| {
        let is_filled_in = is_computed(&name) && !member.has_secret() && mark(&own, &name, &mut member);
        copies.extend(
            (!is_filled_in && is_computed(&name) && mark(&all, &name, &mut member)).then(|| name.clone()),
        );
        (!is_filled_in).then_some((name, member))
    });
    *members = kept.collect();
    copies.into_iter().collect()
}

pub(super) fn copy_note(what: &str) -> String {
    format!("{what} holds the text of a secret, so it is secret too")
}

/// Whether a `for_each` key of the object or of one of its modules holds a secret.
pub(super) fn is_in_address(matcher: &SecretMatcher, address: &ResourceAddress) -> bool {
    let own = if let Some(Key::Name(name)) = &address.key { Some(name) } else { None };
    let mut keys = address.module.0.iter().filter_map(|part| part.index.as_ref()).chain(own);
    keys.any(|key| matcher.is_in(key))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_files_secrets_are_those_of_its_resources_data_sources_and_outputs() {
        let path = |names: &[&str]| {
            names.iter().map(|it| json!({"type": "get_attr", "value": it})).collect::<Json>()
        };
        let resource = |mode: &str, attributes: &Json, path: Json| {
            json!({
                "mode": mode, "type": "zoo_pen", "name": "a", "provider": "provider[\"example.test/a/zoo\"]",
                "instances": [{"attributes": attributes, "sensitive_attributes": [path]}],
            })
        };
        let typed = json!({"value": {"pin": "in-dynamic", "note": "beside"}, "type": ["map", "string"]});
        let (pen, data) = (json!({"id": "pen-id", "extra": typed}), json!({"users": {"ann@zoo": "in-data"}}));
        let output =
            |value: Json, sensitive: bool| json!({"value": value, "type": "dynamic", "sensitive": sensitive});
        let file = json!({
            "version": 4,
            "resources": [resource("managed", &pen, path(&["extra", "pin"])), resource("data", &data, path(&["users"]))],
            "outputs": {"all": output(json!({"password": "in-output", "pens": [pen]}), true), "open": output("opened".into(), false)},
        });
        let (state, redactor) = (State::parse(file.to_string().as_bytes()).unwrap(), Redactor::default());
        let matcher = Secrets::of_file(&state, &redactor).into_matcher();
        for secret in ["in-dynamic", "in-data", "ann@zoo", "in-output"] {
            assert!(matcher.is_in(secret) && redactor.redact(secret) == "[secret]", "{secret}");
        }
        let open = "pen-id beside opened password string";
        assert!(!matcher.is_in(open) && redactor.redact(open) == open);
    }
}
