//! `tfbridge adopt`, held against a real static plugin (testdata/static), and the rules that it shares with manifests.
#![allow(clippy::unwrap_used, reason = "a failed step should fail the test")]

mod assets;
mod aws;
#[path = "../lifecycle/client.rs"]
#[allow(dead_code, reason = "these tests use a part of it")]
mod client;
mod command;
mod recorded;
mod round_trip;
mod rules;
#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use support::{Plugin, Run, Sandbox, Stack, tools};

fn testdata(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata").join(relative)
}

fn static_plugin() -> PathBuf {
    tools::installed("fixtures/pulumi-resource-sdk")
}

/// An empty stack whose assets go to a folder of its own.
fn stack() -> Stack {
    let mut stack = Stack::new();
    let folder = stack.path("tmp");
    fs_err::create_dir(&folder).unwrap();
    stack.env("TMPDIR", folder);
    stack
}

/// The program of testdata/static, with the static plugin installed and the plain provider in the project.
fn static_stack() -> Stack {
    let mut stack = stack();
    stack.install(&Plugin::new("sdk", static_plugin()), "1.2.0");
    stack.copy_in(&testdata("static/program"));
    stack.link("bin/terraform-provider-sdk", &tools::fixture("sdk"));
    stack.envs([("SDK_REGION", "south"), ("SDK_ZONE", "meadow")]);
    stack
}

fn adopt(sandbox: &Sandbox, flags: &[&str]) -> Run {
    sandbox.tfbridge(&[&["adopt", "sdk", "--provider", "./bin/terraform-provider-sdk"], flags].concat())
}

/// Every file of the project but the links.
fn files(sandbox: &Sandbox) -> BTreeMap<PathBuf, Vec<u8>> {
    let all = walkdir::WalkDir::new(sandbox.project()).into_iter().map(Result::unwrap);
    all.filter(|it| it.file_type().is_file())
        .map(|it| (it.path().to_owned(), fs_err::read(it.path()).unwrap()))
        .collect()
}

fn read(sandbox: &Sandbox, file: &str) -> String {
    fs_err::read_to_string(sandbox.project().join(file)).unwrap()
}

#[track_caller]
fn edit(sandbox: &Sandbox, file: &str, from: &str, to: &str) {
    let text = read(sandbox, file);
    assert!(text.contains(from), "{file} has no {from}");
    sandbox.write(file, text.replace(from, to));
}

/// Each file's name and text.
fn unzip(file: &Path) -> Vec<(String, String)> {
    let mut zip = zip::ZipArchive::new(fs_err::File::open(file).unwrap()).unwrap();
    let entry = |index| {
        let (mut entry, mut text) = (zip.by_index(index).unwrap(), String::new());
        entry.read_to_string(&mut text).unwrap();
        (String::from_utf8_lossy(entry.name_raw()).into_owned(), text)
    };
    let count = zip::ZipArchive::new(fs_err::File::open(file).unwrap()).unwrap().len();
    (0..count).map(entry).collect()
}

fn shared_text(name: &str) -> String {
    let file = fs_err::File::open(tools::shared(&format!("static-packages/{name}.gz"))).unwrap();
    std::io::read_to_string(flate2::read::GzDecoder::new(file)).unwrap()
}

/// Adopts pulumi-aws by the mapping in ../shared, on the provider that the supplement pairs with it.
fn adopt_aws(sandbox: &Sandbox) -> Run {
    let mapping = tools::shared("static-packages/aws-7.31.0.rebuilt-mapping.json.gz");
    sandbox.tfbridge(&["adopt", "aws", "--mapping", mapping.to_str().unwrap()]).success()
}
