//! Dependencies point one way, and the pure modules stay pure. docs/architecture.md explains the layers.

use std::path::{Path, PathBuf};

/// Lowest first. A module may use those in earlier groups, and `tfbridge` may use all of `shim`.
const SHIM: &[&[&str]] = &[
    &["value", "encoding", "variables", "threads"],
    &["schema", "install", "tfconfig"],
    &["plan", "diagnostics", "redact"],
    &["provider"],
    &["plugin", "lifecycle", "mux", "tfstate", "fake"],
    &["record"],
];
const TFBRIDGE: &[&[&str]] = &[
    &["pulumi"],
    &["mapping"],
    &["resource", "schema"],
    &["docs"],
    &["package", "importer"],
    &["runtime", "tools"],
    &["cli"],
];

const PURE: [&str; 7] = ["value", "schema", "plan", "redact", "tfstate", "mapping", "resource"];
const EFFECTS: [&str; 10] = [
    "tokio::",
    "tonic::",
    "fs_err::",
    "std::fs",
    "std::env",
    "variables::",
    "std::process",
    "std::net",
    "SystemTime",
    "Instant",
];

struct Source {
    path: PathBuf,
    /// The folder or file right under the half.
    module: String,
    /// How many `super`s lead to the half.
    depth: usize,
    /// Without comments and unit tests.
    code: String,
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries =
        fs_err::read_dir(folder).expect("a source folder").map(|entry| entry.expect("an entry").path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

fn sources(half: &str) -> Vec<Source> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(half);
    let read = |path: PathBuf| {
        let parts: Vec<String> = path
            .strip_prefix(&root)
            .ok()?
            .with_extension("")
            .iter()
            .map(|part| part.to_string_lossy().into())
            .collect();
        let depth = parts.iter().filter(|part| *part != "mod").count();
        let text = fs_err::read_to_string(&path).expect("source text");
        let lines = text.lines().take_while(|line| !line.ends_with("mod tests {"));
        let code = lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
        let is_code = depth > 0 && path.extension()? == "rs" && parts.last()? != "tests";
        is_code.then(|| Source { module: parts[0].clone(), path, depth, code })
    };
    let found: Vec<Source> = files(&root).into_iter().filter_map(read).collect();
    assert!(found.len() > 10, "src/{half} has moved");
    found
}

/// The name that follows each `prefix`, or all the names of a group that does.
fn names_after<'a>(prefix: &str, code: &'a str) -> Vec<&'a str> {
    let words = |text: &'a str| text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let names = code.split(prefix).skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(group) => words(group.split(';').next().unwrap_or(group)).take(usize::MAX),
        None => words(rest).take(1),
    });
    names.filter(|name| !name.is_empty()).collect()
}

fn upward_imports(half: &str, layers: &[&[&str]]) -> Vec<String> {
    let layer = |module: &str| layers.iter().position(|group| group.contains(&module));
    let mut faults = Vec::new();
    for source in sources(half) {
        let own = layer(&source.module).unwrap_or_else(|| panic!("give {half}::{} a layer", source.module));
        let prefixes = [format!("crate::{half}::"), format!(" {}", "super::".repeat(source.depth))];
        for other in prefixes.iter().flat_map(|prefix| names_after(prefix, &source.code)) {
            if other != source.module && layer(other).is_some_and(|used| used >= own) {
                faults.push(format!("{} uses {other}", source.path.display()));
            }
        }
    }
    faults
}

#[test]
fn each_form_of_import_is_seen() {
    let code = "use super::a::B; use super::c; use super::{d, e::F}; super::g::h();";
    assert_eq!(names_after(" super::", code), ["a", "c", "d", "e", "F", "g"]);
}

#[test]
fn modules_use_only_lower_layers() {
    assert_eq!([upward_imports("shim", SHIM), upward_imports("tfbridge", TFBRIDGE)].concat(), [""; 0]);
}

/// Files of one folder, that is. An item counts as its file's also where `mod.rs` passes it on.
#[test]
fn no_files_use_each_other_in_a_circle() {
    let all: Vec<Source> = ["shim", "tfbridge"].into_iter().flat_map(sources).collect();
    let name = |source: &Source| source.path.file_stem().expect("a name").to_string_lossy().into_owned();
    for parent in all.iter().filter(|source| name(source) == "mod") {
        let uses = |user: &Source, used: &Source| {
            let passed_on = names_after(&format!("{}::", name(used)), &parent.code);
            let is_its = |item: &str| item == name(used) || passed_on.contains(&item);
            user.path != used.path && names_after(" super::", &user.code).into_iter().any(is_its)
        };
        let mut left: Vec<_> = all.iter().filter(|it| it.path.parent() == parent.path.parent()).collect();
        left.retain(|source| name(source) != "mod");
        while let Some(lowest) = left.iter().position(|user| !left.iter().any(|used| uses(user, used))) {
            left.remove(lowest);
        }
        assert_eq!(left.into_iter().map(name).collect::<Vec<_>>(), [""; 0], "{}", parent.path.display());
    }
}

#[test]
fn the_shim_knows_nothing_of_pulumi() {
    let knows =
        |source: &Source| source.code.contains("tfbridge::") || source.code.to_lowercase().contains("pulumi");
    assert_eq!(
        sources("shim").into_iter().filter(knows).map(|source| source.path).collect::<Vec<_>>(),
        Vec::<PathBuf>::new()
    );
}

#[test]
fn pure_modules_have_no_effects() {
    let pure = sources("shim")
        .into_iter()
        .chain(sources("tfbridge"))
        .filter(|source| PURE.contains(&&*source.module));
    let faults: Vec<String> = pure
        .flat_map(|source| {
            let used = EFFECTS.iter().filter(|effect| source.code.contains(**effect));
            used.map(|effect| format!("{} uses {effect}", source.path.display())).collect::<Vec<_>>()
        })
        .collect();
    assert_eq!(faults, [""; 0]);
}
