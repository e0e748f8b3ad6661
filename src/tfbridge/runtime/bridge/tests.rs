//! The engine's sequences of calls, against the scripted provider.

use std::path::Path;
use std::sync::{Arc, Mutex};

use serde_json::{Value as Json, json};

use super::{ApplyRequest, Bridge, Call, DiffRequest, Existing, Notice};
use crate::shim::fake::Fake;
use crate::shim::mux::{Mux, Picks};
use crate::shim::redact::Redactor;
use crate::tfbridge::importer::Importer;
use crate::tfbridge::mapping::convert::tests::property;
use crate::tfbridge::mapping::hooks::Hooks;
use crate::tfbridge::mapping::overrides::Overrides;
use crate::tfbridge::mapping::{self, Filter, Package};
use crate::tfbridge::package::{LoadedPackage, Parameter};
use crate::tfbridge::pulumi::property::{Property, wire};
use crate::tfbridge::resource::diff::DiffResult;
use crate::tfbridge::resource::inputs::auto_name::{NameRequest, Policy};

/// One process of the plugin.
struct Process {
    bridge: Bridge,
    said: Arc<Mutex<String>>,
}

impl Process {
    fn new(fake: &Arc<Fake>) -> Self {
        Self::of(fake, "1", None)
    }

    fn of(fake: &Arc<Fake>, release: &str, home: Option<&Path>) -> Self {
        let mux = Mux::new(vec![fake.clone()], Picks::new()).unwrap();
        let naming =
            mapping::Naming { name: "zoo", version: "1.0.0", provider: "zoo", filter: &Filter::default() };
        let loaded = LoadedPackage {
            parameter: Parameter::default(),
            package: Package::new(&naming, mux.schema().clone(), Overrides::default()),
            mux,
            sources: Vec::new(),
            addresses: vec!["example.com/acme/zoo".into()],
            releases: vec![release.into()],
            hooks: Hooks::default(),
            redactor: Redactor::default(),
        };
        let said = Arc::new(Mutex::new(String::new()));
        let heard = said.clone();
        let notify = move |_: &str, (Notice::Info(text) | Notice::Warning(text) | Notice::Status(text))| {
            heard.lock().unwrap().push_str(&text);
        };
        let bridge = Bridge::new(loaded, Arc::new(notify), home);
        bridge.run().join(Some("run"));
        Self { bridge, said }
    }

    fn call(&self, name: &str) -> Call {
        self.bridge
            .call(&format!("urn:pulumi:dev::zoo::zoo:index/pen:Pen::{name}"), "zoo:index/pen:Pen")
            .unwrap()
    }

    fn has_said(&self, text: &str) -> bool {
        self.said.lock().unwrap().contains(text)
    }

    async fn check(&self, name: &str, old: Option<&Existing>, inputs: &Json) -> Property {
        let (old_inputs, mut inputs) = (old.map_or(&Property::Null, |old| &old.inputs), property(inputs));
        let naming = NameRequest {
            resource: name,
            seed: &[old.is_some().into()],
            policy: &Policy::Default,
            old_inputs,
            exists: old.is_some(),
        };
        let old_outputs = old.map(|old| wire::encode(old.outputs.members())).unwrap_or_default();
        self.bridge.check(&mut self.call(name), &mut inputs, &naming, old_outputs).await.unwrap();
        inputs
    }

    /// Checks and creates. What a failure leaves is returned too.
    async fn create(&self, name: &str, inputs: &Json) -> Existing {
        let mut wanted = ApplyRequest {
            inputs: self.check(name, None, inputs).await,
            preview: false,
            timeout: None,
            ignore: vec![],
        };
        let made = self.bridge.create(&mut self.call(name), &mut wanted).await.unwrap();
        Existing { id: made.id, outputs: made.outputs, inputs: wanted.inputs }
    }

    async fn update(&self, name: &str, old: &Existing, inputs: &Json) -> Existing {
        let mut wanted =
            ApplyRequest { inputs: property(inputs), preview: false, timeout: None, ignore: vec![] };
        let made = self.bridge.update(&mut self.call(name), old, &mut wanted).await.unwrap();
        Existing { id: old.id.clone(), outputs: made.outputs, inputs: wanted.inputs }
    }

