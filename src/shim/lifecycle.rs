//! The order in which Terraform calls a provider about a managed resource, and what it checks in between.

use std::sync::Arc;

use super::diagnostics::{Diagnostic, Diagnostics, Failed, OrFail};
use super::plan::{
    Pattern, check_applied, check_planned, check_write_only, forcing_paths, ignore_changes, propose,
    restore_ignored,
};
use super::provider::{ImportKey, Instance, Origin, Outcome, Provider, Stored, Versioned};
use super::schema::{Kind, Schema, SchemaError};
use super::value::{Path, PathError, Value, json};

/// One type of resource on the provider that serves it.
pub struct Resource<'a> {
    provider: &'a dyn Provider,
    pub name: &'a str,
    pub schema: Arc<Schema>,
    pub identity: Option<Arc<Schema>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    NoOp,
    Create,
    Update,
    Replace,
}

pub struct Plan {
    pub action: Action,
    pub prior: Instance,
    /// As the provider got it: with the prior values where changes are ignored.
    pub config: Value,
    pub planned: Instance,
    pub forcing: Vec<Path>,
}

/// What exists after an apply, whether it succeeded or not.
pub struct ApplyOutcome {
    pub instance: Instance,
    pub failure: Option<Failed>,
}

impl<'a> Resource<'a> {
    pub fn new(provider: &'a dyn Provider, name: &'a str) -> Result<Self, SchemaError> {
        let schema = provider.schema().get(Kind::Resource, name)?;
        Ok(Self { provider, name, schema, identity: provider.schema().identities.get(name).transpose()? })
    }

    pub async fn validate(&self, config: &Value, diags: &mut Diagnostics) -> Outcome<()> {
        self.provider.validate(Kind::Resource, self.name, config, diags).await
    }

    /// As [`store`](Self::store), for one who keeps the state in a form of its own.
    pub fn store_all_but_state(&self, instance: &Instance) -> Stored {
        self.store(&Instance { state: Value::Null, ..instance.clone() })
    }

    pub fn store(&self, instance: &Instance) -> Stored {
        let versioned = |schema: &Schema, value| Versioned {
            version: schema.version,
            json: json::encode(value, schema.block.ty()),
        };
        let identity = self.identity.as_ref().filter(|_| !instance.identity.is_null());
        Stored {
            state: versioned(&self.schema, &instance.state),
            private: instance.private.clone(),
            identity: identity.map(|schema| versioned(schema, &instance.identity)),
        }
    }

    /// As in Terraform, stored state goes through the upgrader even at the current version, and newer state is refused.
    pub async fn load(&self, mut stored: Stored, diags: &mut Diagnostics) -> Outcome<Instance> {
        let (found, current) = (stored.state.version, self.schema.version);
        if found > current {
            return Err(diags.fail(self.too_new("state", found, current)));
        }
        if found == current {
            json::retain_declared(&mut stored.state.json, self.schema.block.ty());
        }
        let state = self.provider.upgrade(self.name, &stored.state, diags).await?;
        if state.is_null() {
            return Err(self.blame("upgraded state", vec![PathError::new("is null")], diags));
        }
        self.require_known("upgraded state", &state, diags)?;

        let identity = match (&self.identity, stored.identity) {
            (Some(schema), Some(stored)) if stored.version > schema.version => {
                return Err(diags.fail(self.too_new("identity", stored.version, schema.version)));
            }
            (Some(schema), Some(stored)) if stored.version < schema.version => {
                self.provider.upgrade_identity(self.name, &stored, diags).await?
            }
            (Some(schema), Some(mut stored)) => {
                json::retain_declared(&mut stored.json, schema.block.ty());
                let decoded = json::decode(&stored.json, schema.block.ty());
                decoded
                    .map_err(|error| format!("the stored identity does not fit its schema: {error}"))
                    .or_fail(diags)?
            }
            _ => Value::Null,
        };
        Ok(Instance { state: self.schema.block.with_empty_blocks(&state), private: stored.private, identity })
    }

    /// Takes over the stored state of another type.
    pub async fn load_moved(
        &self,
        from: &Origin,
        stored: &Stored,
        diags: &mut Diagnostics,
    ) -> Outcome<Instance> {
        if !self.provider.schema().capabilities.move_state {
            let summary =
                format!("the provider cannot move a resource from {} to {}", from.type_name, self.name);
            return Err(diags.fail(
                Diagnostic::error(summary)
                    .detail("Keep the old type, or import the resource as the new one."),
            ));
        }
        let moved = self.provider.move_state(self.name, from, stored, diags).await?;
        if moved.state.is_null() {
            return Err(self.blame("moved state", vec![PathError::new("is null")], diags));
        }
        self.load(self.store(&moved), diags).await
    }

    /// `None` if the resource is gone.
    pub async fn read(&self, current: &Instance, diags: &mut Diagnostics) -> Outcome<Option<Instance>> {
        let read = self.provider.read(self.name, current, diags).await?;
        if read.state.is_null() {
            return Ok(None);
        }
        self.require_known("refreshed state", &read.state, diags)?;
        self.require("refreshed state", check_write_only(&self.schema.block, &read.state), diags)?;
        Ok(Some(Instance { state: self.schema.block.with_empty_blocks(&read.state), ..read }))
    }

