//! The part of a schema that one program uses. A language host reads its schema anew for each program.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use serde_json::value::RawValue;

use crate::tfbridge::mapping::tokens;
use crate::tfbridge::schema::for_programs;

type Members<'s> = BTreeMap<String, &'s RawValue>;

const REFERENCE: &str = "\"#/types/";

pub struct Slicer<'s> {
    header: Members<'s>,
    languages: Box<RawValue>,
    types: Members<'s>,
    resources: Members<'s>,
    functions: Members<'s>,
    provider: Option<&'s RawValue>,
    is_lenient: bool,
}

impl<'s> Slicer<'s> {
    /// From a schema as `write_schema` writes it, so that every type has the name that the SDK gives it.
    pub fn new(schema: &'s [u8]) -> serde_json::Result<Self> {
        let mut header: Members<'_> = serde_json::from_slice(schema)?;
        let mut take =
            |key| header.remove(key).map_or(Ok(Members::new()), |raw| serde_json::from_str(raw.get()));
        let (types, resources, functions) = (take("types")?, take("resources")?, take("functions")?);
        let provider = header.remove("provider");
        header.remove("config");
        let languages = for_programs(header.remove("language"))?;
        Ok(Self { header, languages, types, resources, functions, provider, is_lenient: false })
    }

    /// For examples, which leave out of a nested argument what only a result always has.
    pub(super) fn lenient(self) -> Self {
        Self { is_lenient: true, ..self }
    }

    pub fn slice(&self, used: &[String]) -> serde_json::Result<Vec<u8>> {
        let pick = |all: &Members<'s>, tokens: &[String]| -> Members<'s> {
            tokens.iter().filter_map(|token| Some((token.clone(), *all.get(token)?))).collect()
        };
        let (mut resources, mut functions) = (pick(&self.resources, used), pick(&self.functions, used));
        let provider =
            self.provider.filter(|_| used.iter().any(|token| token.starts_with("pulumi:providers:")));
        if provider.is_some() {
            let methods = self.functions.iter().filter(|(token, _)| token.starts_with("pulumi:providers:"));
            functions.extend(methods.map(|(token, raw)| (token.clone(), *raw)));
        }

        let mut open: Vec<&RawValue> =
            resources.values().chain(functions.values()).copied().chain(provider).collect();
        let mut types = Members::new();
        while let Some(raw) = open.pop() {
            for token in raw.get().split(REFERENCE).skip(1).filter_map(|rest| rest.split('"').next()) {
                let token = token.replace("%2F", "/");
                open.extend(self.types.get(&token).filter(|ty| types.insert(token, ty).is_none()));
            }
        }
        let relaxed = types
            .iter()
            .filter(|(_, raw)| self.is_lenient && raw.get().contains("requiredInputs"))
            .map(|(token, raw)| Ok((token.clone(), as_input(raw)?)));
        let relaxed: Vec<(String, Box<RawValue>)> = relaxed.collect::<serde_json::Result<_>>()?;
        types.extend(relaxed.iter().map(|(token, raw)| (token.clone(), &**raw)));
        // In Go, `getPen` is `LookupPen` if there is a resource `Pen`.
        let nothing = RawValue::from_string("{}".to_owned())?;
        let twins =
            functions.keys().filter_map(|token| twin(token)).filter(|twin| self.resources.contains_key(twin));
        for twin in twins.collect::<Vec<_>>() {
            resources.entry(twin).or_insert(&nothing);
        }

        let mut slice = self.header.clone();
        slice.insert("language".to_owned(), &self.languages);
        let parts = [&types, &resources, &functions].map(serde_json::value::to_raw_value);
        let parts = parts.into_iter().collect::<Result<Vec<_>, _>>()?;
        slice.extend(
            ["types", "resources", "functions"]
                .map(str::to_owned)
                .into_iter()
                .zip(parts.iter().map(|it| &**it)),
        );
        slice.extend(provider.map(|raw| ("provider".to_owned(), raw)));
        serde_json::to_vec(&slice)
    }
}

/// The type of a data source's argument requires what its results always have, and the binder would hold an example to that.
fn as_input(raw: &RawValue) -> serde_json::Result<Box<RawValue>> {
    let mut ty: Json = serde_json::from_str(raw.get())?;
    if let Some(required) = ty.pointer("/language/nodejs/requiredInputs").cloned() {
        ty["required"] = required;
    }
    serde_json::value::to_raw_value(&ty)
}

fn twin(function: &str) -> Option<String> {
    let (module, name) = tokens::split(function);
    let (package, module) = module.split_once(':')?;
    Some(tokens::token(package, module, name.strip_prefix("get")?))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_slice_keeps_all_that_its_resources_and_its_provider_refer_to() {
        let to = |token: &str| json!({ "$ref": format!("#/types/{token}") });
        let lock = json!({"required": ["pin"], "language": {"nodejs": {"requiredInputs": []}}});
        let mut schema = json!({
            "functions": {"pulumi:providers:zoo/config": {}, "zoo:index/getPen:getPen": {}},
            "language": {},
            "name": "zoo",
            "provider": {"methods": {"config": "pulumi:providers:zoo/config"}},
            "resources": {"zoo:index/pen:Pen": to("zoo:index%2FGate:Gate"), "zoo:index/tank:Tank": to("zoo:index/Lid:Lid")},
            "types": {"zoo:index/Gate:Gate": to("zoo:index/Lock:Lock"), "zoo:index/Lid:Lid": {}, "zoo:index/Lock:Lock": lock},
        });
        let (text, used) =
            (schema.to_string(), ["zoo:index/pen:Pen", "pulumi:providers:zoo"].map(String::from));
        let slicer = || Slicer::new(text.as_bytes()).unwrap();
        let slice =
            |slicer: Slicer<'_>| serde_json::from_slice::<Json>(&slicer.slice(&used).unwrap()).unwrap();
        for (section, token) in [
            ("functions", "zoo:index/getPen:getPen"),
            ("resources", "zoo:index/tank:Tank"),
            ("types", "zoo:index/Lid:Lid"),
        ] {
            schema[section].as_object_mut().unwrap().remove(token);
        }
        assert_eq!(slice(slicer()), schema);
        assert_eq!(slice(slicer().lenient())["types"]["zoo:index/Lock:Lock"]["required"], json!([]));
    }
}
