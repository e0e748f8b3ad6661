//! A page as a tree of blocks, without what only Terraform's site can show: front matter, HTML and relative links.

use std::fmt::Write;

use pulldown_cmark::{Event, LinkType, Parser, Tag, TagEnd};

use crate::tfbridge::schema::{fenced, snippets};

const DEEPEST: usize = 32;

#[derive(Clone)]
pub enum Block {
    Heading(Inline),
    Paragraph(Inline),
    List { is_ordered: bool, items: Vec<Vec<Block>> },
    Quote(Vec<Block>),
    Code(Code),
    Rule,
}

#[derive(Clone, Default)]
pub struct Inline {
    /// Markdown that needs nothing else from the page.
    pub text: String,
    /// The places that it defines, and those on the same page that it links to.
    pub anchors: Vec<String>,
    pub links: Vec<String>,
}

#[derive(Clone)]
pub struct Code {
    pub language: String,
    pub text: String,
    /// Where its text starts on the page.
    pub line: usize,
}

pub fn parse(page: &str) -> Result<Vec<Block>, String> {
    let page = without_html_blocks(&without_front_matter(&page.replace("\r\n", "\n").replace('\r', "\n")));
    let mut reader = Reader { page: &page, events: Parser::new(&page).into_offset_iter(), counted: (0, 1) };
    reader.blocks(0)
}

/// Lines are emptied, not removed, so that the others keep their numbers.
fn emptied(text: &str) -> String {
    text.matches('\n').collect()
}

fn without_front_matter(page: &str) -> String {
    let inside = page.trim_start().split_once('\n').filter(|(first, _)| first.trim_end() == "---");
    let rest = inside.and_then(|(_, inside)| inside.split_once("\n---")).map_or(page, |(_, rest)| rest);
    emptied(&page[..page.len() - rest.len()]) + rest
}

/// HTML reaches to the next empty line, and authors often put none before the Markdown that follows it.
fn without_html_blocks(page: &str) -> String {
    let (mut kept, mut copied) = (String::with_capacity(page.len()), 0);
    for (event, range) in Parser::new(page).into_offset_iter() {
        let html = &page[range.clone()];
        if event == Event::Start(Tag::HtmlBlock) && !html.trim_start().starts_with("<!--") {
            let markdown = ["\n#", "\n```", "\n* ", "\n- "].iter().filter_map(|start| html.find(start)).min();
            if let Some(length) = markdown {
                kept.extend([&page[copied..range.start], &emptied(&html[..length])]);
                copied = range.start + length;
            }
        }
    }
    kept + &page[copied..]
}

struct Reader<'p> {
    page: &'p str,
    events: pulldown_cmark::OffsetIter<'p>,
    /// An offset and its line.
    counted: (usize, usize),
}

impl Reader<'_> {
    /// Up to the end of the enclosing block.
    fn blocks(&mut self, depth: usize) -> Result<Vec<Block>, String> {
        if depth > DEEPEST {
            return Err(format!("its lists or quotes are nested more than {DEEPEST} deep"));
        }
        let (mut blocks, mut open) = (Vec::new(), OpenInline::default());
        while let Some((event, range)) = self.events.next() {
            let block = match event {
                Event::Start(Tag::List(first)) => {
                    let mut items = Vec::new();
                    while let Some((Event::Start(Tag::Item), _)) = self.events.next() {
                        items.push(self.blocks(depth + 1)?);
                    }
                    Some(Block::List { is_ordered: first.is_some(), items })
                }
                Event::Start(Tag::BlockQuote(_)) => Some(Block::Quote(self.blocks(depth + 1)?)),
                Event::Start(Tag::CodeBlock(kind)) => {
                    Some(self.code(snippets::language_of(&kind), range.start))
                }
                Event::Rule => Some(Block::Rule),
                Event::End(TagEnd::Heading(_)) => Some(Block::Heading(open.take())),
                Event::Start(Tag::Heading { .. }) | Event::End(TagEnd::Paragraph | TagEnd::HtmlBlock) => None,
                Event::End(TagEnd::Item | TagEnd::BlockQuote(_)) => break,
                inline => {
                    open.add(inline);
                    continue;
                }
            };
            // The items of a tight list have text outside any paragraph.
            blocks.extend(open.paragraph().into_iter().chain(block));
        }
        blocks.extend(open.paragraph());
        Ok(blocks)
    }

    fn code(&mut self, language: String, start: usize) -> Block {
        let (mut text, mut first) = (String::new(), None);
        while let Some((Event::Text(lines), range)) = self.events.next() {
            first.get_or_insert(range.start);
            text.push_str(&lines);
        }
        let ((from, line), start) = (self.counted, first.unwrap_or(start).max(self.counted.0));
        self.counted = (start, line + self.page[from..start].matches('\n').count());
        Block::Code(Code { language, text, line: self.counted.1 })
    }
}

