//! A resource's inputs: completed from a program's, or derived from a state. Seed and environment are arguments.

pub mod additions;
pub mod auto_name;
mod defaults;
pub mod derive;
mod json_objects;
mod null_entries;
mod reshape;
pub mod settings;
pub mod timeouts;
pub mod write_only;

pub use defaults::apply_defaults;
pub use json_objects::write_json_objects;
pub use null_entries::keep_null_entries;
pub use reshape::reshape;
