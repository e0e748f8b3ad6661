//! An import is all or nothing, and can be run again after any failure.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::json;

use super::kinds::{WITH_BINARIES, pair};
use super::support::{Running, Stack, Terraform};
use super::{empty_stack, import, wrap_pulumi};

/// Every file and folder of the project, and the stack.
fn everything(stack: &Stack) -> (BTreeMap<PathBuf, Option<String>>, String) {
    let paths = walkdir::WalkDir::new(stack.project()).into_iter().map(|entry| entry.unwrap().into_path());
    (paths.map(|path| (path.clone(), fs_err::read_to_string(path).ok())).collect(), stack.state_text())
}

/// It changes all that an import can: the lock file, `sdks`, the program, the configuration and the record of names.
fn ready() -> (Terraform, Stack, [&'static str; 2]) {
    let (terraform, stack) = (Terraform::new(), empty_stack());
    terraform.config(&json!({ "resource": { "null_resource": { "a": { "triggers": { "pin": "${sensitive(\"owl-pin\")}", "none": null } } } } }));
    terraform.terraform(&["init"]).success();
    terraform.apply().success();
    stack.write("names.yaml", "null_resource.a: first\n");
    (terraform, stack, ["--program", "--names=names.yaml"])
}

#[test]
fn a_failure_at_any_step_leaves_all_as_it_was() {
    let (terraform, mut stack, flags) = ready();
    let flags = [flags[0], flags[1], "--force"];
    stack.write("Main.yaml", "# mine\n");
    let obstacle = stack.write("sdks", "");
    let before = everything(&stack);
    import(&stack, &terraform, &flags).failure("Nothing was imported, and the project is as it was");
    assert_eq!(everything(&stack), before);

    fs_err::remove_file(obstacle).unwrap();
    let before = everything(&stack);
    for step in ["config set-all", "stack import"] {
        wrap_pulumi(
            &mut stack,
            &format!("[ \"$1 $2\" = '{step}' ] && echo 'the backend is away' >&2 && exit 1"),
        );
        import(&stack, &terraform, &flags).failure(&format!("`pulumi {step}` failed: the backend is away"));
        assert_eq!(everything(&stack), before, "{step}");
    }

    // The backend has taken the stack, and its answer is lost.
    wrap_pulumi(&mut stack, "[ \"$1 $2\" = 'stack import' ] && \"$REAL\" \"$@\" && exit 1");
    import(&stack, &terraform, &flags).success();
    stack.preview().unchanged();
}

#[test]
fn an_import_that_was_killed_is_finished_by_the_same_command() {
    let (terraform, mut stack, flags) = ready();
    wrap_pulumi(&mut stack, "[ \"$1 $2\" = 'stack import' ] && kill -KILL $PPID && exit 1");
    assert!(!import(&stack, &terraform, &flags).status.success());
    assert!(stack.project().join("Main.yaml").exists() && stack.resources().is_empty());
    wrap_pulumi(&mut stack, "");
    import(&stack, &terraform, &flags).success();
    stack.preview().unchanged();
}

#[test]
fn ctrl_c_changes_nothing() {
    let (terraform, stack) = pair();
    terraform.config(&json!({ "resource": { "sdk_thing": { "a": {} } } }));
    terraform.apply().success();
    let (before, store) = (stack.state_text(), terraform.store());
    store.set_faults("configure-slow");
    let mut command = stack.command(env!("CARGO_BIN_EXE_tfbridge"));
    let mut running = Running::start(
        command.args(["state", "import"]).arg(terraform.state_file()).args(&WITH_BINARIES[..2]),
    );
    running.wait_for("the provider was waiting", || !store.calls("waiting").is_empty());
    running.interrupt();
    running.wait().failure("interrupted; nothing was imported");
    assert!(stack.state_text() == before && !stack.project().join("Main.yaml").exists());
}
