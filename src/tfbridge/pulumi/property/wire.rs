//! Property maps as protobuf `Struct`s, in which special values are objects with a signature.

use bytes::{BufMut, Bytes};
use prost::encoding::{WireType, decode_key, decode_varint, encode_varint, encoded_len_varint};

use super::{Properties, Property, SECRET, SIGNATURE};
use crate::shim::value::{MAX_DEPTH, PathError, sorted};

// The field numbers of `Struct` and `ListValue`, of a map's entry, and of `Value`. Generated code would copy each
// level of a value once more.
const ELEMENT: u8 = 1;
const KEY: u8 = 1;
const VALUE: u8 = 2;
const NULL: u8 = 1;
const NUMBER: u8 = 2;
const STRING: u8 = 3;
const BOOL: u8 = 4;
const STRUCT: u8 = 5;
const LIST: u8 = 6;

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

pub fn decode(bytes: &[u8]) -> Result<Properties, PathError> {
    members(bytes, MAX_WIRE_DEPTH)
}

fn malformed<E>(_: E) -> PathError {
    PathError::new("the property map is not a protobuf Struct")
}

/// The next field's number and content.
#[inline]
fn field<'a>(message: &mut &'a [u8]) -> Result<(u8, &'a [u8]), PathError> {
    // Nearly all have a tag and a length of one byte each.
    if let [key @ ..0x80, length @ ..0x80, ref rest @ ..] = **message
        && key == tag(key >> 3, WireType::LengthDelimited)
        && let Some((content, after)) = rest.split_at_checked(length.into())
    {
        *message = after;
        return Ok((key >> 3, content));
    }
    any_field(message)
}

fn any_field<'a>(message: &mut &'a [u8]) -> Result<(u8, &'a [u8]), PathError> {
    let (number, wire_type) = decode_key(message).map_err(malformed)?;
    let length = match wire_type {
        WireType::LengthDelimited => {
            decode_varint(message).map_err(malformed)?.try_into().map_err(malformed)?
        }
        WireType::Varint => message.iter().take_while(|&&byte| byte >= 0x80).count() + 1,
        WireType::SixtyFourBit => 8,
        WireType::ThirtyTwoBit => 4,
        WireType::StartGroup | WireType::EndGroup => return Err(malformed(())),
    };
    Ok((number.try_into().unwrap_or(u8::MAX), message.split_off(..length).ok_or(()).map_err(malformed)?))
}

fn elements<T>(
    mut message: &[u8],
    read: impl Fn(&[u8]) -> Result<T, PathError>,
) -> Result<Vec<T>, PathError> {
    let (mut count, mut rest) = (0, message);
    while !rest.is_empty() {
        count += usize::from(field(&mut rest)?.0 == ELEMENT);
    }
    let mut all = Vec::with_capacity(count);
    while !message.is_empty() {
        if let (ELEMENT, element) = field(&mut message)? {
            all.push(read(element)?);
        }
    }
    Ok(all)
}

fn members(message: &[u8], depth_left: usize) -> Result<Properties, PathError> {
    let entries = elements(message, |mut entry| {
        let (mut key, mut value) = ("", &[][..]);
        while !entry.is_empty() {
            match field(&mut entry)? {
                (KEY, bytes) => key = str::from_utf8(bytes).map_err(malformed)?,
                (VALUE, bytes) => value = bytes,
                _ => {}
            }
        }
        Ok((key.to_owned(), property(value, depth_left)?))
    });
    entries.map(sorted)
}

fn property(mut message: &[u8], depth_left: usize) -> Result<Property, PathError> {
    let below = depth_left.checked_sub(1).ok_or_else(PathError::too_deep)?;
    let mut found = Property::Null;
    while !message.is_empty() {
        found = match field(&mut message)? {
            (NULL, _) => Property::Null,
            (BOOL, flag) => Property::Bool(flag.iter().any(|byte| byte & 0x7f != 0)),
            (NUMBER, bytes) => Property::Number(f64::from_le_bytes(bytes.try_into().map_err(malformed)?)),
            (STRING, bytes) => match str::from_utf8(bytes).map_err(malformed)? {
                text if text.len() == UNKNOWNS[0].len() && UNKNOWNS.contains(&text) => Property::Unknown,
                text => text.into(),
            },
            (LIST, list) => Property::Array(elements(list, |item| property(item, below))?),
            (STRUCT, object) => special(members(object, below)?),
            _ => found,
        };
    }
    Ok(found)
}