    async fn diff(&self, name: &str, old: &Existing, inputs: &Json) -> DiffResult {
        let inputs = self.check(name, Some(old), inputs).await;
        self.bridge.diff(&mut self.call(name), DiffRequest { old, inputs, ignore: &[] }).await.unwrap()
    }

    /// The calls with which the engine begins a replacement.
    async fn begin_replacing(&self, name: &str, old: &Existing, inputs: &Json) {
        self.diff(name, old, inputs).await;
        self.check(name, None, inputs).await;
    }

    /// Whether the dependent is to go, when the engine says that its `site` refers to what is replaced.
    async fn probe(&self, name: &str, old: &Existing) -> bool {
        let mut inputs = old.inputs.members().clone();
        inputs.insert("site".into(), Property::Unknown);
        self.bridge
            .diff(&mut self.call(name), DiffRequest { old, inputs: Property::Object(inputs), ignore: &[] })
            .await
            .unwrap()
            .replaces()
    }

    /// The errors, if any.
    async fn delete(&self, name: &str, old: &Existing) -> String {
        let mut call = self.call(name);
        let failed = self.bridge.delete(&mut call, old, None).await.is_err();
        assert_eq!(failed, call.diags.errors().count() > 0);
        call.diags.errors().map(|error| error.summary.as_str()).collect()
    }
}

fn paths(result: &DiffResult) -> String {
    let paths =
        result.all().map(|change| format!("{}{}", change.path, if change.replaces { "!" } else { "" }));
    paths.collect::<Vec<_>>().join(" ")
}

fn take_calls(fake: &Fake) -> String {
    std::mem::take(&mut fake.script().calls).join(", ")
}

#[tokio::test]
async fn a_diff_always_gives_the_order_and_names_only_real_paths() {
    let fixed = json!({"name": "a", "label": "x"});
    for (old, new, want, has_changes, delete_first) in [
        (&fixed, fixed.clone(), "", false, true),
        (&fixed, json!({"name": "a", "label": "y"}), "label", true, true),
        (&fixed, json!({"name": "a", "label": "x", "site": "b"}), "site!", true, true),
        (&fixed, json!({"name": "a", "label": {"secret": "x"}}), "", true, true),
        (&json!({}), json!({"label": "y"}), "label", true, false),
    ] {
        let fake = Fake::new();
        let old = Process::new(&fake).create("pen", old).await;
        take_calls(&fake);
        let result = Process::new(&fake).diff("pen", &old, &new).await;
        assert_eq!(
            (&*paths(&result), result.has_changes(), result.delete_first),
            (want, has_changes, delete_first)
        );
        assert_eq!(take_calls(&fake), "", "an ordinary diff makes no read");
    }
}

#[tokio::test]
async fn the_delete_after_a_create_leaves_the_new_object_in_any_process_and_any_later_run() {
    let (inputs, home) = (json!({"name": "a"}), tempfile::tempdir().unwrap());
    for deleter in ["the same process", "another process", "the next run"] {
        let fake = Fake::new();
        let old = Process::new(&fake).create("pen", &inputs).await;
        let mut process = Process::of(&fake, "1", Some(home.path()));
        let new = process.create("pen", &inputs).await;
        if deleter == "another process" {
            process = Process::of(&fake, "1", Some(home.path()));
        } else if deleter == "the next run" {
            process = Process::new(&fake);
            process.diff("pen", &new, &inputs).await;
        }
        assert_eq!(process.delete("pen", &old).await, "");
        assert_eq!(fake.script().objects.len(), 1, "{deleter}");
        assert_eq!(process.delete("pen", &new).await, "");
        assert_eq!(fake.script().objects.len(), 0, "{deleter}");
    }
}

#[tokio::test]
async fn an_old_object_that_reads_as_the_new_one_is_not_deleted_however_many_came_before() {
    for (id_from, new_urn) in [("site", "pen"), ("name", "renamed")] {
        let fake = Fake::new();
        fake.script().id_from = Some(id_from);
        let old = Process::new(&fake).create("pen", &json!({"name": "a", "site": "east"})).await;
        let process = Process::new(&fake);
        for other in (0..600).map(|number| format!("other{number}")) {
            process.create(&other, &json!({"name": other, "site": other})).await;
        }
        process.create(new_urn, &json!({"name": "a", "site": "west"})).await;
        take_calls(&fake);
        assert_eq!(process.delete("pen", &old).await, "");
        assert_eq!(take_calls(&fake), "read a");
    }
}

