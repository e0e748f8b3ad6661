//! Which host a name without one means. Pure.
//!
//! Terraform takes `registry.terraform.io` and OpenTofu `registry.opentofu.org`. Rules that were written for
//! the first say nothing of the second, so taking the second would go around them.

use std::collections::BTreeSet;

use super::address::{Address, Host, Pattern, ProviderName};
use super::config::{CliConfig, InstallMethod};
use super::error::{InstallError, Result};

pub(super) struct Hosts<'a> {
    config: &'a CliConfig,
    /// The two public registries, or what stands for them, the likelier first.
    usual: [Host; 2],
    for_terraform: bool,
}

impl<'a> Hosts<'a> {
    /// `fallback` is the default under a configuration that is not written for Terraform.
    pub(super) fn new(config: &'a CliConfig, fallback: &Host) -> Self {
        let for_terraform = is_for_terraform(config);
        let mut usual = [fallback.clone(), Host::terraform_registry()];
        if for_terraform {
            usual.reverse();
        }
        Self { config, usual, for_terraform }
    }

    pub(super) fn default(&self) -> &Host {
        &self.usual[0]
    }

    /// Whether a name may be given this address without the user having said so.
    pub(super) fn may_guess(&self, address: &Address) -> bool {
        let direct = self.config.methods_for(address).is_some_and(|all| all.contains(&InstallMethod::Direct));
        !(self.for_terraform && *address.host() == Host::opentofu_registry() && direct)
    }

    /// The addresses to try on mirrors that cannot list their hosts, the likeliest first.
    pub(super) fn guesses(&self, name: &ProviderName) -> Vec<Address> {
        let included = self.config.methods.iter().flatten().flat_map(|method| &method.include);
        let mut seen = BTreeSet::new();
        let hosts = self.usual.iter().chain(included.filter_map(Pattern::host)).filter(|it| seen.insert(*it));
        hosts.map(|host| name.or_on(host)).filter(|address| self.may_guess(address)).collect()
    }

    /// The one of `addresses` that `name` means, if any.
    pub(super) fn choose(&self, name: &ProviderName, addresses: Vec<Address>) -> Result<Option<Address>> {
        let mut found: BTreeSet<Address> = addresses.into_iter().filter(|it| name.fits(it)).collect();
        if found.len() > 1 && !found.iter().all(|address| self.usual.contains(address.host())) {
            return Err(InstallError::AmbiguousHost(found.into_iter().collect()));
        }
        Ok(found.take(&name.or_on(self.default())).or_else(|| found.pop_first()))
    }
}

/// Whether the configuration names Terraform's registry and not OpenTofu's, and Terraform could work under it.
fn is_for_terraform(config: &CliConfig) -> bool {
    let terraform = Host::terraform_registry();
    let methods = || config.methods.iter().flatten();
    let names = |host: &Host| {
        let mut patterns = methods().flat_map(|method| method.include.iter().chain(&method.exclude));
        config.services.contains_key(host) || patterns.any(|pattern| pattern.host() == Some(host))
    };
    let usable = config.methods.is_none() || methods().any(|method| method.covers_some_of(&terraform));
    !config.only_for_opentofu && usable && names(&terraform) && !names(&Host::opentofu_registry())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guess_never_opens_a_registry_that_the_configuration_does_not_know() {
        let mirror = r#"network_mirror { url = "https://m.test" }"#;
        let oci = r#"oci_mirror { repository_template = "o.test/${hostname}/${namespace}/${type}" }"#;
        let methods = |text: &str| format!("provider_installation {{\n{text}\n}}");
        for (text, expected) in [
            (String::new(), "TOFU TF"),
            (r#"host "TF" { services = {} }"#.into(), "TF TOFU"),
            (r#"host "TF" {} host "TOFU" {}"#.into(), "TOFU TF"),
            (methods(&format!("{mirror} direct {{}}")), "TOFU TF"),
            (methods(&format!(r#"{mirror} direct {{ exclude = ["hashicorp/*"] }}"#)), "TOFU TF"),
            (methods(&format!(r#"{mirror} direct {{ exclude = ["TF/*/*"] }}"#)), "TF"),
            (methods(&format!(r#"{mirror} direct {{ exclude = ["TF/*/*", "TOFU/*/*"] }}"#)), "TOFU TF"),
            (
                methods(&format!(r#"{mirror} direct {{ include = ["TF/a/*", "c.test/*/*"] }}"#)),
                "TF TOFU c.test",
            ),
            (methods(r#"direct { exclude = ["TF/hashicorp/*"] }"#), "TF"),
            (methods(r#"direct { exclude = ["TF/*/*"] }"#), "TOFU TF"),
            (methods(&format!(r#"{oci} direct {{ exclude = ["TF/*/*"] }}"#)), "TOFU TF"),
        ] {
            let spell = |text: &str| {
                text.replace("TOFU", "registry.opentofu.org").replace("TF", "registry.terraform.io")
            };
            let config = CliConfig::of_text(&spell(&text));
            let guesses = Hosts::new(&config, &Host::opentofu_registry()).guesses(&"thing".parse().unwrap());
            let hosts: Vec<String> = guesses.iter().map(|address| address.host().to_string()).collect();
            assert_eq!(hosts.join(" "), spell(expected), "{text}");
        }
    }
}
