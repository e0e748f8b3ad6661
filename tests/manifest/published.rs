//! docs/manifest.schema.json.

use pulumi_tfbridge::tfbridge::package::manifest::Manifest;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::Value as Json;

/// TOML has no null.
fn without_null(schema: &mut schemars::Schema) {
    if schema.get("default").is_some_and(Json::is_null) {
        schema.remove("default");
    }
    if let Some(Json::Array(choices)) = schema.get_mut("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
    }
    let types = schema.get("type").and_then(Json::as_array);
    if let Some(only) = types.and_then(|types| types.iter().find(|ty| *ty != "null")).cloned() {
        schema.insert("type".to_owned(), only);
    }
}

#[test]
fn the_published_schema_is_current() {
    // The draft that TOML editors know best.
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(without_null));
    let current = settings.into_generator().into_root_schema_for::<Manifest>().to_value();
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/manifest.schema.json");
    if std::env::var_os("INSTA_UPDATE").is_some_and(|mode| mode == "always") {
        fs_err::write(file, format!("{current:#}\n")).unwrap();
    }
    let published: Json = serde_json::from_slice(&fs_err::read(file).unwrap()).unwrap();
    assert!(published == current, "{file} is out of date; run this test with INSTA_UPDATE=always");
}
