//! Starting a provider binary as go-plugin expects, and seeing to it that it ends with this process.

use std::io;
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::{Notify, watch};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::handshake::{COOKIE, Handshake, HandshakeError};
use super::logs::Output;
use super::tls::Identity;

const HANDSHAKE_WAIT: Duration = Duration::from_secs(60);
pub(super) const EXIT_WAIT: Duration = Duration::from_secs(2);
/// A socket's path must fit in about 100 bytes, of which the provider's own file name takes 20.
const LONGEST_SOCKET_DIR: usize = 60;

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
    #[error(
        "cannot make a temporary folder for the provider: {0}. Set TMPDIR to a folder that exists and is writable"
    )]
    TempFolder(io::Error),
    #[error("cannot connect to the provider {label}: {source}")]
    Connect { label: String, source: io::Error },
}

/// The handle on a child that a task watches. Dropping it kills the child.
pub(super) struct Supervised {
    kill: Arc<Notify>,
    /// How it ended, once it has and all its output is read.
    ended: watch::Receiver<Option<String>>,
    _sockets: tempfile::TempDir,
}

impl Supervised {
    fn new(
        mut child: Child,
        watchdog: Option<Child>,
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
            // This closes its input, so it ends whatever the child has left behind.
            drop(watchdog);
            // A grandchild may keep the pipe open for ever.
            let _ = timeout(EXIT_WAIT / 2, stderr).await;
            report.send_replace(Some(
                status.map_or_else(|error| error.to_string(), |status| status.to_string()),
            ));
        });
        Self { kill, ended, _sockets: sockets }
    }

    pub(super) fn is_alive(&self) -> bool {
        self.ended.borrow().is_none()
    }

    pub(super) fn kill(&self) {
        self.kill.notify_one();
    }

    /// How it ended, if it does so soon.
    pub(super) async fn end(&self) -> Option<String> {
        let mut ended = self.ended.clone();
        timeout(EXIT_WAIT, ended.wait_for(Option::is_some)).await.ok()?.ok()?.clone()
    }
}

impl Drop for Supervised {
    fn drop(&mut self) {
        self.kill();
    }
}

pub(super) async fn spawn(
    path: &Path,
    name: &str,
    identity: Option<&Identity>,
    output: &Arc<Output>,
) -> Result<(Supervised, Handshake), StartError> {
    let shown = || path.display().to_string();
    let cannot_run = |source| StartError::Spawn { path: shown(), source };
    let sockets = socket_dir().map_err(StartError::TempFolder)?;
    let mut command = command(path, name, identity, sockets.path(), output.is_wanted());
    let watchdog = watch_over(&mut command, sockets.path());
    let mut child = command.spawn().map_err(cannot_run)?;
    let pipes = child.stdout.take().zip(child.stderr.take());
    let (stdout, stderr) = pipes.ok_or_else(|| cannot_run(io::ErrorKind::BrokenPipe.into()))?;
    let stderr = tokio::spawn(output.clone().drain(BufReader::new(stderr)));
    let child = Supervised::new(child, watchdog, stderr, output.clone(), sockets);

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
            format!("{error}: {:?}", output.redactor.redact(line.trim()).chars().take(80).collect::<String>())
        }
        (Ok(Err(error)), _) => error.to_string(),
        (_, Err(error)) => error.to_string(),
    };
    let words = output.last_words();
    let output = if words.is_empty() { words } else { format!(". It printed:\n{words}") };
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

/// Puts the child in the process group of a shell that waits for the end of its input, and then kills the group.
/// The input ends when this process does, however it dies. That also reaches a provider which a wrapper script
/// has started, and which ignores Ctrl-C as they all do. `None` where there is no shell.
#[cfg(unix)]
fn watch_over(command: &mut Command, sockets: &Path) -> Option<Child> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", r#"trap '' HUP INT TERM; read -r _; rm -rf -- "$0"; kill -s KILL 0"#]).arg(sockets);
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
    let watchdog = shell.spawn().ok()?;
    command.process_group(watchdog.id()?.try_into().ok()?);
    Some(watchdog)
}

#[cfg(not(unix))]
fn watch_over(_: &mut Command, _: &Path) -> Option<Child> {
    None
}

/// The signal follows the thread that spawns, which is the runtime's and lives as long as the process.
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

/// Puts this process into a job that takes all its members with it. What it starts from now on is one too.
#[cfg(windows)]
#[expect(unsafe_code, reason = "the standard library has no job objects")]
fn die_with_parent(_: &mut Command) {
    use windows_sys::Win32::System::JobObjects::{
        AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
        JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation, SetInformationJobObject,
    };
    use windows_sys::Win32::System::Threading::GetCurrentProcess;
    static JOINED: std::sync::Once = std::sync::Once::new();
    JOINED.call_once(|| {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        let size = u32::try_from(size_of_val(&limits)).unwrap_or_default();
        // SAFETY: `limits` outlives the call that reads it, and has that size. The handle is never closed, so the
        // system closes it when this process ends, however it does.
        let joined = unsafe {
            let job = CreateJobObjectW(std::ptr::null(), std::ptr::null());
            !job.is_null()
                && SetInformationJobObject(
                    job,
                    JobObjectExtendedLimitInformation,
                    (&raw const limits).cast(),
                    size,
                ) != 0
                && AssignProcessToJobObject(job, GetCurrentProcess()) != 0
        };
        if !joined {
            tracing::warn!("providers may outlive this process: {}", io::Error::last_os_error());
        }
    });
}

#[cfg(not(any(target_os = "linux", windows)))]
fn die_with_parent(_: &mut Command) {}
