//! Diff: the provider's calls for each of its three purposes. The decisions are in `replacement` and `diff`.

use std::borrow::Cow;

use super::change::{Existing, Prior, patterns, plan};
use super::run_state::Stage;
use super::{Bridge, Call, Notice};
use crate::shim::diagnostics::Diagnostic;
use crate::shim::lifecycle::{Action, Plan, Resource};
use crate::shim::provider::{Instance, Outcome};
use crate::shim::value::{Step, Value};
use crate::tfbridge::mapping::Entity;
use crate::tfbridge::mapping::convert::{Strictness, WITHHELD, to_property};
use crate::tfbridge::pulumi::property::{Property, urn, wire};
use crate::tfbridge::resource::diff::outdated::{inputs_with_changed_secrecy, is_outdated};
use crate::tfbridge::resource::diff::{Cause, DiffResult, Place, changes, unforeseeable};
use crate::tfbridge::resource::inputs::additions::would_collide;
use crate::tfbridge::resource::inputs::{reshape, write_only};
use crate::tfbridge::resource::replacement::dependents::{Cascade, Narrowed, Parent};
use crate::tfbridge::resource::replacement::order::{Convention, Order};
use crate::tfbridge::resource::replacement::staleness::Staleness;
use crate::tfbridge::resource::replacement::{DiffPurpose, PrecedingCall};
use crate::tfbridge::resource::state::{RESERVED, without_reserved};

pub struct DiffRequest<'a> {
    pub old: &'a Existing,
    pub inputs: Property,
    /// The paths in `ignoreChanges`.
    pub ignore: &'a [String],
}

/// The same, once its stored state is loaded.
struct Request<'a> {
    resource: Resource<'a>,
    old: &'a Existing,
    prior: Prior<'a>,
    inputs: Property,
    ignore: &'a [String],
}

impl Bridge {
    /// The engine has one call for three purposes. Assumes that its last Check or Read of this URN came here too.
    pub(super) async fn diff(&self, call: &mut Call, request: DiffRequest<'_>) -> Outcome<DiffResult> {
        let (entity, DiffRequest { old, mut inputs, ignore }) = (call.entity.clone(), request);
        let preceding = self.run().progress(&call.urn).preceding;
        let purpose = DiffPurpose::of(preceding, inputs.has_unknown());
        let (resource, _) = self.resource(&entity, &mut call.diags)?;
        let prior = self.load(call, &resource, old).await?;
        // Without a Check they are the stored ones, which may be older than the schema.
        reshape(&entity.shape, &mut inputs);
        let mut request = Request { resource, old, prior, inputs, ignore };
        let result = match purpose {
            DiffPurpose::Refresh => {
                request.prior.staleness = Staleness::Current;
                return Ok(self.planned(call, &mut request).await?.unwrap_or_default());
            }
            DiffPurpose::DependentProbe => self.probe(call, request).await?,
            DiffPurpose::Deployment => {
                let fresh_name = matches!(preceding, Some(PrecedingCall::Check { fresh_name: true, .. }));
                self.deployment(call, request, fresh_name).await?
            }
        };
        // Under `--diff`, the CLI does not say which resource a message is about.
        for remark in &result.remarks {
            (self.notify)(&call.urn, Notice::Info(format!("{}: {remark}", urn::name(&call.urn))));
        }
        Ok(result)
    }

