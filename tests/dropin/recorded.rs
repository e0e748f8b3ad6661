//! The stacks that the peer exported into ../shared/peer-data/programs.

use pulumi_tfbridge::tfbridge::mapping::overrides::Overrides;
use pulumi_tfbridge::tfbridge::pulumi::property::Property;
use pulumi_tfbridge::tfbridge::resource::state;
use serde_json::Value;

use crate::support::{Plugin, Postgres, Stack, reveal, tools};
use crate::{copy_program, edit_program, invented, link_in_bin, read_json, resource_in, resources_of};

/// One edit of the program, and what it must change.
struct Edit<'a> {
    from: &'a str,
    to: &'a str,
    changes: &'a [(&'a str, &'a str)],
}

/// Loads the stack under each plugin name, and takes it to its end. `prepare` makes the world as the
/// stack left it, and returns what must stay alive. `marks` are the updates for secrets that the peer left in the clear.
fn take_over<T>(
    program: &str,
    marks: &[(&str, &str)],
    edit: &Edit<'_>,
    prepare: impl Fn(&Stack, &mut Value) -> T,
    check_gone: impl Fn(&Stack, T),
) {
    let folder = tools::shared(&format!("peer-data/programs/{program}"));
    for plugin in [Plugin::drop_in(), Plugin::bridge()] {
        let keeps_name = plugin.name == Plugin::drop_in().name;
        let mut stack = Stack::with_plugin(plugin.clone());
        stack.env("PULUMI_STACK", "dev");
        copy_program(&folder, &stack);
        for package in fs_err::read_dir(folder.join("sdks")).unwrap() {
            let name = package.unwrap().file_name().into_string().unwrap();
            let path = link_in_bin(&stack, &name, &tools::provider(&name));
            if keeps_name {
                stack.install(&plugin, "0.0.0-dev");
            } else {
                fs_err::remove_dir_all(stack.project().join("sdks").join(&name)).unwrap();
                stack.add_package(&[&path]);
            }
        }
        let mut export = read_json(folder.join("stack.json"));
        let world = prepare(&stack, &mut export);
        stack.pulumi(&["stack", "init", "dev"]).success();
        stack.import_state(&export).success();

        stack.preview().changed(marks);
        if !keeps_name || !marks.is_empty() {
            // Until an update has stored the new plugin's name, a refresh would look for the old one.
            stack.up().changed(marks);
        }
        stack.refresh().unchanged();
        edit_program(&stack, edit.from, edit.to);
        stack.up().changed(edit.changes);
        stack.destroy().success();
        assert!(stack.export()["deployment"]["resources"].is_null());
        check_gone(&stack, world);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn shared_stack_of_random_time_and_null() {
    let edit = Edit { from: "offsetDays: 7", to: "offsetDays: 8", changes: &[("offset", "update")] };
    take_over("basic", &[], &edit, |_, _| (), |_, ()| ());
}

#[test]
#[ignore = "needs ../shared"]
fn shared_stack_of_local_files() {
    let files = [("plain", "hello"), ("marked", "secret-by-user"), ("sensitive", "secret-by-schema")];
    let edit = Edit { from: "secret-by-schema", to: "another", changes: &[("sensitive", "replace")] };
    take_over(
        "local-files",
        // Its `rendered` repeats a secret input.
        &[("init", "update")],
        &edit,
        |stack, _| files.map(|(name, content)| stack.write(format!("out/{name}.txt"), content)),
        |_, paths| assert!(paths.iter().all(|path| !path.exists())),
    );
}

#[test]
#[ignore = "needs ../shared"]
fn shared_stack_of_postgres() {
    let edit = Edit { from: "[public, app]", to: "[public]", changes: &[("reader", "update")] };
    let prepare = |stack: &Stack, export: &mut Value| {
        let server = Postgres::start();
        for (from, to) in
            [("55432", server.port.to_string().as_str()), ("fixture-admin-password", Postgres::PASSWORD)]
        {
            edit_program(stack, from, to);
            let provider = resource_in(export, "server");
            *provider = serde_json::from_str(&provider.to_string().replace(from, to)).unwrap();
        }
        let role = &resource_in(export, "reader")["id"];
        server.sql(&format!(
            "create role {role} login password 'fixture-role-password' valid until 'infinity';
             alter role {role} set search_path to public, app;
             create schema app; grant usage on schema app to {role};
             grant temporary, connect on database postgres to {role}"
        ));
        server
    };
    take_over("postgres", &[], &edit, prepare, |_, server| {
        assert_eq!(server.sql("select count(*) from pg_roles where rolname like 'reader%'"), ["0"]);
    });
}

#[test]
#[ignore = "needs ../shared"]
fn shared_raw_states_of_edge_cases_are_rebuilt() {
    let schema = fs_err::File::open(tools::shared("peer-data/fake.terraform-schema.json.gz")).unwrap();
    let schema = serde_json::from_reader(flate2::read::GzDecoder::new(schema)).unwrap();
    let package = invented::package("fake", &schema, Overrides::default());
    let mut rebuilt = serde_json::Map::new();
    for resource in resources_of(&mut read_json(tools::shared("peer-data/programs/edge/stack.json"))) {
        let [urn, token, id] = ["urn", "type", "id"].map(|key| resource[key].as_str().unwrap_or_default());
        let Some(entry) = package.by_token(token) else { continue };
        let outputs = Property::from_json(&reveal(&resource["outputs"]));
        let (record, misfits) = state::decode(&package.entity(entry).unwrap(), id, &outputs).unwrap();
        assert!(misfits.is_empty(), "{urn}: {misfits:?}");
        let state = record.stored.state;
        rebuilt.insert(
            urn.into(),
            serde_json::json!({"attributes": state.json, "schema_version": state.version}),
        );
    }
    assert_eq!(Value::from(rebuilt), read_json(tools::shared("peer-data/programs/edge/raw-states.json")));
}
