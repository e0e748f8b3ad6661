//! Which properties a plan changes, in the terms in which the CLI shows them.
//!
//! The CLI prints the old *outputs* against the new *inputs*, at the paths that it is given. So a removed
//! element has its index in the outputs and an added one its index in the inputs, and what the provider
//! computes is named only when nothing else explains the change.

mod align;
pub mod outdated;
mod result;
pub mod secrets;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use self::align::Alignment;
pub use self::result::{Cause, DiffResult};
use crate::shim::value::{Fields, Path, Step, Text, Value};
use crate::tfbridge::mapping::convert::to_property;
use crate::tfbridge::mapping::{Field, Object, Shape};
use crate::tfbridge::pulumi::property::{Property, PropertyPath, Segment};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    Add,
    Delete,
    Update,
}

#[derive(Clone, Debug)]
pub struct Change {
    pub path: PropertyPath,
    pub kind: ChangeKind,
    pub replaces: bool,
    /// For a change that the program did not ask for: the value before and after, which the CLI cannot show.
    pub provider_initiated: Option<(Property, Property)>,
}

/// One place, in the plan and in what the engine has.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub shape: &'a Shape,
    pub prior: &'a Value,
    pub planned: &'a Value,
    pub old_output: &'a Property,
    pub input: &'a Property,
}

/// What to show for a plan. It is empty only if the plan changes nothing.
pub fn changes(root: Place<'_>, old_inputs: &Property, forcing: &[Path]) -> Vec<Change> {
    let mut walk = Walk { forcing: forcing.iter().map(Vec::as_slice).collect(), ..Walk::default() };
    walk.place(root, Context::default());
    for change in &mut walk.found {
        // In the plugin framework an attribute with a default is computed, yet the program removed it.
        if is_known(change)
            && !at(old_inputs, &change.path).is_null()
            && at(root.input, &change.path).is_null()
        {
            (change.kind, change.provider_initiated) = (ChangeKind::Delete, None);
        }
    }
    let (requested, provider_initiated) =
        walk.found.into_iter().partition(|change| change.provider_initiated.is_none());
    let roots = forcing.iter().map(|path| root.shape.pulumi_path(&path[..path.len().min(1)])).collect();
    select(requested, provider_initiated, roots, &root.shape.pulumi_path(&["id".into()]))
}

/// The changes that the program asks for are always shown. The first row that applies says what explains the
/// rest of the plan. `roots` are the top-level properties in which something forces a replacement.
fn select(
    mut requested: Vec<Change>,
    mut provider_initiated: Vec<Change>,
    roots: BTreeSet<PropertyPath>,
    id: &PropertyPath,
) -> Vec<Change> {
    let forces = |changes: &[Change]| changes.iter().any(|change| change.replaces);
    let is_under_root =
        |change: &Change| roots.contains(&PropertyPath(change.path.0.iter().take(1).cloned().collect()));
    match () {
        () if roots.is_empty() && requested.is_empty() => return most_informative(provider_initiated, id),
        () if roots.is_empty() || forces(&requested) => {}
        // The provider's paths count positions in another way than the alignment of a list does.
        () if requested.iter().any(is_under_root) => {
            for change in &mut requested {
                change.replaces = is_under_root(change);
            }
        }
        () if forces(&provider_initiated) => {
            provider_initiated.retain(|change| change.replaces);
            requested.extend(most_informative(provider_initiated, id));
        }
        () => requested.extend(roots.into_iter().map(|path| Change {
            path,
            kind: ChangeKind::Update,
            replaces: true,
            provider_initiated: None,
        })),
    }
    requested
}

/// What is merely unknown follows from another change, so what is known tells more; the ID tells least.
fn most_informative(mut candidates: Vec<Change>, id: &PropertyPath) -> Vec<Change> {
    let rank = |change: &Change| (is_known(change), change.path != *id);
    let best = candidates.iter().map(rank).max();
    candidates.retain(|change| Some(rank(change)) == best);
    candidates
}

