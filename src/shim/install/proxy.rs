//! Which proxy a request goes through, by the rules of Go's `net/http`, which Terraform follows. Pure.

use std::net::IpAddr;

use ipnet::IpNet;
use url::{Host, Position, Url};

use super::error::NetworkError;

const SOCKS_PORT: u16 = 1080;

/// Not `Debug`: a proxy's URL may hold a password.
#[derive(Clone)]
pub(super) struct Proxy {
    pub variable: &'static str,
    /// `None` if the value is meant as a URL but is not one.
    url: Option<Url>,
}

impl Proxy {
    fn parse(variable: &'static str, value: &str) -> Option<Self> {
        let url = match value.split_once("://") {
            // Go leaves names to a SOCKS proxy under either scheme, and speaks HTTP under any that it does not know.
            Some((scheme, rest)) => {
                let scheme = match &*scheme.trim().to_ascii_lowercase() {
                    "socks5" | "socks5h" => "socks5h",
                    "https" => "https",
                    _ => "http",
                };
                Url::parse(&format!("{scheme}://{rest}")).ok().filter(Url::has_host)
            }
            None => Some(Url::parse(&format!("http://{value}")).ok()?),
        };
        let url = url.and_then(|mut url| {
            url.set_port(url.port_or_known_default().or(Some(SOCKS_PORT))).ok().map(|()| url)
        });
        Some(Self { variable, url })
    }

    pub(super) fn url(&self) -> Result<&Url, NetworkError> {
        self.url.as_ref().ok_or(NetworkError::ProxyVariable(self.variable))
    }

    /// Without the login.
    pub(super) fn shown(&self) -> String {
        self.url.as_ref().map(|url| url[Position::BeforeHost..Position::AfterPort].into()).unwrap_or_default()
    }
}

/// An entry of `NO_PROXY`.
#[derive(Clone)]
enum Exemption {
    All,
    Network(IpNet),
    Address(IpAddr, Option<u16>),
    Domain { name: String, itself: bool, port: Option<u16> },
}

impl Exemption {
    fn parse(entry: &str) -> Option<Self> {
        if entry == "*" {
            return Some(Self::All);
        } else if let Ok(network) = entry.parse() {
            return Some(Self::Network(network));
        } else if let Ok(address) = entry.parse::<IpAddr>() {
            return Some(Self::Address(address.to_canonical(), None));
        }
        let (host, port) = match entry.rsplit_once(':') {
            Some((host, "")) => (host, None),
            Some((host, port)) => (host, Some(port.parse().ok()?)),
            None => (entry, None),
        };
        let below = host.strip_prefix("*.").or_else(|| host.strip_prefix('.'));
        Some(match Host::parse(below.unwrap_or(host)).ok()? {
            Host::Domain(name) => Self::Domain { name, itself: below.is_none(), port },
            // The URL standard also reads "10.1" as an address.
            Host::Ipv4(_) => Self::Address(host.parse().ok()?, port),
            Host::Ipv6(address) => Self::Address(address.to_canonical(), port),
        })
    }

    fn covers(&self, url: &Url) -> bool {
        let on = |port: &Option<u16>| port.is_none() || *port == url.port_or_known_default();
        match self {
            Self::All => true,
            Self::Network(network) => address_of(url).is_some_and(|address| network.contains(&address)),
            Self::Address(address, port) => address_of(url) == Some(*address) && on(port),
            Self::Domain { name, itself, port } => {
                let rest = url.domain().and_then(|domain| domain.strip_suffix(name));
                rest.is_some_and(|rest| rest.ends_with('.') || (rest.is_empty() && *itself)) && on(port)
            }
        }
    }
}

fn address_of(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Domain(_) => None,
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.to_canonical()),
    }
}

#[derive(Clone)]
pub(super) struct Proxies {
    for_https: Option<Proxy>,
    for_http: Option<Proxy>,
    exemptions: Vec<Exemption>,
    /// A variable that other programs would take in place of the missing `HTTPS_PROXY`.
    pub ignored: Option<&'static str>,
}

