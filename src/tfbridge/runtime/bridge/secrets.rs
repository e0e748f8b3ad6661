//! What a call knows of secrets: the run's, for its messages, and its own resource's, for its values.

use std::sync::Arc;

use super::{Call, Existing};
use crate::shim::diagnostics::Diagnostic;
use crate::shim::value::Value;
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
            hide_secrets(shape, changes, &marks.matcher(&self.entity, &to_property(shape, planned)));
        }
    }

    /// The stored outputs that an update would make secret, although it changes nothing.
    pub(super) fn exposed_outputs<'a>(
        &self,
        old: &'a Existing,
        inputs: &Property,
        state: &Value,
    ) -> Vec<&'a str> {
        let matcher = self.marks(inputs).matcher(&self.entity, &to_property(&self.entity.shape, state));
        state::exposed(&self.entity, &old.outputs, &matcher)
    }

    /// The secrets in the provider's settings: as they were given, and as the provider gets them.
    pub(super) fn settings_matcher(&self, given: &Property, config: &Value) -> Arc<SecretMatcher> {
        let (shape, mut matcher) = (&self.entity.shape, SecretMatcher::default());
        matcher.add(shape, given, SecretScope::Own);
        matcher.add(shape, &to_property(shape, config), SecretScope::Own);
        Arc::new(matcher)
    }
}
