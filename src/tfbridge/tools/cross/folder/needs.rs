//! Which instance of a run needs which.
//!
//! The state has that for resources, by block and at any distance. Anything else may need all that was done before
//! it, but for what is known to need it.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::instances::Instance;
use crate::shim::schema::Kind;

/// Terraform has an instance wait for all those of a block. Past this many, the ones that it refers to must do, or
/// two large blocks would cost the product of their sizes.
const FEW: usize = 32;

pub(super) struct Needs<'a> {
    /// In the order of their last calls.
    instances: &'a [Instance<'a>],
    /// The positions of each block's.
    blocks: HashMap<&'a str, Vec<usize>>,
    /// The blocks that each resource's block needs.
    ancestors: HashMap<&'a str, HashSet<&'a str>>,
}

impl<'a> Needs<'a> {
    pub(super) fn new(instances: &'a [Instance<'a>]) -> Self {
        let (mut blocks, mut ancestors) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, HashSet<_>>::new());
        for (index, instance) in instances.iter().enumerate() {
            blocks.entry(&*instance.block).or_default().push(index);
            if instance.kind == Kind::Resource {
                ancestors.entry(&*instance.block).or_default().extend(instance.dependencies());
            }
        }
        Self { instances, blocks, ancestors }
    }

    fn needs(&self, block: &str, other: &str) -> bool {
        self.ancestors.get(block).is_some_and(|all| all.contains(other))
    }

    pub(super) fn may_refer(&self, user: usize, source: usize) -> bool {
        let (ours, theirs) = (&self.instances[user], &self.instances[source]);
        if ours.kind == Kind::Resource && theirs.kind != Kind::Ephemeral {
            let shared = ours.module.shared_with(&theirs.module);
            return self.needs(&ours.block, &theirs.block) && theirs.module.0.starts_with(shared);
        }
        source < user && ours.block != theirs.block && !self.needs(&theirs.block, &ours.block)
    }

    /// The resources that an instance must name in `depends_on`, beside those that it refers to.
    pub(super) fn parents(&self, user: usize, referred: &BTreeSet<usize>) -> BTreeSet<usize> {
        let ours = &self.instances[user];
        let mut blocks: Vec<&str> = match ours.kind {
            Kind::Resource => ours.dependencies().collect(),
            _ if ours.kind != Kind::Action && ours.early.is_some() => Vec::new(),
            // What it needs, all that need it do too.
            _ => {
                let users: Vec<_> =
                    self.ancestors.values().filter(|all| all.contains(&*ours.block)).collect();
                self.ancestors
                    .keys()
                    .copied()
                    .filter(|block| users.iter().all(|all| all.contains(block)))
                    .collect()
            }
        };
        let usable = |block: &str| {
            let all = self.blocks.get(block).filter(|_| self.ancestors.contains_key(block));
            all.into_iter().flatten().copied().filter(move |&parent| self.may_refer(user, parent))
        };
        blocks.retain(|block| usable(block).next().is_some());
        let direct = blocks.iter().filter(|block| !blocks.iter().any(|nearer| self.needs(nearer, block)));
        let named = |block: &&&str| {
            self.blocks[**block].len() <= FEW
                || !referred.iter().any(|it| self.instances[*it].block == ***block)
        };
        direct
            .filter(named)
            .flat_map(|block| usable(block))
            .filter(|parent| !referred.contains(parent))
            .collect()
    }
}
