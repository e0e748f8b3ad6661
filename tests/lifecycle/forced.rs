//! Replacements that the program or the command line forces. Each must leave the new object alive.

use serde_json::json;

use crate::assert_has;
use crate::client::secret;
use crate::program::{Program, urn};

#[test]
fn every_route_to_a_replacement_leaves_an_object_that_a_create_overwrites() {
    let mut program = Program::world();
    let names = ["deleted-with", "flagged", "on-changes", "replaced-with", "triggered"];
    program.add("anchor", "world:Server", json!({"zone": "a"}));
    for name in names {
        program.add(name, "world:Entry", json!({"name": name, "label": "old"}));
    }
    program.add("file", "worldfw:File", json!({"name": "file", "zone": "a"}));
    program.options("anchor", json!({"deleteBeforeReplace": false}));
    program.options("deleted-with", json!({"deletedWith": "${anchor}"}));
    program.options("replaced-with", json!({"replaceWith": ["${anchor}"]}));
    program.options("on-changes", json!({"replaceOnChanges": ["label"]}));
    program.options("triggered", json!({"replacementTrigger": "1"})).up().success();

    for name in names {
        program.set(name, json!({"label": "new"}));
    }
    program.set("anchor", json!({"zone": "b"})).set("file", json!({"zone": "b"}));
    program.options("triggered", json!({"replacementTrigger": "2"}));
    let flags = ["--replace", &urn("world:Entry", "flagged"), "--replace", &urn("worldfw:File", "file")];
    let run = program.preview_and_up(&flags).1.success();
    assert_eq!(run.ops("on-changes")[0], "delete-replaced");
    for name in names {
        assert!(run.ops(name).contains(&"replace"), "{name}");
        assert_eq!(program.store().get("entry", name).expect(name)["label"], "new");
    }
    // Its ID follows its content, so only a read shows that the delete took it.
    assert_eq!(program.store().get("file", "file").unwrap()["zone"], "b");
    program.refresh_and("preview").unchanged();
    program.destroy().success();
    // The engine takes the program's word that this one goes with the anchor.
    assert_eq!([program.store().keys("entry"), program.store().keys("file")].concat(), ["deleted-with"]);
}

#[test]
fn what_hangs_on_an_overwritten_object_outlives_the_late_delete() {
    let mut program = Program::world();
    program.add("file", "world:File", json!({"name": "file", "zone": "a"}));
    program.add("child", "world:Database", json!({"name": "child", "parent": "${file.name}"}));
    program.options("file", json!({"deleteBeforeReplace": false})).up().success();
    let databases = program.store().keys("database");
    program.set("file", json!({"zone": "b"})).up().success();
    assert_eq!((databases.len(), program.store().keys("database")), (1, databases));
    program.refresh_and("preview").unchanged();
}

#[test]
fn a_create_that_collides_with_its_predecessor_names_the_cure() {
    let mut program = Program::world();
    program.add("flagged", "world:Role", json!({"name": "flagged"}));
    program.add("triggered", "worldfw:Role", json!({"name": "triggered"}));
    program.options("triggered", json!({"replacementTrigger": "1"})).up().success();
    program.options("triggered", json!({"replacementTrigger": "2"}));
    let flags = ["--replace", &urn("world:Role", "flagged"), "--continue-on-error"];
    let text = program.operate("up", &flags).failure("set `deleteBeforeReplace: true`").text();
    assert_has(&text, "This create is part of a replacement");
    assert_has(&text, "under --replace");
    for name in ["flagged", "triggered"] {
        program.options(name, json!({"deleteBeforeReplace": true}));
    }
    program.operate("up", &flags).changed(&[("flagged", "replace"), ("triggered", "replace")]);
    assert_eq!(program.store().keys("role"), ["flagged", "triggered"]);
}

#[test]
fn a_change_in_how_a_resource_is_stored_matches_no_wildcard() {
    let mut program = Program::world();
    program.add("pen", "world:Role", json!({"name": "pen", "label": "hunter2-owls"}));
    program.options("pen", json!({"replaceOnChanges": ["*"]})).up().success();
    let (preview, run) = program.set("pen", json!({"label": secret("hunter2-owls")})).preview_and_up(&[]);
    assert!(!preview.mentions("hunter2"), "{}", preview.text());
    run.changed(&[("pen", "update")]);
    assert!(!program.state_text().contains("hunter2"));
}
