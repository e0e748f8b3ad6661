//! YAML that Pulumi's parser reads as it was meant.

use serde_json::Value as Json;
use serde_norway::Value as Yaml;

use super::deployment::digest;

pub fn to_yaml(document: &Json) -> String {
    // Pulumi reads `1_000` and `0X1F` as numbers, and the emitter would leave them bare. It quotes a string
    // with a control character, so such strings carry one until they are printed.
    let mark = digest(&document.to_string(), 16);
    let printed = serde_norway::to_string(&convert(document, &format!("\u{1}{mark}")));
    printed.map_or_else(|_| format!("{document:#}\n"), |text| text.replace(&format!("\\x01{mark}"), ""))
}

fn convert(json: &Json, mark: &str) -> Yaml {
    let text = |text: &str| {
        let is_numeric = text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first))
            && text.chars().all(|letter| letter.is_ascii_hexdigit() || "+-._xXoO".contains(letter));
        Yaml::from(format!("{text}{}", if is_numeric || text == "<<" { mark } else { "" }))
    };
    match json {
        Json::Null => Yaml::Null,
        Json::Bool(flag) => (*flag).into(),
        // `serde_json` would hand its exact numbers over as maps.
        Json::Number(number) => {
            number.as_i64().map_or_else(|| number.as_f64().unwrap_or(0.0).into(), Into::into)
        }
        Json::String(string) => text(string),
        Json::Array(items) => items.iter().map(|item| convert(item, mark)).collect(),
        Json::Object(members) => {
            Yaml::Mapping(members.iter().map(|(key, member)| (text(key), convert(member, mark))).collect())
        }
    }
}
