//! Which of a provider's types a package takes.

use globset::{Glob, GlobSet};

/// By Terraform name or glob. With nothing included, everything is; an exclusion wins.
#[derive(Default)]
pub struct Filter {
    include: GlobSet,
    exclude: GlobSet,
}

#[derive(Debug, thiserror::Error)]
pub enum FilterError {
    #[error("{0} is named by both --include and --exclude; remove it from one")]
    Both(String),
    #[error("--include and --exclude take Terraform names or globs such as aws_s3_*: {0}")]
    Glob(#[from] globset::Error),
}

impl Filter {
    pub fn new(include: &[String], exclude: &[String]) -> Result<Self, FilterError> {
        if let Some(name) = include.iter().find(|name| exclude.contains(name)) {
            return Err(FilterError::Both(name.clone()));
        }
        let set = |patterns: &[String]| {
            GlobSet::new(patterns.iter().map(|p| Glob::new(p)).collect::<Result<Vec<_>, _>>()?)
        };
        Ok(Self { include: set(include)?, exclude: set(exclude)? })
    }

    pub fn takes(&self, tf_name: &str) -> bool {
        (self.include.is_empty() || self.include.is_match(tf_name)) && !self.exclude.is_match(tf_name)
    }
}
