//! What a provider's pages add to a schema, and the Markdown that Pulumi's generators want it in.

use std::collections::HashMap;
use std::fmt::Write;

use super::prose::{Prose, comment};
use crate::shim::value::Text;
use crate::tfbridge::mapping::Entity;

/// By token.
pub type Texts = HashMap<String, EntityText>;

/// Prose is still in Terraform's spelling.
#[derive(Default)]
pub struct EntityText {
    pub summary: Option<String>,
    /// Each with the Terraform names that lead to its field.
    pub fields: Vec<(Vec<Text>, String)>,
    pub examples: Vec<Example>,
    pub import: Option<String>,
}

pub struct Example {
    pub title: String,
    /// Each with the word that marks its fence.
    pub programs: Vec<(&'static str, String)>,
}

impl EntityText {
    pub fn describe(&self, entity: &mut Entity) {
        if self.summary.is_some() {
            entity.rules.description.clone_from(&self.summary);
        }
        for (path, text) in &self.fields {
            entity.shape.describe(path, text);
        }
    }

    /// What follows the summary. An SDK's generator keeps the examples in its own language.
    pub(super) fn sections(&self, prose: &Prose<'_>) -> String {
        let mut text = String::new();
        if !self.examples.is_empty() {
            text.push_str("\n\n{{% examples %}}\n## Example Usage\n");
            for Example { title, programs } in &self.examples {
                text.push_str("{{% example %}}\n");
                if !title.is_empty() {
                    let _ = writeln!(text, "### {}", prose.text(title).replace('\n', " "));
                }
                for (language, program) in programs {
                    let _ = writeln!(text, "\n{}", fenced(language, &comment(program)));
                }
                text.push_str("{{% /example %}}\n");
            }
            text.push_str("{{% /examples %}}");
        }
        if let Some(import) = &self.import {
            let _ = write!(text, "\n\n## Import\n\n{}", prose.text(import));
        }
        text
    }
}

/// In a fence that nothing in the code can close.
pub fn fenced(language: &str, code: &str) -> String {
    let longest = code.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", code.trim_end())
}
