//! What the configuration says of one resource block, in Pulumi's terms.

use std::collections::BTreeSet;

use crate::shim::plan::{Pattern, Selector};
use crate::shim::tfconfig::{Configuration, Ignored, Outline};
use crate::shim::value::Step;
use crate::tfbridge::mapping::Entity;

#[derive(Default)]
pub(super) struct Written {
    /// `None` without a configuration, or if that lacks the block.
    pub outline: Option<Outline>,
    /// `ignore_changes`, for a plan.
    pub patterns: Vec<Pattern>,
    /// The same as property paths.
    pub ignored: Vec<String>,
    pub protect: bool,
    /// The blocks in `depends_on`.
    pub waits_for: BTreeSet<String>,
    /// What a program cannot say.
    pub notes: Vec<String>,
}

impl Written {
    pub(super) fn of(configuration: Option<&Configuration>, block: &str, entity: &Entity) -> Self {
        let Some(configuration) = configuration else { return Self::default() };
        let Some(resource) = configuration.resource(block) else {
            let note =
                "is not in the configuration, so Terraform would destroy or move it; the program keeps it";
            return Self { notes: vec![note.into()], ..Self::default() };
        };
        let (lifecycle, mut meta) =
            (&resource.lifecycle, configuration.outline(block, true).unwrap_or_default());
        let references = meta.remove("depends_on").into_iter().flat_map(|it| it.sources.references);
        let mut written = Self {
            outline: configuration.outline(block, false),
            protect: lifecycle.prevent_destroy,
            waits_for: references.map(|(block, _)| block).collect(),
            ..Self::default()
        };
        match &lifecycle.ignore_changes {
            Ignored::All => {
                (written.patterns, written.ignored) = (vec![vec![Selector::Any]], vec!["*".into()]);
            }
            Ignored::Paths(paths) => {
                // Terraform also takes attributes that cannot be set, for which there is nothing to ignore.
                let is_input = |name: &str| {
                    entity
                        .object()
                        .by_terraform_name(name)
                        .is_some_and(|it| it.presence.is_configurable() && !it.omitted)
                };
                for path in paths
                    .iter()
                    .filter(|path| matches!(path.first(), Some(Step::Key(name)) if is_input(name)))
                {
                    written.patterns.push(path.iter().cloned().map(Selector::Step).collect());
                    written.ignored.push(entity.shape.pulumi_path(path).to_string());
                }
            }
        }
        if !lifecycle.replace_triggered_by.is_empty() {
            let triggers: BTreeSet<_> =
                lifecycle.replace_triggered_by.iter().map(|it| it.resource.as_str()).collect();
            written.notes.push(format!(
                "its replace_triggered_by ({}) is left out; give it the option replaceWith or replacementTrigger",
                triggers.into_iter().collect::<Vec<_>>().join(", ")
            ));
        }
        if resource.meta.sets("provisioner") {
            written
                .notes
                .push("its provisioners are left out; run their commands from resource hooks".into());
        }
        written
    }
}
