//! The dependency lock file, in Terraform's format. An update rewrites one block and keeps all other text.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use semver::Version;

use super::address::Address;
use super::error::InstallError;
use super::files::write_atomically;
use super::hash::Hashes;
use super::hcl::{HclFile, Item};
use super::version::{Constraint, parse_version};

pub const LOCK_FILE: &str = ".terraform.lock.hcl";
const HEADER: &str = "# The provider versions and hashes that this project uses. Commit this file.\n";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Locked {
    pub version: Version,
    pub constraint: Constraint,
    pub hashes: Hashes,
}

impl Locked {
    /// Without a constraint even a locked prerelease stands.
    pub fn meets(&self, constraint: &Constraint) -> bool {
        constraint.is_empty() || constraint.allows(&self.version)
    }
}

#[derive(Debug, Default)]
pub struct LockFile {
    text: String,
    entries: BTreeMap<Address, (Locked, Range<usize>)>,
}

impl LockFile {
    /// A missing file is an empty one.
    pub fn read(file: &Path) -> Result<Self, InstallError> {
        let Some(document) = HclFile::read(file)? else { return Ok(Self::default()) };
        let mut entries = BTreeMap::new();
        for item in document.items.iter().filter(|item| item.is("provider")) {
            let [block] = document.body(item)?[..] else {
                return Err(document.error(item, "a provider block needs an address as its label"));
            };
            let address: Address =
                block.key.parse().map_err(|error| document.error(block, format!("{error}")))?;
            if entries.insert(address.clone(), (read_block(&document, block)?, item.span.clone())).is_some() {
                return Err(document.error(block, format!("{address} is listed twice; keep one block")));
            }
        }
        Ok(Self { text: document.text, entries })
    }

    pub fn get(&self, address: &Address) -> Option<&Locked> {
        self.entries.get(address).map(|(locked, _)| locked)
    }

    pub fn entries(&self) -> impl Iterator<Item = (&Address, &Locked)> {
        self.entries.iter().map(|(address, (locked, _))| (address, locked))
    }

    /// Sets one provider's block in `file`, as the file is now.
    pub fn record(file: &Path, address: &Address, locked: &Locked) -> Result<(), InstallError> {
        let current = Self::read(file)?;
        if current.get(address) != Some(locked) {
            write_atomically(file, current.with_block(address, &print_block(address, locked)).as_bytes())?;
        }
        Ok(())
    }

    fn with_block(self, address: &Address, block: &str) -> String {
        let Self { mut text, entries } = self;
        if text.trim().is_empty() {
            text = HEADER.into();
        }
        let (span, inserted) = if let Some((_, span)) = entries.get(address) {
            (span.clone(), block.to_owned())
        } else if let Some((_, (_, before))) = entries.range(..address).next_back() {
            (before.end..before.end, format!("\n\n{block}"))
        } else if let Some((_, first)) = entries.values().next() {
            (first.start..first.start, format!("{block}\n\n"))
        } else {
            (text.len()..text.len(), format!("\n{block}\n"))
        };
        let inserted = if text.contains("\r\n") { inserted.replace('\n', "\r\n") } else { inserted };
        text.replace_range(span, &inserted);
        text
    }
}

fn read_block(document: &HclFile, block: &Item) -> Result<Locked, InstallError> {
    let (mut version, mut constraint, mut hashes) = (None, Constraint::default(), Hashes::default());
    for item in document.body(block)? {
        if item.is("version") {
            let parsed = parse_version(document.string(item)?.trim());
            version = Some(
                parsed
                    .ok_or_else(|| document.error(item, "`version` must be a version such as \"1.2.3\""))?,
            );
        } else if item.is("constraints") {
            constraint =
                document.string(item)?.parse().map_err(|error| document.error(item, format!("{error}")))?;
        } else if item.is("hashes") {
            let listed = document.strings(item)?;
            if let Some(bad) = listed.iter().find(|hash| !Hashes::is_well_formed(hash)) {
                return Err(
                    document.error(item, format!("{bad:?} is not a hash such as \"h1:...\" or \"zh:...\""))
                );
            }
            hashes = hashes.union(&listed.into_iter().collect());
        } else {
            // A misspelt `hashes` would otherwise switch the pins off.
            return Err(document.error(item, format!("{:?} is not version, constraints or hashes", item.key)));
        }
    }
    let version = version.ok_or_else(|| document.error(block, "this block needs a `version`"))?;
    Ok(Locked { version, constraint, hashes })
}

