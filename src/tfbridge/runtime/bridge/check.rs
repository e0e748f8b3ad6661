//! Check: from a program's inputs to those that the engine stores and passes on.

use bytes::Bytes;

use super::diff::add_parent;
use super::notes::digest;
use super::run_state::{OpenCascade, Stage};
use super::{Bridge, Call, assets};
use crate::shim::diagnostics::Diagnostic;
use crate::shim::provider::Outcome;
use crate::shim::schema::Kind;
use crate::shim::variables;
use crate::tfbridge::mapping::convert::Strictness;
use crate::tfbridge::mapping::convert::secrets::mark_sensitive;
use crate::tfbridge::pulumi::property::{Property, wire};
use crate::tfbridge::resource::inputs::auto_name::{GeneratedName, NameRequest};
use crate::tfbridge::resource::inputs::{apply_defaults, auto_name, write_only};
use crate::tfbridge::resource::replacement::PrecedingCall;
use crate::tfbridge::resource::replacement::dependents::Cascade;

/// Past this, a double no longer holds every whole number.
const LARGEST_EXACT: f64 = 9_007_199_254_740_991.0;

impl Bridge {
    /// Turns the program's inputs into those to store. `old_outputs` are encoded, and empty if none were sent.
    pub async fn check(
        &self,
        call: &mut Call,
        inputs: &mut Property,
        naming: &NameRequest<'_>,
        old_outputs: Bytes,
    ) -> Outcome<()> {
        let stage = self.begin_check(&call.urn, naming.exists, old_outputs);
        prepare(call, inputs)?;
        let named = match auto_name::choose(&call.entity, inputs, naming) {
            Some(named) => self.validate_named(call, inputs, &named, naming.exists).await?.then_some(named),
            None => self.validate(call, inputs).await.map(|()| None)?,
        };
        if stage == Stage::Replacing && call.entity.kind == Kind::Resource {
            self.open_cascade(call, inputs, named.is_some()).await?;
        }
        let fresh_name = named.is_some_and(|named| named.replacement_differs);
        let mut run = self.run();
        run.progress(&call.urn).preceding =
            Some(PrecedingCall::Check { fresh_name, had_unknowns: inputs.has_unknown() });
        if stage == Stage::New {
            run.unplanned.insert(digest(&call.urn), inputs.clone());
        }
        if write_only::is_given(&call.entity.shape, inputs) {
            run.write_only.insert(call.urn.clone(), inputs.clone());
            write_only::withhold(&call.entity.shape, inputs);
        }
        Ok(())
    }

    fn begin_check(&self, urn: &str, exists: bool, old_outputs: Bytes) -> Stage {
        let mut run = self.run();
        run.open_cascade = None;
        if !exists {
            run.note_check_for_create();
        } else if !old_outputs.is_empty() {
            run.old_outputs.insert(urn.to_owned(), old_outputs);
        }
        run.runs_program = true;
        let stage = &mut run.progress(urn).stage;
        *stage = match (*stage, exists) {
            (_, true) => Stage::Existing,
            (Stage::Existing, false) => Stage::Replacing,
            (other, false) => other,
        };
        *stage
    }

    /// Plans the new object, as Terraform does before it deletes the old one. Without a preview, the engine would
    /// delete first and only then learn that the provider refuses the successor.
    async fn open_cascade(&self, call: &mut Call, inputs: &Property, is_auto_named: bool) -> Outcome<()> {
        let successor = self.plan_successor(call, inputs).await?;
        let (mut run, mut cascade) = (self.run(), Cascade::default());
        if let Some(Ok(outputs)) = run.old_outputs.remove(&call.urn).map(wire::decode) {
            add_parent(&mut cascade, call, &Property::Object(outputs), &successor, is_auto_named);
        }
        run.open_cascade = Some(OpenCascade { urn: call.urn.clone(), cascade });
        Ok(())
    }

    /// Adds the generated name to the inputs and tells so, unless the provider takes them only without it.
    async fn validate_named(
        &self,
        call: &mut Call,
        inputs: &mut Property,
        named: &GeneratedName,
        exists: bool,
    ) -> Outcome<bool> {
        let mut with_name = inputs.members().clone();
        with_name.insert(named.property.clone(), named.name.clone());
        let with_name = Property::Object(with_name);
        let trial = || self.call_about(&call.urn, call.entity.clone());
        let (mut with, mut without) = (trial(), trial());
        let is_valid = self.validate(&mut with, &with_name).await.is_ok();
        let keeps_name = match (is_valid, named.dispensable) {
            (_, false) => true,
            // The name may be what the provider refuses, beside a `namePrefix`, say. If it then refuses the
            // rest too, that is the error to show, unless it only misses the name.
            (false, true) => {
                self.validate(&mut without, inputs).await.is_err()
                    && with.diags.errors().count() < without.diags.errors().count()
            }
            // Some refuse a name only in the plan, as AWS does one that lacks a FIFO queue's suffix.
            (true, true) => {
                exists
                    || self.plan_successor(&mut trial(), &with_name).await.is_ok()
                    || self.validate(&mut without, inputs).await.is_err()
                    || self.plan_successor(&mut trial(), inputs).await.is_err()
            }
        };
        if keeps_name {
            *inputs = with_name;
        }
        call.diags.absorb(if keeps_name { with.diags } else { without.diags }).map(|()| keeps_name)
    }

    async fn validate(&self, call: &mut Call, inputs: &Property) -> Outcome<()> {
        let config = call.convert(inputs, Strictness::Strict)?;
        self.operations(&call.entity).validate(call, &config).await
    }

    /// Gives checked inputs their write-only values again, where Check saw them in this run.
    pub(super) fn restore_write_only(&self, call: &Call, inputs: &mut Property) {
        if let Some(original) = self.run().write_only.get(&call.urn) {
            write_only::restore(inputs, original);
        }
    }

    /// The same for an apply, which fails if a value is lacking: null in its place would erase it.
    pub(super) fn require_write_only(&self, call: &mut Call, inputs: &mut Property) -> Outcome<()> {
        self.restore_write_only(call, inputs);
        let Some(name) = write_only::missing(&call.entity.shape, inputs) else { return Ok(()) };
        let error = Diagnostic::error(format!(
            "{name} is write-only, so it is not stored, and this run has no value for it"
        ));
        Err(call.diags.fail(error.detail(
            "Set it in the program, and take it out of ignoreChanges: a change to it alone is no change.",
        )))
    }
}

/// Completes and marks what a program gives to a resource or a function.
pub(super) fn prepare(call: &mut Call, inputs: &mut Property) -> Outcome<()> {
    let shape = &call.entity.shape;
    apply_defaults(shape, inputs, variables::get);
    let unread = assets::read(shape, inputs);
    mark_sensitive(shape, inputs);
    for field in call.entity.object().visible() {
        if inputs.get(&field.name).any(&|it| matches!(it, Property::Number(n) if n.abs() > LARGEST_EXACT)) {
            let summary = "has a number too large for a double, which may have been rounded on its way here";
            let warning = Diagnostic::warning(summary).detail("Give it as a string to keep all its digits.");
            call.diags.warn(warning.at(vec![(&field.tf_name).into()]));
        }
    }
    call.diags.absorb(unread)
}
