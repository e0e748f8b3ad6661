//! Names, types and texts where the peer's schemas have no answer.

use pulumi_tfbridge::tfbridge::mapping::overrides::Overrides;
use pulumi_tfbridge::tfbridge::schema::write_mapping;
use serde_json::{Value, json};

use crate::invented::{self, members};
use crate::support::{Sandbox, tools};
use crate::{bind, odd, schema_of};

fn keys(object: &Value) -> Vec<&str> {
    let mut keys: Vec<_> = members(object).map(|(key, _)| key.as_str()).collect();
    keys.sort_unstable();
    keys
}

fn referent<'a>(schema: &'a Value, property: &Value) -> &'a Value {
    let reference = property.get("items").unwrap_or(property)["$ref"].as_str().unwrap();
    &schema["types"][reference.trim_start_matches("#/types/")]
}

#[test]
fn clashing_and_reserved_names_all_stay_reachable() {
    let mut sandbox = Sandbox::new();
    sandbox.env("FIXTURE_AWKWARD", "1");
    let schema = schema_of(&sandbox, "raw", &tools::fixture("raw"), &[]);
    bind(&sandbox, &schema);
    for token in ["seaLion:SeaLion", "sealionV2:SealionV2", "rawProvider:RawProvider", "threeDMap:ThreeDMap"]
    {
        let inputs = keys(&schema["resources"][format!("raw:index/{token}")]["inputProperties"]);
        assert!(inputs.contains(&"rawUrn") && inputs.contains(&"pulumiInfo"), "{token}: {inputs:?}");
    }
    assert_eq!(keys(&schema["provider"]["inputProperties"]), ["rawVersion", "region"]);

    let print = || sandbox.tfbridge(&["schema", "./bin/terraform-provider-raw"]).success().stdout;
    assert!(print() == print(), "two runs differ");
}

#[test]
fn with_sharing_types_grow_with_depth_and_not_with_fan_out() {
    let mut sandbox = Sandbox::new();
    sandbox.env("FIXTURE_AWKWARD", "1");
    let of = |flags: &[&str]| {
        schema_of(&sandbox, "raw", &tools::fixture("raw"), &[&["--include", "raw_pol*"], flags].concat())
    };
    let (apart, shared) = (of(&[]), of(&["--share-types"]));
    bind(&sandbox, &shared);
    assert_eq!(keys(&shared["resources"]), ["raw:index/policy:Policy"]);
    let depth = keys(&shared["types"]).len();
    assert!(depth <= 7, "{:?}", keys(&shared["types"]));
    assert_eq!(
        keys(&apart["types"]).len(),
        (0..depth).map(|level| 3_usize.pow(level.try_into().unwrap())).sum::<usize>()
    );
}

/// The properties of every resource, with each reference replaced by what it refers to.
fn inlined(schema: &Value, value: &Value) -> Value {
    match value {
        _ if value["$ref"].as_str().is_some_and(|to| to.starts_with("#/types/")) => {
            inlined(schema, referent(schema, value))
        }
        Value::Object(object) => object.iter().map(|(key, value)| (key, inlined(schema, value))).collect(),
        other => other.clone(),
    }
}

fn random_block(random: &mut fastrand::Rng, depth: usize) -> Value {
    const NAMES: [&str; 9] = ["a", "b", "a_b", "a__b", "as", "b_a", "pulumi", "urn", "id"];
    let (mut attributes, mut blocks) = (json!({}), json!({}));
    for name in NAMES.into_iter().filter(|_| random.usize(..3) == 0).collect::<Vec<_>>() {
        if depth > 0 && random.bool() {
            let nesting = random.choice(["single", "list", "set", "map"]);
            blocks[name] = json!({"nesting_mode": nesting, "max_items": random.usize(..2), "block": random_block(random, depth - 1)});
        } else {
            let presence = random.choice(["required", "optional", "computed"]).unwrap();
            attributes[name] =
                json!({"type": random.choice([json!("string"), json!(["list", "bool"])]), presence: true});
        }
    }
    json!({"attributes": attributes, "block_types": blocks})
}

