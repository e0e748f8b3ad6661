//! Create, Update and Delete. Each plans afresh: nothing carries over from a preview.

use std::time::Duration;

use super::change::{Existing, load, plan};
use super::{Bridge, Call};
use crate::shim::diagnostics::{Diagnostic, Failed};
use crate::shim::lifecycle::{Action, Aftermath, Resource};
use crate::shim::provider::{Instance, Origin, Outcome};
use crate::shim::schema::Kind;
use crate::shim::value::Value;
use crate::tfbridge::convert::secrets::Echoes;
use crate::tfbridge::convert::{Reading, rounded_paths};
use crate::tfbridge::inputs::timeouts;
use crate::tfbridge::mapping::Entity;
use crate::tfbridge::property::Property;
use crate::tfbridge::state::{self, Marks, Record};

/// What a resource is to become.
pub struct Wanted {
    pub inputs: Property,
    pub preview: bool,
    pub timeout: Option<Duration>,
}

/// A resource that exists. With a failure it must be stored all the same.
pub struct Written {
    /// Empty in a preview, and after an update, which cannot change it.
    pub id: String,
    pub outputs: Property,
    pub failure: Option<Failed>,
}

impl Bridge {
    pub async fn create(&self, call: &mut Call, wanted: &mut Wanted) -> Outcome<Written> {
        let entity = call.entity.clone();
        if entity.kind == Kind::Action {
            return self.run_action(call, None, wanted).await;
        }
        let (resource, origin) = self.resource(&entity, &mut call.log)?;
        let (config, timed) = self.configure_change(call, wanted, "create")?;
        let plan = resource.plan(Instance::default(), &timed, &[], &mut call.log).await?;
        let marks = call.marks(&wanted.inputs);
        if wanted.preview {
            return Ok(previewed(call, &own_timeouts(&plan.planned.state, &config, &timed), &marks));
        }

        let Aftermath { mut instance, failure } = resource.apply(&plan, &mut call.log).await?;
        if instance.state.is_null() {
            return Err(failure.unwrap_or_else(|| call.log.fail("the provider created nothing")));
        }
        instance.state = own_timeouts(&instance.state, &config, &timed);
        let record =
            Record { stored: resource.store(&instance), origin: Some(origin), tainted: failure.is_some() };
        let (outputs, echoes) = store(call, &instance.state, &record, &marks);
        let id = id_of(&entity, &instance.state, &echoes).unwrap_or_else(fresh_id);
        if echoes.is_in(&id) {
            let warning = Diagnostic::warning(
                "the provider made this resource's ID from a secret, and Pulumi stores IDs in the clear",
            );
            call.log.warn(warning.detail("Do not name a resource after a value that must stay secret."));
        }
        Ok(Written { id, outputs, failure })
    }

    pub async fn update(
        &self,
        call: &mut Call,
        old: &Existing,
        wanted: &mut Wanted,
        ignore: &[String],
    ) -> Outcome<Written> {
        let entity = call.entity.clone();
        if entity.kind == Kind::Action {
            return self.run_action(call, Some(old), wanted).await;
        }
        let (resource, origin) = self.resource(&entity, &mut call.log)?;
        let (config, timed) = self.configure_change(call, wanted, "update")?;
        let prior = load(call, &resource, old).await?;
        let mut planned = plan(call, &resource, &prior, &config, ignore).await?;
        // A timeout alone is no reason to apply.
        if planned.action == Action::Update && timed != config {
            planned = plan(call, &resource, &prior, &timed, ignore).await?;
        }
        if planned.action == Action::Replace || prior.tainted {
            let because: Vec<_> =
                planned.forcing.iter().map(|path| entity.shape.spell(path).to_string()).collect();
            let error = Diagnostic::error(format!(
                "the provider now demands a replacement ({}), but an update was announced",
                because.join(", ")
            ));
            return Err(call
                .log
                .fail(error.detail("Nothing was changed. Run `pulumi refresh`, then preview again.")));
        }

        let marks = Marks { old_outputs: &old.outputs, ..call.marks(&wanted.inputs) };
        let Aftermath { mut instance, failure } = match planned.action {
            _ if wanted.preview => {
                return Ok(previewed(call, &own_timeouts(&planned.planned.state, &config, &timed), &marks));
            }
            Action::NoOp => return Ok(updated(call, &resource, origin, &planned.prior, &marks, None)),
            _ => resource.apply(&planned, &mut call.log).await?,
        };
        instance.state = own_timeouts(&instance.state, &config, &timed);
        let ids = [&prior.instance, &instance].map(|instance| state::id_of(&entity, &instance.state));
        if matches!(&ids, [Some(before), Some(after)] if before != after) {
            let warning = Diagnostic::warning(
                "the provider changed this resource's ID, which Pulumi cannot store in an update",
            );
            call.log.warn(warning.detail(
                "Run `pulumi refresh` and then `pulumi up`, so that what refers to it gets the new ID.",
            ));
        }
        let is_as_stored =
            instance.state == prior.instance.state && instance.private == prior.instance.private;
        match failure {
            // A plain error leaves the old state, and does not make the engine force an update next time.
            Some(failure) if instance.state.is_null() || is_as_stored => Err(failure),
            failure => Ok(updated(call, &resource, origin, &instance, &marks, failure)),
        }
    }

