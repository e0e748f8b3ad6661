//! Putting the project's files back as they were, unless the import gets to its end.

use std::fs::Permissions;
use std::io;
use std::path::{Path, PathBuf};

use super::project::write_file;

enum Before {
    File(Vec<u8>, Permissions),
    /// With the folders above it that were missing too, innermost first.
    Missing(Vec<PathBuf>),
}

/// Also undoes when it is dropped, as it is after Ctrl-C.
#[derive(Default)]
pub(super) struct Undo(Vec<(PathBuf, Before)>);

impl Undo {
    /// Call this before the file is changed, by us or by `pulumi`.
    pub(super) fn watch(&mut self, path: &Path) -> io::Result<()> {
        let before = if path.is_file() {
            Before::File(fs_err::read(path)?, fs_err::metadata(path)?.permissions())
        } else {
            Before::Missing(
                path.ancestors().skip(1).take_while(|it| !it.exists()).map(Path::to_owned).collect(),
            )
        };
        self.0.push((fs_err::canonicalize(path).unwrap_or_else(|_| path.to_owned()), before));
        Ok(())
    }

    /// Behind a link, the file that it leads to is replaced.
    pub(super) fn write(&mut self, path: &Path, contents: &str) -> io::Result<()> {
        self.watch(path)?;
        write_file(
            &fs_err::canonicalize(path).unwrap_or_else(|_| path.to_owned()),
            contents.as_bytes(),
            false,
            true,
        )
    }

    pub(super) fn keep_changes(&mut self) {
        self.0.clear();
    }

    /// Answers with the files that could not be put back.
    pub(super) fn roll_back(&mut self) -> Vec<PathBuf> {
        let restore = |path: &Path, before: Before| match before {
            Before::File(bytes, _) if fs_err::read(path).is_ok_and(|now| now == bytes) => Ok(()),
            Before::File(bytes, permissions) => {
                write_file(path, &bytes, true, true).and_then(|()| fs_err::set_permissions(path, permissions))
            }
            Before::Missing(folders) => {
                let removed = if path.is_file() { fs_err::remove_file(path) } else { Ok(()) };
                // One that holds anything else stays.
                let _ = folders.iter().filter(|it| it.is_dir()).try_for_each(fs_err::remove_dir);
                removed
            }
        };
        self.0
            .drain(..)
            .rev()
            .filter_map(|(path, before)| restore(&path, before).is_err().then_some(path))
            .collect()
    }
}

impl Drop for Undo {
    fn drop(&mut self) {
        self.roll_back();
    }
}
