//! A manifest as its author wrote it, so that a mistake can be shown with its file and line.

use std::fmt::Write;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Manifest, limits};
use crate::shim::encoding::decode_text;

/// In bytes. The engine keeps a copy of a manifest with each provider in a stack.
pub const MAX_SIZE: usize = 32 << 20;
const MOST_SHOWN: usize = 20;

pub struct ManifestFile {
    file: String,
    text: String,
    pub table: toml::Table,
    pub manifest: Manifest,
    /// The text of `about.readme`, once it has been read. No stack stores it.
    pub readme: Option<String>,
}

/// One mistake or several, a line each.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ManifestError(pub(super) String);

/// What is wrong at one key.
#[derive(Debug)]
pub struct ManifestIssue {
    /// Keys, and positions in arrays.
    pub path: Vec<String>,
    pub message: String,
}

impl ManifestIssue {
    pub fn new(path: &[&str], message: impl Into<String>) -> Self {
        Self { path: path.iter().map(|&key| key.to_owned()).collect(), message: message.into() }
    }
}

/// Finds the candidate that a word is a slip for.
type Suggest = for<'a> fn(&str, Vec<&'a str>) -> Option<&'a str>;

impl ManifestFile {
    pub fn parse(file: &str, bytes: &[u8], suggest: Suggest) -> Result<Self, ManifestError> {
        if bytes.len() > MAX_SIZE {
            let limit = MAX_SIZE >> 20;
            return Err(ManifestError(format!("{file} is past the limit of {limit} MiB for a manifest")));
        }
        let (text, malformed) = decode_text(bytes);
        // A description must not depend on the system that the file was checked out on.
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let at = |offset: usize, message: &str| {
            ManifestError(format!("{file}:{}: {message}", line(&text, offset)))
        };
        if malformed {
            let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default();
            return Err(at(offset, "this line is not UTF-8; save the file as UTF-8"));
        }
        if let Some((offset, fault)) = limits::excess(&text) {
            return Err(at(offset, &fault));
        }
        let refuse = |error: toml::de::Error| {
            let offset = error.span().map_or(0, |span| span.start);
            let source = text.lines().nth(line(&text, offset) - 1).unwrap_or_default().trim();
            at(offset, &advise(error.message(), source, suggest))
        };
        let (table, manifest) = (text.parse().map_err(refuse)?, toml::from_str(&text).map_err(refuse)?);
        Ok(Self { file: file.to_owned(), text, table, manifest, readme: None })
    }

    /// Fails if there is a mistake, and shows each with its line.
    pub fn report_issues(&self, issues: &[ManifestIssue]) -> Result<(), ManifestError> {
        if issues.is_empty() {
            return Ok(());
        }
        let root = DeValue::Table(DeTable::parse(&self.text).map(Spanned::into_inner).unwrap_or_default());
        let mut placed: Vec<_> = issues.iter().map(|issue| (offset(&root, &issue.path), issue)).collect();
        placed.sort_by_key(|(offset, _)| *offset);
        let mut report = String::new();
        for (offset, ManifestIssue { path, message }) in placed.into_iter().take(MOST_SHOWN) {
            let line = offset.map(|offset| format!(":{}", line(&self.text, offset))).unwrap_or_default();
            let keys: Vec<&str> =
                path.iter().map(String::as_str).filter(|key| key.parse::<usize>().is_err()).collect();
            let _ = writeln!(report, "{}{line}: {}: {message}", self.file, keys.join("."));
        }
        if issues.len() > MOST_SHOWN {
            let _ = write!(report, "and {} more", issues.len() - MOST_SHOWN);
        }
        Err(ManifestError(report.trim_end().to_owned()))
    }
}

fn line(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
}

/// Where the last key of the path that the file has is written.
fn offset(value: &DeValue<'_>, path: &[String]) -> Option<usize> {
    let (first, rest) = path.split_first()?;
    let (start, inner) = match value {
        DeValue::Table(table) => {
            table.get_key_value(first.as_str()).map(|(key, inner)| (key.span().start, inner))?
        }
        DeValue::Array(items) => {
            items.get(first.parse::<usize>().ok()?).map(|item| (item.span().start, item))?
        }
        _ => return None,
    };
    offset(inner.get_ref(), rest).or(Some(start))
}

/// The parser's complaint about a line, in TOML's terms and with a way out.
fn advise(complaint: &str, source: &str, suggest: Suggest) -> String {
    let mut quoted = complaint.split('`').skip(1).step_by(2);
    let subject = quoted.next().unwrap_or_default();
    let unknown = [("unknown field", "key"), ("unknown variant", "choice")];
    if let Some((_, noun)) = unknown.iter().find(|(start, _)| complaint.starts_with(start)) {
        let known: Vec<&str> = quoted.collect();
        let is_top_level =
            ["include", "exclude", "share_types", "modules", "refresh_before_plan"].contains(&subject);
        if is_top_level && known.contains(&"source") {
            return format!("`{subject}` belongs to the package; move it above the first [table]");
        }
        let hint = suggest(subject, known.clone()).map_or_else(
            || format!("the {noun}s here are {}", known.join(", ")),
            |near| format!("did you mean `{near}`?"),
        );
        return format!("unknown {noun} `{subject}`; {hint}");
    }
    if complaint.starts_with("missing field") {
        return format!(
            "`{subject}` is missing from this table; `tfbridge init` writes a manifest to start from"
        );
    }
    let complaint = complaint.trim_end().replace("struct ", "a table of ");
    let hint = match () {
        () if complaint.ends_with("expected a sequence") && source.starts_with('[') => {
            format!("; write [{source}]")
        }
        () if complaint.ends_with("expected a sequence") => "; put it in [square brackets]".to_owned(),
        () if complaint.ends_with("expected a string") => "; put it in quotes".to_owned(),
        () if complaint.ends_with("expected a boolean") => "; write true or false, without quotes".to_owned(),
        () if complaint.ends_with("DefaultRule") => "; write { value = ... } or { env = [...] }".to_owned(),
        () if source.contains(['“', '”', '‘', '’']) => "; use straight quotes".to_owned(),
        () if source.contains('\u{a0}') => "; replace the no-break space with a plain one".to_owned(),
        () if source.starts_with("```") => "; remove the code fence".to_owned(),
        () if complaint.contains("escape") => "; write a path with /, or in 'single quotes'".to_owned(),
        () => String::new(),
    };
    let complaint =
        complaint.split_once("a table of ").map_or(complaint.clone(), |(start, _)| format!("{start}a table"));
    complaint + &hint
}
