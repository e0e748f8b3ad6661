//! Running the `pulumi` program.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};

/// In a project's folder. Without a `stack`, it works on the selected one.
pub fn pulumi(folder: &Path, stack: Option<&str>, arguments: &[&str]) -> Command {
    let mut command = Command::new("pulumi");
    command.args(arguments).args(["--non-interactive", "--color=never"]).current_dir(folder);
    command.args(stack.map(|stack| format!("--stack={stack}")));
    command
}

/// Secrets go in through `input`, so that they are in no file and on no command line.
pub fn run(command: &mut Command, input: impl AsRef<[u8]>) -> io::Result<Output> {
    let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child =
        started.map_err(|error| io::Error::other(format!("{error}; put the Pulumi CLI on PATH")))?;
    let (stdin, input) = (child.stdin.take(), input.as_ref());
    std::thread::scope(|scope| {
        // If it stops reading, its exit status tells why.
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
        child.wait_with_output()
    })
}

/// Why a run failed.
pub fn complaint(ended: &Output) -> String {
    String::from_utf8_lossy(&ended.stderr).trim().trim_start_matches("error: ").to_owned()
}
