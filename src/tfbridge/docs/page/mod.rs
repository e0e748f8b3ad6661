//! One page of a provider's documentation, taken apart. Nothing here knows the schema.

mod groups;
mod import;
mod markdown;

pub use groups::{Group, Item};

use self::markdown::Block;
use crate::tfbridge::schema::snippets;

/// Placing a group looks at every object that has one of its names, so their number is limited.
const MOST_GROUPS: usize = 2000;

pub struct Page {
    blocks: Vec<Block>,
    pub groups: Vec<Group>,
}

/// A block of HCL.
pub struct Sample<'p> {
    pub title: &'p str,
    pub text: &'p str,
    pub line: usize,
}

impl Page {
    pub fn parse(text: &str) -> Result<Self, String> {
        let blocks = markdown::parse(text)?;
        let groups = groups::find(&blocks);
        if groups.len() > MOST_GROUPS {
            return Err(format!("it has more than {MOST_GROUPS} lists of attributes"));
        }
        Ok(Self { blocks, groups })
    }

    /// Each heading with the blocks up to the next. What precedes the first has an empty one.
    fn sections(&self) -> impl Iterator<Item = (&str, &[Block])> {
        self.blocks.chunk_by(|_, next| !matches!(next, Block::Heading(_))).map(|blocks| match blocks {
            [Block::Heading(heading), rest @ ..] => (heading.text.as_str(), rest),
            _ => ("", blocks),
        })
    }

    /// The text under the title, up to the first heading or example.
    pub fn summary(&self) -> String {
        let start = self.sections().take(2).take_while(|(heading, _)| !is_standard(heading));
        let mut texts = start.map(|(_, blocks)| {
            let end = blocks.iter().position(|block| hcl(block).is_some());
            let text = markdown::render(&blocks[..end.unwrap_or(blocks.len())]);
            if end.is_some() { snippets::without_announcement(&text).to_owned() } else { text }
        });
        let is_titled = matches!(self.blocks.first(), Some(Block::Heading(_)));
        let first = texts.next().unwrap_or_default();
        // A note may stand above the title, and a heading such as "Description" below it.
        let second = texts.next().filter(|_| first.is_empty() || !is_titled);
        [first, second.unwrap_or_default()].join("\n\n").trim().to_owned()
    }

    /// Those that show an import are left out.
    pub fn samples(&self) -> Vec<Sample<'_>> {
        let (mut samples, mut is_import, own) = (Vec::new(), false, self.title());
        for (heading, blocks) in self.sections() {
            is_import = import::is_heading(heading) || (is_import && !is_standard(heading));
            let codes = blocks.iter().filter_map(hcl).filter(|_| !is_import);
            let title = if own == Some(heading) { "" } else { example_title(heading) };
            samples.extend(codes.map(|code| Sample { title, text: &code.text, line: code.line }));
        }
        samples
    }

    pub fn title(&self) -> Option<&str> {
        self.sections().map(|(heading, _)| heading).find(|heading| !heading.is_empty())
    }

    /// The section for one type. `is_other` tells the types whose commands are not this one's.
    pub fn import(&self, token: &str, is_other: &dyn Fn(&str) -> bool) -> Option<String> {
        import::section(&self.sections().collect::<Vec<_>>(), token, is_other)
    }
}

fn hcl(block: &Block) -> Option<&markdown::Code> {
    if let Block::Code(code) = block {
        snippets::is_hcl(&code.language, &code.text).then_some(code)
    } else {
        None
    }
}

/// A heading that nearly every page has.
fn is_standard(heading: &str) -> bool {
    let first = heading.split([' ', ':']).next().unwrap_or_default().to_lowercase();
    let known = ["example", "usage", "argument", "attribute", "schema", "import", "signature"];
    known.contains(&first.trim_end_matches('s'))
}

/// "Example Usage - With a roof" is "With a roof".
fn example_title(heading: &str) -> &str {
    let starts = |start: &&str| heading.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start));
    let start = ["example usages", "example usage", "examples", "example", "usage"].into_iter().find(starts);
    let rest = heading[start.map_or(0, str::len)..].trim_start_matches([' ', '-', '–', '—', ':']);
    rest.strip_prefix('(').and_then(|inside| inside.strip_suffix(')')).unwrap_or(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_summary_ends_where_the_examples_begin() {
        for page in [
            "# zoo_pen\n\nA pen.\n\n## Example Usage\n\nText.",
            "# zoo_pen\n\nA pen.\n\n## Caveats\n\nText.",
            "# zoo_pen\n\n## Description\n\nA pen.\n\n## Schema",
            "A pen.\n\n## Example Usage\n\nText.",
            "# zoo_pen\n\nA pen. For example:\n\n```hcl\nsize = 1\n```\n\nText.",
        ] {
            assert_eq!(Page::parse(page).unwrap().summary(), "A pen.", "{page}");
        }
    }

    #[test]
    fn samples_have_their_headings_and_show_no_import() {
        let headings = [
            "# zoo_pen",
            "## Example Usage",
            "## Example usage (Owls)",
            "### Bats",
            "## Import",
            "### Limits",
        ];
        let page = Page::parse(&headings.map(|it| format!("{it}\n```tf\na = 1\n```\n")).concat()).unwrap();
        let samples: Vec<_> = page.samples().iter().map(|sample| (sample.title, sample.line)).collect();
        assert_eq!(samples, [("", 3), ("", 7), ("Owls", 11), ("Bats", 15)]);
    }
}
