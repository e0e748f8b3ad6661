//! Names of hosts, providers, platforms and packages.
//!
//! Each is lower-cased and checked on entry, so that it is safe as one segment of a path or a URL.

use std::fmt;
use std::str::FromStr;

use semver::Version;
use url::Url;

use super::ParseError;

pub const EXECUTABLE_PREFIX: &str = "terraform-provider-";

const DEFAULT_NAMESPACE: &str = "hashicorp";
const MAX_PART_LENGTH: usize = 128;

/// A host name in ASCII, with its port unless that is 443.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Host(String);

impl Host {
    pub fn parse(text: &str) -> Option<Self> {
        let (name, port) = match text.split_once(':') {
            Some((name, port)) => (name, port.parse::<u16>().ok()?),
            None => (text, 443),
        };
        let name = url::Host::parse(name).ok()?.to_string();
        let valid = name.split('.').all(|label| part(label).is_some());
        valid.then(|| Self(if port == 443 { name } else { format!("{name}:{port}") }))
    }

    pub fn terraform_registry() -> Self {
        Self("registry.terraform.io".into())
    }

    pub fn opentofu_registry() -> Self {
        Self("registry.opentofu.org".into())
    }

    pub(super) fn of(url: &Url) -> Option<Self> {
        Self::parse(&format!("{}:{}", url.host_str()?, url.port_or_known_default()?))
    }

    /// A name without a host means one of these, depending on which program the user wrote it for.
    fn is_public(&self) -> bool {
        *self == Self::terraform_registry() || *self == Self::opentofu_registry()
    }

    /// Windows allows no colon in a file name.
    pub(super) fn folder_name(&self) -> String {
        if cfg!(windows) { self.0.replace(':', "%3A") } else { self.0.clone() }
    }

    fn from_folder_name(name: &str) -> Option<Self> {
        Self::parse(&name.replace("%3A", ":"))
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A namespace, a provider type or a label of a host name.
fn part(text: &str) -> Option<String> {
    let valid = (1..=MAX_PART_LENGTH).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        && !text.starts_with('-')
        && !text.ends_with('-');
    valid.then(|| text.to_ascii_lowercase())
}

/// `[HOST/][NAMESPACE/]TYPE`, as people write it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProviderName {
    host: Option<Host>,
    namespace: String,
    name: String,
}

impl ProviderName {
    pub fn host(&self) -> Option<&Host> {
        self.host.as_ref()
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The full address, on `host` unless the name has its own.
    pub fn or_on(&self, host: &Host) -> Address {
        let host = self.host.as_ref().unwrap_or(host).clone();
        Address { host, namespace: self.namespace.clone(), name: self.name.clone() }
    }

    /// Whether this could be short for `address`. Without a host, it fits any.
    pub fn fits(&self, address: &Address) -> bool {
        self.or_on(&address.host) == *address
    }

    /// Whether a setting with this name as its key is about `address`.
    pub fn names(&self, address: &Address) -> bool {
        self.fits(address) && (self.host.is_some() || address.host.is_public())
    }
}

impl FromStr for ProviderName {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let invalid = |reason: String| ParseError::Address { text: text.into(), reason };
        let parts: Vec<&str> = text.trim().split('/').collect();
        let (host, namespace, name) = match parts[..] {
            _ if text.contains("://") => return Err(invalid("it is a URL; leave out the scheme".into())),
            [name] => (None, DEFAULT_NAMESPACE, name),
            [namespace, name] => (None, namespace, name),
            [host, namespace, name] => (Some(host), namespace, name),
            _ => return Err(invalid("it has more than three parts".into())),
        };
        let host = host
            .map(|host| Host::parse(host).ok_or_else(|| invalid(format!("{host:?} is not a host name"))))
            .transpose()?;
        let checked = |what: &str, text: &str| {
            part(text).ok_or_else(|| {
                invalid(format!(
                    "the {what} {text:?} must be letters and digits, with `-` or `_` between them"
                ))
            })
        };
        let (namespace, name) = (checked("namespace", namespace)?, checked("type", name)?);
        if let Some(short) = name.strip_prefix(EXECUTABLE_PREFIX) {
            return Err(invalid(format!(
                "the type is `{short}`, without the prefix; a path starts with `./`"
            )));
        }
        Ok(Self { host, namespace, name })
    }
}

/// `HOST/NAMESPACE/TYPE`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address {
    host: Host,
    namespace: String,
    name: String,
}

impl Address {
    pub fn from_folder_names(host: &str, namespace: &str, name: &str) -> Option<Self> {
        Some(Self { host: Host::from_folder_name(host)?, namespace: part(namespace)?, name: part(name)? })
    }

    pub fn host(&self) -> &Host {
        &self.host
    }

    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    pub fn name(&self) -> &str {
        &self.name
    }
}

impl FromStr for Address {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let ProviderName { host, namespace, name } = text.parse()?;
        let missing = || ParseError::Address { text: text.into(), reason: "it needs a host here".into() };
        Ok(Self { host: host.ok_or_else(missing)?, namespace, name })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}", self.host, self.namespace, self.name)
    }
}

/// An entry of `include` or `exclude`. `None` stands for `*`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Pattern {
    hosts: Hosts,
    namespace: Option<String>,
    name: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Hosts {
    Any,
    Public,
    One(Host),
}

