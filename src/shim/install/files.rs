//! File operations that stay correct beside other processes: listing, replacing and locking.

use std::fs::TryLockError;
use std::io::{self, Write};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::time::Duration;

use tempfile::NamedTempFile;
use walkdir::WalkDir;

/// The entries of a folder by name, sorted. What is missing, or not a folder, has none.
pub(super) fn children(folder: &Path) -> io::Result<Vec<(String, PathBuf)>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let mut found = Vec::new();
    for entry in fs_err::read_dir(folder)? {
        let entry = entry?;
        found.push((entry.file_name().to_string_lossy().into_owned(), entry.path()));
    }
    found.sort();
    Ok(found)
}

/// Every file below `root`, by its relative path with `/` between the parts. Links are followed.
pub(super) fn files_below(root: &Path) -> io::Result<Vec<(String, PathBuf)>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(root).follow_links(true).min_depth(1) {
        // A link that leads nowhere is no file.
        let entry = if_present(entry.map_err(io::Error::from))?;
        if let Some(entry) = entry.filter(|entry| entry.file_type().is_file()) {
            let relative = entry.path().strip_prefix(root).map_err(io::Error::other)?.to_string_lossy();
            files.push((relative.replace(MAIN_SEPARATOR, "/"), entry.into_path()));
        }
    }
    files.sort();
    Ok(files)
}

/// Turns "not found" into `None`.
pub(super) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

pub(super) fn create_parent(path: &Path) -> io::Result<&Path> {
    let parent = path.parent().unwrap_or(path);
    fs_err::create_dir_all(parent)?;
    Ok(parent)
}

/// An empty file to rename to `path` once it is complete. Unless `private`, it has a new file's usual permissions.
pub fn temp_file_beside(path: &Path, private: bool) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    if !private {
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    builder.prefix(".draft").tempfile_in(create_parent(path)?)
}

/// A complete file beside `path`, ready to be renamed to it.
pub(super) fn draft(path: &Path, content: &[u8]) -> io::Result<NamedTempFile> {
    let mut file = temp_file_beside(path, false)?;
    file.write_all(content)?;
    Ok(file)
}

/// Readers see the old content or the new, never a part.
pub fn write_atomically(path: &Path, content: &[u8]) -> io::Result<()> {
    let target = if_present(fs_err::canonicalize(path))?.unwrap_or_else(|| path.to_owned());
    fs_err::rename(draft(&target, content)?.into_temp_path().as_ref() as &Path, &target)
}

/// An exclusive lock among processes. The system releases it when its holder dies.
pub struct Guard {
    _file: fs_err::File,
}

impl Guard {
    /// Polls rather than blocks, so that a caller who gives up leaves no thread waiting.
    pub(super) async fn acquire(path: &Path, on_wait: impl FnOnce()) -> io::Result<Self> {
        create_parent(path)?;
        let file = fs_err::OpenOptions::new().create(true).write(true).truncate(false).open(path)?;
        let mut on_wait = Some(on_wait);
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Self { _file: file }),
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock) => {
                    if let Some(on_wait) = on_wait.take() {
                        on_wait();
                    }
                    tokio::time::sleep(Duration::from_millis(50)).await;
                }
            }
        }
    }
}

/// Runs slow file work away from the thread that serves calls.
pub(super) async fn blocking<T, E>(work: impl FnOnce() -> Result<T, E> + Send + 'static) -> Result<T, E>
where
    T: Send + 'static,
    E: From<io::Error> + Send + 'static,
{
    tokio::task::spawn_blocking(work).await.map_err(io::Error::other)?
}
