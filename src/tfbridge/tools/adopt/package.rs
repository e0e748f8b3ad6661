//! The package that stands in for a static one: where its parts come from, and the files that hold it.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use semver::Version;
use serde_json::value::to_raw_value;
use serde_json::{Value as Json, json};

use super::artefacts::{StaticPlugin, read_file};
use super::derive::Deriver;
use super::findings::Findings;
use super::mapping::Mapping;
use super::official::OfficialSchema;
use super::supplement::{self, Supplement};
use crate::shim::redact::Redactor;
use crate::shim::schema::Kind;
use crate::tfbridge::mapping::Package;
use crate::tfbridge::package::manifest::Manifest;
use crate::tfbridge::package::source::{Report, Source};
use crate::tfbridge::package::{CompiledPackage, LoadedPackage, Parameter, provider_keys};

/// Paths are from the working directory.
pub struct Sources {
    pub package: String,
    /// `SOURCE[@VERSION]`, or a binary's path.
    pub provider: Option<String>,
    pub mapping: Option<PathBuf>,
    pub schema: Option<PathBuf>,
    pub report: Report,
}

pub(super) struct Derived {
    pub package: Package,
    pub source: Source,
    pub findings: Findings,
    pub gzipped_schema: Option<Vec<u8>>,
    /// All but its `provider`.
    manifest: Json,
    own_supplement: Option<String>,
}

impl Sources {
    /// `None` if there is no mapping to derive from. `in_use` is the version of the project's SDK.
    pub(super) async fn derive(
        &self,
        folder: &Path,
        in_use: Option<&Version>,
        earlier: Option<&CompiledPackage>,
    ) -> anyhow::Result<Option<Derived>> {
        let (name, mut findings) = (&self.package, Findings::default());
        let plugin = StaticPlugin::find(name, in_use).filter(|_| self.mapping.is_none());
        let Some(mapping) = self.read_mapping(plugin.as_ref()).await? else { return Ok(None) };
        let official = self.read_schema(plugin.as_ref(), &mut findings).await?;
        let installed = plugin.and_then(|plugin| plugin.version);
        let stated = [official.as_ref().and_then(OfficialSchema::version), Some(&mapping.version)];
        let stated = stated.into_iter().find_map(|text| text?.trim_start_matches('v').parse().ok());
        let version = installed.or(stated).or(in_use.cloned());
        if version.is_none() {
            findings.caveats.push("Nothing tells the package's version, so Pulumi will warn of an old plugin. A --schema has it.".to_owned());
        }
        if let Some((wanted, found)) = in_use.zip(version.as_ref()).filter(|(wanted, found)| wanted != found)
        {
            findings.caveats.push(format!(
                "The project uses {name} {wanted}, but this mapping is of {found}. Run `pulumi plugin install resource {name} {wanted}`, and adopt again."
            ));
        }
        let version = version.unwrap_or(Version::new(0, 0, 0)).to_string();

        let (supplement, own) = Supplement::read(name, folder)?;
        let source = self.resolve_provider(&supplement, &mapping, &version, earlier).await?;
        let parameter = Parameter {
            source: Some(source.clone()),
            provider_name: Some(name.clone()),
            ..Parameter::default()
        };
        let plain = LoadedPackage::load(parameter, self.report.clone(), &Redactor::default()).await?;
        plain.mux.shut_down().await;
        own.map_or(Ok(()), |own| check_subjects(&own, &plain.package, folder))?;

        let deriver = Deriver {
            plain: &plain.package,
            mapping: &mapping,
            supplement: &supplement,
            generates_schema: official.is_none(),
            findings: &mut findings,
        };
        let mut manifest = json!({"name": name, "version": version, "static": true, "provider": []});
        deriver.sections(name)?.into_iter().for_each(|(key, section)| manifest[key] = section);
        ensure!(
            findings.unserved.len() < mapping.members().count(),
            "the provider {} has none of the package's types; name the one that {name} wraps with --provider{}",
            source.name(),
            supplement.source.as_ref().map(|source| format!(", which is {source}")).unwrap_or_default(),
        );
        let map =
            |manifest: &Json| anyhow::Ok(plain.mapped_by(&Manifest::from_stored(&to_raw_value(manifest)?)?));
        let (package, mut ignored) =
            (map(&manifest)?, std::collections::BTreeSet::from_iter(supplement.ignored_settings.clone()));
        if let Some(official) = &official {
            official.compare(&package, &mut findings)?;
            ignored.extend(official.extra_settings(package.settings.object()));
        }
        findings.caveats.extend(caveats(
            name,
            &supplement,
            &mapping,
            official.is_some(),
            &Vec::from_iter(ignored.clone()),
        ));
        (manifest["ignored_settings"], manifest["unserved"]) = (json!(ignored), json!(findings.unserved));
        let gzipped_schema = official.map(|official| official.gzipped(&version)).transpose()?;
        Ok(Some(Derived {
            package: map(&manifest)?,
            source,
            findings,
            gzipped_schema,
            manifest,
            own_supplement: supplement::own_text(folder)?,
        }))
    }

    async fn read_mapping(&self, plugin: Option<&StaticPlugin>) -> anyhow::Result<Option<Mapping>> {
        let (origin, text) = match (&self.mapping, plugin) {
            (Some(file), _) => (file, Ok(read_file(file)?)),
            (None, Some(plugin)) => (&plugin.binary, plugin.mapping().await),
            (None, None) => return Ok(None),
        };
        let name = &self.package;
        let mapping = text.and_then(|text| {
            let mapping: Mapping = serde_json::from_str(&text)?;
            let token = mapping.members().next().context("it names no types")?.2.tok.clone();
            ensure!(
                token.starts_with(&format!("{name}:")),
                "its tokens are another package's, such as {token}"
            );
            Ok(mapping)
        });
        let advice = format!(
            "A mapping is what a statically bridged plugin prints for `pulumi-resource-{name} -get-provider-info`."
        );
        mapping
            .map(Some)
            .map_err(|error| anyhow!("{} gives no mapping for {name}: {error:#}\n{advice}", origin.display()))
    }

