//! One function for each of Pulumi's operations, on a package that is loaded.

mod actions;
mod assets;
mod change;
mod check;
mod configure;
mod delete;
mod diff;
mod functions;
mod import;
mod leases;
mod listing;
mod notes;
mod operations;
mod read;
mod recipes;
mod run_state;
mod secrets;
mod survivors;
#[cfg(test)]
mod tests;
mod write;

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use change::Existing;
pub use diff::DiffRequest;
pub use listing::Page;
pub use write::ApplyRequest;

use self::operations::{Managed, Operations};
use self::run_state::{RunState, Settings};
use crate::shim::diagnostics::{Diagnostics, OrFail};
use crate::shim::lifecycle::Resource;
use crate::shim::provider::{Origin, Outcome, Provider};
use crate::shim::redact::Redactor;
use crate::shim::schema::Kind;
use crate::shim::value::Value;
use crate::tfbridge::mapping::convert::assets::Originals;
use crate::tfbridge::mapping::convert::{SecretMatcher, Strictness, to_value};
use crate::tfbridge::mapping::names::closest;
use crate::tfbridge::mapping::{Details, Entity, Shape};
use crate::tfbridge::package::LoadedPackage;
use crate::tfbridge::pulumi::property::Property;

/// Something to show beside a resource.
pub enum Notice {
    Info(String),
    Warning(String),
    /// Shown until the next one comes.
    Status(String),
}

/// Takes a URN, which may be empty, and a notice.
pub type Notify = Arc<dyn Fn(&str, Notice) + Send + Sync>;

pub struct Bridge {
    pub loaded: LoadedPackage,
    notify: Notify,
    settings: Mutex<Settings>,
    run: Mutex<RunState>,
    recipes: recipes::Recipes,
    leases: leases::Leases,
}

/// One of the engine's calls: what it is about, and what there is to say about it.
pub struct Call {
    /// Empty for a function.
    pub urn: String,
    pub entity: Arc<Entity>,
    pub diags: Diagnostics,
    redactor: Redactor,
    /// The secrets in the provider's settings.
    settings: Arc<SecretMatcher>,
    assets: Arc<Originals>,
}

impl Call {
    /// All inputs pass here on their way to a provider, so this is where their secrets become known.
    fn convert(&mut self, inputs: &Property, strictness: Strictness) -> Outcome<Value> {
        self.register_secrets(inputs);
        convert(&self.entity.shape, inputs, strictness, &mut self.diags)
    }
}

fn convert(
    shape: &Shape,
    inputs: &Property,
    strictness: Strictness,
    diags: &mut Diagnostics,
) -> Outcome<Value> {
    to_value(shape, inputs, strictness).or_else(|faults| diags.absorb(faults).map(|()| Value::Null))
}

impl Bridge {
    /// `home` is the plugin's folder under Pulumi's home, where it keeps notes for its other processes.
    pub fn new(loaded: LoadedPackage, notify: Notify, home: Option<&Path>) -> Self {
        let run = Mutex::new(RunState::new(home));
        let (recipes, leases) = Default::default();
        Self { loaded, notify, settings: Mutex::default(), run, recipes, leases }
    }

    /// Begins a call about the resource, or function, with this token.
    pub fn call(&self, urn: &str, token: &str) -> Result<Call, String> {
        let package = &self.loaded.package;
        let entry = package.by_token(token).ok_or_else(|| {
            if let Some(reason) = package.why_unserved(token) {
                return format!("{token} is not served: {reason}");
            }
            let near = closest(token, package.entries().iter().map(|entry| entry.token.as_str()));
            let advice = "Check the spelling, the provider's version, and --include and --exclude in the package's parameters.";
            let hint = near.map(|token| format!(" The nearest is {token}.")).unwrap_or_default();
            format!("the package {} {} has no {token}. {advice}{hint}", package.name, package.version)
        })?;
        let entity = package.entity(entry).map_err(|error| error.to_string())?;
        Ok(self.call_about(urn, entity))
    }

    /// Begins a call about the provider itself.
    pub fn settings_call(&self, urn: &str) -> Call {
        self.call_about(urn, self.loaded.package.settings.clone())
    }

    fn call_about(&self, urn: &str, entity: Arc<Entity>) -> Call {
        let settings = self.settings().secrets.clone();
        Call {
            urn: urn.to_owned(),
            entity,
            diags: Diagnostics::default(),
            redactor: self.loaded.redactor.clone(),
            settings,
            assets: Arc::default(),
        }
    }

    pub fn operations(&self, entity: &Entity) -> Box<dyn Operations + '_> {
        match &entity.details {
            Details::Action { triggers } => {
                Box::new(actions::Action { bridge: self, triggers: triggers.clone() })
            }
            _ => Box::new(Managed(self)),
        }
    }

    /// Asks the providers to end what they are doing. Their answers are still awaited and saved.
    pub async fn cancel(&self) {
        self.run().cancelled = true;
        self.loaded.mux.stop().await;
    }

    pub async fn shut_down(&self) {
        self.loaded.mux.stop().await;
        self.leases.close_all().await;
        self.run().run_notes.withdraw();
        for file in std::mem::take(&mut self.run().transient_files) {
            // Another process of the run may have had the same one.
            let _ = fs_err::remove_file(file);
        }
        self.loaded.mux.shut_down().await;
    }

    fn run(&self) -> MutexGuard<'_, RunState> {
        self.run.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn settings(&self) -> MutexGuard<'_, Settings> {
        self.settings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The server of the entity, and its registry address.
    fn server(
        &self,
        kind: Kind,
        entity: &Entity,
        diags: &mut Diagnostics,
    ) -> Outcome<(&Arc<dyn Provider>, &str)> {
        let routed = self.loaded.mux.route(kind, &entity.tf_name);
        let (position, server) =
            routed.ok_or_else(|| format!("the provider has no {kind} {}", entity.tf_name)).or_fail(diags)?;
        Ok((server, &self.loaded.addresses[position]))
    }

    fn resource<'a>(
        &'a self,
        entity: &'a Entity,
        diags: &mut Diagnostics,
    ) -> Outcome<(Resource<'a>, Origin)> {
        if entity.kind != Kind::Resource {
            return Err(diags.fail(format!("{} is a {}, not a resource", entity.token, entity.kind)));
        }
        let (server, address) = self.server(Kind::Resource, entity, diags)?;
        let origin = Origin { provider: address.to_owned(), type_name: entity.tf_name.clone() };
        Ok((Resource::new(&**server, &entity.tf_name).or_fail(diags)?, origin))
    }

    /// Stands for the provider's release. The schema is part of it, since a binary may have no version.
    fn release(&self, resource: &Resource<'_>) -> String {
        let position =
            self.loaded.mux.route(Kind::Resource, resource.name).map_or(0, |(position, _)| position);
        let schemas = [Some(&resource.schema), resource.identity.as_ref()];
        let types = schemas.map(|schema| schema.map(|schema| (schema.version, schema.block.ty())));
        format!("{:016x}", notes::digest((&self.loaded.releases[position], types)))
    }

    /// Whether the engine is to refresh the resource before each plan, as Terraform does.
    pub fn refreshes_before_plan(&self, entity: &Entity) -> bool {
        entity.rules.refresh_before_plan.unwrap_or(self.loaded.parameter.refresh_before_plan)
    }
}
