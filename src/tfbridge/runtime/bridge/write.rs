//! Create and Update. Each plans afresh: nothing carries over from a preview.

use std::time::Duration;

use super::change::{Existing, plan};
use super::notes::fresh_id;
use super::recipes::Recipe;
use super::run_state::Stage;
use super::survivors::StackEntry;
use super::{Bridge, Call};
use crate::shim::diagnostics::{Diagnostic, Failed};
use crate::shim::lifecycle::{Action, ApplyOutcome, Resource};
use crate::shim::provider::{Instance, Outcome};
use crate::shim::value::Value;
use crate::tfbridge::mapping::Entity;
use crate::tfbridge::mapping::convert::{SecretMatcher, Strictness, rounded_paths};
use crate::tfbridge::pulumi::property::{Property, wire};
use crate::tfbridge::resource::inputs::timeouts;
use crate::tfbridge::resource::replacement::staleness::Staleness;
use crate::tfbridge::resource::state::{self, History, Marks, Record};

/// A resource that comes with an error travels in a header, in base64. The engine takes 16 MiB there, and past
/// that closes the connection, with every other call on it.
const LARGEST_WITH_FAILURE: usize = 11 << 20;

/// What a resource is to become.
pub struct ApplyRequest {
    pub inputs: Property,
    pub preview: bool,
    pub timeout: Option<Duration>,
    /// The paths in `ignoreChanges`.
    pub ignore: Vec<String>,
}

/// A resource that exists. With a failure it must be stored all the same.
pub struct ApplyResult {
    /// Empty in a preview, and after an update, which cannot change it.
    pub id: String,
    pub outputs: Property,
    pub failure: Option<Failed>,
}

impl Bridge {
    /// As in Terraform, an object that comes with an error is stored, and tainted.
    pub(super) async fn create(&self, call: &mut Call, request: &mut ApplyRequest) -> Outcome<ApplyResult> {
        let entity = call.entity.clone();
        let unplanned = self.run().begin_step(&call.urn);
        drop(unplanned);
        let (resource, origin) = self.resource(&entity, &mut call.diags)?;
        let (config, timed) = self.configure_change(call, request, "create")?;
        let plan = resource.plan(Instance::default(), &timed, &[], &mut call.diags).await?;
        let marks = call.marks(&request.inputs);
        if request.preview {
            return Ok(previewed(call, &own_timeouts(&plan.planned.state, &config, &timed), &marks));
        }

        let ApplyOutcome { mut instance, failure } = resource.apply(&plan, &mut call.diags).await?;
        let stage = self.run().progress(&call.urn).stage;
        if failure.is_some() {
            advise_on_collision(call, stage);
        }
        if instance.state.is_null() {
            return Err(failure.unwrap_or_else(|| call.diags.fail("the provider created nothing")));
        }
        instance.state = own_timeouts(&instance.state, &config, &timed);
        let history = History {
            tainted: failure.is_some(),
            needs_read: false,
            release: Some(self.release(&resource)),
            incarnation: Some(fresh_id()),
        };
        let mut record =
            Record { stored: resource.store_all_but_state(&instance), origin: Some(origin), history };
        let (mut outputs, matcher) = store(call, &instance.state, &record, &marks);
        let id = id_of(&entity, &instance.state, &matcher).unwrap_or_else(fresh_id);
        if failure.is_some() && !fits_with_failure(&outputs) {
            outputs = reduced(call, &resource, instance.clone(), &mut record, &marks);
        }
        let incarnation = record.history.incarnation.as_deref();
        let entry = StackEntry { urn: &call.urn, id: &id, instance: &instance, incarnation };
        if failure.is_none() && stage != Stage::Deleted {
            match self.recipes.put(&resource, Recipe { instance: instance.clone(), config }) {
                Ok(place) => self.run().survivors.add_recipe(&entry, place),
                Err(error) => tracing::warn!("a recipe is not kept: {error}"),
            }
        }
        let run = &mut *self.run();
        run.note_came_or_went(&id);
        run.survivors.add_created(&entry, stage == Stage::Replacing, &mut run.run_notes);
        if matcher.is_in(&id) {
            let warning =
                "the provider made this resource's ID from a secret, and Pulumi stores IDs in the clear";
            let advice = "Do not name a resource after a value that must stay secret.";
            call.diags.warn(Diagnostic::warning(warning).detail(advice));
        }
        Ok(ApplyResult { id, outputs, failure })
    }

