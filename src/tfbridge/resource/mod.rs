//! The decisions about one resource, as pure functions. `runtime` makes the calls around them.

pub mod diff;
pub mod inputs;
pub mod messages;
pub mod replacement;
pub mod state;
