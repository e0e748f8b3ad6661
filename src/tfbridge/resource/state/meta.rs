//! `__meta`: a string of JSON with what belongs to a resource but is no attribute.

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use serde_json::{Map, Value as Json};

use super::{History, META, Record};
use crate::shim::provider::{Origin, Versioned};
use crate::shim::value::{PathError, Under, json};
use crate::tfbridge::mapping::Shape;
use crate::tfbridge::mapping::convert::SecretMatcher;
use crate::tfbridge::pulumi::property::Property;
use crate::tfbridge::resource::inputs::timeouts::SDK_TIMEOUTS_KEY;

/// All that SDKv2 keeps in private bytes after an apply. It is no secret.
const SDK_KEYS: [&str; 2] = [SDK_TIMEOUTS_KEY, "schema_version"];

#[derive(Default)]
pub(super) struct Meta {
    pub private: Bytes,
    pub version: i64,
    pub origin: Option<Origin>,
    pub history: History,
    pub identity: Option<Versioned>,
}

pub(super) fn encode(record: &Record, matcher: &SecretMatcher, is_static: bool) -> Property {
    let stored = &record.stored;
    let mut meta = Map::new();
    let mut put = |key: &str, value: Option<Json>| meta.extend(value.map(|value| (key.to_owned(), value)));
    // Versions are strings, because the peer refuses a number.
    let version = |version: i64| (version != 0).then(|| version.to_string().into());
    put(
        "private_state",
        (!stored.private.is_empty()).then(|| BASE64_STANDARD.encode(&stored.private).into()),
    );
    put("schema_version", version(stored.state.version));
    put("terraform_provider", record.origin.as_ref().map(|origin| origin.provider.clone().into()));
    put("terraform_type", record.origin.as_ref().map(|origin| origin.type_name.clone().into()));
    put("identity", stored.identity.as_ref().map(|identity| identity.json.clone()));
    put("identity_version", stored.identity.as_ref().and_then(|identity| version(identity.version)));
    put("tainted", record.history.tainted.then_some(Json::Bool(true)));
    put("needs_read", record.history.needs_read.then_some(Json::Bool(true)));
    put("release", record.history.release.as_deref().map(Json::from));
    put("incarnation", record.history.incarnation.as_deref().map(Json::from));
    if is_static {
        // Its SDKv2 resources take `__meta` itself for their private bytes.
        put(
            SDK_TIMEOUTS_KEY,
            json::parse(&stored.private).ok().and_then(|private| private.get(SDK_TIMEOUTS_KEY).cloned()),
        );
    }

    let is_secret =
        has_secret_identity(stored.identity.as_ref(), matcher) || may_hold_secrets(&stored.private);
    Property::from(Json::Object(meta).to_string()).secret_if(is_secret)
}

pub(super) fn has_secret_identity(identity: Option<&Versioned>, matcher: &SecretMatcher) -> bool {
    let mut members = identity.and_then(|identity| identity.json.as_object()).into_iter().flatten();
    members.any(|(name, member)| matcher.mark_member(&Shape::Dynamic, name, &mut Property::from_json(member)))
}

fn may_hold_secrets(private: &[u8]) -> bool {
    match json::parse(private) {
        Ok(Json::Null) => false,
        Ok(Json::Object(members)) => !members.keys().all(|key| SDK_KEYS.contains(&key.as_str())),
        _ => !private.is_empty(),
    }
}

/// A `__meta` that cannot be read is an error: guessing a schema version could ruin the state.
pub(super) fn decode(stored: &Property) -> Result<Meta, PathError> {
    let broken = |what: &str| {
        PathError::new(format!(
            "{what}; restore it from an earlier `pulumi stack export`, or import the resource again"
        ))
        .under(META)
    };
    let meta = match stored.plain() {
        Property::Null => return Ok(Meta::default()),
        Property::String(text) if text.is_empty() => return Ok(Meta::default()),
        Property::String(text) => {
            json::parse(text.as_bytes()).ok().filter(|meta| meta.is_object() || meta.is_null())
        }
        _ => None,
    };
    let meta = meta.ok_or_else(|| broken("is not a string of JSON"))?;
    let version = |key: &str| match &meta[key] {
        Json::Null => Some(0),
        Json::String(digits) => digits.parse().ok(),
        other => other.as_i64(),
    };
    let version = |key| {
        version(key).filter(|&version| version >= 0).ok_or_else(|| broken("has a version that is no number"))
    };

    let private = match &meta["private_state"] {
        Json::String(text) => {
            BASE64_STANDARD.decode(text).map_err(|_| broken("has a private state that is not base64"))?
        }
        // A statically bridged SDKv2 provider stores its private bytes as `__meta` itself.
        _ if meta.get(SDK_TIMEOUTS_KEY).is_some() => {
            let kept = SDK_KEYS.iter().filter_map(|&key| Some((key, meta.get(key)?.clone())));
            kept.collect::<Json>().to_string().into_bytes()
        }
        _ => Vec::new(),
    };
    let text = |key: &str| meta[key].as_str().map(str::to_owned);
    let identity = meta.get("identity").filter(|identity| identity.is_object()).cloned();
    Ok(Meta {
        private: private.into(),
        version: version("schema_version")?,
        origin: text("terraform_provider")
            .zip(text("terraform_type"))
            .map(|(provider, type_name)| Origin { provider, type_name }),
        history: History {
            tainted: meta["tainted"] == true,
            needs_read: meta["needs_read"] == true,
            release: text("release"),
            incarnation: text("incarnation"),
        },
        identity: identity
            .map(|json| Ok(Versioned { version: version("identity_version")?, json }))
            .transpose()?,
    })
}
