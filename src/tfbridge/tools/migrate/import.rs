//! From a state file into a stack, all or nothing.
//!
//! Everything is worked out first. Then the files are written, in a way that can be undone, and last comes the
//! stack, in one step. So a stack never has the resources without their program, which would delete them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::chosen::{Addresses, ChosenNames};
use super::config::{LONGEST_VARIABLE, StackConfig};
use super::current::Current;
use super::notes::Notes;
use super::packages::{Packages, ProviderSources};
use super::program::{Program, language_of, main_file};
use super::project::Project;
use super::providers::{Places, Providers};
use super::secrets::Secrets;
use super::stack::Stack;
use super::translate::{Material, Target, Translation};
use super::undo::Undo;
use super::{BUILT_IN, MigrateError, Migrated, current, displaced, names, refuse};
use crate::shim::install::LOCK_FILE;
use crate::shim::tfconfig::Configuration;
use crate::shim::tfstate::State;
use crate::tfbridge::package::source::Report;
use crate::tfbridge::pulumi::yaml::to_yaml;
use crate::tfbridge::schema::Language;

pub struct Importing<'a> {
    pub project: &'a Project,
    /// Terraform's working directory, which may have its lock file.
    pub folder: &'a Path,
    pub configuration: Option<Configuration>,
    pub names: ChosenNames,
    /// Paths of provider binaries, by the provider's type.
    pub binaries: BTreeMap<String, String>,
    pub program: Option<ProgramOptions>,
    /// Whether the program and its settings may replace existing ones.
    pub overwrite: bool,
    pub dry_run: bool,
    pub report: Report,
}

pub struct ProgramOptions {
    /// Whether each module instance becomes a component.
    pub components: bool,
    /// Whether providers are configured and asked for plans.
    pub plan: bool,
}

#[derive(Default)]
pub struct Imported {
    /// The Terraform address, Pulumi type and Pulumi name of each object.
    pub resources: Vec<[String; 3]>,
    pub files: Vec<PathBuf>,
    /// What the user has to look at.
    pub notes: Vec<String>,
}

/// All that is to change.
struct Changes<'a> {
    stack: Stack<'a>,
    deployment: Vec<u8>,
    config: StackConfig<'a>,
    files: Vec<(PathBuf, String)>,
    imported: Imported,
}

pub async fn import(state: State, importing: &Importing<'_>) -> Migrated<Imported> {
    let (project, mut undo) = (importing.project, Undo::default());
    undo.watch(&project.root().join(LOCK_FILE))?;
    let (mut packages, mut providers) =
        (Packages::new(importing.report.clone(), project), Providers::default());
    let prepared = prepare(state, importing, &mut packages, &mut providers).await;
    providers.shut_down().await;
    packages.shut_down().await;
    let changes = prepared?;
    if importing.dry_run {
        return Ok(changes.imported);
    }
    match commit(&changes, project, &mut undo) {
        Ok(()) => undo.keep_changes(),
        Err(error @ MigrateError::Undecided(_)) => {
            undo.keep_changes();
            return Err(error);
        }
        Err(error) => {
            let stuck: Vec<_> = undo.roll_back().iter().map(|file| file.display().to_string()).collect();
            return refuse(match stuck.as_slice() {
                [] => format!("{error}\nNothing was imported, and the project is as it was."),
                _ => format!(
                    "{error}\nNothing was imported, but {} could not be put back.",
                    stuck.join(" and ")
                ),
            });
        }
    }
    Ok(Imported { files: changes.files.into_iter().map(|(path, _)| path).collect(), ..changes.imported })
}

fn commit(changes: &Changes<'_>, project: &Project, undo: &mut Undo) -> Migrated<()> {
    project.config_files(&changes.stack.name).iter().try_for_each(|file| undo.watch(file))?;
    changes.config.save()?;
    changes.files.iter().try_for_each(|(path, contents)| undo.write(path, contents))?;
    let Err(error) = project.pulumi(&["stack", "import"], &changes.deployment) else { return Ok(()) };
    match changes.stack.has_arrived() {
        Ok(true) => Ok(()),
        Ok(false) => Err(error),
        Err(_) => Err(MigrateError::Undecided(error.into())),
    }
}

