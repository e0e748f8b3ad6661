//! A provider's first line of output. Its line ending makes no difference.
#![no_main]

use pulumi_tfbridge::shim::plugin::handshake::Handshake;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let line = String::from_utf8_lossy(bytes);
    assert_eq!(Handshake::parse(&line), Handshake::parse(&format!("{line}\r\n")));
});
