//! Tokens: `tls_private_key` is `tls:index/privateKey:PrivateKey`.

use std::collections::HashSet;

use super::names::{lower_first, upper_first};
use super::overrides::Overrides;
use super::{Naming, services};
use crate::shim::schema::{Kind, ProviderSchema};

const DIGITS: [&str; 10] = ["Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine"];

/// What all resources have before their first `_`. Failing that, the package's name or the provider's.
pub(super) fn prefix(naming: &Naming<'_>, schema: &ProviderSchema) -> String {
    let mut firsts = schema.resources.names().filter_map(|name| Some(name.split_once('_')?.0));
    let shared = firsts.next().filter(|first| firsts.all(|other| other == *first));
    let is_used = |prefix: &str| {
        Kind::ALL.iter().flat_map(|&kind| schema.names(kind)).any(|name| name.starts_with(prefix))
    };
    shared.unwrap_or_else(|| if is_used(naming.name) { naming.name } else { naming.provider }).to_owned()
}

/// The token of everything that the package takes, by kind and then by name.
pub(super) fn assign(
    naming: &Naming<'_>,
    prefix: &str,
    schema: &ProviderSchema,
    overrides: &Overrides,
    modules: bool,
) -> Vec<(Kind, String, String)> {
    // Names that differ only in case would be one file in an SDK.
    let chosen = overrides.entities.values().filter_map(|rules| rules.token.as_deref());
    let mut used: HashSet<String> = chosen.map(str::to_lowercase).collect();
    let mut assigned = Vec::new();
    for kind in Kind::ALL.into_iter().filter(|&kind| kind != Kind::List) {
        for tf_name in schema.names(kind).into_iter().filter(|name| naming.filter.takes(name)) {
            let rules = overrides.entities.get(&(kind, tf_name.to_owned()));
            if rules.is_some_and(|rules| rules.omit || rules.terraform_type.is_some()) {
                continue;
            }
            let by_service = (overrides.modules && kind != Kind::Function).then(|| {
                let (module, words) = services::place(stem(prefix, tf_name));
                (module, member_name(naming.name, "", kind, words))
            });
            // `init --pin` writes those down, and a stack must still find its way to them.
            let is_by_service = |it: &String| {
                by_service.as_ref().is_some_and(|(module, name)| *it == token(naming.name, module, name))
            };
            let written =
                rules.and_then(|rules| rules.token.clone()).filter(|it| modules || !is_by_service(it));
            let token = written.unwrap_or_else(|| {
                let flat = || ("index".to_owned(), member_name(naming.name, prefix, kind, tf_name));
                let (module, name) = by_service.filter(|_| modules).unwrap_or_else(flat);
                let (mut candidate, mut version) = (token(naming.name, &module, &name), 1);
                while !used.insert(candidate.to_lowercase()) {
                    version += 1;
                    candidate = token(naming.name, &module, &format!("{name}V{version}"));
                }
                candidate
            });
            assigned.push((kind, tf_name.to_owned(), token));
        }
    }
    assigned
}

pub fn token(package: &str, module: &str, name: &str) -> String {
    format!("{package}:{module}/{}:{name}", lower_first(name))
}

/// As prose and most languages name it: `aws.s3.Bucket`.
pub fn dotted(token: &str) -> String {
    let (module, name) = split(token);
    format!("{}.{name}", module.strip_suffix(":index").unwrap_or(module).replace(':', "."))
}

/// A token's package and module, such as `aws:index`, and its name.
pub fn split(token: &str) -> (&str, &str) {
    let (path, name) = token.rsplit_once(':').unwrap_or(("", token));
    (path.rsplit_once('/').map_or(path, |(module, _)| module), name)
}

/// The name without its prefix, unless it has none or nothing would remain.
pub fn stem<'a>(prefix: &str, tf_name: &'a str) -> &'a str {
    let rest = tf_name.strip_prefix(prefix).map(|rest| rest.trim_start_matches('_'));
    rest.filter(|rest| !rest.is_empty()).unwrap_or(tf_name)
}

/// The last part of a token.
pub fn member_name(package: &str, prefix: &str, kind: Kind, tf_name: &str) -> String {
    let name = pascal_case(if kind == Kind::Function { tf_name } else { stem(prefix, tf_name) });
    match kind {
        // `Provider` is the class of the provider itself.
        Kind::Resource if name == "Provider" => format!("{}Provider", pascal_case(package)),
        Kind::Resource | Kind::List => name,
        Kind::DataSource => format!("get{name}"),
        Kind::Ephemeral => format!("open{name}"),
        Kind::Action => format!("{name}Action"),
        // Pulumi's schemas refuse both names.
        Kind::Function if name == "Provider" || name == "Pulumi" => format!("{}Function", lower_first(&name)),
        Kind::Function => lower_first(&name),
    }
}

fn pascal_case(name: &str) -> String {
    let pascal: String = name.split(|letter: char| !letter.is_alphanumeric()).map(upper_first).collect();
    match pascal.chars().next().and_then(|first| first.to_digit(10)) {
        Some(digit) => format!("{}{}", DIGITS[digit as usize], upper_first(&pascal[1..])),
        None => pascal,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn awkward_names_become_identifiers() {
        for (kind, tf_name, want) in [
            (Kind::Resource, "x_self_signed_cert", "SelfSignedCert"),
            (Kind::Resource, "x_3d_thing", "ThreeDThing"),
            (Kind::Resource, "x_provider", "XProvider"),
            (Kind::Resource, "other_thing", "OtherThing"),
            (Kind::DataSource, "x", "getX"),
            (Kind::Function, "x_parse", "xParse"),
        ] {
            assert_eq!(member_name("x", "x", kind, tf_name), want);
        }
    }
}
