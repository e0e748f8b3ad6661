//! When to read an object before planning from its stored state.
//!
//! Terraform reads every object before it plans, and providers count on that. Pulumi reads only in a refresh.

use crate::tfbridge::resource::state::History;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Staleness {
    /// This release of the provider wrote the state, and nothing since casts doubt on it.
    Current,
    /// Another release wrote it. What is new in this one, such as an identity, is filled in only by a read.
    OtherRelease,
    /// It may be untrue: an apply failed, or something that the object depends on was replaced.
    Suspect,
}

impl Staleness {
    /// `is_noted` if a reason to read was noted outside the state.
    pub fn of(history: &History, release: &str, is_noted: bool) -> Self {
        if history.tainted || history.needs_read || is_noted {
            Self::Suspect
        } else if history.release.as_deref() == Some(release) {
            Self::Current
        } else {
            Self::OtherRelease
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Staleness::{Current, OtherRelease, Suspect};
    use super::*;

    #[test]
    fn a_failure_outweighs_another_release() {
        let by = |release: &str| History { release: Some(release.into()), ..History::default() };
        for (history, is_noted, staleness) in [
            (by("2"), false, Current),
            (by("1"), false, OtherRelease),
            (History::default(), false, OtherRelease),
            (by("2"), true, Suspect),
            (History { tainted: true, ..by("2") }, false, Suspect),
            (History { needs_read: true, ..by("1") }, false, Suspect),
        ] {
            assert_eq!(Staleness::of(&history, "2", is_noted), staleness, "{history:?} {is_noted}");
        }
    }
}
