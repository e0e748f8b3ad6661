//! An evaluated configuration as a body of Terraform JSON that is planned and applied just as the original was.
//!
//! What was unknown in the plan becomes a reference to what was unknown too. Failing that, it becomes the output
//! of a new `terraform_data`, which is unknown in any plan.

use std::collections::BTreeSet;

use serde_json::{Map, Value as Json, json};

use super::sources::{Source, Sources};
use crate::shim::schema::{Block, Field, Nested, Presence};
use crate::shim::tfconfig::escape;
use crate::shim::value::{Type, Value, json};

/// Whether the second could be what the first turned out as.
pub(super) fn covers(early: &Value, last: &Value) -> bool {
    match (early.without_type(), last.without_type()) {
        (Value::Unknown, _) => true,
        (Value::Set(early), Value::Set(last)) => {
            last.items().iter().all(|last| early.items().iter().any(|early| covers(early, last)))
                && early.items().iter().all(|early| last.items().iter().any(|last| covers(early, last)))
        }
        (early @ (Value::List(_) | Value::Map(_)), last @ (Value::List(_) | Value::Map(_))) => {
            early.steps().map(|it| it.0).eq(last.steps().map(|it| it.0))
                && early.children().zip(last.children()).all(|(early, last)| covers(early, last))
        }
        (early, last) => early == last,
    }
}

/// What the plan had at a place. `None` stands for all that is inside an unknown, or was not planned at all.
type Early<'a> = Option<&'a Value>;

pub(super) struct Writer<'a> {
    sources: &'a Sources,
    /// Whether the instance may refer to a source.
    may_use: &'a dyn Fn(&Source) -> bool,
    /// What it referred to in earlier steps.
    familiar: &'a BTreeSet<String>,
    /// The address of its `terraform_data`.
    late_address: String,
    /// The input of that.
    pub late: Vec<Json>,
    pub used: Vec<&'a Source>,
    /// The attributes in which a late value is a mere copy.
    pub copied: BTreeSet<String>,
    copy_count: usize,
}

impl<'a> Writer<'a> {
    pub(super) fn new(
        sources: &'a Sources,
        may_use: &'a dyn Fn(&Source) -> bool,
        familiar: &'a BTreeSet<String>,
        late_address: String,
    ) -> Self {
        let (late, used, copied, copy_count) = Default::default();
        Self { sources, may_use, familiar, late_address, late, used, copied, copy_count }
    }

    pub(super) fn body(&mut self, block: &Block, early: Early<'_>, last: &Value) -> Json {
        self.object(block, early, last, true)
    }

    fn object(&mut self, block: &Block, early: Early<'_>, last: &Value, is_top: bool) -> Json {
        let (mut body, mut dynamic) = (Map::new(), Map::new());
        for (name, field) in block.fields.iter().filter(|(_, field)| field.presence.is_configurable()) {
            let (early, last, copy_count) =
                (early.map(|early| early.get(name)), last.get(name), self.copy_count);
            let blocks = field.nested.as_ref().filter(|nested| nested.is_block);
            let is_unknown = early.is_some_and(Value::is_unknown);
            if let Some(nested) = blocks.filter(|_| is_unknown) {
                dynamic.insert(name.to_string(), self.unknown_blocks(name, nested));
            }
            let early = early.filter(|_| !(is_unknown && blocks.is_some()));
            if early.is_some_and(Value::is_unknown)
                || !(last.is_null() || last.is_unknown() || *last == field.absent())
            {
                body.insert(name.to_string(), self.value(Some(field), early, last));
            }
            self.copied.extend((is_top && self.copy_count > copy_count).then(|| name.to_string()));
        }
        body.extend((!dynamic.is_empty()).then(|| ("dynamic".to_owned(), dynamic.into())));
        body.into()
    }

    /// A block cannot be a reference. But a `dynamic` one over a late, empty list makes all of its name unknown.
    fn unknown_blocks(&mut self, name: &str, nested: &Nested) -> Json {
        let required =
            nested.block.fields.iter().filter(|(_, it)| it.presence == Presence::Required && !it.is_block());
        let content: Json =
            required.map(|(key, _)| (key.to_string(), format!("${{{name}.value}}"))).collect();
        json!({ "for_each": self.late(json!([])), "content": content })
    }

    fn late(&mut self, value: Json) -> Json {
        self.late.push(value);
        format!("${{{}.output[{}]}}", self.late_address, self.late.len() - 1).into()
    }

    /// `field` is there if the value is all of one.
    fn value(&mut self, field: Option<&Field>, early: Early<'_>, last: &Value) -> Json {
        let nested = field.and_then(|field| field.nested.as_ref());
        let children = match (early, last.without_type()) {
            (Some(early), Value::List(_) | Value::Set(_) | Value::Map(_)) if !early.is_unknown() => {
                pair_off(early, last)
            }
            _ => None,
        };
        if early.is_some_and(|early| children.is_none() && !early.is_known())
            && !nested.is_some_and(|it| it.is_block)
        {
            return self.unknown(field, last);
        }
        if let Some(nested) = nested.filter(|nested| nested.is_single() && !last.is_null()) {
            return self.object(&nested.block, early, last, false);
        }
        let children = children.unwrap_or_else(|| last.children().map(|child| (None, child)).collect());
        let child = |(early, last): (Early<'_>, &Value)| match nested {
            Some(nested)
                if !last.is_null() && !early.is_some_and(Value::is_unknown) && !last.is_unknown() =>
            {
                self.object(&nested.block, early, last, false)
            }
            _ => self.value(None, early, last),
        };
        match last.without_type() {
            Value::List(_) | Value::Set(_) => children.into_iter().map(child).collect(),
            Value::Map(members) => {
                members.keys().map(|key| escape(key)).zip(children.into_iter().map(child)).collect()
            }
            scalar => self.scalar(scalar, early.is_some(), false),
        }
    }

