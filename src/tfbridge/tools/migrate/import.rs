//! From a state file into a stack. Everything is worked out and checked before the stack is changed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value as Json;

use super::imported::ImportedResource;
use super::packages::{Packages, ProjectPackage, ProviderSources};
use super::program::{Program, references};
use super::project::{Project, write_file};
use super::secrets::{self, Secrets};
use super::stack::Stack;
use super::{MigrateError, Migrated, names, order, refuse, sensitive};
use crate::shim::diagnostics::Diagnostics;
use crate::shim::lifecycle::Resource;
use crate::shim::provider::{self, Outcome, Stored};
use crate::shim::schema::Kind;
use crate::shim::tfstate::{Object, Output, State};
use crate::shim::value::{Value, json};
use crate::tfbridge::importer::{Derived, Importer};
use crate::tfbridge::mapping::convert::{SecretMatcher, to_property};
use crate::tfbridge::mapping::{Entity, Shape};
use crate::tfbridge::package::source::Report;
use crate::tfbridge::pulumi::deployment;
use crate::tfbridge::pulumi::property::Property;
use crate::tfbridge::pulumi::yaml::to_yaml;
use crate::tfbridge::resource::messages::describe;
use crate::tfbridge::resource::state::{self, Marks, Record};

/// Part of Terraform's own program, so there is no binary to run.
const BUILT_IN: &str = "terraform.io/builtin/terraform";
/// The YAML host reads this file in place of the program in Pulumi.yaml.
const PROGRAM_FILE: &str = "Main.yaml";
const AUTO_NAMING: &str = "pulumi:autonaming";

pub struct Importing<'a> {
    pub project: &'a Project,
    /// Where the state file lies, and so perhaps Terraform's lock file.
    pub folder: &'a Path,
    /// Paths of provider binaries, by the provider's type.
    pub binaries: BTreeMap<String, String>,
    /// Whether to write a YAML program.
    pub program: bool,
    /// Whether the program and its settings may replace existing ones.
    pub overwrite: bool,
    pub dry_run: bool,
    pub report: Report,
}

#[derive(Default)]
pub struct Imported {
    /// The Terraform address, Pulumi type and Pulumi name of each object.
    pub resources: Vec<[String; 3]>,
    pub files: Vec<PathBuf>,
    /// What the user has to look at.
    pub notes: Vec<String>,
}

pub async fn import(mut state: State, importing: &Importing<'_>) -> Migrated<Imported> {
    let (mut imported, secrets) =
        (Imported::default(), Secrets::of_file(&state, &importing.project.redactor));
    for object in state.objects.extract_if(.., |object| object.provider.source == BUILT_IN) {
        imported
            .notes
            .push(format!("{}: left out, since only Terraform itself has this type", object.address));
    }
    if !state.data_sources.is_empty() {
        let count = state.data_sources.len();
        imported
            .notes
            .push(format!("data sources ({count}) are left out; the inputs hold the values that they gave"));
    }
    if state.objects.is_empty() {
        return refuse("the state has no resources to import; check the workspace that it was pulled from");
    }
    let mut packages = Packages::new(importing.report.clone(), importing.project);
    let result = run(&state, secrets, importing, &mut packages, &mut imported).await;
    packages.shut_down().await;
    result.map(|()| imported)
}

