//! What a call knows of secrets: the run's, for its messages, and its own resource's, for its values.

use std::sync::Arc;

use super::{Call, Existing};
use crate::shim::diagnostics::Diagnostic;
use crate::shim::value::{Step, Value};
use crate::tfbridge::mapping::convert::secrets::register_secrets;
use crate::tfbridge::mapping::convert::{SecretMatcher, SecretScope, to_property};
use crate::tfbridge::pulumi::property::Property;
use crate::tfbridge::resource::diff::Change;
use crate::tfbridge::resource::diff::secrets::hide_secrets;
use crate::tfbridge::resource::state::Marks;
use crate::tfbridge::resource::{messages, state};

impl Call {
    /// Has the secrets in inputs or outputs of the call's entity redacted in all later messages.
    pub(super) fn register_secrets(&self, property: &Property) {
        register_secrets(&self.redactor, &self.entity.shape, property);
    }

    /// The same for stored outputs, where the bridge's own records are marked whatever they hold.
    pub(super) fn register_stored_secrets(&self, outputs: &Property) {
        let mut attributes =
            outputs.members().iter().filter(|(key, _)| !state::RESERVED.contains(&key.as_str()));
        if attributes.any(|(_, output)| output.has_secret()) {
            self.register_secrets(&state::without_reserved(outputs));
        }
    }

    /// A diagnostic of this call as the user reads it.
    pub fn describe(&self, diagnostic: &Diagnostic) -> String {
        messages::describe(&self.entity, diagnostic, &self.redactor)
    }

    /// Where the secret marks of new outputs come from, before any old outputs.
    pub(super) fn marks<'a>(&self, inputs: &'a Property) -> Marks<'a> {
        Marks { shared: self.settings.clone(), assets: self.assets.clone(), ..Marks::of_inputs(inputs) }
    }

    /// Takes the resource's old and new secrets out of the changes that a plan makes.
    pub(super) fn hide_secrets(
        &self,
        changes: &mut Vec<Change>,
        old: &Existing,
        inputs: &Property,
        planned: &Value,
    ) {
        if !changes.is_empty() {
            let (shape, marks) =
                (&self.entity.shape, Marks { old_outputs: &old.outputs, ..self.marks(inputs) });
            hide_secrets(shape, changes, &marks.matcher(&self.entity, &self.marked_by_schema(planned)));
        }
    }

    /// The stored outputs that an update would make secret, although it changes nothing.
    pub(super) fn exposed_outputs<'a>(
        &self,
        old: &'a Existing,
        inputs: &Property,
        state: &Value,
    ) -> Vec<&'a str> {
        let matcher = self.marks(inputs).matcher(&self.entity, &self.marked_by_schema(state));
        state::exposed(&self.entity, &old.outputs, &matcher)
    }

    /// The outputs of a state, but for those that cannot hold a secret of the schema's.
    fn marked_by_schema(&self, state: &Value) -> Property {
        let may_be_marked = |step: &Step, value: &Value| {
            let (shape, field) = self.entity.shape.child(step);
            // Only a value that is there pays for the search, since a shape can have thousands of fields.
            field.is_some_and(|field| field.secret)
                || (!value.is_zero() && shape.any_field(&|field| field.secret))
        };
        let kept = state.map_children(
            |step, value| if may_be_marked(&step, value) { value.clone() } else { Value::Null },
        );
        to_property(&self.entity.shape, &kept)
    }

    /// The secrets in the provider's settings: as they were given, and as the provider gets them.
    pub(super) fn settings_matcher(&self, given: &Property, config: &Value) -> Arc<SecretMatcher> {
        let (shape, mut matcher) = (&self.entity.shape, SecretMatcher::default());
        matcher.add(shape, given, SecretScope::Own);
        matcher.add(shape, &to_property(shape, config), SecretScope::Own);
        Arc::new(matcher)
    }
}
