//! Holds a schema's examples against the SDK that Pulumi generates from it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::{Sandbox, tools};

/// Each description in the schema.
pub fn descriptions(json: &Value) -> Vec<&str> {
    let members = json.as_object().into_iter().flatten();
    members
        .flat_map(|(key, it)| {
            it.as_str().filter(|_| key == "description").map_or_else(|| descriptions(it), |it| vec![it])
        })
        .collect()
}

/// The distinct programs in a language.
pub fn programs(schema: &Value, language: &str) -> Vec<String> {
    let mut found = Vec::new();
    for text in descriptions(schema) {
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            if let Some(fence) = line.strip_suffix(language).filter(|fence| fence.starts_with("```")) {
                found.push(
                    lines.by_ref().take_while(|line| *line != fence).flat_map(|line| [line, "\n"]).collect(),
                );
            }
        }
    }
    found.sort();
    found.dedup();
    found
}

pub struct Verdict {
    pub programs: usize,
    /// The first complaint about each file that has one.
    pub refused: BTreeMap<String, String>,
}

/// Writes the SDK to a folder named `generator`, and each program to a file in `examples`.
fn lay_out(sandbox: &Sandbox, schema: &Value, generator: &str, language: &str, ending: &str) -> usize {
    let file = sandbox.write("schema.json", schema.to_string());
    sandbox.run(tools::program("pulumi-codegen"), &[generator, file.to_str().unwrap(), generator]).success();
    let all = programs(schema, language);
    for (number, program) in all.iter().enumerate() {
        sandbox.write(format!("examples/e{number}.{ending}"), program);
    }
    all.len()
}

fn verdict(programs: usize, output: &str, succeeded: bool) -> Verdict {
    let complaints = output.lines().rev().filter(|line| line.contains(": error"));
    let refused: BTreeMap<_, _> =
        complaints.map(|line| (line.split(['(', ':']).next().unwrap().into(), line.into())).collect();
    assert_eq!(succeeded, refused.is_empty(), "{output}");
    Verdict { programs, refused }
}

/// Strict, for the SDK too.
pub fn tsc(sandbox: &Sandbox, schema: &Value) -> Verdict {
    let programs = lay_out(sandbox, schema, "nodejs", "typescript", "ts");
    let paths = json!({ format!("@pulumi/{}", schema["name"].as_str().unwrap()): ["./nodejs"] });
    let options = json!({"strict": true, "noEmit": true, "target": "es2020", "module": "commonjs", "skipLibCheck": true, "types": ["node"], "paths": paths});
    sandbox.write("tsconfig.json", json!({"compilerOptions": options, "include": ["examples"]}).to_string());
    sandbox.link("node_modules", &tools::installed("envs/typescript/node_modules"));
    let run = sandbox
        .run(tools::program("node"), &["--max-old-space-size=8000", "node_modules/typescript/bin/tsc"]);
    verdict(programs, &run.stdout, run.status.success())
}

pub fn mypy(sandbox: &mut Sandbox, schema: &Value) -> Verdict {
    let programs = lay_out(sandbox, schema, "python", "python", "py");
    sandbox.env("MYPYPATH", sandbox.project().join("python"));
    let cache = format!("--cache-dir={}/mypy-examples", env!("CARGO_TARGET_TMPDIR"));
    let files: Vec<String> = (0..programs).map(|number| format!("examples/e{number}.py")).collect();
    let words = ["--follow-imports=silent", &cache].into_iter().chain(files.iter().map(String::as_str));
    let run = sandbox.run(tools::program("mypy"), &words.collect::<Vec<_>>());
    verdict(programs, &run.stdout, run.status.success())
}
