//! How much of a package is documented, and what kept the rest from it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use super::pcl::Reason;
use crate::tfbridge::mapping::Object;
use crate::tfbridge::schema::Language;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Coverage {
    /// Of all that the package offers.
    pub pages: Share,
    pub summaries: Share,
    /// At every depth, without `id` and `timeouts`.
    pub properties: Share,
    /// Of the resources.
    pub imports: Share,
    /// Of the pages' examples, those that have a program in any language, or without a host those that became PCL.
    pub examples: Share,
    pub languages: BTreeMap<Language, Share>,
    /// The Terraform names, each after its kind.
    pub without_page: Vec<String>,
    pub findings: Vec<Finding>,
    /// Why a language has no examples.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Share {
    pub count: usize,
    pub of: usize,
}

impl Share {
    pub fn add(&mut self, counts: bool) {
        (self.count, self.of) = (self.count + usize::from(counts), self.of + 1);
    }

    pub(super) fn add_properties(&mut self, object: &Object, is_top: bool) {
        for field in
            object.visible().filter(|field| !is_top || !["id", "timeouts"].contains(&&*field.tf_name))
        {
            self.add(!field.description.trim().is_empty());
            field.shape.object().into_iter().for_each(|inside| self.add_properties(inside, false));
        }
    }
}

/// Rounded down, so that 100% means all.
impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", self.count, self.of)?;
        (100 * self.count).checked_div(self.of).map_or(Ok(()), |percent| write!(f, " ({percent}%)"))
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Finding {
    pub file: PathBuf,
    /// None for a page as a whole.
    pub line: Option<usize>,
    pub loss: Loss,
    pub message: String,
}

/// What was left out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Loss {
    Page,
    #[serde(untagged)]
    Example(Reason),
    #[serde(untagged)]
    Program(Language),
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.loss {
            Loss::Page => "the page is left out".to_owned(),
            Loss::Example(Reason::Malformed) => "the example is not valid HCL".to_owned(),
            Loss::Example(Reason::Unfit) => "the example does not fit the schema".to_owned(),
            Loss::Example(Reason::Unsupported) => "the example cannot be converted".to_owned(),
            Loss::Program(language) => format!("the example has no program in {}", language.name()),
        };
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        // A page's text must not steer the terminal.
        let message: String =
            self.message.chars().take(200).map(|it| if it.is_control() { ' ' } else { it }).collect();
        write!(f, "{}{line}: {what}: {message}", self.file.display())
    }
}

/// Findings past this many are only counted, beside a schema.
const SHOWN: usize = 10;

impl Coverage {
    /// For whoever makes a schema: every lost page, and the first lost examples.
    pub fn warnings(&self) -> Vec<String> {
        let (pages, mut examples): (Vec<_>, Vec<_>) =
            self.findings.iter().partition(|it| it.loss == Loss::Page);
        examples.sort_by_key(|finding| {
            matches!(finding.loss, Loss::Example(Reason::Unsupported) | Loss::Program(_))
        });
        let more = examples.len().checked_sub(SHOWN).filter(|more| *more > 0);
        let more = more
            .map(|more| format!("{more} more examples or programs are left out; `tfbridge docs` lists all"));
        let found = pages.iter().chain(examples.iter().take(SHOWN)).map(ToString::to_string);
        found.chain(more).collect()
    }

    pub fn headline(&self) -> String {
        let examples =
            if self.examples.of > 0 { format!(", examples {}", self.examples) } else { String::new() };
        format!("Documented: summaries {}, properties {}{examples}.", self.summaries, self.properties)
    }
}
