//! A provider's settings: read from its block, and given to a process that is to plan.

use std::time::Duration;

use serde_json::Value as Json;

use super::Migrated;
use super::packages::{Packages, ProjectPackage};
use crate::shim::diagnostics::Diagnostics;
use crate::shim::tfconfig::Configuration;
use crate::shim::tfstate::ProviderConfig;
use crate::shim::value::Value;
use crate::shim::variables;
use crate::tfbridge::mapping::convert::secrets::{mark_sensitive, register_secrets};
use crate::tfbridge::mapping::convert::{Strictness, to_value};
use crate::tfbridge::mapping::{Entity, Shape};
use crate::tfbridge::package::LoadedPackage;
use crate::tfbridge::pulumi::property::Property;
use crate::tfbridge::resource::inputs::{apply_defaults, settings};
use crate::tfbridge::resource::messages::describe;

/// A provider that cannot reach its service may go on trying for many minutes.
const PATIENCE: Duration = Duration::from_secs(60);

/// How the names of settings end that hold a credential, as in `secret_key`.
const CREDENTIALS: [&str; 9] =
    ["apikey", "credentials", "key", "pass", "passphrase", "passwd", "password", "secret", "token"];

/// What a `provider` block says, in Pulumi's spelling.
pub(super) struct WrittenSettings {
    pub known: Property,
    /// Those that take an evaluation, or a root variable.
    pub computed: Vec<String>,
}

pub(super) fn written(
    configuration: &Configuration,
    config: &ProviderConfig,
    entity: &Entity,
) -> WrittenSettings {
    let alias = config.alias.as_ref().map(|alias| alias.name.as_str());
    let (mut known, mut computed) = (Vec::new(), Vec::new());
    for (tf_name, setting) in
        configuration.provider_outline(&config.module.block(), config.type_name(), alias)
    {
        let Some(field) = entity.object().by_terraform_name(&tf_name) else { continue };
        match setting.constant.and_then(|json| property(&field.shape, &json)).filter(|_| !field.omitted) {
            Some(value) => known.push((field.name.clone(), value)),
            None => computed.push(field.name.clone()),
        }
    }
    let mut known = Property::object(known);
    mark_sensitive(&entity.shape, &mut known);
    mark_credentials(&entity.shape, &mut known);
    WrittenSettings { known, computed }
}

/// Terraform stores no settings, so a provider need not mark its credentials, and aws does not. Pulumi stores them.
fn mark_credentials(shape: &Shape, settings: &mut Property) {
    shape.each_field(settings, &mut |field, value| {
        let last_word = field.tf_name.rsplit('_').next().unwrap_or_default();
        if CREDENTIALS.contains(&last_word) && value.as_str().is_some_and(|text| !text.is_empty()) {
            *value = std::mem::take(value).secret();
        }
    });
}

/// The written settings for which the stack has another value or, if it `is_closed` to new ones, none.
pub(super) fn overruled(
    entity: &Entity,
    written: &Property,
    given: &Property,
    is_closed: bool,
) -> Vec<String> {
    let spelled =
        |all: &Property| settings::encode(all, &settings::decode(entity, all), true).to_plain_json();
    let (ours, theirs) = (spelled(written), spelled(given));
    let differs = |key: &&String| ours[*key] != theirs[*key] && (is_closed || !theirs[*key].is_null());
    written.members().keys().filter(differs).cloned().collect()
}

/// With Terraform's conversions between strings, numbers and booleans. `None` if the value does not fit.
fn property(shape: &Shape, json: &Json) -> Option<Property> {
    Some(match (shape, json) {
        (_, Json::Null) | (Shape::Dynamic, _) | (Shape::Bool, Json::Bool(_)) => Property::from_json(json),
        (Shape::Object(_) | Shape::OneOfList(_) | Shape::OneOfSet(_), Json::Array(items)) => {
            match items.as_slice() {
                [only] => property(shape, only)?,
                _ => return None,
            }
        }
        (Shape::OneOfList(inner) | Shape::OneOfSet(inner), _) => property(inner, json)?,
        (Shape::Object(object), Json::Object(members)) => {
            let member = |(name, it): (&String, &Json)| {
                object
                    .by_terraform_name(name)
                    .and_then(|field| Some((field.name.clone(), property(&field.shape, it)?)))
            };
            Property::Object(
                members.iter().filter(|(_, it)| !it.is_null()).map(member).collect::<Option<_>>()?,
            )
        }
        (Shape::Map(element), Json::Object(entries)) => Property::Object(
            entries
                .iter()
                .map(|(key, it)| Some((key.clone(), property(element, it)?)))
                .collect::<Option<_>>()?,
        ),
        (Shape::List(element) | Shape::Set(element), Json::Object(_)) => {
            Property::Array(vec![property(element, json)?])
        }
        (Shape::List(element) | Shape::Set(element), Json::Array(items)) => {
            Property::Array(items.iter().map(|item| property(element, item)).collect::<Option<_>>()?)
        }
        (_, Json::Array(_) | Json::Object(_)) => return None,
        (_, scalar) => {
            let text = scalar.as_str().map_or_else(|| scalar.to_string(), str::to_owned);
            match shape {
                Shape::Bool => Property::Bool(text.parse().ok()?),
                Shape::Number | Shape::Integer => {
                    Property::Number(text.parse().ok().filter(|it: &f64| it.is_finite())?)
                }
                Shape::String | Shape::NumberText => text.into(),
                _ => return None,
            }
        }
    })
}

