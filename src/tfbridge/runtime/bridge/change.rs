//! Planning the change to an existing resource, which Diff announces and Update carries out.

use std::sync::{Arc, OnceLock};

use super::survivors::StackEntry;
use super::{Bridge, Call};
use crate::shim::diagnostics::{Diagnostic, Diagnostics, OrFail};
use crate::shim::lifecycle::{Action, Plan, Resource};
use crate::shim::plan::Pattern;
use crate::shim::provider::{Instance, Outcome};
use crate::shim::value::{Path, Value};
use crate::tfbridge::mapping::convert::{Strictness, adopt_prior_types, to_value};
use crate::tfbridge::mapping::{Entity, Shape};
use crate::tfbridge::pulumi::property::{Property, PropertyPath, Segment};
use crate::tfbridge::resource::inputs::{keep_null_entries, reshape};
use crate::tfbridge::resource::replacement::staleness::Staleness;
use crate::tfbridge::resource::state::{self, History};

/// A resource as the engine has stored it.
#[derive(Clone)]
pub struct Existing {
    pub id: String,
    pub outputs: Property,
    /// Null if the engine did not send them.
    pub inputs: Property,
}

/// A stored resource after its provider has upgraded it.
pub(super) struct Prior<'o> {
    pub instance: Instance,
    pub history: History,
    pub staleness: Staleness,
    entity: Arc<Entity>,
    /// The Terraform type that it was stored as, if that is another.
    pub moved_from: Option<String>,
    inputs: &'o Property,
    config: OnceLock<Option<Value>>,
}

impl Bridge {
    /// Has the stored outputs upgraded, or moved if an alias brought them from another Terraform type.
    pub(super) async fn load<'o>(
        &self,
        call: &mut Call,
        resource: &Resource<'_>,
        old: &'o Existing,
    ) -> Outcome<Prior<'o>> {
        call.register_secrets(&old.inputs);
        call.register_stored_secrets(&old.outputs);
        let (record, misfits) =
            state::decode(&call.entity, &old.id, &old.outputs).or_fail(&mut call.diags)?;
        if !misfits.is_empty() {
            let warning = Diagnostic::warning(format!(
                "the stored {} had been edited, and was read by the current schema",
                misfits.join(", ")
            ));
            call.diags.warn(warning.detail("Run `pulumi refresh` to store the resource as it is."));
        }
        let moved_from = record.origin.as_ref().filter(|origin| origin.type_name != resource.name);
        let instance = match moved_from {
            Some(origin) => resource.load_moved(origin, &record.stored, &mut call.diags).await?,
            None => resource.load(record.stored, &mut call.diags).await?,
        };
        let is_noted = self.run().is_suspect(call, &old.id);
        let mut prior = Prior {
            instance,
            staleness: Staleness::of(&record.history, &self.release(resource), is_noted),
            moved_from: moved_from.map(|origin| origin.type_name.clone()),
            history: record.history,
            entity: call.entity.clone(),
            inputs: &old.inputs,
            config: OnceLock::new(),
        };
        if let Some(config) = record.origin.is_none().then(|| prior.config()).flatten() {
            prior.instance.state = state::restore_digits(&prior.instance.state, config);
        }
        Ok(prior)
    }

    /// An object may vanish with one that its inputs name.
    pub(super) fn doubt_if_parent_went(&self, call: &Call, old: &Existing, prior: &mut Prior<'_>) {
        let mut run = self.run();
        if run.names_what_came_or_went(&old.inputs) {
            run.suspect(call, &old.id);
            prior.staleness = Staleness::Suspect;
        }
    }
}

impl Prior<'_> {
    /// What its stored inputs say, where they still fit the schema.
    pub(super) fn config(&self) -> Option<&Value> {
        let convert = || {
            let mut inputs = self.inputs.clone();
            reshape(&self.entity.shape, &mut inputs);
            to_value(&self.entity.shape, &inputs, Strictness::Lenient).ok().filter(|config| !config.is_null())
        };
        self.config.get_or_init(convert).as_ref()
    }

    pub(super) fn entry<'a>(&'a self, urn: &'a str, id: &'a str) -> StackEntry<'a> {
        StackEntry { urn, id, instance: &self.instance, incarnation: self.history.incarnation.as_deref() }
    }

    /// Plans from the instance as it is.
    pub(super) async fn plan(
        &self,
        resource: &Resource<'_>,
        config: &Value,
        ignored: &[Pattern],
        diags: &mut Diagnostics,
    ) -> Outcome<Plan> {
        let mut config = keep_null_entries(&self.entity.shape, config, &self.instance.state);
        if resource.schema.block.ty().has_dynamic() {
            config = adopt_prior_types(&config, &self.instance.state);
        }
        resource.plan(self.instance.clone(), &config, ignored, diags).await
    }

    /// Takes the instance from a read. `false` if the object is gone.
    pub(super) async fn read(&mut self, call: &mut Call, resource: &Resource<'_>) -> Outcome<bool> {
        let read = match self.staleness {
            Staleness::OtherRelease => read_if_possible(call, resource, &self.instance).await,
            Staleness::Current | Staleness::Suspect => resource.read(&self.instance, &mut call.diags).await?,
        };
        self.staleness = Staleness::Current;
        Ok(read.map(|read| self.instance = read).is_some())
    }

    /// Adopting a package must replace nothing, so an update to such a state stays one even if a read finds no object.
    fn is_static_plugins(&self) -> bool {
        self.entity.is_static && self.history.release.is_none()
    }

    /// Whether the plan replaces although no input that forces it has changed.
    fn is_provider_initiated_replacement(&self, plan: &Plan, config: &Value) -> bool {
        let is_asked_for = |path: &Path| {
            let at = |config: &Value| config.at(path).cloned().unwrap_or_default();
            self.config().is_some_and(|old| !at(old).is_known_equal(&at(config)))
        };
        plan.action == Action::Replace && !plan.forcing.iter().any(is_asked_for)
    }
}

