use proptest::prelude::*;
use serde_json::json;

use super::rules::{Instance, Trigger};
use super::*;
use crate::shim::value::Step;
use crate::shim::value::strategies::seeded;

fn read_as(dialect: Dialect, files: &[(&str, &str)]) -> Result<Configuration, String> {
    let root = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = root.path().join(name);
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        fs_err::write(path, text).unwrap();
    }
    Configuration::read(root.path(), dialect).map_err(|error| error.to_string())
}

fn read(files: &[(&str, &str)]) -> Result<Configuration, String> {
    read_as(Dialect::Terraform, files)
}

fn addresses(configuration: &Configuration) -> Vec<String> {
    configuration.resources().map(|(address, _)| address).collect()
}

const PEN: &str = r#"
resource "zoo_pen" "a" {
  count = 2
  label = "owls ${count.index}"
  note  = null
  sign  = <<-END
    ${provider::zoo::shout("hoot")}
  END
  gate { side = "north" }
  dynamic "gate" {
    for_each = var.sides
    content { width = gate.value }
  }
  lifecycle {
    ignore_changes        = [tags["a.b"], gate[0].side, "label"]
    prevent_destroy       = true
    replace_triggered_by  = [zoo_key.k[count.index].id, zoo_key.k["x"], zoo_key.j]
  }
}
"#;

#[test]
fn both_syntaxes_give_the_same_block() {
    let json = json!({"resource": [{"zoo_pen": {"a": {
        "//": "a comment", "count": 2, "label": "owls ${count.index}", "note": null, "sign": "hoot",
        "gate": {"side": "north"},
        "dynamic": {"gate": {"for_each": "${var.sides}", "content": {"width": "${gate.value}"}}},
        "lifecycle": {
            "ignore_changes": ["tags[\"a.b\"]", "gate[0].side", "label"], "prevent_destroy": true,
            "replace_triggered_by": ["zoo_key.k[count.index].id", "zoo_key.k[\"x\"]", "zoo_key.j"],
        },
    }}}]});
    let windows = format!("\u{feff}{}", PEN.replace('\n', "\r\n"));
    for file in [("main.tf", PEN), ("main.tf", &windows), ("main.tf.json", &json.to_string())] {
        let configuration = read(&[file]).unwrap();
        let Resource { body, meta, lifecycle } = configuration.resource("zoo_pen.a").unwrap();
        let names = ["label", "sign", "gate", "note", "count", "lifecycle", "dynamic", "//"];
        assert_eq!(names.into_iter().filter(|name| body.sets(name)).collect::<Vec<_>>(), names[..3]);
        let gates = body.nested("gate").unwrap();
        let mut inside: Vec<_> = gates.iter().flat_map(|gate| gate.arguments.keys()).collect();
        inside.sort();
        assert_eq!(inside, ["side", "width"]);
        assert!(meta.sets("count") && body.nested("label").is_none());

        let trigger = |resource: &str, instance, path| Trigger { resource: resource.into(), instance, path };
        let want = Lifecycle {
            ignore_changes: Ignored::Paths(vec![
                vec!["tags".into(), "a.b".into()],
                vec!["gate".into(), Step::Index(0), "side".into()],
                vec!["label".into()],
            ]),
            prevent_destroy: true,
            create_before_destroy: false,
            replace_triggered_by: vec![
                trigger("zoo_key.k", Instance::SameKey, vec!["id".into()]),
                trigger("zoo_key.k", Instance::Keyed("x".into()), vec![]),
                trigger("zoo_key.j", Instance::Every, vec![]),
            ],
        };
        assert_eq!(*lifecycle, want);
    }
}