/// A process of the package with these settings, or why there is none.
pub(super) async fn configured(
    packages: &Packages,
    package: &ProjectPackage,
    given: &Property,
) -> Migrated<Result<LoadedPackage, String>> {
    let loaded = packages.load_again(package).await?;
    let (entity, mut diags) = (&loaded.package.settings, Diagnostics::default());
    let mut completed = settings::decode(entity, given);
    apply_defaults(&entity.shape, &mut completed, variables::get);
    mark_sensitive(&entity.shape, &mut completed);
    register_secrets(&loaded.redactor, &entity.shape, &completed);
    let attempt = async {
        let config = to_value(&entity.shape, &completed, Strictness::Lenient);
        let config = config.or_else(|faults| diags.absorb(faults).map(|()| Value::Null))?;
        loaded.mux.validate_config(&config, &mut diags).await?;
        loaded.mux.configure(&config, &mut diags).await
    };
    let reason = match tokio::time::timeout(PATIENCE, attempt).await {
        Ok(Ok(())) => return Ok(Ok(loaded)),
        Ok(Err(_)) => {
            diags.errors().next().map(|error| describe(entity, error, &loaded.redactor)).unwrap_or_default()
        }
        Err(_) => format!("no answer in {} seconds", PATIENCE.as_secs()),
    };
    loaded.mux.shut_down().await;
    Ok(Err(reason.lines().next().unwrap_or_default().to_owned()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::tfbridge::mapping::tests::resource;

    #[test]
    fn a_credential_is_secret_although_its_provider_does_not_say_so() {
        let zoo = resource(&json!({
            "secret_key": "string", "token_file": "string", "use_token": "bool", "login list block max1": {"password": "string"},
        }));
        let given = json!({"secretKey": "a", "tokenFile": "b", "useToken": true, "login": {"password": "c"}});
        let mut settings = Property::from_json(&given);
        mark_credentials(&zoo.shape, &mut settings);
        let is_secret =
            ["secretKey", "tokenFile", "useToken", "login"].map(|key| settings.get(key).has_secret());
        assert_eq!(is_secret, [true, false, false, true]);
    }

    #[test]
    fn only_another_value_overrules_a_setting_and_not_another_spelling() {
        let zoo = resource(
            &json!({"port": "number", "region": "string", "tags": ["map", "string"], "zone": "string"}),
        );
        let written = Property::from_json(
            &json!({"port": 80, "region": "east", "tags": {"a": "1", "b": "2"}, "zone": "z"}),
        );
        let given =
            Property::from_json(&json!({"port": "80", "region": "west", "tags": r#"{"b": "2", "a": "1"}"#}));
        assert_eq!(overruled(&zoo, &written, &given, false), ["region"]);
        assert_eq!(overruled(&zoo, &written, &given, true), ["region", "zone"]);
    }

    #[test]
    fn written_settings_convert_as_in_terraform() {
        let zoo = resource(&json!({
            "max_port": "number", "pin": "string", "retry list block max1": {"jitter": "bool"}, "host list block": {"zone": "string"},
        }));
        let convert = |json| property(&zoo.shape, &json).map(|it| it.to_plain_json());
        assert_eq!(
            convert(
                json!({"max_port": "80", "pin": 7, "retry": [{"jitter": "true"}], "host": {"zone": "a"}})
            ),
            Some(json!({"maxPort": 80, "pin": "7", "retry": {"jitter": true}, "hosts": [{"zone": "a"}]}))
        );
        for misfit in
            [json!({"max_port": "x"}), json!({"pin": []}), json!({"retry": [{}, {}]}), json!({"other": 1})]
        {
            assert_eq!(convert(misfit), None);
        }
    }
}
