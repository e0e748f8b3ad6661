//! `tfbridge package`: a manifest as the release of an ordinary Pulumi plugin.

use std::path::PathBuf;

use super::printer::{note, out, remark};
use super::progress::terminal_report;
use crate::shim::redact::Redactor;
use crate::tfbridge::package::{DocsOptions, LoadedPackage, Parameter, UnresolvedManifest};
use crate::tfbridge::tools::release::{CHECKSUMS_FILE, Contents, Release, SCHEMA_FILE};

/// Make a manifest into a plugin: an archive for each platform, the schema for its SDKs, and checksums
#[derive(clap::Args)]
pub struct PackageCommand {
    #[arg(default_value = "tfbridge.toml")]
    manifest: PathBuf,
    /// The folder to write to
    #[arg(short, long, value_name = "DIR", default_value = ".")]
    out: PathBuf,
    #[command(flatten)]
    contents: Contents,
    #[command(flatten)]
    docs: DocsOptions,
}

impl PackageCommand {
    pub async fn run(self) -> anyhow::Result<()> {
        let (unresolved, report) = (UnresolvedManifest::read(&self.manifest)?, terminal_report());
        let sources = unresolved.resolve(None, &report).await?;
        let flags = Parameter { docs: self.docs.request(&report), ..Parameter::default() };
        let parameter = flags.with_manifest(&unresolved, &sources);
        let release = Release::new(&unresolved, sources, &self.contents)?;
        let loaded = LoadedPackage::load(parameter, report.clone(), &Redactor::default()).await?;
        loaded.mux.shut_down().await;

        // SDKs are generated from these bytes, and the plugin answers with them.
        let mut schema = Vec::new();
        loaded.write_named_schema(&loaded.texts(&remark)?, &mut schema)?;

        for archive in release.write(&self.out, &schema, &report).await? {
            out(archive.display())?;
        }
        for warning in loaded.sdk_warnings(false) {
            note(format_args!("warning: {warning}"));
        }
        for gap in release.gaps() {
            note(format_args!("Before you publish: {gap}."));
        }
        let (name, version, schema) =
            (&loaded.package.name, &loaded.package.version, self.out.join(SCHEMA_FILE));
        note(format_args!(
            "Also wrote {SCHEMA_FILE} and {CHECKSUMS_FILE}. Next: `pulumi plugin install resource {name} {version} \
             --file ARCHIVE`, and `pulumi package gen-sdk {}`.",
            schema.display()
        ));
        Ok(())
    }
}