    async fn deployment(
        &self,
        call: &mut Call,
        mut request: Request<'_>,
        fresh_name: bool,
    ) -> Outcome<DiffResult> {
        let (entity, old) = (call.entity.clone(), request.old);
        self.doubt_if_parent_went(call, old, &mut request.prior);
        let was_suspect = request.prior.staleness == Staleness::Suspect;
        let planned = if request.prior.history.tainted {
            Some(tainted(call, &request)?)
        } else {
            self.planned(call, &mut request).await?
        };
        let convention = if entity.is_static {
            Convention::Static { would_collide: would_collide(&entity, &old.inputs, &request.inputs) }
        } else {
            Convention::Terraform { fresh_name }
        };
        let order = Order::of(entity.rules.replace, convention, planned.is_none());
        let mut result = planned.unwrap_or_else(|| DiffResult::replacing(Cause::Gone, Vec::new()));
        result.put_provider_initiated_into_words();
        if let Some(reason) = self.reason_to_store_anew(call, &request, result.has_changes()) {
            result.store_anew(reason);
        }
        result.set_order(order);

        let attributes = old.outputs.members().as_slice().iter().map(|(key, output)| (key, output));
        let attributes = attributes.filter(|(key, _)| !RESERVED.contains(&key.as_str()));
        let old_outputs = result.has_changes().then(|| wire::encode(attributes));
        let mut run = self.run();
        run.progress(&call.urn).stage = Stage::Existing;
        if order == Order::Gone {
            // Its Delete is to find that out too. Its dependents are all in doubt, since no preview named them.
            run.suspect(call, &old.id);
            run.old_outputs.remove(&call.urn);
            return Ok(result);
        }
        run.survivors.add_existing(&request.prior.entry(&call.urn, &old.id));
        if let Some(old_outputs) = old_outputs {
            run.old_outputs.entry(call.urn.clone()).or_insert(old_outputs);
        } else {
            run.old_outputs.remove(&call.urn);
            if was_suspect {
                run.clear_suspicion(call, &old.id);
            }
        }
        Ok(result)
    }

    /// Answers with a replacement only if an input certainly changes, and the provider then demands one.
    async fn probe(&self, call: &mut Call, mut request: Request<'_>) -> Outcome<DiffResult> {
        let (entity, old) = (call.entity.clone(), request.old);
        let mut old_inputs = old.inputs.clone();
        reshape(&entity.shape, &mut old_inputs);
        let (parent, Narrowed { inputs, causes }) = match self.run().probed_cascade() {
            Some(open) => (Some(open.urn.clone()), open.cascade.narrow(&request.inputs, &old_inputs)),
            None => (None, Cascade::default().narrow(&request.inputs, &old_inputs)),
        };
        request.inputs = inputs;
        let parent_name = parent.as_deref().map_or("a resource that it refers to", urn::name);

        // What the provider says is about our guess at the inputs, so it is not shown, and a failure is doubt.
        let mut trial = self.call_about(&call.urn, entity.clone());
        let mut result = match () {
            () if request.prior.history.tainted => DiffResult::replacing(Cause::Tainted, Vec::new()),
            () if causes.is_empty() => DiffResult::default(),
            () => self.planned_as_stored(&mut trial, &request).await.unwrap_or_default(),
        };
        result.changes.retain(|change| causes.iter().any(|(input, _)| change.path.root() == Some(input)));
        result.explain_probe(parent_name, &causes);

        if !result.replaces() {
            let mut run = self.run();
            run.suspect(call, &old.id);
            if let Some(parent) = parent {
                run.kept_dependents.entry(parent).or_default().push(call.urn.clone());
            }
            return Ok(result);
        }
        self.run().runs_program = true;
        self.run().survivors.remove(&request.prior.entry(&call.urn, &old.id));
        if let Ok(successor) = self.plan_successor(&mut trial, &request.inputs).await
            && let Some(open) = self.run().probed_cascade()
        {
            add_parent(&mut open.cascade, call, &old.outputs, &successor, None);
        }
        Ok(result)
    }

    /// The planned outputs of a new object with these inputs.
    pub(super) async fn plan_successor(&self, call: &mut Call, inputs: &Property) -> Outcome<Property> {
        let entity = call.entity.clone();
        let (resource, _) = self.resource(&entity, &mut call.diags)?;
        let config = call.convert(inputs, Strictness::Lenient)?;
        let plan = resource.plan(Instance::default(), &config, &[], &mut call.diags).await?;
        Ok(to_property(&entity.shape, &plan.planned.state))
    }

    /// `None` if the object turns out to be gone.
    async fn planned(&self, call: &mut Call, request: &mut Request<'_>) -> Outcome<Option<DiffResult>> {
        let complete = self.with_write_only(call, &request.inputs);
        let config = call.convert(&complete, Strictness::Lenient)?;
        let plan = plan(call, &request.resource, &mut request.prior, &config, request.ignore).await?;
        Ok(plan.map(|plan| {
            if plan.action != Action::Replace {
                warn_of_unforeseeable(call, &request.inputs, &plan);
            }
            shown(call, request, plan, complete)
        }))
    }

