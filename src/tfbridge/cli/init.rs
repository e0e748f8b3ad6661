//! `tfbridge init`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use super::printer::{note, out};
use super::schema::load;
use crate::tfbridge::package::manifest::MAX_SIZE;
use crate::tfbridge::package::source::Source;
use crate::tfbridge::package::{Arguments, UnresolvedManifest, starter};

/// Write a manifest for a provider, to start a named package from
#[derive(clap::Args)]
#[command(mut_arg("manifest", |arg| arg.hide(true)))]
pub struct Init {
    #[command(flatten)]
    arguments: Arguments,
    /// Also state today's tokens, names and shapes, so that a provider upgrade cannot change them
    #[arg(long)]
    pin: bool,
    /// The file to write, which must not exist, or - for the standard output
    #[arg(short, long, value_name = "FILE", default_value = "tfbridge.toml")]
    out: PathBuf,
}

impl Init {
    pub async fn run(self) -> anyhow::Result<()> {
        let (file, to_stdout) = (self.out.display(), self.out == Path::new("-"));
        ensure!(to_stdout || !self.out.exists(), "{file} exists; remove it, or name another file with --out");
        let mut loaded = load(self.arguments).await?;
        let folder = self.out.parent().unwrap_or(Path::new(""));
        let source = match loaded.parameter.source.clone().context("init takes a provider, not a manifest")? {
            Source::Local { path } => Source::Local { path: seen_from(folder, path)? },
            remote @ Source::Remote { .. } => remote,
        };
        if let Some(docs) = &mut loaded.parameter.docs.folder {
            *docs = seen_from(folder, docs.to_string_lossy().into_owned())?.into();
        }
        let text = starter(&loaded, &source, self.pin)?;
        let limit = MAX_SIZE >> 20;
        ensure!(text.len() <= MAX_SIZE, "the manifest would be past the limit of {limit} MiB; use --include");
        UnresolvedManifest::parse(&file.to_string(), text.as_bytes(), folder)
            .context("give another --provider-name")?;
        if to_stdout {
            return Ok(out(text.trim_end())?);
        }
        fs_err::create_dir_all(folder)?;
        fs_err::File::create_new(&self.out)?.write_all(text.as_bytes())?;
        note(format_args!(
            "Wrote {file}. Next: `pulumi package add tfbridge -- --manifest {file}`, or `tfbridge package {file}`."
        ));
        Ok(())
    }
}

/// A path from the working directory, as a manifest in `folder` must give it.
fn seen_from(folder: &Path, path: String) -> std::io::Result<String> {
    if Path::new(&path).is_absolute() || path.starts_with('~') {
        return Ok(path);
    }
    let (from, to) = (std::path::absolute(Path::new(".").join(folder))?, std::path::absolute(path)?);
    // There is no relative path from a folder that is named through `..`.
    let Some(relative) = pathdiff::diff_paths(&to, from) else {
        return Ok(to.to_string_lossy().into_owned());
    };
    let relative = relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    Ok(if relative.starts_with("../") { relative } else { format!("./{relative}") })
}
