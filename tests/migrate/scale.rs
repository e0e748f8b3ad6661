//! Room and runs of `pulumi`, for blocks that refer to each other and for many secrets.

use serde_json::{Value, json};

use super::support::{Stack, tools};
use super::{empty_stack, wrap_pulumi};

/// `b[i]` refers to `a[i]`, and every `c` waits for all of `b`. One resource in ten has a secret of its own.
fn write_state(stack: &Stack, count: usize) {
    let block = |name: &str, count: usize, instance: &dyn Fn(usize) -> Value| {
        let keyed = |index| {
            let mut instance = instance(index);
            (instance["index_key"], instance["attributes"]["id"]) =
                (index.into(), format!("{name}-{index:06}").into());
            instance
        };
        json!({
            "mode": "managed", "type": "null_resource", "name": name, "instances": (0..count).map(keyed).collect::<Value>(),
            "provider": "provider[\"registry.terraform.io/hashicorp/null\"]",
        })
    };
    let resources = [
        block("a", count * 4 / 10, &|_| json!({})),
        block(
            "b",
            count * 4 / 10,
            &|index| json!({"attributes": {"triggers": {"a": format!("a-{index:06}")}}, "dependencies": ["null_resource.a"]}),
        ),
        block("c", count / 10, &|_| json!({"dependencies": ["null_resource.a", "null_resource.b"]})),
        block("hidden", count / 10, &|index| {
            let path = json!([{"type": "get_attr", "value": "triggers"}]);
            json!({"attributes": {"triggers": {"pin": format!("owl-pin-{index:06}")}}, "sensitive_attributes": [path]})
        }),
    ];
    stack.write("old.tfstate", json!({"version": 4, "resources": resources}).to_string());
}

/// Imports, and answers with the stack, the number of runs of `pulumi` and the peak memory of any process in MB.
fn measured(count: usize, commands: &str) -> (Stack, usize, u64) {
    let mut stack = empty_stack();
    write_state(&stack, count);
    wrap_pulumi(&mut stack, &format!("echo \"$*\" >> ../runs\n{commands}"));
    let script = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr); \
                  print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)";
    // The sandbox lets Go programs take five times the room that they need.
    stack.remove_env("GOGC");
    let words = ["-c", script, env!("CARGO_BIN_EXE_tfbridge"), "state", "import", "old.tfstate", "--program"];
    let peak = stack.run(tools::program("python"), &words).success().stdout.trim().parse().unwrap();
    let runs = fs_err::read_to_string(stack.path("runs")).unwrap();
    assert!(!runs.contains("owl-pin") && !stack.state_text().contains("owl-pin"));
    (stack, runs.lines().count(), peak)
}

#[test]
fn dependencies_grow_linearly_and_the_runs_of_pulumi_not_at_all() {
    let (stack, runs, _) = measured(200, "");
    let edges: usize =
        stack.resources().iter().filter_map(|it| Some(it["dependencies"].as_array()?.len())).sum();
    // One for each `b`, all of `b` for the first `c`, and one for each other `c`.
    assert_eq!((runs, edges), (6, 80 + 80 + 19));
    stack.preview().unchanged();
}

#[test]
fn a_cli_that_takes_no_options_from_the_environment_gets_each_secret_by_itself() {
    let (stack, runs, _) = measured(20, "unset PULUMI_OPTION_JSON");
    assert_eq!(runs, 6 + 2);
    stack.preview().unchanged();
}

#[test]
#[ignore = "takes minutes"]
fn ten_thousand_resources_with_a_thousand_secrets() {
    let (stack, runs, peak) = measured(10_000, "");
    println!("{runs} runs of pulumi, {peak} MB");
    assert!(runs == 6 && peak <= 400, "{runs} runs, {peak} MB");
    assert_eq!(stack.resources().len(), 10_002);
}
