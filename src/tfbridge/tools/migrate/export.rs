//! From a stack to a state file. The stack is only read.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::Value as Json;

use super::chosen::Addresses;
use super::notes::Notes;
use super::packages::Packages;
use super::project::Project;
use super::{BUILT_IN, Migrated, names, refuse, sensitive};
use crate::shim::schema::Kind;
use crate::shim::tfstate::{Object, Output, ResourceAddress, State};
use crate::shim::value::{Type, Value, json};
use crate::tfbridge::mapping::Entity;
use crate::tfbridge::package::LoadedPackage;
use crate::tfbridge::package::source::Report;
use crate::tfbridge::pulumi::deployment::{self, STACK_TYPE, text};
use crate::tfbridge::pulumi::property::{Property, exported};
use crate::tfbridge::resource::state;

pub struct Exporting<'a> {
    pub project: &'a Project,
    /// By package name, the provider's address where Terraform knows it by another.
    pub sources: BTreeMap<String, String>,
    /// The state that the new one succeeds.
    pub previous: Option<State>,
    pub report: Report,
}

#[derive(Default)]
pub struct Exported {
    pub state: State,
    /// What the user has to look at.
    pub notes: Vec<String>,
    /// Whether the previous state has objects that this one lacks.
    pub forgets: bool,
}

pub async fn export(exporting: &Exporting<'_>) -> Migrated<Exported> {
    let stack = exporting.project.pulumi_json(&["stack", "export", "--show-secrets"])?;
    let mut packages = Packages::new(exporting.report.clone(), exporting.project);
    let result = translate(&stack, exporting, &mut packages).await;
    packages.shut_down().await;
    result
}

async fn translate(stack: &Json, exporting: &Exporting<'_>, packages: &mut Packages) -> Migrated<Exported> {
    let (resources, mut exported) = (deployment::resources(stack), Exported::default());
    let (mut providers, record) = (HashMap::new(), Addresses::read(exporting.project)?);
    let usual_name = |it: &Json| record.usual(text(it, "type"), deployment::name(it)).to_owned();
    for provider in resources {
        if let Some(package) = packages.load_for(exporting.project, provider).await? {
            providers.insert(deployment::reference(provider), (package, usual_name(provider)));
        }
    }
    if let Some(name) = exporting.sources.keys().find(|name| !packages.has(name)) {
        return refuse(format!("--source names the package {name}, which the stack does not use"));
    }

    let (mut kept, mut types) = (Vec::new(), Types::new());
    // One that awaits its replacement has been deleted.
    for resource in
        resources.iter().filter(|it| it["provider"].is_string() && it["pendingReplacement"] != true)
    {
        let provider = providers.get(text(resource, "provider"));
        let found = provider.map(|(package, name)| (&packages.all[*package].loaded, name));
        let entry = found.and_then(|(loaded, _)| loaded.package.by_token(text(resource, "type")));
        let reason = match found.zip(entry) {
            None => "tfbridge does not serve its package",
            _ if resource["external"] == true => "the stack only reads it",
            Some((_, entry)) if entry.kind != Kind::Resource => "Terraform keeps no state for an action",
            Some(((loaded, provider), entry)) => {
                let entity = loaded.package.entity(entry)?;
                let names = [usual_name(resource), provider.clone()];
                kept.push((resource, object(resource, &entity, loaded, &names, exporting, &mut types)?));
                continue;
            }
        };
        exported.notes.push(format!("{}: left out, since {reason}", label(resource)));
    }
    if kept.is_empty() {
        return refuse("the stack has no resources of Terraform providers; check which stack is selected");
    }
    if deployment::was_interrupted(stack) {
        exported
            .notes
            .push("the stack has operations that were interrupted; what they created is not exported".into());
    }

    let addresses = distinct_addresses(&kept, usual_name);
    for (position, (resource, mut object)) in kept.into_iter().enumerate() {
        let urn = text(resource, "urn");
        object.address = addresses[urn].clone();
        if names::of_resource(&object.address) != usual_name(resource) {
            exported.notes.push(format!("{}: is {} in Terraform", label(resource), object.address));
        }
        let needs = resource["dependencies"].as_array().into_iter().flatten();
        object.dependencies = needs.filter_map(|urn| Some(addresses.get(urn.as_str()?)?.block())).collect();
        object.dependencies.remove(&object.address.block());
        object.deposed = (resource["delete"] == true).then(|| format!("{position:08x}"));
        exported.state.objects.push(object);
    }

    let previous = exporting.previous.as_ref();
    if let Some(previous) = previous {
        succeed(previous, &mut exported);
    }
    for root in resources.iter().filter(|resource| resource["type"] == STACK_TYPE) {
        for (name, value) in decrypted(root, "outputs")?.members() {
            let old = previous.and_then(|state| state.outputs.get(name));
            exported.state.outputs.insert(names::identifier(name), output(value, old, &types));
        }
    }
    exported.state.serial = previous.map_or(1, |state| state.serial.saturating_add(1));
    exported.state.lineage = previous.map_or_else(|| lineage(resources), |state| state.lineage.clone());
    Ok(exported)
}

/// Keeps what only Terraform can manage, which it would create again and so run its provisioners. Names the other
/// objects that the stack lacks: Pulumi has deleted them, or never had them.
fn succeed(previous: &State, exported: &mut Exported) {
    let identity = |object: &Object| match object.stored.state.json["id"].as_str() {
        Some(id) => format!("{} {id}", object.address.type_name),
        None => object.address.to_string(),
    };
    let (kept, mut notes): (HashSet<_>, _) =
        (exported.state.objects.iter().map(identity).collect(), Notes::default());
    for object in &previous.objects {
        if object.provider.source == BUILT_IN {
            exported.state.objects.push(object.clone());
        } else if !kept.contains(&identity(object)) {
            let text = "the replaced file has an object that the stack lacks; if that still exists, Terraform has lost it";
            notes.about(&object.address.block(), &object.address.to_string(), text);
            exported.forgets = true;
        }
    }
    exported.notes.extend(notes.into_lines());
}