/// Plans as Terraform would after its refresh, but reads only where the stored state may mislead.
/// `None` if the object turns out to be gone.
pub(super) async fn plan(
    call: &mut Call,
    resource: &Resource<'_>,
    prior: &mut Prior<'_>,
    config: &Value,
    ignore: &[String],
) -> Outcome<Option<Plan>> {
    let ignored = patterns(call, ignore)?;
    let mut as_stored = None;
    if prior.staleness != Staleness::Suspect {
        let mut diags = Diagnostics::default();
        let plan = prior.plan(resource, config, &ignored, &mut diags).await;
        let stands = match (&plan, prior.staleness) {
            (plan, Staleness::OtherRelease) => plan.as_ref().is_ok_and(|plan| plan.action == Action::NoOp),
            // A replacement destroys, so one that the program did not ask for gets its read too.
            (plan, _) => {
                !plan.as_ref().is_ok_and(|plan| prior.is_provider_initiated_replacement(plan, config))
            }
        };
        if stands {
            return call.diags.absorb(diags).and(plan).map(Some);
        }
        as_stored = plan.ok().filter(|plan| plan.action == Action::Update && prior.is_static_plugins());
    }
    if !prior.read(call, resource).await? {
        if as_stored.is_some() {
            let warning = Diagnostic::warning("the object was not found, so this update would fail");
            call.diags.warn(warning.detail(
                "Check the provider's settings. If the object is gone, `pulumi up --refresh` makes it again.",
            ));
        }
        return Ok(as_stored);
    }
    prior.plan(resource, config, &ignored, &mut call.diags).await.map(Some)
}

/// The object as it is now, or as it is stored if it cannot be read: an object whose read fails must still be
/// open to the change or the delete that mends it, and Pulumi has no `-refresh=false` for this read.
pub(super) async fn read_if_possible(
    call: &mut Call,
    resource: &Resource<'_>,
    stored: &Instance,
) -> Option<Instance> {
    let mut diags = Diagnostics::default();
    let read = resource.read(stored, &mut diags).await;
    for diagnostic in diags {
        let failed = if diagnostic.is_error() {
            "the object could not be read first, so its stored state is used: "
        } else {
            ""
        };
        call.diags.warn(Diagnostic { summary: format!("{failed}{}", diagnostic.summary), ..diagnostic });
    }
    read.unwrap_or_else(|_| Some(stored.clone()))
}

/// Pulumi's `ignoreChanges` as Terraform's `ignore_changes`.
pub(super) fn patterns(call: &mut Call, ignore: &[String]) -> Outcome<Vec<Pattern>> {
    let (entity, mut patterns) = (call.entity.clone(), Vec::new());
    for text in ignore {
        let path: PropertyPath =
            text.parse().map_err(|error| format!("ignoreChanges: {error}")).or_fail(&mut call.diags)?;
        let found = entity.shape.patterns(&path.0);
        if found.is_empty() && !path.0.is_empty() {
            call.diags.warn(format!("ignoreChanges names {text}, which is no property of this resource"));
        } else if enters_set(&entity.shape, &path.0) {
            let warning = Diagnostic::warning(format!(
                "ignoreChanges names {text}, inside a set, whose elements have no position"
            ));
            call.diags.warn(warning.detail("It holds for each element that is otherwise unchanged. For a new element the engine may pick a value by position; to prevent that, ignore the whole set."));
        }
        patterns.extend(found.into_iter().filter(|pattern| !pattern.is_empty()));
    }
    Ok(patterns)
}

fn enters_set(shape: &Shape, path: &[Segment]) -> bool {
    let Some((first, rest)) = path.split_first() else { return false };
    match (shape, first) {
        (Shape::Set(_), _) => !rest.is_empty() || !first.is_wildcard(),
        (Shape::OneOfList(inner) | Shape::OneOfSet(inner), _) => enters_set(inner, path),
        (Shape::Object(_), Segment::Key(name)) => enters_set(shape.of_member(name).0, rest),
        _ => enters_set(shape.item(0), rest),
    }
}
