//! The program for imported resources, in no language yet. It holds no secret: each is a reference to the
//! resource that it came from, or to the stack's configuration.

mod generate;
mod language;
mod model;
mod pcl;
mod yaml;

use std::collections::BTreeMap;

pub(super) use language::{language_of, main_file};
pub(super) use model::{Node, NodeKind, Program, Site};

use super::Migrated;
use super::packages::Packages;
use crate::tfbridge::schema::Language;

impl Program {
    /// The text of the language's main file, and by key the secrets that it reads from the stack's configuration.
    pub(super) fn write(&self, packages: &Packages) -> Migrated<(String, BTreeMap<String, String>)> {
        let (text, stored): (_, fn(&_) -> _) = match self.language {
            Language::Yaml => (yaml::write(self), yaml::stored),
            language => {
                let source = pcl::write(self);
                (source.restore(&generate::generate(language, &source.text, self, packages)?)?, pcl::stored)
            }
        };
        let given = self.secrets.iter().filter(|secret| !secret.is_missing());
        Ok((text, given.map(|secret| (secret.key.clone(), stored(&secret.value))).collect()))
    }
}
