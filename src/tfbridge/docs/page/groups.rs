//! A page's lists of attributes, each with the words that may tell which block it is about.

use super::markdown::{Block, Inline, render};
use crate::tfbridge::schema::snippets::CALLOUTS;

/// What may follow a name in parentheses, and the schema says already.
const FLAGS: &str = "required optional computed output read-only forcenew forces deprecated sensitive \
    string number int integer float bool boolean dynamic block blocks attributes list set map object array";
/// An SDK has no "below".
const POINTERS: [&str; 14] = [
    "(see below for nested schema)",
    "Structure is documented below.",
    "Structure is documented below",
    "Structure is documented above.",
    "Detailed below.",
    "Documented below.",
    "See below for details.",
    "See below.",
    " as defined below",
    " as defined above",
    " as documented below",
    " as detailed below",
    " (documented below)",
    " (see below)",
];

#[derive(Default)]
pub struct Group {
    /// The heading above it, and the sentence or bullet that leads to it.
    pub heading: String,
    pub lead: String,
    pub anchors: Vec<String>,
    pub items: Vec<Item>,
}

pub struct Item {
    /// Each may be a path.
    pub names: Vec<String>,
    pub text: String,
    /// The anchors that it links to.
    pub links: Vec<String>,
}

pub fn find(blocks: &[Block]) -> Vec<Group> {
    let mut finder = Finder::default();
    for block in blocks {
        finder.read(block);
    }
    finder.close();
    finder.groups
}

#[derive(Default)]
struct Finder {
    groups: Vec<Group>,
    open: Group,
    /// The lists inside the open group's bullets.
    inner: Vec<Group>,
}

impl Finder {
    fn read(&mut self, block: &Block) {
        match block {
            Block::Heading(heading) => {
                self.close();
                self.open.lead.clear();
                self.open.heading.clone_from(&heading.text);
                self.open.anchors.extend(heading.anchors.iter().cloned().chain([slug(&heading.text)]));
            }
            Block::Rule => self.close(),
            Block::Paragraph(note) if CALLOUTS.iter().any(|mark| note.text.starts_with(mark)) => {
                self.append(block);
            }
            Block::Paragraph(lead) => self.lead(lead),
            Block::List { items, .. } => items.iter().for_each(|item| self.bullet(item)),
            Block::Quote(_) => self.append(block),
            Block::Code(_) => {}
        }
    }

    fn close(&mut self) {
        if !self.open.items.is_empty() {
            let next = Group { heading: self.open.heading.clone(), ..Group::default() };
            self.groups.push(std::mem::replace(&mut self.open, next));
            self.groups.append(&mut self.inner);
        }
    }

    /// Of several paragraphs before a list, the last that quotes a name leads to it.
    fn lead(&mut self, paragraph: &Inline) {
        self.close();
        if paragraph.text.contains('`') || !self.open.lead.contains('`') {
            self.open.lead.clone_from(&paragraph.text);
        }
        self.open.anchors.extend(paragraph.anchors.iter().cloned());
    }

    /// A note belongs to the bullet before it.
    fn append(&mut self, block: &Block) {
        if let Some(item) = self.open.items.last_mut() {
            item.text.extend(["\n\n", &render([block])]);
        }
    }

    fn bullet(&mut self, blocks: &[Block]) {
        let [Block::Paragraph(first), rest @ ..] = blocks else { return };
        let Some((names, text)) = split_names(&first.text) else {
            return self.append(&Block::List { is_ordered: false, items: vec![blocks.to_vec()] });
        };
        // Without an empty line before it, the lead of the next list counts as this bullet's.
        let mut rest = rest.to_vec();
        rest.insert(0, Block::Paragraph(Inline { text: without_flags(text).to_owned(), ..first.clone() }));
        let next_lead = match rest.last_mut() {
            Some(Block::Paragraph(last)) => take_lead(last),
            _ => None,
        };

        let mut inside = Self::default();
        inside.open.lead = format!("`{}`", names[0]);
        rest.retain(|block| {
            let is_attributes =
                matches!(block, Block::List { items, .. } if items.iter().any(|it| is_flagged(it)));
            // A list of values looks the same, so one without flags is kept in the text as well.
            if let Block::List { .. } = block {
                inside.read(block);
            }
            !is_attributes
        });
        inside.close();
        self.inner.append(&mut inside.groups);

        let paragraphs =
            rest.iter().filter_map(|it| if let Block::Paragraph(it) = it { Some(it) } else { None });
        let links = paragraphs.flat_map(|paragraph| paragraph.links.iter().cloned()).collect();
        let text = POINTERS.iter().fold(render(&rest), |text, pointer| text.replace(pointer, ""));
        self.open.items.push(Item { names, text: text.trim().to_owned(), links });
        if let Some(lead) = next_lead {
            self.lead(&lead);
        }
    }
}

