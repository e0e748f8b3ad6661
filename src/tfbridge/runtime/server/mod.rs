//! The plugin process: it listens for the engine, serves its calls and leaves nothing behind.

mod engine;
mod messages;
mod package;
mod service;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;

pub use engine::Engine;
pub use package::PluginIdentity;
use service::Service;

pub use crate::tfbridge::pulumi::rpc;

/// The largest message that the engine takes or sends.
pub const MAX_MESSAGE: usize = 400 << 20;
/// The engine kills a plugin five seconds after it asks it to end.
const SHUTDOWN_DEADLINE: Duration = Duration::from_millis(4500);
const WINDOW: u32 = 16 << 20;

/// Serves until the engine ends the plugin, or ends itself. `announce` is to tell the engine the port.
pub async fn serve(
    plugin: PluginIdentity,
    engine: Arc<Engine>,
    announce: impl FnOnce(u16) -> io::Result<()>,
) -> io::Result<()> {
    let service = Service::new(plugin, engine.clone());
    let server = rpc::resource_provider_server::ResourceProviderServer::new(service.clone())
        .max_decoding_message_size(MAX_MESSAGE)
        .max_encoding_message_size(MAX_MESSAGE);
    let listener = TcpListener::bind((std::net::Ipv4Addr::LOCALHOST, 0)).await?;
    let told_to_end = told_to_end()?;
    announce(listener.local_addr()?.port())?;

    let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
    let serving = Server::builder()
        .initial_stream_window_size(WINDOW)
        .initial_connection_window_size(WINDOW)
        .serve_with_incoming(server, incoming);
    let result = tokio::select! {
        result = serving => result.map_err(io::Error::other),
        () = told_to_end => Ok(()),
    };
    let leave = async {
        service.shut_down().await;
        engine.flush().await;
    };
    // Whatever is left after that is killed with this process.
    let _ = tokio::time::timeout(SHUTDOWN_DEADLINE, leave).await;
    result
}

/// A signal, or the engine's death: an engine that is killed sends none.
#[cfg(unix)]
fn told_to_end() -> io::Result<impl Future<Output = ()>> {
    use std::os::unix::process::parent_id;

    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate, parent) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?, parent_id());
    let orphaned = async move {
        while parent_id() == parent {
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    };
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            () = orphaned => {}
        }
    })
}

/// A signal, or the end of the input: the engine holds a pipe to it, and writes nothing.
#[cfg(windows)]
fn told_to_end() -> io::Result<impl Future<Output = ()>> {
    let (mut interrupt, (closed, input_ended)) =
        (tokio::signal::windows::ctrl_break()?, tokio::sync::oneshot::channel());
    if winapi_util::file::typ(winapi_util::HandleRef::stdin()).is_ok_and(|kind| kind.is_pipe()) {
        std::thread::spawn(|| closed.send(io::copy(&mut io::stdin(), &mut io::sink())));
    }
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            Ok(_) = input_ended => {}
        }
    })
}
