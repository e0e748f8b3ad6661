//! The result of a cross-test, as text that can be attached to a bug report.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde_json::{Value as Json, json};
use similar::TextDiff;

use super::compare::{Mismatch, Verdict};
use super::differences::{DIFFERENCES, Side};
use super::{Observation, Step};
use crate::shim::record::Call;
use crate::shim::redact::{REDACTED, Redactor};
use crate::shim::schema::Block;
use crate::shim::value::{PathError, Type, Value, json};

pub struct Report {
    /// The case's steps, and then the destroy.
    pub steps: Vec<Compared>,
    pub redactor: Redactor,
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

    /// Up to the first mismatch. Unless `reveal`, sensitive values and private bytes are hidden.
    pub fn render(&self, reveal: bool) -> String {
        let (mut lines, redactor) = (Vec::new(), (!reveal).then_some(&self.redactor));
        for (index, compared) in self.steps.iter().enumerate() {
            let title = match compared.step {
                Step::Plan(_) => format!("step {} (plan)", index + 1),
                Step::Apply(_) => format!("step {} (apply)", index + 1),
                Step::Refresh => format!("step {} (refresh)", index + 1),
                Step::Destroy(_) => "destroy".to_owned(),
            };
            let errors =
                [(Side::Terraform, &compared.terraform.error), (Side::Pulumi, &compared.pulumi.error)];
            let errors =
                errors.map(|(side, error)| Some(format!("{side:?} failed: {}", error.as_ref()?.trim())));
            let errors = errors.into_iter().flatten().map(|text| redact(redactor, &text));
            if let Some(mismatch) = compared.verdict.mismatches.first() {
                lines.push(format!("{title}: {}", mismatch.render(redactor)));
                lines.extend(errors);
                lines.push("Terraform and Pulumi differ.".to_owned());
                return lines.join("\n");
            }
            let actions = compared.terraform.actions.iter();
            let actions: String = actions.fold(String::new(), |mut text, (address, done)| {
                let _ = write!(text, "; {} {address}", done.join(" and "));
                text
            });
            lines.push(format!("{title}: {} calls agree{actions}", compared.verdict.matched));
            lines.extend(errors);
        }
        let allowed: BTreeSet<_> = self.steps.iter().flat_map(|step| &step.verdict.allowed).collect();
        let known = DIFFERENCES.iter().filter(|known| allowed.contains(&known.name));
        lines.extend(known.map(|known| format!("known difference, {}: {}", known.name, known.reason)));
        lines.push("Terraform and Pulumi agree.".to_owned());
        lines.join("\n")
    }
}

fn redact(redactor: Option<&Redactor>, text: &str) -> String {
    redactor.map_or_else(|| text.to_owned(), |redactor| redactor.redact(text))
}

impl Mismatch {
    /// Without a redactor, nothing is hidden.
    pub fn render(&self, redactor: Option<&Redactor>) -> String {
        let mut printer = Printer { redactor, hidden: Vec::new() };
        let about = format!("{} {}", self.call.name, self.call.subject);
        let own = printer.call(&self.call);
        let Some((nearest, path)) = &self.nearest else {
            return format!("only {:?} has {}\n{own}", self.side, about.trim_end());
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
        format!("{} differs at {place}\n{diff}", about.trim_end())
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