/// A last line such as "The `roof` block supports:".
fn take_lead(paragraph: &mut Inline) -> Option<Inline> {
    let start = paragraph.text.rfind('\n').map_or(0, |end| end + 1);
    let line = &paragraph.text[start..];
    let is_lead = ["The `", "A `", "An `", "Each `", "`"].iter().any(|article| line.starts_with(article))
        && ["block supports", "block exports", "block contains"].iter().any(|verb| line.contains(verb))
        && line.ends_with(':');
    let anchors = is_lead.then(|| std::mem::take(&mut paragraph.anchors))?;
    Some(Inline { text: paragraph.text.split_off(start), anchors, links: Vec::new() })
}

fn is_flagged(item: &[Block]) -> bool {
    let Some(Block::Paragraph(first)) = item.first() else { return false };
    split_names(&first.text).is_some_and(|(_, text)| flags(text).is_some())
}

/// The names at the start of a bullet, and the text after them.
fn split_names(bullet: &str) -> Option<(Vec<String>, &str)> {
    let (mut names, mut rest) = (Vec::new(), bullet);
    let is_name = |letter: char| letter.is_ascii_alphanumeric() || "_./[]#*".contains(letter);
    while let Some((name, after)) =
        rest.trim_start_matches('*').strip_prefix('`').and_then(|it| it.split_once('`'))
    {
        names.extend(name.trim().split('/').filter(|name| name.chars().all(is_name)).map(str::to_owned));
        rest = after.trim_start_matches('*');
        let next = rest.trim_start_matches([',', '/', ' ']);
        let next = next.strip_prefix("and ").or_else(|| next.strip_prefix("or ")).unwrap_or(next);
        rest = if next.starts_with('`') { next } else { break };
    }
    if names.is_empty() {
        let (word, after) = bullet.split_once([' ', '\n', ':'])?;
        let name = word.trim_matches('*');
        let is_plain = name
            .chars()
            .all(|letter| letter.is_ascii_lowercase() || letter.is_ascii_digit() || letter == '_');
        (is_plain && after.trim_start().starts_with(['-', '(', '–'])).then_some(())?;
        (names, rest) = (vec![name.to_owned()], after);
    }
    Some((names, without_dash(rest)))
}

fn without_dash(text: &str) -> &str {
    text.trim_start_matches([' ', '\n', '-', '–', '—', ':'])
}

/// What is in the parentheses at the start, if it begins with a flag, and the text after them.
fn flags(text: &str) -> Option<(&str, &str)> {
    let inside = text.strip_prefix('(')?;
    let first = inside.trim_start_matches('*').split([' ', ',', ')', '*', ';', '(']).next()?.to_lowercase();
    FLAGS.split(' ').any(|flag| flag == first).then_some(())?;
    let mut depth = 1;
    let end = inside.find(|letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth == 0
    })?;
    Some((&inside[..end], without_dash(&inside[end + 1..])))
}

/// A condition, as in "(Required if `x` is set)", is more than the schema says.
fn without_flags(mut text: &str) -> &str {
    while let Some((inside, rest)) = flags(text)
        && !inside.split(' ').any(|word| ["if", "when", "only", "unless", "for"].contains(&word))
    {
        text = rest;
    }
    text
}

/// The anchor that a site gives to a heading.
fn slug(heading: &str) -> String {
    let kept = heading.chars().filter(|letter| letter.is_alphanumeric() || " -_".contains(*letter));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

#[cfg(test)]
mod tests {
    use crate::tfbridge::docs::page::Page;

    #[test]
    fn a_bullet_gives_its_names_and_what_the_schema_does_not_say() {
        for (bullet, names, text) in [
            ("`size` - (Required) In metres.", "size", "In metres."),
            ("`size` -\n  (Optional, [Beta](https://x.test))\n  In metres.", "size", "In metres."),
            (
                "`roof` (Block List, Max: 1) The top. (see [below for nested schema](#roof))",
                "roof",
                "The top.",
            ),
            ("**`a`**, `b/c` and `d.0.e`: (Optional) (String) Many.", "a b c d.0.e", "Many."),
            ("size - (Required if `x` is set) In metres.", "size", "(Required if `x` is set) In metres."),
            (
                "`roof` - A `roof` block as defined below.\n\n~> **Note:** Flat.",
                "roof",
                "A `roof` block.\n\n~> **Note:** Flat.",
            ),
            ("`mode` - One of:\n  * `open` - No roof.", "mode", "One of:\n\n* `open` - No roof."),
            ("`roof` - The top.\n  * `tile` - (Optional) Red.", "roof", "The top."),
            ("`size` - In metres.\nThe `roof` block supports:\n* `tile` - Red.", "size", "In metres."),
        ] {
            let page = Page::parse(&format!("* {bullet}")).unwrap();
            let [item] = &page.groups[0].items[..] else { panic!("{bullet}") };
            assert_eq!((&*item.names.join(" "), &*item.text), (names, text));
        }
    }
}
