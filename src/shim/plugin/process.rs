//! One provider process, from its start to its end, and raw calls to it.

use std::io;
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bytes::Bytes;
use http::uri::PathAndQuery;
use prost::Message;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::{Notify, watch};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tonic::client::Grpc;
use tonic::transport::Channel;
use tonic::{Code, Request, Status, Streaming};

use super::handshake::{Address, COOKIE, Handshake, HandshakeError};
use super::logs::{Hold, Output};
use super::protocol::{MAX_MESSAGE, Method, Protocol, RawCodec, go_plugin};
use super::tls::{self, Identity};
use super::{Launch, Target};
use crate::shim::diagnostics::Diagnostic;
use crate::shim::mask::mask;

const HANDSHAKE_WAIT: Duration = Duration::from_secs(60);
const EXIT_WAIT: Duration = Duration::from_secs(2);
/// A socket's path must fit in about 100 bytes, of which the provider's own file name takes 20.
const LONGEST_SOCKET_DIR: usize = 60;

pub struct Process {
    label: String,
    protocol: Protocol,
    grpc: Grpc<Channel>,
    address: Address,
    output: Arc<Output>,
    /// `None` for a provider that someone else runs.
    child: Option<Supervised>,
    trace_shown: AtomicBool,
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(
        "cannot run the provider {path}: {source}. Check that it is a provider binary for this platform, and executable"
    )]
    Spawn { path: String, source: io::Error },
    #[error(
        "{path} is not a usable Terraform provider: {reason}. Give the path of a terraform-provider-* binary{output}"
    )]
    NotAProvider { path: String, reason: String, output: String },
    #[error("cannot connect to the provider {label}: {source}")]
    Connect { label: String, source: io::Error },
}

/// The handle on a child that a task watches. Dropping it kills the child.
struct Supervised {
    kill: Arc<Notify>,
    /// How it ended, once it has and all its output is read.
    ended: watch::Receiver<Option<String>>,
    _sockets: tempfile::TempDir,
}

impl Supervised {
    fn new(
        mut child: Child,
        stderr: JoinHandle<()>,
        output: Arc<Output>,
        sockets: tempfile::TempDir,
    ) -> Self {
        let (kill, (report, ended)) = (Arc::new(Notify::new()), watch::channel(None));
        let killed = kill.clone();
        tokio::spawn(async move {
            let status = loop {
                tokio::select! {
                    status = child.wait() => break status,
                    () = killed.notified() => drop(child.start_kill()),
                    () = tokio::time::sleep(Duration::from_secs(1)), if output.is_wanted() => output.release(),
                }
            };
            // A grandchild may keep the pipe open for ever.
            let _ = timeout(EXIT_WAIT / 2, stderr).await;
            report.send_replace(Some(
                status.map_or_else(|error| error.to_string(), |status| status.to_string()),
            ));
        });
        Self { kill, ended, _sockets: sockets }
    }

    async fn end(&self) -> Option<String> {
        let mut ended = self.ended.clone();
        timeout(EXIT_WAIT, ended.wait_for(Option::is_some)).await.ok()?.ok()?.clone()
    }
}

impl Drop for Supervised {
    fn drop(&mut self) {
        self.kill.notify_one();
    }
}

impl Process {
    pub async fn start(launch: &Launch) -> Result<Self, StartError> {
        let output = Output::new(&launch.name);
        let cannot_connect = |source| StartError::Connect { label: launch.label.clone(), source };
        let (protocol, address, tls, child) = match &launch.target {
            Target::Running(protocol, address) => (*protocol, address.clone(), None, None),
            Target::Binary(path) => {
                let with_tls = std::env::var_os("TF_DISABLE_PLUGIN_TLS").is_none_or(|value| value.is_empty());
                let identity = with_tls.then(Identity::generate).transpose().map_err(cannot_connect)?;
                let (child, handshake) = spawn(path, &launch.name, identity.as_ref(), &output).await?;
                let identity = identity.filter(|_| !handshake.certificate.is_empty());
                let tls = identity.map(|identity| identity.connector(handshake.certificate)).transpose();
                (handshake.protocol, handshake.address, tls.map_err(cannot_connect)?, Some(child))
            }
        };
        let channel = tls::connect(address.clone(), tls).await.map_err(cannot_connect)?;
        let grpc = Grpc::new(channel).max_decoding_message_size(MAX_MESSAGE);
        tracing::debug!("{} is ready, with protocol {}", launch.label, protocol as u8);
        let process = Self {
            label: launch.label.clone(),
            protocol,
            grpc,
            address,
            output,
            child,
            trace_shown: false.into(),
        };
        tokio::spawn(drain_stdio(process.grpc.clone(), process.output.clone()));
        Ok(process)
    }

    pub fn protocol(&self) -> Protocol {
        self.protocol
    }

    /// The connection, for calls that are to pass through untouched.
    pub fn grpc(&self) -> Grpc<Channel> {
        self.grpc.clone()
    }

    pub(super) fn is_alive(&self) -> bool {
        self.child.as_ref().is_none_or(|child| child.ended.borrow().is_none())
    }

