//! The provider resources of an import, and the configured processes that plan for their objects.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;

use super::chosen::{Addresses, ChosenNames};
use super::config::StackConfig;
use super::notes::Notes;
use super::packages::{Packages, ProjectPackage};
use super::program::{Node, NodeKind, Program, Site};
use super::settings::{self, WrittenSettings};
use super::stack::Stack;
use super::{Migrated, declared, names};
use crate::shim::tfconfig::Configuration;
use crate::shim::tfstate::{Module, Object, ProviderConfig};
use crate::tfbridge::mapping::convert::secrets::mark_sensitive;
use crate::tfbridge::package::LoadedPackage;
use crate::tfbridge::pulumi::deployment;
use crate::tfbridge::pulumi::property::{Property, exported};
use crate::tfbridge::resource::inputs::apply_defaults;
use crate::tfbridge::resource::inputs::settings::{decode, encode};

/// How many objects one process plans. A provider may never free what a call took: null 3.3.0 keeps 20 kB of each.
const SHARE: usize = 1000;

#[derive(Default)]
pub(super) struct Provider {
    /// How a resource in the stack refers to it.
    pub reference: String,
    /// Its node in the program, unless it is a default provider.
    pub node: Option<usize>,
    /// As the engine passes them.
    settings: Property,
    /// Whether it has no others than those, as far as can be told.
    is_complete: bool,
    planner: Option<LoadedPackage>,
    /// How many it has been asked to plan.
    objects: usize,
}

/// By the position of the package and by the `provider` block. Their processes may be running, so end with
/// [`Providers::shut_down`].
#[derive(Default)]
pub(super) struct Providers(BTreeMap<(usize, ProviderConfig), Provider>);

/// Where provider resources go.
pub(super) struct Places<'a, 'b> {
    pub stack: &'a mut Stack<'b>,
    pub config: &'a mut StackConfig<'b>,
    pub program: &'a mut Program,
    pub addresses: &'a mut Addresses,
    pub notes: &'a mut Notes,
}

impl Providers {
    pub(super) fn declare(
        &mut self,
        objects: &[Object],
        packages: &Packages,
        (configuration, chosen): (Option<&Configuration>, &ChosenNames),
        places: &mut Places<'_, '_>,
    ) -> Migrated<()> {
        let used = objects.iter().map(|object| Ok((packages.serving(object)?, &object.provider)));
        // Two registries' names for one provider lead to the same resource.
        let mut references = BTreeMap::new();
        for (position, block) in used.collect::<Migrated<BTreeSet<_>>>()? {
            let (package, usual) = (&packages.all[position], names::of_provider(block));
            let written =
                configuration.map(|it| settings::written(it, block, &package.loaded.package.settings));
            let mut provider = Provider::default();
            if let Some((reference, node)) = references.get(&(position, usual.clone())).cloned() {
                (provider.reference, provider.node) = (reference, node);
            } else {
                let name = usual.as_deref().map(|usual| chosen.of_provider(usual));
                if let Some((name, usual)) = name.as_ref().zip(usual.as_ref()) {
                    places.addresses.add(&package.loaded.package.settings.token, name, usual);
                }
                provider = places.add(package, block, name, written)?;
                references.insert((position, usual), (provider.reference.clone(), provider.node));
            }
            self.0.insert((position, block.clone()), provider);
        }
        Ok(())
    }

    /// One with settings that are not known could reach for the wrong service, so it is not started.
    pub(super) async fn configure(&mut self, packages: &Packages, notes: &mut Notes) -> Migrated<()> {
        for ((position, block), provider) in self.0.iter_mut().filter(|(_, provider)| provider.is_complete) {
            match settings::configured(packages, &packages.all[*position], &provider.settings).await? {
                Ok(planner) => provider.planner = Some(planner),
                Err(reason) => notes
                    .add(format!("{block}: it could not be configured, so nothing was planned: {reason}")),
            }
        }
        Ok(())
    }

    pub(super) fn of(&self, package: usize, block: &ProviderConfig) -> &Provider {
        &self.0[&(package, block.clone())]
    }

    /// A plan changes nothing, so the default provider can stand in for one whose settings are not known.
    fn planning(&self, package: usize, block: &ProviderConfig) -> (usize, ProviderConfig) {
        let default =
            || ProviderConfig { module: Module::default(), source: block.source.clone(), alias: None };
        (package, if self.of(package, block).is_complete { block.clone() } else { default() })
    }

    pub(super) fn planner(&self, package: usize, block: &ProviderConfig) -> Option<&LoadedPackage> {
        self.0.get(&self.planning(package, block))?.planner.as_ref()
    }

