//! All that a release of a named plugin needs: an archive for each platform, its schema and the checksums.

mod archive;
mod executable;
mod programs;
mod providers;

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use sha2::{Digest, Sha256};
use tempfile::{NamedTempFile, TempDir};

use self::archive::{Content, Entries, file_name, files_in, licences_in};
use self::executable::{listed, program_name};
use self::programs::{Program, THIRD_PARTY};
use self::providers::Provider;
use crate::shim::install::{Platform, temp_file_beside};
use crate::tfbridge::package::source::{Report, Source};
use crate::tfbridge::package::{CompiledPackage, NamedPlugin, Parameter, UnresolvedManifest};

pub const SCHEMA_FILE: &str = "schema.json";
pub const CHECKSUMS_FILE: &str = "SHA256SUMS";
const README_FILE: &str = "README.md";
const OWN_LICENCE: &str = include_str!("../../../../LICENSE");
const OWN_LICENCES: &str = "licenses/tfbridge";

/// What goes into the archives.
#[derive(clap::Args)]
pub struct Contents {
    /// Also put providers from a registry into the archives, so that the plugin downloads nothing
    #[arg(long)]
    bundle: bool,
    /// A program to pack, for the platform of its format: a build of tfbridge, a plugin with hooks, an archive of
    /// this release of tfbridge or a folder of those archives. May be repeated [default: this program]
    #[arg(long, value_name = "PATH")]
    binary: Vec<PathBuf>,
    /// Pack only for this platform, as named in a Terraform mirror. May be repeated
    #[arg(long, value_name = "OS_ARCH", requires = "binary")]
    platform: Vec<Platform>,
    /// Another platform's build of a provider that the manifest gives by its path, or a folder to search for them.
    /// May be repeated
    #[arg(long, value_name = "PATH")]
    provider_binary: Vec<PathBuf>,
}

pub struct Release<'a> {
    manifest: &'a UnresolvedManifest,
    bundle: bool,
    programs: BTreeMap<Platform, Program>,
    providers: Vec<Provider>,
    /// The package's own, which lie beside its manifest.
    licences: Vec<PathBuf>,
    _scratch: TempDir,
}

impl<'a> Release<'a> {
    pub fn new(
        manifest: &'a UnresolvedManifest,
        sources: Vec<Source>,
        contents: &Contents,
    ) -> anyhow::Result<Self> {
        let scratch = tempfile::tempdir()?;
        let programs = programs::find(&contents.binary, &contents.platform, scratch.path())?;
        let entries = sources.into_iter().zip(&manifest.document.manifest.providers).enumerate();
        let mut providers: Vec<_> = entries
            .map(|(position, (source, entry))| Provider {
                source,
                position,
                has_own_hashes: !entry.hashes.is_empty(),
                builds: Vec::new(),
            })
            .collect();
        providers::assign_builds(&mut providers, &contents.provider_binary)?;
        let licences = licences_in(manifest.folder())?;
        Ok(Self { manifest, bundle: contents.bundle, programs, providers, licences, _scratch: scratch })
    }

    /// Writes everything into `out` and gives the archives. No file is replaced before all are made.
    pub async fn write(&self, out: &Path, schema: &[u8], report: &Report) -> anyhow::Result<Vec<PathBuf>> {
        let (manifest, schema_file) = (&self.manifest.document.manifest, out.join(SCHEMA_FILE));
        ensure!(
            !schema_file.exists() || is_generated(&schema_file)?,
            "{} is not from tfbridge, and would be overwritten; choose another folder with --out",
            schema_file.display()
        );
        let mut packed_schema = GzEncoder::new(Vec::new(), Compression::default());
        packed_schema.write_all(schema)?;
        let packed_schema = Content::Bytes(packed_schema.finish()?);

        let (start, mut drafts) =
            (format!("pulumi-resource-{}-v{}-", manifest.name, manifest.version), Vec::new());
        for (platform, program) in &self.programs {
            let mut entries = self.entries(platform, program, report).await?;
            entries.push((CompiledPackage::SCHEMA_FILE.to_owned(), packed_schema.clone()));
            let path = out.join(format!("{start}{}.tar.gz", platform.to_string().replace('_', "-")));
            let mut draft = temp_file_beside(&path, false)?;
            archive::write(&mut draft, &entries)?;
            drafts.push((draft, path));
        }
        let archives = drafts.into_iter().map(|(draft, path)| persist(draft, &path).map(|()| path));
        let archives = archives.collect::<anyhow::Result<_>>()?;
        replace(&schema_file, schema)?;
        replace(&out.join(CHECKSUMS_FILE), checksums(out)?.as_bytes())?;
        Ok(archives)
    }