impl Pattern {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let wild = |text: &str| if text == "*" { Some(None) } else { part(text).map(Some) };
        let parts: Vec<&str> = text.trim().split('/').collect();
        let (hosts, namespace, name) = match parts[..] {
            [namespace, name] => (Hosts::Public, namespace, name),
            ["*", namespace, name] => (Hosts::Any, namespace, name),
            [host, namespace, name] => (Hosts::One(Host::parse(host)?), namespace, name),
            _ => return None,
        };
        Some(Self { hosts, namespace: wild(namespace)?, name: wild(name)? })
    }

    pub(super) fn host(&self) -> Option<&Host> {
        match &self.hosts {
            Hosts::One(host) => Some(host),
            Hosts::Any | Hosts::Public => None,
        }
    }

    /// The host, the namespace and the type, where they are not `*`.
    pub(super) fn fixed_parts(&self) -> [Option<String>; 3] {
        let host = match &self.hosts {
            Hosts::Any => None,
            Hosts::Public => Some(Host::opentofu_registry().0),
            Hosts::One(host) => Some(host.0.clone()),
        };
        [host, self.namespace.clone(), self.name.clone()]
    }

    pub(super) fn matches_some_of(&self, host: &Host) -> bool {
        match &self.hosts {
            Hosts::Any => true,
            Hosts::Public => host.is_public(),
            Hosts::One(own) => own == host,
        }
    }

    pub(super) fn matches_all_of(&self, host: &Host) -> bool {
        self.matches_some_of(host) && self.namespace.is_none() && self.name.is_none()
    }

    pub(super) fn matches(&self, address: &Address) -> bool {
        self.matches_some_of(&address.host)
            && self.namespace.as_ref().is_none_or(|namespace| *namespace == address.namespace)
            && self.name.as_ref().is_none_or(|name| *name == address.name)
    }
}

/// `OS_ARCH`, in Go's spelling.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Platform {
    os: String,
    arch: String,
}

impl Platform {
    pub fn current() -> Self {
        let os = match std::env::consts::OS {
            "macos" => "darwin",
            other => other,
        };
        let arch = match std::env::consts::ARCH {
            "x86_64" => "amd64",
            "x86" => "386",
            "aarch64" => "arm64",
            "loongarch64" => "loong64",
            "powerpc64" if cfg!(target_endian = "little") => "ppc64le",
            "powerpc64" => "ppc64",
            other => other,
        };
        Self { os: os.into(), arch: arch.into() }
    }

    pub(super) fn new(os: &str, arch: &str) -> Option<Self> {
        let word = |text: &str| part(text).filter(|word| !word.contains(['-', '_']));
        Some(Self { os: word(os)?, arch: word(arch)? })
    }

    pub(super) fn url_path(&self) -> String {
        format!("{}/{}", self.os, self.arch)
    }
}

impl FromStr for Platform {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let platform = text.split_once('_').and_then(|(os, arch)| Self::new(os, arch));
        platform.ok_or_else(|| ParseError::Platform { text: text.into() })
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}", self.os, self.arch)
    }
}

/// One build of one version of a provider.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ProviderBuild {
    pub address: Address,
    pub version: Version,
    pub platform: Platform,
}

impl fmt::Display for ProviderBuild {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} ({})", self.address, self.version, self.platform)
    }
}

#[cfg(test)]
mod tests {
    use std::path::{Component, Path};

    use proptest::prelude::*;

    use super::*;
    use crate::shim::value::strategies::seeded;

    fn full(text: &str) -> String {
        let default = Host::parse("default.test").unwrap();
        text.parse::<ProviderName>()
            .map_or_else(|error| error.to_string(), |name| name.or_on(&default).to_string())
    }

    #[test]
    fn names_are_completed_and_lower_cased() {
        assert_eq!(full("Random"), "default.test/hashicorp/random");
        assert_eq!(full("DataDog/DataDog"), "default.test/datadog/datadog");
        assert_eq!(full("Example.TEST:443/a/b"), "example.test/a/b");
        assert_eq!(full("localhost:8443/a/b-c"), "localhost:8443/a/b-c");
        assert_eq!(full("bücher.test/a/b"), "xn--bcher-kva.test/a/b");
    }

    #[test]
    fn a_bad_name_says_which_part_is_wrong() {
        for (text, reason) in [
            ("", "the type \"\""),
            ("a/b/c/d", "more than three parts"),
            ("../a/b", "\"..\" is not a host name"),
            ("user@example.test/a/b", "not a host name"),
            ("example.test/random", "the namespace \"example.test\""),
            ("https://example.test/a/b", "leave out the scheme"),
            ("acme/terraform-provider-x", "the type is `x`"),
        ] {
            assert!(full(text).contains(reason), "{text}: {}", full(text));
        }
    }

    #[test]
    fn a_pattern_without_a_host_means_the_public_registries() {
        let matches =
            |pattern, address: &str| Pattern::parse(pattern).unwrap().matches(&address.parse().unwrap());
        assert!(matches("HashiCorp/*", "registry.terraform.io/hashicorp/aws"));
        assert!(matches("hashicorp/*", "registry.opentofu.org/hashicorp/aws"));
        assert!(!matches("hashicorp/*", "example.test/hashicorp/aws"));
        assert!(matches("*/*/*", "example.test/a/b"));
        assert!(!matches("example.test/a/c", "example.test/a/b"));
        assert_eq!(Pattern::parse("aws"), None);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn an_address_is_always_three_plain_path_segments(text in r"([aB1]{1,2}|[a.\\%2e:_-]{1,3})(/([aB1]{1,2}|[a.\\-]{1,2})){2}") {
            if let Ok(address) = text.parse::<Address>() {
                let printed = address.to_string();
                let plain = Path::new(&printed).components().filter(|part| matches!(part, Component::Normal(_)));
                prop_assert_eq!(plain.count(), 3);
                prop_assert_eq!(printed.parse::<Address>().unwrap(), address);
            }
        }
    }
}
