//! Delete, which must take nothing with it that the stack keeps.

use std::time::Duration;

use super::change::{Existing, read_if_possible};
use super::recipes::Recipe;
use super::run_state::Stage;
use super::survivors::Twins;
use super::write::timeout_entry;
use super::{Bridge, Call};
use crate::shim::diagnostics::{Diagnostic, Diagnostics};
use crate::shim::lifecycle::{Action, Plan, Resource};
use crate::shim::provider::{Instance, Outcome};
use crate::tfbridge::pulumi::property::urn;
use crate::tfbridge::resource::inputs::timeouts;
use crate::tfbridge::resource::replacement::staleness::Staleness;
use crate::tfbridge::resource::state;

/// Of the dependents that may block a delete.
const MOST_NAMED: usize = 10;

impl Bridge {
    /// The engine deletes a replaced entry whatever its successor is, so the old object is first held against those
    /// that the stack keeps. Assumes that the successor's Create or Diff came earlier in this run.
    pub(super) async fn delete(
        &self,
        call: &mut Call,
        old: &Existing,
        timeout: Option<Duration>,
    ) -> Outcome<()> {
        let entity = call.entity.clone();
        // Where a stack moves to `--modules`, the old entry has another token than its successor.
        let urn = urn::with_token(&call.urn, &entity.token);
        let unplanned = self.run().begin_step(&urn);
        if let Some(inputs) = unplanned {
            // As in Terraform, nothing is deleted for a successor that the provider refuses.
            self.plan_successor(call, &inputs).await?;
        }
        let (resource, _) = self.resource(&entity, &mut call.diags)?;
        let prior = self.load(call, &resource, old).await?;
        let entry = prior.entry(&urn, &old.id);
        let (twins, successor) = {
            let run = &mut *self.run();
            (run.survivors.twins(&entry, &run.run_notes), run.survivors.successor(&entry))
        };
        let successor = successor.and_then(|place| self.recipes.get(&resource, place).ok());
        let is_current = prior.staleness == Staleness::Current;
        let mut current = Some(prior.instance.clone());
        if !is_current || successor.is_some() {
            current = read_if_possible(call, &resource, &prior.instance).await;
        }
        let is_overwritten =
            |(read, new): (&Instance, &Recipe)| is_taken_over(&prior.instance, read, &new.instance);
        if current.as_ref().zip(successor.as_ref()).is_some_and(is_overwritten)
            || (twins != Twins::None
                && !is_apart(&resource, &prior.instance, twins, successor.as_ref()).await)
        {
            let warning = "the old object was not deleted: it is, or has the same ID or identity as, one that the stack keeps";
            let advice = "To have it deleted before its replacement is created, set `deleteBeforeReplace: true`. If the two \
                 are different objects after all, as in two regions, delete the old one yourself.";
            call.diags.warn(Diagnostic::warning(warning).detail(advice));
            return Ok(());
        }

        if let Some(mut current) = current.map(|read| if is_current { prior.instance.clone() } else { read })
        {
            if let Some((name, timeout)) = timeout_entry(call, "delete", timeout) {
                current = timeouts::for_delete(&entity.schema.block, current, name, timeout);
            }
            let intact = match successor {
                Some(created) => repair_plan(&resource, &created).await.is_none().then_some(created),
                None => None,
            };
            let mut diags = Diagnostics::default();
            let destroyed = resource.destroy(&current, &mut diags).await;
            if destroyed.is_ok() || !self.went_with_parent(&resource, old, &current).await {
                let destroyed = call.diags.absorb(diags).and(destroyed);
                destroyed.inspect_err(|_| self.explain_failed_delete(call, old, intact.is_some()))?;
            }
            if let Some(created) = intact {
                self.repair(call, &resource, &created).await;
            }
        }
        let mut run = self.run();
        run.progress(&urn).stage = Stage::Deleted;
        run.survivors.remove(&entry);
        run.note_came_or_went(&old.id);
        run.clear_suspicion(call, &old.id);
        Ok(())
    }

