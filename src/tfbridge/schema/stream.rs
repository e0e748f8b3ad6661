//! A JSON object that is written one member at a time, so that no tree holds all of it.

use std::io::{self, Write};

use serde::Serialize;

pub struct ObjectWriter<W> {
    out: W,
    is_empty: bool,
}

impl<W: Write> ObjectWriter<W> {
    pub fn open(mut out: W) -> io::Result<Self> {
        out.write_all(b"{")?;
        Ok(Self { out, is_empty: true })
    }

    pub fn add(&mut self, key: &str, value: &(impl Serialize + ?Sized)) -> io::Result<()> {
        Ok(serde_json::to_writer(self.key(key)?, value)?)
    }

    /// Starts a member, whose value the caller must write.
    pub fn key(&mut self, key: &str) -> io::Result<&mut W> {
        if !std::mem::take(&mut self.is_empty) {
            self.out.write_all(b",")?;
        }
        serde_json::to_writer(&mut self.out, key)?;
        self.out.write_all(b":")?;
        Ok(&mut self.out)
    }

    /// Adds an object that was gathered on the side.
    pub fn append(&mut self, key: &str, gathered: ObjectWriter<Vec<u8>>) -> io::Result<()> {
        self.key(key)?.write_all(&gathered.close()?)
    }

    pub fn close(mut self) -> io::Result<W> {
        self.out.write_all(b"}")?;
        Ok(self.out)
    }
}
