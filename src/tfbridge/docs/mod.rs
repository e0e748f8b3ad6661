//! A provider's Markdown pages as the texts, examples and import sections of its Pulumi schema.
//!
//! Only the making of a schema comes here. docs/provider-docs.md says what users get.

mod coverage;
mod examples;
mod folder;
mod generators;
mod page;
mod pairing;
mod pcl;
mod placement;
mod slice;
mod twins;

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

pub use coverage::Coverage;
pub use slice::Slicer;

use self::coverage::{Finding, Loss};
use self::examples::Pending;
use self::folder::Folder;
use self::page::Page;
use super::mapping::{Entity, Entry, Package};
use super::schema::{self, EntityText, Example, Language, Texts};
use crate::shim::schema::Kind;

/// Where the pages are, and what to make of them.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub folder: Option<PathBuf>,
    /// `None` is every language whose host is installed.
    pub languages: Option<Vec<Language>>,
}

#[derive(Default)]
pub struct Documentation {
    pub texts: Texts,
    pub coverage: Coverage,
}

pub struct Subject<'a> {
    pub package: &'a Package,
    pub share_types: bool,
    /// Whether an entry is to be documented.
    pub wants: &'a dyn Fn(&Entry) -> bool,
    pub pulumi_home: Option<&'a Path>,
}

/// Without a folder, the coverage is that of the provider's own texts.
pub fn document(subject: &Subject<'_>, request: &Request) -> io::Result<Documentation> {
    let (package, mut coverage) = (subject.package, Coverage::default());
    let folder = request.folder.as_deref().map(Folder::open).transpose().map_err(io::Error::other)?;
    let hosts = match folder {
        Some(_) => examples::find_hosts(request.languages.as_deref(), subject.pulumi_home, &mut coverage),
        None => Ok(Vec::new()),
    };
    let (folder, hosts) = (folder.unwrap_or_default(), hosts.map_err(io::Error::other)?);
    let converts = request.languages.as_ref().is_none_or(|languages| !languages.is_empty());
    let mut reader = Reader { package, coverage, texts: Texts::new(), pending: Vec::new(), uses: Vec::new() };

    if let Some(page) = folder.index.as_deref().and_then(|file| reader.page(file)) {
        let fields = placement::place(&package.settings, &page.groups);
        reader.texts.insert(package.settings.token.clone(), EntityText { fields, ..EntityText::default() });
    }
    let wanted: Vec<&Entry> = package.entries().iter().filter(|entry| (subject.wants)(entry)).collect();
    let lenders =
        |entry: &Entry| if request.folder.is_some() { twins::lenders(package, entry) } else { Vec::new() };
    let needed: HashSet<&str> =
        wanted.iter().flat_map(|entry| lenders(entry)).chain(wanted.clone()).map(|it| &*it.token).collect();
    let mut paired = HashSet::new();
    for (file, entries) in pairing::pair(package, &folder) {
        if !entries.is_empty() && !entries.iter().any(|entry| needed.contains(&*entry.token)) {
            continue;
        }
        if let Some(page) = reader.page(file) {
            paired.extend(entries.iter().map(|entry| &entry.token));
            reader.read_texts(&page, &entries)?;
            if converts && entries.iter().any(|entry| (subject.wants)(entry)) {
                reader.read_examples(file, &page, &entries);
            }
        }
    }
    for entry in &wanted {
        reader.complete(entry, &lenders(entry), paired.contains(&entry.token))?;
    }
    if request.folder.is_some()
        && paired.is_empty()
        && !wanted.is_empty()
        && wanted.len() == package.entries().len()
    {
        reader
            .coverage
            .notes
            .push(format!("No page is about {}: are these another provider's docs?", package.name));
    }
    reader.finish(hosts, subject.share_types)
}

struct Reader<'a> {
    package: &'a Package,
    coverage: Coverage,
    texts: Texts,
    pending: Vec<Pending>,
    /// The token that shows an example, the example's title, and its place in `pending`.
    uses: Vec<(String, String, usize)>,
}

