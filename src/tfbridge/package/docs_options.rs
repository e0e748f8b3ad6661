//! The options that say where a provider's pages are, and what to make of them.

use std::path::PathBuf;

use clap::ValueEnum;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use super::source::{Progress, Report};
use crate::tfbridge::docs::Request;
use crate::tfbridge::schema::Language;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct DocsOptions {
    /// The provider's repository or its docs folder, for descriptions, examples and import sections
    #[arg(long, alias = "upstreamRepoPath", value_name = "DIR")]
    docs: Option<PathBuf>,
    /// The languages of the examples [default: each whose host is installed]
    #[arg(long, value_name = "LANGUAGES", value_delimiter = ',', ignore_case = true, value_parser = language_or_none())]
    examples: Option<Vec<Choice>>,
    // The peer's, which are accepted so that scripts keep working.
    #[arg(long = "fullDocs", hide = true, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    full_docs: Option<String>,
    #[arg(long = "indexDocOutDir", hide = true)]
    index_doc_out_dir: Option<String>,
}

type Choice = Option<Language>;

fn language_or_none() -> impl TypedValueParser<Value = Choice> {
    let languages = Language::value_variants().iter().filter_map(Language::to_possible_value);
    PossibleValuesParser::new(languages.chain([PossibleValue::new("none")]))
        .map(|word| Language::from_str(&word, true).ok())
}

impl DocsOptions {
    pub fn is_given(&self) -> bool {
        self.docs.is_some() || self.names_languages()
    }

    pub fn names_languages(&self) -> bool {
        self.examples.is_some()
    }

    /// Warns of each of the peer's options that does nothing here.
    pub fn request(self, report: &Report) -> Request {
        let warn = |text: &str| report(&Progress::Warning(text.to_owned()));
        if self.docs.is_none() && self.full_docs.is_some_and(|value| value != "false") {
            warn(
                "--fullDocs downloads no pages here; clone the provider's repository, and give it with --docs DIR",
            );
        }
        if self.examples.as_ref().is_some_and(|choices| choices.contains(&None) && choices.len() > 1) {
            warn("--examples has `none` beside a language, so `none` does nothing");
        }
        if self.index_doc_out_dir.is_some() {
            warn("--indexDocOutDir writes nothing here; leave it out");
        }
        Request {
            folder: self.docs,
            languages: self.examples.map(|choices| choices.into_iter().flatten().collect()),
        }
    }
}
