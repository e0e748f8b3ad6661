//! A resource's stored outputs, in JSON or as the engine sends them, however they were edited.
//! A state that fits the schema is stored again, and must come back the same.
#![no_main]

use std::sync::{Arc, LazyLock};

use bytes::Bytes;
use pulumi_tfbridge::shim::schema::{
    Block, Catalog, Field, Nested, Nesting, Presence, ProviderSchema, Schema,
};
use pulumi_tfbridge::shim::value::{Text, Type, json};
use pulumi_tfbridge::tfbridge::mapping::overrides::Overrides;
use pulumi_tfbridge::tfbridge::mapping::{Entity, Filter, Naming, Package};
use pulumi_tfbridge::tfbridge::pulumi::property::{Property, wire};
use pulumi_tfbridge::tfbridge::resource::state::{self, Marks};

fn attributes() -> impl Iterator<Item = (Text, Field)> {
    let types = [
        ("id", r#""string""#),
        ("chip", r#""number""#),
        ("extra", r#""dynamic""#),
        ("keeper", r#"["set","string"]"#),
        ("tags_2", r#"["map",["list","number"]]"#),
        ("pair", r#"["tuple",["bool",["object",{"a_b":"string"}]]]"#),
    ];
    let field = |ty: &str| Field::attribute(Type::parse(ty.as_bytes()).unwrap(), Presence::Optional);
    types.into_iter().map(move |(name, ty)| (name.into(), field(ty)))
}

static PEN: LazyLock<Arc<Entity>> = LazyLock::new(|| {
    let blocks = [("roof", Nesting::List, 1), ("feed", Nesting::Set, 0)].map(|(name, nesting, max_items)| {
        let nested =
            Nested { block: Block::new(attributes()), nesting, is_block: true, min_items: 0, max_items };
        (name.into(), Field::nested(nested, Presence::Optional))
    });
    let block = Block::new(attributes().chain(blocks));
    let decode = move |_| Ok(Schema { version: 0, block: block.clone() });
    let resources = Catalog::new([("zoo_pen".to_owned(), Bytes::new())], decode);
    let schema = Arc::new(ProviderSchema { resources, ..ProviderSchema::default() });
    let naming = Naming { name: "zoo", version: "1.0.0", provider: "zoo", filter: &Filter::default() };
    let package = Package::new(&naming, schema, Overrides::default());
    package.entity(&package.entries()[0]).unwrap()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let outputs = match json::parse(bytes) {
        Ok(json) => Property::from_json(&json),
        Err(_) => Property::Object(wire::decode(Bytes::copy_from_slice(bytes)).unwrap_or_default()),
    };
    let ty = PEN.schema.block.ty();
    let Ok((record, _)) = state::decode(&PEN, "the-id", &outputs) else { return };
    let Ok(value) = json::decode(&record.stored.state.json, ty) else { return };
    if !value.is_null() {
        let (stored, _) = state::encode(&PEN, &value, &record, &Marks::of_inputs(&Property::Null));
        let (again, misfits) = state::decode(&PEN, "the-id", &stored).unwrap();
        assert_eq!((json::decode(&again.stored.state.json, ty), misfits), (Ok(value), Vec::new()));
        assert_eq!(again.stored.private, record.stored.private);
    }
});