    fn unknown(&mut self, field: Option<&Field>, last: &Value) -> Json {
        let (before, is_scalar) =
            (self.used.len(), matches!(last.without_type(), Value::String(_) | Value::Number(_)));
        let written = if is_scalar { self.scalar(last, false, true) } else { self.value(field, None, last) };
        if is_scalar && self.used[before..].iter().any(|source| source.is_unknown) {
            return written;
        }
        self.copy_count += usize::from(self.used.len() == before && !last.is_unknown());
        self.late(written)
    }

    /// Where the plan had a value, only what it knew can be in it. A short value counts only where it is all of
    /// an unknown, or has counted before.
    fn scalar(&mut self, value: &Value, was_known: bool, is_all_of_an_unknown: bool) -> Json {
        let allowed = |source: &Source| {
            let is_likely =
                source.is_distinctive() || is_all_of_an_unknown || self.familiar.contains(&source.reference);
            is_likely && !(was_known && source.is_unknown) && (self.may_use)(source)
        };
        let (written, used) = match value.without_type() {
            Value::String(text) => self.sources.template(text, &allowed),
            Value::Number(number) => match self.sources.number(&number.to_string(), &allowed) {
                Some(source) => (source.reference.clone(), vec![source]),
                None => return plain(value),
            },
            _ => return plain(value),
        };
        self.used.extend(used);
        written.into()
    }
}

/// The value as JSON without types.
pub(super) fn plain(value: &Value) -> Json {
    match value.without_type() {
        Value::List(_) | Value::Set(_) => value.children().map(plain).collect(),
        Value::Map(members) => members.iter().map(|(key, member)| (key.to_string(), plain(member))).collect(),
        scalar => json::encode(scalar, &Type::Dynamic),
    }
}

/// Each child of a collection as it was planned, with what it turned out as. `None` if the two do not fit.
fn pair_off<'a>(early: &'a Value, last: &'a Value) -> Option<Vec<(Early<'a>, &'a Value)>> {
    if early == last || !matches!(last.without_type(), Value::Set(_)) {
        let is_alike = early.steps().map(|it| it.0).eq(last.steps().map(|it| it.0));
        return is_alike.then(|| early.children().map(Some).zip(last.children()).collect());
    }
    // The more an element says, the sooner it chooses. Two unknowns may have turned out the same.
    let mut planned: Vec<_> = early.items().iter().collect();
    planned.sort_by_cached_key(|it| (it.is_unknown(), unknowns(it)));
    let (mut free, mut pairs): (Vec<_>, _) = (last.items().iter().collect(), Vec::new());
    for early in planned {
        let own = free.iter().position(|last| covers(early, last)).map(|at| free.remove(at));
        pairs.push((Some(early), own.or_else(|| last.items().iter().find(|last| covers(early, last)))?));
    }
    free.is_empty().then_some(pairs)
}

fn unknowns(value: &Value) -> usize {
    usize::from(value.is_unknown()) + value.children().map(unknowns).sum::<usize>()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shim::schema::test_schema::{block, object};

    #[test]
    fn what_was_unknown_stays_unknown_and_what_was_known_stays_known() {
        let schema = block(&json!({
            "label": "string", "size": "number", "keepers": ["set", "string"], "items": ["list", "string"],
            "gate list block": { "side": "string" },
        }));
        let mut sources = Sources::default();
        let made_up = Value::map([("id".into(), "pen-123".into()), ("size".into(), 7.into())]);
        sources.add(0, "zoo_pen.a", &Vec::new(), &made_up, true);
        let late = "${terraform_data.t.output[0]}";
        for (early, last, body, input) in [
            (
                json!({ "label": "?" }),
                json!({ "label": "at pen-123" }),
                json!({ "label": "at ${zoo_pen.a.id}" }),
                json!([]),
            ),
            (
                json!({ "label": "pen-123" }),
                json!({ "label": "pen-123" }),
                json!({ "label": "pen-123" }),
                json!([]),
            ),
            (
                json!({ "label": "?" }),
                json!({ "label": "PEN-123" }),
                json!({ "label": late }),
                json!(["PEN-123"]),
            ),
            (json!({ "label": "?" }), json!({}), json!({ "label": late }), json!([null])),
            (json!({ "size": "?" }), json!({ "size": 7 }), json!({ "size": "${zoo_pen.a.size}" }), json!([])),
            (
                json!({ "items": "?" }),
                json!({ "items": ["pen-123"] }),
                json!({ "items": late }),
                json!([["${zoo_pen.a.id}"]]),
            ),
            (
                json!({ "keepers": ["?", "z"] }),
                json!({ "keepers": ["pen-123", "z"] }),
                json!({ "keepers": ["z", "${zoo_pen.a.id}"] }),
                json!([]),
            ),
            (
                json!({ "gate": "?" }),
                json!({ "gate": [{ "side": "pen-123" }] }),
                json!({ "gate": [{ "side": "${zoo_pen.a.id}" }], "dynamic": { "gate": { "for_each": late, "content": {} } } }),
                json!([[]]),
            ),
        ] {
            let familiar = BTreeSet::new();
            let mut writer = Writer::new(&sources, &|_| true, &familiar, "terraform_data.t".into());
            let written = writer.body(&schema, Some(&object(&schema, &early)), &object(&schema, &last));
            assert_eq!((written, Json::from(writer.late)), (body, input));
        }
    }
}
