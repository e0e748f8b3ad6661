//! Planning the change to an existing resource, which Diff announces and Update carries out.

use super::Call;
use crate::shim::diagnostics::{Diagnostic, OrFail};
use crate::shim::lifecycle::{Action, Plan, Resource};
use crate::shim::plan::Pattern;
use crate::shim::provider::{Instance, Outcome};
use crate::shim::value::{Path, Value};
use crate::tfbridge::convert::secrets::conceal;
use crate::tfbridge::convert::{Reading, adopt_prior_types, to_value};
use crate::tfbridge::inputs::reshape;
use crate::tfbridge::mapping::Shape;
use crate::tfbridge::property::{Property, PropertyPath, Segment};
use crate::tfbridge::state;

/// A resource as the engine has stored it.
pub struct Existing {
    pub id: String,
    pub outputs: Property,
    /// Null if the engine did not send them.
    pub inputs: Property,
}

/// A stored resource after its provider has upgraded it.
pub(super) struct Prior {
    pub instance: Instance,
    pub tainted: bool,
    /// The Terraform type that it was stored as, if that is another.
    pub moved_from: Option<String>,
    /// What its stored inputs say, where they still fit the schema.
    pub config: Option<Value>,
}

pub(super) async fn load(call: &mut Call, resource: &Resource<'_>, old: &Existing) -> Outcome<Prior> {
    conceal(&old.inputs);
    conceal(&state::without_reserved(&old.outputs));
    let (record, misfits) = state::decode(&call.entity, &old.id, &old.outputs).or_fail(&mut call.log)?;
    if !misfits.is_empty() {
        let warning = Diagnostic::warning(format!(
            "the stored {} had been edited, and was read by the current schema",
            misfits.join(", ")
        ));
        call.log.warn(warning.detail("Run `pulumi refresh` to store the resource as it is."));
    }
    let mut inputs = old.inputs.clone();
    reshape(&call.entity.shape, &mut inputs);
    let config =
        to_value(&call.entity.shape, &inputs, Reading::Lenient).ok().filter(|config| !config.is_null());
    let moved_from = record.origin.as_ref().filter(|origin| origin.type_name != resource.name);
    let mut instance = match moved_from {
        Some(origin) => resource.load_moved(origin, &record.stored, &mut call.log).await?,
        None => resource.load(record.stored, &mut call.log).await?,
    };
    if let (None, Some(config)) = (&record.origin, &config) {
        instance.state = state::restore_digits(&instance.state, config);
    }
    Ok(Prior {
        instance,
        tainted: record.tainted,
        moved_from: moved_from.map(|origin| origin.type_name.clone()),
        config,
    })
}

pub(super) async fn plan(
    call: &mut Call,
    resource: &Resource<'_>,
    prior: &Prior,
    config: &Value,
    ignore: &[String],
) -> Outcome<Plan> {
    let ignored = patterns(call, ignore)?;
    let adopt = |prior: &Instance| {
        if resource.schema.block.ty().has_dynamic() {
            adopt_prior_types(config, &prior.state)
        } else {
            config.clone()
        }
    };
    let plan =
        resource.plan(prior.instance.clone(), &adopt(&prior.instance), &ignored, &mut call.log).await?;

    // Providers count on a refresh before each plan, and Pulumi makes none. A replacement destroys, so
    // one that the program did not ask for gets its refresh.
    let is_asked_for = |path: &Path| {
        let at = |config: &Value| config.at(path).cloned().unwrap_or_default();
        prior.config.as_ref().is_some_and(|old| !at(old).is_surely(&at(config)))
    };
    if plan.action != Action::Replace || plan.forcing.iter().any(is_asked_for) {
        return Ok(plan);
    }
    match resource.read(&prior.instance, &mut call.log).await? {
        Some(read) if read.state != prior.instance.state || read.private != prior.instance.private => {
            let config = adopt(&read);
            resource.plan(read, &config, &ignored, &mut call.log).await
        }
        _ => Ok(plan),
    }
}

fn patterns(call: &mut Call, ignore: &[String]) -> Outcome<Vec<Pattern>> {
    let (entity, mut patterns) = (call.entity.clone(), Vec::new());
    for text in ignore {
        let path: PropertyPath =
            text.parse().map_err(|error| format!("ignoreChanges: {error}")).or_fail(&mut call.log)?;
        let found = entity.shape.patterns(&path.0);
        if found.is_empty() && !path.0.is_empty() {
            call.log.warn(format!("ignoreChanges names {text}, which is no property of this resource"));
        } else if enters_set(&entity.shape, &path.0) {
            let warning = Diagnostic::warning(format!(
                "ignoreChanges names {text}, inside a set, whose elements have no position"
            ));
            call.log.warn(warning.detail("It holds for each element that is otherwise unchanged. For a new element the engine may pick a value by position; to prevent that, ignore the whole set."));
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
        (Shape::Object(object), Segment::Key(name)) => {
            object.field(name).is_some_and(|field| enters_set(&field.shape, rest))
        }
        _ => enters_set(shape.item(0), rest),
    }
}
