//! Check: from a program's inputs to those that the engine stores and passes on.

use std::borrow::Cow;
use std::collections::HashSet;

use bytes::Bytes;

use super::diff::add_parent;
use super::notes::digest;
use super::run_state::{OpenCascade, Stage};
use super::{Bridge, Call};
use crate::shim::diagnostics::Diagnostic;
use crate::shim::provider::Outcome;
use crate::shim::schema::Kind;
use crate::shim::variables;
use crate::tfbridge::mapping::convert::Strictness;
use crate::tfbridge::mapping::convert::secrets::mark_sensitive;
use crate::tfbridge::pulumi::property::{Property, wire};
use crate::tfbridge::resource::inputs::additions::{self, Addition, Origin};
use crate::tfbridge::resource::inputs::auto_name::NameRequest;
use crate::tfbridge::resource::inputs::{apply_defaults, write_json_objects, write_only};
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
        let entity = call.entity.clone();
        // A static package's defaults are additions, which are listed, and which yield to what they conflict with.
        if !entity.is_static {
            apply_defaults(&entity.shape, inputs, variables::get);
        }
        self.prepare(call, inputs, naming.old_inputs).await?;
        let mut defaulted = Cow::Borrowed(&*inputs);
        if entity.is_static {
            apply_defaults(&entity.shape, defaulted.to_mut(), variables::get);
        }
        // A replacement's Check comes without the old inputs, but with the same new ones as the Check before it.
        let mut wanted = self
            .run()
            .kept_defaults
            .remove(&digest(&call.urn))
            .filter(|_| stage == Stage::Replacing)
            .unwrap_or_default();
        let others = additions::additions(&entity, inputs, &defaulted, naming).into_iter();
        let others: Vec<_> = others
            .filter(|it| !wanted.iter().any(|kept| kept.path == it.path && kept.property == it.property))
            .collect();
        wanted.extend(others);
        let added = self.validate_with(call, inputs, wanted, naming.exists).await?;
        let kept: Vec<_> =
            added.iter().filter(|it| it.origin == Origin::Kept && naming.exists).cloned().collect();
        self.run().kept_defaults.extend((!kept.is_empty()).then(|| (digest(&call.urn), kept)));
        for field in additions::uncomputed(&entity, inputs).filter(|_| !naming.exists) {
            let warning = Diagnostic::warning(
                "is left unset, since the package's default for it cannot be computed here",
            );
            call.diags.warn(warning.detail("Set it in the program.").at(vec![(&field.tf_name).into()]));
        }
        let mut names = added.iter().filter(|added| added.path.0.is_empty() && added.is_name());
        if stage == Stage::Replacing && call.entity.kind == Kind::Resource {
            self.open_cascade(call, inputs, names.clone().next().map(|name| &*name.property)).await?;
        }
        let fresh_name = names.any(|name| name.origin == Origin::Name { fresh: true });
        // Whatever walks the inputs comes before the lock, for which other calls wait.
        let preceding = PrecedingCall::Check { fresh_name, had_unknowns: inputs.has_unknown() };
        self.run().progress(&call.urn).preceding = Some(preceding);
        if stage == Stage::New {
            let unplanned = inputs.clone();
            self.run().unplanned.insert(digest(&call.urn), unplanned);
        }
        if entity.schema.block.has_secrets && write_only::is_given(&call.entity.shape, inputs) {
            let complete = inputs.clone();
            self.run().write_only.insert(call.urn.clone(), complete);
            write_only::withhold(&call.entity.shape, inputs);
        }
        call.assets.restore(&entity.shape, inputs);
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
    async fn open_cascade(
        &self,
        call: &mut Call,
        inputs: &Property,
        generated_name: Option<&str>,
    ) -> Outcome<()> {
        let successor = self.plan_successor(call, inputs).await?;
        let (old_outputs, mut cascade) = (self.run().old_outputs.remove(&call.urn), Cascade::default());
        if let Some(Ok(outputs)) = old_outputs.as_deref().map(wire::decode) {
            add_parent(&mut cascade, call, &Property::Object(outputs), &successor, generated_name);
        }
        self.run().open_cascade = Some(OpenCascade { urn: call.urn.clone(), cascade });
        Ok(())
    }

    /// Adds to the inputs what is wanted, less what the provider refuses, and tells what that is.
    async fn validate_with(
        &self,
        call: &mut Call,
        inputs: &mut Property,
        mut wanted: Vec<Addition>,
        exists: bool,
    ) -> Outcome<Vec<Addition>> {
        let (urn, entity) = (call.urn.clone(), call.entity.clone());
        if wanted.is_empty() && !entity.is_static {
            return self.validate(call, inputs).await.map(|()| wanted);
        }
        let attempt = async |added: &[Addition]| {
            let (mut trial, completed) =
                (self.call_about(&urn, entity.clone()), additions::with(&entity, inputs, added));
            // The diagnostics tell the outcome.
            let _ = self.validate(&mut trial, &completed).await;
            (trial.diags.errors().count(), trial.diags, completed)
        };
        let plans = async |completed: &Property| {
            self.plan_successor(&mut self.call_about(&urn, entity.clone()), completed).await.is_ok()
        };
        let mut best = attempt(&wanted).await;

        // No schema says what conflicts, as a name does with a `namePrefix`. So each goes if the errors then get fewer.
        let (all, mut seen) = (wanted.clone(), HashSet::new());
        for field in all.iter().filter(|it| it.dispensable).map(Addition::field) {
            if best.0 > 0 && seen.insert(field.clone()) {
                let fewer: Vec<_> = wanted.iter().filter(|it| it.field() != field).cloned().collect();
                let other = attempt(&fewer).await;
                if other.0 < best.0 {
                    (wanted, best) = (fewer, other);
                }
            }
        }
        // Some refuse a name only in the plan, as AWS does one that lacks a FIFO queue's suffix.
        let unnamed: Vec<_> = wanted.iter().filter(|it| !it.is_name() || !it.dispensable).cloned().collect();
        if best.0 == 0 && !exists && unnamed.len() < wanted.len() && !plans(&best.2).await {
            let other = attempt(&unnamed).await;
            if other.0 == 0 && plans(&other.2).await {
                (wanted, best) = (unnamed, other);
            }
        }
        *inputs = best.2;
        call.diags.absorb(best.1).map(|()| wanted)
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

    /// Turns what a program gives to a resource or a function into what the provider takes, and marks its secrets.
    pub(super) async fn prepare(
        &self,
        call: &mut Call,
        inputs: &mut Property,
        old_inputs: &Property,
    ) -> Outcome<()> {
        let entity = call.entity.clone();
        let unread = self.read_assets(call, inputs, old_inputs).await;
        write_json_objects(&entity.shape, inputs);
        mark_sensitive(&entity.shape, inputs);
        for field in entity.object().visible() {
            if inputs.get(&field.name).any(&|it| matches!(it, Property::Number(n) if n.abs() > LARGEST_EXACT))
            {
                let summary =
                    "has a number too large for a double, which may have been rounded on its way here";
                let warning =
                    Diagnostic::warning(summary).detail("Give it as a string to keep all its digits.");
                call.diags.warn(warning.at(vec![(&field.tf_name).into()]));
            }
        }
        call.diags.absorb(unread)
    }
}
