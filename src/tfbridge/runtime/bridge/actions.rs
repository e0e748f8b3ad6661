//! Actions, as resources: one runs when it is created, and again when its triggers change.

use std::time::Duration;

use super::change::Existing;
use super::diff::DiffRequest;
use super::notes::fresh_id;
use super::operations::Operations;
use super::read::ReadResult;
use super::write::{ApplyRequest, ApplyResult};
use super::{Bridge, Call, Notice};
use crate::shim::provider::Outcome;
use crate::shim::schema::Kind;
use crate::shim::value::{Text, Value};
use crate::tfbridge::mapping::convert::{Strictness, to_value};
use crate::tfbridge::mapping::{Entity, Field};
use crate::tfbridge::resource::diff::{DiffResult, Place, changes};
use crate::tfbridge::resource::state;

/// An action's outputs are the inputs that it last had. They need not fit a later schema.
fn last_config(entity: &Entity, old: &Existing) -> Value {
    let member = |field: &Field| {
        let stored = to_value(&field.shape, old.outputs.get(&field.name), Strictness::Lenient).ok();
        let stored = stored.filter(|value| !value.is_null());
        (field.tf_name.clone(), stored.unwrap_or_else(|| field.absent.clone()))
    };
    Value::map(entity.object().fields().iter().map(member))
}

pub(super) struct Action<'a> {
    pub bridge: &'a Bridge,
    pub triggers: Text,
}

impl Action<'_> {
    /// The provider knows nothing of them.
    fn without_triggers(&self, config: &Value) -> Value {
        Value::map(config.fields().clone().into_iter().filter(|(name, _)| *name != self.triggers))
    }
}

#[async_trait::async_trait]
impl Operations for Action<'_> {
    async fn validate(&self, call: &mut Call, config: &Value) -> Outcome<()> {
        let (server, _) = self.bridge.server(Kind::Action, &call.entity, &mut call.diags)?;
        let config = self.without_triggers(config);
        server.validate(Kind::Action, &call.entity.tf_name, &config, &mut call.diags).await
    }

    async fn diff(&self, call: &mut Call, request: DiffRequest<'_>) -> Outcome<DiffResult> {
        let DiffRequest { old, inputs, .. } = request;
        let (prior, planned) =
            (&last_config(&call.entity, old), &call.convert(&inputs, Strictness::Lenient)?);
        let root =
            Place { shape: &call.entity.shape, prior, planned, old_output: &old.outputs, input: &inputs };
        Ok(DiffResult::of_outputs(changes(root, &old.inputs, &[])))
    }

    /// A failed run stores nothing, so the next `pulumi up` runs the action again.
    async fn apply(
        &self,
        call: &mut Call,
        old: Option<&Existing>,
        request: &mut ApplyRequest,
    ) -> Outcome<ApplyResult> {
        let (entity, Self { bridge, triggers }) = (call.entity.clone(), self);
        let stored = call.convert(&request.inputs, Strictness::Lenient)?;
        let is_same = |old| last_config(&entity, old).get(triggers).is_known_equal(stored.get(triggers));
        if !old.is_some_and(is_same) {
            let mut inputs = request.inputs.clone();
            bridge.require_write_only(call, &mut inputs)?;
            let config = self.without_triggers(&call.convert(&inputs, Strictness::Lenient)?);
            let (server, _) = bridge.server(Kind::Action, &entity, &mut call.diags)?;
            server.plan_action(&entity.tf_name, &config, &mut call.diags).await?;
            if !request.preview {
                let progress = |message| (bridge.notify)(&call.urn, Notice::Info(message));
                server.invoke_action(&entity.tf_name, &config, &progress, &mut call.diags).await?;
            }
        }
        let id = if old.is_none() && !request.preview { fresh_id() } else { String::new() };
        let (outputs, _) = state::visible(&entity, &stored, &call.marks(&request.inputs));
        Ok(ApplyResult { id, outputs, failure: None })
    }

    async fn read(&self, call: &mut Call, old: Existing) -> Outcome<Option<ReadResult>> {
        // An import sends no inputs, while a stored action may well have empty ones.
        if old.inputs.is_null() && old.outputs.members().is_empty() {
            return Err(call.diags.fail("an action leaves nothing to import; declare it without `import`"));
        }
        Ok(Some(ReadResult { id: old.id, outputs: old.outputs, inputs: old.inputs }))
    }

    async fn delete(&self, _: &mut Call, _: &Existing, _: Option<Duration>) -> Outcome<()> {
        Ok(())
    }
}
