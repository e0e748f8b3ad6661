//! Small facts that must reach another process of the plugin, as files under Pulumi's home.
//!
//! The engine starts a process for each provider resource and each run, and lets a plugin store nothing about
//! a resource that it is not changing. Keys and values are digests, so no file holds a secret. Where the folder
//! cannot be written, a note reaches only this process.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::PathBuf;

/// Equal in every process of one build. Another build may give another, which loses a note or costs a read.
pub(super) fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// 16 random hex digits, which say nothing about what they name.
pub(super) fn fresh_id() -> String {
    let mut bytes = [0; 8];
    // AWS-LC ends the process rather than fail here.
    let _ = aws_lc_rs::rand::fill(&mut bytes);
    hex::encode(bytes)
}

#[derive(Default)]
pub(super) struct Notes {
    folder: Option<PathBuf>,
    /// Those that this process has written.
    own: HashMap<u64, String>,
}

impl Notes {
    pub(super) fn in_folder(folder: Option<PathBuf>) -> Self {
        Self { folder, own: HashMap::new() }
    }

    pub(super) fn move_to(&mut self, folder: Option<PathBuf>) {
        self.folder = folder;
    }

    fn file(&self, key: u64) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(format!("{key:016x}")))
    }

    pub(super) fn put(&mut self, key: u64, value: String) {
        // To write a file again costs many times as much as to read it.
        let is_there = |file: &PathBuf| {
            self.own.get(&key) == Some(&value) && fs_err::read(file).is_ok_and(|it| it == value.as_bytes())
        };
        if let Some((folder, file)) = self.folder.as_ref().zip(self.file(key).filter(|file| !is_there(file)))
        {
            let write = || fs_err::write(&file, &value);
            log_failure(write().or_else(|_| fs_err::create_dir_all(folder).and_then(|()| write())));
        }
        self.own.insert(key, value);
    }

    /// The latest value, whichever process wrote it.
    pub(super) fn get(&self, key: u64) -> Option<String> {
        let written = self.file(key).and_then(|file| fs_err::read_to_string(file).ok());
        written.or_else(|| self.own.get(&key).cloned())
    }

    pub(super) fn remove(&mut self, key: u64) {
        self.own.remove(&key);
        log_failure(self.file(key).map_or(Ok(()), fs_err::remove_file));
    }

    /// Removes the notes that are still as this process wrote them, and the folder once it is empty.
    pub(super) fn withdraw(&mut self) {
        for (key, value) in std::mem::take(&mut self.own) {
            if self.get(key) == Some(value) {
                self.remove(key);
            }
        }
        // This fails while another process has notes there.
        let _ = self.folder.as_ref().map(fs_err::remove_dir);
    }
}

fn log_failure(result: io::Result<()>) {
    if let Some(error) = result.err().filter(|error| error.kind() != io::ErrorKind::NotFound) {
        tracing::warn!("a note stays within this process: {error}");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notes_reach_another_process_until_their_writer_withdraws_them() {
        let home = tempfile::tempdir().unwrap();
        let folder = home.path().join("run");
        let [mut first, mut second] = [(); 2].map(|()| Notes::in_folder(Some(folder.clone())));
        first.put(1, "a".into());
        first.put(2, "b".into());
        second.put(2, "c".into());
        assert_eq!((second.get(1).as_deref(), first.get(2).as_deref()), (Some("a"), Some("c")));
        first.withdraw();
        assert_eq!((second.get(1), first.get(2).as_deref()), (None, Some("c")));
        second.withdraw();
        assert!(!folder.exists());
    }

    #[test]
    fn a_folder_that_cannot_be_made_leaves_the_note_in_memory() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut notes = Notes::in_folder(Some(file.path().join("run")));
        notes.put(1, "a".into());
        assert_eq!(notes.get(1).as_deref(), Some("a"));
    }
}
