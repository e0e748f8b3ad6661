//! The commands that run once, outside any deployment.

pub mod adopt;
pub mod cross;
pub mod migrate;
pub mod release;
pub mod schema_diff;
