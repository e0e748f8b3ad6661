//! The languages of SDKs and examples.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Each also goes by the name of its runtime in Pulumi.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Python,
    #[value(name = "typescript", alias = "nodejs", alias = "bun")]
    #[serde(rename = "typescript", alias = "nodejs")]
    Nodejs,
    Go,
    #[value(name = "csharp", alias = "dotnet")]
    #[serde(rename = "csharp", alias = "dotnet")]
    Dotnet,
    Java,
    // It needs no generated code, and neither does HCL.
    #[value(alias = "hcl")]
    Yaml,
}

impl Language {
    fn words(self) -> [&'static str; 4] {
        match self {
            Self::Python => ["Python", "python", "python", ".py"],
            Self::Nodejs => ["TypeScript", "typescript", "nodejs", ".ts"],
            Self::Go => ["Go", "go", "go", ".go"],
            Self::Dotnet => ["C#", "csharp", "dotnet", ".cs"],
            Self::Java => ["Java", "java", "java", ".java"],
            Self::Yaml => ["YAML", "yaml", "yaml", ".yaml"],
        }
    }

    pub fn title(self) -> &'static str {
        self.words()[0]
    }

    /// As in options, and on a fence in Markdown.
    pub fn name(self) -> &'static str {
        self.words()[1]
    }

    pub fn runtime(self) -> &'static str {
        self.words()[2]
    }

    /// How the name of a program's file ends.
    pub fn ending(self) -> &'static str {
        self.words()[3]
    }
}
