//! Generated schemas and pairs of inputs. `CROSS_CASES` and `CROSS_SEED` choose how many, and the first.

mod batch;
mod sample;
mod shrink;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use self::batch::Outcome;
use self::sample::{LATER, Sample, children, inner_fields};

const BATCH: usize = 150;
/// The least share of an SDK's cases, in percent, that must have each feature.
const COMMON: usize = 4;
const FEATURES: [(&str, &str); 2] = [
    ("SDKv2", "no change, update, replace, unknown, list block, set block, block of one"),
    (
        "framework",
        "no change, update, replace, unknown, dynamic, single block, list block, set block, single attribute, \
         list attribute, set attribute, map attribute",
    ),
];

fn kept_cases() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/cross/shrunk")
}

/// The outcome of each sample, grouped by SDK.
fn run(samples: Vec<Sample>) -> Vec<(Sample, Outcome)> {
    let groups: (Vec<_>, Vec<_>) = samples.into_iter().partition(|sample| sample.sdk);
    let run_all = |group: &[Sample]| -> Vec<_> {
        group.chunks(BATCH).flat_map(|batch| batch.iter().cloned().zip(batch::run(batch))).collect()
    };
    std::thread::scope(|scope| {
        let other = scope.spawn(|| run_all(&groups.1));
        run_all(&groups.0).into_iter().chain(other.join().unwrap()).collect()
    })
}

#[test]
fn generated_cases_agree() {
    let setting =
        |name, usual| std::env::var(name).map_or(usual, |text: String| text.parse::<u64>().unwrap());
    let (first, count) = (setting("CROSS_SEED", 0), setting("CROSS_CASES", 300));
    let results = run((first..first + count).map(Sample::generate).collect());

    let (mut counts, mut differing) = (BTreeMap::<_, usize>::new(), Vec::new());
    for (sample, outcome) in &results {
        let mut features = BTreeSet::new();
        match outcome {
            Outcome::Agreed(done) => {
                features.extend(["agreed", ["no change", "update", "replace"][done.len()]].map(String::from));
                sample.inputs.iter().for_each(|input| note_features(&sample.fields, input, &mut features));
            }
            Outcome::Refused(why) | Outcome::Abandoned(why) => {
                println!("not compared: {why}");
                features.insert(
                    if let Outcome::Refused(_) = outcome { "refused by both" } else { "abandoned" }.into(),
                );
            }
            Outcome::Differed(report) => {
                println!("differs: {}\n{report}", serde_json::to_string(sample).unwrap());
                differing.push((sample.clone(), report.clone()));
            }
        }
        for feature in features.into_iter().chain(["cases".into()]) {
            *counts.entry((FEATURES[usize::from(!sample.sdk)].0, feature)).or_default() += 1;
        }
    }
    for ((sdk, feature), count) in &counts {
        println!("{sdk:10} {feature:17} {count:5}");
    }
    let failures = differing.len();
    if let Some((sample, report)) = differing.into_iter().min_by_key(|(_, report)| report.len()) {
        let (file, report) = shrink_and_keep(sample, report);
        panic!("{failures} cases differ. One is shrunk and kept as {}:\n{report}", file.display());
    }
    for (sdk, features) in FEATURES {
        let count = |feature: &str| counts.get(&(sdk, feature.to_owned())).copied().unwrap_or(0);
        assert!(count("agreed") * 100 >= count("cases") * 90, "too few cases on {sdk} could be compared");
        for feature in features.split(", ") {
            assert!(count(feature) * 100 >= count("cases") * COMMON, "{feature} is rare on {sdk}");
        }
    }
}

#[test]
fn cases_that_once_differed_agree() {
    let files = fs_err::read_dir(kept_cases()).unwrap();
    let read = |file: fs_err::DirEntry| serde_json::from_slice(&fs_err::read(file.path()).unwrap()).unwrap();
    let results = run(files.map(Result::unwrap).map(read).collect());
    assert!(!results.is_empty());
    for (sample, outcome) in results {
        if let Outcome::Differed(why) | Outcome::Abandoned(why) = outcome {
            panic!("{}\n{why}", serde_json::to_string(&sample).unwrap());
        }
    }
}

fn shrink_and_keep(mut sample: Sample, mut report: String) -> (PathBuf, String) {
    let differing = |(sample, outcome)| {
        if let Outcome::Differed(report) = outcome { Some((sample, report)) } else { None }
    };
    while let Some(smaller) = run(shrink::smaller(&sample)).into_iter().find_map(differing) {
        (sample, report) = smaller;
    }
    let text = format!("{}\n", serde_json::to_string(&sample).unwrap());
    let file = kept_cases()
        .join(format!("{}.json", hex::encode(&<sha2::Sha256 as sha2::Digest>::digest(&text)[..4])));
    fs_err::create_dir_all(kept_cases()).unwrap();
    fs_err::write(&file, &text).unwrap();
    (file, text + &report)
}

/// Only what an input gives a value counts.
fn note_features(fields: &[Json], object: &Json, features: &mut BTreeSet<String>) {
    features.extend(object.to_string().contains(&format!("{{\"{LATER}\":")).then(|| "unknown".into()));
    for field in fields {
        let Some(member) = object.get(field["name"].as_str().unwrap()) else { continue };
        let mut member = member.get(LATER).unwrap_or(member).clone();
        features.extend((field["type"] == "dynamic").then(|| "dynamic".into()));
        let Some(nesting) = field["nesting"].as_str() else { continue };
        for inner in if nesting == "single" { vec![&mut member] } else { children(&mut member) } {
            features.insert(match (field["one"] == true, field["block"] == true) {
                (true, _) => "block of one".into(),
                (_, true) => format!("{nesting} block"),
                (_, false) => format!("{nesting} attribute"),
            });
            note_features(inner_fields(field), inner, features);
        }
    }
}
