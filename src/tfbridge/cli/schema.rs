//! `tfbridge schema`, and the loading of a package that other commands share.

use std::io::{self, Write};
use std::path::PathBuf;

use super::printer;
use super::progress::terminal_report;
use crate::shim::redact::Redactor;
use crate::tfbridge::package::{Arguments, LoadedPackage, OWN_NAME};

/// Print a provider's Pulumi schema
#[derive(clap::Args)]
pub struct Schema {
    #[command(flatten)]
    arguments: Arguments,
    /// Write the schema to this file
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The plugin that SDKs generated from the schema will start
    #[arg(long, value_name = "NAME", default_value = OWN_NAME)]
    plugin: String,
}

impl Schema {
    pub async fn run(self) -> anyhow::Result<()> {
        let loaded = load(self.arguments).await?;
        let texts = loaded.texts(&printer::remark)?;
        for warning in loaded.sdk_warnings(true) {
            printer::note(format_args!("warning: {warning}"));
        }
        let write = |out: &mut dyn Write| {
            loaded.write_schema(&self.plugin, &texts, out)?;
            writeln!(out)
        };
        match self.out {
            Some(path) => write(&mut fs_err::File::create(path)?)?,
            None => write(&mut io::stdout().lock())?,
        }
        Ok(())
    }
}

/// A package for its schema alone: no provider is left running.
pub(super) async fn load(arguments: Arguments) -> anyhow::Result<LoadedPackage> {
    let parameter = arguments.resolve(None, terminal_report()).await?;
    let loaded = LoadedPackage::load(parameter, terminal_report(), &Redactor::default()).await?;
    loaded.mux.shut_down().await;
    for complaint in loaded.idle_patterns() {
        printer::note(format_args!("warning: {complaint}"));
    }
    Ok(loaded)
}