/// How many attributes and blocks there are at every depth, by a Terraform block or an inlined type.
fn field_count(value: &Value) -> usize {
    let fields = ["attributes", "block_types", "properties"].map(|key| members(&value[key]).count());
    fields.iter().sum::<usize>() + members(value).map(|(_, inner)| field_count(inner)).sum::<usize>()
}

/// Whether an inlined type has all the properties of another, and requires no more.
fn covers(wide: &Value, narrow: &Value) -> bool {
    let required = |ty: &Value| ty["required"].as_array().cloned().unwrap_or_default();
    let same =
        |(key, inner): (&String, &Value)| key == "required" || key == "language" || covers(&wide[key], inner);
    if narrow.is_object() {
        wide.is_object()
            && members(narrow).all(same)
            && required(wide).iter().all(|name| required(narrow).contains(name))
    } else {
        wide == narrow
    }
}

#[test]
fn no_field_is_lost_to_a_clash_or_to_sharing() {
    for seed in 0..60 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let mut wrapped = || json!({"block": {"block_types": {"a": {"block": random_block(random, 3)}}}});
        let provider =
            json!({"resource_schemas": {"x_r": wrapped(), "x_r_a": wrapped(), "x_r_a_a": wrapped()}});
        let package = invented::package("x", &provider, Overrides::default());
        let [apart, shared] = [false, true].map(|share| {
            let schema = invented::pulumi_schema(&package, share);
            let outputs = |(token, resource): (&String, &Value)| {
                (token.clone(), json!({"properties": inlined(&schema, &resource["properties"])}))
            };
            members(&schema["resources"]).map(outputs).collect::<Value>()
        });
        assert_eq!(field_count(&shared), field_count(&provider), "seed {seed}");
        assert!(covers(&apart, &shared), "seed {seed}: {apart}\n{shared}");
    }
}

#[test]
fn of_two_shapes_with_one_name_the_last_keeps_it() {
    let schema = odd::schema();
    let type_of = |token: &str, property: &str| {
        let property = &schema["resources"][token]["inputProperties"][property];
        (
            property["$ref"].as_str().unwrap().rsplit(':').next().unwrap(),
            keys(&referent(&schema, property)["properties"]),
        )
    };
    assert_eq!(type_of("odd:index/penGate:PenGate", "latch"), ("PenGateLatch", vec!["second"]));
    assert_eq!(type_of("odd:index/pen:Pen", "gateLatch"), ("PenGateLatchVariant", vec!["first"]));
    // The wider type does for both, as in programs written for the peer.
    assert_eq!(type_of("odd:index/pen:Pen", "gateHinge"), ("PenGateHinge", vec!["first", "second"]));
}

#[test]
fn tuples_mixed_prefixes_and_texts_are_valid() {
    let schema = odd::schema();
    bind(&Sandbox::new(), &schema);
    let pen = &schema["resources"]["odd:index/pen:Pen"]["inputProperties"];
    assert_eq!(pen["pair"], json!({"type": "array", "items": {"$ref": "pulumi.json#/Any"}}));
    assert_eq!(pen["corner"], json!({"type": "array", "items": {"type": "number"}}));
    assert!(schema["resources"]["odd:index/otherPrefix:OtherPrefix"].is_object());

    let texts = &schema["resources"]["odd:index/texts:Texts"];
    let nested = &referent(&schema, &texts["properties"]["inner"])["properties"]["note"];
    for holder in [texts, &texts["properties"]["note"], nested] {
        assert!(
            holder["description"].as_str().unwrap().starts_with("Needs maxSize. */ ) \"\"\""),
            "{holder}"
        );
        assert!(holder["deprecationMessage"].as_str().unwrap().starts_with("Needs maxSize."), "{holder}");
    }
}