fn label(resource: &Json) -> String {
    format!("{} {}", text(resource, "type"), deployment::name(resource))
}

fn decrypted(resource: &Json, key: &str) -> Migrated<Property> {
    exported::read(&resource[key])
        .map_or_else(|| refuse(format!("{}: `pulumi` did not decrypt its {key}", label(resource))), Ok)
}

/// Without its dependencies, and at an address that may not be its alone.
fn object(
    resource: &Json,
    entity: &Entity,
    loaded: &LoadedPackage,
    [name, provider]: &[String; 2],
    exporting: &Exporting<'_>,
    types: &mut Types,
) -> Migrated<Object> {
    let (mut record, _) = state::decode(entity, text(resource, "id"), &decrypted(resource, "outputs")?)
        .or_else(|error| refuse(format!("{}: {error}", label(resource))))?;
    let served_by = loaded.mux.route(Kind::Resource, &entity.tf_name).map_or(0, |(position, _)| position);
    let (source, type_name) = match &record.origin {
        Some(origin) => (&origin.provider, &origin.type_name),
        None => (&loaded.addresses[served_by], &entity.tf_name),
    };
    let source = exporting.sources.get(&loaded.package.name).unwrap_or(source);

    // State of an older schema version goes out as it is, so an attribute may not fit today's.
    let block = &entity.schema.block;
    let value = block.build(|name, field| {
        let stored = &record.stored.state.json[&**name];
        let value = json::decode(stored, &field.ty).unwrap_or_default();
        if value.children().next().is_some() {
            let ty = if let Value::Dynamic(typed) = &value { &typed.0 } else { &field.ty };
            types.entry(json::encode(value.without_type(), ty).to_string()).or_insert_with(|| ty.clone());
        }
        value
    });
    if let Json::Object(attributes) = &mut record.stored.state.json {
        // As Terraform writes it: in order, and with the nulls that Pulumi's state leaves out.
        for name in block.fields.keys().filter(|_| record.stored.state.version == entity.schema.version) {
            attributes.entry(&**name).or_insert(Json::Null);
        }
        attributes.sort_keys();
    }
    Ok(Object {
        address: names::address(type_name, name),
        provider: names::provider_config(source, provider),
        deposed: None,
        tainted: record.history.tainted,
        create_before_destroy: false,
        sensitive: sensitive::paths(entity, &value, &decrypted(resource, "inputs")?),
        stored: record.stored,
        dependencies: [].into(),
    })
}

/// By URN. Names under different parents can be equal, and others can become so as identifiers; the
/// later ones get a number.
fn distinct_addresses<'a>(
    kept: &[(&'a Json, Object)],
    usual_name: impl Fn(&Json) -> String,
) -> HashMap<&'a str, ResourceAddress> {
    let mut by_claim: Vec<_> = kept.iter().map(|(resource, object)| (*resource, &object.address)).collect();
    by_claim.sort_by_cached_key(|(resource, address)| {
        let urn = text(resource, "urn");
        (names::of_resource(address) != usual_name(resource), urn.len(), urn)
    });
    let wanted: HashSet<String> = by_claim.iter().map(|(_, address)| address.to_string()).collect();
    let (mut addresses, mut uses) = (HashMap::new(), HashMap::<String, usize>::new());
    for (resource, address) in by_claim {
        addresses.entry(text(resource, "urn")).or_insert_with(|| {
            let (count, mut chosen) = (uses.entry(address.to_string()).or_default(), address.clone());
            *count += 1;
            while *count > 1 {
                chosen.name = format!("{}_{count}", address.name);
                if !wanted.contains(&chosen.to_string()) {
                    break;
                }
                *count += 1;
            }
            chosen
        });
    }
    addresses
}

/// By their JSON text, the types of the attributes that hold collections.
type Types = HashMap<String, Type>;

/// A stack output has no type, and Terraform plans a change when the type differs. So it is the type that the
/// output had before, or that of an attribute with this value, or else that of a literal.
fn output(value: &Property, old: Option<&Output>, types: &Types) -> Output {
    fn type_of(json: &Json, types: &Types) -> Type {
        if let Some(known) = types.get(&json.to_string()) {
            return known.clone();
        }
        match json {
            Json::Null => Type::Dynamic,
            Json::Bool(_) => Type::Bool,
            Json::Number(_) => Type::Number,
            Json::String(_) => Type::String,
            Json::Array(items) => Type::Tuple(items.iter().map(|item| type_of(item, types)).collect()),
            Json::Object(members) => Type::object(
                members.iter().map(|(key, member)| (key.as_str().into(), type_of(member, types))),
            ),
        }
    }
    let (json, sensitive) = (value.to_plain_json(), value.has_secret());
    match old.filter(|old| Property::from_json(&old.value).to_plain_json() == json) {
        Some(old) => Output { sensitive, ..old.clone() },
        None => Output { ty: type_of(&json, types).to_json(), value: json, sensitive },
    }
}

/// The same for each export of a stack, since Terraform refuses to push state over that of another lineage.
fn lineage(resources: &[Json]) -> String {
    let urn = resources.first().map_or("", |resource| text(resource, "urn"));
    let digits = deployment::digest(&urn.splitn(3, "::").take(2).collect::<String>(), 32);
    [0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &digits[part]).join("-")
}
