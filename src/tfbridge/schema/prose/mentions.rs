//! The words of a text that may be names, and which of them are literal values after all.
//!
//! A value can look like an attribute: in "one of `always`, `pull_request`" a reader must type it as it stands.
//! In doubt a word is kept, since a name in Terraform's spelling misleads less than a wrong value.

use std::collections::HashSet;
use std::ops::Range;

use pulldown_cmark::{Event, LinkType, Parser, Tag};

/// What introduces values, at the end of the words before them.
const VALUE_LEADS: &str = "is|are|be|is not|set to|setting to|default to|defaults to|defaulting to|default|equal to|\
    equals|=|==|value|values|values include|options|options include|choices|e.g.|eg.|example|such as|of type|\
    allowed|supported|accepted|valid|types include|modes include";
/// What introduces a choice, among values or among attributes.
const CHOICE_LEADS: &str = "one of|either|any of|or more of|one of the following";
const NOUNS_FOR_NAMES: [&str; 6] = ["block", "argument", "attribute", "field", "propert", "parameter"];
const VERBS: &str = "is|are|must|will|can|cannot|should|has|have|may|needs|need|does";
/// How much of a sentence is looked at, in bytes.
const SIGHT: usize = 120;

struct Mention {
    word: Range<usize>,
    /// With its quotes or backticks.
    whole: Range<usize>,
}

pub struct Outline<'t> {
    text: &'t str,
    mentions: Vec<Mention>,
}

impl<'t> Outline<'t> {
    pub fn of(text: &'t str) -> Self {
        let (mut outline, mut scanned) = (Self { text, mentions: Vec::new() }, 0);
        let mut skipped: Vec<(Range<usize>, bool)> = Vec::new();
        for (event, range) in Parser::new(text).into_offset_iter() {
            skipped.extend(match event {
                Event::Code(_) => Some((range, true)),
                Event::Start(Tag::Link { link_type: LinkType::Inline, .. }) => {
                    text[range.clone()].rfind("](").map(|at| (range.start + at..range.end, false))
                }
                Event::Start(Tag::CodeBlock(_)) | Event::InlineHtml(_) => Some((range, false)),
                _ => None,
            });
        }
        skipped.sort_by_key(|(range, _)| range.start);
        for (range, is_code_span) in skipped {
            if range.start >= scanned {
                outline.add_words(scanned..range.start);
                if is_code_span {
                    outline.add(range.clone(), &['`', ' ']);
                }
                scanned = range.end;
            }
        }
        outline.add_words(scanned..text.len());
        outline
    }

    /// A word without an underscore could be an ordinary one, so it counts only in quotes.
    fn add_words(&mut self, range: Range<usize>) {
        let mut start = range.start;
        for token in self.text[range].split_inclusive(char::is_whitespace) {
            let whole = trimmed(self.text, start..start + token.trim_end().len(), &PUNCTUATION);
            let word = &self.text[whole.clone()];
            let is_quoted = |quote| word.len() > 2 && word.starts_with(quote) && word.ends_with(quote);
            if word.contains('_') || is_quoted('"') || is_quoted('\'') {
                self.add(whole, &['"', '\'', '.', ',']);
            }
            start += token.len();
        }
    }

    fn add(&mut self, whole: Range<usize>, marks: &[char]) {
        self.mentions.push(Mention { word: trimmed(self.text, whole.clone(), marks), whole });
    }

