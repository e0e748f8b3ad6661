//! What can be asked of a provider, in values and without any wire format.

use std::sync::Arc;
use std::time::SystemTime;

use async_trait::async_trait;
use bytes::Bytes;

use super::diagnostics::{Diagnostics, Failed};
use super::schema::{Kind, ProviderSchema, Schema};
use super::value::{Path, Value};

/// A resource as its provider last described it. There is no `Debug`: private bytes can hold secrets.
#[derive(Clone, Default)]
pub struct Instance {
    /// Null if the resource does not exist.
    pub state: Value,
    pub private: Bytes,
    /// Null if the provider gave none.
    pub identity: Value,
}

/// JSON under the schema version that it was written with.
#[derive(Clone)]
pub struct Versioned {
    pub version: i64,
    pub json: serde_json::Value,
}

/// A resource as it is stored. Only its provider can read this, through an upgrade.
#[derive(Clone)]
pub struct Stored {
    pub state: Versioned,
    pub private: Bytes,
    pub identity: Option<Versioned>,
}

/// Where a stored resource comes from, when it moves to another type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    pub provider: String,
    pub type_name: String,
}

pub struct Planned {
    pub instance: Instance,
    /// Candidates only: see [`super::plan::forcing_paths`].
    pub requires_replace: Vec<Path>,
    /// SDKv2 cannot keep the rules for plans, and says so.
    pub legacy: bool,
}

pub struct Applied {
    pub instance: Instance,
    pub legacy: bool,
    /// The provider reported an error beside this state, or the state is only what could be decoded.
    pub failure: Option<Failed>,
}

pub enum ImportKey {
    Id(String),
    Identity(Value),
}

/// An open ephemeral resource.
#[derive(Clone)]
pub struct Lease {
    pub private: Option<Bytes>,
    pub renew_at: Option<SystemTime>,
}

pub struct Listed {
    pub identity: Value,
    pub display_name: String,
}

pub struct FunctionError {
    pub text: String,
    pub argument: Option<usize>,
}

pub type Outcome<T> = Result<T, Failed>;

/// One method for each call of the plugin protocol. `name` is a type name, such as `aws_vpc`.
#[async_trait]
pub trait Provider: Send + Sync {
    /// For messages.
    fn label(&self) -> &str;
    fn schema(&self) -> &Arc<ProviderSchema>;

    /// The schema of the settings as the provider gives it now. That in [`Self::schema`] may be a cached one.
    async fn current_config_schema(&self, diags: &mut Diagnostics) -> Outcome<Arc<Schema>>;
    /// Answers with the prepared configuration, if the provider gives one.
    async fn validate_config(&self, config: &Value, diags: &mut Diagnostics) -> Outcome<Option<Value>>;
    async fn configure(&self, config: &Value, diags: &mut Diagnostics) -> Outcome<()>;
    /// Asks running calls to end early, and refuses applies until the next [`Self::configure`].
    async fn stop(&self);
    async fn shut_down(&self);

    async fn validate(&self, kind: Kind, name: &str, config: &Value, diags: &mut Diagnostics) -> Outcome<()>;
    async fn upgrade(&self, name: &str, state: &Versioned, diags: &mut Diagnostics) -> Outcome<Value>;
    async fn upgrade_identity(
        &self,
        name: &str,
        identity: &Versioned,
        diags: &mut Diagnostics,
    ) -> Outcome<Value>;
    async fn move_state(
        &self,
        name: &str,
        from: &Origin,
        stored: &Stored,
        diags: &mut Diagnostics,
    ) -> Outcome<Instance>;
    async fn read(&self, name: &str, current: &Instance, diags: &mut Diagnostics) -> Outcome<Instance>;
    /// Answers with the stubs of type `name`.
    async fn import(&self, name: &str, key: &ImportKey, diags: &mut Diagnostics) -> Outcome<Vec<Instance>>;
    async fn plan(
        &self,
        name: &str,
        prior: &Instance,
        proposed: &Value,
        config: &Value,
        diags: &mut Diagnostics,
    ) -> Outcome<Planned>;
    /// Fails only if there is no answer. An answer with an error is an [`Applied`] with a failure.
    async fn apply(
        &self,
        name: &str,
        prior: &Value,
        planned: &Instance,
        config: &Value,
        diags: &mut Diagnostics,
    ) -> Outcome<Applied>;

    async fn read_data(&self, name: &str, config: &Value, diags: &mut Diagnostics) -> Outcome<Value>;
    async fn call(
        &self,
        name: &str,
        arguments: &[Value],
        diags: &mut Diagnostics,
    ) -> Outcome<Result<Value, FunctionError>>;
    async fn open(&self, name: &str, config: &Value, diags: &mut Diagnostics) -> Outcome<(Value, Lease)>;
    async fn renew(&self, name: &str, lease: &Lease, diags: &mut Diagnostics) -> Outcome<Lease>;
    async fn close(&self, name: &str, lease: &Lease, diags: &mut Diagnostics) -> Outcome<()>;
    /// Validates, then lists.
    async fn list(
        &self,
        name: &str,
        config: &Value,
        limit: i64,
        diags: &mut Diagnostics,
    ) -> Outcome<Vec<Listed>>;
    async fn plan_action(&self, name: &str, config: &Value, diags: &mut Diagnostics) -> Outcome<()>;
    async fn invoke_action(
        &self,
        name: &str,
        config: &Value,
        progress: &(dyn Fn(String) + Send + Sync),
        diags: &mut Diagnostics,
    ) -> Outcome<()>;
}
