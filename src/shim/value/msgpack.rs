//! Values as msgpack, the form in which they travel to and from a provider.

use rmp::Marker;
use rmp::encode::{self as write, ByteBuf};

use super::{Fields, MAX_DEPTH, Number, PathError, Text, Type, Under, Value, boxed, sorted};

/// A count is the sender's word, so room is made ahead for only so many.
const MOST_RESERVED: usize = 1024;
const UNKNOWN: [u8; 3] = [0xd4, 0, 0];

pub fn encode(value: &Value, ty: &Type) -> Vec<u8> {
    let mut out = ByteBuf::new();
    put(&mut out, value, ty);
    out.into_vec()
}

// Writing to a `ByteBuf` cannot fail, and a message is refused long before a length passes 32 bits.
fn put(out: &mut ByteBuf, value: &Value, ty: &Type) {
    let length = |count: usize| u32::try_from(count).unwrap_or(u32::MAX);
    if let Type::Boxed(_) = ty {
        return put(out, &boxed::pack(ty, value), &Type::Dynamic);
    }
    match value {
        Value::Null => _ = write::write_nil(out),
        Value::Unknown => out.as_mut_vec().extend(UNKNOWN),
        Value::Bool(flag) => _ = write::write_bool(out, *flag),
        Value::Number(number) => put_number(out, number),
        Value::String(text) => {
            // Growing again for what follows a long string would copy it.
            out.as_mut_vec().reserve(text.len() + text.len() / 8);
            _ = write::write_str(out, text);
        }
        Value::Set(set) => {
            let element = ty.item(0).unwrap_or(&Type::Dynamic);
            _ = write::write_array_len(out, length(set.items().len()));
            for item in set.in_order_for(element) {
                put(out, item, element);
            }
        }
        Value::List(items) => {
            _ = write::write_array_len(out, length(items.len()));
            for (index, item) in items.iter().enumerate() {
                put(out, item, ty.item(index).unwrap_or(&Type::Dynamic));
            }
        }
        Value::Map(fields) => {
            _ = write::write_map_len(out, length(fields.len()));
            for (key, member) in fields.iter() {
                _ = write::write_str(out, key);
                put(out, member, ty.member_for(key, member));
            }
        }
        Value::Dynamic(typed) => {
            _ = write::write_array_len(out, 2);
            _ = write::write_bin(out, typed.0.to_json().to_string().as_bytes());
            put(out, &typed.1, &typed.0);
        }
    }
}

fn put_number(out: &mut ByteBuf, number: &Number) {
    if let Some(whole) = number.to_i64() {
        _ = write::write_sint(out, whole);
    } else if let Some(double) = number.to_exact_f64().filter(|_| !number.is_whole()) {
        _ = write::write_f64(out, double);
    } else {
        // 0.1 as a double would be another number to the plugin framework, and a change on every run.
        _ = write::write_str(out, &number.to_string());
    }
}

/// Refinements of an unknown are read past: a plain unknown is always a valid stand-in.
pub fn decode(bytes: &[u8], ty: &Type) -> Result<Value, PathError> {
    Reader(bytes).value(ty, MAX_DEPTH)
}

/// What can be saved of an object that [`decode`] refuses: the members that fit, and null for the others.
pub fn salvage(bytes: &[u8], ty: &Type) -> Option<Value> {
    let mut reader = Reader(bytes);
    let (Type::Object(object), Ok(Token::Map(count))) = (ty, reader.token()) else { return None };
    let mut fields: Fields = object.members.keys().map(|name| (name.clone(), Value::Null)).collect();
    for _ in 0..count {
        let Ok(key) = reader.key().map(text) else { break };
        if let Some(Ok(member)) = ty.member(&key).map(|ty| decode(reader.0, ty)) {
            fields.insert(key, member);
        }
        if reader.skip().is_err() {
            break;
        }
    }
    fields.values().any(|member| !member.is_null()).then(|| Value::Map(fields.into()))
}

/// One msgpack item, without what is inside it.
enum Token<'a> {
    Nil,
    Extension,
    Bool(bool),
    Number(Number),
    Bytes(&'a [u8]),
    Array(usize),
    Map(usize),
}

impl Token<'_> {
    fn describe(&self) -> &'static str {
        match self {
            Self::Nil => "null",
            Self::Extension => "an unknown",
            Self::Bool(_) => "a boolean",
            Self::Number(_) => "a number",
            Self::Bytes(_) => "a string",
            Self::Array(_) => "a list",
            Self::Map(_) => "an object",
        }
    }
}

