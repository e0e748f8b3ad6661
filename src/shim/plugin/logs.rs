//! What a provider prints: log lines for `tracing`, and the last words of a process that died.

use std::collections::{BTreeSet, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};
use tracing::Level;

use crate::shim::redact::Redactor;
use crate::shim::variables;

/// The `tracing` target of a provider's own log lines.
pub const PROVIDER_TARGET: &str = "provider";

/// How long a line waits for the calls that were running when it was written.
pub(super) const LONGEST_HOLD: Duration = Duration::from_secs(30);
const LONGEST_LINE: u64 = 1 << 20;
const TRACE_LINES: usize = 100;
const TAIL_LINES: usize = 10;
const TAIL_WIDTH: usize = 500;

/// The level that a variable such as `TF_LOG_PROVIDER` asks for, or else `TF_LOG`.
pub fn log_level(variable: &str) -> Option<Level> {
    let setting = variables::get(variable).or(variables::get("TF_LOG"))?;
    // Terraform takes any other word, such as `1` or `JSON`, as trace.
    (!setting.eq_ignore_ascii_case("off")).then(|| named_level(setting).unwrap_or(Level::TRACE))
}

fn named_level(word: &str) -> Option<Level> {
    word.parse().ok().filter(|_| word.len() > 1)
}

pub(super) struct Output {
    provider: String,
    pub redactor: Redactor,
    level: Option<Level>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    tail: VecDeque<String>,
    trace: Vec<String>,
    calls_begun: u64,
    running: BTreeSet<u64>,
    held: VecDeque<Held>,
}

struct Held {
    level: Level,
    text: String,
    written: Instant,
    calls_begun: u64,
}

/// Marks a running call. A provider may log a secret that it has just made, which can only be redacted once
/// the reply has named it, so lines wait for the calls that might have written them.
pub(super) struct Hold(Arc<Output>, u64);

impl Drop for Hold {
    fn drop(&mut self) {
        self.0.lock().running.remove(&self.1);
        self.0.release();
    }
}

impl Output {
    pub(super) fn new(provider: &str, redactor: Redactor) -> Arc<Self> {
        Arc::new(Self {
            provider: provider.to_owned(),
            redactor,
            level: log_level("TF_LOG_PROVIDER"),
            state: Mutex::default(),
        })
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn is_wanted(&self) -> bool {
        self.level.is_some()
    }

    pub(super) fn hold(self: &Arc<Self>) -> Hold {
        let mut state = self.lock();
        let call = state.calls_begun;
        state.calls_begun += 1;
        state.running.insert(call);
        Hold(self.clone(), call)
    }

    pub(super) fn has_running_calls(&self) -> bool {
        !self.lock().running.is_empty()
    }

    /// Reads a pipe to its end. A provider whose output nobody reads hangs.
    pub(super) async fn drain(self: Arc<Self>, mut pipe: impl AsyncBufRead + Unpin) {
        let mut line = Vec::new();
        while (&mut pipe).take(LONGEST_LINE).read_until(b'\n', &mut line).await.is_ok_and(|read| read > 0) {
            self.note(String::from_utf8_lossy(&line).trim_end());
            line.clear();
        }
    }

    fn note(&self, line: &str) {
        let mut state = self.lock();
        // A provider may recover from a panic and log it, so the latest one counts, and logging goes on.
        if line.starts_with("panic: ") || line.starts_with("fatal error: ") {
            state.trace = vec![line.to_owned()];
        } else if (1..TRACE_LINES).contains(&state.trace.len()) {
            state.trace.push(line.to_owned());
        }
        if state.tail.len() == TAIL_LINES {
            state.tail.pop_front();
        }
        state.tail.push_back(line.to_owned());
        drop(state);
        self.log(line);
    }

    pub(super) fn log(&self, line: &str) {
        let Some(wanted) = self.level else { return };
        let (level, text) = interpret(line);
        if level <= wanted {
            let mut state = self.lock();
            let calls_begun = state.calls_begun;
            state.held.push_back(Held { level, text, written: Instant::now(), calls_begun });
            drop(state);
            self.release();
        }
    }

    pub(super) fn release(&self) {
        let mut state = self.lock();
        let oldest_call = state.running.first().copied().unwrap_or(u64::MAX);
        let is_free = |line: &Held| line.calls_begun <= oldest_call || line.written.elapsed() >= LONGEST_HOLD;
        let free = state.held.iter().take_while(|line| is_free(line)).count();
        for Held { level, text, .. } in state.held.drain(..free) {
            let text = format!("{}: {}", self.provider, self.redactor.redact(&text));
            match level {
                Level::ERROR => tracing::error!(target: PROVIDER_TARGET, "{text}"),
                Level::WARN => tracing::warn!(target: PROVIDER_TARGET, "{text}"),
                Level::INFO => tracing::info!(target: PROVIDER_TARGET, "{text}"),
                Level::DEBUG => tracing::debug!(target: PROVIDER_TARGET, "{text}"),
                Level::TRACE => tracing::trace!(target: PROVIDER_TARGET, "{text}"),
            }
        }
    }

    /// The panic's trace if there was one, or else the last lines; with secrets redacted.
    pub(super) fn last_words(&self) -> String {
        let mut state = self.lock();
        if !state.trace.is_empty() {
            return self.redactor.redact(&state.trace.join("\n"));
        }
        // Redacted before it is cut: half a secret would not be found.
        let tail = self.redactor.redact(&state.tail.make_contiguous().join("\n"));
        let lines: Vec<String> = tail.lines().map(|line| line.chars().take(TAIL_WIDTH).collect()).collect();
        lines.join("\n")
    }
}

/// A line is either JSON from Go's hclog, or text that may name its level in brackets.
fn interpret(line: &str) -> (Level, String) {
    let Ok(serde_json::Value::Object(fields)) = serde_json::from_str(line) else {
        let level = line.split_once('[').and_then(|(_, rest)| named_level(rest.split_once(']')?.0));
        return (level.unwrap_or(Level::DEBUG), line.to_owned());
    };
    let text = |key: &str| fields.get(key).and_then(serde_json::Value::as_str).unwrap_or_default();
    let extras =
        fields.iter().filter(|(key, _)| !key.starts_with('@')).map(|(key, value)| format!("{key}={value}"));
    let words: Vec<String> = std::iter::once(text("@message").to_owned()).chain(extras).collect();
    (named_level(text("@level")).unwrap_or(Level::DEBUG), words.join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn levels_come_from_json_or_brackets() {
        let json = r#"{"@level":"warn","@message":"slow","@module":"x","tries":3}"#;
        assert_eq!(interpret(json), (Level::WARN, "slow tries=3".to_owned()));
        assert_eq!(interpret("2026/01/02 [INFO] ready").0, Level::INFO);
        assert_eq!(interpret("stray [1] text").0, Level::DEBUG);
    }

    #[test]
    fn a_long_line_is_redacted_before_it_is_cut() {
        let (output, secret) =
            (Output::new("zoo", Redactor::default()), "long-token-".repeat(TAIL_WIDTH / 10));
        output.note(&format!("using {secret} now"));
        output.redactor.register_secret(&secret);
        assert_eq!(output.last_words(), "using [secret] now");
    }

    #[test]
    fn last_words_start_at_the_latest_panic() {
        let output = Output::new("zoo", Redactor::default());
        for line in ["panic: recovered", "starting", "panic: boom", "", "goroutine 1 [running]:"] {
            output.note(line);
        }
        assert_eq!(output.last_words(), "panic: boom\n\ngoroutine 1 [running]:");
    }
}
