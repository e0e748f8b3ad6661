//! The only code that prints.

use std::fmt::Display;
use std::io::{self, Write};

/// A line of the command's result, on stdout.
pub fn out(line: impl Display) -> io::Result<()> {
    writeln!(io::stdout().lock(), "{line}")
}

/// A line for the person who watches, on stderr.
pub fn note(line: impl Display) {
    // There is nowhere left to report that stderr is closed.
    let _ = writeln!(io::stderr().lock(), "{line}");
}

/// A note, which may be a warning.
pub fn remark(line: String, is_warning: bool) {
    note(if is_warning { format!("warning: {line}") } else { line });
}

/// An error with its causes. Whoever knows a secret has taken it out by now.
pub fn error(error: &anyhow::Error) {
    note(format_args!("error: {error:#}"));
}
