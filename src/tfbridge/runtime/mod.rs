//! The running provider: `server` speaks the engine's protocol, and `bridge` carries each operation out.

pub mod bridge;
pub mod server;
