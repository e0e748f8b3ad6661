//! Writing Pulumi YAML.

use serde::{Serialize, Serializer};
use serde_json::Value as Json;

/// A document that Pulumi's parser reads as it was meant: text such as `1_000` or `0X1F` is quoted.
pub fn to_yaml(document: &Json) -> String {
    let options = serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX, compact_list_indent: true };
    serde_saphyr::to_string_with_options(&Plain(document), options)
        .unwrap_or_else(|_| format!("{document:#}\n"))
}

/// Text that stays text in a program, where `${` starts a reference.
pub fn literal(text: &str) -> String {
    text.replace('$', "$$")
}

/// `serde_json` would hand its exact numbers over as maps.
struct Plain<'a>(&'a Json);

impl Serialize for Plain<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Json::Number(number) if number.is_i64() => number.as_i64().serialize(serializer),
            Json::Number(number) => number.as_f64().serialize(serializer),
            // Pulumi's parser takes a tab at the start of a block for indentation, and refuses it.
            Json::String(text)
                if text.contains('\n') && text.trim_start_matches(['\n', ' ']).starts_with('\t') =>
            {
                serde_saphyr::DoubleQuoted(text).serialize(serializer)
            }
            Json::Array(items) => serializer.collect_seq(items.iter().map(Plain)),
            Json::Object(members) => serializer.collect_map(members.iter().map(|(key, it)| (key, Plain(it)))),
            scalar => scalar.serialize(serializer),
        }
    }
}
