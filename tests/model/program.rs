//! A program over the fixture `world`, in terms that Pulumi, Terraform and the checks all share.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// Names a resource for its whole life. It refers only to lower keys, so no edit can make a cycle.
pub type Key = u32;

/// Keys of the same hundred belong to one program. A stack holds several, which share nothing.
pub const KEYS_PER_PROGRAM: Key = 100;

pub fn program_of(key: Key) -> Key {
    key / KEYS_PER_PROGRAM
}

/// What the resource's objects carry as `owner`.
pub fn owner(key: Key) -> String {
    format!("r{key}")
}

/// The key in an owner, or at the start of a resource's name.
pub fn key_in(name: &str) -> Option<Key> {
    name.strip_prefix('r')?.split('v').next()?.parse().ok()
}

/// The name of a plain variant, as cases and the fixture spell it.
pub fn word(variant: impl Serialize) -> String {
    serde_json::to_value(variant).unwrap().as_str().unwrap().to_owned()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Bucket,
    Role,
    Queue,
    Database,
    Network,
    Server,
    Entry,
    File,
}

impl Kind {
    pub const ALL: [Self; 8] = [
        Self::Bucket,
        Self::Role,
        Self::Queue,
        Self::Database,
        Self::Network,
        Self::Server,
        Self::Entry,
        Self::File,
    ];

    /// Whether every replacement takes the attached objects along, as `deletedWith` promises.
    fn takes_children_along(self) -> bool {
        matches!(self, Self::Bucket | Self::Queue | Self::Database | Self::Server)
    }
}

/// The fixture on SDKv2 and on the framework: two provider processes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Package {
    World,
    Worldfw,
}

impl Package {
    pub const ALL: [Self; 2] = [Self::World, Self::Worldfw];
}

/// An input that takes text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Slot {
    Zone,
    Label,
    Parent,
    /// One entry of the map `parents`.
    Parents,
    Link,
}

impl Slot {
    pub const ALL: [Self; 5] = [Self::Zone, Self::Label, Self::Parent, Self::Parents, Self::Link];

    pub fn forces_replacement(self) -> bool {
        matches!(self, Self::Zone | Self::Parent | Self::Parents)
    }

    pub fn attaches(self) -> bool {
        matches!(self, Self::Parent | Self::Parents | Self::Link)
    }
}

/// An output that other resources refer to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Field {
    Id,
    Name,
    Arn,
    Serial,
    Zone,
}

/// A piece of an input. The pieces are joined by slashes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Word(String),
    Ref(Key, Field),
    /// Becomes a word when the edit is made: the value that the output has at that time.
    Copy(Key, Field),
}

/// Joins the parts, unless a reference has no value.
pub fn join(parts: &[Part], mut value: impl FnMut(Key, Field) -> Option<String>) -> Option<String> {
    let pieces = parts.iter().map(|part| match part {
        Part::Word(word) => Some(word.clone()),
        Part::Ref(key, field) | Part::Copy(key, field) => value(*key, *field),
    });
    Some(pieces.collect::<Option<Vec<_>>>()?.join("/"))
}

#[derive(Clone, Debug, PartialEq)]
pub struct Resource {
    pub kind: Kind,
    pub package: Package,
    /// None leaves the name to be generated.
    pub name: Option<String>,
    pub inputs: BTreeMap<Slot, Vec<Part>>,
    pub secrets: BTreeSet<Slot>,
    /// How often it was renamed in the program. Each earlier name is an alias.
    pub renames: u32,
    pub replace_on_changes: Option<String>,
    pub trigger: Option<u32>,
    pub replace_with: Option<Key>,
    pub deleted_with: Option<Key>,
    pub delete_before_replace: Option<bool>,
    pub depends_on: Option<Key>,
}

impl Resource {
    pub fn new(kind: Kind, package: Package) -> Self {
        Self {
            kind,
            package,
            name: None,
            inputs: BTreeMap::new(),
            secrets: BTreeSet::new(),
            renames: 0,
            replace_on_changes: None,
            trigger: None,
            replace_with: None,
            deleted_with: None,
            delete_before_replace: None,
            depends_on: None,
        }
    }

    /// The resources that an input refers to.
    pub fn references(&self, slot: Slot) -> impl Iterator<Item = Key> {
        self.inputs.get(&slot).into_iter().flatten().filter_map(|part| match part {
            Part::Ref(key, _) => Some(*key),
            Part::Word(_) | Part::Copy(..) => None,
        })
    }

    /// Whether a change of the input asks for a replacement, by the schema or by `replaceOnChanges`.
    pub fn is_replaced_by(&self, slot: Slot) -> bool {
        slot.forces_replacement()
            || self.replace_on_changes.as_ref().is_some_and(|path| path == "*" || *path == word(slot))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Program(pub BTreeMap<Key, Resource>);

impl Program {
    /// Drops what refers to a resource that is not there, so that any list of edits gives a valid program.
    pub fn tidy(&mut self) {
        let kinds: BTreeMap<Key, Kind> = self.0.iter().map(|(key, each)| (*key, each.kind)).collect();
        for (key, resource) in &mut self.0 {
            resource.inputs.retain(|_, parts| {
                let whole = |part: &Part| !matches!(part, Part::Ref(to, _) if !kinds.contains_key(to));
                !parts.is_empty() && parts.iter().all(whole)
            });
            // Others refer to the zone, and the YAML host cannot put a null into text.
            resource.inputs.entry(Slot::Zone).or_insert_with(|| vec![Part::Word(format!("zone-of-{key}"))]);
            resource.replace_with.take_if(|other| !kinds.contains_key(other));
            resource.depends_on.take_if(|other| !kinds.contains_key(other));
            let parent = resource.references(Slot::Parent).next();
            // Until its holder goes, it would keep whatever else it is attached to from going.
            let is_alone = [Slot::Parents, Slot::Link].iter().all(|slot| !resource.inputs.contains_key(slot));
            let holds =
                |other: &Key| is_alone && parent == Some(*other) && kinds[other].takes_children_along();
            resource.deleted_with.take_if(|other| !holds(other));
        }
    }

    /// The resource's present name in the program.
    pub fn name_of(&self, key: Key) -> String {
        format!("{}v{}", owner(key), self.0[&key].renames)
    }
}
