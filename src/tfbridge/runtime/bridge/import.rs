//! Finding the object that an import or a `get` names.

use super::change::Existing;
use super::{Bridge, Call, convert};
use crate::shim::diagnostics::Diagnostics;
use crate::shim::lifecycle::Resource;
use crate::shim::provider::{ImportKey, Instance, Outcome};
use crate::shim::value::json;
use crate::tfbridge::mapping::convert::Strictness;
use crate::tfbridge::mapping::{Details, Shape};
use crate::tfbridge::pulumi::property::Property;

pub(super) async fn find(
    bridge: &Bridge,
    call: &mut Call,
    resource: &Resource<'_>,
    old: &Existing,
) -> Outcome<Option<Instance>> {
    let key = import_key(call, &old.id)?;
    if old.outputs.members().is_empty() {
        return resource.import(&key, &mut call.diags).await;
    }
    // A `get` with values can do without an importer: the values and the ID are a state to read from.
    let mut attempt = Diagnostics::default();
    if let Ok(found) = resource.import(&key, &mut attempt).await {
        return call.diags.absorb(attempt).map(|()| found);
    }
    let known = bridge.load(call, resource, old).await?;
    resource.read(&known.instance, &mut call.diags).await
}

/// An ID that is a JSON object is an identity, for a resource that has one.
fn import_key(call: &mut Call, id: &str) -> Outcome<ImportKey> {
    let parsed = id.trim_start().starts_with('{').then(|| json::parse(id.as_bytes()).ok()).flatten();
    let (Details::Resource { identity: Some(shape @ Shape::Object(object)), .. }, Some(parsed)) =
        (&call.entity.details, parsed)
    else {
        return Ok(ImportKey::Id(id.to_owned()));
    };
    // Numbers go as text, to keep their digits, and Terraform's names are as good as Pulumi's.
    let member = |(key, json): (&String, &serde_json::Value)| {
        let value =
            json.as_number().map_or_else(|| Property::from_json(json), |number| number.as_str().into());
        (object.by_terraform_name(key).map_or(key, |field| &field.name).clone(), value)
    };
    let given = Property::object(parsed.as_object().into_iter().flatten().map(member));
    let mut faults = Diagnostics::default();
    convert(shape, &given, Strictness::Strict, &mut faults).map(ImportKey::Identity).inspect_err(|_| {
        for fault in faults {
            let place = Some(shape.pulumi_path(&fault.path).to_string()).filter(|path| !path.is_empty());
            let place = place.map(|path| path + " ").unwrap_or_default();
            call.diags.fail(format!("the ID is read as an identity: {place}{}", fault.summary));
        }
    })
}
