//! The scratch copy of a configuration, in which all that a run writes beside it lands.
//!
//! What the configuration reaches through `..`, be it a module or a file, is copied to the same relative place.
//! Links are followed, since a write through one would reach the original.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use crate::shim::encoding::decode_text;

/// More than this is a path that leads too far up, such as to the home folder.
const MAX_BYTES: u64 = 2 << 30;
const MAX_FILES: usize = 200_000;

/// The originals by their places, which are relative to the configuration's folder and may start with `..`.
type Files = BTreeMap<PathBuf, PathBuf>;

pub(super) struct Copy {
    /// The same for all steps, as it would be for a user who edits the files.
    working: PathBuf,
    files: HashMap<PathBuf, Files>,
    /// The folder whose files are there now.
    staged: Option<PathBuf>,
    is_spoiled: bool,
    /// What was written for that folder alone.
    generated: Vec<PathBuf>,
}

impl Copy {
    pub(super) fn plan<'a>(folders: impl Iterator<Item = &'a Path>, scratch: &Path) -> io::Result<Self> {
        let (mut files, mut first, mut depth) = (HashMap::new(), None, 0);
        for folder in folders {
            if !files.contains_key(folder) {
                let root = fs_err::canonicalize(folder)?;
                let (found, reach) = gather(&root, &fs_err::canonicalize(scratch)?)?;
                files.insert(folder.to_owned(), found);
                depth = depth.max(reach);
                first.get_or_insert(root);
            }
        }
        // With the folder's own name, which configurations often put into theirs, and room for each `..`.
        let first = first.unwrap_or_default();
        let names = first.iter().skip(1).map(Path::new).collect::<Vec<_>>();
        let padding = std::iter::repeat_n(Path::new("up"), (depth + 1).saturating_sub(names.len()));
        let working = padding.chain(names).fold(scratch.join("copy"), |path, name| path.join(name));
        fs_err::create_dir_all(&working)?;
        Ok(Self { working, files, staged: None, is_spoiled: false, generated: Vec::new() })
    }

    pub(super) fn working(&self) -> &Path {
        &self.working
    }

    /// Has the next [`stage`](Self::stage) restore the files, which a run may have changed.
    pub(super) fn spoil(&mut self) {
        self.is_spoiled = true;
    }

    /// Puts a folder's files in the place of the last one's.
    pub(super) fn stage(&mut self, folder: &Path) -> io::Result<()> {
        let is_same = self.staged.as_deref() == Some(folder);
        if is_same && !self.is_spoiled {
            return Ok(());
        }
        let old = self.staged.iter().flat_map(|old| &self.files[old]).map(|(place, _)| self.place(place));
        let generated = if is_same { &[] } else { self.generated.as_slice() };
        old.chain(generated.iter().cloned()).try_for_each(|file| remove(&file))?;
        self.generated.retain(|_| is_same);
        for (place, original) in &self.files[folder] {
            let place = self.place(place);
            if original.is_dir() {
                fs_err::create_dir_all(place)?;
            } else {
                fs_err::create_dir_all(place.parent().unwrap_or(&place))?;
                remove(&place)?;
                fs_err::copy(original, place)?;
            }
        }
        (self.staged, self.is_spoiled) = (Some(folder.to_owned()), false);
        Ok(())
    }

    /// Whether the folder's files are there, with all that was written for them.
    pub(super) fn is_ready(&self, folder: &Path) -> bool {
        self.staged.as_deref() == Some(folder) && !self.generated.is_empty()
    }

    /// Adds an override file to a module. The last one by name wins, so it is named after all others.
    pub(super) fn add_override(&mut self, module: &Path, content: &serde_json::Value) -> io::Result<()> {
        let names =
            fs_err::read_dir(module)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
        let mut names = names.collect::<io::Result<Vec<_>>>()?;
        names.retain(|name| name.contains("override."));
        let last = names.into_iter().fold("tfbridge".to_owned(), String::max);
        let file = module.join(format!("{last}_override.tf.json"));
        fs_err::write(&file, content.to_string())?;
        self.generated.push(file);
        Ok(())
    }

    fn place(&self, relative: &Path) -> PathBuf {
        normalize(&self.working.join(relative))
    }
}

fn remove(file: &Path) -> io::Result<()> {
    if file.is_file() { fs_err::remove_file(file) } else { Ok(()) }
}

