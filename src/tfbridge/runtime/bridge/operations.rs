//! The operations on a resource. To Pulumi, Terraform's managed resources and its actions are both resources.

use std::time::Duration;

use super::change::Existing;
use super::diff::DiffRequest;
use super::read::ReadResult;
use super::write::{ApplyRequest, ApplyResult};
use super::{Bridge, Call};
use crate::shim::provider::Outcome;
use crate::shim::value::Value;
use crate::tfbridge::resource::diff::DiffResult;

#[async_trait::async_trait]
pub trait Operations: Send + Sync {
    async fn validate(&self, call: &mut Call, config: &Value) -> Outcome<()>;
    async fn diff(&self, call: &mut Call, request: DiffRequest<'_>) -> Outcome<DiffResult>;
    /// An update of `old`, or else a create.
    async fn apply(
        &self,
        call: &mut Call,
        old: Option<&Existing>,
        request: &mut ApplyRequest,
    ) -> Outcome<ApplyResult>;
    /// `None` if there is no such resource.
    async fn read(&self, call: &mut Call, old: Existing) -> Outcome<Option<ReadResult>>;
    async fn delete(&self, call: &mut Call, old: &Existing, timeout: Option<Duration>) -> Outcome<()>;
}

pub(super) struct Managed<'a>(pub &'a Bridge);

#[async_trait::async_trait]
impl Operations for Managed<'_> {
    async fn validate(&self, call: &mut Call, config: &Value) -> Outcome<()> {
        self.0.resource(&call.entity, &mut call.diags)?.0.validate(config, &mut call.diags).await
    }

    async fn diff(&self, call: &mut Call, request: DiffRequest<'_>) -> Outcome<DiffResult> {
        let (old, mut inputs) = (self.0.as_providers(call, request.old), request.inputs);
        self.0.inputs_as_providers(call, &mut inputs);
        self.0.diff(call, DiffRequest { old: &old, inputs, ignore: request.ignore }).await
    }

    async fn apply(
        &self,
        call: &mut Call,
        old: Option<&Existing>,
        request: &mut ApplyRequest,
    ) -> Outcome<ApplyResult> {
        let old = old.map(|old| self.0.as_providers(call, old));
        self.0.inputs_as_providers(call, &mut request.inputs);
        if let Some(old) = old {
            self.0.update(call, &old, request).await
        } else {
            self.0.create(call, request).await
        }
    }

    async fn read(&self, call: &mut Call, old: Existing) -> Outcome<Option<ReadResult>> {
        let old = if call.entity.is_static { self.0.as_providers(call, &old).into_owned() } else { old };
        self.0.read(call, old).await
    }

    async fn delete(&self, call: &mut Call, old: &Existing, timeout: Option<Duration>) -> Outcome<()> {
        let old = self.0.as_providers(call, old);
        self.0.delete(call, &old, timeout).await
    }
}
