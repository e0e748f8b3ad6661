//! Check: from a program's inputs to those that the engine stores and passes on.

use super::announce::Occasion;
use super::{Bridge, Call, assets};
use crate::shim::diagnostics::Diagnostic;
use crate::shim::provider::Outcome;
use crate::shim::schema::Kind;
use crate::tfbridge::convert::Reading;
use crate::tfbridge::convert::secrets::{conceal, mark_sensitive};
use crate::tfbridge::inputs::auto_name::{self, Naming};
use crate::tfbridge::inputs::{apply_defaults, write_only};
use crate::tfbridge::property::Property;

/// Past this, a double no longer holds every whole number.
const LARGEST_EXACT: f64 = 9_007_199_254_740_991.0;

pub struct Checking<'a> {
    pub inputs: Property,
    pub naming: Naming<'a>,
}

impl Bridge {
    pub async fn check(
        &self,
        call: &mut Call,
        Checking { mut inputs, naming }: Checking<'_>,
    ) -> Outcome<Property> {
        prepare(call, &mut inputs)?;
        let named = auto_name::choose(&call.entity, &inputs, &naming);
        let mut with_name = inputs.clone();
        if let (Some(named), Property::Object(members)) = (&named, &mut with_name) {
            members.insert(named.property.clone(), named.name.clone());
        }

        let mut first_try = self.call_about(&call.urn, call.entity.clone());
        let mut renamed = false;
        let accepted = self.validate(&mut first_try, &with_name).await.is_ok();
        if accepted || named.as_ref().is_none_or(|named| !named.dispensable) {
            call.log.absorb(first_try.log)?;
            inputs = with_name;
            renamed = named.is_some_and(|named| named.replacement_differs);
        } else {
            // The name may be what the provider refuses, beside a `namePrefix`, say. If it then refuses the
            // rest too, that is the error to show, unless it only misses the name.
            let before = call.log.errors().count();
            if let Err(failed) = self.validate(call, &inputs).await {
                if first_try.log.errors().count() < call.log.errors().count() - before {
                    call.log = first_try.log;
                }
                return Err(failed);
            }
        }

        self.memory()
            .occasions
            .insert(call.urn.clone(), Occasion::Check { renamed, awaiting: inputs.has_unknown() });
        let original = inputs.clone();
        if write_only::withhold(&call.entity.shape, &mut inputs) {
            self.memory().write_only.insert(call.urn.clone(), original);
        }
        Ok(inputs)
    }

    async fn validate(&self, call: &mut Call, inputs: &Property) -> Outcome<()> {
        let config = call.convert(inputs, Reading::Strict)?;
        let entity = call.entity.clone();
        if entity.kind == Kind::Action {
            return self.validate_action(call, &config).await;
        }
        self.resource(&entity, &mut call.log)?.0.validate(&config, &mut call.log).await
    }

    /// Checked inputs with their write-only values again, where Check saw them in this run.
    pub(super) fn with_write_only(&self, call: &Call, inputs: &Property) -> Property {
        let mut inputs = inputs.clone();
        if let Some(original) = self.memory().write_only.get(&call.urn) {
            write_only::restore(&mut inputs, original);
        }
        conceal(&inputs);
        inputs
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

/// Refuses to apply inputs that lack a write-only value: null in its place would erase it.
pub(super) fn require_write_only(call: &mut Call, inputs: &mut Property) -> Outcome<()> {
    let Some(name) = write_only::missing(&call.entity.shape, inputs) else { return Ok(()) };
    let error = Diagnostic::error(format!(
        "{name} is write-only, so it is not stored, and this run has no value for it"
    ));
    Err(call.log.fail(error.detail(
        "Set it in the program, and take it out of ignoreChanges: a change to it alone is no change.",
    )))
}
