//! Diff: announcing a change, in paths where the CLI can show it and in words where it cannot.

use super::change::{Existing, Prior, load, plan};
use super::memory::Occasion;
use super::{Bridge, Call, Notice};
use crate::shim::lifecycle::Resource;
use crate::shim::provider::{Instance, Outcome};
use crate::shim::schema::Kind;
use crate::shim::value::{Step, Value};
use crate::tfbridge::convert::{Reading, to_property};
use crate::tfbridge::diff::stale::{is_outdated, remarked};
use crate::tfbridge::diff::{Change, ChangeKind, Place, changes};
use crate::tfbridge::inputs::{reshape, write_only};
use crate::tfbridge::manifest::ReplaceOrder;
use crate::tfbridge::mapping::Entity;
use crate::tfbridge::property::{Property, PropertyPath, Segment, urn};
use crate::tfbridge::state::without_reserved;

/// A longer value is described, not quoted.
const LONGEST_QUOTE: usize = 200;
/// Of the paths that force a replacement.
const MOST_NAMED: usize = 5;
const TAINTED: &str = "__tainted";

#[derive(Default)]
pub struct Diffed {
    /// The CLI prints these from the old outputs to the new inputs.
    pub changes: Vec<Change>,
    /// And these from the old inputs, so of one that is no input it only lists the name.
    pub input_changes: Vec<Change>,
    pub delete_first: bool,
    remarks: Vec<String>,
}

impl Diffed {
    pub fn of_inputs(input_changes: Vec<Change>) -> Self {
        Self { input_changes, ..Self::default() }
    }

    pub fn all(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().chain(&self.input_changes)
    }

    fn add_reason(&mut self, label: &str, remark: String) {
        self.input_changes.push(labelled(label, false));
        self.remarks.push(remark);
    }

    /// The CLI does not mark what forces a replacement, and shows both orders alike.
    fn explain_replacement(&mut self) {
        let forcing = self.all().filter(|change| change.replaces).map(|change| change.path.to_string());
        let mut forcing: Vec<_> = forcing.filter(|path| path != TAINTED).collect();
        if forcing.len() > MOST_NAMED {
            forcing.splice(MOST_NAMED.., ["more".to_owned()]);
        }
        let cause = if forcing.is_empty() {
            "an earlier create that failed half-way".to_owned()
        } else {
            forcing.join(", ")
        };
        // The resource's option overrides our order, and is not sent.
        let order = if self.delete_first {
            "the old object is deleted first, unless deleteBeforeReplace is false"
        } else {
            "the new object is created first, unless deleteBeforeReplace is true"
        };
        self.remarks.push(format!("replaced because of {cause}; {order}"));
    }

    /// The CLI would print an output that has no input as deleted.
    fn put_unasked_into_words(&mut self) {
        for change in self.changes.extract_if(.., |change| change.unasked.is_some()) {
            let (path, (before, after)) = (&change.path, change.unasked.clone().unwrap_or_default());
            let what = match (before.is_null(), after.is_null()) {
                (true, _) => format!("set {path} to {}", brief(&after)),
                (_, true) => format!("remove {path}"),
                _ => format!("change {path} from {} to {}", brief(&before), brief(&after)),
            };
            self.remarks.push(format!("the provider plans to {what}"));
            self.input_changes.push(Change { kind: ChangeKind::Update, ..change });
        }
    }
}

impl Bridge {
    pub async fn diff(
        &self,
        call: &mut Call,
        old: &Existing,
        mut inputs: Property,
        ignore: &[String],
    ) -> Outcome<Diffed> {
        let entity = call.entity.clone();
        let occasion = self.memory().occasions.get(&call.urn);
        if entity.kind == Kind::Action {
            return Ok(Diffed { changes: super::actions::diff(call, old, &inputs)?, ..Diffed::default() });
        }
        let (resource, _) = self.resource(&entity, &mut call.log)?;
        let prior = load(call, &resource, old).await?;
        // An unknown that Check has not seen is the engine's own, in its question about a dependent.
        let is_question =
            inputs.has_unknown() && !matches!(occasion, Some(Occasion::Check { awaiting: true, .. }));
        if is_question {
            inputs = self.memory().replaced.narrow(&inputs, &old.inputs);
        }
        // Without a Check they are the stored ones, which may be older than the schema.
        reshape(&entity.shape, &mut inputs);
        let inputs = &inputs;
        let desired = self.desired(call, inputs)?;
        if occasion == Some(Occasion::Read) && !is_question {
            return planned(call, &resource, &prior, old, &desired, ignore).await;
        }

        let mut diffed = if prior.tainted {
            tainted(call, &prior, old, inputs)?
        } else {
            planned(call, &resource, &prior, old, &desired, ignore).await?
        };
        diffed.put_unasked_into_words();
        // Only an update makes the engine store new outputs.
        if let Some(from) = &prior.moved_from {
            diffed.add_reason("__type", format!("its state moves from {from} to {}", entity.tf_name));
        }
        let remarked = remarked(&old.inputs, &old.outputs, inputs);
        if diffed.all().next().is_none() && !remarked.is_empty() {
            // Naming the property would have the CLI print the value that is to be secret.
            let remark = format!("nothing changes but the secret mark on {}", remarked.join(", "));
            diffed.add_reason("__secrets", remark);
        }
        if diffed.all().next().is_none()
            && is_outdated(&old.outputs, &to_property(&entity.shape, &prior.instance.state))
        {
            let remark = "nothing changes but the names or shapes of its outputs".to_owned();
            diffed.add_reason("__outputs", remark);
        }

        // Terraform deletes first, since most objects are unique by something that the new one shares.
        let renamed = matches!(occasion, Some(Occasion::Check { renamed: true, .. }));
        diffed.delete_first =
            entity.rules.replace.map_or(!renamed, |order| order == ReplaceOrder::DeleteFirst);
        if diffed.all().any(|change| change.replaces) {
            let is_deployment = matches!(occasion, Some(Occasion::Check { .. })) && !is_question;
            let mut successor = successor(call, &resource, &desired, is_deployment).await?;
            if let (Some(name), Property::Object(members), true) =
                (entity.auto_named(), &mut successor, renamed)
            {
                members.remove(&name.name);
            }
            let chosen_id = desired.config.get("id").is_null().then_some(old.id.as_str());
            self.memory().replaced.add(chosen_id, &without_reserved(&old.outputs), &successor);
            diffed.explain_replacement();
        }
        if !is_question {
            // Under `--diff`, the CLI does not say which resource a message is about.
            let name = urn::name(&call.urn);
            for remark in &diffed.remarks {
                (self.notify)(&call.urn, Notice::Info(format!("{name}: {remark}")));
            }
        }
        Ok(diffed)
    }

