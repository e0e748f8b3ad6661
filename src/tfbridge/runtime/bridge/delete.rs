//! Delete, which must take nothing with it that the stack keeps.

use std::time::Duration;

use super::change::{Existing, read_if_possible};
use super::run_state::Stage;
use super::survivors::Created;
use super::write::timeout_entry;
use super::{Bridge, Call, Notice};
use crate::shim::diagnostics::{Diagnostic, Diagnostics};
use crate::shim::lifecycle::{Action, Plan, Resource};
use crate::shim::provider::{Instance, Outcome};
use crate::shim::value::Value;
use crate::tfbridge::pulumi::property::urn;
use crate::tfbridge::resource::inputs::timeouts;
use crate::tfbridge::resource::replacement::staleness::Staleness;
use crate::tfbridge::resource::state;

/// Of the dependents that may block a delete.
const MOST_NAMED: usize = 10;

impl Bridge {
    pub(super) async fn delete(
        &self,
        call: &mut Call,
        old: &Existing,
        timeout: Option<Duration>,
    ) -> Outcome<()> {
        let entity = call.entity.clone();
        self.run().close_cascade(&call.urn);
        let (resource, _) = self.resource(&entity, &mut call.diags)?;
        let prior = self.load(call, &resource, old).await?;
        let urn = call.urn.clone();
        let entry = prior.entry(&urn, &old.id);
        let (has_twin, successor) = {
            let run = self.run();
            (run.survivors.has_twin(&entry, &run.run_notes), run.survivors.successor(&entry))
        };
        if has_twin && !is_apart(&resource, &prior.instance, successor.as_deref()).await {
            let warning =
                "the old object was not deleted: it has the same ID or identity as one that the stack keeps";
            let advice = "To have it deleted before its replacement is created, set `deleteBeforeReplace: true`. If the two \
                 are different objects after all, as in two regions, delete the old one yourself.";
            call.diags.warn(Diagnostic::warning(warning).detail(advice));
            return Ok(());
        }

        let current = match prior.staleness {
            Staleness::Current => Some(prior.instance.clone()),
            _ => read_if_possible(call, &resource, &prior.instance).await,
        };
        if let Some(mut current) = current {
            if let Some((name, timeout)) = timeout_entry(call, "delete", timeout) {
                current = timeouts::for_delete(&entity.schema.block, current, name, timeout);
            }
            let intact = match successor {
                Some(created) => repair_plan(&resource, &created).await.is_none().then_some(created),
                None => None,
            };
            if let Err(failure) = resource.destroy(&current, &mut call.diags).await {
                self.explain_failed_delete(call, old, intact.is_some());
                return Err(failure);
            }
            if let Some(created) = intact {
                self.repair(call, &resource, &created).await;
            }
        }
        let mut run = self.run();
        run.progress(&urn).stage = Stage::Deleted;
        run.survivors.remove(&entry);
        run.note_came_or_went(&old.id);
        run.clear_suspicion(&urn, &old.id);
        Ok(())
    }

    fn explain_failed_delete(&self, call: &mut Call, old: &Existing, has_successor: bool) {
        let mut run = self.run();
        // It may have failed because the object is gone, or left it so.
        run.suspect(&call.urn, &old.id);
        if has_successor || !run.was_checked(&call.urn) {
            return;
        }
        let kept = run.kept_dependents.get(&call.urn).map(Vec::as_slice).unwrap_or_default();
        let listed: String = kept.iter().take(MOST_NAMED).flat_map(|urn| ["\n  ", urn]).collect();
        let kept = if kept.is_empty() { String::new() } else { format!(" These were kept:{listed}") };
        call.diags.fail(format!(
            "{} was to be deleted for its replacement, and is unchanged. If a resource still uses it, remove that one \
             with `pulumi destroy --target URN --target-dependents`; the next `pulumi up` makes it again.{kept}",
            urn::name(&call.urn),
        ));
    }

    /// Two objects with different IDs can still be one thing, such as a file whose ID is a hash of its content.
    /// The old one is gone by now, so a failure here is no failure of the Delete.
    async fn repair(&self, call: &mut Call, resource: &Resource<'_>, created: &Created) {
        let Some(plan) = repair_plan(resource, created).await else { return };
        let mut diags = Diagnostics::default();
        let repaired = async {
            let made = match plan.action {
                Action::Replace => {
                    resource.destroy(&plan.prior, &mut diags).await?;
                    let create = resource.plan(Instance::default(), &created.config, &[], &mut diags).await?;
                    resource.apply(&create, &mut diags).await?
                }
                _ => resource.apply(&plan, &mut diags).await?,
            };
            let id = |instance: &Instance| state::id_of(&call.entity, &instance.state);
            if !made.instance.state.is_null() && id(&made.instance) != id(&created.instance) {
                // A Delete cannot store it, so it would be lost.
                resource.destroy(&made.instance, &mut diags).await?;
                return Err(diags.fail("it came back with another ID"));
            }
            made.failure.map_or(Ok(()), Err)
        };
        let (name, harm) = (urn::name(&call.urn), "deleting the old object undid the new one");
        if repaired.await.is_ok() {
            let cure = "`deleteBeforeReplace: true` avoids the gap";
            return (self.notify)(
                &call.urn,
                Notice::Info(format!("{name}: {harm}, so that was made again; {cure}")),
            );
        }
        let causes: Vec<_> = diags.errors().map(|error| error.summary.as_str()).collect();
        let warning =
            Diagnostic::warning(format!("{harm}, which could not be made again: {}", causes.join("; ")));
        call.diags.warn(warning.detail("Set `deleteBeforeReplace: true`, and run `pulumi up --refresh`."));
        if let Some(id) = state::id_of(&call.entity, &created.instance.state) {
            self.run().suspect(&call.urn, &id);
        }
    }
}

/// What would bring a created object back to its configuration. `None` if it is there, or if that cannot be told.
async fn repair_plan(resource: &Resource<'_>, created: &Created) -> Option<Plan> {
    let diags = &mut Diagnostics::default();
    let current = resource.read(&created.instance, diags).await.ok()?;
    if current.as_ref().is_some_and(|current| current.state == created.instance.state) {
        return None;
    }
    let plan = resource.plan(current.unwrap_or_default(), &created.config, &[], diags).await.ok()?;
    (plan.action != Action::NoOp).then_some(plan)
}

/// Whether two objects with one ID are two all the same, as files are whose ID is a hash of their content: the
/// provider tells them apart by something that forces a replacement, and the create has left the old one as it was.
async fn is_apart(resource: &Resource<'_>, old: &Instance, successor: Option<&Created>) -> bool {
    /// SDKv2 reads an unset value now as null and now as empty.
    fn outline(value: &Value) -> Value {
        if value.is_zero() { Value::Null } else { value.map_children(|_, child| outline(child)) }
    }
    let (Some(created), diags) = (successor, &mut Diagnostics::default()) else { return false };
    let plan = resource.plan(old.clone(), &created.config, &[], diags).await;
    plan.is_ok_and(|plan| plan.action == Action::Replace)
        && matches!(resource.read(old, diags).await, Ok(Some(read)) if outline(&read.state) == outline(&old.state))
}
