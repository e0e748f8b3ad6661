//! From a file's bytes to its text: UTF-8, or what a byte order mark names, as PowerShell's UTF-16 has one.

use std::borrow::Cow;
use std::io::{self, Read};
use std::path::Path;

/// No more than shows whether the file is past the limit.
pub fn read_past(file: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    fs_err::File::open(file)?.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Bytes that are no text become U+FFFD. The flag tells whether there were any.
pub fn decode_text(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    (text, is_malformed)
}
