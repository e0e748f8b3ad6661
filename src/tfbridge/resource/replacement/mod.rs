//! The decisions that can destroy an object: why the engine asks, in which order a replacement goes, which
//! dependents go with it, and when the stored state is not to be trusted. docs/replacement.md has the rules.

pub mod dependents;
pub mod order;
pub mod staleness;

/// The call about a resource that came before its Diff. Nothing else tells why the engine asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PrecedingCall {
    Check {
        /// A replacement would get a new generated name.
        fresh_name: bool,
        /// The program gave an unknown input.
        had_unknowns: bool,
    },
    Read,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DiffPurpose {
    /// A preview or an update, from the stored state to the program.
    Deployment,
    /// A refresh, from the state just read to the stored inputs. The CLI shows the result backwards.
    Refresh,
    /// Whether the resource must be deleted before one that it depends on. The engine sends the stored inputs,
    /// with each top-level one that refers to that resource unknown as a whole.
    DependentProbe,
}

impl DiffPurpose {
    /// An unknown that Check has not seen is the engine's own, so only a probe has one.
    pub fn of(preceding: Option<PrecedingCall>, has_unknowns: bool) -> Self {
        match (preceding, has_unknowns) {
            (Some(PrecedingCall::Read), false) => Self::Refresh,
            (Some(PrecedingCall::Check { had_unknowns: true, .. }), _) | (_, false) => Self::Deployment,
            (_, true) => Self::DependentProbe,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::DiffPurpose::{DependentProbe, Deployment, Refresh};
    use super::*;

    #[test]
    fn the_preceding_call_and_the_unknowns_tell_the_purpose() {
        let check = |had_unknowns| Some(PrecedingCall::Check { fresh_name: false, had_unknowns });
        for (preceding, has_unknowns, purpose) in [
            (check(false), false, Deployment),
            (check(true), true, Deployment),
            (check(false), true, DependentProbe),
            (Some(PrecedingCall::Read), false, Refresh),
            (Some(PrecedingCall::Read), true, DependentProbe),
            (None, false, Deployment),
            (None, true, DependentProbe),
        ] {
            assert_eq!(DiffPurpose::of(preceding, has_unknowns), purpose, "{preceding:?} {has_unknowns}");
        }
    }
}
