//! What Pulumi's generators break on, where only another name would help and working programs rely on this one.
//!
//! The faults are those of Pulumi 3.277, pulumi-java 1.34 and pulumi-dotnet 3.110.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::language::Language;
use super::language::Language::{Dotnet, Go, Java, Nodejs, Python, Yaml};
use crate::shim::schema::Kind;
use crate::tfbridge::mapping::{Details, Entity, Field, Object, Package, Shape, Signature, tokens};

/// Python loads a module whole, and Go, Java and C# compile it whole. Past these, that takes seconds and gigabytes.
const MOST_IN_A_MODULE: Size = Size { entries: 500, types: 5_000 };
/// The YAML host has no SDK, but reads the schema in each run.
const MOST_IN_YAML: Size = Size { entries: usize::MAX, types: 50_000 };

#[derive(Clone, Copy, Default)]
struct Size {
    entries: usize,
    types: usize,
}

/// For each language, the names that it cannot have.
type Names = [(Language, &'static str)];

const MODULES: &Names = &[(Nodejs, "types utilities")];
const CLASSES: &Names = &[
    (Python, "Outputs"),
    (Nodejs, "Error Object"),
    (Go, "Doc Init PulumiTypes"),
    (Dotnet, "Inputs InvokeOptions Output Outputs"),
];
const CLASSES_AT_THE_TOP: &Names = &[(Dotnet, "Config Utilities"), (Java, "Config Utilities")];
/// After the name of another class.
const SUFFIXES: &Names = &[(Python, "Args"), (Nodejs, "Args State"), (Dotnet, "Args State"), (Java, "Args")];
const OF_RESOURCES: &Names = &[(Nodejs, "constructor getProvider"), (Go, "pulumiResourceName")];
const ARGUMENTS: &Names = &[(Python, "opts"), (Nodejs, "constructor toString"), (Dotnet, "empty")];
const PARAMETERS: &Names = &[
    (Python, "opts"),
    (
        Nodejs,
        "opts utilities arguments break case catch class const continue debugger default delete do else enum eval \
         export extends false finally for function if implements import in instanceof interface let new null package \
         private protected public return static super switch this throw true try typeof var void while with yield",
    ),
    (Go, "err internal options rv"),
    (
        Dotnet,
        "args builder invokeOptions abstract as await base bool break byte case catch char checked class const \
         continue decimal default delegate do double else enum event explicit extern false finally fixed float for \
         foreach goto if implicit in int interface internal is lock long namespace new null object operator out \
         override params private protected public readonly ref return sbyte sealed short sizeof stackalloc static \
         string struct switch this throw true try typeof uint ulong unchecked unsafe ushort using virtual void \
         volatile while",
    ),
];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    Module(String),
    Class(String),
    Property(String),
    ObjectParameter,
    NoParameter,
    PlainForm,
    NoObjectResult,
}

/// The SDK that is to be generated.
#[derive(Clone, Copy, Default)]
pub struct Sdk {
    /// Unless it is known, it may be any.
    pub language: Option<Language>,
    pub is_parameterized: bool,
    pub shares_types: bool,
}

impl Sdk {
    /// YAML has no generator to break, and with shared types no schema is too large for it.
    fn is_immune(self) -> bool {
        self.language == Some(Yaml) && self.shares_types
    }
}

const TOKENS_WIN: &str = "the manifest's tokens keep its resources in the module `index`, despite `--modules`. Take out the \
    `token` of each type that is to move.";

/// A sentence for each fault in the SDK, with its cure.
pub fn hazards(package: &Package, sdk: Sdk) -> Vec<String> {
    if sdk.is_immune() {
        return Vec::new();
    }
    let mut survey = Survey::new(package, sdk);
    // One that cannot be mapped fails the schema itself.
    for entity in package.entries().iter().filter_map(|entry| package.entity_once(entry).ok()) {
        survey.add(&entity);
    }
    survey.sentences()
}

/// Gathers the faults during a pass over all entities.
pub struct Survey<'a> {
    package: &'a Package,
    sdk: Sdk,
    /// By module and name.
    classes: HashSet<(&'a str, &'a str)>,
    found: BTreeMap<Cause, (BTreeSet<Language>, BTreeSet<String>)>,
    sizes: BTreeMap<String, Size>,
}

