//! The Pulumi schema of a package, from its mapping.

use std::io::{self, Write};

use super::mapping::Package;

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
    pub parameter: &'a [u8],
}

pub fn write_schema(package: &Package, _options: &Options<'_>, out: &mut dyn Write) -> io::Result<()> {
    write!(out, "{}", serde_json::json!({ "name": package.name, "version": package.version }))
}

/// The answer to `GetMapping`, with which `pulumi convert` translates Terraform programs.
pub fn write_mapping(package: &Package, out: &mut dyn Write) -> io::Result<()> {
    write!(out, "{}", serde_json::json!({ "name": package.prefix }))
}