impl Proxies {
    /// `variable` gives the value of one that is set and not empty.
    pub(super) fn new<'a>(variable: impl Fn(&str) -> Option<&'a str>) -> Self {
        let first = |names: &[&'static str]| names.iter().find_map(|name| Some((*name, variable(name)?)));
        let proxy = |names| first(names).and_then(|(name, value)| Proxy::parse(name, value));
        let for_https = proxy(&["HTTPS_PROXY", "https_proxy"]);
        let exempt = first(&["NO_PROXY", "no_proxy"]).map(|(_, value)| value).unwrap_or_default();
        let ignored = first(&["ALL_PROXY", "all_proxy", "HTTP_PROXY", "http_proxy"]).map(|(name, _)| name);
        Self {
            ignored: ignored.filter(|_| for_https.is_none()),
            for_https,
            for_http: proxy(&["HTTP_PROXY", "http_proxy"]),
            exemptions: exempt.split(',').filter_map(|entry| Exemption::parse(entry.trim())).collect(),
        }
    }

    /// `None` for a direct connection.
    pub(super) fn choose(&self, url: &Url) -> Option<&Proxy> {
        let direct = url.domain() == Some("localhost")
            || address_of(url).is_some_and(|address| address.is_loopback())
            || self.exemptions.iter().any(|exemption| exemption.covers(url));
        if url.scheme() == "https" { &self.for_https } else { &self.for_http }.as_ref().filter(|_| !direct)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn route(variables: &[(&str, &str)], url: &str) -> String {
        let proxies =
            Proxies::new(|name| variables.iter().find(|(key, _)| *key == name).map(|found| found.1));
        let proxy = proxies.choose(&url.parse().unwrap());
        proxy.map_or("direct".into(), |proxy| proxy.url().map_or_else(|it| it.to_string(), Url::to_string))
    }

    #[test]
    fn the_scheme_chooses_the_variable() {
        let all = [("https_proxy", "lower:1"), ("HTTPS_PROXY", "upper:1"), ("http_proxy", "plain:1")];
        assert_eq!(route(&all, "https://a.test"), "http://upper:1/");
        assert_eq!(route(&all[..1], "https://a.test"), "http://lower:1/");
        assert_eq!(route(&all, "http://a.test"), "http://plain:1/");
        assert_eq!(route(&all[..2], "http://a.test"), "direct");
        assert_eq!(route(&[all[2], ("ALL_PROXY", "any:1")], "https://a.test"), "direct");
    }

    #[test]
    fn a_value_is_completed_as_go_completes_it() {
        for (value, expected) in [
            ("p.test", "http://p.test/"),
            ("ann:pw@p.test:3128", "http://ann:pw@p.test:3128/"),
            ("HTTPS://p.test", "https://p.test/"),
            ("socks5://p.test", "socks5h://p.test:1080"),
            ("socks5h://p.test:9", "socks5h://p.test:9"),
            ("tcp://p.test:9", "http://p.test:9/"),
            (" ", "direct"),
            ("http://ann:p#w@p.test", "HTTPS_PROXY is not a URL"),
        ] {
            assert_eq!(route(&[("HTTPS_PROXY", value)], "https://a.test"), expected, "{value}");
        }
    }

    #[test]
    fn no_proxy_exempts_what_go_exempts() {
        for (list, host, direct) in [
            ("", "localhost:8443", true),
            ("", "127.0.0.9", true),
            ("", "[::1]", true),
            ("", "a.localhost", false),
            ("x.test, *", "192.0.2.1", true),
            ("corp.test", "corp.test", true),
            (" x , CORP.test ", "a.b.corp.test", true),
            ("corp.test", "notcorp.test", false),
            (".corp.test", "corp.test", false),
            (".corp.test", "a.corp.test", true),
            ("*.corp.test", "corp.test", false),
            ("*.corp.test", "a.corp.test", true),
            ("*corp.test", "a.corp.test", false),
            ("corp.test:443", "corp.test", true),
            ("corp.test:443", "corp.test:8443", false),
            ("x.test corp.test", "corp.test", false),
            ("bücher.test", "xn--bcher-kva.test", true),
            ("192.0.2.7/24", "192.0.2.200", true),
            ("192.0.2.0/25", "192.0.2.200", false),
            ("192.0.2.1:443", "192.0.2.1", true),
            ("192.0.2.1:80", "192.0.2.1", false),
            ("192.0.513", "192.0.2.1", false),
            ("2001:db8::1", "[2001:db8::1]", true),
            ("[2001:db8::1]:443", "[2001:db8::1]", true),
            (":443,.,,", "corp.test", false),
        ] {
            let route = route(&[("HTTPS_PROXY", "p.test"), ("no_proxy", list)], &format!("https://{host}"));
            assert_eq!(route == "direct", direct, "{list:?} for {host}");
        }
    }
}
