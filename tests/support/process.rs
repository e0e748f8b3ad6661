//! Runs one command to its end, or in the background, and keeps what it printed.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value;
use tempfile::NamedTempFile;

/// Only there to end a test that hangs; no test should come near it.
const PATIENCE: Duration = Duration::from_secs(600);

#[track_caller]
pub fn wait_until(what: &str, mut done: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !done() {
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A command that has ended.
#[derive(Debug)]
pub struct Run {
    pub command: String,
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    /// The engine's events, for a Pulumi operation.
    pub events: Vec<Value>,
}

impl Run {
    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    /// How often a message was printed, however its lines were wrapped.
    pub fn count(&self, message: &str) -> usize {
        let unwrapped = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        unwrapped(&self.text()).matches(&unwrapped(message)).count()
    }

    pub fn mentions(&self, message: &str) -> bool {
        self.count(message) > 0
    }

    /// Asserts that the command succeeded.
    #[track_caller]
    pub fn success(self) -> Self {
        assert!(self.status.success(), "`{}` failed:\n{}", self.command, self.text());
        self
    }

    /// Asserts that the command failed and printed the message.
    #[track_caller]
    pub fn failure(self, message: &str) -> Self {
        assert!(!self.status.success(), "`{}` should have failed:\n{}", self.command, self.text());
        assert!(self.mentions(message), "`{}` did not print {message:?}:\n{}", self.command, self.text());
        self
    }

    /// The standard output of a command that must have succeeded.
    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.success().stdout).unwrap()
    }
}

/// A command in a process group of its own, which is killed if this is dropped before it ends.
pub struct Running {
    command: String,
    child: Child,
    // Files and not pipes, so that neither a full pipe nor a lingering grandchild blocks the test.
    stdout: NamedTempFile,
    stderr: NamedTempFile,
    pub(super) event_log: Option<NamedTempFile>,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let (stdout, stderr) = (NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap());
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let line = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
        command.stdin(Stdio::null()).stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
        let child = command.process_group(0).spawn().unwrap_or_else(|error| panic!("`{line}`: {error}"));
        Self { command: line, child, stdout, stderr, event_log: None }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    /// Does what Ctrl-C in a terminal does.
    pub fn interrupt(&self) {
        kill_process_group(Pid::from_child(&self.child), Signal::INT).unwrap();
    }

    /// For a program that keeps ignoring Ctrl-C, as a shell's background jobs are told to.
    pub fn terminate(&self) {
        kill_process_group(Pid::from_child(&self.child), Signal::TERM).unwrap();
    }

    /// Waits for something that the command should bring about, and fails if it ends first.
    #[track_caller]
    pub fn wait_for(&mut self, what: &str, mut happened: impl FnMut() -> bool) {
        wait_until(what, || happened() || self.has_ended());
        assert!(!self.has_ended() || happened(), "ended before {what}:\n{}", self.wait().text());
    }

    pub fn wait(&mut self) -> Run {
        let what = format!("`{}`", self.command);
        wait_until(&what, || self.has_ended());
        let events = self.event_log.as_ref().map(contents).unwrap_or_default();
        Run {
            command: self.command.clone(),
            status: self.child.wait().unwrap(),
            stdout: contents(&self.stdout),
            stderr: contents(&self.stderr),
            // A killed engine can leave half a line.
            events: events.lines().map_while(|line| serde_json::from_str(line).ok()).collect(),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            kill_process_group(Pid::from_child(&self.child), Signal::KILL).ok();
            self.child.wait().ok();
        }
    }
}

fn contents(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&fs_err::read(file.path()).unwrap()).into_owned()
}
