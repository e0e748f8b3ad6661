//! The table in docs/provider-docs.md, from pages that are not in this repository.

use std::path::PathBuf;

use crate::compilers::{Verdict, descriptions, mypy, tsc};
use crate::support::{Sandbox, tools};

#[test]
#[ignore = "needs providers' repositories in $TFBRIDGE_PAGES/NAME, and `scripts/tools.py large`"]
fn upstream_table() {
    let root = PathBuf::from(std::env::var_os("TFBRIDGE_PAGES").expect("TFBRIDGE_PAGES names no folder"));
    let mut faults = Vec::new();
    for entry in fs_err::read_dir(root).unwrap().map(Result::unwrap) {
        let (name, pages) = (entry.file_name().into_string().unwrap(), entry.path());
        let is_small = tools::mirror().join("registry.terraform.io/hashicorp").join(&name).exists();
        let binary = if is_small { tools::provider(&name) } else { tools::large_provider(&name) };
        let mut sandbox = Sandbox::new();
        let run = |words: &[&str]| {
            sandbox
                .tfbridge(&[words, &[binary.to_str().unwrap(), "--docs", pages.to_str().unwrap()]].concat())
                .json()
        };
        let (report, schema) =
            (run(&["docs", "--json", "--examples=yaml"]), run(&["schema", "--examples=typescript,python"]));
        let left = descriptions(&schema).into_iter().filter(|text| has_terraform(text));
        faults.extend(left.map(|text| format!("{name}: left for Terraform: {text}")));

        let share = |key: &str| format!("{} of {}", report[key]["count"], report[key]["of"]);
        let mut row = ["summaries", "properties", "imports", "examples"].map(share).to_vec();
        for (Verdict { programs, refused }, may_fail) in
            [(tsc(&sandbox, &schema), 0), (mypy(&mut sandbox, &schema), 2)]
        {
            row.push(format!("{} of {programs}", programs - refused.len()));
            for complaint in refused.values() {
                println!("{}/{complaint}", sandbox.project().display());
            }
            faults.extend(
                (refused.len() * 100 > programs * may_fail).then(|| format!("{name}: too many are refused")),
            );
        }
        println!("| {name} | {} |", row.join(" | "));
    }
    assert_eq!(faults, [""; 0]);
}

pub fn has_terraform(description: &str) -> bool {
    let is_hcl = |line: &str| {
        ["```hcl", "```tf", "```terraform", "resource \"", "data \""]
            .iter()
            .any(|it| line.trim().starts_with(it))
    };
    description.contains("terraform import") || description.lines().any(is_hcl)
}
