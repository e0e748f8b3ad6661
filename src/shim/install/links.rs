//! URLs: how they are joined and shown, and how far a secret follows them. Pure.

use url::{Position, Url};

use super::error::{InstallError, Result};

/// A URL without its password and query, where signed download links keep their secrets.
pub(super) fn shown(url: &Url) -> String {
    format!("{}://{}", url.scheme(), &url[Position::BeforeHost..Position::AfterPath])
}

pub(super) fn unusable(url: &Url, reason: impl Into<String>) -> InstallError {
    InstallError::Answer { url: shown(url), reason: reason.into() }
}

pub(super) fn absent(url: &Url) -> InstallError {
    unusable(url, "the file is listed, but is not there (404)")
}

/// Resolves a link that the document at `base` gave.
pub(super) fn link(base: &Url, reference: &str) -> Result<Url> {
    let url = base.join(reference).ok().filter(|url| ["https", "http"].contains(&url.scheme()));
    url.filter(|_| !reference.is_empty()).ok_or_else(|| unusable(base, "a link in it is not an HTTP URL"))
}

/// `base` with more path segments, whether or not it ends in a slash.
pub(super) fn below(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(&format!("{}/{path}", base.path().trim_end_matches('/')));
    url
}

/// Whether the secret for `first` goes along to `next`: as in Go, on the same host and those below it.
pub(super) fn keeps_secret(first: &Url, next: &Url) -> bool {
    let below = next.domain().zip(first.domain()).and_then(|(next, first)| next.strip_suffix(first));
    (next.host() == first.host() || below.is_some_and(|rest| rest.ends_with('.')))
        && (next.scheme() == "https" || first.scheme() == "http")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_stays_within_its_domain_and_encrypted() {
        for (next, kept) in [
            ("https://a.corp.test/moved", true),
            ("https://a.corp.test:8443", true),
            ("https://eu.a.corp.test", true),
            ("https://corp.test", false),
            ("https://b.corp.test", false),
            ("https://nota.corp.test", false),
            ("http://a.corp.test", false),
        ] {
            let first = "https://a.corp.test".parse().unwrap();
            assert_eq!(keeps_secret(&first, &next.parse().unwrap()), kept, "{next}");
        }
    }
}