async fn prepare<'a>(
    mut state: State,
    importing: &Importing<'a>,
    packages: &mut Packages,
    providers: &mut Providers,
) -> Migrated<Changes<'a>> {
    let Importing { project, folder, binaries, names: chosen, .. } = importing;
    let (mut notes, mut secrets) = (Notes::default(), Secrets::of_file(&state, &project.redactor));
    chosen
        .check(state.objects.iter().map(|object| (&object.address, names::of_provider(&object.provider))))?;
    leave_out(&mut state, &mut notes)?;
    let mut stack = Stack::open(project)?;
    let mut program = Program::new(language(importing, &stack)?);
    let sources = ProviderSources { project, folder, binaries, lock: !importing.dry_run };
    notes.extend(packages.load_declared(&sources, &stack.export).await?);
    for source in state.objects.iter().map(|object| &object.provider.source).collect::<BTreeSet<_>>() {
        notes.extend(packages.provide(source, &sources).await?);
    }
    let (packages, configuration) = (&*packages, importing.configuration.as_ref());
    let mut files = declarations(packages, project, &mut notes);

    let (mut config, mut addresses) = (StackConfig::open(project)?, Addresses::read(project)?);
    let mut places = Places {
        stack: &mut stack,
        config: &mut config,
        program: &mut program,
        addresses: &mut addresses,
        notes: &mut notes,
    };
    providers.declare(&state.objects, packages, (configuration, chosen), &mut places)?;
    for package in &packages.all {
        secrets.add_data_sources(&state, package);
        secrets.add_settings(package, &config.settings(&package.loaded.package.name));
    }
    providers.settings().for_each(|(package, given)| secrets.add_settings(&packages.all[package], given));
    // All objects are read before any is translated, since each may hold a copy of a secret of any other.
    for object in &mut state.objects {
        let current = current::read(object, &packages.all[packages.serving(object)?]).await?;
        let Current { entity, stored, marked, .. } = current;
        secrets.add_object(object, &entity.shape, marked);
        object.stored = stored;
    }
    if importing.program.as_ref().is_some_and(|options| options.plan) {
        providers.configure(packages, &mut notes).await?;
    }

    let material = Material {
        objects: &state.objects,
        packages,
        providers,
        configuration,
        names: chosen,
        matcher: secrets.into_matcher(),
        has_program: importing.program.is_some(),
        has_components: importing.program.as_ref().is_some_and(|options| options.components),
    };
    let mut target = Target { stack, program, addresses, notes };
    let mut translation = Translation::run(material, &mut target).await?;
    let outputs = translation.add_outputs(&state.outputs);
    let Translation { resources, has_unnamed, .. } = translation;
    let Target { mut stack, program, addresses, mut notes } = target;

    if importing.program.is_some() {
        let written = write_program(&program, importing, packages, &mut config, &mut notes)?;
        files.extend(displaced::guard(&written, project, &mut stack, &mut notes)?);
        files.push(written);
        notes.extend(has_unnamed.then(|| config.stop_naming()).flatten());
    }
    // What an import that was killed has left is no obstacle.
    let is_other = |(path, text): &&(PathBuf, String)| {
        path.exists() && !fs_err::read(path).is_ok_and(|it| it == text.as_bytes())
    };
    if let Some((path, _)) = files.iter().find(is_other).filter(|_| !importing.overwrite) {
        return refuse(format!("{} exists; move it away, or pass --force to replace it", path.display()));
    }
    files.splice(0..0, addresses.changed());
    let imported = Imported { resources, files: Vec::new(), notes: notes.into_lines() };
    Ok(Changes { deployment: stack.merged(&outputs)?, stack, config, files, imported })
}

fn leave_out(state: &mut State, notes: &mut Notes) -> Migrated<()> {
    for object in state.objects.extract_if(.., |object| object.provider.source == BUILT_IN) {
        notes.add(format!("{}: left out, since only Terraform itself has this type", object.address));
    }
    if !state.data_sources.is_empty() {
        let count = state.data_sources.len();
        notes.add(format!("data sources ({count}) are left out; the inputs hold the values that they gave"));
    }
    if state.objects.is_empty() {
        return refuse("the state has no resources to import; check the workspace that it was pulled from");
    }
    Ok(())
}

/// A program that takes the place of another would have the next update delete the other's resources.
fn language(importing: &Importing<'_>, stack: &Stack<'_>) -> Migrated<Language> {
    let Some(options) = &importing.program else { return Ok(Language::Yaml) };
    let (settings, runtime) =
        (&importing.project.file.settings, importing.project.file.runtime().unwrap_or_default());
    let is_javascript = settings["runtime"]["options"]["typescript"] == false;
    let Some(language) = language_of(runtime).filter(|_| settings["main"].is_null() && !is_javascript) else {
        return refuse(
            "--program writes YAML, Python, TypeScript or Go, for a project of that runtime that has no `main`; use \
             such a project, or leave the flag out and write the program yourself",
        );
    };
    if options.components && language == Language::Yaml {
        return refuse(
            "a YAML program cannot declare components; leave out --components, or use another language",
        );
    }
    let in_use =
        settings["resources"].as_object().is_some_and(|entries| !entries.is_empty()) || stack.has_resources();
    if in_use && !importing.overwrite {
        return refuse(format!(
            "the project has resources already, and {} would take the place of their program; use a new project, or \
             pass --force and merge the two programs before the next update",
            main_file(language)
        ));
    }
    Ok(language)
}

/// The files that give a YAML project its new packages. Any other needs SDKs.
fn declarations(packages: &Packages, project: &Project, notes: &mut Notes) -> Vec<(PathBuf, String)> {
    let mut files = Vec::new();
    for package in &packages.all {
        let Some(command) = package.command_to_add() else { continue };
        if project.file.runtime() == Some("yaml") {
            files.extend(
                package.declaration(project).map(|(path, declaration)| (path, to_yaml(&declaration))),
            );
        } else {
            notes.add(format!("{}: generate its SDK with `{command}`", package.loaded.package.name));
        }
    }
    files
}

fn write_program(
    program: &Program,
    importing: &Importing<'_>,
    packages: &Packages,
    config: &mut StackConfig<'_>,
    notes: &mut Notes,
) -> Migrated<(PathBuf, String)> {
    let (text, secrets) = program.write(packages)?;
    secrets.iter().try_for_each(|(key, secret)| config.add_secret(key, secret, importing.overwrite))?;
    let missing = program.secrets.iter().filter(|secret| secret.is_missing());
    notes.extend(
        missing.map(|it| format!("set a write-only value with `pulumi config set --secret {}`", it.key)),
    );
    let size: usize = secrets
        .iter()
        .map(|(key, secret)| importing.project.name().len() + key.len() + secret.len() + 7)
        .sum();
    if size > LONGEST_VARIABLE && program.language != Language::Yaml {
        notes.add(format!(
            "the secrets take {size} bytes, and Pulumi passes the configuration to the program in one environment \
             variable; if the program does not start, read the largest from elsewhere"
        ));
    }
    Ok((importing.project.root().join(main_file(program.language)), text))
}
