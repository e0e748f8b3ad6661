//! The order of a stack, in which each resource follows those that it depends on.
//!
//! Terraform records, for each object, the blocks that it depends on, directly or not. Pulumi wants instances,
//! and needs only the direct ones. To name each instance of each block would take quadratic room.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use crate::shim::tfstate::{Module, Object};

/// Up to this many instances of a block are dealt with one by one.
pub(super) const FEW: usize = 16;

/// The objects of one block, as positions in the state.
#[derive(Default)]
struct Block {
    address: String,
    /// By address, so that those of one module instance stand together.
    current: Vec<usize>,
    deposed: Vec<usize>,
    /// Positions of blocks, the last in the order first.
    needs: Vec<usize>,
    /// Equal for blocks that have objects in the same module instances.
    homes: usize,
}

pub(super) struct Order<'a> {
    objects: &'a [Object],
    /// Every position, each after its dependencies. Stale state can hold a cycle, which is cut.
    pub sequence: Vec<usize>,
    blocks: Vec<Block>,
    block_of: Vec<usize>,
    /// By a block and the first of many objects that it waits for, the instance that waits for them all.
    leaders: HashMap<(usize, usize), usize>,
}

pub(super) struct Dependencies {
    pub positions: BTreeSet<usize>,
    /// A block that the object waits for only through another instance of its own block.
    pub indirect: Option<String>,
}

impl<'a> Order<'a> {
    pub(super) fn new(objects: &'a [Object]) -> Self {
        let (mut blocks, mut block_of, mut known) = (Vec::<Block>::new(), Vec::new(), HashMap::new());
        for (position, object) in objects.iter().enumerate() {
            let index = *known.entry(object.address.block()).or_insert_with_key(|address| {
                blocks.push(Block { address: address.clone(), ..Block::default() });
                blocks.len() - 1
            });
            let Block { current, deposed, .. } = &mut blocks[index];
            if object.deposed.is_some() { deposed } else { current }.push(position);
            block_of.push(index);
        }
        let mut homes = HashMap::<BTreeSet<&Module>, usize>::new();
        for block in &mut blocks {
            block.current.sort_by_key(|&position| &objects[position].address);
            let named = block.current.iter().chain(&block.deposed).flat_map(|&it| &objects[it].dependencies);
            block.needs = named
                .filter_map(|name| known.get(name).copied())
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect();
            let (own, count) =
                (block.current.iter().map(|&it| &objects[it].address.module).collect(), homes.len());
            block.homes = *homes.entry(own).or_insert(count);
        }
        let sorted = sort(&mut blocks);
        let current = sorted.iter().flat_map(|&index| &blocks[index].current);
        let sequence =
            current.chain(sorted.iter().flat_map(|&index| &blocks[index].deposed)).copied().collect();
        Self { objects, sequence, blocks, block_of, leaders: HashMap::new() }
    }

    /// The address of the object's block.
    pub(super) fn block(&self, position: usize) -> &str {
        &self.blocks[self.block_of[position]].address
    }

    fn module(&self, position: usize) -> &'a Module {
        &self.objects[position].address.module
    }

    /// For each block that the object depends on, the instances that it can mean. None is empty.
    pub(super) fn upstream(&self, position: usize) -> Vec<&[usize]> {
        let within_reach = |&need: &usize| {
            let all = &self.blocks[need].current;
            let shared = self.module(position).shared_with(self.module(*all.first()?));
            let rest = &all[all.partition_point(|&other| self.module(other).0.as_slice() < shared)..];
            let near = &rest[..rest.partition_point(|&other| self.module(other).0.starts_with(shared))];
            (!near.is_empty()).then_some(near)
        };
        self.blocks[self.block_of[position]].needs.iter().filter_map(within_reach).collect()
    }

    /// An object that refers to instances of a block depends on those alone, unless it `waits_for_all` of the block.
    /// Call this in the order of the sequence.
    pub(super) fn dependencies(
        &mut self,
        position: usize,
        referred: &BTreeSet<usize>,
        waits_for_all: impl Fn(&str) -> bool,
    ) -> Dependencies {
        let (own, mut implied) = (self.block_of[position], HashSet::<usize>::new());
        let narrowed: HashSet<_> = referred.iter().map(|&other| self.block_of[other]).collect();
        let (mut found, mut led) = (Dependencies { positions: referred.clone(), indirect: None }, Vec::new());
        for instances in self.upstream(position) {
            let index = self.block_of[instances[0]];
            let block = &self.blocks[index];
            if implied.contains(&index) && !waits_for_all(&block.address) {
                continue;
            }
            let reaches_as_far = |&&need: &&usize| {
                let Some(&other) = self.blocks[need].current.first() else { return false };
                let depth = |from| self.module(from).shared_with(self.module(other)).len();
                block.homes == self.blocks[need].homes || depth(instances[0]) <= depth(position)
            };
            implied.extend(block.needs.iter().filter(reaches_as_far));
            if narrowed.contains(&index) && !waits_for_all(&block.address) {
                continue;
            }
            let is_wide = instances.len() > FEW && self.blocks[own].current.len() > FEW;
            if let Some(&leader) = self.leaders.get(&(own, instances[0])) {
                found.positions.insert(leader);
                found.indirect = Some(block.address.clone());
            } else {
                found.positions.extend(instances);
                led.extend(
                    (is_wide && self.objects[position].deposed.is_none()).then_some((own, instances[0])),
                );
            }
        }
        self.leaders.extend(led.into_iter().map(|key| (key, position)));
        found
    }
}