fn special(mut members: Properties) -> Property {
    // Names start with a letter, and so come after the signature.
    let may_be_signed =
        members.first().is_some_and(|(key, _)| key.as_bytes().first() <= SIGNATURE.as_bytes().first());
    match may_be_signed.then(|| members.get(SIGNATURE)).flatten().and_then(Property::as_str) {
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

pub fn encode<'a>(members: impl IntoIterator<Item = (&'a String, &'a Property)> + Clone) -> Bytes {
    let mut lengths = Lengths::default();
    put_members(&mut lengths, members.clone());
    let mut writer =
        Writer { out: Vec::with_capacity(lengths.total), lengths: lengths.of_nested.into_iter() };
    put_members(&mut writer, members);
    writer.out.into()
}

/// A message is walked twice, since each nested one starts with its length.
trait Pass {
    fn bytes(&mut self, bytes: &[u8]);
    fn nested(&mut self, number: u8, content: impl FnOnce(&mut Self));
}

#[derive(Default)]
struct Lengths {
    total: usize,
    of_nested: Vec<usize>,
}

impl Pass for Lengths {
    fn bytes(&mut self, bytes: &[u8]) {
        self.total += bytes.len();
    }

    fn nested(&mut self, _: u8, content: impl FnOnce(&mut Self)) {
        let (position, before) = (self.of_nested.len(), self.total);
        self.of_nested.push(0);
        content(self);
        self.of_nested[position] = self.total - before;
        self.total += 1 + encoded_len_varint(self.of_nested[position] as u64);
    }
}

struct Writer {
    out: Vec<u8>,
    lengths: std::vec::IntoIter<usize>,
}

impl Pass for Writer {
    fn bytes(&mut self, bytes: &[u8]) {
        self.out.put_slice(bytes);
    }

    fn nested(&mut self, number: u8, content: impl FnOnce(&mut Self)) {
        self.out.push(tag(number, WireType::LengthDelimited));
        let length = self.lengths.next().unwrap_or_default();
        match u8::try_from(length) {
            Ok(short @ ..0x80) => self.out.push(short),
            _ => encode_varint(length as u64, &mut self.out),
        }
        content(self);
    }
}

const fn tag(number: u8, wire_type: WireType) -> u8 {
    number << 3 | wire_type as u8
}

fn put_members<'a, P: Pass>(out: &mut P, members: impl IntoIterator<Item = (&'a String, &'a Property)>) {
    for (key, member) in members {
        put_member(out, key, member);
    }
}

fn put_member<P: Pass>(out: &mut P, key: &str, member: &Property) {
    out.nested(ELEMENT, |out| {
        out.nested(KEY, |out| out.bytes(key.as_bytes()));
        out.nested(VALUE, |out| put(out, member));
    });
}

fn put<P: Pass>(out: &mut P, property: &Property) {
    match property {
        Property::Null => out.bytes(&[tag(NULL, WireType::Varint), 0]),
        Property::Unknown => out.nested(STRING, |out| out.bytes(UNKNOWNS[0].as_bytes())),
        Property::Bool(flag) => out.bytes(&[tag(BOOL, WireType::Varint), u8::from(*flag)]),
        Property::Number(number) => {
            out.bytes(&[tag(NUMBER, WireType::SixtyFourBit)]);
            out.bytes(&number.to_le_bytes());
        }
        Property::String(text) => out.nested(STRING, |out| out.bytes(text.as_bytes())),
        Property::Array(items) => out.nested(LIST, |out| {
            for item in items {
                out.nested(ELEMENT, |out| put(out, item));
            }
        }),
        Property::Object(members) | Property::Asset(members) | Property::Archive(members) => {
            out.nested(STRUCT, |out| put_members(out, members));
        }
        Property::Secret(inner) => out.nested(STRUCT, |out| {
            out.nested(ELEMENT, |out| {
                out.nested(KEY, |out| out.bytes(SIGNATURE.as_bytes()));
                out.nested(VALUE, |out| out.nested(STRING, |out| out.bytes(SECRET.as_bytes())));
            });
            put_member(out, "value", inner);
        }),
    }
}

#[cfg(test)]
mod tests {
    use prost::Message;
    use prost_types::value::Kind;
    use prost_types::{ListValue, Struct, Value};

    use super::*;

    #[test]
    fn the_bytes_are_a_protobuf_struct() {
        let long = "é".repeat(200);
        let rules = [Property::Number(0.5).secret(), Property::Unknown, Property::Null, Property::Bool(true)];
        let others =
            [Property::Bool(false), "".into(), long.as_str().into(), [].into(), Property::Array(Vec::new())];
        let sent =
            Property::from([("", Property::Array(others.into())), ("rules", Property::Array(rules.into()))]);
        let upstream = Struct::decode(encode(sent.members())).unwrap();

        let value = |kind| Value { kind: Some(kind) };
        let text = |text: &str| value(Kind::StringValue(text.to_owned()));
        let list = |values| value(Kind::ListValue(ListValue { values }));
        let fields =
            [(SIGNATURE.into(), text(SECRET)), ("value".into(), value(Kind::NumberValue(0.5)))].into();
        let scalars = [Kind::NullValue(0), Kind::BoolValue(true)].map(value);
        let rules = [[value(Kind::StructValue(Struct { fields })), text(UNKNOWNS[0])], scalars].concat();
        assert_eq!(upstream.fields["rules"], list(rules));
        assert_eq!(decode(&upstream.encode_to_vec()).unwrap(), *sent.members());
    }

    #[test]
    fn a_cut_message_is_an_error_and_a_later_key_wins() {
        let [first, second] = ["a", "b"].map(|text| encode(Property::from([("key", text.into())]).members()));
        assert!((1..first.len()).all(|length| decode(&first[..length]).is_err()));
        assert_eq!(decode(&[first, second.clone()].concat()), decode(&second));
    }

    #[test]
    fn endless_nesting_is_refused() {
        let deep = || {
            let deep = (0..5000).fold(Property::Null, |inner, _| Property::Array(vec![inner]));
            decode(&encode(Property::from([("a", deep)]).members()))
        };
        let decoding = std::thread::Builder::new().stack_size(32 << 20).spawn(deep);
        assert_eq!(decoding.unwrap().join().unwrap(), Err(PathError::too_deep()));
    }
}