#[derive(Default)]
struct OpenInline {
    inline: Inline,
    /// What ends each link that has begun.
    link_ends: Vec<String>,
    in_image: bool,
}

impl OpenInline {
    fn add(&mut self, event: Event<'_>) {
        let text = &mut self.inline.text;
        match event {
            Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => self.in_image = !self.in_image,
            _ if self.in_image => {}
            Event::Text(words) => text.push_str(&words),
            Event::Code(code) if code.contains('`') => text.extend(["`` ", &code, " ``"]),
            Event::Code(code) => text.extend(["`", &code, "`"]),
            Event::SoftBreak | Event::HardBreak => text.push('\n'),
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis) => text.push('*'),
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) => text.push_str("**"),
            Event::Start(Tag::Link { link_type, dest_url, .. }) => {
                self.inline.links.extend(dest_url.strip_prefix('#').map(str::to_owned));
                let is_kept = link_type != LinkType::Autolink && dest_url.starts_with("http");
                text.push_str(if is_kept { "[" } else { "" });
                self.link_ends.push(if is_kept { format!("]({dest_url})") } else { String::new() });
            }
            Event::End(TagEnd::Link) => text.extend(self.link_ends.pop()),
            Event::Html(html) => self.inline.anchors.extend(anchor(&html)),
            Event::InlineHtml(html) => {
                self.inline.anchors.extend(anchor(&html));
                let name = html.trim_start_matches(['<', '/']).split([' ', '/', '>', '\n']).next();
                match name.unwrap_or_default() {
                    "br" => text.push('\n'),
                    "a" | "img" | "div" | "span" | "!--" => {}
                    // Mostly a placeholder, such as `<name>`.
                    _ => text.push_str(&html),
                }
            }
            _ => {}
        }
    }

    fn take(&mut self) -> Inline {
        let inline = std::mem::take(self).inline;
        Inline { text: inline.text.trim().to_owned(), ..inline }
    }

    fn paragraph(&mut self) -> Option<Block> {
        Some(self.take()).filter(|it| !it.text.is_empty() || !it.anchors.is_empty()).map(Block::Paragraph)
    }
}

fn anchor(html: &str) -> Option<String> {
    let attributes = html.trim_start().strip_prefix("<a ")?;
    let (_, value) = attributes.split_once("name=\"").or_else(|| attributes.split_once("id=\""))?;
    Some(value.split_once('"')?.0.to_owned())
}

/// Markdown again.
pub fn render<'b>(blocks: impl IntoIterator<Item = &'b Block>) -> String {
    let one = |block: &Block| match block {
        Block::Heading(inline) => format!("### {}", inline.text),
        Block::Paragraph(inline) => inline.text.clone(),
        Block::Quote(inside) => format!("> {}", render(inside).replace('\n', "\n> ")),
        Block::Code(code) => fenced(&code.language.replace('`', ""), &code.text),
        Block::Rule => String::new(),
        Block::List { is_ordered, items } => {
            items.iter().enumerate().fold(String::new(), |mut list, (at, item)| {
                let mark = if *is_ordered { format!("{}. ", at + 1) } else { "* ".to_owned() };
                let lines = render(item).replace('\n', &format!("\n{:1$}", "", mark.len()));
                let _ = writeln!(list, "{mark}{lines}");
                list
            })
        }
    };
    let texts: Vec<String> = blocks.into_iter().map(one).collect();
    texts.iter().map(|text| text.trim_end()).filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_an_sdk_can_show_is_kept() {
        for (page, want) in [
            ("--- \r\ntitle: x\r\n--- \r\nA __pen__\r\n  for owls.\r\n", "A **pen**\nfor owls."),
            (
                "See [this][1], [that](#roof) and [more](../r/x.html).\n\n[1]: https://x.test",
                "See [this](https://x.test), that and more.",
            ),
            (
                "<div>\n<img src=x>\n</div>\n## Usage\n<!--\n# no\n-->\n<a name=\"x\"></a>A <name>![y](z)",
                "### Usage\n\nA <name>",
            ),
            (
                "1. a\n   - b\n\n     ~~~\n     ```\n     ~~~",
                "1. a\n   \n   * b\n     \n     ````\n     ```\n     ````",
            ),
        ] {
            assert_eq!(render(&parse(page).unwrap()), want);
        }
    }

    #[test]
    fn code_knows_its_line() {
        let blocks = parse("---\na: b\n---\n```\nx\n```\n<div>\n</div>\n```hcl\ny\n```").unwrap();
        let lines = blocks
            .iter()
            .filter_map(|block| if let Block::Code(code) = block { Some(code.line) } else { None });
        assert_eq!(lines.collect::<Vec<_>>(), [5, 10]);
    }
}
