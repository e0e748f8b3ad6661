//! The names that a manifest gives to its SDKs. The keys are those of Pulumi's schema, to which they pass.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The SDKs' names, where those that follow from `about.namespace` will not do.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Languages {
    pub csharp: CSharp,
    pub go: Go,
    pub java: Java,
    pub nodejs: NodeJs,
    pub python: Python,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct CSharp {
    /// What the assembly and its namespaces start with, such as `Acme`.
    pub root_namespace: Option<String>,
    /// By the name of the package or of a module, its part of the namespace.
    pub namespaces: Option<BTreeMap<String, String>>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Go {
    /// What programs import, such as `github.com/acme/pulumi-zoo/sdk/go/zoo`.
    pub import_base_path: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Java {
    /// The group, and what the Java packages start with, such as `com.acme`.
    pub base_package: Option<String>,
    /// Which build the generator writes, if not `gradle-nexus`.
    pub build_files: Option<BuildFiles>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum BuildFiles {
    None,
    Gradle,
    /// One that also publishes to Maven Central.
    GradleNexus,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct NodeJs {
    /// The npm package, such as `@acme/zoo`.
    pub package_name: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Python {
    /// The distribution, and the module that programs import, such as `acme_zoo`.
    pub package_name: Option<String>,
}

impl Languages {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}
