//! Which environment variables can shape a provider's schema.
//!
//! A program reads a variable by its name, so the name is among its constants, or is put together from its own.

use std::collections::BTreeMap;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use aho_corasick::AhoCorasick;
use memchr::memmem::find;
use object::elf::FileHeader64;
use object::read::elf::{FileHeader, SectionHeader};
use object::{Endianness, Object, ObjectSection, ReadCache};

use super::handshake::COOKIE;

/// These say who is calling, or in which run. A schema may show that there is such a value, but not which.
const IDENTIFYING_WORDS: [&str; 7] =
    ["TOKEN", "SECRET", "PASSWORD", "CREDENTIAL", "CREDENTIALS", "SESSION", "OIDC"];
/// Not every `_ID` and `_KEY`: a tenant or a project may have types of its own.
const IDENTIFYING_ENDS: [&str; 10] = [
    "_KEY_ID",
    "_CLIENT_ID",
    "_RUN_ID",
    "_JOB_ID",
    "_BUILD_ID",
    "_ACCESS_KEY",
    "_API_KEY",
    "_PRIVATE_KEY",
    "_ROLE_ARN",
    "_EXPIRATION",
];
const SWITCHES: [&str; 11] = ["", "0", "1", "true", "false", "t", "f", "yes", "no", "on", "off"];
/// Sections of code, of tables for the linker and of tables for debuggers, which are nine tenths of a Go program.
const NO_CONSTANTS: [&str; 6] = ["text", "pclntab", "debug", ".rela", "symtab", "strtab"];

/// By name, whether a binary has it among its constants.
pub(super) type Mentions = BTreeMap<String, bool>;

/// What a schema of the provider can depend on in this variable; `None` if nothing.
pub(super) fn shaping<'a>(
    provider: &str,
    name: &str,
    value: &'a [u8],
    is_mentioned: bool,
) -> Option<&'a [u8]> {
    let spell = |name: &str| name.to_ascii_uppercase().replace('-', "_");
    let (name, provider) = (spell(name), spell(provider));
    let is_addressed = !name.starts_with("TF_VAR_")
        && (name.starts_with("TF_") || format!("_{name}_").contains(&format!("_{provider}_")));
    let identifies = (name.split('_').any(|word| IDENTIFYING_WORDS.contains(&word))
        || IDENTIFYING_ENDS.iter().any(|end| name.ends_with(end)))
        && !SWITCHES.iter().any(|switch| switch.as_bytes().eq_ignore_ascii_case(value));
    (is_mentioned || is_addressed).then_some(if identifies { b"set" } else { value })
}

/// Where the constants cannot be read, as in a compressed binary, every name counts as mentioned.
pub(super) fn mentions(binary: &Path, names: Vec<String>) -> Mentions {
    let patterns: Vec<&str> = names.iter().map(String::as_str).chain([COOKIE.0]).collect();
    // Every provider reads the cookie, so a search that misses it has missed the constants.
    let found = search(binary, &patterns).filter(|found| found[names.len()]);
    let is_found = |index: usize| found.as_ref().is_none_or(|found| found[index]);
    names.into_iter().enumerate().map(|(index, name)| (name, is_found(index))).collect()
}

/// The offset and length of each section that may have constants.
fn sections(binary: &Path) -> Option<Vec<(u64, u64)>> {
    let headers = &ReadCache::new(std::fs::File::open(binary).ok()?);
    let has_constants = |name: &[u8]| NO_CONSTANTS.iter().all(|part| find(name, part.as_bytes()).is_none());
    // `object::File` also reads the symbols, of which aws has 22 MB where it is not stripped.
    if let Ok(elf) = FileHeader64::<Endianness>::parse(headers) {
        let endian = elf.endian().ok()?;
        let table = elf.sections(endian, headers).ok()?;
        let chosen = table.iter().filter(|it| table.section_name(endian, it).is_ok_and(has_constants));
        return Some(chosen.filter_map(|it| it.file_range(endian)).collect());
    }
    let parsed = object::File::parse(headers).ok()?;
    let chosen = parsed.sections().filter(|it| it.name_bytes().is_ok_and(has_constants));
    Some(chosen.filter_map(|it| it.file_range()).collect())
}

fn search(binary: &Path, patterns: &[&str]) -> Option<Vec<bool>> {
    let searcher = AhoCorasick::builder().ascii_case_insensitive(cfg!(windows)).build(patterns).ok()?;
    let overlap = patterns.iter().map(|pattern| pattern.len()).max()?;
    let (mut file, mut found) = (std::fs::File::open(binary).ok()?, vec![false; patterns.len()]);
    for (start, length) in sections(binary)? {
        file.seek(SeekFrom::Start(start)).ok()?;
        let (mut section, mut window) = ((&file).take(length), Vec::new());
        while (&mut section).take(64 << 10).read_to_end(&mut window).ok()? > 0 {
            // Go joins its strings with nothing between them.
            searcher.find_overlapping_iter(&window).for_each(|it| found[it.pattern().as_usize()] = true);
            window.drain(..window.len().saturating_sub(overlap));
        }
    }
    Some(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_counts_if_the_provider_can_read_it_and_a_credential_only_by_being_there() {
        for (name, value, is_mentioned, want) in [
            ("BUILD_NUMBER", "17", false, None),
            ("LAWS_OF_MOTION", "3", false, None),
            ("ARM_FIVEPOINTZERO_BETA", "true", true, Some("true")),
            ("OTF_VAR_AWS_SWAGGER_URL", "a.json", false, Some("a.json")),
            ("TF_X_MANIFEST", "1", false, Some("1")),
            ("AWS_ACCESS_KEY_ID", "AKIA", true, Some("set")),
            ("AWS_SESSION_TOKEN", "abc", true, Some("set")),
            ("AWS_SESSION_TOKEN", "", true, Some("")),
            ("ZOO_SHOW_SECRET_TYPES", "False", true, Some("False")),
            ("ZOO_TENANT_ID", "north", true, Some("north")),
            ("TF_VAR_aws_region", "north", false, None),
            ("TF_VAR_region", "north", true, Some("north")),
            ("ZOO_KEY_LAYOUT", "wide", true, Some("wide")),
        ] {
            assert_eq!(
                shaping("aws", name, value.as_bytes(), is_mentioned),
                want.map(str::as_bytes),
                "{name}"
            );
        }
    }

    #[test]
    fn a_file_that_cannot_be_searched_mentions_everything() {
        let file = tempfile::NamedTempFile::new().unwrap();
        assert_eq!(mentions(file.path(), vec!["ANY".into()]), [("ANY".into(), true)].into());
    }
}
