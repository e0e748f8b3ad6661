//! A type in JSON, a newline, and a provider's value of that type. What decodes survives a round trip.
#![no_main]

use pulumi_tfbridge::shim::value::{Type, msgpack};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.splitn(2, |&byte| byte == b'\n');
    let ty = Type::parse(parts.next().unwrap_or_default()).unwrap_or(Type::Dynamic);
    let encoded = parts.next().unwrap_or(bytes);
    if let Some(value) = msgpack::decode(encoded, &ty).ok().or_else(|| msgpack::salvage(encoded, &ty)) {
        assert_eq!(msgpack::decode(&msgpack::encode(&value, &ty), &ty), Ok(value));
    }
});