    /// The engine deletes what an earlier run left pending without regard to dependents, so the parent may go first.
    async fn went_with_parent(&self, resource: &Resource<'_>, old: &Existing, current: &Instance) -> bool {
        let parent_went = self.run().names_what_came_or_went(&old.inputs);
        parent_went && matches!(resource.read(current, &mut Diagnostics::default()).await, Ok(None))
    }

    fn explain_failed_delete(&self, call: &mut Call, old: &Existing, has_successor: bool) {
        let mut run = self.run();
        // It may have failed because the object is gone, or left it so.
        run.suspect(call, &old.id);
        if has_successor || !run.runs_program {
            return;
        }
        let kept = run.kept_dependents.get(&call.urn).map(Vec::as_slice).unwrap_or_default();
        let listed: String = kept.iter().take(MOST_NAMED).flat_map(|urn| ["\n  ", urn]).collect();
        let kept = if kept.is_empty() { String::new() } else { format!(" These were kept:{listed}") };
        call.diags.fail(format!(
            "{} stays in the stack. If a resource that uses it keeps it from going, remove that one with \
             `pulumi destroy --target URN --target-dependents`; the next `pulumi up` makes it again.{kept}",
            urn::name(&call.urn),
        ));
    }

    /// Two objects with different IDs can still be one thing, such as a file whose ID is a hash of its content.
    /// The old one is gone by now, so a failure here is no failure of the Delete.
    async fn repair(&self, call: &mut Call, resource: &Resource<'_>, created: &Recipe) {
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
        let outcome = match repaired.await {
            Ok(()) => "was made again".to_owned(),
            Err(_) => diags
                .errors()
                .fold("could not be made again".to_owned(), |text, error| text + ": " + &error.summary),
        };
        let warning =
            Diagnostic::warning(format!("deleting the old object undid the new one, which {outcome}"));
        call.diags.warn(warning.detail(
            "Run `pulumi up --refresh`: its stored outputs may be out of date, and what was attached to it may be gone. \
             In a replacement, `deleteBeforeReplace: true` avoids this.",
        ));
        if let Some(id) = state::id_of(&call.entity, &created.instance.state) {
            self.run().suspect(call, &id);
        }
    }
}

/// What would bring a created object back to its configuration. `None` if it is there, or if that cannot be told.
async fn repair_plan(resource: &Resource<'_>, created: &Recipe) -> Option<Plan> {
    let diags = &mut Diagnostics::default();
    let current = resource.read(&created.instance, diags).await.ok()?;
    if current.as_ref().is_some_and(|current| current.state == created.instance.state) {
        return None;
    }
    let plan = resource.plan(current.unwrap_or_default(), &created.config, &[], diags).await.ok()?;
    (plan.action != Action::NoOp).then_some(plan)
}

/// Whether a read of the old object shows the new one. Two objects can be alike in all but their IDs, so where
/// those differ, the old one must also have changed.
fn is_taken_over(old: &Instance, read: &Instance, new: &Instance) -> bool {
    let [old, read, new] = [old, read, new].map(|instance| instance.state.zeros_as_null());
    read == new || (read != old && read.with(&["id".into()], new.get("id")) == new)
}

/// Whether twins are two objects all the same, as files are whose ID is a hash of their content: they differ in
/// their names or in what forces a replacement, and the new one has left the old one as it was.
async fn is_apart(resource: &Resource<'_>, old: &Instance, twins: Twins, new: Option<&Recipe>) -> bool {
    let (mut differ, diags) = (twins == Twins::NamedOtherwise, &mut Diagnostics::default());
    if let Some(created) = new {
        let plan = resource.plan(old.clone(), &created.config, &[], diags).await;
        differ = plan.is_ok_and(|plan| plan.action == Action::Replace);
    }
    let is_untouched = |read: Instance| read.state.zeros_as_null() == old.state.zeros_as_null();
    differ && resource.read(old, diags).await.ok().flatten().is_some_and(is_untouched)
}
