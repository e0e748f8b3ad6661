//! All that a release of a named plugin needs: an archive for each platform, its schema and the checksums.

mod archive;
mod executable;
mod folder;
mod gaps;
mod programs;
mod providers;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Context;
use flate2::Compression;
use flate2::write::GzEncoder;
use tempfile::TempDir;

use self::archive::{Content, Entries, file_name, licences_in};
use self::executable::{listed, program_name};
pub use self::folder::{CHECKSUMS_FILE, SCHEMA_FILE};
use self::programs::{Program, THIRD_PARTY};
use self::providers::Provider;
use crate::shim::install::{Platform, Progress, temp_file_beside, write_atomically};
use crate::tfbridge::package::source::{Report, Source};
use crate::tfbridge::package::{CompiledPackage, NamedPlugin, Parameter, UnresolvedManifest};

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
    #[arg(long, value_name = "OS_ARCH", requires = "binary", value_delimiter = ',', value_parser = platform)]
    platform: Vec<Platform>,
    /// Another platform's build of a provider that the manifest gives by its path, or a folder to search for them.
    /// May be repeated
    #[arg(long, value_name = "PATH")]
    provider_binary: Vec<PathBuf>,
}

/// An archive's name has a hyphen where a mirror has an underscore.
fn platform(text: &str) -> Result<Platform, <Platform as std::str::FromStr>::Err> {
    text.replace('-', "_").parse()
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
        let manifest = &self.manifest.document.manifest;
        folder::refuse_foreign_files(out, &manifest.name)?;
        let warn = |text| report(&Progress::Warning(text));
        for program in self.programs.values() {
            program.doubt()?.into_iter().for_each(warn);
        }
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
        let mut archives = Vec::new();
        for (draft, path) in drafts {
            draft.persist(&path).with_context(|| format!("cannot write {}", path.display()))?;
            archives.push(path);
        }
        write_atomically(&out.join(SCHEMA_FILE), schema)?;
        let (checksums, stale) = folder::checksums(out, &manifest.name, &start)?;
        write_atomically(&out.join(CHECKSUMS_FILE), checksums.as_bytes())?;
        for file in stale {
            warn(format!(
                "{} has another version or schema, so {CHECKSUMS_FILE} leaves it out; pack it again, or remove it",
                file.display()
            ));
        }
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
                self.programs.len() == 1,
                format!(
                    "this is for {} alone; give --binary the archives of tfbridge's release",
                    listed(self.programs.keys())
                ),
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
        let open = gaps.into_iter().filter_map(|(is_open, advice)| is_open.then_some(advice));
        gaps::of_manifest(&manifest.about, &manifest.language).into_iter().chain(open).collect()
    }
}
