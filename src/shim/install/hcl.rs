//! A reader for the literal subset of HCL 1, HCL 2 and JSON in which CLI configurations and lock files are written.
//!
//! HCL 2 parsers refuse the quoted keys that `dev_overrides` needs. Errors give a line but never a value,
//! which may be a token.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::error::InstallError;
use super::files::if_present;
use crate::shim::encoding::decode_text;

const MAX_DEPTH: usize = 32;
const MAX_FILE_BYTES: u64 = 16 << 20;

pub(super) enum Node {
    /// A string, a number or a boolean.
    Text(String),
    List(Vec<Node>),
    Body(Vec<Item>),
}

/// `key = value`. A block `key "label" { ... }` reads as `key = { label = { ... } }`.
pub(super) struct Item {
    pub key: String,
    pub value: Node,
    pub span: Range<usize>,
}

impl Item {
    pub(super) fn is(&self, key: &str) -> bool {
        self.key.eq_ignore_ascii_case(key)
    }
}

/// The last item with this key.
pub(super) fn find<'a>(items: &[&'a Item], key: &str) -> Option<&'a Item> {
    items.iter().rfind(|item| item.is(key)).copied()
}

pub(super) struct HclFile {
    pub file: PathBuf,
    pub text: String,
    pub items: Vec<Item>,
}

impl HclFile {
    /// `None` if there is no such file.
    pub(super) fn read(file: &Path) -> Result<Option<Self>, InstallError> {
        let Some(metadata) = if_present(fs_err::metadata(file))? else { return Ok(None) };
        if metadata.len() > MAX_FILE_BYTES {
            return Err(InstallError::Syntax {
                file: file.into(),
                line: 1,
                reason: "the file is over 16 MiB".into(),
            });
        }
        let text = decode_text(&fs_err::read(file)?).0.into_owned();
        Self::parse(file, text).map(Some)
    }

    pub(super) fn parse(file: &Path, text: String) -> Result<Self, InstallError> {
        let mut parser = Parser { text: &text, at: 0, json: false };
        let (parsed, at) = (parser.document(), parser.at);
        let mut document = Self { file: file.into(), text, items: Vec::new() };
        document.items = parsed.map_err(|reason| document.error_at(at, reason))?;
        Ok(document)
    }

    fn error_at(&self, offset: usize, reason: impl Into<String>) -> InstallError {
        let line = self.text[..offset].matches('\n').count() + 1;
        InstallError::Syntax { file: self.file.clone(), line, reason: reason.into() }
    }

    pub(super) fn error(&self, item: &Item, reason: impl Into<String>) -> InstallError {
        self.error_at(item.span.start, reason)
    }

    pub(super) fn string<'a>(&self, item: &'a Item) -> Result<&'a str, InstallError> {
        match &item.value {
            Node::Text(text) => Ok(text),
            Node::List(_) | Node::Body(_) => {
                Err(self.error(item, format!("`{}` must be a string", item.key)))
            }
        }
    }

    pub(super) fn strings<'a>(&self, item: &'a Item) -> Result<Vec<&'a str>, InstallError> {
        let wrong = || self.error(item, format!("`{}` must be a list of strings", item.key));
        let Node::List(nodes) = &item.value else { return Err(wrong()) };
        nodes
            .iter()
            .map(|node| if let Node::Text(text) = node { Ok(text.as_str()) } else { Err(wrong()) })
            .collect()
    }

    /// The items of a block. JSON writes a repeated block as a list of objects.
    pub(super) fn body<'a>(&self, item: &'a Item) -> Result<Vec<&'a Item>, InstallError> {
        Ok(self.bodies(item)?.into_iter().flatten().collect())
    }

    pub(super) fn bodies<'a>(&self, item: &'a Item) -> Result<Vec<&'a [Item]>, InstallError> {
        let nodes =
            if let Node::List(nodes) = &item.value { nodes } else { std::slice::from_ref(&item.value) };
        let body = |node: &'a Node| match node {
            Node::Body(items) => Ok(items.as_slice()),
            Node::Text(_) | Node::List(_) => Err(self.error(item, format!("`{}` must be a block", item.key))),
        };
        nodes.iter().map(body).collect()
    }
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    json: bool,
}

