//! From a manifest whose providers are pinned to its mux and its mapping.

use std::sync::Arc;

use futures_util::future::try_join_all;

use super::manifest::{Manifest, ManifestIssue, section};
use super::providers::{label, open_as};
use super::source::{Report, Source};
use super::unresolved::stored_source;
use super::{LoadError, LoadedPackage, Parameter, validate};
use crate::shim::mux::{Clash, Mux, MuxError, Picks};
use crate::shim::provider::Provider;
use crate::shim::redact::Redactor;
use crate::shim::schema::Kind;
use crate::tfbridge::mapping::hooks::Hooks;
use crate::tfbridge::mapping::overrides::{CompiledRules, Overrides};
use crate::tfbridge::mapping::{Filter, FilterError, Naming, Package, tokens};

/// One of the manifest's providers.
pub(super) struct Server {
    /// What a pick calls it.
    pub name: String,
    pub provider: Arc<dyn Provider>,
}

pub(super) async fn load(
    manifest: &Manifest<CompiledRules>,
    parameter: Parameter,
    hooks: Hooks,
    report: Report,
    redactor: &Redactor,
) -> Result<LoadedPackage, LoadError> {
    let sources: Vec<Source> = manifest.providers.iter().map(stored_source).collect();
    let filter = Filter::new(&parameter.includes, &parameter.excludes)?;
    let servers = open_all(manifest, &sources, &report, redactor).await?;
    // Only a manifest that was just read is checked, and so decoded as a whole.
    let written = parameter.document.as_ref().zip(parameter.manifest.as_deref());
    let written = written
        .map(|(document, stored)| Manifest::from_stored(stored).map(|whole| (document, whole)))
        .transpose()?;
    let report_issues = |issues: &dyn Fn(&Manifest) -> Vec<ManifestIssue>| {
        written.as_ref().map_or(Ok(()), |(document, whole)| document.report_issues(&issues(whole)))
    };

    report_issues(&|whole| validate::picks(whole, &servers))?;
    let providers = servers.iter().map(|server| server.provider.clone()).collect();
    let mux = Mux::new(providers, picks(manifest, &servers, &filter));
    if let Err(MuxError::DeclaredTwice(clashes)) = &mux {
        report_issues(&|_| clashes.iter().map(|clash| unpicked(clash, &servers)).collect())?;
    }
    let mux = mux?;

    // Providers of different types keep their prefixes, so that none of them is the odd one out.
    let first =
        sources.first().map(Source::name).filter(|first| sources.iter().all(|other| other.name() == *first));
    let provider = first.as_ref().unwrap_or(&manifest.name);
    let naming = Naming { name: &manifest.name, version: &manifest.version, provider, filter: &filter };
    let mut overrides = overrides(manifest, &hooks);
    overrides.modules = parameter.modules;
    overrides.readme = parameter.document.as_ref().and_then(|document| document.readme.clone());
    if !manifest.module_rules.is_empty() {
        let plain = Package::new(&naming, mux.schema().clone(), Overrides::default());
        apply_modules(manifest, &plain, &mut overrides)?;
    }
    let package = Package::new(&naming, mux.schema().clone(), overrides);
    report_issues(&|whole| validate::against_schema(whole, &hooks, &package))?;
    let (addresses, releases) = sources.iter().map(|source| (source.address(), source.release())).unzip();
    Ok(LoadedPackage {
        parameter,
        package,
        mux,
        sources,
        addresses,
        releases,
        hooks,
        redactor: redactor.clone(),
    })
}

async fn open_all(
    manifest: &Manifest<CompiledRules>,
    sources: &[Source],
    report: &Report,
    redactor: &Redactor,
) -> Result<Vec<Server>, LoadError> {
    let opening = manifest.providers.iter().zip(sources).map(|(entry, source)| async move {
        let label = match &entry.name {
            Some(name) => format!("{name} ({})", label(source)),
            None if sources.iter().filter(|other| label(other) == label(source)).count() > 1 => {
                entry.source.clone()
            }
            None => label(source),
        };
        let name = entry.name.clone().unwrap_or_else(|| source.name());
        Ok(Server { name, provider: open_as(source, label, report.clone(), redactor).await? })
    });
    try_join_all(opening.collect::<Vec<_>>()).await
}

