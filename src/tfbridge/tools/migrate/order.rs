//! The order of a stack, in which each resource follows those that it depends on.
//!
//! Terraform records, for each object, the blocks that it depends on, directly or not. Pulumi wants instances,
//! and needs only the direct ones.

use std::collections::{BTreeMap, BTreeSet};

use crate::shim::tfstate::{Module, Object};

/// The objects of one block in one module instance, as positions in the state.
#[derive(Default)]
struct Group {
    current: Vec<usize>,
    deposed: Vec<usize>,
    /// Positions of groups.
    needs: BTreeSet<usize>,
}

/// The position of each object, with those of its dependencies. Stale state can hold a cycle, which is cut.
pub(super) fn order(objects: &[Object]) -> Vec<(usize, Vec<usize>)> {
    let mut groups = group(objects);
    let sorted = sort(&mut groups);
    let (mut current, mut deposed) = (Vec::new(), Vec::new());
    for group in sorted.into_iter().map(|position| &groups[position]) {
        let implied: BTreeSet<_> = group.needs.iter().flat_map(|&need| &groups[need].needs).collect();
        let direct = group.needs.iter().filter(|need| !implied.contains(need));
        let needs: Vec<usize> = direct.flat_map(|&need| groups[need].current.iter().copied()).collect();
        current.extend(group.current.iter().map(|&object| (object, needs.clone())));
        deposed.extend(group.deposed.iter().map(|&object| (object, needs.clone())));
    }
    [current, deposed].concat()
}

fn group(objects: &[Object]) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    let mut blocks = BTreeMap::<String, BTreeMap<&Module, usize>>::new();
    for (position, object) in objects.iter().enumerate() {
        let instances = blocks.entry(object.address.block()).or_default();
        let index = *instances.entry(&object.address.module).or_insert(groups.len());
        groups.resize_with(groups.len().max(index + 1), Group::default);
        let Group { current, deposed, .. } = &mut groups[index];
        if object.deposed.is_some() { deposed } else { current }.push(position);
    }
    for index in 0..groups.len() {
        let members = groups[index].current.iter().chain(&groups[index].deposed);
        let named: BTreeSet<_> = members
            .map(|&position| &objects[position])
            .flat_map(|object| object.dependencies.iter().map(|block| (&object.address.module, block)))
            .collect();
        let mut needs = BTreeSet::new();
        for (module, instances) in
            named.iter().filter_map(|(module, block)| Some((module, blocks.get(*block)?)))
        {
            let Some(any) = instances.keys().next() else { continue };
            let shared = Module(module.shared_with(any).to_vec());
            let near = instances.range::<&Module, _>(&shared..);
            needs.extend(near.take_while(|(other, _)| other.0.starts_with(&shared.0)).map(|(_, &need)| need));
        }
        needs.retain(|&need| !groups[need].current.is_empty());
        groups[index].needs = needs;
    }
    groups
}

/// Depth first, with a stack of its own since a chain can be long. Drops the needs that close a cycle.
fn sort(groups: &mut [Group]) -> Vec<usize> {
    let (mut entered, mut placed) = (vec![false; groups.len()], vec![false; groups.len()]);
    let mut pending: Vec<_> = (0..groups.len()).rev().map(|index| (index, false)).collect();
    let mut sorted = Vec::new();
    while let Some((index, leaving)) = pending.pop() {
        if leaving {
            groups[index].needs.retain(|&need| placed[need]);
            placed[index] = true;
            sorted.push(index);
        } else if !std::mem::replace(&mut entered[index], true) {
            pending.push((index, true));
            pending.extend(groups[index].needs.iter().rev().map(|&need| (need, false)));
        }
    }
    sorted
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::shim::tfstate::State;

    /// From module, name and dependencies, to lines of "address: dependencies".
    fn ordered(resources: &[(&str, &str, &[&str])]) -> Vec<String> {
        let resource = |(module, name, dependencies): &(&str, &str, &[&str])| {
            json!({
                "module": module, "mode": "managed", "type": "t", "name": name, "provider": "provider[\"h/n/t\"]",
                "instances": [{ "attributes": {}, "dependencies": dependencies }],
            })
        };
        let file = json!({ "version": 4, "resources": resources.iter().map(resource).collect::<Vec<_>>() });
        let objects = State::parse(file.to_string().as_bytes()).unwrap().objects;
        let name = |position: usize| objects[position].address.to_string();
        let line = |(position, needs): (usize, Vec<usize>)| {
            format!("{}: {}", name(position), needs.into_iter().map(name).collect::<Vec<_>>().join(" "))
        };
        order(&objects).into_iter().map(line).collect()
    }

    #[test]
    fn dependencies_come_first_and_stay_in_their_module_instance() {
        let lines = ordered(&[
            ("", "top", &["module.m.t.b", "module.m.t.a", "data.t.gone"]),
            ("module.m[0]", "b", &["module.m.t.a"]),
            ("module.m[0]", "a", &[]),
            ("module.m[1]", "a", &[]),
        ]);
        let want = [
            "module.m[0].t.a: ",
            "module.m[0].t.b: module.m[0].t.a",
            "module.m[1].t.a: ",
            "t.top: module.m[0].t.b module.m[1].t.a",
        ];
        assert_eq!(lines, want);
    }

    #[test]
    fn a_cycle_is_cut() {
        assert_eq!(ordered(&[("", "a", &["t.b", "t.a"]), ("", "b", &["t.a"])]), ["t.b: ", "t.a: t.b"]);
    }
}
