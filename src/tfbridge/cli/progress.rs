//! An installation's progress, for the person at the terminal.

use std::sync::{Arc, Mutex, PoisonError};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::printer::note;
use crate::tfbridge::package::source::{Progress, Report};

/// Reports on stderr: a bar while a download runs, if that is a terminal, and a line for each lasting event.
pub fn terminal_report() -> Report {
    let current: Mutex<Option<ProgressBar>> = Mutex::default();
    Arc::new(move |progress| {
        let mut current = current.lock().unwrap_or_else(PoisonError::into_inner);
        let new_bar = |template: &str, message: String| {
            let style =
                ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
            let bar = ProgressBar::no_length().with_style(style.progress_chars("=> "));
            bar.with_message(message).with_finish(ProgressFinish::AndClear)
        };
        if let Progress::Downloading { package, received, total } = progress {
            let bar = current.get_or_insert_with(|| {
                let template = "{msg} [{wide_bar}] {bytes}/{total_bytes}, {bytes_per_sec}";
                new_bar(template, format!("{} {}", package.address.name(), package.version))
            });
            bar.set_length(total.unwrap_or(*received));
            bar.set_position(*received);
            return;
        }
        // Dropping a bar clears its line.
        *current = None;
        match progress {
            Progress::Unpacking(_) => current.insert(new_bar("{wide_msg}", progress.to_string())).tick(),
            Progress::Warning(_) => note(format_args!("warning: {progress}")),
            _ => note(progress),
        }
    })
}
