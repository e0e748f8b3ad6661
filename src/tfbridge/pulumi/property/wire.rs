//! Property maps as protobuf `Struct`s, in which special values are objects with a signature.

use bytes::Bytes;
use prost::Message;

use super::{Properties, Property, SECRET, SIGNATURE};
use crate::shim::plugin::protocol::wellknown::value::Kind;
use crate::shim::plugin::protocol::wellknown::{ListValue, Struct, Value};
use crate::shim::value::{MAX_DEPTH, PathError};

const ASSET: &str = "c44067f5952c0a294b673a41bacd8c17";
const ARCHIVE: &str = "0def7320c3a5731c473e5ecbe6d01bc7";
const REFERENCE: &str = "5cf8f73096256a8f31e491e813e4eb8e";
const OUTPUT: &str = "d0e6a833031e9bbcd3f4e8bde6ca49a4";

/// The first stands for any type, and is the one that is sent. The others are for one type each.
const UNKNOWNS: [&str; 7] = [
    "04da6b54-80e4-46f7-96ec-b56ff0331ba9",
    "1c4a061d-8072-4f0a-a4cb-0ff528b18fe7",
    "3eeb2bf0-c639-47a8-9e75-3b44932eb421",
    "6a19a0b0-7e62-4c92-b797-7f8e31da9cc2",
    "dd056dcd-154b-4c76-9bd3-c8f88648b5ff",
    "030794c1-ac77-496b-92df-f27374a8bd58",
    "e48ece36-62e2-4504-bad9-02848725956a",
];

/// Stored state spends up to three levels on each of a value's, and secrets one more.
const MAX_WIRE_DEPTH: usize = 4 * MAX_DEPTH;

pub fn decode(bytes: Bytes) -> Result<Properties, PathError> {
    members(bytes, MAX_WIRE_DEPTH)
}

fn malformed<E>(_: E) -> PathError {
    PathError::new("the property map is not a protobuf Struct")
}

fn members(bytes: Bytes, depth_left: usize) -> Result<Properties, PathError> {
    let fields = Struct::decode(bytes).map_err(malformed)?.fields;
    fields.into_iter().map(|(key, bytes)| Ok((key, property(bytes, depth_left)?))).collect()
}

fn property(bytes: Bytes, depth_left: usize) -> Result<Property, PathError> {
    let below = depth_left.checked_sub(1).ok_or_else(PathError::too_deep)?;
    Ok(match Value::decode(bytes).map_err(malformed)?.kind {
        None | Some(Kind::NullValue(_)) => Property::Null,
        Some(Kind::BoolValue(flag)) => Property::Bool(flag),
        Some(Kind::NumberValue(number)) => Property::Number(number),
        Some(Kind::StringValue(text)) if UNKNOWNS.contains(&text.as_str()) => Property::Unknown,
        Some(Kind::StringValue(text)) => Property::String(text),
        Some(Kind::ListValue(bytes)) => {
            let items = ListValue::decode(bytes).map_err(malformed)?.values;
            Property::Array(items.into_iter().map(|bytes| property(bytes, below)).collect::<Result<_, _>>()?)
        }
        Some(Kind::StructValue(bytes)) => special(members(bytes, below)?),
    })
}

fn special(mut members: Properties) -> Property {
    match members.get(SIGNATURE).and_then(Property::as_str) {
        Some(SECRET) => members.remove("value").unwrap_or_default().secret(),
        Some(ASSET) => Property::Asset(members),
        Some(ARCHIVE) => Property::Archive(members),
        // A provider knows a resource by its ID, which is empty until the resource exists.
        Some(REFERENCE) => match members.remove("id") {
            Some(id) if id.as_str() == Some("") => Property::Unknown,
            id => id.or_else(|| members.remove("urn")).unwrap_or_default(),
        },
        Some(OUTPUT) => {
            let secret = members.get("secret") == Some(&Property::Bool(true));
            members.remove("value").unwrap_or(Property::Unknown).secret_if(secret)
        }
        _ => Property::Object(members),
    }
}

pub fn encode(members: &Properties) -> Bytes {
    encode_members(members.iter().map(|(key, member)| (key.as_str(), member)))
}

fn encode_members<'a>(members: impl IntoIterator<Item = (&'a str, &'a Property)>) -> Bytes {
    let fields = members.into_iter().map(|(key, member)| (key.to_owned(), encode_property(member))).collect();
    Struct { fields }.encode_to_vec().into()
}

fn encode_property(property: &Property) -> Bytes {
    let kind = match property {
        Property::Null => Kind::NullValue(0),
        Property::Unknown => Kind::StringValue(UNKNOWNS[0].to_owned()),
        Property::Bool(flag) => Kind::BoolValue(*flag),
        Property::Number(number) => Kind::NumberValue(*number),
        Property::String(text) => Kind::StringValue(text.clone()),
        Property::Array(items) => Kind::ListValue(
            ListValue { values: items.iter().map(encode_property).collect() }.encode_to_vec().into(),
        ),
        Property::Object(members) | Property::Asset(members) | Property::Archive(members) => {
            Kind::StructValue(encode(members))
        }
        Property::Secret(inner) => {
            Kind::StructValue(encode_members([(SIGNATURE, &SECRET.into()), ("value", &**inner)]))
        }
    };
    Value { kind: Some(kind) }.encode_to_vec().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bytes_are_a_protobuf_struct() {
        let rules = Property::Array(vec![Property::Number(0.5).secret(), Property::Unknown, Property::Null]);
        let sent = Properties::from([("rules".to_owned(), rules)]);
        let upstream = prost_types::Struct::decode(encode(&sent)).unwrap();
        assert!(format!("{upstream:?}").contains(SECRET));
        assert_eq!(decode(upstream.encode_to_vec().into()).unwrap(), sent);
    }

    #[test]
    fn endless_nesting_is_refused() {
        let wrap = |inner: Bytes| {
            let list = ListValue { values: vec![inner] }.encode_to_vec().into();
            Bytes::from(Value { kind: Some(Kind::ListValue(list)) }.encode_to_vec())
        };
        let deep = (0..5000).fold(Bytes::new(), |inner, _| wrap(inner));
        let message = Struct { fields: [("a".to_owned(), deep)].into() }.encode_to_vec();
        let decoding = std::thread::Builder::new().stack_size(32 << 20).spawn(|| decode(message.into()));
        assert_eq!(decoding.unwrap().join().unwrap(), Err(PathError::too_deep()));
    }
}