fn print_block(address: &Address, locked: &Locked) -> String {
    let mut lines = vec![format!("provider \"{address}\" {{")];
    if locked.constraint.is_empty() {
        lines.push(format!("  version = \"{}\"", locked.version));
    } else {
        lines.push(format!("  version     = \"{}\"", locked.version));
        lines.push(format!("  constraints = \"{}\"", locked.constraint));
    }
    if !locked.hashes.is_empty() {
        lines.push("  hashes = [".into());
        lines.extend(locked.hashes.iter().map(|hash| format!("    \"{hash}\",")));
        lines.push("  ]".into());
    }
    lines.push("}".into());
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = r#"# ours

provider "example.test/acme/m" {
  version     = "1.2.3"
  constraints = "~> 1.2"
  hashes = [
    "h1:AbC=", # checked by security
    "zh:ab12",
  ]
}
"#;

    fn locked() -> Locked {
        let hashes = ["h1:AbC=", "zh:ab12"].into_iter().collect();
        Locked { version: Version::new(1, 2, 3), constraint: "~> 1.2".parse().unwrap(), hashes }
    }

    fn file_with(text: &str) -> (tempfile::TempDir, std::path::PathBuf) {
        let dir = tempfile::tempdir().unwrap();
        let file = dir.path().join("lock.hcl");
        fs_err::write(&file, text).unwrap();
        (dir, file)
    }

    #[test]
    fn files_as_people_save_them_read_like_the_clean_one() {
        for text in [
            CLEAN.to_owned(),
            format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
            CLEAN.replace("version ", "/* pinned */ \"version\""),
            CLEAN.replace("acme", "Acme").replace("zh:ab12", "zh:AB12"),
        ] {
            let read = LockFile::read(&file_with(&text).1).unwrap();
            assert_eq!(read.get(&"example.test/acme/m".parse().unwrap()), Some(&locked()), "{text}");
        }
    }

    #[test]
    fn an_update_keeps_order_comments_and_line_endings() {
        let original = CLEAN.replace('\n', "\r\n");
        let (_dir, file) = file_with(&original);
        let newer = Locked { version: Version::new(1, 3, 0), ..locked() };
        for (name, locked) in [("z", locked()), ("a", locked()), ("m", locked()), ("z", newer.clone())] {
            LockFile::record(&file, &format!("example.test/acme/{name}").parse().unwrap(), &locked).unwrap();
        }
        let block =
            |name: &str, locked| print_block(&format!("example.test/acme/{name}").parse().unwrap(), locked);
        let kept = CLEAN.strip_prefix("# ours\n\n").unwrap();
        let expected = format!("# ours\n\n{}\n\n{kept}\n{}\n", block("a", &locked()), block("z", &newer));
        assert_eq!(fs_err::read_to_string(&file).unwrap(), expected.replace('\n', "\r\n"));
    }

    #[test]
    fn a_damaged_file_is_refused_rather_than_read_without_its_pins() {
        for (text, expected) in [
            (CLEAN.replace("hashes", "hashs"), "line 6: \"hashs\" is not version, constraints or hashes"),
            (CLEAN.replace("zh:", ""), "line 6: \"ab12\" is not a hash"),
            (CLEAN.replace("1.2.3", "../x"), "line 4: `version` must be a version"),
            (
                CLEAN.replace("example.test/", ""),
                "line 3: \"acme/m\" is not a provider source: it needs a host",
            ),
            (CLEAN.repeat(2), "line 13: example.test/acme/m is listed twice"),
            (format!("<<<<<<< HEAD\n{CLEAN}"), "line 1: expected a name"),
        ] {
            let message = LockFile::read(&file_with(&text).1).unwrap_err().to_string();
            assert!(message.contains(expected), "{message}");
        }
    }
}