/// The attributes whose unknown input may force a replacement that the plan does not show. SDKv2 plans some
/// unknown collections as unchanged, and no SDK can look into an unknown block.
pub fn unforeseeable<'a>(object: &'a Object, inputs: &Property, planned: &Value) -> Vec<&'a Text> {
    let is_unforeseeable = |field: &&Field| {
        let input = inputs.get(&field.name);
        let is_overlooked =
            input.has_unknown() && planned.get(&field.tf_name).is_known() && !field.write_only;
        is_overlooked || (*input.plain() == Property::Unknown && field.shape.object().is_some())
    };
    object.visible().filter(is_unforeseeable).map(|field| &field.tf_name).collect()
}

/// Whether a change of the provider's own is to a known value.
fn is_known(change: &Change) -> bool {
    change.provider_initiated.as_ref().is_some_and(|(_, after)| *after.plain() != Property::Unknown)
}

fn at<'a>(property: &'a Property, path: &PropertyPath) -> &'a Property {
    path.0.iter().fold(property, |property, segment| match segment {
        Segment::Key(key) => property.get(key),
        Segment::Index(index) => property.items().get(*index).unwrap_or(&Property::Null),
    })
}

/// In order, and in one pass over both.
fn keys_that_differ<'a>(prior: &'a Fields, planned: &'a Fields) -> Vec<&'a Text> {
    let (mut planned, mut keys) = (planned.iter().peekable(), Vec::new());
    for (key, before) in prior {
        keys.extend(std::iter::from_fn(|| planned.next_if(|(new, _)| *new < key)).map(|(new, _)| new));
        let after = planned.next_if(|(same, _)| *same == key);
        keys.extend(after.is_none_or(|(_, after)| !before.is_known_equal(after)).then_some(key));
    }
    keys.extend(planned.map(|(new, _)| new));
    keys
}

#[derive(Clone, Copy, Default)]
struct Context {
    /// The program leaves this, or something around it, to the provider.
    computed: bool,
    secret: bool,
}

#[derive(Default)]
struct Walk<'a> {
    forcing: BTreeSet<&'a [Step]>,
    tf_path: Path,
    path: Vec<Segment>,
    found: Vec<Change>,
}