async fn run(
    state: &State,
    mut secrets: Secrets,
    importing: &Importing<'_>,
    packages: &mut Packages,
    imported: &mut Imported,
) -> Migrated<()> {
    let Importing { project, folder, binaries, .. } = importing;
    let export = project.pulumi_json(&["stack", "export"])?;
    if importing.program {
        check_room_for_program(importing, &export)?;
    }
    let sources = ProviderSources { project, folder, binaries, lock: !importing.dry_run };
    imported.notes.extend(packages.load_declared(&sources, &export).await?);
    for source in state.objects.iter().map(|object| &object.provider.source).collect::<BTreeSet<_>>() {
        imported.notes.extend(packages.provide(source, &sources).await?);
    }

    let mut stack = Stack::open(project, export)?;
    packages.all.iter().for_each(|package| secrets.add_package(state, package, &stack));
    let read = read_all(state, packages, &mut secrets).await?;
    let matcher = secrets.into_matcher();
    let imports = convert_all(state, read, &matcher, &mut stack, imported).await;
    let output = |(name, output): (&String, &Output)| {
        let mut value = Property::from_json(&output.value).secret_if(output.sensitive);
        if matcher.mark(&Shape::Dynamic, &mut value) {
            imported.notes.push(secrets::copy_note(&format!("the output {name}")));
        }
        (name.clone(), value)
    };
    let outputs = Property::Object(state.outputs.iter().map(output).collect());

    let mut files = Vec::new();
    for package in &packages.all {
        let Some(command) = package.command_to_add() else { continue };
        if project.is_yaml() {
            let (path, declaration) = package.declaration(project);
            files.push((path, to_yaml(&declaration)));
        } else {
            imported
                .notes
                .push(format!("{}: generate its SDK with `{command}`", package.loaded.package.name));
        }
    }
    let (mut program, current) =
        (Program::default(), || imports.iter().filter(|it| it.object.deposed.is_none()));
    if importing.program {
        stack.explicit_providers().for_each(|provider| program.add_provider(provider));
        current().for_each(|it| program.add_resource(it));
        outputs.members().iter().for_each(|(name, value)| program.add_output(name, value));
        files.push((project.root().join(PROGRAM_FILE), to_yaml(&program.document())));
        let advice = |key| format!("set a write-only value with `pulumi config set --secret {key}`");
        imported.notes.extend(program.missing.iter().map(advice));
    }
    let is_unnamed = |it: &ImportedResource<'_>| {
        it.entity.auto_named().is_some_and(|name| it.derived.inputs.get(&name.name).is_null())
    };
    let stop_naming = importing.program && imports.iter().any(is_unnamed) && !stack.is_set(AUTO_NAMING);
    if stop_naming {
        imported.notes.push(format!("{AUTO_NAMING} is disabled, so that a replacement gets no made-up name"));
    }
    let unset = stack.unset(&program.secrets, importing.overwrite)?;
    if let Some((path, _)) = files.iter().find(|(path, _)| path.exists() && !importing.overwrite) {
        return refuse(format!("{} exists; move it away, or pass --force to replace it", path.display()));
    }
    let merged = stack.merged(&outputs, &references(current()))?;
    if importing.dry_run {
        return Ok(());
    }

    // The stack comes before the program: a program without its state would create everything again.
    for (key, secret) in unset {
        // The CLI drops one line end.
        project.pulumi(&["config", "set", "--secret", key], &format!("{secret}\n"))?;
    }
    if stop_naming {
        project.pulumi(&["config", "set", "--path", &format!("{AUTO_NAMING}.mode"), "disabled"], "")?;
    }
    project.pulumi(&["stack", "import"], &merged.to_string())?;
    for (path, contents) in files {
        write_file(&path, &contents, false, importing.overwrite)?;
        imported.files.push(path);
    }
    Ok(())
}

/// A program that takes the place of another would have the next update delete the other's resources.
fn check_room_for_program(importing: &Importing<'_>, export: &Json) -> Migrated<()> {
    let project = importing.project;
    let has =
        |section: &str| project.file.settings[section].as_object().is_some_and(|entries| !entries.is_empty());
    let in_use =
        has("resources") || deployment::resources(export).iter().any(|it| it["provider"].is_string());
    if !project.is_yaml() || !project.file.settings["main"].is_null() {
        return refuse(
            "--program needs a project with `runtime: yaml` and no `main`; import into one, then translate it with \
             `pulumi convert`",
        );
    }
    if in_use && !importing.overwrite {
        return refuse(format!(
            "the project has resources already, and {PROGRAM_FILE} would take the place of their program; use a new \
             project, or pass --force and merge the two programs before the next update"
        ));
    }
    Ok(())
}

/// An object at its provider's schema version.
struct Current<'a> {
    package: &'a ProjectPackage,
    entity: Arc<Entity>,
    resource: Resource<'a>,
    stored: Stored,
    value: Value,
    /// The value with the marks that Terraform and the schema give it.
    marked: Property,
}

/// All objects are read before any is adopted, since each may hold a copy of a secret of any other.
async fn read_all<'a>(
    state: &'a State,
    packages: &'a Packages,
    secrets: &mut Secrets,
) -> Migrated<Vec<Current<'a>>> {
    let mut all = Vec::new();
    for object in &state.objects {
        let current = read(object, &packages.all[packages.serving(object)?]).await?;
        secrets.add(&current.entity.shape, &current.marked);
        all.push(current);
    }
    Ok(all)
}