/// The files to copy, and how many levels above the folder any path leads.
fn gather(root: &Path, scratch: &Path) -> io::Result<(Files, usize)> {
    let (mut files, mut depth, mut bytes) = (Files::new(), 0, 0);
    let (mut pending, mut seen) = (vec![PathBuf::new()], BTreeSet::from([PathBuf::new()]));
    while let Some(place) = pending.pop() {
        depth = depth.max(place.components().take_while(|part| *part == Component::ParentDir).count());
        let original = normalize(&root.join(&place));
        let wanted =
            |it: &walkdir::DirEntry| it.depth() == 0 || !(is_left_out(it.path()) || it.path() == scratch);
        let entries = WalkDir::new(&original).follow_links(true).into_iter().filter_entry(wanted);
        // What is missing or out of reach is so for Terraform too, which says whether it matters.
        for entry in entries.flatten().filter(|it| it.file_type().is_file() || it.file_type().is_dir()) {
            let inside = entry.path().strip_prefix(&original).unwrap_or(Path::new(""));
            let relative = pathdiff::diff_paths(entry.path(), root).unwrap_or_else(|| place.join(inside));
            if files.insert(relative, entry.path().into()).is_none() {
                bytes += entry.metadata().map_or(0, |it| it.len());
            }
            if bytes > MAX_BYTES || files.len() > MAX_FILES {
                return Err(io::Error::other(format!(
                    "the configuration reaches {}, which has too much to copy; run the test on a smaller copy of it",
                    original.display()
                )));
            }
            if entry.depth() == 1 && is_configuration(entry.path()) {
                let text = fs_err::read(entry.path())?;
                for (is_from_module, path) in relative_paths(&decode_text(&text).0) {
                    // A module's source starts at the module, and a bare file name at the root.
                    let starts = [Some(place.as_path()), (!is_from_module).then_some(Path::new(""))];
                    let reached = starts.into_iter().flatten().map(|start| normalize(&start.join(path)));
                    pending.extend(reached.filter(|it| seen.insert(it.clone())));
                }
            }
        }
    }
    Ok((files, depth))
}

/// State, and what `terraform init` and Git keep.
fn is_left_out(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    [".terraform", ".git"].contains(&&*name)
        || name.starts_with("terraform.tfstate")
        || name.starts_with(".terraform.tfstate")
}

fn is_configuration(path: &Path) -> bool {
    let name = path.to_string_lossy();
    [".tf", ".tofu", ".tfvars"].iter().any(|it| name.trim_end_matches(".json").ends_with(it))
        && path.is_file()
}

/// Each path in a file's strings that starts with `./` or `../`, and whether it surely starts at its module.
fn relative_paths(text: &str) -> Vec<(bool, &str)> {
    let mut found = Vec::new();
    for line in
        text.lines().map(str::trim_start).filter(|line| !line.starts_with('#') && !line.starts_with("//"))
    {
        for opening in ["\"", "path.module}/", "path.root}/", "path.cwd}/"] {
            for (at, _) in line.match_indices(opening) {
                let rest = &line[at + opening.len()..];
                let (path, after) = rest.split_at(rest.find(['"', '$', '*']).unwrap_or(rest.len()));
                // Where an expression goes on, the folder before it is all that is known.
                let path =
                    if after.starts_with('"') { path } else { path.rsplit_once('/').map_or(path, |it| it.0) };
                let is_source = line[..at].trim_end_matches([' ', '\t', '=', ':', '"']).ends_with("source");
                if rest.starts_with("./") || rest.starts_with("../") || (path == ".." && opening != "\"") {
                    found.push((is_source || opening == "path.module}/", path));
                }
            }
        }
    }
    found
}

/// Without `.`, and with `..` only at the start of a relative path.
fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match (part, normal.components().next_back()) {
            (Component::ParentDir, Some(Component::Normal(_))) => drop(normal.pop()),
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            _ => normal.push(part),
        }
    }
    normal
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_found_in_strings_but_not_in_comments() {
        for (line, expected) in [
            (r#"source = "../../""#, Some((true, "../../"))),
            (r#""source": "./inner","#, Some((true, "./inner"))),
            (r#"a = file("../keys/a.pem")"#, Some((false, "../keys/a.pem"))),
            (r#"a = "${path.module}/../src/${var.name}.js""#, Some((true, "../src"))),
            (r#"a = "${path.module}/..""#, Some((true, ".."))),
            (r#"a = "${path.root}/../${var.name}""#, Some((false, ".."))),
            (r#"a = replace(b, "..", "...")"#, None),
            (r#"  # source = "../../../""#, None),
        ] {
            assert_eq!(relative_paths(line), Vec::from_iter(expected), "{line}");
        }
    }
}