    async fn read_schema(
        &self,
        plugin: Option<&StaticPlugin>,
        findings: &mut Findings,
    ) -> anyhow::Result<Option<OfficialSchema>> {
        if let Some(file) = &self.schema {
            let parsed = OfficialSchema::parse(&read_file(file)?, &self.package);
            let advice = format!("`pulumi package get-schema {}` prints the schema.", self.package);
            return parsed
                .map(Some)
                .map_err(|error| anyhow!("{} cannot be used: {error:#}\n{advice}", file.display()));
        }
        let Some(plugin) = plugin else { return Ok(None) };
        let parsed = plugin.schema().await.and_then(|text| OfficialSchema::parse(&text, &self.package));
        Ok(parsed
            .map_err(|error| findings.caveats.push(format!("The plugin gave no schema: {error:#}.")))
            .ok())
    }

    /// No artefact says which provider a package wraps, so without a known pair the user must.
    async fn resolve_provider(
        &self,
        supplement: &Supplement,
        mapping: &Mapping,
        version: &str,
        earlier: Option<&CompiledPackage>,
    ) -> anyhow::Result<Source> {
        let stated =
            Some(mapping.tf_provider_version.trim_start_matches('v')).filter(|stated| !stated.is_empty());
        let release = supplement.releases.get(version).map(String::as_str).or(stated);
        let kept =
            earlier.filter(|earlier| earlier.manifest.version == version).and_then(CompiledPackage::source);
        let kept = kept.map(|source| match source {
            Source::Local { path } => {
                Source::Local { path: without_steps_back(path.as_ref()).to_string_lossy().into_owned() }
            }
            remote @ Source::Remote { .. } => remote,
        });
        let (address, constraint) = match (&self.provider, &kept, supplement.source.as_deref().zip(release)) {
            (Some(path), ..) if Path::new(path).is_file() => (&**path, None),
            (Some(typed), ..) => {
                match typed.rsplit_once('@').filter(|(_, version)| !version.contains(['/', '\\'])) {
                    Some((address, version)) => (address, Some(version)),
                    None => (&**typed, release.filter(|_| !Source::is_path(typed))),
                }
            }
            (None, Some(Source::Local { path }), _) => (&**path, None),
            (None, Some(Source::Remote { url, version, .. }), _) => (&**url, Some(&**version)),
            (None, None, Some((address, release))) => (address, Some(release)),
            (None, None, None) => bail!(
                "nothing tells which provider {} {version} wraps; name it, as in `--provider {}@VERSION`\n\
                 The package's release notes give the version, and so does provider/go.mod or the upstream folder in its repository.",
                self.package,
                supplement.source.as_deref().unwrap_or("NAMESPACE/TYPE"),
            ),
        };
        Ok(Source::resolve(address, constraint, false, self.report.clone()).await?)
    }
}

impl Derived {
    /// The compiled package, for a folder from which the provider is `source`.
    pub fn text(&self, source: &Source) -> anyhow::Result<String> {
        let mut manifest = self.manifest.clone();
        manifest["provider"] = json!([provider_keys(source)]);
        Ok(CompiledPackage::text(
            Parameter { manifest: Some(to_raw_value(&manifest)?.into()), ..Parameter::default() },
            self.own_supplement.as_deref(),
        ))
    }
}

pub(super) fn without_steps_back(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut path, part| {
        if !(part == Component::ParentDir && path.file_name().is_some() && path.pop()) {
            path.push(part);
        }
        path
    })
}

/// A slip in the user's own supplement would otherwise do nothing.
fn check_subjects(own: &Supplement, plain: &Package, folder: &Path) -> anyhow::Result<()> {
    let file = folder.join(supplement::FILE);
    for (resource, path) in own.subjects() {
        let entry = plain.by_name(Kind::Resource, resource);
        let entity = plain.entity_once(entry.with_context(|| {
            format!("{}: the provider has no resource {resource}; use Terraform's names", file.display())
        })?)?;
        let mut names = path.split('.').filter(|name| !name.is_empty());
        let found = names
            .try_fold(&entity.shape, |shape, name| Some(&shape.object()?.by_terraform_name(name)?.shape));
        ensure!(
            found.is_some(),
            "{}: {resource} has no attribute {path}; use Terraform's names",
            file.display()
        );
    }
    Ok(())
}

fn caveats(
    name: &str,
    supplement: &Supplement,
    mapping: &Mapping,
    has_schema: bool,
    ignored: &[String],
) -> Vec<String> {
    let unknown = format!(
        "There is no supplement for {name}: generated names follow the usual rule, and no type is known to need deleting first. \
         Add what you know to .tfbridge/{name}/{}.",
        supplement::FILE
    );
    let ignored_text = format!("Settings that are accepted and have no effect: {}.", ignored.join(", "));
    let all = [
        (!supplement.exists, &*unknown),
        (!ignored.is_empty(), &ignored_text),
        (
            mapping.provider.is_none(),
            "The mapping lacks the schema that the package was built from, so only the attributes that it names were compared.",
        ),
        (
            !has_schema,
            "Without the package's schema, one is generated, and native resources and extra settings cannot be named.",
        ),
    ];
    all.into_iter()
        .filter(|(applies, _)| *applies)
        .map(|(_, text)| text.to_owned())
        .chain(supplement.caveats.clone())
        .collect()
}