struct Reader<'a>(&'a [u8]);

fn malformed<E>(_: E) -> PathError {
    PathError::new("the msgpack data is cut short or malformed")
}

/// Go strings can hold any bytes. Terraform's state replaces the invalid ones too, which is many times slower.
fn text(bytes: &[u8]) -> Text {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes).as_ref().into(), Text::from)
}

impl<'a> Reader<'a> {
    fn value(&mut self, ty: &Type, depth_left: usize) -> Result<Value, PathError> {
        let below = depth_left.checked_sub(1).ok_or_else(PathError::too_deep)?;
        if let Type::Boxed(_) = ty {
            return Ok(boxed::unpack(ty, self.value(&Type::Dynamic, depth_left)?));
        }
        match (ty, self.token()?) {
            (_, Token::Nil) => Ok(Value::Null),
            (_, Token::Extension) => Ok(Value::Unknown),
            (Type::Bool, Token::Bool(flag)) => Ok(Value::Bool(flag)),
            (Type::Number, Token::Number(number)) => Ok(Value::Number(number)),
            (Type::Number, Token::Bytes(digits)) => {
                let number = String::from_utf8_lossy(digits).parse();
                number.map(Value::Number).map_err(|error| PathError::new(format!("{error}")))
            }
            (Type::String, Token::Bytes(bytes)) => Ok(Value::String(text(bytes))),
            (Type::Tuple(types), Token::Array(count)) if types.len() != count => {
                Err(PathError::new(format!("expected {} elements, found {count}", types.len())))
            }
            (Type::List(_) | Type::Set(_) | Type::Tuple(_), Token::Array(count)) => {
                let mut items = Vec::with_capacity(count.min(MOST_RESERVED));
                for index in 0..count {
                    items.push(self.value(ty.item(index).unwrap_or(&Type::Dynamic), below).under(index)?);
                }
                Ok(if let Type::Set(_) = ty { Value::set(items) } else { Value::list(items) })
            }
            (Type::Map(_) | Type::Object(_), Token::Map(count)) => self.fields(ty, count, below),
            (Type::Dynamic, Token::Array(2)) => {
                let Token::Bytes(notation) = self.token()? else { return Err(malformed(())) };
                let ty = Type::parse(notation)?;
                let value = self.value(&ty, below)?;
                Ok(Value::dynamic(ty, value))
            }
            (_, other) => Err(PathError::mismatch(ty.describe(), other.describe())),
        }
    }

    fn fields(&mut self, ty: &Type, count: usize, depth_left: usize) -> Result<Value, PathError> {
        let mut fields = Vec::with_capacity(count.min(MOST_RESERVED));
        // Providers send an object's members in this order too.
        let mut usual = if let Type::Object(object) = ty { Some(object.members.iter()) } else { None };
        for _ in 0..count {
            let (key, ty) = match (self.key()?, usual.as_mut().and_then(Iterator::next)) {
                (key, Some((name, ty))) if key == name.as_bytes() => (name.clone(), ty),
                (key, _) => {
                    let key = text(key);
                    let ty =
                        ty.member(&key).ok_or_else(|| PathError::new("the schema has no such attribute"));
                    (key.clone(), ty.under(&key)?)
                }
            };
            let member = self.value(ty, depth_left).under(&key)?;
            fields.push((key, member));
        }
        let fields = sorted(fields);
        if let Type::Object(object) = ty
            && fields.len() < object.members.len()
            && let Some(missing) = object.members.keys().find(|name| !fields.contains_key(*name))
        {
            return Err(PathError::new("the attribute is missing").under(missing));
        }
        Ok(Value::Map(fields.into()))
    }

