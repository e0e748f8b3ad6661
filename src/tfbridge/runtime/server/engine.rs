//! Messages to the user. The engine hides what a plugin prints, so they go through its log.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::{mpsc, oneshot, watch};
use tonic::transport::Endpoint;

use super::rpc::engine_client::EngineClient;
use super::rpc::{LogRequest, LogSeverity};
use crate::shim::redact::Redactor;
use crate::tfbridge::runtime::bridge::Notice;

enum Item {
    Message(LogRequest),
    Flush(oneshot::Sender<()>),
}

/// Sends messages in order, without making the sender wait.
pub struct Engine {
    /// The one for this process. Every message passes through it.
    pub redactor: Redactor,
    /// What the engine's handshake says. One that is too old for a handshake cannot either.
    pub(super) can_refresh_first: AtomicBool,
    address: watch::Sender<Option<String>>,
    queue: mpsc::UnboundedSender<Item>,
    pending: AtomicUsize,
    /// Hashes of the warnings so far. Terraform's calls repeat, and so would their warnings.
    warned: Mutex<HashSet<u64>>,
    hasher: RandomState,
}

impl Engine {
    /// `fallback` gets the messages that no engine takes.
    pub fn start(fallback: fn(&str)) -> Arc<Self> {
        let (queue, items) = mpsc::unbounded_channel();
        let engine = Arc::new(Self {
            redactor: Redactor::default(),
            can_refresh_first: false.into(),
            address: watch::Sender::new(None),
            queue,
            pending: 0.into(),
            warned: Mutex::default(),
            hasher: RandomState::new(),
        });
        tokio::spawn(engine.clone().deliver(items, fallback));
        engine
    }

    /// Under `PULUMI_DEBUG_PROVIDERS` one process serves run after run, each with an engine of its own.
    pub fn attach(&self, address: &str) {
        if !address.is_empty() {
            self.address.send_replace(Some(format!("http://{address}")));
            self.warned.lock().unwrap_or_else(PoisonError::into_inner).clear();
        }
    }

    /// A name for the run, alike in all its processes. A port alone comes round again.
    pub fn run(&self) -> Option<String> {
        #[cfg(unix)]
        let engine = std::os::unix::process::parent_id();
        #[cfg(not(unix))]
        let engine = 0;
        self.address.borrow().as_ref().map(|address| format!("{engine} {address}"))
    }

    pub fn notify(&self, urn: &str, notice: Notice) {
        let (severity, text, ephemeral) = match notice {
            Notice::Info(text) => (LogSeverity::Info, text, false),
            Notice::Status(text) => (LogSeverity::Info, text, true),
            Notice::Warning(text) => (LogSeverity::Warning, text, false),
        };
        let is_new = || {
            self.warned
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .insert(self.hasher.hash_one((urn, &text)))
        };
        if severity != LogSeverity::Warning || is_new() {
            self.pending.fetch_add(1, Ordering::SeqCst);
            let message = LogRequest {
                severity: severity.into(),
                message: self.redactor.redact(&text),
                urn: urn.to_owned(),
                ephemeral,
            };
            // The queue lives as long as the runtime.
            let _ = self.queue.send(Item::Message(message));
        }
    }

    pub(super) fn warn_unless_it_refreshes_first(&self) {
        if !self.can_refresh_first.load(Ordering::Relaxed) && self.address.borrow().is_some() {
            let warning =
                "this Pulumi CLI ignores the package's refresh-before-plan; upgrade it, or pass --refresh";
            self.notify("", Notice::Warning(warning.to_owned()));
        }
    }

    /// Waits until the engine has the messages so far. It ignores those that come after a resource's last step.
    pub async fn flush(&self) {
        let (done, flushed) = oneshot::channel();
        if self.pending.load(Ordering::SeqCst) > 0 && self.queue.send(Item::Flush(done)).is_ok() {
            let _ = flushed.await;
        }
    }

    async fn deliver(self: Arc<Self>, mut items: mpsc::UnboundedReceiver<Item>, fallback: fn(&str)) {
        let (mut client, mut address) = (None, self.address.subscribe());
        while let Some(item) = items.recv().await {
            let message = match item {
                Item::Message(message) => message,
                Item::Flush(done) => {
                    let _ = done.send(());
                    continue;
                }
            };
            if client.is_none() || address.has_changed().unwrap_or(false) {
                let endpoint =
                    address.borrow_and_update().clone().and_then(|it| Endpoint::from_shared(it).ok());
                client = endpoint.map(|endpoint| EngineClient::new(endpoint.connect_lazy()));
            }
            let delivered = match &mut client {
                Some(client) => client.log(message.clone()).await.is_ok(),
                None => false,
            };
            if !delivered {
                fallback(&message.message);
            }
            self.pending.fetch_sub(1, Ordering::SeqCst);
        }
    }
}

/// For `tracing`, which writes each event in one piece.
impl io::Write for &Engine {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        self.notify("", Notice::Info(String::from_utf8_lossy(event).trim().to_owned()));
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