fn is_class(kind: Kind) -> bool {
    matches!(kind, Kind::Resource | Kind::Action)
}

impl<'a> Survey<'a> {
    pub fn new(package: &'a Package, sdk: Sdk) -> Self {
        let classes = package.entries().iter().filter(|entry| is_class(entry.kind));
        let classes = classes.map(|entry| tokens::split(&entry.token)).collect();
        Self { package, sdk, classes, found: BTreeMap::new(), sizes: BTreeMap::new() }
    }

    pub fn add(&mut self, entity: &Entity) {
        let (Sdk { language, is_parameterized, shares_types }, module) =
            (self.sdk, tokens::split(&entity.token).0);
        let size = self.sizes.entry(module.to_owned()).or_default();
        size.entries += 1;
        size.types += if shares_types { 0 } else { count_objects(&entity.shape) };
        let mut causes = match &entity.details {
            Details::Function(signature) => of_function(entity, signature),
            _ if is_class(entity.kind) => {
                [of_class(entity, &self.classes), of_properties(entity, OF_RESOURCES)].concat()
            }
            _ => of_properties(entity, ARGUMENTS),
        };
        let module = module.rsplit(':').next().unwrap_or_default();
        causes.extend(lacking(MODULES, module).map(|language| (language, Cause::Module(module.to_owned()))));
        // For Go the schema leaves that form out, and a named plugin's is sound.
        causes.retain(|(_, cause)| *cause != Cause::PlainForm || (is_parameterized && language.is_none()));
        for (broken, cause) in
            causes.into_iter().filter(|(broken, _)| language.is_none_or(|it| it == *broken))
        {
            let (languages, types) = self.found.entry(cause).or_default();
            languages.insert(broken);
            types.insert(entity.tf_name.clone());
        }
    }

    pub fn sentences(mut self) -> Vec<String> {
        if self.sdk.is_immune() {
            return Vec::new();
        }
        let Sdk { language, is_parameterized, .. } = self.sdk;
        let about_size = if self.package.has_modules() {
            let index = format!("{}:index", self.package.name);
            let is_flat = !self.classes.is_empty() && self.classes.iter().all(|(module, _)| *module == index);
            let is_large =
                self.sizes.remove(&index).is_some_and(|size| size.entries > MOST_IN_A_MODULE.entries);
            (is_flat || is_large).then(|| TOKENS_WIN.to_owned())
        } else {
            self.sizes.into_values().find_map(|size| too_large(size, language))
        };
        let faults = self.found.iter();
        let faults =
            faults.map(|(cause, (languages, types))| sentence(cause, languages, types, is_parameterized));
        about_size.into_iter().chain(faults).collect()
    }
}

fn too_large(Size { entries, types }: Size, language: Option<Language>) -> Option<String> {
    let (most, harm) = match language {
        Some(Yaml) => (MOST_IN_YAML, "each run will take seconds to read its schema"),
        _ => (MOST_IN_A_MODULE, "its SDK will be slow to generate and to load, and may not compile"),
    };
    let what = match () {
        () if entries > most.entries => format!("{entries} resources and functions"),
        () if types > most.types => format!("{types} nested types"),
        () => return None,
    };
    Some(format!(
        "the package has {what} in one module, so {harm}. Add `--modules` (in a manifest, `modules = true`), or \
         choose types with `--include`. If Pulumi publishes an SDK for this provider, `tfbridge adopt` serves that one."
    ))
}

fn count_objects(shape: &Shape) -> usize {
    let inner = shape.object().into_iter().flat_map(Object::visible).filter(|it| it.shape.object().is_some());
    inner.map(|field| 1 + count_objects(&field.shape)).sum()
}