#[test]
fn an_override_file_replaces_arguments_and_blocks_and_adds_to_the_lifecycle() {
    let later = r#"{"resource": {"zoo_pen": {"a": {"label": "bats", "gate": [{"lock": true}],
        "lifecycle": {"ignore_changes": "all", "create_before_destroy": true}}}}}"#;
    let configuration = read(&[("a_override.tf.json", later), ("main.tf", PEN)]).unwrap();
    let Resource { body, lifecycle, .. } = configuration.resource("zoo_pen.a").unwrap();
    assert_eq!((body.text("label"), body.sets("sign")), (Some("bats"), true));
    assert_eq!(body.nested("gate").unwrap().iter().map(|gate| gate.sets("lock")).collect::<Vec<_>>(), [true]);
    assert_eq!(lifecycle.ignore_changes, Ignored::All);
    assert!(lifecycle.prevent_destroy && lifecycle.create_before_destroy);
}

#[test]
fn modules_come_from_local_folders_and_from_what_init_installed() {
    let root = "module \"near\" { source = \"./near\" }\nmodule \"far\" { source = \"zoo/pens/zoo\" }\n\
                check \"c\" {\n data \"zoo_map\" \"m\" {}\n}\nprovider \"zoo\" { alias = \"west\" }\n\
                terraform {\n required_providers {\n zoo = { source = \"acme/zoo\" }\n}\n}";
    let manifest = r#"{"Modules": [{"Key": "far", "Dir": ".terraform/modules/far"}]}"#;
    let configuration = read(&[
        ("main.tf", root),
        (".hidden.tf", "not read"),
        ("near/main.tf", "resource \"zoo_pen\" \"a\" {}"),
        (INSTALLED, manifest),
        (".terraform/modules/far/main.tf", "module \"module\" { source = \"./inner\" }"),
        (".terraform/modules/far/inner/main.tf", "data \"zoo_pen\" \"b\" {}"),
    ])
    .unwrap();
    let all = addresses(&configuration);
    assert_eq!(all, ["data.zoo_map.m", "module.far.module.module.data.zoo_pen.b", "module.near.zoo_pen.a"]);
    assert!(all.iter().all(|address| configuration.resource(address).is_some()));
    let root = &configuration.modules[""];
    assert!(root.providers.contains_key("zoo.west") && root.sources["zoo"] == "acme/zoo");
    assert!(configuration.folders["module.near"].ends_with("near"));
}

#[test]
fn only_opentofu_reads_its_own_files() {
    let files = [("a.tf", "resource \"t\" \"tf\" {}"), ("a.tofu", "resource \"t\" \"tofu\" {}")];
    assert_eq!(addresses(&read(&files).unwrap()), ["t.tf"]);
    assert_eq!(addresses(&read_as(Dialect::OpenTofu, &files).unwrap()), ["t.tofu"]);
}

#[test]
fn an_error_names_the_cause_and_never_a_value() {
    for (name, text, want) in [
        ("notes.txt", "", "has no .tf or .tf.json file"),
        ("a.tf", "\nlocals { a = \"hunter2 }", "a.tf: line 2: "),
        ("a.tf.json", "{\"locals\": hunter2}", "a.tf.json: invalid JSON"),
        ("a.tf.json", "\"hunter2\"", "it is no JSON object"),
        ("a.tf", "resource \"t\" {}", "each `resource` must be a block with two labels"),
        ("a.tf", "data \"t\" \"a\" {}\ndata \"t\" \"a\" {}", "data.t.a is declared twice"),
        (
            "a.tf",
            "resource \"t\" \"a\" {\nlifecycle { ignore_changes = var.x }\n}",
            "t.a: ignore_changes must be",
        ),
        ("a.tf", "module \"m\" { source = \"a/b/c\" }", "module.m is not installed; run `terraform init`"),
        ("a.tf", "module \"m\" { source = \"./\" }", "module.m leads back"),
    ] {
        let message = read(&[(name, text)]).err().unwrap();
        assert!(message.contains(want) && !message.contains("hunter2"), "{message}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_file_with_a_part_cut_out_is_read_or_refused_with_a_reason(start in 0..PEN.len(), length in 0..40_usize) {
        let text = format!("{}{}", &PEN[..start], &PEN[(start + length).min(PEN.len())..]);
        let added = parse(&text, false).and_then(|bodies| Module::default().add(&bodies[0], false));
        prop_assert!(added.err().is_none_or(|reason| !reason.is_empty() && !reason.contains("owls")));
    }
}