    /// The engine cannot turn an update into a replacement, so a plan that demands one fails and changes nothing.
    pub(super) async fn update(
        &self,
        call: &mut Call,
        old: &Existing,
        request: &mut ApplyRequest,
    ) -> Outcome<ApplyResult> {
        let entity = call.entity.clone();
        let (resource, origin) = self.resource(&entity, &mut call.diags)?;
        let (config, timed) = self.configure_change(call, request, "update")?;
        self.run().old_outputs.remove(&call.urn);
        let mut prior = self.load(call, &resource, old).await?;
        // The new state will count as this release's, so it is read even if nothing is to be applied.
        let exists = prior.staleness == Staleness::Current || prior.read(call, &resource).await?;
        let planned =
            if exists { plan(call, &resource, &mut prior, &config, &request.ignore).await? } else { None };
        // A timeout alone is no reason to apply.
        let planned = match planned {
            Some(planned) if planned.action == Action::Update && timed != config => {
                plan(call, &resource, &mut prior, &timed, &request.ignore).await?
            }
            other => other,
        };
        let Some(planned) = planned else {
            self.run().suspect(call, &old.id);
            let error = Diagnostic::error("the object no longer exists, but an update was announced");
            return Err(call.diags.fail(error.detail("Run `pulumi up --refresh` to make it again.")));
        };
        if planned.action == Action::Replace || prior.history.tainted {
            let because: Vec<_> =
                planned.forcing.iter().map(|path| entity.shape.pulumi_path(path).to_string()).collect();
            let error = Diagnostic::error(format!(
                "the provider now demands a replacement ({}), but an update was announced",
                because.join(", ")
            ));
            return Err(call
                .diags
                .fail(error.detail("Nothing was changed. Run `pulumi refresh`, then preview again.")));
        }

        let marks = Marks { old_outputs: &old.outputs, ..call.marks(&request.inputs) };
        if request.preview {
            return Ok(previewed(call, &own_timeouts(&planned.planned.state, &config, &timed), &marks));
        }
        let as_before = |failure| ApplyOutcome { instance: planned.prior.clone(), failure };
        let ApplyOutcome { instance, failure } = match planned.action {
            Action::NoOp => as_before(None),
            _ => match resource.apply(&planned, &mut call.diags).await {
                Ok(ApplyOutcome { instance, failure }) if instance.state.is_null() => as_before(failure),
                Ok(ApplyOutcome { instance, failure }) => {
                    let state = own_timeouts(&instance.state, &config, &timed);
                    ApplyOutcome { instance: Instance { state, ..instance }, failure }
                }
                Err(failure) => as_before(Some(failure)),
            },
        };
        let ids = [&prior.instance, &instance].map(|instance| state::id_of(&entity, &instance.state));
        if matches!(&ids, [Some(before), Some(after)] if before != after) {
            let warning = "the provider changed this resource's ID, which Pulumi cannot store in an update";
            let advice =
                "Run `pulumi refresh` and then `pulumi up`, so that what refers to it gets the new ID.";
            call.diags.warn(Diagnostic::warning(warning).detail(advice));
        }
        // Whatever state comes with an error may be untrue: SDKv2 returns the wanted values, the framework the old.
        let history = History {
            needs_read: failure.is_some(),
            release: Some(self.release(&resource)),
            ..prior.history
        };
        let record =
            Record { stored: resource.store_all_but_state(&instance), origin: Some(origin), history };
        let (outputs, _) = store(call, &instance.state, &record, &marks);
        match failure {
            // A plain error leaves the old state, which has more than a reduced one would.
            Some(failure) if !fits_with_failure(&outputs) => {
                self.run().suspect(call, &old.id);
                Err(failure)
            }
            failure => {
                self.run().clear_suspicion(call, &old.id);
                Ok(ApplyResult { id: String::new(), outputs, failure })
            }
        }
    }

    /// Completes the inputs. Gives the configuration that they make, and that with the custom timeout in it.
    fn configure_change(
        &self,
        call: &mut Call,
        request: &mut ApplyRequest,
        operation: &'static str,
    ) -> Outcome<(Value, Value)> {
        self.require_write_only(call, &mut request.inputs)?;
        let config = call.convert(&request.inputs, Strictness::Lenient)?;
        let timed = match timeout_entry(call, operation, request.timeout) {
            Some((entry, timeout)) => timeouts::fill(&call.entity.schema.block, &config, entry, timeout),
            None => config.clone(),
        };
        Ok((config, timed))
    }
}

