//! What a provider is really sent: a proxy that poses as its binary and writes a transcript, and the calls
//! that a transcript holds.

mod calls;
mod proxy;
mod tls;
mod transcript;

pub use calls::Call;
pub use proxy::Proxy;
pub use transcript::take_calls;
