//! Drawn programs and edits through the real `pulumi`, judged by what exists afterwards.
//! docs/model-test.md describes it.
#![allow(clippy::unwrap_used, reason = "a failed step should fail the test")]

#[path = "../support/mod.rs"]
mod support;

mod case;
mod draw;
mod invariants;
mod oracle;
mod play;
mod program;
mod pulumi;
mod shrink;
mod tally;
mod terraform;
mod world;

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use case::Case;
use draw::Shape;
use invariants::Rule;
use play::{Failure, play};
use program::{owner, word};
use tally::Tally;

/// From this many steps on, a feature that never came up fails the test.
const LONG_RUN: usize = 1000;

fn setting<T: FromStr<Err: Debug>>(name: &str) -> Option<T> {
    let name = format!("TFBRIDGE_MODEL_{name}");
    std::env::var(&name).ok().map(|text| text.parse().expect(&name))
}

fn seed() -> u64 {
    setting("SEED").unwrap_or(1)
}

fn without() -> Vec<String> {
    setting::<String>("WITHOUT").unwrap_or_default().split(',').map(str::to_owned).collect()
}

fn rules() -> Vec<Rule> {
    let Some(names) = setting::<String>("RULES") else { return Rule::ALL.into() };
    let rule = |name| Rule::ALL.into_iter().find(|rule| word(rule) == name).expect("no such rule");
    names.split(',').map(rule).collect()
}

fn kept_cases() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/model")
}

fn summary(failure: &Failure) -> String {
    let lines = failure.violations.iter().map(|violation| {
        let subject = violation.key.map_or_else(|| "the stack".to_owned(), owner);
        format!("{}: {subject}: {}", word(violation.rule), violation.detail)
    });
    lines.collect::<Vec<_>>().join("\n")
}

#[test]
fn drawn_steps_keep_the_invariants() {
    let without = without();
    let shape = Shape { programs: 16, rounds: 6, without: &without };
    let (steps, mut tally) = (setting("STEPS").unwrap_or(1), Tally::default());
    let mut seed = seed();
    while tally.steps < steps {
        let case = draw::case(seed, &shape);
        if let Err(failure) = play(&case, &rules(), &mut tally) {
            println!("{tally}\nseed {seed} fails in round {}:\n{}\n", failure.round, summary(&failure));
            let (mut case, failure) = shrink::shrink(case, failure, setting("SHRINK").unwrap_or(80));
            case.about = summary(&failure);
            let file = kept_cases().join(format!("{}-{seed}.json", word(failure.violations[0].rule)));
            fs_err::write(&file, case.to_string()).unwrap();
            panic!("{}\n{}\n\nThe case is kept as {}", failure.story, case.about, file.display());
        }
        seed += 1;
    }
    println!("{tally}");
    let missing = tally.missing();
    assert!(steps < LONG_RUN || missing.is_empty(), "these never came up: {}", missing.join(", "));
}

#[test]
fn kept_cases_keep_the_invariants() {
    let only = setting::<String>("CASE").unwrap_or_default();
    let mut files: Vec<_> =
        fs_err::read_dir(kept_cases()).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.file_name().unwrap().to_string_lossy().contains(&only));
    files.sort();
    assert!(!files.is_empty(), "no kept case has {only:?} in its name");
    let mut failed = Vec::new();
    for file in files {
        let case: Case = serde_json::from_slice(&fs_err::read(&file).unwrap()).unwrap();
        if let Err(failure) = play(&case, &rules(), &mut Tally::default()) {
            println!("== {}\n{}{}\n", file.display(), failure.story, summary(&failure));
            failed.push(file);
        }
    }
    assert!(failed.is_empty(), "these cases fail: {failed:#?}");
}
