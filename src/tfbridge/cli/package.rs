//! `tfbridge package`: a manifest as the archive of an ordinary Pulumi plugin.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;

use super::printer::{note, out};
use super::progress::terminal_report;
use crate::shim::install::{Constraint, Platform, parse_version, temp_file_beside};
use crate::shim::redact::Redactor;
use crate::tfbridge::package::source::{Located, ProjectInstaller, Report, Request, Source};
use crate::tfbridge::package::{CompiledPackage, LoadedPackage, NamedPlugin, Parameter, UnresolvedManifest};

/// Make a manifest into a plugin archive for `pulumi plugin install`
#[derive(clap::Args)]
pub struct PackageCommand {
    #[arg(default_value = "tfbridge.toml")]
    manifest: PathBuf,
    /// The folder to write the archive to
    #[arg(short, long, value_name = "DIR", default_value = ".")]
    out: PathBuf,
    /// Also put providers from a registry into the archive, so that the plugin downloads nothing
    #[arg(long)]
    bundle: bool,
    /// The program to pack: a build of tfbridge, or a plugin with hooks [default: this program]
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// The platform that --binary is for, as in a Terraform mirror [default: this one]
    #[arg(long, value_name = "OS_ARCH", requires = "binary")]
    platform: Option<Platform>,
}

/// Paths in the archive, each with the file to put there.
type Files = Vec<(String, PathBuf)>;

impl PackageCommand {
    pub async fn run(self) -> anyhow::Result<()> {
        let (unresolved, report) = (UnresolvedManifest::read(&self.manifest)?, terminal_report());
        let sources = unresolved.resolve(false, &report).await?;
        let parameter = Parameter::default().with_manifest(&unresolved, &sources);
        let loaded = LoadedPackage::load(parameter, report.clone(), &Redactor::default()).await?;
        loaded.mux.shut_down().await;

        let (name, version) = (&loaded.package.name, &loaded.package.version);
        let platform = self.platform.clone().unwrap_or_else(Platform::current);
        let target = platform.to_string().replace('_', "-");
        let suffix = if target.starts_with("windows") { ".exe" } else { "" };
        let binary = self.binary.clone().map_or_else(std::env::current_exe, Ok)?;
        let mut files = vec![(format!("pulumi-resource-{name}{suffix}"), binary)];
        let (entries, mut packed) = (&unresolved.document.manifest.providers, Vec::new());
        for (position, source) in sources.into_iter().enumerate() {
            let is_bundled = self.bundle || matches!(source, Source::Local { .. });
            ensure!(
                !is_bundled || platform == Platform::current(),
                "the provider {} can be bundled only for {}; run this command on {platform}",
                source.name(),
                Platform::current()
            );
            packed.push(match is_bundled {
                true => bundle(&source, position, &mut files, &report).await?,
                // Hashes that the author gave are not added to.
                false if platform == Platform::current() || !entries[position].hashes.is_empty() => source,
                false => pin_for(&platform, &source, &report).await?,
            });
        }

        let archive = self.out.join(format!("pulumi-resource-{name}-v{version}-{target}.tar.gz"));
        let mut file = temp_file_beside(&archive, false)?;
        let manifest = unresolved.pinned(&packed).to_string();
        let compiled =
            CompiledPackage::text(Parameter::default().with_manifest(&unresolved, &packed), Some(&manifest));
        let texts =
            [(NamedPlugin::manifest_file(name), manifest), (CompiledPackage::file_name(name), compiled)];
        write_archive(&mut file, &texts, &files)?;
        file.persist(&archive).with_context(|| format!("cannot write {}", archive.display()))?;
        out(archive.display())?;
        note(format_args!(
            "Next: `pulumi plugin install resource {name} {version} --file {}`.",
            archive.display()
        ));
        Ok(())
    }
}

/// Adds a provider to the files, laid out as in a mirror so that its path still tells its address.
async fn bundle(
    source: &Source,
    position: usize,
    files: &mut Files,
    report: &Report,
) -> anyhow::Result<Source> {
    let Located::Binary(binary) = source.locate(report.clone()).await? else {
        bail!(
            "the provider {} is reattached, so there is no binary to pack; unset TF_REATTACH_PROVIDERS",
            source.name()
        );
    };
    let folder =
        format!("providers/{position}/{}/{}/{}", source.address(), source.version(), Platform::current());
    let inside = |file: &Path| format!("{folder}/{}", file.file_name().unwrap_or_default().to_string_lossy());
    let path = format!("./{}", inside(&binary));
    if let (Source::Remote { .. }, Some(release)) = (source, binary.parent()) {
        // A release comes with its licence.
        let mut beside =
            fs_err::read_dir(release)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        beside.retain(|file| file.is_file() && *file != binary);
        beside.sort();
        files.extend(beside.into_iter().map(|file| (inside(&file), file)));
    }
    files.push((inside(&binary), binary));
    Ok(Source::Local { path })
}

/// The source with hashes that also vouch for another platform's build.
async fn pin_for(platform: &Platform, source: &Source, report: &Report) -> anyhow::Result<Source> {
    let project = ProjectInstaller::open(report.clone())?;
    let address = project.qualify(&source.address()).await?;
    let version = parse_version(source.version()).context("the provider has no version")?;
    let request = Request {
        constraint: Constraint::exactly(version),
        platforms: vec![platform.clone()],
        ..Request::default()
    };
    Ok(Source::pinned(&address, &project.resolve(&address, &request).await?))
}

/// The same files give the same bytes: nothing has a time or an owner.
fn write_archive(out: impl Write, texts: &[(String, String)], files: &Files) -> io::Result<()> {
    let header = |size: u64, mode: u32| {
        let mut header = tar::Header::new_gnu();
        header.set_size(size);
        header.set_mode(mode);
        header.set_uid(0);
        header.set_gid(0);
        header
    };
    let mut archive = tar::Builder::new(GzEncoder::new(BufWriter::new(out), Compression::fast()));
    for (path, text) in texts {
        archive.append_data(&mut header(text.len() as u64, 0o644), path, text.as_bytes())?;
    }
    for (path, source) in files {
        let file = fs_err::File::open(source)?;
        archive.append_data(&mut header(file.metadata()?.len(), 0o755), path, file)?;
    }
    archive.into_inner()?.finish()?.flush()
}