#[test]
fn overrides_show_in_the_schema() {
    let schema = odd::schema();
    let shed = &schema["resources"]["odd:yard/shed:Shed"];
    let inputs = json!({
        "body": {"type": "string", "oneOf": [{"type": "string"}, {"$ref": "pulumi.json#/Asset"}]},
        "chip": {"type": "string"},
        "code": {"type": "string", "secret": true, "description": "Opens it."},
        "count": {"type": "integer", "default": 3, "defaultInfo": {"environment": ["ODD_COUNT"]}},
        // Not every SDK could hold the first two defaults, so the plugin alone applies them.
        "motto": {"type": "string"},
        "place": {"type": "string"},
        "quote": {"type": "string", "default": "\"${x}\" é \u{2028} */ `"},
        "roof": {"$ref": "#/types/odd:yard/ShedRoof:ShedRoof"},
    });
    assert_eq!(shed["inputProperties"], inputs);
    assert_eq!(
        (&shed["requiredInputs"], &shed["required"]),
        (&Value::Null, &json!(["count", "motto", "place", "quote"]))
    );
    assert_eq!(shed["aliases"], json!([{"type": "odd:index/tuned:Tuned"}]));
    assert_eq!(shed["properties"]["body"], json!({"type": "string"}));
    assert_eq!(
        [&schema["license"], &schema["homepage"]],
        ["MIT", "https://odd.test/a%22b%27c%5Cd%3Ce%3E%24%28f%29%24%7Bg%7D"]
    );
    assert_eq!(shed["description"], "A shed.");
    let roof = referent(&schema, &inputs["roof"]);
    assert_eq!(
        (&roof["properties"]["material"]["default"], &roof["required"]),
        (&json!("tin"), &Value::Null)
    );
    assert_eq!(schema["config"]["variables"]["region"]["defaultInfo"]["environment"], json!(["ODD_REGION"]));
    assert!(schema.get("parameterization").is_none());
}

#[test]
fn actions_ephemeral_resources_and_queries_have_their_places() {
    let sandbox = Sandbox::new();
    let schema = schema_of(&sandbox, "fw", &tools::fixture("fw"), &[]);
    let notify = &schema["resources"]["fw:index/notifyAction:NotifyAction"];
    assert_eq!(keys(&notify["inputProperties"]), ["fault", "stepCount", "triggers", "value"]);
    assert_eq!(notify["inputProperties"], notify["properties"]);
    let lease = &schema["functions"]["fw:index/openLease:openLease"]["outputs"]["properties"];
    assert!(keys(lease).contains(&"holder") && members(lease).all(|(_, result)| result["secret"] == true));
    let query = &schema["resources"]["fw:index/identified:Identified"]["listInputs"];
    assert!(keys(&query["properties"]).contains(&"keyPrefix"));

    let gate = referent(&schema, &schema["resources"]["fw:index/blocks:Blocks"]["inputProperties"]["gates"]);
    assert_eq!(gate["required"], json!(["side"]), "`diet` and `serial` are computed");
}

#[test]
fn the_mapping_for_conversion_has_tokens_layouts_and_new_names() {
    let mut json = Vec::new();
    write_mapping(&odd::package(), &mut json).unwrap();
    let mapping: Value = serde_json::from_slice(&json).unwrap();
    let tuned = json!({"tok": "odd:yard/shed:Shed", "fields": {"pin": {"name": "code"}}});
    assert_eq!(mapping["resources"]["odd_tuned"], tuned);
    let inner = &mapping["dataSources"]["odd_keywords"]["fields"]["inner"];
    assert_eq!(*inner, json!({"element": {"fields": {"pulumi": {"name": "pulumiInfo"}}}}));
    let roof = json!({"type": 6, "optional": true, "element": {"resource": {"material": {"type": 4, "required": true}}}});
    assert_eq!(mapping["provider"]["resources"]["odd_tuned"]["roof"], roof);
}
