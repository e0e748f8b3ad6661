//! The parts of the user's Terraform or OpenTofu CLI configuration that bear on installing providers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use url::Url;

use super::address::{Address, Host, Pattern, ProviderName};
use super::credentials::Helper;
use super::environment::Environment;
use super::error::InstallError;
use super::files::children;
use super::hcl::{HclFile, Item, find};
use super::oci::{Logins, Template};
use super::progress::{Progress, Report};
use super::token::Token;
use super::transport::Patience;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum InstallMethod {
    Direct,
    Folder(PathBuf),
    Network(Url),
    Oci(Template),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct MethodBlock {
    pub method: InstallMethod,
    pub include: Vec<Pattern>,
    pub exclude: Vec<Pattern>,
}

impl MethodBlock {
    pub(super) fn covers(&self, address: &Address) -> bool {
        let any = |patterns: &[Pattern]| patterns.iter().any(|pattern| pattern.matches(address));
        (self.include.is_empty() || any(&self.include)) && !any(&self.exclude)
    }

    pub(super) fn covers_some_of(&self, host: &Host) -> bool {
        (self.include.is_empty() || self.include.iter().any(|pattern| pattern.matches_some_of(host)))
            && !self.exclude.iter().any(|pattern| pattern.matches_all_of(host))
    }
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct CliConfig {
    /// `None` without a `provider_installation` block.
    pub methods: Option<Vec<MethodBlock>>,
    /// Those of Terraform's file, where OpenTofu's hides it.
    pub terraform_methods: Option<Vec<MethodBlock>>,
    /// Whether Terraform would not read, or not understand, the installation methods.
    pub only_for_opentofu: bool,
    pub oci_logins: Logins,
    pub patience: Patience,
    pub dev_overrides: Vec<(ProviderName, PathBuf)>,
    pub tokens: BTreeMap<Host, Token>,
    pub helper: Option<Helper>,
    /// `host` blocks, which replace service discovery. `None` if the block has no `providers.v1`.
    pub services: BTreeMap<Host, Option<String>>,
    pub plugin_cache: Option<PathBuf>,
    /// Whether the plugin cache may supply a package that no pin vouches for.
    pub trust_plugin_cache: bool,
}

impl CliConfig {
    pub(super) fn load(environment: &Environment, report: &Report) -> Result<Self, InstallError> {
        let mut config = Self::default();
        let named = environment.path("TF_CLI_CONFIG_FILE").or_else(|| environment.path("TERRAFORM_CONFIG"));
        let (files, hidden) = if let Some(file) = named {
            (vec![file], None)
        } else {
            let (opentofu, mut terraform) = environment.main_configs();
            config.only_for_opentofu = opentofu.is_some();
            let main = opentofu.or_else(|| terraform.take());
            (main.into_iter().chain(further_files(environment)?).collect(), terraform)
        };
        for file in files {
            match HclFile::read(&file)? {
                Some(document) => config.merge(&document, environment)?,
                None => report(&Progress::Warning(format!(
                    "the CLI configuration {} does not exist",
                    file.display()
                ))),
            }
        }
        if let Some(Err(error)) = hidden.map(|file| config.fill_from(&file, environment)) {
            report(&Progress::Warning(error.to_string()));
        }
        let number = |name| environment.get(name).and_then(|value| value.parse().ok()).unwrap_or(0);
        let retries = number("TF_REGISTRY_DISCOVERY_RETRY").max(number("TF_PROVIDER_DOWNLOAD_RETRY"));
        config.patience.retries = config.patience.retries.max(retries);
        config.patience.seconds = config.patience.seconds.max(number("TF_REGISTRY_CLIENT_TIMEOUT"));
        config.plugin_cache = environment.path("TF_PLUGIN_CACHE_DIR").or(config.plugin_cache);
        config.trust_plugin_cache |= environment
            .get("TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE")
            .is_some_and(|value| value != "0");
        config.tokens.extend(environment.variables.iter().filter_map(|(name, value)| {
            let host = name.strip_prefix("TF_TOKEN_")?.replace("__", "-").replace('_', ".");
            Some((Host::parse(&host)?, Token::new(value)?))
        }));
        Ok(config)
    }

    #[cfg(test)]
    pub(super) fn of_text(text: &str) -> Self {
        let mut config = Self::default();
        config
            .merge(&HclFile::parse(Path::new("rc"), text.into()).unwrap(), &Environment::default())
            .unwrap();
        config
    }

    /// The methods that cover `address`, in order. `None` if no `provider_installation` block applies to it.
    pub(super) fn methods_for(&self, address: &Address) -> Option<Vec<InstallMethod>> {
        let terraforms =
            self.terraform_methods.as_ref().filter(|_| *address.host() == Host::terraform_registry());
        let covering = self.methods.as_ref().or(terraforms)?.iter().filter(|block| block.covers(address));
        Some(covering.map(|block| block.method.clone()).collect())
    }

    /// Takes from Terraform's file what OpenTofu's leaves open, so that what works under either works here.
    fn fill_from(&mut self, file: &Path, environment: &Environment) -> Result<(), InstallError> {
        let mut other = Self::default();
        if let Some(document) = HclFile::read(file)? {
            other.merge(&document, environment)?;
        }
        other.tokens.append(&mut self.tokens);
        other.services.append(&mut self.services);
        (self.tokens, self.services, self.terraform_methods) = (other.tokens, other.services, other.methods);
        self.helper = self.helper.take().or(other.helper);
        Ok(())
    }

    fn raise_patience(&mut self, document: &HclFile, body: &[&Item]) {
        let number =
            |key| find(body, key).and_then(|item| document.string(item).ok()?.parse().ok()).unwrap_or(0);
        let Patience { retries, seconds } = &mut self.patience;
        *retries = number("retry_count").max(number("download_retry_count")).max(*retries);
        *seconds = number("request_timeout_seconds").max(*seconds);
    }

    fn merge(&mut self, document: &HclFile, environment: &Environment) -> Result<(), InstallError> {
        for item in &document.items {
            match item.key.to_ascii_lowercase().as_str() {
                "provider_installation" => self.read_installation(document, item, environment)?,
                "credentials" => {
                    for block in document.body(item)? {
                        let token = find(&document.body(block)?, "token").map(|token| document.string(token));
                        if let Some(token) = token.transpose()?.and_then(Token::new) {
                            self.tokens.insert(host_label(document, block)?, token);
                        }
                    }
                }
                "credentials_helper" => {
                    for block in document.body(item)? {
                        let args = find(&document.body(block)?, "args").map(|args| document.strings(args));
                        let args =
                            args.transpose()?.unwrap_or_default().into_iter().map(String::from).collect();
                        self.helper = Some(Helper { name: block.key.clone(), args });
                    }
                }
                "host" => {
                    for block in document.body(item)? {
                        let services =
                            find(&document.body(block)?, "services").map(|item| document.body(item));
                        let url = find(&services.transpose()?.unwrap_or_default(), "providers.v1");
                        let url = url.map(|url| document.string(url)).transpose()?;
                        self.services.insert(host_label(document, block)?, url.map(String::from));
                    }
                }
                "oci_credentials" => {
                    for block in document.body(item)? {
                        self.oci_logins.read_block(document, block)?;
                    }
                }
                "oci_default_credentials" => self.oci_logins.read_defaults(document, item)?,
                "registry_protocols" => self.raise_patience(document, &document.body(item)?),
                "plugin_cache_dir" => {
                    let folder = environment.expand(document.string(item)?);
                    if self.plugin_cache.is_none() && !folder.is_empty() {
                        self.plugin_cache = Some(environment.working_dir.join(folder));
                    }
                }
                "plugin_cache_may_break_dependency_lock_file" => {
                    self.trust_plugin_cache |= document.string(item)? == "true";
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn read_installation(
        &mut self,
        document: &HclFile,
        block: &Item,
        environment: &Environment,
    ) -> Result<(), InstallError> {
        if self.methods.is_some() {
            return Err(document.error(block, "there may be only one provider_installation block"));
        }
        let mut methods = Vec::new();
        for item in document.body(block)? {
            if item.is("dev_overrides") {
                for entry in document.body(item)? {
                    let name =
                        entry.key.parse().map_err(|error| document.error(entry, format!("{error}")))?;
                    self.dev_overrides.push((name, environment.working_dir.join(document.string(entry)?)));
                }
            } else {
                for body in document.bodies(item)? {
                    let body: Vec<&Item> = body.iter().collect();
                    self.raise_patience(document, &body);
                    self.only_for_opentofu |= item.is("oci_mirror");
                    methods.push(read_method(document, item, &body, environment)?);
                }
            }
        }
        self.methods = Some(methods);
        Ok(())
    }
}

fn further_files(environment: &Environment) -> Result<Vec<PathBuf>, InstallError> {
    let Some(folder) = environment.config_dir() else { return Ok(Vec::new()) };
    let is_config = |name: &str| [".tfrc", ".tfrc.json"].iter().any(|suffix| name.ends_with(suffix));
    Ok(children(&folder)?.into_iter().filter(|(name, _)| is_config(name)).map(|(_, path)| path).collect())
}

fn host_label(document: &HclFile, block: &Item) -> Result<Host, InstallError> {
    Host::parse(block.key.trim()).ok_or_else(|| {
        document.error(block, "the block's label must be a host name, without a scheme or a path")
    })
}

fn read_method(
    document: &HclFile,
    block: &Item,
    body: &[&Item],
    environment: &Environment,
) -> Result<MethodBlock, InstallError> {
    let required = |key: &str| {
        let missing = || document.error(block, format!("{} needs a `{key}`", block.key));
        document.string(find(body, key).ok_or_else(missing)?)
    };
    let patterns = |key: &str| -> Result<Vec<Pattern>, InstallError> {
        let Some(item) = find(body, key) else { return Ok(Vec::new()) };
        let invalid =
            |text| document.error(item, format!("{text:?} is not a pattern such as \"example.com/*/*\""));
        let texts = document.strings(item)?.into_iter();
        texts.map(|text| Pattern::parse(text).ok_or_else(|| invalid(text))).collect()
    };
    let method = match block.key.to_ascii_lowercase().as_str() {
        "direct" => InstallMethod::Direct,
        "oci_mirror" => {
            let template = Template::parse(required("repository_template")?, &patterns("include")?);
            InstallMethod::Oci(template.map_err(|reason| document.error(block, reason))?)
        }
        "filesystem_mirror" => InstallMethod::Folder(environment.working_dir.join(required("path")?)),
        "network_mirror" => {
            let url = Url::parse(required("url")?).ok().filter(|url| url.scheme() == "https");
            InstallMethod::Network(
                url.ok_or_else(|| document.error(block, "a network_mirror needs an https:// URL"))?,
            )
        }
        other => {
            let known = "direct, filesystem_mirror, network_mirror, oci_mirror or dev_overrides";
            return Err(
                document.error(block, format!("{other:?} is not an installation method; use {known}"))
            );
        }
    };
    Ok(MethodBlock { method, include: patterns("include")?, exclude: patterns("exclude")? })
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    const CLEAN: &str = r#"
plugin_cache_dir = "$HOME/cache"
disable_checkpoint = true
credentials "example.test" {
  token = "secret"
}
credentials_helper "vault" { args = ["--fast"] }
host "other.test" {
  services = { "providers.v1" = "https://other.test/p/" }
}
provider_installation {
  dev_overrides {
    "acme/thing" = "/src/thing"
  }
  network_mirror {
    url     = "https://mirror.test/"
    include = ["example.test/*/*"]
  }
  direct {
    exclude = ["example.test/*/*"]
  }
}
"#;

    const JSON: &str = r#"{
  "plugin_cache_dir": "${HOME}/cache",
  "credentials": {"example.test": {"token": "secret"}},
  "credentials_helper": {"vault": {"args": ["--fast"]}},
  "host": {"other.test": {"services": {"providers.v1": "https:\/\/other.test/p/"}}},
  "provider_installation": [{
    "dev_overrides": {"acme/thing": "/src/thing"},
    "network_mirror": [{"url": "https://mirror.test/", "include": ["example.test/*/*"]}],
    "direct": {"exclude": ["example.test/*/*"]}
  }]
}"#;

    fn load(home: &Path, variables: &[(&str, &str)]) -> Result<CliConfig, InstallError> {
        let home_text = home.to_str().unwrap();
        let base = [("HOME", home_text), ("USERPROFILE", home_text), ("APPDATA", home_text)];
        let variables = base.iter().chain(variables).map(|(name, value)| ((*name).into(), (*value).into()));
        let report: Report = Arc::new(|_| {});
        CliConfig::load(&Environment { variables: variables.collect(), working_dir: home.into() }, &report)
    }

    fn load_text(home: &Path, content: impl AsRef<[u8]>) -> Result<CliConfig, InstallError> {
        fs_err::write(home.join("rc"), content).unwrap();
        load(home, &[("TF_CLI_CONFIG_FILE", "rc")])
    }

    #[test]
    fn files_as_people_save_them_read_like_the_clean_one() {
        let home = tempfile::tempdir().unwrap();
        let clean = load_text(home.path(), CLEAN).unwrap();
        assert_eq!(clean.plugin_cache, Some(home.path().join("cache")));
        assert_eq!(clean.tokens.values().next(), Token::new("secret").as_ref());
        assert_eq!(clean.services.values().next().unwrap().as_deref(), Some("https://other.test/p/"));
        assert_eq!(clean.helper.as_ref().unwrap().args, ["--fast"]);
        assert_eq!(clean.dev_overrides.len(), 1);
        let private = "example.test/a/b".parse().unwrap();
        let covers: Vec<bool> =
            clean.methods.iter().flatten().map(|method| method.covers(&private)).collect();
        assert_eq!(covers, [true, false]);

        let utf16 = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let texts = [
            format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
            CLEAN.replace(" {\n", " { # why {\n// more\n/* and \"more\n*/"),
            CLEAN.replace("token", "\"token\"").replace("direct", "\"direct\"").replace("\"]", "\",]"),
            CLEAN.replace("example.test", "Example.TEST").replace("acme", "Acme").replace("url", "URL"),
            JSON.to_owned(),
        ];
        for content in texts.map(String::into_bytes).into_iter().chain([utf16]) {
            assert_eq!(
                load_text(home.path(), &content).unwrap(),
                clean,
                "{}",
                String::from_utf8_lossy(&content)
            );
        }
    }

    #[test]
    fn a_variable_beats_the_credentials_file_which_joins_the_main_file() {
        let home = tempfile::tempdir().unwrap();
        let (main, folder) =
            if cfg!(windows) { ("terraform.rc", "terraform.d") } else { (".terraformrc", ".terraform.d") };
        fs_err::write(home.path().join(main), CLEAN).unwrap();
        fs_err::create_dir(home.path().join(folder)).unwrap();
        let stored = r#"{"credentials": {"my-host.test": {"token": "stored"}, "b.test": {"token": "b"}}}"#;
        fs_err::write(home.path().join(folder).join("credentials.tfrc.json"), stored).unwrap();
        let config = load(home.path(), &[("TF_TOKEN_My__Host_test", "variable\n")]).unwrap();
        for (host, token) in [("my-host.test", "variable"), ("b.test", "b"), ("example.test", "secret")] {
            assert_eq!(config.tokens.get(&Host::parse(host).unwrap()), Token::new(token).as_ref());
        }
        assert!(!format!("{config:?}").contains("secret"));
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        let home = tempfile::tempdir().unwrap();
        for (from, to, expected) in [
            ("https://mirror", "http://mirror", "line 15: a network_mirror needs an https:// URL"),
            ("url ", "uri ", "line 15: network_mirror needs a `url`"),
            ("direct", "drect", "line 19: \"drect\" is not an installation method"),
            ("exclude = [\"example.test/*/*\"]", "exclude = [\"aws\"]", "line 20: \"aws\" is not a pattern"),
            ("credentials \"", "credentials \"https://", "line 4: the block's label must be a host name"),
        ] {
            let message = load_text(home.path(), CLEAN.replace(from, to)).unwrap_err().to_string();
            assert!(message.contains(expected), "{message}");
        }
    }
}
