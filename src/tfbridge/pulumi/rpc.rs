//! The protocols of the engine and its language hosts, as generated from proto/.

pub use generated::loader;
pub use generated::rpc::*;

#[allow(clippy::all, clippy::pedantic, dead_code, reason = "generated code")]
mod generated {
    pub use crate::shim::plugin::protocol::wellknown;
    pub mod loader {
        tonic::include_proto!("codegen");
    }
    pub mod rpc {
        tonic::include_proto!("pulumirpc");
    }
}