/// Where the engine has created first, the old object may be what the new one collides with.
fn advise_on_collision(call: &mut Call, stage: Stage) {
    // Under `--replace` only the provider's words hint at an old object.
    let sounds_like_one = |error: &Diagnostic| {
        let text = format!("{} {}", error.summary, error.detail).to_lowercase();
        ["already", "exists", "conflict", "duplicate", "409"].iter().any(|word| text.contains(word))
    };
    let condition = match stage {
        Stage::Replacing => {
            "This create is part of a replacement, and the old object still exists. If the two collide"
        }
        Stage::New if call.diags.errors().any(sounds_like_one) => {
            "If this is a replacement under --replace or --target-replace, the old object still exists. In that case"
        }
        _ => return,
    };
    call.diags.fail(format!("{condition}, set `deleteBeforeReplace: true` on the resource."));
}

fn fits_with_failure(outputs: &Property) -> bool {
    wire::encode(outputs.members()).len() <= LARGEST_WITH_FAILURE
}

/// The outputs of a half-made object that is too large to store. They serve only to read and delete it.
fn reduced(
    call: &mut Call,
    resource: &Resource<'_>,
    mut instance: Instance,
    record: &mut Record,
    marks: &Marks<'_>,
) -> Property {
    call.diags.warn(
        "the half-made object is too large for Pulumi to store whole, so its largest values are left out",
    );
    if instance.private.len() > LARGEST_WITH_FAILURE / 2 {
        instance.private.clear();
    }
    loop {
        record.stored = resource.store_all_but_state(&instance);
        let (outputs, _) = store(call, &instance.state, record, marks);
        match state::without_largest(&instance.state).filter(|_| !fits_with_failure(&outputs)) {
            Some(smaller) => instance.state = smaller,
            None => return outputs,
        }
    }
}

pub(super) fn timeout_entry(
    call: &mut Call,
    operation: &'static str,
    timeout: Option<Duration>,
) -> Option<(&'static str, Duration)> {
    let (timeout, entry) = (timeout?, timeouts::entry(&call.entity.schema.block, operation));
    if entry.is_none() {
        call.diags.warn(format!(
            "customTimeouts.{operation} has no effect: the provider has no such timeout for this resource"
        ));
    }
    Some((entry?, timeout))
}

fn own_timeouts(state: &Value, config: &Value, timed: &Value) -> Value {
    if timed == config { state.clone() } else { timeouts::unfill(state, config) }
}

fn previewed(call: &Call, planned: &Value, marks: &Marks<'_>) -> ApplyResult {
    let (mut outputs, _) = state::visible(&call.entity, planned, marks);
    keep_unknown(marks.inputs, &mut outputs);
    ApplyResult { id: String::new(), outputs, failure: None }
}

/// SDKv2 plans some unknown inputs as empty, or as their old value.
fn keep_unknown(input: &Property, output: &mut Property) {
    match (input.plain(), output.plain_mut()) {
        (Property::Object(inputs), Property::Object(outputs)) => {
            for (key, input) in inputs.iter().filter(|(_, input)| input.has_unknown()) {
                keep_unknown(input, outputs.entry(key.clone()).or_default());
            }
        }
        (input, output) if input.has_unknown() && !output.has_unknown() => *output = Property::Unknown,
        _ => {}
    }
}

pub(super) fn store(
    call: &mut Call,
    state: &Value,
    record: &Record,
    marks: &Marks<'_>,
) -> (Property, SecretMatcher) {
    warn_of_rounding(call, state);
    state::encode(&call.entity, state, record, marks)
}

pub(super) fn warn_of_rounding(call: &mut Call, object: &Value) {
    for path in rounded_paths(&call.entity.shape, object) {
        let warning =
            Diagnostic::warning("has more digits than Pulumi's numbers hold, so the program sees it rounded");
        call.diags.warn(
            warning.detail("The provider keeps the exact value. A manifest can make it a string.").at(path),
        );
    }
}

/// An ID that a manifest builds is our own doing, and is not used if it would show a secret.
pub(super) fn id_of(entity: &Entity, state: &Value, matcher: &SecretMatcher) -> Option<String> {
    let is_built = !entity.rules.id.is_empty() || entity.rules.compute_id.is_some();
    state::id_of(entity, state).filter(|id| !(is_built && matcher.is_in(id)))
}
