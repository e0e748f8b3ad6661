//! The Pulumi schema of a package, from its mapping.
//!
//! It is written one entity at a time, and is the same on every run.

mod conversion;
mod csharp;
mod hazards;
mod header;
mod inert;
mod java;
mod language;
mod members;
mod prose;
mod sdk_options;
mod spec;
mod stream;
mod texts;
mod type_names;
mod types;

use std::cmp::Reverse;
use std::io::{self, BufWriter, Write};

pub use conversion::write_mapping;
pub use hazards::{Sdk, Survey, hazards};
pub use header::PLACEHOLDERS;
pub use language::Language;
pub use prose::{Prose, comment, snippets};
pub use sdk_options::{for_programs, is_go_path};
pub use texts::{EntityText, Example, Texts, fenced};

use self::stream::ObjectWriter;
use self::type_names::Claims;
use self::types::Types;
use super::mapping::{Details, Entity, Package};

/// What the schema says beyond the mapping.
pub struct Options<'a> {
    /// `None` for a plugin that is this package and no other.
    pub parameterization: Option<Parameterization<'a>>,
    /// The provider's registry address, if it came from one.
    pub address: Option<&'a str>,
    pub share_types: bool,
    pub texts: &'a Texts,
}

/// What an SDK gives the engine in order to get this package.
pub struct Parameterization<'a> {
    pub plugin: &'a str,
    pub plugin_version: &'a str,
    /// Where the engine can get that plugin.
    pub download_url: Option<&'a str>,
    pub parameter: &'a [u8],
    /// The SDK's, if it is known.
    pub language: Option<Language>,
}

pub fn write_schema(package: &Package, options: &Options<'_>, out: &mut dyn Write) -> io::Result<()> {
    write_schema_showing(package, options, out, &mut |_| {})
}

/// `see` gets each entity, which spares it a pass of its own.
pub fn write_schema_showing(
    package: &Package,
    options: &Options<'_>,
    out: &mut dyn Write,
    see: &mut dyn FnMut(&Entity),
) -> io::Result<()> {
    let mut root = ObjectWriter::open(BufWriter::with_capacity(64 << 10, out))?;
    header::write_header(package, options, &mut root)?;

    let language = options.parameterization.as_ref().and_then(|base| base.language);
    let (is_for_go, share) = (language == Some(Language::Go), options.share_types);

    // Types are by far the largest part, so they go straight out while the rest is gathered.
    let writer = ObjectWriter::open(root.key("types")?)?;
    let mut types = Types { package, writer, claims: Claims::new(!share), share };
    let mut settings = package.settings_once();
    if let Some(text) = options.texts.get(&settings.token) {
        text.describe(&mut settings);
    }
    let (index, config) = (format!("{}:index", package.name), format!("{}:config", package.name));
    let provider = members::provider(&settings, &index, &mut types)?;
    let config = members::config(&settings, &config, &mut types)?;

    let (mut resources, mut functions) = (ObjectWriter::open(Vec::new())?, ObjectWriter::open(Vec::new())?);
    // Backwards, because of two types that want one name the peer's SDKs have the last.
    let mut entries: Vec<_> = package.entries().iter().collect();
    entries
        .sort_by_key(|entry| (entry.kind, Reverse(entry.token.rsplit_once(':').map(|(module, _)| module))));
    for entry in entries {
        let (mut entity, text) =
            (package.entity_once(entry).map_err(io::Error::other)?, options.texts.get(&entry.token));
        see(&entity);
        let sections = text.map_or_else(String::new, |text| {
            text.describe(&mut entity);
            text.sections(&Prose::new(package, &entity))
        });
        if let Details::Resource { .. } | Details::Action { .. } = entity.details {
            let mut resource = members::resource(&entity, &mut types)?;
            resource.docs.append(&sections);
            resources.add(&entry.token, &resource)?;
        } else {
            let mut function = match &entity.details {
                Details::Function(signature) => members::function(&entity, signature, &mut types)?,
                _ => members::lookup(&entity, &mut types)?,
            };
            function.docs.append(&sections);
            let breaks_go = matches!(&entity.details, Details::Function(signature) if hazards::breaks_plain_go(signature));
            functions.add(
                &entry.token,
                &spec::Forms { function, plain: (is_for_go && breaks_go).then_some(false) },
            )?;
        }
    }
    functions.add(&members::terraform_config_token(&package.settings), &members::terraform_config())?;
    types.writer.close()?;

    root.add("config", &config)?;
    root.add("provider", &provider)?;
    root.append("resources", resources)?;
    root.append("functions", functions)?;
    root.close()?.flush()
}
