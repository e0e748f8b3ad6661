//! Check: from a program's inputs to those that the engine stores and passes on.

use super::memory::Occasion;
use super::{Bridge, Call, assets};
use crate::shim::diagnostics::Diagnostic;
use crate::shim::provider::Outcome;
use crate::shim::schema::Kind;
use crate::tfbridge::convert::Reading;
use crate::tfbridge::convert::secrets::{conceal, mark_sensitive};
use crate::tfbridge::inputs::auto_name::{self, Named, Naming};
use crate::tfbridge::inputs::{apply_defaults, write_only};
use crate::tfbridge::property::Property;

/// Past this, a double no longer holds every whole number.
const LARGEST_EXACT: f64 = 9_007_199_254_740_991.0;

impl Bridge {
    /// Turns the program's inputs into those to store.
    pub async fn check(&self, call: &mut Call, inputs: &mut Property, naming: &Naming<'_>) -> Outcome<()> {
        prepare(call, inputs)?;
        let renamed = match auto_name::choose(&call.entity, inputs, naming) {
            Some(named) => self.validate_named(call, inputs, &named).await? && named.replacement_differs,
            None => self.validate(call, inputs).await.map(|()| false)?,
        };
        self.memory().occasions.note(&call.urn, Occasion::Check { renamed, awaiting: inputs.has_unknown() });
        if write_only::is_given(&call.entity.shape, inputs) {
            self.memory().write_only.insert(call.urn.clone(), inputs.clone());
            write_only::withhold(&call.entity.shape, inputs);
        }
        Ok(())
    }

    /// Adds the generated name to the inputs and tells so, unless they are only valid without it.
    async fn validate_named(&self, call: &mut Call, inputs: &mut Property, named: &Named) -> Outcome<bool> {
        let mut with_name = inputs.members().clone();
        with_name.insert(named.property.clone(), named.name.clone());
        let (with_name, mut first_try) =
            (Property::Object(with_name), self.call_about(&call.urn, call.entity.clone()));
        if self.validate(&mut first_try, &with_name).await.is_ok() || !named.dispensable {
            call.log.absorb(first_try.log)?;
            *inputs = with_name;
            return Ok(true);
        }
        // The name may be what the provider refuses, beside a `namePrefix`, say. If it then refuses the
        // rest too, that is the error to show, unless it only misses the name.
        let outcome = self.validate(call, inputs).await;
        if first_try.log.errors().count() < call.log.errors().count() {
            call.log = first_try.log;
        }
        outcome.map(|()| false)
    }

    async fn validate(&self, call: &mut Call, inputs: &Property) -> Outcome<()> {
        let config = call.convert(inputs, Reading::Strict)?;
        let entity = call.entity.clone();
        if entity.kind == Kind::Action {
            return self.validate_action(call, &config).await;
        }
        self.resource(&entity, &mut call.log)?.0.validate(&config, &mut call.log).await
    }

    /// Gives checked inputs their write-only values again, where Check saw them in this run.
    pub(super) fn restore_write_only(&self, call: &Call, inputs: &mut Property) {
        if let Some(original) = self.memory().write_only.get(&call.urn) {
            write_only::restore(inputs, original);
        }
        conceal(inputs);
    }

    /// The same for an apply, which fails if a value is lacking: null in its place would erase it.
    pub(super) fn require_write_only(&self, call: &mut Call, inputs: &mut Property) -> Outcome<()> {
        self.restore_write_only(call, inputs);
        let Some(name) = write_only::missing(&call.entity.shape, inputs) else { return Ok(()) };
        let error = Diagnostic::error(format!(
            "{name} is write-only, so it is not stored, and this run has no value for it"
        ));
        Err(call.log.fail(error.detail(
            "Set it in the program, and take it out of ignoreChanges: a change to it alone is no change.",
        )))
    }
}

/// Completes and marks what a program gives to a resource or a function.
pub(super) fn prepare(call: &mut Call, inputs: &mut Property) -> Outcome<()> {
    let shape = &call.entity.shape;
    apply_defaults(shape, inputs, &|name| std::env::var(name).ok());
    let unread = assets::read(shape, inputs);
    mark_sensitive(shape, inputs);
    conceal(inputs);
    for field in call.entity.object().visible() {
        if inputs
            .get(&field.name)
            .any(&|part| matches!(part, Property::Number(number) if number.abs() > LARGEST_EXACT))
        {
            let warning = Diagnostic::warning(
                "has a number too large for a double, which may have been rounded on its way here",
            );
            call.log.warn(
                warning
                    .detail("Give it as a string to keep all its digits.")
                    .at(vec![(&field.tf_name).into()]),
            );
        }
    }
    call.log.absorb(unread)
}