type Parsed<T> = Result<T, &'static str>;

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// Skips spaces and comments, and returns the next character.
    fn peek(&mut self) -> Parsed<Option<char>> {
        loop {
            let rest =
                self.rest().trim_start_matches(|letter: char| letter.is_whitespace() || letter == '\u{feff}');
            self.at = self.text.len() - rest.len();
            if rest.starts_with('#') || rest.starts_with("//") {
                self.at += rest.find(['\n', '\r']).unwrap_or(rest.len());
            } else if let Some(comment) = rest.strip_prefix("/*") {
                self.at += comment.find("*/").ok_or("this comment is never closed")? + "/**/".len();
            } else {
                return Ok(rest.chars().next());
            }
        }
    }

    fn eat(&mut self, symbol: char) -> Parsed<bool> {
        let found = self.peek()? == Some(symbol);
        self.at += usize::from(found);
        Ok(found)
    }

    fn document(&mut self) -> Parsed<Vec<Item>> {
        self.json = self.eat('{')?;
        let items = if self.json { self.items(Some('}'), 0)? } else { self.items(None, 0)? };
        if self.peek()?.is_some() { Err("there is text after the closing `}`") } else { Ok(items) }
    }

    fn items(&mut self, closer: Option<char>, depth: usize) -> Parsed<Vec<Item>> {
        let opened = self.at;
        let mut items = Vec::new();
        while self.peek()? != closer {
            if self.rest().is_empty() {
                self.at = opened;
                return Err("this `{` is never closed");
            }
            items.push(self.item(depth)?);
            self.eat(',')?;
        }
        self.at += usize::from(closer.is_some());
        Ok(items)
    }

    fn item(&mut self, depth: usize) -> Parsed<Item> {
        let start = self.at;
        let key = match self.peek()? {
            Some('"') => self.quoted()?,
            _ => self.word().ok_or("expected a name")?.to_owned(),
        };
        let key_end = self.at;
        let value = if self.eat('=')? || self.eat(':')? || self.peek()? == Some('{') {
            self.value(depth + 1)?
        } else if depth < MAX_DEPTH && !self.text[key_end..self.at].contains('\n') {
            let label = self.item(depth + 1)?;
            if !matches!(label.value, Node::Body(_)) {
                return Err("expected `=` after the name");
            }
            Node::Body(vec![label])
        } else {
            self.at = key_end;
            return Err("expected `=` or `{`");
        };
        Ok(Item { key, value, span: start..self.at })
    }

    fn value(&mut self, depth: usize) -> Parsed<Node> {
        if depth > MAX_DEPTH {
            Err("blocks are nested too deeply")
        } else if self.eat('{')? {
            self.items(Some('}'), depth).map(Node::Body)
        } else if self.eat('[')? {
            let mut nodes = Vec::new();
            while !self.eat(']')? {
                nodes.push(self.value(depth + 1)?);
                if !self.eat(',')? && self.peek()? != Some(']') {
                    return Err("expected `,` or `]`");
                }
            }
            Ok(Node::List(nodes))
        } else if self.peek()? == Some('"') {
            self.quoted().map(Node::Text)
        } else if self.rest().starts_with("<<") {
            self.heredoc().map(Node::Text)
        } else {
            let literal = |word: &&str| {
                ["true", "false"].contains(word) || word.starts_with("0x") || word.parse::<f64>().is_ok()
            };
            match self.word() {
                Some("null") => Ok(Node::List(Vec::new())),
                word => Ok(Node::Text(
                    word.filter(literal).ok_or("expected a value in straight double quotes")?.into(),
                )),
            }
        }
    }

    fn word(&mut self) -> Option<&'a str> {
        let rest = self.rest();
        let length = rest.find(|letter: char| !letter.is_alphanumeric() && !"_-.".contains(letter));
        let word = &rest[..length.unwrap_or(rest.len())];
        self.at += word.len();
        (!word.is_empty()).then_some(word)
    }

    /// `<<END`, or `<<-END`, which takes the closing line's indentation off the others.
    fn heredoc(&mut self) -> Parsed<String> {
        let mut lines = self.rest().split_inclusive('\n');
        let opening = lines.next().unwrap_or_default();
        let (marker, indented) =
            (opening.trim_start_matches(['<', '-']).trim_end(), opening.starts_with("<<-"));
        let body: Vec<&str> = lines.clone().take_while(|line| line.trim() != marker).collect();
        let closing =
            lines.nth(body.len()).filter(|_| !marker.is_empty()).ok_or("this heredoc is never closed")?;
        self.at +=
            opening.len() + body.iter().map(|line| line.len()).sum::<usize>() + closing.trim_end().len();
        let indent = if indented { &closing[..closing.len() - closing.trim_start().len()] } else { "" };
        Ok(body.iter().map(|line| line.strip_prefix(indent).unwrap_or(line)).collect())
    }

    fn quoted(&mut self) -> Parsed<String> {
        if let Some((text, length)) = if self.json { None } else { hcl1_string(self.rest()) } {
            self.at += length;
            return Ok(text);
        }
        let mut strings = serde_json::Deserializer::from_str(self.rest()).into_iter::<String>();
        let text = strings.next().and_then(Result::ok);
        let text = text
            .ok_or("this string is not closed, or has a stray backslash (write `\\\\` or `/` in a path)")?;
        self.at += strings.byte_offset();
        Ok(text)
    }
}

