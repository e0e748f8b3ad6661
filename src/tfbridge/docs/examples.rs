//! From an example's PCL to its programs, through the language hosts.

use std::io;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use clap::ValueEnum;

use super::coverage::{Coverage, Finding, Loss};
use super::generators;
use super::pcl::Program;
use super::slice::Slicer;
use crate::tfbridge::pulumi::language_host::{self, Failure, Host};
use crate::tfbridge::schema::Language;

pub struct Pending {
    pub program: Program,
    pub file: PathBuf,
    pub line: usize,
}

/// The host of each language that is wanted. Without a choice, all that are installed.
pub fn find_hosts(
    wanted: Option<&[Language]>,
    pulumi_home: Option<&Path>,
    coverage: &mut Coverage,
) -> Result<Vec<(Language, PathBuf)>, String> {
    let (mut found, mut missing) = (Vec::new(), Vec::new());
    for &language in
        Language::value_variants().iter().filter(|it| wanted.is_none_or(|wanted| wanted.contains(it)))
    {
        match language_host::find(language.runtime(), pulumi_home) {
            Some(program) => found.push((language, program)),
            None if wanted.is_none() => missing.push(language.name()),
            None => {
                return Err(format!(
                    "examples in {} need pulumi-language-{}, which comes with the Pulumi CLI; put it on PATH, or leave that language out",
                    language.name(),
                    language.runtime()
                ));
            }
        }
    }
    let missing = missing.join(", ");
    coverage.notes.extend(
        (!missing.is_empty())
            .then(|| format!("No examples in {missing}: Pulumi's host for each is not installed.")),
    );
    Ok(found)
}

/// For each example, its program in each language that could write it.
pub fn generate(
    hosts: Vec<(Language, PathBuf)>,
    examples: &[Pending],
    schema: &[u8],
    coverage: &mut Coverage,
) -> io::Result<Vec<Vec<(&'static str, String)>>> {
    let slicer = Slicer::new(schema)?.lenient();
    // Each host has a thread, so that none waits for the slowest, and the caller may be in a runtime or not.
    let written: Vec<_> = std::thread::scope(|scope| {
        let start = |(language, program): (Language, PathBuf)| {
            let slicer = &slicer;
            let run = move || {
                let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
                runtime.block_on(write_all(language, program, examples, slicer))
            };
            (language, scope.spawn(run))
        };
        let threads: Vec<_> = hosts.into_iter().map(start).collect();
        threads
            .into_iter()
            .map(|(language, it)| (language, it.join().unwrap_or_else(|it| std::panic::resume_unwind(it))))
            .collect()
    });

    let mut programs = vec![Vec::new(); examples.len()];
    for (language, results) in written {
        let (results, ended) = results?;
        coverage.notes.extend(ended.map(|why| format!("No more examples in {}: {why}.", language.name())));
        let share = coverage.languages.entry(language).or_default();
        share.of = coverage.examples.of;
        for ((result, example), programs) in results.into_iter().zip(examples).zip(&mut programs) {
            match result {
                Ok(text) => {
                    share.count += 1;
                    programs.push((language.name(), text));
                }
                Err(message) => coverage.findings.push(Finding {
                    file: example.file.clone(),
                    line: Some(example.line),
                    loss: Loss::Program(language),
                    message: message.chars().take(200).collect(),
                }),
            }
        }
    }
    Ok(programs)
}

/// Also tells why the host did not get to the end.
async fn write_all(
    language: Language,
    program: PathBuf,
    examples: &[Pending],
    slicer: &Slicer<'_>,
) -> io::Result<(Vec<Result<String, String>>, Option<String>)> {
    let (mut host, mut results) = (Host::new(program).await?, Vec::new());
    for Pending { program, .. } in examples {
        let schema = Bytes::from(slicer.slice(&program.tokens)?);
        let mut reply = host.generate(generators::source(language, program), schema.clone()).await;
        if matches!(reply, Err(Failure::Ended)) {
            reply = host.generate(generators::source(language, program), schema).await;
        }
        results.push(match reply {
            Err(Failure::Ended) => Err("the generator crashed".to_owned()),
            Ok((files, warnings)) => generators::program(language, program, files, &warnings),
            Err(Failure::Program(why)) => Err(why),
            Err(Failure::Host(why)) => return Ok((results, Some(why))),
        });
    }
    Ok((results, None))
}
