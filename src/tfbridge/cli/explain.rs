//! `tfbridge explain`: a type's Terraform names beside Pulumi's.

use anyhow::bail;
use serde_json::{Map, Value as Json, json};

use super::printer::{out, remark};
use super::schema::load;
use crate::shim::schema::{Kind, Presence};
use crate::tfbridge::docs::Documentation;
use crate::tfbridge::mapping::{Details, Entity, Entry, Object, Package, Shape, names, tokens};
use crate::tfbridge::package::{Arguments, Options};
use crate::tfbridge::pulumi::yaml::to_yaml;
use crate::tfbridge::schema::{EntityText, Language, Prose, comment};

/// Stands for the provider's settings, as a type and as a kind.
const PROVIDER: &str = "provider";

/// Show a type's Terraform names beside Pulumi's, with its documentation and an example
#[derive(clap::Args)]
pub struct Explain {
    /// A provider binary's path, which starts with `.` or `/`, or an address such as `hashicorp/random`
    #[arg(required_unless_present = "manifest")]
    source: Option<String>,
    /// A Terraform name such as `random_pet`, a Pulumi one such as `random:Pet`, or `provider` for the settings
    /// [default: list all]
    #[arg(value_name = "TYPE")]
    name: Option<String>,
    /// The provider versions that will do, such as '~> 3.6'
    #[arg(long)]
    constraint: Option<String>,
    /// How many levels of nested properties to show
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u16).range(1..))]
    depth: u16,
    #[command(flatten)]
    options: Options,
}

impl Explain {
    pub async fn run(self) -> anyhow::Result<()> {
        let Self { source, name, constraint, depth, options } = self;
        // A manifest takes the place of SOURCE, so the first word is then the type.
        let (source, name) = match (source, name) {
            (first, None) if options.manifest.is_some() => (String::new(), first),
            (source, name) => (source.unwrap_or_default(), name),
        };
        let (is_chosen, language) = (options.docs.names_languages(), options.language);
        let mut loaded = load(Arguments { source, constraint, options }).await?;
        // Of all the languages that a manifest may name, one is enough here.
        if !is_chosen {
            loaded.parameter.docs.languages = Some(vec![language.unwrap_or(Language::Yaml)]);
        }
        let (package, name) = (&loaded.package, name.as_deref().map(str::trim));
        let Some(name) = name else { return Ok(out(catalog(package).trim_end())?) };
        let is_provider = name.eq_ignore_ascii_case(PROVIDER) || name == package.settings.token;
        let entries = if is_provider { Vec::new() } else { find(package, name)? };
        let Documentation { texts, coverage } =
            loaded.document(&|entry| entries.iter().any(|it| it.token == entry.token))?;
        coverage.warnings().into_iter().for_each(|warning| remark(warning, true));
        coverage.notes.into_iter().for_each(|note| remark(note, false));

        let explain = |mut entity: Entity, kind: &str| {
            let text = texts.get(&entity.token).inspect(|text| text.describe(&mut entity));
            page(&entity, &Prose::new(package, &entity), text, kind, depth)
        };
        let mut pages = Vec::from_iter(is_provider.then(|| explain(package.settings_once(), PROVIDER)));
        for entry in entries {
            pages.push(explain(package.entity_once(entry)?, &entry.kind.to_string()));
        }
        out(pages.join("\n").trim_end())?;
        Ok(())
    }
}

/// A token as YAML programs may write it: `random:Pet`.
fn short(token: &str) -> String {
    let (module, name) = tokens::split(token);
    format!("{}:{name}", module.strip_suffix(":index").unwrap_or(module))
}

/// A resource and a data source often share a name. Letter case counts only where it tells two apart.
fn find<'a>(package: &'a Package, typed: &str) -> anyhow::Result<Vec<&'a Entry>> {
    let spellings = |entry: &Entry| {
        let (token, class) = (&entry.token, tokens::split(&entry.token).1);
        [entry.tf_name.clone(), token.clone(), short(token), tokens::dotted(token), class.to_owned()]
    };
    for same in [|a: &str, b: &str| a == b, str::eq_ignore_ascii_case] {
        let found =
            package.entries().iter().filter(|entry| spellings(entry).iter().any(|name| same(name, typed)));
        let found: Vec<_> = found.collect();
        if !found.is_empty() {
            return Ok(found);
        }
    }
    let known: Vec<String> = package.entries().iter().flat_map(spellings).collect();
    match names::closest(typed, known.iter().map(String::as_str)) {
        Some(near) => bail!("{} has no {typed}; did you mean {near}?", package.name),
        None => bail!("{} has no {typed}; leave out TYPE to list what it has", package.name),
    }
}

fn catalog(package: &Package) -> String {
    let row = |entry: &Entry| [entry.tf_name.clone(), entry.token.clone(), entry.kind.to_string()];
    table(["TERRAFORM", "PULUMI", "KIND"], package.entries().iter().map(row).collect())
}