/// The manifest's picks. What the package leaves out needs none, and goes to the first server that has it.
fn picks(manifest: &Manifest<CompiledRules>, servers: &[Server], filter: &Filter) -> Picks {
    let mut picks = Picks::new();
    let mut pick = |kind, name: &str, wanted: Option<&String>| {
        let position = servers.iter().position(|server| {
            server.provider.schema().declares(kind, name)
                && wanted.is_none_or(|wanted| server.name == *wanted)
        });
        let kinds = [kind].into_iter().chain((kind == Kind::Resource).then_some(Kind::List));
        picks.extend(kinds.filter_map(|kind| Some(((kind, name.to_owned()), position?))));
    };
    for (server, kind) in servers.iter().skip(1).flat_map(|server| Kind::ALL.map(|kind| (server, kind))) {
        for name in server.provider.schema().names(kind).into_iter().filter(|name| !filter.takes(name)) {
            pick(kind, name, None);
        }
    }
    for (kind, name, rules) in
        manifest.entities().filter(|(.., rules)| rules.omit || rules.provider.is_some())
    {
        pick(kind, name, rules.provider.as_ref());
    }
    picks
}

fn unpicked(clash: &Clash, servers: &[Server]) -> ManifestIssue {
    let named =
        |label: &str| servers.iter().rposition(|server| server.provider.label() == label).unwrap_or(0);
    let (first, second) = (named(&clash.first), named(&clash.second));
    let table = format!("[{}.{}]", section(clash.kind), clash.name);
    let advice = if servers[first].name == servers[second].name {
        format!("give each provider a `name`, and pick one with `provider = \"NAME\"` under {table}")
    } else {
        format!("pick one, as with `provider = {:?}` under {table}", servers[second].name)
    };
    ManifestIssue::new(&["provider", &second.to_string()], format!("{clash}; {advice}"))
}

pub(super) fn overrides(manifest: &Manifest<CompiledRules>, hooks: &Hooks) -> Overrides {
    let entities = manifest.entities().map(|(kind, name, rules)| ((kind, name.clone()), rules.clone()));
    Overrides {
        about: manifest.about.clone(),
        languages: manifest.language.clone(),
        readme: None,
        settings: manifest.settings.clone(),
        ignored_settings: manifest.ignored_settings.clone(),
        entities: entities.collect(),
        hooks: hooks.clone(),
        is_static: manifest.is_static,
        modules: manifest.modules,
        unserved: manifest.unserved.clone(),
    }
}

/// Gives a token by rule to each entry of the `plain` package that has none of its own.
fn apply_modules(
    manifest: &Manifest<CompiledRules>,
    plain: &Package,
    overrides: &mut Overrides,
) -> Result<(), FilterError> {
    for module in &manifest.module_rules {
        let (filter, strip) = (Filter::new(&module.patterns, &[])?, module.strip.as_ref());
        for entry in plain.entries().iter().filter(|entry| filter.takes(&entry.tf_name)) {
            // Where it does not apply or would leave nothing, as of `aws_vpc`, the provider's prefix goes.
            let strip = strip
                .filter(|strip| tokens::stem(strip, &entry.tf_name) != entry.tf_name || strip.is_empty());
            let name =
                tokens::member_name(&plain.name, strip.unwrap_or(&plain.prefix), entry.kind, &entry.tf_name);
            let rules = overrides.entities.entry((entry.kind, entry.tf_name.clone())).or_default();
            rules.token.get_or_insert_with(|| tokens::token(&plain.name, &module.name, &name));
        }
    }
    Ok(())
}
