//! The result of a cross-test, as text that can be attached to a bug report.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt::Write;

use serde_json::{Value as Json, json};
use similar::TextDiff;

use super::compare::{Mismatch, Verdict};
use super::differences::DIFFERENCES;
use super::pair::Side;
use super::{Observation, Step};
use crate::shim::record::Call;
use crate::shim::redact::{REDACTED, Redactor};
use crate::shim::schema::Block;
use crate::shim::value::{PathError, Type, Value, json};

/// How many addresses a line gives.
const NAMED: usize = 3;

pub struct Report {
    /// The case's steps, and then the destroy.
    pub steps: Vec<Compared>,
    pub redactor: Redactor,
    /// The address in the configuration for each one in a flat step that was made of it.
    pub addresses: BTreeMap<String, String>,
}

pub struct Compared {
    pub step: Step,
    pub terraform: Observation,
    pub pulumi: Observation,
    pub verdict: Verdict,
}

impl Report {
    pub fn agrees(&self) -> bool {
        self.steps.iter().all(|step| step.verdict.mismatches.is_empty())
    }

    /// Why the steps prove nothing, or too little, although no difference was found.
    pub fn doubt(&self) -> Option<String> {
        self.steps.iter().enumerate().find_map(|(index, compared)| {
            let why = match (&compared.terraform.error, &compared.verdict.upset) {
                (Some(_), _) => "failed under both, so it proves little".to_owned(),
                (None, Some(owners)) => format!(
                    "has no verdict: for {} the provider failed on a request that it took from Terraform. Look for a \
                     missing depends_on, or for something that Terraform's run made or left",
                    self.list(owners)
                ),
                _ if compared.is_void() => {
                    "was refused by Pulumi before the bridge got any of it, so there is no verdict".to_owned()
                }
                _ => return None,
            };
            Some(format!("step {} {why}", index + 1))
        })
    }

    /// Unless `reveal`, sensitive values and private bytes are hidden.
    pub fn render(&self, reveal: bool) -> String {
        let (mut lines, redactor) = (Vec::new(), (!reveal).then_some(&self.redactor));
        for (index, compared) in self.steps.iter().enumerate() {
            let title = match compared.step {
                Step::Plan(_) => format!("step {} (plan)", index + 1),
                Step::Apply(_) => format!("step {} (apply)", index + 1),
                Step::Refresh => format!("step {} (refresh)", index + 1),
                Step::Destroy(_) => "destroy".to_owned(),
            };
            if compared.is_void() {
                lines.push(format!("{title}: not compared"));
            } else if compared.verdict.mismatches.is_empty() {
                let actions = compared.terraform.actions.iter();
                let actions: String = actions.fold(String::new(), |mut text, (address, done)| {
                    let _ = write!(text, "; {} {}", done.join(" and "), self.address(address));
                    text
                });
                lines.push(format!("{title}: {} calls agree{actions}", compared.verdict.matched));
            }
            lines.extend(
                self.mismatches(&compared.verdict, redactor).iter().map(|it| format!("{title}: {it}")),
            );
            for (side, seen) in [(Side::Terraform, &compared.terraform), (Side::Pulumi, &compared.pulumi)] {
                lines.extend(
                    seen.error.iter().map(|it| redact(redactor, &format!("{side:?} failed: {}", it.trim()))),
                );
            }
        }
        if !self.agrees() {
            lines.push("Terraform and Pulumi differ.".to_owned());
            return lines.join("\n");
        }
        for known in DIFFERENCES {
            let places: Vec<_> =
                self.steps.iter().filter_map(|step| step.verdict.allowed.get(known.name)).collect();
            let at = self.list(&places.iter().copied().flatten().cloned().collect());
            let at = if at.is_empty() { at } else { format!(" ({at})") };
            lines.extend(
                places.first().map(|_| format!("known difference, {}{at}: {}", known.name, known.reason)),
            );
        }
        lines.extend(
            (!self.steps.iter().any(Compared::is_void)).then(|| "Terraform and Pulumi agree.".to_owned()),
        );
        lines.join("\n")
    }

    /// By address. The first of each has its diff, since the others mostly follow from it.
    fn mismatches(&self, verdict: &Verdict, redactor: Option<&Redactor>) -> Vec<String> {
        let mut by_address = indexmap::IndexMap::<_, Vec<_>>::new();
        for mismatch in &verdict.mismatches {
            let Call { owners, subject, .. } = &mismatch.call;
            by_address
                .entry(if owners.is_empty() { subject.clone() } else { self.list(owners) })
                .or_default()
                .push(mismatch);
        }
        let (mut texts, mut said) = (Vec::new(), HashSet::new());
        for (address, mismatches) in by_address {
            for (index, mismatch) in mismatches.into_iter().enumerate() {
                let (line, diff) = mismatch.describe(&address, redactor);
                if said.insert(line.clone()) {
                    texts.push(if index == 0 { format!("{line}\n{diff}") } else { line });
                }
            }
        }
        texts
    }

