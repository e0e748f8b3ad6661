//! Actions, as resources: one runs when it is created, and again when its triggers change.

use super::change::Existing;
use super::notes::fresh_id;
use super::write::{ApplyRequest, ApplyResult};
use super::{Bridge, Call, Notice};
use crate::shim::provider::Outcome;
use crate::shim::schema::Kind;
use crate::shim::value::Value;
use crate::tfbridge::mapping::convert::{Strictness, to_value};
use crate::tfbridge::mapping::{Entity, Field};
use crate::tfbridge::pulumi::property::Property;
use crate::tfbridge::resource::diff::{Change, Place, changes};
use crate::tfbridge::resource::state;

/// The configuration without the triggers, of which the provider knows nothing.
fn providers_part(entity: &Entity, config: &Value) -> Value {
    Value::map(config.fields().clone().into_iter().filter(|(name, _)| Some(name) != entity.triggers.as_ref()))
}

/// An action's outputs are the inputs that it last had. They need not fit a later schema.
fn last_config(entity: &Entity, old: &Existing) -> Value {
    let member = |field: &Field| {
        let stored = to_value(&field.shape, old.outputs.get(&field.name), Strictness::Lenient).ok();
        (
            field.tf_name.clone(),
            stored.filter(|value| !value.is_null()).unwrap_or_else(|| field.absent.clone()),
        )
    };
    Value::map(entity.object().fields().iter().map(member))
}

pub(super) fn diff(call: &mut Call, old: &Existing, inputs: &Property) -> Outcome<Vec<Change>> {
    let (prior, planned) = (last_config(&call.entity, old), call.convert(inputs, Strictness::Lenient)?);
    Ok(changes(
        Place {
            shape: &call.entity.shape,
            prior: &prior,
            planned: &planned,
            old_output: &old.outputs,
            input: inputs,
        },
        &old.inputs,
        &[],
    ))
}

impl Bridge {
    pub(super) async fn validate_action(&self, call: &mut Call, config: &Value) -> Outcome<()> {
        let (server, _) = self.server(Kind::Action, &call.entity, &mut call.diags)?;
        server
            .validate(
                Kind::Action,
                &call.entity.tf_name,
                &providers_part(&call.entity, config),
                &mut call.diags,
            )
            .await
    }

    /// A failed run stores nothing, so the next `pulumi up` runs the action again.
    pub(super) async fn run_action(
        &self,
        call: &mut Call,
        old: Option<&Existing>,
        request: &ApplyRequest,
    ) -> Outcome<ApplyResult> {
        let entity = call.entity.clone();
        let stored = call.convert(&request.inputs, Strictness::Lenient)?;
        let triggers = entity.triggers.as_deref().unwrap_or_default();
        if old.is_none_or(|old| !last_config(&entity, old).get(triggers).is_known_equal(stored.get(triggers)))
        {
            let mut inputs = request.inputs.clone();
            self.require_write_only(call, &mut inputs)?;
            let config = providers_part(&entity, &call.convert(&inputs, Strictness::Lenient)?);
            let (server, _) = self.server(Kind::Action, &entity, &mut call.diags)?;
            server.plan_action(&entity.tf_name, &config, &mut call.diags).await?;
            if !request.preview {
                let progress = |message| (self.notify)(&call.urn, Notice::Info(message));
                server.invoke_action(&entity.tf_name, &config, &progress, &mut call.diags).await?;
            }
        }
        let id = if old.is_none() && !request.preview { fresh_id() } else { String::new() };
        Ok(ApplyResult {
            id,
            outputs: state::visible(&entity, &stored, &call.marks(&request.inputs)).0,
            failure: None,
        })
    }
}
