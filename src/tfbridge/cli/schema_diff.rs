//! `tfbridge schema-diff`.

use std::io::{ErrorKind, Read};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, ensure};

use super::printer::out;
use super::schema::load;
use crate::shim::encoding::decode_text;
use crate::tfbridge::package::{Arguments, OWN_NAME, Options};
use crate::tfbridge::schema::Texts;
use crate::tfbridge::tools::schema_diff::{Change, Effect, PackageSchema, compare};

/// Tell what a provider upgrade will break in a program
///
/// Exits with 0 if nothing breaks, 1 if something may, and 2 if the two cannot be compared.
#[derive(clap::Args)]
pub struct SchemaDiff {
    /// A Pulumi schema file, a provider binary's path, or an address and version such as hashicorp/random@3.1.0
    old: String,
    /// Likewise
    new: String,
    /// Also list what is new
    #[arg(long)]
    all: bool,
    /// Print every change as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: Options,
}

impl SchemaDiff {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        ensure!(
            !self.options.docs.is_given(),
            "descriptions and examples are not compared; leave out --docs and --examples"
        );
        let changes = compare(&self.document(&self.old).await?, &self.document(&self.new).await?);
        let printed =
            out(if self.json { serde_json::to_string_pretty(&changes)? } else { self.report(&changes) });
        // The verdict stands even if the reader has stopped reading.
        printed.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })?;
        let breaks = changes.iter().any(|change| change.effect == Effect::Breaking);
        Ok(if breaks { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }

    async fn document(&self, given: &str) -> anyhow::Result<PackageSchema> {
        if is_schema_file(Path::new(given))? {
            return serde_json::from_str(&decode_text(&fs_err::read(given)?).0).with_context(|| {
                format!("{given} is not a Pulumi schema, such as `tfbridge schema` writes")
            });
        }
        let (source, constraint) = match given.split_once('@') {
            Some((address, version)) if !Path::new(given).exists() => (address, Some(version.to_owned())),
            _ => (given, None),
        };
        let arguments = Arguments { source: source.to_owned(), constraint, options: self.options.clone() };
        let mut json = Vec::new();
        load(arguments).await?.write_schema(OWN_NAME, &Texts::new(), &mut json)?;
        Ok(serde_json::from_slice(&json)?)
    }

    fn report(&self, changes: &[Change]) -> String {
        let mut lines = Vec::new();
        let mut counts = Vec::new();
        for (effect, heading) in
            [(Effect::Breaking, "Breaking"), (Effect::Notice, "Notices"), (Effect::Addition, "Additions")]
        {
            let listed = changes.iter().filter(|change| change.effect == effect);
            let listed: Vec<_> = listed.map(|change| format!("  {change}")).collect();
            counts.push(format!("{}: {}", heading.to_lowercase(), listed.len()));
            if !listed.is_empty() && (self.all || effect != Effect::Addition) {
                lines.extend([format!("{heading}:"), listed.join("\n"), String::new()]);
            }
        }
        lines.push(counts.join(", "));
        lines.join("\n")
    }
}

/// By its name, or else by its first character. A pipe can only be a schema, and can be read only once.
fn is_schema_file(path: &Path) -> anyhow::Result<bool> {
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
        return Ok(true);
    }
    if !path.is_file() {
        return Ok(path.exists() && !path.is_dir());
    }
    let mut start = Vec::new();
    fs_err::File::open(path)?.take(256).read_to_end(&mut start)?;
    Ok(decode_text(&start).0.trim_start().starts_with('{'))
}