fn sentence(
    cause: &Cause,
    languages: &BTreeSet<Language>,
    types: &BTreeSet<String>,
    has_flags: bool,
) -> String {
    let languages = languages.iter().map(|it| it.title()).collect::<Vec<_>>().join(", ");
    let languages =
        languages.rsplit_once(", ").map_or(languages.clone(), |(most, last)| format!("{most} or {last}"));
    let types = types.iter().map(String::as_str).collect::<Vec<_>>();
    let exclude =
        if has_flags { format!("--exclude {}", types.join(",")) } else { format!("exclude = {types:?}") };
    let (what, other_cure) = match cause {
        Cause::Module(name) => (format!("a module called {name}"), ", or give the module another name"),
        Cause::Class(name) => (format!("a resource called {name}"), ", or give it a `token` in a manifest"),
        Cause::Property(name) => {
            (format!("a property called {name}"), ", or give that a `name` in a manifest")
        }
        Cause::ObjectParameter => ("a function that takes an object".to_owned(), ""),
        Cause::NoParameter => ("a function that takes nothing and returns no object".to_owned(), ""),
        Cause::PlainForm => {
            ("a function that returns a string, a number or a boolean".to_owned(), ", or add `--language go`")
        }
        Cause::NoObjectResult => {
            return format!(
                "in Java, a call of a function that returns no object fails; `{exclude}` hides them"
            );
        }
    };
    format!("the SDK does not compile in {languages} with {what}; add `{exclude}`{other_cure}")
}

fn lacking(names: &Names, name: &str) -> impl Iterator<Item = Language> {
    names
        .iter()
        .filter(move |(_, words)| words.split(' ').any(|word| word == name))
        .map(|(language, _)| *language)
}

fn of_class(entity: &Entity, classes: &HashSet<(&str, &str)>) -> Vec<(Language, Cause)> {
    let (module, name) = tokens::split(&entity.token);
    let mut broken: Vec<_> = lacking(CLASSES, name).collect();
    broken.extend(lacking(CLASSES_AT_THE_TOP, name).filter(|_| module.ends_with(":index")));
    let is_taken =
        |other| classes.contains(&(module, other)) || (other == "Provider" && module.ends_with(":index"));
    for suffix in ["Args", "State"].into_iter().filter(|_| name != "ProviderState") {
        if name.strip_suffix(suffix).is_some_and(is_taken) {
            broken.extend(lacking(SUFFIXES, suffix));
        }
    }
    broken.into_iter().map(|language| (language, Cause::Class(name.to_owned()))).collect()
}

fn of_properties(entity: &Entity, names: &Names) -> Vec<(Language, Cause)> {
    let mut causes = Vec::new();
    for field in entity.object().visible() {
        if matches!(entity.kind, Kind::Resource | Kind::Action) || field.presence.is_configurable() {
            causes.extend(lacking(names, &field.name).map(|it| (it, Cause::Property(field.name.clone()))));
        }
    }
    // An optional object has a method of that name.
    let has_elem = |field: &Field| match field.shape.visible_shape() {
        Shape::Object(object) => object.by_pulumi_name("elem").is_some_and(|it| !it.omitted),
        _ => false,
    };
    causes.extend(entity.shape.any_field(&has_elem).then(|| (Go, Cause::Property("elem".to_owned()))));
    causes
}

fn of_function(entity: &Entity, signature: &Signature) -> Vec<(Language, Cause)> {
    let mut causes = of_properties(entity, PARAMETERS);
    if entity.object().visible().any(|field| field.shape.object().is_some()) {
        causes.extend([Nodejs, Dotnet, Java].map(|language| (language, Cause::ObjectParameter)));
    }
    if !matches!(signature.result, Shape::Object(_)) {
        causes.push((Java, Cause::NoObjectResult));
        causes.extend(entity.object().visible().next().is_none().then_some((Go, Cause::NoParameter)));
    }
    causes.extend(breaks_plain_go(signature).then_some((Go, Cause::PlainForm)));
    causes
}

/// In a parameterized package, Go's plain form of a function returns `nil` with an error, whatever the result's type.
pub fn breaks_plain_go(signature: &Signature) -> bool {
    matches!(signature.result, Shape::String | Shape::Number | Shape::Bool)
}
