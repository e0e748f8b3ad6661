//! The rules by which Terraform makes a plan and judges a provider's answers. Pure functions throughout.

mod consistency;
mod ignore;
mod proposed;
mod replace;
mod validity;

pub use consistency::check_applied;
pub use ignore::{Pattern, Selector, ignore_changes, restore_ignored};
pub use proposed::propose;
pub use replace::forcing_paths;
pub use validity::{check_planned, check_write_only};

use super::value::{PathError, Step, Under};

/// Puts a step in front of each fault's path.
fn under(faults: Vec<PathError>, step: impl Into<Step> + Clone) -> impl Iterator<Item = PathError> {
    faults.into_iter().map(move |fault| fault.under(step.clone()))
}

fn fault(message: impl Into<String>) -> Vec<PathError> {
    vec![PathError::new(message)]
}