    pub async fn delete(&self, call: &mut Call, old: &Existing, timeout: Option<Duration>) -> Outcome<()> {
        let entity = call.entity.clone();
        if entity.kind == Kind::Action {
            return Ok(());
        }
        let (resource, _) = self.resource(&entity, &mut call.log)?;
        let mut prior = load(call, &resource, old).await?.instance;
        if let Some((entry, timeout)) = timeout_entry(call, "delete", timeout) {
            prior = timeouts::for_delete(&entity.schema.block, prior, entry, timeout);
        }
        resource.destroy(&prior, &mut call.log).await
    }

    /// Completes the inputs. Gives the configuration that they make, and that with the custom timeout in it.
    fn configure_change(
        &self,
        call: &mut Call,
        wanted: &mut Wanted,
        operation: &'static str,
    ) -> Outcome<(Value, Value)> {
        self.require_write_only(call, &mut wanted.inputs)?;
        let config = call.convert(&wanted.inputs, Reading::Lenient)?;
        let timed = match timeout_entry(call, operation, wanted.timeout) {
            Some((entry, timeout)) => timeouts::fill(&call.entity.schema.block, &config, entry, timeout),
            None => config.clone(),
        };
        Ok((config, timed))
    }
}

fn timeout_entry(
    call: &mut Call,
    operation: &'static str,
    timeout: Option<Duration>,
) -> Option<(&'static str, Duration)> {
    let (timeout, entry) = (timeout?, timeouts::entry(&call.entity.schema.block, operation));
    if entry.is_none() {
        call.log.warn(format!(
            "customTimeouts.{operation} has no effect: the provider has no such timeout for this resource"
        ));
    }
    Some((entry?, timeout))
}

fn own_timeouts(state: &Value, config: &Value, timed: &Value) -> Value {
    if timed == config { state.clone() } else { timeouts::unfill(state, config) }
}

fn previewed(call: &Call, planned: &Value, marks: &Marks<'_>) -> Written {
    let (mut outputs, _) = state::visible(&call.entity, planned, marks);
    keep_unknown(marks.inputs, &mut outputs);
    Written { id: String::new(), outputs, failure: None }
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

fn updated(
    call: &mut Call,
    resource: &Resource<'_>,
    origin: Origin,
    instance: &Instance,
    marks: &Marks<'_>,
    failure: Option<Failed>,
) -> Written {
    let record = Record { stored: resource.store(instance), origin: Some(origin), tainted: false };
    Written { id: String::new(), outputs: store(call, &instance.state, &record, marks).0, failure }
}

pub(super) fn store(
    call: &mut Call,
    state: &Value,
    record: &Record,
    marks: &Marks<'_>,
) -> (Property, Echoes) {
    warn_of_rounding(call, state);
    state::encode(&call.entity, state, record, marks)
}

pub(super) fn warn_of_rounding(call: &mut Call, object: &Value) {
    for path in rounded_paths(&call.entity.shape, object) {
        let warning =
            Diagnostic::warning("has more digits than Pulumi's numbers hold, so the program sees it rounded");
        call.log.warn(
            warning.detail("The provider keeps the exact value. A manifest can make it a string.").at(path),
        );
    }
}

/// An ID that a manifest builds is our own doing, and is not used if it would show a secret.
pub(super) fn id_of(entity: &Entity, state: &Value, echoes: &Echoes) -> Option<String> {
    let is_built = !entity.rules.id.is_empty() || entity.rules.compute_id.is_some();
    state::id_of(entity, state).filter(|id| !(is_built && echoes.is_in(id)))
}

/// For a resource that has no ID of its own. Being random, it says nothing about the resource.
pub(super) fn fresh_id() -> String {
    use std::hash::{BuildHasher, RandomState};
    format!("{:016x}", RandomState::new().hash_one(std::time::SystemTime::now()))
}