/// Depth first, with a stack of its own since a chain can be long. Drops the needs that close a cycle.
fn sort(blocks: &mut [Block]) -> Vec<usize> {
    let (mut entered, mut ranks) = (vec![false; blocks.len()], vec![None; blocks.len()]);
    let mut pending: Vec<_> = (0..blocks.len()).rev().map(|index| (index, false)).collect();
    let mut sorted = Vec::new();
    while let Some((index, leaving)) = pending.pop() {
        if leaving {
            blocks[index].needs.retain(|&need| ranks[need].is_some());
            blocks[index].needs.sort_by_key(|&need| Reverse(ranks[need]));
            ranks[index] = Some(sorted.len());
            sorted.push(index);
        } else if !std::mem::replace(&mut entered[index], true) {
            pending.push((index, true));
            pending.extend(blocks[index].needs.iter().rev().map(|&need| (need, false)));
        }
    }
    sorted
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::shim::tfstate::State;
    use crate::shim::value::strategies::seeded;

    /// From module, name, number of instances and dependencies.
    fn objects(resources: &[(&str, &str, usize, &[&str])]) -> Vec<Object> {
        let resource = |&(module, name, count, dependencies): &(&str, &str, usize, &[&str])| {
            let instance = |index| json!({ "index_key": (count > 1).then_some(index), "attributes": {}, "dependencies": dependencies });
            json!({
                "module": module, "mode": "managed", "type": "t", "name": name, "provider": "provider[\"h/n/t\"]",
                "instances": (0..count).map(instance).collect::<Vec<_>>(),
            })
        };
        let file = json!({ "version": 4, "resources": resources.iter().map(resource).collect::<Vec<_>>() });
        State::parse(file.to_string().as_bytes()).unwrap().objects
    }

    fn edges(objects: &[Object], referred: impl Fn(usize) -> Option<usize>) -> Vec<(usize, BTreeSet<usize>)> {
        let mut order = Order::new(objects);
        let needs =
            |it| (it, order.dependencies(it, &referred(it).into_iter().collect(), |_| false).positions);
        Order::new(objects).sequence.into_iter().map(needs).collect()
    }

    /// Lines of "address: dependencies".
    fn lines(objects: &[Object]) -> Vec<String> {
        let name = |position: usize| objects[position].address.to_string();
        let line = |(position, needs): (usize, BTreeSet<usize>)| {
            format!("{}: {}", name(position), needs.into_iter().map(name).collect::<Vec<_>>().join(" "))
        };
        edges(objects, |_| None).into_iter().map(line).collect()
    }

    #[test]
    fn dependencies_come_first_and_stay_in_their_module_instance() {
        let all = objects(&[
            ("", "top", 1, &["module.m.t.b", "module.m.t.a", "data.t.gone", "t.base"]),
            ("module.m[0]", "b", 1, &["module.m.t.a", "t.base"]),
            ("module.m[0]", "a", 1, &["t.base"]),
            ("module.m[1]", "a", 1, &["t.base"]),
            ("", "base", 1, &[]),
        ]);
        let want = [
            "t.base: ",
            "module.m[0].t.a: t.base",
            "module.m[1].t.a: t.base",
            "module.m[0].t.b: module.m[0].t.a",
            "t.top: module.m[0].t.b module.m[0].t.a module.m[1].t.a",
        ];
        assert_eq!(lines(&all), want);
    }

    #[test]
    fn a_cycle_is_cut() {
        assert_eq!(
            lines(&objects(&[("", "a", 1, &["t.b", "t.a"]), ("", "b", 1, &["t.a"])])),
            ["t.b: ", "t.a: t.b"]
        );
    }

    #[test]
    fn an_instance_that_refers_to_one_of_a_block_depends_on_that_alone() {
        let all = objects(&[("", "a", 3, &[]), ("", "b", 3, &["t.a"])]);
        assert_eq!(edges(&all, |position| position.checked_sub(3))[4], (4, [1].into()));
    }

    proptest! {
        #![proptest_config(seeded())]
        #[test]
        fn whole_blocks_stay_in_order_with_a_linear_number_of_edges(a in 1..80_usize, b in 1..80_usize, c in 1..80_usize) {
            let all = objects(&[("", "c", c, &["t.a", "t.b"]), ("", "b", b, &["t.a"]), ("", "a", a, &[])]);
            let (mut behind, mut count) = (vec![BTreeSet::<usize>::new(); all.len()], 0);
            for (position, needs) in edges(&all, |_| None) {
                count += needs.len();
                behind[position] = needs.iter().flat_map(|&need| behind[need].iter().copied().chain([need])).collect();
                let earlier = |other: &usize| all[*other].address.name < all[position].address.name;
                prop_assert!((0..all.len()).filter(earlier).all(|other| behind[position].contains(&other)));
            }
            prop_assert!(count <= FEW * (a + 2 * b + c));
        }
    }
}
