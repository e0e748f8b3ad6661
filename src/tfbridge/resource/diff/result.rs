//! Diff's answer: paths where the CLI can show a change, and words where it cannot.

use super::{Change, ChangeKind};
use crate::tfbridge::pulumi::property::{Property, PropertyPath, Segment};
use crate::tfbridge::resource::replacement::order::Order;

/// A longer value is described, not quoted.
const LONGEST_QUOTE: usize = 200;
/// Of the paths that force a replacement.
const MOST_NAMED: usize = 5;

/// A cause of a replacement that is no property.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Tainted,
    Gone,
}

#[derive(Default)]
pub struct DiffResult {
    /// The CLI prints these from the old outputs to the new inputs.
    pub changes: Vec<Change>,
    /// And these from the old inputs, so of one that is no input it only lists the name.
    pub input_changes: Vec<Change>,
    pub delete_first: bool,
    pub remarks: Vec<String>,
    cause: Option<Cause>,
    stores_anew: bool,
}

impl DiffResult {
    pub fn of_outputs(changes: Vec<Change>) -> Self {
        Self { changes, ..Self::default() }
    }

    pub fn of_inputs(input_changes: Vec<Change>) -> Self {
        Self { input_changes, ..Self::default() }
    }

    /// The engine replaces only for a path, so the cause gets a label that the CLI lists in a path's place.
    pub fn replacing(cause: Cause, mut input_changes: Vec<Change>) -> Self {
        let label = match cause {
            Cause::Tainted => "__tainted",
            Cause::Gone => "__gone",
        };
        let path = PropertyPath(vec![Segment::Key(label.to_owned())]);
        input_changes.push(Change {
            path,
            kind: ChangeKind::Update,
            replaces: true,
            provider_initiated: None,
        });
        Self { cause: Some(cause), ..Self::of_inputs(input_changes) }
    }

    pub fn all(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().chain(&self.input_changes)
    }

    pub fn has_changes(&self) -> bool {
        self.stores_anew || self.all().next().is_some()
    }

    pub fn replaces(&self) -> bool {
        self.all().any(|change| change.replaces)
    }

    /// Asks for an update that names no path: `replaceOnChanges: ["*"]` would match any, and replace.
    pub fn store_anew(&mut self, reason: String) {
        self.stores_anew = true;
        self.remarks.push(reason);
    }

    /// The order is sent even with no replacement, since `replaceOnChanges` may yet make one.
    pub fn set_order(&mut self, order: Order) {
        self.delete_first = order.deletes_first();
        // The resource's option overrides our order, and is not sent.
        let order = if self.delete_first {
            "the old object is deleted first, unless deleteBeforeReplace is false"
        } else {
            "the new object is created first, unless deleteBeforeReplace is true"
        };
        let mut forcing: Vec<_> =
            self.all().filter(|change| change.replaces).map(|change| change.path.to_string()).collect();
        if forcing.len() > MOST_NAMED {
            forcing.splice(MOST_NAMED.., ["more".to_owned()]);
        }
        self.remarks.extend(match self.cause {
            Some(Cause::Gone) => Some("made again, because it no longer exists".to_owned()),
            Some(Cause::Tainted) => {
                Some(format!("replaced because of an earlier create that failed half-way; {order}"))
            }
            None if forcing.is_empty() => None,
            None => Some(format!("replaced because of {}; {order}", forcing.join(", "))),
        });
    }

    /// Says why a dependent goes, or that it stays. `causes` are its inputs that change, and with what.
    pub fn explain_probe(&mut self, parent: &str, causes: &[(String, String)]) {
        let forces =
            |input: &str| self.all().any(|change| change.replaces && change.path.root() == Some(input));
        let remark = match (self.cause, causes.iter().find(|(input, _)| forces(input))) {
            (Some(_), _) => {
                format!("deleted before {parent} is replaced, because its create failed half-way")
            }
            (None, Some((input, source))) => {
                format!("deleted before {parent} is replaced, because its {input} changes with {source}")
            }
            (None, None) => format!(
                "kept while {parent} is replaced; afterwards it is read, and made again if it has gone too"
            ),
        };
        self.remarks.push(remark);
    }

    /// The CLI would print an output that has no input as deleted.
    pub fn put_provider_initiated_into_words(&mut self) {
        for change in self.changes.extract_if(.., |change| change.provider_initiated.is_some()) {
            let (path, (before, after)) =
                (&change.path, change.provider_initiated.clone().unwrap_or_default());
            let what = match (before.is_null(), after.is_null(), brief(&before), brief(&after)) {
                (true, _, _, after) => format!("set {path} to {after}"),
                (_, true, ..) => format!("remove {path}"),
                (.., before, after) if before == after => format!("change {path}"),
                (.., before, after) => format!("change {path} from {before} to {after}"),
            };
            self.remarks.push(format!("the provider plans to {what}"));
            self.input_changes.push(Change { kind: ChangeKind::Update, ..change });
        }
    }
}

fn brief(value: &Property) -> String {
    let text = format!("{value:?}");
    if text.len() <= LONGEST_QUOTE { text } else { value.describe().to_owned() }
}
