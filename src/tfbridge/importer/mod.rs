//! Inputs for an object that exists, for `pulumi import` and `tfbridge state import`.
//!
//! A configuration is derived from the object's state, and mended until the provider's validation accepts it.

mod mend;
mod unplanned;

use crate::shim::diagnostics::Diagnostics;
use crate::shim::lifecycle::Resource;
use crate::shim::provider::Instance;
use crate::shim::redact::Redactor;
use crate::shim::value::Value;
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
        let mut config =
            self.validated(derive::config_of(shape, &object.state), false, &mut Derived::default()).await;
        let wanted = match self.resource.plan(object.clone(), &config, &[], diags).await {
            Ok(plan) => derive::wanted_settings(shape, &config, &object.state, &plan.planned.state),
            Err(_) => Vec::new(),
        };
        // All at once, which usually does; a group that the provider refuses is tried in halves.
        let mut groups = vec![wanted.as_slice()];
        while let Some(group) = groups.pop().filter(|group| !group.is_empty()) {
            let fuller = derive::with_settings(&config, group);
            if self.resource.validate(&fuller, diags).await.is_ok() {
                config = fuller;
            } else if group.len() > 1 {
                let (first, second) = group.split_at(group.len() / 2);
                groups.extend([second, first]);
            }
        }
        derive::inputs_of(shape, &config)
    }

    /// Only a plan tells the provider's defaults, so these inputs repeat all of the state that it accepts.
    pub async fn without_plan(&self, state: &Value) -> Derived {
        let (entity, mut derived) = (self.entity, Derived::default());
        let all = unplanned::repeat(&entity.shape, state, entity.has_sdk_id(), false);
        let config = self.validated(all, true, &mut derived).await;
        derived.inputs =
            derive::inputs_of(&entity.shape, &unplanned::for_program(&config, &mut derived.digits));
        unplanned::note_digests(entity, &mut derived);
        unplanned::note_write_only(entity, &entity.shape, &config, &mut Vec::new(), &mut derived.notes);
        derived
    }

    /// Each round takes a setting out or, with `add_write_only`, puts in one that stays. So this ends.
    async fn validated(&self, mut config: Value, add_write_only: bool, derived: &mut Derived) -> Value {
        if self.entity.has_sdk_id() {
            config = config.with(&["id".into()], &Value::Null);
        }
        loop {
            let mut diags = Diagnostics::default();
            if self.resource.validate(&config, &mut diags).await.is_ok() {
                return config;
            }
            let mended = self.mend(&config, &diags, add_write_only, derived);
            let Some(mended) = mended.filter(|mended| *mended != config) else {
                let refusals = diags.errors().map(|error| describe(self.entity, error, self.redactor));
                derived
                    .notes
                    .extend(refusals.map(|text| format!("the provider refuses these inputs: {text}")));
                return config;
            };
            config = mended;
        }
    }
}
