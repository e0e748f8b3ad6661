//! Diagnostics as the user reads them: with Pulumi's property names, and with secrets redacted.

use std::collections::BTreeMap;

use crate::shim::diagnostics::Diagnostic;
use crate::shim::redact::Redactor;
use crate::shim::value::Step;
use crate::tfbridge::mapping::convert::secrets::map_keys;
use crate::tfbridge::mapping::{Entity, rename_in_text};
use crate::tfbridge::pulumi::property::{Property, Segment};

pub fn describe(entity: &Entity, diagnostic: &Diagnostic, redactor: &Redactor) -> String {
    // A provider's summary is a title, and ours is a sentence.
    let separator = match &diagnostic.summary {
        summary if summary.ends_with('.') || diagnostic.detail.contains('\n') => "\n",
        summary if summary.starts_with(char::is_uppercase) => ": ",
        _ => ". ",
    };
    let mut text = match diagnostic.detail.trim() {
        "" => redactor.redact(&diagnostic.summary),
        detail => redactor.redact(&format!("{}{separator}{detail}", diagnostic.summary)),
    };
    let names = entity.shape.renames();
    if diagnostic.is_error() {
        // People search for a provider's errors, so those stay word for word, with a key to the names.
        let mut used = BTreeMap::new();
        rename_in_text(&text, |word| {
            used.extend(names.get_key_value(word));
            None
        });
        let path = entity.shape.pulumi_path(&diagnostic.path).to_string();
        used.retain(|_, name: &mut &&str| !text.contains(**name) && !path.ends_with(**name));
        let key: Vec<String> = used.iter().map(|(tf_name, name)| format!("{tf_name} is {name}")).collect();
        if !key.is_empty() {
            text = format!("{text} (In Pulumi, {}.)", key.join(", "));
        }
    } else {
        text = rename_in_text(&text, |word| names.get(word).copied());
    }
    let path = entity.shape.pulumi_path(&diagnostic.path);
    let mut shown = path.clone();
    for (position, key) in map_keys(&entity.shape, &path) {
        shown.0[position] = Segment::Key(redactor.redact(key));
    }
    if path.0.is_empty() { text } else { format!("{shown}: {text}") }
}

/// The property to give the engine with a failed check, or none. The engine prints the program's value for
/// it, which is not yet marked if it is sensitive, and can look up only a top-level name.
pub fn failure_property(entity: &Entity, diagnostic: &Diagnostic, inputs: &Property) -> String {
    let field = if let [Step::Key(name)] = diagnostic.path.as_slice() {
        entity.object().by_terraform_name(name)
    } else {
        None
    };
    let is_short = |value: &Property| match value {
        Property::String(text) => text.len() < 100,
        other => matches!(other, Property::Bool(_) | Property::Number(_)),
    };
    let harmless = field.filter(|field| {
        !field.secret && !field.shape.any_field(&|inner| inner.secret) && is_short(inputs.get(&field.name))
    });
    harmless.map(|field| field.name.clone()).unwrap_or_default()
}