#[tokio::test]
async fn a_new_object_that_goes_with_the_old_one_is_made_again() {
    let fake = Fake::new();
    fake.script().id_from = Some("site");
    let old = Process::new(&fake).create("pen", &json!({"name": "a", "site": "east"})).await;
    let process = Process::new(&fake);
    process.create("pen", &json!({"name": "a", "site": "west"})).await;
    fake.script().reads_only_existence = true;
    assert_eq!(process.delete("pen", &old).await, "");
    assert_eq!(fake.script().objects["a"].get("site").as_str(), Some("west"));
}

#[tokio::test]
async fn a_forced_replacement_deletes_nothing_for_a_successor_that_the_plan_refuses() {
    let (fake, inputs) = (Fake::new(), json!({"name": "a"}));
    let (old, process) = (Process::new(&fake).create("pen", &inputs).await, Process::new(&fake));
    fake.script().refuses_names = true;
    process.check("pen", None, &inputs).await;
    assert_eq!(process.delete("pen", &old).await, "invalid name");
    assert_eq!(fake.script().objects.len(), 1);
}

#[tokio::test]
async fn a_dependent_goes_only_with_what_changes_in_its_own_parent() {
    for (draws_ids, site, goes) in [
        (true, "pen-000001", true),
        (true, "east", true),
        (true, "parent", false),
        (false, "parent", false),
        (true, "north", false),
    ] {
        let fake = Fake::new();
        fake.script().draws_ids = draws_ids;
        let (first, process) = (Process::new(&fake), Process::new(&fake));
        let parent = first.create("parent", &json!({"name": "parent", "site": "east"})).await;
        let other = first.create("other", &json!({"name": "other", "site": "north"})).await;
        let child = first.create("child", &json!({"name": "child", "site": site})).await;
        process.begin_replacing("other", &other, &json!({"name": "other", "site": "south"})).await;
        process.begin_replacing("parent", &parent, &json!({"name": "parent", "site": "west"})).await;
        assert_eq!(process.probe("child", &child).await, goes, "{site}");
        assert!(process.has_said(if goes {
            "because its site changes with parent."
        } else {
            "child: kept while"
        }));
    }
}

#[tokio::test]
async fn a_dependent_stays_if_another_process_has_begun_a_replacement_since() {
    let (fake, home) = (Fake::new(), tempfile::tempdir().unwrap());
    let parent = Process::new(&fake).create("parent", &json!({"name": "parent", "site": "east"})).await;
    let child = Process::new(&fake).create("child", &json!({"name": "child", "site": "east"})).await;
    let process = Process::of(&fake, "1", Some(home.path()));
    process.begin_replacing("parent", &parent, &json!({"name": "parent", "site": "west"})).await;
    Process::of(&fake, "1", Some(home.path())).check("unrelated", None, &json!({})).await;
    assert!(!process.probe("child", &child).await);
}

#[tokio::test]
async fn a_kept_dependent_that_has_vanished_is_made_again_even_by_the_next_run() {
    let (fake, home, inputs) =
        (Fake::new(), tempfile::tempdir().unwrap(), json!({"name": "child", "site": "x"}));
    let run = || Process::of(&fake, "1", Some(home.path()));
    let child = Process::new(&fake).create("child", &inputs).await;
    assert!(!run().probe("child", &child).await);
    take_calls(&fake);
    assert_eq!(paths(&run().diff("child", &child, &inputs).await), "");
    assert_eq!(paths(&run().diff("child", &child, &inputs).await), "");
    assert_eq!(take_calls(&fake), "read child", "one read settles it");

    assert!(!run().probe("child", &child).await);
    fake.script().objects.clear();
    let process = run();
    assert_eq!(paths(&process.diff("child", &child, &inputs).await), "__gone!");
    assert_eq!(process.delete("child", &child).await, "");
}

