//! A resource's stored outputs, and the Terraform state that they stand for. docs/state.md has the format.
//!
//! An upgrade needs the old state's JSON when the old schema is gone. So the outputs come with a delta that
//! says how to get back to that JSON, and with `__meta` for what is no attribute.

mod delta;
mod guess;
mod id;
mod meta;
mod recover;
mod reduce;

use std::sync::Arc;

pub use id::{id_of, is_id_stable};
pub use recover::restore_digits;
pub use reduce::without_largest;

use crate::shim::provider::{Origin, Stored, Versioned};
use crate::shim::value::{PathError, Value};
use crate::tfbridge::mapping::Entity;
use crate::tfbridge::mapping::convert::assets::Originals;
use crate::tfbridge::mapping::convert::secrets::{copy_secret_marks, without_sensitive_marks};
use crate::tfbridge::mapping::convert::{SecretMatcher, SecretScope, to_property};
use crate::tfbridge::pulumi::property::Property;

pub const META: &str = "__meta";
pub const DELTA: &str = "__pulumi_raw_state_delta";
/// Keys among the outputs that are no attributes. Statically bridged providers write the last.
pub const RESERVED: [&str; 3] = [META, DELTA, "__defaults"];

/// All that is stored about a resource.
#[derive(Clone)]
pub struct Record {
    pub stored: Stored,
    /// `None` in state that another bridge wrote.
    pub origin: Option<Origin>,
    pub history: History,
}

/// How the state came to be. Another bridge, and release 0.1.0, store less or none of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct History {
    /// Its create failed half-way, so it is to be replaced.
    pub tainted: bool,
    /// An update failed, so the state may not be true.
    pub needs_read: bool,
    /// Stands for the release of the provider that last created or read the object.
    pub release: Option<String>,
    /// Drawn at each create. It tells two entries of a stack apart that have the same ID.
    pub incarnation: Option<String>,
}

/// Where the secret marks of new outputs come from, beside the schema.
pub struct Marks<'a> {
    pub inputs: &'a Property,
    /// Secrets from outside the resource. A provider may copy its settings into one, as AWS does its default tags.
    pub shared: Arc<SecretMatcher>,
    pub old_outputs: &'a Property,
    /// Whether what was secret in the old outputs stays so. In an update the new inputs decide.
    pub keep_old: bool,
    /// What the outputs have in the place of paths.
    pub assets: Arc<Originals>,
}

impl<'a> Marks<'a> {
    pub fn of_inputs(inputs: &'a Property) -> Self {
        Self {
            inputs,
            shared: Arc::default(),
            old_outputs: &Property::Null,
            keep_old: false,
            assets: Arc::default(),
        }
    }

    /// What finds copies of a resource's secrets. `outputs` have only the schema's marks, since those that
    /// spread over whole arrays also cover what is no secret.
    pub fn matcher(&self, entity: &Entity, outputs: &Property) -> SecretMatcher {
        let (shape, mut matcher) = (&entity.shape, SecretMatcher::sharing(self.shared.clone()));
        matcher.add(shape, self.inputs, SecretScope::Own);
        for (name, output) in outputs.members() {
            if output != self.inputs.get(name) {
                matcher.add_member(shape, name, output, SecretScope::Own);
            }
        }
        for (name, old) in self.old_outputs.members().iter().filter(|_| !self.keep_old) {
            if !RESERVED.contains(&name.as_str()) {
                matcher.add_member(shape, name, old, SecretScope::Stored);
            }
        }
        matcher.allow_clear(shape, self.inputs);
        matcher
    }
}

/// The outputs that programs see, and what finds their secrets in other text.
pub fn visible(entity: &Entity, state: &Value, marks: &Marks<'_>) -> (Property, SecretMatcher) {
    let mut outputs = to_property(&entity.shape, state);
    let matcher = marks.matcher(entity, &outputs);
    copy_secret_marks(marks.inputs.plain(), &mut outputs);
    if marks.keep_old {
        let old = without_sensitive_marks(&entity.shape, &without_reserved(marks.old_outputs));
        copy_secret_marks(&old, &mut outputs);
    }
    matcher.mark(&entity.shape, &mut outputs);
    marks.assets.restore(&entity.shape, &mut outputs);
    (outputs, matcher)
}

/// The stored outputs that show a secret, as an earlier release or another bridge may have left them.
pub fn exposed<'a>(entity: &Entity, stored: &'a Property, matcher: &SecretMatcher) -> Vec<&'a str> {
    let is_exposed = |(name, output): &(&String, &Property)| match name.as_str() {
        _ if output.is_secret() || matcher.is_empty() => false,
        META => {
            meta::decode(output).is_ok_and(|meta| meta::has_secret_identity(meta.identity.as_ref(), matcher))
        }
        // What the schema does not have would not be stored again either.
        _ => entity
            .object()
            .by_pulumi_name(name)
            .is_some_and(|field| matcher.mark_member(&field.shape, name, &mut (*output).clone())),
    };
    stored.members().iter().filter(is_exposed).map(|(name, _)| name.as_str()).collect()
}

/// The outputs to store for `state`, which is the decoded form of the record's.
pub fn encode(
    entity: &Entity,
    state: &Value,
    record: &Record,
    marks: &Marks<'_>,
) -> (Property, SecretMatcher) {
    let (mut outputs, matcher) = visible(entity, state, marks);
    let delta = delta::of_resource(entity, state, &outputs);
    if let Property::Object(members) = &mut outputs {
        members.insert(DELTA.to_owned(), delta);
        members.insert(META.to_owned(), meta::encode(record, &matcher, entity.is_static));
    }
    (outputs, matcher)
}

/// The record, and the properties that no longer fit the delta and were read by today's schema instead.
/// `id` is the resource's Pulumi ID.
pub fn decode(entity: &Entity, id: &str, outputs: &Property) -> Result<(Record, Vec<String>), PathError> {
    let meta = meta::decode(outputs.get(META))?;
    let (json, misfits) = recover::resource(entity, id, outputs);
    let stored = Stored {
        state: Versioned { version: meta.version, json },
        private: meta.private,
        identity: meta.identity,
    };
    Ok((Record { stored, origin: meta.origin, history: meta.history }, misfits))
}

pub fn without_reserved(outputs: &Property) -> Property {
    let members = outputs.members().iter().filter(|(key, _)| !RESERVED.contains(&key.as_str()));
    Property::object(members.map(|(key, member)| (key.clone(), member.clone())))
}

#[cfg(test)]
mod tests;