async fn convert_all<'a>(
    state: &'a State,
    read: Vec<Current<'_>>,
    matcher: &Arc<SecretMatcher>,
    stack: &mut Stack<'_>,
    imported: &mut Imported,
) -> Vec<ImportedResource<'a>> {
    let (mut imports, mut urns) = (Vec::new(), vec![String::new(); state.objects.len()]);
    for (position, needs) in order::order(&state.objects) {
        let (object, package) = (&state.objects[position], read[position].package);
        let mut it = convert(object, &read[position], matcher).await;
        let name = names::of_resource(&object.address);
        it.urn = stack.urn(&it.entity.token, &name);
        it.provider_urn = stack.provider(object, package, &mut imported.notes);
        it.dependencies = needs.iter().map(|&need| urns[need].clone()).collect();
        urns[position].clone_from(&it.urn);
        stack.add(&it);

        let fate = match object.deposed {
            Some(_) => Some("a deposed object comes along, and the next update deletes it"),
            None => object.tainted.then_some("is tainted, so the next update replaces it"),
        };
        let exposure = secrets::is_in_address(matcher, &object.address)
            .then_some("its key is made from a secret, and Pulumi stores names in the clear");
        let [address, name] = [object.address.to_string(), name]
            .map(|text| if exposure.is_some() { package.loaded.redactor.redact(&text) } else { text });
        let notes = it.derived.notes.iter().map(String::as_str).chain(fate).chain(exposure);
        imported.notes.extend(notes.map(|note| format!("{address}: {note}")));
        imported.resources.push([address, it.entity.token.clone(), name]);
        imports.push(it);
    }
    imports
}

async fn read<'a>(object: &'a Object, package: &'a ProjectPackage) -> Migrated<Current<'a>> {
    let (loaded, type_name) = (&package.loaded, &object.address.type_name);
    let found =
        loaded.package.by_name(Kind::Resource, type_name).zip(loaded.mux.route(Kind::Resource, type_name));
    let Some((entry, (_, server))) = found else { return refuse(format!("the provider has no {type_name}")) };
    let (entity, resource) = (loaded.package.entity(entry)?, Resource::new(&**server, type_name)?);

    let mut diags = Diagnostics::default();
    let (stored, value) = current(object, &resource, &mut diags).await.map_err(|_| {
        let errors: Vec<_> = diags.errors().map(|error| describe(&entity, error, &loaded.redactor)).collect();
        MigrateError::Refused(format!(
            "{}: {} cannot read its state: {}\nUse the provider's version that wrote it, or let Terraform upgrade it \
             with `terraform apply -refresh-only`.",
            object.address,
            server.label(),
            errors.join("\n"),
        ))
    })?;
    let mut marked = to_property(&entity.shape, &value);
    sensitive::mark(&entity.shape, &object.sensitive, &mut marked);
    Ok(Current { package, entity, resource, stored, value, marked })
}

/// All but its place in the stack.
async fn convert<'a>(
    object: &'a Object,
    current: &Current<'_>,
    shared: &Arc<SecretMatcher>,
) -> ImportedResource<'a> {
    let Current { package, entity, resource, stored, value, marked } = current;
    let mut derived = Derived { inputs: [].into(), ..Derived::default() };
    if object.deposed.is_none() {
        derived = Importer { entity, resource, redactor: &package.loaded.redactor }.without_plan(value).await;
        sensitive::mark(&entity.shape, &object.sensitive, &mut derived.inputs);
        let copies = secrets::hide_copies(entity, marked, shared, &mut derived.inputs);
        derived.notes.extend(copies.iter().map(|name| secrets::copy_note(name)));
    }
    let origin =
        provider::Origin { provider: object.provider.source.clone(), type_name: entity.tf_name.clone() };
    let history = state::History { tainted: object.tainted, ..Default::default() };
    let record = Record { stored: stored.clone(), origin: Some(origin), history };
    let marks = Marks {
        shared: shared.clone(),
        old_outputs: marked,
        keep_old: true,
        ..Marks::of_inputs(&derived.inputs)
    };
    let (outputs, matcher) = state::encode(entity, value, &record, &marks);
    let stand_in = || deployment::digest(&format!("{}{:?}", object.address, object.deposed), 16);
    let id = state::id_of(entity, value).unwrap_or_else(stand_in);
    if matcher.is_in(&id) {
        derived.notes.push("its ID is made from a secret, and Pulumi stores IDs in the clear".into());
    }
    let (urn, provider_urn, dependencies) = Default::default();
    ImportedResource { object, entity: entity.clone(), urn, provider_urn, dependencies, id, outputs, derived }
}

/// The object at the provider's schema version. Only state that does not fit that goes through the provider.
async fn current(
    object: &Object,
    resource: &Resource<'_>,
    diags: &mut Diagnostics,
) -> Outcome<(Stored, Value)> {
    let (mut stored, block) = (object.stored.clone(), &resource.schema.block);
    if stored.state.version == resource.schema.version {
        json::retain_declared(&mut stored.state.json, block.ty());
        if let Ok(value) = json::decode(&stored.state.json, block.ty()) {
            return Ok((stored, block.with_empty_blocks(&value)));
        }
    }
    // The identity keeps its version, and is upgraded when it is first used.
    let identity = stored.identity.take();
    let instance = resource.load(stored, diags).await?;
    Ok((Stored { identity, ..resource.store(&instance) }, instance.state))
}
