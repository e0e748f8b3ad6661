//! Names that Pulumi's generators break on: mended in the schema, or warned of.

use pulumi_tfbridge::tfbridge::mapping::overrides::Overrides;
use pulumi_tfbridge::tfbridge::schema::{Language, Sdk, hazards};
use serde_json::{Value, json};

use crate::support::{Run, Stack, tools};
use crate::{invented, odd};

fn added(language: Option<Language>) -> Sdk {
    Sdk { language, is_parameterized: true, shares_types: false }
}

#[test]
fn each_fault_is_told_with_its_cure_and_only_for_its_language() {
    let with = |name: &str| json!({"block": {"attributes": {name: {"type": "string", "optional": true}}}});
    let mut inner = with("elem");
    inner["nesting_mode"] = "single".into();
    let object = json!(["object", {"a": "string"}]);
    let function = |name: &str, takes: &Value| json!({"parameters": [{"name": name, "type": takes}], "return_type": object});
    let provider = json!({
        "resource_schemas": {
            "x_config": {}, "x_object": {}, "x_pen": with("opts"), "x_pen_state": {}, "x_lone_state": {},
            "x_made": with("constructor"), "x_deep": {"block": {"block_types": {"inner": inner}}},
        },
        "data_source_schemas": {"x_asked": with("opts"), "x_config": {}},
        "functions": {
            "fallback": function("default", &json!("string")), "shaped": function("shape", &object),
            "sound": function("pulumi", &json!("string")), "now": {"return_type": "string"},
        },
    });
    let package = invented::package("x", &provider, Overrides::default());
    insta::assert_snapshot!(hazards(&package, added(None)).join("\n"));
    assert_eq!(
        hazards(&package, added(Some(Language::Python))),
        [
            "the SDK does not compile in Python with a property called opts; add `--exclude x_asked`, or give that a `name` in a manifest"
        ]
    );
    assert_eq!(hazards(&package, added(Some(Language::Yaml))), [""; 0]);
    assert!(!hazards(&package, Sdk::default()).concat().contains("--language go"));
    crate::bind(&Stack::sandbox(), &invented::pulumi_schema(&package, false));
}

#[test]
fn only_go_loses_the_plain_form_of_a_function_and_others_are_warned() {
    let (stack, fw) = (Stack::new(), tools::fixture("fw"));
    let fw = fw.to_str().unwrap();
    let forms = |run: Run| {
        let is_warned = run.mentions("add `--exclude join_words`, or add `--language go`");
        let functions = run.json()["functions"].take();
        assert!(functions["fw:index/splitPair:splitPair"].get("plain").is_none());
        (functions["fw:index/joinWords:joinWords"]["plain"] != false, is_warned)
    };
    assert_eq!(forms(stack.get_schema(&[fw])), (true, false));
    stack.program(json!({"runtime": "go"}));
    assert_eq!(forms(stack.get_schema(&[fw])), (false, false));
    fs_err::remove_file(stack.project().join("Pulumi.yaml")).unwrap();
    assert_eq!(forms(stack.get_schema(&[fw])), (true, true));
    assert_eq!(forms(stack.tfbridge(&["schema", fw])), (true, true));
    assert_eq!(forms(stack.tfbridge(&["schema", fw, "--language", "Go"])), (false, false));
}

#[test]
fn csharp_renames_only_what_it_cannot_have() {
    let schema = odd::schema();
    let renamed = |properties: &Value| -> Value {
        let names =
            invented::members(properties).map(|(name, it)| (name, it["language"]["csharp"]["name"].clone()));
        names.filter(|(_, other)| !other.is_null()).collect()
    };
    let pen = &schema["resources"]["odd:index/pen:Pen"];
    for properties in [&pen["properties"], &pen["inputProperties"], &pen["stateInputs"]["properties"]] {
        assert_eq!(renamed(properties), json!({"empty": "EmptyValue", "pen": "PenValue_"}));
    }
    let keywords = &schema["resources"]["odd:index/keywords:Keywords"]["properties"];
    assert_eq!(renamed(keywords), json!({"get": "GetValue"}));
}

#[test]
fn a_package_that_is_too_large_for_one_module_is_told_the_ways_out() {
    let mut block = json!({"attributes": {"leaf": {"type": "string", "optional": true}}});
    for _ in 0..5 {
        let inner = json!({"nesting_mode": "single", "block": block});
        block = json!({"block_types": ('a'..='i').map(|name| (name.to_string(), inner.clone())).collect::<Value>()});
    }
    let provider = json!({"resource_schemas": {"x_tree": {"block": block}}});
    let package = invented::package("x", &provider, Overrides::default());
    for language in [None, Some(Language::Python), Some(Language::Yaml)] {
        let warning = hazards(&package, added(language)).concat();
        assert!(warning.starts_with("the package has 66429 nested types in one module"), "{warning}");
        assert!(warning.contains("`--modules`") && warning.contains("`tfbridge adopt`"), "{warning}");
    }
    assert_eq!(hazards(&package, Sdk { shares_types: true, ..added(None) }), [""; 0]);

    let provider =
        json!({"resource_schemas": (0..501).map(|n| (format!("x_pen_a{n}"), json!({}))).collect::<Value>()});
    let warnings = |modules, language| {
        let package = invented::package("x", &provider, Overrides { modules, ..Overrides::default() });
        hazards(&package, Sdk { shares_types: true, ..added(Some(language)) }).concat()
    };
    assert!(warnings(false, Language::Go).starts_with("the package has 501 resources and functions"));
    assert_eq!([warnings(true, Language::Go), warnings(false, Language::Yaml)], ["", ""]);
}
