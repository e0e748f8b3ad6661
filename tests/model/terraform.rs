//! Checks the oracle against the plans of the real `terraform`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::case::Action;
use crate::draw::{self, Shape};
use crate::oracle::{self, Fate};
use crate::program::{Field, Key, Package, Program, Slot, join, key_in, owner, word};
use crate::support::{Terraform, tools};
use crate::world::{self, MAP_KEY};

fn address(program: &Program, key: Key) -> String {
    let resource = &program.0[&key];
    format!("{}_{}.{}", word(resource.package), word(resource.kind), owner(key))
}

fn configuration(program: &Program) -> Value {
    let reference = |to, field: Field| Some(format!("${{{}.{}}}", address(program, to), word(field)));
    let mut types = json!({});
    for (key, resource) in &program.0 {
        let leaders = resource.replace_with.iter().chain(&resource.deleted_with);
        let triggers: Vec<_> =
            leaders.map(|leader| format!("{}.serial", address(program, *leader))).collect();
        let mut body = json!({ "owner": owner(*key), "lifecycle": { "replace_triggered_by": triggers } });
        if let Some(name) = &resource.name {
            body["name"] = json!(name);
        }
        for (slot, parts) in &resource.inputs {
            let text = json!(join(parts, reference));
            body[word(slot)] = if *slot == Slot::Parents { json!({ MAP_KEY: text }) } else { text };
        }
        types[format!("{}_{}", word(resource.package), word(resource.kind))][owner(*key)] = body;
    }
    json!({ "resource": types })
}

#[test]
fn the_oracle_keeps_what_terraform_keeps() {
    // Terraform has nothing like `replaceOnChanges`.
    let without = ["replaceOnChanges".to_owned()];
    let case = draw::case(crate::seed(), &Shape { programs: 25, rounds: 5, without: &without });
    let mut terraform = Terraform::new();
    for package in Package::ALL {
        terraform.add_provider(&word(package), &tools::fixture("world"));
    }
    let (mut program, mut current) = (Program::default(), BTreeMap::<Key, world::Object>::new());
    let mut seen = Vec::new();
    // Only the first round is applied. The edits of the others pile up against its objects.
    for round in &case.rounds {
        for (key, action) in &round.actions {
            action.edit(&mut program, *key, |of, field| current.get(&of)?.output(field));
        }
        terraform.config(&configuration(&program));
        if current.is_empty() {
            terraform.apply().success();
            current =
                world::objects(&terraform.store()).into_iter().map(|object| (object.key, object)).collect();
            continue;
        }
        let named =
            round.actions.iter().filter(|(_, action)| *action == Action::Replace).map(|(key, _)| *key);
        let forced: BTreeSet<_> =
            named.filter(|key| program.0.contains_key(key) && current.contains_key(key)).collect();
        let flags: Vec<_> =
            forced.iter().map(|key| format!("-replace={}", address(&program, *key))).collect();
        let args = ["plan", "-refresh=false", "-json"].into_iter().chain(flags.iter().map(String::as_str));
        let printed = terraform.terraform(&args.collect::<Vec<_>>()).success().stdout;

        let mut planned: BTreeMap<_, _> = program.0.keys().map(|key| (*key, Fate::Keep)).collect();
        for event in printed.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
            let fate = match event["change"]["action"].as_str() {
                Some("create") => Fate::Create,
                Some("replace") => Fate::Replace,
                _ => continue,
            };
            planned.insert(
                key_in(event["change"]["resource"]["resource_name"].as_str().unwrap()).unwrap(),
                fate,
            );
        }
        for (key, fate) in oracle::plan(&program, &current, &forced) {
            assert_eq!(fate, planned[&key], "{}: {:?}", owner(key), program.0[&key]);
            seen.push(fate);
        }
    }
    assert!([Fate::Create, Fate::Keep, Fate::Replace].iter().all(|fate| seen.contains(fate)));
}
