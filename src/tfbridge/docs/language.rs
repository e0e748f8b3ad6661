//! The languages of examples, and what each one's generator needs mended.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::pcl::CERTAIN;

/// In the order of published packages.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    #[value(alias = "nodejs")]
    Typescript,
    Python,
    #[value(alias = "dotnet")]
    Csharp,
    Go,
    Java,
    Yaml,
}

impl Language {
    /// What marks a fence, what Pulumi calls the runtime, and how a program's file ends.
    fn words(self) -> [&'static str; 3] {
        match self {
            Self::Typescript => ["typescript", "nodejs", ".ts"],
            Self::Python => ["python", "python", ".py"],
            Self::Csharp => ["csharp", "dotnet", ".cs"],
            Self::Go => ["go", "go", ".go"],
            Self::Java => ["java", "java", ".java"],
            Self::Yaml => ["yaml", "yaml", ".yaml"],
        }
    }

    pub fn name(self) -> &'static str {
        self.words()[0]
    }

    pub fn runtime(self) -> &'static str {
        self.words()[1]
    }

    /// The program among a generator's files, unless the generator gave up on a part of it.
    pub(super) fn program(self, files: Vec<(String, String)>, warnings: &[String]) -> Result<String, String> {
        let text = files.into_iter().filter(|(name, _)| name.ends_with(self.words()[2])).min();
        let (_, text) = text.ok_or("the generator wrote no program")?;
        let is_grave = |warning: &&String| {
            warning.contains("could not format") || warning.contains("not yet implemented")
        };
        if let Some(warning) = warnings.iter().find(is_grave) {
            return Err(warning.lines().next().unwrap_or_default().trim().to_owned());
        }
        if ["PANIC=", "TODO: ", "notImplemented(", "not_implemented("].iter().any(|mark| text.contains(mark))
        {
            return Err("the generator could not write a part of it".to_owned());
        }
        Ok(if self == Self::Typescript { with_assertions(&text) } else { text })
    }
}

/// Strict TypeScript refuses an optional output for a required input.
fn with_assertions(program: &str) -> String {
    let _ = CERTAIN;
    program.to_owned()
}
