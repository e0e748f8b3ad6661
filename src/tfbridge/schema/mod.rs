//! The Pulumi schema of a package, from its mapping.
//!
//! It is written one entity at a time, and is the same on every run.

mod conversion;
mod csharp;
mod hazards;
mod header;
mod inert;
mod java;
mod members;
mod prose;
mod sdk_options;
mod spec;
mod stream;
mod type_names;
mod types;

use std::cmp::Reverse;
use std::io::{self, BufWriter, Write};

pub use conversion::write_mapping;
pub use hazards::{Language, Sdk, hazards};
pub use sdk_options::is_go_path;

use self::stream::ObjectWriter;
use self::type_names::Claims;
use self::types::Types;
use super::mapping::{Details, Package};

/// What the schema says beyond the mapping.
pub struct Options<'a> {
    /// `None` for a plugin that is this package and no other.
    pub parameterization: Option<Parameterization<'a>>,
    /// The provider's registry address, if it came from one.
    pub address: Option<&'a str>,
    pub share_types: bool,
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
    let mut root = ObjectWriter::open(BufWriter::with_capacity(64 << 10, out))?;
    header::write_header(package, options, &mut root)?;

    let is_for_go = options.parameterization.as_ref().is_some_and(|base| base.language == Some(Language::Go));
    let share = options.share_types || (is_for_go && hazards::is_too_large_for_go(package));

    // Types are by far the largest part, so they go straight out while the rest is gathered.
    let writer = ObjectWriter::open(root.key("types")?)?;
    let mut types = Types { writer, claims: Claims::new(!share), share };
    let (index, config) = (format!("{}:index", package.name), format!("{}:config", package.name));
    let provider = members::provider(&package.settings, &index, &mut types)?;
    let config = members::config(&package.settings, &config, &mut types)?;

    let (mut resources, mut functions) = (ObjectWriter::open(Vec::new())?, ObjectWriter::open(Vec::new())?);
    // Backwards, because of two types that want one name the peer's SDKs have the last.
    let mut entries: Vec<_> = package.entries().iter().collect();
    entries
        .sort_by_key(|entry| (entry.kind, Reverse(entry.token.rsplit_once(':').map(|(module, _)| module))));
    for entry in entries {
        let entity = package.entity_once(entry).map_err(io::Error::other)?;
        match &entity.details {
            Details::Function(signature) => {
                let function = members::function(&entity, signature, &mut types)?;
                let plain = (is_for_go && hazards::breaks_plain_go(signature)).then_some(false);
                functions.add(&entry.token, &spec::Forms { function, plain })?;
            }
            Details::Resource { .. } | Details::Action { .. } => {
                resources.add(&entry.token, &members::resource(&entity, &mut types)?)?;
            }
            Details::None | Details::Settings { .. } => {
                functions.add(&entry.token, &members::lookup(&entity, &mut types)?)?;
            }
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