impl Walk<'_> {
    fn below(&mut self, step: Step, segment: Option<Segment>, visit: impl FnOnce(&mut Self)) {
        let depth = self.path.len();
        self.tf_path.push(step);
        self.path.extend(segment);
        visit(self);
        self.tf_path.pop();
        self.path.truncate(depth);
    }

    fn place(&mut self, place: Place<'_>, context: Context) {
        if place.prior.is_known_equal(place.planned) {
            return;
        }
        let context = Context {
            secret: context.secret || place.old_output.is_secret() || place.input.is_secret(),
            ..context
        };
        let earlier = self.found.len();
        match (place.shape, place.prior.without_type(), place.planned.without_type()) {
            _ if *place.input.plain() == Property::Unknown => {}
            (Shape::Object(_), Value::Map(_), Value::Map(_)) => self.object(place, context),
            (Shape::OneOfList(shape) | Shape::OneOfSet(shape), ..) if !place.planned.is_unknown() => {
                let [prior, planned] =
                    [place.prior, place.planned].map(|value| value.items().first().unwrap_or(&Value::Null));
                self.below(Step::Index(0), None, |walk| {
                    walk.place(Place { shape, prior, planned, ..place }, context);
                });
            }
            // The keys of a secret are part of it.
            (_, Value::Map(_), Value::Map(_)) if !context.secret => self.entries(place, context),
            (_, Value::List(_), Value::List(_)) => self.elements(place, &align::lists(place), context),
            (_, Value::Set(_), Value::Set(_)) => self.elements(place, &align::sets(place), context),
            _ => {}
        }
        if self.found.len() == earlier {
            let inside_only = matches!(
                (place.prior, place.planned),
                (Value::Set(_), Value::Set(_)) | (Value::List(_), Value::List(_))
            );
            let computed = context.computed || (inside_only && !place.input.has_unknown());
            self.report(place, Context { computed, ..context });
        }
    }

    fn object(&mut self, place: Place<'_>, context: Context) {
        let Shape::Object(object) = place.shape else { return };
        for field in object.fields() {
            let member = Place {
                shape: &field.shape,
                prior: place.prior.get(&field.tf_name),
                planned: place.planned.get(&field.tf_name),
                old_output: place.old_output.get(&field.name),
                input: place.input.get(&field.name),
            };
            let context = Context {
                computed: context.computed || (field.presence.is_computed() && member.input.is_null()),
                secret: context.secret || field.secret,
            };
            if !member.prior.is_known_equal(member.planned) {
                self.below((&field.tf_name).into(), Some(Segment::Key(field.name.clone())), |walk| {
                    walk.place(member, context);
                });
            }
        }
    }

    fn entries(&mut self, place: Place<'_>, context: Context) {
        for key in keys_that_differ(place.prior.fields(), place.planned.fields()) {
            let entry = Place {
                shape: place.shape.item(0),
                prior: place.prior.get(key),
                planned: place.planned.get(key),
                old_output: place.old_output.get(key),
                input: place.input.get(key),
            };
            self.below(key.into(), Some(Segment::Key(key.to_string())), |walk| {
                if entry.planned.is_null() && !entry.prior.is_null() {
                    // An entry that goes was removed, even if its value was empty.
                    walk.push(entry, ChangeKind::Delete, context, context.computed);
                } else {
                    walk.place(entry, context);
                }
            });
        }
    }

    fn elements(&mut self, place: Place<'_>, alignment: &Alignment<'_>, context: Context) {
        let shown = |array: &'_ Property, index: usize| array.items().get(index).cloned().unwrap_or_default();
        for &index in alignment.removed.keys().chain(alignment.added.keys()).collect::<BTreeSet<_>>() {
            let (prior, planned) =
                (alignment.removed.get(&index).copied(), alignment.added.get(&index).copied());
            let element = Place {
                shape: place.shape.item(index),
                prior: prior.unwrap_or(&Value::Null),
                planned: planned.unwrap_or(&Value::Null),
                old_output: &shown(place.old_output, index),
                input: &shown(place.input, index),
            };
            self.below(Step::Index(index), Some(Segment::Index(index)), |walk| match (prior, planned) {
                (Some(_), Some(_)) => walk.place(element, context),
                (Some(_), None) => walk.push(element, ChangeKind::Delete, context, context.computed),
                (None, _) => walk.push(element, ChangeKind::Add, context, context.computed),
            });
        }
    }

    /// A difference that is not to be looked into any further.
    fn report(&mut self, place: Place<'_>, context: Context) {
        let given = !place.input.is_null();
        // The provider plans another value than it is given, and the CLI would print "a" => "a".
        let overruled = given && place.input.plain() == place.old_output.plain();
        let provider_initiated = context.computed || overruled || (!given && place.prior.is_zero());
        let kind = match () {
            () if place.prior.is_null() => ChangeKind::Add,
            () if place.planned.is_null() || (!given && !provider_initiated) => ChangeKind::Delete,
            () => ChangeKind::Update,
        };
        self.push(place, kind, context, provider_initiated);
    }

    fn push(&mut self, place: Place<'_>, kind: ChangeKind, context: Context, provider_initiated: bool) {
        let here = self.tf_path.as_slice();
        let around = (0..=here.len()).any(|length| self.forcing.contains(&here[..length]));
        let inside = || {
            let from_here = (std::ops::Bound::Included(here), std::ops::Bound::Unbounded);
            self.forcing.range::<[Step], _>(from_here).next().is_some_and(|path| path.starts_with(here))
        };
        let replaces = around || inside();
        let hidden = context.secret || place.old_output.has_secret() || place.input.has_secret();
        let show = |value| to_property(place.shape, value).secret_if(hidden);
        let provider_initiated = provider_initiated.then(|| (show(place.prior), show(place.planned)));
        self.found.push(Change { path: PropertyPath(self.path.clone()), kind, replaces, provider_initiated });
    }
}
