//! A provider with every awkward name, type and text, under a manifest that overrides all that it can.

use pulumi_tfbridge::shim::schema::Kind;
use pulumi_tfbridge::tfbridge::mapping::Package;
use pulumi_tfbridge::tfbridge::mapping::overrides::{About, Overrides};
use serde_json::{Value, json};

use crate::invented;

/// Ends a comment or a string in each language, and then is not code.
const HOSTILE: &str = "Needs max_size. */ ) \"\"\" ) ''' ) ` ) ${ \\N \\u12 \\u002a\\u002f\r) \u{2028}) \0 \u{feff} {{% ref #/nowhere %}}\n) \"";

/// Words that a language, or the code that Pulumi generates, has a use for. docs/sdks.md names those that break it.
const KEYWORDS: &str = "args async await class ctx def default element_type false from func function \
    get id import in interface items keys lambda new package parent property provider pulumi range \
    resource_name return self static str this type urn values var version with";

pub fn package() -> Package {
    let text = json!({"type": "string", "optional": true});
    let hostile = json!({"type": "string", "optional": true, "description": HOSTILE,
        "deprecated": true, "deprecation_message": HOSTILE});
    let keywords: Value = KEYWORDS.split_whitespace().map(|word| (word, text.clone())).collect();
    let single = |attributes: Value| json!({"nesting_mode": "single", "block": {"attributes": attributes}});
    let with_keywords =
        json!({"block": {"attributes": keywords, "block_types": {"inner": single(keywords.clone())}}});
    let with_texts = json!({"block": {
        "description": HOSTILE, "deprecated": true, "deprecation_message": HOSTILE,
        "attributes": {"note": hostile, "max_size": text}, "block_types": {"inner": single(json!({"note": hostile}))},
    }});
    let provider = json!({
        "provider": {"block": {"attributes": {"version": text, "urn": text, "region": text, "note": hostile}}},
        "resource_schemas": {
            "odd_keywords": with_keywords,
            "odd_texts": with_texts,
            "odd_class": {},
            "other_prefix": {},
            "odd_pen": {"block": {
                "attributes": {
                    "pen": text, "pen_value": text, "empty": text,
                    "pair": {"type": ["tuple", ["string", "number"]], "optional": true},
                    "corner": {"type": ["tuple", ["number", "number"]], "optional": true},
                },
                "block_types": {"gate_latch": single(json!({"first": text})), "gate_hinge": single(json!({"first": text}))},
            }},
            "odd_pen_gate": {"block": {"block_types": {
                "latch": single(json!({"second": text})), "hinge": single(json!({"first": text, "second": text})),
            }}},
            "odd_tuned": {"block": {
                "attributes": {
                    "count": {"type": "number", "required": true}, "chip": {"type": "number", "optional": true},
                    "body": text, "hidden": text, "pin": text, "motto": text, "place": text, "quote": text,
                },
                "block_types": {"roof": single(json!({"material": {"type": "string", "required": true}}))},
            }},
        },
        "data_source_schemas": {"odd_keywords": with_keywords, "odd_texts": with_texts},
    });
    let tuned = json!({
        "token": "odd:yard/shed:Shed",
        "description": "A shed.",
        "aliases": ["odd:index/tuned:Tuned"],
        "fields": {
            "count": {"integer": true, "default": {"value": 3, "env": ["ODD_COUNT"]}},
            "motto": {"default": {"value": HOSTILE}}, "place": {"default": {"value": "x", "env": ["ODD_'PLACE"]}},
            "quote": {"default": {"value": "\"${x}\" é \u{2028} */ `"}},
            "chip": {"as_string": true}, "body": {"asset": "text"}, "hidden": {"omit": true},
            "pin": {"secret": true, "name": "code", "description": "Opens it."},
            "roof": {"fields": {"material": {"default": {"value": "tin"}}}},
        },
    });
    let in_build_files = format!("{HOSTILE} R&D </Description> $(MSBuildProjectName) @(Compile) %41 /$ ]]>");
    let address = Some("https://odd.test/a\"b'c\\d<e>$(f)${g}".to_owned());
    let overrides = Overrides {
        about: About {
            license: Some("MIT".into()),
            description: Some(in_build_files.clone()),
            display_name: Some(in_build_files.clone()),
            attribution: Some(in_build_files.clone()),
            publisher: Some(in_build_files.clone()),
            keywords: vec![in_build_files.clone()],
            repository: address.clone(),
            homepage: address.clone(),
            plugin_download_url: address,
            ..About::default()
        },
        settings: serde_json::from_value(json!({"region": {"default": {"env": ["ODD_REGION"]}}})).unwrap(),
        entities: [((Kind::Resource, "odd_tuned".to_owned()), serde_json::from_value(tuned).unwrap())].into(),
        ..Overrides::default()
    };
    invented::package("odd", &provider, overrides)
}

pub fn schema() -> Value {
    invented::pulumi_schema(&package(), false)
}
