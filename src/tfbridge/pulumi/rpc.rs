//! The engine's protocol, as generated from proto/pulumi.proto.

pub use generated::rpc::*;

#[allow(clippy::all, clippy::pedantic, dead_code, reason = "generated code")]
mod generated {
    pub use crate::shim::plugin::protocol::wellknown;
    pub mod rpc {
        tonic::include_proto!("pulumirpc");
    }
}
