use serde_json::{Value as Json, json};

use super::*;
use crate::shim::schema::test_schema::object;
use crate::tfbridge::mapping::convert::tests::property;
use crate::tfbridge::mapping::tests::resource;

/// `+`, `-` or `~` and the path of each change; `!` where it replaces, `*` where it is the provider's own.
fn diff(prior: &Json, inputs: &Json, planned: &Json, forcing: &[&str]) -> String {
    let pen = resource(&json!({
        "id computed": "string", "label": "string", "site": "string", "depth": "number", "etag computed": "string",
        "keeper": ["set", "string"], "item": ["list", "string"], "tags": ["map", "string"], "tags_all computed": ["map", "string"],
        "gate list block": {"side": "string", "serial computed": "number"},
        "feed set block": {"food": "string", "note": "string", "batch computed": "number"},
        "roof list block max1": {"pitch": "number"},
    }));
    let (prior, planned) = (object(&pen.schema.block, prior), object(&pen.schema.block, planned));
    let (old_output, input) = (to_property(&pen.shape, &prior), property(inputs));
    let forcing: Vec<Path> = forcing.iter().map(|&name| vec![name.into()]).collect();
    let root =
        Place { shape: &pen.shape, prior: &prior, planned: &planned, old_output: &old_output, input: &input };
    let show = |change: &Change| {
        let sign = ["+", "-", "~"][change.kind as usize];
        format!(
            "{sign}{}{}{}",
            change.path,
            ["", "!"][usize::from(change.replaces)],
            ["", "*"][usize::from(change.provider_initiated.is_some())]
        )
    };
    changes(root, &Property::Null, &forcing).iter().map(show).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_nested_change_has_its_whole_path_and_computed_values_stay_out() {
    let prior = json!({"etag": "1", "gate": [{"side": "n", "serial": 1}], "roof": [{"pitch": 1}]});
    let planned = json!({"etag": "?", "gate": [{"side": "s", "serial": "?"}], "roof": [{"pitch": 2}]});
    assert_eq!(
        diff(&prior, &json!({"gates": [{"side": "s"}], "roof": {"pitch": 2}}), &planned, &[]),
        "~gates[0].side ~roof.pitch"
    );
}

#[test]
fn an_unchanged_input_that_the_provider_overrules_is_unasked() {
    let tagged = |own: &str, all: &str| json!({"tags": {"k": own}, "tags_all": {"k": all}});
    let inputs = |own: &str| json!({"tags": {"k": own}, "tagsAll": {"k": "1"}});
    assert_eq!(diff(&tagged("1", "1"), &inputs("2"), &tagged("2", "2"), &[]), "~tags.k");
    assert_eq!(diff(&tagged("1", "1"), &inputs("1"), &tagged("1", "2"), &[]), "~tagsAll.k*");
    assert_eq!(diff(&tagged("1", "1"), &inputs("1"), &tagged("1", "2"), &["tags_all"]), "~tagsAll.k!*");
}

#[test]
fn one_element_of_a_set_is_one_change_at_the_index_that_the_cli_reads() {
    let keepers = |names: Json| json!({"keeper": names});
    let (two, three) = (keepers(json!(["al", "mo"])), keepers(json!(["al", "bo", "mo"])));
    assert_eq!(diff(&two, &json!({"keepers": ["mo", "al"]}), &two, &[]), "");
    assert_eq!(diff(&two, &json!({"keepers": ["bo", "mo", "al"]}), &three, &[]), "+keepers[0]");
    assert_eq!(diff(&two, &json!({"keepers": ["mo"]}), &keepers(json!(["mo"])), &[]), "-keepers[0]");
}

#[test]
fn set_elements_that_only_lose_computed_or_empty_members_are_unchanged() {
    let prior = json!({"feed": [{"food": "hay", "note": "", "batch": 1}]});
    let planned = json!({"feed": [{"food": "hay", "batch": "?"}, {"food": "bran", "batch": "?"}]});
    assert_eq!(
        diff(&prior, &json!({"feeds": [{"food": "hay"}, {"food": "bran"}]}), &planned, &[]),
        "+feeds[1]"
    );
}

#[test]
fn an_insertion_into_a_list_does_not_change_what_follows() {
    let prior = json!({"gate": [{"side": "n", "serial": 1}, {"side": "s", "serial": 2}]});
    let planned = json!({"gate": [{"side": "e", "serial": 1}, {"side": "n", "serial": 2}, {"side": "s", "serial": "?"}]});
    assert_eq!(
        diff(&prior, &json!({"gates": [{"side": "e"}, {"side": "n"}, {"side": "s"}]}), &planned, &[]),
        "+gates[0]"
    );
}

#[test]
fn a_replacement_names_the_property_that_forces_it() {
    let (prior, planned) =
        (json!({"id": "1", "site": "a", "label": "a"}), json!({"id": "?", "site": "b", "label": "b"}));
    assert_eq!(diff(&prior, &json!({"site": "b", "label": "b"}), &planned, &["id", "site"]), "~label ~site!");
    assert_eq!(
        diff(&json!({"id": "1", "etag": "1"}), &json!({}), &json!({"id": "?", "etag": "?"}), &["id", "etag"]),
        "~etag!*"
    );
}

#[test]
fn a_change_that_no_input_explains_still_has_a_reason() {
    let (prior, planned) =
        (json!({"etag": "1", "tags_all": {"env": "a"}}), json!({"etag": "?", "tags_all": {"env": "b"}}));
    assert_eq!(diff(&prior, &json!({}), &planned, &[]), "~tagsAll.env*");
}

#[test]
fn a_removed_input_is_a_deletion_even_if_a_default_takes_its_place() {
    assert_eq!(diff(&json!({"depth": 9}), &json!({}), &json!({"depth": 5}), &[]), "-depth");
}

#[test]
fn the_keys_of_a_secret_map_are_not_named() {
    let (prior, planned) = (json!({"tags": {"a": "1"}}), json!({"tags": {"a.b": "1"}}));
    assert_eq!(diff(&prior, &json!({"tags": {"a.b": "1"}}), &planned, &[]), r#"-tags.a +tags["a.b"]"#);
    assert_eq!(diff(&prior, &json!({"tags": {"secret": {"a.b": "1"}}}), &planned, &[]), "~tags");
}
