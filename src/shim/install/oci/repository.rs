//! The address of a repository, and the template that gives each provider one. Pure.

use std::fmt;

use hcl::eval::{Context, Evaluate};
use url::Url;

use crate::shim::install::address::{Address, Pattern};
use crate::shim::install::error::{NetworkError, printable};

/// `DOMAIN/NAME`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::shim::install) struct Repository {
    pub(super) domain: String,
    pub(super) name: String,
    base: Url,
}

impl Repository {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let (domain, name) = text.split_once('/')?;
        let plain = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit();
        let segment = |text: &str| {
            text.starts_with(plain)
                && text.ends_with(plain)
                && text.chars().all(|it| plain(it) || "._-".contains(it))
        };
        let valid =
            !domain.is_empty() && !domain.contains(['@', '?', '#', '\\']) && name.split('/').all(segment);
        let base = Url::parse(&format!("https://{domain}/v2/{name}/")).ok().filter(|_| valid)?;
        Some(Self { domain: domain.into(), name: name.into(), base })
    }

    pub(super) fn url(&self, path: &str) -> Url {
        crate::shim::install::links::below(&self.base, path)
    }

    /// How closely credentials for `prefix` fit: 1 for the domain, and one more for each segment of the name.
    pub(super) fn fit(&self, prefix: &str) -> Option<usize> {
        let prefix = prefix.trim_end_matches('/');
        format!("{self}/").starts_with(&format!("{prefix}/")).then(|| prefix.split('/').count())
    }
}

impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.domain, self.name)
    }
}

/// A `repository_template`, in HCL's template language.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::shim::install) struct Template(hcl::Template);

impl Template {
    /// Two providers must not share a repository, so the template has to use each part that `include` leaves open.
    pub(in crate::shim::install) fn parse(text: &str, include: &[Pattern]) -> Result<Self, String> {
        let template = text.parse().map_err(|_| "repository_template is not a well-formed template")?;
        let expressions =
            text.find("${").into_iter().chain(text.find("%{")).min().map_or("", |at| &text[at..]);
        for (index, symbol) in ["hostname", "namespace", "type"].into_iter().enumerate() {
            let mut values: Vec<_> =
                include.iter().filter_map(|it| it.fixed_parts()[index].clone()).collect();
            values.dedup();
            if values.len() != 1 && !expressions.contains(symbol) {
                return Err(format!(
                    "repository_template must use ${{{symbol}}}, unless `include` allows only one"
                ));
            }
        }
        Ok(Self(template))
    }

    pub(in crate::shim::install) fn repository(&self, address: &Address) -> Result<Repository, NetworkError> {
        let mut context = Context::new();
        context.declare_var("hostname", address.host().to_string());
        context.declare_var("namespace", address.namespace());
        context.declare_var("type", address.name());
        let fault = |reason: String| NetworkError::OciTemplate { address: address.clone(), reason };
        let text = self.0.evaluate(&context).map_err(|error| fault(printable(&error.kind().to_string())))?;
        Repository::parse(&text).ok_or_else(|| fault("it gives no address of the form HOST/NAME".into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_template_gives_a_repository_or_says_why_not() {
        for (text, include, expected) in [
            ("o.test/${hostname}/${namespace}/${type}", "", "o.test/r.test/acme/thing"),
            ("o.test:5000/p/${ namespace }-${type}", "r.test/*/*", "o.test:5000/p/acme-thing"),
            (r#"o.test/${ {"r.test": "r"}[hostname] }/${type}"#, "r.test/acme/*", "o.test/r/thing"),
            ("o.test/one", "acme/thing", "o.test/one"),
            ("o.test/${namespace}/${type}", "", "must use ${hostname}"),
            ("o.test/namespace/${type}", "r.test/*/*", "must use ${namespace}"),
            ("o.test/${type", "acme/thing", "not a well-formed template"),
            ("o.test/${version}", "acme/thing", "undefined variable `version`"),
            ("https://o.test/a", "acme/thing", "no address of the form"),
            ("o.test/a/../b", "acme/thing", "no address of the form"),
            ("o.test/a:latest", "acme/thing", "no address of the form"),
        ] {
            let outcome =
                Template::parse(text, &Vec::from_iter(Pattern::parse(include))).and_then(|template| {
                    template
                        .repository(&"r.test/acme/thing".parse().unwrap())
                        .map_err(|error| error.to_string())
                });
            match outcome {
                Ok(repository) => assert_eq!(repository.to_string(), expected),
                Err(error) => assert!(error.contains(expected), "{text}: {error}"),
            }
        }
    }

    #[test]
    fn a_prefix_fits_by_whole_segments() {
        let repository = Repository::parse("o.test/a/bc").unwrap();
        let fits = ["o.test", "o.test/a", "o.test/a/bc", "o.test/a/b", "o.te", "o.test/a/bc/d", ""];
        assert_eq!(fits.map(|it| repository.fit(it)), [Some(1), Some(2), Some(3), None, None, None, None]);
    }
}
