//! The stacks in testdata/stacks.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::invented::members;
use crate::support::{Plugin, Stack, tools};
use crate::{copy_program, edit_program, link_in_bin, read_json, resources_of};

const FIXTURES: [&str; 3] = ["fw", "raw", "sdk"];
const THIS_RELEASE: &str = env!("CARGO_PKG_VERSION");

fn releases() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/stacks")
}

#[test]
fn the_stack_of_every_release_carries_on() {
    assert!(releases().join(THIS_RELEASE).is_dir(), "record this release: see testdata/stacks/README.md");
    let entries = fs_err::read_dir(releases()).unwrap().map(|entry| entry.unwrap().path());
    for folder in entries.filter(|path| path.is_dir()) {
        let stack = Stack::new();
        stack.install(&Plugin::bridge(), folder.file_name().unwrap().to_str().unwrap());
        copy_program(&folder, &stack);
        for name in FIXTURES {
            link_in_bin(&stack, name, &tools::fixture(name));
        }
        let (objects, store) = (read_json(folder.join("objects.json")), stack.store());
        for (kind, by_key) in members(&objects) {
            members(by_key).for_each(|(key, object)| store.put(kind, key, object));
        }
        stack.import_state(&read_json(folder.join("stack.json"))).success();

        let preview = stack.preview().unchanged();
        assert!(!preview.mentions("warning"), "{}", preview.text());
        stack.refresh().unchanged();
        edit_program(&stack, "label: before", "label: after");
        stack.up().changed(&[("thing", "update")]);
        assert_eq!(store.get("thing", "thing").unwrap()["chip"].to_string(), "9007199254740993");
        stack.destroy().success();
        assert!(members(&objects).all(|(kind, _)| store.keys(kind).is_empty()));
    }
}

#[test]
#[ignore = "writes testdata/stacks/VERSION"]
fn record_this_release() {
    let (folder, stack) = (releases().join(THIS_RELEASE), Stack::new());
    let save = |file: &str, value: &Value| stack.write(folder.join(file), format!("{value:#}\n"));
    for name in FIXTURES {
        stack.add_package(&[&link_in_bin(&stack, name, &tools::fixture(name))]);
        let declaration = format!("sdks/{name}/{name}.yaml");
        save(&declaration, &read_json(stack.project().join(&declaration)));
    }
    copy_program(&folder, &stack);
    stack.up().success();

    let mut export = stack.export();
    for resource in resources_of(&mut export) {
        // These hold paths on the machine that ran the program.
        resource.as_object_mut().unwrap().retain(|key, _| key != "sourcePosition" && key != "stackTrace");
    }
    let text = export.to_string();
    assert!([stack.path(""), tools::root()].iter().all(|path| !text.contains(path.to_str().unwrap())));
    save("stack.json", &export);

    let (mut objects, store) = (json!({}), stack.store());
    for create in store.calls("create") {
        let [kind, key] = ["kind", "key"].map(|member| create[member].as_str().unwrap());
        objects[kind][key] = store.get(kind, key).unwrap();
    }
    objects.sort_all_objects();
    save("objects.json", &objects);
}
