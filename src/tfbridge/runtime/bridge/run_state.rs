//! What one call leaves for a later one. docs/architecture.md has a table of it.
//!
//! Resources and objects are known by digests here: a long run's memory then grows little.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;

use super::Call;
use super::listing::CachedListing;
use super::notes::{Notes, digest, fresh_id};
use super::survivors::Survivors;
use crate::shim::value::Value;
use crate::tfbridge::mapping::convert::SecretMatcher;
use crate::tfbridge::pulumi::property::{Property, urn};
use crate::tfbridge::resource::inputs::additions::Addition;
use crate::tfbridge::resource::replacement::PrecedingCall;
use crate::tfbridge::resource::replacement::dependents::Cascade;

/// The note of which process last checked a resource that is to be created.
const LAST_CHECKER: u64 = 0;

/// The provider's configuration. Configure writes it.
#[derive(Default)]
pub(super) struct Settings {
    pub config: Value,
    pub secrets: Arc<SecretMatcher>,
}

/// How far the engine has got with a resource.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Stage {
    /// Not seen, or new. `--replace` looks the same, since it hides the old object from Check.
    #[default]
    New,
    Existing,
    /// Checked a second time, without its old inputs, which is how the engine starts a replacement.
    Replacing,
    Deleted,
}

#[derive(Clone, Copy, Default)]
pub(super) struct ResourceProgress {
    /// From Check and Read to Diff.
    pub preceding: Option<PrecedingCall>,
    /// From Check, Diff and Delete to Check, Create and Delete.
    pub stage: Stage,
}

/// The replacement whose dependents the engine may ask about next.
pub(super) struct OpenCascade {
    pub urn: String,
    pub cascade: Cascade,
}

#[derive(Default)]
pub(super) struct RunState {
    /// From Cancel to the next Configure, which starts another run.
    pub cancelled: bool,
    /// From Check and probes to Delete: this is no `destroy`, so the next run makes again what is taken away.
    pub runs_program: bool,
    progress: HashMap<u64, ResourceProgress>,
    /// From Check to Diff, Create and Update: by URN, the inputs that have write-only values.
    pub write_only: HashMap<String, Property>,
    /// From Check to Delete: the inputs of what seems new, and under `--replace` has an old object to go first.
    pub unplanned: HashMap<u64, Property>,
    /// From a first Check or a Diff to a second Check: by URN, the encoded outputs of what may be replaced.
    pub old_outputs: HashMap<String, Bytes>,
    /// From Check to later calls of a static package: by hash, the text of each asset that is not given as a path.
    pub asset_texts: HashMap<String, String>,
    /// From Check to the end of the run: the files of assets whose content may not be that of their hash.
    pub transient_files: Vec<String>,
    /// From a first Check to a second: the defaults that only the stored inputs have, for a replacement to take over.
    pub kept_defaults: HashMap<u64, Vec<Addition>>,
    /// From a replacement's Check to the probes that follow it.
    pub open_cascade: Option<OpenCascade>,
    /// From probes to Delete: by the parent's URN, the URNs of the dependents that stay.
    pub kept_dependents: HashMap<String, Vec<String>>,
    /// From Create and Diff to Delete.
    pub survivors: Survivors,
    /// From Create and Delete to Diff: the IDs of the objects that have come or gone.
    changed_ids: HashSet<u64>,
    /// From one page of a List to the next.
    pub listing: Option<CachedListing>,
    /// Shared with the other processes of this run.
    pub run_notes: Notes,
    /// From probes and failures to Diff, Update and Delete, also of later runs: the objects to read first.
    suspects: Notes,
    home: Option<PathBuf>,
    /// Tells this process from the others in their notes.
    name: String,
}

impl RunState {
    /// `home` is the plugin's folder under Pulumi's home.
    pub(super) fn new(home: Option<&Path>) -> Self {
        let suspects = Notes::in_folder(home.map(|home| home.join("suspects")));
        Self { suspects, home: home.map(Path::to_owned), name: fresh_id(), ..Self::default() }
    }

    /// Joins the run with this name, and forgets one that has ended.
    pub(super) fn join(&mut self, run: Option<&str>) {
        if self.cancelled {
            self.run_notes.withdraw();
            *self = Self::new(self.home.as_deref());
        }
        let folder = |(home, run): (&PathBuf, _)| home.join("runs").join(format!("{:016x}", digest(run)));
        self.run_notes.move_to(self.home.as_ref().zip(run).map(folder));
    }

    pub(super) fn progress(&mut self, urn: &str) -> &mut ResourceProgress {
        self.progress.entry(digest(urn)).or_default()
    }

    /// The engine asks about dependents right after such a Check, whichever process made it.
    pub(super) fn note_check_for_create(&mut self) {
        self.run_notes.put(LAST_CHECKER, self.name.clone());
    }

    /// The cascade that a probe is about, unless its parent belongs to another process.
    pub(super) fn probed_cascade(&mut self) -> Option<&mut OpenCascade> {
        let is_ours = self.run_notes.get(LAST_CHECKER).is_some_and(|name| name == self.name);
        self.open_cascade.as_mut().filter(|_| is_ours)
    }

    /// Once a step on a resource begins, the engine has no more questions about it. Gives its unplanned inputs.
    pub(super) fn begin_step(&mut self, urn: &str) -> Option<Property> {
        self.open_cascade.take_if(|open| open.urn == urn);
        self.unplanned.remove(&digest(urn))
    }

    pub(super) fn note_came_or_went(&mut self, id: &str) {
        self.changed_ids.insert(digest(id));
    }

    /// The engine probes no resource that merely `dependsOn` its parent. A stored input that names an object
    /// which has just come meant its predecessor, which an earlier run may have deleted.
    pub(super) fn names_what_came_or_went(&self, inputs: &Property) -> bool {
        let has_changed = |id: &str| self.changed_ids.contains(&digest(id));
        !self.changed_ids.is_empty() && inputs.any(&|part| part.as_str().is_some_and(has_changed))
    }

    pub(super) fn suspect(&mut self, call: &Call, id: &str) {
        self.suspects.put(object_key(call, id), String::new());
    }

    pub(super) fn is_suspect(&self, call: &Call, id: &str) -> bool {
        self.suspects.get(object_key(call, id)).is_some()
    }

    pub(super) fn clear_suspicion(&mut self, call: &Call, id: &str) {
        self.suspects.remove(object_key(call, id));
    }
}

/// Without the resource's name, parent and token, which an alias may change.
fn object_key(call: &Call, id: &str) -> u64 {
    digest((urn::stack_and_project(&call.urn), call.entity.token.split(':').next(), &call.entity.tf_name, id))
}
