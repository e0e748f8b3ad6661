//! Inputs for an object that exists, for `pulumi import` and `tfbridge state import`.
//!
//! A configuration is derived from the object's state, and mended until the provider's validation accepts it.

mod choice;
mod inexact;
mod mend;
mod program;

pub use program::Evidence;

use crate::shim::diagnostics::Diagnostics;
use crate::shim::lifecycle::Resource;
use crate::shim::provider::Instance;
use crate::shim::redact::Redactor;
use crate::shim::value::{Path, Value};
use crate::tfbridge::mapping::Entity;
use crate::tfbridge::pulumi::property::Property;
use crate::tfbridge::resource::inputs::derive;
use crate::tfbridge::resource::messages::describe;

#[derive(Default)]
pub struct Derived {
    pub inputs: Property,
    /// The properties that the state cannot be trusted for, so that the program should ignore changes to them.
    pub ignored: Vec<String>,
    /// The numbers that the inputs have as strings.
    pub digits: Vec<String>,
    /// The optional and computed properties that are left to the provider, though the configuration may have set them.
    pub left: Vec<String>,
    /// Those that are set, though it may not have, since no plan could tell whether they are needed.
    pub pinned: Vec<String>,
    /// What the user has to look at.
    pub notes: Vec<String>,
}

pub struct Importer<'a> {
    pub entity: &'a Entity,
    pub resource: &'a Resource<'a>,
    pub redactor: &'a Redactor,
}

impl Importer<'_> {
    /// The least inputs that plan no change, as far as there are any. The provider must be configured.
    pub async fn with_plan(&self, object: &Instance) -> Property {
        let (shape, diags) = (&self.entity.shape, &mut Diagnostics::default());
        let (config, _) =
            self.validated(derive::config_of(shape, &object.state), false, &mut Derived::default()).await;
        let wanted = match self.resource.plan(object.clone(), &config, &[], diags).await {
            Ok(plan) => derive::wanted_settings(shape, &config, &object.state, &plan.planned.state),
            Err(_) => Vec::new(),
        };
        derive::inputs_of(shape, &self.with_accepted(config, &wanted).await)
    }

    /// All at once, which usually does; a group that the provider refuses is tried in halves.
    async fn with_accepted(&self, mut config: Value, wanted: &[(Path, Value)]) -> Value {
        let mut groups = vec![wanted];
        while let Some(group) = groups.pop().filter(|group| !group.is_empty()) {
            let fuller = derive::with_settings(&config, group);
            if self.resource.validate(&fuller, &mut Diagnostics::default()).await.is_ok() {
                config = fuller;
            } else if group.len() > 1 {
                let (first, second) = group.split_at(group.len() / 2);
                groups.extend([second, first]);
            }
        }
        config
    }

    /// Each round takes a setting out or, with `add_write_only`, puts in one that stays. So this ends.
    /// The flag tells whether the provider accepts the result.
    async fn validated(
        &self,
        mut config: Value,
        add_write_only: bool,
        derived: &mut Derived,
    ) -> (Value, bool) {
        if self.entity.has_sdk_id() {
            config = config.with(&["id".into()], &Value::Null);
        }
        loop {
            let mut diags = Diagnostics::default();
            if self.resource.validate(&config, &mut diags).await.is_ok() {
                return (config, true);
            }
            let mended = self.mend(&config, &diags, add_write_only, derived);
            let Some(mended) = mended.filter(|mended| *mended != config) else {
                let refusals = diags.errors().map(|error| describe(self.entity, error, self.redactor));
                derived
                    .notes
                    .extend(refusals.map(|text| format!("the provider refuses these inputs: {text}")));
                return (config, false);
            };
            config = mended;
        }
    }
}
