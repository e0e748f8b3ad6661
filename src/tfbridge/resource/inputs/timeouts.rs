//! Pulumi's `customTimeouts`, through each SDK's own mechanism. The bridge itself sets no deadline.

use std::time::Duration;

use serde_json::{Value as Json, json};

use crate::shim::provider::Instance;
use crate::shim::schema::{Block, Presence};
use crate::shim::value::{Type, Value, json};

const TIMEOUTS: &str = "timeouts";
/// Where SDKv2 keeps a resource's timeouts in its private bytes, in nanoseconds.
pub const SDK_TIMEOUTS_KEY: &str = "e2bfb730-ecaa-11e6-8f88-34363bc7c4c0";

/// The entry of the resource's `timeouts` that governs an operation, if it has one.
pub fn entry<'a>(block: &Block, operation: &'a str) -> Option<&'a str> {
    let timeouts @ Type::Object(_) = &block.fields.get(TIMEOUTS)?.ty else { return None };
    [operation, "default"].into_iter().find(|entry| timeouts.member(entry) == Some(&Type::String))
}

/// The object with the timeout in its `timeouts`, unless the program has set that entry itself.
pub fn fill(block: &Block, object: &Value, entry: &str, timeout: Duration) -> Value {
    let current = object.get(TIMEOUTS);
    let Some(Type::Object(ty)) = block.ty().member(TIMEOUTS).filter(|_| current.get(entry).is_null()) else {
        return object.clone();
    };
    let text = format!("{}s", timeout.as_secs_f64());
    let member = |name: &str| if name == entry { text.as_str().into() } else { current.get(name).clone() };
    object.with(&[TIMEOUTS.into()], &Value::map(ty.members.keys().map(|name| (name.clone(), member(name)))))
}

/// A state with the program's own `timeouts` again, so that the next plan finds no difference.
pub fn unfill(state: &Value, config: &Value) -> Value {
    state.with(&[TIMEOUTS.into()], config.get(TIMEOUTS))
}

/// A delete has no configuration. SDKv2 reads its timeout from the private bytes, and the framework from the state.
pub fn for_delete(block: &Block, prior: Instance, entry: &str, timeout: Duration) -> Instance {
    if !prior.state.get(TIMEOUTS).get(entry).is_null() {
        return prior;
    }
    let is_sdks = |private: &Json| {
        private.is_null() || ["schema_version", SDK_TIMEOUTS_KEY].iter().any(|key| private.get(key).is_some())
    };
    // Empty bytes do not tell the SDK, but SDKv2 gives every resource an `id` that is optional and computed.
    let has_sdks_id = block.fields.get("id").is_some_and(|id| id.presence == Presence::OptionalComputed);
    let private = if prior.private.is_empty() {
        has_sdks_id.then_some(Json::Null)
    } else {
        json::parse(&prior.private).ok()
    };
    match private.filter(is_sdks) {
        Some(mut private) => {
            if !private[SDK_TIMEOUTS_KEY].is_object() {
                private[SDK_TIMEOUTS_KEY] = json!({});
            }
            private[SDK_TIMEOUTS_KEY]["delete"] =
                i64::try_from(timeout.as_nanos()).unwrap_or(i64::MAX).into();
            Instance { private: private.to_string().into(), ..prior }
        }
        None => Instance { state: fill(block, &prior.state, entry, timeout), ..prior },
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shim::schema::test_schema::{block, object};

    const TWO_MINUTES: Duration = Duration::from_secs(120);

    fn schema() -> Block {
        block(&json!({"timeouts block": {"create": "string", "delete": "string"}}))
    }

    #[test]
    fn only_an_unset_entry_is_filled() {
        let (schema, own) = (schema(), json!({"timeouts": {"create": "5m"}}));
        let filled = |config: &Json| fill(&schema, &object(&schema, config), "create", TWO_MINUTES);
        assert_eq!(filled(&json!({})), object(&schema, &json!({"timeouts": {"create": "120s"}})));
        assert_eq!(filled(&own), object(&schema, &own));
        assert_eq!(entry(&schema, "update"), None);
    }

    #[test]
    fn a_delete_timeout_goes_where_each_sdk_looks() {
        let prior = |private: &'static str| Instance {
            state: schema().empty(),
            private: private.into(),
            identity: Value::Null,
        };
        let sdk = for_delete(&schema(), prior("null"), "delete", TWO_MINUTES);
        assert_eq!(
            json::parse(&sdk.private).unwrap(),
            json!({SDK_TIMEOUTS_KEY: {"delete": 120_000_000_000_i64}})
        );
        let framework = for_delete(&schema(), prior(r#"{"k":"dg=="}"#), "delete", TWO_MINUTES);
        assert_eq!(framework.state.get("timeouts").get("delete").as_str(), Some("120s"));
        assert_eq!(framework.private, r#"{"k":"dg=="}"#);

        let with_id =
            block(&json!({"id optional computed": "string", "timeouts block": {"delete": "string"}}));
        assert_eq!(for_delete(&with_id, prior(""), "delete", TWO_MINUTES).private, sdk.private);
        assert_eq!(for_delete(&schema(), prior(""), "delete", TWO_MINUTES).state, framework.state);
    }
}