    async fn planned_as_stored(&self, call: &mut Call, request: &Request<'_>) -> Outcome<DiffResult> {
        let complete = self.with_write_only(call, &request.inputs);
        let (config, ignored) =
            (call.convert(&complete, Strictness::Lenient)?, patterns(call, request.ignore)?);
        let plan = request.prior.plan(&request.resource, &config, &ignored, &mut call.diags).await?;
        Ok(shown(call, request, plan, complete))
    }

    fn with_write_only<'i>(&self, call: &Call, inputs: &'i Property) -> Cow<'i, Property> {
        let mut complete = Cow::Borrowed(inputs);
        if inputs.any(&|part| part.as_str() == Some(WITHHELD)) {
            self.restore_write_only(call, complete.to_mut());
        }
        complete
    }

    /// Only an update makes the engine store new outputs.
    fn reason_to_store_anew(&self, call: &Call, request: &Request<'_>, has_changes: bool) -> Option<String> {
        let Request { old, prior, inputs, .. } = request;
        if let Some(from) = &prior.moved_from {
            return Some(format!("its state moves from {from} to {}", call.entity.tf_name));
        }
        if has_changes {
            return None;
        }
        let mut marked = inputs_with_changed_secrecy(&old.inputs, &old.outputs, inputs);
        if marked.is_empty() {
            marked = call.exposed_outputs(old, &self.with_write_only(call, inputs), &prior.instance.state);
        }
        if !marked.is_empty() {
            return Some(format!("nothing changes but the secret mark on {}", marked.join(", ")));
        }
        is_outdated(&old.outputs, &to_property(&call.entity.shape, &prior.instance.state))
            .then(|| "nothing changes but the names or shapes of its outputs".to_owned())
    }
}

pub(super) fn add_parent(
    cascade: &mut Cascade,
    call: &Call,
    old_outputs: &Property,
    successor: &Property,
    generated_name: Option<&str>,
) {
    cascade.add(&Parent {
        name: urn::name(&call.urn),
        old_outputs: &without_reserved(old_outputs),
        successor,
        id: call.entity.object().by_terraform_name("id").map(|field| field.name.as_str()),
        generated_name,
    });
}

/// `complete` are the inputs with the write-only values that are at hand, which are all after a Check.
fn shown(call: &Call, request: &Request<'_>, mut plan: Plan, mut complete: Cow<'_, Property>) -> DiffResult {
    let entity = &call.entity;
    if let Cow::Owned(restored) = &mut complete
        && write_only::missing(&entity.shape, restored).is_some()
    {
        // The provider has compared with null, which is not what the program says.
        plan.forcing.retain(|path| !is_write_only(entity, path));
    }
    let root = Place {
        shape: &entity.shape,
        prior: &plan.prior.state,
        planned: &plan.planned.state,
        old_output: &request.old.outputs,
        input: &request.inputs,
    };
    let mut changes = changes(root, &request.old.inputs, &plan.forcing);
    call.hide_secrets(&mut changes, request.old, &complete, &plan.planned.state);
    DiffResult::of_outputs(changes)
}

/// A half-made object is not planned from, so the inputs are compared.
fn tainted(call: &mut Call, request: &Request<'_>) -> Outcome<DiffResult> {
    let (config, old_inputs) = (call.convert(&request.inputs, Strictness::Lenient)?, &request.old.inputs);
    let compare = |prior: &Value| {
        let (shape, input) = (&call.entity.shape, &request.inputs);
        changes(Place { shape, prior, planned: &config, old_output: old_inputs, input }, old_inputs, &[])
    };
    Ok(DiffResult::replacing(Cause::Tainted, request.prior.config().map(compare).unwrap_or_default()))
}

fn warn_of_unforeseeable(call: &mut Call, inputs: &Property, plan: &Plan) {
    for name in unforeseeable(call.entity.object(), inputs, &plan.planned.state) {
        let warning = Diagnostic::warning(
            "is not known yet, and the provider's plan does not show what follows from it",
        );
        let advice =
            "The update may change or replace this resource. `protect` makes it fail instead of replacing.";
        call.diags.warn(warning.detail(advice).at(vec![name.into()]));
    }
}

fn is_write_only(entity: &Entity, path: &[Step]) -> bool {
    let field = path.first().and_then(|step| {
        if let Step::Key(name) = step { entity.object().by_terraform_name(name) } else { None }
    });
    field.is_some_and(|field| field.write_only || field.shape.any_field(&|inner| inner.write_only))
}