    /// Whether the binary has handed over to another, as a compiled launcher does. Only Linux tells.
    pub(super) async fn is_wrapped(&self, target: &Target) -> bool {
        let Target::Binary(binary) = target else { return false };
        let Some(server) = tls::server_pid(&self.address).await else { return false };
        let programs = [Path::new(&format!("/proc/{server}/exe")), binary].map(fs_err::canonicalize);
        matches!(programs, [Ok(serving), Ok(started)] if serving != started)
    }

    pub(super) fn is_busy(&self) -> bool {
        self.output.has_running_calls()
    }

    pub(super) fn hold_logs(&self) -> Hold {
        self.output.hold()
    }

    /// A call with one reply. `subject` is the type or function that it is about, if any.
    pub async fn call(&self, method: Method, subject: &str, request: Bytes) -> Result<Bytes, Diagnostic> {
        match self.try_call(method, subject, request).await {
            Ok(reply) => Ok(reply),
            Err(status) => Err(self.explain(method, subject, &status).await),
        }
    }

    pub(super) async fn try_call(
        &self,
        method: Method,
        subject: &str,
        request: Bytes,
    ) -> Result<Bytes, Status> {
        if request.len() > MAX_MESSAGE {
            return Err(Status::out_of_range(format!(
                "the request is past the limit of {} MiB",
                MAX_MESSAGE >> 20
            )));
        }
        tracing::debug!("{} {subject}", method.name());
        unary(self.grpc(), method.path(self.protocol), request).await
    }

    /// A call with many replies, each of which goes to `each` until that answers `false`.
    pub(super) async fn stream<Event: Message + Default>(
        &self,
        method: Method,
        subject: &str,
        request: &impl Message,
        mut each: impl FnMut(Event) -> bool,
    ) -> Result<(), Diagnostic> {
        let read = async {
            let mut events =
                streaming(self.grpc(), method.path(self.protocol), request.encode_to_vec().into()).await?;
            while let Some(event) = events.message().await? {
                if !each(Event::decode(event).map_err(|error| Status::internal(error.to_string()))?) {
                    break;
                }
            }
            Ok(())
        };
        match read.await {
            Ok(()) => Ok(()),
            Err(status) => Err(self.explain(method, subject, &status).await),
        }
    }

    /// A broken connection says nothing; the process's last words do.
    pub(super) async fn explain(&self, method: Method, subject: &str, status: &Status) -> Diagnostic {
        let (label, call) = (&self.label, method.name());
        let during = if subject.is_empty() { call.to_owned() } else { format!("{call} of {subject}") };
        let broken = std::error::Error::source(status).is_some()
            || matches!(status.code(), Code::Unavailable | Code::Internal);
        let ended = match &self.child {
            Some(child) if broken => child.end().await,
            _ => None,
        };
        let Some(ended) = ended else {
            return Diagnostic::error(format!(
                "the provider {label} failed in {during}: {}",
                status.message()
            ));
        };
        let mut words = self.output.last_words();
        if self.trace_shown.swap(true, Ordering::SeqCst) {
            words = format!(
                "{}\nThe rest is shown with the first call that failed.",
                words.lines().next().unwrap_or_default()
            );
        }
        let unsure = if method == Method::Apply {
            " The change may have been made in part, so check before you retry."
        } else {
            ""
        };
        Diagnostic::error(format!("the provider {label} crashed in {during} ({ended})"))
            .detail(format!("{words}\n\nA crash is a bug in the provider; please report it there.{unsure}"))
    }

    pub(super) fn malformed(&self, method: Method, error: &prost::DecodeError) -> Diagnostic {
        Diagnostic::error(format!(
            "the provider {} sent a malformed answer to {}: {error}",
            self.label,
            method.name()
        ))
    }

    /// Providers ignore signals and closed pipes, so they are asked to go, and killed if they do not.
    pub async fn shut_down(&self) {
        let Some(child) = &self.child else { return };
        // The provider exits in the middle of this call, so it normally fails.
        let _ = timeout(EXIT_WAIT, unary(self.grpc(), "/plugin.GRPCController/Shutdown", Bytes::new())).await;
        if child.end().await.is_none() {
            child.kill.notify_one();
            child.end().await;
        }
    }
}

async fn unary(mut grpc: Grpc<Channel>, path: &'static str, request: Bytes) -> Result<Bytes, Status> {
    grpc.ready().await.map_err(|error| Status::unavailable(error.to_string()))?;
    Ok(grpc.unary(Request::new(request), PathAndQuery::from_static(path), RawCodec).await?.into_inner())
}

async fn streaming(
    mut grpc: Grpc<Channel>,
    path: &'static str,
    request: Bytes,
) -> Result<Streaming<Bytes>, Status> {
    grpc.ready().await.map_err(|error| Status::unavailable(error.to_string()))?;
    Ok(grpc
        .server_streaming(Request::new(request), PathAndQuery::from_static(path), RawCodec)
        .await?
        .into_inner())
}

