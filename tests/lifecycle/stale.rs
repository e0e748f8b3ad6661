//! Stored state that Terraform would have refreshed before it planned.

use serde_json::json;

use crate::program::Program;
use crate::support::tools;

#[test]
fn a_refused_update_fails_until_it_is_really_done() {
    let mut program = Program::world();
    program.add("pen", "world:Role", json!({"name": "pen", "label": "old"})).up().success();
    program.write(program.path("store/fault-pen"), "update-wishful");
    program.set("pen", json!({"label": "new"}));
    for _ in 0..2 {
        assert!(!program.up().status.success());
    }
    program.write(program.path("store/fault-pen"), "");
    program.preview_and_up(&[]).1.changed(&[("pen", "update")]);
    assert_eq!(program.store().get("role", "pen").unwrap()["label"], "new");
}

#[test]
fn a_failed_create_that_left_nothing_blocks_neither_up_nor_destroy() {
    let mut program = Program::world();
    program.add("pen", "world:Role", json!({"name": "pen"}));
    for operation in ["destroy", "up"] {
        program.write(program.path("store/fault-pen"), "create-dropped");
        assert!(!program.up().status.success() && program.resource("pen").is_some());
        program.write(program.path("store/fault-pen"), "");
        program.operate(operation, &[]).success();
    }
    assert_eq!(program.store().keys("role"), ["pen"]);
}

#[test]
fn a_new_release_gets_the_read_that_fills_in_its_identity_and_its_new_outputs() {
    let mut program = Program::world();
    program.add("identified", "worldfw:Role", json!({"name": "identified"}));
    program.add("shared", "world:Role", json!({"name": "shared"})).up().success();
    program.env("FIXTURE_VERSION", "2");
    program.set("identified", json!({"label": "new"}));
    let (preview, run) = program.preview_and_up(&[]);
    preview.changed(&[("identified", "update")]);
    run.changed(&[("identified", "update")]);
}

#[test]
fn an_update_after_a_refresh_runs_on_the_programs_package() {
    let (mut program, world) = (Program::new(&[]), tools::fixture("world"));
    program.add_provider("world", &world, &["--include", "world_role"]);
    program.add("role", "world:Role", json!({})).up().success();
    program.refresh_and("preview").unchanged();
    program.add_provider("world", &world, &["--include", "world_role,world_server"]);
    program.add("server", "world:Server", json!({})).refresh_and("up").changed(&[("server", "create")]);
}