    /// It may go on with an attribute.
    fn address(&self, flat: &str) -> String {
        let (whole, attribute) = flat.rsplit_once('.').unwrap_or_default();
        let longer = || self.addresses.get(whole).map(|address| format!("{address}.{attribute}"));
        self.addresses.get(flat).cloned().or_else(longer).unwrap_or_else(|| flat.to_owned())
    }

    fn list(&self, addresses: &BTreeSet<String>) -> String {
        let named: Vec<_> = addresses.iter().take(NAMED).map(|address| self.address(address)).collect();
        let more = addresses.len() - named.len();
        named.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
    }
}

impl Compared {
    /// Whether Pulumi alone failed, for a reason that says nothing about the bridge.
    pub(super) fn is_void(&self) -> bool {
        (self.pulumi.is_refused && self.terraform.error.is_none()) || self.verdict.upset.is_some()
    }
}

fn redact(redactor: Option<&Redactor>, text: &str) -> String {
    redactor.map_or_else(|| text.to_owned(), |redactor| redactor.redact(text))
}

impl Mismatch {
    /// Without a redactor, nothing is hidden.
    #[cfg(feature = "internals")]
    pub fn render(&self, redactor: Option<&Redactor>) -> String {
        let (line, diff) = self.describe(&self.call.subject, redactor);
        format!("{line}\n{diff}")
    }

    /// A line that says where, and the request or its diff.
    fn describe(&self, address: &str, redactor: Option<&Redactor>) -> (String, String) {
        let mut printer = Printer { redactor, hidden: Vec::new() };
        let about = format!("{} {address}", self.call.name);
        let own = printer.call(&self.call);
        let Some((nearest, path)) = &self.nearest else {
            return (format!("only {:?} has {}", self.side, about.trim_end()), own);
        };
        let other = printer.call(nearest);
        let (terraform, pulumi) = if self.side == Side::Terraform { (own, other) } else { (other, own) };
        let diff = TextDiff::from_lines(&terraform, &pulumi);
        // The keys inside a hidden value are hidden with it.
        let shown = printer.parts(&self.call);
        let visible =
            (1..=path.len()).take_while(|&end| shown.at(&path[..end]).is_some()).last().unwrap_or(1);
        let place = PathError::at(path[..visible].to_vec(), "").to_string();
        let diff = diff.unified_diff().context_radius(8).header("Terraform", "Pulumi").to_string();
        let place = redact(redactor, place.trim_end_matches([':', ' ']));
        (format!("{} differs at {place}", about.trim_end()), diff)
    }
}

struct Printer<'a> {
    redactor: Option<&'a Redactor>,
    /// Each hidden value is shown as its position here, so that a reader can tell which are equal.
    hidden: Vec<Value>,
}

impl Printer<'_> {
    fn call(&mut self, call: &Call) -> String {
        let parts = self.parts(call);
        format!("{:#}\n", self.json(&parts))
    }

    fn parts(&mut self, call: &Call) -> Value {
        Value::map(call.sent.iter().map(|(&part, value)| {
            let shown =
                if part == "private" { self.hide(value) } else { self.object(&call.schema.block, value) };
            (part.into(), shown)
        }))
    }

    fn object(&mut self, block: &Block, object: &Value) -> Value {
        let Value::Map(members) = object else { return object.clone() };
        Value::map(members.iter().map(|(name, member)| {
            let shown = match block
                .fields
                .get(name)
                .map(|field| (field.sensitive || field.write_only, &field.nested))
            {
                Some((true, _)) => self.hide(member),
                Some((_, Some(nested))) => {
                    nested.map_objects(member, |inner| self.object(&nested.block, inner))
                }
                _ => member.clone(),
            };
            (name.clone(), shown)
        }))
    }

    fn hide(&mut self, value: &Value) -> Value {
        if self.redactor.is_none() || value.is_null() || value.is_unknown() {
            return value.clone();
        }
        let position = self.hidden.iter().position(|seen| seen == value).unwrap_or_else(|| {
            self.hidden.push(value.clone());
            self.hidden.len() - 1
        });
        format!("[hidden #{}]", position + 1).as_str().into()
    }

    /// A secret may also have been copied into an attribute that is not sensitive.
    fn json(&self, value: &Value) -> Json {
        let redacted = |text: &str| redact(self.redactor.filter(|_| !text.starts_with("[hidden #")), text);
        match value {
            Value::Unknown => "(unknown)".into(),
            Value::String(text) => redacted(text).into(),
            Value::List(_) | Value::Set(_) => value.children().map(|item| self.json(item)).collect(),
            Value::Map(members) => {
                members.iter().map(|(key, member)| (redacted(key), self.json(member))).collect()
            }
            Value::Dynamic(typed) => {
                json!({ "type": redacted(&typed.0.to_json().to_string()), "value": self.json(&typed.1) })
            }
            Value::Number(number) if redacted(&number.to_string()).contains(REDACTED) => REDACTED.into(),
            Value::Null | Value::Bool(_) | Value::Number(_) => json::encode(value, &Type::Dynamic),
        }
    }
}