/// After its handshake, a provider's stdout and stderr come through this call, and block unless they are read.
async fn drain_stdio(grpc: Grpc<Channel>, output: Arc<Output>) -> Result<(), Status> {
    let mut pieces = streaming(grpc, "/plugin.GRPCStdio/StreamStdio", Bytes::new()).await?;
    let mut pending = Vec::new();
    while let Some(piece) = pieces.message().await? {
        if output.is_wanted() {
            // Whole lines only: a secret that is cut in two would not be masked.
            pending.extend(go_plugin::StdioData::decode(piece).unwrap_or_default().data);
            let complete = pending.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
            String::from_utf8_lossy(pending.drain(..complete).as_slice())
                .lines()
                .for_each(|line| output.log(line));
        }
    }
    Ok(())
}

async fn spawn(
    path: &Path,
    name: &str,
    identity: Option<&Identity>,
    output: &Arc<Output>,
) -> Result<(Supervised, Handshake), StartError> {
    let shown = || path.display().to_string();
    let cannot_run = |source| StartError::Spawn { path: shown(), source };
    let sockets = socket_dir().map_err(cannot_run)?;
    let mut child =
        command(path, name, identity, sockets.path(), output.is_wanted()).spawn().map_err(cannot_run)?;
    let pipes = child.stdout.take().zip(child.stderr.take());
    let (stdout, stderr) = pipes.ok_or_else(|| cannot_run(io::ErrorKind::BrokenPipe.into()))?;
    let stderr = tokio::spawn(output.clone().drain(BufReader::new(stderr)));
    let child = Supervised::new(child, stderr, output.clone(), sockets);

    let (mut stdout, mut line) = (BufReader::new(stdout), Vec::new());
    let read = timeout(HANDSHAKE_WAIT, (&mut stdout).take(64 << 10).read_until(b'\n', &mut line)).await;
    let line = String::from_utf8_lossy(&line);
    let reason = match (read, Handshake::parse(&line)) {
        (Ok(Ok(_)), Ok(handshake)) => {
            tokio::spawn(output.clone().drain(stdout));
            return Ok((child, handshake));
        }
        (Err(_), _) => format!("it sent no handshake in {} seconds", HANDSHAKE_WAIT.as_secs()),
        _ if line.is_empty() => {
            format!("it ended without a handshake ({})", child.end().await.unwrap_or_default())
        }
        (_, Err(error @ HandshakeError::NotAHandshake)) => {
            format!("{error}: {:?}", line.trim().chars().take(80).collect::<String>())
        }
        (Ok(Err(error)), _) => error.to_string(),
        (_, Err(error)) => error.to_string(),
    };
    let words = output.last_words();
    let output = if words.is_empty() { words } else { format!(". It printed:\n{}", mask(&words)) };
    Err(StartError::NotAProvider { path: shown(), reason, output })
}

fn socket_dir() -> io::Result<tempfile::TempDir> {
    let usual = std::env::temp_dir();
    let too_long = cfg!(unix) && usual.as_os_str().len() > LONGEST_SOCKET_DIR;
    tempfile::Builder::new().prefix("plugin-").tempdir_in(if too_long { Path::new("/tmp") } else { &usual })
}

fn command(
    path: &Path,
    name: &str,
    identity: Option<&Identity>,
    sockets: &Path,
    logs_wanted: bool,
) -> Command {
    let mut command = Command::new(path);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    command.envs([
        COOKIE,
        ("PLUGIN_PROTOCOL_VERSIONS", "5,6"),
        ("PLUGIN_MIN_PORT", "10000"),
        ("PLUGIN_MAX_PORT", "25000"),
    ]);
    command.env("PLUGIN_UNIX_SOCKET_DIR", sockets);
    if cfg!(unix) && !sockets.starts_with(std::env::temp_dir()) {
        // Old providers put their socket here, whatever they are told.
        command.env("TMPDIR", "/tmp");
    }
    match identity {
        Some(identity) => command.env("PLUGIN_CLIENT_CERT", identity.pem()),
        None => command.env_remove("PLUGIN_CLIENT_CERT"),
    };
    if !logs_wanted {
        // Left alone, a provider traces everything, which doubles the cost of each call.
        let own = format!(
            "TF_LOG_PROVIDER_{}",
            name.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_")
        );
        command.env("TF_LOG_SDK", "off").env(own, "off");
    }
    die_with_parent(&mut command);
    command
}

/// The signal follows the thread that spawns, which is one of the runtime's and lives as long as the process.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "only the child itself can ask to be killed with its parent")]
fn die_with_parent(command: &mut Command) {
    use rustix::process::{Signal, getpid, getppid, set_parent_process_death_signal};
    let parent = getpid();
    let ask = move || {
        set_parent_process_death_signal(Some(Signal::KILL))?;
        if getppid() == Some(parent) { Ok(()) } else { Err(io::ErrorKind::Interrupted.into()) }
    };
    // SAFETY: `ask` makes two system calls and neither allocates nor locks, so it may run between fork and exec.
    unsafe { command.pre_exec(ask) };
}

/// Elsewhere the child goes with its process group or job object, which it shares with this process.
#[cfg(not(target_os = "linux"))]
fn die_with_parent(_: &mut Command) {}
