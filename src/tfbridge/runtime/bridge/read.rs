//! Read, which is a refresh, an import or a `get`.

use super::change::{Existing, Prior};
use super::write::{id_of, store};
use super::{Bridge, Call, import};
use crate::shim::provider::Outcome;
use crate::tfbridge::importer::Importer;
use crate::tfbridge::mapping::convert::secrets::copy_secret_marks;
use crate::tfbridge::pulumi::property::Property;
use crate::tfbridge::resource::inputs::{derive, reshape, write_only};
use crate::tfbridge::resource::replacement::PrecedingCall;
use crate::tfbridge::resource::state::{self, History, Marks, Record};

pub struct ReadResult {
    pub id: String,
    pub outputs: Property,
    pub inputs: Property,
}

impl Bridge {
    pub(super) async fn read(&self, call: &mut Call, mut old: Existing) -> Outcome<Option<ReadResult>> {
        let entity = call.entity.clone();
        let outputs = old.outputs.members();
        // For a `get`, the engine sends what the program knows of the resource as both inputs and outputs.
        let is_stored = [state::META, state::DELTA].iter().any(|key| outputs.contains_key(*key))
            || (!outputs.is_empty() && old.outputs != old.inputs);
        let (resource, origin) = self.resource(&entity, &mut call.diags)?;

        let (read, history, mut inputs) = if is_stored {
            let Prior { instance, history, .. } = self.load(call, &resource, &old).await?;
            let Some(read) = resource.read(&instance, &mut call.diags).await? else { return Ok(None) };
            // From here on they only say what was given, and what was secret.
            reshape(&entity.shape, &mut old.inputs);
            reshape(&entity.shape, &mut old.outputs);
            let inputs = derive::refreshed(&entity.shape, &old.inputs, &instance.state, &read.state);
            self.run().progress(&call.urn).preceding = Some(PrecedingCall::Read);
            (read, history, inputs)
        } else {
            call.register_secrets(&old.inputs);
            let Some(read) = import::find(self, call, &resource, &old).await? else { return Ok(None) };
            let mut inputs = Importer { entity: &entity, resource: &resource, redactor: &call.redactor }
                .with_plan(&read)
                .await;
            copy_secret_marks(&old.inputs, &mut inputs);
            (read, History::default(), inputs)
        };
        // The peer stored these.
        write_only::withhold(&entity.shape, &mut inputs);

        let history = History { needs_read: false, release: Some(self.release(&resource)), ..history };
        let record = Record { stored: resource.store_all_but_state(&read), origin: Some(origin), history };
        let marks = Marks { old_outputs: &old.outputs, keep_old: true, ..call.marks(&old.inputs) };
        let (outputs, matcher) = store(call, &read.state, &record, &marks);
        if let Property::Object(members) = &mut inputs {
            // What the provider has read may hold a copy of a secret, as the outputs may.
            for (key, read) in members.iter_mut().filter(|(key, read)| *read != old.inputs.get(key)) {
                matcher.mark_member(entity.shape.of_member(key).0, key, read);
            }
        }
        call.assets.restore(&entity.shape, &mut inputs);
        let id = id_of(&entity, &read.state, &matcher)
            .filter(|_| !state::is_id_stable(&entity, &old.id, is_stored))
            .unwrap_or(old.id);
        Ok(Some(ReadResult { id, outputs, inputs }))
    }
}
