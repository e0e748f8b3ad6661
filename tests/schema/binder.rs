//! Pulumi's own binder on the schemas of released providers.

use std::io::BufReader;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::support::{Sandbox, tools};
use crate::{any_provider, bind, schema_of};

pub const SMALL: &str =
    "archive cloudinit dns external http local null postgresql random restapi template time tls";
pub const LARGE: &str = "aws azurerm docker github gitlab google grafana helm keycloak kubernetes vault";

#[test]
fn small_providers_bind_under_their_release_file_names() {
    let sandbox = Sandbox::new();
    for name in SMALL.split(' ') {
        let schema = sandbox.tfbridge(&["schema", tools::provider(name).to_str().unwrap()]).json();
        assert_eq!(schema["name"], name);
        bind(&sandbox, &schema);
    }
    bind(&sandbox, &schema_of(&sandbox, "sdk", &tools::fixture("sdk"), &["--provider-name", "my-sdk"]));
}

#[derive(Deserialize)]
#[expect(clippy::zero_sized_map_values, reason = "the schema has maps, of which only the keys count")]
struct Counts {
    resources: std::collections::HashMap<String, IgnoredAny>,
    functions: std::collections::HashMap<String, IgnoredAny>,
    types: std::collections::HashMap<String, IgnoredAny>,
}

/// Prints the table in docs/names-and-types.md.
#[test]
#[ignore = "takes minutes, and needs `scripts/tools.py large`"]
fn binder_table() {
    let sandbox = Sandbox::new();
    let file = sandbox.path("schema.json");
    for name in LARGE.split(' ') {
        let binary = any_provider(name);
        let [apart, shared] = [None, Some("--share-types")].map(|flag| {
            let words = ["schema", binary.to_str().unwrap(), "--out", file.to_str().unwrap()];
            sandbox.tfbridge(&words.into_iter().chain(flag).collect::<Vec<_>>()).success();
            sandbox.run(tools::program("pulumi-codegen"), &["bind", file.to_str().unwrap()]).success();
            let counts: Counts =
                serde_json::from_reader(BufReader::new(fs_err::File::open(&file).unwrap())).unwrap();
            (counts, fs_err::metadata(&file).unwrap().len().div_ceil(1000))
        });
        let version = binary.ancestors().nth(2).unwrap().file_name().unwrap().display();
        let members = format!("{} | {}", apart.0.resources.len(), apart.0.functions.len());
        let [apart, shared] =
            [apart, shared].map(|(counts, size)| format!("{} | {size}", counts.types.len()));
        println!("| {name} {version} | {members} | {apart} | {shared} |");
    }
}