    async fn entries(
        &self,
        platform: &Platform,
        program: &Program,
        report: &Report,
    ) -> anyhow::Result<Entries> {
        let (unresolved, mut bundled, mut sources) = (self.manifest, Entries::new(), Vec::new());
        for provider in &self.providers {
            sources.push(provider.pack(platform, self.bundle, &mut bundled, report).await?);
        }
        let (name, readme) = (&unresolved.document.manifest.name, unresolved.document.readme.as_deref());
        let mut table = unresolved.pinned(&sources);
        if let Some(path) = table.get_mut("about").and_then(|about| about.get_mut("readme")) {
            *path = README_FILE.into();
        }
        let pinned = table.to_string();
        let compiled =
            CompiledPackage::text(Parameter::default().with_manifest(unresolved, &sources), Some(&pinned));
        let text = |text: &str| Content::Bytes(text.into());
        let mut entries = vec![
            (NamedPlugin::manifest_file(name), text(&pinned)),
            (CompiledPackage::file_name(name), text(&compiled)),
            (
                program_name(&format!("pulumi-resource-{name}"), platform),
                Content::Program(program.file.clone()),
            ),
        ];
        entries.extend(bundled);
        entries.extend(readme.map(|readme| (README_FILE.to_owned(), text(readme))));
        entries.extend(self.licences.iter().map(|file| (file_name(file), Content::File(file.clone()))));
        entries.push((format!("{OWN_LICENCES}/LICENSE"), text(OWN_LICENCE)));
        let third_party = program.third_party_licences();
        entries
            .extend(third_party.map(|file| (format!("{OWN_LICENCES}/{THIRD_PARTY}"), Content::File(file))));
        Ok(entries)
    }

    /// What a release for strangers would lack. One for the author's own use needs none of it.
    pub fn gaps(&self) -> Vec<String> {
        let manifest = &self.manifest.document.manifest;
        let bare: Vec<_> =
            self.programs.iter().filter(|(_, it)| it.third_party_licences().is_none()).collect();
        let gaps = [
            (
                manifest.about.plugin_download_url.is_none(),
                "set `plugin_download_url` under [about], or SDKs will look for the plugin among Pulumi's own".to_owned(),
            ),
            (
                manifest.about.namespace.is_none() && manifest.language.is_empty(),
                "set `namespace` under [about], or the SDKs will have names that only Pulumi can publish".to_owned(),
            ),
            (self.licences.is_empty(), "put a LICENSE file beside the manifest".to_owned()),
            (
                !bare.is_empty(),
                format!(
                    "the program for {} has no {THIRD_PARTY} beside it; give --binary an archive of tfbridge's release",
                    listed(bare.iter().map(|(platform, _)| *platform))
                ),
            ),
        ];
        gaps.into_iter().filter_map(|(is_open, advice)| is_open.then_some(advice)).collect()
    }
}

/// Every schema that tfbridge writes starts so, and has no white space.
fn is_generated(file: &Path) -> io::Result<bool> {
    let mut head = Vec::new();
    fs_err::File::open(file)?.take(1024).read_to_end(&mut head)?;
    Ok(head.starts_with(br#"{"name":""#) && memchr::memmem::find(&head, br#"","version":""#).is_some())
}

/// Of every plugin archive in the folder, so that a release can be gathered from several runs.
fn checksums(folder: &Path) -> io::Result<String> {
    let mut lines = String::new();
    for file in files_in(folder)? {
        let name = file_name(&file);
        if name == SCHEMA_FILE || (name.starts_with("pulumi-resource-") && name.ends_with(".tar.gz")) {
            let mut hasher = Sha256::new();
            io::copy(&mut fs_err::File::open(&file)?, &mut hasher)?;
            let _ = writeln!(lines, "{}  {name}", hex::encode(hasher.finalize()));
        }
    }
    Ok(lines)
}

fn replace(path: &Path, content: &[u8]) -> anyhow::Result<()> {
    let mut draft = temp_file_beside(path, false)?;
    draft.write_all(content)?;
    persist(draft, path)
}

fn persist(draft: NamedTempFile, path: &Path) -> anyhow::Result<()> {
    draft.persist(path).map(drop).with_context(|| format!("cannot write {}", path.display()))
}
