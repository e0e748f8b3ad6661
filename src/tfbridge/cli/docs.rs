//! `tfbridge docs`.

use super::printer::{note, out};
use super::schema::load;
use crate::tfbridge::docs::Coverage;
use crate::tfbridge::package::Arguments;

/// Report how much of a package its provider's pages document, and which examples are wrong
#[derive(clap::Args)]
pub struct Docs {
    #[command(flatten)]
    arguments: Arguments,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

impl Docs {
    pub async fn run(self) -> anyhow::Result<()> {
        let loaded = load(self.arguments).await?;
        let coverage = loaded.document(&|_| true)?.coverage;
        if self.json {
            return Ok(out(serde_json::to_string_pretty(&coverage)?)?);
        }
        out(report(&coverage, loaded.parameter.docs.folder.is_some()))?;
        coverage.notes.iter().for_each(note);
        Ok(())
    }
}

fn report(coverage: &Coverage, has_pages: bool) -> String {
    let mut lines: Vec<String> = coverage.findings.iter().map(ToString::to_string).collect();
    if has_pages {
        lines.extend(coverage.without_page.iter().map(|entity| format!("{entity} has no page")));
    }
    lines.extend((!lines.is_empty()).then(String::new));
    let rows = [
        ("Pages", coverage.pages),
        ("Summaries", coverage.summaries),
        ("Properties", coverage.properties),
        ("Imports", coverage.imports),
        ("Examples", coverage.examples),
    ];
    lines.extend(rows.iter().map(|(name, share)| format!("{name:14}{share}")));
    lines.extend(
        coverage.languages.iter().map(|(language, share)| format!("  {:12}{share}", language.name())),
    );
    lines.join("\n")
}
