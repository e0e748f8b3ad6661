//! From a file's bytes to its text: UTF-8, or what a byte order mark names, as PowerShell's UTF-16 has one.

use std::borrow::Cow;

/// Bytes that are no text become U+FFFD. The flag tells whether there were any.
pub fn decode_text(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    (text, is_malformed)
}
