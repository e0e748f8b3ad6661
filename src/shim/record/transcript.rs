//! A file of raw exchanges, to which several proxies may append at once. It holds secrets in the clear.

use std::io::{self, Write};
use std::path::Path;

use bytes::Bytes;
use prost::Message;

#[derive(Message)]
pub(super) struct Exchange {
    /// Such as `/tfplugin5.Provider/ReadResource`.
    #[prost(string, tag = "1")]
    pub path: String,
    #[prost(bytes = "bytes", tag = "2")]
    pub request: Bytes,
    /// The first reply. It is empty if there was none.
    #[prost(bytes = "bytes", tag = "3")]
    pub reply: Bytes,
    /// The proxy's.
    #[prost(uint32, tag = "4")]
    pub process: u32,
}

impl Exchange {
    /// One write, so that the exchanges of two processes cannot interleave. The file is opened each time, since
    /// a reader takes it away.
    pub(super) fn append_to(&self, transcript: &Path) -> io::Result<()> {
        let mut options = fs_err::OpenOptions::new();
        #[cfg(unix)]
        fs_err::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.create(true).append(true).open(transcript)?.write_all(&self.encode_length_delimited_to_vec())
    }
}
