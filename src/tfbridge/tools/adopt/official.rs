//! A static package's own Pulumi schema: what it has beyond the mapping, and the copy that we keep.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::ensure;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::Value as Json;

use super::findings::Findings;
use crate::shim::schema::SchemaError;
use crate::tfbridge::mapping::{Object, Package};

/// Past this many bytes, the copy goes without descriptions. They are most of a schema, and no run reads them.
const LARGEST_WHOLE: usize = 4 << 20;

pub(super) struct OfficialSchema(Json);

fn keys(object: &Json) -> impl Iterator<Item = &String> {
    object.as_object().into_iter().flat_map(|members| members.keys())
}

impl OfficialSchema {
    pub fn parse(text: &str, package: &str) -> anyhow::Result<Self> {
        let mut schema: Json = serde_json::from_str(text)?;
        let name = schema
            .get("name")
            .and_then(Json::as_str)
            .filter(|_| schema.get("resources").is_none_or(|all| keys(all).all(|token| token.contains(':'))));
        ensure!(name.is_some(), "it is no Pulumi schema");
        ensure!(name == Some(package), "it is the schema of {}, not of {package}", schema["name"]);
        if text.len() > LARGEST_WHOLE {
            drop_descriptions(&mut schema);
        }
        Ok(Self(schema))
    }

    pub fn version(&self) -> Option<&str> {
        self.0["version"].as_str()
    }

    /// The package's settings that the provider does not have.
    pub fn extra_settings(&self, settings: &Object) -> BTreeSet<String> {
        let names = keys(&self.0["config"]["variables"]).chain(keys(&self.0["provider"]["inputProperties"]));
        names.filter(|name| settings.by_pulumi_name(name).is_none()).cloned().collect()
    }

    /// Notes the types and the top-level properties that the SDK has and `package` does not.
    pub fn compare(&self, package: &Package, findings: &mut Findings) -> Result<(), SchemaError> {
        let members =
            ["resources", "functions"].into_iter().filter_map(|key| self.0[key].as_object()).flatten();
        // An overlay is code in the SDK, and a provider's method is the bridge's own.
        for (token, spec) in members
            .filter(|(token, spec)| spec["isOverlay"] != true && !token.starts_with("pulumi:providers:"))
        {
            let Some(entry) = package.by_token(token) else {
                findings
                    .unserved
                    .entry(token.clone())
                    .or_insert_with(|| "it is native to the package, with no Terraform type".to_owned());
                continue;
            };
            let entity = package.entity_once(entry)?;
            let lists = [&spec["inputProperties"], &spec["properties"], &spec["inputs"]["properties"]];
            for name in
                lists.into_iter().flat_map(keys).filter(|name| entity.object().by_pulumi_name(name).is_none())
            {
                findings.lacks(token, name);
            }
        }
        Ok(())
    }

    /// With our version, which the engine compares with the plugin's.
    pub fn gzipped(mut self, version: &str) -> std::io::Result<Vec<u8>> {
        self.0["version"] = version.into();
        let mut gzip = GzEncoder::new(Vec::new(), Compression::best());
        gzip.write_all(&serde_json::to_vec(&self.0)?)?;
        gzip.finish()
    }
}

/// A property that is called `description` is an object, and stays.
fn drop_descriptions(json: &mut Json) {
    match json {
        Json::Object(members) => {
            members.retain(|key, member| key != "description" || !member.is_string());
            members.values_mut().for_each(drop_descriptions);
        }
        Json::Array(items) => items.iter_mut().for_each(drop_descriptions),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_large_schema_loses_its_prose() {
        for (length, expected) in
            [(1, json!({"type": "string", "description": "x"})), (LARGEST_WHOLE, json!({"type": "string"}))]
        {
            let property = json!({"type": "string", "description": "x".repeat(length)});
            let schema =
                json!({"name": "zoo", "resources": {"zoo:a:B": {"properties": {"description": property}}}});
            let parsed = OfficialSchema::parse(&schema.to_string(), "zoo").unwrap();
            assert_eq!(parsed.0["resources"]["zoo:a:B"]["properties"]["description"], expected);
        }
    }
}
