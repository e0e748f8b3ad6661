//! Planning the change to an existing resource, which Diff announces and Update carries out.

use super::{Bridge, Call};
use crate::shim::diagnostics::{Diagnostic, OrFail};
use crate::shim::lifecycle::{Action, Plan, Resource};
use crate::shim::plan::Pattern;
use crate::shim::provider::{Instance, Outcome};
use crate::shim::schema::Kind;
use crate::shim::value::{Path, Step, Value};
use crate::tfbridge::convert::secrets::{carry, conceal, exposed};
use crate::tfbridge::convert::{Reading, adopt_prior_types, to_value};
use crate::tfbridge::diff::{Change, ChangeKind, Place, changes};
use crate::tfbridge::inputs::write_only;
use crate::tfbridge::manifest::ReplaceOrder;
use crate::tfbridge::mapping::{Entity, Shape};
use crate::tfbridge::property::{Property, PropertyPath, Segment};
use crate::tfbridge::state;

/// A resource as the engine has stored it.
pub struct Existing {
    pub id: String,
    pub outputs: Property,
    /// Null if the engine did not send them.
    pub inputs: Property,
}

#[derive(Default)]
pub struct Diffed {
    pub changes: Vec<Change>,
    pub delete_first: bool,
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

impl Bridge {
    pub async fn diff(
        &self,
        call: &mut Call,
        old: &Existing,
        inputs: &Property,
        ignore: &[String],
    ) -> Outcome<Diffed> {
        if call.entity.kind == Kind::Action {
            return Ok(Diffed { changes: super::actions::diff(call, old, inputs)?, delete_first: false });
        }
        // An unknown that Check has not seen is the engine's own, in its question about a dependent.
        let is_question = inputs.has_unknown() && !self.memory().checked_with_unknowns.contains(&call.urn);
        let narrowed = is_question.then(|| self.memory().replaced.narrow(inputs, &old.inputs));
        let diffed = self.diff_resource(call, old, narrowed.as_ref().unwrap_or(inputs), ignore).await?;
        if diffed.changes.iter().any(|change| change.replaces) {
            self.memory()
                .replaced
                .add(&state::without_reserved(&old.outputs), narrowed.as_ref().unwrap_or(inputs));
        }
        Ok(diffed)
    }

    async fn diff_resource(
        &self,
        call: &mut Call,
        old: &Existing,
        inputs: &Property,
        ignore: &[String],
    ) -> Outcome<Diffed> {
        let entity = call.entity.clone();
        let (resource, _) = self.resource(&entity, &mut call.log)?;
        let mut complete = self.with_write_only(call, inputs);
        let config = call.convert(&complete, Reading::Lenient)?;
        let prior = load(call, &resource, old).await?;
        // Terraform deletes first, since most objects are unique by something that the new one shares.
        let renamed = self.memory().renamed_on_replace.remove(&call.urn);
        let delete_first = entity.rules.replace.map_or(!renamed, |order| order == ReplaceOrder::DeleteFirst);
        let whole = |key: &str, replaces| Change {
            path: PropertyPath(vec![Segment::Key(key.to_owned())]),
            kind: ChangeKind::Update,
            replaces,
            unasked: None,
        };

        if prior.tainted {
            self.tell(call, "its creation failed half-way, so it is replaced".to_owned());
            return Ok(Diffed { changes: vec![whole(state::META, true)], delete_first });
        }
        let mut plan = plan(call, &resource, &prior, &config, ignore).await?;
        if write_only::missing(&entity.shape, &mut complete).is_some() {
            // The provider has compared with null, which is not what the program says.
            plan.forcing.retain(|path| !is_write_only(&entity, path));
        }
        let root = Place {
            shape: &entity.shape,
            prior: &plan.prior.state,
            planned: &plan.planned.state,
            old_output: &old.outputs,
            input: inputs,
        };
        let mut changes = changes(root, &plan.forcing);
        for change in &changes {
            if let Some((before, after)) = &change.unasked {
                self.tell(
                    call,
                    format!(
                        "the provider plans to change {} from {} to {}",
                        change.path,
                        brief(before),
                        brief(after)
                    ),
                );
            }
        }
        if changes.is_empty() {
            // Only an update makes the engine store new outputs.
            changes.extend(remarked(old, inputs).map(|key| whole(key, false)));
        }
        if let Some(from) = &prior.moved_from {
            self.tell(call, format!("its state moves from {from} to {}", entity.tf_name));
            changes.extend(changes.is_empty().then(|| whole(state::META, false)));
        }
        Ok(Diffed { changes, delete_first })
    }
}

fn brief(value: &Property) -> String {
    let text = format!("{value:?}");
    if text.len() <= 200 { text } else { value.describe().to_owned() }
}

fn is_write_only(entity: &Entity, path: &[Step]) -> bool {
    let field = path
        .first()
        .and_then(|step| if let Step::Key(name) = step { entity.object().attribute(name) } else { None });
    field.is_some_and(|field| field.write_only || field.shape.any_field(&|inner| inner.write_only))
}

/// The inputs that have become secret while their outputs are not, or that are secret no more.
fn remarked<'a>(old: &'a Existing, inputs: &'a Property) -> impl Iterator<Item = &'a str> {
    let is_remarked = |key: &str, input: &Property| {
        let (old_input, old_output) = (old.inputs.get(key), old.outputs.get(key));
        if exposed(input) < exposed(old_input) {
            let mut marked = old_output.clone();
            carry(input, &mut marked);
            return exposed(&marked) < exposed(old_output);
        }
        old_input.has_secret() && old_output.has_secret() && !input.has_secret()
    };
    inputs.members().iter().filter(move |(key, input)| is_remarked(key, input)).map(|(key, _)| key.as_str())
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
    let config =
        to_value(&call.entity.shape, &old.inputs, Reading::Lenient).ok().filter(|config| !config.is_null());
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