    /// Counts an object toward its planner's share, and starts the next process when that is full.
    pub(super) async fn count(
        &mut self,
        packages: &Packages,
        package: usize,
        block: &ProviderConfig,
    ) -> Migrated<()> {
        let key = self.planning(package, block);
        let Some(provider) = self.0.get_mut(&key).filter(|it| it.planner.is_some()) else { return Ok(()) };
        provider.objects += 1;
        // If none can be configured now, the old one goes on.
        if provider.objects % SHARE == 0
            && let Ok(next) =
                settings::configured(packages, &packages.all[package], &provider.settings).await?
            && let Some(old) = provider.planner.replace(next)
        {
            old.mux.shut_down().await;
        }
        Ok(())
    }

    pub(super) fn settings(&self) -> impl Iterator<Item = (usize, &Property)> {
        self.0.iter().map(|((package, _), provider)| (*package, &provider.settings))
    }

    pub(super) async fn shut_down(&mut self) {
        for planner in self.0.values_mut().filter_map(|provider| provider.planner.take()) {
            planner.mux.shut_down().await;
        }
    }
}

/// Those of a provider resource that are not encrypted.
fn stored_settings(provider: &Json) -> Property {
    let inputs = provider["inputs"].as_object().into_iter().flatten();
    Property::object(inputs.filter_map(|(key, it)| Some((key.clone(), exported::read(it)?))))
}

impl Places<'_, '_> {
    /// Without a `name` it is the default provider. One that the stack has stays as it is.
    fn add(
        &mut self,
        package: &ProjectPackage,
        block: &ProviderConfig,
        name: Option<String>,
        written: Option<WrittenSettings>,
    ) -> Migrated<Provider> {
        let mapping = &package.loaded.package;
        let (entity, default) =
            (&mapping.settings, format!("default_{}", mapping.version.replace(['.', '-', '+'], "_")));
        let urn = self.stack.urn(None, &entity.token, name.as_ref().unwrap_or(&default));
        let existing = self.stack.existing(&urn).map(deployment::reference);
        let is_read = written.is_some();
        let WrittenSettings { mut known, mut computed } =
            written.unwrap_or(WrittenSettings { known: [].into(), computed: Vec::new() });
        let given = match &name {
            None => self.config.settings(&mapping.name),
            Some(_) => self.stack.existing(&urn).map(stored_settings).unwrap_or_default(),
        };
        let lost = settings::overruled(entity, &known, &given, existing.is_some() && name.is_none());
        if !lost.is_empty() {
            self.notes.add(format!(
                "{block}: the stack has other values for its settings {}, and keeps them; if they lead to another \
                 region or account, correct them and run `pulumi up` before any refresh or destroy, or use another stack",
                lost.join(", ")
            ));
        }
        if name.is_none() {
            for (key, value) in
                known.members().iter().filter(|(key, _)| existing.is_none() && given.get(key).is_null())
            {
                self.config.add_setting(&mapping.name, key, value);
            }
            computed.retain(|key| given.get(key).is_null());
            known = self.config.settings(&mapping.name);
        }
        let is_blank = !is_read && known.members().is_empty() && entity.object().visible().next().is_some();
        if name.is_some() && entity.is_static {
            // The official SDK fills these in, which the first preview would show as a change.
            apply_defaults(&entity.shape, &mut known, |_| None);
        }
        // A refresh or a destroy takes the settings from the state, not from the program.
        let mut decoded = decode(entity, &known);
        mark_sensitive(&entity.shape, &mut decoded);
        let settings = encode(&known, &decoded, entity.is_static);
        let mut resource =
            declared::provider(&urn, &entity.token, package.declared(), &mapping.version, &settings);

        if existing.is_none() && (is_blank || !computed.is_empty()) {
            let place = name.as_ref().map_or_else(
                || format!("set them with `pulumi config set {}:KEY`", mapping.name),
                |name| format!("give them to the provider resource {name}"),
            );
            let lack = if is_blank {
                "its settings are in no state; if it has any,".to_owned()
            } else {
                format!("the configuration computes its settings {};", computed.join(", "))
            };
            self.notes
                .add(format!("{block}: {lack} {place}, and run `pulumi up` before any refresh or destroy"));
        }
        let is_complete = computed.is_empty() && !(is_blank && name.is_some());
        let node = name.map(|name| {
            resource["parent"] = self.stack.root_urn().into();
            let key = self.program.key(&format!("provider.{name}"));
            let property = |(name, value): (&String, &Property)| {
                let mut site = Site::new(format!("{key}_{name}"), None);
                (name.clone(), self.program.expression(entity.shape.of_member(name).0, value, &mut site))
            };
            let (properties, token) = (known.members().iter().map(property).collect(), entity.token.clone());
            self.program.add(Node {
                kind: NodeKind::Provider,
                key,
                token,
                name,
                properties,
                ..Node::default()
            })
        });
        if existing.is_none() {
            self.stack.add(&resource)?;
        }
        let reference = existing.unwrap_or_else(|| deployment::reference(&resource));
        Ok(Provider { reference, node, settings, is_complete, planner: None, objects: 0 })
    }
}