fn page(entity: &Entity, prose: &Prose<'_>, text: Option<&EntityText>, kind: &str, depth: u16) -> String {
    let mut rows = Vec::new();
    add_rows(&mut rows, entity.object(), "", depth);
    if let Details::Function(signature) = &entity.details {
        rows.push(["(result)".into(), "(result)".into(), describe(&signature.result), "output".into()]);
        if let Some(object) = signature.result.object() {
            add_rows(&mut rows, object, "  ", depth);
        }
    }
    let heading = format!("{kind} {} is {}\n", entity.tf_name, entity.token);
    let mut described = String::new();
    add_texts(&mut described, prose, entity.object(), "", depth);
    let least = || format!("In Pulumi YAML:\n\n{}", to_yaml(&example(entity, kind == PROVIDER)));
    let shown = text.and_then(|text| text.examples.first()).map(|example| {
        let title = if example.title.is_empty() {
            String::new()
        } else {
            format!(" ({})", prose.text(&example.title))
        };
        let programs = example
            .programs
            .iter()
            .map(|(language, code)| format!("Example in {language}{title}:\n\n{}\n", comment(code)));
        programs.collect::<Vec<_>>().join("\n")
    });
    let parts = [
        Some(heading),
        Some(prose.text(entity.description()) + "\n"),
        Some(table(["TERRAFORM", "PULUMI", "TYPE", "USE"], rows)),
        Some(described),
        Some(shown.unwrap_or_else(least)),
        text.and_then(|text| text.import.as_ref())
            .map(|import| format!("Import:\n\n{}\n", prose.text(import))),
    ];
    parts.into_iter().flatten().filter(|part| !part.trim().is_empty()).collect::<Vec<_>>().join("\n")
}

/// Each property's description, after its path.
fn add_texts(texts: &mut String, prose: &Prose<'_>, object: &Object, parent: &str, depth: u16) {
    for field in object.visible() {
        let (path, text) = (format!("{parent}{}", field.name), prose.field(field, object));
        if !text.is_empty() {
            let lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).collect();
            texts.extend([&path, ": ", &lines.join("\n    "), "\n"]);
        }
        if let Some(inside) = field.shape.object().filter(|_| depth > 1) {
            add_texts(texts, prose, inside, &format!("{path}."), depth - 1);
        }
    }
}

fn add_rows(rows: &mut Vec<[String; 4]>, object: &Object, indent: &str, depth: u16) {
    for field in object.fields().iter().filter(|field| !field.omitted) {
        let inside = field.shape.object();
        let presence = match field.presence {
            _ if field.auto_name.is_some() => "optional, named after the resource if unset",
            Presence::Required => "required",
            Presence::Optional => "optional",
            Presence::OptionalComputed => "optional, else set by the provider",
            Presence::Computed => "output",
        };
        let notes = [
            (true, presence),
            (field.secret, "secret"),
            (field.write_only, "write-only"),
            (field.deprecation.is_some(), "deprecated"),
            (inside.is_some() && depth == 1, "more with --depth"),
        ];
        let notes: Vec<_> = notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).collect();
        let [terraform, pulumi] = [&*field.tf_name, &field.name].map(|name| format!("{indent}{name}"));
        rows.push([terraform, pulumi, describe(&field.shape), notes.join(", ")]);
        if let Some(inside) = inside.filter(|_| depth > 1) {
            add_rows(rows, inside, &format!("{indent}  "), depth - 1);
        }
    }
}

fn describe(shape: &Shape) -> String {
    match shape {
        Shape::Bool => "boolean".into(),
        Shape::Number => "number".into(),
        Shape::Integer => "integer".into(),
        Shape::NumberText | Shape::String => "string".into(),
        Shape::Dynamic => "any".into(),
        Shape::Object(_) => "object".into(),
        Shape::List(item) => format!("list of {}", describe(item)),
        Shape::Set(item) => format!("set of {}", describe(item)),
        Shape::Map(value) => format!("map of {}", describe(value)),
        Shape::OneOfList(only) | Shape::OneOfSet(only) => describe(only),
        Shape::Tuple(items) => format!("[{}]", items.iter().map(describe).collect::<Vec<_>>().join(", ")),
    }
}

fn table<const N: usize>(heading: [&str; N], mut rows: Vec<[String; N]>) -> String {
    rows.insert(0, heading.map(str::to_owned));
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        cells.join("  ").trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

/// The least program that uses the entity.
fn example(entity: &Entity, is_provider: bool) -> Json {
    let inputs = required_inputs(entity.object());
    let token = if is_provider { entity.token.clone() } else { short(&entity.token) };
    if matches!(entity.kind, Kind::Resource | Kind::Action) {
        return json!({ "resources": { "example": { "type": token, "properties": inputs } } });
    }
    json!({ "variables": { "example": { "fn::invoke": { "function": token, "arguments": inputs } } } })
}

fn required_inputs(object: &Object) -> Map<String, Json> {
    let required = object.visible().filter(|field| field.is_required_input());
    required.map(|field| (field.name.clone(), sample(&field.shape))).collect()
}

fn sample(shape: &Shape) -> Json {
    match shape {
        Shape::Bool => true.into(),
        Shape::Number | Shape::Integer => 1.into(),
        Shape::NumberText => "1".into(),
        Shape::String | Shape::Dynamic => "text".into(),
        Shape::Object(object) => required_inputs(object).into(),
        Shape::List(item) | Shape::Set(item) => vec![sample(item)].into(),
        Shape::Map(value) => json!({ "key": sample(value) }),
        Shape::OneOfList(only) | Shape::OneOfSet(only) => sample(only),
        Shape::Tuple(items) => items.iter().map(sample).collect(),
    }
}
