//! How a registry asks for credentials, in `WWW-Authenticate`. Pure.

use url::Url;

#[derive(Debug, PartialEq)]
pub(super) enum Challenge {
    Basic,
    /// With the URL at which a token is to be had.
    Bearer(Url),
}

impl Challenge {
    /// `repository` is the name to ask access to, if the challenge does not.
    pub(super) fn parse(header: &str, repository: &str) -> Option<Self> {
        let (scheme, rest) = header.trim().split_once(' ').unwrap_or((header.trim(), ""));
        if !scheme.eq_ignore_ascii_case("bearer") {
            return scheme.eq_ignore_ascii_case("basic").then_some(Self::Basic);
        }
        let parameters = parameters(rest);
        let get = |name| parameters.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|it| it.1);
        let mut url =
            Url::parse(get("realm")?).ok().filter(|url| ["https", "http"].contains(&url.scheme()))?;
        let pull = format!("repository:{repository}:pull");
        let scopes = get("scope").filter(|scopes| !scopes.is_empty()).unwrap_or(&pull).split_whitespace();
        url.query_pairs_mut()
            .extend_pairs(get("service").map(|service| ("service", service)))
            .extend_pairs(scopes.map(|scope| ("scope", scope)));
        Some(Self::Bearer(url))
    }
}

fn parameters(mut text: &str) -> Vec<(&str, &str)> {
    let mut found = Vec::new();
    while let Some((key, rest)) = text.split_once('=') {
        let rest = rest.trim_start();
        let (rest, end) = rest.strip_prefix('"').map_or((rest, ','), |quoted| (quoted, '"'));
        let (value, rest) = rest.split_once(end).unwrap_or((rest, ""));
        found.push((key.trim_matches([',', ' ', '\t']), value.trim()));
        text = rest;
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_challenge_gives_the_url_of_a_token() {
        let bearer = |url: &str| Some(Challenge::Bearer(url.parse().unwrap()));
        for (header, expected) in [
            ("Basic realm=\"x\"", Some(Challenge::Basic)),
            ("BASIC", Some(Challenge::Basic)),
            (
                r#"Bearer realm="https://a.test/t?k=v",service="o.test", scope="x:pull,push y""#,
                bearer("https://a.test/t?k=v&service=o.test&scope=x%3Apull%2Cpush&scope=y"),
            ),
            (
                r#"bearer service=s, Realm = "https://a.test""#,
                bearer("https://a.test/?service=s&scope=repository%3Ap%3Apull"),
            ),
            ("Bearer realm=\"file:///t\"", None),
            ("Bearer", None),
            ("Negotiate", None),
        ] {
            assert_eq!(Challenge::parse(header, "p"), expected, "{header}");
        }
    }
}