#[tokio::test]
async fn a_delete_that_a_kept_dependent_may_block_says_what_to_do() {
    let fake = Fake::new();
    let parent = Process::new(&fake).create("parent", &json!({"name": "parent"})).await;
    let child = Process::new(&fake).create("child", &json!({"name": "child", "site": "parent"})).await;
    let process = Process::new(&fake);
    process.begin_replacing("parent", &parent, &json!({"name": "parent", "site": "west"})).await;
    process.probe("child", &child).await;
    fake.script().failing = vec!["delete"];
    let errors = process.delete("parent", &parent).await;
    assert!(errors.contains("pulumi destroy --target") && errors.ends_with("Pen::child"), "{errors}");
    assert_eq!(Process::new(&fake).delete("parent", &parent).await, "delete refused");
}

#[tokio::test]
async fn a_delete_that_finds_nothing_succeeds_only_after_its_parent_went() {
    let fake = Fake::new();
    let parent = Process::new(&fake).create("parent", &json!({"name": "parent"})).await;
    let child = Process::new(&fake).create("child", &json!({"name": "child", "site": "parent"})).await;
    fake.script().objects.remove("child");
    assert_eq!(Process::new(&fake).delete("child", &child).await, "not found");
    let process = Process::new(&fake);
    process.delete("parent", &parent).await;
    assert_eq!(process.delete("child", &child).await, "");
}

#[tokio::test]
async fn a_refused_update_is_still_to_be_done() {
    let (fake, wanted) = (Fake::new(), json!({"name": "a", "label": "new"}));
    let old = Process::new(&fake).create("pen", &json!({"name": "a"})).await;
    fake.script().failing = vec!["update"];
    let failed = Process::new(&fake).update("pen", &old, &wanted).await;
    fake.script().failing.clear();
    assert_eq!(paths(&Process::new(&fake).diff("pen", &failed, &wanted).await), "label");
    let done = Process::new(&fake).update("pen", &failed, &wanted).await;
    assert_eq!(fake.script().objects["a"].get("label").as_str(), Some("new"));
    take_calls(&fake);
    assert_eq!(paths(&Process::new(&fake).diff("pen", &done, &wanted).await), "");
    assert_eq!(take_calls(&fake), "");
}

#[tokio::test]
async fn a_failed_create_that_left_nothing_needs_no_delete() {
    let fake = Fake::new();
    fake.script().failing = vec!["create"];
    let half = Process::new(&fake).create("pen", &json!({"name": "a"})).await;
    assert_eq!(Process::new(&fake).delete("pen", &half).await, "");
    assert_eq!(take_calls(&fake), "create a, read a");
}

#[tokio::test]
async fn another_release_reads_before_its_first_change_only() {
    let (fake, inputs) = (Fake::new(), |label| json!({"name": "a", "label": label}));
    let old = Process::new(&fake).create("pen", &inputs("x")).await;
    let process = Process::of(&fake, "2", None);
    process.diff("pen", &old, &inputs("x")).await;
    assert_eq!(take_calls(&fake), "create a");
    process.diff("pen", &old, &inputs("y")).await;
    let new = process.update("pen", &old, &inputs("y")).await;
    assert_eq!(take_calls(&fake), "read a, read a, update a");
    process.update("pen", &new, &inputs("z")).await;
    assert_eq!(take_calls(&fake), "update a");

    // An object that cannot be read can still be deleted.
    fake.script().failing = vec!["read"];
    assert_eq!(process.delete("pen", &old).await, "");
    assert_eq!(take_calls(&fake), "read a, delete a");
}

#[tokio::test]
async fn a_generated_name_that_the_plan_refuses_is_left_out() {
    let fake = Fake::new();
    assert!(Process::new(&fake).check("pen", None, &json!({})).await.get("name").as_str().is_some());
    fake.script().refuses_names = true;
    assert_eq!(Process::new(&fake).check("pen", None, &json!({})).await, property(&json!({})));
}

#[tokio::test]
async fn an_import_keeps_each_of_many_values_that_differ_from_the_default() {
    let (process, inputs) =
        (Process::new(&Fake::new()), json!({"name": "a", "gates": vec![json!({"open": false}); 300]}));
    let (made, mut call) = (process.create("pen", &inputs).await, process.call("pen"));
    let entity = call.entity.clone();
    let (resource, _) = process.bridge.resource(&entity, &mut call.diags).unwrap();
    let object = process.bridge.load(&mut call, &resource, &made).await.unwrap().instance;
    let importer = Importer { entity: &entity, resource: &resource, redactor: &call.redactor };
    assert_eq!(importer.with_plan(&object).await, property(&inputs));
}