    pub fn words(&self) -> impl Iterator<Item = &'t str> {
        self.mentions.iter().map(|mention| self.word(mention))
    }

    fn word(&self, mention: &Mention) -> &'t str {
        &self.text[mention.word.clone()]
    }

    /// `spell` gets a word and the text after it, and answers if the word is a name.
    pub fn respell(&self, mut spell: impl FnMut(&str, &str) -> Option<String>) -> String {
        let spelled: Vec<Option<String>> =
            self.mentions.iter().map(|it| spell(self.word(it), &self.text[it.whole.end..])).collect();
        let values = self.values(&spelled);
        let (mut text, mut copied) = (String::with_capacity(self.text.len()), 0);
        for (mention, name) in self.mentions.iter().zip(&spelled) {
            let is_value = values.contains(self.word(mention)) && !self.is_called_a_name(mention);
            if let Some(name) = name.as_ref().filter(|_| !is_value) {
                text.extend([&self.text[copied..mention.word.start], name]);
                copied = mention.word.end;
            }
        }
        text + &self.text[copied..]
    }

    /// A word that is a value in one place is taken for one in the whole text.
    fn values(&self, spelled: &[Option<String>]) -> HashSet<&'t str> {
        let (mut values, mut first, mut lists_values) = (HashSet::new(), 0, false);
        while first < self.mentions.len() {
            let run = first..first + self.run_length(first);
            let (start, end) = (self.mentions[first].whole.start, self.mentions[run.end - 1].whole.end);
            let since = first.checked_sub(1).map_or(0, |previous| self.mentions[previous].whole.end);
            if let Some(colon) = self.text[since..start].rfind(":\n") {
                let lead = sentence_before(self.text, since + colon);
                lists_values = ["value", "one of", "option"].iter().any(|cue| lead.contains(cue));
            }
            let before = self.text[since..start].trim_end_matches([' ', '*', '-']);
            let is_bullet =
                before.ends_with('\n') && self.text[since + before.len()..start].contains(['*', '-']);
            let are_values = (run.len() > 1 && spelled[run.clone()].iter().any(Option::is_none))
                || (is_bullet && lists_values)
                || introduces_values(&sentence_before(self.text, start), &self.text[end..]);
            if are_values {
                values.extend(self.mentions[run.clone()].iter().map(|mention| self.word(mention)));
            }
            first = run.end;
        }
        values
    }

    /// How many mentions, from this one on, are an enumeration.
    fn run_length(&self, first: usize) -> usize {
        let rest = &self.mentions[first..];
        let gap = |pair: &[Mention]| &self.text[pair[0].whole.end..pair[1].whole.start];
        let joined = rest.windows(2).take_while(|pair| is_separator(gap(pair))).count();
        // In "if `a` is `b`, `c` is needed" and "`a` is `b` and `c` is not", a new clause begins.
        let next = self.text[rest[joined].whole.end..].split_whitespace().next().unwrap_or_default();
        let lead = sentence_before(self.text, rest[0].whole.start);
        let is_conditional = lead.split(' ').any(|word| ["if", "when", "unless"].contains(&word));
        let last = |separator| rest[..=joined].windows(2).rposition(|pair| gap(pair).trim() == separator);
        let clause = last(",")
            .filter(|_| is_conditional)
            .or_else(|| last("and").filter(|_| introduces_values(&lead, next)));
        1 + clause.filter(|_| VERBS.split('|').any(|verb| verb == next)).unwrap_or(joined)
    }

    fn is_called_a_name(&self, mention: &Mention) -> bool {
        let after = self.text[mention.whole.end..].trim_start_matches(' ');
        after.starts_with("'s") || NOUNS_FOR_NAMES.iter().any(|noun| after.starts_with(noun))
    }
}

const PUNCTUATION: [char; 11] = ['(', ')', '[', ']', ',', '.', ';', ':', '*', '!', '?'];

fn trimmed(text: &str, range: Range<usize>, marks: &[char]) -> Range<usize> {
    let start = range.end - text[range.clone()].trim_start_matches(marks).len();
    start..start + text[start..range.end].trim_end_matches(marks).len()
}

/// Commas, "and", "or", and a remark in parentheses.
fn is_separator(gap: &str) -> bool {
    let gap = gap.trim();
    let gap = gap.strip_prefix('(').and_then(|rest| rest.split_once(')')).map_or(gap, |(_, rest)| rest);
    let mut words = gap.split([' ', '\n', ',', '/', '|']).filter(|word| !word.is_empty());
    !gap.is_empty() && words.all(|word| ["and", "or"].contains(&word))
}

/// In lower case, on one line.
fn sentence_before(text: &str, end: usize) -> String {
    let start = (end.saturating_sub(SIGHT)..end).find(|&at| text.is_char_boundary(at)).unwrap_or(end);
    let lower = text[start..end].to_lowercase();
    let words: Vec<&str> = lower.split_whitespace().collect();
    let is_end = |word: &&str| word.ends_with('.') && !["e.g.", "(e.g.", "eg."].contains(word);
    words[words.iter().rposition(is_end).map_or(0, |last| last + 1)..].join(" ")
}

fn introduces_values(lead: &str, after: &str) -> bool {
    let mut words: Vec<&str> = lead.split(' ').collect();
    // Bare words of the same enumeration.
    while let [.., _, last] = words[..]
        && (["and", "or"].contains(&last)
            || (last.ends_with(',')
                && !last.contains(['`', '"', '\''])
                && !["e.g.,", "example,"].contains(&last)))
    {
        words.pop();
    }
    let words: Vec<&str> = words
        .iter()
        .map(|word| word.trim_matches([':', ',', '[', '(', '*']))
        .filter(|it| !it.is_empty())
        .collect();
    let without = |words: &[&str], leads: &str| {
        let mut leads = leads.split('|').map(|lead| lead.split(' ').collect::<Vec<_>>());
        leads.find(|lead| words.ends_with(lead)).map(|lead| words.len() - lead.len())
    };
    if words.ends_with(&["or", "equal", "to"]) {
        return false;
    }
    if let Some(rest) = without(&words, CHOICE_LEADS) {
        let ends_sentence = !after.trim_start_matches(' ').starts_with(char::is_alphabetic);
        return (rest == 0 && ends_sentence) || without(&words[..rest], VALUE_LEADS).is_some();
    }
    let speaks_of_names = |word: &&str| NOUNS_FOR_NAMES.iter().any(|noun| word.starts_with(noun));
    without(&words, VALUE_LEADS).is_some_and(|rest| {
        words[rest..] != ["are"] || !words[rest.saturating_sub(1)..rest].iter().any(speaks_of_names)
    })
}