    /// `None` if there is no such resource. An importer only makes a stub; the read finds out.
    pub async fn import(&self, key: &ImportKey, diags: &mut Diagnostics) -> Outcome<Option<Instance>> {
        match self.provider.import(self.name, key, diags).await?.as_slice() {
            [] => Ok(None),
            [stub] if stub.state.is_null() => Ok(None),
            [stub] => self.read(stub, diags).await,
            several => Err(diags
                .fail(format!("this ID stands for {} resources; import each by its own ID", several.len()))),
        }
    }

    /// Plans the way from `prior`, which is the default [`Instance`] for a create, to `config`.
    pub async fn plan(
        &self,
        prior: Instance,
        config: &Value,
        ignored: &[Pattern],
        diags: &mut Diagnostics,
    ) -> Outcome<Plan> {
        let block = &self.schema.block;
        let config = ignore_changes(block, &prior.state, config, ignored);
        let proposed = propose(block, &prior.state, &config);
        let reply = self.provider.plan(self.name, &prior, &proposed, &config, diags).await?;
        let mut planned = reply.instance;

        if planned.state.is_null() {
            return Err(self.blame("plan", vec![PathError::new("is null")], diags));
        }
        self.require("plan", check_write_only(block, &planned.state), diags)?;
        if reply.legacy {
            // SDKv2 applies defaults and state functions to an ignored value, and so would change it.
            planned.state = restore_ignored(block, &prior.state, &planned.state, ignored);
        } else {
            self.require("plan", check_planned(block, &prior.state, &config, &planned.state), diags)?;
        }

        let mut forcing = Vec::new();
        let action = if prior.state.is_null() {
            Action::Create
        } else {
            forcing = forcing_paths(block, &prior.state, &planned.state, &reply.requires_replace)
                .map_err(|fault| self.blame("plan", vec![fault], diags))?;
            match () {
                () if !forcing.is_empty() => Action::Replace,
                () if planned.state.is_known_equal(&prior.state) => Action::NoOp,
                () => Action::Update,
            }
        };
        Ok(Plan { action, prior, config, planned, forcing })
    }

    /// Assumes a plan to create or update. As in Terraform, the answer is kept even if it fails a check.
    pub async fn apply(&self, plan: &Plan, diags: &mut Diagnostics) -> Outcome<ApplyOutcome> {
        if let Some(path) = plan.config.first_unknown() {
            return Err(
                diags.fail(Diagnostic::error("is still unknown, so the change cannot be applied").at(path))
            );
        }
        let applied =
            self.provider.apply(self.name, &plan.prior.state, &plan.planned, &plan.config, diags).await?;
        let state = &applied.instance.state;
        let mut failure = applied.failure;
        if failure.is_none() {
            let mut faults = check_write_only(&self.schema.block, state);
            faults.extend(state.first_unknown().map(|path| PathError::at(path, "is still unknown")));
            if state.is_null() {
                faults.push(PathError::new("is null"));
            } else if !applied.legacy {
                faults.extend(check_applied(&plan.planned.state, state));
            }
            failure = self.require("result", faults, diags).err();
        }
        let (block, mut state) = (&self.schema.block, state.unknowns_as_null());
        if block.has_secrets {
            state = block.rewrite(&state, &|field, _| field.write_only.then_some(Value::Null));
        }
        let identity = applied.instance.identity.unknowns_as_null();
        Ok(ApplyOutcome {
            instance: Instance { state, identity, private: applied.instance.private },
            failure,
        })
    }

    /// As in Terraform, a delete is planned only if the provider asks for that, and must leave a null state.
    pub async fn destroy(&self, prior: &Instance, diags: &mut Diagnostics) -> Outcome<()> {
        let mut planned =
            Instance { state: Value::Null, private: prior.private.clone(), identity: Value::Null };
        if self.provider.schema().capabilities.plan_destroy {
            planned = self.provider.plan(self.name, prior, &Value::Null, &Value::Null, diags).await?.instance;
            if !planned.state.is_null() {
                return Err(self.blame("plan to delete", vec![PathError::new("keeps the resource")], diags));
            }
        }
        let applied = self.provider.apply(self.name, &prior.state, &planned, &Value::Null, diags).await?;
        // SDKv2 answers a failed delete with a null state, so only the diagnostics tell.
        match applied.failure {
            Some(failure) => Err(failure),
            None if applied.instance.state.is_null() => Ok(()),
            None => Err(self.blame("result", vec![PathError::new("still has the deleted resource")], diags)),
        }
    }

    fn too_new(&self, what: &str, found: i64, current: i64) -> Diagnostic {
        Diagnostic::error(format!(
            "the stored {what} has version {found}, but this provider's {} has version {current}",
            self.name
        ))
        .detail("A newer release of the provider wrote it. Go back to that release.")
    }

    fn require_known(&self, what: &str, state: &Value, diags: &mut Diagnostics) -> Outcome<()> {
        let unknown = state.first_unknown().map(|path| PathError::at(path, "is unknown"));
        self.require(what, unknown.into_iter().collect(), diags)
    }

    fn require(&self, what: &str, faults: Vec<PathError>, diags: &mut Diagnostics) -> Outcome<()> {
        if faults.is_empty() { Ok(()) } else { Err(self.blame(what, faults, diags)) }
    }

    fn blame(&self, what: &str, faults: Vec<PathError>, diags: &mut Diagnostics) -> Failed {
        let (provider, name) = (self.provider.label(), self.name);
        for fault in faults {
            diags.fail(Diagnostic::error(format!("invalid {what}: {}", fault.message)).at(fault.path));
        }
        diags.fail(format!(
            "this is a bug in {name} of the provider {provider}; please report it to that provider"
        ))
    }
}