/// The string that `source` begins with, and its length there. Unlike JSON's, it may have raw tabs, Go's escapes and
/// `${ }`, within which quotes and line breaks stand for themselves.
fn hcl1_string(source: &str) -> Option<(String, usize)> {
    let (mut text, mut rest, mut depth) = (String::new(), source.strip_prefix('"')?.chars(), 0_usize);
    loop {
        let letter = match rest.next()? {
            '"' if depth == 0 => return Some((text, source.len() - rest.as_str().len())),
            '\n' if depth == 0 => return None,
            '\\' if depth == 0 => unescape(&mut rest)?,
            '{' if depth > 0 || text.ends_with('$') => {
                depth += 1;
                '{'
            }
            other => {
                depth = depth.saturating_sub(usize::from(other == '}'));
                other
            }
        };
        text.push(letter);
    }
}

fn unescape(rest: &mut std::str::Chars<'_>) -> Option<char> {
    let (skipped, digits, radix) = match rest.clone().next()? {
        'x' => (1, 2, 16),
        'u' => (1, 4, 16),
        'U' => (1, 8, 16),
        '0'..='7' => (0, 3, 8),
        _ => return "\x07\x08\x0c\n\r\t\x0b\\\"".chars().nth("abfnrtv\\\"".find(rest.next()?)?),
    };
    let (number, after) = rest.as_str()[skipped..].split_at_checked(digits)?;
    *rest = after.chars();
    char::from_u32(u32::from_str_radix(number, radix).ok()?)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::shim::value::strategies::seeded;

    fn parse(text: &str) -> Result<HclFile, InstallError> {
        HclFile::parse(Path::new("rc"), text.into())
    }

    #[test]
    fn an_error_gives_the_line_and_never_the_value() {
        for (text, expected) in [
            ("a {\n token = hunter2\n}", "rc, line 2: expected a value in straight double quotes"),
            ("\na {\n token = \"hunter2\"\n", "rc, line 2: this `{` is never closed"),
            ("a = \"hunter2\nb = 1", "rc, line 1: this string is not closed"),
            ("a = \"C:\\Users\\hunter2\"", "rc, line 1: this string is not closed, or has a stray backslash"),
            ("token \"hunter2\"\nb = 1", "rc, line 1: expected `=` or `{`"),
            ("a = [\"hunter2\"\n\"b\"]", "rc, line 2: expected `,` or `]`"),
            ("\na = <<END\nhunter2\n", "rc, line 2: this heredoc is never closed"),
            ("a = 1\n}", "rc, line 2: expected a name"),
        ] {
            let message = parse(text).err().unwrap().to_string();
            assert!(message.starts_with(expected) && !message.contains("hunter2"), "{text}: {message}");
        }
    }

    #[test]
    fn strings_read_as_in_hcl_1() {
        for (source, expected) in [
            ("<<END\n  one \"\n END two\nEND", "  one \"\n END two\n"),
            ("<<-END\r\n    one\r\n  END\r", "  one\r\n"),
            (r#""${ {"k": "v"}[x] }/\"""#, r#"${ {"k": "v"}[x] }/""#),
            ("\"\t\\x41\\101\\u00e9\\U0001F600\\v\"", "\tAAé😀\x0b"),
            (r#""\/ ${""#, "/ ${"),
        ] {
            let document = parse(&format!("a = {source}\nb = 0x1F")).unwrap();
            assert_eq!((document.string(&document.items[0]).unwrap(), document.items.len()), (expected, 2));
        }
    }

    #[test]
    fn deep_nesting_is_refused() {
        for opener in ["a {", "a ", "a = ["] {
            assert!(parse(&opener.repeat(100_000)).is_err());
        }
        assert!(parse(&format!("a = {}", "[".repeat(100_000))).is_err());
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_text_parses_or_names_one_of_its_lines(text in r#"[a1é"\\{}\[\]=:,#/* \n<$x-]{0,24}"#) {
            if let Err(InstallError::Syntax { line, .. }) = parse(&text) {
                prop_assert!(line <= text.split('\n').count());
            }
        }
    }
}
