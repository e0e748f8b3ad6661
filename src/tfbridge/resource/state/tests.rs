use proptest::prelude::*;
use serde_json::{Value as Json, json};

use super::*;
use crate::shim::schema::test_schema::object;
use crate::shim::value::json as codec;
use crate::shim::value::strategies::{seeded, typed_value};
use crate::tfbridge::mapping::convert::tests::property;
use crate::tfbridge::mapping::tests::resource;
use crate::tfbridge::pulumi::property::wire;
use crate::tfbridge::resource::inputs::timeouts::SDK_TIMEOUTS_KEY;

fn record(private: &str) -> Record {
    let stored = Stored {
        state: Versioned { version: 1, json: Json::Null },
        private: private.to_owned().into(),
        identity: None,
    };
    let origin = Origin { provider: "example.com/acme/zoo".into(), type_name: "zoo_pen".into() };
    Record { stored, origin: Some(origin), history: History::default() }
}

/// The outputs after a trip through the engine.
fn stored(entity: &Entity, state: &Value, private: &str) -> Property {
    let (outputs, _) = encode(entity, state, &record(private), &Marks::of_inputs(&Property::Null));
    Property::Object(wire::decode(&wire::encode(outputs.members())).unwrap())
}

fn state_json(entity: &Entity, outputs: &Property) -> (Json, Vec<String>) {
    let (record, misfits) = decode(entity, "the-id", outputs).unwrap();
    (record.stored.state.json, misfits)
}

proptest! {
    #![proptest_config(seeded())]
    #[test]
    fn any_state_comes_back_without_its_schema((ty, value) in typed_value(false)) {
        let pen = resource(&json!({"some_item": ty.to_json()}));
        let state = Value::map([("some_item".into(), value)]);
        let unrelated = resource(&json!({}));
        prop_assert_eq!(state_json(&unrelated, &stored(&pen, &state, "")), (codec::encode(&state, pen.schema.block.ty()), vec![]));
    }
}

#[test]
fn the_stored_form_is_the_peers() {
    let pen = resource(
        &json!({"label": "string", "gate list block": {"side": "string"}, "roof list block max1": {}, "door list block max1": {}}),
    );
    let outputs =
        stored(&pen, &object(&pen.schema.block, &json!({"gate": [{"side": "n"}], "roof": [{}]})), "null");
    let replace = |raw: Json| json!({"secret": {"replace": {"raw": raw}}});
    let want = json!({
        "gates": [{"side": "n"}],
        "roof": {},
        META: r#"{"private_state":"bnVsbA==","schema_version":"1","terraform_provider":"example.com/acme/zoo","terraform_type":"zoo_pen"}"#,
        DELTA: {"obj": {"renamed": {"gates": "gate"}, "ps": {
            "door": replace(json!([])), "label": replace(json!(null)),
            "gates": {"arr": {"el": {"0": {"obj": {}}}}}, "roof": {"plu": {"i": {"obj": {}}}},
        }}},
    });
    assert_eq!(outputs, property(&want));
}

#[test]
fn meta_is_secret_unless_its_private_bytes_are_sdk_bookkeeping() {
    let pen = resource(&json!({}));
    let is_secret = |private: &str| stored(&pen, &pen.schema.block.empty(), private).get(META).is_secret();
    assert!(!is_secret("") && !is_secret(&json!({SDK_TIMEOUTS_KEY: {}, "schema_version": "1"}).to_string()));
    assert!(is_secret(r#"{"token":"eA=="}"#) && is_secret("\u{1}"));
}

#[test]
fn edited_outputs_are_read_by_the_schema() {
    let pen = resource(&json!({"notes": ["map", "string"], "gate list block": {"from_port": "number"}}));
    let mut outputs = stored(&pen, &object(&pen.schema.block, &json!({"gate": [{"from_port": 1}]})), "");
    let Property::Object(members) = &mut outputs else { unreachable!() };
    members.extend(
        property(&json!({"notes": {"a": "b"}, "gates": [{"fromPort": 1}, {"fromPort": 2}]}))
            .members()
            .clone(),
    );
    let want = json!({"notes": {"a": "b"}, "gate": [{"from_port": 1}, {"from_port": 2}]});
    assert_eq!(state_json(&pen, &outputs), (want, vec!["gates".to_owned(), "notes".to_owned()]));
}

#[test]
fn a_static_bridges_state_is_read() {
    let pen = resource(
        &json!({"id optional computed": "string", "roof list block max1": {"min_pitch": "number"}, "gate set block": {}}),
    );
    let meta = json!({SDK_TIMEOUTS_KEY: {"create": 60}, "schema_version": "2"}).to_string();
    let outputs = property(&json!({META: meta, "roof": {"minPitch": 1, "__defaults": []}, "oldName": "x"}));
    let (record, misfits) = decode(&pen, "the-id", &outputs).unwrap();
    assert_eq!(
        record.stored.state.json,
        json!({"id": "the-id", "roof": [{"min_pitch": 1}], "old_name": "x"})
    );
    assert_eq!(
        (record.stored.state.version, &*record.stored.private, misfits.len()),
        (2, meta.as_bytes(), 0)
    );
}

#[test]
fn a_broken_meta_is_an_error() {
    for meta in [json!("{"), json!(1), json!(r#"{"schema_version":"x"}"#), json!(r#"{"private_state":"!"}"#)]
    {
        assert!(decode(&resource(&json!({})), "", &property(&json!({META: meta}))).is_err());
    }
}

#[test]
fn digits_that_the_peer_rounded_come_back_from_the_inputs() {
    let state = |chip: i64| Value::map([("chip".into(), chip.into())]);
    assert_eq!(
        restore_digits(&state(9_007_199_254_740_992), &state(9_007_199_254_740_993)),
        state(9_007_199_254_740_993)
    );
    assert_eq!(restore_digits(&state(7), &state(9_007_199_254_740_993)), state(7));
}

#[test]
fn an_id_is_never_a_sensitive_value() {
    let id = |field: &str, ty: &str, id: Value| {
        id_of(&resource(&json!({field: ty})), &Value::map([("id".into(), id)]))
    };
    assert_eq!(id("id computed", "number", 71.into()).as_deref(), Some("71"));
    assert_eq!(id("id required", "string", "mine".into()).as_deref(), Some("mine"));
    assert_eq!(id("id computed sensitive", "string", "hidden".into()), None);
    assert_eq!(id("id computed", "string", "".into()), None);
}
