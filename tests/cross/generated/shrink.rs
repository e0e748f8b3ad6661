//! Smaller cases that may fail as a larger one does.

use serde_json::Value as Json;

use super::sample::{LATER, Sample, children, inner_fields};

/// Each with one thing less, the smallest first. Those that are no longer valid fail under both tools.
pub fn smaller(sample: &Sample) -> Vec<Sample> {
    let mut found = Vec::new();
    for fields in without_one_field_or_flag(&sample.fields) {
        let inputs = sample.inputs.clone().map(|mut input| {
            prune(&fields, &mut input);
            input
        });
        found.push(Sample { fields, inputs, ..sample.clone() });
    }
    for step in 0..2 {
        for input in without_one_part(&sample.inputs[step]) {
            let mut changed = sample.clone();
            changed.inputs[step] = input;
            found.push(changed);
        }
    }
    found.sort_by_cached_key(|sample| serde_json::to_string(sample).unwrap().len());
    found
}

fn without_one_field_or_flag(fields: &[Json]) -> Vec<Vec<Json>> {
    let mut found = Vec::new();
    for (index, field) in fields.iter().enumerate() {
        let with = |new: Option<Json>| {
            fields[..index].iter().cloned().chain(new).chain(fields[index + 1..].to_vec()).collect()
        };
        found.extend((fields.len() > 1).then(|| with(None)));
        for flag in ["sensitive", "replace", "default", "stable", "hashed", "folded", "one"] {
            let mut plainer = field.clone();
            found.extend(plainer.as_object_mut().unwrap().shift_remove(flag).map(|_| with(Some(plainer))));
        }
        for inner in without_one_field_or_flag(inner_fields(field)) {
            let mut plainer = field.clone();
            plainer["fields"] = inner.into();
            found.push(with(Some(plainer)));
        }
    }
    found
}

/// Drops the arguments that the schema no longer has.
fn prune(fields: &[Json], object: &mut Json) {
    let Some(members) = object.as_object_mut() else { return };
    members.retain(|name, member| {
        let Some(field) = fields.iter().find(|field| field["name"] == *name) else { return false };
        let member = if member.get(LATER).is_some() { &mut member[LATER] } else { member };
        match field["nesting"].as_str() {
            Some("single") => prune(inner_fields(field), member),
            Some(_) => children(member).into_iter().for_each(|child| prune(inner_fields(field), child)),
            None => {}
        }
        true
    });
}

fn without_one_part(input: &Json) -> Vec<Json> {
    if let Some(late) = input.get(LATER) {
        return vec![late.clone()];
    }
    let mut found = Vec::new();
    for index in 0..children(&mut input.clone()).len() {
        let mut shorter = input.clone();
        for child in without_one_part(children(&mut shorter)[index]) {
            let mut changed = input.clone();
            *children(&mut changed)[index] = child;
            found.push(changed);
        }
        match &mut shorter {
            Json::Array(items) => drop(items.remove(index)),
            Json::Object(members) => {
                let mut positions = 0..;
                members.retain(|_, _| positions.next() != Some(index));
            }
            _ => {}
        }
        found.push(shorter);
    }
    found
}
