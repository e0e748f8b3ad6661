//! Finds and reads the pages in a provider's repository.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use crate::shim::encoding::{decode_text, read_past};
use crate::shim::schema::Kind;

pub const MAX_PAGE: usize = 2 << 20;
/// tfplugindocs' layout, and the older one.
const FOLDERS: [(&str, Kind); 7] = [
    ("resources", Kind::Resource),
    ("data-sources", Kind::DataSource),
    ("ephemeral-resources", Kind::Ephemeral),
    ("actions", Kind::Action),
    ("functions", Kind::Function),
    ("r", Kind::Resource),
    ("d", Kind::DataSource),
];

#[derive(Default)]
pub struct Folder {
    /// By kind and by the file's name, in lower case and without its endings.
    pub pages: BTreeMap<(Kind, String), PathBuf>,
    /// The page about the provider itself.
    pub index: Option<PathBuf>,
}

impl Folder {
    /// `root` is a repository, or a folder on the way to its pages. A repository may have both layouts.
    pub fn open(root: &Path) -> Result<Self, String> {
        let advice = "give a provider's repository, or its folder docs or website/docs";
        let mut folder = Self::default();
        for way in [&[][..], &["docs"], &["website", "docs"]] {
            let found = way.iter().try_fold(root.to_owned(), |parent, step| {
                entries(&parent)
                    .ok()?
                    .into_iter()
                    .find(|(name, path)| name == step && path.is_dir())
                    .map(|it| it.1)
            });
            if let Some(found) = found {
                folder.add(&found).map_err(|error| format!("the docs cannot be read ({error}); {advice}"))?;
            }
        }
        if folder.pages.is_empty() && folder.index.is_none() {
            return Err(format!("{} has no pages, such as docs/resources/NAME.md; {advice}", root.display()));
        }
        Ok(folder)
    }

    fn add(&mut self, docs: &Path) -> io::Result<()> {
        for (name, path) in entries(docs)? {
            if page_name(&name) == Some("index") {
                self.index = Some(path);
            } else if let Some((_, kind)) = FOLDERS.iter().find(|(known, _)| *known == name && path.is_dir())
            {
                for (name, file) in entries(&path)? {
                    if let Some(name) = page_name(&name) {
                        self.pages.entry((*kind, name.to_owned())).or_insert(file);
                    }
                }
            }
        }
        Ok(())
    }
}

/// By their names in lower case.
fn entries(folder: &Path) -> io::Result<BTreeMap<String, PathBuf>> {
    let named = |entry: fs_err::DirEntry| (entry.file_name().to_string_lossy().to_lowercase(), entry.path());
    fs_err::read_dir(folder)?.map(|entry| entry.map(named)).collect()
}

fn page_name(file: &str) -> Option<&str> {
    let name = file.strip_suffix(".md").or_else(|| file.strip_suffix(".markdown"))?;
    Some(name.strip_suffix(".html").unwrap_or(name))
}

/// The error says what is wrong with the page.
pub fn read(file: &Path) -> Result<String, String> {
    if !file.is_file() {
        return Err("it is not a file".to_owned());
    }
    let bytes = read_past(file, MAX_PAGE).map_err(|error| error.to_string())?;
    if bytes.len() > MAX_PAGE {
        return Err(format!("it is past the limit of {} MiB", MAX_PAGE >> 20));
    }
    match decode_text(&bytes) {
        (text, false) if !text.contains('\0') => Ok(text.into_owned()),
        _ => Err("it is not text in UTF-8; save it so".to_owned()),
    }
}