    fn key(&mut self) -> Result<&'a [u8], PathError> {
        match self.token()? {
            Token::Bytes(key) => Ok(key),
            other => Err(PathError::mismatch("a string as key", other.describe())),
        }
    }

    fn skip(&mut self) -> Result<(), PathError> {
        let mut pending = 1_usize;
        while pending > 0 {
            pending = (pending - 1).saturating_add(match self.token()? {
                Token::Array(count) => count,
                Token::Map(count) => count.saturating_mul(2),
                _ => 0,
            });
        }
        Ok(())
    }

    fn take(&mut self, length: u32) -> Result<&'a [u8], PathError> {
        self.0.split_off(..length as usize).ok_or(()).map_err(malformed)
    }

    fn token(&mut self) -> Result<Token<'a>, PathError> {
        use Marker as M;
        use rmp::decode as read;
        let input = &mut self.0;
        let double = |double: f64| Number::from_f64(double).map(Token::Number).ok_or(()).map_err(malformed);
        match Marker::from_u8(*input.first().ok_or(()).map_err(malformed)?) {
            M::Null => read::read_nil(input).map(|()| Token::Nil).map_err(malformed),
            M::True | M::False => read::read_bool(input).map(Token::Bool).map_err(malformed),
            M::F32 => double(read::read_f32(input).map_err(malformed)?.into()),
            M::F64 => double(read::read_f64(input).map_err(malformed)?),
            M::U64 => {
                let whole = read::read_u64(input).map_err(malformed)?;
                whole.to_string().parse().map(Token::Number).map_err(malformed)
            }
            M::FixPos(_) | M::FixNeg(_) | M::U8 | M::U16 | M::U32 | M::I8 | M::I16 | M::I32 | M::I64 => {
                read::read_int::<i64, _>(input).map(|whole| Token::Number(whole.into())).map_err(malformed)
            }
            M::FixStr(_) | M::Str8 | M::Str16 | M::Str32 => {
                let length = read::read_str_len(input).map_err(malformed)?;
                self.take(length).map(Token::Bytes)
            }
            M::Bin8 | M::Bin16 | M::Bin32 => {
                let length = read::read_bin_len(input).map_err(malformed)?;
                self.take(length).map(Token::Bytes)
            }
            M::FixArray(_) | M::Array16 | M::Array32 => {
                read::read_array_len(input).map(|count| Token::Array(count as usize)).map_err(malformed)
            }
            M::FixMap(_) | M::Map16 | M::Map32 => {
                read::read_map_len(input).map(|count| Token::Map(count as usize)).map_err(malformed)
            }
            _ => {
                let extension = read::read_ext_meta(input).map_err(malformed)?;
                self.take(extension.size).map(|_| Token::Extension)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::strategies::{seeded, typed_value};
    use super::*;

    proptest! {
        #![proptest_config(seeded())]
        #[test]
        fn values_come_back((ty, value) in typed_value(true)) {
            prop_assert_eq!(decode(&encode(&value, &ty), &ty).unwrap(), value);
        }

        #[test]
        fn a_cut_message_is_an_error((ty, value) in typed_value(true), cut: prop::sample::Index) {
            let bytes = encode(&value, &ty);
            prop_assert!(decode(&bytes[..cut.index(bytes.len())], &ty).is_err());
        }
    }

    #[test]
    fn numbers_take_terraforms_forms() {
        let wire = |digits: &str| encode(&Value::Number(digits.parse().unwrap()), &Type::Number);
        assert_eq!(wire("1.0"), [1]);
        assert_eq!(wire("9007199254740993"), [0xcf, 0, 0x20, 0, 0, 0, 0, 0, 1]);
        assert_eq!(wire("0.5"), [0xcb, 0x3f, 0xe0, 0, 0, 0, 0, 0, 0]);
        assert_eq!(wire("0.1"), b"\xa30.1");
        assert_eq!(wire("9223372036854775808"), b"\xb39223372036854775808");
    }

    #[test]
    fn a_refined_unknown_is_an_unknown() {
        assert_eq!(decode(&[0xc7, 0x03, 0x0c, 0x81, 0x01, 0xc2], &Type::String), Ok(Value::Unknown));
    }

    #[test]
    fn the_members_that_fit_are_salvaged() {
        let sent = Value::map([("a".into(), Value::list([1.into()])), ("id".into(), "x".into())]);
        let ty = Type::object([("a".into(), Type::Bool), ("id".into(), Type::String)]);
        let bytes = encode(&sent, &ty);
        assert_eq!(decode(&bytes, &ty).unwrap_err().to_string(), "a: expected a boolean, found a list");
        assert_eq!(salvage(&bytes, &ty), Some(sent.with(&["a".into()], &Value::Null)));
    }

    #[test]
    fn endless_wrappers_stop_at_the_depth_limit() {
        let bytes = b"\x92\xc4\x09\"dynamic\"".repeat(100_000);
        assert_eq!(decode(&bytes, &Type::Dynamic), Err(PathError::too_deep()));
    }
}