    fn desired<'a>(&self, call: &mut Call, inputs: &'a Property) -> Outcome<Desired<'a>> {
        let mut complete = inputs.clone();
        self.restore_write_only(call, &mut complete);
        let is_complete = write_only::missing(&call.entity.shape, &mut complete).is_none();
        Ok(Desired { inputs, config: call.convert(&complete, Reading::Lenient)?, is_complete })
    }
}

/// The new inputs, and the configuration that they make.
struct Desired<'a> {
    inputs: &'a Property,
    config: Value,
    /// Whether all write-only values are at hand, as they are after a Check.
    is_complete: bool,
}

/// What is known of the object that is to replace the old one.
///
/// Terraform plans it before it deletes the old one. Without a preview, the engine would delete first and only
/// then learn that the provider refuses the successor.
async fn successor(
    call: &mut Call,
    resource: &Resource<'_>,
    desired: &Desired<'_>,
    is_deployment: bool,
) -> Outcome<Property> {
    if !(is_deployment && desired.is_complete) {
        return Ok(desired.inputs.clone());
    }
    let plan = resource.plan(Instance::default(), &desired.config, &[], &mut call.log).await?;
    Ok(to_property(&call.entity.shape, &plan.planned.state))
}

async fn planned(
    call: &mut Call,
    resource: &Resource<'_>,
    prior: &Prior,
    old: &Existing,
    desired: &Desired<'_>,
    ignore: &[String],
) -> Outcome<Diffed> {
    let mut plan = plan(call, resource, prior, &desired.config, ignore).await?;
    if !desired.is_complete {
        // The provider has compared with null, which is not what the program says.
        plan.forcing.retain(|path| !is_write_only(&call.entity, path));
    }
    let root = Place {
        shape: &call.entity.shape,
        prior: &plan.prior.state,
        planned: &plan.planned.state,
        old_output: &old.outputs,
        input: desired.inputs,
    };
    Ok(Diffed { changes: changes(root, &old.inputs, &plan.forcing), ..Diffed::default() })
}

/// A change that belongs to no property. The CLI lists it by its label.
fn labelled(label: &str, replaces: bool) -> Change {
    let path = PropertyPath(vec![Segment::Key(label.to_owned())]);
    Change { path, kind: ChangeKind::Update, replaces, unasked: None }
}

/// A half-made object is not planned from, so the inputs are compared.
fn tainted(call: &mut Call, prior: &Prior, old: &Existing, inputs: &Property) -> Outcome<Diffed> {
    let config = call.convert(inputs, Reading::Lenient)?;
    let compare = |old_config: &Value| {
        let shape = &call.entity.shape;
        changes(
            Place { shape, prior: old_config, planned: &config, old_output: &old.inputs, input: inputs },
            &old.inputs,
            &[],
        )
    };
    let mut diffed = Diffed::of_inputs(prior.config.as_ref().map(compare).unwrap_or_default());
    diffed.input_changes.push(labelled(TAINTED, true));
    Ok(diffed)
}

fn brief(value: &Property) -> String {
    let text = format!("{value:?}");
    if text.len() <= LONGEST_QUOTE { text } else { value.describe().to_owned() }
}

fn is_write_only(entity: &Entity, path: &[Step]) -> bool {
    let field = path
        .first()
        .and_then(|step| if let Step::Key(name) = step { entity.object().attribute(name) } else { None });
    field.is_some_and(|field| field.write_only || field.shape.any_field(&|inner| inner.write_only))
}