impl Reader<'_> {
    fn page(&mut self, file: &Path) -> Option<Page> {
        let lost = |message| Finding { file: file.to_owned(), line: None, loss: Loss::Page, message };
        folder::read(file)
            .and_then(|text| Page::parse(&text))
            .map_err(|why| self.coverage.findings.push(lost(why)))
            .ok()
    }

    fn read_texts(&mut self, page: &Page, entries: &[&Entry]) -> io::Result<()> {
        for entry in entries {
            let entity = self.package.entity_once(entry).map_err(io::Error::other)?;
            // A command for a type that does not exist, or has its own page, is this one's with a slip.
            let is_other =
                |name: &str| name != entry.tf_name && entries.iter().any(|other| other.tf_name == name);
            let text = EntityText {
                summary: Some(page.summary())
                    .filter(|text| entity.description().trim().is_empty() && !text.is_empty()),
                fields: placement::place(&entity, &page.groups),
                examples: Vec::new(),
                import: (entry.kind == Kind::Resource)
                    .then(|| page.import(&entry.token, &is_other))
                    .flatten(),
            };
            self.texts.insert(entry.token.clone(), text);
        }
        Ok(())
    }

    fn read_examples(&mut self, file: &Path, page: &Page, entries: &[&Entry]) {
        for sample in page.samples() {
            let users: Vec<_> =
                entries.iter().filter(|it| pcl::uses(sample.text, it.kind, &it.tf_name)).collect();
            if users.is_empty() {
                continue;
            }
            let converted = pcl::convert(self.package, sample.text);
            self.coverage.examples.add(converted.is_ok());
            match converted {
                Ok(program) => {
                    let at = self.pending.len();
                    self.uses
                        .extend(users.iter().map(|entry| (entry.token.clone(), sample.title.to_owned(), at)));
                    self.pending.push(Pending { program, file: file.to_owned(), line: sample.line });
                }
                Err(fault) => self.coverage.findings.push(Finding {
                    file: file.to_owned(),
                    line: Some(sample.line + fault.line - 1),
                    loss: Loss::Example(fault.reason),
                    message: fault.message,
                }),
            }
        }
    }

    fn described(&self, entry: &Entry) -> io::Result<Entity> {
        let mut entity = self.package.entity_once(entry).map_err(io::Error::other)?;
        self.texts.get(&entry.token).inspect(|text| text.describe(&mut entity));
        Ok(entity)
    }

    /// Adds what the entry can borrow, and counts what it then has.
    fn complete(&mut self, entry: &Entry, lenders: &[&Entry], has_page: bool) -> io::Result<()> {
        let mut entity = self.described(entry)?;
        for lender in lenders {
            let borrowed = EntityText {
                fields: twins::borrow(&entity, &self.described(lender)?),
                ..EntityText::default()
            };
            borrowed.describe(&mut entity);
            self.texts.entry(entry.token.clone()).or_default().fields.extend(borrowed.fields);
        }
        let coverage = &mut self.coverage;
        coverage.pages.add(has_page);
        coverage.without_page.extend((!has_page).then(|| format!("{} {}", entry.kind, entry.tf_name)));
        coverage.summaries.add(!entity.description().trim().is_empty());
        coverage.properties.add_properties(entity.object(), true);
        if entity.kind == Kind::Resource {
            let import = self.texts.get(&entry.token).and_then(|text| text.import.as_ref());
            coverage.imports.add(import.is_some_and(|import| import.contains("pulumi import")));
        }
        Ok(())
    }

    fn finish(mut self, hosts: Vec<(Language, PathBuf)>, share_types: bool) -> io::Result<Documentation> {
        if !hosts.is_empty() && !self.pending.is_empty() {
            let options =
                schema::Options { parameterization: None, address: None, share_types, texts: &Texts::new() };
            let mut plain = Vec::new();
            schema::write_schema(self.package, &options, &mut plain)?;
            let programs = examples::generate(hosts, &self.pending, &plain, &mut self.coverage)?;
            self.coverage.examples.count = programs.iter().filter(|all| !all.is_empty()).count();
            for (token, title, at) in self.uses.into_iter().filter(|(.., at)| !programs[*at].is_empty()) {
                self.texts
                    .entry(token)
                    .or_default()
                    .examples
                    .push(Example { title, programs: programs[at].clone() });
            }
        }
        self.coverage.findings.sort();
        Ok(Documentation { texts: self.texts, coverage: self.coverage })
    }
}
